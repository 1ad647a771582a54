//! A template that is ready to run, with the values and the errors that the report gives for it.

use std::path::Path;

use armrepro_arm::Scope;
use armrepro_engine::{Document, Parameters, TemplateView, ValueType};
use serde_json::{Map, Value as Json, json};

use super::bundle::{self, Bundle};
use super::candidate::Candidate;
use super::excerpt;
use super::inputs::DraftInputs;
use super::issue::{self, BlockKind};
use super::repair::{self, Repairs};
use super::report::Symptoms;
use super::setup::Setup;
use crate::bicep::{BicepOptions, Failure};
use crate::case::{BICEP, Scenario, TEMPLATE};
use crate::error::{Error, Result};
use crate::files::{JsonFile, ParameterEntries, parameters_of, pretty};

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
    pub(super) is_from_thread: bool,
    pub(super) repairs: Repairs,
    pub(super) setup: Setup,
    /// What the evidence says of the reporter's cloud.
    pub(super) mocks: Json,
    pub(super) reported: Symptoms,
}

/// A candidate that cannot be run.
pub(super) struct Unloadable {
    /// Its files, as far as they were mended.
    pub(super) bundle: Bundle,
    pub(super) error: Error,
    /// False if it is the compiler that does not work.
    pub(super) is_sources_fault: bool,
}

impl LoadedTemplate {
    /// Compiles and reads a candidate. A variant takes from `root` the values that it declares and lacks.
    pub(super) fn load(
        mut candidate: Candidate,
        bicep: &BicepOptions,
        scope: Option<&Scope>,
        root: Option<&LoadedTemplate>,
        notes: &mut Vec<String>,
    ) -> Result<LoadedTemplate, Box<Unloadable>> {
        let mut repairs = Repairs::default();
        let template = whole_template(&mut candidate, bicep, scope, &mut repairs);
        let Candidate { origin, post, bundle, parameters: block, reports, .. } = candidate;
        let template = match template {
            Ok(template) => template,
            Err((error, is_sources_fault)) => {
                return Err(Box::new(Unloadable { bundle, error, is_sources_fault }));
            }
        };
        let of_whom = root.map(|_| format!("at {origin}, ")).unwrap_or_default();
        notes.extend(repairs.notes.iter().map(|note| format!("{of_whom}{note}")));
        let view = TemplateView::new(&template.document);

        let mut parameters = Parameters::default();
        if let Some(block) = block {
            let read = match block.kind {
                BlockKind::BicepParameters => bicep.find().and_then(|bicep| {
                    bundle::parameters(&bicep, &template.document.to_json(), &block.text)
                }),
                _ => JsonFile::parse(Path::new("parameters"), &block.text)
                    .and_then(|source| parameters_of(&source)),
            };
            match read {
                Ok(read) => parameters = read,
                Err(error) => notes
                    .push(format!("the parameters at {} are left out:\n{error}", block.place())),
            }
        }
        // A pasted file often belongs to a larger template than the excerpt.
        if post.is_some() && !repairs.notes.is_empty() {
            parameters.entries.retain(|name, _| view.parameter(name).is_some());
        }
        let Parameters { entries: parameters, settings, .. } = parameters;
        let mut loaded = LoadedTemplate {
            origin,
            bundle,
            template,
            view,
            parameters,
            settings,
            copied_secrets: Vec::new(),
            is_from_thread: post.is_some(),
            repairs,
            setup: Setup::default(),
            mocks: json!({}),
            reported: issue::reported(&reports),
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
            if let Some((value, declared)) =
                value.filter(|_| self.lacks(name)).zip(self.view.parameter(name))
            {
                self.parameters.insert(declared.name, json!({"value": value}));
            }
        }
    }

    pub(super) fn scenario(&self, setup: &Setup, inputs: &DraftInputs) -> Result<Scenario> {
        setup.scenario(&self.template, inputs.parameters(&self.settings), inputs.mocks())
    }

    pub(super) fn is_bicep(&self) -> bool {
        self.bundle.has(BICEP)
    }

    /// The type of a declared parameter.
    fn value_type(&self, name: &str) -> Option<ValueType> {
        self.view.parameter(name)?.declared_type.value_type()
    }

    /// Whether it declares the parameter, and the report gives no value.
    pub(super) fn lacks(&self, name: &str) -> bool {
        self.view.parameter(name).is_some()
            && !self.parameters.keys().any(|given| given.eq_ignore_ascii_case(name))
    }
}

/// The JSON of a candidate, whose bundle is mended on the way. An error comes with whether the source is at fault.
fn whole_template(
    candidate: &mut Candidate,
    options: &BicepOptions,
    scope: Option<&Scope>,
    repairs: &mut Repairs,
) -> Result<JsonFile, (Error, bool)> {
    let is_pasted = candidate.post.is_some();
    let bundle = &mut candidate.bundle;
    let parse = |bundle: &Bundle| {
        JsonFile::parse(Path::new(TEMPLATE), &bundle.texts[TEMPLATE]).map_err(|it| (it, true))
    };
    if !bundle.has(BICEP) {
        let is_whole = parse(bundle).is_ok_and(|it| it.document.has_key("$schema"));
        if let Some(whole) =
            (is_pasted && !is_whole).then(|| excerpt::json(&bundle.texts[TEMPLATE])).flatten()
        {
            repairs.notes.push("the JSON is an excerpt, and was made a whole template".into());
            repairs.has_cuts = excerpt::has_cuts(&bundle.texts[TEMPLATE]);
            bundle.texts.insert(TEMPLATE.into(), pretty(&whole));
        }
        return parse(bundle);
    }
    if is_pasted && bundle.loads_by_expression() {
        *bundle = Bundle::default();
        return Err((
            Error::new("it loads a file by a computed path, which could be any of yours"),
            true,
        ));
    }
    for name in bundle.sources().into_iter().filter(|_| is_pasted) {
        let whole = excerpt::bicep(&bundle.texts[&name]);
        if whole != bundle.texts[&name] {
            repairs.notes.push(format!(
                "{name} has parts left out; its dots were dropped and its brackets closed"
            ));
            bundle.texts.insert(name, whole);
            repairs.has_cuts = true;
        }
    }
    let bicep = options.find().map_err(|error| (error, false))?;
    // A file that compiles where it is needs no repair, and its errors should name its own lines.
    let in_place = match candidate.source.as_ref().map(|source| bicep.build(source)) {
        Some(Ok(json)) => {
            bundle.texts.insert(TEMPLATE.into(), json);
            return parse(bundle);
        }
        Some(Err(Failure::Unusable(error))) => return Err((error, false)),
        other => other.and_then(Result::err),
    };
    match (
        repair::compile(bundle, (&bicep, &|| options.version().ok()), scope, is_pasted, repairs),
        in_place,
    ) {
        (Ok(()), _) => parse(bundle),
        (Err(_), Some(refusal)) => Err((refusal.into(), true)),
        // Some sources crash a compiler that works.
        (Err(Failure::Unusable(error)), None) => Err((error, options.version().is_ok())),
        (Err(refusal), None) => Err((bundle::without_folders(refusal), true)),
    }
}
