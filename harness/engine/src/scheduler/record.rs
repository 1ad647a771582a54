//! Writes ARM's record of a deployment: as it starts, for each job, and as it ends.

use std::rc::Rc;

use armrepro_arm::name::{fold, same};
use armrepro_arm::{
    Completion, Dependency, DeploymentOperation, DeploymentRecord, Fault, LazyObject,
    ProvisioningOperation, TargetResource, Time, UsedProvider, UsedType, id, resource_type,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value as Json, json};

use super::outputs::EVALUATION_FAILED;
use super::running::{Outputs, Running, Work};
use crate::client::Client;
use crate::deployment::Deployment;
use crate::expression::{Object, Value};
use crate::frame::Frame;
use crate::guids;
use crate::message::{message, see};
use crate::outcome::Diagnostic;
use crate::plan::{Node, camel_case};
use crate::plans::{Plans, Validated};
use crate::refusal::{Refusal, Result, Stop};
use crate::services::Services;
use crate::validation::validate_each;

/// How long ARM lets a deployment run, as its message about an active one tells.
const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Refuses a deployment if another with the same id is still running.
pub(super) fn check_not_active(client: &Client, deployment_id: &str) -> Result<()> {
    let earlier = client.look_up(deployment_id.into())?.unwrap_or_default();
    if earlier["properties"]["provisioningState"] != "Running" {
        return Ok(());
    }
    let answer = client.admit(deployment_id, json!({"starting": true}))?;
    if answer.response.body["replace"] == true {
        return Ok(());
    }
    let started = earlier["properties"]["timestamp"].as_str().and_then(|time| time.parse().ok());
    let started: Timestamp = started.unwrap_or_default();
    let shown = |time: Timestamp| time.strftime("%-m/%-d/%Y %-I:%M:%S %p");
    let text = message!(
        "Unable to edit or replace deployment '{}': previous deployment from '{}' is still active \
         (expiration time is '{}').",
        id::name(deployment_id),
        shown(started),
        shown(started.saturating_add(LIFETIME).unwrap_or(started))
    );
    Err(Stop::new("DeploymentActive", see(text, "arm-deploy-resources")).on_call(answer.call))
}

/// The record of a deployment that is starting.
pub(super) fn begin(validated: &Validated) -> Result<DeploymentRecord, Fault> {
    let frame = &validated.plan.frame;
    let client = &frame.services.client;
    Ok(DeploymentRecord {
        id: frame.deployment.id.clone(),
        envelope: export(client, &frame.deployment.envelope)?,
        request: repeated_request(frame)?,
        correlation_id: guids::derived_from(&frame.deployment.id),
        started: client.now(),
        providers: providers(validated),
        dependencies: dependencies(validated)?,
        operations: Vec::new(),
        template: None,
        completion: None,
    })
}

/// Validates a deployment, and gives the record that ARM answers with. Its output resources are those that were validated.
pub(crate) fn of_validation(
    services: &Rc<Services>,
    deployment: Deployment,
) -> Result<(DeploymentRecord, Vec<Diagnostic>)> {
    let mut output_resources = Vec::new();
    let (root, diagnostics) =
        validate_each(services, &Plans::default(), deployment, &mut |plan| {
            let written = plan.resources.iter().filter(|it| it.is_written() && !it.is_extension());
            output_resources.extend(written.map(|resource| resource.full_id.clone()));
        })?;
    let completion =
        Completion { time: services.client.now(), output_resources, ..Completion::default() };
    Ok((DeploymentRecord { completion: Some(completion), ..begin(&root)? }, diagnostics))
}

/// The operation of a job that is starting.
pub(super) fn operation(running: &Running, work: &Work, now: Time) -> DeploymentOperation {
    let Validated { plan, graph, .. } = &*running.validated;
    let (provisioning_operation, target) = match work {
        Work::Node(node) => {
            let node = graph.node(plan, *node);
            let kind = match node {
                Node::Resource(resource) if resource.is_written() => ProvisioningOperation::Create,
                Node::Read(read) if read.action.is_some() => ProvisioningOperation::Action,
                _ => ProvisioningOperation::Read,
            };
            (kind, target_resource(node))
        }
        Work::Delete(id) => {
            let (resource_type, resource_name) = (id::resource_type(id), id::name(id).into());
            let target = TargetResource {
                id: id.clone(),
                resource_type,
                resource_name,
                ..Default::default()
            };
            (ProvisioningOperation::Delete, target)
        }
    };
    DeploymentOperation {
        provisioning_operation,
        target_resource: Some(target),
        started: now,
        ended: None,
        status_code: None,
        error: None,
    }
}

/// Ends `record` with the deployment's `result`. `written` has the ids of all that it wrote.
pub(super) fn complete(
    record: &mut DeploymentRecord,
    client: &Client,
    written: &[String],
    result: &Result<Outputs, Refusal>,
) -> Result<(), Fault> {
    let error = result.as_ref().err().map(|refusal| refusal.error.clone());
    if error.as_ref().is_none_or(|error| error.code.as_deref() == Some(EVALUATION_FAILED)) {
        record.operations.push(DeploymentOperation {
            provisioning_operation: ProvisioningOperation::EvaluateDeploymentOutput,
            target_resource: None,
            started: client.now(),
            ended: Some(client.now()),
            status_code: None,
            error: error.clone(),
        });
    }
    let shown = result.as_ref().ok().and_then(|outputs| outputs.shown.as_ref());
    let mut output_resources = written.to_vec();
    output_resources.sort_by_cached_key(|id| fold(id));
    output_resources.dedup_by(|one, other| same(one, other));
    let outputs = shown.map(|shown| export(client, shown)).transpose()?;
    record.completion = Some(Completion {
        time: client.now(),
        error,
        outputs,
        output_resources,
        is_canceled: false,
    });
    Ok(())
}

fn export(client: &Client, object: &Object) -> Result<Map<String, Json>, Fault> {
    object.iter().map(|(key, value)| Ok((key.to_string(), client.export(value)?))).collect()
}

/// What the record repeats of the request. A secure parameter has only its type.
fn repeated_request(frame: &Frame) -> Result<LazyObject, Fault> {
    let Deployment { link, mode, properties, .. } = &frame.deployment;
    let (link, mode) = (link.clone(), *mode);
    let shown = frame.template.parameters.iter().enumerate().map(|(index, (name, schema))| {
        (name.clone(), frame.show(schema, frame.parameter_at(index).unwrap_or_default()))
    });
    let parameters: Vec<_> = shown.collect();
    for value in parameters.iter().flat_map(|(_, shown)| &shown.value).chain(&link) {
        frame.services.client.charge_export(value)?;
    }
    let level = properties.member("debugSetting").and_then(|it| it.member("detailLevel")).cloned();
    Ok(LazyObject::new(move || {
        let mut repeated = Map::new();
        repeated.extend(link.map(|link| ("templateLink".into(), link.to_json())));
        if !parameters.is_empty() {
            let shown = parameters.into_iter();
            let shown: Object = shown.map(|(name, it)| (camel_case(&name), it.into())).collect();
            repeated.insert("parameters".into(), Value::from(shown).to_json());
        }
        repeated.insert("mode".into(), json!(mode));
        if let Some(level) = level {
            let level = flags(level.as_str().unwrap_or_default());
            repeated.insert("debugSetting".into(), json!({"detailLevel": level}));
        }
        repeated
    }))
}

/// A list of flags as .NET prints it.
fn flags(written: &str) -> String {
    let capitalised = written.split(',').map(str::trim).map(|flag| {
        let mut letters = flag.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    });
    capitalised.collect::<Vec<_>>().join(", ")
}

/// The types and locations of the Azure resources that have a job.
fn providers(Validated { plan, graph, .. }: &Validated) -> Vec<UsedProvider> {
    let mut providers: Vec<UsedProvider> = Vec::new();
    for (node, resource) in plan.resources.iter().enumerate() {
        if !graph.has_job(node) || resource.is_extension() {
            continue;
        }
        let (namespace, rest) = resource_type::split(&resource.declaration.resource_type);
        let provider = find_or_add(
            &mut providers,
            |provider| same(&provider.namespace, namespace),
            || UsedProvider { namespace: namespace.into(), resource_types: Vec::new() },
        );
        let used = find_or_add(
            &mut provider.resource_types,
            |used| same(&used.resource_type, rest),
            || UsedType { resource_type: rest.into(), locations: Vec::new() },
        );
        let location = resource.body.get("location").and_then(Value::as_str);
        let location = location.map(|location| location.replace(' ', "").to_lowercase());
        if !used.locations.contains(&location) {
            used.locations.push(location);
        }
    }
    providers
}

fn find_or_add<T>(
    items: &mut Vec<T>,
    is_it: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    let index = items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    });
    &mut items[index]
}

/// Each Azure resource that waits for another, or for a read.
fn dependencies(Validated { plan, graph, .. }: &Validated) -> Result<Vec<Dependency>, Fault> {
    let target =
        |node: usize| Some(target_resource(graph.node(plan, node))).filter(|it| !it.id.is_empty());
    let mut dependencies = Vec::new();
    for node in (0..plan.resources.len()).filter(|&node| !graph.waits[node].is_empty()) {
        let depends_on: Vec<_> = graph.waits[node].iter().filter_map(|&it| target(it)).collect();
        plan.frame
            .services
            .budget
            .spend(depends_on.iter().map(|earlier| earlier.id.len()).sum())?;
        let resource = target(node).filter(|_| !depends_on.is_empty());
        dependencies.extend(resource.map(|resource| Dependency { depends_on, resource }));
    }
    Ok(dependencies)
}

fn target_resource(node: Node) -> TargetResource {
    match node {
        Node::Resource(resource) => TargetResource {
            id: resource.full_id.clone(),
            resource_type: resource.declaration.resource_type.clone(),
            resource_name: if resource.is_extension() { resource.label() } else { &resource.name }
                .into(),
            action_name: None,
            api_version: None,
        },
        Node::Read(read) => TargetResource {
            id: read.full_id.clone(),
            resource_type: read.id.resource_type(),
            resource_name: read.id.name(),
            action_name: read.action.as_deref().map(String::from),
            api_version: Some(read.api_version.clone()),
        },
    }
}
