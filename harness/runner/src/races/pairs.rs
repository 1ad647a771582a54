//! The pairs of jobs that touch one thing, and that nothing orders.
//!
//! Hundreds of jobs may touch one thing. They give one pair each, not one for every two of them:
//! once the search has ordered those, it asks again.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;

use armrepro_engine::{Call, Job, JobId, JobState};

use super::Aim;
use super::order::{Order, Waits};
use super::touches::{Thing, ThingKind, Touches, own_call};
use crate::race_report::Conflict;

/// Two jobs that may race.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub(super) conflict: Conflict,
    /// The job that should go first: the one that writes, or of two that do, the earlier.
    pub(super) first: JobId,
    pub(super) second: JobId,
    /// Other jobs that would give `second` what `first` does, if they came before it.
    pub(super) stand_bys: Vec<JobId>,
    /// The index of what both touch.
    pub(super) thing: usize,
}

impl Conflict {
    /// Whether two jobs kept out of each other's way in their run. Nothing if one of them never ran.
    pub(super) fn is_avoided(self, first: &Job, second: &Job, replication: f64) -> Option<bool> {
        let ((begins, ends), (arrives, leaves)) =
            (first.began.zip(first.ended)?, second.began.zip(second.ended)?);
        Some(match self {
            Conflict::Uses => ends < arrives,
            Conflict::Overlaps => arrives < begins || ends < arrives,
            Conflict::Overwrites => ends < leaves,
            Conflict::Replicates => ends < arrives && ends.time.after(replication) <= arrives.time,
        })
    }
}

/// The pairs among `jobs`, were they also to wait as `added` says.
///
/// For one `second`, the latest `first` comes first: to wait for that one may be to wait for all.
pub(super) fn find(
    (jobs, calls): (&[Job], &[Call]),
    touches: &Touches,
    added: &Waits,
    aim: Aim,
) -> Vec<Pair> {
    let order = LazyCell::new(|| Order::new(jobs, added));
    let mut finder =
        PairFinder { jobs, is_open: &|left, right| order.is_open(left, right), pairs: Vec::new() };
    for (index, thing) in touches.things.iter().enumerate() {
        if thing.kind == ThingKind::Lock {
            finder.overlaps(index, thing);
            continue;
        }
        finder.uses(index, thing);
        if thing.kind == ThingKind::Resource {
            finder.overwrites(index, thing, calls);
        }
        let is_in_directory = thing.kind == ThingKind::Principal || !thing.name.starts_with('/');
        if is_in_directory && touches.replication_delay > 0.0 {
            // No dependency waits for replication, so it does not matter what orders these.
            for &user in thing.users.iter().filter(|user| !thing.writers.contains(user)) {
                finder.add(Conflict::Replicates, thing.writers[0], user, index);
            }
        }
    }

    let mut pairs = finder.pairs;
    if aim == Aim::Lost {
        pairs.retain(|pair| {
            let (first, second) = (&jobs[pair.first], &jobs[pair.second]);
            pair.conflict.is_avoided(first, second, touches.replication_delay) == Some(false)
                || second.state == JobState::Failed
        });
    }
    pairs.sort_by_key(|it| (it.conflict, jobs[it.second].began, Reverse(jobs[it.first].ended)));
    let mut seen = HashSet::new();
    pairs.retain(|pair| seen.insert((pair.conflict, pair.first, pair.second)));
    pairs
}

struct PairFinder<'a> {
    jobs: &'a [Job],
    is_open: &'a dyn Fn(JobId, JobId) -> bool,
    pairs: Vec<Pair>,
}

impl PairFinder<'_> {
    /// Each user with the last writer before it, and with the first and the last after it.
    fn uses(&mut self, index: usize, Thing { writers, users, kind, .. }: &Thing) {
        let (jobs, is_open) = (self.jobs, self.is_open);
        let is_chain = users.is_empty() || self.is_chain(writers);
        for &user in users {
            // In a chain, the writers beyond one that is ordered are ordered too.
            let open = |writers: &mut dyn Iterator<Item = &JobId>| -> Vec<JobId> {
                let tested = writers.map(|&writer| (writer, is_open(writer, user)));
                let near =
                    tested.take_while(|(writer, is_open)| *is_open || *writer == user || !is_chain);
                near.filter_map(|(writer, is_open)| is_open.then_some(writer)).collect()
            };
            let (before, after) =
                writers.split_at(writers.partition_point(|&it| jobs[it].ended < jobs[user].began));
            if let [latest, others @ ..] = &open(&mut before.iter().rev())[..] {
                self.add(Conflict::Uses, *latest, user, index);
                if let Some(pair) = self.pairs.last_mut().filter(|_| *kind != ThingKind::Children) {
                    pair.stand_bys = others.into();
                }
            }
            let later = open(&mut after.iter());
            for &writer in later.first().into_iter().chain(later.last()) {
                self.add(Conflict::Uses, writer, user, index);
            }
        }
    }

    /// Each writer with the last before it that wrote another body.
    fn overwrites(&mut self, index: usize, Thing { writers, .. }: &Thing, calls: &[Call]) {
        if self.is_chain(writers) {
            return;
        }
        // Two deployments of one name have no body here. They race for that name.
        let body =
            |&job: &JobId| Some(own_call(&self.jobs[job], calls)?.body.as_ref()?.to_string());
        let bodies: Vec<Option<String>> = writers.iter().map(body).collect();
        for (at, &later) in writers.iter().enumerate() {
            let mut earlier = writers[..at].iter().zip(&bodies);
            let rival =
                earlier.rfind(|(job, body)| **body != bodies[at] && (self.is_open)(**job, later));
            if let Some((&rival, _)) = rival {
                self.add(Conflict::Overwrites, rival, later, index);
            }
        }
    }

    /// Whether each of `jobs` is ordered with the next, and so with all.
    fn is_chain(&self, jobs: &[JobId]) -> bool {
        jobs.windows(2).all(|two| !(self.is_open)(two[0], two[1]))
    }

    /// Each job that needs the lock, with one that may hold it then.
    fn overlaps(&mut self, index: usize, Thing { writers: holders, users, .. }: &Thing) {
        if holders.len() + users.len() <= 2 && holders == users {
            return;
        }
        let (jobs, is_open) = (self.jobs, self.is_open);
        let (holds, needs): (HashSet<_>, HashSet<_>) =
            (holders.iter().collect(), users.iter().collect());
        let mut both: Vec<JobId> =
            holders.iter().copied().filter(|it| needs.contains(it)).collect();
        both.sort_by_key(|&job| jobs[job].began);
        for two in both.windows(2).filter(|two| is_open(two[0], two[1])) {
            self.add(Conflict::Overlaps, two[0], two[1], index);
        }
        for &user in users.iter().filter(|user| !holds.contains(user)) {
            if let Some(&holder) = holders.iter().rfind(|&&holder| is_open(holder, user)) {
                self.add(Conflict::Overlaps, holder, user, index);
            }
        }
        for &holder in holders.iter().filter(|holder| !needs.contains(holder)) {
            if let Some(&user) = both.iter().find(|&&user| is_open(holder, user)) {
                self.add(Conflict::Overlaps, holder, user, index);
            }
        }
    }

    fn add(&mut self, conflict: Conflict, first: JobId, second: JobId, thing: usize) {
        self.pairs.push(Pair { conflict, first, second, stand_bys: Vec::new(), thing });
    }
}
