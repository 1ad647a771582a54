//! `summary.md`: the bad news first, and never more than a job summary can show.

use super::{Baseline, Report, ReportEntry, clipped, profiles};
use crate::render;
use crate::render::markdown;
use crate::result::{Tally, TestResult, Verdict, Warning};
use crate::terminal::{Terminal, counted};

/// The most items of one list or table.
const ROWS: usize = 25;
/// How many failures are explained, and in how many lines each.
const EXPLAINED: usize = 5;
const LINES: usize = 50;
/// The most characters of one cell or line.
const WIDTH: usize = 240;

pub(super) fn render(report: &Report) -> String {
    let mark = if report.is_ok() { "✅" } else { "❌" };
    let mut blocks = vec![format!("# {mark} armrepro: {}", report.headline())];
    blocks.extend(report.origins().iter().take(ROWS).map(|origin| text(origin)));
    blocks.push(list(&report.gaps()));
    blocks.extend(report.baseline.iter().flat_map(changes));

    let groups = report.failure_groups();
    if !groups.is_empty() {
        blocks.push("## Failures".into());
        let columns = ["Verdict", "Case", "Profiles", "Lane", "Why"];
        blocks.push(table(columns, groups.iter().map(|group| failure(group))));
        blocks.extend(groups.iter().take(EXPLAINED).map(|group| details(group[group.len() - 1])));
    }

    let warnings = report.warnings();
    if !warnings.is_empty() {
        blocks.push("## Warnings".into());
        blocks.push(table(["Code", "Place", "Case", "Message"], warnings.into_iter().map(warning)));
    }

    if !report.results.is_empty() {
        blocks.push("## Lanes".into());
        let lanes = report.lanes.iter().map(|lane| {
            let entries = report.results.iter().filter(|entry| entry.lane == lane.name);
            let tally = Tally::from_iter(entries.clone().map(|entry| entry.result.verdict));
            let ran = entries.take(1).map(|_| tally.to_string());
            let missing = report.missing.iter().filter(|key| key.lane == lane.name).count();
            let missing = (missing > 0).then(|| format!("{} missing", counted(missing, "test")));
            [text(&lane.to_string()), Vec::from_iter(ran.chain(missing)).join("; ")]
        });
        blocks.push(table(["Lane", "Results"], lanes));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn changes(baseline: &Baseline) -> [String; 4] {
    let verdict = |verdict: Option<Verdict>| verdict.map_or("–".into(), |v| v.to_string());
    let rows = baseline.rows().into_iter().map(|row| {
        let (case, lane) = (text(&row.key.case), text(&row.key.lane));
        let (before, after) = (verdict(row.before), verdict(row.after));
        [
            row.what.into(),
            case,
            text(&row.profiles),
            lane,
            before,
            after,
            text(&row.differences.join("; ")),
        ]
    });
    [
        "## What changed".into(),
        format!("**{}**", baseline.headline()),
        list(&baseline.notes),
        table(["Change", "Case", "Profiles", "Lane", "Before", "Now", "What differs"], rows),
    ]
}

fn failure(group: &[&ReportEntry]) -> [String; 5] {
    let ReportEntry { lane, result } = group[0];
    let names: Vec<&str> = group.iter().map(|entry| &*entry.result.profile).collect();
    [
        format!("**{}**", result.verdict),
        markdown::link(
            &clipped(&result.case, WIDTH),
            result.issue.as_deref().filter(|i| i.len() <= WIDTH),
        ),
        text(&profiles(&names)),
        text(lane),
        text(&why(result)),
    ]
}

/// The rules first, since the end of a long message is cut off.
fn why(result: &TestResult) -> String {
    let rules = result.rules.iter().map(|rule| format!("refused by the rule {rule}"));
    let message = result.message.iter().flat_map(|message| message.lines()).map(String::from);
    Vec::from_iter(rules.chain(message)).join("; ")
}

fn warning((warning, entry): (&Warning, &ReportEntry)) -> [String; 4] {
    let line = warning.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = warning.file.as_ref().map(|file| format!("{file}{line}")).unwrap_or_default();
    [&warning.code, &place, &entry.result.case, &warning.message].map(|cell| text(cell))
}

/// The failure as the terminal shows it, folded away. Nothing inside `<pre>` is Markdown.
fn details(ReportEntry { lane, result }: &ReportEntry) -> String {
    let html = |text: &str| {
        clipped(text, WIDTH).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    };
    let explanation = Terminal::capture(|out| render::failure(out, result));
    let mut lines: Vec<String> = explanation.lines().map(html).collect();
    // The last line has the command that runs it again.
    if lines.len() > LINES {
        lines.splice(LINES - 1..lines.len() - 1, ["  … index.html has the rest".into()]);
    }
    let title = html(&Terminal::capture(|out| {
        out.text(format_args!("{} in {lane}", result.name()));
    }));
    format!(
        "<details><summary>{title}</summary>\n\n<pre>\n{}\n</pre>\n\n</details>",
        lines.join("\n")
    )
}

fn table<const N: usize>(
    columns: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> String {
    let count = rows.len();
    if count == 0 {
        return String::new();
    }
    let lines = [columns.join(" | "), ["---"; N].join(" | ")].into_iter();
    let lines = lines.chain(rows.take(ROWS).map(|row| row.join(" | ")));
    lines.map(|line| format!("| {line} |")).collect::<Vec<_>>().join("\n") + &rest(count)
}

fn list(items: &[String]) -> String {
    let lines: Vec<_> = items.iter().take(ROWS).map(|item| format!("- {}", text(item))).collect();
    lines.join("\n") + &rest(items.len())
}

fn rest(count: usize) -> String {
    match count.saturating_sub(ROWS) {
        0 => String::new(),
        more => format!("\n\n… and {more} more in `index.html`."),
    }
}

fn text(text: &str) -> String {
    markdown::text(&clipped(text, WIDTH))
}
