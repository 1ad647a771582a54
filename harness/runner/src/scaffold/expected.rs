//! The text of a new `expected.json`, with a comment on whatever a person should check.

use std::cmp::Reverse;

use armrepro_engine::{Operation, Status};
use serde_json::{Value as Json, json};

use super::finding::{Ending, Finding};
use crate::profile::Defects;

/// The file for `finding`. With `reported`, an error that the emulator does not show is kept too.
pub(super) fn text(schema: &str, finding: &Finding, reported: bool) -> String {
    let success = match finding.operation {
        Operation::Deploy | Operation::DeleteStack | Operation::Request => Status::Succeeded,
        Operation::Validate => Status::Valid,
        Operation::WhatIf => Status::Predicted,
    };
    let correct = match &finding.ideal {
        Ok(ideal) if ideal.error.is_some() && !finding.is_by_the_rules() => {
            ("It fails like this even with no defect on. Check that it should.", entry(ideal))
        }
        _ => (
            "Add what else must hold: outputs, resources, graph or calls.",
            json!({"status": success}),
        ),
    };

    let unshown = finding.reports.first().filter(|_| reported && finding.shown.is_empty());
    let defects = Defects::new([]);
    let is_open = |name: &String| defects.get(name).is_some_and(|defect| defect.until.is_none());
    // Beside a report, a fixed defect only blocks the case. An open one must be named, or it fails.
    let is_needed = |other: &&Ending| {
        other.error.is_some()
            && (finding.shown.is_empty() && unshown.is_none() || other.defects.iter().all(is_open))
    };
    let mut known = Vec::new();
    // Where two entries apply the first counts, so one that hides another goes before it.
    let mut endings: Vec<(bool, &Ending)> =
        finding.shown.iter().map(|ending| (true, ending)).collect();
    endings.extend(finding.others.iter().filter(is_needed).map(|ending| (false, ending)));
    endings.sort_by_key(|(_, ending)| Reverse(ending.hides));
    for (is_reported, ending) in endings {
        let comment = match (is_reported, ending.defects.is_empty()) {
            (true, false) => "The reported error.",
            (true, true) => {
                "The reported error, which takes no defect. If it is by design, make it 'correct'."
            }
            (false, _) => "Not in the report: the emulator gives this while the defect holds.",
        };
        known.push((comment, entry(ending)));
    }
    if let Some(report) = unshown {
        let entry = json!({"status": report.status(), "error": report.pattern()});
        known.push(("The reported error, which the emulator does not show.", entry));
    }

    let print = |indent: &str, key: &str, (comment, mut entry): (&str, Json)| {
        entry.get_mut("error").into_iter().for_each(|error| finding.mask.json(error));
        format!(
            "{indent}// {comment}\n{indent}{key}{}",
            format!("{entry:#}").replace('\n', &format!("\n{indent}"))
        )
    };
    let mut members =
        vec![format!("  \"$schema\": {}", json!(schema)), print("  ", "\"correct\": ", correct)];
    if !known.is_empty() {
        let entries: Vec<String> =
            known.into_iter().map(|entry| print("    ", "", entry)).collect();
        members.push(format!("  \"known\": [\n{}\n  ]", entries.join(",\n")));
    }
    format!("{{\n{}\n}}\n", members.join(",\n"))
}

fn entry(ending: &Ending) -> Json {
    let mut entry = json!({});
    if !ending.defects.is_empty() {
        entry["defects"] = json!(ending.defects);
    }
    entry["status"] = json!(ending.status);
    if let Some(pattern) = &ending.pattern {
        entry["error"] = pattern.clone();
    }
    entry
}
