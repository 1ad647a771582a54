//! Turns one of ARM's errors into the pattern that asserts it in `expected.json`.

mod wording;

use armrepro_arm::ArmError;
use serde_json::{Map, Value as Json, json};

pub(crate) use self::wording::Wording;

/// Codes that only say "see the details".
const WRAPPERS: [&str; 6] = [
    "DeploymentFailed",
    "DeploymentOutputEvaluationFailed",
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
