//! The edits of a draft that several passes share.

use armrepro_arm::JsonPath;
use armrepro_engine::{ResourceView, TemplateView, Term};
use serde_json::Value as Json;

use super::draft;

/// The most bytes that one substitution puts in. More could never make the draft smaller.
const GROWTH: usize = 4 << 20;

/// Removes a value. A template's parameter takes with it the value that it is given.
pub(super) fn remove(draft: &mut Json, path: &JsonPath) {
    path.remove(draft);
    if path.ends_in(&["template", "parameters", "*"]) {
        let (template, name) = (path[..path.len() - 2].into(), &path[path.len() - 1..]);
        draft::arguments(&template).join(name).remove(draft);
    }
}

/// Removes values that are listed in the order of the file. The last goes first, so no index moves.
pub(super) fn remove_all(draft: &mut Json, paths: &[JsonPath]) {
    paths.iter().rev().for_each(|path| remove(draft, path));
}

/// Removes unused declarations, from the innermost module outwards: a module that needs less is given less.
pub(super) fn remove_unused(draft: &mut Json) -> Option<()> {
    for template in draft::templates(draft).iter().rev() {
        remove_all(draft, &TemplateView::at(draft, &template.path).unused());
    }
    Some(())
}

/// Whether the text of an expression seems to name `resource`: by its symbol, or else by its name.
///
/// A wrong guess costs one run, since the search keeps no edit that changes the failure.
pub(super) fn is_named(resource: &ResourceView, text: &str) -> bool {
    names(resource).iter().any(|name| text.contains(name))
}

/// The texts by which an expression may name `resource`.
pub(super) fn names(resource: &ResourceView) -> Vec<String> {
    if let Some(symbol) = &resource.symbol {
        return vec![format!("'{symbol}'"), format!("'{symbol}[")];
    }
    let expression = resource.name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    vec![expression.map_or_else(|| format!("'{}'", resource.name), String::from)]
}

/// The resources that are not declared inside another.
pub(super) fn top_resources(template: &TemplateView) -> Vec<ResourceView> {
    let mut resources = template.resources();
    resources.retain(|resource| resource.path.len() == template.path.len() + 2);
    resources
}

/// The resource at `path` in the template at `template`.
pub(super) fn resource_at(
    draft: &Json,
    template: &JsonPath,
    path: &JsonPath,
) -> Option<ResourceView> {
    TemplateView::at(draft, template).resources().into_iter().find(|it| it.path == *path)
}

/// In every expression of `template`, replaces each part for which `value_of` has a value.
pub(super) fn substitute(
    draft: &mut Json,
    template: &JsonPath,
    value_of: &dyn Fn(&Term) -> Option<Json>,
) -> Option<()> {
    let mut room = GROWTH;
    let mut value_of = |term: &Term| {
        let value = value_of(term).filter(|_| room > 0)?;
        room = room.saturating_sub(value.to_string().len());
        Some(value)
    };
    for path in TemplateView::at(draft, template).expressions() {
        let place = path.get_mut(draft)?;
        let Some(mut term) = place.as_str().and_then(Term::parse) else { continue };
        if let Some(value) = value_of(&term) {
            *place = value;
        } else if rewrite(&mut term, &mut value_of) {
            *place = term.to_template();
        }
    }
    (room > 0).then_some(())
}

/// Whether anything changed. What is put in is not looked at again, so it cannot be captured.
fn rewrite(term: &mut Term, value_of: &mut dyn FnMut(&Term) -> Option<Json>) -> bool {
    let mut changed = false;
    for operand in term.operands_mut() {
        changed |= match value_of(operand) {
            Some(value) => {
                *operand = Term::from_template(&value);
                true
            }
            None => rewrite(operand, value_of),
        };
    }
    changed
}
