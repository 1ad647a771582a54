//! What changed since an earlier run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::outcome::differences;
use super::{COMMITTED, LaneInfo, Origin, Report, ResultKey, profiles};
use crate::result::{TestResult, Verdict};
use crate::terminal::{Terminal, counted};

/// A report against an earlier one.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Baseline {
    /// Whether the earlier report could be read. On the first night there is none.
    pub(crate) found: bool,
    /// What a reader should know beside the changes, such as that a compiler is new.
    pub(crate) notes: Vec<String>,
    /// What the earlier report is of.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    origins: BTreeSet<Origin>,
    /// The most pressing first.
    pub(super) changes: Vec<ResultChange>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ResultChange {
    pub(super) kind: ResultChangeKind,
    #[serde(flatten)]
    pub(super) key: ResultKey,
    before: Option<Verdict>,
    after: Option<Verdict>,
    /// What differs besides the verdict, as sentences.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    differences: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ResultChangeKind {
    /// It fails, and did not.
    Failing,
    /// It failed, and now runs and does not.
    Fixed,
    /// Any other change of verdict.
    Verdict,
    /// The same verdict, with `differences`.
    Outcome,
    Removed,
    Added,
}

/// Changes that differ in nothing but the profile, in words.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    pub(super) what: &'static str,
    /// The last of them, which is the nearest to today.
    #[serde(flatten)]
    pub(super) key: &'a ResultKey,
    pub(super) profiles: String,
    pub(super) before: Option<Verdict>,
    pub(super) after: Option<Verdict>,
    pub(super) differences: &'a [String],
}

impl Baseline {
    /// Compares `report` with the one in `folder`, and adds to it the tests that it has lost.
    pub(crate) fn compare(report: &mut Report, folder: &Path) -> Baseline {
        let old = match Report::read(folder) {
            Ok(old) => old,
            Err(error) => {
                let notes = vec![format!("there is no baseline to compare with: {error}")];
                return Baseline { notes, ..Baseline::default() };
            }
        };
        let mut baseline =
            Baseline { found: true, origins: old.origins.clone(), ..Baseline::default() };
        if !old.is_complete() {
            baseline.notes.push("the baseline is incomplete: what it lacks counts as new".into());
        }
        if old.origins != report.origins {
            baseline.notes.extend(old.origins.iter().map(|it| format!("the baseline: {it}")));
        }
        let earlier: BTreeMap<ResultKey, &TestResult> =
            old.results.iter().map(|entry| (entry.key(), &entry.result)).collect();
        let mut counterparts = BTreeMap::new();
        for lane in &report.lanes {
            let Some(other) = counterpart(lane, report, &old) else { continue };
            counterparts.insert(lane.name.clone(), &other.name);
            if other != lane {
                baseline.notes.push(format!("{lane} is compared with {other}"));
            }
        }
        let in_baseline = |key: &ResultKey| {
            let lane = counterparts.get(&key.lane).map_or(&key.lane, |lane| lane);
            ResultKey { lane: lane.clone(), ..key.clone() }
        };

        // A missing test is a gap in the report, and not one that was removed.
        let mut seen: BTreeSet<ResultKey> = report.missing.iter().map(in_baseline).collect();
        // A case that does not load has one test, whatever profiles it had.
        let mut broken = BTreeSet::new();
        for entry in &mut report.results {
            let (key, new) = (entry.key(), &mut entry.result);
            let earlier_key = in_baseline(&key);
            let old = earlier.get(&earlier_key).copied();
            if new.verdict == Verdict::Broken && new.status.is_none() {
                broken.insert((earlier_key.lane.clone(), key.case.clone()));
                old.into_iter().for_each(|old| keep_labels(old, new));
            }
            seen.insert(earlier_key);
            let differences = old.map(|old| differences(old, new)).unwrap_or_default();
            let (before, after) = (old.map(|old| old.verdict), Some(new.verdict));
            if let Some(kind) = kind(before, new.verdict, &differences) {
                // Beside a result that has no outcome, every part of the other would differ.
                let both_ran = old.is_some_and(|old| old.status.is_some() == new.status.is_some());
                let is_telling = both_ran || kind == ResultChangeKind::Outcome;
                let differences = if is_telling { differences } else { Vec::new() };
                baseline.changes.push(ResultChange { kind, key, before, after, differences });
            }
        }

        let lost = lost_lanes(report, &old, &seen);
        for entry in old.results.iter().filter(|entry| !seen.contains(&entry.key())) {
            let (key, before) = (entry.key(), Some(entry.result.verdict));
            if broken.contains(&(key.lane.clone(), key.case.clone())) {
                continue;
            }
            if lost.iter().any(|lane| lane.name == key.lane) {
                report.missing.push(key);
            } else {
                let (kind, after, differences) = (ResultChangeKind::Removed, None, Vec::new());
                baseline.changes.push(ResultChange { kind, key, before, after, differences });
            }
        }
        for lane in lost {
            let is_new = report.lanes.iter().all(|known| known.name != lane.name);
            if is_new && report.missing.iter().any(|key| key.lane == lane.name) {
                report.lanes.push(lane.clone());
            }
        }
        report.settle();
        baseline.changes.sort_by_key(|change| change.kind);
        baseline
    }

    /// Such as `3 changes since the baseline: 2 now failing, 1 fixed`.
    pub(crate) fn headline(&self) -> String {
        let kinds = self.changes.chunk_by(|a, b| a.kind == b.kind);
        let counts: Vec<_> = kinds.map(|c| format!("{} {}", c.len(), c[0].kind.words())).collect();
        match self.changes.len() {
            _ if !self.found => "no baseline".into(),
            0 => "nothing changed since the baseline".into(),
            all => format!("{} since the baseline: {}", counted(all, "change"), counts.join(", ")),
        }
    }

    /// One line for each of the first `limit` rows, and beneath it what differs.
    pub(crate) fn print(&self, out: &mut Terminal<'_>, limit: usize) {
        let rows = self.rows();
        for Row { what, key, profiles, before, after, differences } in rows.iter().take(limit) {
            let lane =
                if key.lane == COMMITTED { String::new() } else { format!(" in {}", key.lane) };
            let mut verdicts = Vec::from_iter(before.iter().chain(after).map(Verdict::to_string));
            verdicts.dedup();
            let verdicts = verdicts.join(", now ");
            out.line(format_args!("  {what}: {} under {profiles}{lane} ({verdicts})", key.case));
            differences.iter().for_each(|difference| out.line(format_args!("    {difference}")));
        }
        if rows.len() > limit {
            out.line(format_args!("  … and {} more", rows.len() - limit));
        }
    }

    pub(super) fn now_failing(&self) -> impl Iterator<Item = &ResultKey> {
        self.changes.iter().filter(|it| it.kind == ResultChangeKind::Failing).map(|it| &it.key)
    }

    pub(super) fn rows(&self) -> Vec<Row<'_>> {
        let alike = |a: &ResultChange, b: &ResultChange| {
            (a.kind, &a.key.lane, &a.key.case, a.before, a.after, &a.differences)
                == (b.kind, &b.key.lane, &b.key.case, b.before, b.after, &b.differences)
        };
        let rows = self.changes.chunk_by(alike).map(|group| {
            let ResultChange { kind, ref key, before, after, ref differences } =
                group[group.len() - 1];
            let names: Vec<&str> = group.iter().map(|change| &*change.key.profile).collect();
            Row { what: kind.words(), key, profiles: profiles(&names), before, after, differences }
        });
        rows.collect()
    }
}

impl ResultChangeKind {
    fn words(self) -> &'static str {
        match self {
            ResultChangeKind::Failing => "now failing",
            ResultChangeKind::Fixed => "fixed",
            ResultChangeKind::Verdict => "with another verdict",
            ResultChangeKind::Outcome => "with another outcome",
            ResultChangeKind::Removed => "no longer run",
            ResultChangeKind::Added => "new",
        }
    }
}

/// The lane of the same name; else one whose compiler this one replaced; else the committed lane.
fn counterpart<'a>(lane: &LaneInfo, new: &Report, old: &'a Report) -> Option<&'a LaneInfo> {
    let named = |name: &str| old.lanes.iter().find(|other| other.name == name);
    let gone = |other: &&LaneInfo| new.lanes.iter().all(|lane| lane.name != other.name);
    let replaced = old.lanes.iter().filter(gone).find(|other| other.bicep.is_some());
    named(&lane.name).or(replaced.filter(|_| lane.bicep.is_some())).or(named(COMMITTED))
}

/// The lanes of `old` whose tests may be in a folder that `new` lacks. `seen` has those that are not.
fn lost_lanes<'a>(new: &Report, old: &'a Report, seen: &BTreeSet<ResultKey>) -> Vec<&'a LaneInfo> {
    let present = BTreeSet::from_iter(seen.iter().map(|key| &key.lane));
    let absent = Vec::from_iter(old.lanes.iter().filter(|lane| !present.contains(&lane.name)));
    match new.lost_folders {
        0 => Vec::new(),
        folders if folders <= absent.len() => absent,
        // A shard is lost too, and it may be of any lane.
        _ => old.lanes.iter().collect(),
    }
}

/// Gives a case whose `case.json` cannot be read the title, issue and tags that it had.
fn keep_labels(old: &TestResult, new: &mut TestResult) {
    if new.title.is_none() && new.issue.is_none() && new.tags.is_empty() {
        (new.title, new.issue, new.tags) = (old.title.clone(), old.issue.clone(), old.tags.clone());
    }
}

fn kind(old: Option<Verdict>, new: Verdict, differences: &[String]) -> Option<ResultChangeKind> {
    let failed = old.is_some_and(Verdict::fails);
    match old {
        _ if new.fails() && !failed => Some(ResultChangeKind::Failing),
        None => Some(ResultChangeKind::Added),
        _ if failed && !new.fails() && new != Verdict::Skipped => Some(ResultChangeKind::Fixed),
        Some(old) if old != new => Some(ResultChangeKind::Verdict),
        Some(_) => (!differences.is_empty()).then_some(ResultChangeKind::Outcome),
    }
}
