//! The errors and warnings of rules, whose placeholders may also be fields and expressions.

use serde_json::Value as Json;

use super::derived::{Derived, Placeholders};
use super::provider_rule::KeyPart;
use crate::condition::{Env, Field, Undecided, text_of};

/// JSON whose strings hold a stand-in's placeholders, `${field:PATH}` and `${[expression]}`.
pub(crate) struct ErrorText {
    /// The JSON, in which each of `parts` has become a quote of a member that is added for it.
    derived: Derived,
    pub(super) parts: Vec<KeyPart>,
}

impl ErrorText {
    pub(crate) fn parse(mut json: Json) -> Result<ErrorText, String> {
        let mut parts = Vec::new();
        set_parts_aside(&mut json, &mut parts)?;
        Ok(ErrorText { derived: Derived::try_from(json)?, parts })
    }

    /// The filled JSON. A list is joined by commas, and a value that is not known is left empty.
    pub(crate) fn fill(&self, env: Env<'_>, tenant: &str) -> Json {
        let mut quoted = env.resource.body.as_object().cloned().unwrap_or_default();
        for (index, part) in self.parts.iter().enumerate() {
            let text = match part.value(env).unwrap_or_default() {
                Json::Array(items) => Vec::from_iter(items.iter().map(text_of)).join(", "),
                other => text_of(&other).into(),
            };
            quoted.insert(member(index), text.into());
        }
        let (id, now, refused) = (&*env.resource.id, env.around.now(), env.value());
        let values = Placeholders { id, resource: &quoted.into(), item: "", refused, tenant, now };
        self.derived.fill(&values).unwrap_or_default()
    }
}

impl KeyPart {
    pub(crate) fn field(&self) -> Option<&Field> {
        if let KeyPart::Field(field) = self { Some(field) } else { None }
    }

    pub(crate) fn value(&self, env: Env<'_>) -> Result<Json, Undecided> {
        match self {
            KeyPart::Field(field) => field.value(env),
            KeyPart::Expression(operand) => Ok(operand.value(env)?.into_owned()),
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if let KeyPart::Expression(operand) = self { operand.check() } else { Ok(()) }
    }
}

fn member(index: usize) -> String {
    format!("#{index}")
}

fn set_parts_aside(json: &mut Json, parts: &mut Vec<KeyPart>) -> Result<(), String> {
    match json {
        Json::String(text) => *text = without_parts(text, parts)?,
        Json::Array(items) => items.iter_mut().try_for_each(|it| set_parts_aside(it, parts))?,
        Json::Object(members) => {
            members.values_mut().try_for_each(|it| set_parts_aside(it, parts))?
        }
        _ => {}
    }
    Ok(())
}

fn without_parts(mut rest: &str, parts: &mut Vec<KeyPart>) -> Result<String, String> {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once("${") {
        text.extend([before, "${"]);
        rest = after;
        let (start, end) = match after.strip_prefix("field:") {
            _ if before.ends_with('$') => continue,
            Some(_) => ("field:".len(), after.find('}')),
            None if after.starts_with('[') => (0, after.find("]}").map(|bracket| bracket + 1)),
            None => continue,
        };
        let end = end.ok_or_else(|| format!("'${{{after}' is not closed"))?;
        text.extend(["value:", &member(parts.len())]);
        parts.push(after[start..end].to_owned().try_into()?);
        rest = &after[end..];
    }
    Ok(text + rest)
}
