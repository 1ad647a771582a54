//! Shows providers and extensions what is about to be deployed, and collects their refusals.

use std::rc::Rc;

use armrepro_arm::name::fold;
use armrepro_arm::{ArmError, Blame, Method, Phase, Request, status_name};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use crate::cause::{Part, Stage};
use crate::defects::Defect;
use crate::deployment::Deployment;

use crate::expression;
use crate::expression::Value;
use crate::message::{Problem, message};
use crate::plan::{Plan, Resource};
use crate::refusal::{ModuleChain, Refusal, Result, Stop};
use crate::services::Services;
use crate::template::Declaration;

pub(crate) struct Preflight<'s> {
    services: &'s Services,
    /// The name of the deployment that is being validated, and how deep it stands.
    name: String,
    depth: usize,
    batches: Vec<Batch>,
    batch_index: FxHashMap<String, usize>,
    /// By symbol. Of resources in different modules that share one, ARM checks only the last.
    extensions: Vec<(Request, ItemOwner)>,
    extension_index: FxHashMap<String, usize>,
    /// What keeps the extensions from being asked.
    obstacle: Option<Stop>,
}

/// The resources of one scope, location and type.
struct Batch {
    scope: String,
    resource_type: String,
    items: Vec<Json>,
    owners: Vec<ItemOwner>,
}

/// The declaration that an item came from.
struct ItemOwner {
    label: String,
    declaration: Rc<Declaration>,
    modules: ModuleChain,
}

impl<'s> Preflight<'s> {
    pub(crate) fn new(services: &'s Services, root: &Deployment) -> Preflight<'s> {
        Preflight {
            services,
            name: root.name.clone(),
            depth: root.modules.len(),
            batches: Vec::new(),
            batch_index: FxHashMap::default(),
            extensions: Vec::new(),
            extension_index: FxHashMap::default(),
            obstacle: None,
        }
    }

    /// Adds an Azure resource, with its `pending` members as far as they are known.
    pub(crate) fn add(
        &mut self,
        plan: &Plan,
        resource: &Resource,
        pending: &Value,
        depends_on: Vec<&str>,
    ) -> Result<()> {
        let declared_type = &resource.declaration.resource_type;
        let mut item = Map::new();
        if !depends_on.is_empty() {
            self.services.budget.spend(depends_on.iter().map(|id| id.len()).sum())?;
            item.insert("dependsOn".into(), depends_on.into());
        }
        if resource.declaration.options.only_if_not_exists {
            item.insert("onlyIfNotExists".into(), true.into());
        }
        for (key, text) in [
            ("apiVersion", &resource.api_version),
            ("name", &resource.name),
            ("type", declared_type),
        ] {
            item.insert(key.into(), text.as_str().into());
        }
        for (key, value) in resource.body_with(pending).iter() {
            item.insert(key.to_string(), self.services.client.export(value)?);
        }
        let scope = resource.id.scope.to_string();
        let location = item.get("location").and_then(Json::as_str).unwrap_or_default();
        let key = fold(&format!("{scope} {location} {declared_type}"));
        let index = *self.batch_index.entry(key).or_insert_with(|| {
            self.batches.push(Batch {
                scope,
                resource_type: declared_type.clone(),
                items: Vec::new(),
                owners: Vec::new(),
            });
            self.batches.len() - 1
        });
        self.batches[index].items.push(item.into());
        self.batches[index].owners.push(ItemOwner::of(plan, resource));
        Ok(())
    }

    /// Adds an extension resource whose body is wholly known, unless ARM passes over it.
    pub(crate) fn add_extension(
        &mut self,
        plan: &Plan,
        resource: &Resource,
        pending: &Value,
    ) -> Result<()> {
        let Declaration { is_existing, options, .. } = &*resource.declaration;
        let in_module = plan.frame.deployment.modules.len() > self.depth;
        let ignores_condition = *is_existing
            && resource.is_identified()
            && self.services.defects.has(Defect::PreflightIgnoresCondition);
        if !resource.is_true() && !ignores_condition || options.null_if_not_found {
            return Ok(());
        }
        if in_module && !self.services.defects.fires(Defect::ModuleExtensionPreflightEarly) {
            return Ok(());
        }
        if !resource.is_true() {
            self.services.defects.fires(Defect::PreflightIgnoresCondition);
        }
        let method = if *is_existing { Method::Get } else { Method::Preview };
        let check = (
            plan.extension_request(resource, Phase::Preflight, method, pending)?,
            ItemOwner::of(plan, resource),
        );
        match self.extension_index.get(resource.label()) {
            Some(&index) => self.extensions[index] = check,
            None => {
                self.extension_index.insert(resource.label().into(), self.extensions.len());
                self.extensions.push(check);
            }
        }
        Ok(())
    }

    /// Gives `stop` in place of the extensions' answers.
    pub(crate) fn refuse_extensions(&mut self, stop: Stop) {
        self.obstacle.get_or_insert(stop);
    }

    /// Asks the providers and then, if all agree, the extensions.
    pub(crate) fn send(self) -> Result<()> {
        let services = self.services;
        let (mut refusals, mut at_front_door) = (Vec::new(), Vec::new());
        for Batch { scope, resource_type, items, owners } in self.batches {
            let answer = services.client.ask(Request::Preflight {
                scope,
                resource_type,
                resources: items,
            })?;
            for warning in &answer.response.warnings {
                let Some(owner) = owners.get(warning.blame.item) else { continue };
                services
                    .warn(warning, owner.declaration.property(&owner.label, &warning.blame.path));
            }
            let stop = match answer.response.status {
                200 => continue,
                400 if answer.response.body.get("error").is_none() => {
                    Stop::new("BadRequest", message!("{:#}", answer.response.body))
                }
                400 => Stop::from(ArmError::from_json(&answer.response.body)),
                status => Stop::new(
                    "InternalServerError",
                    message!(
                        "Calling ValidateResources API returned an unexpected status code. \
                         Expected status code: 'OK' or 'Bad Request' and received: '{}'.",
                        status_name(status)
                    ),
                ),
            };
            let blame = answer.response.blame.as_ref().filter(|blame| blame.item < owners.len());
            let owner = &owners[blame.map_or(0, |blame| blame.item)];
            let stop = blame
                .filter(|blame| !blame.path.is_empty())
                .zip(answer.call)
                .into_iter()
                .fold(stop, |stop, (blame, call)| owner.point(services, stop, blame, call));
            let stop = owner.blame(stop).on_call(answer.call);
            if answer.response.status != 400 {
                return Err(stop);
            }
            let is_front_door = answer.response.rule.is_some_and(|rule| rule.is_front_door);
            if is_front_door { &mut at_front_door } else { &mut refusals }.push(stop.refusal()?);
        }
        if let Some(refusal) = at_front_door.into_iter().reduce(join_alike) {
            return Err(refusal.into());
        }
        if let Some(stop) = self.obstacle.filter(|_| refusals.is_empty()) {
            return Err(stop);
        }
        for (request, owner) in if refusals.is_empty() { self.extensions } else { Vec::new() } {
            let answer = services.client.ask(request)?;
            if answer.response.status != 200 {
                let error = ArmError {
                    target: Some(format!("/resources/{}", owner.label)),
                    ..ArmError::from_json(&answer.response.body)
                };
                refusals.push(owner.blame(error.into()).on_call(answer.call).refusal()?);
            }
        }
        if refusals.is_empty() {
            return Ok(());
        }
        let text = message!(
            "The template deployment '{}' is not valid according to the validation procedure. \
             The tracking id is '{}'. See inner errors for details.",
            self.name,
            services.support_id("tracking")
        );
        Err(Refusal::gather(ArmError::new("InvalidTemplateDeployment", text.text), refusals).into())
    }
}

/// ARM gives the first error of its own. Where that is a list, as of policy violations, it is the whole list.
fn join_alike(mut first: Refusal, other: Refusal) -> Refusal {
    if first.error.code == other.error.code && !other.error.details.is_empty() {
        first.error.details.extend(other.error.details);
        first.origins.extend(other.origins);
    }
    first
}

impl ItemOwner {
    fn of(plan: &Plan, resource: &Resource) -> ItemOwner {
        ItemOwner {
            label: resource.label().into(),
            declaration: resource.declaration.clone(),
            modules: plan.frame.deployment.modules.clone(),
        }
    }

    fn blame(&self, stop: Stop) -> Stop {
        stop.at(Part::Resource(self.label.clone()), self.declaration.offset)
            .within(&self.modules)
            .during(Stage::Preflight)
    }

    /// Points `stop` at the very value that the provider refused in the preflight `call`.
    fn point(&self, services: &Services, stop: Stop, blame: &Blame, call: usize) -> Stop {
        let transcript = services.client.transcript();
        let item = transcript.calls[call].resources.as_ref().map(|items| &items[blame.item]);
        let text = item.and_then(|item| blame.path.get(item)?.as_str());
        let unevaluated =
            text.and_then(expression::source).and_then(|it| expression::parse(it).ok());
        let (part, offset) = self.declaration.property(&self.label, &blame.path);
        stop.at(part, offset).amend(|origin| {
            if let Some(expression) = &unevaluated {
                (origin.expression, origin.problem) =
                    (Some(expression.clone()), Problem::Unevaluated);
            }
        })
    }
}
