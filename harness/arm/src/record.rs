//! The record that ARM keeps of each deployment, the root's and every module's.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use crate::error::{ArmError, status_name};
use crate::id;
use crate::lazy_object::LazyObject;
use crate::resource_type::DEPLOYMENTS;
use crate::time::Time;

/// ARM's deployment mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Leave other resources alone.
    #[default]
    Incremental,
    /// Delete the group's resources that the template does not write.
    Complete,
}

/// One deployment, from its start to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeploymentRecord {
    /// The deployment's id, which ends in its name.
    pub id: String,
    /// What the request has beside its `properties`, such as `location` and `tags`.
    pub envelope: Map<String, Json>,
    /// What ARM repeats of the request's `properties`, such as `parameters` and `mode`.
    pub request: LazyObject,
    /// The id that ties its operations together.
    pub correlation_id: String,
    /// When it started.
    pub started: Time,
    /// The types that it writes or reads by symbol, by provider.
    pub providers: Vec<UsedProvider>,
    /// Each resource that waits for something.
    pub dependencies: Vec<Dependency>,
    /// One for each job that has started, and one for the outputs.
    pub operations: Vec<DeploymentOperation>,
    /// The text of its template, if a client of the REST API sent that and may export it.
    pub template: Option<String>,
    /// Absent while it runs.
    pub completion: Option<Completion>,
}

/// What the engine does with a deployment stack, which the world keeps as a `GET` shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum StackAccess {
    Read,
    Write(Json),
    Remove,
}

/// How a deployment ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// When it ended.
    pub time: Time,
    /// Why it failed, if it did.
    pub error: Option<ArmError>,
    /// `{"name": {"type": …, "value": …}}`, if it succeeded and the template has an `outputs` section.
    pub outputs: Option<Map<String, Json>>,
    /// The ids of what it and its modules wrote, sorted.
    pub output_resources: Vec<String>,
    /// Whether a client stopped it.
    #[serde(default)]
    pub is_canceled: bool,
}

/// An entry of a deployment's `providers`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsedProvider {
    /// The provider's namespace.
    pub namespace: String,
    /// Its types, in the order of the template.
    pub resource_types: Vec<UsedType>,
}

/// A type in a [`UsedProvider`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsedType {
    /// The type without its namespace.
    pub resource_type: String,
    /// The locations of its resources. A resource that has none gives null.
    pub locations: Vec<Option<String>>,
}

/// An entry of a deployment's `dependencies`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    /// What the resource waits for.
    pub depends_on: Vec<TargetResource>,
    /// The resource that waits.
    #[serde(flatten)]
    pub resource: TargetResource,
}

/// The resource that an operation or a dependency is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetResource {
    /// Its id. An extension resource has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// Its type.
    pub resource_type: String,
    /// All segments of its name, or an extension resource's symbol.
    pub resource_name: String,
    /// For a `list*()` call, the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_name: Option<String>,
    /// For a read that is a job of its own, the API version that it gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
}

/// What one job of a deployment did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeploymentOperation {
    /// The kind of work.
    pub provisioning_operation: ProvisioningOperation,
    /// Absent for the evaluation of outputs.
    pub target_resource: Option<TargetResource>,
    /// When it started.
    pub started: Time,
    /// When it ended, if it has.
    pub ended: Option<Time>,
    /// The HTTP status of its last call, if it made one.
    pub status_code: Option<u16>,
    /// Why it failed, if it did.
    pub error: Option<ArmError>,
}

/// The kinds of [`DeploymentOperation`], by ARM's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProvisioningOperation {
    /// A write, or a module.
    Create,
    /// A `GET`.
    Read,
    /// A `list*()` call.
    Action,
    /// A deletion in complete mode.
    Delete,
    /// The evaluation of the outputs.
    EvaluateDeploymentOutput,
}

impl DeploymentRecord {
    /// The deployment as a `GET` shows it.
    pub fn to_json(&self) -> Json {
        let ended = self.completion.as_ref().map(|completion| completion.time);
        let error = self.completion.as_ref().and_then(|completion| completion.error.as_ref());
        let mut properties = Map::clone(&self.request);
        properties.extend(progress(self.started, ended, error));
        properties.insert("correlationId".into(), json!(self.correlation_id));
        properties.insert("providers".into(), json!(self.providers));
        properties.insert("dependencies".into(), json!(self.dependencies));
        match &self.completion {
            None => {}
            Some(Completion { is_canceled: true, .. }) => {
                properties["provisioningState"] = "Canceled".into()
            }
            Some(Completion { error: Some(error), .. }) => {
                properties.insert("error".into(), json!(error));
            }
            Some(Completion { outputs, output_resources, .. }) => {
                properties.extend(outputs.clone().map(|all| ("outputs".into(), all.into())));
                let written = output_resources.iter().map(|id| json!({"id": id}));
                properties.insert("outputResources".into(), written.collect());
            }
        }
        let identity = [("id", &*self.id), ("name", id::name(&self.id)), ("type", DEPLOYMENTS)];
        let identity = identity.into_iter().map(|(key, text)| (key.into(), text.into()));
        let rest = self.envelope.clone().into_iter();
        identity.chain(rest).chain([(String::from("properties"), Json::from(properties))]).collect()
    }

    /// The operations as `GET <id>/operations` lists them.
    pub fn operations_to_json(&self) -> Vec<Json> {
        let show = |(operation, number): (&DeploymentOperation, u64)| {
            let DeploymentOperation { started, ended, error, .. } = operation;
            let mut properties = Map::new();
            properties
                .insert("provisioningOperation".into(), json!(operation.provisioning_operation));
            properties.extend(progress(*started, *ended, error.as_ref()));
            let optional = [
                ("statusCode", operation.status_code.map(|code| status_name(code).into())),
                (
                    "statusMessage",
                    error.as_ref().map(|it| json!({"status": "Failed", "error": it})),
                ),
                ("targetResource", operation.target_resource.as_ref().map(|it| json!(it))),
            ];
            properties.extend(optional.into_iter().filter_map(|(key, it)| Some((key.into(), it?))));
            let operation_id = format!("{number:016X}");
            let id = format!("{}/operations/{operation_id}", self.id);
            json!({"id": id, "operationId": operation_id, "properties": properties})
        };
        self.operations.iter().zip(1..).map(show).collect()
    }
}

/// The `provisioningState`, `timestamp` and `duration` of a deployment or an operation.
fn progress(started: Time, ended: Option<Time>, error: Option<&ArmError>) -> [(String, Json); 3] {
    let state = match (ended, error) {
        (None, _) => "Running",
        (_, None) => "Succeeded",
        (_, Some(_)) => "Failed",
    };
    let latest = ended.unwrap_or(started);
    [
        ("provisioningState".into(), state.into()),
        ("timestamp".into(), latest.timestamp().to_string().into()),
        ("duration".into(), format!("PT{}S", latest.seconds() - started.seconds()).into()),
    ]
}
