//! The delays of a mocks file, with which a case pins the order of two jobs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::scalars::Seconds;

/// Virtual seconds: the same for every call, or one figure for each call in turn.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a delay must be a number of seconds from 0, or a list of those")]
#[schemars(inline)]
pub(crate) enum Delay {
    Every(Seconds),
    InTurn(Vec<Seconds>),
}

/// How late a read is.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a read's timing")]
#[schemars(rename = "Read")]
pub(crate) struct LateRead {
    /// The virtual seconds before it reaches its provider. A list has one for each read in turn.
    pub(crate) delay: Delay,
    /// How many reads it applies to. Absent means all.
    pub(crate) times: Option<u64>,
}

impl Delay {
    /// The seconds of the next call. Once a list is used up, there are none.
    pub(crate) fn next(&mut self) -> f64 {
        match self {
            Delay::Every(seconds) => seconds.0,
            Delay::InTurn(list) => list.drain(..list.len().min(1)).next().map_or(0.0, |it| it.0),
        }
    }
}
