//! `armrepro init`: a first suite that names a project's own template.

mod belonging;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use armrepro_engine::{Parameters, TemplateView};
use clap::ValueEnum;
use serde_json::{Value as Json, json};

use crate::bicep::{
    BicepOptions, Environment, Input, InputFiles, full_path, has_extension, shown, used_template,
};
use crate::case::{CASE, EXPECTED, PARAMETERS, Scenario, SchemaFile, Test, Transport, Version};
use crate::error::{Error, Result};
use crate::files::{
    self, PROJECT, Root, check_free, parameters_file, pretty, write_atomically, write_folder,
};
use crate::judge::compare;
use crate::scaffold::missing_parameters;

/// The folder in the suite that holds the schemas, for editors.
const SCHEMAS: &str = ".schemas";

/// What `init` will write. Nothing of it is there yet.
pub(crate) struct NewSuite {
    /// Absent if the project has one.
    pub(crate) marker: Option<PathBuf>,
    pub(crate) cases: Vec<NewCase>,
    suite: PathBuf,
}

pub(crate) struct NewCase {
    pub(crate) folder: PathBuf,
    /// What the user should know about it, in whole sentences.
    pub(crate) notes: Vec<String>,
    files: BTreeMap<PathBuf, String>,
}

impl NewSuite {
    /// A case in `suite` for each parameters file that belongs to `source`, or else one with made-up values.
    pub(crate) fn new(bicep: &BicepOptions, source: &Path, suite: &Path) -> Result<NewSuite> {
        let (source, suite) = (real(source), real(suite));
        if suite.ancestors().find(|it| it.exists()).is_some_and(Test::is_part_of_case) {
            return Err(Error::in_file(
                &shown(&suite),
                "this is part of a case; give another folder with --out",
            ));
        }
        let (source, given) = match has_extension(&source, "bicepparam") {
            true => (used_template(&source)?, Some(source)),
            false => (source, None),
        };
        let environment = Environment::Only(BTreeMap::new());
        let input =
            bicep.read(&InputFiles { environment, ..InputFiles::new(&shown(&source), None) })?;
        let read = input.files.iter().chain([&source]).chain(&given);
        let root = root(read.filter_map(|path| path.parent()), &suite)?;
        let template = TemplateView::new(&input.template.document);
        let found = given
            .map_or_else(|| belonging::parameters_files(&source, &template, &root), |it| vec![it]);

        let (mut cases, mut names) = (Vec::new(), BTreeSet::new());
        let found = found.iter().map(|it| Some(&**it)).chain(found.is_empty().then_some(None));
        for parameters in found {
            let name = belonging::case_name(&source, parameters);
            let numbered = (2..).map(|number| format!("{name}-{number}"));
            let name = [name.clone()]
                .into_iter()
                .chain(numbered)
                .find(|it| names.insert(it.to_lowercase()));
            let folder = suite.join(name.unwrap_or_default());
            check_free(&shown(&folder))?;
            cases.push(new_case(bicep, &source, &input, parameters, &folder));
        }
        let marker = Some(root.join(PROJECT)).filter(|path| path.symlink_metadata().is_err());
        Ok(NewSuite { marker: marker.map(|path| shown(&path)), cases, suite })
    }

    pub(crate) fn write(&self) -> Result<()> {
        self.cases.iter().try_for_each(|case| write_folder(&case.folder, case.files.clone()))?;
        let schemas = self.suite.join(SCHEMAS);
        if check_free(&schemas).is_ok() {
            let files = SchemaFile::value_variants()
                .iter()
                .map(|it| (it.name().into(), pretty(&it.schema())));
            write_folder(&schemas, files.collect())?;
        }
        self.marker.iter().try_for_each(|path| write_atomically(path, "{}\n"))
    }
}

fn new_case(
    bicep: &BicepOptions,
    source: &Path,
    bare: &Input,
    parameters: Option<&Path>,
    folder: &Path,
) -> NewCase {
    let template = TemplateView::new(&bare.template.document);
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let schema = |file: SchemaFile| format!("../{SCHEMAS}/{}", file.name());
    let (mut files, mut notes) = (BTreeMap::new(), Vec::new());
    let mut settings = json!({
        "$schema": schema(SchemaFile::Case),
        "version": Version::NEWEST,
        "title": format!("{} deploys{}", name(source), parameters.map(|it| format!(" with {}", name(it))).unwrap_or_default()),
        "template": way(folder, source),
    });
    let input = match parameters {
        Some(path) => {
            settings["parameters"] = way(folder, path).into();
            let variables = variables::made_up(path, &template);
            if !variables.is_empty() {
                notes.push(format!(
                    "The variables in its {CASE} are made up: {}.",
                    list(variables.keys())
                ));
                settings["env"] = json!(variables);
            }
            // If these cannot be read, its test says why.
            let environment = Environment::Only(variables);
            bicep.read(&InputFiles { environment, ..InputFiles::new(source, Some(path)) }).ok()
        }
        None => {
            let entries = missing_parameters(&template, &Default::default());
            let parameters = Parameters { entries, ..Parameters::default() };
            if !parameters.entries.is_empty() {
                notes.push(format!(
                    "The values in its {PARAMETERS} are made up: {}.",
                    list(parameters.entries.keys())
                ));
                files.insert(PARAMETERS.into(), pretty(&parameters_file(&parameters)));
            }
            Some(Input { parameters, ..bare.clone() })
        }
    };
    let mut correct = json!({"status": "Succeeded", "idempotent": true});
    if input.is_some_and(|input| deploys_but_breaks(input, &correct)) {
        notes.push("A second deployment does not leave the cloud as it was, so it does not assert 'idempotent'.".into());
        correct = json!({"status": "Succeeded"});
    }
    files.insert(CASE.into(), pretty(&settings));
    files.insert(
        EXPECTED.into(),
        pretty(&json!({"$schema": schema(SchemaFile::Expected), "correct": correct})),
    );
    NewCase { folder: shown(folder), notes, files }
}

/// Whether the deployment succeeds, and yet is not as `correct` says.
fn deploys_but_breaks(input: Input, correct: &Json) -> bool {
    let scope = TemplateView::new(&input.template.document).target_scope();
    let (mode, mocks) = Default::default();
    let scenario =
        Scenario { version: Version::NEWEST, scope, mode, mocks, steps: vec![input.into()] };
    let active = scenario.defects().active(&crate::profile::Era::Current.into());
    let run = scenario
        .run(&active, Transport::InProcess)
        .ok()
        .filter(|it| it.outcome.status.is_success());
    let expectation = serde_json::from_value(correct.clone()).ok();
    run.zip(expectation).is_some_and(|(run, it)| compare(&scenario, &it, &run).is_some())
}

/// The project's root: the one that it has, else the current folder, else the nearest that holds all.
fn root<'a>(folders: impl Iterator<Item = &'a Path>, suite: &Path) -> Result<PathBuf> {
    let folders: Vec<&Path> = folders.collect();
    let holds_all =
        |root: &&Path| suite.starts_with(root) && folders.iter().all(|it| it.starts_with(root));
    let current = real(Path::new("."));
    let root = match Root::project_of(suite) {
        Some(project) if holds_all(&project) => Some(project),
        Some(project) => {
            let cause = "the template, or a file that it reads, lies outside this project";
            return Err(Error::in_file(&shown(&project.join(PROJECT)), cause));
        }
        None => [&*current].into_iter().chain(suite.ancestors().skip(1)).find(holds_all),
    };
    let cause = "the template and the suite lie in no common folder; give one beside the template with --out";
    root.filter(|it| it.parent().is_some()).map(PathBuf::from).ok_or_else(|| Error::new(cause))
}

/// The full path, with the links among its folders followed, as a case's reads follow them.
fn real(path: &Path) -> PathBuf {
    let full = full_path(path);
    let folder = full.ancestors().find(|it| it.is_dir()).unwrap_or(&full);
    let rest = full.strip_prefix(folder).unwrap_or(Path::new(""));
    files::absolute(folder).map_or_else(|_| full.clone(), |folder| full_path(&folder.join(rest)))
}

/// The way from a folder to a file, spelt the same on every system.
fn way(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|part| part.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}

fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(String::as_str).collect::<Vec<_>>().join(", ")
}
