//! Runs the pairs of one deployment the other way round, and keeps those that change its ending.
//!
//! Most pairs are harmless, so one run turns as many as it can. If that ends differently, the pair
//! most likely to be the cause is run alone. Each race that is found is prevented in all later runs,
//! so that it neither shows twice nor hides another.

mod confirm;

use std::collections::HashSet;
use std::rc::Rc;

use armrepro_arm::Fault;
use armrepro_arm::name::same;
use armrepro_engine::{Job, JobKey, JobKind, Outcome, Position, RunError};
use serde_json::{Value as Json, json};

use super::ending::TimeDependence;
use super::pairs::{self, Pair};
use super::reference::Reference;
use super::touches::{own_call, subject};
use super::trial::{Firmness, GAP, Hold, Lab, Point, Schedule, Trial};
use super::{Aim, pin};
use crate::case::Scenario;
use crate::race_report::{Conflict, Difference, RaceReport, Untried};

/// How long a slow write outlasts all else, in virtual seconds.
const SLOW: f64 = 60.0;
/// How much later the control run starts: enough to change every part of a date.
const CONTROL_SHIFT: f64 = 400.0 * 86_400.0 + 3_661.007;

/// What the search of one deployment found.
#[derive(Default)]
pub(super) struct StepRaces {
    pub(super) races: Vec<(RaceReport, [Option<Position>; 2])>,
    pub(super) untried: Option<Untried>,
    pub(super) mended: Option<Outcome>,
}

pub(super) struct RaceSearch<'a, 'd> {
    lab: &'a mut Lab<'d>,
    scenario: &'a Scenario,
    aim: Aim,
    /// The first reference.
    usual: Rc<Reference>,
    reference: Rc<Reference>,
    /// Found by a control run, when two endings first differ in no more than that might.
    noise: Option<TimeDependence>,
    /// What prevents the races so far.
    prevention: Schedule,
    /// The pairs that have been tried against this reference.
    tried: HashSet<(Conflict, JobKey, JobKey)>,
    /// The declarations of the races so far, the two in either order.
    reported: HashSet<(JobKey, JobKey)>,
    /// The last pairs that have changed the ending together since the last race was found.
    unexplained: Option<Vec<Pair>>,
    found: StepRaces,
}

impl<'a, 'd> RaceSearch<'a, 'd> {
    /// Searches the last step of `scenario`.
    pub(super) fn run(lab: &'a mut Lab<'d>, scenario: &'a Scenario, aim: Aim) -> StepRaces {
        let reference = match Reference::new(lab, scenario, Schedule::default()) {
            Ok(reference) => reference,
            Err(error) => {
                let untried = Untried { reason: error.to_string(), ..Untried::default() };
                return StepRaces { untried: Some(untried), ..StepRaces::default() };
            }
        };
        let (noise, prevention, tried, reported, unexplained, found) = Default::default();
        let mut search = RaceSearch {
            lab,
            scenario,
            aim,
            usual: reference.clone(),
            reference,
            noise,
            prevention,
            tried,
            reported,
            unexplained,
            found,
        };
        loop {
            let pairs = search.open_pairs();
            if pairs.is_empty() {
                break;
            } else if search.lab.is_spent() {
                search.leave(&pairs, "the search has used up its budget of work");
                search.unexplained = None;
                break;
            }
            search.try_together(&pairs);
        }
        if let Some(pairs) = search.unexplained.take() {
            search.leave(&pairs, "turned together they end differently, though none does alone");
        }
        // While no race is lost, the reference is shared with `usual`.
        let mended = Rc::into_inner(search.reference);
        StepRaces { mended: mended.map(|it| it.trial.run.outcome), ..search.found }
    }

    fn open_pairs(&self) -> Vec<Pair> {
        let (jobs, touches) = (self.reference.trial.jobs(), &self.reference.touches);
        let calls = &self.reference.trial.run.outcome.calls;
        let mut pairs = pairs::find((jobs, calls), touches, &self.prevention.waits, self.aim);
        pairs.retain(|pair| {
            let declarations = (jobs[pair.first].declaration, jobs[pair.second].declaration);
            !self.tried.contains(&self.reference.key(pair))
                && !self.reported.contains(&declarations)
        });
        pairs
    }

    /// Turns as many of `pairs` as one run can. At least one is dealt with when this returns.
    fn try_together(&mut self, pairs: &[Pair]) {
        let reference = self.reference.clone();
        let (trial, slow) = match (self.turn(pairs, |pair| reference.avoids(pair)), pairs) {
            (Ok(turned), _) => turned,
            (Err(error), [_]) => return self.leave(pairs, &error.to_string()),
            (Err(_), _) => return self.try_together(&pairs[..pairs.len() / 2]),
        };
        if !self.differs(&trial, &reference.trial) {
            let turned = pairs.iter().filter(|pair| reference.is_turned(pair, &trial));
            self.tried.extend(turned.chain(&pairs[..1]).map(|pair| reference.key(pair)));
            return;
        }
        let [pair] = pairs else {
            self.unexplained = Some(pairs.to_vec());
            let suspects = self.suspects(pairs.to_vec(), &trial);
            return match &suspects[..] {
                [] => self.try_together(&pairs[..pairs.len() / 2]),
                [likeliest, others @ ..] => {
                    let races = self.found.races.len();
                    self.try_together(std::slice::from_ref(likeliest));
                    if self.found.races.len() == races && others.len() > 1 && !self.lab.is_spent() {
                        self.try_together(&others[..others.len() / 2]);
                    }
                }
            };
        };
        // To hold a job back is to hold back all that waits for it, which may turn other pairs.
        let suspects = self.suspects(self.open_pairs(), &trial);
        let is_own = |other: &Pair| reference.key(other) == reference.key(pair);
        let culprit = suspects.first().filter(|_| !suspects.iter().any(is_own));
        let races = self.found.races.len();
        if let Some(culprit) = culprit {
            self.tried.insert(reference.key(culprit));
            if let Ok((alone, slow)) =
                self.turn(std::slice::from_ref(culprit), |it| reference.avoids(it))
                && self.differs(&alone, &reference.trial)
            {
                self.confirm(culprit, alone, slow);
            }
        }
        if self.found.races.len() == races {
            self.tried.insert(reference.key(pair));
            self.confirm(pair, trial, slow);
        }
    }

    /// Runs each pair into its conflict where `collides` says so, and else out of it.
    ///
    /// It also gives the mocks that made writes slow for that.
    fn turn(
        &mut self,
        pairs: &[Pair],
        collides: impl Fn(&Pair) -> bool,
    ) -> Result<(Trial, Json), RunError> {
        let (reference, mut schedule) = (&self.reference, self.prevention.clone());
        let (jobs, outcome) = (reference.trial.jobs(), &reference.trial.run.outcome);
        let mut slow = json!({});
        // Each job that is held may put off the next by one gap.
        let is_held = pairs.len() > 1 || !schedule.waits.is_empty() || !schedule.holds.is_empty();
        let slack = if is_held { jobs.len() as f64 * GAP } else { 0.0 };
        for (index, pair) in pairs.iter().enumerate() {
            let firmness = if index == 0 { Firmness::Wanted } else { Firmness::Optional };
            let (first, second) = (&jobs[pair.first], &jobs[pair.second]);
            let hold = |job: &Job, until| Hold { job: job.key, until, gap: GAP, firmness };
            if !collides(pair) {
                schedule.holds.push(Hold { firmness, ..reference.keep_apart(pair) });
            } else if pair.conflict == Conflict::Overlaps {
                let [from, to] =
                    [first, second].map(|it| it.began.map_or(0.0, |it| it.time.seconds()));
                let seconds = (to - from).max(0.0).ceil() + SLOW + slack;
                pin::slow_down(&mut slow, self.scenario, (first, &outcome.calls), seconds);
                if second.began < first.began {
                    schedule.holds.push(hold(second, (first.key, Point::Began)));
                }
            } else {
                let writers = pair.stand_bys.iter().map(|&job| &jobs[job]).chain([first]);
                schedule.holds.extend(writers.map(|job| hold(job, (second.key, Point::Ended))));
            }
        }
        Ok((self.run_with(&slow, &schedule)?, slow))
    }

    fn run_with(&mut self, mocks: &Json, schedule: &Schedule) -> Result<Trial, RunError> {
        if *mocks == json!({}) {
            return self.lab.run(self.scenario, schedule);
        }
        let pinned = pin::pinned(self.scenario, mocks);
        self.lab.run(&pinned.map_err(|error| Fault::Harness(error.cause))?, schedule)
    }

    /// Those of `pairs` that `trial` turned, and whose own jobs show it most clearly.
    fn suspects(&mut self, mut pairs: Vec<Pair>, trial: &Trial) -> Vec<Pair> {
        let reference = self.reference.clone();
        let (jobs, calls) = (reference.trial.jobs(), &reference.trial.run.outcome.calls);
        pairs.retain(|pair| reference.is_turned(pair, trial));
        let both = |pair: &Pair| [&jobs[pair.first], &jobs[pair.second]];
        let ends_otherwise =
            |pair: &Pair| both(pair).iter().any(|it| trial.state_of(it) != it.state);
        if pairs.iter().any(ends_otherwise) {
            pairs.retain(ends_otherwise);
            return pairs;
        }
        let differences = self.differences(trial, &reference.trial);
        let shows = |job: &&Job| {
            let answer =
                |job, calls| own_call(job, calls).map(|call| (call.status, &call.response));
            let turned = trial.twin(job).and_then(|twin| answer(twin, &trial.run.outcome.calls));
            match job.kind {
                JobKind::Read => turned != answer(job, calls),
                _ => differences.iter().any(|it| same(&it.subject, subject(job, calls))),
            }
        };
        pairs.retain(|pair| both(pair).iter().any(shows));
        pairs
    }

    fn differs(&mut self, one: &Trial, other: &Trial) -> bool {
        let is_alike = |noise: &TimeDependence| {
            one.ending.has_errors_of(&other.ending, noise)
                && one.ending.differences(&other.ending, noise).is_empty()
        };
        !one.ending.has_codes_of(&other.ending)
            || !is_alike(self.noise.as_ref().unwrap_or(&TimeDependence::default()))
                && (self.noise.is_some() || !is_alike(self.noise()))
    }

    fn differences(&mut self, one: &Trial, other: &Trial) -> Vec<Difference> {
        one.ending.differences(&other.ending, self.noise())
    }

    fn noise(&mut self) -> &TimeDependence {
        self.noise.get_or_insert_with(|| {
            let late = Schedule { shift: CONTROL_SHIFT, ..self.reference.schedule.clone() };
            let control = self.lab.run(self.scenario, &late);
            control
                .map(|it| TimeDependence::between(&self.reference.trial.ending, &it.ending))
                .unwrap_or_default()
        })
    }

    /// Gives up on `pairs`, and says so.
    fn leave(&mut self, pairs: &[Pair], reason: &str) {
        let Outcome { jobs, calls, .. } = &self.reference.trial.run.outcome;
        let ids =
            |pair: &Pair| [pair.first, pair.second].map(|it| subject(&jobs[it], calls).into());
        let examples = pairs.iter().take(Untried::EXAMPLES).map(ids).collect();
        let untried = Untried { pairs: pairs.len(), reason: reason.into(), examples };
        self.found.untried.get_or_insert_default().add(untried);
        self.tried.extend(pairs.iter().map(|pair| self.reference.key(pair)));
    }
}
