//! The stand-in Azure and Microsoft Graph of armrepro.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! A [`Mocks`] is one mocks file. A [`Cloud`] is built from such files and the built-in stand-ins,
//! and answers the engine's requests: in process, or behind a loopback server with `http::serve`.
//! It has no real clock and no randomness, so the same requests get the same answers.

mod answer;
mod builtin;
mod catalogue;
mod cloud;
mod condition;
mod directory;
mod format;
#[cfg(feature = "http")]
pub mod http;
mod merge;
mod pattern;
mod rules;
mod stable;
mod typo;

pub use builtin::{builtin_defects, builtin_names, check_provider};
pub use catalogue::{PropertySummary, TypeSummary, UnknownType, summarise_type, type_names};
pub use cloud::{Cloud, Footprint, Occupancy};
pub use format::{Invalid, Mocks};
pub use pattern::wildcard_match;
pub use rules::{RuleSummary, builtin_rule_names, builtin_rules, rules_only_warn, without_rule};
pub use typo::{MemberRead, Typo, typo};
