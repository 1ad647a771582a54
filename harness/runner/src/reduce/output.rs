//! Turns the final draft into the files of a case.

use std::collections::BTreeMap;
use std::path::PathBuf;

use armrepro_arm::DefectSet;
use armrepro_engine::{Operation, Status};
use serde_json::{Value as Json, json};

use super::draft::{self, without_nulls};
use super::layout::compact;
use super::search::DraftSearch;
use super::{ReduceOptions, secrets};
use crate::case::{
    CASE, Case, EXPECTED, Expectation, MOCKS, PARAMETERS, Scenario, ScenarioRun, TEMPLATE,
    Transport,
};
use crate::error::{Error, Result};
use crate::error_pattern;
use crate::files::parameters_file;
use crate::judge::compare;
use crate::mask::Mask;

pub(super) fn files(
    options: &ReduceOptions<'_>,
    search: &DraftSearch,
    mask: &Mask,
) -> Result<BTreeMap<PathBuf, String>> {
    let draft = search.draft();
    let mut files = BTreeMap::new();
    let mut add = |name: String, content: &Json| {
        files.insert(PathBuf::from(&name), compact(content));
        name
    };
    let steps = draft["steps"].as_array().map_or(&[][..], Vec::as_slice);
    let template = steps.last().map_or(&Json::Null, |step| &step["template"]);
    add(TEMPLATE.into(), template);
    draft.get("mocks").map(|mocks| add(MOCKS.into(), mocks));

    let mut entries = Vec::new();
    for (number, step) in (1..).zip(steps) {
        let numbered = |name: &str| name.replace('.', &format!("-{number}."));
        let parameters = Some(draft::parameters(step))
            .filter(|it| !it.entries.is_empty() || !it.settings.is_empty());
        let name = if steps.len() > 1 { numbered(PARAMETERS) } else { PARAMETERS.into() };
        let parameters = parameters.map(|parameters| add(name, &parameters_file(&parameters)));
        entries.push(without_nulls(json!({
            "template": (step["template"] != *template).then(|| add(numbered(TEMPLATE), &step["template"])),
            "parameters": parameters.filter(|_| steps.len() > 1),
            "operation": Some(&step["operation"]).filter(|operation| **operation != json!(Operation::Deploy)),
            "mocks": step.get("mocks").map(|mocks| add(numbered(MOCKS), mocks)),
            "wait": step["wait"],
            "status": step["status"],
        })));
        for (key, setting) in step["target"].as_object().into_iter().flatten() {
            entries[number - 1][key] = setting.clone();
        }
    }
    add(CASE.into(), &settings(options, draft, entries));
    add(EXPECTED.into(), &expected(options.case, search, mask)?);
    Ok(files)
}

/// The content of `case.json`. In a variant, a null keeps out what the case above says.
fn settings(options: &ReduceOptions<'_>, draft: &Json, mut steps: Vec<Json>) -> Json {
    let old = &options.case.settings;
    let operation = match &mut steps[..] {
        [Json::Object(only)] => only.shift_remove("operation"),
        _ => None,
    };
    let settings = json!({
        "version": draft["version"],
        "title": old.title.as_deref().unwrap_or("A reduced case"),
        "issue": old.issue,
        "tags": old.tags,
        "since": old.since,
        "operation": operation,
        "scope": draft["scope"],
        "mode": draft["mode"],
        "name": draft["name"],
        "location": draft["location"],
        "races": old.races,
        "steps": Some(steps).filter(|steps| *steps != [json!({})]),
    });
    if options.is_variant { settings } else { without_nulls(settings) }
}

/// The content of `expected.json`: the failure as a `known` entry, unless it is what the case calls correct.
fn expected(case: &Case, search: &DraftSearch, mask: &Mask) -> Result<Json> {
    if let Some(result) = &search.goal.wrong_result {
        let mut masked = result.content.clone();
        mask.json(&mut masked);
        return if masked == result.content {
            Ok(masked)
        } else {
            Err(secrets::needs_secret(EXPECTED))
        };
    }
    let scenario = draft::scenario(search.draft())
        .ok_or_else(|| Error::new("the reduced case is not valid"))?;
    let run = |defects: &DefectSet| scenario.run(defects, Transport::InProcess);
    let failure = run(&search.active).map_err(|error| Mask::run_error(&error, false))?;
    let still_fails =
        |defects: &DefectSet| run(defects).is_ok_and(|run| search.goal.ends_alike(&run.outcome));

    // A defect may have fired on the way, and not be the cause.
    let mut defects =
        if still_fails(&search.goal.fired) { &search.goal.fired } else { &search.active }.clone();
    for name in defects.clone() {
        defects.remove(&name);
        if !still_fails(&defects) {
            defects.insert(name);
        }
    }
    let Expectation { status, error, .. } = &case.expected.correct;
    let mut intended = without_nulls(json!({"status": status, "error": error}));
    intended.get_mut("error").into_iter().for_each(|error| mask.json(error));
    let wrong = entry(&scenario, &failure, &defects, mask);
    Ok(if !defects.is_empty() {
        let fixed =
            run(&DefectSet::new()).map(|run| entry(&scenario, &run, &DefectSet::new(), mask));
        json!({"correct": fixed.unwrap_or(intended), "known": [wrong]})
    } else if is_by_design(case, &search.active, *status) || fits(&scenario, &intended, &failure) {
        json!({"correct": wrong})
    } else {
        json!({"correct": intended, "known": [wrong]})
    })
}

/// Whether the error of the original case is its correct outcome.
fn is_by_design(case: &Case, active: &DefectSet, correct: Status) -> bool {
    let is_correct =
        |run: ScenarioRun| compare(&case.scenario, &case.expected.correct, &run).is_none();
    !correct.is_success() && case.scenario.run(active, Transport::InProcess).is_ok_and(is_correct)
}

fn fits(scenario: &Scenario, outcome: &Json, run: &ScenarioRun) -> bool {
    serde_json::from_value(outcome.clone())
        .is_ok_and(|outcome| compare(scenario, &outcome, run).is_none())
}

/// An outcome of `expected.json` that describes `run`.
fn entry(scenario: &Scenario, run: &ScenarioRun, defects: &DefectSet, mask: &Mask) -> Json {
    let mut error = run.outcome.error.clone();
    error.iter_mut().for_each(|error| mask.error(error));
    without_nulls(json!({
        "defects": Some(defects).filter(|defects| !defects.is_empty()),
        "status": run.outcome.status,
        "step": Some(run.step).filter(|step| *step < scenario.steps.len()),
        "error": error.as_ref().map(error_pattern::pattern),
    }))
}
