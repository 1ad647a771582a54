//! Arithmetic, on integers of 64 bits.

use std::cmp::Ordering;

use super::signature::{Invocation, Rest};
use super::{Builtin, eager};
use crate::expression::error::misuse;
use crate::expression::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("add", add),
    eager!("div", div),
    eager!("float", float),
    eager!("int", int),
    eager!("max", max),
    eager!("min", min),
    eager!("mod", remainder),
    eager!("mul", mul),
    eager!("sub", sub),
];

/// The sum: `add(1, 2)` is `3`, and `add(9223372036854775807, 1)` fails.
fn add(invocation: &Invocation, left: i64, right: i64) -> Result<i64> {
    left.checked_add(right).ok_or_else(|| overflow(invocation, left, right))
}

/// The difference: `sub(1, 3)` is `-2`.
fn sub(invocation: &Invocation, left: i64, right: i64) -> Result<i64> {
    left.checked_sub(right).ok_or_else(|| overflow(invocation, left, right))
}

/// The product: `mul(2, 3)` is `6`.
fn mul(invocation: &Invocation, left: i64, right: i64) -> Result<i64> {
    left.checked_mul(right).ok_or_else(|| overflow(invocation, left, right))
}

/// The quotient, rounded towards zero: `div(-7, 2)` is `-3`.
fn div(invocation: &Invocation, left: i64, right: i64) -> Result<i64> {
    left.checked_div(divisor(invocation, right)?).ok_or_else(|| overflow(invocation, left, right))
}

/// The remainder, with the sign of the dividend: `mod(-7, 3)` is `-1`.
fn remainder(invocation: &Invocation, left: i64, right: i64) -> Result<i64> {
    left.checked_rem(divisor(invocation, right)?).ok_or_else(|| overflow(invocation, left, right))
}

/// The least of some numbers, or of an array of them: `min(3, 1)` is `1`.
fn min(invocation: &Invocation, _: Rest<&Value, 1>) -> Result<Value> {
    extreme(invocation, Ordering::Less)
}

/// The greatest of some numbers, or of an array of them: `max(createArray(3, 1))` is `3`.
fn max(invocation: &Invocation, _: Rest<&Value, 1>) -> Result<Value> {
    extreme(invocation, Ordering::Greater)
}

/// An integer from its text: `int(' +7')` is `7`.
fn int(invocation: &Invocation, value: &Value) -> Result<i64> {
    match value {
        Value::Int(number) => Ok(*number),
        Value::String(text) => text.trim_ascii().parse().map_err(|_| {
            misuse!(
                "arm-function-int",
                "The template language function 'int' cannot convert provided value '{text}' to integer value."
            )
        }),
        _ => Err(invocation.none_of("Integer, String")),
    }
}

/// A floating-point number: `float('1,000.5')` is `1000.5`.
fn float(invocation: &Invocation, value: &Value) -> Result<Value> {
    let number = match value {
        Value::Bool(truth) => Some(f64::from(u8::from(*truth))),
        Value::String(text)
            if text.trim().trim_start_matches(['+', '-']).eq_ignore_ascii_case("inf") =>
        {
            None
        }
        Value::String(text) => text.trim().replace(',', "").parse().ok(),
        other => as_float(other),
    };
    match number.ok_or_else(|| invocation.unconvertible())? {
        finite if finite.is_finite() => Ok(Value::Float(finite)),
        _ => Err(Error::unsupported("a number that is not finite")),
    }
}

/// The order of two numbers.
pub(super) fn compare(invocation: &Invocation, left: &Value, right: &Value) -> Result<Ordering> {
    if let (Value::Int(left), Value::Int(right)) = (left, right) {
        return Ok(left.cmp(right));
    }
    let order =
        as_float(left).zip(as_float(right)).and_then(|(left, right)| left.partial_cmp(&right));
    order.ok_or_else(|| {
        misuse!(
            format_args!("arm-functions#{}", invocation.name),
            "The provided arguments for template language function '{}' is not valid: all function \
             arguments should be of numeric types.",
            invocation.name
        )
    })
}

fn extreme(invocation: &Invocation, wanted: Ordering) -> Result<Value> {
    invocation.spend_on_arguments()?;
    let numbers: &[Value] = match invocation.arguments {
        [Value::Array(items)] => items,
        arguments => arguments,
    };
    super::check_arity(invocation.name, 1..=usize::MAX, numbers.len())?;
    let mut best = &numbers[0];
    for number in numbers {
        if compare(invocation, number, best)? == wanted {
            best = number;
        }
    }
    Ok(best.clone())
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    }
}

fn divisor(invocation: &Invocation, number: i64) -> Result<i64> {
    match number {
        0 => Err(misuse!(
            "arm-functions",
            "The template language function '{}' tried to divide by zero.",
            invocation.name
        )),
        _ => Ok(number),
    }
}

fn overflow(invocation: &Invocation, left: i64, right: i64) -> Error {
    misuse!(
        "arm-functions",
        "The template language function '{}' overflowed with the operants '{left}' and '{right}'.",
        invocation.name
    )
}
