//! A stand-in for a linked template or a template spec, made from how it is used.

use armrepro_arm::name::{member, same};
use armrepro_arm::{JsonPath, Scope, id};
use armrepro_engine::{Cause, Missing, Outcome, Term};
use serde_json::{Map, Value as Json, json};

use crate::placeholder;
use crate::regex::regex;

/// If `cause` is for want of such a template: its address, its place in the mocks, and the stand-in.
pub(super) fn stub(
    outcome: &Outcome,
    cause: &Cause,
    scope: &Scope,
) -> Option<(String, JsonPath, Json)> {
    let (address, path) =
        match (&cause.missing, cause.call.and_then(|call| outcome.calls.get(call))) {
            (Some(Missing::Link(address)), _) => (address, JsonPath::of(["links", address])),
            (_, Some(call))
                if same(
                    &id::resource_type(&call.path),
                    "Microsoft.Resources/templateSpecs/versions",
                ) =>
            {
                let key = if scope.resource_group().is_some() {
                    id::shorten(&call.path, scope)
                } else {
                    &call.path
                };
                (&call.path, JsonPath::of(["resources", key, "properties", "mainTemplate"]))
            }
            _ => return None,
        };
    let root = cause.position().map(|position| position.document().to_json()).unwrap_or_default();
    let way = cause.position().map(|position| position.path()).unwrap_or_default();
    let modules =
        std::iter::successors(Some(way), JsonPath::parent).filter_map(|path| path.get(&root));
    let mut requests = modules.filter_map(|module| member(module, "properties"));
    let link = requests.find_map(|properties| link_to(address, properties));

    let mut parameters = Map::new();
    link.into_iter().for_each(|link| add_parameters(&root, &root, link, &mut parameters));
    let text = root.to_string();
    let reads = regex!(r"\.outputs\.(\w+)\.value(?:\.(\w+)|(\[))?").captures_iter(&text);
    let output = |read: regex_lite::Captures<'_>| {
        let value = placeholder::text("", &read[1]);
        let output = match (read.get(2), read.get(3)) {
            (Some(key), _) => json!({"type": "object", "value": {key.as_str(): value}}),
            (_, Some(_)) => json!({"type": "array", "value": [value]}),
            _ => json!({"type": "string", "value": value}),
        };
        (read[1].to_string(), output)
    };
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": link.and_then(|link| member(link, "contentVersion")?.as_str()).unwrap_or("1.0.0.0"),
        "parameters": parameters,
        "resources": [],
        "outputs": reads.map(output).collect::<Json>(),
    });
    Some((address.clone(), path, template))
}

/// The link in a module's `properties` that leads to `address`. Where expressions hide that, the template's.
fn link_to<'a>(address: &str, properties: &'a Json) -> Option<&'a Json> {
    let parameters = member(properties, "parametersLink");
    let named = parameters.filter(|link| member(link, "uri").is_some_and(|uri| uri == address));
    named.or_else(|| member(properties, "templateLink")).or(parameters)
}

/// Declares what each module beneath `json` gives to the template at `link`.
fn add_parameters(root: &Json, json: &Json, link: &Json, declared: &mut Map<String, Json>) {
    if member(json, "templateLink") == Some(link) {
        for (name, entry) in
            member(json, "parameters").and_then(Json::as_object).into_iter().flatten()
        {
            declared.insert(name.clone(), declaration(root, entry));
        }
    }
    let members = json.as_object().into_iter().flat_map(Map::values);
    members
        .chain(json.as_array().into_iter().flatten())
        .for_each(|it| add_parameters(root, it, link, declared));
}

fn declaration(root: &Json, entry: &Json) -> Json {
    let term = entry["value"].as_str().and_then(Term::parse);
    let source = |section: &str| {
        member(&root[section], term.as_ref()?.arguments_of(section)?.first()?.as_str()?)
    };
    let declared = source("parameters").and_then(|it| it["type"].as_str()).map(str::to_lowercase);
    let kind =
        declared.as_deref().unwrap_or(match source("variables").unwrap_or(&entry["value"]) {
            _ if entry.get("reference").is_some() => "securestring",
            _ if entry.get("copy").is_some() => "array",
            Json::Object(_) => "object",
            Json::Array(_) => "array",
            Json::Bool(_) => "bool",
            Json::Number(_) => "int",
            _ => "string",
        });
    let default = match kind {
        "object" | "secureobject" => json!({}),
        "array" => json!([]),
        "bool" => json!(false),
        "int" => json!(0),
        _ => json!(""),
    };
    json!({"type": kind, "defaultValue": default})
}
