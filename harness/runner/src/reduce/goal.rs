//! What it means for a smaller case to fail in the same way.

use std::collections::BTreeSet;
use std::fmt;

use armrepro_arm::DefectSet;
use armrepro_engine::Outcome;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::race::KeptRace;
use super::symptom::Symptom;
use crate::case::{Case, Expected, Scenario, ScenarioRun};
use crate::error::Result;
use crate::judge::compare;
use crate::mask::Mask;
use crate::races::Aim;

/// The failure to keep.
pub(super) struct Goal {
    symptom: Symptom,
    pub(super) fired: DefectSet,
    /// Present where the failure is no error, so that only `expected.json` can tell it.
    pub(super) wrong_result: Option<WrongResult>,
    /// The race that the run loses or, if nothing is wrong with it, that another order loses.
    pub(super) race: Option<KeptRace>,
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
        run: &ScenarioRun,
        mask: &Mask,
    ) -> Result<Option<Goal>> {
        let (symptom, fired) = (Symptom::of(&run.outcome), run.outcome.fired.clone());
        let wrong_result = match run.outcome.error {
            None => Goal::wrong_result(case, active, run, mask)?,
            Some(_) => None,
        };
        let fails = run.outcome.error.is_some() || wrong_result.is_some();
        let aim = if fails { Some(Aim::Lost) } else { case.searches_races().then_some(Aim::All) };
        let race = aim.and_then(|aim| KeptRace::of(&case.scenario, run, aim));
        Ok((fails || race.is_some()).then_some(Goal { symptom, fired, wrong_result, race }))
    }

    /// What is not correct about a `run` that has no error.
    fn wrong_result(
        case: &Case,
        active: &DefectSet,
        run: &ScenarioRun,
        mask: &Mask,
    ) -> Result<Option<WrongResult>> {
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
        Ok(result)
    }

    /// Whether `run` fails in the same way.
    pub(super) fn is_met(&self, scenario: &Scenario, run: &ScenarioRun) -> bool {
        run.outcome.fired == self.fired
            && self.ends_alike(&run.outcome)
            && self.wrong_result.as_ref().is_none_or(|result| result.is_in(scenario, run))
    }

    /// Whether `outcome` has the same status and error, whatever fired.
    pub(super) fn ends_alike(&self, outcome: &Outcome) -> bool {
        outcome.status == self.symptom.status && Symptom::of(outcome) == self.symptom
    }

    /// Whether `run` is free of the failure, and has no other.
    pub(super) fn is_mended(&self, scenario: &Scenario, run: &ScenarioRun) -> bool {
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
            .leaf_codes
            .iter()
            .map(|code| code.as_deref().unwrap_or("an error"))
            .collect();
        let what = if codes.is_empty() {
            "a wrong result".into()
        } else {
            Vec::from_iter(codes).join(", ")
        };
        match &self.race {
            Some(race) if self.symptom.leaf_codes.is_empty() && self.wrong_result.is_none() => {
                write!(f, "{race}")?
            }
            Some(_) => write!(f, "{:?} with {what}, by a race", self.symptom.status)?,
            None => write!(f, "{:?} with {what}", self.symptom.status)?,
        }
        self.fired.iter().try_for_each(|name| write!(f, "; {name} fired"))
    }
}

impl WrongResult {
    fn is_in(&self, scenario: &Scenario, run: &ScenarioRun) -> bool {
        compare(scenario, &self.expected.correct, run).is_some_and(|mismatch| {
            match self.expected.known.first() {
                Some(entry) => compare(scenario, entry, run).is_none(),
                None => mismatch.actual == self.actual,
            }
        })
    }
}
