//! The rules as people read them.

use armrepro_arm::{Evidence, resource_type};
use indexmap::IndexSet;
use serde::Serialize;

use super::builtin::FILES;
use crate::format::{Mocks, OnOr, Registry, Rule, RulePhase};

/// What there is to say of one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RuleSummary {
    /// The name by which it is switched off.
    pub name: String,
    /// The rule in one sentence.
    pub summary: String,
    /// The namespace of its provider. ARM's own rules have `Microsoft.Resources`.
    pub namespace: String,
    /// The resource types that it concerns. `*` is any text.
    pub types: Vec<String>,
    /// Its mechanisms, such as `name` and `unique`.
    pub kinds: Vec<&'static str>,
    /// When it is checked, such as `preflight` and `write`.
    pub phases: Vec<&'static str>,
    /// The codes of its errors. A rule that only warns has none.
    pub codes: Vec<String>,
    /// How we know of it.
    pub evidence: Evidence,
    /// What is weaker than `evidence` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The report or the document that it rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// Every built-in rule, ARM's first and then each provider's.
pub fn builtin_rules() -> Vec<RuleSummary> {
    let all = FILES.iter().flat_map(|file| {
        let rules = file.read().into_rules();
        rules.map(|(name, rule)| RuleSummary {
            namespace: file.namespace.into(),
            ..summary(&name, &rule)
        })
    });
    all.collect()
}

impl Mocks {
    /// The rules that this file declares.
    pub fn rules(&self) -> Vec<RuleSummary> {
        let declared = self.named_rules().filter_map(|(name, entry)| match entry {
            OnOr::Given(rule) => Some(summary(name, rule)),
            OnOr::On(_) => None,
        });
        declared.collect()
    }

    /// The names that this file switches on or off.
    pub fn switched_rules(&self) -> impl Iterator<Item = &str> {
        self.named_rules()
            .filter(|(_, entry)| matches!(entry, OnOr::On(_)))
            .map(|(name, _)| &**name)
    }
}

fn summary(name: &str, rule: &Rule) -> RuleSummary {
    let checks = rule.clone().flattened();
    let types = distinct(checks.iter().flat_map(|check| check.types.0.clone()));
    let code = |check: &Rule| Some(check.error.as_ref()?.0.get("code")?.as_str()?.to_owned());
    RuleSummary {
        name: name.into(),
        summary: rule.summary.clone().unwrap_or_default(),
        namespace: types.first().map_or("", |it| resource_type::namespace(it)).into(),
        types,
        kinds: distinct(checks.iter().map(kind)),
        phases: distinct(checks.iter().map(|check| phase(check.phase()))),
        codes: distinct(checks.iter().filter_map(code)),
        evidence: rule.evidence.unwrap_or(Evidence::Inferred),
        note: rule.note.clone(),
        link: rule.link.clone(),
    }
}

fn distinct<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<IndexSet<T>>().into_iter().collect()
}

fn kind(check: &Rule) -> &'static str {
    let is_of_name = check.path.0.iter().any(|field| field.text() == "name");
    match (check.registry, check.mechanisms().last().copied()) {
        (Some(Registry::Lock), _) => "lock",
        (Some(Registry::Policy), _) => "policy",
        (Some(Registry::Group | Registry::Parent | Registry::Role), _) => "reference",
        (Some(Registry::DeploymentActive), _) => "busy",
        (Some(Registry::DeploymentLocation), _) => "immutable",
        (Some(_), _) => "version-or-location",
        (None, Some("inUse")) => "in-use",
        (None, Some("softDelete")) => "soft-delete",
        (None, Some("disjoint")) => "unique",
        (None, None | Some("pattern" | "expect")) if is_of_name => "name",
        (None, None | Some("pattern" | "expect")) => "value",
        (None, Some(other)) => other,
    }
}

fn phase(phase: RulePhase) -> &'static str {
    match phase {
        RulePhase::Preflight | RulePhase::PreflightOnly => "preflight",
        RulePhase::Write => "write",
        RulePhase::Delete => "delete",
        RulePhase::Action => "action",
        RulePhase::Secret => "secret",
    }
}
