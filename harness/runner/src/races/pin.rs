//! The mocks with which a plain run takes the order of a trial.

use std::collections::HashMap;
use std::path::Path;

use armrepro_arm::name::fold;
use armrepro_arm::{Scope, id};
use armrepro_engine::{Call, Job, JobKind};
use armrepro_mocks::wildcard_match;
use serde_json::{Value as Json, json};

use super::touches::own_call;
use super::trial::Trial;
use crate::case::{MOCKS, MockFiles, Scenario};
use crate::error::Result;
use crate::files::{JsonFile, Layers, Root};

/// `scenario` with `mocks` laid over the cloud before its last step.
pub(super) fn pinned(scenario: &Scenario, mocks: &Json) -> Result<Scenario> {
    let file = JsonFile::parse(Path::new(MOCKS), mocks.to_string())?;
    let pin = MockFiles::resolve(Layers::new([file])?, &Root::Anywhere)?;
    let mut scenario = scenario.clone();
    if let Some(step) = scenario.steps.last_mut() {
        step.mocks.get_or_insert_default().push(pin);
    }
    Ok(scenario)
}

/// Makes the write or the module of `job` take `seconds` more, and otherwise go as it did.
pub(super) fn slow_down(
    mocks: &mut Json,
    scenario: &Scenario,
    (job, calls): (&Job, &[Call]),
    seconds: f64,
) {
    let (section, path) = address(job, calls);
    let mut entry = timing(scenario, path).cloned().unwrap_or_else(|| json!({}));
    if job.kind == JobKind::Module && entry["delay"].is_null() {
        // Only an entry with a delay counts for a module.
        entry = json!({"delay": 0});
    }
    entry["seconds"] = number(entry["seconds"].as_f64().unwrap_or_default() + seconds);
    mocks[section][key(path, &scenario.scope)] = entry;
}

/// Adds the delays that the held jobs of `trial` had.
pub(super) fn add_delays(mocks: &mut Json, trial: &Trial, scope: &Scope) {
    let (jobs, calls) = (trial.jobs(), &trial.run.outcome.calls);
    let name = |job: &Job| {
        let (section, path) = address(job, calls);
        (section, fold(path))
    };
    // An entry holds for every job with its id, and those come to it in turn.
    let mut delays: HashMap<_, Vec<f64>> = HashMap::new();
    for start in &trial.starts {
        let began = jobs[start.job].began.map_or(start.due, |began| began.time);
        let delay = began.0.saturating_sub(start.due.0) as f64 / 1000.0;
        delays.entry(name(&jobs[start.job])).or_default().push(delay);
    }
    for job in trial.starts.iter().filter(|it| it.was_held).map(|it| &jobs[it.job]) {
        let Some(delays) = delays.remove(&name(job)) else { continue };
        let (section, path) = address(job, calls);
        let entry = &mut mocks[section][key(path, scope)];
        match &delays[..] {
            [only] => entry["delay"] = number(*only),
            [first, rest @ ..] if entry.is_null() && rest.iter().all(|delay| *delay == 0.0) => {
                *entry = json!({"delay": number(*first), "times": 1});
            }
            _ => entry["delay"] = delays.into_iter().map(number).collect(),
        }
    }
}

/// The section of a mocks file that times `job`, and the path that it is known by there.
fn address<'a>(job: &'a Job, calls: &'a [Call]) -> (&'static str, &'a str) {
    let section = if job.kind == JobKind::Read { "reads" } else { "writes" };
    (section, own_call(job, calls).map_or(&job.resource_id, |call| &call.path))
}

/// The pattern that matches `path` alone.
fn key(path: &str, scope: &Scope) -> String {
    let short =
        Some(id::shorten(path, scope)).filter(|it| id::expand(it, scope).len() == path.len());
    short.unwrap_or(path).replace('*', "\\*")
}

/// The entry of `writes` that the scenario has for `path`.
fn timing<'a>(scenario: &'a Scenario, path: &str) -> Option<&'a Json> {
    let (files, path) =
        (Vec::from_iter(scenario.all_mocks().flat_map(MockFiles::layers)), fold(path));
    let sections = files.into_iter().rev().filter_map(|file| file.merged["writes"].as_object());
    let fits = |pattern: &str| wildcard_match(&fold(&id::expand(pattern, &scenario.scope)), &path);
    sections.flatten().find(|(pattern, _)| fits(pattern)).map(|it| it.1).filter(|it| it.is_object())
}

/// Whole seconds are written without a fraction.
fn number(seconds: f64) -> Json {
    if seconds.fract() == 0.0 { (seconds as u64).into() } else { seconds.into() }
}
