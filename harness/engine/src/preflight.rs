//! Shows providers and extensions what is about to be deployed, and collects their refusals.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use crate::defects::Defect;
use crate::document::descend;
use crate::plan::{Plan, Resource};
use crate::refusal::{Refusal, Result, Stop, place, status_name};
use crate::session::Session;
use crate::submission::Submission;
use crate::template::Declaration;
use crate::value::{Value, fold};
use crate::{ArmError, Blame, Method, Phase, Place, Request, Segment, Stage};

pub(crate) struct Preflight<'w> {
    session: &'w Session<'w>,
    /// The name of the deployment that is being validated, and how deep it stands.
    name: String,
    depth: usize,
    batches: Vec<Batch>,
    batch_index: FxHashMap<String, usize>,
    /// By symbol. Of resources in different modules that share one, ARM checks only the last.
    extensions: Vec<(Request, Owner)>,
    extension_index: FxHashMap<String, usize>,
    /// What keeps the extensions from being asked.
    obstacle: Option<Stop>,
}

/// The resources of one scope, location and type.
struct Batch {
    scope: String,
    resource_type: String,
    items: Vec<Json>,
    owners: Vec<Owner>,
}

/// The declaration that an item came from.
struct Owner {
    label: String,
    declaration: Rc<Declaration>,
    modules: Vec<Place>,
}

impl<'w> Preflight<'w> {
    pub(crate) fn new(session: &'w Session<'w>, root: &Submission) -> Preflight<'w> {
        Preflight {
            session,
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
        let kind = &resource.declaration.kind;
        let mut item = Map::new();
        if !depends_on.is_empty() {
            self.session.budget.spend(depends_on.iter().map(|id| id.len()).sum())?;
            item.insert("dependsOn".into(), depends_on.into());
        }
        if resource.declaration.options.only_if_not_exists {
            item.insert("onlyIfNotExists".into(), true.into());
        }
        for (key, text) in
            [("apiVersion", &resource.api_version), ("name", &resource.name), ("type", kind)]
        {
            item.insert(key.into(), text.as_str().into());
        }
        for (key, value) in resource.body_with(pending).iter() {
            item.insert(key.to_string(), self.session.export(value)?);
        }
        let scope = resource.id.scope.to_string();
        let location = item.get("location").and_then(Json::as_str).unwrap_or_default();
        let key = fold(&format!("{scope} {location} {kind}")).into_owned();
        let index = *self.batch_index.entry(key).or_insert_with(|| {
            self.batches.push(Batch {
                scope,
                resource_type: kind.clone(),
                items: Vec::new(),
                owners: Vec::new(),
            });
            self.batches.len() - 1
        });
        self.batches[index].items.push(item.into());
        self.batches[index].owners.push(Owner::of(plan, resource));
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
        let in_module = plan.frame.submission.modules.len() > self.depth;
        let ignores_condition = *is_existing
            && resource.is_identified()
            && self.session.has(Defect::PreflightIgnoresCondition);
        if !resource.is_true() && !ignores_condition || options.null_if_not_found {
            return Ok(());
        }
        if in_module && !self.session.fires(Defect::ModuleExtensionPreflightEarly) {
            return Ok(());
        }
        if !resource.is_true() {
            self.session.fires(Defect::PreflightIgnoresCondition);
        }
        let method = if *is_existing { Method::Get } else { Method::Preview };
        let check = (
            plan.extension_request(resource, Phase::Preflight, method, pending)?,
            Owner::of(plan, resource),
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
        let session = self.session;
        let mut refusals = Vec::new();
        for Batch { scope, resource_type, items, owners } in self.batches {
            let answer =
                session.ask(Request::Preflight { scope, resource_type, resources: items })?;
            let stop = match answer.response.status {
                200 => continue,
                400 if answer.response.body.get("error").is_none() => {
                    Stop::new("BadRequest", format!("{:#}", answer.response.body))
                }
                400 => Stop::from(ArmError::from_json(&answer.response.body)),
                status => Stop::new(
                    "InternalServerError",
                    format!(
                        "Calling ValidateResources API returned an unexpected status code. \
                         Expected status code: 'OK' or 'Bad Request' and received: '{}'.",
                        status_name(status)
                    ),
                ),
            };
            let blame = answer.response.blame.as_ref().filter(|blame| blame.item < owners.len());
            let owner = &owners[blame.map_or(0, |blame| blame.item)];
            let stop = blame
                .zip(answer.call)
                .into_iter()
                .fold(stop, |stop, (blame, call)| owner.point(session, stop, blame, call));
            let stop = owner.blame(stop).on_call(answer.call);
            if answer.response.status != 400 {
                return Err(stop);
            }
            refusals.push(stop.refusal()?);
        }
        if let Some(stop) = self.obstacle.filter(|_| refusals.is_empty()) {
            return Err(stop);
        }
        for (request, owner) in if refusals.is_empty() { self.extensions } else { Vec::new() } {
            let answer = session.ask(request)?;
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
        let text = format!(
            "The template deployment '{}' is not valid according to the validation procedure. \
             The tracking id is '{}'. See inner errors for details.",
            self.name,
            session.guid("tracking")
        );
        Err(Refusal::gather(ArmError::new("InvalidTemplateDeployment", text), refusals).into())
    }
}

impl Plan<'_> {
    /// The call to the extension of `resource`, whose `pending` members are evaluated.
    pub(crate) fn extension_request(
        &self,
        resource: &Resource,
        phase: Phase,
        method: Method,
        pending: &Value,
    ) -> Result<Request> {
        let Declaration { kind, extension, value, .. } = &*resource.declaration;
        let extension = &self.frame.template.extensions[extension.unwrap_or_default()];
        let configuration = self
            .frame
            .configuration(extension)
            .map_err(|error| resource.blame(Stop::evaluation(error)))?;
        let plain = configuration.iter().map(|(key, item)| {
            (key.to_string(), item.member("value").unwrap_or(&Value::Null).to_json())
        });
        let version = value.member("apiVersion").and_then(Value::as_str);
        Ok(Request::Extension {
            phase,
            method,
            provider: extension.name.clone(),
            version: extension.version.clone(),
            config: if configuration.is_empty() { Json::Null } else { plain.collect() },
            resource_type: version
                .map_or_else(|| kind.clone(), |version| format!("{kind}@{version}")),
            properties: pending
                .member("properties")
                .map_or(Ok(Map::new().into()), |body| self.frame.session.export(body))?,
        })
    }
}

impl Owner {
    fn of(plan: &Plan, resource: &Resource) -> Owner {
        Owner {
            label: resource.label().into(),
            declaration: resource.declaration.clone(),
            modules: plan.frame.submission.modules.clone(),
        }
    }

    fn blame(&self, stop: Stop) -> Stop {
        stop.at(format!("resource '{}'", self.label), self.declaration.offset)
            .within(&self.modules)
            .during(Stage::Preflight)
    }

    /// Points `stop` at the very value that the provider refused.
    fn point(&self, session: &Session, stop: Stop, blame: &Blame, call: usize) -> Stop {
        let log = session.log.borrow();
        let mut value =
            log.calls[call].resources.as_ref().map_or(&Json::Null, |items| &items[blame.item]);
        let mut path = Vec::new();
        for step in &blame.path {
            let segment = step
                .parse()
                .ok()
                .filter(|_| value.is_array())
                .map_or_else(|| Segment::Key(step.clone()), Segment::Index);
            value = match &segment {
                Segment::Index(index) => &value[index],
                Segment::Key(key) => &value[key],
            };
            path.push(segment);
        }
        let offset = descend(&self.declaration.value, self.declaration.offset, &path);
        stop.amend(|origin| {
            origin.cause.place = Some(place(
                format!("'{}' of resource '{}'", blame.path.join("."), self.label),
                offset,
            ));
            origin.cause.expression =
                value.as_str().and_then(crate::expression::source).map(String::from);
        })
    }
}
