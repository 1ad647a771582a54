// Opens the report in a frame, plays the scenario that its own element's id names, and logs what it saw.
"use strict";

{
  const frame = document.body.appendChild(document.createElement("iframe"));
  const tab = () => /** @type {Window & typeof globalThis} */ (frame.contentWindow);
  const all = (/** @type {string} */ selector) =>
    /** @type {HTMLElement[]} */ ([...tab().document.querySelectorAll(selector)]);
  const one = (/** @type {string} */ selector) => /** @type {HTMLInputElement} */ (all(selector)[0]);
  const labelled = (/** @type {string} */ label) => one(`#matrix [aria-label$=' ${label}']`);
  const named = (/** @type {string} */ text) => all("button").find((button) => button.textContent === text);
  const focused = () => tab().document.activeElement;
  const cases = () => all("#matrix tbody th").map((cell) => cell.firstChild?.textContent);

  /** Does something, and waits for the event that follows.
   * @param {EventTarget} target @param {string} event @param {() => unknown} action */
  const until = (target, event, action) => new Promise((resolve) => {
    target.addEventListener(event, () => setTimeout(resolve), { once: true });
    action();
  });
  const reload = () => until(frame, "load", () => tab().location.reload());
  const travel = (/** @type {number} */ steps) => until(tab(), "popstate", () => tab().history.go(steps));
  const visit = (/** @type {string} */ hash) => until(tab(), "popstate", () => (tab().location.hash = hash));

  /** @param {string} id @param {string} value */
  const set = (id, value) => {
    one(id).value = value;
    one(id).dispatchEvent(new Event("input", { bubbles: true }));
  };

  /** The cases that are left while a filter has this value. @param {string} id @param {string} value */
  const filter = (id, value) => {
    set(id, value);
    const left = cases();
    set(id, "");
    return left;
  };

  /** The label of what has the focus after a key. @param {string} key */
  const press = (key) => {
    focused()?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return focused()?.ariaLabel;
  };

  /** The text of the dialog that a button opens. @param {HTMLElement} button */
  const open = (button) => {
    button.click();
    const text = one("dialog[open]").innerText;
    one("#close").click();
    return text;
  };

  /** The address, the fields, the rows and the open result, in one line. */
  const state = () => [
    tab().location.hash, `${one("#text").value},${one("#verdict").value}`, cases().join(),
    all("dialog[open] h2")[0]?.firstChild?.textContent ?? "closed",
  ].join(" | ");

  /** What does not fit the frame's width. */
  const misfits = () => {
    const isTooWide = (/** @type {HTMLElement} */ element) => element.scrollWidth > element.clientWidth + 1;
    const boxes = all("html, .scroll, dialog[open], #matrix tbody th").filter(isTooWide);
    const tall = all(".list tbody tr").filter((row) => row.offsetHeight > 200);
    return [...boxes, ...tall].map((element) => `${element.tagName} ${element.innerText.slice(0, 40)}`);
  };

  /** @type {Record<string, () => unknown>} */
  const scenarios = {
    use() {
      const page = one("body").innerText;
      const matrix = all("#matrix tbody tr").map((row, index) => {
        const signs = [...row.children].map((cell) => (cell.querySelector("button")?.textContent ?? "."));
        return `${cases()[index]} ${signs.join("")}`;
      });
      named("old")?.click();
      const filtered = {
        defect: cases(),
        text: filter("#text", "NOT yet"),
        error: filter("#text", "DeploymentFailed"),
        nothing: filter("#text", "nothing"),
        tag: filter("#tag", "writes"),
        verdict: filter("#verdict", "passed"),
        failing: filter("#verdict", "failing"),
      };
      one("#matrix [tabindex='0']").focus();
      const visited = ["ArrowUp", "ArrowDown", "ArrowRight", "ArrowRight", "Home"].map(press);
      const tabStops = all("#matrix button").filter((button) => button.tabIndex === 0).length;
      const stop = one("#matrix [tabindex='0']");
      const bug = open(stop);
      const focusReturns = focused() === stop;
      press("/");
      const slash = focused()?.id;
      const backgrounds = [1, 2].map(() => {
        one("#theme").click();
        return tab().getComputedStyle(one("html")).backgroundColor;
      });
      const [failure, timeline] = [open(one("#failures button")), one("#timeline").innerText];
      return { page, matrix, filtered, visited, tabStops, bug, focusReturns, slash, backgrounds, failure, timeline };
    },

    async history() {
      const steps = [
        () => ["b", "bu", "bug"].forEach((text) => set("#text", text)),
        () => set("#verdict", "passed"),
        () => labelled("bug::ideal").click(),
        reload,
        () => one("dialog").dispatchEvent(new Event("cancel")),
        ...[-1, -1, -1, -1, 2].map((count) => () => travel(count)),
        () => one("#to-defects").click(),
        () => visit("verdict=stale&case=gone&profile=current"),
      ];
      const states = [];
      for (const step of steps) {
        await step();
        states.push(state());
      }
      return { states, page: one("main").innerText };
    },

    async copy() {
      let copied = "";
      tab().navigator.clipboard.writeText = async (text) => void (copied = text);
      one("#failures button").click();
      const stops = all("dialog :is(a, button)").filter((it) => it.tabIndex === 0).map((it) => it.textContent);
      const copy = async () => {
        named("Copy command")?.click();
        await new Promise((resolve) => setTimeout(resolve));
      };
      await copy();
      const said = one("dialog output").textContent;
      tab().navigator.clipboard.writeText = () => Promise.reject(new Error("refused"));
      await copy();
      return { stops, copied, said, selected: String(tab().getSelection()).trim() };
    },

    narrow() {
      return Object.fromEntries([320, 390, 820].map((width) => {
        frame.width = String(width);
        const found = misfits();
        for (const result of all("#failures td button")) {
          result.click();
          found.push(...misfits());
          one("#close").click();
        }
        return [tab().innerWidth, found];
      }));
    },

    reports() {
      const texts = ["DeploymentActive", '"DeploymentActive"', "'deploymentactive'", "“DeploymentActive”",
        '{"code": "DeploymentActive",', "(DeploymentActive)", '"still running"', "Code: DeploymentActive"];
      const found = [...new Set(texts.map((text) => filter("#text", text).join()))];
      const [unmodelled, fixed] = ["busy::current", "bug::current"].map((name) => open(labelled(name)));
      return { found, unmodelled, fixed, ofFixed: filter("#text", "OldCode") };
    },

    results() {
      const details = all("#matrix button").map((button) => [button.ariaLabel, open(button)]);
      const [tagged, warned] = [filter("#tag", "writes"), filter("#verdict", "warned")];
      return { page: one("body").innerText, order: cases().join(" "), tagged, warned, ...Object.fromEntries(details) };
    },

    markup() {
      const detail = open(one("#matrix button"));
      const protocols = [...new Set([...tab().document.links].map((link) => link.protocol))].sort();
      return { detail, protocols, foreign: all("img, [src], [onerror], link").length };
    },

    async large() {
      const [first, before] = [cases()[0], cases().length];
      one("#more").click();
      await reload();
      return { first, rows: [before, cases().length], found: filter("#text", "case-0987") };
    },
  };

  const scenario = scenarios[document.currentScript?.id ?? ""];
  Object.assign(frame, { width: "1200", height: "800" });
  until(frame, "load", () => (frame.src = "out/index.html"))
    .then(() => scenario?.())
    .catch((error) => ({ error: String(error.stack) }))
    .then((seen) => console.log(`SEEN ${[...new TextEncoder().encode(JSON.stringify(seen))].join(",")} END`));
}
