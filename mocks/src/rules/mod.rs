//! The provider rules: the built-in ones, and which of them and of the mocks' own hold in one cloud.

mod book;
mod builtin;
mod check;
mod listing;

pub(crate) use book::Rulebook;
pub use book::{rules_only_warn, without_rule};
pub use builtin::builtin_rule_names;
pub(crate) use builtin::keeps_omitted;
pub(crate) use check::Check;
pub use listing::{RuleSummary, builtin_rules};
