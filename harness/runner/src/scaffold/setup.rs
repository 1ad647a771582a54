//! How a template of the new case is run: where, in which mode, and in which steps.

use std::path::Path;

use armrepro_arm::{Mode, Scope};
use armrepro_engine::{DEFAULT_NAME, Operation, Parameters};
use serde_json::{Map, Value as Json, json};

use crate::case::{MOCKS, MockFiles, Scenario, ScenarioStep, Target, Version};
use crate::error::Result;
use crate::files::{JsonFile, Layers, ParameterEntries, Root};

/// The parameters file of the first step, where it has its own.
pub(super) const EARLIER_PARAMETERS: &str = "parameters-1.json";

/// The keys of `case.json` that say what is asked of ARM.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Setup {
    pub(super) scope: Scope,
    pub(super) mode: Mode,
    pub(super) name: Option<String>,
    pub(super) location: Option<String>,
    pub(super) stack: Option<Json>,
    pub(super) operation: Operation,
    /// Whether the template is deployed once before `operation`.
    pub(super) after_deployment: bool,
    /// The parameters in which that first deployment differs.
    pub(super) earlier: ParameterEntries,
}

impl Setup {
    pub(super) fn with_steps(&self, operation: Operation, after_deployment: bool) -> Setup {
        Setup { operation, after_deployment, ..self.clone() }
    }

    pub(super) fn scenario(
        &self,
        template: &JsonFile,
        parameters: Parameters,
        mocks: &Json,
    ) -> Result<Scenario> {
        let mocks = Layers::new([JsonFile::parse(Path::new(MOCKS), mocks.to_string())?])?;
        let step = |operation, parameters| ScenarioStep {
            parameters,
            operation,
            name: self.name.clone().unwrap_or(DEFAULT_NAME.into()),
            location: self.location.clone(),
            target: Target { stack: self.stack.clone(), ..Target::default() },
            ..ScenarioStep::new(template.clone())
        };
        let first = self
            .after_deployment
            .then(|| step(Operation::Deploy, self.earlier_parameters(&parameters)));
        Ok(Scenario {
            version: Version::NEWEST,
            scope: self.scope.clone(),
            mode: self.mode,
            mocks: MockFiles::resolve(mocks, &Root::Anywhere)?,
            steps: first.into_iter().chain([step(self.operation, parameters)]).collect(),
        })
    }

    /// The parameters of the first deployment, given those of the judged step.
    pub(super) fn earlier_parameters(&self, later: &Parameters) -> Parameters {
        let mut parameters = later.clone();
        parameters.entries.extend(self.earlier.clone());
        parameters
    }

    /// The keys in which it differs from `inherited`. A null takes a key back.
    pub(super) fn settings(&self, inherited: &Setup) -> Map<String, Json> {
        let (mut own, inherited) = (self.all_settings(), inherited.all_settings());
        own.retain(|key, value| inherited[key] != *value);
        own
    }

    fn all_settings(&self) -> Map<String, Json> {
        let scope = if self.scope == Scope::Tenant { "/".into() } else { self.scope.to_string() };
        let mut steps = json!([{"operation": Operation::Deploy}, {"operation": self.operation}]);
        if !self.earlier.is_empty() {
            steps[0]["parameters"] = EARLIER_PARAMETERS.into();
        }
        let operation = if self.after_deployment { Operation::Deploy } else { self.operation };
        let settings = [
            ("operation", json!(operation)),
            ("scope", scope.into()),
            ("mode", json!(self.mode)),
            ("name", json!(self.name)),
            ("location", json!(self.location)),
            ("stack", json!(self.stack)),
            ("steps", json!(self.after_deployment.then_some(steps))),
        ];
        settings.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }

    /// Its steps, in words that can follow "it shows in".
    pub(super) fn describe(&self) -> &'static str {
        match (self.operation, self.after_deployment) {
            (Operation::WhatIf, true) => "a what-if after a deployment",
            (Operation::WhatIf, false) => "a what-if",
            (Operation::Validate, _) => "a validation",
            (_, true) => "a second deployment",
            (_, false) => "a deployment",
        }
    }
}
