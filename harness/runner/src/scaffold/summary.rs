//! Says what `new` found, and what to do next.

use std::path::Path;

use armrepro_arm::{ArmError, DefectSet};
use armrepro_engine::Operation;

use super::CaseTemplate;
use super::duplicates::Duplicate;
use super::finding::{Ending, Finding};
use super::report::ReportedError;
use crate::case::discover;
use crate::error::Result;
use crate::error_pattern::leaves;
use crate::profile::Defects;
use crate::render;
use crate::terminal::{BOLD, GREEN, RED, Terminal, YELLOW};
use crate::test_runner::{TestRunner, shell};

/// The most duplicates that are listed.
const DUPLICATES: usize = 5;

pub(super) fn print(
    out: &mut Terminal<'_>,
    dir: &Path,
    parts: &[CaseTemplate],
    duplicates: &[Duplicate],
) -> Result<()> {
    for part in parts {
        let folder = if part.name.is_empty() { dir.into() } else { dir.join(&part.name) };
        out.paint(BOLD, format_args!("Wrote {}", folder.display()))
            .line(format_args!(", from {}", part.loaded.origin));
        made_up(out, part);
        conclusion(out, part);
        out.end();
    }
    if !duplicates.is_empty() {
        out.paint(BOLD, "Likely a duplicate of these cases, which fail in the same way:").end();
        for Duplicate { name, title, issue } in duplicates.iter().take(DUPLICATES) {
            out.line(format_args!("  {name}: {}", title.as_deref().unwrap_or_default()));
            issue.iter().for_each(|issue| out.line(format_args!("    {issue}")));
        }
        if duplicates.len() > DUPLICATES {
            out.line(format_args!("  and {} more", duplicates.len() - DUPLICATES));
        }
        out.end();
    }
    // From the files as they were written, so that these are the verdicts of `armrepro test`.
    for result in discover(&[dir.into()])?.iter().flat_map(|test| TestRunner::default().run(test)) {
        let style = if result.verdict.fails() { RED } else { GREEN };
        out.paint(style, format_args!("{:<12}", result.verdict.to_string())).line(result.name());
    }
    out.end();
    next(out, &dir.to_string_lossy(), &parts[0].finding);
    Ok(())
}

fn made_up(out: &mut Terminal<'_>, part: &CaseTemplate) {
    let parameters = part.finding.inputs.parameters(&part.loaded.settings).entries;
    let names = parameters.keys().filter(|name| !part.loaded.parameters.contains_key(*name));
    let sections = part.finding.inputs.mocks().as_object().into_iter().flatten();
    let count = |(name, entries): (&String, &serde_json::Value)| {
        format!("{name} ({})", entries.as_object().map_or(0, |all| all.len()))
    };
    for (what, items) in [
        ("Placeholders in parameters.json", names.cloned().collect::<Vec<_>>()),
        ("Placeholders in mocks.json", sections.map(count).collect()),
        ("Secure values copied into parameters.json", part.loaded.copied_secrets.clone()),
    ] {
        if !items.is_empty() {
            out.line(format_args!("  {what}: {}", items.join(", ")));
        }
    }
}

fn conclusion(out: &mut Terminal<'_>, part: &CaseTemplate) {
    let finding = &part.finding;
    let error = |out: &mut Terminal<'_>, error: &ArmError| {
        for leaf in leaves(error).into_iter().take(3) {
            let mut leaf = leaf.clone();
            finding.mask.error(&mut leaf);
            render::error_tree(out, 4, &ArmError { target: None, ..leaf });
        }
    };
    let ending = |out: &mut Terminal<'_>, ending: &Ending| {
        ending.error.iter().for_each(|tree| error(out, tree));
    };
    let operation = if finding.operation == Operation::WhatIf { " by what-if" } else { "" };
    for shown in &finding.shown {
        out.text("  ")
            .paint(GREEN.bold(), format_args!("The reported error is reproduced{operation}:"))
            .end();
        ending(out, shown);
        if !finding.reports.iter().any(ReportedError::is_telling) {
            out.line("  Check that it is the same one: the pasted error stops short of its cause.");
        }
        if shown.defects.is_empty() {
            out.line("  No known defect explains it: it comes under `ideal` too, so it follows from ARM's rules.");
        }
        defects(out, &shown.defects);
    }
    match finding.reports.first() {
        Some(_) if !finding.shown.is_empty() => {}
        Some(_) if part.loaded.reports.is_empty() => {
            out.line("  It does not give the reported error: a control or a workaround?")
        }
        Some(report) => {
            out.text("  ")
                .paint(YELLOW.bold(), "The emulator does not show the reported error:")
                .end();
            error(out, &ArmError::from_json(&report.pattern()));
        }
        None => out.line("  No error was given to compare with."),
    }
    match &finding.ideal {
        Err(fault) => {
            out.line(format_args!("  It cannot be run: {}", finding.mask.text(&fault.to_string())))
        }
        Ok(ideal) if ideal.error.is_some() && !finding.is_by_the_rules() => {
            out.line("  It fails even under `ideal`, with:");
            ending(out, ideal);
        }
        Ok(_) => {}
    }
    if finding.shown.is_empty() {
        for other in finding.others.iter().filter(|other| other.error.is_some()) {
            out.line("  A known defect makes it fail with:");
            ending(out, other);
            defects(out, &other.defects);
        }
        let quiet = finding
            .fired
            .iter()
            .filter(|name| !finding.others.iter().any(|other| other.defects.contains(*name)));
        for name in quiet {
            out.line(format_args!("  The defect {name} changes what it does, with no error."));
        }
    }
}

fn defects(out: &mut Terminal<'_>, names: &DefectSet) {
    let known = Defects::new([]);
    for defect in names.iter().filter_map(|name| known.get(name)) {
        match &defect.until {
            Some(day) => out.line(format_args!("  The cause is a known defect, fixed on {day}:")),
            None => out.line("  The cause is a known defect, which is still open:"),
        }
        render::defect(out, 4, &defect.into());
    }
}

fn next(out: &mut Terminal<'_>, dir: &str, finding: &Finding) {
    out.paint(BOLD, "Next:").end();
    let command = |words: &[&str]| shell(["armrepro"].into_iter().chain(words.iter().copied()));
    if !finding.shown.is_empty() {
        out.line(format_args!("  see why     {}", command(&["explain", dir])));
        out.line(format_args!(
            "  shrink it   {}",
            command(&["reduce", dir, "--out", &format!("{}-small", dir.trim_end_matches('/'))])
        ));
    } else if !finding.reports.is_empty() {
        out.line("  try the reporter's own values in parameters.json and mocks.json");
        out.line("  if a provider gave the error, script its answer under \"replies\" or \"preflight\" in mocks.json");
        out.line("  if it takes a second deployment, add \"steps\" to case.json");
        out.line(format_args!("  see the calls   {}", command(&["explain", dir])));
    } else {
        out.line("  say in expected.json what else must hold");
    }
    out.line(format_args!("  run it      {}", command(&["test", dir, "--matrix"])));
}
