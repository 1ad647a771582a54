//! Paths into a resource, as a mocks file writes them.

use std::ops::Deref;

use armrepro_arm::PathPattern;
use schemars::JsonSchema;
use serde::Deserialize;

/// Keys joined by dots. `[*]` is every element of an array, and `[0]` the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub(crate) struct FieldPath(#[schemars(with = "String")] PathPattern);

impl TryFrom<String> for FieldPath {
    type Error = String;

    fn try_from(text: String) -> Result<FieldPath, String> {
        text.parse().map(FieldPath)
    }
}

impl Deref for FieldPath {
    type Target = PathPattern;

    fn deref(&self) -> &PathPattern {
        &self.0
    }
}
