//! Text for people. Nothing here judges, and all that comes here is already masked.

mod comparison;
mod context;
mod deployment;
pub(crate) mod markdown;
mod races;
mod results;
mod what_if;

use armrepro_arm::ArmError;
pub(crate) use comparison::{Comparison, Ending};
pub(crate) use context::context;
pub(crate) use deployment::outcome;
pub(crate) use races::races;
pub(crate) use results::{failure, results};
pub(crate) use what_if::changes;

use crate::result::{DefectSummary, Warning};
use crate::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Terminal, YELLOW};

/// ARM's error tree, each level further in.
pub(crate) fn error_tree(out: &mut Terminal<'_>, indent: usize, error: &ArmError) {
    out.text(" ".repeat(indent)).paint(RED, error.code.as_deref().unwrap_or("(no code)"));
    if let Some(target) = error.target.as_ref().filter(|target| !target.is_empty()) {
        out.paint(DIM, format_args!(" at {target}"));
    }
    out.end();
    out.block(indent + 2, &error.message);
    error.details.iter().for_each(|detail| error_tree(out, indent + 2, detail));
}

/// A defect with its dates, its evidence and its link.
pub(crate) fn defect(out: &mut Terminal<'_>, indent: usize, defect: &DefectSummary) {
    out.text(" ".repeat(indent)).paint(BOLD, &defect.name);
    out.line(format_args!(" ({}; {})", defect.dates(), defect.evidence()));
    for text in
        [Some(&defect.summary), defect.note.as_ref(), defect.issue.as_ref()].into_iter().flatten()
    {
        out.block(indent + 2, text);
    }
}

/// The warnings under a heading, or nothing if there are none.
pub(crate) fn warnings<'a>(
    out: &mut Terminal<'_>,
    warnings: impl IntoIterator<Item = &'a Warning>,
) {
    for (index, warning) in warnings.into_iter().enumerate() {
        if index == 0 {
            out.end();
            out.paint(YELLOW, "Warnings:").end();
        }
        out.block(2, &warning.to_string());
    }
}

/// A unified diff, in colour.
pub(crate) fn diff(out: &mut Terminal<'_>, indent: usize, diff: &str) {
    for line in diff.lines() {
        let style = match line.bytes().next() {
            Some(b'-') => RED,
            Some(b'+') => GREEN,
            Some(b'@') => CYAN,
            _ => PLAIN,
        };
        out.text(" ".repeat(indent)).paint(style, line).end();
    }
}
