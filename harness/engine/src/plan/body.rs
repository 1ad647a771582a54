//! The members of a resource that ARM deserialises into .NET types, which checks and respells them.
//!
//! All others, such as `sku` and `tags`, are sent as they are.

use armrepro_arm::name::same;

use crate::expression::{Entry, Object, Offset, Value};
use crate::message::{Message, message};
use crate::sources::Sources;
use crate::template::members::{INSENSITIVE_MAP, Unreadable, mismatch, not_text};
use crate::template::merge_keys;

const NAMESPACE: &str = "Azure.Deployments.Core.Definitions.Resources";

/// A .NET type. An empty string counts as null for all but `Text` and the two kinds of enum.
#[derive(Clone, Copy)]
enum Type {
    Text,
    /// An integer of 32 bits.
    Number,
    TextList,
    /// An object whose keys ignore case.
    Map,
    /// An enum's name, and its values from 1 on.
    Choice(&'static str, &'static [&'static str]),
    /// The name of an enum whose values combine, and its bits from the lowest on.
    Flags(&'static str, &'static [&'static str]),
    /// A class's name, the field that it requires, and its fields in the order in which ARM sends them.
    Class(&'static str, &'static str, &'static [(&'static str, Type)]),
}

use Type::{Choice, Class, Flags, Map, Number, Text, TextList};

/// The name of the value 0 in each of ARM's enums.
const UNSPECIFIED: &str = "NotSpecified";

const PLAN: &[(&str, Type)] = &[
    ("name", Text),
    ("promotionCode", Text),
    ("product", Text),
    ("publisher", Text),
    ("version", Text),
];
const SCALE: &[(&str, Type)] = &[("capacity", Number), ("minimum", Number), ("maximum", Number)];
const EXTENDED_LOCATION: &[(&str, Type)] = &[
    ("type", Choice("ExtendedLocationType", &["EdgeZone", "CustomLocation", "ArcZone"])),
    ("name", Text),
];
const IDENTITY: &[(&str, Type)] = &[
    ("principalId", Text),
    ("tenantId", Text),
    ("type", Flags("ResourceIdentityType", &["SystemAssigned", "UserAssigned", "None", "Actor"])),
    ("identityIds", TextList),
    ("userAssignedIdentities", Map),
    ("delegatedResources", Map),
];

const TYPED_MEMBERS: [(&str, Type); 5] = [
    ("plan", Class("ResourcePlan", "name", PLAN)),
    ("scale", Class("ResourceScale", "capacity", SCALE)),
    ("extendedLocation", Class("ResourceExtendedLocation", "type", EXTENDED_LOCATION)),
    ("identity", Class("ResourceIdentity", "type", IDENTITY)),
    ("managedByExtended", TextList),
];

/// Why a value does not fit its type.
struct Misfit {
    complaint: Message,
    /// The way to it from the member.
    path: String,
    offset: Offset,
}

/// The value of `member` as ARM sends it. Null means that it is left out.
///
/// ARM's message has no position for a value that `is_computed` by an expression.
pub(super) fn deserialise(
    sources: &Sources,
    member: &Entry,
    is_computed: bool,
) -> Result<Value, Unreadable> {
    let Entry { key, value, offset } = member;
    let Some((_, wanted)) = TYPED_MEMBERS.iter().find(|(name, _)| same(name, key)) else {
        return Ok(value.clone());
    };
    convert(*wanted, value, "", *offset).map_err(|Misfit { complaint, path, offset }| {
        let complaint =
            complaint.wrap(|text| format!("Failed to get resource property '{key}'. {text}"));
        match is_computed {
            true => Unreadable::without_position(complaint, &path, offset),
            false => Unreadable::new(sources, complaint, &path, offset),
        }
    })
}

fn convert(wanted: Type, value: &Value, path: &str, offset: Offset) -> Result<Value, Misfit> {
    let misfit = |complaint| Misfit { complaint, path: path.into(), offset };
    let not_of = |name: &str| misfit(mismatch(value, name));
    match (wanted, value) {
        (_, Value::Null | Value::Unknown(_) | Value::Marked(_)) => Ok(value.clone()),
        (Number | TextList | Map | Class(..), Value::String(text)) if text.is_empty() => {
            Ok(Value::Null)
        }
        (Text, Value::Array(_) | Value::Object(_)) => Err(misfit(not_text(value))),
        (Text, _) => Ok(value.plain().into()),
        (Number, _) => number(value).map(|number| Value::Int(number.into())).map_err(misfit),
        (TextList, Value::Array(items)) => (items.iter().enumerate())
            .map(|(index, item)| convert(Text, item, &format!("{path}[{index}]"), offset))
            .collect(),
        (TextList, _) => Err(not_of("System.String[]")),
        (Map, Value::Object(members)) => Ok(merge_keys(members).into()),
        (Map, _) => Err(not_of(&format!("{INSENSITIVE_MAP}`1[Newtonsoft.Json.Linq.JToken]"))),
        (Choice(name, words) | Flags(name, words), _) => {
            enum_value(words, matches!(wanted, Flags(..)), value)
                .ok_or_else(|| not_of(&format!("{NAMESPACE}.{name}")))
        }
        (Class(name, required, fields), Value::Object(given)) => {
            let given = merge_keys(given);
            let converted = convert_fields(name, fields, &given)?;
            let lack = match (converted.get(required), given.get(required)) {
                (Some(_), _) => return Ok(converted.into()),
                (None, Some(_)) => "expects a value but got null",
                (None, None) => "not found in JSON",
            };
            Err(misfit(message!("Required property '{required}' {lack}.")))
        }
        (Class(name, ..), _) => Err(not_of(&format!("{NAMESPACE}.{name}"))),
    }
}

/// The fields of an object of the type `class`, in ARM's spelling and order, less the null ones.
fn convert_fields(class: &str, fields: &[(&str, Type)], given: &Object) -> Result<Object, Misfit> {
    let is_unknown = |entry: &&Entry| !fields.iter().any(|(name, _)| same(name, &entry.key));
    if let Some(Entry { key, offset, .. }) = given.entries().iter().find(is_unknown) {
        let complaint = message!("Could not find member '{key}' on object of type '{class}'.");
        return Err(Misfit { complaint, path: key.to_string(), offset: *offset });
    }
    let mut converted = Object::with_capacity(given.len());
    for (name, wanted) in fields {
        let Some(Entry { key, value, offset }) = given.entry(name) else { continue };
        let value = convert(*wanted, value, key, *offset)?;
        if !value.is_null() {
            converted.insert_entry(Entry { key: (*name).into(), value, offset: *offset });
        }
    }
    Ok(converted)
}

fn number(value: &Value) -> Result<i32, Message> {
    let text = value.plain();
    let whole = match value {
        Value::Int(whole) => *whole,
        Value::Float(_) => text.parse().map_or(i64::MAX, |real: f64| real.round_ties_even() as i64),
        _ => {
            let parsed = text.trim().parse();
            return parsed.map_err(|_| message!("Could not convert string to integer: {text}."));
        }
    };
    whole.try_into().map_err(|_| message!("Could not convert to integer: {text}."))
}

/// Reads a number or a list of names, and writes it as .NET does: by name where the enum has one.
fn enum_value(words: &[&str], is_flags: bool, value: &Value) -> Option<Value> {
    let number_at = |index: usize| if is_flags { 1_i64 << index } else { index as i64 + 1 };
    let number_of = |name: &str| match same(name, UNSPECIFIED) {
        true => Some(0),
        false => words.iter().position(|word| same(word, name)).map(number_at),
    };
    let text = value.plain();
    let combined = || text.split(',').try_fold(0, |all, name| Some(all | number_of(name.trim())?));
    let number = text.trim().parse().ok().or_else(combined)?;
    let is_named = |index: &usize| match is_flags {
        true => number & number_at(*index) != 0,
        false => number == number_at(*index),
    };
    let named = || (0..words.len()).filter(is_named);
    Some(match number {
        0 => UNSPECIFIED.into(),
        _ if named().map(number_at).sum::<i64>() != number => Value::Int(number),
        _ => named().map(|index| words[index]).collect::<Vec<_>>().join(", ").into(),
    })
}

/// `zones` as a write sends them: each as text, or null. ARM checks them only when the job starts.
pub(crate) fn written_zones(zones: &Value) -> Result<Value, Message> {
    let Some(items) = zones.as_array() else {
        return Err(message!(
            "The zones property '{}' is of type '{}' but expected type 'Array'.",
            zones.plain(),
            zones.type_name()
        ));
    };
    let written = items.iter().map(|item| match item {
        Value::Null => Ok(Value::Null),
        Value::Array(_) | Value::Object(_) => Err(message!(
            "The zones element '{}' is of type '{}' but expects all elements to be of type \
             'String'",
            item.plain(),
            item.type_name()
        )),
        _ => Ok(item.plain().into()),
    });
    written.collect()
}
