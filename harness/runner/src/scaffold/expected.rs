//! The text of a new `expected.json`, with a comment on whatever a person should check.

use std::cmp::Reverse;

use armrepro_engine::{Operation, Status};
use serde_json::{Value as Json, json};

use super::report::{Fit, Symptoms};
use super::survey::{Survey, SurveyedEnding};
use super::{CaseTemplate, unshown};
use crate::error_pattern::{self, fits_any_error};
use crate::mask::Mask;

/// An outcome, and the comment above it.
type CommentedEntry = (&'static str, Json);

const ADD_MORE: &str = "Add what else must hold: outputs, resources, graph or calls.";
const BY_ITSELF: &str = "It fails like this with no defect on. If it should, make this 'correct'.";
const UNSHOWN: &str = "What the report says, which the emulator does not show.";

pub(super) fn text(
    schema: &str,
    CaseTemplate { loaded, survey, finding, .. }: &CaseTemplate,
) -> String {
    let success = match survey.setup.operation {
        Operation::Validate => Status::Valid,
        Operation::WhatIf => Status::Predicted,
        _ => Status::Succeeded,
    };
    let shown_change = survey.shown.iter().find_map(|ending| match &ending.fit {
        Some(Fit::Change(change)) => Some(change),
        _ => None,
    });
    let is_own = !loaded.reported.is_empty();
    let is_no_news =
        shown_change.is_some_and(|it| !it.is_surprising()) && survey.by_the_rules().is_some();
    // `correct` is never a failure: only a person can say that a template should be refused.
    let correct = match shown_change.or(survey.reported.changes.first().filter(|_| is_own)) {
        Some(change) if is_no_news => (
            "What the report shows. Add what it misses.",
            json!({"status": success, "changes": change.pattern("$some")}),
        ),
        Some(change) => (
            "The reported change should not be there.",
            json!({"status": success, "changes": change.pattern("$none")}),
        ),
        None => (ADD_MORE, json!({"status": success})),
    };

    let unshown = (is_own && survey.shown.is_empty())
        .then(|| unshown::entry(&survey.reported, Some((loaded, survey))))
        .flatten();
    // Beside a report, a fixed defect only blocks the case. An open one must be named, or it fails.
    let is_needed = |other: &&SurveyedEnding| {
        other.error.is_some() && (survey.shown.is_empty() && unshown.is_none() || other.is_open())
    };
    // Where two entries apply the first counts, so one that hides another goes before it.
    let mut endings: Vec<&SurveyedEnding> = survey
        .shown
        .iter()
        .filter(|_| !is_no_news)
        .chain(survey.others.iter().filter(is_needed))
        .collect();
    endings.sort_by_key(|ending| Reverse(ending.hides));
    let known = endings.into_iter().map(|ending| {
        let comment = match (&ending.fit, ending.defects.is_empty()) {
            (None, _) => "Not in the report: the emulator gives this while the defect holds.",
            (Some(Fit::Change(_)), _) => "The reported change.",
            (_, false) => "The reported error.",
            (_, true) if !survey.races.is_empty() => {
                "The reported error. It comes of a race, which mocks.json pins."
            }
            (_, true) => {
                "The reported error, which takes no defect. If it is by design, make it 'correct'."
            }
        };
        (comment, entry(survey, ending))
    });
    let own = survey.other_failure().filter(|_| finding.fails_by_itself);
    let known = known.chain(own.map(|failure| (BY_ITSELF, entry(survey, failure))));
    let known = known.chain(unshown.map(|entry| (UNSHOWN, entry))).collect();
    file(schema, &survey.mask, correct, known)
}

/// The file of a case that has no template yet.
pub(super) fn without_template(schema: &str, reported: &Symptoms) -> String {
    let correct = match reported.changes.first() {
        Some(change) => json!({"status": Status::Predicted, "changes": change.pattern("$none")}),
        None => json!({"status": Status::Succeeded}),
    };
    let known = unshown::entry(reported, None).map(|entry| (UNSHOWN, entry));
    file(schema, &Mask::default(), (ADD_MORE, correct), Vec::from_iter(known))
}

fn file(schema: &str, mask: &Mask, correct: CommentedEntry, known: Vec<CommentedEntry>) -> String {
    let print = |indent: &str, key: &str, (comment, mut entry): CommentedEntry| {
        entry.get_mut("error").into_iter().for_each(|error| mask.json(error));
        let entry = format!("{entry:#}").replace('\n', &format!("\n{indent}"));
        format!("{indent}// {comment}\n{indent}{key}{entry}")
    };
    let mut members =
        vec![format!("  \"$schema\": {}", json!(schema)), print("  ", "\"correct\": ", correct)];
    let telling =
        known.into_iter().filter(|(_, entry)| !entry.get("error").is_some_and(fits_any_error));
    let entries: Vec<String> = telling.map(|entry| print("    ", "", entry)).collect();
    if !entries.is_empty() {
        members.push(format!("  \"known\": [\n{}\n  ]", entries.join(",\n")));
    }
    format!("{{\n{}\n}}\n", members.join(",\n"))
}

fn entry(survey: &Survey, ending: &SurveyedEnding) -> Json {
    let mut entry = json!({});
    if !ending.defects.is_empty() {
        entry["defects"] = json!(ending.defects);
    }
    entry["status"] = json!(ending.status);
    if survey.setup.after_deployment && ending.step == 1 {
        entry["step"] = 1.into();
    }
    match (&ending.fit, &ending.error) {
        (Some(Fit::Change(change)), _) => entry["changes"] = change.pattern("$some"),
        (Some(Fit::Error { pattern, has_same_words: true }), _) => entry["error"] = pattern.clone(),
        (_, Some(error)) => entry["error"] = error_pattern::pattern(error),
        (_, None) => {}
    }
    entry
}
