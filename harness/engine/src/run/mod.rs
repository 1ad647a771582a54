//! Runs a deployment's jobs on the virtual clock, each as early as it can start, ties in the order they became ready.

mod exchange;
mod finish;
mod job;
mod reference;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use job::Task;

use crate::refusal::{Refusal, Result, Stop};
use crate::session::Session;
use crate::validation::Validated;
use crate::value::{Object, Value};
use crate::{Fault, Job, JobKind, JobState, Time};

/// A job: the index of its deployment, and its node in that deployment's graph.
type JobId = (usize, usize);

pub(crate) struct Run<'w> {
    session: &'w Session<'w>,
    /// The root, then each module that has started. One that has ended is taken out.
    deployments: Vec<Option<Running<'w>>>,
    queue: BinaryHeap<Reverse<(Time, u64, JobId)>>,
    queued: u64,
    /// The deployments that have ended, by folded id.
    ended: FxHashMap<String, Ended>,
    /// The folded ids of all that has been written, for complete mode.
    written: FxHashSet<String>,
    /// The root's outputs, or its error, once it has ended.
    result: Option<Result<Option<Object>, Refusal>>,
}

struct Running<'w> {
    validated: Rc<Validated<'w>>,
    /// The job of the module that this deployment is.
    parent: Option<JobId>,
    started: Time,
    nodes: Vec<Node>,
    /// How many jobs are ready or under way.
    open: usize,
    failures: Vec<Refusal>,
    /// The ids of what it and its modules have written.
    written: Vec<Value>,
}

#[derive(Default)]
struct Node {
    /// How many nodes it still waits for.
    waiting: usize,
    dependants: Vec<usize>,
    task: Option<Box<Task>>,
    /// The last answer, once it has succeeded. Null for a `nullIfNotFound` resource that is absent.
    answer: Option<Value>,
    /// What `target()` gives.
    before: Value,
    /// Its index in the outcome's jobs.
    job: Option<usize>,
}

#[derive(Clone)]
struct Ended {
    /// The deployment as a `GET` shows it.
    shown: Value,
    /// The outputs' values by name, the secure ones too.
    outputs: Value,
}

/// Deploys what has passed validation, and gives its outputs as ARM shows them.
pub(crate) fn run<'w>(session: &'w Session<'w>, root: Rc<Validated<'w>>) -> Result<Option<Object>> {
    let mut run = Run {
        session,
        deployments: Vec::new(),
        queue: BinaryHeap::new(),
        queued: 0,
        ended: FxHashMap::default(),
        written: FxHashSet::default(),
        result: None,
    };
    run.start(root, None)?;
    while let Some(Reverse((time, _, job))) = run.queue.pop() {
        session.now.set(time);
        match run.advance(job) {
            Ok(Progress::Wait(seconds)) => run.schedule(job, seconds),
            Ok(Progress::Delegated) => {}
            Ok(Progress::Done(answer)) => run.complete(job, Ok(answer))?,
            Err(stop) => run.complete(job, Err(stop.refusal()?))?,
        }
    }
    let result = run
        .result
        .ok_or_else(|| Fault::Harness("the jobs ended before the deployment did".into()))?;
    result.map_err(Stop::from)
}

/// What one step of a job came to.
enum Progress<T = Value> {
    /// It goes on after so many seconds.
    Wait(f64),
    /// A module has started, and ends the job when it ends.
    Delegated,
    Done(T),
}

impl<'w> Run<'w> {
    fn start(&mut self, validated: Rc<Validated<'w>>, parent: Option<JobId>) -> Result<(), Fault> {
        let waits = &validated.graph.waits;
        let mut nodes: Vec<Node> =
            waits.iter().map(|waits| Node { waiting: waits.len(), ..Node::default() }).collect();
        for (node, waits) in waits.iter().enumerate() {
            waits.iter().for_each(|&earlier| nodes[earlier].dependants.push(node));
        }
        let module = parent.and_then(|(deployment, node)| self.running(deployment).nodes[node].job);
        describe_jobs(self.session, &validated, module, &mut nodes);
        // Of the jobs that are ready at once, reads go first: a write takes longer to land.
        let count = validated.plan.resources.len();
        let is_read = |node: &usize| {
            validated.plan.resources.get(*node).is_none_or(|resource| !resource.is_written())
        };
        let (reads, writes): (Vec<_>, Vec<_>) = (count..nodes.len())
            .chain(0..count)
            .filter(|&node| nodes[node].waiting == 0)
            .partition(is_read);
        let (deployment, started, open) =
            (self.deployments.len(), self.session.now.get(), reads.len() + writes.len());
        self.deployments.push(Some(Running {
            validated,
            parent,
            started,
            nodes,
            open,
            failures: Vec::new(),
            written: Vec::new(),
        }));
        reads.into_iter().chain(writes).for_each(|node| self.schedule((deployment, node), 0.0));
        if open == 0 { self.finish(deployment) } else { Ok(()) }
    }

    fn schedule(&mut self, job: JobId, seconds: f64) {
        self.queued += 1;
        self.queue.push(Reverse((self.session.now.get().after(seconds), self.queued, job)));
    }

    /// Ends a job. Its dependants may start if it succeeded, and are skipped if it failed.
    fn complete(
        &mut self,
        (deployment, node): JobId,
        result: Result<Value, Refusal>,
    ) -> Result<(), Fault> {
        let session = self.session;
        let running = self.running(deployment);
        running.nodes[node].task = None;
        if let Some(job) = running.nodes[node].job {
            session.log.borrow_mut().jobs[job].state =
                if result.is_ok() { JobState::Succeeded } else { JobState::Failed };
        }
        let mut ready = Vec::new();
        match result {
            Err(refusal) => running.failures.push(refusal),
            Ok(answer) => {
                running.nodes[node].answer = Some(answer);
                for dependant in std::mem::take(&mut running.nodes[node].dependants) {
                    running.nodes[dependant].waiting -= 1;
                    ready.extend((running.nodes[dependant].waiting == 0).then_some(dependant));
                }
            }
        }
        running.open = running.open + ready.len() - 1;
        let is_over = running.open == 0;
        ready.into_iter().for_each(|node| self.schedule((deployment, node), 0.0));
        if is_over { self.finish(deployment) } else { Ok(()) }
    }

    fn running(&mut self, deployment: usize) -> &mut Running<'w> {
        self.deployments[deployment].as_mut().expect("a deployment ends only after all of its jobs")
    }
}

/// Adds the jobs of a deployment to the outcome, leaving out the nodes that do nothing.
fn describe_jobs(
    session: &Session,
    validated: &Validated,
    module: Option<usize>,
    nodes: &mut [Node],
) {
    let Validated { plan, graph } = validated;
    let jobs = &mut session.log.borrow_mut().jobs;
    let is_job = |node: usize| graph.runs.get(node).is_none_or(|runs| *runs);
    let real: Vec<usize> = (0..nodes.len()).filter(|&node| is_job(node)).collect();
    for (position, &node) in real.iter().enumerate() {
        nodes[node].job = Some(jobs.len() + position);
    }
    for node in real {
        let (kind, label) = match plan.resources.get(node) {
            Some(resource) => {
                let kind = match (resource.is_written(), resource.declaration.is_module) {
                    (false, _) => JobKind::Read,
                    (true, false) => JobKind::Write,
                    (true, true) => JobKind::Module,
                };
                (kind, resource.symbol.clone().unwrap_or_else(|| resource.id.short.clone()))
            }
            None => {
                let job = &graph.jobs[node - plan.resources.len()];
                (
                    JobKind::Read,
                    format!("{} {}", job.action.as_deref().unwrap_or("reference"), job.id.short),
                )
            }
        };
        let waits_for =
            graph.waits[node].iter().filter_map(|&earlier| nodes[earlier].job).collect();
        jobs.push(Job { kind, label, module, waits_for, state: JobState::Skipped });
    }
}
