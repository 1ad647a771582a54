//! The passes that find a simpler source for a runtime value.
//!
//! Often a failure needs only some value that is not known up front, and gets it from a large module.

use armrepro_arm::Segment;
use armrepro_engine::{Nesting, TemplateView, Term};
use serde_json::{Value as Json, json};

use super::draft;
use super::edits::{is_named, resource_at, substitute};
use super::search::DraftSearch;

/// Replaces each module that holds no fault, in a template that does, by a managed identity.
pub(super) fn modules(search: &mut DraftSearch) {
    for nesting in draft::templates(search.draft()).into_iter().rev().filter_map(|it| it.nesting) {
        if search.has_fault_within(&nesting.parent) && !search.has_fault_within(&nesting.module) {
            search.attempt_tidily(|draft| swap(draft, &nesting));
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
pub(super) fn arguments(search: &mut DraftSearch) {
    for template in draft::templates(search.draft()).iter().filter(|it| it.nesting.is_some()) {
        for entry in draft::arguments(&template.path).children(search.draft()) {
            let whole = entry.get(search.draft()).map(Term::from_template);
            let Some(read) = whole.as_ref().and_then(first_read) else { continue };
            search.attempt(|draft| {
                let declaration = template.parameter(entry.last_key()?)?.path;
                *entry.get_mut(draft)? = json!({"value": read.to_template()});
                declaration.get_mut(draft).map(|old| *old = json!({"type": "string"}))
            });
        }
    }
}

fn first_read(term: &Term) -> Option<&Term> {
    referenced(term).map(|_| term).or_else(|| term.operands().iter().find_map(first_read))
}

/// A managed identity is the smallest real resource with a runtime value. It needs a resource group.
fn swap(draft: &mut Json, nesting: &Nesting) -> Option<()> {
    let parent = TemplateView::at(draft, &nesting.parent);
    parent.target_scope().resource_group()?;
    let module = resource_at(draft, &nesting.parent, &nesting.module)?;
    let name = match module.path.last()? {
        Segment::Key(symbol) => symbol.clone(),
        Segment::Index(index) => format!("identity{index}"),
    };
    let before = draft.clone();
    substitute(draft, &parent.path, &|term| {
        let target = referenced(term).filter(|target| is_named(&module, &target.to_string()));
        target.map(|_| format!("[reference('{name}').clientId]").into())
    })?;
    (*draft != before).then_some(())?;
    for (path, entry) in parent.resources().into_iter().flat_map(|resource| resource.depends_on) {
        if is_named(&module, &format!("'{entry}'")) {
            *path.get_mut(draft)? = name.as_str().into();
        }
    }
    let identity = "Microsoft.ManagedIdentity/userAssignedIdentities";
    *module.path.get_mut(draft)? =
        json!({"type": identity, "apiVersion": "2023-01-31", "name": name});
    Some(())
}
