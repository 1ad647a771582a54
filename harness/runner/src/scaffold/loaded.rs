//! A template that is ready to run, with the values and the errors that the report gives for it.

use std::path::Path;

use armrepro_arm::Scope;
use armrepro_engine::{Document, Parameters, TemplateView, ValueType};
use serde_json::{Map, Value as Json, json};

use super::bundle::{self, Bundle};
use super::candidate::Candidate;
use super::issue::BlockKind;
use super::report::ReportedError;
use crate::bicep::BicepOptions;
use crate::case::TEMPLATE;
use crate::error::{Error, Result};
use crate::files::{JsonFile, ParameterEntries, parameters_of};

pub(super) struct LoadedTemplate {
    /// Where it comes from, for messages.
    pub(super) origin: String,
    /// The files to write, `template.json` among them.
    pub(super) bundle: Bundle,
    pub(super) template: JsonFile,
    pub(super) view: TemplateView,
    pub(super) parameters: ParameterEntries,
    /// What its parameters file has beside the parameters, such as `extensionConfigs`.
    pub(super) settings: Map<String, Json>,
    /// The parameters whose secrets stay in `parameters.json`, because placeholders change the outcome.
    pub(super) copied_secrets: Vec<String>,
    pub(super) scope: Scope,
    pub(super) reports: Vec<ReportedError>,
}

impl LoadedTemplate {
    /// Compiles and reads a candidate. A variant takes from `root` the values that it declares and lacks.
    pub(super) fn load(
        candidate: Candidate,
        bicep: &BicepOptions,
        root: Option<&LoadedTemplate>,
        notes: &mut Vec<String>,
    ) -> Result<LoadedTemplate> {
        let is_bicep = candidate.is_bicep();
        let Candidate { origin, post, mut bundle, parameters: block, reports } = candidate;
        if is_bicep {
            if post.is_some() && bundle.loads_by_expression() {
                return Err(Error::new(
                    "it loads a file by a computed path, which could be any of yours",
                ));
            }
            let declared = bundle.compile(&bicep.find()?, post.is_some())?;
            if !declared.is_empty() {
                notes.push(format!(
                    "the template at {origin} is an excerpt; declared as parameters: {}",
                    declared.join(", ")
                ));
            }
        }
        let template = JsonFile::parse(Path::new(TEMPLATE), bundle.0[TEMPLATE].clone())?;
        let view = TemplateView::new(&template.document);

        let mut parameters = Parameters::default();
        if let Some(block) = block {
            let read = match block.kind {
                BlockKind::BicepParameters => bicep.find().and_then(|bicep| {
                    bundle::parameters(&bicep, &template.document.to_json(), &block.text)
                }),
                _ => JsonFile::parse(Path::new("parameters"), block.text.clone())
                    .and_then(|source| parameters_of(&source)),
            };
            match read {
                Ok(read) => parameters = read,
                Err(error) => notes
                    .push(format!("the parameters at {} are left out:\n{error}", block.place())),
            }
        }
        let (scope, Parameters { entries: parameters, settings, .. }) =
            (view.target_scope(), parameters);
        let mut loaded = LoadedTemplate {
            origin,
            bundle,
            template,
            view,
            parameters,
            settings,
            copied_secrets: Vec::new(),
            scope,
            reports,
        };
        for (name, entry) in root.iter().flat_map(|root| &root.parameters) {
            if loaded.lacks(name)
                && root.is_some_and(|root| root.value_type(name) == loaded.value_type(name))
            {
                loaded.parameters.insert(name.clone(), entry.clone());
            }
        }
        // An entry that it took may read the root's external inputs.
        if let Some(root) = root.filter(|_| loaded.settings.is_empty()) {
            loaded.settings.clone_from(&root.settings);
        }
        Ok(loaded)
    }

    /// Takes the values of a command line, for the parameters that have none yet.
    pub(super) fn assign(&mut self, assignments: &[(String, String)]) {
        for (name, text) in assignments {
            let value = match self.value_type(name) {
                Some(ValueType::String | ValueType::SecureString) => Some(text.as_str().into()),
                Some(ValueType::Bool) => text.to_lowercase().parse::<bool>().ok().map(Json::from),
                _ => Document::parse("", text.as_str()).ok().map(|value| value.to_json()),
            };
            if let Some(value) = value.filter(|_| self.lacks(name)) {
                self.parameters.insert(name.clone(), json!({"value": value}));
            }
        }
    }

    /// The type of a declared parameter.
    fn value_type(&self, name: &str) -> Option<ValueType> {
        self.view.parameter(name)?.declared_type.value_type()
    }

    fn lacks(&self, name: &str) -> bool {
        self.view.parameter(name).is_some()
            && !self.parameters.keys().any(|given| given.eq_ignore_ascii_case(name))
    }
}
