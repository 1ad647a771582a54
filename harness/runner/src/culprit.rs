//! The places in a user's files that make a test fail.

use armrepro_arm::name::same;
use armrepro_arm::{JsonPath, id};
use armrepro_engine::{JobKind, Place, Position};
use serde_json::{Value as Json, json};

use crate::case::{Expectation, Scenario, ScenarioRun, ScenarioStep};
use crate::judge::{Mismatch, culprits, id_matcher};
use crate::location::Location;
use crate::mask::Mask;
use crate::pattern::matches;
use crate::pattern::syntax::{EVERY, NONE, NOT, is_operator, member_name};

/// The most errors, resources or outputs that a message names.
const NAMED: usize = 10;

/// Why a run is not as expected.
#[derive(Default)]
pub(crate) struct Culprits {
    /// One line for each, and for each module that leads to an error. Every line starts with a line break.
    pub(crate) lines: String,
    /// The first of them that stands in a Bicep source.
    pub(crate) source: Option<Location>,
}

impl Culprits {
    /// The causes of an error that was not expected, and the resources and outputs that break an assertion.
    pub(crate) fn find(
        scenario: &Scenario,
        expectation: &Expectation,
        run: &ScenarioRun,
        mismatch: &Mismatch,
        mask: &Mask,
    ) -> Culprits {
        let (step, mut found) = (&scenario.steps[run.step - 1], Culprits::default());
        let differs = |section: &&str| mismatch.expected[section] != mismatch.actual[section];
        let is_unexpected = ["status", "step", "error"].iter().any(differs);
        for cause in run.outcome.causes.iter().filter(|_| is_unexpected).take(NAMED) {
            for (index, Place { part, position }) in
                cause.modules.iter().chain(&cause.place).rev().enumerate()
            {
                let lead = if index == 0 { "the error is in" } else { "  through" };
                found.add(step, mask, &format!("{lead} {part}"), position.as_ref());
            }
        }
        for id in culprits(scenario, expectation, run).iter().take(NAMED) {
            let what = format!("not as asserted: {}", id::shorten(id, &scenario.scope));
            found.add(step, mask, &what, written_at(scenario, expectation, run, id).as_ref());
        }
        let outputs = mismatch.expected["outputs"].as_object().into_iter().flatten();
        let wrong = outputs.filter(|(name, it)| {
            !is_unexpected && mismatch.actual["outputs"].get(name) != Some(it)
        });
        for (name, _) in wrong.take(NAMED) {
            let position = step.template.document.locate(&JsonPath::of(["outputs", name]));
            if position.path().len() == 2 {
                found.add(
                    step,
                    mask,
                    &format!("not as asserted: output '{name}'"),
                    Some(&position),
                );
            }
        }
        found
    }

    fn add(&mut self, step: &ScenarioStep, mask: &Mask, what: &str, position: Option<&Position>) {
        let place = position.map(|it| format!(", at {}", step.locate(it)));
        self.lines += &format!("\n{}{}", mask.text(what), place.unwrap_or_default());
        let source = || Some(step.source_map.place(position?)?.location());
        self.source = self.source.take().or_else(source);
    }
}

/// Where the template writes the resource `id`, and in it the member that is not as asserted.
fn written_at(
    scenario: &Scenario,
    expectation: &Expectation,
    run: &ScenarioRun,
    id: &str,
) -> Option<Position> {
    let write = run
        .outcome
        .jobs
        .iter()
        .rfind(|job| job.kind == JobKind::Write && same(&job.resource_id, id))?;
    let declaration = write.place.as_ref()?.position.as_ref()?;
    let (resources, expected) = (run.cloud.resources(), json!(expectation));
    let patterns = expected["resources"].as_object().into_iter().flatten();
    let mut patterns = patterns.filter(|(key, _)| id_matcher(key, &scenario.scope)(id));
    let member = patterns.find_map(|(_, pattern)| {
        let resource = resources.get(id)?;
        let each = [(pattern.get(EVERY), true), (pattern.get(NONE), false), (Some(pattern), true)];
        let (pattern, should_match) = each.into_iter().find_map(|(it, should_match)| {
            Some((it?, should_match))
                .filter(|(it, _)| matches(it, Some(resource), &[]) != should_match)
        })?;
        Some(member_at_fault(pattern, Some(resource), should_match)).filter(|path| !path.is_empty())
    });
    Some(declaration.document().locate(&declaration.path().join(&member.unwrap_or_default())))
}

/// The way to the one member because of which `pattern` does not match, or does where it should not.
fn member_at_fault(pattern: &Json, actual: Option<&Json>, should_match: bool) -> JsonPath {
    let members: Vec<_> = pattern.as_object().into_iter().flatten().collect();
    if let [(key, inner)] = members[..]
        && key == NOT
    {
        return member_at_fault(inner, actual, !should_match);
    }
    let member = |key: &str| actual?.get(member_name(key));
    let mut named = members.iter().filter(|(key, _)| !is_operator(key));
    let found = match should_match {
        true => named.find(|(key, inner)| !matches(inner, member(key), &[])),
        // Of several that match together, none is the one at fault.
        false => named.next().filter(|_| members.len() == 1),
    };
    found.map_or_else(JsonPath::default, |(key, inner)| {
        JsonPath::of([member_name(key)]).join(&member_at_fault(inner, member(key), should_match))
    })
}
