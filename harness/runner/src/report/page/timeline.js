// The time line of the defects.
/* exported drawTimeline */
"use strict";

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
    const name = viewLink(defect.name, { ...NO_FILTERS, text: defect.name, at: "results" });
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
