//! Keeps the secrets of a case out of its reduced copy.

use std::borrow::Cow;

use armrepro_arm::JsonPath;
use serde_json::Value as Json;

use super::search::DraftSearch;
use crate::case::Scenario;
use crate::error::{Error, Result};
use crate::mask::Mask;

/// Puts placeholders in the place of secrets, and refuses to go on if the failure needs a real one.
pub(super) fn replace(search: &mut DraftSearch, original: &Scenario, mask: &Mask) -> Result<()> {
    let all = places(search.draft(), &JsonPath::default(), mask);
    // Two places may have to stay equal, so all are tried together first.
    let mut substitute = |paths: &[JsonPath]| {
        [false, true].into_iter().any(|same_length| {
            let mut draft = search.draft().clone();
            for path in paths {
                if let Some(Json::String(text)) = path.get_mut(&mut draft) {
                    *text = placeholder(text, mask, same_length);
                }
            }
            search.adopt(draft)
        })
    };
    if all.is_empty() || substitute(&all) {
        return Ok(());
    }
    let needed: Vec<&JsonPath> =
        all.iter().filter(|path| !substitute(std::slice::from_ref(path))).collect();
    // The engine takes all of a `list*()` answer for secret, plain words such as `key1` too. Such a
    // word may stay if the template has it in clear, and does not give it to a secure parameter.
    let declared = Mask::new(&original.secrets_in_requests());
    let is_public = |path: &&JsonPath| {
        let text = path.get(search.draft()).and_then(Json::as_str).unwrap_or_default();
        declared.text(text) == text
            && original.steps.iter().any(|step| step.template.document.text().contains(text))
    };
    match needed.into_iter().find(|path| !is_public(path)) {
        Some(path) => Err(needs_secret(&mask.text(&path.to_string()))),
        None => Ok(()),
    }
}

/// The refusal to write the secret at `place`.
pub(super) fn needs_secret(place: &str) -> Error {
    Error::new(format!(
        "the failure depends on the very value of a secret ({place}); give --show-secrets to write it out"
    ))
}

/// The paths of the strings at or below `path` that hold a secret.
fn places(draft: &Json, path: &JsonPath, mask: &Mask) -> Vec<JsonPath> {
    match path.get(draft) {
        Some(Json::String(text)) if matches!(mask.text(text), Cow::Owned(_)) => vec![path.clone()],
        _ => path.children(draft).iter().flat_map(|inner| places(draft, inner, mask)).collect(),
    }
}

fn placeholder(text: &str, mask: &Mask, same_length: bool) -> String {
    if same_length {
        "x".repeat(text.chars().count())
    } else {
        mask.text(text).replace("***", "placeholder")
    }
}
