//! Gives a case its verdict under one profile. Nothing here prints, and nothing is masked yet.

mod compare;
mod idempotence;

use armrepro_arm::{DefectSet, Fault};
use armrepro_engine::RunError;
pub(crate) use compare::{Mismatch, compare, culprits, id_matcher, section_by_id};
use serde_json::{Value as Json, json};

use crate::case::{Case, ScenarioRun, Transport};
use crate::error::Error;
use crate::mask::Mask;
use crate::profile::{Defects, Era, Profile};
use crate::races::{self, Aim, Races};
use crate::result::Verdict;

/// A verdict, and what it rests on.
#[derive(Debug)]
pub(crate) struct Judgement {
    pub(crate) verdict: Verdict,
    /// The index of the `known` entry that applies.
    pub(crate) entry: Option<usize>,
    /// Absent if the case was skipped, or the engine gave no answer.
    pub(crate) run: Option<ScenarioRun>,
    pub(crate) grounds: Grounds,
    pub(crate) races: Races,
}

/// What more there is to say about a verdict.
#[derive(Debug)]
pub(crate) enum Grounds {
    /// The result is as expected.
    Matched,
    /// The result is not that of the entry that applies, or else of `correct`.
    Differs(Mismatch),
    /// The result is as expected, but not as in the snapshot.
    Snapshot(Mismatch),
    /// The result matches both `correct` and the entry that applies.
    Ambiguous,
    /// The result is as expected, but the search for races found one, or did not come to its end.
    Races,
    /// The fixed defects that stand in the way.
    Blocked(DefectSet),
    /// Why the case was skipped.
    Skipped(String),
    /// Why the engine gave no result.
    NoOutcome(RunError),
    /// Why the snapshot cannot be read.
    BrokenSnapshot(Error),
}

/// Runs `case` under `profile`, and judges what comes out.
pub(crate) fn judge(case: &Case, profile: &Profile, transport: Transport) -> Judgement {
    let defects = case.scenario.defects();
    let active = defects.active(profile);
    let entry = case.expected.applying(&active);
    let without_run = |verdict, grounds| Judgement {
        verdict,
        entry,
        run: None,
        grounds,
        races: Races::default(),
    };
    if let Some(reason) = case.skip_reason(&profile.era) {
        return without_run(Verdict::Skipped, Grounds::Skipped(reason));
    }
    let run = match case.scenario.run(&active, transport) {
        Ok(run) => run,
        Err(error) => {
            let unsupported = matches!(error.fault, Fault::Unsupported(_));
            let verdict = if unsupported { Verdict::Unsupported } else { Verdict::Broken };
            return without_run(verdict, Grounds::NoOutcome(error));
        }
    };

    let differs = |entry| compare(&case.scenario, case.expected.entry(entry), &run);
    let unmodelled = case.expected.entry(entry).defects.is_empty();
    let (mut verdict, mut grounds) = match (differs(None), entry.map(|_| differs(entry))) {
        (None, None) => (Verdict::Passed, Grounds::Matched),
        (None, Some(None)) => (Verdict::Broken, Grounds::Ambiguous),
        (Some(_), Some(None)) => (Verdict::Reproduced, Grounds::Matched),
        (None, Some(Some(_))) if unmodelled => (Verdict::Unmodelled, Grounds::Matched),
        (None, Some(Some(mismatch))) => (Verdict::Stale, Grounds::Differs(mismatch)),
        (Some(mismatch), None) => (Verdict::Regressed, Grounds::Differs(mismatch)),
        (Some(_), Some(Some(mismatch))) => (Verdict::Changed, Grounds::Differs(mismatch)),
    };
    if matches!(verdict, Verdict::Regressed | Verdict::Changed)
        && let Some(blockers) = blockers(case, &defects, active, &run, transport)
    {
        (verdict, grounds) = (Verdict::Blocked, Grounds::Blocked(blockers));
    }
    if !verdict.fails() && *profile == Era::Current.into() {
        match &case.snapshot {
            Ok(None) => {}
            Ok(Some(snapshot)) => {
                let actual = case.scenario.snapshot(&run);
                if !is_same_snapshot(snapshot, &actual, &run) {
                    let mismatch = Mismatch { expected: snapshot.clone(), actual };
                    (verdict, grounds) = (Verdict::Changed, Grounds::Snapshot(mismatch));
                }
            }
            Err(error) => {
                (verdict, grounds) = (Verdict::Broken, Grounds::BrokenSnapshot(error.clone()))
            }
        }
    }
    let aim = match verdict {
        Verdict::Passed | Verdict::Unmodelled => Some(Aim::All),
        Verdict::Reproduced | Verdict::Regressed | Verdict::Changed => Some(Aim::Lost),
        _ => None,
    };
    let aim = aim.filter(|_| case.searches_races());
    let races = aim.map(|aim| races::search(&case.scenario, &run, aim)).unwrap_or_default();
    if aim == Some(Aim::All) && !races.found.is_empty() {
        (verdict, grounds) = (Verdict::Racy, Grounds::Races);
    } else if aim == Some(Aim::All) && races.untried.is_some() {
        (verdict, grounds) = (Verdict::Broken, Grounds::Races);
    }
    Judgement { verdict, entry, run: Some(run), grounds, races }
}

/// An older snapshot may show in clear what has since been recognised as a secret.
fn is_same_snapshot(stored: &Json, actual: &Json, run: &ScenarioRun) -> bool {
    stored == actual || {
        let (mask, mut both) = (Mask::new(&run.outcome.secrets), json!([stored, actual]));
        mask.json(&mut both);
        both[0] == both[1]
    }
}

/// The fixed defects that the case never names, and without which its result does match.
///
/// One defect can hide the next, so they are switched off round by round.
fn blockers(
    case: &Case,
    defects: &Defects,
    mut active: DefectSet,
    run: &ScenarioRun,
    transport: Transport,
) -> Option<DefectSet> {
    let excuses = |name: &String| {
        defects.get(name).is_some_and(|defect| defect.until.is_some())
            && !case.expected.named_defects().any(|named| named == name)
    };
    let entry = case.expected.applying(&active);
    let (mut blockers, mut fired) = (DefectSet::new(), run.outcome.fired.clone());
    loop {
        fired.retain(|name| excuses(name) && active.remove(name));
        if fired.is_empty() {
            return None;
        }
        blockers.append(&mut fired);
        let run = case.scenario.run(&active, transport).ok()?;
        let fits = |entry| compare(&case.scenario, case.expected.entry(entry), &run).is_none();
        if fits(entry) || fits(None) {
            return Some(blockers);
        }
        fired = run.outcome.fired;
    }
}
