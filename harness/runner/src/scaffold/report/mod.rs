//! The error that a report quotes: read from the forms that consoles print, and made a pattern.

mod console;
mod json;
mod wording;

use armrepro_arm::ArmError;
use armrepro_engine::Status;
use serde_json::{Map, Value as Json, json};

use self::wording::Wording;
use crate::regex::regex;

/// Codes that only say "see the details".
const WRAPPERS: [&str; 6] = [
    "DeploymentFailed",
    "DeploymentOutputEvaluationFailed",
    "InvalidTemplateDeployment",
    "MultipleErrorsOccurred",
    "ResourceDeploymentFailure",
    "ValidationForResourceFailed",
];

/// How deep errors are read inside errors.
const DEPTH: usize = 16;

/// An error as someone pasted it. A line break in a message is where the console wrapped it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Report(ArmError);

impl From<ArmError> for Report {
    fn from(error: ArmError) -> Report {
        Report(error)
    }
}

impl Report {
    /// The errors in a piece of text. One copied from a web page has no-break spaces.
    pub(super) fn read(text: &str) -> Vec<Report> {
        console::errors(&text.replace('\u{a0}', " ")).into_iter().map(Report).collect()
    }

    /// The error as it was pasted.
    pub(super) fn error(&self) -> &ArmError {
        &self.0
    }

    /// Whether it names a cause: it may lack its details, or be cut off after its first words.
    pub(super) fn is_telling(&self) -> bool {
        leaves(&self.0).into_iter().any(names_a_cause)
    }

    /// How a deployment with this error most likely ended.
    pub(super) fn status(&self) -> Status {
        let code = self.0.code.as_deref().unwrap_or_default();
        let up_front = ["InvalidTemplate", "InvalidDeployment", "InvalidRequest", "KeyVaultParam"];
        let running = self.0.message.starts_with("Unable to process");
        if !running && up_front.iter().any(|start| code.starts_with(start)) {
            Status::Rejected
        } else {
            Status::Failed
        }
    }

    /// The whole error as a pattern of `expected.json`.
    pub(super) fn pattern(&self) -> Json {
        pattern(&self.0)
    }

    /// If `actual` holds the reported cause, a pattern that asserts so.
    ///
    /// Consoles drop, repeat and flatten the levels above a cause, so those are taken from `actual`.
    pub(super) fn fit(&self, actual: &ArmError) -> Option<Json> {
        let telling = self.is_telling();
        let mut causes = leaves(&self.0).into_iter().filter(|leaf| !telling || names_a_cause(leaf));
        causes.find_map(|cause| fit(cause.code.as_deref(), &Wording::new(&cause.message), actual))
    }
}

/// The innermost errors of a tree.
pub(super) fn leaves(error: &ArmError) -> Vec<&ArmError> {
    if error.details.is_empty() {
        return vec![error];
    }
    error.details.iter().flat_map(leaves).collect()
}

fn names_a_cause(error: &ArmError) -> bool {
    let opening = regex!(
        r"^(Deployment template \w+ failed:)?[\s']*(The(\s+\w*){0,2}(\s+'[^']*'?)?)?[\s.…]*$"
    );
    let is_general = error.code.as_deref().is_none_or(|code| code == "InvalidTemplate");
    !(is_wrapper(error) || is_general && opening.is_match(&error.message))
}

fn is_wrapper(error: &ArmError) -> bool {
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

fn fit(code: Option<&str>, wording: &Wording, actual: &ArmError) -> Option<Json> {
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

#[cfg(test)]
mod tests;
