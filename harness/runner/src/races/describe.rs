//! Turns a race that has been confirmed into its report.

use armrepro_arm::name::same;
use armrepro_arm::{ArmError, id};
use armrepro_engine::{Job, JobId, JobKind, JobState, Outcome, Position};
use serde_json::Value as Json;

use super::advice::Fix;
use super::order::lineage;
use super::pairs::Pair;
use super::touches::subject;
use super::trial::Trial;
use crate::case::Scenario;
use crate::error_pattern::leaves;
use crate::mask::Mask;
use crate::race_report::{Advice, AdviceKind, Conflict, Difference, JobPlace, RaceReport};

/// The most changes to a template, and the most differences, that one report lists.
const LISTED: usize = 10;

/// All that the search knows of one race.
pub(super) struct Race<'a> {
    pub(super) scenario: &'a Scenario,
    /// The run whose jobs `pair` and `fixes` refer to.
    pub(super) usual: &'a Trial,
    pub(super) pair: &'a Pair,
    /// The id of what both touch.
    pub(super) thing: &'a str,
    /// Whether the harm is done when the job that writes comes first.
    pub(super) is_reversed: bool,
    pub(super) is_usual: bool,
    pub(super) pairs: usize,
    /// The plain run with `mocks`.
    pub(super) replay: &'a Trial,
    /// A run in which `second` waits.
    pub(super) good: &'a Trial,
    pub(super) differences: Vec<Difference>,
    pub(super) mocks: Json,
    pub(super) fixes: &'a [Fix],
}

/// The report, and where its two jobs are declared.
pub(super) fn report(race: Race<'_>) -> (RaceReport, [Option<Position>; 2]) {
    let (Outcome { jobs, calls, .. }, replay) = (&race.usual.run.outcome, &race.replay.run.outcome);
    let (first, second) = (&jobs[race.pair.first], &jobs[race.pair.second]);
    let places = |job| lineage(jobs, job).map(|job| race.declared(job)).collect();
    // What loses may also be a job that is given a wrong value by one of the two.
    let broken = race.replay.jobs().iter().rev();
    let broken = broken.filter(|job| race.good.state_of(job) == JobState::Succeeded);
    let report = RaceReport {
        first: subject(first, calls).into(),
        second: subject(second, calls).into(),
        status: replay.status,
        error: replay.error.clone(),
        step: None,
        conflict: race.pair.conflict,
        summary: race.summary(),
        first_at: places(race.pair.first),
        second_at: places(race.pair.second),
        is_usual: race.is_usual,
        pairs: race.pairs,
        cause: [second, first].into_iter().chain(broken).find_map(|job| race.error_of(job)),
        advice: race.advice(),
        differences: race.differences.into_iter().take(LISTED).collect(),
        mocks: race.mocks,
    };
    (report, [first, second].map(|job| job.place.as_ref()?.position.clone()))
}

pub(super) fn mask(race: &mut RaceReport, mask: &Mask) {
    let places = race.first_at.iter_mut().chain(&mut race.second_at).map(|it| &mut it.name);
    let advice = race.advice.iter_mut().map(|it| &mut it.text);
    let own = [&mut race.first, &mut race.second, &mut race.summary];
    own.into_iter().chain(places).chain(advice).for_each(|text| mask.string(text));
    race.error.iter_mut().chain(&mut race.cause).for_each(|error| mask.error(error));
    for Difference { subject, path, value, otherwise } in &mut race.differences {
        [subject, path].into_iter().for_each(|text| mask.string(text));
        value.iter_mut().chain(otherwise).for_each(|value| mask.json(value));
    }
    // The seconds are ours, though they may spell a short secret.
    for entries in race.mocks.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
        let masked = entries.as_object().into_iter().flatten().map(|(id, entry)| {
            let mut entry = entry.clone();
            entry.get_mut("error").into_iter().for_each(|error| mask.json(error));
            (mask.text(id).into_owned(), entry)
        });
        *entries = masked.collect();
    }
}

impl Race<'_> {
    fn job(&self, job: JobId) -> &Job {
        &self.usual.jobs()[job]
    }

    /// Such as `resource 'site'`. A read has the name of what makes it.
    fn name(&self, job: JobId) -> String {
        let Job { place, label, is_declared, .. } = self.job(job);
        match place {
            Some(place) if *is_declared => place.part.to_string(),
            Some(place) => format!("the read in {}", place.part),
            None => label.clone(),
        }
    }

    fn declared(&self, job: JobId) -> JobPlace {
        let position = self.job(job).place.as_ref().and_then(|place| place.position.as_ref());
        let location = position.zip(self.scenario.steps.last()).map(|(it, step)| step.locate(it));
        JobPlace {
            name: self.name(job),
            line: location.as_ref().and_then(|it| it.position).map(|(line, _)| line),
            file: location.map(|location| location.file),
        }
    }

    fn summary(&self) -> String {
        let (first, second) = (self.name(self.pair.first), self.name(self.pair.second));
        let thing = id::shorten(self.thing, &self.scenario.scope);
        let user = self.job(self.pair.second);
        let id = subject(user, &self.usual.run.outcome.calls);
        let verb = match user.kind {
            JobKind::Read => "reads",
            _ if id::is_within(id, self.thing) && !same(id, self.thing) => "lies beneath",
            _ => "refers to",
        };
        match self.pair.conflict {
            Conflict::Uses if self.is_reversed => {
                format!("{second} may change {thing} before {first} has used it")
            }
            Conflict::Uses => format!("{second} {verb} {thing}, and does not wait for {first}"),
            Conflict::Overlaps if user.kind == JobKind::Module => {
                format!("{first} and {second} may both run as the deployment '{}'", id::name(thing))
            }
            Conflict::Overlaps => {
                format!("{first} and {second} may overlap, and {thing} takes one write at a time")
            }
            Conflict::Overwrites => format!("{first} and {second} write {thing} in either order"),
            Conflict::Replicates => {
                format!("{second} may come before the directory knows the principal of {first}")
            }
        }
    }

    /// The innermost error in which `job` ends when the race is lost.
    fn error_of(&self, job: &Job) -> Option<ArmError> {
        let (job, outcome) = (self.replay.twin(job)?, &self.replay.run.outcome);
        let failed = Some(job).filter(|job| job.state == JobState::Failed)?;
        let cause = outcome.causes.iter().find(|cause| match cause.call {
            Some(call) => failed.calls.contains(&call),
            None => {
                cause.modules.iter().chain(&cause.place).any(|it| Some(it) == job.place.as_ref())
            }
        })?;
        leaves(&cause.error).first().map(|leaf| (*leaf).clone())
    }

    fn advice(&self) -> Vec<Advice> {
        let mut advice: Vec<Advice> =
            self.fixes.iter().take(LISTED).map(|it| self.fix(*it)).collect();
        if let (Some(last), more @ 1..) =
            (advice.last_mut(), self.fixes.len().saturating_sub(LISTED))
        {
            last.text += &format!(", and so on for {more} more, each after the one before");
        }
        advice
    }

    fn fix(&self, fix: Fix) -> Advice {
        let whole = |job| match &self.job(job).copy {
            Some(name) => JobPlace { name: format!("the loop '{name}'"), ..self.declared(job) },
            None => self.declared(job),
        };
        let (kind, at, text) = match fix {
            Fix::OneAtATime(job) => {
                let at = whole(job);
                let text = format!(
                    "put @batchSize(1) on {at}; in JSON, give its copy \"mode\": \"serial\""
                );
                (AdviceKind::BatchSize, at, text)
            }
            Fix::DependsOn { later, earlier } if self.job(later).is_declared => {
                let at = whole(later);
                let text = format!("add {} to the dependsOn of {at}", whole(earlier));
                (AdviceKind::DependsOn, at, text)
            }
            Fix::DependsOn { later, earlier } => {
                let at = self.declared(later);
                let text = format!(
                    "move {at} into a module that has {} in its dependsOn. Where it stands, \
                     no dependsOn holds a read back",
                    whole(earlier)
                );
                (AdviceKind::MoveRead, at, text)
            }
        };
        Advice { kind, text, file: at.file, line: at.line }
    }
}
