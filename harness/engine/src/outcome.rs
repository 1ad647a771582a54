//! What a run gives back: ARM's own answer, and the evidence of how it came about.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use armrepro_arm::{ArmError, DefectSet, DeploymentRecord, Fault, RuleInfo, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::cause::Cause;
use crate::changes::Change;
use crate::client::Call;
use crate::document::Position;
use crate::job::Job;
use crate::secrets::Secrets;
use crate::warnings::Warning;

/// The result of one deployment, validation or what-if. Nothing in it is masked.
///
/// It serialises as the result object of `armrepro deploy --output json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
    /// What-if's changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// Changes whose resource has a condition that what-if cannot decide.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub potential_changes: Vec<Change>,
    /// The warnings of a validation or a what-if.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// The calls to providers, extensions and Key Vault, in order.
    pub calls: Vec<Call>,
    /// The defects that changed what happened.
    pub fired: DefectSet,
    /// Every secret that the run was given, read or derived.
    #[serde(skip)]
    pub secrets: Secrets,
    /// Why it was refused or failed: one for each leaf of `error` that has a place, in order.
    #[serde(skip)]
    pub causes: Vec<Cause>,
    /// What the world found doubtful in the bodies that it was sent.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    /// The jobs of the root, and of each module that started.
    #[serde(skip)]
    pub jobs: Vec<Job>,
    /// The record of the root, then of each module in the order in which they started.
    #[serde(skip)]
    pub deployments: Vec<Arc<DeploymentRecord>>,
    /// For a validation that a client of the REST API asked for, the record that it is answered with.
    #[serde(skip)]
    pub validation: Option<DeploymentRecord>,
    /// The virtual time at which it ended.
    #[serde(skip)]
    pub end: Time,
}

impl Outcome {
    /// The provider rule behind `cause`, if one gave it.
    pub fn rule_of(&self, cause: &Cause) -> Option<&RuleInfo> {
        self.calls.get(cause.call?)?.rule.as_ref()
    }

    /// The names of the provider rules that refused a call, each once.
    pub fn rules(&self) -> Vec<String> {
        let rules = self.calls.iter().filter_map(|call| call.rule.as_ref());
        Vec::from_iter(rules.map(|rule| rule.name.clone()).collect::<BTreeSet<_>>())
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// Validation or preflight refused it, and nothing was written.
    #[default]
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

/// A note that ARM adds to a validation or a what-if.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// How grave it is.
    pub level: Level,
    /// ARM's code, such as `NestedDeploymentShortCircuited`.
    pub code: &'static str,
    /// The id or the symbol of what it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// ARM's text.
    pub message: String,
}

/// The level of a [`Diagnostic`]. ARM has others, which the engine never gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Level {
    /// A part of the template was not checked, or not predicted.
    Warning,
}

impl Diagnostic {
    pub(crate) fn warning(code: &'static str, target: Option<&str>, message: String) -> Diagnostic {
        Diagnostic { level: Level::Warning, code, target: target.map(String::from), message }
    }
}

/// Why a run gave no outcome: armrepro could not go on.
#[derive(Clone, Debug, PartialEq)]
pub struct RunError {
    /// What stopped it.
    pub fault: Fault,
    /// Where in the template a limit or an unsupported feature was met, if that is known.
    pub position: Option<Position>,
    /// The secrets that the run had met by then, which the fault's text may quote.
    pub secrets: Secrets,
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault.fmt(f)?;
        let Some(position) = &self.position else { return Ok(()) };
        match position.line_and_column() {
            Some((line, column)) => write!(f, " (line {line}, column {column} of the template)"),
            None => write!(f, " (in {position})"),
        }
    }
}

impl std::error::Error for RunError {}

impl From<Fault> for RunError {
    fn from(fault: Fault) -> RunError {
        RunError { fault, position: None, secrets: Secrets::default() }
    }
}
