//! One check of a rule, ready to be applied.

use std::sync::Arc;

use armrepro_arm::RuleInfo;
use armrepro_arm::name::{fold, same};

use crate::format::Rule;
use crate::pattern::wildcard_match;

#[derive(Debug)]
pub(crate) struct Check {
    /// Its rule. An entry of a mocks file's `preflight` has no name.
    pub(crate) info: Option<RuleInfo>,
    pub(crate) rule: Rule,
    pub(crate) is_builtin: bool,
}

/// Where a rule stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RuleOrigin {
    FrontDoor,
    Provider,
    Mocks,
}

impl Check {
    /// The checks of the rule `name`.
    pub(super) fn all_of(name: &str, rule: Rule, origin: RuleOrigin) -> Vec<Arc<Check>> {
        let info = RuleInfo {
            name: name.into(),
            summary: rule.summary.clone().unwrap_or_default(),
            link: rule.link.clone(),
            is_front_door: origin == RuleOrigin::FrontDoor,
        };
        let is_builtin = origin != RuleOrigin::Mocks;
        let check = |rule| Arc::new(Check { info: Some(info.clone()), rule, is_builtin });
        rule.flattened().into_iter().map(check).collect()
    }

    pub(crate) fn name(&self) -> &str {
        self.info.as_ref().map_or("", |info| &info.name)
    }

    pub(crate) fn is_front_door(&self) -> bool {
        self.info.as_ref().is_some_and(|info| info.is_front_door)
    }

    /// Whether one of `patterns`, which are a rule's `type`, names this type.
    pub(crate) fn fits(patterns: &[String], resource_type: &str) -> bool {
        patterns.iter().any(|pattern| match pattern.contains('*') {
            true => pattern == "*" || wildcard_match(&fold(pattern), &fold(resource_type)),
            false => same(pattern, resource_type),
        })
    }
}
