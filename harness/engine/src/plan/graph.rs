//! The job graph: which resources and reads there are jobs for, and what each waits for.
//!
//! Its nodes are the plan's resources, then the read jobs. A false resource is a node that does nothing, and that nothing waits for.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Plan;
use super::index::{Target, unknown_reference};
use super::reads::{Address, Read, ReadKind};
use super::resource::{Presence, Resource};
use crate::defects::Defect;
use crate::ids::ResourceId;
use crate::limits;
use crate::refusal::{Result, Stop, see};
use crate::value::{Offset, Text, Value, fold};

pub(crate) struct Graph {
    /// For each node, the nodes that it waits for.
    pub(crate) waits: Vec<Vec<usize>>,
    /// For each resource, whether it has a job. An `existing` one has only if it is used.
    pub(crate) runs: Vec<bool>,
    pub(crate) jobs: Vec<ReadJob>,
    nodes_by_key: FxHashMap<String, usize>,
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
    pub(crate) user: (String, Offset),
}

/// Where the value of a read comes from.
pub(crate) enum Source {
    /// The last answer about this resource.
    Resource(usize),
    Job(ReadJob),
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

impl Plan<'_> {
    /// Where the value of a `reference()` or a `list*()` comes from.
    pub(crate) fn source(&self, read: &Read) -> Result<Source, String> {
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
        let user = (String::new(), read.offset);
        Ok(Source::Job(ReadJob {
            full_id: id.full(),
            id,
            action,
            api_version,
            body: read.body.clone(),
            resource,
            user,
        }))
    }
}

impl Graph {
    /// Resolves every `dependsOn` entry and read, and refuses duplicates and cycles.
    pub(crate) fn new(plan: &Plan) -> Result<Graph> {
        let count = plan.resources.len();
        let graph = Graph {
            waits: vec![Vec::new(); count],
            runs: plan
                .resources
                .iter()
                .map(|resource| {
                    resource.is_written() || resource.is_true() && resource.is_extension()
                })
                .collect(),
            jobs: Vec::new(),
            nodes_by_key: FxHashMap::default(),
        };
        let mut builder = Builder { plan, graph, unversioned: None, undefined: None };
        // A fault in the `dependsOn` of an empty loop counts only if something depends on that loop.
        let mut excused = Vec::new();
        for (index, resource) in plan.resources.iter().enumerate() {
            match builder.add_resource(index, resource).map_err(|stop| resource.blame(stop)) {
                Err(stop @ Stop::Refused(_))
                    if matches!(resource.presence, Presence::EmptyLoop) =>
                {
                    excused.push((index, stop))
                }
                added => added?,
            }
        }
        if let Some((_, stop)) = excused
            .into_iter()
            .find(|(index, _)| builder.graph.waits.iter().any(|waits| waits.contains(index)))
        {
            return Err(stop);
        }
        for output in &plan.outputs {
            let label = format!("output '{}'", output.name);
            for read in &output.reads {
                builder
                    .add_read(None, &label, read)
                    .map_err(|stop| stop.at(&label, output.offset))?;
            }
        }
        builder.check_duplicates()?;
        if let Some(stop) = builder.unversioned.or(builder.undefined) {
            return Err(stop);
        }
        let mut graph = builder.graph;
        graph.place_jobs(plan);
        graph.skip_idle_nodes(plan)?;
        graph.check_cycles(plan)?;
        Ok(graph)
    }

    /// The node of the job that serves the same read as `job`.
    pub(crate) fn node(&self, job: &ReadJob) -> Option<usize> {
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
        let has_job = |node: usize| self.runs.get(node) != Some(&false);
        let edges: usize = self.waits.iter().map(Vec::len).sum();
        let mut waits = vec![Vec::new(); self.waits.len()];
        for node in (0..waits.len()).filter(|&node| has_job(node)) {
            if self.waits[node]
                .iter()
                .any(|&earlier| !has_job(earlier) && !self.waits[earlier].is_empty())
            {
                plan.frame.session.budget.spend(edges)?;
            }
            waits[node] = self.nearest_before(node, has_job);
        }
        self.waits = waits;
        Ok(())
    }

    fn check_cycles(&self, plan: &Plan) -> Result<()> {
        let mut dependants = vec![Vec::new(); self.waits.len()];
        for (node, waits) in self.waits.iter().enumerate() {
            waits.iter().for_each(|&earlier| dependants[earlier].push(node));
        }
        let Some(node) = node_on_cycle(self.waits.iter().flatten().copied(), &dependants) else {
            return Ok(());
        };

        let needs_itself = |node: &usize| self.waits[*node].contains(node);
        let describe = |node: usize| {
            plan.resources.get(node).unwrap_or_else(|| &plan.resources[self.waits[node][0]])
        };
        let (resource, text) = match (0..plan.resources.len()).find(needs_itself).map(describe) {
            Some(resource) => {
                let text = format!(
                    "The template resource '{}' cannot reference itself.",
                    resource.short_id()
                );
                (resource, see(text, "arm-function-reference"))
            }
            None => {
                let resource = describe(node);
                let name = node
                    .checked_sub(plan.resources.len())
                    .map_or(&resource.full_id, |job| &self.jobs[job].full_id);
                let name = if name.is_empty() { resource.label() } else { name };
                (
                    resource,
                    see(
                        format!("Circular dependency detected on resource: '{name}'."),
                        "arm-syntax-resources",
                    ),
                )
            }
        };
        Err(resource.blame(Stop::invalid(text)))
    }
}

/// The first node that a walk along `edges`, from each of `starts` in turn, meets again on its own path.
fn node_on_cycle(starts: impl Iterator<Item = usize>, edges: &[Vec<usize>]) -> Option<usize> {
    let (mut seen, mut on_path) = (vec![false; edges.len()], vec![false; edges.len()]);
    for start in starts {
        let mut path = Vec::from_iter((!seen[start]).then(|| (start, edges[start].iter())));
        while let Some((node, onward)) = path.last_mut() {
            (seen[*node], on_path[*node]) = (true, true);
            match onward.next() {
                Some(&next) if on_path[next] => return Some(next),
                Some(&next) if !seen[next] => path.push((next, edges[next].iter())),
                Some(_) => {}
                None => {
                    on_path[*node] = false;
                    path.pop();
                }
            }
        }
    }
    None
}

struct Builder<'a, 'w> {
    plan: &'a Plan<'w>,
    graph: Graph,
    /// The first refusals of two kinds that ARM gives only after it has looked for duplicates.
    unversioned: Option<Stop>,
    undefined: Option<Stop>,
}

impl Builder<'_, '_> {
    fn add_resource(&mut self, index: usize, resource: &Resource) -> Result<()> {
        let Plan { frame, resources, .. } = self.plan;
        for (address, offset) in &resource.depends_on {
            let found = self
                .dependencies(resource, address, *offset)
                .map_err(|text| Stop::invalid(text).at("", *offset))?;
            frame.session.budget.spend(found.len() * limits::EDGE)?;
            found.iter().for_each(|&earlier| self.mark_used(earlier, true));
            self.graph.waits[index].extend(found);
        }
        self.graph.waits[index].extend(resource.batch.iter());
        let label = format!("resource '{}'", resource.label());
        for read in resource.reads.iter().filter(|read| read.kind != ReadKind::Target) {
            if resource.is_true() {
                self.add_read(Some(index), &label, read)?;
            } else if resource.is_extension() && read.kind != ReadKind::References {
                self.plan.target(read).map_err(|text| Stop::invalid(text).at("", read.offset))?;
            } else if !frame.template.language.is_symbolic()
                && frame.session.has(Defect::FalseResourceReads)
            {
                if !matches!(self.plan.source(read), Ok(Source::Resource(_))) {
                    frame.session.fires(Defect::FalseResourceReads);
                }
                self.add_read(Some(index), &label, read)?;
            }
        }
        let Some(parent) = resource.parent.filter(|_| resource.is_identified()) else {
            return Ok(());
        };

        if self.graph.waits[index].contains(&parent) || self.undefined.is_some() {
            return Ok(());
        }
        let text = format!(
            "The resource '{}' at {} doesn't depend on parent resource '{}'. Please add dependency explicitly using the \
             'dependsOn' syntax.",
            resource.full_id,
            frame.session.line(resource.declaration.offset),
            resources[parent].full_id
        );
        self.undefined = Some(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))));
        Ok(())
    }

    fn dependencies(
        &mut self,
        resource: &Resource,
        address: &Address,
        offset: Offset,
    ) -> Result<Vec<usize>, String> {
        let Plan { frame, resources, .. } = self.plan;
        let found = self.plan.find(address);
        let Address::Word(word) = address else {
            if let Some(id) =
                self.plan.outside(address).filter(|_| found.is_empty() && resource.is_true())
            {
                self.not_defined(resource, &id, offset);
            }
            return Ok(found);
        };
        let is_extension_loop = |first: &Resource| {
            first.is_extension()
                && first.is_identified()
                && first.element.is_some()
                && first.symbol.as_ref() != Some(word)
        };
        let is_forgotten = |index: &usize| matches!(resources[*index].presence, Presence::SetAside);
        let is_lost = match found.first() {
            None => true,
            Some(&first) if resource.is_identified() && is_extension_loop(&resources[first]) => {
                frame.session.fires(Defect::ExtensionLoopDependency)
            }
            Some(_) => {
                found.iter().all(is_forgotten) && frame.session.fires(Defect::FalseResourceDropped)
            }
        };
        if is_lost { Err(unknown_reference(word)) } else { Ok(found) }
    }

    /// Adds the read of the resource `user`, or else of an output.
    fn add_read(&mut self, user: Option<usize>, label: &str, read: &Read) -> Result<()> {
        let Plan { frame, resources, .. } = self.plan;
        let refuse = |text: String| Stop::invalid(text).at("", read.offset);
        let resource = user.map(|user| &resources[user]);
        let nodes = match &read.kind {
            ReadKind::Target => Vec::new(),
            ReadKind::References => self.plan.elements(read).map_err(refuse)?,
            _ => match self.plan.source(read).map_err(refuse)? {
                Source::Resource(index) => vec![index],
                Source::Job(job) => match resource {
                    Some(resource)
                        if resource.is_extension()
                            && frame.session.fires(Defect::ExtensionFullReference) =>
                    {
                        self.not_defined(resource, &job.id, read.offset);
                        Vec::new()
                    }
                    _ => vec![self.add_job(
                        ReadJob { user: (label.into(), read.offset), ..job },
                        user.is_some(),
                    )],
                },
                Source::Unversioned(id) => {
                    let who = resource.map_or("output".into(), |resource| {
                        format!("resource '{}'", resource.short_id())
                    });
                    let text = match self.plan.target(read) {
                        Ok(Target::Outside(_)) if resource.is_none() => see(
                            format!(
                                "The resource '{id}' referenced in output is not defined in the template. Please specify resource identifier and api version if the resource is outside of the template."
                            ),
                            "arm-function-reference",
                        ),
                        _ => see(
                            format!(
                                "The template {who} reference to '{id}' requires an API version."
                            ),
                            "arm-syntax",
                        ),
                    };
                    self.unversioned.get_or_insert_with(|| refuse(text).at(label, 0));
                    Vec::new()
                }
            },
        };
        frame.session.budget.spend(nodes.len() * limits::EDGE)?;
        nodes
            .iter()
            .filter(|&&node| node < resources.len())
            .for_each(|&node| self.mark_used(node, user.is_some()));
        if let Some(user) = user {
            self.graph.waits[user].extend(nodes);
        }
        Ok(())
    }

    fn add_job(&mut self, job: ReadJob, by_resource: bool) -> usize {
        job.resource.into_iter().for_each(|resource| self.mark_used(resource, by_resource));
        let Graph { waits, jobs, nodes_by_key, .. } = &mut self.graph;
        *nodes_by_key.entry(job.key()).or_insert_with(|| {
            jobs.push(job);
            waits.push(Vec::new());
            waits.len() - 1
        })
    }

    /// A use by a resource is matched on type and name, so it marks the twins as well.
    fn mark_used(&mut self, index: usize, by_resource: bool) {
        let resource = &self.plan.resources[index];
        let twins = if by_resource && resource.declaration.is_existing {
            self.plan.with_short_id(&resource.id.short)
        } else {
            &[]
        };
        for &index in twins.iter().chain([&index]) {
            self.graph.runs[index] |= self.plan.resources[index].is_true();
        }
    }

    fn not_defined(&mut self, resource: &Resource, id: &ResourceId, offset: Offset) {
        let text = format!("The resource '{}' is not defined in the template.", id.short);
        self.undefined.get_or_insert_with(|| {
            resource.blame(Stop::invalid(see(text, "arm-syntax")).at("", offset))
        });
    }

    fn check_duplicates(&self) -> Result<()> {
        let Plan { frame, resources, .. } = self.plan;
        let duplicate = |counts: &dyn Fn(usize) -> bool| {
            let mut ids = FxHashSet::default();
            let mut counted = (0..resources.len())
                .filter(|&index| counts(index) && !resources[index].is_extension());
            counted
                .find(|&index| !ids.insert(fold(&resources[index].full_id)))
                .map(|index| &resources[index])
        };
        let unread = || {
            let early = frame.session.has(Defect::UnreadExistingDuplicate);
            early
                .then(|| duplicate(&|index| resources[index].is_true()))?
                .filter(|_| frame.session.fires(Defect::UnreadExistingDuplicate))
        };
        let Some(resource) = duplicate(&|index| self.graph.runs[index]).or_else(unread) else {
            return Ok(());
        };
        let line = frame.session.line(resource.declaration.offset);
        let text = format!(
            "The resource '{}' at {line} is defined multiple times in a template.",
            resource.short_id()
        );
        Err(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))))
    }
}
