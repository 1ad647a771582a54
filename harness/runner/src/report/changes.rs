//! What changed since an earlier run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::{COMMITTED, LaneInfo, Report, ResultKey, profiles};
use crate::result::{TestResult, Verdict};
use crate::terminal::counted;

/// A report against an earlier one.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Baseline {
    /// Whether the earlier report could be read. On the first night there is none.
    pub(crate) found: bool,
    /// What a reader should know beside the changes, such as that a compiler is new.
    pub(crate) notes: Vec<String>,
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
    /// The same verdict, with another status, error, diff or set of fired defects.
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
}

impl Baseline {
    /// Compares `report` with the one in `folder`.
    pub(crate) fn compare(report: &Report, folder: &Path) -> Baseline {
        let old = match Report::read(folder) {
            Ok(old) => old,
            Err(error) => {
                let notes = vec![format!("there is no baseline to compare with: {error}")];
                return Baseline { notes, ..Baseline::default() };
            }
        };
        let mut baseline = Baseline { found: true, ..Baseline::default() };
        if !old.is_complete() {
            baseline.notes.push("the baseline is incomplete: what it lacks counts as new".into());
        }
        let earlier: BTreeMap<ResultKey, &TestResult> =
            old.results.iter().map(|entry| (entry.key(), &entry.result)).collect();
        let mut counterparts = BTreeMap::new();
        for lane in &report.lanes {
            let Some(other) = counterpart(lane, report, &old) else { continue };
            counterparts.insert(&lane.name, &other.name);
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
        for entry in &report.results {
            let (key, new) = (entry.key(), &entry.result);
            let old = earlier.get(&in_baseline(&key)).copied();
            seen.insert(in_baseline(&key));
            let (before, after) = (old.map(|old| old.verdict), Some(new.verdict));
            baseline.changes.extend(kind(old, new).map(|kind| ResultChange {
                kind,
                key,
                before,
                after,
            }));
        }
        for entry in old.results.iter().filter(|entry| !seen.contains(&entry.key())) {
            let (key, before) = (entry.key(), Some(entry.result.verdict));
            baseline.changes.push(ResultChange {
                kind: ResultChangeKind::Removed,
                key,
                before,
                after: None,
            });
        }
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

    pub(super) fn rows(&self) -> Vec<Row<'_>> {
        let alike = |a: &ResultChange, b: &ResultChange| {
            (a.kind, &a.key.lane, &a.key.case, a.before, a.after)
                == (b.kind, &b.key.lane, &b.key.case, b.before, b.after)
        };
        let rows = self.changes.chunk_by(alike).map(|group| {
            let ResultChange { kind, ref key, before, after } = group[group.len() - 1];
            let names: Vec<&str> = group.iter().map(|change| &*change.key.profile).collect();
            Row { what: kind.words(), key, profiles: profiles(&names), before, after }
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

fn kind(old: Option<&TestResult>, new: &TestResult) -> Option<ResultChangeKind> {
    let failed = old.is_some_and(|old| old.verdict.fails());
    match old {
        _ if new.verdict.fails() && !failed => Some(ResultChangeKind::Failing),
        None => Some(ResultChangeKind::Added),
        _ if failed && !new.verdict.fails() && new.verdict != Verdict::Skipped => {
            Some(ResultChangeKind::Fixed)
        }
        Some(old) if old.verdict != new.verdict => Some(ResultChangeKind::Verdict),
        Some(old) => {
            let same = (old.status, &old.error, &old.fired) == (new.status, &new.error, &new.fired)
                && (!failed || old.diff == new.diff && racers(old).eq(racers(new)));
            (!same).then_some(ResultChangeKind::Outcome)
        }
    }
}

/// The two jobs of each race, without the lines, which any edit moves.
fn racers(result: &TestResult) -> impl Iterator<Item = [&String; 2]> {
    result.races.iter().map(|race| [&race.first, &race.second])
}
