//! The result of one test: what the terminal, the JSON output and every report read.
//!
//! It is a stored format, so keys are only ever added. Secrets in it are already masked.

use std::collections::BTreeMap;
use std::fmt;

use armrepro_arm::{ArmError, DefectInfo, Evidence, Method, Phase};
use armrepro_engine::{Call, CallKind, Status};
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::race_report::{RaceReport, Untried};
use crate::terminal::counted;

/// One case or variant under one profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TestResult {
    pub(crate) case: String,
    pub(crate) profile: String,
    pub(crate) verdict: Verdict,
    /// The defects that changed what happened, in any step.
    pub(crate) fired: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) issue: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tags: Vec<String>,
    /// The defects of the `known` entry that applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) known: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) blocked_by: Vec<String>,
    /// What the case's `known` entries say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) reported: Vec<Reported>,
    /// The evidence for each defect in `fired`, `reported` and `blocked_by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) defects: Vec<DefectSummary>,
    /// The provider rules that refused something.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rules: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<Warning>,
    /// The other orders of its jobs that end differently.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) races: Vec<RaceReport>,
    /// What the search for those did not come to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) untried: Option<Untried>,
    /// The reason for any verdict but `passed` and `reproduced`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
    /// For a failure, the file to look at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
    /// A unified diff of expected against actual.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) diff: Option<String>,
    /// The number of the judged step, in a case that has `steps`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<ArmError>,
    /// What-if's changes with their deltas, and without the whole bodies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) potential_changes: Vec<serde_json::Value>,
    /// The judged step's last calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<CallSummary>,
    /// How many earlier calls are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) calls_omitted: Option<usize>,
    /// The shell command that runs it again.
    #[serde(default)]
    pub(crate) rerun: String,
}

impl TestResult {
    /// The test's name, such as `graph-existing-loop/empty-array::current`.
    pub(crate) fn name(&self) -> String {
        format!("{}::{}", self.case, self.profile)
    }
}

/// What came of a test. `docs/cases.md` has the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Passed,
    Reproduced,
    Unmodelled,
    Blocked,
    Skipped,
    Regressed,
    Stale,
    Changed,
    Racy,
    Unsupported,
    #[default]
    Broken,
}

impl Verdict {
    pub(crate) fn fails(self) -> bool {
        self >= Verdict::Regressed
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How many tests had each verdict. It prints as `3 tests: 2 passed, 1 stale`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Tally(BTreeMap<Verdict, usize>);

impl Tally {
    pub(crate) fn failures(&self) -> usize {
        self.0.iter().filter(|(verdict, _)| verdict.fails()).map(|(_, count)| count).sum()
    }
}

impl FromIterator<Verdict> for Tally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Tally {
        let mut tally = Tally::default();
        verdicts.into_iter().for_each(|verdict| *tally.0.entry(verdict).or_default() += 1);
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<_> = self.0.iter().map(|(verdict, n)| format!("{n} {verdict}")).collect();
        write!(f, "{}: {}", counted(self.0.values().sum(), "test"), counts.join(", "))
    }
}

/// A warning of Bicep's, of the catalogue's or of our own. It fails nothing without `--deny-warnings`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub(crate) code: String,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
}

impl Warning {
    pub(crate) fn new(code: &str, message: &str, location: Option<Location>) -> Warning {
        let line = location.as_ref().and_then(|it| it.position).map(|(line, _)| line);
        Warning {
            code: code.into(),
            message: message.into(),
            file: location.map(|it| it.file),
            line,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        write!(f, "{}: {}", self.code, self.message)
    }
}

/// A `known` entry of the case: a wrong outcome that someone reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reported {
    /// The defects that cause it.
    pub(crate) defects: Vec<String>,
    /// Whether it is the entry that applies under the result's profile.
    pub(crate) applies: bool,
    /// The entry as it is written. Of one that does not apply, only `status` and `error`.
    pub(crate) outcome: serde_json::Value,
}

/// A defect with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DefectSummary {
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) issue: Option<String>,
    pub(crate) since: Option<String>,
    pub(crate) until: Option<String>,
    pub(crate) evidence: Evidence,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<String>,
}

impl DefectSummary {
    /// When it held, such as `since 2025-04-01, open` or `fixed 2024-09-18`.
    pub(crate) fn dates(&self) -> String {
        let end = self.until.as_ref().map_or("open".into(), |until| format!("fixed {until}"));
        self.since.as_ref().map_or(end.clone(), |since| format!("since {since}, {end}"))
    }

    /// `recorded`, `stated` or `inferred`.
    pub(crate) fn evidence(&self) -> String {
        format!("{:?}", self.evidence).to_lowercase()
    }
}

impl From<&DefectInfo> for DefectSummary {
    fn from(info: &DefectInfo) -> DefectSummary {
        let DefectInfo { name, summary, issue, since, until, evidence, note } = info.clone();
        DefectSummary { name, summary, issue, since, until, evidence, note }
    }
}

/// A call without its bodies, which would make ten thousand results too large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallSummary {
    pub(crate) kind: CallKind,
    pub(crate) phase: Phase,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) method: Option<Method>,
    pub(crate) path: String,
    pub(crate) status: u16,
}

impl From<&Call> for CallSummary {
    fn from(call: &Call) -> CallSummary {
        let Call { kind, phase, method, status, .. } = *call;
        CallSummary { kind, phase, method, path: call.path.clone(), status }
    }
}
