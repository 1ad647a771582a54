//! What a step may say beside its files: where it deploys, as which stack, or which call it makes instead.

use armrepro_arm::{Method, Mode, ResourceId, Scope, id};
use armrepro_engine::{
    ActionOnUnmanage, DenySettings, DeploymentRequest, DirectCall, Operation, Stack,
};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value as Json, json};

use crate::files::JsonFile;

/// The keys of a step that go into its request, as `case.json` spells them. What is absent is the case's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<String>,
    /// With the members of the case's `stack` that the step's lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stack: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) request: Option<DirectCall>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a stack, with a 'name'")]
struct StackSettings {
    name: String,
    scope: Option<String>,
    action_on_unmanage: Option<Json>,
    #[serde(default)]
    deny_settings: DenySettings,
}

/// The key that is wrong, and why.
pub(super) type Mistake = (&'static str, String);

impl Target {
    /// The step's `stack` over the case's. A null in the step means a plain deployment.
    pub(super) fn stack_of(case: Option<&Json>, step: Option<&Json>) -> Option<Json> {
        match (case, step) {
            (Some(Json::Object(case)), Some(Json::Object(step))) => {
                Some(case.clone().into_iter().chain(step.clone()).collect())
            }
            _ => step.or(case).filter(|stack| !stack.is_null()).cloned(),
        }
    }

    /// The operation of a step that states `operation`, in a case of this `mode`, if the keys fit together.
    pub(super) fn operation(&self, operation: Operation, mode: Mode) -> Result<Operation, Mistake> {
        self.scope.as_deref().map(str::parse::<Scope>).transpose().map_err(|it| ("scope", it))?;
        if let Some(call) = &self.request {
            return check_call(call).map(|()| Operation::Request).map_err(|it| ("request", it));
        }
        let stack = self.stack.as_ref().map(|stack| read_stack(stack, &Scope::default()));
        let has_stack = stack.transpose().map_err(|cause| ("stack", cause))?.is_some();
        match operation {
            Operation::Request => Err(("operation", "this step needs a 'request'".into())),
            Operation::DeleteStack if !has_stack => {
                Err(("operation", "deleteStack needs a 'stack', in the step or in the case".into()))
            }
            _ if has_stack && self.mode.unwrap_or(mode) == Mode::Complete => {
                Err(("stack", "a stack has no complete mode: give it an 'actionOnUnmanage'".into()))
            }
            _ => Ok(operation),
        }
    }

    /// Lays these keys over the case's `request`.
    pub(super) fn apply(&self, request: &mut DeploymentRequest) {
        if let Some(scope) = self.scope.as_deref().and_then(|scope| scope.parse().ok()) {
            request.scope = scope;
        }
        request.mode = self.mode.unwrap_or(request.mode);
        request.name = self.name.as_ref().unwrap_or(&request.name).clone();
        request.location = self.location.clone().or(request.location.take());
        request.stack = self.stack.as_ref().and_then(|it| read_stack(it, &request.scope).ok());
        request.call = (self.request.clone())
            .map(|call| DirectCall { path: id::expand(&call.path, &request.scope), ..call });
    }
}

/// What stands in for the template of an operation that has none.
pub(crate) fn no_template() -> JsonFile {
    let schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
    let empty = json!({"$schema": schema, "contentVersion": "1.0.0.0", "resources": []});
    JsonFile::parse("template.json".as_ref(), empty.to_string()).expect("this is JSON")
}

fn read_stack(json: &Json, deployed_to: &Scope) -> Result<Stack, String> {
    let StackSettings { name, scope, action_on_unmanage, deny_settings } =
        serde_path_to_error::deserialize(json).map_err(|error| {
            match error.path().iter().next() {
                Some(_) => error.to_string(),
                None => error.inner().to_string(),
            }
        })?;
    if name.is_empty() || name.contains('/') {
        return Err("a stack's name is not empty, and has no '/'".into());
    }
    let scope = scope.map_or(Ok(deployed_to.clone()), |scope| scope.parse())?;
    let action = action_on_unmanage.as_ref().map(ActionOnUnmanage::read).transpose();
    let action_on_unmanage =
        action.map_err(|it| format!("actionOnUnmanage: {it}"))?.unwrap_or_default();
    Ok(Stack { name, scope, action_on_unmanage, deny_settings })
}

fn check_call(call: &DirectCall) -> Result<(), String> {
    let path = id::expand(&call.path, &Scope::default());
    let (id, wanted) = match call.method {
        Method::Preview => return Err("the method is GET, PUT, POST or DELETE".into()),
        Method::Post => (id::split_last(&path).0, "the id of a resource, and an action"),
        _ => (&*path, "the id of a resource"),
    };
    match (ResourceId::parse(id), call.method, &call.body) {
        (None, ..) => Err(format!("'{}' is not {wanted}", call.path)),
        (_, Method::Get | Method::Delete, Some(_)) => Err("this method takes no 'body'".into()),
        (_, Method::Put, None) => Err("a PUT needs a 'body'".into()),
        _ => Ok(()),
    }
}

/// Reads a member whose null differs from its absence.
pub(super) fn nullable<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(from).map(Some)
}

pub(super) fn stack_schema(_: &mut SchemaGenerator) -> Schema {
    let (action, texts) = (
        json!({"enum": ["detach", "delete"]}),
        json!({"type": "array", "items": {"type": "string"}}),
    );
    json_schema!({
        "type": ["object", "null"],
        "additionalProperties": false,
        "properties": {
            "name": {"type": "string"},
            "scope": {"type": "string", "description": "Where the stack is kept. The default is where it deploys to."},
            "actionOnUnmanage": {"anyOf": [
                {"enum": ["detachAll", "deleteResources", "deleteAll"]},
                {"type": "object", "additionalProperties": false, "properties": {
                    "resources": action,
                    "resourceGroups": action,
                    "managementGroups": action,
                    "resourcesWithoutDeleteSupport": {"enum": ["fail", "detach"]},
                }},
            ]},
            "denySettings": {"type": "object", "additionalProperties": false, "properties": {
                "mode": {"enum": ["none", "denyDelete", "denyWriteAndDelete"]},
                "applyToChildScopes": {"type": "boolean"},
                "excludedPrincipals": texts,
                "excludedActions": texts,
            }},
        },
    })
}

pub(super) fn request_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": ["object", "null"],
        "additionalProperties": false,
        "required": ["method", "path"],
        "properties": {
            "method": {"enum": ["GET", "PUT", "POST", "DELETE"]},
            "path": {"type": "string", "description": "An id or a short id. For a POST, an action follows it."},
            "apiVersion": {"type": "string"},
            "body": {},
        },
    })
}
