//! What a function cuts out of a secret, or encodes from one, is a secret too.

use std::slice;

use super::functions::Invocation;
use super::{Result, Value};
use crate::limits::JOINED_SECRET_BYTE;
use crate::secrets::{SHORTEST_INSIDE_TEXT, Secrets};

/// Whether the result of `function` may show a secret in another form than the one that it was given in.
///
/// The others pass text on whole, where masking finds it, or give a number, a truth or a hash.
fn reshapes(function: &str) -> bool {
    matches!(
        function,
        "base64"
            | "base64ToJson"
            | "base64ToString"
            | "buildUri"
            | "dataUri"
            | "dataUriToString"
            | "first"
            | "json"
            | "last"
            | "parseUri"
            | "replace"
            | "skip"
            | "split"
            | "substring"
            | "take"
            | "toLower"
            | "toUpper"
            | "trim"
            | "uri"
            | "uriComponent"
            | "uriComponentToString"
    )
}

/// Whether the call joins several secrets, one of them too short to be found inside its result.
///
/// A template that rebuilds a password letter by letter does that.
fn joins_short_secrets(invocation: &Invocation, secrets: &Secrets) -> bool {
    if !matches!(invocation.name, "concat" | "format" | "join") {
        return false;
    }
    let pieces = (invocation.arguments.iter())
        .flat_map(|argument| argument.as_array().unwrap_or(slice::from_ref(argument)));
    let mut secret_pieces = pieces.filter_map(Value::as_str).filter(|it| secrets.contains(it));
    secret_pieces.clone().count() > 1 && secret_pieces.any(|it| it.len() < SHORTEST_INSIDE_TEXT)
}

/// Adds to the run's secrets each part of `result` that would give one of the arguments' away.
pub(super) fn note(invocation: &Invocation, result: &Value) -> Result<()> {
    let mut secrets = invocation.context.secrets().borrow_mut();
    if secrets.iter().len() == 0 {
        return Ok(());
    }
    let budget = invocation.context.budget();
    if let Some(text) = result.as_str().filter(|_| joins_short_secrets(invocation, &secrets)) {
        budget.spend(text.len() * JOINED_SECRET_BYTE)?;
        secrets.insert(text);
    }
    if !reshapes(invocation.name) {
        return Ok(());
    }
    // These functions pass an array's elements on whole, and `buildUri()` takes its texts in an object.
    let members = invocation.arguments.iter().filter_map(Value::as_object).flat_map(|it| it.iter());
    let texts = invocation.arguments.iter().chain(members.map(|(_, member)| member));
    let texts: Vec<&str> = texts.filter_map(Value::as_str).collect();
    budget.spend(
        secrets.iter().len() * texts.iter().map(|text| 1 + text.len() / 64).sum::<usize>(),
    )?;
    let Some(derivation) = secrets.derivation(&texts) else { return Ok(()) };

    let mut pieces = Vec::new();
    result.each_leaf(&mut |leaf| {
        if matches!(leaf, Value::String(_) | Value::Int(1000..)) {
            pieces.push(leaf.plain());
        }
    });
    budget.spend(pieces.len() * derivation.cost())?;
    pieces.retain(|piece| derivation.reveals(piece));
    pieces.iter().for_each(|piece| secrets.insert(piece));
    Ok(())
}
