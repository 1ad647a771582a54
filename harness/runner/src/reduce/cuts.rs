//! The passes that only remove.

use serde_json::Value as Json;

use super::draft;
use super::search::Search;
use crate::outline::{
    self, at, child, children, expressions, is_module, is_within, remove_all, remove_unused, split,
};

/// Whole steps, and whole sections of the mocks.
pub(super) fn surroundings(search: &mut Search) {
    search.cut(|draft| children(draft, "/steps"));
    search.cut(|draft| children(draft, "/mocks"));
}

/// In each template on the way to a fault, all resources and outputs that are not on that way.
pub(super) fn bystanders(search: &mut Search) {
    let mut before = usize::MAX;
    while search.size() < before {
        before = search.size();
        for depth in 0.. {
            let faults = search.faults().to_vec();
            let mut templates = draft::templates(search.draft());
            templates.retain(|template| is_on_the_way(search, template));
            let Some(template) = templates.get(depth) else { break };
            let _ = [Company::None, Company::Read, Company::Awaited]
                .into_iter()
                .any(|company| search.attempt(|draft| isolate(draft, template, &faults, company)));
        }
        search.attempt(drop_unused);
    }
}

/// Whether a fault stands at or below `pointer`.
pub(super) fn is_on_the_way(search: &Search, pointer: &str) -> bool {
    search.faults().iter().any(|fault| is_within(fault, pointer))
}

/// Which resources stay with those that hold a fault.
#[derive(Clone, Copy, PartialEq)]
enum Company {
    None,
    /// Those that their expressions name.
    Read,
    /// Those that they depend on, too.
    Awaited,
}

fn isolate(draft: &mut Json, template: &str, faults: &[String], company: Company) -> Option<()> {
    let holds_fault = |part: &String| faults.iter().any(|fault| is_within(fault, part));
    let section = |name| {
        children(draft, &child(template, name)).into_iter().partition::<Vec<_>, _>(holds_fault)
    };
    let ((mut kept, mut others), (mut open, outputs)) = (section("resources"), section("outputs"));
    open.extend(kept.iter().cloned());
    let waits_of = |resources: &[String]| -> Vec<String> {
        resources
            .iter()
            .flat_map(|resource| children(draft, &child(resource, "dependsOn")))
            .collect()
    };
    // An entry of `dependsOn` may be a bare name.
    let quoted =
        |pointer: &String| format!("'{}'", at(draft, pointer).as_str().unwrap_or_default());
    let mut all = expressions(draft, template);
    all.retain(|pointer| !pointer.contains("/dependsOn/"));
    while company != Company::None && !open.is_empty() {
        let inside = all.iter().filter(|pointer| open.iter().any(|part| is_within(pointer, part)));
        let waits = if company == Company::Awaited { waits_of(&open) } else { Vec::new() };
        let text: String = inside.chain(&waits).map(quoted).collect();
        open = others.extract_if(.., |resource| is_named(draft, resource, &text)).collect();
        kept.extend(open.iter().cloned());
    }
    let mut waits = waits_of(&kept);
    waits.retain(|entry| !kept.iter().any(|resource| is_named(draft, resource, &quoted(entry))));
    remove_all(draft, &[others, outputs, waits].concat());
    Some(())
}

/// Whether the text of an expression seems to name `resource`: by its symbol, or else by its name.
pub(super) fn is_named(draft: &Json, resource: &str, text: &str) -> bool {
    let (section, symbol) = split(resource);
    if at(draft, section).is_object() {
        return text.contains(&format!("'{symbol}'")) || text.contains(&format!("'{symbol}["));
    }
    let name = at(draft, resource)["name"].as_str().unwrap_or_default();
    match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        Some(expression) => text.contains(expression),
        None => text.contains(&format!("'{name}'")),
    }
}

pub(super) fn drop_unused(draft: &mut Json) -> Option<()> {
    draft::roots(draft).iter().for_each(|root| remove_unused(draft, root));
    Some(())
}

/// Outputs, dependencies, resources and functions, from the root inwards.
pub(super) fn declarations(search: &mut Search) {
    // A cut only changes the templates that come later in the list.
    for index in 0.. {
        let Some(template) = draft::templates(search.draft()).into_iter().nth(index) else { break };
        let section = |name| child(&template, name);
        search.cut(|draft| children(draft, &section("outputs")));
        search.cut(|draft| {
            let resources = children(draft, &section("resources"));
            resources
                .iter()
                .flat_map(|resource| children(draft, &child(resource, "dependsOn")))
                .collect()
        });
        search.cut(|draft| children(draft, &section("resources")));
        search.cut(|draft| children(draft, &section("functions")));
        if search.is_spent() {
            break;
        }
    }
}

/// Parameters, variables and types that nothing names. The failure may need some all the same.
pub(super) fn unused(search: &mut Search) {
    search.attempt(drop_unused);
    for template in draft::templates(search.draft()).iter().rev() {
        search.cut(|draft| outline::unused(draft, template));
    }
}

/// Every member and element there is, from the top down.
pub(super) fn members(search: &mut Search) {
    let mut open = vec![String::new()];
    while let Some(pointer) = open.pop().filter(|_| !search.is_spent()) {
        search.cut(|draft| {
            let mut parts = children(draft, &pointer);
            parts.retain(|part| !is_fixed(draft, part));
            parts
        });
        open.extend(children(search.draft(), &pointer).into_iter().rev());
    }
}

/// What the failure may not need, but a reader or the real ARM does.
fn is_fixed(draft: &Json, pointer: &str) -> bool {
    let (holder, name) = split(pointer);
    match name.as_str() {
        "$schema" | "contentVersion" | "resources" => holder.ends_with("/template"),
        // Its members go one by one, and take along what they are given.
        "parameters" if holder.ends_with("/template") => !children(draft, pointer).is_empty(),
        "type" | "$ref" => ["/template/parameters", "/template/outputs"]
            .iter()
            .any(|section| split(holder).0.ends_with(section)),
        "existing" => split(holder).0.ends_with("/resources"),
        "properties" => is_module(at(draft, holder)),
        "template" | "mode" => is_module(at(draft, split(holder).0)),
        "operation" => split(holder).0 == "/steps",
        "scope" if holder.is_empty() => draft::scope(draft).resource_group().is_none(),
        _ => split(holder).0.ends_with("/mocks/defects"),
    }
}
