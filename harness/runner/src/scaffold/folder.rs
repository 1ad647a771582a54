//! The files of the new case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use armrepro_arm::Scope;
use armrepro_engine::Operation;
use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};

use super::issue::Issue;
use super::{CaseTemplate, expected};
use crate::case::{CASE, EXPECTED, MOCKS, PARAMETERS, SchemaFile, Version};
use crate::error::Result;
use crate::files::{absolute, cannot, parameters_file, pretty, write_folder};

/// Where a case keeps its schemas if no folder above it has them.
const OWN_SCHEMAS: &str = ".schemas";

/// Writes the case of `parts`.
pub(super) fn write(dir: &Path, issue: &Issue, parts: &[CaseTemplate]) -> Result<()> {
    let absolute = absolute(dir).map_err(|error| cannot("write", dir, &error))?;
    write_folder(dir, files(&absolute, issue, parts))
}

fn files(dir: &Path, issue: &Issue, parts: &[CaseTemplate]) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    let schemas = shared_schemas(dir).unwrap_or_else(|| {
        for file in SchemaFile::value_variants() {
            files.insert(Path::new(OWN_SCHEMAS).join(file.name()), pretty(&file.schema()));
        }
        OWN_SCHEMAS.into()
    });
    for (index, part) in parts.iter().enumerate() {
        let root = (index > 0).then(|| &parts[0]);
        let schema = |file: SchemaFile| {
            format!("{}{schemas}/{}", if root.is_some() { "../" } else { "" }, file.name())
        };
        let mut add =
            |name: &str, text: String| files.insert(Path::new(&part.name).join(name), text);
        let mut add_json = |name, file, members: Map<String, Json>| {
            let schema = ("$schema".to_string(), Json::from(schema(file)));
            add(name, pretty(&[schema].into_iter().chain(members).collect()))
        };
        add_json(CASE, SchemaFile::Case, settings(dir, issue, part, root));
        let mocks =
            additions(part.finding.inputs.mocks(), root.map(|root| root.finding.inputs.mocks()));
        if root.is_none() || !mocks.is_empty() {
            add_json(MOCKS, SchemaFile::Mocks, mocks);
        }
        let parameters = part.finding.inputs.parameters(&part.loaded.settings);
        if !parameters.entries.is_empty() || !parameters.settings.is_empty() {
            add(PARAMETERS, pretty(&parameters_file(&parameters)));
        }
        let reported = !part.loaded.reports.is_empty();
        add(EXPECTED, expected::text(&schema(SchemaFile::Expected), &part.finding, reported));
        for (name, text) in &part.loaded.bundle.0 {
            add(name, text.clone());
        }
    }
    files
}

/// The way from `dir` to the nearest `schemas` folder that has our files.
fn shared_schemas(dir: &Path) -> Option<String> {
    let has_them = |folder: &Path| {
        SchemaFile::value_variants()
            .iter()
            .all(|file| folder.join("schemas").join(file.name()).is_file())
    };
    Some("../".repeat(dir.ancestors().position(has_them)?) + "schemas")
}

/// The content of `case.json`. A variant gives only what differs from its `root`.
fn settings(
    dir: &Path,
    issue: &Issue,
    part: &CaseTemplate,
    root: Option<&CaseTemplate>,
) -> Map<String, Json> {
    let mut settings = Map::new();
    let mut set = |key: &str, value: Json| settings.insert(key.into(), value);
    if root.is_some() {
        set("title", format!("The template at {}", part.loaded.origin).into());
    } else {
        let title = issue.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        let folder = dir.file_name().unwrap_or_default().to_string_lossy();
        set("version", u32::from(Version::NEWEST).into());
        set("title", title.unwrap_or(&folder).into());
        if let Some(url) = issue.url.as_deref().filter(|url| !url.is_empty()) {
            set("issue", url.into());
        }
    }
    let inherited = root.map(|root| (root.finding.operation, root.loaded.scope.clone()));
    let (operation, scope): (Operation, Scope) = inherited.unwrap_or_default();
    if part.finding.operation != operation {
        set("operation", json!(part.finding.operation));
    }
    match &part.loaded.scope {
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
