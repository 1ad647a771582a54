//! Writes the new case: all of it, or nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use armrepro_arm::Scope;
use armrepro_engine::Operation;
use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};

use super::issue::Issue;
use super::{Part, expected};
use crate::case::{CASE, EXPECTED, MOCKS, PARAMETERS};
use crate::cli::schema::File;
use crate::error::{Error, Result};
use crate::files::{ParameterEntries, cannot, pretty};

/// Where a case keeps its schemas if no folder above it has them.
const OWN_SCHEMAS: &str = ".schemas";

/// Refuses a path that holds anything.
pub(crate) fn check_free(dir: &Path) -> Result<()> {
    let is_empty =
        |is_dir: bool| is_dir && dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    match dir.symlink_metadata() {
        Ok(found) if !is_empty(found.is_dir()) => {
            Err(Error::in_file(dir, "this exists already, and armrepro never overwrites a case"))
        }
        _ => Ok(()),
    }
}

/// Writes the case of `parts`.
pub(super) fn write(dir: &Path, issue: &Issue, parts: &[Part]) -> Result<()> {
    let absolute = absolute(dir).map_err(|error| cannot("write", dir, &error))?;
    write_folder(dir, files(&absolute, issue, parts))
}

fn absolute(dir: &Path) -> io::Result<PathBuf> {
    dir.canonicalize().or_else(|_| std::path::absolute(dir))
}

/// Fills a hidden folder nearby with `files`, then gives it the name `dir`.
pub(crate) fn write_folder(dir: &Path, files: BTreeMap<PathBuf, String>) -> Result<()> {
    let write = || -> io::Result<()> {
        let dir = absolute(dir)?;
        let nearby = dir.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&dir);
        let hidden = tempfile::Builder::new().prefix(".armrepro").tempdir_in(nearby)?;
        let staged = hidden.path().join("case");
        for (path, text) in files {
            let path = staged.join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, text)?;
        }
        dir.parent().map(fs::create_dir_all).transpose()?;
        // Both of these fail if the folder has come to hold something meanwhile.
        if dir.exists() {
            fs::remove_dir(&dir)?;
        }
        fs::rename(staged, &dir)
    };
    write().map_err(|error| cannot("write", dir, &error))
}

/// ARM's own parameters file, so that it can be given to `az` as it is.
pub(crate) fn parameters_file(parameters: &ParameterEntries) -> Json {
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#",
        "contentVersion": "1.0.0.0",
        "parameters": parameters,
    })
}

fn files(dir: &Path, issue: &Issue, parts: &[Part]) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    let schemas = shared_schemas(dir).unwrap_or_else(|| {
        for file in File::value_variants() {
            files.insert(Path::new(OWN_SCHEMAS).join(file.name()), pretty(&file.schema()));
        }
        OWN_SCHEMAS.into()
    });
    for (index, part) in parts.iter().enumerate() {
        let root = (index > 0).then(|| &parts[0]);
        let schema = |file: File| {
            format!("{}{schemas}/{}", if root.is_some() { "../" } else { "" }, file.name())
        };
        let mut add =
            |name: &str, text: String| files.insert(Path::new(&part.name).join(name), text);
        let mut add_json = |name, file, members: Map<String, Json>| {
            let schema = ("$schema".to_string(), Json::from(schema(file)));
            add(name, pretty(&[schema].into_iter().chain(members).collect()))
        };
        add_json(CASE, File::Case, settings(dir, issue, part, root));
        let mocks =
            additions(part.finding.inputs.mocks(), root.map(|root| root.finding.inputs.mocks()));
        if root.is_none() || !mocks.is_empty() {
            add_json(MOCKS, File::Mocks, mocks);
        }
        let parameters = part.finding.inputs.parameters();
        if !parameters.is_empty() {
            add(PARAMETERS, pretty(&parameters_file(&parameters)));
        }
        let reported = !part.subject.reports.is_empty();
        add(EXPECTED, expected::text(&schema(File::Expected), &part.finding, reported));
        for (name, text) in &part.subject.bundle.0 {
            add(name, text.clone());
        }
    }
    files
}

/// The way from `dir` to the nearest `schemas` folder that has our files.
fn shared_schemas(dir: &Path) -> Option<String> {
    let has_them = |folder: &Path| {
        File::value_variants().iter().all(|file| folder.join("schemas").join(file.name()).is_file())
    };
    Some("../".repeat(dir.ancestors().position(has_them)?) + "schemas")
}

/// The content of `case.json`. A variant gives only what differs from its `root`.
fn settings(dir: &Path, issue: &Issue, part: &Part, root: Option<&Part>) -> Map<String, Json> {
    let mut settings = Map::new();
    let mut set = |key: &str, value: Json| settings.insert(key.into(), value);
    if root.is_some() {
        set("title", format!("The template at {}", part.subject.origin).into());
    } else {
        let title = issue.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        let folder = dir.file_name().unwrap_or_default().to_string_lossy();
        set("version", 1.into());
        set("title", title.unwrap_or(&folder).into());
        if let Some(url) = issue.url.as_deref().filter(|url| !url.is_empty()) {
            set("issue", url.into());
        }
    }
    let inherited = root.map(|root| (root.finding.operation, root.subject.scope.clone()));
    let (operation, scope): (Operation, Scope) = inherited.unwrap_or_default();
    if part.finding.operation != operation {
        set("operation", json!(part.finding.operation));
    }
    match &part.subject.scope {
        own if *own == scope => None,
        Scope::Tenant => set("scope", "/".into()),
        own => set("scope", own.to_string().into()),
    };
    settings
}

/// The entries of `mocks` that `inherited` does not give already.
fn additions(mocks: &Json, inherited: Option<&Json>) -> Map<String, Json> {
    let inherited = inherited.unwrap_or(&Json::Null);
    let mut sections = mocks.as_object().cloned().unwrap_or_default();
    sections.retain(|section, entries| {
        let Json::Object(entries) = entries else { return true };
        entries.retain(|id, entry| inherited[section][id] != *entry);
        !entries.is_empty()
    });
    sections
}
