//! Deployment stacks: which resources one manages, and what becomes of those that leave it.
//!
//! A stack is a deployment with a memory. The world keeps it in the shape in which a `GET` shows it.

use std::collections::BTreeMap;
use std::sync::Arc;

use armrepro_arm::name::{self, fold, same};
use armrepro_arm::resource_type::{DEPLOYMENTS, MANAGEMENT_GROUPS, RESOURCE_GROUPS};
use armrepro_arm::{
    ArmError, DEFAULT_LOCATION, DeploymentRecord, Fault, ProvisioningOperation, Request, Scope,
    StackAccess, Time, id,
};
use serde_json::{Map, Value as Json, json};

use crate::guids;
use crate::refusal::{Halt, Refusal};
use crate::request::DeploymentRequest;
use crate::scheduler::{RootEnding, delete_all};
use crate::services::Services;
use crate::stack_settings::{DenyMode, Stack, Unmanage, WithoutDeleteSupport};

/// Resource ids by their folded form, and so in order and each once.
type Ids = BTreeMap<String, String>;

/// The request, under the name that its stack gives to a deployment that starts at `now`.
pub(crate) fn named(request: &DeploymentRequest, now: Time) -> DeploymentRequest {
    let mut request = request.clone();
    if let Some(stack) = &request.stack {
        let start: String = stack.name.chars().take(40).collect();
        let unique = guids::derived_from(&format!("{}/{}", stack.id(), now.0));
        request.name = format!("{start}-{}{}", now.timestamp().strftime("%y%m%d%H"), &unique[..5]);
    }
    request
}

/// Files the request's stack as it is while its deployment, which has the record `root`, runs.
pub(crate) fn begin(
    services: &Services,
    request: &DeploymentRequest,
    root: &DeploymentRecord,
) -> Result<(), Fault> {
    let Some(stack) = &request.stack else { return Ok(()) };
    let before = access(services, stack, StackAccess::Read)?;
    let mut shown = request
        .envelope()
        .iter()
        .map(|(key, it)| (key.to_string(), it.to_json()))
        .collect::<Map<_, _>>();
    if stack.scope.resource_group().is_none() {
        shown.entry("location").or_insert(DEFAULT_LOCATION.into());
    }
    let mut shown = Json::from(shown);
    shown["properties"] = json!({
        "actionOnUnmanage": stack.action_on_unmanage,
        "denySettings": stack.deny_settings,
        "parameters": given_parameters(request, root),
        "resources": before["properties"].get("resources").unwrap_or(&json!([])),
        "provisioningState": "initializing",
        "detachedResources": [],
        "deletedResources": [],
        "failedResources": [],
        "correlationId": root.correlation_id,
    });
    if stack.scope != request.scope {
        shown["properties"]["deploymentScope"] = request.scope.to_string().into();
    }
    (shown["id"], shown["type"], shown["name"]) =
        (json!(stack.id()), json!(Stack::TYPE), json!(stack.name));
    access(services, stack, StackAccess::Write(shown)).map(drop)
}

/// Brings the stack up to date once its deployment has ended. `records` has the root's first.
///
/// Resources leave a stack only after a deployment that succeeded.
pub(crate) fn conclude(
    services: &Services,
    stack: &Stack,
    records: &[Arc<DeploymentRecord>],
    ending: RootEnding,
) -> Result<RootEnding, Halt> {
    let mut shown = access(services, stack, StackAccess::Read)?;
    let (root, mut managed) = (&records[0], written(records));
    let mut leaving = managed_by(&shown);
    leaving.retain(|key, _| !managed.contains_key(key));
    let properties = &mut shown["properties"];
    let ending = match ending {
        Ok(outputs) => {
            if let Some(outputs) = &outputs {
                properties["outputs"] = outputs.clone().into();
            }
            let failure = release(services, stack, &mut leaving, properties)?;
            failure.map_or(Ok(outputs), Err)
        }
        Err(refusal) => {
            let text =
                format!("One or more resources could not be deployed. {}", correlation(properties));
            Err(Refusal::gather(
                ArmError::new("DeploymentStackDeploymentFailed", text),
                vec![refusal],
            ))
        }
    };
    managed.append(&mut leaving);
    properties["deploymentId"] = root.id.as_str().into();
    let seconds = services.client.now().seconds() - root.started.seconds();
    properties["duration"] = format!("PT{seconds}S").into();
    properties["resources"] = managed.values().map(|id| managed_resource(stack, id)).collect();
    end(services, stack, shown, ending.as_ref().err())?;
    Ok(ending)
}

/// Deletes the stack, unless one of its resources cannot be deleted. One that is absent counts as deleted.
pub(crate) fn delete(services: &Services, stack: &Stack) -> Result<RootEnding, Halt> {
    let mut shown = access(services, stack, StackAccess::Read)?;
    if shown.is_null() {
        return Ok(Ok(None));
    }
    shown["properties"]["provisioningState"] = "deleting".into();
    access(services, stack, StackAccess::Write(shown.clone()))?;
    let mut leaving = managed_by(&shown);
    let Some(failure) = release(services, stack, &mut leaving, &mut shown["properties"])? else {
        access(services, stack, StackAccess::Remove)?;
        return Ok(Ok(None));
    };
    if let Some(resources) = shown["properties"]["resources"].as_array_mut() {
        resources.retain(|it| it["id"].as_str().is_some_and(|id| leaving.contains_key(&fold(id))));
    }
    end(services, stack, shown, Some(&failure))?;
    Ok(Err(failure))
}

/// Detaches or deletes each of `leaving`, and lists it so in `properties`. What cannot be deleted stays in `leaving`.
fn release(
    services: &Services,
    stack: &Stack,
    leaving: &mut Ids,
    properties: &mut Json,
) -> Result<Option<Refusal>, Halt> {
    let action = stack.action_on_unmanage;
    let is_deleted = |id: &String| {
        Unmanage::Delete
            == match id::resource_type(id) {
                kind if same(&kind, RESOURCE_GROUPS) => action.resource_groups,
                kind if same(&kind, MANAGEMENT_GROUPS) => action.management_groups,
                _ => action.resources,
            }
    };
    let (mut deleted, mut detached): (Vec<_>, Vec<_>) =
        std::mem::take(leaving).into_values().partition(is_deleted);
    let (mut failed, mut origins) = (Vec::new(), Vec::new());
    for (id, refusal) in delete_all(services, &deleted)? {
        deleted.retain(|other| *other != id);
        let call = refusal.origins.first().and_then(|origin| origin.call);
        let has_no_delete =
            call.is_some_and(|call| services.client.transcript().calls[call].status == 405);
        if has_no_delete && action.resources_without_delete_support == WithoutDeleteSupport::Detach
        {
            detached.push(id);
            continue;
        }
        let text = "Resource could not be deleted. Resource is still present in stack.";
        let error =
            ArmError { details: vec![refusal.error], ..ArmError::new("DeletionFailed", text) };
        failed.push(json!({"id": id, "error": error}));
        origins.extend(refusal.origins);
        leaving.insert(fold(&id), id);
    }
    for (key, ids) in [("deletedResources", deleted), ("detachedResources", detached)] {
        properties[key] = ids.iter().map(|id| json!({"id": id})).collect();
    }
    properties["failedResources"] = failed.into();
    Ok((!leaving.is_empty()).then(|| Refusal { error: deletion_failed(properties), origins }))
}

fn deletion_failed(properties: &Json) -> ArmError {
    const CODE: &str = "DeploymentStackDeleteResourcesFailed";
    let detail = "An error occurred while deleting resources. These resources are still present in \
        the stack but can be deleted manually. Please see the FailedResources property for specific \
        error information. Deletion failures that are known limitations are documented here: \
        https://aka.ms/DeploymentStacksKnownLimitations";
    let text = format!("One or more resources could not be deleted. {}", correlation(properties));
    ArmError { details: vec![ArmError::new(CODE, detail)], ..ArmError::new(CODE, text) }
}

fn correlation(properties: &Json) -> String {
    format!("Correlation id: '{}'.", properties["correlationId"].as_str().unwrap_or_default())
}

/// Files the stack in its final state.
fn end(
    services: &Services,
    stack: &Stack,
    mut shown: Json,
    failure: Option<&Refusal>,
) -> Result<(), Fault> {
    shown["properties"]["provisioningState"] = failure.map_or("succeeded", |_| "failed").into();
    if let Some(failure) = failure {
        shown["properties"]["error"] = json!(failure.error);
    }
    access(services, stack, StackAccess::Write(shown)).map(drop)
}

/// Reads, writes or removes the stack. One that is not there reads as null.
fn access(services: &Services, stack: &Stack, access: StackAccess) -> Result<Json, Fault> {
    let response = services.client.ask(Request::Stack { id: stack.id(), access })?.response;
    Ok(if response.status == 200 { response.body } else { Json::Null })
}

fn managed_by(shown: &Json) -> Ids {
    let resources = shown["properties"]["resources"].as_array().into_iter().flatten();
    resources.filter_map(|it| it["id"].as_str()).map(|id| (fold(id), id.into())).collect()
}

/// The Azure resources that the deployments wrote. What they only read is never managed.
fn written(records: &[Arc<DeploymentRecord>]) -> Ids {
    (records.iter().flat_map(|record| &record.operations))
        .filter(|it| {
            it.provisioning_operation == ProvisioningOperation::Create && it.error.is_none()
        })
        .filter_map(|operation| operation.target_resource.as_ref())
        .filter(|target| !target.id.is_empty() && !same(&target.resource_type, DEPLOYMENTS))
        .map(|target| (fold(&target.id), target.id.clone()))
        .collect()
}

/// An entry of `resources`. A stack can deny nothing outside its own scope.
fn managed_resource(stack: &Stack, id: &str) -> Json {
    let is_within = matches!(stack.scope, Scope::ManagementGroup(_))
        || id::is_within(id, &stack.scope.to_string());
    let deny_status = match stack.deny_settings.mode {
        mode if is_within || mode == DenyMode::None => json!(mode),
        _ => json!("inapplicable"),
    };
    json!({"status": "managed", "denyStatus": deny_status, "id": id})
}

/// The parameters that came with the request, each with its type in lower case. A secure one is blank.
fn given_parameters(request: &DeploymentRequest, root: &DeploymentRecord) -> Map<String, Json> {
    let bound = root.request.get("parameters").unwrap_or(&Json::Null);
    let show = |name: &str| {
        let bound = name::member(bound, name)?;
        let kind = bound["type"].as_str().unwrap_or_default().to_lowercase();
        let value = match &*kind {
            "securestring" => json!(""),
            "secureobject" => json!({}),
            _ => bound["value"].clone(),
        };
        Some((name.into(), json!({"value": value, "type": kind})))
    };
    let properties = request.properties();
    let given = properties.member("parameters").and_then(|given| given.as_object());
    given.iter().flat_map(|given| given.iter()).filter_map(|(name, _)| show(name)).collect()
}
