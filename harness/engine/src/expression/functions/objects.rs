//! Objects, and the set operations that they share with arrays.

use std::collections::HashSet;

use armrepro_arm::name::fold;

use super::signature::{Invocation, Rest};
use super::{Builtin, arrays, eager};
use crate::expression::equality::Exact;
use crate::expression::error::{invalid, misuse};
use crate::expression::evaluator::MEMBER_COST;
use crate::expression::{Entry, Expr, Object, Result, Value, partial};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("createObject", create_object, depth = 0),
    eager!("intersection", intersection),
    eager!("items", items, depth = 1),
    eager!("objectKeys", object_keys, depth = 1),
    eager!("shallowMerge", shallow_merge, depth = 2),
    eager!("union", union, depth = 1),
];

/// An object of keys and values in turn: `createObject('a', 1, 'A', 2)` is `{"a": 1, "A": 2}`.
fn create_object(invocation: &Invocation, Rest(arguments): Rest<&Value>) -> Result<Object> {
    let refuse = |expectation: String| {
        Err(misuse!(
            "arm-functions",
            "The template language function 'createObject' expects {expectation}."
        ))
    };
    let (pairs, []) = arguments.as_chunks() else {
        let count = arguments.len();
        return refuse(format!(
            "an even number of parameters. The number of provided parameters was '{count}'"
        ));
    };
    let mut object = Object::with_capacity(pairs.len());
    let (mut positions, mut types, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &[key, value]) in pairs.iter().enumerate() {
        invocation.spend(key.summary().size as usize)?;
        let Some(name) = partial::key(key) else {
            positions.push((2 * index + 1).to_string());
            types.push(key.type_name());
            continue;
        };
        if object.insert(name.clone(), value.clone()).is_some() && !repeated.contains(&name) {
            repeated.push(name);
        }
    }
    if !positions.is_empty() {
        return refuse(format!(
            "the parameters at an odd-numbered position to be of type 'string'. The specified \
             parameters at positions '{}' are of types '{}', respectively",
            positions.join(", "),
            types.join(", ")
        ));
    }
    if !repeated.is_empty() {
        let names = repeated.join(", ");
        return refuse(format!(
            "all property names to be unique. The following property names were duplicated: {names}"
        ));
    }
    Ok(object)
}

/// The members, sorted by key: `items(createObject('a', 1))` is `[{"key": "a", "value": 1}]`.
fn items(invocation: &Invocation, object: &Object) -> Result<Value> {
    invocation.spend(object.len() * 4 * MEMBER_COST)?;
    let item = |entry: &Entry| {
        Object::from_iter([("key", entry.key.clone().into()), ("value", entry.value.clone())])
    };
    Ok(sorted(invocation, object)?.into_iter().map(item).map(Value::from).collect())
}

/// The keys, sorted in upper case: `objectKeys(createObject('_', 1, 'b', 2, 'A', 3))` is `["A", "b", "_"]`.
fn object_keys(invocation: &Invocation, object: &Object) -> Result<Value> {
    Ok(sorted(invocation, object)?.into_iter().map(|entry| entry.key.clone().into()).collect())
}

/// The members of all, with the earliest spelling and the latest value:
/// `shallowMerge(createArray(createObject('a', 1), createObject('A', null())))` is `{"a": null}`.
fn shallow_merge(invocation: &Invocation, objects: &[Value]) -> Result<Object> {
    invocation.check_elements(objects, &["Object"])?;
    let mut merged = Object::default();
    for (key, value) in objects.iter().filter_map(Value::as_object).flat_map(Object::iter) {
        invocation.spend(MEMBER_COST + key.len())?;
        let spelling = merged.entry(key).map_or(key, |earlier| &earlier.key).clone();
        merged.insert(spelling, value.clone());
    }
    Ok(merged)
}

/// The distinct elements of arrays, or objects merged deeply, where a null changes nothing:
/// `union(createObject('a', 1), createObject('a', null(), 'b', 2))` is `{"a": 1, "b": 2}`.
fn union(invocation: &Invocation, _: Rest<&Value, 2>) -> Result<Value> {
    match operands(invocation)? {
        Operands::Arrays(_) if invocation.arguments.iter().any(|array| array.summary().unknown) => {
            invocation.residual()
        }
        Operands::Arrays(arrays) => {
            invocation.spend_on_arguments()?;
            Ok(arrays::unique(arrays.into_iter().flatten()))
        }
        Operands::Objects(objects) => {
            let first = merge_objects(invocation, objects[0], objects[1])?;
            Ok(objects[2..]
                .iter()
                .try_fold(first, |merged, next| merge_objects(invocation, &merged, next))?
                .into())
        }
    }
}

/// The elements or members that all have: `intersection(range(0, 3), range(2, 3))` is `[2]`.
fn intersection(invocation: &Invocation, _: Rest<&Value, 2>) -> Result<Value> {
    invocation.spend_on_arguments()?;
    match operands(invocation)? {
        Operands::Arrays(arrays) => {
            let others: Vec<HashSet<_>> =
                arrays[1..].iter().map(|items| items.iter().map(Exact).collect()).collect();
            invocation.spend(
                (invocation.arguments[0].summary().size as usize).saturating_mul(others.len()),
            )?;
            Ok(arrays::unique(
                arrays[0].iter().filter(|item| others.iter().all(|set| set.contains(&Exact(item)))),
            ))
        }
        Operands::Objects(objects) => {
            let shared = objects[0].iter().filter(|&(key, value)| {
                let twin = |entry: &Entry| entry.key == *key && Exact(&entry.value) == Exact(value);
                objects[1..].iter().all(|other| other.entry(key).is_some_and(twin))
            });
            Ok(shared.map(|(key, value)| (key.clone(), value.clone())).collect::<Object>().into())
        }
    }
}

enum Operands<'a> {
    Arrays(Vec<&'a [Value]>),
    Objects(Vec<&'a Object>),
}

fn operands<'a>(invocation: &Invocation<'a>) -> Result<Operands<'a>> {
    let all = || invocation.arguments.iter();
    if let Some(index) =
        all().position(|value| !matches!(value, Value::Array(_) | Value::Object(_)))
    {
        return Err(invocation.wrong_type(index, "Array, Object"));
    }
    let arrays = all().map(Value::as_array).collect::<Option<_>>().map(Operands::Arrays);
    arrays.or_else(|| all().map(Value::as_object).collect::<Option<_>>().map(Operands::Objects)).ok_or_else(|| {
        invalid!(
            "Template language function '{}' expects parameters of the same type, but found multiple types.",
            invocation.name
        )
    })
}

/// Keys that differ only in case meet between the objects, but not within one.
fn merge_objects(invocation: &Invocation, old: &Object, new: &Object) -> Result<Object> {
    invocation.spend(old.iter().chain(new.iter()).map(|(key, _)| MEMBER_COST + key.len()).sum())?;
    // A member that gets a new spelling moves to the end.
    let kept = old.iter().filter(|(key, _)| new.entry(key).is_none_or(|twin| twin.key == **key));
    let mut merged: Object = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
    for (key, value) in new.iter() {
        let value = old
            .get(key)
            .map_or_else(|| Ok(value.clone()), |earlier| merge(invocation, earlier, value))?;
        merged.insert(key.clone(), value);
    }
    Ok(merged)
}

/// What `union` makes of two members with one key.
fn merge(invocation: &Invocation, old: &Value, new: &Value) -> Result<Value> {
    let call = |name: &str, left: &Value, right: &Value| {
        Expr::call(name, vec![left.clone().into(), right.clone().into()])
    };
    let unless_null = |unknown: &Value, instead: &Value, otherwise: Expr| {
        let arguments =
            vec![call("equals", unknown, &Value::Null), instead.clone().into(), otherwise];
        partial::unknown(invocation.context, Expr::call("if", arguments))
    };
    let is_container = |value: &Value| matches!(value, Value::Array(_) | Value::Object(_));
    match (old, new) {
        (kept, Value::Null) | (Value::Null, kept) => Ok(kept.clone()),
        (Value::Object(old), Value::Object(new)) => Ok(merge_objects(invocation, old, new)?.into()),
        (Value::Object(_), Value::Unknown(_)) => unless_null(new, old, call("union", old, new)),
        (Value::Unknown(_), Value::Object(_)) => unless_null(old, new, call("union", old, new)),
        (_, Value::Unknown(_)) => unless_null(new, old, new.clone().into()),
        (Value::Unknown(_), _) | (Value::Array(_), Value::Array(_)) => Ok(new.clone()),
        (Value::Marked(_), _) | (_, Value::Marked(_)) => {
            let secret = partial::holds_secret(old) || partial::holds_secret(new);
            let merged = merge(invocation, &old.unmarked(), &new.unmarked())?;
            match (&merged, new.unmarked()) {
                (_, Value::Null) => Ok(old.clone()),
                (Value::Object(_), _) => {
                    partial::mark(invocation.context, merged, call("union", old, new), secret)
                }
                _ => Ok(new.clone()),
            }
        }
        _ if is_container(old) || is_container(new) => Err(misuse!(
            "arm-function-union",
            "The template language function 'union' failed to evaluate due to a type mismatch between '{}' and '{}'.",
            old.type_name(),
            new.type_name()
        )),
        _ => Ok(new.clone()),
    }
}

fn sorted<'a>(invocation: &Invocation, object: &'a Object) -> Result<Vec<&'a Entry>> {
    invocation.spend(object.iter().map(|(key, _)| key.len() * 4).sum())?;
    let mut entries: Vec<_> = object.entries().iter().collect();
    entries.sort_by_cached_key(|entry| fold(&entry.key).encode_utf16().collect::<Vec<_>>());
    Ok(entries)
}
