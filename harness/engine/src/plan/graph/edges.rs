//! Resolves `dependsOn` entries and reads into the edges and the read jobs of a graph.

use armrepro_arm::ResourceId;
use armrepro_arm::name::fold;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Demand, Graph, ReadJob, Source};
use crate::cause::Part;
use crate::defects::Defect;
use crate::expression::Offset;
use crate::limits;
use crate::message::{Message, message, see};
use crate::plan::reads::Address;
use crate::plan::{Plan, Presence, Read, ReadKind, Resource, Target, unknown_reference};
use crate::refusal::{Result, Stop};

/// The graph with all that its resources wait for. Its read jobs wait for nothing yet.
pub(super) fn resolve(plan: &Plan) -> Result<Graph> {
    let count = plan.resources.len();
    let graph = Graph {
        waits: vec![Vec::new(); count],
        runs: plan
            .resources
            .iter()
            .map(|resource| resource.is_written() || resource.is_true() && resource.is_extension())
            .collect(),
        demands: vec![Demand::Nothing; count],
        jobs: Vec::new(),
        nodes_by_key: FxHashMap::default(),
    };
    let mut builder = Builder { plan, graph, unversioned: None, undefined: None };
    // A fault in the `dependsOn` of an empty loop counts only if something depends on that loop.
    let mut excused = Vec::new();
    for (index, resource) in plan.resources.iter().enumerate() {
        match builder.add_resource(index, resource).map_err(|stop| resource.blame(stop)) {
            Err(stop @ Stop::Refused(_)) if matches!(resource.presence, Presence::EmptyLoop) => {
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
        let part = output.part();
        for read in &output.reads {
            builder
                .add_read(None, &part, read)
                .map_err(|stop| stop.at(part.clone(), output.offset))?;
        }
    }
    builder.check_duplicates()?;
    if let Some(stop) = builder.unversioned.or(builder.undefined) {
        return Err(stop);
    }
    Ok(builder.graph)
}

struct Builder<'a> {
    plan: &'a Plan,
    graph: Graph,
    /// The first refusals of two kinds that ARM gives only after it has looked for duplicates.
    unversioned: Option<Stop>,
    undefined: Option<Stop>,
}

impl Builder<'_> {
    fn add_resource(&mut self, index: usize, resource: &Resource) -> Result<()> {
        let Plan { frame, resources, .. } = self.plan;
        let mut false_ids = FxHashSet::default();
        for (address, offset) in &resource.depends_on {
            let found = self
                .dependencies(resource, address, *offset)
                .map_err(|text| Stop::invalid(text).at_offset(*offset))?;
            frame.services.budget.spend(found.len() * limits::EDGE)?;
            found.iter().for_each(|&earlier| self.mark_used(earlier, true));
            if let Some(hidden) = self.hidden_by_false(resource, &found, &mut false_ids) {
                self.not_defined(resource, &resources[hidden].id, *offset);
            }
            self.graph.waits[index].extend(found);
        }
        self.graph.waits[index].extend(resource.batch.iter());
        let part = Part::Resource(resource.label().into());
        for read in resource.reads.iter().filter(|read| read.kind != ReadKind::Target) {
            if resource.is_true() {
                self.add_read(Some(index), &part, read)?;
            } else if resource.is_extension() && read.kind != ReadKind::References {
                self.plan
                    .target(read)
                    .map_err(|text| Stop::invalid(text).at_offset(read.offset))?;
            } else if !frame.template.language.is_symbolic()
                && frame.services.defects.has(Defect::FalseResourceReads)
            {
                if !matches!(self.plan.source(read), Ok(Source::Resource(_))) {
                    frame.services.defects.fires(Defect::FalseResourceReads);
                }
                self.add_read(Some(index), &part, read)?;
            }
        }
        let Some(parent) = resource.parent.filter(|_| resource.is_identified()) else {
            return Ok(());
        };

        if self.graph.waits[index].contains(&parent) || self.undefined.is_some() {
            return Ok(());
        }
        let text = message!(
            "The resource '{}' at {} doesn't depend on parent resource '{}'. Please add \
             dependency explicitly using the 'dependsOn' syntax.",
            resource.full_id,
            frame.services.sources.line(resource.declaration.offset),
            resources[parent].full_id
        );
        self.undefined = Some(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))));
        Ok(())
    }

    /// With symbolic names, ARM loses a written resource that `dependsOn` names after a false one
    /// with the same id. This finds such a resource among those that one entry has `found`.
    ///
    /// `false_ids` gathers the folded ids of the false resources that the entries have named so far.
    fn hidden_by_false(
        &self,
        user: &Resource,
        found: &[usize],
        false_ids: &mut FxHashSet<String>,
    ) -> Option<usize> {
        let Plan { frame, resources, .. } = self.plan;
        // The engine that still evaluated false resources did not lose any.
        if !user.is_true()
            || !frame.template.language.is_symbolic()
            || frame.services.defects.has(Defect::FalseResourceEvaluated)
        {
            return None;
        }
        let mut written = found.iter().copied().filter(|&index| resources[index].is_written());
        if written.clone().next().is_some() {
            let is_hidden = |&index: &usize| false_ids.contains(&fold(&resources[index].full_id));
            return if false_ids.is_empty() { None } else { written.find(is_hidden) };
        }
        let false_ones = found.iter().map(|&index| &resources[index]).filter(|resource| {
            matches!(resource.presence, Presence::False)
                && !resource.is_extension()
                && !resource.declaration.is_existing
        });
        false_ids.extend(false_ones.map(|resource| fold(&resource.full_id)));
        None
    }

    fn dependencies(
        &mut self,
        resource: &Resource,
        address: &Address,
        offset: Offset,
    ) -> Result<Vec<usize>, Message> {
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
                frame.services.defects.fires(Defect::ExtensionLoopDependency)
            }
            Some(_) => {
                found.iter().all(is_forgotten)
                    && frame.services.defects.fires(Defect::FalseResourceDropped)
            }
        };
        if is_lost { Err(unknown_reference(word)) } else { Ok(found) }
    }

    /// Adds the read of the resource `user`, or else of an output.
    fn add_read(&mut self, user: Option<usize>, part: &Part, read: &Read) -> Result<()> {
        let Plan { frame, resources, .. } = self.plan;
        let refuse = |text: Message| Stop::invalid(text).at_offset(read.offset);
        let resource = user.map(|user| &resources[user]);
        let nodes = match &read.kind {
            ReadKind::Target => Vec::new(),
            ReadKind::References => self.plan.elements(read).map_err(refuse)?,
            _ => match self.plan.source(read).map_err(refuse)? {
                Source::Resource(index) => vec![index],
                Source::Job(job) => match resource {
                    Some(resource)
                        if resource.is_extension()
                            && frame.services.defects.fires(Defect::ExtensionFullReference) =>
                    {
                        self.not_defined(resource, &job.id, read.offset);
                        Vec::new()
                    }
                    _ => vec![self.add_job(
                        ReadJob { user: (part.clone(), read.offset), ..*job },
                        user.is_some(),
                    )],
                },
                Source::Unversioned(id) => {
                    let who = resource.map_or("output".into(), |resource| {
                        format!("resource '{}'", resource.short_id())
                    });
                    let text = match self.plan.target(read) {
                        Ok(Target::Outside(_)) if resource.is_none() => see(
                            message!(
                                "The resource '{id}' referenced in output is not defined in the \
                                 template. Please specify resource identifier and api version if \
                                 the resource is outside of the template."
                            ),
                            "arm-function-reference",
                        ),
                        _ => see(
                            message!(
                                "The template {who} reference to '{id}' requires an API version."
                            ),
                            "arm-syntax",
                        ),
                    };
                    self.unversioned.get_or_insert_with(|| refuse(text).at(part.clone(), 0));
                    Vec::new()
                }
            },
        };
        frame.services.budget.spend(nodes.len() * limits::EDGE)?;
        let is_narrow = read.takes_outputs && !read.is_full;
        let demand = if is_narrow { Demand::Outputs } else { Demand::Whole };
        for &node in nodes.iter().filter(|&&node| node < resources.len()) {
            self.mark_used(node, user.is_some());
            self.graph.demands[node] = demand.max(self.graph.demands[node]);
        }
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
        let text = message!("The resource '{}' is not defined in the template.", id.short);
        self.undefined.get_or_insert_with(|| {
            resource.blame(Stop::invalid(see(text, "arm-syntax")).at_offset(offset))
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
            let early = frame.services.defects.has(Defect::UnreadExistingDuplicate);
            early
                .then(|| duplicate(&|index| resources[index].is_true()))?
                .filter(|_| frame.services.defects.fires(Defect::UnreadExistingDuplicate))
        };
        let false_twin = || {
            let is_declared = |index: usize| {
                resources[index].is_identified() && !resources[index].declaration.is_existing
            };
            let early = frame.services.defects.has(Defect::FalseTwinCounted);
            early
                .then(|| duplicate(&is_declared))?
                .filter(|_| frame.services.defects.fires(Defect::FalseTwinCounted))
        };
        let running = duplicate(&|index| self.graph.runs[index]);
        let Some(resource) = running.or_else(unread).or_else(false_twin) else {
            return Ok(());
        };
        let line = frame.services.sources.line(resource.declaration.offset);
        let text = message!(
            "The resource '{}' at {line} is defined multiple times in a template.",
            resource.short_id()
        );
        Err(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))))
    }
}
