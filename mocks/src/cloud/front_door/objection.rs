//! What one of ARM's own checks has against a call.

use serde_json::Value as Json;

#[derive(Default)]
pub(in crate::cloud) struct Objection {
    /// The facts for the rule's `if` and its error, as `$found`.
    pub(in crate::cloud) found: Json,
    /// The resource that would have had to exist.
    pub(in crate::cloud) absent: Option<String>,
    /// The error's `additionalInfo`.
    pub(in crate::cloud) additional_info: Option<Json>,
}

impl From<Json> for Objection {
    fn from(found: Json) -> Objection {
        Objection { found, ..Objection::default() }
    }
}
