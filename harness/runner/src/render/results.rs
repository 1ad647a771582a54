//! The text of `armrepro test`.

use std::collections::{BTreeMap, HashSet};

use anstyle::Style;

use crate::result::{Tally, TestResult, Verdict};
use crate::terminal::{BOLD, CYAN, DIM, GREEN, RED, Terminal, YELLOW};

/// One line for each test, the evidence for the defects that they name, each failure, and a count.
pub(crate) fn results(out: &mut Terminal<'_>, results: &[TestResult]) {
    let mut defects = BTreeMap::new();
    for result in results {
        out.paint(style(result.verdict), format_args!("{:<12}", result.verdict))
            .text(result.name());
        if !result.verdict.fails() {
            let shown = |name| result.known.contains(name) || result.blocked_by.contains(name);
            let shown = result.defects.iter().filter(|defect| shown(&defect.name));
            defects.extend(shown.map(|defect| (&defect.name, defect)));
            let remark = result.message.clone().unwrap_or_else(|| result.known.join(", "));
            if !remark.is_empty() {
                out.paint(DIM, format_args!("  {remark}"));
            }
        }
        out.end();
    }
    if !defects.is_empty() {
        out.end();
        defects.into_values().for_each(|defect| super::defect(out, 0, defect));
    }
    let mut seen = HashSet::new();
    let warnings = results.iter().flat_map(|result| &result.warnings);
    super::warnings(out, warnings.filter(|warning| seen.insert(*warning)));
    for result in results.iter().filter(|result| result.verdict.fails()) {
        out.end();
        failure(out, result);
    }
    let tally: Tally = results.iter().map(|result| result.verdict).collect();
    out.end();
    match tally.failures() {
        0 => out.paint(GREEN, "ok").line(format_args!(". {tally}")),
        failures => {
            out.paint(RED, format_args!("{failures} FAILED")).line(format_args!(". {tally}"))
        }
    }
}

/// All that a person needs to understand one failure, and to run it again.
pub(crate) fn failure(out: &mut Terminal<'_>, result: &TestResult) {
    out.paint(RED.bold(), result.verdict).text(": ").paint(BOLD, result.name()).end();
    for text in [&result.title, &result.issue].into_iter().flatten() {
        out.text("  ").paint(DIM, text).end();
    }
    out.block(2, result.message.as_deref().unwrap_or_default());
    if let Some(diff) = &result.diff {
        out.end();
        super::diff(out, 4, diff);
        out.end();
    }
    if let Some(error) = &result.error {
        match result.step {
            Some(step) => out.line(format_args!("  ARM's error, in step {step}:")),
            None => out.line("  ARM's error:"),
        }
        super::error_tree(out, 4, error);
    }
    super::context(out, 2, result);
    super::races(out, 2, &result.races, result.untried.as_ref());
    for (heading, fired) in [("defects that fired:", true), ("defects that did not fire:", false)] {
        let defects = result.defects.iter().filter(|d| result.fired.contains(&d.name) == fired);
        for (index, defect) in defects.enumerate() {
            if index == 0 {
                out.line(format_args!("  {heading}"));
            }
            super::defect(out, 4, defect);
        }
    }
    out.line(format_args!("  rerun: {}", result.rerun));
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed => GREEN,
        Verdict::Reproduced => CYAN,
        Verdict::Skipped => DIM,
        _ if verdict.fails() => RED.bold(),
        _ => YELLOW,
    }
}
