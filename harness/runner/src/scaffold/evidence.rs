//! The JSON that Azure's tools print: resources become mocks, and failed operations the error.

use armrepro_arm::name::{member, same};
use armrepro_arm::{ArmError, DefectSet, ResourceId, SUBSCRIPTION, Scope, id};
use armrepro_engine::{Operation, Parameters, TemplateView};
use serde_json::{Map, Value as Json, json};

use super::parameters;
use super::report::ReportedError;
use super::setup::Setup;
use crate::case::Transport;
use crate::error::{Error, Result};
use crate::error_pattern::leaves;
use crate::files::JsonFile;
use crate::regex::regex;

/// The members of a resource that stand beside its `properties`.
const ENVELOPE: [&str; 12] = [
    "location",
    "tags",
    "sku",
    "kind",
    "identity",
    "plan",
    "zones",
    "managedBy",
    "etag",
    "extendedLocation",
    "systemData",
    "properties",
];

/// Bodies by resource id.
pub(super) type Resources = Vec<(String, Json)>;

/// One object, a list, or a page of the REST API.
fn items(json: &Json) -> &[Json] {
    let list = json.as_array().or_else(|| json.get("value")?.as_array());
    list.map_or(std::slice::from_ref(json), Vec::as_slice)
}

/// The errors in a deployment or in a list of its operations, if `json` is one of those.
pub(super) fn errors(json: &Json) -> Option<Vec<ReportedError>> {
    let is_operation = |item: &Json| member(item, "operationId").is_some();
    let mut found = Vec::new();
    for item in items(json) {
        let properties = member(item, "properties").unwrap_or(item);
        let error = match is_operation(item) {
            true => member(properties, "statusMessage"),
            false => member(properties, "error").filter(|_| member(item, "id").is_some()),
        };
        match error {
            Some(Json::String(text)) => found.extend(ReportedError::read(text)),
            Some(error @ Json::Object(_)) => found.extend(ReportedError::from_json(error)),
            _ => {}
        }
    }
    // A module's operation repeats the errors of those inside it.
    let causes = |report: &ReportedError| {
        leaves(report.error()).into_iter().cloned().collect::<Vec<ArmError>>()
    };
    found.dedup_by_key(|report| causes(report));
    (!found.is_empty() || items(json).iter().any(is_operation)).then_some(found)
}

/// The resources that `az resource show`, `az resource list` or a service's own `show` printed.
pub(super) fn resources(json: &Json) -> Option<Resources> {
    let resource = |item: &Json| {
        // People black out their subscription.
        let blank = regex!(r"(?i)^/subscriptions/(?:[0-]+|[^/]*[^/0-9a-f-][^/]*|[^/]{1,35})/");
        let id = member(item, "id").or(member(item, "resourceId"))?.as_str()?;
        let id = blank.replace(id, format!("/subscriptions/{SUBSCRIPTION}/")).into_owned();
        let is_id = ResourceId::parse(&id).is_some() || id::resource_group_id(&id) == Some(&id);
        (is_id && id.starts_with('/')).then(|| (id, body(item)))
    };
    items(json)
        .iter()
        .map(resource)
        .collect::<Option<_>>()
        .filter(|all: &Resources| !all.is_empty())
}

/// A resource as ARM holds it. Commands such as `az storage account show` print its properties flat.
fn body(item: &Json) -> Json {
    let (mut body, mut flat) = (Map::new(), Map::new());
    for (key, value) in item.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
    {
        match ENVELOPE.iter().find(|known| same(known, key)) {
            Some(known) => body.insert(known.to_string(), value.clone()),
            None if regex!(
                r"(?i)^(id|name|type|apiVersion|resource\w+|(created|changed)Time)$"
            )
            .is_match(key) =>
            {
                None
            }
            None => flat.insert(key.clone(), value.clone()),
        };
    }
    if !flat.is_empty() {
        body.entry("properties").or_insert(flat.into());
    }
    let mut body = body.into();
    hide_secrets(&mut body, false);
    body
}

/// Overwrites the texts that their keys mark as secrets, and those of a setting whose name does.
fn hide_secrets(json: &mut Json, is_secret: bool) {
    let marks = |key: &str| {
        regex!(r"(?i)(password|secret|token|connection_?string|(access|account|primary|secondary|shared|api|private|instrumentation|master)_?key)s?$").is_match(key)
    };
    match json {
        Json::String(text)
            if is_secret
                || regex!(r"(?i)\b(AccountKey|SharedAccessKey|Password|sig)=").is_match(text) =>
        {
            *text = "example-secret".into();
        }
        Json::Array(items) => items.iter_mut().for_each(|item| hide_secrets(item, false)),
        Json::Object(members) => {
            let is_setting = members.get("name").and_then(Json::as_str).is_some_and(marks);
            for (key, value) in members {
                hide_secrets(value, marks(key) || is_setting && key == "value");
            }
        }
        _ => {}
    }
}

/// The resources that an exported template describes, as if they stood in `scope`.
pub(super) fn exported(template: &JsonFile, scope: &Scope) -> Result<Resources> {
    // An export often has dependencies in a circle, and none of them changes a body.
    let mut json = template.document.to_json();
    for resource in json.get_mut("resources").and_then(Json::as_array_mut).into_iter().flatten() {
        resource.as_object_mut().map(|members| members.shift_remove("dependsOn"));
    }
    let template = JsonFile::parse(&template.path, json.to_string())?;
    let entries = parameters::missing(&TemplateView::new(&template.document), &Map::new());
    let setup = Setup { scope: scope.clone(), operation: Operation::WhatIf, ..Setup::default() };
    let scenario = setup.scenario(&template, Parameters::from(entries), &json!({"use": []}))?;
    let run = scenario.run(&DefectSet::new(), Transport::InProcess);
    let outcome = run.map_err(|error| scenario.fault(&error, false))?.outcome;
    let Some(changes) = outcome.changes else {
        let code = outcome.error.and_then(|error| error.code).unwrap_or_default();
        return Err(Error::in_file(
            &template.path,
            format!("ARM refuses this exported template with {code}"),
        ));
    };
    let known = changes.into_iter().filter(|change| change.resource_id.starts_with('/'));
    Ok(known.filter_map(|change| Some((change.resource_id, body(&change.after?)))).collect())
}

/// The resource group that the first of `resources` is in.
pub(super) fn group_of(resources: &Resources) -> Option<Scope> {
    resources.iter().find_map(|(id, _)| id::resource_group_id(id)?.parse().ok())
}

/// The mocks file that holds `resources`. What two of them say of one id is put together.
pub(super) fn mocks(resources: &Resources, scope: &Scope) -> Json {
    let mut entries = Map::new();
    let mut spellings = std::collections::HashMap::new();
    for (id, body) in resources {
        let key = if scope.resource_group().is_some() { id::shorten(id, scope) } else { id };
        let key = *spellings.entry(key.to_lowercase()).or_insert(key);
        if let (Json::Object(known), Json::Object(more)) =
            (entries.entry(key).or_insert(json!({})), body)
        {
            for (name, value) in more {
                // A list gives fewer properties than `show` does.
                let is_richer = |old: &Json| old.to_string().len() < value.to_string().len();
                if known.get(name).is_none_or(is_richer) {
                    known.insert(name.clone(), value.clone());
                }
            }
        }
    }
    if entries.is_empty() { json!({}) } else { json!({"resources": entries}) }
}
