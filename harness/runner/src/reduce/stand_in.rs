//! The passes that find a simpler source for a runtime value.
//!
//! Often a failure needs only some value that is not known up front, and gets it from a large module.

use armrepro_engine::Term;
use serde_json::{Value as Json, json};

use super::cuts::{is_named, is_on_the_way};
use super::draft;
use super::lift::{scope_for, substitute};
use super::search::Search;
use crate::outline::{at, child, children, holders, split, supplied, to_json, to_term};

/// Swaps each module that stands beside the way to a fault.
pub(super) fn modules(search: &mut Search) {
    for template in draft::templates(search.draft()).iter().rev() {
        let Some((module, outer)) = holders(template) else { continue };
        if is_on_the_way(search, outer) && !is_on_the_way(search, module) {
            search.attempt_tidily(|draft| swap(draft, module, outer));
        }
    }
}

/// What `term` reads, if it is a `reference()` or a member of one.
fn referenced(term: &Term) -> Option<&Term> {
    match term {
        Term::Access(pair) => referenced(&pair[0]),
        _ => term.arguments_of("reference")?.first(),
    }
}

/// Gives each module one plain string in the place of an argument that only has to be unknown up front.
pub(super) fn arguments(search: &mut Search) {
    for template in draft::templates(search.draft()) {
        for entry in children(search.draft(), &supplied(&template)) {
            let whole = to_term(at(search.draft(), &entry));
            let Some(read) = first_read(&whole).filter(|_| holders(&template).is_some()) else {
                continue;
            };
            let declaration = child(&child(&template, "parameters"), &split(&entry).1);
            search.attempt(|draft| {
                *draft.pointer_mut(&entry)? = json!({"value": to_json(read)});
                draft.pointer_mut(&declaration).map(|old| *old = json!({"type": "string"}))
            });
        }
    }
}

fn first_read(term: &Term) -> Option<&Term> {
    referenced(term).map(|_| term).or_else(|| term.operands().iter().find_map(first_read))
}

/// A managed identity is the smallest real resource with a runtime value. It needs a resource group.
fn swap(draft: &mut Json, module: &str, outer: &str) -> Option<()> {
    scope_for(at(draft, outer)).is_none().then_some(())?;
    let (section, key) = split(module);
    let name = if at(draft, section).is_object() { key } else { format!("identity{key}") };
    let before = draft.clone();
    let means_it = |target: &Term| is_named(&before, module, &target.to_string());
    substitute(draft, outer, &|term| {
        let target = referenced(term).filter(|target| means_it(target));
        target.map(|_| format!("[reference('{name}').clientId]").into())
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
