//! Keeps the secrets of a case out of its reduced copy.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::search::Search;
use crate::case::Scenario;
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::outline::{at, children};

/// Puts placeholders in the place of secrets, and refuses to go on if the failure needs a real one.
pub(super) fn replace(search: &mut Search, original: &Scenario, mask: &Mask) -> Result<()> {
    let all = places(search.draft(), "", mask);
    // Two places may have to stay equal, so all are tried together first.
    let mut substitute = |pointers: &[String]| {
        [false, true].into_iter().any(|same_length| {
            let mut draft = search.draft().clone();
            for pointer in pointers {
                if let Some(Json::String(text)) = draft.pointer_mut(pointer) {
                    *text = placeholder(text, mask, same_length);
                }
            }
            search.adopt(draft)
        })
    };
    if all.is_empty() || substitute(&all) {
        return Ok(());
    }
    let needed: Vec<&String> =
        all.iter().filter(|pointer| !substitute(std::slice::from_ref(pointer))).collect();
    // The answer of a `list*()` call holds plain words too. One that the template spells out is no secret.
    let is_public = |pointer: &&String| {
        let text = at(search.draft(), pointer).as_str().unwrap_or_default();
        let is_spelled =
            original.steps.iter().any(|step| step.template.document.text().contains(text));
        is_spelled && !pointer.ends_with("/defaultValue")
    };
    match needed.into_iter().find(|pointer| !is_public(pointer)) {
        Some(pointer) => Err(needs_secret(&mask.text(pointer))),
        None => Ok(()),
    }
}

/// The refusal to write the secret at `place`.
pub(super) fn needs_secret(place: &str) -> Error {
    Error::new(format!(
        "the failure depends on the very value of a secret ({place}); give --show-secrets to write it out"
    ))
}

/// The pointers to the strings at or below `pointer` that hold a secret.
fn places(draft: &Json, pointer: &str, mask: &Mask) -> Vec<String> {
    match at(draft, pointer) {
        Json::String(text) if matches!(mask.text(text), Cow::Owned(_)) => vec![pointer.into()],
        _ => children(draft, pointer).iter().flat_map(|inner| places(draft, inner, mask)).collect(),
    }
}

fn placeholder(text: &str, mask: &Mask, same_length: bool) -> String {
    if same_length {
        "x".repeat(text.chars().count())
    } else {
        mask.text(text).replace("***", "placeholder")
    }
}
