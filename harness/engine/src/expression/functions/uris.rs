//! URIs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::signature::{Invocation, wrong_member};
use super::{Builtin, eager};
use crate::expression::dotnet::uri::Uri;
use crate::expression::error::{invalid, misuse};
use crate::expression::{Object, Result, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("buildUri", build_uri),
    eager!("parseUri", parse_uri),
    eager!("uri", uri),
    eager!("uriComponent", uri_component),
    eager!("uriComponentToString", unescape),
];

/// A reference resolved against a base: `uri('https://example.com/a/b', 'c d')` is `"https://example.com/a/c%20d"`.
fn uri(base: &str, reference: &str) -> Result<String> {
    const PAGE: &str = "arm-function-datauri";
    let parsed = Uri::parse_escaped(base).ok_or_else(|| {
        misuse!(
            PAGE,
            "The template language function 'uri' expects its first argument to be a uri string. The \
             provided value is '{base}'."
        )
    })?;
    parsed.join(reference).map(|uri| uri.to_string()).ok_or_else(|| {
        misuse!(
            PAGE,
            "Cannot construct valid uri from base uri '{base}' and string '{reference}', check if the base uri is empty."
        )
    })
}

/// The parts of a URI: `parseUri('sb://example.com/')` is `{"scheme": "sb", "host": "example.com", "port": null}`.
fn parse_uri(text: &str) -> Result<Object> {
    let uri = Uri::parse(text).ok_or_else(|| {
        invalid!("The specified URL '{text}' is not valid 'Invalid URI: The format of the URI could not be determined.'.")
    })?;
    let mut parts = Object::default();
    parts.insert("scheme", uri.scheme);
    parts.insert("host", uri.host.unwrap_or_default());
    parts.insert("port", uri.port.map_or(Value::Null, |port| Value::Int(port.into())));
    if !matches!(&*uri.path, "" | "/") {
        parts.insert("path", uri.path);
    }
    if !uri.query.is_empty() {
        parts.insert("query", uri.query);
    }
    Ok(parts)
}

/// A URI from its parts: `buildUri(createObject('scheme', 'https', 'host', 'a', 'query', 'x=1'))` is `"https://a/?x=1"`.
fn build_uri(invocation: &Invocation, parts: &Object) -> Result<String> {
    let optional = |key| parts.get(key).filter(|part| !part.is_null());
    let text = |key| {
        optional(key)
            .map_or(Ok(""), |part| part.as_str().ok_or_else(|| wrong_member(part, "String")))
    };
    invocation.spend_on_arguments()?;
    let (scheme, host) =
        (invocation.required(parts, "scheme")?, invocation.required(parts, "host")?);
    let port = match optional("port") {
        None => String::new(),
        Some(Value::Int(port)) => format!(":{port}"),
        Some(other) => return Err(wrong_member(other, "Integer")),
    };
    let (path, query) = (text("path")?, text("query")?);
    let slash = if path.starts_with('/') { "" } else { "/" };
    let mark = if query.is_empty() || query.starts_with('?') { "" } else { "?" };
    let uri = Uri::parse(&format!("{scheme}://{host}{port}{slash}{path}{mark}{query}"));
    Ok(uri.ok_or_else(|| invocation.unconvertible())?.to_readable())
}

/// A text escaped for use inside a URI: `uriComponent('a b/é')` is `"a%20b%2F%C3%A9"`.
fn uri_component(text: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// The text that an escaped one stands for: `uriComponentToString('a%2Fb+c')` is `"a/b c"`.
pub(super) fn unescape(escaped: &str) -> String {
    percent_decode_str(&escaped.replace('+', " ")).decode_utf8_lossy().into_owned()
}
