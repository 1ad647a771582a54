//! The passes that remove.

use armrepro_arm::JsonPath;
use armrepro_engine::{ResourceView, TemplateView};
use serde_json::Value as Json;

use super::edits::{remove_unused, top_resources};
use super::search::DraftSearch;
use super::{chains, draft};

/// Removes whole steps, and whole sections of the mocks.
pub(super) fn surroundings(search: &mut DraftSearch) {
    search.cut(|draft| JsonPath::of(["steps"]).children(draft));
    search.cut(|draft| JsonPath::of(["mocks"]).children(draft));
}

/// The paths of all `dependsOn` entries.
fn dependencies(resources: &[ResourceView]) -> Vec<JsonPath> {
    let entries = resources.iter().flat_map(|resource| &resource.depends_on);
    entries.map(|(path, _)| path.clone()).collect()
}

/// Removes outputs, dependencies, resources and functions, from the root inwards.
pub(super) fn declarations(search: &mut DraftSearch) {
    // A cut only changes the templates that come later in the list.
    for index in 0.. {
        let Some(template) = draft::templates(search.draft()).into_iter().nth(index) else { break };
        let section = |draft: &Json, name| template.path.child(name).children(draft);
        search.cut(|draft| section(draft, "outputs"));
        chains::shorten(search, &template.path);
        search.cut(|draft| dependencies(&top_resources(&TemplateView::at(draft, &template.path))));
        search.cut(|draft| section(draft, "resources"));
        search.cut(|draft| section(draft, "functions"));
        if search.is_spent() {
            break;
        }
    }
}

/// Removes the parameters, variables and types that nothing names. The failure may need some all the same.
pub(super) fn unused(search: &mut DraftSearch) {
    search.attempt(remove_unused);
    for template in draft::templates(search.draft()).iter().rev() {
        search.cut(|draft| TemplateView::at(draft, &template.path).unused());
    }
}

/// Tries to remove every member and element there is, from the top down.
pub(super) fn members(search: &mut DraftSearch) {
    let mut open = vec![JsonPath::default()];
    while let Some(path) = open.pop().filter(|_| !search.is_spent()) {
        search.cut(|draft| {
            let mut parts = path.children(draft);
            parts.retain(|part| !must_stay(draft, part));
            parts
        });
        open.extend(path.children(search.draft()).into_iter().rev());
    }
}

/// What the failure may not need, but a reader or the real ARM does.
const REQUIRED: [&[&str]; 10] = [
    &["template", "$schema"],
    &["template", "contentVersion"],
    &["template", "resources"],
    &["template", "parameters", "*", "type"],
    &["template", "parameters", "*", "$ref"],
    &["template", "outputs", "*", "type"],
    &["template", "outputs", "*", "$ref"],
    &["resources", "*", "existing"],
    &["steps", "*", "operation"],
    &["mocks", "defects", "*", "*"],
];

fn must_stay(draft: &Json, path: &JsonPath) -> bool {
    let is_module = |levels_up: usize| {
        let holder = JsonPath::from(&path[..path.len() - levels_up]);
        let resources = draft::templates(draft).into_iter().flat_map(|it| it.resources());
        resources.filter(|resource| resource.is_module).any(|module| module.path == holder)
    };
    let is_in_properties = |key| path.ends_in(&["resources", "*", "properties", key]);
    REQUIRED.iter().any(|keys| path.ends_in(keys))
        // Parameters go one by one, so that each takes along the value that it is given.
        || path.ends_in(&["template", "parameters"]) && !path.children(draft).is_empty()
        || path.ends_in(&["resources", "*", "properties"]) && is_module(1)
        || (is_in_properties("template") || is_in_properties("mode")) && is_module(2)
        || *path == JsonPath::of(["scope"]) && draft::scope(draft).resource_group().is_none()
}
