//! Every job of a run: what it waits for, how far it has come, and when it is due.

use std::collections::BTreeMap;
use std::ops::Range;

use armrepro_arm::{Fault, Time, id};

use super::deletes::Deletion;
use super::running::Work;
use super::work::JobExchange;
use crate::cause::Place;
use crate::job::{Event, Job, JobId, JobKey, JobKind, JobState, Moment};
use crate::plan::Node;
use crate::plans::Validated;

#[derive(Default)]
pub(super) struct Board {
    /// What the caller sees of each job.
    pub(super) jobs: Vec<Job>,
    /// What only the scheduler needs of each, by the same index.
    pub(super) tasks: Vec<Task>,
    pub(super) events: Vec<Event>,
    /// The jobs that can take a step, by the time at which they are due and the order of their coming.
    queue: BTreeMap<(Time, u64), JobId>,
    queued: u64,
    /// How many times a job has begun or ended.
    moments: usize,
}

pub(super) struct Task {
    /// The index of the deployment that the job belongs to.
    pub(super) deployment: usize,
    pub(super) work: Work,
    /// Its conversation with a provider, once that has begun.
    pub(super) exchange: Option<Box<JobExchange>>,
    /// The index of its operation in the deployment's record, once it has started.
    pub(super) operation: usize,
    /// For a module that has no jobs: the index of the deployment that its next turn ends.
    pub(super) module: Option<usize>,
    /// For a module: the seconds from its start until its own jobs can start.
    pub(super) start_up: f64,
    /// How many jobs it still waits for.
    waiting: usize,
    dependants: Vec<JobId>,
    /// Its key in the queue, while it is there.
    turn: Option<(Time, u64)>,
}

impl Board {
    /// Adds the jobs of a deployment, and gives how many of them are ready. Those are due at `due`.
    pub(super) fn add_graph(
        &mut self,
        validated: &Validated,
        deployment: usize,
        module: Option<JobId>,
        due: Time,
    ) -> usize {
        let Validated { plan, graph, .. } = validated;
        let (first, services) = (self.jobs.len(), &plan.frame.services);
        let nodes: Vec<usize> =
            (0..graph.waits.len()).filter(|&node| graph.has_job(node)).collect();
        let job_of = |node: &usize| nodes.binary_search(node).ok().map(|position| first + position);
        let (outer_key, outer_declaration) = module
            .map(|module| (self.jobs[module].key, self.jobs[module].declaration))
            .unwrap_or_default();
        for &node in &nodes {
            let resource = plan.resources.get(node);
            let (kind, label, resource_id, (part, offset)) = match graph.node(plan, node) {
                Node::Resource(resource) => {
                    let kind = match (resource.is_written(), resource.declaration.is_module) {
                        (false, _) => JobKind::Read,
                        (true, false) => JobKind::Write,
                        (true, true) => JobKind::Module,
                    };
                    let label = resource.symbol.as_ref().unwrap_or(&resource.id.short).clone();
                    (kind, label, resource.full_id.clone(), resource.part_and_offset())
                }
                Node::Read(read) => {
                    let function = read.action.as_deref().unwrap_or("reference");
                    let label = format!("{function} {}", read.id.short);
                    (JobKind::Read, label, read.full_id.clone(), read.user.clone())
                }
            };
            let job = Job {
                kind,
                label,
                resource_id,
                place: Some(Place { part, position: services.sources.position(offset) }),
                module,
                waits_for: graph.waits[node].iter().filter_map(job_of).collect(),
                calls: Vec::new(),
                state: JobState::Waiting,
                key: outer_key.child(node),
                declaration: outer_declaration.child(offset),
                is_declared: resource.is_some(),
                copy: resource.and_then(|it| Some(it.element.as_ref()?.name.to_string())),
                began: None,
                ended: None,
            };
            self.add(job, deployment, Work::Node(node));
        }
        let mut ready = self.link(first);
        // Of the jobs that are ready at once, reads go first: a write takes longer to land.
        ready.sort_by_key(|&job| match graph.node(plan, nodes[job - first]) {
            Node::Read(_) => 0,
            Node::Resource(resource) => 1 + u8::from(resource.is_written()),
        });
        self.make_ready(&ready, due)
    }

    /// Adds one round of complete mode's deletions, and gives how many of them are ready.
    pub(super) fn add_deletes(
        &mut self,
        round: &[Deletion],
        deployment: usize,
        now: Time,
    ) -> usize {
        let first = self.jobs.len();
        for Deletion { id, after } in round {
            let job = Job {
                kind: JobKind::Delete,
                label: id::split(id).map_or(&**id, |(_, short)| short).into(),
                resource_id: id.clone(),
                place: None,
                module: None,
                waits_for: after.iter().map(|earlier| first + earlier).collect(),
                calls: Vec::new(),
                state: JobState::Waiting,
                key: JobKey::default().child(id),
                declaration: JobKey::default().child(id),
                is_declared: false,
                copy: None,
                began: None,
                ended: None,
            };
            self.add(job, deployment, Work::Delete(id.clone()));
        }
        let ready = self.link(first);
        self.make_ready(&ready, now)
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = (JobId, Time)> {
        self.queue.iter().map(|((due, _), job)| (*job, *due))
    }

    /// Puts `job` in the queue, behind those that are due at the same time.
    pub(super) fn schedule(&mut self, job: JobId, due: Time) {
        self.queued += 1;
        self.tasks[job].turn = Some((due, self.queued));
        self.queue.insert((due, self.queued), job);
    }

    /// Takes `job` out of the queue, and gives the time at which it is due.
    pub(super) fn take_turn(&mut self, job: JobId) -> Result<Time, Fault> {
        let turn = self.tasks.get_mut(job).and_then(|task| task.turn.take());
        let turn = turn.ok_or_else(|| Fault::Harness(format!("job {job} is not pending")))?;
        self.queue.remove(&turn);
        Ok(turn.0)
    }

    pub(super) fn start(&mut self, job: JobId, operation: usize) {
        (self.jobs[job].state, self.tasks[job].operation) = (JobState::Running, operation);
        self.events.push(Event::Started(job));
    }

    /// Notes that the first request of `job` arrives now, unless it has already.
    pub(super) fn begin(&mut self, job: JobId, now: Time) {
        if self.jobs[job].began.is_none() {
            self.jobs[job].began = Some(self.moment(now));
        }
    }

    pub(super) fn note_calls(&mut self, job: JobId, calls: Range<usize>) {
        self.jobs[job].calls.extend(calls.clone());
        self.events.extend(calls.map(|call| Event::Called(job, call)));
    }

    /// Ends `job`, and gives how many jobs that makes ready.
    pub(super) fn end(&mut self, job: JobId, succeeded: bool, now: Time) -> usize {
        self.jobs[job].state = if succeeded { JobState::Succeeded } else { JobState::Failed };
        self.jobs[job].ended = Some(self.moment(now));
        self.tasks[job].exchange = None;
        self.events.push(Event::Ended(job));
        // A deletion waits for another only so that it is more likely to succeed.
        if !succeeded && self.jobs[job].kind != JobKind::Delete {
            return 0;
        }
        let mut ready = std::mem::take(&mut self.tasks[job].dependants);
        ready.retain(|&dependant| {
            self.tasks[dependant].waiting -= 1;
            self.tasks[dependant].waiting == 0
        });
        self.make_ready(&ready, now)
    }

    fn moment(&mut self, time: Time) -> Moment {
        self.moments += 1;
        Moment { turn: self.moments - 1, time }
    }

    fn add(&mut self, job: Job, deployment: usize, work: Work) {
        self.tasks.push(Task {
            deployment,
            work,
            exchange: None,
            operation: 0,
            module: None,
            start_up: 0.0,
            waiting: job.waits_for.len(),
            dependants: Vec::new(),
            turn: None,
        });
        self.jobs.push(job);
    }

    /// Tells the jobs from `first` on who waits for them, and gives those that wait for nothing.
    fn link(&mut self, first: JobId) -> Vec<JobId> {
        for job in first..self.jobs.len() {
            let waits_for = &self.jobs[job].waits_for;
            waits_for.iter().for_each(|&earlier| self.tasks[earlier].dependants.push(job));
        }
        (first..self.jobs.len()).filter(|&job| self.tasks[job].waiting == 0).collect()
    }

    fn make_ready(&mut self, jobs: &[JobId], now: Time) -> usize {
        for &job in jobs {
            self.jobs[job].state = JobState::Ready;
            self.events.push(Event::Ready(job));
            self.schedule(job, now);
        }
        jobs.len()
    }
}
