// The panel of one result.
/* exported drawDetail, listenToDetail */
"use strict";

const dialog = /** @type {HTMLDialogElement} */ (byId("detail"));
/** @type {Cell | undefined} */
let opened;

/** Opens the result that the address names, or closes the panel if it names none. */
function drawDetail() {
  const cell = find({ case: view.case, profile: view.profile, lane: view.in || (data.lanes[0]?.[0] ?? "") });
  byId("unknown").hidden = Boolean(cell) || !view.case;
  byId("unknown").textContent = plain(`This report has no result for ${view.case}::${view.profile}.`);
  if (cell === opened) return;
  opened = cell;
  if (!cell) return dialog.close();
  byId("detail-body").replaceChildren(describeResult(cell));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function listenToDetail() {
  const close = () => go(NO_RESULT);
  byId("close").addEventListener("click", close);
  dialog.addEventListener("cancel", close);
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.offsetX < 0) close();
  });
  // A browser may close it without asking first.
  dialog.addEventListener("close", () => {
    if (opened && !dialog.open) close();
  });
}

/** @param {Cell} cell */
function describeResult({ detail, rerun, ...key }) {
  const name = h("h2", "", `${key.case}::${key.profile}`, h("span", "chip", key.lane));
  name.id = "detail-name";
  const ending = detail.status && `Ended as ${detail.status}${detail.step ? ` in step ${detail.step}` : ""}.`;
  const change = data.baseline?.rows.find((row) =>
    row.case === key.case && row.lane === key.lane && row.profile === key.profile);
  const own = new Set(detail.reported?.flatMap((entry) => entry.defects));
  const others = detail.defects?.filter((defect) => !own.has(defect.name));
  return h("div", "",
    name,
    h("p", "", detail.title, ...(detail.tags ?? []).map((tag) => h("span", "chip", tag))),
    h("p", "", badge(detail.verdict), " ", h("span", "quiet", VERDICTS[detail.verdict]?.meaning, " ", ending)),
    rerun && command(rerun),
    detail.issue && h("p", "", link(detail.issue, detail.issue)),
    detail.message && h("p", "text", detail.message),
    detail.file && !detail.message?.includes(place(detail)) && h("p", "", "Look at ", h("code", "", place(detail))),
    part("Since the baseline", change && change.differences.length > 0 && bullets(change.differences)),
    part("Diff", detail.diff && diff(detail.diff)),
    part("ARM's error", detail.error && errorTree([detail.error])),
    part("Provider rules that refused something", tree(detail.rules, describeRule)),
    part("Races", tree(detail.races, describeRace)),
    part("The search for races is incomplete", detail.untried && describeUntried(detail.untried)),
    part("What-if predicts", tree(detail.changes, describePrediction)),
    part("What-if cannot rule out", tree(detail.potentialChanges, describePrediction)),
    part("Warnings", tree(detail.warnings, describeWarning)),
    part("What was reported", tree(detail.reported, (entry) => describeReport(entry, detail))),
    part("Defects that the case is not about", tree(others, (defect) => describeDefect(defect, detail))),
    part("Calls", detail.calls && callTable(detail.calls, detail.callsOmitted)),
  );
}

/** The command that runs a result again, with a button that copies it. @param {string} text */
function command(text) {
  const [block, said] = [h("pre", "", text), h("output", "quiet")];
  const copy = button("", "Copy command", async () => {
    try {
      await navigator.clipboard.writeText(text);
      said.textContent = "Copied.";
    } catch {
      // A page that comes over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(block);
      said.textContent = document.execCommand("copy") ? "Copied." : "Selected: copy it with Ctrl+C or ⌘C.";
    }
  });
  return h("div", "command", block, h("p", "", copy, " ", said));
}

/** @param {string} heading @param {Child} content */
function part(heading, content) {
  return content && h("section", "", h("h3", "", heading), content);
}
