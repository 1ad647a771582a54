//! The passes that only remove.

use armrepro_arm::JsonPath;
use armrepro_engine::{ResourceView, TemplateView};
use serde_json::Value as Json;

use super::draft;
use super::edits::{is_named, remove_all, remove_unused};
use super::search::DraftSearch;

/// Removes whole steps, and whole sections of the mocks.
pub(super) fn surroundings(search: &mut DraftSearch) {
    search.cut(|draft| JsonPath::of(["steps"]).children(draft));
    search.cut(|draft| JsonPath::of(["mocks"]).children(draft));
}

/// In each template that holds a fault, removes at once all resources and outputs that hold none.
pub(super) fn bystanders(search: &mut DraftSearch) {
    let mut before = usize::MAX;
    while search.size() < before {
        before = search.size();
        for depth in 0.. {
            let faults = search.faults().to_vec();
            let mut templates = draft::templates(search.draft());
            templates.retain(|template| search.has_fault_within(&template.path));
            let Some(template) = templates.get(depth) else { break };
            let _ = [AlsoKeep::Nothing, AlsoKeep::Read, AlsoKeep::ReadAndAwaited]
                .into_iter()
                .any(|keep| search.attempt(|draft| isolate(draft, template, &faults, keep)));
        }
        search.attempt(remove_unused);
    }
}

/// Which other resources stay with those that hold a fault.
#[derive(Clone, Copy, PartialEq)]
enum AlsoKeep {
    Nothing,
    /// Those that their expressions name.
    Read,
    /// Those that they depend on, too.
    ReadAndAwaited,
}

fn isolate(
    draft: &mut Json,
    template: &TemplateView,
    faults: &[JsonPath],
    keep: AlsoKeep,
) -> Option<()> {
    let holds_fault = |part: &JsonPath| faults.iter().any(|fault| fault.is_within(part));
    let (mut kept, mut others): (Vec<_>, Vec<_>) =
        top_resources(template).into_iter().partition(|resource| holds_fault(&resource.path));
    let (mut open, outputs): (Vec<_>, Vec<_>) =
        template.outputs().into_iter().map(|output| output.path).partition(holds_fault);
    open.extend(kept.iter().map(|resource| resource.path.clone()));
    // An entry of `dependsOn` may be a bare name, so each text is quoted as an expression would.
    let quoted = |path: &JsonPath| {
        format!("'{}'", path.get(draft).and_then(Json::as_str).unwrap_or_default())
    };
    let mut expressions = template.expressions();
    expressions.retain(|path| !path.ends_in(&["dependsOn", "*"]));
    while keep != AlsoKeep::Nothing && !open.is_empty() {
        let waits = if keep == AlsoKeep::ReadAndAwaited { dependencies(&kept) } else { Vec::new() };
        let is_open = |path: &&JsonPath| open.iter().any(|part| path.is_within(part));
        let text: String = expressions.iter().chain(&waits).filter(is_open).map(quoted).collect();
        let named: Vec<_> = others.extract_if(.., |resource| is_named(resource, &text)).collect();
        open = named.iter().map(|resource| resource.path.clone()).collect();
        kept.extend(named);
    }
    let mut waits = dependencies(&kept);
    waits.retain(|entry| !kept.iter().any(|resource| is_named(resource, &quoted(entry))));
    let others = others.into_iter().map(|resource| resource.path).collect();
    remove_all(draft, &[others, outputs, waits].concat());
    Some(())
}

/// The resources that are not declared inside another.
fn top_resources(template: &TemplateView) -> Vec<ResourceView> {
    let mut resources = template.resources();
    resources.retain(|resource| resource.path.len() == template.path.len() + 2);
    resources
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
