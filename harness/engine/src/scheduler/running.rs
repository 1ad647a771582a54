//! What one deployment has gathered while its jobs run.

use std::rc::Rc;

use armrepro_arm::DeploymentRecord;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::deletes::Deletes;
use crate::expression::{Object, Value};
use crate::job::JobId;
use crate::plan::{Demand, Node};
use crate::plans::Validated;
use crate::refusal::Refusal;

/// The outputs of the modules that have succeeded, by the folded id of each.
pub(super) type Finished = FxHashMap<String, Outputs>;

/// What a job works on.
pub(super) enum Work {
    /// A node of the deployment's graph: a resource, a module or a read.
    Node(usize),
    /// The id of a resource that complete mode deletes.
    Delete(String),
}

pub(super) struct Running {
    pub(super) validated: Rc<Validated>,
    /// The job of the module that this deployment is.
    pub(super) parent: Option<JobId>,
    /// How many of its jobs are ready or under way.
    pub(super) open_jobs: usize,
    /// By node, the last answer of each job that has succeeded. An absent `nullIfNotFound` resource gives null.
    pub(super) answers: Vec<Option<Value>>,
    /// By node, what `target()` gives: the resource as it was before its write.
    pub(super) targets: FxHashMap<usize, Value>,
    pub(super) failures: Vec<Refusal>,
    /// The ids of what it and its modules have written.
    pub(super) written: Vec<String>,
    pub(super) deletes: Deletes,
}

/// The outputs of a deployment that has succeeded.
pub(super) struct Outputs {
    /// As ARM shows them, if the template has that section.
    pub(super) shown: Option<Object>,
    /// Their bare values by name, the secure ones too.
    pub(super) values: Object,
}

impl Running {
    pub(super) fn new(
        validated: Rc<Validated>,
        parent: Option<JobId>,
        open_jobs: usize,
    ) -> Running {
        let answers = vec![None; validated.graph.waits.len()];
        let (targets, failures, written, deletes) = Default::default();
        Running { validated, parent, open_jobs, answers, targets, failures, written, deletes }
    }

    /// Keeps the answer or the error with which a job has ended.
    pub(super) fn note_end(&mut self, work: &Work, result: Result<Value, Refusal>) {
        let Validated { plan, graph, .. } = &*self.validated;
        match (work, result) {
            (Work::Delete(id), result) => self.deletes.note_end(id, result.err()),
            (Work::Node(_), Err(refusal)) => self.failures.push(refusal),
            (Work::Node(node), Ok(answer)) => {
                self.answers[*node] = Some(answer);
                if let Node::Resource(resource) = graph.node(plan, *node)
                    && resource.is_written()
                    && !resource.is_extension()
                    && !resource.declaration.is_module
                {
                    self.written.push(resource.full_id.clone());
                }
            }
        }
    }

    /// How much expressions take from the answer of this job.
    pub(super) fn demand(&self, work: &Work) -> Demand {
        let Work::Node(node) = work else { return Demand::Nothing };
        self.validated.graph.demands.get(*node).copied().unwrap_or(Demand::Nothing)
    }
}

impl Outputs {
    /// The answer of a module's job. Its whole `record` is costly to show, and is seldom read.
    pub(super) fn answer(&self, record: &DeploymentRecord, demand: Demand) -> Value {
        match (demand, &self.shown) {
            (Demand::Nothing, _) => Value::Null,
            (Demand::Outputs, Some(shown)) => {
                Object::of([("properties", Object::of([("outputs", shown.clone().into())]))])
            }
            _ => self.inside(&record.to_json()),
        }
    }

    /// A deployment's `record` as a value, with these very outputs in it.
    ///
    /// They still share their parts with the answers that they came from, which lets `trace` follow
    /// a missing member back through a module.
    pub(super) fn inside(&self, record: &Json) -> Value {
        let record = Value::from(record);
        let properties = record.member("properties").and_then(Value::as_object);
        let (Some(whole), Some(properties), Some(shown)) =
            (record.as_object(), properties, &self.shown)
        else {
            return record;
        };
        let (mut whole, mut properties) = (whole.clone(), properties.clone());
        if properties.get("outputs").is_some() {
            properties.set("outputs", shown.clone());
        }
        whole.set("properties", properties);
        whole.into()
    }
}
