//! The built-in rules. Each namespace has a file in `rules/`, parsed when a run first touches it.
//!
//! To add a namespace, write the file and name it in the list below.

use std::sync::{Arc, OnceLock};

use armrepro_arm::name::same;
use armrepro_arm::resource_type;
use indexmap::IndexMap;
use serde::Deserialize;

use super::check::{Check, RuleOrigin};
use crate::format::Rule;

/// The file whose rules ARM applies to every type, before any provider is asked.
const FRONT_DOOR: &str = "Microsoft.Resources";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct RuleFile {
    /// The inline children that outlive a write of their parent that leaves their array out, each
    /// with the first API version in which they do.
    #[serde(default)]
    kept_when_omitted: IndexMap<String, String>,
    /// The keys that each rule has unless it gives them itself.
    #[serde(default)]
    defaults: Rule,
    rules: IndexMap<String, Rule>,
}

pub(super) struct BuiltinRules {
    pub(super) namespace: &'static str,
    text: &'static str,
    parsed: OnceLock<ParsedRules>,
}

struct ParsedRules {
    kept_when_omitted: IndexMap<String, String>,
    checks: Vec<Arc<Check>>,
}

macro_rules! files {
    ($($name:literal,)*) => {
        pub(super) static FILES: [BuiltinRules; [$($name),*].len()] = [$(BuiltinRules {
            namespace: $name,
            text: include_str!(concat!("../../rules/", $name, ".json")),
            parsed: OnceLock::new(),
        }),*];
    };
}

files! {
    "Microsoft.Resources",
    "Microsoft.App",
    "Microsoft.Authorization",
    "Microsoft.CognitiveServices",
    "Microsoft.Compute",
    "Microsoft.ContainerRegistry",
    "Microsoft.ContainerService",
    "Microsoft.DBforPostgreSQL",
    "Microsoft.DocumentDB",
    "Microsoft.EventHub",
    "Microsoft.Insights",
    "Microsoft.KeyVault",
    "Microsoft.ManagedIdentity",
    "Microsoft.Network",
    "Microsoft.OperationalInsights",
    "Microsoft.ServiceBus",
    "Microsoft.Sql",
    "Microsoft.Storage",
    "Microsoft.Web",
}

impl RuleFile {
    /// Each rule with its name, and with the file's defaults.
    pub(super) fn into_rules(self) -> impl Iterator<Item = (String, Rule)> {
        self.rules.into_iter().map(move |(name, rule)| (name, rule.within(&self.defaults)))
    }
}

impl BuiltinRules {
    pub(super) fn front_door() -> &'static BuiltinRules {
        &FILES[0]
    }

    pub(super) fn of_provider(namespace: &str) -> Option<&'static BuiltinRules> {
        FILES[1..].iter().find(|file| same(file.namespace, namespace))
    }

    pub(super) fn read(&self) -> RuleFile {
        let unreadable = |error| panic!("rules/{}.json: {error}", self.namespace);
        serde_json::from_str(self.text).unwrap_or_else(unreadable)
    }

    pub(super) fn checks(&self) -> &[Arc<Check>] {
        &self.parsed().checks
    }

    fn parsed(&self) -> &ParsedRules {
        self.parsed.get_or_init(|| {
            let mut file = self.read();
            let kept_when_omitted = std::mem::take(&mut file.kept_when_omitted);
            let origin = if self.namespace == FRONT_DOOR {
                RuleOrigin::FrontDoor
            } else {
                RuleOrigin::Provider
            };
            let checks = file.into_rules().flat_map(|(name, it)| Check::all_of(&name, it, origin));
            ParsedRules { kept_when_omitted, checks: checks.collect() }
        })
    }
}

/// The name of every built-in rule. This parses all the files.
pub fn builtin_rule_names() -> Vec<&'static str> {
    let mut names: Vec<_> =
        FILES.iter().flat_map(BuiltinRules::checks).map(|it| it.name()).collect();
    names.dedup();
    names
}

/// Whether children of this type outlive a write of their parent, at `version`, that omits them.
pub(crate) fn keeps_omitted(child_type: &str, version: &str) -> bool {
    let file = BuiltinRules::of_provider(resource_type::namespace(child_type));
    let mut kept = file.into_iter().flat_map(|file| &file.parsed().kept_when_omitted);
    kept.any(|(name, since)| same(name, child_type) && resource_type::is_at_least(version, since))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_built_in_rule_is_whole() {
        for (name, rule) in FILES.iter().flat_map(|file| file.read().into_rules()) {
            assert_eq!(rule.check(), Ok(()), "{name}");
            assert!(rule.summary.is_some() && rule.evidence.is_some(), "{name}");
            assert!(
                rule.link.is_some() || rule.note.is_some(),
                "{name} does not say what it rests on"
            );
        }
        let names = builtin_rule_names();
        assert_eq!(names.len(), BTreeSet::from_iter(&names).len());
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
        assert_eq!(folder.count(), FILES.len());
    }
}
