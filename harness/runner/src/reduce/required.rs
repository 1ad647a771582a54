//! What Azure requires of a draft, though its failure does not: a location, a SKU, a plan that exists.
//!
//! A failure at preflight hides every refusal at a write. So the draft is also run with no defect
//! and with rules that only warn, and an edit may bring no new objection.

use std::collections::BTreeSet;

use armrepro_arm::DefectSet;
use armrepro_engine::{Outcome, Warning};
use armrepro_mocks::{builtin_rule_names, rules_only_warn};

/// The catalogue's warning about a required property.
const MISSING: &str = "missing-property";

/// The rules that a draft breaks, and the required properties that it lacks.
pub(super) struct Objections(BTreeSet<String>);

impl Objections {
    /// The switches of the run that shows them all.
    pub(super) fn switches() -> DefectSet {
        DefectSet::from([rules_only_warn()])
    }

    pub(super) fn of(outcome: &Outcome) -> Objections {
        let rules = if outcome.warnings.is_empty() { Vec::new() } else { builtin_rule_names() };
        let objection = |Warning { code, message, .. }: &Warning| match code.as_str() {
            // Removing an element renumbers the others.
            MISSING => Some(message.replace(|letter: char| letter.is_ascii_digit(), "")),
            code => rules.contains(&code).then(|| code.to_owned()),
        };
        Objections(outcome.warnings.iter().filter_map(objection).collect())
    }

    pub(super) fn are_among(&self, earlier: &Objections) -> bool {
        self.0.is_subset(&earlier.0)
    }
}
