//! Finds a template's expressions, and converts between an expression and the JSON that means the same.

use armrepro_arm::name::member;
use armrepro_engine::Term;
use serde_json::Value as Json;

use super::{at, child, holders, is_inner, items, supplied};

/// The pointers to the expressions that `template` evaluates, in the order of the file.
pub(crate) fn expressions(root: &Json, template: &str) -> Vec<String> {
    let mut found = Vec::new();
    let content = at(root, template);
    each_string(content, content, template, &mut |holder, name, text| {
        found.extend(Term::is_expression(text).then(|| child(holder, name)));
    });
    found
}

/// Calls `visit` with the holder's pointer, the key and the text of each string in `json`.
///
/// `json` is a part of `template` and stands at `pointer`. Inner-scoped modules' templates are left out.
pub(super) fn each_string(
    template: &Json,
    json: &Json,
    pointer: &str,
    visit: &mut impl FnMut(&str, &str, &str),
) {
    let nested = is_inner(template, json).then(|| &json["properties"]["template"]);
    let mut enter = |pointer: &str, name: &str, value: &Json| match value {
        Json::String(text) => visit(pointer, name, text),
        Json::Array(_) | Json::Object(_) => {
            each_string(template, value, &child(pointer, name), visit)
        }
        _ => {}
    };
    match json {
        Json::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| enter(pointer, &format!("{index}"), item))
        }
        Json::Object(members) => {
            for (name, value) in members {
                let (Some(nested), "properties", Json::Object(properties)) =
                    (nested, name.as_str(), value)
                else {
                    enter(pointer, name, value);
                    continue;
                };
                let others = properties.iter().filter(|(_, value)| !std::ptr::eq(*value, nested));
                others.for_each(|(inner, value)| enter(&child(pointer, name), inner, value));
            }
        }
        _ => {}
    }
}

/// What `template` is given for a parameter, as its parent would write it.
///
/// Nothing if it is given no entry, and `Some(None)` for an entry without a value, such as a secret's reference.
pub(crate) fn argument(root: &Json, template: &str, name: &str) -> Option<Option<Json>> {
    let entry = member(at(root, &supplied(template)), name)?;
    Some(match (holders(template), entry) {
        (None, _) => entry.get("value").map(|value| to_json(&Term::Literal(value.clone()))),
        (Some(_), Json::String(_)) => {
            Some(to_json(&Term::Access(Box::new([to_term(entry), Term::Literal("value".into())]))))
        }
        (Some(_), _) => entry.get("value").cloned(),
    })
}

/// The expression that gives what `json` does in a template.
pub(crate) fn to_term(json: &Json) -> Term {
    match json {
        Json::String(text) if text.starts_with("[[") && text.ends_with(']') => {
            Term::Literal(text[1..].into())
        }
        Json::String(text) => Term::parse(text).unwrap_or_else(|| Term::Literal(json.clone())),
        Json::Array(items) => Term::Call("createArray".into(), items.iter().map(to_term).collect()),
        Json::Object(members) => {
            let pairs = members
                .iter()
                .flat_map(|(name, value)| [to_term(&name.as_str().into()), to_term(value)]);
            Term::Call("createObject".into(), pairs.collect())
        }
        _ => Term::Literal(json.clone()),
    }
}

/// What to write in a template to get the value of `term`.
pub(crate) fn to_json(term: &Term) -> Json {
    let Term::Literal(value) = term else { return format!("[{term}]").into() };
    let mut json = value.clone();
    escape(&mut json);
    json
}

fn escape(json: &mut Json) {
    match json {
        Json::String(text) if text.starts_with('[') && text.ends_with(']') => text.insert(0, '['),
        _ => items(json).into_iter().for_each(escape),
    }
}
