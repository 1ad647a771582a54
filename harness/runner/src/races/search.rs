//! Runs the pairs of one deployment the other way round, and keeps those that change its ending.
//!
//! Most pairs are harmless, so one run turns as many as it can. If that ends differently, the pair
//! most likely to be the cause is run alone. Each race that is found is prevented in all later runs,
//! so that it neither shows twice nor hides another.

use std::collections::HashSet;
use std::rc::Rc;

use armrepro_arm::Fault;
use armrepro_arm::name::same;
use armrepro_engine::{Job, JobId, JobKey, JobKind, JobState, Outcome, Position, RunError};
use serde_json::{Value as Json, json};

use super::advice::{Adviser, Fix};
use super::describe::{self, Race};
use super::ending::Noise;
use super::order::{Waits, siblings};
use super::pairs::{self, Pair};
use super::touches::{Touches, own_call, subject};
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

/// The run that others are compared with: the usual order, with the races that it lost prevented.
struct Reference {
    trial: Trial,
    touches: Touches,
    schedule: Schedule,
}

pub(super) struct RaceSearch<'a, 'd> {
    lab: &'a mut Lab<'d>,
    scenario: &'a Scenario,
    aim: Aim,
    /// The first reference.
    usual: Rc<Reference>,
    reference: Rc<Reference>,
    /// Found by a control run, when two endings first differ in no more than that might.
    noise: Option<Noise>,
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

    /// Reports a pair that `turned` has shown to race, and prevents it from here on.
    fn confirm(&mut self, pair: &Pair, turned: Trial, slow: Json) {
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

    fn differs(&mut self, one: &Trial, other: &Trial) -> bool {
        let is_alike = |noise: &Noise| {
            one.ending.has_errors_of(&other.ending, noise)
                && one.ending.differences(&other.ending, noise).is_empty()
        };
        !one.ending.has_codes_of(&other.ending)
            || !is_alike(self.noise.as_ref().unwrap_or(&Noise::default()))
                && (self.noise.is_some() || !is_alike(self.noise()))
    }

    fn differences(&mut self, one: &Trial, other: &Trial) -> Vec<Difference> {
        one.ending.differences(&other.ending, self.noise())
    }

    fn noise(&mut self) -> &Noise {
        self.noise.get_or_insert_with(|| {
            let late = Schedule { shift: CONTROL_SHIFT, ..self.reference.schedule.clone() };
            let control = self.lab.run(self.scenario, &late);
            control
                .map(|it| Noise::between(&self.reference.trial.ending, &it.ending))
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

impl Reference {
    fn new(
        lab: &mut Lab<'_>,
        scenario: &Scenario,
        schedule: Schedule,
    ) -> Result<Rc<Reference>, RunError> {
        let trial = lab.run(scenario, &schedule)?;
        let touches = Touches::new(trial.jobs(), &trial.run.outcome.calls, &trial.run.cloud);
        Ok(Rc::new(Reference { trial, touches, schedule }))
    }

    fn key(&self, pair: &Pair) -> (Conflict, JobKey, JobKey) {
        (pair.conflict, self.trial.jobs()[pair.first].key, self.trial.jobs()[pair.second].key)
    }

    /// Whether the pair avoids its conflict in `trial`. Nothing if one of the two does not run there.
    fn avoids_in(&self, pair: &Pair, trial: &Trial) -> Option<bool> {
        let [first, second] =
            [pair.first, pair.second].map(|it| trial.twin(&self.trial.jobs()[it]));
        pair.conflict.is_avoided(first?, second?, self.touches.replication_delay)
    }

    fn avoids(&self, pair: &Pair) -> bool {
        self.avoids_in(pair, &self.trial) == Some(true)
    }

    fn is_turned(&self, pair: &Pair, trial: &Trial) -> bool {
        self.avoids_in(pair, trial) == Some(!self.avoids(pair))
    }

    /// The hold with which the pair avoids its conflict.
    fn keep_apart(&self, pair: &Pair) -> Hold {
        let (conflict, first, second) = self.key(pair);
        let wait =
            if conflict == Conflict::Replicates { self.touches.replication_delay } else { 0.0 };
        Hold {
            job: second,
            until: (first, Point::Ended),
            gap: wait + GAP,
            firmness: Firmness::Settled,
        }
    }
}
