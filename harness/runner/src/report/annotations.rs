//! On GitHub Actions, marks each failure and each warning on its file.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use super::{COMMITTED, Report, ReportEntry, clipped, profiles};
use crate::render;
use crate::result::Warning;
use crate::terminal::Terminal;

/// The most characters of a message. GitHub shows about this many.
const LENGTH: usize = 4000;
/// How many errors of one step GitHub shows.
const SHOWN: usize = 10;

/// Prints a workflow command for each failure, gap and warning. Elsewhere it prints nothing.
pub(crate) fn annotate(out: &mut Terminal<'_>, report: &Report) {
    if !on_github() {
        return;
    }
    // Each case comes once before any comes again, so that one case cannot hide all the others.
    let (mut groups, mut turns) = (report.failure_groups(), HashMap::new());
    groups.sort_by_cached_key(|group| {
        *turns.entry(&group[0].result.case).and_modify(|turn| *turn += 1).or_insert(0)
    });
    groups.iter().for_each(|group| failure(out, group));

    let gaps = if report.is_empty() { report.problems.clone() } else { report.gaps() };
    gaps.iter().for_each(|gap| command(out, "error", (None, None), "Incomplete run", &shown(gap)));
    if groups.len() + gaps.len() > SHOWN {
        let message = format!("GitHub shows {SHOWN} errors. The log and the report have them all.");
        command(out, "notice", (None, None), &report.headline(), &message);
    }
    for (Warning { code, message, file, line }, _) in report.warnings() {
        let message = Terminal::capture(|out| out.block(0, message));
        command(out, "warning", (file.as_deref(), *line), code, &message);
    }
}

fn failure(out: &mut Terminal<'_>, group: &[&ReportEntry]) {
    let ReportEntry { lane, result } = group[group.len() - 1];
    let names: Vec<&str> = group.iter().map(|entry| &*entry.result.profile).collect();
    let mut title = format!("{}: {} under {}", result.verdict, result.case, profiles(&names));
    if lane != COMMITTED {
        title += &format!(" in {lane}");
    }
    let place = (result.file.as_deref(), result.line);
    command(out, "error", place, &title, &Terminal::capture(|out| render::failure(out, result)));
}

/// `message` must be as the terminal would print it.
fn command(
    out: &mut Terminal<'_>,
    level: &str,
    (file, line): (Option<&str>, Option<usize>),
    title: &str,
    message: &str,
) {
    let properties = [
        ("file", file.map(in_repository)),
        ("line", line.map(|line| line.to_string())),
        ("title", Some(title.into())),
    ];
    let properties: Vec<String> = (properties.into_iter())
        .filter_map(|(name, value)| Some(format!("{name}={}", property(&value?))))
        .collect();
    let message = data(clipped(message, LENGTH).trim_end());
    out.verbatim(&format!("::{level} {}::{message}\n", properties.join(",")));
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
        let folder = Path::new(".").join(file).parent()?.canonicalize().ok()?;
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
