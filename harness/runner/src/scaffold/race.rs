//! Looks for an order of jobs that gives a report's error, and pins it.

use armrepro_arm::DefectSet;
use armrepro_engine::{Outcome, Stage};
use serde_json::json;

use super::inputs::DraftInputs;
use super::report::{Fit, Symptoms};
use crate::case::{Scenario, Transport};
use crate::race_report::RaceReport;
use crate::races::{self, Aim};

/// The virtual seconds of replication that are tried, as the mocks have none by default.
const REPLICATION_DELAY: u32 = 60;

/// A race that ends in the reported error.
pub(super) struct PinnedRace {
    /// Its secrets are masked.
    pub(super) race: RaceReport,
    pub(super) inputs: DraftInputs,
    /// The report itself, or the race's own error if the two share only a code.
    pub(super) reported: Symptoms,
}

/// How `scenario` ends with no defect on, once it wins the races that the usual order loses.
///
/// What the template itself makes, only too late, must not be made up as a mock.
pub(super) fn outcome_without_races(scenario: &Scenario) -> Option<Outcome> {
    let usual = scenario.run(&DefectSet::new(), Transport::InProcess).ok()?;
    if !usual.outcome.causes.iter().any(|cause| cause.stage == Stage::Run && cause.call.is_some()) {
        return Some(usual.outcome);
    }
    Some(races::search(scenario, &usual, Aim::Lost).mended.unwrap_or(usual.outcome))
}

/// Every race of `scenario`, masked.
pub(super) fn all(scenario: &Scenario) -> Vec<RaceReport> {
    let Ok(usual) = scenario.run(&DefectSet::new(), Transport::InProcess) else {
        return Vec::new();
    };
    let mut races = races::search(scenario, &usual, Aim::All);
    races.mask(&usual, false);
    races.found
}

pub(super) fn find(
    inputs: &DraftInputs,
    reported: &Symptoms,
    scenario: impl Fn(&DraftInputs) -> Option<Scenario>,
) -> Option<PinnedRace> {
    let replicating = inputs.with_mocks(&json!({"replicationDelay": REPLICATION_DELAY}));
    [inputs, &replicating].into_iter().find_map(|inputs| {
        let scenario = scenario(inputs)?;
        let usual = scenario.run(&DefectSet::new(), Transport::InProcess).ok()?;
        let mut races = races::search(&scenario, &usual, Aim::All);
        let causes = || {
            races
                .found
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((index, it.cause.as_ref()?)))
        };
        let by_words = causes().find(|(_, cause)| {
            matches!(reported.fit_error(cause), Some(Fit::Error { has_same_words: true, .. }))
        });
        // Each provider has its own words for being busy.
        let has_code = |code: &str| {
            reported.codes().any(|it| it == code)
                && !["BadRequest", "InvalidTemplate"].contains(&code)
        };
        let (index, cause) = by_words
            .or_else(|| causes().find(|(_, cause)| cause.code.as_deref().is_some_and(has_code)))?;
        let reported = match reported.fit_error(cause) {
            Some(_) => reported.clone(),
            None => Symptoms::new(vec![cause.clone().into()], Vec::new()),
        };
        let inputs = inputs.with_mocks(&races.found[index].mocks);
        races.mask(&usual, false);
        Some(PinnedRace { race: races.found.swap_remove(index), inputs, reported })
    })
}
