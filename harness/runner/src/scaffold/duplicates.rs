//! The cases that fail as a new one does.

use std::path::{Path, PathBuf};

use armrepro_arm::{ArmError, DefectSet};
use armrepro_mocks::wildcard_match;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::finding::Finding;
use super::report::ReportedError;
use crate::case::{CASE, Case, Expectation, Test, Transport, discover};
use crate::error_pattern::leaves;
use crate::profile::Era;
use crate::test_runner::isolated;

/// How far beneath the new case's parent other cases are sought. It may be a home folder.
const DEPTH: usize = 3;

/// A case that is likely the same bug.
pub(super) struct Duplicate {
    pub(super) name: String,
    pub(super) title: Option<String>,
    pub(super) issue: Option<String>,
}

/// Those beside `dir` and in `./cases` that have the same defects as `finding`, or else the same error.
pub(super) fn find(dir: &Path, finding: &Finding) -> Vec<Duplicate> {
    let endings = if finding.reports.is_empty() { &finding.others } else { &finding.shown };
    let causes = endings.iter().map(|ending| &ending.defects).filter(|defects| !defects.is_empty());
    let causes: Vec<&DefectSet> = causes.collect();
    let own_error =
        finding.ideal.as_ref().ok().and_then(|ideal| ideal.error.clone()).map(ReportedError::from);
    let report =
        finding.reports.first().or(own_error.as_ref()).filter(|report| report.is_telling());
    if causes.is_empty() && report.is_none() {
        return Vec::new();
    }

    let same = |test: &Test| {
        let case = isolated(|| test.load()).ok()?;
        let same_cause = |entry: &Expectation| {
            causes.contains(&&entry.defects.iter().cloned().collect::<DefectSet>())
        };
        let is_same = match report {
            Some(report) if causes.is_empty() => isolated(|| Ok(shows(&case, report))).ok()?,
            _ => case.expected.known.iter().any(same_cause),
        };
        let found = Duplicate {
            name: test.name.clone(),
            title: case.settings.title,
            issue: case.settings.issue,
        };
        is_same.then(|| (test.lineage().into_iter().next(), found))
    };
    let mut found: Vec<_> =
        discover(&neighbours(dir)).unwrap_or_default().par_iter().filter_map(same).collect();
    // One variant stands for its whole case.
    found.dedup_by(|later, earlier| later.0 == earlier.0);
    found.into_iter().map(|(_, duplicate)| duplicate).collect()
}

/// The folders nearby that have a `case.json`.
fn neighbours(dir: &Path) -> Vec<PathBuf> {
    let parent = dir.parent().filter(|parent| !parent.as_os_str().is_empty());
    let walks =
        [parent.unwrap_or(Path::new(".")), Path::new("cases")].into_iter().flat_map(|suite| {
            let walk = WalkDir::new(suite).max_depth(DEPTH).sort_by_file_name().into_iter();
            walk.filter_entry(|entry| {
                entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
            })
        });
    let cases = walks.flatten().filter(|entry| entry.file_name() == CASE);
    cases.filter_map(|entry| entry.path().parent().map(PathBuf::from)).collect()
}

/// Whether an error that `case` expects is the reported one.
fn shows(case: &Case, report: &ReportedError) -> bool {
    let mut entries = [None].into_iter().chain((0..case.expected.known.len()).map(Some));
    entries.any(|entry| {
        let expectation = case.expected.entry(entry);
        let era = entry.map_or(Some(Era::Ideal), |entry| case.latest_era(entry));
        let given = || {
            let active = case.scenario.defects().active(&era?.into());
            case.scenario.run(&active, Transport::InProcess).ok()?.outcome.error
        };
        // Where the emulator does not show a report, only its pattern is there to compare.
        let describes = |pattern: &ArmError| {
            let matches = |leaf: &ArmError| {
                leaf.code == pattern.code
                    && wildcard_match(&pattern.message, &leaf.message.replace('\n', " "))
            };
            pattern.message.contains(' ')
                && ReportedError::from(ArmError {
                    message: pattern.message.replace('*', ""),
                    ..pattern.clone()
                })
                .is_telling()
                && leaves(report.error()).into_iter().any(matches)
        };
        let pattern = expectation.error.as_ref().map(ArmError::from_json).unwrap_or_default();
        !expectation.status.is_success()
            && (leaves(&pattern).into_iter().any(describes)
                || given().is_some_and(|error| report.fit(&error).is_some()))
    })
}
