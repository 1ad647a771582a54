//! Keeps a race a race.
//!
//! Without this, the job that should have come first would go, and a plain missing resource be left.

use std::collections::BTreeSet;
use std::fmt;

use armrepro_engine::{Position, Status};

use crate::case::{Scenario, ScenarioRun};
use crate::error_pattern::leaves;
use crate::race_report::{Conflict, RaceReport};
use crate::races::{self, Aim};

/// The race that a smaller case must still have.
pub(super) struct KeptRace {
    aim: Aim,
    kind: RaceKind,
    /// Whether the case succeeds once it wins the races that it loses.
    is_only_fault: bool,
}

/// What two races of one kind have in common.
#[derive(PartialEq)]
struct RaceKind {
    conflict: Conflict,
    status: Status,
    codes: BTreeSet<Option<String>>,
    has_advice: bool,
}

impl KeptRace {
    /// The first race of `usual` that `aim` finds.
    pub(super) fn of(scenario: &Scenario, usual: &ScenarioRun, aim: Aim) -> Option<KeptRace> {
        let races = races::search(scenario, usual, aim);
        let is_only_fault = races.mended.is_some_and(|mended| mended.status.is_success());
        Some(KeptRace { aim, kind: RaceKind::of(races.found.first()?), is_only_fault })
    }

    /// How many runs it took to look for it, and where its two jobs are declared if it is there.
    pub(super) fn find(
        &self,
        scenario: &Scenario,
        usual: &ScenarioRun,
    ) -> (usize, Option<Vec<Position>>) {
        let races = races::search(scenario, usual, self.aim);
        let is_mended = races.mended.is_some_and(|mended| mended.status.is_success());
        let index = races.found.iter().position(|race| RaceKind::of(race) == self.kind);
        let index = index.filter(|_| is_mended || !self.is_only_fault);
        (races.runs, index.map(|index| races.positions[index].iter().flatten().cloned().collect()))
    }
}

impl RaceKind {
    fn of(race: &RaceReport) -> RaceKind {
        RaceKind {
            conflict: race.conflict,
            status: race.status,
            codes: race.cause.iter().flat_map(leaves).map(|leaf| leaf.code.clone()).collect(),
            has_advice: !race.advice.is_empty(),
        }
    }
}

impl fmt::Display for KeptRace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a race that ends as {:?}", self.kind.status)?;
        self.kind.codes.iter().flatten().try_for_each(|code| write!(f, " with {code}"))
    }
}
