//! The passes that move something to where it is used: a module's content, a parameter, a variable.

use armrepro_arm::SUBSCRIPTION;
use armrepro_arm::name::member;
use armrepro_engine::Term;
use serde_json::{Map, Value as Json, json};

use super::cuts::is_named;
use super::draft;
use super::search::Search;
use crate::files::declared_type;
use crate::outline::{
    argument, at, child, children, expressions, has_own_scope, holders, remove, split, to_json,
    to_term,
};

/// The most bytes that one substitution puts in. More could never make the draft smaller.
const GROWTH: usize = 4 << 20;

/// Puts the content of each module in its place, from the root inwards.
pub(super) fn modules(search: &mut Search) {
    let mut index = 0;
    while let Some(template) =
        draft::templates(search.draft()).get(index).filter(|_| !search.is_spent())
    {
        if holders(template).is_none() || !search.attempt_tidily(|draft| lift(draft, template)) {
            index += 1;
        }
    }
}

fn lift(draft: &mut Json, inner: &str) -> Option<()> {
    let (module, outer) = holders(inner)?;
    if has_own_scope(draft, inner) {
        let declared = at(draft, inner)["parameters"].as_object().into_iter().flat_map(Map::keys);
        let given = declared.filter_map(|name| {
            Some(argument(draft, inner, name)?.map(|value| (name.clone(), value)))
        });
        let given = Json::Object(given.collect::<Option<_>>()?);
        substitute(draft, inner, &|term| member(&given, named(term, "parameters")?).cloned())?;
        for name in given.as_object()?.keys() {
            remove(draft, &child(&child(inner, "parameters"), name));
        }
    }
    let before = draft.clone();
    substitute(draft, outer, &|term| {
        let (read, name) = read_output(term)?;
        let output = member(&at(&before, inner)["outputs"], name)?;
        output.get("value").filter(|_| is_named(&before, module, &read.to_string())).cloned()
    })?;
    let content = draft.pointer_mut(inner)?.take();
    remove(draft, module);
    rescope(draft, outer, &content)?;
    merge(draft.pointer_mut(outer)?.as_object_mut()?, content)
}

/// The name in `parameters('name')`, or in another such call.
fn named<'a>(term: &'a Term, function: &str) -> Option<&'a str> {
    term.arguments_of(function)?.first()?.as_str()
}

/// What is read, and the output's name, in `reference(…).outputs.name.value`.
fn read_output(term: &Term) -> Option<(&Term, &str)> {
    fn step(term: &Term) -> Option<(&Term, &str)> {
        if let Term::Access(pair) = term { Some((&pair[0], pair[1].as_str()?)) } else { None }
    }
    let (output, _) = step(term).filter(|(_, key)| *key == "value")?;
    let (outputs, name) = step(output)?;
    let (read, _) = step(outputs).filter(|(_, key)| *key == "outputs")?;
    Some((read.arguments_of("reference")?.first()?, name))
}

/// Moves the whole case to the kind of scope that `content` is written for. Only a root can follow it there.
fn rescope(draft: &mut Json, outer: &str, content: &Json) -> Option<()> {
    let scope = scope_for(content);
    if scope == scope_for(at(draft, outer)) {
        return Some(());
    }
    holders(outer).is_none().then_some(())?;
    *draft.pointer_mut(&child(outer, "$schema"))? = content["$schema"].clone();
    match scope {
        Some(id) => draft["scope"] = id.into(),
        None => remove(draft, "/scope"),
    }
    Some(())
}

/// The id of a scope of the kind that `template` is written for. Nothing for a resource group.
pub(super) fn scope_for(template: &Json) -> Option<String> {
    let schema = template["$schema"].as_str().unwrap_or_default().to_ascii_lowercase();
    let scopes = [
        ("/subscriptiondeployment", format!("/subscriptions/{SUBSCRIPTION}")),
        (
            "/managementgroupdeployment",
            "/providers/Microsoft.Management/managementGroups/mg".into(),
        ),
        ("/tenantdeployment", "/".into()),
    ];
    scopes.into_iter().find(|(kind, _)| schema.contains(kind)).map(|(_, id)| id)
}

/// Adds the sections of `content` to a template. Gives up where one name means two things.
fn merge(template: &mut Map<String, Json>, content: Json) -> Option<()> {
    let Json::Object(sections) = content else { return None };
    for (name, mut section) in sections {
        let Some(own) = template.get_mut(&name) else {
            // Before the resources, where readers look for what those use.
            let place =
                template.keys().position(|key| key == "resources").filter(|_| name != "outputs");
            template.shift_insert(place.unwrap_or(template.len()), name, section);
            continue;
        };
        if name == "resources" && own.is_object() != section.is_object() {
            [&mut *own, &mut section].into_iter().for_each(give_symbols);
        }
        match (own, section) {
            (Json::Array(items), Json::Array(more)) => items.extend(more),
            (Json::Object(members), Json::Object(more)) if name != "metadata" => {
                for (key, value) in more {
                    let is_free =
                        name == "outputs" || members.get(&key).is_none_or(|old| *old == value);
                    is_free.then(|| members.insert(key, value))?;
                }
            }
            _ => {}
        }
    }
    Some(())
}

fn give_symbols(resources: &mut Json) {
    if let Json::Array(items) = resources {
        *resources = (1..)
            .zip(items.drain(..))
            .map(|(number, item)| (format!("resource{number}"), item))
            .collect();
    }
}

/// Writes the value of each variable and parameter where it is used, and drops the declaration.
pub(super) fn declarations(search: &mut Search) {
    for template in draft::templates(search.draft()) {
        for section in ["variables", "parameters"] {
            for pointer in children(search.draft(), &child(&template, section)) {
                if !search.attempt(|draft| inline(draft, &template, section, &pointer))
                    && section == "parameters"
                {
                    search.attempt(|draft| untype(draft, &template, &pointer));
                }
            }
        }
    }
}

fn inline(draft: &mut Json, template: &str, section: &str, pointer: &str) -> Option<()> {
    let (name, declaration) = (split(pointer).1, draft.pointer(pointer)?);
    let value = match section {
        "variables" => declaration.clone(),
        // A secret stays in its parameter, where it is masked.
        _ if declared_type(at(draft, template), declaration).starts_with("secure") => return None,
        _ => argument(draft, template, &name)
            .unwrap_or_else(|| Some(declaration["defaultValue"].clone()))?,
    };
    remove(draft, pointer);
    substitute(draft, template, &|term| {
        named(term, section)?.eq_ignore_ascii_case(&name).then(|| value.clone())
    })
}

/// Gives a parameter the plain type at the end of its `$ref`.
fn untype(draft: &mut Json, template: &str, pointer: &str) -> Option<()> {
    let kind = declared_type(at(draft, template), draft.pointer(pointer)?);
    let declaration = draft.pointer_mut(pointer)?.as_object_mut()?;
    declaration.shift_remove("$ref")?;
    declaration.shift_insert(0, "type".into(), json!(kind));
    Some(())
}

/// In every expression of `template`, replaces each part for which `value_of` has a value.
pub(super) fn substitute(
    draft: &mut Json,
    template: &str,
    value_of: &dyn Fn(&Term) -> Option<Json>,
) -> Option<()> {
    let mut room = GROWTH;
    let mut value_of = |term: &Term| {
        let value = value_of(term).filter(|_| room > 0)?;
        room = room.saturating_sub(value.to_string().len());
        Some(value)
    };
    for pointer in expressions(draft, template) {
        let place = draft.pointer_mut(&pointer)?;
        let Some(mut term) = place.as_str().and_then(Term::parse) else { continue };
        if let Some(value) = value_of(&term) {
            *place = value;
        } else if rewrite(&mut term, &mut value_of) {
            *place = to_json(&term);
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
                *operand = to_term(&value);
                true
            }
            None => rewrite(operand, value_of),
        };
    }
    changed
}
