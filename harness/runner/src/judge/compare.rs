//! Compares a run with one expected outcome, section by section.

use std::collections::HashSet;
use std::time::Duration;

use armrepro_arm::{Scope, id};
use armrepro_engine::Change;
use armrepro_mocks::wildcard_match;
use serde_json::{Map, Value as Json, json};
use similar::TextDiff;

use super::idempotence::second_run;
use crate::case::upgrade::BY_ID;
use crate::case::{Expectation, Scenario, ScenarioRun};
use crate::files::pretty;
use crate::pattern::syntax::{has_star, of_matches};
use crate::pattern::{SHOWN, Unordered, at_fault, matches, project};

/// What was asserted, and the run in the same shape. Nothing in it is masked.
#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    pub(crate) expected: Json,
    pub(crate) actual: Json,
}

impl Mismatch {
    /// A unified diff of the two sides.
    pub(crate) fn diff(&self, expected: &str, actual: &str) -> String {
        let (old, new) = (pretty(&self.expected), pretty(&self.actual));
        // Past the deadline the diff is only coarser.
        let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new);
        diff.unified_diff().header(expected, actual).to_string()
    }
}

/// How `run` differs from `expectation`, if it does.
pub(crate) fn compare(
    scenario: &Scenario,
    expectation: &Expectation,
    run: &ScenarioRun,
) -> Option<Mismatch> {
    let mut expected = given(json!(expectation));
    if scenario.steps.len() > 1 {
        expected.entry("step").or_insert(scenario.steps.len().into());
    }
    let sections = expected.iter().filter_map(|(name, pattern)| {
        Some((name.clone(), section(name, pattern, run, &scenario.scope)?))
    });
    let mut actual: Map<String, Json> = sections.collect();
    if let Some(wanted) = expectation.idempotent.filter(|_| run.outcome.status.is_success()) {
        let difference = second_run(scenario, run);
        actual.insert("idempotent".into(), difference.is_none().into());
        actual.extend(difference.filter(|_| wanted).map(|it| ("(the second run)".into(), it)));
    }
    for (name, must_occur) in [("calls", true), ("noCalls", false)] {
        if let Some(Json::Array(patterns)) = expected.get_mut(name) {
            patterns.iter_mut().for_each(|pattern| *pattern = given(pattern.take()).into());
            actual.insert(name.into(), calls(patterns, must_occur, run, &scenario.scope));
        }
    }
    (expected != actual).then(|| Mismatch { expected: expected.into(), actual: actual.into() })
}

/// The members that the file gave.
fn given(json: Json) -> Map<String, Json> {
    let Json::Object(mut members) = json else { return Map::new() };
    members.retain(|_, value| !value.is_null());
    members
}

/// One section of the run, in the shape of its pattern.
fn section(name: &str, pattern: &Json, run: &ScenarioRun, scope: &Scope) -> Option<Json> {
    let outcome = &run.outcome;
    if let Some((actual, unordered)) = section_by_id(name, run) {
        return Some(keyed(pattern, &actual, scope, unordered).0);
    }
    match name {
        "status" => Some(json!(outcome.status)),
        "step" => Some(run.step.into()),
        "error" => {
            project(pattern, outcome.error.as_ref().map(|e| json!(e)).as_ref(), &["details"])
        }
        "outputs" => {
            let outputs = outcome.outputs.iter().flatten();
            let values = outputs.map(|(name, output)| (name.clone(), output["value"].clone()));
            project(pattern, Some(&values.collect()), &[])
        }
        "diagnostics" => {
            let actual = json!({name: outcome.diagnostics});
            project(&json!({name: pattern}), Some(&actual), &[name]).map(|mut all| all[name].take())
        }
        _ => None,
    }
}

/// The section `name` of the run, if its keys are ids, and the keys whose arrays match in any order.
pub(crate) fn section_by_id(
    name: &str,
    run: &ScenarioRun,
) -> Option<(Map<String, Json>, Unordered<'static>)> {
    let by_id = |changes: &[Change]| {
        changes.iter().map(|change| (change.resource_id.clone(), json!(change))).collect()
    };
    Some(match name {
        "resources" => (run.cloud.resources(), &[]),
        "graph" => (run.cloud.graph(), &["members", "owners"]),
        "changes" => (by_id(run.outcome.changes.as_deref().unwrap_or_default()), &[]),
        "potentialChanges" => (by_id(&run.outcome.potential_changes), &[]),
        _ => return None,
    })
}

/// The ids of the resources that are not as `expectation` says, each once.
pub(crate) fn culprits(
    scenario: &Scenario,
    expectation: &Expectation,
    run: &ScenarioRun,
) -> Vec<String> {
    let (expected, mut ids) = (given(json!(expectation)), Vec::new());
    for name in BY_ID {
        let Some(patterns) = expected.get(name) else { continue };
        let Some((actual, unordered)) = section_by_id(name, run) else { continue };
        ids.extend(keyed(patterns, &actual, &scenario.scope, unordered).1);
    }
    let mut seen = HashSet::new();
    ids.retain(|id| seen.insert(id.clone()));
    ids
}

/// A section whose keys are ids, in the shape of its patterns, and the ids that break one.
///
/// A key with a `*` that does not hold gives way to those ids. Where an id is missing, those that are there are shown.
fn keyed(
    patterns: &Json,
    actual: &Map<String, Json>,
    scope: &Scope,
    unordered: Unordered<'_>,
) -> (Json, Vec<String>) {
    let (mut projected, mut culprits, mut is_missing) = (Map::new(), Vec::new(), false);
    for (key, pattern) in patterns.as_object().into_iter().flatten() {
        let is_id = id_matcher(key, scope);
        let (ids, found): (Vec<&String>, Vec<Json>) =
            actual.iter().filter(|(id, _)| is_id(id)).map(|(id, it)| (id, it.clone())).unzip();
        if !has_star(key) {
            let shown = project(pattern, found.first(), unordered);
            is_missing |= shown.is_none();
            if shown.as_ref() != Some(pattern) {
                culprits.extend(ids.first().copied().cloned());
            }
            projected.extend(shown.map(|shown| (key.clone(), shown)));
            continue;
        }
        let whole = of_matches(pattern);
        if matches(&whole, Some(&found.clone().into()), unordered) {
            projected.insert(key.clone(), pattern.clone());
            continue;
        }
        let faulty = at_fault(&whole, &found, unordered);
        is_missing |= faulty.is_empty();
        culprits.extend(faulty.iter().map(|(index, _)| ids[*index].clone()));
        // The key itself is left out, so the section differs whatever these hold.
        for (index, shown) in faulty.into_iter().take(SHOWN) {
            projected.insert(format!("{} (of {key})", id::shorten(ids[index], scope)), shown);
        }
    }
    if is_missing {
        projected.insert("(ids found)".into(), actual.keys().take(SHOWN).cloned().collect());
    }
    (projected.into(), culprits)
}

/// Ids match in any letter case, and a short one stands for that resource in the scope.
pub(crate) fn id_matcher(pattern: &str, scope: &Scope) -> impl Fn(&str) -> bool {
    let spellings = [pattern.to_lowercase(), id::expand(pattern, scope).to_lowercase()];
    move |id| {
        let id = id.to_lowercase();
        spellings.iter().any(|pattern| wildcard_match(pattern, &id))
    }
}

/// Each pattern that holds as it is, and each that does not with the calls that say why.
fn calls(patterns: &[Json], must_occur: bool, run: &ScenarioRun, scope: &Scope) -> Json {
    let made: Vec<Json> = run.outcome.calls.iter().map(|call| json!(call)).collect();
    let judge = |original: &Json| {
        let mut pattern = given(original.clone());
        let times = pattern.shift_remove("times").and_then(|times| times.as_u64());
        let path = pattern.shift_remove("path");
        let is_path = id_matcher(path.as_ref().and_then(Json::as_str).unwrap_or("*"), scope);
        let on_path =
            || made.iter().filter(|call| is_path(call["path"].as_str().unwrap_or_default()));
        let pattern = Json::from(pattern);
        let found: Vec<&Json> =
            on_path().filter(|call| matches(&pattern, Some(call), &[])).collect();
        if times.map_or(found.is_empty() != must_occur, |times| times == found.len() as u64) {
            return original.clone();
        }
        let describe = |call: &Json| {
            let mut brief: Map<_, _> = ["kind", "phase", "method", "path"]
                .into_iter()
                .filter_map(|key| Some((key.to_owned(), call.get(key)?.clone())))
                .collect();
            brief.extend(given(project(&pattern, Some(call), &[]).unwrap_or_default()));
            Json::from(brief)
        };
        let mut shown = original.clone();
        shown["times"] = found.len().into();
        let (label, near) = match found.is_empty() {
            true => ("(other calls to this path)", on_path().collect()),
            false => ("(calls found)", found),
        };
        if !near.is_empty() {
            shown[label] = near.into_iter().take(SHOWN).map(describe).collect();
        }
        shown
    };
    patterns.iter().map(judge).collect()
}
