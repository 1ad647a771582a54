//! The passes that move something to where it is used: a module's content, a parameter, a variable.

use armrepro_arm::JsonPath;
use armrepro_arm::name::{member, same, spelling};
use armrepro_engine::{ParameterView, TemplateView, Term};
use serde_json::{Map, Value as Json};

use super::draft;
use super::edits::{is_named, remove, resource_at, substitute};
use super::search::DraftSearch;

/// Puts the content of each module in its place, from the root inwards.
pub(super) fn modules(search: &mut DraftSearch) {
    let mut index = 0;
    while let Some(template) =
        draft::templates(search.draft()).get(index).filter(|_| !search.is_spent())
    {
        if template.nesting.is_none() || !search.attempt_tidily(|draft| lift(draft, template)) {
            index += 1;
        }
    }
}

fn lift(draft: &mut Json, inner: &TemplateView) -> Option<()> {
    let nesting = inner.nesting.as_ref()?;
    if inner.has_own_scope() {
        let mut given = Json::Object(Map::new());
        for parameter in inner.parameters() {
            if let Some(value) = argument(draft, inner, &parameter.name) {
                given[&parameter.name] = value?;
            }
        }
        substitute(draft, &inner.path, &|term| {
            member(&given, named(term, "parameters")?).cloned()
        })?;
        for parameter in inner.parameters().iter().filter(|it| given.get(&it.name).is_some()) {
            remove(draft, &parameter.path);
        }
    }
    let module = resource_at(draft, &nesting.parent, &nesting.module)?;
    let outputs = module.template.as_ref()?.outputs();
    substitute(draft, &nesting.parent, &|term| {
        let (read, name) = read_output(term)?;
        let output = outputs.iter().find(|output| same(&output.name, name))?;
        output.value.clone().filter(|_| is_named(&module, &read.to_string()))
    })?;
    let content = inner.path.get_mut(draft)?.take();
    remove(draft, &module.path);
    rescope(draft, &nesting.parent, inner, &content)?;
    merge(nesting.parent.get_mut(draft)?.as_object_mut()?, content)
}

/// What `template` is given for a parameter, as its parent would write it.
///
/// Nothing if it is given no entry, and `Some(None)` for an entry without a value, such as a secret's reference.
fn argument(draft: &Json, template: &TemplateView, name: &str) -> Option<Option<Json>> {
    let entry = draft::arguments(&template.path).child(name).get(draft)?;
    let value = member(entry, "value").cloned();
    Some(match (&template.nesting, entry) {
        // Nothing evaluates a root's values, so one that looks like an expression is escaped.
        (None, _) => value.map(|value| Term::Literal(value).to_template()),
        (Some(_), Json::String(_)) => {
            let pair = [Term::from_template(entry), Term::Literal("value".into())];
            Some(Term::Access(pair.into()).to_template())
        }
        (Some(_), _) => value,
    })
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

/// Moves the whole case to the kind of scope that `inner` is written for. Only a root can follow it there.
fn rescope(
    draft: &mut Json,
    parent: &JsonPath,
    inner: &TemplateView,
    content: &Json,
) -> Option<()> {
    let scope = inner.target_scope();
    if scope == TemplateView::at(draft, parent).target_scope() {
        return Some(());
    }
    draft::roots(draft).contains(parent).then_some(())?;
    *parent.child("$schema").get_mut(draft)? = member(content, "$schema")?.clone();
    match draft::scope_setting(&scope) {
        Some(id) => draft["scope"] = id.into(),
        None => remove(draft, &JsonPath::of(["scope"])),
    }
    Some(())
}

/// Adds the sections of `content` to a template. Gives up where one name means two things.
fn merge(template: &mut Map<String, Json>, content: Json) -> Option<()> {
    let Json::Object(sections) = content else { return None };
    for (name, mut section) in sections {
        let name = spelling(template, &name).into_owned();
        let Some(own) = template.get_mut(&name) else {
            // Before the resources, where readers look for what those use.
            let place = template
                .keys()
                .position(|key| same(key, "resources"))
                .filter(|_| !same(&name, "outputs"));
            template.shift_insert(place.unwrap_or(template.len()), name, section);
            continue;
        };
        if same(&name, "resources") && own.is_object() != section.is_object() {
            [&mut *own, &mut section].into_iter().for_each(give_symbols);
        }
        match (own, section) {
            (Json::Array(items), Json::Array(more)) => items.extend(more),
            (Json::Object(members), Json::Object(more)) if !same(&name, "metadata") => {
                for (key, value) in more {
                    let is_free =
                        same(&name, "outputs") || members.get(&key).is_none_or(|old| *old == value);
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
pub(super) fn declarations(search: &mut DraftSearch) {
    for template in draft::templates(search.draft()) {
        for variable in template.variables().iter().filter(|variable| !variable.is_loop) {
            search.attempt(|draft| {
                let value = variable.path.remove(draft)?;
                inline(draft, &template, ("variables", &variable.name), &value)
            });
        }
        for parameter in template.parameters() {
            if !search.attempt(|draft| inline_parameter(draft, &template, &parameter)) {
                search.attempt(|draft| drop_reference(draft, &parameter));
            }
        }
    }
}

fn inline_parameter(
    draft: &mut Json,
    template: &TemplateView,
    parameter: &ParameterView,
) -> Option<()> {
    let value = argument(draft, template, &parameter.name);
    // Earlier edits may have changed the default, so it is read from the draft.
    let default = || parameter.path.child("defaultValue").get(draft).cloned().unwrap_or_default();
    let value = value.unwrap_or_else(|| Some(default()))?;
    // A secret stays in its parameter, where it is masked.
    (value.is_null() || !parameter.declared_type.holds_secret()).then_some(())?;
    remove(draft, &parameter.path);
    inline(draft, template, ("parameters", &parameter.name), &value)
}

/// Writes `value` in the place of each `function('name')`.
fn inline(
    draft: &mut Json,
    template: &TemplateView,
    (function, name): (&str, &str),
    value: &Json,
) -> Option<()> {
    substitute(draft, &template.path, &|term| {
        same(named(term, function)?, name).then(|| value.clone())
    })
}

/// Gives a parameter the plain type at the end of its `$ref`.
fn drop_reference(draft: &mut Json, parameter: &ParameterView) -> Option<()> {
    let value_type = parameter.declared_type.value_type()?;
    let declaration = parameter.path.get_mut(draft)?.as_object_mut()?;
    declaration.shift_remove("$ref")?;
    declaration.shift_insert(0, "type".into(), value_type.to_string().into());
    Some(())
}
