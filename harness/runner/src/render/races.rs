//! The text of races.

use armrepro_arm::name::same;
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{ArmError, id};
use serde_json::Value as Json;

use crate::error_pattern::leaves;
use crate::race_report::{Conflict, Difference, JobPlace, RaceReport, Untried};
use crate::terminal::{BOLD, GREEN, Terminal, YELLOW, counted};

/// The most errors that are shown for one race, and the most characters of a value.
const ERRORS: usize = 3;
const VALUE: usize = 120;

/// Each race after a blank line, then what the search left untried.
pub(crate) fn races(
    out: &mut Terminal<'_>,
    indent: usize,
    races: &[RaceReport],
    untried: Option<&Untried>,
) {
    for (number, report) in (1..).zip(races) {
        out.end();
        let which =
            if races.len() > 1 { format!(" {number} of {}", races.len()) } else { String::new() };
        let step = report.step.map(|step| format!(", in step {step}")).unwrap_or_default();
        let title = format!("Race{which}{step}: {}.", report.summary);
        out.text(" ".repeat(indent)).paint(BOLD, title).end();
        race(out, indent + 2, report);
    }
    if let Some(untried) = untried {
        out.end();
        out.text(" ".repeat(indent))
            .paint(YELLOW.bold(), "Incomplete")
            .line(format_args!(": {untried}"));
        for [first, second] in &untried.examples {
            out.block(indent + 2, &format!("{first}\n  and {second}"));
        }
        if let more @ 1.. = untried.pairs.saturating_sub(untried.examples.len()) {
            out.block(indent + 2, &format!("and {more} more"));
        }
    }
}

fn race(out: &mut Terminal<'_>, indent: usize, race: &RaceReport) {
    places(out, indent, "first ", &race.first_at);
    places(out, indent, "second", &race.second_at);
    if race.pairs > 1 {
        out.block(
            indent,
            &format!("The same goes for {} of jobs.", counted(race.pairs - 1, "more pair")),
        );
    }
    let usual = if race.is_usual { ", as in armrepro's usual order" } else { "" };
    let ending =
        format!("When the second does not wait{usual}, the deployment ends as {:?}:", race.status);
    out.block(indent, &ending);
    race.differences.iter().for_each(|it| out.block(indent + 2, &difference(it)));
    let errors =
        race.cause.as_ref().or(race.error.as_ref()).filter(|_| race.differences.is_empty());
    for leaf in errors.into_iter().flat_map(leaves).take(ERRORS) {
        super::error_tree(out, indent + 2, &ArmError { target: None, ..leaf.clone() });
    }
    for (index, advice) in race.advice.iter().enumerate() {
        let lead = if index == 0 { "To prevent it," } else { "  and" };
        out.text(" ".repeat(indent)).paint(GREEN, format_args!("{lead} {}.", advice.text)).end();
    }
    if race.conflict == Conflict::Overlaps && same(&id::resource_type(&race.second), DEPLOYMENTS) {
        out.block(indent, "Modules that have names of their own need no order.");
    }
    if race.advice.is_empty() {
        out.block(indent, no_advice(race.conflict));
    }
    out.block(indent, "These mocks give that ending every time:");
    out.block(indent + 2, &mocks(&race.mocks));
}

fn places(out: &mut Terminal<'_>, indent: usize, label: &str, places: &[JobPlace]) {
    for (index, place) in places.iter().enumerate() {
        let lead = if index == 0 { format!("{label}  ") } else { format!("{:10}in ", "") };
        out.text(" ".repeat(indent)).line(format_args!("{lead}{place}"));
    }
}

fn difference(Difference { subject, path, value, otherwise }: &Difference) -> String {
    let shown = |value: &Option<Json>| match value.as_ref().map(Json::to_string) {
        Some(text) if text.chars().count() > VALUE => {
            text.chars().take(VALUE).chain(['…']).collect()
        }
        text => text.unwrap_or("absent".into()),
    };
    let of = if path.is_empty() { "" } else { " of " };
    format!("{path}{of}{subject} is {}, and otherwise {}", shown(value), shown(otherwise))
}

fn no_advice(conflict: Conflict) -> &'static str {
    match conflict {
        Conflict::Replicates => {
            "No dependsOn waits for replication. A role assignment that gives \
             principalType 'ServicePrincipal' does not need to; anything else must be retried."
        }
        _ => {
            "No dependsOn prevents it: one here would make a cycle, or did not help in a run. \
             Move one of the two, so that it can wait for the other alone."
        }
    }
}

/// A mocks file with one line for each entry.
fn mocks(mocks: &Json) -> String {
    let section = |(name, entries): (&String, &Json)| {
        let entries = entries.as_object().into_iter().flatten();
        let lines = entries.map(|(id, entry)| format!("    {}: {entry}", Json::from(id.as_str())));
        format!("  \"{name}\": {{\n{}\n  }}", Vec::from_iter(lines).join(",\n"))
    };
    let sections = mocks.as_object().into_iter().flatten().map(section);
    format!("{{\n{}\n}}", Vec::from_iter(sections).join(",\n"))
}
