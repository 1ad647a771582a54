//! `armrepro explain`: why a case ends as it does.

mod cause;
mod excerpt;
mod mermaid;

use armrepro_arm::{DefectSet, Method, Phase, Scope, id};
use armrepro_engine::{Call, CallKind, Cause, Operation, Outcome, Stage};

use self::cause::Tracer;
pub(crate) use self::mermaid::job_graph;
use crate::case::{Case, MOCKS, Scenario, ScenarioRun, Transport};
use crate::judge::compare;
use crate::mask::Mask;
use crate::missing_mocks::{missing_mocks, typo};
use crate::races::{self, Aim};
use crate::render;
use crate::result::{TestResult, Verdict};
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, Terminal, counted};

/// The most causes that are traced. A loop may fail hundreds of times over.
const CAUSES: usize = 10;

/// The verdict, then all that is known of the run behind it.
pub(crate) fn case(
    out: &mut Terminal<'_>,
    case: &Case,
    active: &DefectSet,
    result: &TestResult,
    show_secrets: bool,
) {
    let scenario = &case.scenario;
    verdict(out, result);
    // A result keeps too little of its run, and the same run gives the same again.
    let run = result.status.and_then(|_| scenario.run(active, Transport::InProcess).ok());
    if let Some(run) = &run {
        let mask = mask(scenario, run, show_secrets);
        // A test that is ok has no diff, but how its bug departs from what is correct is worth seeing.
        if let Some(mismatch) =
            compare(scenario, &case.expected.correct, run).filter(|_| result.diff.is_none())
        {
            out.end();
            render::diff(out, 2, &mask.text(&mismatch.diff("expected (correct)", "actual")));
        }
        ending(out, scenario, run, &mask);
        let tracer = Tracer::new(scenario, run, &mask);
        causes(out, &run.outcome, |out, number, cause| tracer.explain(out, number, cause));
        if result.verdict == Verdict::Racy || result.untried.is_some() {
            render::races(out, 0, &result.races, result.untried.as_ref());
        } else if run.outcome.error.is_some() || result.verdict != Verdict::Passed {
            remedies(out, scenario, run, show_secrets, MOCKS);
        }
        render::warnings(out, &result.warnings);
        heading(out, if run.outcome.calls.is_empty() { "No calls were made." } else { "Calls:" });
        calls(out, &run.outcome, &scenario.scope, &mask);
    }
    for (title, fired) in [("Defects that fired:", true), ("Defects that did not fire:", false)] {
        let defects =
            result.defects.iter().filter(|defect| result.fired.contains(&defect.name) == fired);
        for (index, defect) in defects.enumerate() {
            if index == 0 {
                heading(out, title);
            }
            render::defect(out, 2, defect);
        }
    }
    if run.is_some() && result.fired.is_empty() {
        heading(out, "No defect fired.");
    }
}

/// What a failed `deploy` adds to ARM's error: where each cause stands, and the dependencies or mocks that are missing.
pub(crate) fn failure(
    out: &mut Terminal<'_>,
    scenario: &Scenario,
    run: &ScenarioRun,
    show_secrets: bool,
) {
    if run.outcome.error.is_none() {
        return;
    }
    let mask = mask(scenario, run, show_secrets);
    let tracer = Tracer::new(scenario, run, &mask);
    causes(out, &run.outcome, |out, number, cause| tracer.locate(out, number, cause));
    let step = &scenario.steps[run.step - 1];
    let is_in_source =
        |cause: &Cause| cause.position().is_some_and(|it| step.source_map.place(it).is_some());
    if run.outcome.causes.iter().any(is_in_source) {
        out.paint(DIM, "  Any line number in ARM's own text counts in the compiled JSON.").end();
    }
    remedies(out, scenario, run, show_secrets, "the file of --mocks");
}

/// The races that `run` lost, then the mocks that would be missing even if it won them.
fn remedies(
    out: &mut Terminal<'_>,
    scenario: &Scenario,
    run: &ScenarioRun,
    show_secrets: bool,
    file: &str,
) {
    let mut races = races::search(scenario, run, Aim::Lost);
    let mask = races.mask(run, show_secrets);
    render::races(out, 0, &races.found, races.untried.as_ref());
    mocks_to_add(out, races.mended.as_ref().unwrap_or(&run.outcome), &scenario.scope, &mask, file);
}

/// A mask for the run's secrets, also as the judged step's template spells them.
fn mask(scenario: &Scenario, run: &ScenarioRun, show_secrets: bool) -> Mask {
    if show_secrets {
        return Mask::default();
    }
    Mask::for_source(&run.outcome.secrets, scenario.steps[run.step - 1].template.document.text())
}

fn heading(out: &mut Terminal<'_>, title: &str) {
    out.end();
    out.paint(BOLD, title).end();
}

fn verdict(out: &mut Terminal<'_>, result: &TestResult) {
    let style = if result.verdict.fails() { RED } else { GREEN };
    out.paint(style.bold(), result.verdict).text(": ").paint(BOLD, result.name()).end();
    for text in [&result.title, &result.issue].into_iter().flatten() {
        out.text("  ").paint(DIM, text).end();
    }
    match (&result.message, result.verdict) {
        (Some(message), _) => out.block(2, message),
        (None, Verdict::Reproduced) => {
            out.line("  the result is the known wrong one, not 'correct'")
        }
        (None, _) => out.line("  the result matches 'correct'"),
    }
    if let Some(diff) = &result.diff {
        out.end();
        render::diff(out, 2, diff);
    }
}

/// The status, the phase and ARM's error tree.
fn ending(out: &mut Terminal<'_>, scenario: &Scenario, run: &ScenarioRun, mask: &Mask) {
    let operation = match scenario.steps[run.step - 1].operation {
        Operation::Deploy => "deployment",
        Operation::Validate => "validation",
        Operation::WhatIf => "what-if",
        Operation::DeleteStack => "deletion of the stack",
        Operation::Request => "request",
    };
    let mut text = format!("The {operation}");
    if scenario.steps.len() > 1 {
        text += &format!(" of step {} (of {})", run.step, scenario.steps.len());
    }
    text += &format!(" ended as {:?}", run.outcome.status);
    if let Some(cause) = run.outcome.causes.first() {
        let whose = if cause.modules.is_empty() { "the" } else { "a module's" };
        text += &format!(", in {whose} {} phase", phase(cause.stage));
    }
    heading(out, &(text + if run.outcome.error.is_some() { ":" } else { "." }));
    if let Some(mut error) = run.outcome.error.clone() {
        mask.error(&mut error);
        render::error_tree(out, 2, &error);
    } else if let Some(mut changes) = run.outcome.changes.clone() {
        let mut potential = run.outcome.potential_changes.clone();
        changes.iter_mut().chain(&mut potential).for_each(|change| mask.change(change));
        out.end();
        render::changes(out, &changes, &potential);
    }
}

fn phase(stage: Stage) -> &'static str {
    match stage {
        Stage::Validation => "validation",
        Stage::Preflight => "preflight",
        Stage::Run => "run",
        Stage::Outputs => "outputs",
    }
}

fn causes(
    out: &mut Terminal<'_>,
    outcome: &Outcome,
    print: impl Fn(&mut Terminal<'_>, usize, &Cause),
) {
    (1..).zip(&outcome.causes).take(CAUSES).for_each(|(number, cause)| print(out, number, cause));
    if outcome.causes.len() > CAUSES {
        out.line(format_args!("  and {}", counted(outcome.causes.len() - CAUSES, "more cause")));
    }
}

fn mocks_to_add(out: &mut Terminal<'_>, outcome: &Outcome, scope: &Scope, mask: &Mask, file: &str) {
    for typo in outcome.causes.iter().take(CAUSES).filter_map(|cause| typo(outcome, cause)) {
        heading(out, &mask.text(&typo.to_string()));
    }
    if let Some(mut mocks) = missing_mocks(outcome, scope) {
        mask.json(&mut mocks);
        heading(
            out,
            &format!(
                "A mock is missing. If this should exist beforehand, add these lines to {file}:"
            ),
        );
        out.block(2, &format!("{mocks:#}"));
    }
}

/// Each call with its number, virtual time and phase.
fn calls(out: &mut Terminal<'_>, outcome: &Outcome, scope: &Scope, mask: &Mask) {
    let width = outcome.calls.len().to_string().len();
    for (number, call) in (1..).zip(&outcome.calls) {
        let phase = if call.phase == Phase::Preflight { "preflight" } else { "run" };
        out.paint(
            DIM,
            format_args!("  {number:>width$} {:>7.1}s {phase:<9} ", call.time.seconds()),
        );
        out.paint(if call.status >= 400 { RED } else { PLAIN }, mask.text(&describe(call, scope)))
            .end();
    }
}

/// Such as `PUT Microsoft.Web/sites/app (200)`.
fn describe(call: &Call, scope: &Scope) -> String {
    let method = match call.kind {
        CallKind::Preflight => "POST",
        _ => call.method.map_or("GET", Method::as_str),
    };
    let path = id::shorten(&call.path, scope);
    format!("{method} {path} ({})", call.status)
}
