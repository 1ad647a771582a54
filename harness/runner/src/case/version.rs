//! The versions of a case's format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a case's files mean. A version keeps its meaning for ever.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(try_from = "u32", into = "u32")]
#[schemars(inline, extend("enum" = [1, 2]))]
pub(crate) enum Version {
    /// No provider rules, catalogue or search for races, and a `*` in an id means some match.
    One = 1,
    /// All of those, and a `*` in an id means every match.
    Two = 2,
}

impl Version {
    /// That of new cases, and of every command that runs a bare template.
    pub(crate) const NEWEST: Version = Version::Two;
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Version, String> {
        match number {
            1 => Ok(Version::One),
            2 => Ok(Version::Two),
            _ => Err(format!("this armrepro reads versions 1 and 2, not {number}")),
        }
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> u32 {
        version as u32
    }
}
