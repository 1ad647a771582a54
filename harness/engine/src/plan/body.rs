//! The members of a resource that ARM reads into types of its own, and so checks and respells.

use armrepro_arm::name::same;

use crate::expression::{Entry, Object, Value};
use crate::message::{Message, message};
use crate::sources::Sources;
use crate::template::members::{Unreadable, mismatch};

const NAMESPACE: &str = "Azure.Deployments.Core.Definitions.Resources";

#[derive(Clone, Copy)]
enum Field {
    Any,
    Text,
    Number,
    /// One or more of these words, and the .NET type of that.
    Words(&'static [&'static str], &'static str),
}

use Field::{Any, Number, Text, Words};

type Fields = &'static [(&'static str, Field)];

/// Each member, its .NET type, its fields, and the field that it must have.
const TYPED: [(&str, &str, Fields, Option<&str>); 4] = [
    (
        "plan",
        "ResourcePlan",
        &[
            ("name", Text),
            ("promotionCode", Text),
            ("product", Text),
            ("publisher", Text),
            ("version", Text),
        ],
        None,
    ),
    (
        "scale",
        "ResourceScale",
        &[("capacity", Number), ("minimum", Number), ("maximum", Number)],
        None,
    ),
    (
        "extendedLocation",
        "ResourceExtendedLocation",
        &[
            ("type", Words(&["EdgeZone", "CustomLocation", "ArcZone"], "ExtendedLocationType")),
            ("name", Text),
        ],
        None,
    ),
    (
        "identity",
        "ResourceIdentity",
        &[
            ("principalId", Text),
            ("tenantId", Text),
            ("type", Words(&["SystemAssigned", "UserAssigned", "None"], "ResourceIdentityType")),
            ("identityIds", Any),
            ("userAssignedIdentities", Any),
            ("delegatedResources", Any),
        ],
        Some("type"),
    ),
];

/// The member as ARM sends it: its fields in ARM's spelling and order, and without the null ones.
pub(super) fn respell(sources: &Sources, member: &Entry) -> Result<Value, Unreadable> {
    let refuse = |complaint: Message, path: &str, offset| {
        Err(Unreadable::new(sources, complaint, path, offset))
    };
    let Some((_, kind, fields, required)) = TYPED.iter().find(|(name, ..)| same(name, &member.key))
    else {
        return Ok(member.value.clone());
    };
    let given = match &member.value {
        Value::Object(given) => given,
        Value::Null | Value::Unknown(_) | Value::Marked(_) => return Ok(member.value.clone()),
        other => return refuse(mismatch(other, &format!("{NAMESPACE}.{kind}")), "", member.offset),
    };
    if let Some(Entry { key, offset, .. }) =
        given.entries().iter().find(|entry| !fields.iter().any(|(name, _)| same(name, &entry.key)))
    {
        return refuse(
            message!("Could not find member '{key}' on object of type '{kind}'."),
            key,
            *offset,
        );
    }
    if let Some(name) = required.filter(|name| member.value.member(name).is_none()) {
        let complaint = if given.get(name).is_some() {
            "expects a value but got null"
        } else {
            "not found in JSON"
        };
        return refuse(message!("Required property '{name}' {complaint}."), "", member.offset);
    }
    let mut respelled = Object::with_capacity(given.len());
    for (name, field) in *fields {
        let Some(Entry { value, offset, .. }) =
            given.entry(name).filter(|entry| !entry.value.is_null())
        else {
            continue;
        };
        match convert(*field, value) {
            Ok(value) => {
                drop(respelled.insert_entry(Entry { key: (*name).into(), value, offset: *offset }))
            }
            Err(complaint) => return refuse(complaint, name, *offset),
        }
    }
    Ok(respelled.into())
}

fn convert(field: Field, value: &Value) -> Result<Value, Message> {
    match (field, value) {
        (Any, _)
        | (_, Value::Unknown(_) | Value::Marked(_))
        | (Number, Value::Int(_))
        | (Text, Value::String(_)) => Ok(value.clone()),
        (Text, Value::Array(_) | Value::Object(_)) => {
            Err(message!("Error reading string. Unexpected token: Start{}.", value.type_name()))
        }
        (Text, _) => Ok(value.plain().into()),
        (Number, _) => {
            let text = value.plain();
            text.trim()
                .parse()
                .map(Value::Int)
                .map_err(|_| message!("Could not convert string to integer: {text}."))
        }
        (Words(words, kind), _) => {
            let text = value.plain();
            let given: Vec<&str> = text.split(',').map(str::trim).collect();
            if !given.iter().all(|given| words.iter().any(|word| same(word, given))) {
                return Err(mismatch(value, &format!("{NAMESPACE}.{kind}")));
            }
            let chosen = words.iter().filter(|word| given.iter().any(|given| same(word, given)));
            Ok(chosen.copied().collect::<Vec<_>>().join(", ").into())
        }
    }
}

/// ARM's complaint about `tags`, which may only be an object.
pub(super) fn check_tags(sources: &Sources, tags: &Entry) -> Result<(), Unreadable> {
    match tags.value.unmarked() {
        Value::Object(_) | Value::Unknown(_) | Value::Null => Ok(()),
        other => Err(Unreadable::new(
            sources,
            mismatch(&other, &format!("{NAMESPACE}.TagsDictionary")),
            "",
            tags.offset,
        )),
    }
}

/// `zones` as a write sends them, numbers as text. ARM looks at them only when the resource's job starts.
pub(crate) fn written_zones(zones: &Value) -> Result<Value, Message> {
    let Some(items) = zones.as_array() else {
        return Err(message!(
            "The zones property '{}' is of type '{}' but expected type 'Array'.",
            zones.plain(),
            zones.type_name()
        ));
    };
    let written = items.iter().map(|item| match item {
        Value::String(_) | Value::Int(_) => Ok(item.plain().into()),
        _ => Err(message!(
            "The zones element '{}' is of type '{}' but expects all elements to be of type \
             'String'",
            item.plain(),
            item.type_name()
        )),
    });
    written.collect()
}
