//! The job graph: which resources and reads there are jobs for, and what each waits for.
//!
//! Its nodes are the plan's resources, then the read jobs. A false resource is a node that does nothing, and that nothing waits for.

mod cycles;
mod edges;

use std::collections::VecDeque;

use armrepro_arm::ResourceId;
use armrepro_arm::name::fold;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reads::{Read, ReadKind};
use super::{Plan, Resource, Target};
use crate::cause::Part;
use crate::expression::{Offset, Text, Value};
use crate::message::Message;
use crate::refusal::Result;

pub(crate) struct Graph {
    /// For each node, the nodes that it waits for.
    pub(crate) waits: Vec<Vec<usize>>,
    /// For each resource, whether it has a job. An `existing` one has only if it is used.
    pub(crate) runs: Vec<bool>,
    /// For each resource, how much expressions take from that resource's own answer.
    pub(crate) demands: Vec<Demand>,
    pub(crate) jobs: Vec<ReadJob>,
    nodes_by_key: FxHashMap<String, usize>,
}

/// How much of an answer is read, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    Nothing,
    /// Only `properties.outputs`.
    Outputs,
    Whole,
}

/// What a node of the graph stands for.
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Resource(&'a Resource),
    Read(&'a ReadJob),
}

/// One `GET` or `POST`, which serves every read that is the same.
pub(crate) struct ReadJob {
    pub(crate) id: ResourceId,
    pub(crate) full_id: String,
    pub(crate) action: Option<Text>,
    pub(crate) api_version: String,
    pub(crate) body: Option<Value>,
    /// The template's resource with this id.
    pub(crate) resource: Option<usize>,
    /// The first read that asked for it: who made it, and where.
    pub(crate) user: (Part, Offset),
}

/// Where the value of a read comes from.
pub(crate) enum Source {
    /// The last answer about this resource.
    Resource(usize),
    Job(Box<ReadJob>),
    /// Nowhere: the read has no API version, and this short id has no job.
    Unversioned(String),
}

impl ReadJob {
    fn key(&self) -> String {
        let body = self.body.as_ref().map(|body| body.to_json().to_string()).unwrap_or_default();
        let call = format!(
            "{}/{}?{}",
            self.full_id,
            self.action.as_deref().unwrap_or_default(),
            self.api_version
        );
        format!("{}#{body}", fold(&call))
    }
}

impl Plan {
    /// Where the value of a `reference()` or a `list*()` comes from.
    pub(crate) fn source(&self, read: &Read) -> Result<Source, Message> {
        let (id, resource) = match self.target(read)? {
            Target::Resource(index) if self.resources[index].is_extension() => {
                return Ok(Source::Resource(index));
            }
            Target::Resource(index) => (self.resources[index].id.clone(), Some(index)),
            Target::Outside(id) => (id, None),
        };
        let Some(api_version) = read.api_version.clone() else {
            let written = resource.filter(|&index| self.resources[index].is_true());
            return Ok(written.map_or(Source::Unversioned(id.short), Source::Resource));
        };
        let action =
            if let ReadKind::List(action) = &read.kind { Some(action.clone()) } else { None };
        let user = (Part::Request, read.offset);
        Ok(Source::Job(Box::new(ReadJob {
            full_id: id.to_string(),
            id,
            action,
            api_version,
            body: read.body.clone(),
            resource,
            user,
        })))
    }
}

impl Graph {
    /// Resolves every `dependsOn` entry and read, and refuses duplicates and cycles.
    pub(crate) fn new(plan: &Plan) -> Result<Graph> {
        let mut graph = edges::resolve(plan)?;
        graph.place_jobs(plan);
        graph.skip_idle_nodes(plan)?;
        graph.check_cycles(plan)?;
        Ok(graph)
    }

    pub(crate) fn node<'a>(&'a self, plan: &'a Plan, node: usize) -> Node<'a> {
        match plan.resources.get(node) {
            Some(resource) => Node::Resource(resource),
            None => Node::Read(&self.jobs[node - plan.resources.len()]),
        }
    }

    /// Whether the node does anything. A false resource and an unused `existing` one do not.
    pub(crate) fn has_job(&self, node: usize) -> bool {
        self.runs.get(node) != Some(&false)
    }

    /// The node of the job that serves the same read as `job`.
    pub(crate) fn node_of(&self, job: &ReadJob) -> Option<usize> {
        self.nodes_by_key.get(&job.key()).copied()
    }

    /// The ids of the written resources that `node` waits for, which are a preflight item's `dependsOn`.
    pub(crate) fn written_before<'p>(&self, plan: &'p Plan, node: usize) -> Vec<&'p str> {
        let written = self.nearest_before(node, |node| {
            plan.resources.get(node).is_some_and(Resource::is_written)
        });
        written
            .into_iter()
            .map(|index| plan.resources[index].full_id.as_str())
            .filter(|id| !id.is_empty())
            .collect()
    }

    /// The nodes of one kind that `node` waits for, looking through the nodes of all other kinds.
    fn nearest_before(&self, node: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: VecDeque<usize> = self.waits[node].iter().copied().collect();
        while let Some(node) = pending.pop_front() {
            match seen.insert(node) {
                true if is_wanted(node) => found.push(node),
                true => pending.extend(&self.waits[node]),
                false => {}
            }
        }
        found
    }

    /// A read job waits for the template's resource with its id or, failing that, for its nearest ancestor.
    fn place_jobs(&mut self, plan: &Plan) {
        for (index, job) in self.jobs.iter().enumerate() {
            let own = job.resource.filter(|&resource| self.runs[resource]);
            let mut ids = std::iter::successors(Some(job.id.clone()), ResourceId::parent);
            let nearest = || {
                ids.find_map(|id| {
                    plan.with_id(&id).into_iter().find(|&resource| self.runs[resource])
                })
            };
            self.waits[plan.resources.len() + index].extend(own.or_else(nearest));
        }
    }

    /// Whatever waits for a node with no job waits for what that node waits for instead.
    fn skip_idle_nodes(&mut self, plan: &Plan) -> Result<()> {
        let has_job = |node: usize| self.has_job(node);
        let edges: usize = self.waits.iter().map(Vec::len).sum();
        let mut waits = vec![Vec::new(); self.waits.len()];
        for node in (0..waits.len()).filter(|&node| has_job(node)) {
            if self.waits[node]
                .iter()
                .any(|&earlier| !has_job(earlier) && !self.waits[earlier].is_empty())
            {
                plan.frame.services.budget.spend(edges)?;
            }
            waits[node] = self.nearest_before(node, has_job);
        }
        self.waits = waits;
        Ok(())
    }
}
