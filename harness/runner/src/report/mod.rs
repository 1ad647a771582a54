//! The report of a run: one [`Report`], written as JSON, JUnit XML, Markdown and a web page.
//!
//! A report knows what its run planned, so a run that did not end can never pass for a good one.
//! It holds no time of day: the same results give the same bytes.

mod annotations;
mod changes;
mod journal;
mod junit;
mod lane;
mod merge;
mod origin;
mod outcome;
mod page;
mod recorder;
mod summary;
pub(crate) mod workspace;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

pub(crate) use annotations::{annotate, on_github};
pub(crate) use changes::Baseline;
pub(crate) use lane::{Lane, LaneOptions};
pub(crate) use merge::merge;
pub(crate) use origin::Origin;
pub(crate) use recorder::Recorder;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::{cannot, write_together};
use crate::profile::{Defects, Era};
use crate::result::{DefectSummary, Tally, TestResult, Warning};
use crate::terminal::{Terminal, counted};

/// The version of `results.json`. New keys do not change it.
const VERSION: u32 = 1;
const RESULTS: &str = "results.json";
/// The lane that runs the templates as they are committed.
const COMMITTED: &str = "committed";

/// What one or more runs planned, and what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    /// One, unless runs of different commits or switches were merged.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    origins: BTreeSet<Origin>,
    lanes: Vec<LaneInfo>,
    /// Why there may be results that the report does not know of.
    problems: Vec<String>,
    /// The tests that were planned, and have no result.
    missing: Vec<ResultKey>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Baseline>,
    results: Vec<ReportEntry>,
    /// How many of the folders that were merged may lack results, without saying which.
    #[serde(skip)]
    lost_folders: usize,
}

/// A way to come by the templates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LaneInfo {
    name: String,
    /// The release of the compiler, if the templates were compiled again.
    #[serde(skip_serializing_if = "Option::is_none")]
    bicep: Option<String>,
}

/// What tells one result from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct ResultKey {
    lane: String,
    case: String,
    profile: String,
}

/// A result in its lane.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ReportEntry {
    lane: String,
    #[serde(flatten)]
    result: TestResult,
}

/// The content of `results.json`: a report, after the figures that follow from it.
#[derive(Serialize)]
struct Stored<'a> {
    version: u32,
    ok: bool,
    complete: bool,
    planned: usize,
    summary: Tally,
    #[serde(flatten)]
    report: &'a Report,
}

impl Report {
    /// Replaces the report in `folder` with one that says that a run has started and not ended.
    pub(crate) fn begin(folder: &Path, origin: Origin) -> Result<()> {
        let problems = vec!["the run was cut short, or is still going".into()];
        Report { problems, ..Report::of(origin) }.write(folder)
    }

    /// The report of a run that has ended.
    pub(crate) fn new(
        lane: &Lane,
        origin: Origin,
        results: impl IntoIterator<Item = TestResult>,
    ) -> Report {
        let mut report = Report { lanes: vec![lane.info.clone()], ..Report::of(origin) };
        report.add(&lane.info.name, results);
        report
    }

    fn of(origin: Origin) -> Report {
        let origins = Some(origin).into_iter().filter(|it| *it != Origin::default()).collect();
        Report { origins, ..Report::default() }
    }

    /// The commit and the switches of each run, in words.
    pub(crate) fn origins(&self) -> Vec<String> {
        self.origins.iter().map(Origin::to_string).collect()
    }

    /// Writes the four files, and leaves nothing of an earlier run that could be read with them.
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).map_err(|error| cannot("create", folder, &error))?;
        journal::discard(folder)?;
        self.publish(folder)
    }

    /// Whether every planned test has a result, and none fails.
    pub(crate) fn is_ok(&self) -> bool {
        self.is_complete() && self.failures().next().is_none()
    }

    /// Whether it knows of no test at all.
    pub(crate) fn is_empty(&self) -> bool {
        self.results.is_empty() && self.missing.is_empty()
    }

    /// The verdict on the whole run, such as `2 tests failed`.
    pub(crate) fn headline(&self) -> String {
        match (self.is_complete(), self.failures().count()) {
            (true, 0) => format!("no failure in {}", counted(self.results.len(), "test")),
            (true, failures) => format!("{} failed", counted(failures, "test")),
            (false, 0) => "the run is incomplete".into(),
            (false, failures) => {
                format!("{} failed, and the run is incomplete", counted(failures, "test"))
            }
        }
    }

    /// Each reason why the report is incomplete, as a sentence.
    pub(crate) fn gaps(&self) -> Vec<String> {
        let mut gaps = self.problems.clone();
        if let Some(first) = self.missing.first() {
            let lane =
                if first.lane == COMMITTED { String::new() } else { format!(" in {}", first.lane) };
            gaps.push(format!(
                "no result for {}, such as {}::{}{lane}: a shard is missing or was cut short",
                counted(self.missing.len(), "planned test"),
                first.case,
                first.profile
            ));
        }
        if gaps.is_empty() && self.results.is_empty() {
            gaps.push("no test ran".into());
        }
        gaps
    }

    /// The results that fail, grouped where they differ in nothing but the profile.
    ///
    /// Those that did not fail in the baseline come first, since every list of them is cut off.
    fn failure_groups(&self) -> Vec<Vec<&ReportEntry>> {
        let failures: Vec<&ReportEntry> = self.failures().collect();
        let alike = |a: &&ReportEntry, b: &&ReportEntry| {
            (&a.lane, &a.result.case, a.result.verdict, &a.result.message)
                == (&b.lane, &b.result.case, b.result.verdict, &b.result.message)
        };
        let mut groups = Vec::from_iter(failures.chunk_by(alike).map(<[_]>::to_vec));
        let new = BTreeSet::from_iter(self.baseline.iter().flat_map(Baseline::now_failing));
        groups.sort_by_cached_key(|group| !group.iter().any(|entry| new.contains(&entry.key())));
        groups
    }

    fn failures(&self) -> impl Iterator<Item = &ReportEntry> {
        self.results.iter().filter(|entry| entry.result.verdict.fails())
    }

    /// Each warning once, with the first result that has it.
    fn warnings(&self) -> Vec<(&Warning, &ReportEntry)> {
        let mut seen = HashSet::new();
        let all =
            self.results.iter().flat_map(|it| it.result.warnings.iter().map(move |w| (w, it)));
        all.filter(|(warning, _)| seen.insert(*warning)).collect()
    }

    fn is_complete(&self) -> bool {
        self.gaps().is_empty()
    }

    /// The built-in defects, and those that the cases declare.
    fn defects(&self) -> Vec<DefectSummary> {
        let own = self.results.iter().flat_map(|entry| &entry.result.defects);
        let built_in: Vec<DefectSummary> =
            Defects::built_in().iter().map(DefectSummary::from).collect();
        let by_name: BTreeMap<_, _> = own.chain(&built_in).map(|d| (&d.name, d)).collect();
        by_name.into_values().cloned().collect()
    }

    fn add(&mut self, lane: &str, results: impl IntoIterator<Item = TestResult>) {
        self.results
            .extend(results.into_iter().map(|result| ReportEntry { lane: lane.into(), result }));
        self.settle();
    }

    /// Puts everything in order, and strikes off the missing tests that have a result by now.
    fn settle(&mut self) {
        let done: BTreeSet<ResultKey> = self.results.iter().map(ReportEntry::key).collect();
        self.missing.retain(|key| !done.contains(key));
        self.missing.sort_by_cached_key(ResultKey::rank);
        self.missing.dedup();
        self.results.sort_by_cached_key(|entry| entry.key().rank());
        self.lanes.sort_by_cached_key(|lane| (lane.name != COMMITTED, lane.name.clone()));
    }

    /// Writes the four files as one.
    fn publish(&self, folder: &Path) -> Result<()> {
        let stored = Stored {
            version: VERSION,
            ok: self.is_ok(),
            complete: self.is_complete(),
            planned: self.results.len() + self.missing.len(),
            summary: self.results.iter().map(|entry| entry.result.verdict).collect(),
            report: self,
        };
        let files = [
            ("index.html", page::render(self)),
            ("summary.md", summary::render(self)),
            ("junit.xml", junit::render(self)?),
            (RESULTS, Terminal::capture(|out| out.json(&stored))),
        ];
        write_together(folder, &files)
    }
}

impl ResultKey {
    /// The committed lane first, each case before its variants, and profiles by time.
    fn rank(&self) -> impl Ord + use<> {
        let path: Vec<String> = self.case.split('/').map(String::from).collect();
        let era = self.profile.parse::<Era>().map_err(|_| self.profile.clone());
        (self.lane != COMMITTED, self.lane.clone(), path, era)
    }
}

impl ReportEntry {
    fn key(&self) -> ResultKey {
        let TestResult { case, profile, .. } = &self.result;
        ResultKey { lane: self.lane.clone(), case: case.clone(), profile: profile.clone() }
    }
}

/// `current, ideal`, or `2024-05 to ideal (12 profiles)` where a list would be long.
fn profiles(names: &[&str]) -> String {
    match names {
        [first, _, _, .., last] => format!("{first} to {last} ({} profiles)", names.len()),
        _ => names.join(", "),
    }
}

/// The first `limit` characters of `text`, with a mark if there were more.
fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
