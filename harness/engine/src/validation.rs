//! What ARM does before it starts a deployment: it plans the template and its modules, then preflights them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ids::RESOURCE_GROUPS;
use crate::plan::{Graph, Plan, Resource};
use crate::preflight::Preflight;
use crate::refusal::{Result, Stop, tried};
use crate::session::Session;
use crate::submission::{Occasion, Submission, declared_group, find_group, missing_group};
use crate::value::{Value, fold, same};
use crate::{Scope, expression};

/// How many modules ARM expands for one validation or what-if.
const MOST_MODULES: usize = 500;

/// A deployment that has passed validation.
pub(crate) struct Validated<'w> {
    pub(crate) plan: Plan<'w>,
    pub(crate) graph: Graph,
}

pub(crate) fn validate<'w>(
    session: &'w Session<'w>,
    submission: Submission,
) -> Result<Rc<Validated<'w>>> {
    let mut expansion = Expansion::new(session, &submission);
    let modules = submission.modules.clone();
    let root = plan(session, submission).map_err(|stop| stop.within(&modules))?;
    expansion.note_groups(&root.plan);
    let mut waiting = VecDeque::from([root.clone()]);
    while let Some(parent) = waiting.pop_front() {
        let Validated { plan, graph } = &*parent;
        let within = |stop: Stop| stop.within(&plan.frame.submission.modules);
        for index in 0..plan.resources.len() {
            expansion.note(plan, graph, index).map_err(within)?;
        }
        for module in plan
            .resources
            .iter()
            .filter(|resource| resource.is_written() && resource.declaration.is_module)
        {
            let (pending, is_whole) = whole_or_nothing(plan, module).map_err(within)?;
            if !is_whole {
                expansion.warn_skipped(module);
            } else if let Some(submission) =
                expansion.enter(plan, module, &pending).map_err(within)?
            {
                let modules = submission.modules.clone();
                let inner =
                    self::plan(session, submission).map_err(|stop| stop.within(&modules))?;
                expansion.note_groups(&inner.plan);
                waiting.push_back(inner);
            }
        }
    }
    expansion.preflight.send()?;
    Ok(root)
}

fn plan<'w>(session: &'w Session<'w>, submission: Submission) -> Result<Rc<Validated<'w>>> {
    let plan = Plan::new(session, submission, false)?;
    let graph = Graph::new(&plan)?;
    Ok(Rc::new(Validated { plan, graph }))
}

/// A resource's pending members with each string evaluated whole or left as written, and whether none was left.
fn whole_or_nothing(plan: &Plan, resource: &Resource) -> Result<(Value, bool)> {
    let site = plan.site(resource);
    let is_whole = Cell::new(true);
    let whole_properties = resource.pending.member("properties").and_then(Value::as_str);
    let pending = site.evaluate_or(&resource.pending, &mut |text| {
        is_whole.set(false);
        if whole_properties != Some(text) {
            return Ok(None);
        }
        let reprinted = || -> expression::Result<_> {
            let parsed = plan.frame.session.parse(text)?;
            parsed.map(|parsed| site.reprint(&parsed.expression).map(Value::from)).transpose()
        };
        Ok(tried(reprinted())?.flatten())
    });
    let is_whole = is_whole.get();
    Ok(tried(pending)?
        .map_or_else(|| (resource.pending.clone(), false), |pending| (pending, is_whole)))
}

/// The state of one walk through a template and its modules, for validation or for what-if.
pub(crate) struct Expansion<'w> {
    session: &'w Session<'w>,
    root_id: String,
    root_scope: Scope,
    modules: usize,
    /// The resource groups that the templates declare, by folded id.
    groups: FxHashMap<String, Value>,
    pub(crate) preflight: Preflight<'w>,
}

impl<'w> Expansion<'w> {
    pub(crate) fn new(session: &'w Session<'w>, root: &Submission) -> Expansion<'w> {
        Expansion {
            session,
            root_id: root.id.clone(),
            root_scope: root.scope.clone(),
            modules: 0,
            groups: FxHashMap::default(),
            preflight: Preflight::new(session, root),
        }
    }

    /// Takes note of the resource at `index` for preflight.
    fn note(&mut self, plan: &Plan, graph: &Graph, index: usize) -> Result<()> {
        let resource = &plan.resources[index];
        if resource.is_extension() {
            let (pending, is_whole) = whole_or_nothing(plan, resource)?;
            return if is_whole {
                self.preflight.add_extension(plan, resource, &pending)
            } else {
                Ok(())
            };
        }
        if !resource.is_written() || resource.declaration.is_module {
            return Ok(());
        }

        self.preflight.add(
            plan,
            resource,
            &whole_or_nothing(plan, resource)?.0,
            graph.written_before(plan, index),
        )
    }

    /// Remembers the resource groups that `plan` writes, so that modules can be aimed at them.
    pub(crate) fn note_groups(&mut self, plan: &Plan) {
        let is_group = |resource: &&Resource| {
            resource.is_written() && same(&resource.declaration.kind, RESOURCE_GROUPS)
        };
        for group in plan.resources.iter().filter(is_group) {
            self.groups.insert(fold(&group.full_id).into_owned(), declared_group(group));
        }
    }

    /// The request of `module`, unless ARM passes over it.
    pub(crate) fn enter(
        &mut self,
        parent: &Plan,
        module: &Resource,
        pending: &Value,
    ) -> Result<Option<Submission>> {
        self.modules += 1;
        if self.modules > MOST_MODULES {
            let text = format!(
                "Nested deployments are expanded up to: '{MOST_MODULES}' in total. Nested \
                 deployments exceeding this count are skipped from expansion."
            );
            self.session.warn("NestedDeploymentSkippedFromExpansion", Some(&module.full_id), text);
            return Ok(None);
        }
        let own = &parent.frame.submission;
        if same(&module.full_id, &own.id) || same(&module.full_id, &self.root_id) {
            let text = format!(
                "Duplicate parent and nested deployment ID '{}' found in deployment. Deployments \
                 cannot create nested deployments with the same name.",
                module.full_id
            );
            return Err(module.blame(Stop::new("InvalidDeployment", text)));
        }
        let mut submission =
            own.module(self.session, module, &module.body_with(pending), Occasion::Expansion)?;
        let scope = &submission.scope;
        if scope.resource_group().is_none() {
            return Ok(Some(submission));
        }
        submission.group = match self.groups.get(&*fold(&scope.to_string())) {
            Some(declared) => Some(declared.clone()),
            None if *scope == own.scope => own.group.clone(),
            None => find_group(self.session, scope)?,
        };
        match submission.group {
            Some(_) => Ok(Some(submission)),
            None if self.root_scope.resource_group().is_some() => {
                Err(module.blame(missing_group(scope)))
            }
            None => Ok(None),
        }
    }

    pub(crate) fn warn_skipped(&self, module: &Resource) {
        let text = "A nested deployment got short-circuited and all its resources got skipped from \
             validation. This is due to a nested template having a parameter that was not fully \
             evaluated (e.g. contains a reference() function). Please see \
             https://aka.ms/WhatIfEvalStopped for more guidance.";
        self.session.warn("NestedDeploymentShortCircuited", Some(&module.full_id), text.into());
    }
}
