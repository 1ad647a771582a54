//! Checks the members of a request as ARM's deserialiser does.
//!
//! The messages are that deserialiser's, so they name ARM's own .NET types.

mod shapes;

use std::cell::RefCell;

use armrepro_arm::name::{is_word, same};
use armrepro_arm::{JsonPath, Segment};
use rustc_hash::FxHashMap;
use shapes::Shape::{Any, Dictionary, List, Map, OrEmpty, Resources, Schema, Text, TypeName};
use shapes::{DEFINITION, PROPERTIES, RESOURCE, Record, Shape, TEMPLATE, TYPE};

use super::types::Kind;
use crate::expression::{Array, Entry, Object, Offset, Value, source};
use crate::message::{Message, message};
use crate::sources::Sources;

/// The members that describe a resource to be written, in the order in which ARM sends them.
pub(crate) const BODY: [&str; 12] = [
    "sku",
    "kind",
    "managedBy",
    "managedByExtended",
    "location",
    "extendedLocation",
    "scale",
    "zones",
    "placement",
    "plan",
    "tags",
    "identity",
];

/// The .NET type of an object whose keys ignore case.
pub(crate) const INSENSITIVE_MAP: &str =
    "Microsoft.WindowsAzure.ResourceStack.Common.Collections.InsensitiveDictionary";

/// Why a value cannot be read, and where it stands.
pub(crate) struct Unreadable {
    pub(crate) message: Message,
    pub(crate) offset: Offset,
}

impl Unreadable {
    pub(crate) fn new(
        sources: &Sources,
        complaint: Message,
        path: &str,
        offset: Offset,
    ) -> Unreadable {
        let (line, column) = sources.line_and_column(offset);
        Unreadable::at(complaint, &format!("'{path}', line {line}, position {column}"), offset)
    }

    /// For a value that an expression computed, and that so has no position in the template's text.
    pub(crate) fn without_position(complaint: Message, path: &str, offset: Offset) -> Unreadable {
        Unreadable::at(complaint, &format!("'{path}'"), offset)
    }

    fn at(complaint: Message, place: &str, offset: Offset) -> Unreadable {
        let space = if complaint.text.ends_with('\n') { "" } else { " " };
        Unreadable { message: complaint.wrap(|text| format!("{text}{space}Path {place}.")), offset }
    }
}

/// A boolean as ARM's deserialiser reads it, which also takes a number, or text in any case.
pub(super) fn truth(value: &Value) -> Option<bool> {
    match value {
        Value::Int(number) => Some(*number != 0),
        Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => value.as_bool(),
    }
}

/// A bound such as `minLength` as ARM's deserialiser reads it, which rounds a fraction.
pub(crate) fn bound(value: &Value) -> Option<i64> {
    match value {
        Value::Float(number) => Some(number.round_ties_even() as i64),
        Value::Bool(truth) => Some(i64::from(*truth)),
        Value::String(text) => text.trim().parse().ok(),
        _ => value.as_int(),
    }
}

/// A member of `record`, unless it is null or an empty string, which ARM's deserialiser takes for null.
pub(crate) fn stated<'v>(record: &'v Value, key: &str) -> Option<&'v Value> {
    record.member(key).filter(|member| member.as_str() != Some(""))
}

/// Checks requests, and remembers the templates that have passed.
///
/// Loop copies share their template, and each module is read more than once.
#[derive(Default)]
pub(crate) struct ShapeChecker {
    /// By the address of the template's object, which the value keeps alive.
    passed: RefCell<FxHashMap<usize, Value>>,
}

impl ShapeChecker {
    /// Checks the `properties` of a deployment request: its mode, its parameters and its template.
    ///
    /// Unless `is_strict`, members that ARM does not know are let through.
    pub(crate) fn check_request(
        &self,
        sources: &Sources,
        properties: &Value,
        offset: Offset,
        is_strict: bool,
    ) -> Result<(), Unreadable> {
        let mut walk = ShapeWalk {
            checker: self,
            sources,
            path: vec![Step::Key("properties")],
            is_strict,
            is_clean: true,
        };
        walk.check(Shape::Record(&PROPERTIES), properties, offset)
    }

    /// Checks a template that came by a link.
    pub(crate) fn check_template(
        &self,
        sources: &Sources,
        template: &Value,
    ) -> Result<(), Unreadable> {
        let mut walk = ShapeWalk {
            checker: self,
            sources,
            path: Vec::new(),
            is_strict: false,
            is_clean: true,
        };
        walk.check(Shape::Record(&TEMPLATE), template, 0)
    }
}

/// A [`Segment`] that borrows its key, since a path is wanted only for an error.
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct ShapeWalk<'a> {
    checker: &'a ShapeChecker,
    sources: &'a Sources,
    path: Vec<Step<'a>>,
    is_strict: bool,
    /// Whether every member so far was known.
    is_clean: bool,
}

impl<'a> ShapeWalk<'a> {
    fn check(&mut self, shape: Shape, value: &'a Value, offset: Offset) -> Result<(), Unreadable> {
        let resource = Shape::Record(&RESOURCE);
        match (shape, value) {
            (Any, _)
            | (Map(Any, _), Value::Object(_))
            | (List(Any, _), Value::Array(_))
            | (_, Value::Null | Value::Unknown(_) | Value::Marked(_))
            | (Schema, Value::Bool(_))
            | (Text, Value::String(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) => Ok(()),
            (Shape::Truth, _) if truth(value).is_some() => Ok(()),
            (Shape::Bound, _) if bound(value).is_some() => Ok(()),
            (Shape::Bound, Value::String(text)) if source(text).is_some() => Ok(()),
            // The deserialiser takes an empty string for null.
            (
                List(..) | Map(..) | Dictionary(..) | Shape::Bound | OrEmpty(_),
                Value::String(text),
            ) if text.is_empty() => Ok(()),
            (OrEmpty(shape), _) => self.check(*shape, value, offset),
            (Shape::Flags(..), _) if value.plain().parse::<i32>().is_ok() => Ok(()),
            (Shape::Flags(names, _), Value::String(text))
                if text.split(',').all(|part| names.iter().any(|name| same(name, part.trim()))) =>
            {
                Ok(())
            }
            (Resources, Value::String(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
                let message = message!(
                    "TemplateResourceConverter encountered JSON token of type {} but expected \
                     StartArray or StartObject",
                    value.type_name()
                );
                Err(Unreadable { message, offset })
            }
            (Schema, _) => self.check(Shape::Record(&DEFINITION), value, offset),
            (Shape::Mode, Value::String(mode))
                if same(mode, "Incremental") || same(mode, "Complete") =>
            {
                Ok(())
            }
            (TypeName, Value::String(name)) if Kind::named(name).is_some() => Ok(()),
            (List(item, _), Value::Array(items)) => self.each_item(*item, items),
            (Resources, Value::Array(items)) => self.each_item(resource, items),
            (Map(member, _) | Dictionary(member, _), Value::Object(members)) => {
                self.each_member(members.entries(), |_| Some(*member), "")
            }
            (Resources, Value::Object(members)) => {
                self.each_member(members.entries(), |_| Some(resource), "")
            }
            (Shape::Record(record), Value::Object(members)) => {
                self.check_record(record, members, offset)
            }
            _ => {
                if matches!(shape, TypeName | Shape::Bound) {
                    self.path.clear();
                }
                self.fail(complaint(shape, value), offset)
            }
        }
    }

    fn check_record(
        &mut self,
        record: &Record,
        members: &'a Object,
        offset: Offset,
    ) -> Result<(), Unreadable> {
        let shape_of = |key: &str| {
            let among = |known: &[(&str, Shape)]| {
                known.iter().find(|(name, _)| is_word(key, name)).map(|(_, shape)| *shape)
            };
            let known = among(if record.typed { TYPE } else { &[] });
            known.or_else(|| among(record.members)).or(record.is_open.then_some(Any))
        };
        self.each_member(members.entries(), shape_of, record.name)?;
        let required = record.members[..record.required].iter().map(|(name, _)| *name);
        first_lack(members, required).map_or(Ok(()), |complaint| self.fail(complaint, offset))
    }

    fn check_once(
        &mut self,
        shape: Shape,
        template: &'a Value,
        offset: Offset,
    ) -> Result<(), Unreadable> {
        if !self.checker.passed.borrow().contains_key(&template.address()) {
            self.check(shape, template, offset)?;
            if self.is_clean {
                self.checker.passed.borrow_mut().insert(template.address(), template.clone());
            }
        }
        Ok(())
    }

    fn each_item(&mut self, shape: Shape, items: &'a Array) -> Result<(), Unreadable> {
        for (index, item) in items.iter().enumerate() {
            self.path.push(Step::Index(index));
            self.check(shape, item, items.offset(index))?;
            self.path.pop();
        }
        Ok(())
    }

    fn each_member(
        &mut self,
        members: &'a [Entry],
        shape_of: impl Fn(&str) -> Option<Shape>,
        owner: &str,
    ) -> Result<(), Unreadable> {
        for Entry { key, value, offset } in members {
            let shape = shape_of(key);
            // Most members pass at a glance, and need no path.
            match (shape, value) {
                (Some(Any), _) | (Some(Text), Value::String(_) | Value::Bool(_)) => continue,
                (Some(TypeName), Value::String(name)) if Kind::named(name).is_some() => continue,
                _ => {}
            }
            self.path.push(Step::Key(key));
            match shape {
                Some(shape) if self.path.len() == 2 && same(key, "template") => {
                    self.check_once(shape, value, *offset)?
                }
                None if !self.is_strict => self.is_clean = false,
                Some(shape) => self.check(shape, value, *offset)?,
                None => {
                    return self.fail(
                        message!("Could not find member '{key}' on object of type '{owner}'."),
                        *offset,
                    );
                }
            }
            self.path.pop();
        }
        Ok(())
    }

    fn fail(&self, complaint: Message, offset: Offset) -> Result<(), Unreadable> {
        let segment = |step: &Step| match *step {
            Step::Key(key) => Segment::from(key),
            Step::Index(index) => Segment::from(index),
        };
        let path: JsonPath = self.path.iter().map(segment).collect();
        Err(Unreadable::new(self.sources, complaint, &path.to_string(), offset))
    }
}

/// The complaint about the first of the `required` members that is absent, null or an empty string.
pub(super) fn first_lack<'n>(
    members: &Object,
    required: impl IntoIterator<Item = &'n str>,
) -> Option<Message> {
    required.into_iter().find_map(|name| {
        let lack = match members.get(name) {
            None => "not found in JSON",
            Some(it) if it.is_null() || it.as_str() == Some("") => "expects a value but got null",
            Some(_) => return None,
        };
        Some(message!("Required property '{name}' {lack}."))
    })
}

/// The complaint about a value that does not have `shape`.
fn complaint(shape: Shape, value: &Value) -> Message {
    const CORE: &str = "Azure.Deployments.Core";
    let wanted = match (shape, value) {
        (Text | TypeName, Value::Array(_) | Value::Object(_)) => {
            let token = if value.as_array().is_some() { '[' } else { '{' };
            return message!("Unexpected character encountered while parsing value: {token}.");
        }
        (Shape::Truth, _) => {
            return message!("Could not convert string to boolean: {}.", value.plain());
        }
        (Shape::Record(Record { name, .. }), _) if name.starts_with("Template") => {
            return match value.type_name() {
                "Array" => message!(
                    "Cannot populate JSON array onto type '{CORE}.Definitions.Schema.{name}'."
                ),
                token => message!(
                    "Unexpected initial token '{token}' when populating object. Expected JSON \
                     object or array."
                ),
            };
        }
        (Shape::Record(Record { namespace, name, .. }), _) => format!("{CORE}.{namespace}.{name}"),
        (Shape::Mode, _) => format!("{CORE}.Entities.DeploymentMode"),
        (List(_, item), _) => format!("{item}[]"),
        (Shape::Bound, _) => "System.Nullable`1[System.Int64]".into(),
        (Shape::Flags(_, name), _) => name.into(),
        (Map(_, member), _) => format!("{INSENSITIVE_MAP}`1[{member}]"),
        (Dictionary(_, member), _) => {
            format!("System.Collections.Generic.Dictionary`2[System.String,{member}]")
        }
        _ => format!("{CORE}.Entities.TemplateParameterType"),
    };
    mismatch(value, &wanted)
}

/// The complaint about an array or an object where ARM reads text from a value that it has parsed already.
pub(crate) fn not_text(value: &Value) -> Message {
    message!("Error reading string. Unexpected token: Start{}.", value.type_name())
}

/// The complaint about a value that does not fit the .NET type `wanted`.
pub(crate) fn mismatch(value: &Value, wanted: &str) -> Message {
    const OBJECT: &str = r#"JSON object (e.g. {"name":"value"})"#;
    const ARRAY: &str = "JSON array (e.g. [1,2,3])";
    let (found, needed, other) = match value {
        Value::Array(_) => (
            ARRAY,
            OBJECT,
            "to an array or a type that implements a collection interface (e.g. ICollection, \
             IList) like List<T> that can be deserialized from a JSON array. JsonArrayAttribute \
             can also be added to the type to force it to deserialize from a JSON array",
        ),
        Value::Object(_) => (
            OBJECT,
            ARRAY,
            "so that it is a normal .NET type (e.g. not a primitive type like integer, not a \
             collection type like an array or List<T>) that can be deserialized from a JSON \
             object. JsonObjectAttribute can also be added to the type to force it to \
             deserialize from a JSON object",
        ),
        Value::String(text) => {
            return message!("Error converting value \"{text}\" to type '{wanted}'.");
        }
        _ => {
            return message!("Error converting value {} to type '{wanted}'.", value.plain());
        }
    };
    message!(
        "Cannot deserialize the current {found} into type '{wanted}' because the type requires a \
         {needed} to deserialize correctly.\nTo fix this error either change the JSON to a \
         {needed} or change the deserialized type {other}.\n"
    )
}
