//! The patterns of `expected.json`: what they may hold, what they match, and how a mismatch is shown.

mod matching;
mod pairing;
mod projection;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use matching::{Unordered, elements, matches};
pub(crate) use projection::{SHOWN, at_fault, project};
