//! Compares a run with one expected outcome, section by section.

use std::time::Duration;

use armrepro_arm::{Scope, id};
use armrepro_engine::Change;
use armrepro_mocks::wildcard_match;
use serde_json::{Map, Value as Json, json};
use similar::TextDiff;

use super::pattern::{Unordered, absence, matches, project};
use crate::case::{Expectation, Scenario, ScenarioRun};
use crate::files::pretty;

/// How many ids or calls are shown in place of one that was not found.
const SHOWN: usize = 20;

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
    let by_resource_id = |changes: &[Change]| {
        changes.iter().map(|change| (change.resource_id.clone(), json!(change))).collect()
    };
    let by_id = |actual, unordered| Some(keyed(pattern, &actual, scope, unordered));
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
        "resources" => by_id(run.cloud.resources(), &[]),
        "graph" => by_id(run.cloud.graph(), &["members", "owners"]),
        "changes" => by_id(by_resource_id(outcome.changes.as_deref().unwrap_or_default()), &[]),
        "potentialChanges" => by_id(by_resource_id(&outcome.potential_changes), &[]),
        _ => None,
    }
}

/// A section whose keys are ids. Where one is missing, the ids that are there are shown.
fn keyed(
    patterns: &Json,
    actual: &Map<String, Json>,
    scope: &Scope,
    unordered: Unordered<'_>,
) -> Json {
    let (mut projected, mut missing) = (Map::new(), false);
    for (key, pattern) in patterns.as_object().into_iter().flatten() {
        let is_id = id_matcher(key, scope);
        let found: Vec<&Json> = actual.iter().filter(|(id, _)| is_id(id)).map(|(_, v)| v).collect();
        let fitting = found.iter().find(|value| matches(pattern, Some(value), unordered));
        match project(pattern, fitting.or(found.first()).copied(), unordered) {
            Some(value) if absence(pattern) == Some(true) && !found.is_empty() => {
                projected.insert(
                    key.clone(),
                    value.get("id").map_or(json!("…"), |id| json!({"id": id})),
                );
            }
            Some(value) => drop(projected.insert(key.clone(), value)),
            None => missing = true,
        }
    }
    if missing {
        projected.insert("(ids found)".into(), actual.keys().take(SHOWN).cloned().collect());
    }
    projected.into()
}

/// Ids match in any letter case, and a short one stands for that resource in the scope.
fn id_matcher(pattern: &str, scope: &Scope) -> impl Fn(&str) -> bool {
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
