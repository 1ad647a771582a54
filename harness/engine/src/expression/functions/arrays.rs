//! Arrays.

use std::collections::HashSet;

use super::signature::{Invocation, Rest};
use super::{Builtin, collections, eager};
use crate::expression::equality::Exact;
use crate::expression::error::{invalid, misuse};
use crate::expression::{Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("array", array, depth = 1),
    eager!("createArray", create_array, depth = 0),
    eager!("distinct", distinct),
    eager!("flatten", flatten, depth = 2),
    eager!("indexFromEnd", index_from_end, depth = 1),
    eager!("range", range),
];

/// The most elements that `range` makes. ARM's message gives an older figure.
const LONGEST_RANGE: i32 = 10_000;

/// An array as it is, and anything else inside one: `array(1)` is `[1]`.
fn array(value: &Value) -> Value {
    match value {
        Value::Array(_) => value.clone(),
        _ => vec![value.clone()].into(),
    }
}

/// An array of the arguments: `createArray(1, 'a')` is `[1, "a"]`.
fn create_array(Rest(items): Rest<&Value>) -> Value {
    items.into_iter().cloned().collect()
}

/// The first of each group of equal elements: `distinct(createArray(2, 1, 2))` is `[2, 1]`.
fn distinct(invocation: &Invocation, items: &[Value]) -> Result<Value> {
    invocation.spend_on_arguments()?;
    Ok(unique(items.iter()))
}

/// The elements of the elements: `flatten(createArray(range(0, 2), range(7, 1)))` is `[0, 1, 7]`.
fn flatten(invocation: &Invocation, arrays: &[Value]) -> Result<Value> {
    invocation.check_elements(arrays, &["Array"])?;
    Ok(arrays.iter().filter_map(Value::as_array).flatten().cloned().collect())
}

/// Bicep's `items[^n]`: `indexFromEnd(range(0, 3), 1)` is `2`.
fn index_from_end(items: &[Value], count: i64) -> Result<Value> {
    collections::from_end(items, count).cloned().ok_or_else(|| {
        let rule = if count > 0 {
            format!(
                "cannot be larger than the length of the array. The index parameter was '{count}', \
                 and the length of the array parameter was '{}'",
                items.len()
            )
        } else {
            format!("must be greater than zero, but an index of '{count}' was received")
        };
        invalid!("Unable to evaluate the template language function 'indexFromEnd'. The index parameter {rule}.")
    })
}

/// So many integers from a start: `range(5, 2)` is `[5, 6]`.
fn range(start: i32, count: i32) -> Result<Value> {
    let end = i64::from(start) + i64::from(count);
    if !(0..=LONGEST_RANGE).contains(&count) || end - 1 > i64::from(i32::MAX) {
        return Err(misuse!(
            "arm-function-range",
            "The template language function 'range' parameters are out of range: 'count' must be a \
             positive integer no larger than 1000 and the sum of 'start index' and 'count' must be \
             no larger than 2147483647."
        ));
    }
    Ok((start.into()..end).map(Value::Int).collect())
}

pub(super) fn unique<'a>(items: impl Iterator<Item = &'a Value>) -> Value {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(Exact(item))).cloned().collect()
}
