//! Reads the steps of a case, and compiles the sources that they name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use armrepro_arm::JsonPath;
use armrepro_engine::{DEFAULT_NAME, TemplateView};

use super::folders::Folders;
use super::settings::{StepSettings, Variables};
use super::{MockFiles, ScenarioStep, Settings, TEMPLATE, Version, no_template};
use crate::bicep::{
    BicepOptions, Environment, Input, InputFiles, has_extension, is_bicep, is_variable_name,
};
use crate::error::{Error, Result};
use crate::files::{JsonFile, Layers, read_parameters};

/// The most steps of one case. Each has the engine's whole budget of work.
pub(crate) const STEPS: usize = 100;

pub(super) struct StepReader<'a> {
    pub(super) folders: &'a Folders,
    /// The merged `case.json`, and the same as a type.
    pub(super) layers: &'a Layers,
    pub(super) settings: &'a Settings,
    /// Without one, a step that would need it gets an empty template.
    pub(super) compiler: Option<&'a BicepOptions>,
}

/// The files of one step.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct StepFiles {
    template: PathBuf,
    parameters: Option<PathBuf>,
    /// Whether those are the case's parameters, for a template of the step's own.
    is_inherited: bool,
    /// Absent for a parameters file that is just JSON, with nothing to fill in.
    variables: Option<BTreeMap<String, String>>,
}

impl StepReader<'_> {
    /// The steps, and every file that they name or that their sources read.
    pub(super) fn steps(&self) -> Result<(Vec<ScenarioStep>, Vec<PathBuf>)> {
        let (settings, only) = (self.settings, [StepSettings::default()]);
        let steps = settings.steps.as_deref().filter(|steps| !steps.is_empty()).unwrap_or(&only);
        if steps.len() > STEPS {
            let cause = format!("a case has at most {STEPS} steps");
            return Err(self.layers.error(&JsonPath::of(["steps"]), cause));
        }
        let (mut loaded, mut read, mut inputs) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (index, step) in steps.iter().enumerate() {
            let place = JsonPath::of(["steps"]).child(index);
            let (target, operation) = step.target(settings).map_err(|(key, cause)| {
                let is_own = self.layers.merged["steps"][index].get(key).is_some();
                self.layers
                    .error(&if is_own { place.child(key) } else { JsonPath::of([key]) }, cause)
            })?;
            let files = operation.has_template().then(|| self.files(step, &place)).transpose()?;
            if let Some(files) = files.as_ref().filter(|files| !inputs.contains_key(*files)) {
                let input = self.input(files)?;
                read.extend(
                    input.files.iter().chain(&files.parameters).chain([&files.template]).cloned(),
                );
                inputs.insert(files.clone(), input);
            }
            if step.wait.is_some_and(|wait| wait < 0.0) {
                return Err(self.layers.error(&place.child("wait"), "a wait cannot be negative"));
            }
            let mocks = self.folders.named(
                self.layers,
                self.version(),
                &step.mocks,
                &place.child("mocks"),
            )?;
            loaded.push(ScenarioStep {
                operation,
                target,
                mocks: mocks.map(|it| MockFiles::read(&it.path, &self.folders.root)).transpose()?,
                wait: step.wait.unwrap_or_default(),
                status: step.status,
                name: settings.name.clone().unwrap_or(DEFAULT_NAME.into()),
                location: settings.location.clone(),
                ..files.map_or_else(
                    || ScenarioStep::new(no_template()),
                    |it| inputs[&it].clone().into(),
                )
            });
        }
        Ok((loaded, read))
    }

    fn version(&self) -> Version {
        self.settings.version.unwrap_or(Version::One)
    }

    /// The files of the step whose settings stand at `place`.
    fn files(&self, step: &StepSettings, place: &JsonPath) -> Result<StepFiles> {
        let named =
            |name, place: JsonPath| self.folders.named(self.layers, self.version(), name, &place);
        let template = named(&self.settings.template, JsonPath::of(["template"]))?;
        let parameters = named(&self.settings.parameters, JsonPath::of(["parameters"]))?;
        let own_template = named(&step.template, place.child("template"))?.map(|it| it.path);
        let own_parameters = named(&step.parameters, place.child("parameters"))?.map(|it| it.path);
        let is_named =
            parameters.is_some() || own_parameters.is_some() && self.version() > Version::One;
        let parameters = self.folders.parameters(parameters.as_ref(), template.as_ref())?;
        let template = match self.folders.template(template.as_ref()) {
            Err(_) if own_template.as_deref().is_some_and(is_bicep) => None,
            template => template?,
        };

        let gives_values = |path: &PathBuf| has_extension(path, "bicepparam");
        let is_inherited = own_template.is_some() && own_parameters.is_none();
        let parameters = match &own_template {
            Some(own) if gives_values(own) => own_parameters,
            Some(_) => own_parameters.or(parameters).or(template.clone().filter(gives_values)),
            None => own_parameters.or(parameters),
        };
        let (template, parameters) = match (own_template.or(template), parameters) {
            // One `.bicepparam` replaces another, as one JSON file does.
            (template, Some(path))
                if gives_values(&path) && template.as_ref().is_none_or(gives_values) =>
            {
                (path, None)
            }
            (Some(template), parameters) => (template, parameters),
            (None, _) => {
                let path = self.folders.lineage[self.folders.lineage.len() - 1].join(TEMPLATE);
                return Err(Error::in_file(&path, "this file is missing, here and above"));
            }
        };

        let mut variables = BTreeMap::new();
        self.set(&mut variables, &self.settings.env, &JsonPath::of(["env"]))?;
        self.set(&mut variables, &step.env, &place.child("env"))?;
        let needs_them =
            is_named || is_bicep(&template) || parameters.as_deref().is_some_and(is_bicep);
        let variables = Some(variables).filter(|all| needs_them || !all.is_empty());
        Ok(StepFiles { template, parameters, is_inherited, variables })
    }

    fn set(
        &self,
        all: &mut BTreeMap<String, String>,
        given: &Option<Variables>,
        place: &JsonPath,
    ) -> Result<()> {
        for (name, value) in given.iter().flatten() {
            if !is_variable_name(name) || value.as_ref().is_some_and(|it| it.contains('\0')) {
                let cause = "a variable needs a name with no '=', and may hold no NUL character";
                return Err(self.layers.error(&place.child(name.as_str()), cause));
            }
            match value {
                Some(value) => all.insert(name.clone(), value.clone()),
                None => all.remove(name),
            };
        }
        Ok(())
    }

    fn input(&self, files: &StepFiles) -> Result<Input> {
        let StepFiles { template, parameters, is_inherited, variables } = files;
        let (parameters, unused) = (parameters.as_deref(), BicepOptions::default());
        if self.compiler.is_none() && (is_bicep(template) || parameters.is_some_and(is_bicep)) {
            return JsonFile::parse(Path::new(TEMPLATE), "{}").map(Input::from);
        }
        let mut input = self.compiler.unwrap_or(&unused).read(&InputFiles {
            environment: Environment::Only(variables.clone().unwrap_or_default()),
            root: self.folders.root.clone(),
            ..InputFiles::new(template, parameters.filter(|_| variables.is_some()))
        })?;
        if let (Some(path), None) = (parameters, variables) {
            input.parameters = read_parameters(path)?;
        }
        if *is_inherited {
            let template = TemplateView::new(&input.template.document);
            input.parameters.entries.retain(|name, _| template.parameter(name).is_some());
        }
        if self.compiler.is_some() && !is_bicep(template) {
            input.add_source_beside(&self.folders.root);
        }
        Ok(input)
    }
}
