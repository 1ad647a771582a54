//! Functions that take strings, arrays or objects alike.

use std::ops::Range;

use super::signature::{Invocation, Rest};
use super::{Builtin, eager};
use crate::expression::dotnet::collation::Folded;
use crate::expression::dotnet::{self, utf16};
use crate::expression::equality::equal;
use crate::expression::error::misuse;
use crate::expression::{Error, Result, Value, access};
use crate::limits::check_size;

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("concat", concat, depth = 1),
    eager!("contains", contains, depth = 1),
    eager!("empty", empty, depth = 1),
    eager!("first", first, depth = 1),
    eager!("indexOf", index_of),
    eager!("last", last, depth = 1),
    eager!("lastIndexOf", last_index_of),
    eager!("length", length, depth = 1),
    eager!("skip", skip, depth = 1),
    eager!("take", take, depth = 1),
    eager!("tryGet", try_get, depth = 1),
    eager!("tryIndexFromEnd", try_index_from_end, depth = 1),
];

/// Joins arrays, or else strings, integers and booleans: `concat('a', 1, true())` is `"a1True"`.
fn concat(Rest(parts): Rest<&Value>) -> Result<Value> {
    check_size(parts.iter().map(|part| part.summary().size as usize).sum())?;
    if parts.iter().all(|part| matches!(part, Value::String(_) | Value::Int(_) | Value::Bool(_))) {
        let text: String = parts.into_iter().map(dotnet::to_string).collect();
        dotnet::check_length(&text)?;
        return Ok(text.into());
    }
    match parts.into_iter().map(Value::as_array).collect::<Option<Vec<_>>>() {
        Some(arrays) => Ok(arrays.concat().into()),
        None => Err(misuse!(
            "arm-function-concat",
            "The provided parameters for language function 'concat' are invalid. Either all or none \
             of the parameters must be an array."
        )),
    }
}

/// The number of elements, members or UTF-16 code units: `length('a😀')` is `3`.
fn length(value: &Value) -> Result<i64> {
    let length = size(value).ok_or_else(|| {
        misuse!(
            "arm-function-length",
            "The template language function 'length' expects its parameter to be an array, object, \
             or a string. The provided value is of type '{}'.",
            value.type_name()
        )
    })?;
    Ok(length as i64)
}

/// Whether it is null or has no length: `empty(createObject())` is `true`.
fn empty(value: &Value) -> Result<bool> {
    match size(value) {
        Some(length) => Ok(length == 0),
        None if value.is_null() => Ok(true),
        None => Err(misuse!(
            "arm-function-empty",
            "The template function 'empty' expects its parameter to be an object, an array, or a \
             string. The provided value is of type '{}'.",
            value.type_name()
        )),
    }
}

/// Whether it has this exact text or element, or this key in any letter case:
/// `contains('Hello', 'ELL')` is `false`, but `contains(createObject('a', 1), 'A')` is `true`.
fn contains(invocation: &Invocation, container: &Value, item: &Value) -> Result<bool> {
    match (container, item) {
        (Value::String(text), Value::String(part)) => Ok(text.contains(&**part)),
        (Value::Object(object), Value::String(key)) => Ok(object.get(key).is_some()),
        (Value::Array(items), _) => {
            Ok(position(invocation, items.iter().enumerate(), item)?.is_some())
        }
        _ => Err(misuse!(
            "arm-function-contains",
            "The template function 'contains' expects parameters of matching types: a dictionary and \
             a key (string), an array and a value (object), or a string and a substring. The \
             provided types '{}' and '{}' are incompatible.",
            container.type_name(),
            item.type_name()
        )),
    }
}

/// Where an element, or a text in any letter case, first stands: `indexOf('aBb', 'b')` is `1`.
fn index_of(invocation: &Invocation, container: &Value, item: &Value) -> Result<i64> {
    let found = match container {
        Value::Array(items) => position(invocation, items.iter().enumerate(), item)?,
        _ => folded_pair(invocation, container, item).map(|(text, part)| text.find(&part))?,
    };
    Ok(found.map_or(-1, |index| index as i64))
}

/// Where it last stands: `lastIndexOf('aBb', 'B')` is `2`, and `lastIndexOf(range(0, 2), 5)` is `-1`.
fn last_index_of(invocation: &Invocation, container: &Value, item: &Value) -> Result<i64> {
    let found = match container {
        Value::Array(items) => position(invocation, items.iter().enumerate().rev(), item)?,
        _ => folded_pair(invocation, container, item).map(|(text, part)| text.rfind(&part))?,
    };
    Ok(found.map_or(-1, |index| index as i64))
}

/// The first element or character: `first('ab')` is `"a"`, and `first(createArray())` is `null`.
fn first(invocation: &Invocation, value: &Value) -> Result<Value> {
    match value {
        Value::Array(items) => Ok(items.first().cloned().unwrap_or_default()),
        _ => part(value, |length| 0..length.min(1))
            .ok_or_else(|| no_sequence(invocation, "its parameter", value)),
    }
}

/// The last element or character: `last(range(0, 3))` is `2`.
fn last(invocation: &Invocation, value: &Value) -> Result<Value> {
    match value {
        Value::Array(items) => Ok(items.last().cloned().unwrap_or_default()),
        _ => part(value, |length| length.saturating_sub(1)..length)
            .ok_or_else(|| no_sequence(invocation, "its parameter", value)),
    }
}

/// At most so many leading elements or characters: `take('hello', 2)` is `"he"`.
fn take(invocation: &Invocation, value: &Value, count: i32) -> Result<Value> {
    part(value, |length| 0..length.min(count.max(0) as usize))
        .ok_or_else(|| no_sequence(invocation, "its first parameter 'collection' to", value))
}

/// All but so many leading elements or characters: `skip(range(0, 3), 2)` is `[2]`.
fn skip(invocation: &Invocation, value: &Value, count: i32) -> Result<Value> {
    part(value, |length| length.min(count.max(0) as usize)..length)
        .ok_or_else(|| no_sequence(invocation, "its first parameter 'collection' to", value))
}

/// Bicep's `base.?key.more`, which is null if the first step is: `tryGet(createObject(), 'a', 'b')` is `null`.
fn try_get(invocation: &Invocation, base: &Value, key: &Value, _: Rest<&Value>) -> Result<Value> {
    let found = match (base, Key::new(invocation, 1, key)?) {
        (Value::Object(object), Key::Plain(Value::String(name))) => {
            access::property(invocation.context, object, name)?
        }
        (Value::Array(items), Key::Plain(Value::Int(index))) => access::element(items, *index)?,
        (Value::Array(items), Key::FromEnd(count)) => from_end(items, count),
        _ => None,
    };
    follow(invocation, found)
}

/// Bicep's `base[?^n].more`: `tryIndexFromEnd(range(0, 3), 1)` is `2`, and `tryIndexFromEnd(null(), 1)` is `null`.
fn try_index_from_end(
    invocation: &Invocation,
    base: &Value,
    count: &Value,
    _: Rest<&Value>,
) -> Result<Value> {
    follow(
        invocation,
        base.as_array().zip(count.as_int()).and_then(|(items, count)| from_end(items, count)),
    )
}

/// One step of `tryGet`. Bicep writes `[^n]` as `{ "value": n, "fromEnd": true }`.
enum Key<'a> {
    Plain(&'a Value),
    FromEnd(i64),
}

impl<'a> Key<'a> {
    fn new(invocation: &Invocation, index: usize, key: &'a Value) -> Result<Key<'a>> {
        let from_end = key.member("fromEnd").and_then(Value::as_bool).unwrap_or(false);
        match key.member("value").unwrap_or(key) {
            Value::Int(count) if from_end => Ok(Key::FromEnd(*count)),
            plain @ (Value::String(_) | Value::Int(_)) => Ok(Key::Plain(plain)),
            _ => Err(invocation.wrong_type(index, "String, Integer")),
        }
    }
}

/// Makes the ordinary accesses that follow a safe one.
fn follow(invocation: &Invocation, found: Option<&Value>) -> Result<Value> {
    let mut base = match found {
        None | Some(Value::Null) => return Ok(Value::Null),
        Some(found) => found.clone(),
    };
    for (index, key) in invocation.arguments.iter().enumerate().skip(2) {
        let key = match (Key::new(invocation, index, key)?, base.unmarked()) {
            (Key::Plain(key), _) => key.clone(),
            (Key::FromEnd(_), Value::Unknown(_)) => return invocation.residual(),
            (Key::FromEnd(count), clear) => {
                Value::Int((size(&clear).unwrap_or(0) as i64).saturating_sub(count))
            }
        };
        base = access::member(invocation.context, &base, &key)?;
    }
    Ok(base)
}

pub(super) fn from_end(items: &[Value], count: i64) -> Option<&Value> {
    items.get(items.len().checked_sub(usize::try_from(count).ok()?)?)
}

fn size(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(utf16::length(text)),
        Value::Array(items) => Some(items.len()),
        Value::Object(object) => Some(object.len()),
        _ => None,
    }
}

/// The part of a string or array that `range` picks, given the length.
fn part(value: &Value, range: impl Fn(usize) -> Range<usize>) -> Option<Value> {
    match value {
        Value::String(text) => Some(utf16::slice(text, range(utf16::length(text))).into()),
        Value::Array(items) => Some(items[range(items.len())].to_vec().into()),
        _ => None,
    }
}

fn position<'a>(
    invocation: &Invocation,
    items: impl Iterator<Item = (usize, &'a Value)>,
    wanted: &Value,
) -> Result<Option<usize>> {
    for (index, item) in items {
        if equal(invocation.context.budget(), item, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn folded_pair(invocation: &Invocation, text: &Value, part: &Value) -> Result<(Folded, Folded)> {
    let text = text.as_str().ok_or_else(|| invocation.none_of("String, Array"))?;
    let part = part.as_str().ok_or_else(|| invocation.wrong_type(1, "String"))?;
    Ok((
        Folded::new(invocation.context.budget(), text)?,
        Folded::new(invocation.context.budget(), part)?,
    ))
}

fn no_sequence(invocation: &Invocation, parameter: &str, value: &Value) -> Error {
    misuse!(
        format_args!("arm-function-{}", invocation.name),
        "The template language function '{}' expects {parameter} be an array or a string. The \
         provided value is of type '{}'.",
        invocation.name,
        value.type_name()
    )
}
