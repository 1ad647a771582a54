//! Finds what is there now for each prediction, and turns the pairs into changes.

use std::collections::BTreeMap;

use armrepro_arm::id::segments;
use armrepro_arm::name::{fold, same};
use armrepro_arm::{ArmError, Mode, PathPattern, ResourceId, Response, Scope};
use serde_json::Value as Json;

use super::replaced_secrets;
use crate::cause::Stage;
use crate::changes::{self, Change, ChangeType};
use crate::deployment::Deployment;
use crate::expression::{Object, Offset, Value};
use crate::outcome::Diagnostic;
use crate::plan::Resource;
use crate::refusal::{Refusal, Result, Stop};
use crate::services::Services;

const ACCESS_POLICIES: &str = "Microsoft.KeyVault/vaults/accessPolicies";

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) certain: Vec<Change>,
    /// Those whose condition is undecided.
    pub(crate) potential: Vec<Change>,
}

/// A resource as it would be after the deployment.
pub(super) struct Prediction {
    id: ResourceId,
    full_id: String,
    api_version: String,
    after: Json,
    /// The same members, with what is unknown or secret in them still marked so.
    unmasked: Value,
    offset: Offset,
    has_unknown_id: bool,
    has_undecided_condition: bool,
    only_if_not_exists: bool,
}

impl Prediction {
    /// `folded` and `shown` are the resource's pending members, as reads and as the user see them.
    pub(super) fn new(
        services: &Services,
        resource: &Resource,
        folded: Value,
        shown: &Value,
        undecided_condition: Option<&Value>,
    ) -> Result<Prediction> {
        let mut after = Object::default();
        after.insert("apiVersion", resource.api_version.as_str());
        if let Some(condition) = undecided_condition {
            after.insert("condition", condition.clone());
        }
        after.insert("id", resource.full_id.as_str());
        after.insert("name", segments(&resource.name).next_back().unwrap_or_default());
        after.insert("type", resource.id.resource_type());
        for (key, value) in resource.body_with(shown).iter() {
            after.insert(key.clone(), masked(value, same(key, "properties")));
        }
        Ok(Prediction {
            id: resource.id.clone(),
            full_id: resource.full_id.clone(),
            api_version: resource.api_version.clone(),
            after: services.client.export(&after.into())?,
            unmasked: resource.body_with(&folded).into(),
            offset: resource.declaration.offset,
            has_unknown_id: resource.has_unknown_id,
            has_undecided_condition: undecided_condition.is_some(),
            only_if_not_exists: resource.declaration.options.only_if_not_exists,
        })
    }

    /// Whether a listing of its resource group would show it.
    fn is_tracked(&self) -> bool {
        self.id.scope.resource_group().is_some()
            && segments(&self.id.short).count() == 3
            && self.after.get("location").is_some()
    }
}

/// The value with what is marked in it hidden: behind stars where that is `properties` and secret.
fn masked(value: &Value, in_properties: bool) -> Value {
    match value {
        _ if !value.summary().marked && !value.summary().unknown => value.clone(),
        Value::Unknown(residual) if in_properties && residual.extent().secret => "*******".into(),
        Value::Marked(marked) if marked.secret && in_properties => "*******".into(),
        Value::Unknown(residual) => format!("[{residual}]").into(),
        Value::Marked(marked) => format!("[{}]", marked.origin).into(),
        Value::Array(items) => items.iter().map(|item| masked(item, in_properties)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.clone(), masked(member, in_properties)))
            .collect::<Object>()
            .into(),
        _ => value.clone(),
    }
}

pub(super) fn compare(
    services: &Services,
    root: &Deployment,
    predictions: Vec<Prediction>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Changes> {
    let (policies, predictions): (Vec<_>, Vec<_>) =
        predictions.into_iter().partition(|prediction| {
            !prediction.has_unknown_id && same(&prediction.id.resource_type(), ACCESS_POLICIES)
        });
    let tracked = predictions
        .iter()
        .filter(|prediction| prediction.is_tracked())
        .map(|prediction| &prediction.id.scope);
    let mut listed = list_groups(services, tracked.chain([&root.scope]))?;
    let mut predicted = BTreeMap::new();
    for prediction in predictions {
        let (id, has_unknown_id) = (prediction.full_id.clone(), prediction.has_unknown_id);
        if predicted.insert(fold(&id), prediction).is_some() && !has_unknown_id {
            let text = format!(
                "The resource '{id}' is defined multiple times in this deployment. Only the \
                 final state of the resource is shown."
            );
            diagnostics.push(Diagnostic::warning("ResourceDeployedMultipleTimes", Some(&id), text));
        }
    }
    let mut changes = Changes::default();
    for policy in policies {
        changes.certain.extend(apply_policy(services, root, &policy, &mut predicted, &mut listed)?);
    }
    for (key, prediction) in predicted {
        let has_undecided_condition = prediction.has_undecided_condition;
        let change = change(services, root, prediction, listed.remove(&key).is_some())?;
        if has_undecided_condition { &mut changes.potential } else { &mut changes.certain }
            .push(change);
    }
    let own_group = fold(&format!("{}/", root.scope));
    for (key, resource) in listed {
        let is_deleted = root.mode == Mode::Complete && key.starts_with(&own_group);
        let id = resource["id"].as_str().unwrap_or_default().to_string();
        changes.certain.push(changes::unpredicted(
            &id,
            resource,
            if is_deleted { ChangeType::Delete } else { ChangeType::Ignore },
        ));
    }
    Ok(changes)
}

/// The resources of the groups among `scopes`, by folded id.
fn list_groups<'s>(
    services: &Services,
    scopes: impl Iterator<Item = &'s Scope>,
) -> Result<BTreeMap<String, Json>> {
    let groups = scopes.filter(|scope| scope.resource_group().is_some()).map(Scope::to_string);
    let groups: BTreeMap<String, String> = groups.map(|id| (fold(&id), id)).collect();
    let mut listed = BTreeMap::new();
    for group in groups.values() {
        let listing = services.client.look_up(format!("{group}/resources"))?.unwrap_or_default();
        for resource in listing["value"].as_array().into_iter().flatten() {
            listed.insert(fold(resource["id"].as_str().unwrap_or_default()), resource.clone());
        }
    }
    Ok(listed)
}

fn change(
    services: &Services,
    root: &Deployment,
    prediction: Prediction,
    is_listed: bool,
) -> Result<Change> {
    let id = &prediction.full_id;
    if prediction.has_unknown_id {
        return Ok(unsupported(id, unidentifiable(services, &prediction)));
    }
    let before = match is_listed || !prediction.is_tracked() {
        true => fetch(services, root, id, &prediction.api_version)?,
        false => Fetched::Absent,
    };
    if let Fetched::Present(read) = &before {
        replaced_secrets::note(
            &mut services.secrets.borrow_mut(),
            &read.body,
            &prediction.unmasked,
        );
    }
    Ok(match before {
        Fetched::Unreadable(reason) => unsupported(id, reason),
        Fetched::Present(read) if prediction.only_if_not_exists => {
            let mut before = read.body;
            before["apiVersion"] = prediction.api_version.into();
            changes::unpredicted(id, before, ChangeType::Ignore)
        }
        Fetched::Present(read) => {
            let after = adjust(prediction.after, &read);
            changes::compare(id, Some(read.body), after)
        }
        Fetched::Absent => changes::compare(id, None, prediction.after),
    })
}

/// Applies to a prediction what the world says of its type: what cannot be compared, and what Azure assumes.
fn adjust(mut after: Json, read: &Response) -> Json {
    for pattern in read.write_only.iter().filter_map(|pattern| pattern.parse::<PathPattern>().ok())
    {
        pattern.edit(&mut after, |object, key, _| drop(object.shift_remove(key)));
    }
    for (pattern, value) in &read.assumed {
        let Ok(pattern) = pattern.parse::<PathPattern>() else { continue };
        pattern.edit(&mut after, |object, key, _| {
            if object.get(key).is_none_or(Json::is_null) {
                object.insert(key.into(), value.clone());
            }
        });
    }
    after
}

enum Fetched {
    Present(Box<Response>),
    Absent,
    /// The type has no `GET`.
    Unreadable(String),
}

fn fetch(services: &Services, root: &Deployment, id: &str, api_version: &str) -> Result<Fetched> {
    let is_kept_by_arm = ResourceId::parse(id).is_some_and(|id| id.is_kept_by_arm());
    if let Some(group) =
        is_kept_by_arm.then(|| services.client.look_up(id.into())).transpose()?.flatten()
    {
        return Ok(Fetched::Present(Response::new(200, group).into()));
    }
    let answer = services.client.get(id, api_version)?;
    let error = || ArmError::from_json(&answer.response.body);
    match answer.response.status {
        200 if answer.response.body.is_object() => Ok(Fetched::Present(answer.response.into())),
        404 => Ok(Fetched::Absent),
        405 => Ok(Fetched::Unreadable(error().message)),
        _ => {
            let text = format!(
                "The request to predict template deployment changes to scope '{}' has failed due \
                 to a resource error. See details for more information.",
                root.scope
            );
            let target = Some(format!("{id}?api-version={api_version}"));
            let detail =
                Stop::from(error()).during(Stage::Preflight).on_call(answer.call).refusal()?;
            Err(Refusal::gather(
                ArmError { target, ..ArmError::new("DeploymentWhatIfResourceError", text) },
                vec![detail],
            )
            .into())
        }
    }
}

/// Applies an access policy operation to its vault's prediction; a change comes back only if it cannot be.
fn apply_policy(
    services: &Services,
    root: &Deployment,
    policy: &Prediction,
    predicted: &mut BTreeMap<String, Prediction>,
    listed: &mut BTreeMap<String, Json>,
) -> Result<Option<Change>> {
    let Some(id) = policy.id.parent() else { return Ok(None) };
    let full_id = id.to_string();
    let key = fold(&full_id);
    if !predicted.contains_key(&key)
        && let Fetched::Present(read) = fetch(services, root, &full_id, &policy.api_version)?
    {
        let mut after = read.body;
        after["apiVersion"] = policy.api_version.as_str().into();
        after["properties"]
            .as_object_mut()
            .map(|properties| properties.shift_remove("provisioningState"));
        listed.insert(key.clone(), after.clone());
        let (full_id, api_version) = (full_id.clone(), policy.api_version.clone());
        predicted.insert(
            key.clone(),
            Prediction { id, full_id, api_version, after, unmasked: Value::Null, ..*policy },
        );
    }
    let reason = match predicted.get_mut(&key) {
        Some(vault) => {
            let operation = policy.after["name"].as_str().unwrap_or_default();
            (!changes::apply_access_policies(&mut vault.after, operation, &policy.after))
                .then(|| unidentifiable(services, policy))
        }
        None => Some(format!(
            "Failed to perform 'read' on resource(s) of type '{ACCESS_POLICIES}', because the \
             parent resource '{full_id}' could not be found."
        )),
    };
    Ok(reason.map(|reason| unsupported(&policy.full_id, reason)))
}

fn unsupported(id: &str, reason: String) -> Change {
    Change { unsupported_reason: Some(reason), ..Change::new(id, ChangeType::Unsupported) }
}

fn unidentifiable(services: &Services, prediction: &Prediction) -> String {
    let (line, column) = services.sources.line_and_column(prediction.offset);
    format!(
        "Changes to the resource declared at 'properties.template.resources' on line {line} and \
         column {column} cannot be analyzed because its resource ID or API version cannot be \
         calculated until the deployment is under way. Please see \
         https://aka.ms/WhatIfUnidentifiableResource for more guidance."
    )
}
