//! Runs tests under the profiles that were asked for, and turns each judgement into a result.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use armrepro_engine::Change;
use serde_json::json;

use crate::case::{CASE, Case, EXPECTED, Expected, SNAPSHOT, Test, Transport};
use crate::culprit::Culprits;
use crate::error::{Error, Result};
use crate::judge::{Grounds, Judgement, judge};
use crate::mask::Mask;
use crate::profile::{Era, Profile, Switches};
use crate::reported::reported;
use crate::result::{CallSummary, DefectSummary, TestResult, Verdict};
pub(crate) use crate::shell::shell;

/// The most calls that a result keeps.
const CALLS: usize = 200;

/// How to run tests. With no era and no matrix, each case runs under its own default profiles.
#[derive(Clone, Debug, Default)]
pub(crate) struct TestRunner {
    pub(crate) eras: Vec<Era>,
    pub(crate) matrix: bool,
    pub(crate) switches: Switches,
    /// Text that a test's name must hold.
    pub(crate) filter: Option<String>,
    pub(crate) transport: Transport,
    pub(crate) show_secrets: bool,
    /// The canonical folder from which the command that reruns a test works, if not the current one.
    pub(crate) rerun_from: Option<PathBuf>,
}

impl TestRunner {
    /// Loads a test and runs it under each of its profiles.
    pub(crate) fn run(&self, test: &Test) -> Vec<TestResult> {
        let case = isolated(|| test.load());
        let eras = self.eras(test, case.as_ref().ok());
        eras.into_iter().map(|era| self.run_one(test, &case, era)).collect()
    }

    /// The eras that a test runs in. One that cannot be loaded need not fail all over the matrix.
    pub(crate) fn eras(&self, test: &Test, case: Option<&Case>) -> Vec<Era> {
        let own = match case {
            _ if !self.matrix && !self.eras.is_empty() => Vec::new(),
            Some(case) if self.matrix => case.scenario.defects().matrix(),
            Some(case) => case.default_eras(),
            None => vec![Era::Current],
        };
        let wanted = |era: &Era| {
            self.filter.as_ref().is_none_or(|text| format!("{}::{era}", test.name).contains(text))
        };
        let mut seen = BTreeSet::new();
        let eras = self.eras.iter().cloned().chain(own);
        eras.filter(|era| wanted(era) && seen.insert(era.clone())).collect()
    }

    /// Runs a loaded case in one era. Whatever goes wrong becomes its verdict.
    pub(crate) fn run_one(&self, test: &Test, case: &Result<Case>, era: Era) -> TestResult {
        let profile = Profile { era, switches: self.switches.clone() };
        let mut result = TestResult {
            case: test.name.clone(),
            profile: profile.era.to_string(),
            rerun: self.rerun(test, &profile),
            ..TestResult::default()
        };
        let settings = case.as_ref().map_or_else(|_| test.labels(), |case| case.settings.clone());
        (result.title, result.issue) = (settings.title, settings.issue);
        result.tags = settings.tags.unwrap_or_default();
        let judged = case.as_ref().map_err(Error::clone).and_then(|case| {
            isolated(|| {
                self.record(test, case, judge(case, &profile, self.transport), &mut result);
                Ok(())
            })?;
            let lacks = case.settings.incomplete.as_deref().unwrap_or_default().join("; ");
            if lacks.is_empty() || result.verdict == Verdict::Skipped {
                return Ok(());
            }
            let cause = format!("this case is incomplete: {lacks}. Then remove 'incomplete'");
            Err(Error::in_file(&test.folder().join(CASE), cause))
        });
        if let Err(error) = judged {
            result.verdict = Verdict::Broken;
            blame(&mut result, &error);
        }
        if result.verdict.fails() && result.file.is_none() {
            result.file = Some(test.folder().join(EXPECTED).to_string_lossy().into_owned());
        }
        result
    }

    /// Fills in a result, with every secret masked.
    fn record(&self, test: &Test, case: &Case, judgement: Judgement, result: &mut TestResult) {
        let Judgement { verdict, entry, run, grounds, mut races } = judgement;
        let mask = match (&run, &grounds) {
            (Some(run), _) => Mask::unless(self.show_secrets, &run.outcome.secrets),
            (None, Grounds::NoOutcome(error)) => Mask::unless(self.show_secrets, &error.secrets),
            (None, _) => Mask::unless(self.show_secrets, &case.scenario.declared_secrets()),
        };
        result.reported = reported(case, entry, run.is_some(), &mask);
        let culprits = match (&run, &grounds) {
            (Some(run), Grounds::Differs(mismatch)) => {
                Culprits::find(&case.scenario, case.expected.entry(entry), run, mismatch, &mask)
            }
            _ => Culprits::default(),
        };
        result.verdict = verdict;
        result.known.clone_from(&case.expected.entry(entry).defects);
        if let Some(run) = run {
            let summary = |change: &Change| {
                let mut change = Change { before: None, after: None, ..change.clone() };
                mask.change(&mut change);
                json!(change)
            };
            result.changes = run.outcome.changes.iter().flatten().map(summary).collect();
            result.potential_changes = run.outcome.potential_changes.iter().map(summary).collect();
            if races.runs > 0 {
                races.mask(&run, self.show_secrets);
            }
            (result.races, result.untried) = (races.found, races.untried);
            result.rules = run.outcome.rules();
            result.warnings = case.scenario.warnings(&run, &mask);
            let omitted = run.outcome.calls.len().saturating_sub(CALLS);
            result.calls = run.outcome.calls[omitted..].iter().map(CallSummary::from).collect();
            result.calls.iter_mut().for_each(|call| mask.string(&mut call.path));
            result.calls_omitted = Some(omitted).filter(|&omitted| omitted > 0);
            let has_steps = case.scenario.steps.len() > 1 || case.settings.steps.is_some();
            result.step = Some(run.step).filter(|_| has_steps);
            result.status = Some(run.outcome.status);
            result.fired = run.outcome.fired.into_iter().collect();
            result.error = run.outcome.error.map(|mut error| {
                mask.error(&mut error);
                error
            });
        }

        let at_entry = |cause: String| match &case.expected_source {
            Some(source) => source.error(&Expected::path_of(entry), cause),
            None => Error::new(cause),
        };
        let name = entry.map_or("correct".into(), |index| format!("known[{index}]"));
        match grounds {
            Grounds::Matched if verdict == Verdict::Unmodelled => {
                result.message = Some("the emulator does not show this report".into());
            }
            Grounds::Matched => {}
            Grounds::Races => blame_races(result),
            Grounds::Skipped(reason) => result.message = Some(reason),
            Grounds::Blocked(blockers) => {
                result.blocked_by = blockers.into_iter().collect();
                result.message = Some(format!("blocked by {}", result.blocked_by.join(", ")));
            }
            Grounds::NoOutcome(error) => {
                blame(result, &case.scenario.fault(&error, self.show_secrets))
            }
            Grounds::BrokenSnapshot(error) => blame(result, &error),
            Grounds::Ambiguous => {
                let cause = format!("the result matches both 'correct' and '{name}'");
                blame(result, &at_entry(cause + "; assert what tells them apart"));
            }
            Grounds::Differs(mismatch) => {
                result.diff = Some(mismatch.diff(&format!("expected ({name})"), "actual"));
                blame(result, &at_entry(difference(case, result, &name) + &culprits.lines));
                if let Some(source) = culprits.source {
                    (result.file, result.line) =
                        (Some(source.file), source.position.map(|it| it.0));
                }
            }
            Grounds::Snapshot(mismatch) => {
                result.diff = Some(mismatch.diff(SNAPSHOT, "actual"));
                let bless = shell(["armrepro", "bless", &test.folder().to_string_lossy()]);
                let cause =
                    format!("the result differs from the snapshot; accept it with: {bless}");
                blame(result, &Error::in_file(&test.folder().join(SNAPSHOT), cause));
            }
        }
        result.diff.iter_mut().for_each(|diff| mask.string(diff));

        let defects = case.scenario.defects();
        let own = result.reported.iter().map(|entry| &entry.defects);
        let named: BTreeSet<_> = own.chain([&result.fired, &result.blocked_by]).flatten().collect();
        result.defects =
            named.iter().filter_map(|name| defects.get(name)).map(DefectSummary::from).collect();
    }

    fn rerun(&self, test: &Test, profile: &Profile) -> String {
        let (selector, era) = (test.selector(self.rerun_from.as_deref()), profile.era.to_string());
        let mut words = vec!["armrepro", "test"];
        words.extend(selector.iter().map(String::as_str).chain(["--profile", &era]));
        words.extend(profile.switches.with.iter().flat_map(|name| ["--with", name]));
        words.extend(profile.switches.without.iter().flat_map(|name| ["--without", name]));
        shell(words)
    }
}

/// Why a result that is not as expected fails.
fn difference(case: &Case, result: &TestResult, entry: &str) -> String {
    let cause = match result.verdict {
        Verdict::Stale => {
            format!("the bug no longer shows: the result matches 'correct', not '{entry}'")
        }
        Verdict::Changed => format!("the result matches neither '{entry}' nor 'correct'"),
        _ => "the result does not match 'correct'".into(),
    };
    let defects = case.scenario.defects();
    let open = result.fired.iter().filter(|name| {
        defects.get(name).is_some_and(|defect| defect.until.is_none())
            && !case.expected.named_defects().any(|named| named == *name)
    });
    open.fold(cause, |cause, name| format!("{cause}; the open defect {name} fired"))
}

/// Points at the place where the first race is mended.
fn blame_races(result: &mut TestResult) {
    let Some(race) = result.races.first() else {
        let cause = |untried| format!("{untried}; \"races\": false in case.json goes without it");
        return result.message = result.untried.as_ref().map(cause);
    };
    let more = match result.races.len() - 1 {
        0 => String::new(),
        more => format!(" (and {})", crate::terminal::counted(more, "more race")),
    };
    result.message = Some(format!("another order ends differently: {}{more}", race.summary));
    (result.file, result.line) = match (race.advice.first(), race.second_at.first()) {
        (Some(advice), _) => (advice.file.clone(), advice.line),
        (None, place) => place.map(|it| (it.file.clone(), it.line)).unwrap_or_default(),
    };
}

fn blame(result: &mut TestResult, error: &Error) {
    result.message = Some(error.to_string());
    result.file = error.file.as_ref().map(|file| file.to_string_lossy().into_owned());
    result.line = error.position.map(|(line, _)| line);
}

/// Turns a panic into an error, so that it fails one case alone. Its text may hold a secret.
pub(crate) fn isolated<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let cause = "armrepro panicked. This is a bug in armrepro: RUST_BACKTRACE=1 shows where";
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::new(cause)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_without_its_text() {
        let error = isolated::<()>(|| panic!("hunter2")).unwrap_err().to_string();
        assert!(error.contains("a bug in armrepro") && !error.contains("hunter2"), "{error}");
    }
}
