//! Truth, choice and comparison.

use std::cmp::Ordering;

use super::signature::Invocation;
use super::{Builtin, eager, lazy, numbers};
use crate::expression::dotnet::collation;
use crate::expression::equality::equal;
use crate::expression::error::{invalid, misuse};
use crate::expression::lazy::{Flow, Lazy};
use crate::expression::{Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    lazy("and", and),
    eager!("bool", to_bool),
    lazy("coalesce", coalesce),
    eager!("equals", equals),
    eager!("fail", fail),
    eager!("false", falsehood),
    eager!("greater", greater),
    eager!("greaterOrEquals", greater_or_equals),
    lazy("if", choose),
    eager!("less", less),
    eager!("lessOrEquals", less_or_equals),
    eager!("not", not),
    eager!("null", null),
    lazy("or", or),
    eager!("true", truth),
];

/// The language has no literal for it: `true()` is `true`.
fn truth() -> bool {
    true
}

/// The language has no literal for it: `false()` is `false`.
fn falsehood() -> bool {
    false
}

/// The language has no literal for it: `null()` is `null`.
fn null() -> Value {
    Value::Null
}

/// The opposite: `not(true())` is `false`.
fn not(truth: bool) -> bool {
    !truth
}

/// Whether all are true, stopping at the first that is not: `and(false(), fail('no'))` is `false`.
fn and(call: &mut Lazy) -> Flow {
    stop_at(call, false)
}

/// Whether any is true, stopping at the first that is: `or(true(), fail('no'))` is `true`.
fn or(call: &mut Lazy) -> Flow {
    stop_at(call, true)
}

/// One of two branches, with the other left alone: `if(true(), 1, fail('no'))` is `1`.
fn choose(call: &mut Lazy) -> Flow {
    call.arity(3..=3)?;
    let taken = if condition(call)? { 1 } else { 2 };
    Ok(call.branch(taken)?)
}

/// The first that is not null: `coalesce(null(), '', fail('no'))` is `""`.
fn coalesce(call: &mut Lazy) -> Flow {
    for _ in 0..call.arity(1..=usize::MAX)? {
        let candidate = call.known_operand()?;
        if !candidate.is_null() {
            return Ok(candidate);
        }
    }
    Ok(Value::Null)
}

/// Stops the deployment with a message: `fail('NoValue here.')` fails.
fn fail(message: &str) -> Result<Value> {
    Err(invalid!("{message}"))
}

/// A boolean from its text or from a number: `bool('TRUE')` is `true`, and `bool(0)` is `false`.
fn to_bool(invocation: &Invocation, value: &Value) -> Result<bool> {
    match value {
        Value::Bool(truth) => Ok(*truth),
        Value::Int(number) => Ok(*number != 0),
        Value::Float(number) => Ok(*number != 0.0),
        Value::String(text) => {
            text.trim().to_ascii_lowercase().parse().map_err(|_| invocation.unconvertible())
        }
        _ => Err(invocation.unconvertible()),
    }
}

/// Whether two values are exactly alike: `equals('a', 'A')` is `false`.
fn equals(invocation: &Invocation, left: &Value, right: &Value) -> Result<bool> {
    equal(invocation.context.budget(), left, right)
}

/// Compares numbers, or strings as a dictionary does: `less('a', 'B')` is `true`.
fn less(invocation: &Invocation, left: &Value, right: &Value) -> Result<bool> {
    compare(invocation, left, right).map(Ordering::is_lt)
}

/// Compares as `less` does: `lessOrEquals('A', 'a')` is `false`.
fn less_or_equals(invocation: &Invocation, left: &Value, right: &Value) -> Result<bool> {
    compare(invocation, left, right).map(Ordering::is_le)
}

/// Compares as `less` does: `greater('10', '9')` is `false`.
fn greater(invocation: &Invocation, left: &Value, right: &Value) -> Result<bool> {
    compare(invocation, left, right).map(Ordering::is_gt)
}

/// Compares as `less` does: `greaterOrEquals(2, 2)` is `true`.
fn greater_or_equals(invocation: &Invocation, left: &Value, right: &Value) -> Result<bool> {
    compare(invocation, left, right).map(Ordering::is_ge)
}

fn compare(invocation: &Invocation, left: &Value, right: &Value) -> Result<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => {
            invocation.spend(left.len().min(right.len()) * 8)?;
            collation::compare(left, right)
        }
        (Value::String(_), _) => Err(invocation.wrong_type(1, "String")),
        (_, Value::String(_)) => Err(invocation.wrong_type(0, "String")),
        _ => numbers::compare(invocation, left, right),
    }
}

fn stop_at(call: &mut Lazy, decisive: bool) -> Flow {
    for _ in 0..call.arity(2..=usize::MAX)? {
        if condition(call)? == decisive {
            return Ok(decisive.into());
        }
    }
    Ok((!decisive).into())
}

fn condition(call: &mut Lazy) -> Flow<bool> {
    let name = call.name;
    Ok(call.known_operand()?.as_bool().ok_or_else(|| {
        misuse!(
            format_args!("arm-functions#{name}"),
            "The provided arguments for template language function '{name}' is not valid: all \
             arguments should be of type 'boolean'."
        )
    })?)
}
