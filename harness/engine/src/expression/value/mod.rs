//! The values of the template language: JSON that is cheap to clone and remembers where it stood.

mod object;

use std::ops::Deref;
use std::sync::Arc;

use armrepro_arm::Fault;
use armrepro_arm::name::is_word;
use serde_json::Value as Json;

pub(crate) use self::object::{Digest, Entry, Object};
use super::Expr;
use crate::limits::{VALUE_DEPTH, check_size};

/// A shared string, or a part of one. Most are parts of a file's text, and so are never copied.
pub(crate) type Text = arcstr::Substr;

/// Where a value stands in the files of a run, which `Sources` numbers one after the other.
///
/// No member or element stands at 0, so 0 means that the value was computed.
pub(crate) type Offset = u32;

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Text),
    Array(Arc<Array>),
    Object(Arc<Object>),
    /// What-if only: what is left of an expression that needs a runtime value.
    Unknown(Arc<Expr>),
    /// What-if only: a known value that must not be shown as it is.
    Marked(Arc<Marked>),
}

/// A value that derives from a secure parameter, `newGuid()` or `utcNow()`.
#[derive(Debug)]
pub(crate) struct Marked {
    /// The computed value, with no mark anywhere inside it.
    pub(crate) value: Value,
    /// The expression that what-if shows in its place.
    pub(crate) origin: Expr,
    /// Whether it derives from a secure parameter.
    pub(crate) secret: bool,
}

/// What is known of a whole value without walking it, since values share their parts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// About the bytes of its JSON text.
    pub(crate) size: u32,
    /// Arrays and objects inside one another.
    pub(crate) depth: u8,
    /// Whether any part is unknown.
    pub(crate) unknown: bool,
    /// Whether any part is marked.
    pub(crate) marked: bool,
    /// Whether any string in it is `secureString` or `secureObject`. If not, it declares no secret.
    pub(crate) names_secure_type: bool,
}

impl Summary {
    fn leaf(size: usize) -> Summary {
        Summary { size: size as u32, ..Summary::default() }
    }

    #[inline(always)]
    fn include(&mut self, key: &str, member: &Value) {
        let inner = member.summary();
        self.size = self.size.saturating_add(inner.size).saturating_add(key.len() as u32);
        self.depth = self.depth.max(inner.depth);
        self.unknown |= inner.unknown;
        self.marked |= inner.marked;
        self.names_secure_type |= inner.names_secure_type;
    }

    fn enclosed(self) -> Summary {
        Summary { size: self.size.saturating_add(2), depth: self.depth.saturating_add(1), ..self }
    }
}

impl Value {
    #[inline(always)]
    pub(crate) fn summary(&self) -> Summary {
        match self {
            Value::String(text) => Summary {
                names_secure_type: is_word(text, "secureString") || is_word(text, "secureObject"),
                ..Summary::leaf(text.len() + 3)
            },
            Value::Array(array) => array.summary.enclosed(),
            Value::Object(object) => object.summary.enclosed(),
            Value::Unknown(_) | Value::Marked(_) => self.partial_summary(),
            _ => Summary::leaf(5),
        }
    }

    #[cold]
    fn partial_summary(&self) -> Summary {
        match self {
            Value::Unknown(rest) => Summary { unknown: true, ..Summary::leaf(rest.extent().size) },
            Value::Marked(marked) => Summary { marked: true, ..marked.value.summary() },
            known => known.summary(),
        }
    }

    /// Refuses a value that is too deep or too large.
    #[inline]
    pub(crate) fn check_limits(&self) -> Result<(), Fault> {
        let summary = self.summary();
        if usize::from(summary.depth) > VALUE_DEPTH {
            return Err(Fault::Limit(format!("a value is nested more than {VALUE_DEPTH} deep")));
        }
        check_size(summary.size as usize)
    }

    /// Calls `visit` with each value in this one that holds no other. Marks are looked through.
    pub(crate) fn each_leaf(&self, visit: &mut dyn FnMut(&Value)) {
        match self {
            Value::Array(items) => items.iter().for_each(|item| item.each_leaf(visit)),
            Value::Object(members) => members.iter().for_each(|(_, it)| it.each_leaf(visit)),
            Value::Marked(marked) => marked.value.each_leaf(visit),
            leaf => visit(leaf),
        }
    }

    /// The value as .NET prints it in a message: text bare, and booleans capitalised.
    pub(crate) fn plain(&self) -> String {
        match self {
            Value::String(text) => text.as_str().into(),
            Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Value::Null => String::new(),
            _ => format!("{:#}", self.to_json()),
        }
    }

    /// The name that ARM's messages give to this kind of value.
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "Null",
            Value::Bool(_) => "Boolean",
            Value::Int(_) => "Integer",
            Value::Float(_) => "Float",
            Value::String(_) | Value::Unknown(_) => "String",
            Value::Array(_) => "Array",
            Value::Object(_) => "Object",
            Value::Marked(marked) => marked.value.type_name(),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub(crate) fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_array(&self) -> Option<&[Value]> {
        if let Value::Array(array) = self { Some(array) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        if let Value::Object(object) = self { Some(object) } else { None }
    }

    /// A member of an object, whatever its letter case. A null member counts as absent.
    #[inline(always)]
    pub(crate) fn member(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key).filter(|member| !member.is_null())
    }

    /// Where a string, an array or an object is allocated, which its clones share. Else 0.
    pub(crate) fn address(&self) -> usize {
        match self {
            // Empty strings are not allocated, so they would all have one address.
            Value::String(text) if !text.is_empty() => text.as_ptr() as usize,
            Value::Array(array) => Arc::as_ptr(array) as usize,
            Value::Object(object) => Arc::as_ptr(object) as usize,
            _ => 0,
        }
    }

    /// The same value, with every mark taken off.
    pub(crate) fn unmarked(&self) -> Value {
        match self {
            _ if !self.summary().marked => self.clone(),
            Value::Marked(marked) => marked.value.clone(),
            Value::Array(array) => array.iter().map(Value::unmarked).collect(),
            Value::Object(object) => {
                let members = object.iter().map(|(key, value)| (key.clone(), value.unmarked()));
                members.collect::<Object>().into()
            }
            _ => self.clone(),
        }
    }

    /// The value as JSON: an unknown part as its expression text, a marked one in clear.
    pub(crate) fn to_json(&self) -> Json {
        match self {
            Value::Null => Json::Null,
            Value::Bool(truth) => Json::Bool(*truth),
            Value::Int(number) => Json::from(*number),
            Value::Float(number) => Json::from(*number),
            Value::String(text) => text.as_str().into(),
            Value::Array(array) => array.iter().map(Value::to_json).collect(),
            Value::Object(object) => {
                object.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect()
            }
            Value::Unknown(expression) => Json::String(format!("[{expression:+}]")),
            Value::Marked(marked) => marked.value.to_json(),
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Value::Int(integer),
                None => Value::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Value::from).collect(),
            Json::Object(members) => {
                let entry = |(key, value): (&String, &Json)| Entry {
                    key: key.into(),
                    value: value.into(),
                    offset: 0,
                };
                Object::of_distinct(members.iter().map(entry).collect()).into()
            }
        }
    }
}

macro_rules! value_from {
    ($($from:ty => |$name:ident| $value:expr;)*) => {
        $(impl From<$from> for Value {
            fn from($name: $from) -> Value { $value }
        })*
    };
}

value_from! {
    bool => |truth| Value::Bool(truth);
    i64 => |number| Value::Int(number);
    &str => |text| Value::String(text.into());
    String => |text| Value::String(text.into());
    Text => |text| Value::String(text);
    Object => |object| Value::Object(Arc::new(object));
    Vec<Value> => |items| Value::Array(Arc::new(Array::placed(items, Vec::new())));
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Value {
        items.into_iter().collect::<Vec<_>>().into()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Array {
    items: Vec<Value>,
    offsets: Vec<Offset>,
    summary: Summary,
}

impl Array {
    /// An array whose items stand at `offsets`, if it has any.
    pub(crate) fn placed(items: Vec<Value>, offsets: Vec<Offset>) -> Array {
        let mut summary = Summary::default();
        items.iter().for_each(|item| summary.include("", item));
        Array { items, offsets, summary }
    }

    pub(crate) fn offset(&self, index: usize) -> Offset {
        self.offsets.get(index).copied().unwrap_or_default()
    }
}

impl Deref for Array {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}
