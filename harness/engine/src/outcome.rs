//! What a run gives back: ARM's own answer, and the evidence of how it came about.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{Method, Phase, Segment, Time};

/// The result of one deployment, validation or what-if. Nothing in it is masked.
///
/// It serialises as the result object of `armrepro deploy --output json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// ARM's error tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ArmError>,
    /// `{"name": {"type": "String", "value": …}}`. A null or secure output has no `value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Map<String, Json>>,
    /// What-if's changes: `resourceId`, `changeType`, `before`, `after` and `delta`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Json>>,
    /// Changes whose resource has a condition that what-if cannot decide.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub potential_changes: Vec<Json>,
    /// Warnings: `level`, `code`, `message` and `target`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Json>,
    /// The calls to providers, extensions and Key Vault, in order.
    pub calls: Vec<Call>,
    /// The defects that changed what happened.
    pub fired: BTreeSet<String>,
    /// The text in secure parameters, Key Vault secrets and the answers to `list*()` calls.
    #[serde(skip)]
    pub secrets: BTreeSet<String>,
    /// Why it was refused or failed: one for each leaf of `error` that has a place, in order.
    #[serde(skip)]
    pub causes: Vec<Cause>,
    /// The jobs of the root, and of each module that started.
    #[serde(skip)]
    pub jobs: Vec<Job>,
    /// The virtual time at which it ended.
    #[serde(skip)]
    pub end: Time,
}

impl Outcome {
    /// The outcome of a run that has not got anywhere yet.
    pub(crate) fn rejected() -> Outcome {
        Outcome {
            status: Status::Rejected,
            error: None,
            outputs: None,
            changes: None,
            potential_changes: Vec::new(),
            diagnostics: Vec::new(),
            calls: Vec::new(),
            fired: BTreeSet::new(),
            secrets: BTreeSet::new(),
            causes: Vec::new(),
            jobs: Vec::new(),
            end: Time::default(),
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// Validation or preflight refused it, and nothing was written.
    Rejected,
    /// A validation passed.
    Valid,
    /// A what-if gave its changes.
    Predicted,
    /// A deployment ran to its end.
    Succeeded,
    /// A deployment started, then failed.
    Failed,
}

impl Status {
    /// Whether this is the good ending of its operation.
    pub fn is_success(self) -> bool {
        !matches!(self, Status::Rejected | Status::Failed)
    }
}

/// A node of ARM's error tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ArmError {
    /// The code. Some providers give none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// What the error is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The message.
    pub message: String,
    /// The errors beneath this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<ArmError>,
}

impl ArmError {
    /// An error with no target and no details.
    pub fn new(code: &str, message: impl Into<String>) -> ArmError {
        ArmError { code: Some(code.into()), message: message.into(), ..ArmError::default() }
    }

    /// Reads an error as a provider sends it, with or without the `error` wrapper.
    pub fn from_json(json: &Json) -> ArmError {
        let member = |object: &'_ Json, name: &str| {
            let mut members = object.as_object()?.iter();
            members.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.clone())
        };
        let error = member(json, "error").filter(Json::is_object).unwrap_or_else(|| json.clone());
        let text = |name| member(&error, name)?.as_str().map(String::from);
        let details = member(&error, "details").unwrap_or_default();
        ArmError {
            code: text("code"),
            target: text("target"),
            message: text("message").unwrap_or_default(),
            details: details.as_array().into_iter().flatten().map(ArmError::from_json).collect(),
        }
    }
}

/// One call that left the engine, with its answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// Who was called.
    pub kind: CallKind,
    /// Whether it was part of the checks or of a job.
    pub phase: Phase,
    /// When it was made.
    #[serde(skip)]
    pub time: Time,
    /// Absent for a preflight and a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The resource id, the Graph id, the secret's id or `/providers/<type>/preflight`.
    pub path: String,
    /// The API version of a provider call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// What a preflight was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<Json>>,
    /// What was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    /// The HTTP status of the answer.
    pub status: u16,
    /// The answer, unless an extension refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Json>,
    /// An extension's refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Json>,
}

/// Who a call went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum CallKind {
    Preflight,
    Provider,
    Extension,
    Secret,
}

/// The origin of one error, traced back to the template.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// The part of the pipeline that met it.
    pub stage: Stage,
    /// The error as ARM gives it.
    pub error: ArmError,
    /// The modules that lead to it, outermost first.
    pub modules: Vec<Place>,
    /// The declaration at fault. The offset is that of the very value, where that is known.
    pub place: Option<Place>,
    /// The innermost expression that failed, or the expression text that a provider refused.
    pub expression: Option<String>,
    /// The operands of that expression, each with its value.
    pub parts: Vec<(String, Json)>,
    /// The index in [`Outcome::calls`] of the call that was refused.
    pub call: Option<usize>,
    /// What the world would have had to hold for this not to happen.
    pub missing: Option<Missing>,
}

/// A part of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// The checks of the template itself.
    Validation,
    /// A provider's or an extension's preflight.
    Preflight,
    /// A job.
    Run,
    /// The evaluation of outputs.
    Outputs,
}

/// A place in the root template's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// What stands there, such as `resource 'site'` or `output 'url'`.
    pub label: String,
    /// The byte offset for [`Document::span_at`](crate::Document::span_at). A linked template has none.
    pub offset: Option<usize>,
}

/// Something that a template read and the world did not have.
#[derive(Clone, Debug, PartialEq)]
pub enum Missing {
    /// The answer to a call lacks a member.
    Member {
        /// The index in [`Outcome::calls`].
        call: usize,
        /// The way from the answer's top to the value that the template wanted.
        path: Vec<Segment>,
    },
    /// A resource group, by id.
    ResourceGroup(String),
    /// A linked template, by address.
    Link(String),
}

/// One node of a deployment's job graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// What it does.
    pub kind: JobKind,
    /// The symbolic name, or else the type and name; a read has its action too.
    pub label: String,
    /// The index in [`Outcome::jobs`] of the module that it belongs to.
    pub module: Option<usize>,
    /// The indexes of the jobs that it waits for.
    pub waits_for: Vec<usize>,
    /// How it ended.
    pub state: JobState,
}

/// What a job does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum JobKind {
    Write,
    Read,
    Module,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    /// It never started.
    Skipped,
    /// It ran to its end.
    Succeeded,
    /// It ended in an error.
    Failed,
}
