//! Dates and times.

use super::signature::{Invocation, Rest};
use super::{Builtin, deployment, eager, mistyped};
use crate::expression::dotnet::date::{self, Moment};
use crate::expression::dotnet::date_format;
use crate::expression::error::invalid;
use crate::expression::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("dateTimeAdd", add),
    eager!("dateTimeFromEpoch", from_epoch),
    eager!("dateTimeToEpoch", to_epoch),
    eager!("utcNow", utc_now),
];

/// The `Z` is plain text: ARM writes it after a local time too.
const USUAL_FORMAT: &str = "yyyy-MM-ddTHH:mm:ssZ";

/// The time on the virtual clock, in a parameter's default only: `utcNow()` is `"20260101T000000Z"`.
fn utc_now(invocation: &Invocation, Rest(arguments): Rest<&Value>) -> Result<Value> {
    let now = Moment::utc(invocation.context.now()?.timestamp());
    let format = match arguments[..] {
        [] => "yyyyMMddTHHmmssZ",
        [Value::String(format)] => format,
        _ => {
            return Err(invalid!(
                "The template language function utcNow takes either zero or one string literal parameter."
            ));
        }
    };
    let text = date_format::format(&now, format).ok_or_else(|| {
        invalid!("The template language function 'utcNow' is provided invalid input format string of value '{format}'.")
    })?;
    deployment::volatile(invocation, text)
}

/// A time plus an ISO 8601 duration, whose months have 30 days and whose years have 365:
/// `dateTimeAdd('2024-01-31T10:00:00Z', 'P1M', 'd')` is `"03/01/2024"`.
fn add(
    invocation: &Invocation,
    base: &str,
    duration: &str,
    format: Option<&str>,
) -> Result<String> {
    let moment = date::parse(base).ok_or_else(|| {
        refuse(
            invocation,
            &format!("first parameter '{base}' is not a valid ISO8601 DateTime string"),
        )
    })?;
    let span = date::parse_duration(duration).ok_or_else(|| {
        refuse(
            invocation,
            &format!("second parameter '{duration}' is not a valid ISO8601 Duration string"),
        )
    })?;
    let sum = moment.plus(span).ok_or_else(|| invocation.unconvertible())?;
    write(invocation, &sum, format.unwrap_or(USUAL_FORMAT))
}

/// Seconds since 1970: `dateTimeToEpoch('1970-01-01T02:00:05+02:00')` is `5`.
fn to_epoch(invocation: &Invocation, text: &str) -> Result<i64> {
    let moment = date::parse(text)
        .ok_or_else(|| refuse(invocation, "parameter is not a valid ISO8601 DateTime string"))?;
    Ok(moment.unix_seconds())
}

/// The time so many seconds after 1970 began: `dateTimeFromEpoch(5)` is `"1970-01-01T00:00:05Z"`.
fn from_epoch(invocation: &Invocation, seconds: &Value) -> Result<String> {
    let seconds = match seconds {
        Value::Int(seconds) => Some(*seconds),
        Value::String(text) => text.trim().parse().ok(),
        Value::Float(seconds) => (seconds.fract() == 0.0).then_some(*seconds as i64),
        other => {
            return Err(mistyped(invocation.name, None, "of type 'Integer'", other.type_name()));
        }
    };
    let moment = seconds.and_then(Moment::from_unix_seconds);
    let moment =
        moment.ok_or_else(|| refuse(invocation, "parameter is not a valid epoch time integer"))?;
    write(invocation, &moment, USUAL_FORMAT)
}

fn write(invocation: &Invocation, moment: &Moment, format: &str) -> Result<String> {
    invocation.spend(format.len() * 16)?;
    date_format::format(moment, format).ok_or_else(|| {
        invalid!(
            "The template function '{}' has an invalid parameter. The third parameter '{format}' is not a \
             valid DateTime format string. Please see https://aka.ms/arn-template#functions .",
            invocation.name
        )
    })
}

fn refuse(invocation: &Invocation, complaint: &str) -> Error {
    invalid!(
        "The template function '{}' has an invalid parameter. The {complaint}. Please see \
         https://aka.ms/arm-syntax-functions .",
        invocation.name
    )
}
