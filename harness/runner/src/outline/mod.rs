//! The structure of a template as plain JSON, for `explain` and `reduce`.
//!
//! Places are JSON pointers into a larger value, in which each template stands under the key
//! `template` with the parameters that it is given beside it. That is how ARM nests a module, so a
//! root and a module are handled alike.

mod probe;
mod terms;
mod usage;

use armrepro_arm::name::member;
use armrepro_arm::{Segment, name};
use armrepro_engine::{Document, Position};
pub(crate) use probe::evaluate;
use serde_json::Value as Json;
pub(crate) use terms::{argument, expressions, to_json, to_term};
pub(crate) use usage::{remove_unused, unused};

const DEPLOYMENTS: &str = "Microsoft.Resources/deployments";
const NESTED: &str = "/properties/template";

/// The keys that we look for. ARM takes them in any letter case.
const KEYS: &str = "$schema contentVersion languageVersion parameters variables definitions functions \
    resources outputs type name dependsOn properties template defaultValue value";

/// A template's content, with ARM's own keys in their usual letter case.
pub(crate) fn read(document: &Document) -> Json {
    let mut template = document.to_json();
    respell_template(&mut template);
    template
}

fn respell_template(template: &mut Json) {
    respell(template);
    template.get_mut("parameters").into_iter().flat_map(items).for_each(respell);
    for resource in template.get_mut("resources").into_iter().flat_map(items) {
        respell(resource);
        if is_module(resource)
            && let Some(properties) = resource.get_mut("properties")
        {
            respell(properties);
            properties.get_mut("parameters").into_iter().flat_map(items).for_each(respell);
            properties.get_mut("template").into_iter().for_each(respell_template);
        }
    }
}

fn respell(json: &mut Json) {
    let Json::Object(members) = json else { return };
    let usual = |name: &str| {
        KEYS.split(' ').find(|usual| usual.eq_ignore_ascii_case(name) && *usual != name)
    };
    if members.keys().any(|name| usual(name).is_some()) {
        let old = std::mem::take(members).into_iter();
        *members =
            old.map(|(name, value)| (usual(&name).map_or(name, String::from), value)).collect();
    }
}

/// The elements of an array, or the values of an object.
pub(crate) fn items(json: &mut Json) -> Vec<&mut Json> {
    match json {
        Json::Array(items) => items.iter_mut().collect(),
        Json::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// The value at `pointer`, or null.
pub(crate) fn at<'a>(root: &'a Json, pointer: &str) -> &'a Json {
    root.pointer(pointer).unwrap_or(&Json::Null)
}

/// The pointer to a member.
pub(crate) fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// The pointers to all members or elements.
pub(crate) fn children(root: &Json, pointer: &str) -> Vec<String> {
    match at(root, pointer) {
        Json::Array(items) => (0..items.len()).map(|index| format!("{pointer}/{index}")).collect(),
        Json::Object(members) => members.keys().map(|name| child(pointer, name)).collect(),
        _ => Vec::new(),
    }
}

/// The pointer to the holder, and the key or index in it.
pub(crate) fn split(pointer: &str) -> (&str, String) {
    let (holder, name) = pointer.rsplit_once('/').unwrap_or_default();
    (holder, name.replace("~1", "/").replace("~0", "~"))
}

/// Whether `pointer` is `outer` or leads into it.
pub(crate) fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The pointer to the value at `position`, in the content `json` of its document.
pub(crate) fn pointer_at(json: &Json, position: &Position) -> String {
    position.path().iter().fold(String::new(), |pointer, step| match (step, at(json, &pointer)) {
        (Segment::Key(key), Json::Object(members)) => {
            child(&pointer, &name::spelling(members, key))
        }
        (Segment::Key(key), _) => child(&pointer, key),
        (Segment::Index(index), _) => format!("{pointer}/{index}"),
    })
}

/// `template` and every template nested in it, each before those that it holds.
pub(crate) fn templates(root: &Json, template: &str) -> Vec<String> {
    let modules = children(root, &child(template, "resources")).into_iter();
    let nested = modules.filter(|module| is_module(at(root, module))).map(|module| module + NESTED);
    let nested = nested.filter(|nested| at(root, nested).is_object());
    [template.into()]
        .into_iter()
        .chain(nested.flat_map(|nested| templates(root, &nested)))
        .collect()
}

/// The module that holds `template`, and the template that holds the module. Nothing for a root.
pub(crate) fn holders(template: &str) -> Option<(&str, &str)> {
    let module = template.strip_suffix(NESTED)?;
    Some((module, split(module).0.strip_suffix("/resources")?))
}

/// The template whose parameters and variables an expression at `pointer` sees, at or below `top`.
pub(crate) fn scope_of(root: &Json, top: &str, pointer: &str) -> String {
    let around = templates(root, top).into_iter().filter(|template| is_within(pointer, template));
    around.rev().find(|template| has_own_scope(root, template)).unwrap_or_else(|| top.into())
}

/// Whether `template` evaluates its own expressions. An `outer` module leaves them to its parent.
pub(crate) fn has_own_scope(root: &Json, template: &str) -> bool {
    holders(template).is_none_or(|(module, outer)| is_inner(at(root, outer), at(root, module)))
}

fn is_inner(template: &Json, resource: &Json) -> bool {
    let options = member(&resource["properties"], "expressionEvaluationOptions");
    let scope = options.and_then(|options| member(options, "scope")?.as_str());
    is_module(resource)
        && scope.map_or(template.get("languageVersion").is_some(), |scope| {
            scope.eq_ignore_ascii_case("inner")
        })
}

/// Whether `resource` is a nested deployment.
pub(crate) fn is_module(resource: &Json) -> bool {
    resource["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case(DEPLOYMENTS))
}

/// The pointer to the parameters that `template` is given.
pub(crate) fn supplied(template: &str) -> String {
    child(split(template).0, "parameters")
}

/// Removes a value. A template's parameter takes with it the value that it is given.
pub(crate) fn remove(root: &mut Json, pointer: &str) {
    let (holder, name) = split(pointer);
    match root.pointer_mut(holder) {
        Some(Json::Object(members)) => drop(members.shift_remove(&name)),
        Some(Json::Array(items)) => {
            let index = name.parse().ok().filter(|index| *index < items.len());
            drop(index.map(|index| items.remove(index)));
        }
        _ => {}
    }
    let template = holder.strip_suffix("/parameters").filter(|above| above.ends_with("/template"));
    if let Some(Json::Object(given)) =
        template.and_then(|template| root.pointer_mut(&supplied(template)))
    {
        given.retain(|other, _| !other.eq_ignore_ascii_case(&name));
    }
}

/// Removes values that are listed in the order of the file.
pub(crate) fn remove_all(root: &mut Json, pointers: &[String]) {
    pointers.iter().rev().for_each(|pointer| remove(root, pointer));
}
