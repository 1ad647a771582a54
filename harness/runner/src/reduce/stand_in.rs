//! The pass that swaps a module for one plain resource.
//!
//! Often a failure needs only some value that is not known up front, and gets it from a large module.

use armrepro_engine::Term;
use serde_json::{Value as Json, json};

use super::cuts::{is_named, is_on_the_way};
use super::draft;
use super::lift::{read_output, scope_for, substitute};
use super::search::Search;
use crate::outline::{at, child, children, holders, split};

/// Swaps each module that stands beside the way to a fault.
pub(super) fn modules(search: &mut Search) {
    for template in draft::templates(search.draft()).iter().rev() {
        let Some((module, outer)) = holders(template) else { continue };
        if is_on_the_way(search, outer) && !is_on_the_way(search, module) {
            search.attempt_tidily(|draft| swap(draft, module, outer));
        }
    }
}

/// A managed identity is the smallest real resource with a runtime value. It needs a resource group.
fn swap(draft: &mut Json, module: &str, outer: &str) -> Option<()> {
    scope_for(at(draft, outer)).is_none().then_some(())?;
    let (section, key) = split(module);
    let name = if at(draft, section).is_object() { key } else { format!("identity{key}") };
    let before = draft.clone();
    let means_it = |target: &Term| is_named(&before, module, &target.to_string());
    substitute(draft, outer, &|term| {
        let target = read_output(term).map(|(target, _)| target);
        let target = target.or_else(|| term.arguments_of("reference")?.first());
        target
            .filter(|target| means_it(target))
            .map(|_| format!("[reference('{name}').clientId]").into())
    })?;
    (*draft != before).then_some(())?;
    for resource in children(&before, section) {
        for entry in children(&before, &child(&resource, "dependsOn")) {
            if is_named(&before, module, &format!("'{}'", at(&before, &entry).as_str()?)) {
                *draft.pointer_mut(&entry)? = name.as_str().into();
            }
        }
    }
    let kind = "Microsoft.ManagedIdentity/userAssignedIdentities";
    *draft.pointer_mut(module)? = json!({"type": kind, "apiVersion": "2023-01-31", "name": name});
    Some(())
}
