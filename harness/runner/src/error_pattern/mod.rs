//! Turns one of ARM's errors into the pattern that asserts it in `expected.json`.

mod wording;

use armrepro_arm::ArmError;
use serde_json::{Map, Value as Json, json};

pub(crate) use self::wording::Wording;

/// Codes that only say "see the details".
const WRAPPERS: [&str; 7] = [
    "DeploymentFailed",
    "DeploymentOutputEvaluationFailed",
    "DeploymentStackDeploymentFailed",
    "InvalidTemplateDeployment",
    "MultipleErrorsOccurred",
    "ResourceDeploymentFailure",
    "ValidationForResourceFailed",
];

/// The innermost errors of a tree.
pub(crate) fn leaves(error: &ArmError) -> Vec<&ArmError> {
    if error.details.is_empty() {
        return vec![error];
    }
    error.details.iter().flat_map(leaves).collect()
}

/// Whether `error` only points to its details.
pub(crate) fn is_wrapper(error: &ArmError) -> bool {
    // The failure of one output has the same code as the list of all that failed.
    error.code.as_deref().is_some_and(|code| WRAPPERS.contains(&code))
        && !error.message.starts_with("The template output")
}

/// Whether a pattern asserts no more than the levels that only say "see the details".
pub(crate) fn fits_any_error(pattern: &Json) -> bool {
    let is_open = |text: &str| text.chars().all(|letter| letter == '*');
    // This one wrapper is a provider's own, so it does say who refused.
    let is_arms = |code: &str| WRAPPERS.contains(&code) && code != "ValidationForResourceFailed";
    let is_wrapper = pattern["code"].as_str().is_some_and(is_arms);
    pattern.as_object().into_iter().flatten().all(|(key, value)| match (key.as_str(), value) {
        ("code", Json::String(code)) => is_wrapper || is_open(code),
        ("message", Json::String(text)) => is_open(text) || is_wrapper && says_see_details(text),
        ("details", Json::Array(details)) => details.iter().all(fits_any_error),
        ("details" | "$some" | "$every", Json::Object(_)) => fits_any_error(value),
        _ => false,
    })
}

/// Whether the message of a wrapper is the one that it has whatever is beneath it.
fn says_see_details(message: &str) -> bool {
    const WORDS: [&str; 5] = [
        "One or more resources could not be deployed",
        "At least one resource deployment operation failed",
        "is not valid according to the validation procedure",
        "reached terminal provisioning state",
        "Multiple error occurred",
    ];
    WORDS.iter().any(|words| message.contains(words))
}

/// The pattern of `expected.json` that asserts `error`, less what differs from run to run.
pub(crate) fn pattern(error: &ArmError) -> Json {
    let mut node = code_of(error);
    // A wrapper's words say nothing that its code does not.
    if !error.message.is_empty() && (error.details.is_empty() || !is_wrapper(error)) {
        node.insert("message".into(), Wording::new(&error.message).pattern().into());
    }
    if !error.details.is_empty() {
        node.insert("details".into(), error.details.iter().map(pattern).collect());
    }
    node.into()
}

/// If `actual` holds an error with this code and wording, a pattern that asserts so.
pub(crate) fn fit(code: Option<&str>, wording: &Wording, actual: &ArmError) -> Option<Json> {
    let mut node = code_of(actual);
    let same_code = code.is_none() || code == actual.code.as_deref();
    if same_code && let Some(message) = wording.fit(&actual.message) {
        node.insert("message".into(), message.into());
        return Some(node.into());
    }
    let mut inner = actual.details.iter().enumerate();
    let (index, found) = inner.find_map(|(i, detail)| Some((i, fit(code, wording, detail)?)))?;
    let mut details: Vec<Json> = actual.details.iter().map(|d| code_of(d).into()).collect();
    details[index] = found;
    node.insert("details".into(), details.into());
    Some(node.into())
}

fn code_of(error: &ArmError) -> Map<String, Json> {
    error.code.iter().map(|code| ("code".into(), json!(code))).collect()
}
