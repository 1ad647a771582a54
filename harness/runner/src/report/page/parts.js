// The parts of a result: its diff, errors, rules, races, predictions, warnings, reports and calls.
/* exported diff, describeRule, describeRace, describeUntried, describePrediction */
/* exported describeWarning, describeReport, callTable */
"use strict";

/** @type {Record<string, [symbol: string, style: string]>} */
const CHANGES = {
  Create: ["+", "added"], Delete: ["-", "removed"], Modify: ["~", ""], NoEffect: ["x", "hunk"],
};

/**
 * A list with a line down its side, or nothing if there is no item.
 * @template T
 * @param {T[] | undefined} items @param {(item: T) => Child} describe
 */
function tree(items, describe) {
  return items?.length ? h("ul", "tree", ...items.map(describe)) : undefined;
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

/** @param {string} name */
function describeRule(name) {
  const rule = data.rules.find((known) => known.name === name);
  return h("li", "",
    h("b", "", name),
    rule && h("span", "quiet", ` ${rule.evidence}`),
    rule && h("p", "", rule.summary, " ", rule.link && link(rule.link, rule.link)),
  );
}

/** @param {Race} race */
function describeRace(race) {
  const places = (/** @type {Declared[]} */ all) =>
    all.map((at) => (at.file ? `${at.name} (${place(at)})` : at.name)).join(", in ");
  const shown = (/** @type {unknown} */ value) => (value === null ? "absent" : JSON.stringify(value));
  const changes = race.differences?.map(({ in: subject, path, value, otherwise }) =>
    `${path && `${path} of `}${subject} is ${shown(value)}, and otherwise ${shown(otherwise)}`);
  const error = race.cause ?? race.error;
  const advice = race.advice.map(({ text }) => text).join(", and ");
  const noAdvice = `No dependsOn ${race.conflict === "replicates" ? "waits for replication" : "prevents it"}.`;
  const usual = race.usual ? ", as in armrepro's usual order" : "";
  return h("li", "",
    h("b", "", race.summary),
    race.step !== undefined && h("span", "quiet", ` in step ${race.step}`),
    bullets([`First: ${places(race.firstAt)}`, `Second: ${places(race.secondAt)}`]),
    race.pairs > 1 && h("p", "", `The same goes for ${counted(race.pairs - 1, "more pair")} of jobs.`),
    h("p", "", `When the second does not wait${usual}, the deployment ends as ${race.status}:`),
    changes ? bullets(changes) : error && errorTree([error]),
    h("p", "", advice ? `To prevent it, ${advice}.` : noAdvice),
    h("p", "", "These mocks give that ending every time:"),
    h("pre", "", JSON.stringify(race.mocks, null, 2)),
  );
}

/** @param {Untried} untried */
function describeUntried({ pairs, reason, examples }) {
  const more = pairs > examples.length ? [`and ${pairs - examples.length} more`] : [];
  return h("div", "",
    h("p", "", `It left ${counted(pairs, "pair")} of jobs untried: ${reason}.`),
    bullets([...examples.map((pair) => pair.join(" and ")), ...more]),
  );
}

/** @param {Prediction} change */
function describePrediction({ changeType, resourceId, unsupportedReason, delta }) {
  const lines = changeType === "NoChange" ? [] : propertyLines(delta ?? [], []);
  const block = h("pre", "");
  for (const line of lines) block.append(line);
  return h("li", "",
    h("p", "", h("b", CHANGES[changeType]?.[1] ?? "", changeType), " ", h("code", "", resourceId)),
    unsupportedReason && h("p", "text", unsupportedReason),
    lines.length > 0 && block,
  );
}

/** @param {PropertyChange[]} changes @param {string[]} above @returns {HTMLElement[]} */
function propertyLines(changes, above) {
  return changes.flatMap(({ path, propertyChangeType, before, after, children }) => {
    const way = path ? [...above, path] : above;
    if (children) return propertyLines(children, way);
    const [symbol, style] = CHANGES[propertyChangeType] ?? ["~", ""];
    const values = [before, after].filter((value) => value !== undefined).map((value) => JSON.stringify(value));
    return h("span", style, `${symbol} ${way.join(".")}: ${values.join(" => ")}`);
  });
}

/** @param {Warning} warning */
function describeWarning(warning) {
  return h("li", "",
    h("b", "", warning.code),
    warning.file && h("span", "quiet", ` at ${place(warning)}`),
    h("p", "text", warning.message),
  );
}

/** A `known` entry, and the defects that cause it. @param {Reported} entry @param {Detail} detail */
function describeReport({ defects, applies, outcome }, detail) {
  const { status, error, ...rest } = outcome;
  const causes = detail.defects?.filter((defect) => defects.includes(defect.name));
  const when = applies ? "applies under this profile" : "does not apply under this profile";
  return h("li", "",
    h("b", "", String(status)),
    h("span", "quiet", ` ${defects.length > 0 ? when : "has no defect that is known to cause it"}`),
    error !== undefined && errorPattern(error),
    Object.keys(rest).length > 0 && h("pre", "", JSON.stringify(rest, null, 2)),
    tree(causes, (defect) => describeDefect(defect, detail)),
  );
}

/** As a tree if it has the shape of an error, and as JSON if it has operators. @param {unknown} pattern */
function errorPattern(pattern) {
  /** @type {(error: unknown) => boolean} */
  const isPlain = (error) => Object.entries(error ?? {}).every(([key, value]) =>
    (key === "details" ? Array.isArray(value) && value.every(isPlain) : typeof value === "string"));
  return isPlain(pattern) ? errorTree([/** @type {ArmError} */ (pattern)]) : h("pre", "", JSON.stringify(pattern, null, 2));
}

/** @param {Defect} defect @param {Detail} detail */
function describeDefect(defect, detail) {
  const fired = detail.fired.includes(defect.name) ? "fired" : "did not fire";
  return h("li", "",
    h("b", "", defect.name),
    h("span", "quiet", ` ${fired} · ${dates(defect)} · ${defect.evidence}`),
    h("p", "", defect.summary, " ", defect.note, " ", defect.issue && link(defect.issue, defect.issue)),
  );
}

/** @param {Call[]} calls @param {number | undefined} omitted */
function callTable(calls, omitted) {
  const lines = calls.map((call) =>
    tableRow("td", [call.phase, call.method ?? call.kind, String(call.status), h("code", "", call.path)]));
  return h("table", "calls",
    omitted !== undefined && h("caption", "quiet", `${counted(omitted, "earlier call")} left out`),
    h("thead", "", tableRow("th", ["Phase", "Call", "Status", "Path"])),
    h("tbody", "", ...lines),
  );
}
