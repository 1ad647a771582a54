//! Asks the engine for the value of one expression, by deploying a template that only outputs it.

use armrepro_arm::{DefectSet, Scope};
use armrepro_engine::{DeploymentRequest, Document, Term};
use armrepro_mocks::Cloud;
use serde_json::{Map, Value as Json, json};

use super::{argument, at, holders, remove_unused, to_json, to_term};

/// The sections that an expression can depend on.
const CONTEXT: [&str; 7] = [
    "$schema",
    "contentVersion",
    "languageVersion",
    "definitions",
    "parameters",
    "variables",
    "functions",
];

/// The value of `term` in `template`, if it is known before anything runs and owes nothing to a secret.
///
/// A module is taken to be deployed to `scope`, as its root is.
pub(crate) fn evaluate(root: &Json, template: &str, scope: &Scope, term: &Term) -> Option<Json> {
    if !term.reads().is_empty() {
        return None;
    }
    let content = at(root, template);
    let sections = CONTEXT.iter().filter_map(|name| Some((*name, content.get(name)?.clone())));
    let mut probe = json!({"template": sections.collect::<Json>()});
    probe["template"]["resources"] =
        if content["resources"].is_object() { json!({}) } else { json!([]) };
    probe["template"]["outputs"] = json!({"probe": {"type": "array", "value": [to_json(term)]}});
    remove_unused(&mut probe, "/template");

    let needed = probe["template"]["parameters"].as_object().into_iter().flat_map(Map::keys);
    let given = needed.filter_map(|name| Some((name, argument(root, template, name)?)));
    let (names, terms): (Vec<&String>, Vec<Option<Term>>) =
        given.map(|(name, value)| (name, value.as_ref().map(to_term))).unzip();
    let all = Term::Call("createArray".into(), terms.into_iter().collect::<Option<_>>()?);
    // One probe for all arguments keeps the work linear in the depth of modules.
    let values = match holders(template) {
        _ if names.is_empty() => json!([]),
        Some((_, outer)) => evaluate(root, outer, scope, &all)?,
        None => names.iter().map(|name| given_to_root(root, template, name)).collect(),
    };
    let entries = names.into_iter().zip(values.as_array()?);
    let entries: Map<_, _> =
        entries.map(|(name, value)| (name.clone(), json!({"value": value}))).collect();
    let mut request =
        DeploymentRequest::new(&Document::from_json("", &probe["template"]), &entries.into());
    request.scope = scope.clone();
    let cloud = std::cell::RefCell::new(Cloud::new(&[], &[], scope, &DefectSet::new()));
    let outcome =
        armrepro_engine::run(std::rc::Rc::new(cloud), &request, Default::default()).ok()?;
    outcome.outputs.filter(|_| outcome.secrets.iter().len() == 0)?.get("probe")?["value"]
        .get(0)
        .cloned()
}

fn given_to_root(root: &Json, template: &str, name: &str) -> Json {
    let entry = armrepro_arm::name::member(at(root, &super::supplied(template)), name);
    entry.map_or(Json::Null, |entry| entry["value"].clone())
}
