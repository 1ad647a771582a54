//! Reads the types that a template declares, following each `$ref` through its `template`.

use armrepro_arm::name::is_word;

use crate::expression::{Object, Value};
use crate::message::{Message, message};

/// How many `$ref`s may follow one another.
pub(super) const REFERENCE_CHAIN: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    SecureString,
    Int,
    Bool,
    Object,
    SecureObject,
    Array,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Option<Kind> {
        use Kind::*;
        // Every parameter comes here several times, so the usual spellings go first.
        match name {
            "string" => Some(String),
            "object" => Some(Object),
            "bool" => Some(Bool),
            "array" => Some(Array),
            _ => [Int, SecureString, SecureObject, String, Object, Bool, Array]
                .into_iter()
                .find(|kind| is_word(name, kind.name())),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::String => "String",
            Kind::SecureString => "SecureString",
            Kind::Int => "Int",
            Kind::Bool => "Bool",
            Kind::Object => "Object",
            Kind::SecureObject => "SecureObject",
            Kind::Array => "Array",
        }
    }

    pub(crate) fn is_secure(self) -> bool {
        matches!(self, Kind::SecureString | Kind::SecureObject)
    }

    /// The kinds of value that it accepts, as ARM lists them.
    pub(crate) fn accepts(self) -> &'static str {
        match self {
            Kind::String | Kind::SecureString => "String, Uri",
            Kind::Int => "Integer",
            Kind::Bool => "Boolean",
            Kind::Object | Kind::SecureObject => "Object",
            Kind::Array => "Array",
        }
    }
}

/// The node that a `$ref` points to.
pub(super) fn follow<'t>(template: &'t Value, pointer: &str) -> Option<&'t Value> {
    let is_plain = |name: &&str| !name.bytes().any(|byte| matches!(byte, b'/' | b'~' | b'%'));
    if let Some(name) = pointer.strip_prefix("#/definitions/").filter(is_plain)
        && let Some(definitions @ Value::Object(_)) = template.member("definitions")
    {
        return definitions.member(name);
    }
    pointer.strip_prefix("#/")?.split('/').try_fold(template, |node, segment| match node {
        Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
        _ if segment.contains(['~', '%']) => {
            let key = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
            node.member(&key.replace("~1", "/").replace("~0", "~"))
        }
        _ => node.member(segment),
    })
}

/// A keyword of `schema`, or else of the definition that it refers to.
#[inline(always)]
pub(crate) fn keyword<'t>(template: &'t Value, schema: &'t Value, name: &str) -> Option<&'t Value> {
    schema.member(name).or_else(|| inherited(template, schema.member("$ref")?, name))
}

/// A keyword of the definition that the `$ref` `pointer` leads to.
fn inherited<'t>(template: &'t Value, mut pointer: &'t Value, name: &str) -> Option<&'t Value> {
    for _ in 0..REFERENCE_CHAIN {
        let schema = follow(template, pointer.as_str()?)?;
        if let Some(value) = schema.member(name) {
            return Some(value);
        }
        pointer = schema.member("$ref")?;
    }
    None
}

pub(crate) fn kind(template: &Value, schema: &Value) -> Option<Kind> {
    Kind::named(keyword(template, schema, "type")?.as_str()?)
}

pub(crate) fn is_nullable(template: &Value, schema: &Value) -> bool {
    keyword(template, schema, "nullable").and_then(Value::as_bool).unwrap_or(false)
}

/// Whether the type, or any type inside it, is secure.
pub(crate) fn holds_secret(template: &Value, schema: &Value) -> bool {
    if !template.summary().names_secure_type && !schema.summary().names_secure_type {
        return false;
    }
    let mut pending = vec![schema];
    let mut followed = rustc_hash::FxHashSet::default();
    while let Some(schema) = pending.pop() {
        // Every parameter of every module comes here, so each member is looked at only once.
        for (key, value) in schema.as_object().into_iter().flat_map(Object::iter) {
            let is = |keyword: &str| is_word(key, keyword);
            match value {
                Value::String(name)
                    if is("type") && Kind::named(name).is_some_and(Kind::is_secure) =>
                {
                    return true;
                }
                Value::String(pointer) if is("$ref") && followed.insert(&**pointer) => {
                    pending.extend(follow(template, pointer));
                }
                Value::Array(items) if is("prefixItems") => pending.extend(items.iter()),
                Value::Object(_) if is("items") || is("additionalProperties") => {
                    pending.push(value)
                }
                Value::Object(members) if is("properties") => {
                    pending.extend(members.iter().map(|(_, member)| member))
                }
                Value::Object(union) if is("discriminator") => {
                    let variants = union.get("mapping").and_then(Value::as_object);
                    pending.extend(variants.into_iter().flat_map(Object::iter).map(|(_, it)| it));
                }
                _ => {}
            }
        }
    }
    false
}

/// The types that `schema` gives to the member `key` of an object or, with no key, to an array's elements.
///
/// A union gives that of each of its variants.
pub(crate) fn of_member<'t>(
    template: &'t Value,
    schema: &'t Value,
    key: Option<&str>,
) -> Vec<&'t Value> {
    let Some(key) = key else {
        let prefix = keyword(template, schema, "prefixItems").and_then(Value::as_array);
        return prefix
            .unwrap_or_default()
            .iter()
            .chain(keyword(template, schema, "items"))
            .collect();
    };
    let mapping = keyword(template, schema, "discriminator").and_then(|it| it.member("mapping"));
    let variants = mapping.and_then(Value::as_object).into_iter().flat_map(|all| all.iter());
    let of_variant = |variant: &'t Value| {
        let declared = keyword(template, variant, "properties").and_then(|all| all.member(key));
        declared.or_else(|| keyword(template, variant, "additionalProperties"))
    };
    variants.map(|(_, variant)| variant).chain([schema]).filter_map(of_variant).collect()
}

/// ARM's words for declarations that need each other, given in the order in which they were met.
pub(crate) fn cycle_message(name: &str, cycle: &[impl std::borrow::Borrow<str>]) -> Message {
    match cycle {
        [first, _, ..] => message!(
            "The '{name}' symbol's definition cycles back to itself ({} -> {}).",
            cycle.join(" -> "),
            first.borrow()
        ),
        _ => message!(
            "The '{name}' symbol references itself in its own definition, which is not allowed."
        ),
    }
}
