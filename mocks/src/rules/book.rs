//! Which rules hold in one cloud.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use armrepro_arm::DefectSet;
use indexmap::IndexMap;

use super::builtin::BuiltinRules;
use super::check::{Check, RuleOrigin};
use crate::format::{Mocks, OnOr};

/// No defect has a colon in its name.
const WITHOUT: &str = "without:";
const ONLY_WARN: &str = "rules:only-warn";

/// The entry of a [`DefectSet`] that switches off the rule `name`, whatever the mocks say.
pub fn without_rule(name: &str) -> String {
    format!("{WITHOUT}{name}")
}

/// The entry of a [`DefectSet`] with which each built-in rule warns where it would refuse.
pub fn rules_only_warn() -> String {
    ONLY_WARN.into()
}

#[derive(Debug, Default)]
pub(crate) struct Rulebook {
    pub(crate) only_warns: bool,
    /// The rules that the mocks files switch on or off by name.
    switched: HashMap<String, bool>,
    /// Those that the command line switches off.
    without: HashSet<String>,
    /// The mocks files' own. One with the name of a built-in rule takes its place.
    own: IndexMap<String, Vec<Arc<Check>>>,
}

impl Rulebook {
    pub(crate) fn new(defects: &DefectSet) -> Rulebook {
        let without = defects.iter().filter_map(|entry| entry.strip_prefix(WITHOUT));
        Rulebook {
            only_warns: defects.contains(ONLY_WARN),
            without: without.map(String::from).collect(),
            ..Rulebook::default()
        }
    }

    pub(crate) fn add(&mut self, mocks: &Mocks) {
        for (name, entry) in mocks.named_rules() {
            self.switched.insert(name.clone(), !matches!(entry, OnOr::On(false)));
            if let OnOr::Given(rule) = entry {
                self.own.insert(name.clone(), Check::all_of(name, rule.clone(), RuleOrigin::Mocks));
            }
        }
    }

    /// Whether no rule can hold, given whether the built-in ones are on.
    pub(crate) fn is_empty(&self, has_builtins: bool) -> bool {
        !has_builtins && !self.switched.values().any(|is_on| *is_on)
    }

    /// Whether the rule is switched off by its name.
    pub(crate) fn is_off(&self, name: &str) -> bool {
        self.without.contains(name) || self.switched.get(name) == Some(&false)
    }

    /// The checks that may concern the types of `namespace`: ARM's, the mocks' own, the provider's.
    ///
    /// The two flags say which built-in rules are on, unless they are switched by name.
    pub(crate) fn checks(
        &self,
        namespace: &str,
        has_front_door: bool,
        has_provider: bool,
    ) -> Vec<Arc<Check>> {
        let builtin = |file: Option<&'static BuiltinRules>, is_on: bool| {
            let checks = file.filter(|_| !self.is_empty(is_on)).map_or(&[][..], |it| it.checks());
            checks.iter().filter(move |check| {
                !self.own.contains_key(check.name())
                    && (is_on || self.switched.contains_key(check.name()))
            })
        };
        let all = builtin(Some(BuiltinRules::front_door()), has_front_door)
            .chain(self.own.values().flatten())
            .chain(builtin(BuiltinRules::of_provider(namespace), has_provider));
        all.filter(|check| !self.is_off(check.name())).cloned().collect()
    }
}
