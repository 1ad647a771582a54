//! What-if shows a property's old value beside its new one. Where the new one is a secret, so was the old.

use armrepro_arm::name::member;
use serde_json::Value as Json;

use crate::expression::Value;
use crate::secrets::Secrets;

/// Adds to `secrets` the values in `before` that stand where `after` has a secret.
pub(super) fn note(secrets: &mut Secrets, before: &Json, after: &Value) {
    match after {
        Value::Object(members) => {
            for (key, new) in members.iter() {
                member(before, key).into_iter().for_each(|old| note(secrets, old, new));
            }
        }
        Value::Array(items) => {
            let old_items = before.as_array().map_or(&[][..], Vec::as_slice);
            for (index, new) in items.iter().enumerate() {
                if holds_secret(secrets, new) {
                    let old = namesake(old_items, new).or(old_items.get(index));
                    old.into_iter().for_each(|old| note(secrets, old, new));
                }
            }
        }
        _ if holds_secret(secrets, after) => secrets.insert_json(before),
        _ => {}
    }
}

/// The old element with the `name` of `new`. Lists of settings are often reordered.
fn namesake<'a>(old_items: &'a [Json], new: &Value) -> Option<&'a Json> {
    let name = new.member("name")?.as_str()?;
    old_items.iter().find(|old| member(old, "name").is_some_and(|own| own == name))
}

fn holds_secret(secrets: &Secrets, value: &Value) -> bool {
    match value {
        Value::String(text) => !secrets.found_in(text).is_empty(),
        Value::Array(items) => items.iter().any(|item| holds_secret(secrets, item)),
        Value::Object(members) => members.iter().any(|(_, member)| holds_secret(secrets, member)),
        Value::Marked(marked) => marked.secret,
        Value::Unknown(residual) => residual.extent().secret || residual.extent().fetches_secret,
        _ => false,
    }
}
