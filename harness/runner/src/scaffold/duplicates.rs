//! The cases that fail as a new one does, and those that come nearest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use armrepro_arm::{ArmError, DefectSet};
use armrepro_engine::TemplateView;
use armrepro_mocks::wildcard_match;
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

use super::Draft;
use super::finding::FindingKind;
use super::report::{ReportedError, Symptoms, is_specific};
use crate::case::{CASE, Case, Expectation, Test, Transport, discover};
use crate::error_pattern::leaves;
use crate::profile::Era;
use crate::regex::regex;
use crate::test_runner::isolated;

/// How far beneath the new case's parent other cases are sought. It may be a home folder.
const DEPTH: usize = 3;

/// How many cases are named that are only near.
const NEAREST: usize = 3;

/// A case that is like the new one.
#[derive(Serialize)]
pub(super) struct Neighbour {
    pub(super) name: String,
    pub(super) title: Option<String>,
    pub(super) issue: Option<String>,
    /// Whether it is likely the same bug.
    #[serde(skip)]
    pub(super) is_duplicate: bool,
}

/// The cases beside `dir` and in `./cases` that have the same defects as `draft`, or else the same
/// error. For a report with no explanation, also those that share its code or its resource types.
pub(super) fn find(dir: &Path, draft: &Draft) -> Vec<Neighbour> {
    let (reported, root) = (draft.reported(), draft.parts().first());
    let survey = root.map(|root| &root.survey);
    let endings =
        survey.into_iter().flat_map(|it| if reported.is_empty() { &it.others } else { &it.shown });
    let causes: Vec<&DefectSet> =
        endings.map(|ending| &ending.defects).filter(|it| !it.is_empty()).collect();
    let own_error = survey
        .filter(|_| draft.finding().fails_by_itself)
        .and_then(|it| it.other_failure()?.error.clone());
    let own_error = own_error.map(ReportedError::from).filter(ReportedError::is_telling);
    let report = reported.errors.first().or(own_error.as_ref());
    if causes.is_empty() && report.is_none() && reported.is_empty() {
        return Vec::new();
    }
    let wants_near =
        [FindingKind::Unexplained, FindingKind::Incomplete].contains(&draft.finding().kind);
    let mut types = reported.resource_types();
    if types.is_empty() {
        types.extend(root.into_iter().flat_map(|root| resource_types(&root.loaded.view)));
    }

    let rate = |test: &Test| {
        let case = isolated(|| test.load()).ok()?;
        let same_cause = |entry: &Expectation| {
            causes.contains(&&entry.defects.iter().cloned().collect::<DefectSet>())
        };
        let is_duplicate = match report {
            Some(report) if causes.is_empty() => isolated(|| Ok(shows(&case, report))).ok()?,
            _ => case.expected.known.iter().any(same_cause),
        };
        let nearness =
            if wants_near && !is_duplicate { nearness(&case, reported, &types) } else { 0 };
        let (title, issue) = (case.settings.title, case.settings.issue);
        let found = Neighbour { name: test.name.clone(), title, issue, is_duplicate };
        (is_duplicate || nearness > 1).then(|| (test.lineage().into_iter().next(), nearness, found))
    };
    let mut found: Vec<_> =
        discover(&neighbours(dir)).unwrap_or_default().par_iter().filter_map(rate).collect();
    found.sort_by_key(|(_, nearness, it)| (!it.is_duplicate, std::cmp::Reverse(*nearness)));
    // One variant stands for its whole case.
    let mut seen = HashSet::new();
    found.retain(|(case, ..)| seen.insert(case.clone()));
    found.truncate(found.iter().filter(|(.., it)| it.is_duplicate).count() + NEAREST);
    found.into_iter().map(|(.., neighbour)| neighbour).collect()
}

/// How much `case` has in common with a report about `types`. A code that says much counts most.
fn nearness(case: &Case, reported: &Symptoms, types: &[String]) -> usize {
    let entries = || case.expected.known.iter().chain([&case.expected.correct]);
    let errors: Vec<_> =
        entries().filter_map(|entry| entry.error.as_ref()).map(ArmError::from_json).collect();
    let has_code =
        |code: &&str| errors.iter().flat_map(leaves).any(|leaf| leaf.code.as_deref() == Some(code));
    let by_code =
        reported.codes().filter(has_code).map(|code| if is_specific(code) { 4 } else { 1 }).max();
    let by_changes = !reported.changes.is_empty() && entries().any(|entry| entry.changes.is_some());
    let own = resource_types(&TemplateView::new(&case.scenario.steps[0].template.document));
    let shares_a_type = own.iter().any(|own| types.iter().any(|it| it.eq_ignore_ascii_case(own)));
    // A type is a mere prop in a case about the template language, and in one of another kind.
    let is_arms = |code: &str| code == "InvalidTemplate";
    let mut codes = errors.iter().flat_map(leaves).filter_map(|leaf| leaf.code.as_deref());
    let is_akin = match reported.errors.is_empty() {
        true => by_changes,
        false => !reported.codes().any(is_arms) && codes.any(|code| !is_arms(code)),
    };
    let theirs: HashSet<String> = errors.iter().flat_map(telling_words).collect();
    let ours: HashSet<String> =
        reported.errors.iter().take(1).flat_map(|it| telling_words(it.error())).collect();
    let by_words = ours.intersection(&theirs).count().min(8) / 2;
    let by_type = 2 * usize::from(shares_a_type && is_akin);
    by_code.unwrap_or_default() + usize::from(by_changes) + by_type + by_words
}

/// The longer words of an error's causes, less those that stand in most errors.
fn telling_words(error: &ArmError) -> Vec<String> {
    let common = regex!(
        r"^(deployments?|templates?|validation|failed|resources?\w*|please|details|https|usage|column|valid|microsoft|subscriptions?|providers)$"
    );
    let words =
        leaves(error).into_iter().flat_map(|leaf| regex!(r"[A-Za-z]{5,}").find_iter(&leaf.message));
    words.map(|word| word.as_str().to_lowercase()).filter(|word| !common.is_match(word)).collect()
}

fn resource_types(template: &TemplateView) -> Vec<String> {
    let resources = template.templates().into_iter().flat_map(|it| it.resources());
    resources.filter(|it| !it.is_module).map(|it| it.resource_type).collect()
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
