//! What a case runs: one or more steps against one stand-in cloud.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use armrepro_arm::{DefectSet, Fault, JsonPath, Mode, Scope, Time, World};
use armrepro_engine::{
    DEFAULT_NAME, DeploymentRequest, Operation, Outcome, Parameters, Position, Run, RunError,
    RunOptions, Secrets, Status, Term,
};
use armrepro_mocks::Cloud;
use serde_json::{Value as Json, json};

use super::{MockFiles, Target, Version};
use crate::bicep::{Input, SourceMap};
use crate::error::{Error, Result};
use crate::files::JsonFile;
use crate::location::Location;
use crate::mask::Mask;
use crate::profile::Defects;
use crate::result::Warning;

/// All that a run needs. It refers to no file, so it can be built or altered in memory.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) version: Version,
    pub(crate) scope: Scope,
    pub(crate) mode: Mode,
    pub(crate) mocks: MockFiles,
    /// At least one.
    pub(crate) steps: Vec<ScenarioStep>,
}

/// One deployment, validation or what-if.
#[derive(Clone, Debug)]
pub(crate) struct ScenarioStep {
    pub(crate) template: JsonFile,
    pub(crate) parameters: Parameters,
    pub(crate) operation: Operation,
    /// The deployment's name.
    pub(crate) name: String,
    /// The deployment's location, if it has one and that is not the default.
    pub(crate) location: Option<String>,
    /// What it says of its request that the case does not.
    pub(crate) target: Target,
    /// Laid over the cloud when the step before has ended.
    pub(crate) mocks: Option<MockFiles>,
    /// Virtual seconds between that and the start.
    pub(crate) wait: f64,
    /// The status in which it must end for the run to go on. Absent means success.
    pub(crate) status: Option<Status>,
    /// What looked wrong when its files were compiled or read.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) source_map: SourceMap,
}

impl From<Input> for ScenarioStep {
    fn from(Input { template, parameters, source_map, warnings, .. }: Input) -> ScenarioStep {
        ScenarioStep { parameters, source_map, warnings, ..ScenarioStep::new(template) }
    }
}

impl ScenarioStep {
    /// A deployment of `template` with no parameters.
    pub(crate) fn new(template: JsonFile) -> ScenarioStep {
        let (parameters, operation, location, mocks, wait, status, warnings) = Default::default();
        ScenarioStep {
            template,
            parameters,
            operation,
            name: DEFAULT_NAME.into(),
            target: Target::default(),
            location,
            mocks,
            wait,
            status,
            warnings,
            source_map: SourceMap::default(),
        }
    }

    /// Where the user wrote what stands at `position` in its template or its parameters.
    pub(crate) fn locate(&self, position: &Position) -> Location {
        self.source_map.place(position).map_or_else(|| position.into(), |place| place.location())
    }
}

/// Where a scenario stopped. Nothing in it is masked.
#[derive(Debug)]
pub(crate) struct ScenarioRun {
    /// The number of the judged step, from 1.
    pub(crate) step: usize,
    /// That step's outcome, with the fired defects, the warnings and the secrets of the earlier steps too.
    pub(crate) outcome: Outcome,
    pub(crate) cloud: Cloud,
    /// The defects that were on.
    pub(crate) defects: DefectSet,
}

type Steer<'a> = &'a mut dyn FnMut(usize, &mut Run) -> Result<(), RunError>;

/// How the engine reaches the mocks. The result is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Transport {
    /// By function calls
    #[default]
    InProcess,
    /// Through a private server on the loopback interface, as under `cargo test`
    Http,
}

impl Scenario {
    /// The case's mocks, then those of its steps.
    pub(crate) fn all_mocks(&self) -> impl Iterator<Item = &MockFiles> {
        [&self.mocks].into_iter().chain(self.steps.iter().flat_map(|step| &step.mocks))
    }

    /// The built-in defects, and those that its mocks declare.
    pub(crate) fn defects(&self) -> Defects {
        let defects = if self.steps.iter().all(|step| step.mocks.is_none()) {
            self.mocks.known_defects()
        } else {
            let rules = self.all_mocks().flat_map(MockFiles::rules).map(|rule| rule.name);
            Defects::new(self.all_mocks().flat_map(MockFiles::defects)).with_rules(rules)
        };
        if self.version == Version::One { defects.of_version_1() } else { defects }
    }

    /// Checks its mocks files against one another.
    pub(crate) fn check(&self) -> Result<()> {
        let defects = self.defects();
        self.all_mocks().try_for_each(|mocks| mocks.check(&defects))
    }

    /// Runs the steps on a new cloud, up to the first that does not end as it should.
    pub(crate) fn run(
        &self,
        defects: &DefectSet,
        transport: Transport,
    ) -> Result<ScenarioRun, RunError> {
        match transport {
            Transport::InProcess => self.run_steered(defects, &mut |_, _| Ok(())),
            #[cfg(feature = "http")]
            Transport::Http => {
                let served = armrepro_mocks::http::serve(self.cloud(defects))?;
                let (step, outcome, mut served) =
                    self.run_steps(served, defects, &mut |_, _| Ok(()), |mocks, served, now| {
                        mocks.lay_over(&mut served.cloud(), now);
                    })?;
                let empty = Cloud::new(&[], &[], &self.scope, defects);
                let cloud = std::mem::replace(&mut *served.cloud(), empty);
                Ok(ScenarioRun { step, outcome, cloud, defects: defects.clone() })
            }
            #[cfg(not(feature = "http"))]
            Transport::Http => {
                Err(Fault::Harness("this armrepro was built without the feature 'http'".into())
                    .into())
            }
        }
    }

    /// The same in process. `steer` is given each step's number and run first, and may step its jobs.
    pub(crate) fn run_steered(
        &self,
        defects: &DefectSet,
        steer: Steer<'_>,
    ) -> Result<ScenarioRun, RunError> {
        let (step, outcome, cloud) =
            self.run_steps(self.cloud(defects), defects, steer, MockFiles::lay_over)?;
        Ok(ScenarioRun { step, outcome, cloud, defects: defects.clone() })
    }

    /// The cloud as it is before the first step.
    pub(crate) fn cloud(&self, defects: &DefectSet) -> Cloud {
        self.mocks.cloud(self.version, &self.scope, defects)
    }

    /// The request that `step` sends to ARM.
    pub(crate) fn request(&self, step: &ScenarioStep) -> DeploymentRequest {
        let mut request = DeploymentRequest::new(&step.template.document, &step.parameters);
        (request.name, request.location) = (step.name.clone(), step.location.clone());
        (request.scope, request.mode) = (self.scope.clone(), self.mode);
        step.target.apply(&mut request);
        request
    }

    /// The value of `term` at `place` in the template of `step`, if it is known up front and no secret.
    pub(crate) fn evaluate(
        &self,
        step: &ScenarioStep,
        place: &JsonPath,
        term: &Term,
    ) -> Option<Json> {
        let cloud = Rc::new(RefCell::new(self.cloud(&DefectSet::new())));
        armrepro_engine::evaluate_at(cloud, &self.request(step), place, term)
    }

    /// Gives the number of the last step that ran, its outcome, and the world back.
    fn run_steps<W: World + 'static>(
        &self,
        world: W,
        defects: &DefectSet,
        steer: Steer<'_>,
        lay_over: impl Fn(&MockFiles, &mut W, Time),
    ) -> Result<(usize, Outcome, W), RunError> {
        let Some((_, later_steps)) = self.steps.split_first() else {
            return Err(Fault::Harness("there is no step to run".into()).into());
        };
        let world = Rc::new(RefCell::new(world));
        // The engine finds the first step's own secrets itself.
        let secrets = self.secrets_of(later_steps);
        let (mut number, mut outcome) = (0, Outcome { secrets, ..Outcome::default() });
        let mut starts = Vec::new();
        for step in &self.steps {
            let Outcome { end, mut fired, secrets, warnings, .. } = outcome;
            if let Some(mocks) = &step.mocks {
                lay_over(mocks, &mut world.borrow_mut(), end);
            }
            let (operation, start) = (step.operation, end.after(step.wait));
            // A snapshot of version 1 holds the same `newGuid()` for steps that start at one time.
            let simultaneous = starts.iter().filter(|earlier| **earlier == start).count() as u32;
            starts.extend((self.version != Version::One).then_some(start));
            let options =
                RunOptions { operation, start, simultaneous, defects: defects.clone(), secrets };
            let mut run = Run::start(world.clone(), &self.request(step), options)?;
            number += 1;
            steer(number, &mut run)?;
            outcome = run.finish()?;
            outcome.fired.append(&mut fired);
            outcome.warnings.splice(..0, warnings);
            if !step.status.map_or(outcome.status.is_success(), |status| status == outcome.status) {
                break;
            }
        }
        let world = Rc::into_inner(world).expect("a run that has ended lets go of its world");
        Ok((number, outcome, world.into_inner()))
    }

    /// The warnings about its templates, and about the bodies that `run` sent, each once and masked.
    pub(crate) fn warnings(&self, run: &ScenarioRun, mask: &Mask) -> Vec<Warning> {
        let about_body = |warning: &armrepro_engine::Warning| {
            let location = warning.place.position.as_ref().map(|position| {
                let is_own = |step: &&ScenarioStep| {
                    step.template.document.name() == position.document().name()
                };
                self.steps.iter().find(is_own).unwrap_or(&self.steps[run.step - 1]).locate(position)
            });
            Warning::new(&warning.code, &warning.message, location)
        };
        let of_sources = self.steps.iter().flat_map(|step| step.warnings.iter().cloned());
        let mut all: Vec<_> =
            of_sources.chain(run.outcome.warnings.iter().map(about_body)).collect();
        all.iter_mut().for_each(|warning| mask.string(&mut warning.message));
        let mut seen = HashSet::new();
        all.retain(|warning| seen.insert(warning.clone()));
        all
    }

    /// Why a run gave no outcome, at the place in the user's source, with its secrets masked.
    pub(crate) fn fault(&self, error: &RunError, show_secrets: bool) -> Error {
        let place = |position| self.steps.iter().find_map(|step| step.source_map.place(position));
        match error.position.as_ref().and_then(place) {
            Some(place) => {
                let unplaced = RunError { position: None, ..error.clone() };
                place.location().error(Mask::run_error(&unplaced, show_secrets).cause)
            }
            None => Mask::run_error(error, show_secrets),
        }
    }

    /// The content of `snapshot.json` for `run`, with its secrets masked.
    pub(crate) fn snapshot(&self, run: &ScenarioRun) -> Json {
        let mut outcome = run.outcome.clone();
        Mask::new(&run.outcome.secrets).outcome(&mut outcome);
        let mut snapshot = json!(outcome);
        if self.steps.len() > 1 {
            snapshot["step"] = run.step.into();
        }
        snapshot
    }

    /// The secrets that stand in the files. A run's outcome has these, and those that it derived.
    pub(crate) fn declared_secrets(&self) -> Secrets {
        self.secrets_of(&self.steps)
    }

    /// The secrets that stand in its templates and parameters.
    pub(crate) fn secrets_in_requests(&self) -> Secrets {
        let mut secrets = Secrets::default();
        for step in &self.steps {
            secrets.append(armrepro_engine::declared_secrets(&self.request(step)));
        }
        secrets
    }

    /// The secrets in all the mocks, and in the requests of `steps`.
    fn secrets_of(&self, steps: &[ScenarioStep]) -> Secrets {
        let mut secrets = Secrets::default();
        self.all_mocks()
            .flat_map(MockFiles::secret_values)
            .for_each(|value| secrets.insert_json(&value));
        for step in steps {
            secrets.append(armrepro_engine::declared_secrets(&self.request(step)));
        }
        secrets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_in_a_module_sees_what_is_known_up_front() {
        let template = |parameters: Json, resources: Json| {
            let schema =
                "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
            json!({"$schema": schema, "contentVersion": "1.0.0.0", "parameters": parameters, "resources": resources})
        };
        let text = json!({"type": "string"});
        let module = json!({
            "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "m", "resourceGroup": "other",
            "properties": {
                "mode": "Incremental",
                "expressionEvaluationOptions": {"scope": "inner"},
                "parameters": {
                    "known": {"value": "[resourceGroup().name]"},
                    "read": {"value": "[reference('x').id]"},
                    "hashed": {"value": "[uniqueString(parameters('secret'))]"},
                },
                "template": template(json!({"known": text, "read": text, "hashed": text}), json!([])),
            },
        });
        let parameters =
            json!({"secret": {"type": "secureString", "defaultValue": "hunter2"}, "absent": text});
        let file = JsonFile::parse("t".as_ref(), template(parameters, json!([module])).to_string());
        let step = ScenarioStep::new(file.unwrap());
        let (scope, mode, mocks) = Default::default();
        let scenario =
            Scenario { version: Version::NEWEST, scope, mode, mocks, steps: vec![step.clone()] };
        let place = JsonPath::of(["resources"]).child(0).child("properties").child("template");
        let value = |text| scenario.evaluate(&step, &place, &Term::parse(text).unwrap());

        let all = "[createArray(parameters('known'), resourceGroup().name, deployment().name)]";
        assert_eq!(value(all), Some(json!(["rg", "other", "m"])));
        assert_eq!(value("[parameters('read')]"), None);
        assert_eq!(value("[parameters('hashed')]"), None);
    }
}
