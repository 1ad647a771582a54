//! From a pair that changes the ending to a race: its direction, its mocks and its advice.

use std::collections::HashSet;

use armrepro_arm::Fault;
use armrepro_engine::{JobId, JobState, RunError};
use serde_json::Value as Json;

use super::RaceSearch;
use crate::race_report::{Conflict, Difference};
use crate::races::advice::{Adviser, Fix};
use crate::races::describe::{self, Race};
use crate::races::order::{Waits, siblings};
use crate::races::pairs::Pair;
use crate::races::pin;
use crate::races::reference::Reference;
use crate::races::trial::{Schedule, Trial};

impl RaceSearch<'_, '_> {
    /// Reports a pair that `turned` has shown to race, and prevents it from here on.
    pub(super) fn confirm(&mut self, pair: &Pair, turned: Trial, slow: Json) {
        self.unexplained = None;
        if let Err(error) = self.report(pair, &turned, slow) {
            self.leave(std::slice::from_ref(pair), &error.to_string());
        }
    }

    fn report(&mut self, pair: &Pair, turned: &Trial, slow: Json) -> Result<(), RunError> {
        let reference = self.reference.clone();
        let (usual, jobs) = (&reference.trial, reference.trial.jobs());
        let is_lost = match (turned.breaks_a_job_of(usual), usual.breaks_a_job_of(turned)) {
            (true, false) => false,
            (false, true) => true,
            _ => !reference.avoids(pair),
        };
        let is_usual =
            is_lost && reference.avoids_in(pair, &self.usual.trial) == Some(reference.avoids(pair));
        // A write may also do harm by coming first, as one that takes away what the other reads.
        let is_reversed = is_lost == reference.avoids(pair);
        let pair = &match is_reversed {
            true => Pair { first: pair.second, second: pair.first, stand_bys: Vec::new(), ..*pair },
            false => pair.clone(),
        };
        let (good, again);
        let (bad, mut mocks) = if is_lost {
            // The usual order loses by chance. The mocks make sure of it.
            (good, again) = (turned, self.turn(std::slice::from_ref(pair), |_| true)?);
            (&again.0, again.1.clone())
        } else {
            good = usual;
            (turned, slow)
        };
        pin::add_delays(&mut mocks, bad, &self.scenario.scope);
        let replay = self.run_with(&mocks, &Schedule::default())?;
        if !self.differs(&replay, good) {
            let cause = "another order ends differently, but no mocks were found that give it";
            return Err(Fault::Harness(cause.into()).into());
        }

        let open = self.open_pairs();
        let advice = self.advise(pair, &open, &mocks, (&replay, good))?;
        let declarations = |it: &Pair| (jobs[it.first].declaration, jobs[it.second].declaration);
        let (one, other) = declarations(pair);
        let fixes = match advice {
            Some((fixes, waits)) => {
                self.prevention.waits = waits;
                fixes
            }
            None => {
                let copies = open.iter().filter(|it| declarations(it) == (one, other));
                let holds = copies.chain([pair]).map(|it| reference.keep_apart(it));
                self.prevention.holds.extend(holds);
                Vec::new()
            }
        };
        self.reported.extend([(one, other), (other, one)]);
        let has_errors_of_good = replay.ending.has_codes_of(&good.ending);
        let race = Race {
            scenario: self.scenario,
            usual,
            pair,
            thing: &reference.touches.things[pair.thing].name,
            is_reversed,
            is_usual,
            pairs: 1 + open.len().saturating_sub(self.open_pairs().len()),
            differences: if has_errors_of_good {
                self.differences(&replay, good)
            } else {
                Vec::new()
            },
            replay: &replay,
            good,
            mocks,
            fixes: &fixes,
        };
        self.found.races.push(describe::report(race));
        if is_lost {
            // Jobs that the failure kept from running may have races of their own.
            self.reference = Reference::new(self.lab, self.scenario, self.prevention.clone())?;
            (self.noise, self.tried) = (None, HashSet::new());
        }
        Ok(())
    }

    /// The changes to the template that order `pair`, if a run with them and its `mocks` shows that they help.
    fn advise(
        &mut self,
        pair: &Pair,
        open: &[Pair],
        mocks: &Json,
        (bad, good): (&Trial, &Trial),
    ) -> Result<Option<(Vec<Fix>, Waits)>, RunError> {
        let reference = self.reference.clone();
        let jobs = reference.trial.jobs();
        let mut adviser = Adviser::new(jobs, &self.prevention.waits);
        let (Some((earlier, _)), Some(())) =
            (siblings(jobs, pair.first, pair.second), adviser.order(pair.first, pair.second))
        else {
            return Ok(None);
        };
        if matches!(pair.conflict, Conflict::Overlaps | Conflict::Overwrites) {
            // All that want one thing are one race. From the end, no check for a cycle has far to go.
            let alike = |it: &&Pair| (it.conflict, it.thing) == (pair.conflict, pair.thing);
            for other in open.iter().rev().filter(alike) {
                adviser.order(other.first, other.second);
            }
            adviser.fixes.get_mut(1..).into_iter().for_each(<[Fix]>::reverse);
        }
        if adviser.fixes.is_empty() {
            return Ok(None);
        }
        let schedule = Schedule { waits: adviser.waits, ..self.prevention.clone() };
        let advised = self.run_with(mocks, &schedule)?;

        // The same mocks may set off other races, so it is enough that this one is gone.
        let is_worse = |trial: &Trial, job: JobId| {
            good.state_of(&jobs[job]) == JobState::Succeeded
                && trial.state_of(&jobs[job]) != JobState::Succeeded
        };
        let helps = if [earlier, pair.first, pair.second].iter().any(|&it| is_worse(&advised, it)) {
            false
        } else if is_worse(bad, pair.first) || is_worse(bad, pair.second) {
            true
        } else {
            !self.differs(&advised, good) || {
                let left = self.differences(&advised, good);
                let is_left = |it: &Difference| {
                    left.iter().any(|left| (&left.subject, &left.path) == (&it.subject, &it.path))
                };
                !self.differences(bad, good).iter().all(is_left)
            }
        };
        Ok(helps.then_some((adviser.fixes, schedule.waits)))
    }
}
