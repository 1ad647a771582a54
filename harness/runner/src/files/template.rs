//! ARM's own two kinds of file: templates and parameters.

use std::path::Path;

use armrepro_arm::JsonPath;
use armrepro_arm::name::member;
use armrepro_engine::Parameters;
use serde_json::{Map, Value as Json, json};

use super::JsonFile;
use crate::error::Result;

/// Parameter entries by name: `{"value": …}` or `{"reference": …}`.
pub(crate) type ParameterEntries = Map<String, Json>;

/// The keys of a parameter entry.
const ENTRY_KEYS: [&str; 3] = ["value", "reference", "expression"];

/// Reads a template. Its faults are ARM's to report, but for a file of the wrong kind.
pub(crate) fn read_template(path: &Path) -> Result<JsonFile> {
    let source = JsonFile::read(path)?;
    if !source.document.has_key("resources") && is_parameters_file(&source.document.to_json()) {
        let cause = "this is a parameters file, not a template; were the two swapped?";
        return Err(source.error(&[], cause));
    }
    Ok(source)
}

/// Reads a parameters file, with or without its wrapper.
pub(crate) fn read_parameters(path: &Path) -> Result<Parameters> {
    parameters_of(&JsonFile::read(path)?)
}

/// The content of a parsed parameters file.
pub(crate) fn parameters_of(source: &JsonFile) -> Result<Parameters> {
    let json = source.document.to_json();
    let declares_resources = member(&json, "resources").is_some_and(|r| !is_entry(r));
    if schema_names(&json, "deploymenttemplate") && declares_resources {
        let cause = "this is a template, not a parameters file; were the two swapped?";
        return Err(source.error(&[], cause));
    }
    let (place, entries) = match wrapped(&json) {
        Some(entries) => (JsonPath::of(["parameters"]), entries),
        None => (JsonPath::default(), &json),
    };
    let Json::Object(entries) = entries else {
        return Err(source.error(&place, "expected an object of parameters by name"));
    };
    let mut parameters =
        Parameters { file: Some(source.document.clone()), ..Parameters::default() };
    for name in Parameters::SETTINGS.into_iter().filter(|_| !place.is_empty()) {
        parameters.settings.extend(member(&json, name).map(|value| (name.into(), value.clone())));
    }
    for (name, entry) in entries {
        if place.is_empty() {
            if name == "$schema" || name.eq_ignore_ascii_case("contentVersion") && !is_entry(entry)
            {
                continue;
            }
            if !is_entry(entry) {
                let cause = format!(r#"give the parameter as "{name}": {{"value": …}}"#);
                return Err(source.error(&JsonPath::of([name]), cause));
            }
        }
        parameters.entries.insert(name.clone(), with_usual_keys(entry));
    }
    Ok(parameters)
}

/// The wrapper's `parameters`, unless that is itself a parameter of this name.
fn wrapped(json: &Json) -> Option<&Json> {
    let inner = member(json, "parameters")?;
    let all_entries = inner.as_object().is_some_and(|members| members.values().all(is_entry));
    let marked = member(json, "$schema").or(member(json, "contentVersion")).is_some();
    (marked || all_entries || !is_entry(inner)).then_some(inner)
}

fn is_parameters_file(json: &Json) -> bool {
    let entries = wrapped(json).unwrap_or(json).as_object();
    schema_names(json, "deploymentparameters")
        || !schema_names(json, "deploymenttemplate")
            && entries.is_some_and(|entries| !entries.is_empty() && entries.values().all(is_entry))
}

fn schema_names(json: &Json, kind: &str) -> bool {
    let schema = member(json, "$schema").and_then(Json::as_str);
    schema.is_some_and(|schema| schema.to_ascii_lowercase().contains(kind))
}

fn is_entry(json: &Json) -> bool {
    ENTRY_KEYS.iter().any(|key| member(json, key).is_some())
}

fn with_usual_keys(entry: &Json) -> Json {
    let Json::Object(members) = entry else { return entry.clone() };
    let usual = |key: &str| {
        ENTRY_KEYS
            .into_iter()
            .find(|usual| usual.eq_ignore_ascii_case(key))
            .unwrap_or(key)
            .to_owned()
    };
    members.iter().map(|(key, value)| (usual(key), value.clone())).collect()
}

/// ARM's own form of a parameters file, so that it can be given to `az` as it is.
pub(crate) fn parameters_file(parameters: &Parameters) -> Json {
    let mut file = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#",
        "contentVersion": "1.0.0.0",
        "parameters": parameters.entries,
    });
    for (name, setting) in &parameters.settings {
        file[name] = setting.clone();
    }
    file
}
