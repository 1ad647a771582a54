//! Traces one error back to the template.

use armrepro_arm::{Method, RuleInfo, id};
use armrepro_engine::{Call, Cause, Place, Position, Problem, Term};
use serde_json::Value as Json;

use super::excerpt::{clip, excerpt};
use super::{describe, heading, phase};
use crate::case::{Scenario, ScenarioRun, ScenarioStep};
use crate::mask::Mask;
use crate::terminal::{BOLD, CYAN, DIM, Terminal};

/// The most characters of an expression, and of each part and value.
const EXPRESSION: usize = 1000;
const PART: usize = 200;
/// The most parts of one expression that are shown.
const PARTS: usize = 12;

/// The expression that a provider's preflight was sent as text, if that is what it refused.
fn refused_text(cause: &Cause) -> Option<&Term> {
    cause.expression.as_ref().filter(|_| cause.problem == Problem::Unevaluated)
}

/// The index of a write that would have made the call at `index` find what it did not.
fn later_write(calls: &[Call], index: usize) -> Option<usize> {
    let wanted = Some(&calls[index]).filter(|call| call.status == 404)?;
    let writes_it =
        |call: &Call| call.method == Some(Method::Put) && id::is_within(&wanted.path, &call.path);
    (index + 1..calls.len()).find(|later| writes_it(&calls[*later]))
}

/// Prints the causes of one run.
pub(super) struct Tracer<'a> {
    scenario: &'a Scenario,
    run: &'a ScenarioRun,
    step: &'a ScenarioStep,
    mask: &'a Mask,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(scenario: &'a Scenario, run: &'a ScenarioRun, mask: &'a Mask) -> Tracer<'a> {
        Tracer { scenario, run, step: &scenario.steps[run.step - 1], mask }
    }

    /// The file and line of a cause, with the modules that lead there. The first starts the list.
    pub(super) fn locate(&self, out: &mut Terminal<'_>, number: usize, cause: &Cause) {
        let has_place = |cause: &Cause| cause.place.is_some() || !cause.modules.is_empty();
        if number == 1 && self.run.outcome.causes.iter().any(has_place) {
            heading(out, "Where:");
        }
        for (index, place) in cause.modules.iter().chain(&cause.place).rev().enumerate() {
            self.place(out, if index == 0 { "  " } else { "    in " }, place);
        }
        // The copies of a loop break one rule many times.
        let outcome = &self.run.outcome;
        let earlier = outcome.causes.iter().take(number - 1);
        if !earlier.map(|it| outcome.rule_of(it)).any(|rule| rule == outcome.rule_of(cause)) {
            self.rule(out, "    ", cause);
        }
    }

    /// All that is known of a cause.
    pub(super) fn explain(&self, out: &mut Terminal<'_>, number: usize, cause: &Cause) {
        let count = self.run.outcome.causes.len();
        let which = if count > 1 { format!(" {number} of {count}") } else { String::new() };
        let innermost = std::iter::successors(Some(&cause.error), |error| error.details.first());
        let code = innermost
            .filter_map(|error| error.code.as_deref())
            .last()
            .unwrap_or("an error with no code");
        heading(out, &format!("Cause{which}: {code}, in the {} phase", phase(cause.stage)));
        cause.modules.iter().for_each(|module| self.place(out, "  through ", module));
        match &cause.place {
            Some(place) => self.place(out, "  at ", place),
            None if cause.modules.is_empty() => out.line("  It concerns the request as a whole."),
            None => {}
        }
        let is_refused_text = refused_text(cause).is_some();
        let label = if is_refused_text { "this reached the provider as text" } else { code };
        if let Some(excerpt) = cause
            .position()
            .and_then(|it| excerpt(self.step, it, label, self.mask, &self.run.outcome.secrets))
        {
            out.block(2, &excerpt);
        }
        self.rule(out, "  ", cause);
        if let Some(expression) = &cause.expression {
            out.line(match is_refused_text {
                true => "  The expression needs a runtime value, so preflight sent it unevaluated:",
                false => "  The expression that failed:",
            });
            out.text("    ")
                .paint(CYAN, clip(&self.mask.text(&expression.to_string()), EXPRESSION))
                .end();
            self.parts(out, cause);
        }
        if let Some((index, call)) =
            cause.call.and_then(|index| Some((index, self.run.outcome.calls.get(index)?)))
        {
            let call = describe(call, &self.scenario.scope);
            out.line(format_args!(
                "  It is the answer to call {}: {}",
                index + 1,
                self.mask.text(&call)
            ));
            if let Some(write) = later_write(&self.run.outcome.calls, index) {
                out.line(format_args!(
                    "  What it asks for is written only later, by call {}: nothing makes it wait.",
                    write + 1
                ));
            }
        }
    }

    /// The rule behind a cause, what it rests on, and how to switch it off.
    fn rule(&self, out: &mut Terminal<'_>, indent: &str, cause: &Cause) {
        let Some(RuleInfo { name, summary, link, .. }) = self.run.outcome.rule_of(cause) else {
            return;
        };
        out.text(indent).text("Refused by the rule ").paint(BOLD, name);
        out.line(if summary.is_empty() { ".".into() } else { format!(": {summary}") });
        link.iter().for_each(|link| out.text(indent).line(link));
        let advice = format!(
            "To switch it off, give --without {name}, or put \"rules\": {{\"{name}\": false}} in the mocks."
        );
        out.text(indent).paint(DIM, advice).end();
    }

    fn place(&self, out: &mut Terminal<'_>, lead: &str, place: &Place) {
        let position = place.position.as_ref().map(|it| format!("{}: ", self.step.locate(it)));
        let text =
            format!("{}{}", position.unwrap_or_default(), self.mask.text(&place.part.to_string()));
        out.text(lead).line(text);
    }

    /// The operands with their values. The engine has none for text that it did not evaluate.
    fn parts(&self, out: &mut Terminal<'_>, cause: &Cause) {
        let mut parts: Vec<(String, Option<Json>)> = match (refused_text(cause), cause.position()) {
            (Some(term), Some(position)) => self.unevaluated(term, position),
            _ => cause
                .operands
                .iter()
                .map(|(part, value)| (part.to_string(), Some(value.clone())))
                .collect(),
        };
        // A literal is its own value.
        parts.retain(|(part, value)| {
            value.as_ref().is_none_or(|value| Term::Literal(value.clone()).to_string() != *part)
        });
        for (index, (part, value)) in parts.into_iter().take(PARTS).enumerate() {
            if index == 0 {
                out.line("  Its parts:");
            }
            out.text("    ").paint(CYAN, clip(&self.mask.text(&part), PART));
            match value {
                Some(mut value) => {
                    self.mask.json(&mut value);
                    out.line(format_args!(" = {}", clip(&value.to_string(), PART)));
                }
                None => out.paint(DIM, " is not known until the deployment runs").end(),
            }
        }
    }

    /// The operands that are known up front, and the reads that are not.
    fn unevaluated(&self, term: &Term, position: &Position) -> Vec<(String, Option<Json>)> {
        // A path in a linked template means nothing in the root.
        let is_in_root = position.document().name() == self.step.template.document.name();
        let place = position.path();
        let known =
            term.operands().iter().take(PARTS).filter(|_| is_in_root).filter_map(|operand| {
                Some((
                    operand.to_string(),
                    Some(self.scenario.evaluate(self.step, &place, operand)?),
                ))
            });
        let mut parts: Vec<_> =
            known.chain(term.reads().iter().map(|read| (read.to_string(), None))).collect();
        parts.dedup();
        parts
    }
}
