//! The jobs of a run and what happens to them, as its caller sees them.

use std::hash::{DefaultHasher, Hash, Hasher};

use armrepro_arm::Time;

use crate::cause::Place;

/// A job's index in [`Run::jobs`](crate::Run::jobs) and in [`Outcome::jobs`](crate::Outcome::jobs).
pub type JobId = usize;

/// One node of a deployment's job graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// What it does.
    pub kind: JobKind,
    /// The symbolic name, or else the type and name. A read has its function too.
    pub label: String,
    /// The id of the resource or the deployment that it works on. An extension resource has none.
    pub resource_id: String,
    /// The declaration that it comes from: for a read, the first that makes it. A delete has none.
    pub place: Option<Place>,
    /// The job of the module that it belongs to.
    pub module: Option<JobId>,
    /// The jobs that it waits for.
    pub waits_for: Vec<JobId>,
    /// The indexes in [`Outcome::calls`](crate::Outcome::calls) of the calls that it has made.
    pub calls: Vec<usize>,
    /// How far it has come.
    pub state: JobState,
    /// What names it in every run of the same request, in whichever order the modules start.
    pub key: JobKey,
    /// The same for its declaration, which the copies of a loop share.
    pub declaration: JobKey,
    /// Whether it is a resource of the template, and so can have a `dependsOn`. A call of a function is not.
    pub is_declared: bool,
    /// The name of the loop that it is a copy of.
    pub copy: Option<String>,
    /// When its first request arrived.
    pub began: Option<Moment>,
    /// When it succeeded or failed.
    pub ended: Option<Moment>,
}

/// A name for a job or a declaration that does not depend on the order of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct JobKey(u64);

impl JobKey {
    /// The key of what `name` tells apart within this module.
    pub(crate) fn child(self, name: impl Hash) -> JobKey {
        let mut hasher = DefaultHasher::new();
        (self.0, name).hash(&mut hasher);
        JobKey(hasher.finish())
    }
}

/// A point in a run. Many share one time, and no two one turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// How many such points came before it.
    pub turn: usize,
    /// The virtual time.
    pub time: Time,
}

/// What a job does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Creates or updates a resource.
    Write,
    /// Reads a resource, or calls one of its `list*()` actions.
    Read,
    /// Runs a nested deployment.
    Module,
    /// Deletes a resource that a complete-mode template lacks.
    Delete,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    /// It waits for other jobs. If one of those fails, it stays so.
    Waiting,
    /// It can start.
    Ready,
    /// It has started.
    Running,
    /// It ran to its end.
    Succeeded,
    /// It ended in an error.
    Failed,
}

/// Something that happened to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// All that the job waits for has ended.
    Ready(JobId),
    /// The job took its first step.
    Started(JobId),
    /// The job made the call that has this index in [`Run::calls`](crate::Run::calls).
    Called(JobId, usize),
    /// The job succeeded or failed.
    Ended(JobId),
}
