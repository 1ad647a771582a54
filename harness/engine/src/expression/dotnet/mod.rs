//! What .NET does with strings, numbers, dates, URIs and JSON, as far as it shows through ARM.

pub(super) mod collation;
pub(super) mod composite;
pub(super) mod date;
pub(super) mod date_format;
pub(super) mod json;
pub(crate) mod network;
mod number_format;
pub(super) mod uri;
pub(super) mod utf16;

use std::borrow::Cow;

use super::error::{invalid, misuse};
use super::{Error, Result};
use crate::expression::Value;

/// ARM's limit on what `concat`, `format`, `replace` and `base64` build.
pub(super) const LONGEST_STRING: usize = 131_072;

/// A value as text: a boolean with a capital, null as nothing, an array or object as JSON.
pub(super) fn to_string(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Float(number) => number_format::shortest(*number).into(),
        Value::String(text) => Cow::Borrowed(text),
        _ => json::write(value).into(),
    }
}

/// An integer where ARM takes only 32 bits.
pub(super) fn int32(number: i64) -> Result<i32> {
    i32::try_from(number).map_err(|_| {
        invalid!(
            "The value '{number}' cannot be used as a number because it is either too large or too \
             small. The value must be between -2147483648 and 2147483647."
        )
    })
}

pub(super) fn check_length(text: &str) -> Result<()> {
    if text.len() > LONGEST_STRING && utf16::length(text) > LONGEST_STRING {
        return Err(result_too_long());
    }
    Ok(())
}

fn result_too_long() -> Error {
    invalid!(
        "The result of the template language expression exceeds the maximum length limit of {LONGEST_STRING} characters."
    )
}

pub(super) fn literal_too_long(length: usize) -> Error {
    misuse!(
        "arm-functions",
        "The template language expression literal limit exceeded. Limit: '{LONGEST_STRING}' and actual: '{length}'."
    )
}
