//! What ARM does before it starts a deployment: it plans the template and its modules, then preflights them.

use std::rc::Rc;

use armrepro_arm::Scope;
use armrepro_arm::name::{fold, same};
use armrepro_arm::resource_type::RESOURCE_GROUPS;
use rustc_hash::FxHashMap;

use crate::declared_secrets;
use crate::defects::Defect;
use crate::deployment::{Deployment, Occasion, find_group, missing_group};
use crate::expression::{Object, Value};
use crate::message::message;
use crate::outcome::Diagnostic;
use crate::plan::{Plan, Resource};
use crate::plans::{Foreseen, Plans, Validated};
use crate::preflight::Preflight;
use crate::refusal::{Refusal, Result, Stop};
use crate::services::Services;

/// How many modules ARM expands for one validation or what-if.
const MOST_MODULES: usize = 500;
/// How many modules of one level ARM validates side by side, and so can refuse together.
const MODULES_AT_ONCE: usize = 10;

/// Checks a deployment and the modules that can be expanded now. It also gives the warnings about the others.
pub(crate) fn validate(
    services: &Rc<Services>,
    plans: &Plans,
    deployment: Deployment,
) -> Result<(Rc<Validated>, Vec<Diagnostic>)> {
    validate_each(services, plans, deployment, &mut |_| {})
}

/// The same, and `visit` sees the plan of the root and of each module that is expanded.
pub(crate) fn validate_each(
    services: &Rc<Services>,
    plans: &Plans,
    deployment: Deployment,
    visit: &mut dyn FnMut(&Plan),
) -> Result<(Rc<Validated>, Vec<Diagnostic>)> {
    let mut expansion = Expansion::new(services, &deployment);
    let root = plans.take(services, deployment)?;
    expansion.note_groups(&root.plan);
    let mut level = vec![root.clone()];
    while !level.is_empty() {
        let mut modules = Vec::new();
        for parent in &level {
            visit(&parent.plan);
            let within = |stop: Stop| stop.within(&parent.plan.frame.deployment.modules);
            modules.extend(expansion.survey(parent).map_err(within)?);
        }
        let mut next = Vec::new();
        for batch in modules.chunks(MODULES_AT_ONCE) {
            next.extend(expansion.expand(plans, batch)?);
        }
        level = next;
    }
    Ok((root, expansion.finish()?))
}

/// A module whose whole request is known before any job has run.
struct KnownModule<'p> {
    parent: &'p Plan,
    module: &'p Resource,
    members: &'p Value,
}

/// The state of one walk through a template and its modules, for validation or for what-if.
pub(crate) struct Expansion<'s> {
    services: &'s Rc<Services>,
    root_id: String,
    root_scope: Scope,
    modules: usize,
    /// The resource groups that the templates declare, by folded id.
    groups: FxHashMap<String, Value>,
    pub(crate) preflight: Preflight<'s>,
    diagnostics: Vec<Diagnostic>,
}

impl<'s> Expansion<'s> {
    pub(crate) fn new(services: &'s Rc<Services>, root: &Deployment) -> Expansion<'s> {
        Expansion {
            services,
            root_id: root.id.clone(),
            root_scope: root.scope.clone(),
            modules: 0,
            groups: FxHashMap::default(),
            preflight: Preflight::new(services, root),
            diagnostics: Vec::new(),
        }
    }

    /// Takes note of a template's resources for preflight, and gives its modules that can be expanded.
    fn survey<'p>(&mut self, validated: &'p Validated) -> Result<Vec<KnownModule<'p>>> {
        let (parent, mut modules) = (&validated.plan, Vec::new());
        for index in 0..parent.resources.len() {
            self.note(validated, index)?;
        }
        for (index, module) in parent.resources.iter().enumerate() {
            if module.is_written() && module.declaration.is_module {
                match validated.foresee(index)? {
                    Foreseen { members, is_whole: true } => {
                        modules.push(KnownModule { parent, module, members })
                    }
                    Foreseen { members, .. } => self.skip(module, members),
                }
            }
        }
        Ok(modules)
    }

    /// Plans a batch of modules, or gives all their refusals: those of a request before those of a template.
    fn expand(&mut self, plans: &Plans, batch: &[KnownModule]) -> Result<Vec<Rc<Validated>>> {
        let (mut expanded, mut of_requests, mut of_templates) = (vec![], vec![], vec![]);
        for KnownModule { parent, module, members } in batch {
            match self.enter(parent, module, members) {
                Ok(None) => {}
                Ok(Some(deployment)) => match plans.keep(self.services, deployment) {
                    Ok(inner) => {
                        self.note_groups(&inner.plan);
                        expanded.push(inner);
                    }
                    Err(stop) => of_templates.push(stop.refusal()?),
                },
                Err(stop) => {
                    of_requests.push(stop.within(&parent.frame.deployment.modules).refusal()?)
                }
            }
        }
        of_requests.extend(of_templates);
        let status = |refusal: &Refusal| refusal.error.status_of_refusal();
        Refusal::together(of_requests, status).map_or(Ok(expanded), |all| Err(all.into()))
    }

    /// Takes note of the resource at `index` for preflight.
    fn note(&mut self, validated: &Validated, index: usize) -> Result<()> {
        let Validated { plan, graph, .. } = validated;
        let resource = &plan.resources[index];
        if resource.is_extension() {
            let Foreseen { members, is_whole: true } = validated.foresee(index)? else {
                return Ok(());
            };
            return self.preflight.add_extension(plan, resource, members);
        }
        if !resource.is_written() || resource.declaration.is_module {
            return Ok(());
        }
        let members = &validated.foresee(index)?.members;
        self.preflight.add(plan, resource, members, graph.written_before(plan, index))
    }

    /// Remembers the resource groups that `plan` writes, so that modules can be aimed at them.
    pub(crate) fn note_groups(&mut self, plan: &Plan) {
        let is_group = |resource: &&Resource| {
            resource.is_written() && same(&resource.declaration.resource_type, RESOURCE_GROUPS)
        };
        for group in plan.resources.iter().filter(is_group) {
            self.groups.insert(fold(&group.full_id), declared_group(group));
        }
    }

    /// The request of `module`, unless ARM passes over it.
    pub(crate) fn enter(
        &mut self,
        parent: &Plan,
        module: &Resource,
        pending: &Value,
    ) -> Result<Option<Deployment>> {
        self.modules += 1;
        if self.modules > MOST_MODULES {
            let text = message!(
                "Nested deployments are expanded up to: '{MOST_MODULES}' in total. Nested \
                 deployments exceeding this count are skipped from expansion."
            );
            self.warn("NestedDeploymentSkippedFromExpansion", Some(&module.full_id), text.text);
            return Ok(None);
        }
        let own = &parent.frame.deployment;
        let is_taken = same(&module.full_id, &own.id) || same(&module.full_id, &self.root_id);
        if is_taken && !self.services.defects.fires(Defect::ParentNameUnchecked) {
            let text = message!(
                "Duplicate parent and nested deployment ID '{}' found in deployment. Deployments \
                 cannot create nested deployments with the same name.",
                module.full_id
            );
            return Err(module.blame(Stop::new("InvalidDeployment", text)));
        }
        let mut deployment =
            parent.accept_module(module, module.body_with(pending), Occasion::Expansion)?;
        let scope = &deployment.scope;
        if scope.resource_group().is_none() {
            return Ok(Some(deployment));
        }
        deployment.group = match self.groups.get(&fold(&scope.to_string())) {
            Some(declared) => Some(declared.clone()),
            None if *scope == own.scope => own.group.clone(),
            None => find_group(&self.services.client, scope)?,
        };
        match deployment.group {
            Some(_) => Ok(Some(deployment)),
            None if self.root_scope.resource_group().is_some() => {
                Err(module.blame(missing_group(scope)))
            }
            None => Ok(None),
        }
    }

    /// Sends all that was noted to preflight, and gives the warnings if it passes.
    pub(crate) fn finish(self) -> Result<Vec<Diagnostic>> {
        self.preflight.send()?;
        Ok(self.diagnostics)
    }

    pub(crate) fn warn(&mut self, code: &'static str, target: Option<&str>, text: String) {
        self.diagnostics.push(Diagnostic::warning(code, target, text));
    }

    /// Notes what a module that is not expanded is given for its secure parameters. It may never start.
    pub(crate) fn note_secrets(&self, module: &Resource, pending: &Value) {
        if let (Some(template), Some(properties)) = (&module.template, pending.member("properties"))
        {
            self.services
                .secrets
                .borrow_mut()
                .append(declared_secrets::arguments(template, properties));
        }
    }

    /// Passes over a module whose request needs a value that is not known yet.
    pub(crate) fn skip(&mut self, module: &Resource, pending: &Value) {
        self.note_secrets(module, pending);
        let text = "A nested deployment got short-circuited and all its resources got skipped from \
             validation. This is due to a nested template having a parameter that was not fully \
             evaluated (e.g. contains a reference() function). Please see \
             https://aka.ms/WhatIfEvalStopped for more guidance.";
        self.warn("NestedDeploymentShortCircuited", Some(&module.full_id), text.into());
    }
}

/// What `resourceGroup()` will give once a template's `group` is written.
fn declared_group(group: &Resource) -> Value {
    let mut shown = Object::default();
    shown.set("id", group.full_id.as_str());
    shown.set("name", group.name.as_str());
    shown.set("type", RESOURCE_GROUPS);
    for (key, value) in group.body.iter() {
        shown.set(key.clone(), value.clone());
    }
    shown.set("properties", Object::of([("provisioningState", "Succeeded".into())]));
    shown.into()
}
