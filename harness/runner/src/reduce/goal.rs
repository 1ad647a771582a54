//! What it means for a smaller case to fail in the same way.

use std::collections::BTreeSet;
use std::fmt;

use armrepro_arm::{ArmError, DefectSet};
use armrepro_engine::{Cause, Outcome, Status};
use regex_lite::Captures;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::case::{Case, Expected, Run, Scenario};
use crate::error::Result;
use crate::explain::refused_text;
use crate::judge::compare;
use crate::mask::Mask;
use crate::regex::regex;

/// The code that ARM puts around the error of a module that has started.
const MODULE_FAILED: &str = "ResourceDeploymentFailure";

/// The failure to keep.
pub(super) struct Goal {
    symptom: Symptom,
    pub(super) fired: DefectSet,
    /// Present where the failure is no error, so that only `expected.json` can tell it.
    pub(super) wrong_result: Option<WrongResult>,
}

/// How a run ended, names and positions aside.
///
/// Lifting a module takes away the levels of the error tree that only say that it failed. So these are
/// sets, and [`MODULE_FAILED`] is not among the codes.
#[derive(PartialEq)]
pub(super) struct Symptom {
    status: Status,
    /// The stage of each cause and, if a provider refused expression text, its outermost function.
    ///
    /// Any string would be refused in that place, and rightly so. The bug is that this one was sent.
    stages: BTreeSet<(u8, Option<String>)>,
    codes: BTreeSet<Option<String>>,
    /// The code and the wording of each innermost error.
    leaves: BTreeSet<(Option<String>, String)>,
}

/// A run that succeeds, and is not `correct`.
pub(super) struct WrongResult {
    /// The content of `expected.json`: `correct`, and the `known` entry that describes the run, if one does.
    pub(super) content: Json,
    expected: Expected,
    /// What stands in the place of what is correct.
    actual: Json,
}

impl Goal {
    /// The failure of `run`, if it is one.
    pub(super) fn new(
        case: &Case,
        active: &DefectSet,
        run: &Run,
        mask: &Mask,
    ) -> Result<Option<Goal>> {
        let (symptom, fired) = (Symptom::of(&run.outcome), run.outcome.fired.clone());
        if run.outcome.error.is_some() {
            return Ok(Some(Goal { symptom, fired, wrong_result: None }));
        }
        let Some(source) = &case.expected_source else { return Ok(None) };
        let given = source.content()?;
        let mut content = json!({"correct": given["correct"]});
        let describes =
            |entry: &usize| compare(&case.scenario, &case.expected.known[*entry], run).is_none();
        if let Some(entry) = case.expected.applying(active).filter(describes) {
            content["known"] = json!([given["known"][entry]]);
        }
        // A masked secret is a wildcard, which will do unless the secret is the very difference.
        let mut masked = content.clone();
        mask.json(&mut masked);
        let result = [masked, content].into_iter().find_map(|content| {
            let expected = Expected::deserialize(&content).ok()?;
            let actual = compare(&case.scenario, &expected.correct, run)?.actual;
            Some(WrongResult { content, expected, actual })
                .filter(|result| result.is_in(&case.scenario, run))
        });
        Ok(result.map(|result| Goal { symptom, fired, wrong_result: Some(result) }))
    }

    /// Whether `run` fails in the same way.
    pub(super) fn is_met(&self, scenario: &Scenario, run: &Run) -> bool {
        run.outcome.fired == self.fired
            && self.ends_alike(&run.outcome)
            && self.wrong_result.as_ref().is_none_or(|result| result.is_in(scenario, run))
    }

    /// Whether `outcome` has the same status and error, whatever fired.
    pub(super) fn ends_alike(&self, outcome: &Outcome) -> bool {
        outcome.status == self.symptom.status && Symptom::of(outcome) == self.symptom
    }

    /// Whether `run` is free of the failure, and has no other.
    pub(super) fn is_mended(&self, scenario: &Scenario, run: &Run) -> bool {
        match &self.wrong_result {
            Some(result) => compare(scenario, &result.expected.correct, run).is_none(),
            None => run.outcome.status.is_success() && run.step == scenario.steps.len(),
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let codes: BTreeSet<&str> = self
            .symptom
            .leaves
            .iter()
            .map(|(code, _)| code.as_deref().unwrap_or("an error"))
            .collect();
        let what = if codes.is_empty() {
            "a wrong result".into()
        } else {
            Vec::from_iter(codes).join(", ")
        };
        write!(f, "{:?} with {what}", self.symptom.status)?;
        self.fired.iter().try_for_each(|name| write!(f, "; {name} fired"))
    }
}

impl WrongResult {
    fn is_in(&self, scenario: &Scenario, run: &Run) -> bool {
        compare(scenario, &self.expected.correct, run).is_some_and(|mismatch| {
            match self.expected.known.first() {
                Some(entry) => compare(scenario, entry, run).is_none(),
                None => mismatch.actual == self.actual,
            }
        })
    }
}

impl Symptom {
    pub(super) fn of(outcome: &Outcome) -> Symptom {
        let function = |cause: &Cause| {
            Some(refused_text(cause)?.to_string().split('(').next()?.trim().to_lowercase())
        };
        let stages =
            outcome.causes.iter().map(|cause| (cause.stage as u8, function(cause))).collect();
        let (mut codes, mut leaves) = (BTreeSet::new(), BTreeSet::new());
        let mut open: Vec<&ArmError> = outcome.error.iter().collect();
        while let Some(error) = open.pop() {
            let wraps_module = error.code.as_deref() == Some(MODULE_FAILED)
                && error.details.iter().any(|inner| {
                    inner.code.as_deref().is_some_and(|code| code.starts_with("Deployment"))
                });
            codes.extend((!wraps_module).then(|| error.code.clone()));
            leaves.extend(error.details.is_empty().then(|| kind(error)));
            open.extend(&error.details);
        }
        Symptom { status: outcome.status, stages, codes, leaves }
    }
}

/// What two errors of one kind have in common.
pub(super) fn kind(error: &ArmError) -> (Option<String>, String) {
    (error.code.clone(), wording(&error.message))
}

/// The message without its names, positions, ids and quoted expressions.
///
/// The name of a property, a function or the like stays, and so does a resource's type. Otherwise any
/// mistake that an edit brings in would pass for the one that was there.
fn wording(message: &str) -> String {
    const TELLING: [&str; 6] = ["property", "function", "type", "index", "parameter", "variable"];
    let varying = regex!(concat!(
        r#"(?s)(\w*):? '(\[.*?\]|[^'\s]*(?:, [^'\s]+)*)'|"\[.*\]"|/subscriptions/[^'"\s]+|"#,
        r"(?i:line|column|position):? \d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    ));
    let neutral = |found: &Captures<'_>| {
        let word = found.get(1).map_or("", |word| word.as_str());
        if TELLING.contains(&word) {
            return found[0].to_owned();
        }
        let kind = regex!(r"Microsoft\.\w+/\w+")
            .find_iter(&found[0])
            .last()
            .filter(|_| !found[0].contains('['));
        format!("{word} '{}'", kind.map_or("", |kind| kind.as_str()))
    };
    varying.replace_all(message, neutral).into_owned()
}

#[cfg(test)]
mod tests {
    use super::wording;

    #[test]
    fn names_and_positions_are_set_aside() {
        for (one, other) in [
            (
                "failed: 'The resource 'a' at line '1' is bad'.",
                "failed: 'The resource 'b/c' at line '27' is bad'.",
            ),
            ("available properties are 'a, b'.", "available properties are ''."),
            ("Id '[f('a', 'b')]' is bad, line 1", "Id '[g()]' is bad, line 20"),
        ] {
            assert_eq!(wording(one), wording(other));
        }
    }

    #[test]
    fn what_tells_two_mistakes_apart_stays() {
        for (one, other) in [
            ("failed: 'The resource 'a' is empty'.", "failed: 'The resource 'a' is long'."),
            ("The property 'a' doesn't exist", "The property 'b' doesn't exist"),
            ("No 'Microsoft.Web/sites/a' found", "No 'Microsoft.Sql/servers/a' found"),
        ] {
            assert_ne!(wording(one), wording(other));
        }
    }
}
