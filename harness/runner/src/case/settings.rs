//! The format of `case.json`.

use std::collections::BTreeMap;

use armrepro_arm::Mode;
use armrepro_engine::{DirectCall, Operation, Status};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value as Json;

use super::Version;
use super::target::{self, Target};

/// What a case is about, and how to run it. A variant's file is merged over its parent's.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "case.json")]
pub(crate) struct Settings {
    /// The version of the format of all the case's files. The default is 1.
    pub(crate) version: Option<Version>,
    /// The bug in one line. Required at a case's root.
    pub(crate) title: Option<String>,
    /// A link to the report.
    pub(crate) issue: Option<String>,
    /// Words to find the case by.
    pub(crate) tags: Option<Vec<String>>,
    /// The path of the template, from this file's folder: JSON, `.bicep` or `.bicepparam`. The default is `template.json`.
    pub(crate) template: Option<String>,
    /// The path of the parameters: JSON, also azd's, or `.bicepparam`. The default is `parameters.json`.
    pub(crate) parameters: Option<String>,
    /// The only variables that `readEnvironmentVariable()`, external inputs and azd's `${NAME}` see.
    pub(crate) env: Option<Variables>,
    /// What to do with the template. The default is `deploy`.
    #[serde(default)]
    #[schemars(schema_with = "operation")]
    pub(crate) operation: Option<Operation>,
    /// The id of the resource group, subscription or management group to deploy to, or `/`.
    pub(crate) scope: Option<String>,
    /// ARM's deployment mode. The default is `Incremental`.
    #[serde(default)]
    #[schemars(schema_with = "mode")]
    pub(crate) mode: Option<Mode>,
    /// The deployment's name. The default is `main`.
    pub(crate) name: Option<String>,
    /// The location of a deployment outside any resource group. The default is `westeurope`.
    pub(crate) location: Option<String>,
    /// The deployment stack that deploys the template.
    #[serde(default)]
    #[schemars(schema_with = "target::stack_schema")]
    pub(crate) stack: Option<Json>,
    /// False does not search this case for races.
    pub(crate) races: Option<bool>,
    /// `YYYY-MM` or `YYYY-MM-DD`: the template uses something that did not exist before.
    pub(crate) since: Option<String>,
    /// A reason not to run the case.
    pub(crate) skip: Option<String>,
    /// What a person must still supply, as `new` writes it. While it says anything, the case is broken.
    pub(crate) incomplete: Option<Vec<String>>,
    /// Several operations, one after the other, on one stand-in cloud.
    pub(crate) steps: Option<Vec<StepSettings>>,
}

/// Values by name. A null takes back a variable that is inherited.
pub(crate) type Variables = BTreeMap<String, Option<String>>;

/// One operation of a case. What it does not set, it takes from the case.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
pub(crate) struct StepSettings {
    /// The path of a template: JSON, `.bicep` or `.bicepparam`.
    pub(crate) template: Option<String>,
    /// The path of a parameters file: JSON or `.bicepparam`.
    pub(crate) parameters: Option<String>,
    /// Variables over those of the case.
    pub(crate) env: Option<Variables>,
    /// What to do with the template.
    #[serde(default)]
    #[schemars(schema_with = "operation")]
    pub(crate) operation: Option<Operation>,
    /// The name of a mocks file that is laid over the cloud first.
    pub(crate) mocks: Option<String>,
    /// Virtual seconds to wait before the step starts.
    #[schemars(range(min = 0))]
    pub(crate) wait: Option<f64>,
    /// The status in which the step must end for the run to go on. The default is success.
    #[serde(default)]
    #[schemars(schema_with = "status")]
    pub(crate) status: Option<Status>,
    /// Where this step deploys to.
    scope: Option<String>,
    /// This step's deployment mode.
    #[serde(default)]
    #[schemars(schema_with = "mode")]
    mode: Option<Mode>,
    /// The name of this step's deployment.
    name: Option<String>,
    /// The location of this step's deployment.
    location: Option<String>,
    /// The stack of this step, over the case's. Null makes it a plain deployment.
    #[serde(default, deserialize_with = "target::nullable")]
    #[schemars(schema_with = "target::stack_schema")]
    stack: Option<Json>,
    /// A call to a provider that the step makes in place of a deployment.
    #[serde(default)]
    #[schemars(schema_with = "target::request_schema")]
    request: Option<DirectCall>,
}

impl StepSettings {
    /// What goes into the step's request, and its operation, in the case that has `case`.
    pub(super) fn target(&self, case: &Settings) -> Result<(Target, Operation), target::Mistake> {
        let StepSettings { scope, mode, name, location, stack, request, .. } = self.clone();
        let stack =
            Target::stack_of(case.stack.as_ref(), stack.as_ref()).filter(|_| request.is_none());
        let target = Target { scope, mode, name, location, stack, request };
        let operation = self.operation.or(case.operation).unwrap_or_default();
        let operation = target.operation(operation, case.mode.unwrap_or_default())?;
        Ok((target, operation))
    }
}

fn operation(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": [Operation::Deploy, Operation::Validate, Operation::WhatIf, Operation::DeleteStack, Operation::Request, null]})
}

fn mode(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": [Mode::Incremental, Mode::Complete, null]})
}

pub(super) fn status(_: &mut SchemaGenerator) -> Schema {
    use Status::{Failed, Predicted, Rejected, Succeeded, Valid};
    json_schema!({"enum": [Succeeded, Failed, Rejected, Valid, Predicted]})
}
