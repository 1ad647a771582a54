//! The mocks file. The comments on its types are the descriptions in its JSON Schema.

mod check;
pub(crate) mod collections;
pub(crate) mod delay;
mod deployer;
mod derived;
mod error_text;
mod path;
mod provider_rule;
mod rule_check;
mod rules;
mod scalars;
mod stand_in;

use std::sync::Arc;

use armrepro_arm::DefectInfo;
pub use check::Invalid;
pub(crate) use deployer::Deployer;
pub(crate) use derived::Placeholders;
pub(crate) use error_text::ErrorText;
use indexmap::IndexMap;
pub(crate) use path::FieldPath;
use provider_rule::RuleSection;
pub(crate) use provider_rule::{Expect, Immutable, KeyPart, OnOr, Registry, Rule, RulePhase, Side};
pub(crate) use rules::{Defect, Poll, PreflightRule, Reply, Write};
use scalars::{Seconds, Version};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;
pub(crate) use stand_in::{StandIn, WhatIfNoise};

use crate::merge::Object;

/// A mocks file: what exists in the stand-in Azure and Graph, and how they answer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a mocks object")]
pub struct Mocks {
    /// The JSON Schema that editors check this file against.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The version of this format. That of a case's `case.json` decides what the file means.
    #[serde(rename = "version")]
    _version: Option<Version>,
    /// The stand-ins beneath this file: built-in names such as `Microsoft.App`, or paths of other
    /// mocks files. Absent means every built-in one, and `[]` none.
    #[serde(rename = "use")]
    uses: Option<Vec<String>>,
    /// What exists beforehand, by id or short id. In a step, a body is merged over the resource
    /// and null deletes it.
    pub(crate) resources: IndexMap<String, Option<Object>>,
    /// Fields that are merged into a resource or a Graph object when it is written, by id pattern.
    pub(crate) computed: Keyed<Object>,
    /// The answers to POST actions, by a pattern such as `<id>/listKeys`.
    pub(crate) actions: Keyed<Json>,
    /// The values of Key Vault parameter references, by `<vault id>/secrets/<name>`.
    pub(crate) secrets: Keyed<String>,
    /// Further texts that are secret, and are masked wherever they stand.
    masked: Vec<String>,
    /// Linked templates and parameters files, by address.
    pub(crate) links: Keyed<Json>,
    /// The directory's objects, by collection: `groups`, `applications`, `servicePrincipals`,
    /// `users`, `applications/federatedIdentityCredentials`, `oauth2PermissionGrants` or
    /// `appRoleAssignedTo`.
    pub(crate) graph: IndexMap<String, Vec<Object>>,
    /// Scripted answers. The first that matches a call overrides everything else. In a step, `[]`
    /// or null drops all earlier replies.
    pub(crate) replies: Section<Vec<Arc<Reply>>>,
    /// What providers refuse at preflight. In a step, `[]` or null drops earlier files' rules.
    pub(crate) preflight: Section<Vec<PreflightRule>>,
    /// Wrong behaviours, by name, that replies, preflight rules and writes can depend on.
    defects: IndexMap<String, Defect>,
    /// Stand-ins by resource type, such as `Microsoft.Storage/storageAccounts`.
    pub(crate) types: IndexMap<String, StandIn>,
    /// How long writes take and how they end, by id pattern.
    pub(crate) writes: Keyed<Write>,
    /// How late reads are, by a pattern for the id or for `<id>/<action>`.
    pub(crate) reads: Keyed<delay::LateRead>,
    /// The `resourceTypes` of a namespace, as `providers()` and `pickZones()` read them.
    pub(crate) providers: IndexMap<String, Vec<Object>>,
    /// The virtual seconds until a new Graph object or managed identity can be found.
    pub(crate) replication_delay: Option<Seconds>,
    /// The object id of the signed-in user, whom Graph makes an owner of each new group.
    pub(crate) caller: Option<String>,
    /// Who deploys, and in which tenant. The default is a user.
    pub(crate) deployer: Option<Deployer>,
    /// False switches off the built-in provider rules. An object switches rules by name, and adds new ones.
    pub(crate) rules: Option<RuleSection>,
    /// Only [`Mocks::version_1`] has it.
    #[serde(skip)]
    pub(crate) is_version_1: bool,
    /// False switches off the fields and warnings that come from the catalogue of types.
    pub(crate) catalogue: Option<bool>,
}

impl Mocks {
    /// What lies beneath the files of a version 1 case: no provider rules, and no catalogue.
    pub fn version_1() -> Mocks {
        Mocks {
            rules: Some(OnOr::On(false)),
            catalogue: Some(false),
            is_version_1: true,
            ..Mocks::default()
        }
    }

    /// The entries of `rules`, if that is an object.
    pub(crate) fn named_rules(&self) -> impl Iterator<Item = (&String, &OnOr<Rule>)> {
        let named = if let Some(OnOr::Given(named)) = &self.rules { Some(named) } else { None };
        named.into_iter().flatten()
    }

    /// The entries of `use`, if the file has that key.
    pub fn uses(&self) -> Option<&[String]> {
        self.uses.as_deref()
    }

    /// The Key Vault secrets, the answers to `list*()` calls and the other secrets that this file gives.
    pub fn secret_values(&self) -> impl Iterator<Item = Json> {
        let secrets = self.secrets.iter().filter_map(|(_, value)| value.as_deref().map(Json::from));
        let lists = self.actions.iter().filter(|(id, _)| id.to_ascii_lowercase().contains("/list"));
        let masked = self.masked.iter().map(|text| Json::from(&**text));
        secrets.chain(lists.filter_map(|(_, answer)| answer.clone())).chain(masked)
    }

    /// The defects that this file declares.
    pub fn defects(&self) -> Vec<DefectInfo> {
        self.defects.iter().map(|(name, defect)| defect.info(name)).collect()
    }
}

/// A section of entries by key, in which null removes the entry that a lower file gave.
pub(crate) type Keyed<T> = Section<IndexMap<String, Option<T>>>;

/// A part of the file that null empties.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(from = "Option<T>", bound(deserialize = "T: Deserialize<'de>"))]
#[schemars(inline)]
pub(crate) enum Section<T> {
    #[default]
    Absent,
    Null,
    Given(T),
}

impl<T> From<Option<T>> for Section<T> {
    fn from(content: Option<T>) -> Section<T> {
        content.map_or(Section::Null, Section::Given)
    }
}

impl<T> Section<T> {
    fn content(&self) -> Option<&T> {
        if let Section::Given(content) = self { Some(content) } else { None }
    }
}

impl<T> Keyed<T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Option<T>)> {
        self.content().into_iter().flatten()
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Section::Null)
    }
}

impl<T> Section<Vec<T>> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.content().into_iter().flatten()
    }

    /// Whether the file says that there are none, as opposed to saying nothing.
    pub(crate) fn is_emptied(&self) -> bool {
        !matches!(self, Section::Absent) && self.iter().next().is_none()
    }
}
