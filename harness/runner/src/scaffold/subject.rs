//! A template that is ready to run, with the values and the errors that the report gives for it.

use std::path::Path;

use armrepro_arm::Scope;
use armrepro_arm::name::member;
use armrepro_engine::Document;
use serde_json::{Value as Json, json};

use super::bundle::{self, Bundle};
use super::candidate::Candidate;
use super::issue::Kind;
use super::report::Report;
use crate::bicep::BicepOptions;
use crate::case::TEMPLATE;
use crate::error::{Error, Result};
use crate::files::{ParameterEntries, Source, declared_type, parameters_of};

pub(super) struct Subject {
    /// Where it comes from, for messages.
    pub(super) origin: String,
    /// The files to write, `template.json` among them.
    pub(super) bundle: Bundle,
    pub(super) template: Source,
    /// The content of `template`.
    pub(super) json: Json,
    pub(super) parameters: ParameterEntries,
    pub(super) scope: Scope,
    pub(super) reports: Vec<Report>,
}

impl Subject {
    /// Compiles and reads a candidate. A variant takes from `root` the values that it declares and lacks.
    pub(super) fn load(
        candidate: Candidate,
        bicep: &BicepOptions,
        root: Option<&Subject>,
        notes: &mut Vec<String>,
    ) -> Result<Subject> {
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
        let template = Source::parse(Path::new(TEMPLATE), bundle.0[TEMPLATE].clone())?;
        let json = template.document.to_json();

        let mut parameters = ParameterEntries::new();
        if let Some(block) = block {
            let read = match block.kind {
                Kind::BicepParameters => {
                    bicep.find().and_then(|bicep| bundle::parameters(&bicep, &json, &block.text))
                }
                _ => Source::parse(Path::new("parameters"), block.text.clone())
                    .and_then(|source| parameters_of(&source))
                    .map(|read| read.entries),
            };
            match read {
                Ok(read) => parameters = read,
                Err(error) => notes
                    .push(format!("the parameters at {} are left out:\n{error}", block.place())),
            }
        }
        let scope =
            Scope::for_schema(member(&json, "$schema").and_then(Json::as_str).unwrap_or_default());
        let mut subject = Subject { origin, bundle, template, json, parameters, scope, reports };
        for (name, entry) in root.iter().flat_map(|root| &root.parameters) {
            if subject.lacks(name) && root.is_some_and(|root| root.kind(name) == subject.kind(name))
            {
                subject.parameters.insert(name.clone(), entry.clone());
            }
        }
        Ok(subject)
    }

    /// Takes the values of a command line, for the parameters that have none yet.
    pub(super) fn assign(&mut self, assignments: &[(String, String)]) {
        for (name, text) in assignments {
            let value = match self.kind(name).as_deref() {
                Some("string" | "securestring") => Some(text.as_str().into()),
                Some("bool") => text.to_lowercase().parse::<bool>().ok().map(Json::from),
                _ => Document::parse("", text.as_str()).ok().map(|value| value.to_json()),
            };
            if let Some(value) = value.filter(|_| self.lacks(name)) {
                self.parameters.insert(name.clone(), json!({"value": value}));
            }
        }
    }

    /// The secure parameters whose values were given, and so will stand in `parameters.json`.
    pub(super) fn given_secrets(&self) -> Vec<&str> {
        let is_secure = |name: &str| self.kind(name).is_some_and(|kind| kind.starts_with("secure"));
        let given = self.parameters.iter().filter(|(_, entry)| entry.get("value").is_some());
        given.map(|(name, _)| name.as_str()).filter(|name| is_secure(name)).collect()
    }

    /// The type of a declared parameter.
    fn kind(&self, name: &str) -> Option<String> {
        Some(declared_type(&self.json, member(member(&self.json, "parameters")?, name)?))
    }

    fn lacks(&self, name: &str) -> bool {
        self.kind(name).is_some()
            && !self.parameters.keys().any(|given| given.eq_ignore_ascii_case(name))
    }
}
