//! The change to a template that would order two jobs.

use std::collections::{HashMap, HashSet};

use armrepro_engine::{Job, JobId, JobKey, JobKind};

use super::order::{Waits, siblings};

/// One change, told by jobs of the declarations that it concerns.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fix {
    /// `later` gets `earlier` in its `dependsOn`. If it is a call of a function, it must move to a module for that.
    DependsOn { later: JobId, earlier: JobId },
    /// The copies of this loop run one at a time.
    OneAtATime(JobId),
}

/// Adds dependencies to a template, and refuses any that would close a cycle.
pub(super) struct Adviser<'a> {
    jobs: &'a [Job],
    /// The declarations that each waits for. Bicep sees a cycle in these, whichever copies it runs through.
    edges: HashMap<JobKey, HashSet<JobKey>>,
    /// The dependencies that were added, now and before.
    pub(super) waits: Waits,
    pub(super) fixes: Vec<Fix>,
}

impl<'a> Adviser<'a> {
    pub(super) fn new(jobs: &'a [Job], waits: &Waits) -> Adviser<'a> {
        let mut edges: HashMap<JobKey, HashSet<JobKey>> = HashMap::new();
        for job in jobs {
            let earlier = job.waits_for.iter().map(|&earlier| jobs[earlier].declaration);
            edges.entry(job.declaration).or_default().extend(earlier);
        }
        for (later, earlier) in &waits.after {
            edges.entry(*later).or_default().extend(earlier);
        }
        Adviser { jobs, edges, waits: waits.clone(), fixes: Vec::new() }
    }

    /// Makes `second` wait for `first`, in the innermost template that holds both. Nothing if it cannot.
    pub(super) fn order(&mut self, first: JobId, second: JobId) -> Option<()> {
        let jobs = self.jobs;
        let (earlier, later) = siblings(jobs, first, second)?;
        if jobs[earlier].declaration == jobs[later].declaration {
            // A loop's copies run in the order of their indexes.
            (earlier < later && jobs[later].copy.is_some()).then_some(())?;
            if self.waits.serial.insert(jobs[later].declaration) {
                self.fixes.push(Fix::OneAtATime(later));
            }
            return Some(());
        }
        let (earlier, later) = (self.user(earlier)?, self.existing(later).unwrap_or(later));
        let (from, to) = (jobs[later].declaration, jobs[earlier].declaration);
        (!self.leads(to, from)).then_some(())?;
        if self.edges.entry(from).or_default().insert(to) {
            self.waits.after.entry(from).or_default().push(to);
            self.fixes.push(Fix::DependsOn { later, earlier });
        }
        Some(())
    }

    /// `job` if a `dependsOn` can name it, or else the resource that makes this read.
    fn user(&self, job: JobId) -> Option<JobId> {
        let is_user = |user: &Job| user.is_declared && user.waits_for.contains(&job);
        if self.jobs[job].is_declared { Some(job) } else { self.jobs.iter().position(is_user) }
    }

    /// The `existing` resource that a read waits for. Its user's `dependsOn` would not hold it back.
    fn existing(&self, job: JobId) -> Option<JobId> {
        let read = Some(&self.jobs[job]).filter(|job| !job.is_declared)?;
        read.waits_for.iter().copied().find(|&earlier| self.jobs[earlier].kind == JobKind::Read)
    }

    /// Whether `from` is `to` or waits for it, directly or not.
    fn leads(&self, from: JobKey, to: JobKey) -> bool {
        let (mut seen, mut open) = (HashSet::from([from]), vec![from]);
        while let Some(next) = open.pop() {
            open.extend(self.edges.get(&next).into_iter().flatten().filter(|it| seen.insert(**it)));
        }
        seen.contains(&to)
    }
}
