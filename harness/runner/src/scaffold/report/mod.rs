//! The error that a report quotes: read from the forms that consoles print, and made a pattern.

mod console;
mod json;

use armrepro_arm::ArmError;
use armrepro_engine::Status;
use serde_json::Value as Json;

use crate::error_pattern::{Wording, fit, is_wrapper, leaves, pattern};
use crate::regex::regex;

/// How deep errors are read inside errors.
const DEPTH: usize = 16;

/// An error as someone pasted it. A line break in a message is where the console wrapped it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ReportedError(ArmError);

impl From<ArmError> for ReportedError {
    fn from(error: ArmError) -> ReportedError {
        ReportedError(error)
    }
}

impl ReportedError {
    /// The errors in a piece of text. One copied from a web page has no-break spaces.
    pub(super) fn read(text: &str) -> Vec<ReportedError> {
        console::errors(&text.replace('\u{a0}', " ")).into_iter().map(ReportedError).collect()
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

fn names_a_cause(error: &ArmError) -> bool {
    let opening = regex!(
        r"^(Deployment template \w+ failed:)?[\s']*(The(\s+\w*){0,2}(\s+'[^']*'?)?)?[\s.…]*$"
    );
    let is_general = error.code.as_deref().is_none_or(|code| code == "InvalidTemplate");
    !(is_wrapper(error) || is_general && opening.is_match(&error.message))
}

#[cfg(test)]
mod tests;
