// The filters above the matrix.
/* exported drawChoices, drawFilters, listenToFilters, currentFilter */
"use strict";

/** @type {Map<Detail, string>} */
const searchTexts = new Map();

/** Fills the lists of tags, lanes and verdicts, and the legend. */
function drawChoices() {
  const tags = [...new Set(data.details.flatMap((detail) => detail.tags ?? []))].sort();
  for (const tag of tags) byId("tag").append(new Option(plain(tag), tag));
  for (const [name, label] of data.lanes) byId("lane").append(new Option(plain(label), name));
  if (data.warnings.length > 0) byId("verdict").append(new Option("with a warning", "warned"));
  const verdicts = data.cells.map((cell) => (data.details[cell[4]] ?? MISSING).verdict);
  for (const verdict of Object.keys(VERDICTS)) {
    const count = verdicts.filter((other) => other === verdict).length;
    if (count === 0) continue;
    byId("verdict").append(new Option(verdict));
    byId("legend").append(h("li", "", badge(verdict), " ", h("b", "", count.toLocaleString("en"))));
  }
}

/** Makes the fields say what the address says. */
function drawFilters() {
  for (const name of FILTERS) {
    const [element, value] = [field(name), view[name]];
    // The address may come from another night's report, which had a tag or a verdict that this one lacks.
    if (element instanceof HTMLSelectElement && ![...element.options].some((option) => option.value === value)) {
      element.append(new Option(plain(value), value));
    }
    if (element.value !== value) element.value = value;
  }
}

function listenToFilters() {
  // A whole search is one stop for Back, not each of its letters.
  let typedUpTo = "";
  for (const name of FILTERS) {
    field(name).addEventListener("input", () => {
      const isTyping = name === "text" && typedUpTo === address({});
      (isTyping ? amend : go)({ [name]: field(name).value, pages: "", at: "" });
      typedUpTo = name === "text" && view.text ? address({}) : "";
    });
  }
  byId("clear").addEventListener("click", () => {
    go(NO_FILTERS);
    field("text").focus();
  });
}

/** Whether a result gets through the filters as they now stand. */
function currentFilter() {
  const { tag, verdict, lane } = view;
  const words = searchWords(view.text);
  /** @type {Map<string, (detail: Detail) => boolean>} */
  const kinds = new Map([
    ["", () => true],
    ["failing", (/** @type {Detail} */ detail) => fails(detail.verdict)],
    ["warned", (/** @type {Detail} */ detail) => detail.warnings !== undefined],
  ]);
  const isOfKind = kinds.get(verdict) ?? ((detail) => detail.verdict === verdict);
  return (/** @type {Cell} */ { detail, ...key }) =>
    (!lane || key.lane === lane) &&
    (!tag || (detail.tags ?? []).includes(tag)) &&
    isOfKind(detail) &&
    words.every((word) =>
      `${key.case}::${key.profile}`.toLowerCase().includes(word) || searchText(detail).includes(word));
}

/** People paste a code with what stood around it: `{"code": "Conflict",` or `(Conflict)`. @param {string} text */
function searchWords(text) {
  const bare = text.toLowerCase().replace(/\b(code|message)\\?["']?\s*[:=]/g, " ");
  const words = bare.split(/[\s"'`“”„‘’«»\\*]+/);
  return words.map((word) => word.replace(/^[{[(<,:]+|[}\])>,;.]+$|(?<!:):$/g, "")).filter(Boolean);
}

/** @param {Detail} detail */
function searchText(detail) {
  const text = searchTexts.get(detail) ?? strings([
    detail.title, detail.issue, detail.message, detail.file, detail.tags, detail.error, detail.rules,
    detail.warnings, detail.changes, detail.potentialChanges,
    detail.defects?.map((defect) => defect.name),
    detail.reported?.map((entry) => entry.outcome),
    detail.races?.map((race) => [race.summary, race.first, race.second, race.error, race.cause]),
  ]).join("\n").toLowerCase();
  searchTexts.set(detail, text);
  return text;
}

/** Every string in a value. @param {unknown} value @returns {string[]} */
function strings(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}
