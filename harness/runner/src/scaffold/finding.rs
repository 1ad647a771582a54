//! Runs a template over the matrix, and works out what `expected.json` should say.

use std::collections::BTreeSet;
use std::path::Path;

use armrepro_arm::{ArmError, DefectSet, Fault};
use armrepro_engine::{Operation, Outcome, RunError, Status};
use serde_json::{Value as Json, json};

use super::complete::{Inputs, complete};
use super::loaded::LoadedTemplate;
use super::parameters;
use super::report::ReportedError;
use crate::case::{MOCKS, MockFiles, Scenario, ScenarioStep, Transport, Version};
use crate::error::{Error, Result};
use crate::error_pattern;
use crate::files::{JsonFile, Layers, Root};
use crate::mask::Mask;
use crate::profile::{Defects, Era};

/// What is known about one template of the new case.
pub(super) struct Finding {
    pub(super) inputs: Inputs,
    pub(super) operation: Operation,
    /// The errors that the thread gives for it, or else for the case.
    pub(super) reports: Vec<ReportedError>,
    /// How it ends under `ideal`, or what the emulator lacks to say so.
    pub(super) ideal: Result<Ending, RunError>,
    /// The reported error, once for each cause that gives it, the latest first.
    pub(super) shown: Vec<Ending>,
    /// The other errors that defects give it.
    pub(super) others: Vec<Ending>,
    /// Every defect that changed anything in any profile.
    pub(super) fired: DefectSet,
    pub(super) mask: Mask,
}

/// One way in which the template ends.
#[derive(Clone)]
pub(super) struct Ending {
    /// The fewest defects that bring it about.
    pub(super) defects: DefectSet,
    pub(super) status: Status,
    pub(super) error: Option<ArmError>,
    /// The pattern that asserts `error`.
    pub(super) pattern: Option<Json>,
    /// How many of the other endings give way to this one where the defects of both hold.
    pub(super) hides: usize,
}

impl Finding {
    /// Looks for the inputs and the operation that show the report. A variant starts from its `root`.
    pub(super) fn new(loaded: &LoadedTemplate, root: Option<&Finding>) -> Result<Finding> {
        let inherited = root.filter(|_| loaded.reports.is_empty());
        let mut reports = inherited.map_or(&loaded.reports, |root| &root.reports).clone();
        if reports.iter().any(ReportedError::is_telling) {
            reports.retain(ReportedError::is_telling);
        }
        // One with a code was pasted whole, and the others only quote it.
        reports.sort_by_key(|report| report.error().code.is_none());
        let made_up = parameters::missing(&loaded.view, &loaded.parameters);
        let mocks = root.map_or(json!({}), |root| root.inputs.mocks().clone());
        let start = Inputs::new(loaded.parameters.clone(), made_up, mocks);
        let deploy = |inputs: &Inputs| {
            let scenario = scenario(loaded, inputs, Operation::Deploy).ok()?;
            Some(scenario.run(&DefectSet::new(), Transport::InProcess).ok()?.outcome)
        };
        let working = complete(start.clone(), &loaded.scope, &[], &deploy);
        let survey = |inputs, operation| Finding::survey(loaded, inputs, operation, &reports);

        let plain =
            survey(working.clone(), inherited.map_or(Operation::Deploy, |root| root.operation))?;
        if reports.is_empty() || !plain.shown.is_empty() || inherited.is_some() {
            return Ok(plain);
        }
        // The report may be about the very thing that was made up, or about another operation.
        let unmended = complete(start, &loaded.scope, &reports, &deploy);
        for (inputs, operation) in [(unmended, Operation::Deploy), (working, Operation::WhatIf)] {
            let finding = survey(inputs, operation)?;
            if !finding.shown.is_empty() {
                return Ok(finding);
            }
        }
        Ok(plain)
    }

    /// Whether the reported error comes with no defect at all.
    pub(super) fn is_by_the_rules(&self) -> bool {
        self.shown.iter().any(|ending| ending.defects.is_empty())
    }

    fn survey(
        loaded: &LoadedTemplate,
        inputs: Inputs,
        operation: Operation,
        reports: &[ReportedError],
    ) -> Result<Finding> {
        let scenario = scenario(loaded, &inputs, operation)?;
        let run = |defects: &DefectSet| {
            scenario.run(defects, Transport::InProcess).map(|run| run.outcome)
        };
        let fit = |outcome: &Outcome| {
            reports.iter().find_map(|report| report.fit(outcome.error.as_ref()?))
        };
        let mut secrets = scenario.declared_secrets();
        let ideal = match run(&DefectSet::new()) {
            Err(error) if !matches!(error.fault, Fault::Unsupported(_)) => {
                let cause = Mask::run_error(&error, false).cause;
                return Err(Error::new(format!("{}: {cause}", loaded.origin)));
            }
            ideal => ideal.map(|outcome| Ending::of(&outcome, DefectSet::new())),
        };

        let (mut shown, mut others, mut fired) =
            (Vec::<Ending>::new(), Vec::<Ending>::new(), BTreeSet::new());
        let defects = Defects::new([]);
        // Most templates meet no defect, and one run with all of them on shows that.
        let meets_none =
            run(&defects.names().map(String::from).collect()).is_ok_and(|all| all.fired.is_empty());
        let eras = if meets_none { vec![Era::Ideal] } else { defects.matrix() };
        for era in eras.into_iter().rev() {
            let active = defects.active(&era.into());
            let Ok(mut outcome) = run(&active) else { continue };
            secrets.append(std::mem::take(&mut outcome.secrets));
            fired.extend(outcome.fired.iter().cloned());
            let same_as =
                |ending: &Ending| ending.status == outcome.status && ending.error == outcome.error;
            if let Some(pattern) = fit(&outcome) {
                if !shown.iter().any(|ending| ending.defects.is_subset(&active)) {
                    let defects =
                        fewest(active, &outcome, |set| run(set).is_ok_and(|it| fit(&it).is_some()));
                    shown.push(Ending { pattern: Some(pattern), ..Ending::of(&outcome, defects) });
                }
            } else if ideal.as_ref().is_ok_and(|ideal| !same_as(ideal))
                && !others.iter().any(same_as)
            {
                let defects = fewest(active, &outcome, |set| {
                    run(set).is_ok_and(|it| it.error == outcome.error)
                });
                others.push(Ending::of(&outcome, defects));
            }
        }
        let all: Vec<DefectSet> =
            shown.iter().chain(&others).map(|it| it.defects.clone()).collect();
        for ending in shown.iter_mut().chain(&mut others) {
            let wins = |other: &&DefectSet| {
                **other != ending.defects
                    && run(&(*other | &ending.defects)).is_ok_and(|both| both.error == ending.error)
            };
            ending.hides = all.iter().filter(wins).count();
        }
        let (reports, mask) = (reports.to_vec(), Mask::new(&secrets));
        Ok(Finding { inputs, operation, reports, ideal, shown, others, fired, mask })
    }
}

impl Ending {
    fn of(outcome: &Outcome, defects: DefectSet) -> Ending {
        let pattern = outcome.error.as_ref().map(error_pattern::pattern);
        Ending { defects, status: outcome.status, error: outcome.error.clone(), pattern, hides: 0 }
    }
}

/// A set within `active` for which `holds` is true, and from which no defect can be left out.
fn fewest(active: DefectSet, outcome: &Outcome, holds: impl Fn(&DefectSet) -> bool) -> DefectSet {
    let mut needed = if holds(&outcome.fired) { outcome.fired.clone() } else { active };
    for name in needed.clone() {
        needed.remove(&name);
        if !holds(&needed) {
            needed.insert(name);
        }
    }
    needed
}

fn scenario(loaded: &LoadedTemplate, inputs: &Inputs, operation: Operation) -> Result<Scenario> {
    let mocks = Layers::new([JsonFile::parse(Path::new(MOCKS), inputs.mocks().to_string())?])?;
    Ok(Scenario {
        version: Version::NEWEST,
        scope: loaded.scope.clone(),
        mode: Default::default(),
        mocks: MockFiles::resolve(mocks, &Root::Anywhere)?,
        steps: vec![ScenarioStep {
            parameters: inputs.parameters(&loaded.settings),
            operation,
            ..ScenarioStep::new(loaded.template.clone())
        }],
    })
}
