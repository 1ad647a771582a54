//! On GitHub Actions, marks each failure on its case's file.

use std::env;
use std::path::Path;

use super::{COMMITTED, Report, ReportEntry, clipped, profiles};
use crate::render;
use crate::terminal::Terminal;

/// The most characters of a message. GitHub shows about this many.
const LENGTH: usize = 4000;

/// Prints a workflow command for each failure and each gap. Elsewhere it prints nothing.
pub(crate) fn annotate(out: &mut Terminal<'_>, report: &Report) {
    if !on_github() {
        return;
    }
    for problem in if report.is_empty() { report.problems.clone() } else { report.gaps() } {
        out.verbatim(&format!("::error title=Incomplete run::{}\n", data(&shown(&problem))));
    }
    for group in report.failure_groups() {
        let ReportEntry { lane, result } = group[group.len() - 1];
        let names: Vec<&str> = group.iter().map(|entry| &*entry.result.profile).collect();
        let mut title = format!("{}: {} under {}", result.verdict, result.case, profiles(&names));
        if lane != COMMITTED {
            title += &format!(" in {lane}");
        }
        let properties = [
            ("file", result.file.as_deref().map(in_repository)),
            ("line", result.line.map(|line| line.to_string())),
            ("title", Some(title)),
        ];
        let properties: Vec<String> = (properties.into_iter())
            .filter_map(|(name, value)| Some(format!("{name}={}", property(&value?))))
            .collect();
        let message = clipped(&Terminal::capture(|out| render::failure(out, result)), LENGTH);
        out.verbatim(&format!("::error {}::{}\n", properties.join(","), data(message.trim_end())));
    }
}

/// Whether this is a job of GitHub Actions.
pub(crate) fn on_github() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The path from the checkout's root, as GitHub wants it.
fn in_repository(file: &str) -> String {
    let below = || {
        let root = Path::new(&env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        // The file may be the very one that is missing.
        let folder = Path::new(file).parent()?.canonicalize().ok()?;
        Some(folder.strip_prefix(root).ok()?.join(Path::new(file).file_name()?))
    };
    let path = below().unwrap_or_else(|| file.into());
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// One line, as the terminal would print it.
fn shown(text: &str) -> String {
    Terminal::capture(|out| {
        out.text(text);
    })
}

fn property(text: &str) -> String {
    data(&shown(text)).replace(':', "%3A").replace(',', "%2C")
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
