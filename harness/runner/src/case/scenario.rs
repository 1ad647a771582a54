//! What a case runs: one or more steps against one stand-in cloud.

use std::collections::BTreeSet;

use armrepro_engine::{
    DefectSet, Deployment, Fault, Mode, Operation, Outcome, Scope, Status, Time, World,
};
use armrepro_mocks::Cloud;
use serde_json::{Value as Json, json};

use super::MockFiles;
use crate::error::Result;
use crate::files::{Parameters, Source, declared_type, member};
use crate::mask::Mask;
use crate::profile::Defects;

/// All that a run needs. It refers to no file, so it can be built or altered in memory.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) scope: Scope,
    pub(crate) mode: Mode,
    pub(crate) mocks: MockFiles,
    /// At least one.
    pub(crate) steps: Vec<Step>,
}

/// One deployment, validation or what-if.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) template: Source,
    pub(crate) parameters: Parameters,
    pub(crate) operation: Operation,
    /// Laid over the cloud when the step before has ended.
    pub(crate) mocks: Option<MockFiles>,
    /// Virtual seconds between that and the start.
    pub(crate) wait: f64,
    /// The status in which it must end for the run to go on. Absent means success.
    pub(crate) status: Option<Status>,
}

impl Step {
    /// A deployment of `template` with no parameters.
    pub(crate) fn new(template: Source) -> Step {
        let (parameters, operation) = Default::default();
        Step { template, parameters, operation, mocks: None, wait: 0.0, status: None }
    }
}

/// Where a scenario stopped. Nothing in it is masked.
#[derive(Debug)]
pub(crate) struct Run {
    /// The number of the judged step, from 1.
    pub(crate) step: usize,
    /// That step's outcome, with the fired defects and the secrets of the earlier steps too.
    pub(crate) outcome: Outcome,
    pub(crate) cloud: Cloud,
}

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
        Defects::new(self.all_mocks().flat_map(MockFiles::defects))
    }

    /// Checks its mocks files against one another.
    pub(crate) fn check(&self) -> Result<()> {
        let defects = self.defects();
        self.all_mocks().try_for_each(|mocks| mocks.check(&defects))
    }

    /// Runs the steps on a new cloud, up to the first that does not end as it should.
    pub(crate) fn run(&self, defects: &DefectSet, transport: Transport) -> Result<Run, Fault> {
        let mut cloud = self.mocks.cloud(&self.scope, defects);
        let (step, outcome) = match transport {
            Transport::InProcess => self.run_steps(&mut cloud, defects, MockFiles::lay_over)?,
            #[cfg(feature = "http")]
            Transport::Http => {
                let empty = Cloud::new(&[], &[], &self.scope, defects);
                let mut served = armrepro_mocks::http::serve(cloud)?;
                let ended = self.run_steps(&mut served, defects, |mocks, served, now| {
                    mocks.lay_over(&mut served.cloud(), now);
                })?;
                cloud = std::mem::replace(&mut *served.cloud(), empty);
                ended
            }
            #[cfg(not(feature = "http"))]
            Transport::Http => {
                return Err(Fault::Harness(
                    "this armrepro was built without the feature 'http'".into(),
                ));
            }
        };
        Ok(Run { step, outcome, cloud })
    }

    fn run_steps<W: World>(
        &self,
        world: &mut W,
        defects: &DefectSet,
        lay_over: impl Fn(&MockFiles, &mut W, Time),
    ) -> Result<(usize, Outcome), Fault> {
        let (mut now, mut fired, mut secrets) = <(Time, DefectSet, BTreeSet<String>)>::default();
        for (number, step) in (1..).zip(&self.steps) {
            if let Some(mocks) = &step.mocks {
                lay_over(mocks, world, now);
            }
            let deployment = Deployment {
                parameters: step.parameters.clone(),
                operation: step.operation,
                scope: self.scope.clone(),
                mode: self.mode,
                start: now.after(step.wait),
                ..Deployment::new(step.template.document.clone())
            };
            let mut outcome = armrepro_engine::run(world, &deployment, defects)?;
            outcome.fired.append(&mut fired);
            outcome.secrets.append(&mut secrets);
            let goes_on = step.status.map_or(outcome.status.is_success(), |s| s == outcome.status);
            if !goes_on || number == self.steps.len() {
                return Ok((number, outcome));
            }
            (now, fired, secrets) =
                (outcome.end.max(deployment.start), outcome.fired, outcome.secrets);
        }
        Err(Fault::Harness("there is no step to run".into()))
    }

    /// The content of `snapshot.json` for `run`, with its secrets masked.
    pub(crate) fn snapshot(&self, run: &Run) -> Json {
        let mut outcome = run.outcome.clone();
        Mask::new(&run.outcome.secrets).outcome(&mut outcome);
        let mut snapshot = json!(outcome);
        if self.steps.len() > 1 {
            snapshot["step"] = run.step.into();
        }
        snapshot
    }

    /// The secrets that can be told from the files alone, for when a run did not get to name them.
    ///
    /// It converts each template, so it is for failures only.
    pub(crate) fn declared_secrets(&self) -> BTreeSet<String> {
        let mut secrets = BTreeSet::new();
        self.all_mocks().flat_map(MockFiles::secrets).for_each(|value| texts(value, &mut secrets));
        for step in &self.steps {
            let template = step.template.document.to_json();
            let declared = member(&template, "parameters").and_then(Json::as_object);
            for (name, declaration) in declared.into_iter().flatten() {
                if declared_type(&template, declaration).starts_with("secure") {
                    let given =
                        step.parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                    let value = given.map(|(_, entry)| &entry["value"]);
                    let value = value.or(member(declaration, "defaultValue"));
                    value.into_iter().for_each(|value| texts(value, &mut secrets));
                }
            }
        }
        secrets
    }
}

fn texts(json: &Json, found: &mut BTreeSet<String>) {
    match json {
        Json::String(text) => drop(found.insert(text.clone())),
        Json::Array(items) => items.iter().for_each(|item| texts(item, found)),
        Json::Object(members) => members.values().for_each(|value| texts(value, found)),
        _ => {}
    }
}
