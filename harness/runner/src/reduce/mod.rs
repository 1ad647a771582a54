//! `armrepro reduce`: shrinks a case while it fails in the same way.
//!
//! The case becomes one JSON value, a `draft`. Each pass proposes edits, and the `search` keeps one
//! if the draft gets smaller and still meets the `goal`. The passes repeat until none gains anything.

mod chains;
mod cuts;
pub(crate) mod draft;
mod edits;
mod expressions;
mod goal;
mod isolate;
mod layout;
mod lift;
mod output;
mod race;
mod required;
mod search;
mod secrets;
mod stand_in;
mod symptom;
mod uses;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value as Json;

use self::goal::Goal;
use self::search::DraftSearch;
use crate::case::{Case, Transport};
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::profile::Profile;
use crate::terminal::{DIM, Terminal, YELLOW, counted};

type Pass = fn(&mut DraftSearch);

/// The passes that drop whole declarations. Those that can drop the most for one run come first.
const COARSE: [(&str, Pass); 5] = [
    ("steps and mocks", cuts::surroundings),
    ("all but the way to the fault", isolate::bystanders),
    ("modules that only give a runtime value", stand_in::modules),
    ("resources and outputs", cuts::declarations),
    ("unused declarations", cuts::unused),
];

/// The passes that edit inside declarations, and so could bring in a mistake that the defect hides.
const FINE: [(&str, Pass); 5] = [
    ("modules", lift::modules),
    ("parameters and variables", lift::declarations),
    ("arguments that only give a runtime value", stand_in::arguments),
    ("properties", cuts::members),
    ("expressions", expressions::simplify),
];

/// What to reduce.
pub(crate) struct ReduceOptions<'a> {
    pub(crate) case: &'a Case,
    pub(crate) profile: &'a Profile,
    pub(crate) show_secrets: bool,
    /// Whether the result will stand inside another case, and so inherit from it.
    pub(crate) is_variant: bool,
}

/// The files of the smallest case that was found, by name.
pub(crate) fn reduce(
    progress: &mut Terminal<'_>,
    options: &ReduceOptions<'_>,
) -> Result<BTreeMap<PathBuf, String>> {
    let ReduceOptions { case, profile, show_secrets, .. } = *options;
    let active = case.scenario.defects().active(profile);
    let run = case.scenario.run(&active, Transport::InProcess);
    let run = run.map_err(|error| case.scenario.fault(&error, show_secrets))?;
    let mask = Mask::unless(show_secrets, &run.outcome.secrets);

    let goal = Goal::new(case, &active, &run, &mask)?.ok_or_else(|| {
        Error::new(format!(
            "the case does not fail under the profile {}, so there is nothing to reduce: it ends \
             as {:?}, which is correct. Another --profile may show its bug",
            profile.era, run.outcome.status
        ))
    })?;
    progress.line(format_args!("keeping, under {}: {goal}", profile.era));
    let mut search =
        DraftSearch::new(draft::of(&case.scenario), goal, active).ok_or_else(|| {
            Error::new(
                "the failure is lost once the files are rewritten as plain JSON and the mocks are \
             merged: it may depend on a repeated key, or on the order of the files in 'use'",
            )
        })?;
    shrink(progress, &mut search);
    secrets::replace(&mut search, &case.scenario, &mask)?;
    output::files(options, &search, &mask)
}

fn shrink(progress: &mut Terminal<'_>, search: &mut DraftSearch) {
    let mut report = |search: &DraftSearch, what: &str| {
        let (size, runs) = (search.size(), counted(search.runs(), "run"));
        progress.paint(DIM, format_args!("{size:>9} bytes {runs:>11}  {what}")).end();
        // Progress that cannot be shown is no reason to stop.
        let _ = progress.flush();
    };
    report(search, "at the start");
    let mut before = Json::Null;
    while *search.draft() != before {
        before = search.draft().clone();
        for (passes, is_fine) in [(&COARSE[..], false), (&FINE[..], true)] {
            search.keeps_control_error = is_fine;
            for (what, pass) in passes {
                let size = search.size();
                pass(search);
                if search.size() < size {
                    report(search, what);
                }
            }
            search.complete_mocks();
        }
    }
    report(search, "at the end");
    if search.is_spent() {
        progress
            .paint(YELLOW.bold(), "warning")
            .line(": stopped at the limit of work; reduce the result to go on");
    }
}
