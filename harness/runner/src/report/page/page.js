// Draws the report. Every text of a user's passes through `h`, which makes a text node of it.
"use strict";

/**
 * @typedef {{name: string, summary: string, issue: ?string, since: ?string, until: ?string,
 *   evidence: string, note?: string}} Defect
 * @typedef {{code?: string, target?: string, message: string, details?: ArmError[]}} ArmError
 * @typedef {{kind: string, phase: string, method?: string, path: string, status: number}} Call
 * @typedef {{name: string, file?: string, line?: number}} Declared
 * @typedef {{summary: string, status: string, error: ?ArmError, cause?: ArmError, mocks: object,
 *   firstAt: Declared[], secondAt: Declared[], advice: {text: string}[],
 *   differences?: {in: string, path: string, value: unknown, otherwise: unknown}[]}} Race
 * @typedef {{verdict: string, fired: string[], title?: string, issue?: string, tags?: string[],
 *   defects?: Defect[], message?: string, diff?: string, step?: number, status?: string,
 *   error?: ArmError, calls?: Call[], callsOmitted?: number, races?: Race[]}} Detail
 * @typedef {{lane: string, case: string, profile: string}} Key
 * @typedef {Key & {profiles: string}} Group
 * @typedef {Group & {what: string, before: ?string, after: ?string}} Change
 * @typedef {{ok: boolean, gaps: string[], failures: Group[], lanes: [string, string][],
 *   baseline: ?{headline: string, notes: string[], rows: Change[]}, profiles: string[],
 *   defects: Defect[], cells: [string, string, string, string, number][], details: Detail[]}} Data
 * @typedef {Key & {rerun: string, detail: Detail}} Cell
 * @typedef {{lane: string, case: string, cells: Map<string, Cell>, title: string, fails: boolean}} Row
 * @typedef {Node | string | null | undefined | false} Child
 */

/** @type {Record<string, {sign: string, meaning: string, fails?: boolean}>} */
const VERDICTS = {
  passed: { sign: "✓", meaning: "The result is the correct one." },
  reproduced: { sign: "●", meaning: "The reported bug shows, as it should under this profile." },
  unmodelled: { sign: "○", meaning: "The emulator does not show this report." },
  blocked: { sign: "B", meaning: "Another defect, since fixed, stands in the way." },
  skipped: { sign: "–", meaning: "It was not run." },
  regressed: { sign: "✕", meaning: "The result should be correct, and is not.", fails: true },
  stale: { sign: "S", meaning: "The bug should show, and no longer does.", fails: true },
  changed: { sign: "Δ", meaning: "The result is not the one on record.", fails: true },
  racy: { sign: "R", meaning: "The result is correct, but another order of its jobs ends differently.", fails: true },
  unsupported: { sign: "U", meaning: "It needs something that is not emulated.", fails: true },
  broken: { sign: "!", meaning: "The case cannot be loaded or judged.", fails: true },
  missing: { sign: "?", meaning: "It was planned, and has no result.", fails: true },
};
/** How many cells of the matrix are drawn at a time, and in at most how many rows. */
const PAGE = { cells: 5000, rows: 400 };
/** How many changes or failures are listed before the reader asks for all. */
const LISTED = 8;
/** @type {Detail} */
const MISSING = { verdict: "missing", fired: [] };

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const rows = gatherRows();
const matrix = /** @type {HTMLTableElement} */ (byId("matrix"));
const dialog = /** @type {HTMLDialogElement} */ (byId("detail"));
/** @type {WeakMap<Element, Cell>} */
const cellOf = new WeakMap();
/** @type {Map<Detail, string>} */
const searchTexts = new Map();
/** @type {{rows: Row[], matches: (cell: Cell) => boolean}} */
let shown = { rows: [], matches: () => true };

drawNews();
drawFilters();
drawMatrix();
drawTimeline();
listen();

// The news

function drawNews() {
  byId("banner").className = data.ok ? "passed" : "fails";
  const lanes = data.lanes.map((lane) => lane[1]).join(", ");
  const counts = [counted(rows.size, "case"), counted(data.profiles.length, "profile")];
  byId("scope").append(plain(`${counts.join(" · ")} · ${counted(data.lanes.length, "lane")}: ${lanes}`));

  if (data.gaps.length) reveal("gaps", bullets(data.gaps));
  if (data.baseline) {
    const { headline, notes, rows: changes } = data.baseline;
    const table = listing(["Change", "Case", "Profiles", "Lane", "Before", "Now"], changes, (row) => [
      row.what, caseLink(row), row.profiles, row.lane,
      row.before && badge(row.before), row.after && badge(row.after),
    ]);
    reveal("changes", h("p", "", h("b", "", headline)), bullets(notes), table);
  }
  if (data.failures.length) {
    reveal("failures", listing(["Verdict", "Case", "Profiles", "Lane", "Why"], data.failures, (group) => {
      const { verdict, message = "" } = find(group)?.detail ?? MISSING;
      return [badge(verdict), caseLink(group), group.profiles, group.lane, message.slice(0, 240)];
    }));
  }
}

/**
 * A table of the first items, with a button for the rest.
 * @template T
 * @param {string[]} columns @param {T[]} items @param {(item: T) => Child[]} cells
 */
function listing(columns, items, cells) {
  const draw = (/** @type {T} */ item) => tableRow("td", cells(item));
  const body = h("tbody", "", ...items.slice(0, LISTED).map(draw));
  const more = button("", `Show all ${items.length}`, () => {
    for (const item of items.slice(LISTED)) body.append(draw(item));
    more.remove();
    body.children[LISTED]?.querySelector("button")?.focus();
  });
  const table = items.length > 0 && h("table", "list", h("thead", "", tableRow("th", columns)), body);
  return h("div", "scroll", table, items.length > LISTED && h("p", "", more));
}

/** The case's name, which opens its result if it has one. @param {Key} key */
function caseLink(key) {
  const cell = find(key);
  return cell ? button("link", key.case, () => openDetail(cell)) : key.case;
}

// The matrix

/** The rows by case, then by lane, so that a case's lanes stand together. */
function gatherRows() {
  /** @type {Map<string, Map<string, Row>>} */
  const found = new Map();
  for (const [lane, name, profile, rerun, index] of data.cells) {
    /** @type {Map<string, Row>} */
    const lanes = found.get(name) ?? new Map();
    const row = lanes.get(lane) ?? { lane, case: name, cells: new Map(), title: "", fails: false };
    const detail = data.details[index] ?? MISSING;
    row.cells.set(profile, { lane, case: name, profile, rerun, detail });
    row.title ||= detail.title ?? "";
    row.fails ||= fails(detail.verdict);
    found.set(name, lanes.set(lane, row));
  }
  return found;
}

/** @param {Key} key */
function find(key) {
  return rows.get(key.case)?.get(key.lane)?.cells.get(key.profile);
}

function drawFilters() {
  const tags = [...new Set(data.details.flatMap((detail) => detail.tags ?? []))].sort();
  for (const tag of tags) byId("tag").append(new Option(plain(tag), tag));
  for (const [name, label] of data.lanes) byId("lane").append(new Option(plain(label), name));
  const verdicts = data.cells.map((cell) => (data.details[cell[4]] ?? MISSING).verdict);
  for (const verdict of Object.keys(VERDICTS)) {
    const count = verdicts.filter((other) => other === verdict).length;
    if (count === 0) continue;
    byId("verdict").append(new Option(verdict));
    byId("legend").append(h("li", "", badge(verdict), " ", h("b", "", count.toLocaleString("en"))));
  }
}

/** Whether a result gets through the filters as they now stand. */
function currentFilter() {
  const [text = "", tag, verdict, lane] = ["text", "tag", "verdict", "lane"].map((id) => field(id).value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {Cell} */ { detail, ...key }) =>
    (!lane || key.lane === lane) &&
    (!tag || (detail.tags ?? []).includes(tag)) &&
    (!verdict || (verdict === "failing" ? fails(detail.verdict) : detail.verdict === verdict)) &&
    words.every((word) =>
      `${key.case}::${key.profile}`.toLowerCase().includes(word) || searchText(detail).includes(word));
}

/** @param {Detail} detail */
function searchText(detail) {
  /** @type {(error: ArmError) => string} */
  const words = (error) => [error.code, error.message, ...(error.details ?? []).map(words)].join("\n");
  const text = searchTexts.get(detail) ?? [
    detail.title, detail.issue, detail.message, detail.tags, detail.error && words(detail.error),
    detail.defects?.map((defect) => defect.name),
    detail.races?.map((race) => [race.summary, race.cause && words(race.cause)]),
  ].join("\n").toLowerCase();
  searchTexts.set(detail, text);
  return text;
}

/** Draws the first page of the rows that get through the filters, the failing ones first. */
function drawMatrix() {
  const matches = currentFilter();
  const all = [...rows.values()].flatMap((lanes) => [...lanes.values()]);
  const chosen = all.filter((row) => [...row.cells.values()].some(matches));
  shown = { rows: chosen.sort((a, b) => Number(b.fails) - Number(a.fails)), matches };
  const profiles = data.profiles.map((profile) => h("span", "", profile));
  matrix.replaceChildren(h("thead", "", tableRow("th", ["Case", ...profiles])));
  matrix.style.setProperty("--profiles", String(profiles.length));
  drawMoreRows();
  matrix.querySelector("button")?.setAttribute("tabindex", "0");
}

function drawMoreRows() {
  const body = matrix.createTBody();
  const start = matrix.rows.length - 1;
  const end = start + Math.min(PAGE.rows, Math.ceil(PAGE.cells / data.profiles.length));
  body.append(...shown.rows.slice(start, end).map((row, index) => matrixRow(row, shown.rows[start + index - 1])));
  const left = shown.rows.length > end;
  byId("more").hidden = !left;
  byId("count").textContent = `${left ? `First ${end} of ` : ""}${counted(shown.rows.length, "row")}`;
  return body;
}

/** A row, which repeats as little as it can of the one above. @param {Row} row @param {Row} [above] */
function matrixRow(row, above) {
  const cut = row.case.lastIndexOf("/") + 1;
  const name = h("th", "",
    h("span", "", h("span", "quiet", row.case.slice(0, cut)), row.case.slice(cut)),
    row.lane !== data.lanes[0]?.[0] && h("span", "chip", row.lane),
    row.title !== above?.title && h("small", "", row.title),
  );
  name.scope = "row";
  name.title = plain(`${row.case}\n${row.title}`);
  const cells = data.profiles.map((profile) => {
    const cell = row.cells.get(profile);
    if (!cell) return h("td", "");
    const mark = sign("button", cell.detail.verdict);
    mark.classList.toggle("unmatched", !shown.matches(cell));
    mark.tabIndex = -1;
    mark.title = plain(`${cell.detail.verdict}: ${row.case}::${profile}`);
    mark.ariaLabel = mark.title;
    cellOf.set(mark, cell);
    return h("td", "", mark);
  });
  return h("tr", "", name, ...cells);
}

/** Moves the focus to the next result in the key's direction. @param {KeyboardEvent} event */
function moveFocus(event) {
  const from = /** @type {Element} */ (event.target).closest("td");
  const line = from?.closest("tr");
  if (!from || !line || event.altKey || event.metaKey) return;
  const across = [...line.cells];
  const down = [...matrix.rows].map((row) => row.cells[from.cellIndex]);
  /** @type {Record<string, (Element | undefined)[]>} */
  const ways = {
    ArrowRight: across.slice(from.cellIndex + 1),
    ArrowLeft: across.slice(0, from.cellIndex).reverse(),
    ArrowDown: down.slice(line.rowIndex + 1),
    ArrowUp: down.slice(0, line.rowIndex).reverse(),
    Home: across,
    End: [...across].reverse(),
  };
  if (!ways[event.key]) return;
  event.preventDefault();
  focusResult(ways[event.key]?.find((cell) => cell?.querySelector("button")));
}

/** The whole matrix is one stop for the Tab key. @param {Element | undefined} within */
function focusResult(within) {
  const mark = within?.querySelector("button");
  if (!mark) return;
  matrix.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  mark.tabIndex = 0;
  mark.focus();
}

// One result

/** @param {Cell} cell */
function openDetail({ detail, rerun, ...key }) {
  const name = h("h2", "", `${key.case}::${key.profile}`, h("span", "chip", key.lane));
  name.id = "detail-name";
  const ending = detail.status && `Ended as ${detail.status}${detail.step ? ` in step ${detail.step}` : ""}.`;
  const evidence = detail.defects?.map((defect) => describeDefect(defect, detail.fired.includes(defect.name)));
  byId("detail-body").replaceChildren(h("div", "",
    name,
    h("p", "", detail.title, ...(detail.tags ?? []).map((tag) => h("span", "chip", tag))),
    detail.issue && h("p", "", link(detail.issue, detail.issue)),
    h("p", "", badge(detail.verdict), " ", h("span", "quiet", VERDICTS[detail.verdict]?.meaning, " ", ending)),
    detail.message && h("p", "text", detail.message),
    part("Diff", detail.diff && diff(detail.diff)),
    part("ARM's error", detail.error && errorTree([detail.error])),
    part("Races", detail.races && h("ul", "tree", ...detail.races.map(describeRace))),
    part("Evidence", evidence && h("ul", "tree", ...evidence)),
    part("Calls", detail.calls && callTable(detail.calls, detail.callsOmitted)),
    part("Run it again", rerun && h("pre", "", rerun)),
  ));
  dialog.showModal();
  dialog.scrollTop = 0;
}

/** @param {string} heading @param {Child} content */
function part(heading, content) {
  return content && h("section", "", h("h3", "", heading), content);
}

/** @param {string} text */
function diff(text) {
  /** @type {Record<string, string>} */
  const styles = { "+": "added", "-": "removed", "@": "hunk" };
  const block = h("pre", "");
  for (const line of text.trimEnd().split("\n")) block.append(h("span", styles[line.charAt(0)] ?? "", line));
  return block;
}

/** @param {ArmError[]} errors @returns {HTMLElement} */
function errorTree(errors) {
  return h("ul", "tree", ...errors.map((error) => h("li", "",
    h("b", "", error.code ?? "(no code)"),
    error.target && h("span", "quiet", ` at ${error.target}`),
    h("p", "text", error.message),
    error.details && errorTree(error.details),
  )));
}

/** @param {Race} race */
function describeRace(race) {
  const places = (/** @type {Declared[]} */ all) =>
    all.map(({ name, file, line }) => (file ? `${name} (${file}${line ? `:${line}` : ""})` : name)).join(", in ");
  const changes = race.differences?.map(({ in: subject, path, value, otherwise }) =>
    `${path && `${path} of `}${subject} is ${JSON.stringify(value)}, and otherwise ${JSON.stringify(otherwise)}`);
  const error = race.cause ?? race.error;
  const advice = race.advice.map(({ text }) => text).join(", and ");
  return h("li", "",
    h("b", "", race.summary),
    bullets([`First: ${places(race.firstAt)}`, `Second: ${places(race.secondAt)}`]),
    h("p", "", `When the second does not wait, the deployment ends as ${race.status}:`),
    changes ? bullets(changes) : error && errorTree([error]),
    h("p", "", advice ? `To prevent it, ${advice}.` : "No dependsOn prevents it."),
    h("p", "", "These mocks give that ending every time:"),
    h("pre", "", JSON.stringify(race.mocks, null, 2)),
  );
}

/** @param {Defect} defect @param {boolean} fired */
function describeDefect(defect, fired) {
  return h("li", "",
    h("b", "", defect.name),
    h("span", "quiet", ` ${fired ? "fired" : "did not fire"} · ${dates(defect)} · ${defect.evidence}`),
    h("p", "", defect.summary, " ", defect.note, " ", defect.issue && link(defect.issue, defect.issue)),
  );
}

/** @param {Call[]} calls @param {number | undefined} omitted */
function callTable(calls, omitted) {
  const lines = calls.map((call) =>
    tableRow("td", [call.phase, call.method ?? call.kind, String(call.status), h("code", "", call.path)]));
  return h("table", "",
    omitted !== undefined && h("caption", "quiet", `${counted(omitted, "earlier call")} left out`),
    h("thead", "", tableRow("th", ["Phase", "Call", "Status", "Path"])),
    h("tbody", "", ...lines),
  );
}

// The time line

function drawTimeline() {
  const days = data.defects.flatMap((defect) => [defect.since, defect.until]).map((day) => Date.parse(day ?? ""));
  const known = days.filter(Number.isFinite);
  const margin = 180 * 24 * 3600 * 1000;
  const [start, end] = [Math.min(...known) - margin, Math.max(...known) + margin];
  const percent = (/** @type {string} */ day) => (100 * (Date.parse(day) - start)) / (end - start);
  const [first, last] = [new Date(start).getUTCFullYear() + 1, new Date(end - margin).getUTCFullYear()];
  const step = Math.ceil((last - first + 1) / 8);

  /** @param {"th" | "td"} tag */
  const track = (tag) => {
    const cell = h(tag, "track");
    for (let year = first; year <= last; year += step) {
      const line = cell.appendChild(h("span", "year", tag === "th" && String(year)));
      line.style.left = `${percent(`${String(year).padStart(4, "0")}-01-01`)}%`;
    }
    return cell;
  };
  const order = (/** @type {Defect} */ defect) => `${defect.until ?? "open"} ${defect.since ?? ""}`;
  const lines = [...data.defects].sort((a, b) => order(a).localeCompare(order(b), "en")).map((defect) => {
    const cell = track("td");
    const bar = cell.appendChild(h("span", defect.until ? "bar" : "bar open"));
    bar.style.left = `${defect.since ? percent(defect.since) : 0}%`;
    bar.style.right = `${defect.until ? 100 - percent(defect.until) : 0}%`;
    const name = button("link", defect.name, () => search(defect.name));
    return h("tr", "",
      h("th", "", name, h("small", "", defect.summary, " ", defect.note)),
      cell,
      h("td", "", dates(defect)),
      h("td", "", link(defect.evidence, defect.issue ?? "")),
    );
  });
  const head = h("tr", "", h("th", "", "Defect"), track("th"), h("th", "", "Held"), h("th", "", "Evidence"));
  byId("timeline").append(h("thead", "", head), h("tbody", "", ...lines));
}

/** @param {Defect} defect */
function dates({ since, until }) {
  return `${since ? `since ${since}, ` : ""}${until ? `fixed ${until}` : "open"}`;
}

// Events

function listen() {
  byId("filters").addEventListener("input", drawMatrix);
  byId("more").addEventListener("click", () => focusResult(drawMoreRows()));
  matrix.addEventListener("keydown", moveFocus);
  matrix.addEventListener("click", ({ target }) => {
    const mark = /** @type {Element} */ (target);
    const cell = cellOf.get(mark);
    if (!cell) return;
    focusResult(mark.parentElement ?? undefined);
    openDetail(cell);
  });
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.offsetX < 0) dialog.close();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === field("text") || dialog.open) return;
    event.preventDefault();
    field("text").focus();
  });
  byId("theme").addEventListener("click", () => {
    const { style } = document.documentElement;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  });
}

/** @param {string} text */
function search(text) {
  field("text").value = text;
  drawMatrix();
  field("text").focus();
}

// Elements

/**
 * An element with these classes and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {...Child} children
 */
function h(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? plain(child) : child);
  }
  return element;
}

/** The text, with what is invisible or reorders it written as an escape. @param {string} text */
function plain(text) {
  const hidden = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  return text.replace(hidden, (letter) => `\\u{${letter.charCodeAt(0).toString(16)}}`);
}

/** A link if the address is `http` or `https`, and else text. @param {string} label @param {string} address */
function link(label, address) {
  if (!/^https?:\/\/\S+$/i.test(address)) return label;
  return Object.assign(h("a", "", label), { href: address, rel: "noreferrer" });
}

/** @param {string} classes @param {string} label @param {() => void} action */
function button(classes, label, action) {
  const element = h("button", classes, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {"button" | "span"} tag @param {string} verdict */
function sign(tag, verdict) {
  return h(tag, `sign ${verdict}${fails(verdict) ? " fails" : ""}`, VERDICTS[verdict]?.sign);
}

/** A verdict's sign and its name. @param {string} verdict */
function badge(verdict) {
  const element = h("span", "verdict", Object.assign(sign("span", verdict), { ariaHidden: "true" }), ` ${verdict}`);
  element.title = VERDICTS[verdict]?.meaning ?? "";
  return element;
}

/** @param {"th" | "td"} tag @param {Child[]} cells */
function tableRow(tag, cells) {
  return h("tr", "", ...cells.map((cell) => h(tag, "", cell)));
}

/** @param {string[]} items */
function bullets(items) {
  return h("ul", "", ...items.map((item) => h("li", "", item)));
}

/** @param {string} id @param {...Node} content */
function reveal(id, ...content) {
  byId(id).append(...content);
  byId(id).hidden = false;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/** @param {string} verdict */
function fails(verdict) {
  return VERDICTS[verdict]?.fails ?? false;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
