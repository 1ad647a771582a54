//! The files of the new case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};

use super::issue::Issue;
use super::setup::{EARLIER_PARAMETERS, Setup};
use super::{Draft, expected};
use crate::case::{CASE, EXPECTED, MOCKS, PARAMETERS, SchemaFile, Version};
use crate::error::Result;
use crate::files::{absolute, cannot, parameters_file, pretty, write_folder};

/// Where a case keeps its schemas if no folder above it has them.
const OWN_SCHEMAS: &str = ".schemas";

/// The files of a case, by their paths from its folder.
struct NewFiles {
    contents: BTreeMap<PathBuf, Vec<u8>>,
    /// The way from the case's folder to the schemas.
    schemas: String,
}

pub(super) fn write(dir: &Path, issue: &Issue, draft: &Draft) -> Result<()> {
    let absolute = absolute(dir).map_err(|error| cannot("write", dir, &error))?;
    let mut files = NewFiles::new(&absolute);
    let mut settings = heading(&absolute, issue);
    let mask = draft.parts().first().map(|root| &root.survey.mask);
    let supply = Vec::from_iter(
        draft.finding().supply.iter().map(|it| mask.map_or(it.into(), |mask| mask.text(it))),
    );
    if !supply.is_empty() {
        settings.insert("incomplete".into(), json!(supply));
    }
    if let Draft::Outline(outline) = draft {
        let settings =
            settings.clone().into_iter().chain(outline.setup.settings(&Setup::default()));
        files.add_json("", CASE, SchemaFile::Case, settings.collect());
        files.add_json("", MOCKS, SchemaFile::Mocks, additions(&outline.mocks, None));
        files.add(
            "",
            EXPECTED,
            expected::without_template(&files.schema("", SchemaFile::Expected), &outline.reported),
        );
        outline.bundle.files().for_each(|(name, content)| files.add("", name, content));
    }
    for (index, part) in draft.parts().iter().enumerate() {
        let (folder, survey) = (part.name.as_str(), &part.survey);
        let root = (index > 0).then(|| &draft.parts()[0].survey);
        let mut settings = match root {
            None => settings.clone(),
            Some(_) => Map::from_iter([(
                "title".into(),
                format!("The template at {}", part.loaded.origin).into(),
            )]),
        };
        // A case that names no scope follows its template.
        let own = Setup { scope: part.loaded.view.target_scope(), ..Setup::default() };
        settings.extend(survey.setup.settings(root.map_or(&Setup::default(), |root| &root.setup)));
        if survey.setup.scope != own.scope {
            settings
                .extend(survey.setup.settings(&own).into_iter().filter(|(key, _)| key == "scope"));
        }
        files.add_json(folder, CASE, SchemaFile::Case, settings);
        let mocks = additions(survey.inputs.mocks(), root.map(|root| root.inputs.mocks()));
        if root.is_none() || !mocks.is_empty() {
            files.add_json(folder, MOCKS, SchemaFile::Mocks, mocks);
        }
        let parameters = survey.inputs.parameters(&part.loaded.settings);
        if !survey.setup.earlier.is_empty() {
            let earlier = survey.setup.earlier_parameters(&parameters);
            files.add(folder, EARLIER_PARAMETERS, pretty(&parameters_file(&earlier)));
        }
        if !parameters.entries.is_empty() || !parameters.settings.is_empty() {
            files.add(folder, PARAMETERS, pretty(&parameters_file(&parameters)));
        }
        files.add(
            folder,
            EXPECTED,
            expected::text(&files.schema(folder, SchemaFile::Expected), part),
        );
        part.loaded.bundle.files().for_each(|(name, content)| files.add(folder, name, content));
    }
    write_folder(dir, files.contents)
}

impl NewFiles {
    fn new(dir: &Path) -> NewFiles {
        let shared = shared_schemas(dir);
        let schemas = shared.clone().unwrap_or(OWN_SCHEMAS.into());
        let mut files = NewFiles { contents: BTreeMap::new(), schemas };
        for file in SchemaFile::value_variants().iter().filter(|_| shared.is_none()) {
            files.add(OWN_SCHEMAS, file.name(), pretty(&file.schema()));
        }
        files
    }

    fn schema(&self, folder: &str, file: SchemaFile) -> String {
        format!("{}{}/{}", if folder.is_empty() { "" } else { "../" }, self.schemas, file.name())
    }

    fn add(&mut self, folder: &str, name: &str, content: impl Into<Vec<u8>>) {
        self.contents.insert(Path::new(folder).join(name), content.into());
    }

    fn add_json(&mut self, folder: &str, name: &str, file: SchemaFile, members: Map<String, Json>) {
        let schema = ("$schema".to_string(), Json::from(self.schema(folder, file)));
        self.add(folder, name, pretty(&[schema].into_iter().chain(members).collect()));
    }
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

/// The keys of `case.json` that say what the case is about.
fn heading(dir: &Path, issue: &Issue) -> Map<String, Json> {
    let title = issue.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let folder = dir.file_name().unwrap_or_default().to_string_lossy();
    let mut settings = Map::new();
    settings.insert("version".into(), u32::from(Version::NEWEST).into());
    settings.insert("title".into(), title.unwrap_or(&folder).into());
    if let Some(url) = issue.url.as_deref().filter(|url| !url.is_empty()) {
        settings.insert("issue".into(), url.into());
    }
    settings
}

/// The entries of `mocks` that `inherited` does not give already.
fn additions(mocks: &Json, inherited: Option<&Json>) -> Map<String, Json> {
    let inherited = inherited.unwrap_or(&Json::Null);
    let mut sections = mocks.as_object().cloned().unwrap_or_default();
    sections.retain(|section, entries| {
        let Json::Object(entries) = entries else { return inherited[section] != *entries };
        entries.retain(|id, entry| inherited[section].get(id) != Some(entry));
        !entries.is_empty()
    });
    sections
}
