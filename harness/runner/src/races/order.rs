//! Which jobs of a run are sure to come before which.

use std::collections::{HashMap, HashSet};

use armrepro_engine::{Job, JobId, JobKey};

/// The dependencies that the search has added to a template, each between two declarations.
#[derive(Clone, Debug, Default)]
pub(super) struct Waits {
    /// For a declaration, those beside it that are added to its `dependsOn`.
    pub(super) after: HashMap<JobKey, Vec<JobKey>>,
    /// The loops whose copies run one at a time.
    pub(super) serial: HashSet<JobKey>,
}

/// The jobs that each declaration has in each deployment, in the order of their loop.
#[derive(Default)]
pub(super) struct Copies {
    jobs: HashMap<(Option<JobId>, JobKey), Vec<JobId>>,
    known: usize,
}

impl Copies {
    /// Takes note of the jobs that are new since the last call.
    pub(super) fn extend(&mut self, jobs: &[Job]) {
        for (id, job) in jobs.iter().enumerate().skip(self.known) {
            self.jobs.entry((job.module, job.declaration)).or_default().push(id);
        }
        self.known = jobs.len();
    }

    fn of(&self, module: Option<JobId>, declaration: JobKey) -> &[JobId] {
        self.jobs.get(&(module, declaration)).map_or(&[], Vec::as_slice)
    }
}

impl Waits {
    pub(super) fn is_empty(&self) -> bool {
        self.after.is_empty() && self.serial.is_empty()
    }

    /// The jobs that these make `id` wait for.
    pub(super) fn of(&self, jobs: &[Job], copies: &Copies, id: JobId) -> Vec<JobId> {
        let Job { module, declaration, .. } = jobs[id];
        let earlier = self.after.get(&declaration).into_iter().flatten();
        let mut waits: Vec<JobId> =
            earlier.flat_map(|earlier| copies.of(module, *earlier)).copied().collect();
        if self.serial.contains(&declaration) {
            let all = copies.of(module, declaration);
            waits.extend(all[..all.partition_point(|&copy| copy < id)].last());
        }
        waits
    }
}

/// `job`, then the modules that it lies in, from the innermost.
pub(super) fn lineage(jobs: &[Job], job: JobId) -> impl Iterator<Item = JobId> {
    std::iter::successors(Some(job), |&job| jobs[job].module)
}

/// The two jobs of one deployment that `left` and `right` are, or lie in.
///
/// There are none if one of them lies in the other.
pub(super) fn siblings(jobs: &[Job], mut left: JobId, mut right: JobId) -> Option<(JobId, JobId)> {
    // A module's jobs come after it, so the greater of two modules is never the outer one.
    while jobs[left].module != jobs[right].module {
        let inner = if jobs[left].module > jobs[right].module { &mut left } else { &mut right };
        *inner = jobs[*inner].module?;
    }
    (left != right).then_some((left, right))
}

/// All that each job waits for, directly or not.
pub(super) struct Order<'a> {
    jobs: &'a [Job],
    /// Each job's number among those of its deployment.
    numbers: Vec<usize>,
    /// For each job, a bit for each of those numbers.
    earlier: Vec<Vec<u64>>,
}

impl<'a> Order<'a> {
    pub(super) fn new(jobs: &'a [Job], added: &Waits) -> Order<'a> {
        let mut copies = Copies::default();
        if !added.is_empty() {
            copies.extend(jobs);
        }
        let mut counts = vec![0_usize; jobs.len() + 1];
        let (mut numbers, mut open) = (Vec::new(), Vec::new());
        let mut dependants = vec![Vec::new(); jobs.len()];
        for (id, job) in jobs.iter().enumerate() {
            let count = &mut counts[job.module.map_or(0, |module| module + 1)];
            numbers.push(std::mem::replace(count, *count + 1));
            let more = added.of(jobs, &copies, id);
            job.waits_for.iter().chain(&more).for_each(|&earlier| dependants[earlier].push(id));
            open.push(job.waits_for.len() + more.len());
        }
        let mut earlier: Vec<Vec<u64>> = vec![Vec::new(); jobs.len()];
        let mut ready: Vec<JobId> = (0..jobs.len()).filter(|&job| open[job] == 0).collect();
        while let Some(job) = ready.pop() {
            let (mut bits, number) = (earlier[job].clone(), numbers[job]);
            bits.resize(bits.len().max(number / 64 + 1), 0);
            bits[number / 64] |= 1 << (number % 64);
            for &dependant in &dependants[job] {
                let own = &mut earlier[dependant];
                own.resize(own.len().max(bits.len()), 0);
                own.iter_mut().zip(&bits).for_each(|(own, bits)| *own |= bits);
                open[dependant] -= 1;
                ready.extend((open[dependant] == 0).then_some(dependant));
            }
        }
        Order { jobs, numbers, earlier }
    }

    /// Whether ARM may run the two in either order, or at once.
    pub(super) fn is_open(&self, left: JobId, right: JobId) -> bool {
        siblings(self.jobs, left, right)
            .is_some_and(|(left, right)| !self.waits(left, right) && !self.waits(right, left))
    }

    fn waits(&self, later: JobId, earlier: JobId) -> bool {
        let number = self.numbers[earlier];
        self.earlier[later].get(number / 64).is_some_and(|bits| bits >> (number % 64) & 1 == 1)
    }
}
