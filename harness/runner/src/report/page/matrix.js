// The matrix of cases by profiles, and its keys.
/* exported drawMatrix, listenToMatrix */
"use strict";

/** How many cells of the matrix are drawn at a time, and in at most how many rows. */
const PAGE = { cells: 5000, rows: 400 };
const pageRows = Math.min(PAGE.rows, Math.ceil(PAGE.cells / data.profiles.length));

const matrix = /** @type {HTMLTableElement} */ (byId("matrix"));
/** @type {WeakMap<Element, Cell>} */
const cellOf = new WeakMap();
/** @type {{filters?: string, rows: Row[], matches: (cell: Cell) => boolean}} */
let shown = { rows: [], matches: () => true };

/** Draws the rows that get through the filters, the failing and then the missing ones first. Those that are there stay. */
function drawMatrix() {
  const filters = JSON.stringify(FILTERS.map((name) => view[name]));
  const wanted = pageRows * Math.max(1, Number.parseInt(view.pages) || 1);
  if (filters !== shown.filters || matrix.rows.length - 1 > wanted) {
    const matches = currentFilter();
    const all = [...rows.values()].flatMap((lanes) => [...lanes.values()]);
    const chosen = all.filter((row) => [...row.cells.values()].some(matches));
    shown = { filters, rows: chosen.sort((a, b) => b.urgency - a.urgency), matches };
    const profiles = data.profiles.map((profile) => h("span", "", profile));
    matrix.replaceChildren(h("thead", "", tableRow("th", ["Case", ...profiles])), h("tbody", ""));
    matrix.style.setProperty("--profiles", String(profiles.length));
  }
  const start = matrix.rows.length - 1;
  shown.rows.slice(start, wanted).forEach((row, index) => {
    matrix.tBodies[0]?.append(matrixRow(row, shown.rows[start + index - 1]));
  });
  if (start === 0) matrix.querySelector("button")?.setAttribute("tabindex", "0");
  const left = shown.rows.length > wanted;
  byId("more").hidden = !left;
  byId("nothing").hidden = shown.rows.length > 0 || rows.size === 0;
  byId("count").textContent = `${left ? `First ${wanted} of ` : ""}${counted(shown.rows.length, "row")}`;
}

function listenToMatrix() {
  byId("more").addEventListener("click", () => {
    const drawn = matrix.rows.length - 1;
    amend({ pages: String(drawn / pageRows + 1) });
    focusResult(matrix.rows[drawn + 1]);
  });
  matrix.addEventListener("keydown", moveFocus);
  matrix.addEventListener("click", ({ target }) => {
    const within = /** @type {Element} */ (target).closest("td") ?? undefined;
    const cell = cellOf.get(within?.querySelector("button") ?? matrix);
    if (!cell) return;
    focusResult(within);
    go(opening(cell));
  });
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
  let before = "";
  const cells = data.profiles.map((profile) => {
    const cell = row.cells.get(profile);
    if (!cell) return h("td", "");
    const mark = sign("button", cell.detail.verdict);
    mark.classList.toggle("unmatched", !shown.matches(cell));
    mark.tabIndex = -1;
    mark.title = plain(`${cell.detail.verdict}: ${row.case}::${profile}`);
    mark.ariaLabel = mark.title;
    cellOf.set(mark, cell);
    // A narrow page has no columns. It names the profile wherever the verdict changes.
    const element = h("td", "", mark);
    if (cell.detail.verdict !== before || !/^\d/.test(profile)) element.dataset.profile = plain(profile);
    before = cell.detail.verdict;
    return element;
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
