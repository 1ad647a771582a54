//! One deployment: create, validate, what-if, show, operations, cancel, export and delete.

use armrepro_arm::name::same;
use armrepro_arm::resource_type::{DEPLOYMENTS, is_at_least};
use armrepro_arm::{DeploymentRecord, Scope};
use armrepro_engine::{Document, Operation, Outcome};
use serde_json::{Value as Json, json};

use super::Api;
use super::lists::page;
use super::polling::{STATUS, operation_results, pointing};
use crate::emulator::{Ticket, completed, template_hash};
use crate::message::{Incoming, Reply, RouteResult};
use crate::work::ClientWork;

/// The API version from which a validation shows its warnings. A recording of 2021-04-01 has none.
const FIRST_WITH_DIAGNOSTICS: &str = "2024-07-01";

impl Api {
    pub(super) fn deployment(
        &mut self,
        incoming: &Incoming,
        scope: &Scope,
        name: &str,
        rest: &[String],
    ) -> RouteResult {
        let id = &format!("{scope}/providers/{DEPLOYMENTS}/{name}");
        let work = |operation| ClientWork::deployment(incoming, operation, scope, name);
        let rest: Vec<String> = rest.iter().map(|segment| segment.to_lowercase()).collect();
        match (&*incoming.method, &Vec::from_iter(rest.iter().map(String::as_str))[..]) {
            ("PUT", []) => self.create(incoming, id, work(Operation::Deploy)?),
            ("POST", ["validate"]) => {
                self.validate(incoming, work(Operation::Validate)?).map(Reply::ok)
            }
            ("POST", ["whatif"]) => self.what_if(incoming, work(Operation::WhatIf)?),
            ("POST", ["cancel"]) if self.emulator.cancel(id) => Ok(Reply::empty(204)),
            ("POST", ["cancel"]) => {
                let state =
                    self.show(incoming, scope, id)?["properties"]["provisioningState"].take();
                let state = state.as_str().unwrap_or_default();
                let message =
                    format!("The deployment '{name}' cannot be cancelled: its state is '{state}'.");
                Err(Reply::in_own_words(409, "DeploymentCannotBeCancelled", &message))
            }
            ("GET", []) => self.show(incoming, scope, id).map(Reply::ok),
            ("HEAD", []) => self.show(incoming, scope, id).map(|_| Reply::empty(204)),
            ("GET", ["operationstatuses", token]) => {
                // The record outlives the result that was kept for this one operation.
                self.poll(token).or_else(|_| {
                    let properties = &self.show(incoming, scope, id)?["properties"];
                    Ok(Reply::ok(json!({"status": properties["provisioningState"], "error": properties["error"]})))
                })
            }
            ("GET", ["operations"]) => page(incoming, id, self.operations(incoming, scope, id)?),
            ("GET", ["operations", wanted]) => {
                let is_wanted =
                    |it: &Json| it["operationId"].as_str().is_some_and(|it| same(it, wanted));
                let found = self.operations(incoming, scope, id)?.into_iter().find(is_wanted);
                let message = format!("The deployment '{name}' has no operation '{wanted}'.");
                found.map(Reply::ok).ok_or_else(|| {
                    Reply::in_own_words(404, "DeploymentOperationNotFound", &message)
                })
            }
            ("POST", ["exporttemplate"]) => {
                self.show(incoming, scope, id).and_then(|_| self.export(id))
            }
            ("DELETE", []) if self.show(incoming, scope, id).is_err() => Ok(Reply::empty(204)),
            ("DELETE", []) => {
                self.emulator.cloud().forget_deployments(std::slice::from_ref(id));
                Ok(self.defer(incoming, &operation_results(scope), Reply::empty(204)))
            }
            _ => Err(incoming.not_served()),
        }
    }

    fn create(&mut self, incoming: &Incoming, id: &str, work: ClientWork) -> RouteResult {
        let status = if self.emulator.look_up(id).is_some() { 200 } else { 201 };
        let token = self.new_token();
        let record = self
            .emulator
            .accept(work, Ticket { token, id: id.into() })?
            .map_err(|it| refusal(&it))?;
        let mut shown = as_received(&record);
        shown["properties"]["provisioningState"] = "Accepted".into();
        Ok(pointing(
            Reply::new(status, shown),
            STATUS,
            incoming,
            &format!("{id}/operationStatuses/{token}"),
        ))
    }

    /// The deployment as it would start, with its `validatedResources`.
    pub(super) fn validate(&mut self, incoming: &Incoming, work: ClientWork) -> RouteResult<Json> {
        let (work, outcome) = self.emulator.run(work)?;
        let record = outcome.validation.as_ref().ok_or_else(|| refusal(&outcome))?;
        let mut shown = as_received(&completed(record, &work));
        if let Some(properties) = shown["properties"].as_object_mut() {
            let resources = properties.shift_remove("outputResources");
            properties.insert("validatedResources".into(), resources.into());
            if !outcome.diagnostics.is_empty()
                && is_at_least(&incoming.api_version(), FIRST_WITH_DIAGNOSTICS)
            {
                properties.insert("diagnostics".into(), json!(outcome.diagnostics));
            }
        }
        Ok(shown)
    }

    fn what_if(&mut self, incoming: &Incoming, work: ClientWork) -> RouteResult {
        self.emulator.run_around(&work.request.scope.to_string());
        let (work, outcome) = self.emulator.run(work)?;
        let result = match &outcome.error {
            // ARM finds what is wrong with the template only in the background.
            Some(error) if refusal(&outcome).status == 400 => {
                json!({"status": "Failed", "error": error})
            }
            Some(_) => return Err(refusal(&outcome)),
            None => json!({"status": "Succeeded", "properties": prediction(&work, &outcome)}),
        };
        Ok(self.defer(incoming, &operation_results(&work.request.scope), Reply::ok(result)))
    }

    fn show(&mut self, incoming: &Incoming, scope: &Scope, id: &str) -> RouteResult<Json> {
        self.emulator.run_around(&scope.to_string());
        self.read(incoming, id)
    }

    /// The newest first, as in Azure. A deployment that mocks declare has none.
    fn operations(
        &mut self,
        incoming: &Incoming,
        scope: &Scope,
        id: &str,
    ) -> RouteResult<Vec<Json>> {
        self.show(incoming, scope, id)?;
        let operations =
            self.emulator.cloud().deployment(id).map(|record| record.operations_to_json());
        Ok(operations.into_iter().flatten().rev().collect())
    }

    pub(super) fn export(&self, id: &str) -> RouteResult {
        let text = self.emulator.cloud().deployment(id).and_then(|record| record.template.clone());
        let template = text.and_then(|text| Document::parse("", text).ok());
        let template = template.ok_or_else(|| {
            Reply::unsupported("the export of a template that no client sent to this server")
        })?;
        Ok(Reply::ok(json!({"template": template.to_json()})))
    }
}

pub(super) fn calculate_hash(incoming: &Incoming) -> RouteResult {
    let template = Document::parse("", incoming.text()?).map_err(Reply::unreadable)?.to_json();
    Ok(Reply::ok(
        json!({"minifiedTemplate": template.to_string(), "templateHash": template_hash(&template)}),
    ))
}

/// The reply to a request that the engine refused.
pub(super) fn refusal(outcome: &Outcome) -> Reply {
    let error = outcome.error.clone().unwrap_or_default();
    Reply::of_error(error.status_of_refusal(), &error)
}

/// A deployment as ARM shows it before it is stored, which is when a null parameter still has a `value`.
fn as_received(record: &DeploymentRecord) -> Json {
    let mut shown = record.to_json();
    let parameters = shown["properties"].get_mut("parameters").and_then(Json::as_object_mut);
    for parameter in parameters.into_iter().flat_map(|all| all.values_mut()) {
        if parameter["type"].as_str().is_some_and(|kind| !kind.starts_with("Secure")) {
            parameter["value"] = parameter["value"].take();
        }
    }
    shown
}

fn prediction(work: &ClientWork, outcome: &Outcome) -> Json {
    let correlation = format!("{:x}", md5::compute(work.start.0.to_le_bytes()));
    let mut properties = json!({"correlationId": correlation, "changes": outcome.changes});
    if !outcome.potential_changes.is_empty() {
        properties["potentialChanges"] = json!(outcome.potential_changes);
    }
    if work.options["whatIfSettings"]["resultFormat"]
        .as_str()
        .is_some_and(|it| same(it, "ResourceIdOnly"))
    {
        let lists = properties.as_object_mut().into_iter().flat_map(|all| all.values_mut());
        for change in lists.filter_map(Json::as_array_mut).flatten().filter_map(Json::as_object_mut)
        {
            change.retain(|key, _| !matches!(&**key, "before" | "after" | "delta"));
            if matches!(change["changeType"].as_str(), Some("Modify" | "NoChange")) {
                change["changeType"] = "Deploy".into();
            }
        }
    }
    if !outcome.diagnostics.is_empty() {
        properties["diagnostics"] = json!(outcome.diagnostics);
    }
    properties
}
