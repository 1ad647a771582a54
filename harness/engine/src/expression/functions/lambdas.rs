//! Functions that take a lambda.

use std::sync::Arc;

use armrepro_arm::name::fold;
use rustc_hash::FxHashMap;

use super::{Builtin, lazy, mistyped};
use crate::expression::error::misuse;
use crate::expression::lazy::{Flow, Lambda, Lazy};
use crate::expression::{Array, Error, Object, Text, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    lazy("filter", filter),
    lazy("groupBy", group_by),
    lazy("lambda", lambda),
    lazy("lambdaVariables", lambda_variables),
    lazy("map", map),
    lazy("mapValues", map_values),
    lazy("reduce", reduce),
    lazy("sort", sort),
    lazy("toObject", to_object),
];

/// A function as an argument, and nowhere else: `lambda('x', 1)` fails.
fn lambda(call: &mut Lazy) -> Flow {
    Err(call.outside_lambda().into())
}

/// A variable of an enclosing lambda, so that on its own `lambdaVariables('x')` fails.
fn lambda_variables(call: &mut Lazy) -> Flow {
    call.arity(1..=1)?;
    match call.known_operand()? {
        Value::String(name) => Ok(call.binding(&name)?),
        other => Err(mistyped(call.name, None, "of type 'String'", other.type_name()).into()),
    }
}

/// Each element, transformed: `map(range(5, 2), lambda('x', 'i', lambdaVariables('i')))` is `[0, 1]`.
fn map(call: &mut Lazy) -> Flow {
    call.arity(2..=2)?;
    let (items, transform) = (array(call)?, call.lambda(1, 1..=2)?);
    items
        .iter()
        .zip(0i64..)
        .map(|(item, index)| Ok(call.apply(&transform, [item.clone(), index.into()])?))
        .collect()
}

/// The elements that pass a test: `filter(range(0, 3), lambda('x', less(lambdaVariables('x'), 1)))` is `[0]`.
fn filter(call: &mut Lazy) -> Flow {
    call.arity(2..=2)?;
    let (items, test) = (array(call)?, call.lambda(1, 1..=2)?);
    let mut kept = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if verdict(call, &test, [item.clone(), Value::Int(index as i64)], Some(index))? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

/// The elements folded into one value:
/// `reduce(range(1, 3), 0, lambda('sum', 'x', add(lambdaVariables('sum'), lambdaVariables('x'))))` is `6`.
fn reduce(call: &mut Lazy) -> Flow {
    call.arity(3..=3)?;
    let (items, seed) = (call.operand()?, call.operand()?);
    let (items, mut result) = (known_array(call, items)?, call.known(seed)?);
    let combine = call.lambda(2, 2..=3)?;
    for (item, index) in items.iter().zip(0i64..) {
        let next = call.apply(&combine, [result, item.clone(), index.into()])?;
        result = call.known(next)?;
    }
    Ok(result)
}

/// The elements in order, with ties as they were:
/// `sort(range(0, 3), lambda('a', 'b', greater(lambdaVariables('a'), lambdaVariables('b'))))` is `[2, 1, 0]`.
fn sort(call: &mut Lazy) -> Flow {
    call.arity(2..=2)?;
    let (items, before) = (array(call)?, call.lambda(1, 2..=2)?);
    Ok(merge_sort(call, &before, &items)?.into())
}

/// An object with a key, and a value if one is given, from each element:
/// `toObject(range(7, 1), lambda('x', string(lambdaVariables('x'))))` is `{"7": 7}`.
fn to_object(call: &mut Lazy) -> Flow {
    let mut object = Object::default();
    for (key, value) in keyed(call)? {
        if let Some(earlier) = object.entry(&key) {
            let error = misuse!(
                "arm-functions",
                "The lambda expression parameter at index '1' of function 'toObject' returned a \
                 duplicate key '{}'. Object keys must be strings that are case-insensitively unique.",
                earlier.key
            );
            return Err(error.into());
        }
        object.insert(key, value);
    }
    Ok(object.into())
}

/// The elements gathered by key, in any letter case:
/// `groupBy(createArray('a', 'A'), lambda('x', lambdaVariables('x')))` is `{"a": ["a", "A"]}`.
fn group_by(call: &mut Lazy) -> Flow {
    let mut groups: Vec<(Text, Vec<Value>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (key, value) in keyed(call)? {
        let position = *positions.entry(fold(&key)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, members)) => members.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    Ok(groups.into_iter().map(|(key, members)| (key, members.into())).collect::<Object>().into())
}

/// Each member, transformed: `mapValues(createObject('a', 1), lambda('x', 2))` is `{"a": 2}`.
fn map_values(call: &mut Lazy) -> Flow {
    call.arity(2..=2)?;
    let object = match call.known_operand()? {
        Value::Object(object) => object,
        other => {
            return Err(mistyped(call.name, Some(0), "of type 'Object'", other.type_name()).into());
        }
    };
    let transform = call.lambda(1, 1..=1)?;
    call.spend(object.iter().map(|(key, _)| key.len()).sum())?;
    let members = object
        .iter()
        .map(|(key, member)| Ok((key.clone(), call.apply(&transform, [member.clone()])?)));
    Ok(members.collect::<Flow<Object>>()?.into())
}

fn array(call: &mut Lazy) -> Flow<Arc<Array>> {
    let value = call.operand()?;
    known_array(call, value)
}

fn known_array(call: &mut Lazy, value: Value) -> Flow<Arc<Array>> {
    match call.known(value)? {
        Value::Array(items) => Ok(items),
        other => Err(mistyped(call.name, Some(0), "of type 'Array'", other.type_name()).into()),
    }
}

/// The key and the value of each element, by the second and the optional third argument.
fn keyed(call: &mut Lazy) -> Flow<Vec<(Text, Value)>> {
    let count = call.arity(2..=3)?;
    let (items, key_of) = (array(call)?, call.lambda(1, 1..=1)?);
    let value_of = (count == 3).then(|| call.lambda(2, 1..=1)).transpose()?;
    let mut pairs = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let key = call.apply(&key_of, [item.clone()])?;
        let key = match call.known(key)? {
            Value::String(key) => key,
            other => return Err(wrong_result(call, "String", Some(index), &other).into()),
        };
        call.spend(key.len())?;
        pairs.push(match &value_of {
            Some(value_of) => (key, call.apply(value_of, [item.clone()])?),
            None => (key, item.clone()),
        });
    }
    Ok(pairs)
}

/// The standard library's sorts cannot stop on an error, and may panic on an order that is not total.
fn merge_sort(call: &mut Lazy, before: &Lambda, items: &[Value]) -> Flow<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let mut left = merge_sort(call, before, left)?.into_iter().peekable();
    let mut sorted = Vec::with_capacity(items.len());
    for later in merge_sort(call, before, right)? {
        while let Some(earlier) = left.peek() {
            let overtakes = verdict(call, before, [later.clone(), earlier.clone()], None)?
                && !verdict(call, before, [earlier.clone(), later.clone()], None)?;
            if overtakes {
                break;
            }
            sorted.extend(left.next());
        }
        sorted.push(later);
    }
    sorted.extend(left);
    Ok(sorted)
}

fn verdict(call: &mut Lazy, test: &Lambda, values: [Value; 2], index: Option<usize>) -> Flow<bool> {
    let result = call.apply(test, values)?;
    let result = call.known(result)?;
    Ok(result.as_bool().ok_or_else(|| wrong_result(call, "Boolean", index, &result))?)
}

fn wrong_result(call: &Lazy, wanted: &str, index: Option<usize>, found: &Value) -> Error {
    let element = index.map(|index| format!(" on the input element at position {index}"));
    misuse!(
        "arm-functions",
        "The lambda expression provided to language function '{}' is expected to return a value of \
         type '{wanted}', but evaluation{} returned a value of type '{}'.",
        call.name,
        element.unwrap_or_default(),
        found.type_name()
    )
}
