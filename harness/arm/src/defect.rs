//! Defects: wrong behaviours that Azure once had, or still has, each behind a named switch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The names of the defects that are switched on, the engine's and the providers' alike.
pub type DefectSet = BTreeSet<String>;

/// A named wrong behaviour, and the dates that it held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DefectInfo {
    /// The name, as cases and `--with` spell it.
    pub name: String,
    /// The mechanism, in one sentence.
    pub summary: String,
    /// A link to the report.
    pub issue: Option<String>,
    /// The first day on which it held, as `YYYY-MM-DD`.
    pub since: Option<String>,
    /// The first day on which it no longer held.
    pub until: Option<String>,
    /// How we know of it.
    pub evidence: Evidence,
    /// What is weaker than `evidence` says, such as a date that is a guess.
    pub note: Option<String>,
}

/// How we know of a defect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Evidence {
    /// Microsoft's engine shows it.
    Recorded,
    /// A maintainer named the cause.
    Stated,
    /// We reasoned it from the report.
    Inferred,
}
