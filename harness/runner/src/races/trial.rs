//! Runs a scenario with some jobs held back until others have had their turn.

use std::collections::{BTreeMap, HashMap, HashSet};

use armrepro_arm::{DefectSet, Time};
use armrepro_engine::{Event, Job, JobId, JobKey, JobState, Moment, Run, RunError, Secrets};

use super::ending::TrialEnding;
use super::order::{Copies, Waits};
use crate::case::{Scenario, ScenarioRun};

/// The most runs of one search.
const RUNS: usize = 250;
/// The most work of one search, in the engine's units. A clock would make the result vary.
const WORK: u64 = 3_000_000_000;
/// What a run counts for that gave no outcome. It may have used all that the engine allows one.
const FAILED_RUN: u64 = WORK / 8;
/// The virtual seconds by which a job that was held comes after the one that it waited for.
pub(super) const GAP: f64 = 1.0;
/// When a job that is held is due.
const NEVER: Time = Time(u64::MAX);

/// Keeps one job from starting until another has come to some point, wherever the two are declared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hold {
    pub(super) job: JobKey,
    pub(super) until: (JobKey, Point),
    /// The virtual seconds that it waits after that.
    pub(super) gap: f64,
    pub(super) firmness: Firmness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Point {
    Began,
    Ended,
}

/// When every job that is left is held, the least firm hold gives way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Firmness {
    /// One of many that are tried in one run.
    Optional,
    /// The one that the run is for.
    Wanted,
    /// It prevents a race that has been found.
    Settled,
    /// It stands for a dependency in the template.
    Declared,
}

/// How a trial departs from the usual order.
#[derive(Clone, Default)]
pub(super) struct Schedule {
    pub(super) waits: Waits,
    pub(super) holds: Vec<Hold>,
    /// The virtual seconds by which all jobs start late.
    pub(super) shift: f64,
}

/// One run in one order.
pub(super) struct Trial {
    pub(super) run: ScenarioRun,
    pub(super) ending: TrialEnding,
    /// The jobs in the order in which they could have started.
    pub(super) starts: Vec<Start>,
    ids: HashMap<JobKey, JobId>,
}

pub(super) struct Start {
    pub(super) job: JobId,
    /// When it could have started.
    pub(super) due: Time,
    pub(super) was_held: bool,
}

impl Trial {
    pub(super) fn jobs(&self) -> &[Job] {
        &self.run.outcome.jobs
    }

    /// This run's job for one of another run, if its module started here too.
    pub(super) fn twin(&self, job: &Job) -> Option<&Job> {
        self.ids.get(&job.key).map(|&id| &self.jobs()[id])
    }

    pub(super) fn state_of(&self, job: &Job) -> JobState {
        self.twin(job).map_or(JobState::Waiting, |twin| twin.state)
    }

    /// Whether some job that succeeded in `other` failed here.
    pub(super) fn breaks_a_job_of(&self, other: &Trial) -> bool {
        let mut failed = self.jobs().iter().filter(|job| job.state == JobState::Failed);
        failed.any(|job| other.state_of(job) == JobState::Succeeded)
    }
}

/// Runs the trials of one search, and counts their work.
pub(super) struct Lab<'a> {
    defects: &'a DefectSet,
    runs: usize,
    work: u64,
    secrets: Secrets,
}

impl<'a> Lab<'a> {
    pub(super) fn new(defects: &'a DefectSet) -> Lab<'a> {
        Lab { defects, runs: 0, work: 0, secrets: Secrets::default() }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.runs >= RUNS || self.work >= WORK
    }

    /// How many runs it made, and their secrets.
    pub(super) fn into_totals(self) -> (usize, Secrets) {
        (self.runs, self.secrets)
    }

    /// Runs `scenario`, whose last step follows `schedule`.
    pub(super) fn run(
        &mut self,
        scenario: &Scenario,
        schedule: &Schedule,
    ) -> Result<Trial, RunError> {
        let mut steering = Steering::new(schedule);
        self.runs += 1;
        let run = scenario.run_steered(self.defects, &mut |step, run| {
            if step == scenario.steps.len() {
                steering.drive(run)?;
            }
            self.work += run.work();
            Ok(())
        });
        let mut run = run.inspect_err(|error| {
            self.work += FAILED_RUN;
            self.secrets.append(error.secrets.clone());
        })?;
        self.secrets.append(std::mem::take(&mut run.outcome.secrets));
        let Steering { starts, ids, .. } = steering;
        Ok(Trial { ending: TrialEnding::of(&run), run, starts, ids })
    }
}

/// Steps a run in its usual order, but for the jobs that a schedule holds back.
struct Steering<'a> {
    schedule: &'a Schedule,
    holds: HashMap<JobKey, Vec<Hold>>,
    ids: HashMap<JobKey, JobId>,
    /// For each job that has been met, its index in `starts` once it could have started.
    start_of: Vec<Option<usize>>,
    starts: Vec<Start>,
    copies: Copies,
    /// The jobs that are held, in the order in which they would give way.
    held: BTreeMap<(Firmness, usize), (JobId, Hold)>,
    /// The keys in `held` of the jobs that wait for each point.
    waiting: HashMap<(JobKey, Point), Vec<(Firmness, usize)>>,
    times_held: usize,
    given_up: HashSet<(JobId, JobKey)>,
}

impl<'a> Steering<'a> {
    fn new(schedule: &'a Schedule) -> Steering<'a> {
        let mut holds: HashMap<JobKey, Vec<Hold>> = HashMap::new();
        schedule.holds.iter().for_each(|hold| holds.entry(hold.job).or_default().push(*hold));
        let (ids, start_of, starts, copies, held, waiting, times_held, given_up) =
            Default::default();
        Steering {
            schedule,
            holds,
            ids,
            start_of,
            starts,
            copies,
            held,
            waiting,
            times_held,
            given_up,
        }
    }

    fn drive(&mut self, run: &mut Run) -> Result<(), RunError> {
        if self.schedule.shift > 0.0 {
            for (job, due) in Vec::from_iter(run.pending()) {
                run.reschedule(job, due.after(self.schedule.shift))?;
            }
        }
        while let Some((job, due)) = { run.pending().next() } {
            self.meet(run.jobs());
            if due == NEVER
                && let Some((_, (job, hold))) = self.held.pop_first()
            {
                self.given_up.insert((job, hold.until.0));
                run.reschedule(job, run.now().after(GAP))?;
                continue;
            }
            if run.jobs()[job].state == JobState::Ready
                && let Some(later) = self.postpone(run.jobs(), job, due)
            {
                run.reschedule(job, later)?;
                continue;
            }
            run.step(job)?;
            if run.jobs()[job].began.is_some() {
                self.release(run, job, Point::Began)?;
            }
            for event in run.take_events() {
                if let Event::Ended(job) = event {
                    self.release(run, job, Point::Ended)?;
                }
            }
        }
        self.meet(run.jobs());
        Ok(())
    }

    /// Takes note of the jobs of the modules that have started since the last call.
    fn meet(&mut self, jobs: &[Job]) {
        let new = jobs.iter().enumerate().skip(self.start_of.len());
        self.ids.extend(new.map(|(id, job)| (job.key, id)));
        self.start_of.resize(jobs.len(), None);
        if !self.schedule.waits.is_empty() {
            self.copies.extend(jobs);
        }
    }

    /// When to look at `job` again, unless it may start now that it is `due`.
    fn postpone(&mut self, jobs: &[Job], job: JobId, due: Time) -> Option<Time> {
        let start = *self.start_of[job].get_or_insert_with(|| {
            self.starts.push(Start { job, due, was_held: false });
            self.starts.len() - 1
        });
        let key = jobs[job].key;
        let added = self.schedule.waits.of(jobs, &self.copies, job);
        let unended = added.iter().rev().map(|&it| &jobs[it]).filter(|it| it.ended.is_none());
        let added = unended.map(|earlier| {
            let (until, firmness) = ((earlier.key, Point::Ended), Firmness::Declared);
            Hold { job: key, until, gap: GAP, firmness }
        });
        let mut earliest = due;
        for hold in added.chain(self.holds.get(&key).into_iter().flatten().copied()) {
            if self.given_up.contains(&(job, hold.until.0)) {
                continue;
            }
            let Some(reached) = self.moment(jobs, hold.until) else {
                self.times_held += 1;
                self.held.insert((hold.firmness, self.times_held), (job, hold));
                self.waiting.entry(hold.until).or_default().push((hold.firmness, self.times_held));
                earliest = NEVER;
                break;
            };
            earliest = earliest.max(reached.time.after(hold.gap));
        }
        self.starts[start].was_held |= earliest > due;
        Some(earliest).filter(|&earliest| earliest > due)
    }

    fn moment(&self, jobs: &[Job], (key, point): (JobKey, Point)) -> Option<Moment> {
        let job = &jobs[*self.ids.get(&key)?];
        if point == Point::Began { job.began } else { job.ended }
    }

    fn release(&mut self, run: &mut Run, job: JobId, point: Point) -> Result<(), RunError> {
        let waiting = self.waiting.remove(&(run.jobs()[job].key, point)).unwrap_or_default();
        for (job, hold) in waiting.iter().filter_map(|key| self.held.remove(key)) {
            run.reschedule(job, run.now().after(hold.gap))?;
        }
        Ok(())
    }
}
