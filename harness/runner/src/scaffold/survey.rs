//! Runs a template over the matrix, and sorts the ways in which it ends.

use armrepro_arm::{ArmError, DefectSet, Fault, Method, RuleInfo};
use armrepro_engine::{Cause, RunError, Status};

use super::inputs::DraftInputs;
use super::loaded::LoadedTemplate;
use super::report::{Fit, Symptoms};
use super::setup::Setup;
use crate::case::{ScenarioRun, Transport};
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::missing_mocks::typo;
use crate::profile::{Defects, Era};
use crate::race_report::RaceReport;

/// What is known about one template of the new case.
pub(super) struct Survey {
    pub(super) inputs: DraftInputs,
    pub(super) setup: Setup,
    /// What the thread says of it, or else of the case.
    pub(super) reported: Symptoms,
    /// How it ends under `ideal`, or what the emulator lacks to say so.
    pub(super) ideal: Result<SurveyedEnding, RunError>,
    /// The ids that it writes under `ideal`.
    pub(super) written: Vec<String>,
    /// The report, once for each cause that gives it, the latest first.
    pub(super) shown: Vec<SurveyedEnding>,
    /// The other errors that defects give it.
    pub(super) others: Vec<SurveyedEnding>,
    /// Every defect that changed anything in any profile.
    pub(super) fired: DefectSet,
    /// The race that gives the report, which the mocks pin. With no report, all that it has.
    pub(super) races: Vec<RaceReport>,
    pub(super) mask: Mask,
}

/// One way in which the template ends.
#[derive(Clone)]
pub(super) struct SurveyedEnding {
    /// The fewest defects that bring it about.
    pub(super) defects: DefectSet,
    pub(super) status: Status,
    /// The number of the step that it stops at.
    pub(super) step: usize,
    pub(super) error: Option<ArmError>,
    /// How it shows the report.
    pub(super) fit: Option<Fit>,
    /// The cause of the reported error, or else the first.
    pub(super) cause: Option<Cause>,
    /// The provider rule behind that cause.
    pub(super) rule: Option<RuleInfo>,
    /// Whether that cause is a read of something that the resource's type does not have.
    pub(super) is_typo: bool,
    /// How many of the other endings give way to this one where the defects of both hold.
    pub(super) hides: usize,
}

impl Survey {
    pub(super) fn new(
        loaded: &LoadedTemplate,
        setup: Setup,
        inputs: DraftInputs,
        reported: &Symptoms,
    ) -> Result<Survey> {
        let scenario = loaded.scenario(&setup, &inputs)?;
        let run = |defects: &DefectSet| scenario.run(defects, Transport::InProcess);
        let fits = |run: &ScenarioRun| {
            run.step == scenario.steps.len() && reported.fit(&run.outcome).is_some()
        };
        let (mut secrets, mut written) = (scenario.declared_secrets(), Vec::new());
        let ideal = match run(&DefectSet::new()) {
            Err(error) if !matches!(error.fault, Fault::Unsupported(_)) => {
                let cause = Mask::run_error(&error, false).cause;
                return Err(Error::new(format!("{}: {cause}", loaded.origin)));
            }
            Err(error) => {
                secrets.append(error.secrets.clone());
                Err(error)
            }
            Ok(run) => {
                let writes =
                    run.outcome.calls.iter().filter(|call| call.method == Some(Method::Put));
                written.extend(writes.map(|call| call.path.clone()));
                Ok(SurveyedEnding::of(&run, DefectSet::new(), reported))
            }
        };

        let (mut shown, mut others, mut fired) =
            (Vec::<SurveyedEnding>::new(), Vec::<SurveyedEnding>::new(), DefectSet::new());
        let defects = Defects::built_in();
        // Most templates meet no defect, and one run with all of them on shows that.
        let meets_none = run(&defects.names().map(String::from).collect())
            .is_ok_and(|all| all.outcome.fired.is_empty());
        let eras = if meets_none { vec![Era::Ideal] } else { defects.matrix() };
        for era in eras.into_iter().rev() {
            let active = defects.active(&era.into());
            let Ok(mut ran) = run(&active) else { continue };
            secrets.append(std::mem::take(&mut ran.outcome.secrets));
            let outcome = &ran.outcome;
            fired.extend(outcome.fired.iter().cloned());
            let same_as = |ending: &SurveyedEnding| {
                ending.status == outcome.status && ending.error == outcome.error
            };
            if fits(&ran) {
                if !shown.iter().any(|ending| ending.defects.is_subset(&active)) {
                    let defects =
                        fewest(active, &outcome.fired, |set| run(set).is_ok_and(|it| fits(&it)));
                    shown.push(SurveyedEnding::of(&ran, defects, reported));
                }
            } else if ideal.as_ref().is_ok_and(|ideal| !same_as(ideal))
                && !others.iter().any(same_as)
            {
                let defects = fewest(active, &outcome.fired, |set| {
                    run(set).is_ok_and(|it| it.outcome.error == outcome.error)
                });
                others.push(SurveyedEnding::of(&ran, defects, &Symptoms::default()));
            }
        }
        let all: Vec<DefectSet> =
            shown.iter().chain(&others).map(|it| it.defects.clone()).collect();
        for ending in shown.iter_mut().chain(&mut others) {
            let wins = |other: &&DefectSet| {
                **other != ending.defects
                    && run(&(*other | &ending.defects))
                        .is_ok_and(|both| both.outcome.error == ending.error)
            };
            ending.hides = all.iter().filter(wins).count();
        }
        let (reported, races, mask) = (reported.clone(), Vec::new(), Mask::new(&secrets));
        Ok(Survey { inputs, setup, reported, ideal, written, shown, others, fired, races, mask })
    }

    /// The ending that shows the report with no defect at all.
    pub(super) fn by_the_rules(&self) -> Option<&SurveyedEnding> {
        self.shown.iter().find(|ending| ending.defects.is_empty())
    }

    /// How it fails under `ideal`, if that is not the report.
    pub(super) fn other_failure(&self) -> Option<&SurveyedEnding> {
        self.ideal
            .as_ref()
            .ok()
            .filter(|ideal| ideal.error.is_some() && self.by_the_rules().is_none())
    }
}

impl SurveyedEnding {
    fn of(run: &ScenarioRun, defects: DefectSet, reported: &Symptoms) -> SurveyedEnding {
        let outcome = &run.outcome;
        let is_reported = |cause: &&Cause| reported.fit_error(&cause.error).is_some();
        let cause = outcome.causes.iter().find(is_reported).or(outcome.causes.first());
        SurveyedEnding {
            defects,
            status: outcome.status,
            step: run.step,
            error: outcome.error.clone(),
            fit: reported.fit(outcome),
            cause: cause.cloned(),
            rule: cause.and_then(|cause| outcome.rule_of(cause)).cloned(),
            is_typo: cause.is_some_and(|cause| typo(outcome, cause).is_some()),
            hides: 0,
        }
    }

    /// Whether all its defects hold today.
    pub(super) fn is_open(&self) -> bool {
        self.defects.is_subset(&Defects::built_in().active(&Era::Current.into()))
    }
}

/// A set within `active` for which `holds` is true, and from which no defect can be left out.
fn fewest(active: DefectSet, fired: &DefectSet, holds: impl Fn(&DefectSet) -> bool) -> DefectSet {
    let mut needed = if holds(fired) { fired.clone() } else { active };
    for name in needed.clone() {
        needed.remove(&name);
        if !holds(&needed) {
            needed.insert(name);
        }
    }
    needed
}
