// Runs after the page's own script. It plays the scenario that its element's id names, then
// replaces the page with what it saw, as JSON.
"use strict";

{
  const all = (/** @type {string} */ selector) =>
    /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const one = (/** @type {string} */ selector) =>
    /** @type {HTMLInputElement} */ (document.querySelector(selector));
  const cases = () => all("#matrix tbody th").map((cell) => cell.firstChild?.textContent);

  /** The cases that are left while a filter has this value. @param {string} id @param {string} value */
  const filter = (id, value) => {
    const set = (/** @type {string} */ text) => {
      one(id).value = text;
      one(id).dispatchEvent(new Event("input", { bubbles: true }));
    };
    set(value);
    const left = cases();
    set("");
    return left;
  };

  /** The label of what has the focus after a key. @param {string} key */
  const press = (key) => {
    document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return document.activeElement?.ariaLabel;
  };

  /** The text of the dialog that a button opens. @param {HTMLElement} button */
  const open = (button) => {
    button.click();
    const text = one("dialog[open]").innerText;
    one("dialog form button").click();
    return text;
  };

  /** @type {Record<string, () => Record<string, unknown>>} */
  const scenarios = {
    use() {
      const page = document.body.innerText;
      const matrix = all("#matrix tbody tr").map((row, index) => {
        const signs = [...row.children].map((cell) => (cell.querySelector("button")?.textContent ?? "."));
        return `${cases()[index]} ${signs.join("")}`;
      });
      all("#timeline button").find((button) => button.textContent === "old")?.click();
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
      const focused = one("#matrix [tabindex='0']");
      const bug = open(focused);
      const focusReturns = document.activeElement === focused;
      press("/");
      const slash = document.activeElement?.id;
      const backgrounds = [1, 2].map(() => {
        one("#theme").click();
        return getComputedStyle(document.documentElement).backgroundColor;
      });
      const [failure, timeline] = [open(one("#failures button")), one("#timeline").innerText];
      return { page, matrix, filtered, visited, tabStops, bug, focusReturns, slash, backgrounds, failure, timeline };
    },

    markup() {
      const detail = open(one("#matrix button"));
      const protocols = [...new Set([...document.links].map((link) => link.protocol))].sort();
      return { detail, protocols, foreign: all("img, [src], [onerror], link").length };
    },

    large() {
      const [first, before] = [cases()[0], cases().length];
      one("#more").click();
      return { first, rows: [before, cases().length], found: filter("#text", "case-0987") };
    },
  };

  const seen = JSON.stringify(scenarios[document.currentScript?.id ?? ""]?.());
  const escape = (/** @type {string} */ letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  document.body.textContent = seen.replace(/[<>&\u00a0]/g, escape);
}
