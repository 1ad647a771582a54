//! Finds what is there now for each prediction, and turns the pairs into changes.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::changes;
use crate::ids::{ResourceId, segments};
use crate::plan::Resource;
use crate::refusal::{Refusal, Result, Stop};
use crate::session::Session;
use crate::submission::Submission;
use crate::value::{Object, Offset, Value, fold, same};
use crate::{ArmError, Mode, Phase, Scope, Stage};

const ACCESS_POLICIES: &str = "Microsoft.KeyVault/vaults/accessPolicies";

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) certain: Vec<Json>,
    /// Those whose condition is undecided.
    pub(crate) potential: Vec<Json>,
}

/// A resource as it would be after the deployment.
pub(super) struct Prediction {
    id: ResourceId,
    full_id: String,
    api_version: String,
    after: Json,
    offset: Offset,
    is_obscure: bool,
    is_doubtful: bool,
    only_if_not_exists: bool,
}

impl Prediction {
    pub(super) fn new(
        session: &Session,
        resource: &Resource,
        pending: &Value,
        doubt: Option<&Value>,
    ) -> Result<Prediction> {
        let mut after = Object::default();
        after.insert("apiVersion", resource.api_version.as_str());
        doubt.into_iter().for_each(|condition| drop(after.insert("condition", condition.clone())));
        after.insert("id", resource.full_id.as_str());
        after.insert("name", segments(&resource.name).next_back().unwrap_or_default());
        after.insert("type", resource.id.kind());
        for (key, value) in resource.body_with(pending).iter() {
            after.insert(key.clone(), masked(value, same(key, "properties")));
        }
        Ok(Prediction {
            id: resource.id.clone(),
            full_id: resource.full_id.clone(),
            api_version: resource.api_version.clone(),
            after: session.export(&after.into())?,
            offset: resource.declaration.offset,
            is_obscure: resource.is_obscure,
            is_doubtful: doubt.is_some(),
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
    session: &Session,
    root: &Submission,
    predictions: Vec<Prediction>,
) -> Result<Changes> {
    let (policies, predictions): (Vec<_>, Vec<_>) =
        predictions.into_iter().partition(|prediction| {
            !prediction.is_obscure && same(&prediction.id.kind(), ACCESS_POLICIES)
        });
    let tracked = predictions
        .iter()
        .filter(|prediction| prediction.is_tracked())
        .map(|prediction| &prediction.id.scope);
    let mut listed = list_groups(session, tracked.chain([&root.scope]))?;
    let mut predicted = BTreeMap::new();
    for prediction in predictions {
        let (id, is_obscure) = (prediction.full_id.clone(), prediction.is_obscure);
        if predicted.insert(fold(&id).into_owned(), prediction).is_some() && !is_obscure {
            let text = format!(
                "The resource '{id}' is defined multiple times in this deployment. Only the \
                 final state of the resource is shown."
            );
            session.warn("ResourceDeployedMultipleTimes", Some(&id), text);
        }
    }
    let mut changes = Changes::default();
    for policy in policies {
        changes.certain.extend(apply_policy(session, root, &policy, &mut predicted, &mut listed)?);
    }
    for (key, prediction) in predicted {
        let is_doubtful = prediction.is_doubtful;
        let change = change(session, root, prediction, listed.remove(&key).is_some())?;
        if is_doubtful { &mut changes.potential } else { &mut changes.certain }.push(change);
    }
    let own_group = fold(&format!("{}/", root.scope)).into_owned();
    for (key, resource) in listed {
        let is_deleted = root.mode == Mode::Complete && key.starts_with(&own_group);
        let id = resource["id"].as_str().unwrap_or_default().to_string();
        changes.certain.push(changes::unpredicted(
            &id,
            resource,
            if is_deleted { "Delete" } else { "Ignore" },
        ));
    }
    Ok(changes)
}

/// The resources of the groups among `scopes`, by folded id.
fn list_groups<'s>(
    session: &Session,
    scopes: impl Iterator<Item = &'s Scope>,
) -> Result<BTreeMap<String, Json>> {
    let groups = scopes.filter(|scope| scope.resource_group().is_some()).map(Scope::to_string);
    let groups: BTreeMap<String, String> = groups.map(|id| (fold(&id).into_owned(), id)).collect();
    let mut listed = BTreeMap::new();
    for group in groups.values() {
        let listing = session.look_up(format!("{group}/resources"))?.unwrap_or_default();
        for resource in listing["value"].as_array().into_iter().flatten() {
            listed.insert(
                fold(resource["id"].as_str().unwrap_or_default()).into_owned(),
                resource.clone(),
            );
        }
    }
    Ok(listed)
}

fn change(
    session: &Session,
    root: &Submission,
    prediction: Prediction,
    is_listed: bool,
) -> Result<Json> {
    let id = &prediction.full_id;
    if prediction.is_obscure {
        return Ok(unsupported(id, unidentifiable(session, &prediction)));
    }
    let before = match is_listed || !prediction.is_tracked() {
        true => fetch(session, root, id, &prediction.api_version)?,
        false => Fetched::Absent,
    };
    Ok(match before {
        Fetched::Unreadable(reason) => unsupported(id, reason),
        Fetched::Present(mut before) if prediction.only_if_not_exists => {
            before["apiVersion"] = prediction.api_version.into();
            changes::unpredicted(id, before, "Ignore")
        }
        Fetched::Present(before) => changes::compare(id, Some(before), prediction.after),
        Fetched::Absent => changes::compare(id, None, prediction.after),
    })
}

enum Fetched {
    Present(Json),
    Absent,
    /// The type has no `GET`.
    Unreadable(String),
}

fn fetch(session: &Session, root: &Submission, id: &str, api_version: &str) -> Result<Fetched> {
    let is_arms_own = ResourceId::parse(id).is_some_and(|id| id.is_arms_own());
    if let Some(group) = is_arms_own.then(|| session.look_up(id.into())).transpose()?.flatten() {
        return Ok(Fetched::Present(group));
    }
    let answer = session.get(Phase::Preflight, id, api_version)?;
    let error = || ArmError::from_json(&answer.response.body);
    match answer.response.status {
        200 if answer.response.body.is_object() => Ok(Fetched::Present(answer.response.body)),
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
    session: &Session,
    root: &Submission,
    policy: &Prediction,
    predicted: &mut BTreeMap<String, Prediction>,
    listed: &mut BTreeMap<String, Json>,
) -> Result<Option<Json>> {
    let Some(id) = policy.id.parent() else { return Ok(None) };
    let full_id = id.full();
    let key = fold(&full_id).into_owned();
    if !predicted.contains_key(&key)
        && let Fetched::Present(mut after) = fetch(session, root, &full_id, &policy.api_version)?
    {
        after["apiVersion"] = policy.api_version.as_str().into();
        after["properties"]
            .as_object_mut()
            .map(|properties| properties.shift_remove("provisioningState"));
        listed.insert(key.clone(), after.clone());
        let (full_id, api_version) = (full_id.clone(), policy.api_version.clone());
        predicted.insert(key.clone(), Prediction { id, full_id, api_version, after, ..*policy });
    }
    let reason = match predicted.get_mut(&key) {
        Some(vault) => {
            let operation = policy.after["name"].as_str().unwrap_or_default();
            (!changes::apply_access_policies(&mut vault.after, operation, &policy.after))
                .then(|| unidentifiable(session, policy))
        }
        None => Some(format!(
            "Failed to perform 'read' on resource(s) of type '{ACCESS_POLICIES}', because the \
             parent resource '{full_id}' could not be found."
        )),
    };
    Ok(reason.map(|reason| unsupported(&policy.full_id, reason)))
}

fn unsupported(id: &str, reason: String) -> Json {
    json!({ "resourceId": id, "changeType": "Unsupported", "unsupportedReason": reason })
}

fn unidentifiable(session: &Session, prediction: &Prediction) -> String {
    let (line, column) = session.position(prediction.offset);
    format!(
        "Changes to the resource declared at 'properties.template.resources' on line {line} and \
         column {column} cannot be analyzed because its resource ID or API version cannot be \
         calculated until the deployment is under way. Please see \
         https://aka.ms/WhatIfUnidentifiableResource for more guidance."
    )
}
