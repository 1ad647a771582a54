// The report's data, which `page.rs` makes, and what each verdict means.
/* exported VERDICTS, MISSING, data, rows, find, fails */
"use strict";

/**
 * @typedef {{name: string, summary: string, issue: ?string, since: ?string, until: ?string,
 *   evidence: string, note?: string}} Defect
 * @typedef {{name: string, summary: string, evidence: string, link?: string}} Rule
 * @typedef {{code?: string, target?: string, message: string, details?: ArmError[]}} ArmError
 * @typedef {{kind: string, phase: string, method?: string, path: string, status: number}} Call
 * @typedef {{file?: string, line?: number}} Place
 * @typedef {Place & {code: string, message: string}} Warning
 * @typedef {Place & {name: string}} Declared
 * @typedef {{summary: string, status: string, error: ?ArmError, cause?: ArmError, mocks: object,
 *   first: string, second: string, firstAt: Declared[], secondAt: Declared[], advice: {text: string}[],
 *   step?: number, pairs: number, usual: boolean, conflict: string,
 *   differences?: {in: string, path: string, value: unknown, otherwise: unknown}[]}} Race
 * @typedef {{pairs: number, reason: string, examples: [string, string][]}} Untried
 * @typedef {{path?: string, propertyChangeType: string, before?: unknown, after?: unknown,
 *   children?: PropertyChange[]}} PropertyChange
 * @typedef {{resourceId: string, changeType: string, unsupportedReason?: string,
 *   delta?: PropertyChange[]}} Prediction
 * @typedef {{defects: string[], applies: boolean, outcome: Record<string, unknown>}} Reported
 * @typedef {Place & {verdict: string, fired: string[], title?: string, issue?: string, tags?: string[],
 *   defects?: Defect[], reported?: Reported[], rules?: string[], warnings?: Warning[], races?: Race[],
 *   untried?: Untried, message?: string, diff?: string, step?: number, status?: string, error?: ArmError,
 *   changes?: Prediction[], potentialChanges?: Prediction[], calls?: Call[], callsOmitted?: number}} Detail
 * @typedef {{lane: string, case: string, profile: string}} Key
 * @typedef {Key & {profiles: string}} Group
 * @typedef {Group & {what: string, before: ?string, after: ?string, differences: string[]}} Change
 * @typedef {{ok: boolean, origins: string[], gaps: string[], failures: Group[], lanes: [string, string][],
 *   warnings: {warning: Warning, key: Key}[], baseline: ?{headline: string, notes: string[], rows: Change[]},
 *   profiles: string[], defects: Defect[], rules: Rule[], details: Detail[],
 *   cells: [string, string, string, string, number][]}} Data
 * @typedef {Key & {rerun: string, detail: Detail}} Cell
 * @typedef {{lane: string, case: string, cells: Map<string, Cell>, title: string, urgency: number}} Row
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
/** @type {Detail} */
const MISSING = { verdict: "missing", fired: [] };

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const rows = gatherRows();

/** The rows by case, then by lane, so that a case's lanes stand together. */
function gatherRows() {
  /** @type {Map<string, Map<string, Row>>} */
  const found = new Map();
  // A missing test has the labels of another result of its case. Those come first.
  /** @type {Map<string, Detail>} */
  const missing = new Map();
  for (const [lane, name, profile, rerun, index] of data.cells) {
    /** @type {Map<string, Row>} */
    const lanes = found.get(name) ?? new Map();
    const row = lanes.get(lane) ?? { lane, case: name, cells: new Map(), title: "", urgency: 0 };
    const detail = data.details[index] ?? missing.get(name) ?? MISSING;
    const { title, issue, tags } = detail;
    if (!missing.has(name)) missing.set(name, { ...MISSING, title, issue, tags });
    row.cells.set(profile, { lane, case: name, profile, rerun, detail });
    row.title ||= title ?? "";
    // A lost lane must not push the real failures off the first page.
    if (fails(detail.verdict)) row.urgency = Math.max(row.urgency, detail.verdict === "missing" ? 1 : 2);
    found.set(name, lanes.set(lane, row));
  }
  return found;
}

/** @param {Key} key */
function find(key) {
  return rows.get(key.case)?.get(key.lane)?.cells.get(key.profile);
}

/** @param {string} verdict */
function fails(verdict) {
  return VERDICTS[verdict]?.fails ?? false;
}
