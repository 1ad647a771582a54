//! A race as results and reports hold it. It is a stored format, so keys are only ever added.

use std::fmt;

use armrepro_arm::ArmError;
use armrepro_engine::Status;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::terminal::counted;

/// Two jobs that ARM may run in an order that changes how the deployment ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RaceReport {
    /// The id of what the job that should go first works on.
    pub(crate) first: String,
    /// The same for the job that should wait for it.
    pub(crate) second: String,
    /// How the deployment ends when it does not wait.
    pub(crate) status: Status,
    pub(crate) error: Option<ArmError>,
    /// What to add to the mocks for that ending to come every time.
    pub(crate) mocks: Json,
    /// The number of the step, where there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<usize>,
    pub(crate) conflict: Conflict,
    /// The race in one sentence.
    pub(crate) summary: String,
    /// Where `first` is declared, then the modules that it lies in.
    pub(crate) first_at: Vec<JobPlace>,
    pub(crate) second_at: Vec<JobPlace>,
    /// Whether the usual order loses it.
    #[serde(rename = "usual")]
    pub(crate) is_usual: bool,
    /// How many pairs of jobs it stands for, such as the copies of a loop.
    pub(crate) pairs: usize,
    /// The innermost error of the job that loses, if it fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<ArmError>,
    /// For a race that brings no error, the first values that it changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) differences: Vec<Difference>,
    /// The changes that together prevented it in a run. Empty if no dependency can.
    pub(crate) advice: Vec<Advice>,
}

/// How two jobs get in each other's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Conflict {
    /// One writes what the other reads, lists, refers to or lies beneath.
    Uses,
    /// Both need a deployment's name, or a parent that takes one write at a time.
    Overlaps,
    /// Both write one resource.
    Overwrites,
    /// One makes a principal that the other may name before it has replicated.
    Replicates,
}

/// A part of a template. It prints as `resource 'site' (main.bicep:6)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobPlace {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
}

impl fmt::Display for JobPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{} ({file}:{line})", self.name),
            (Some(file), None) => write!(f, "{} ({file})", self.name),
            (None, _) => f.write_str(&self.name),
        }
    }
}

/// One change to a template, and where to make it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Advice {
    pub(crate) kind: AdviceKind,
    pub(crate) text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum AdviceKind {
    DependsOn,
    BatchSize,
    MoveRead,
}

/// A value that depends on who wins a race.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    /// The id of a resource or a Graph object, or `outputs.NAME`.
    #[serde(rename = "in")]
    pub(crate) subject: String,
    /// The way from there to the value.
    pub(crate) path: String,
    /// The value when `second` does not wait, if there is one.
    pub(crate) value: Option<Json>,
    /// The value when it does.
    pub(crate) otherwise: Option<Json>,
}

/// The pairs of jobs of which a search cannot say whether they race.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Untried {
    pub(crate) pairs: usize,
    /// Why the first of them was left.
    pub(crate) reason: String,
    /// The ids of the first few.
    pub(crate) examples: Vec<[String; 2]>,
}

impl Untried {
    pub(crate) const EXAMPLES: usize = 10;

    pub(crate) fn add(&mut self, more: Untried) {
        self.pairs += more.pairs;
        if self.reason.is_empty() {
            self.reason = more.reason;
        }
        self.examples.extend(more.examples);
        self.examples.truncate(Untried::EXAMPLES);
    }
}

impl fmt::Display for Untried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = counted(self.pairs, "pair");
        write!(f, "the search for races left {pairs} of jobs untried: {}", self.reason)
    }
}
