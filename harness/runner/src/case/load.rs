//! Reads a test's folder, and those above it, into a [`Case`].

use std::path::{Path, PathBuf};

use armrepro_arm::name::member;
use armrepro_arm::{JsonPath, Scope};
use armrepro_engine::{DEFAULT_NAME, Parameters};

use super::discover::present;
use super::settings::StepSettings;
use super::{
    BICEP, CASE, Case, EXPECTED, Expected, MOCKS, MockFiles, PARAMETERS, SNAPSHOT, Scenario,
    ScenarioStep, Settings, TEMPLATE, Test, Version,
};
use crate::error::{Error, Result};
use crate::files::{JsonFile, Layers, Root, read_parameters, read_template};
use crate::profile::parse_day;

/// The most steps of one case. Each has the engine's whole budget of work.
const STEPS: usize = 100;

impl Test {
    /// Reads the case, with all that it inherits.
    pub(crate) fn load(&self) -> Result<Case> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let (folder, lineage) = (self.folder(), self.lineage());
        if lineage.is_empty() {
            let cause = r#"this file is missing; a case needs at least {"title": "…"}"#;
            return Err(Error::in_file(&folder.join(CASE), cause));
        }
        let folders = Folders { lineage, root: self.root() };
        let sources = folders.all(CASE)?;
        let outermost = sources[0].clone();
        let layers = Layers::new(sources)?;
        let settings: Settings = layers.typed()?;
        if outermost.content()?["title"].as_str().is_none_or(|title| title.trim().is_empty()) {
            return Err(
                outermost.error(&JsonPath::of(["title"]), "a case needs a 'title' at its root")
            );
        }

        let wrong = |name, cause| layers.error(&JsonPath::of([name]), cause);
        let since = settings.since.as_deref().map(parse_day).transpose();
        let since = since.map_err(|cause| wrong("since", cause))?;
        let scope = settings.scope.as_deref().map(str::parse::<Scope>).transpose();
        let scenario = Scenario {
            version: settings.version.unwrap_or(Version::One),
            scope: scope.map_err(|cause| wrong("scope", cause))?.unwrap_or_default(),
            mode: settings.mode.unwrap_or_default(),
            steps: folders.steps(&settings, &layers)?,
            mocks: MockFiles::resolve(Layers::new(folders.all(MOCKS)?)?, &folders.root)?,
        };
        scenario.check()?;

        let source = folders.read(&folder.join(EXPECTED))?;
        let expected =
            Expected::read(&source, scenario.version, scenario.steps.len(), &scenario.defects())?;
        let snapshot = Some(folder.join(SNAPSHOT)).filter(|path| present(path));
        let snapshot = snapshot.map(|path| folders.read(&path)?.content()).transpose();
        let step_files =
            settings.steps.iter().flatten().flat_map(|step| [&step.template, &step.parameters]);
        let step_files = step_files.flatten().filter_map(|name| folders.nearest(name));
        let mocks = scenario.all_mocks().flat_map(MockFiles::layers).flat_map(Layers::paths);
        let files = step_files.chain(mocks.map(PathBuf::from)).collect();
        Ok(Case {
            settings,
            since,
            scenario,
            expected,
            expected_source: Some(source),
            snapshot,
            files,
        })
    }
}

/// The folders from a case's root down to one test.
struct Folders {
    lineage: Vec<PathBuf>,
    root: Root,
}

impl Folders {
    fn read(&self, path: &Path) -> Result<JsonFile> {
        JsonFile::read(self.root.admit(path)?)
    }

    /// Every file of this name, the outermost first.
    fn all(&self, name: &str) -> Result<Vec<JsonFile>> {
        let paths = self.lineage.iter().map(|folder| folder.join(name));
        paths.filter(|path| present(path)).map(|path| self.read(&path)).collect()
    }

    /// The innermost file of this name.
    fn nearest(&self, name: &str) -> Option<PathBuf> {
        self.lineage.iter().rev().map(|folder| folder.join(name)).find(|path| present(path))
    }

    fn steps(&self, settings: &Settings, layers: &Layers) -> Result<Vec<ScenarioStep>> {
        let only = [StepSettings::default()];
        let steps = settings.steps.as_deref().filter(|steps| !steps.is_empty()).unwrap_or(&only);
        if steps.len() > STEPS {
            return Err(
                layers.error(&JsonPath::of(["steps"]), format!("a case has at most {STEPS} steps"))
            );
        }
        let template = self.template()?;
        let parameters = self.parameters()?;
        let load = |(index, step): (usize, &StepSettings)| {
            let wrong = |name, cause| {
                layers.error(&JsonPath::of(["steps"]).child(index).child(name), cause)
            };
            let find = |name, file: &Option<String>| -> Result<Option<PathBuf>> {
                let Some(file) = file else { return Ok(None) };
                let missing = || wrong(name, format!("there is no file '{file}' in this case"));
                let path = self.nearest(file).ok_or_else(missing)?;
                self.root
                    .admit(&path)
                    .map_err(|e| wrong(name, format!("'{file}': {}", e.cause)))?;
                Ok(Some(path))
            };
            let (template, inherited) = match (find("template", &step.template)?, &template) {
                (Some(path), _) => {
                    let own = read_template(&path)?;
                    (own.clone(), declared_by(&own, &parameters))
                }
                (None, Some(template)) => (template.clone(), parameters.clone()),
                (None, None) => {
                    let path = self.lineage[self.lineage.len() - 1].join(TEMPLATE);
                    return Err(Error::in_file(&path, "this file is missing, here and above"));
                }
            };
            if step.wait.is_some_and(|wait| wait < 0.0) {
                return Err(wrong("wait", "a wait cannot be negative".into()));
            }
            let parameters = find("parameters", &step.parameters)?;
            let mocks = find("mocks", &step.mocks)?;
            Ok(ScenarioStep {
                parameters: parameters.map_or(Ok(inherited), |path| read_parameters(&path))?,
                operation: step.operation.or(settings.operation).unwrap_or_default(),
                mocks: mocks.map(|path| MockFiles::read(&path, &self.root)).transpose()?,
                wait: step.wait.unwrap_or_default(),
                status: step.status,
                name: settings.name.clone().unwrap_or(DEFAULT_NAME.into()),
                location: settings.location.clone(),
                ..ScenarioStep::new(template)
            })
        };
        steps.iter().enumerate().map(load).collect()
    }

    /// The nearest template. A source that was never compiled must not let an outer one run.
    fn template(&self) -> Result<Option<JsonFile>> {
        for folder in self.lineage.iter().rev() {
            let (json, bicep) = (folder.join(TEMPLATE), folder.join(BICEP));
            if present(&json) {
                return read_template(self.root.admit(&json)?).map(Some);
            }
            if present(&bicep) {
                let cause = "there is no template.json beside it; run `armrepro build`";
                return Err(Error::in_file(&bicep, cause));
            }
        }
        Ok(None)
    }

    /// The nearest parameters, from no further up than the template.
    fn parameters(&self) -> Result<Parameters> {
        for folder in self.lineage.iter().rev() {
            let path = folder.join(PARAMETERS);
            if present(&path) {
                return read_parameters(self.root.admit(&path)?);
            }
            if present(&folder.join(TEMPLATE)) {
                break;
            }
        }
        Ok(Parameters::default())
    }
}

/// Those of the case's parameters that a step's own template declares.
fn declared_by(template: &JsonFile, parameters: &Parameters) -> Parameters {
    let template = template.document.to_json();
    let declares =
        |name: &str| member(&template, "parameters").and_then(|all| member(all, name)).is_some();
    let mut declared = parameters.clone();
    declared.entries.retain(|name, _| declares(name));
    declared
}
