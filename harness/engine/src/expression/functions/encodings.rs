//! JSON, base 64 and data URIs.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::signature::Invocation;
use super::{Builtin, eager, uris};
use crate::expression::dotnet::{self, LONGEST_STRING};
use crate::expression::error::{invalid, misuse};
use crate::expression::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("base64", base64),
    eager!("base64ToJson", base64_to_json),
    eager!("base64ToString", base64_to_string),
    eager!("dataUri", data_uri),
    eager!("dataUriToString", data_uri_to_string),
    eager!("json", json),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// The value that a JSON text starts with, read leniently: `json('{a: [1.5,]}')` is `{"a": [1.5]}`.
fn json(invocation: &Invocation, text: &str) -> Result<Value> {
    dotnet::json::read(invocation.context.budget(), text)?.ok_or_else(|| {
        invalid!(
            "Unable to evaluate the template language function 'json'. The argument provided is not a valid JSON string."
        )
    })
}

/// The UTF-8 bytes in base 64: `base64('hi')` is `"aGk="`.
fn base64(text: &str) -> Result<String> {
    let encoded = BASE64.encode(text);
    if encoded.len() > LONGEST_STRING {
        return Err(dotnet::literal_too_long(encoded.len()));
    }
    Ok(encoded)
}

/// The text that base 64 stands for: `base64ToString('aGk=')` is `"hi"`.
fn base64_to_string(invocation: &Invocation, encoded: &str) -> Result<String> {
    let bytes = decode(encoded).ok_or_else(|| {
        invocation.bad_value("The value cannot be decoded from base64 representation.")
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The value that JSON in base 64 stands for: `base64ToJson('WzFd')` is `[1]`.
fn base64_to_json(invocation: &Invocation, encoded: &str) -> Result<Value> {
    dotnet::json::read(invocation.context.budget(), &base64_to_string(invocation, encoded)?)?
        .ok_or_else(|| {
            invocation.bad_value("The decoded string is not a valid json serialized value.")
        })
}

/// A value as a data URI: `dataUri('hi')` is `"data:text/plain;charset=utf-8;base64,aGk="`.
fn data_uri(invocation: &Invocation, value: &Value) -> Result<String> {
    let media_type = match value {
        Value::Null => return Err(invocation.unconvertible()),
        Value::String(_) => "text/plain",
        _ => "application/json",
    };
    invocation.spend_on_arguments()?;
    Ok(format!(
        "data:{media_type};charset=utf-8;base64,{}",
        BASE64.encode(&*dotnet::to_string(value))
    ))
}

/// The text in a data URI: `dataUriToString('data:,a%20b')` is `"a b"`.
fn data_uri_to_string(invocation: &Invocation, uri: &str) -> Result<String> {
    const PAGE: &str = "arm-functions#dataUriToString";
    let parts = uri.split_once(',').map(|(header, data)| (header.to_ascii_lowercase(), data));
    let Some((header, data)) = parts
        .filter(|(header, _)| header.starts_with("data:") && !header.starts_with("data:;charset"))
    else {
        return Err(misuse!(
            PAGE,
            "The template language function 'dataUriToString' expects its parameter to be formatted \
             as a valid data URI. The provided value '{uri}' was not formatted correctly."
        ));
    };
    if !header.ends_with(";base64") {
        return Ok(uris::unescape(data));
    }
    let bytes = decode(data).ok_or_else(|| invocation.unconvertible())?;
    match header.split(';').find_map(|parameter| parameter.strip_prefix("charset=")) {
        None | Some("utf-8" | "utf8") => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Some("us-ascii" | "ascii") => {
            Ok(bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '?' }).collect())
        }
        Some("iso-8859-1" | "latin1") => Ok(bytes.into_iter().map(char::from).collect()),
        Some(wide) if wide.starts_with("utf-") => {
            Err(Error::unsupported(format!("a data URI in {wide}")))
        }
        Some(charset) => Err(misuse!(
            PAGE,
            "The template language function 'dataUriToString' parameter is not valid. The provided \
             charset '{charset}' is not supported."
        )),
    }
}

fn decode(encoded: &str) -> Option<Vec<u8>> {
    BASE64.decode(encoded.replace([' ', '\t', '\r', '\n'], "")).ok()
}
