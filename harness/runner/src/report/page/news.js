// The top of the page: what the report is of, and its gaps, changes, failures and warnings.
/* exported drawNews, drawListings */
"use strict";

/** How many items of a list are shown before the reader asks for all. */
const LISTED = 8;
/** The most characters of a message in a list. The result has the rest. */
const EXCERPT = 240;
/** Each makes one list as long as the address says. @type {(() => void)[]} */
const listings = [];

function drawNews() {
  byId("banner").className = data.ok ? "passed" : "fails";
  const lanes = data.lanes.map((lane) => lane[1]).join(", ");
  const counts = [counted(rows.size, "case"), counted(data.profiles.length, "profile")];
  byId("scope").append(
    h("p", "", `${counts.join(" · ")} · ${counted(data.lanes.length, "lane")}: ${lanes}`),
    ...data.origins.map((origin) => h("p", "", origin)),
  );

  if (data.gaps.length) reveal("gaps", bullets(data.gaps));
  if (data.baseline) {
    const { headline, notes, rows: changes } = data.baseline;
    const table = listing("changes", ["Change", "Case", "Profiles", "Lane", "Verdict", "What differs"], changes, (row) => [
      row.what, caseLink(row), row.profiles, row.lane, verdicts(row), excerpt(row.differences.join("\n")),
    ]);
    reveal("changes", h("p", "", h("b", "", headline)), bullets(notes), table);
  }
  if (data.failures.length) {
    reveal("failures", listing("failures", ["Verdict", "Case", "Profiles", "Lane", "Why"], data.failures, (group) => {
      const { verdict, message, rules = [] } = find(group)?.detail ?? MISSING;
      const why = [...rules.map((rule) => `refused by the rule ${rule}`), message].join("\n");
      return [badge(verdict), caseLink(group), group.profiles, group.lane, excerpt(why)];
    }));
  }
  if (data.warnings.length) {
    reveal("warnings", listing("warnings", ["Code", "Case", "Warning"], data.warnings, ({ warning, key }) => [
      warning.code, caseLink(key), excerpt([place(warning), warning.message].filter(Boolean).join(": ")),
    ]));
  }
}

function drawListings() {
  for (const resize of listings) resize();
}

/**
 * A table of the first items, with a button for the rest.
 * @template T
 * @param {string} name @param {string[]} columns @param {T[]} items @param {(item: T) => Child[]} cells
 */
function listing(name, columns, items, cells) {
  const body = h("tbody", "");
  const more = button("", `Show all ${items.length}`, () => {
    amend({ all: `${view.all} ${name}`.trim() });
    body.children[LISTED]?.querySelector("button")?.focus();
  });
  listings.push(() => {
    const length = view.all.split(" ").includes(name) ? items.length : LISTED;
    for (const item of items.slice(body.children.length, length)) body.append(tableRow("td", cells(item)));
    for (const row of [...body.children].slice(length)) row.remove();
    more.hidden = length >= items.length;
  });
  const table = items.length > 0 && h("table", "list", h("thead", "", tableRow("th", columns)), body);
  return h("div", "scroll", table, items.length > LISTED && h("p", "", more));
}

/** The verdict before and now, or the one that there is. @param {Change} change */
function verdicts({ before, after }) {
  const isChanged = before && after && before !== after;
  return h("span", "", isChanged && badge(before), isChanged && " → ", badge(after ?? before ?? ""));
}

/** @param {string} text */
function excerpt(text) {
  return h("span", "excerpt", text.length > EXCERPT ? `${text.slice(0, EXCERPT)}…` : text);
}

/** The case's name, which opens its result if it has one. @param {Key} key */
function caseLink(key) {
  return find(key) ? viewLink(key.case, opening(key)) : key.case;
}

/** @param {string} id @param {...Node} content */
function reveal(id, ...content) {
  byId(id).append(...content);
  byId(id).hidden = false;
}
