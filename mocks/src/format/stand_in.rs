//! The `types` section: what a provider does for every resource of one type.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::derived::Derived;
use super::path::FieldPath;

/// The stand-in for one resource type. Its values may hold placeholders such as `${name}`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a stand-in")]
pub(crate) struct StandIn {
    /// The fields that the provider sets, by path. Each is set wherever its parent object exists.
    pub(crate) read_only: IndexMap<FieldPath, Derived>,
    /// The values of fields that a write leaves out, by path.
    pub(crate) defaults: IndexMap<FieldPath, Derived>,
    /// Objects that lie beneath what a write gives, by path. Unlike `defaults`, they fill its gaps
    /// key by key, at any depth.
    pub(crate) fills: IndexMap<FieldPath, Derived>,
    /// The ids of other resources, by a name through which `${value:NAME.PATH}` quotes their fields.
    pub(crate) related: IndexMap<String, Derived>,
    /// Values that `${value:NAME}` quotes. Each can quote those before it.
    pub(crate) variables: IndexMap<String, Derived>,
    /// The paths of fields that are never read back.
    pub(crate) write_only: Vec<FieldPath>,
    /// The paths of read-only fields that the provider does not give, so that the catalogue makes none up.
    pub(crate) absent: Vec<FieldPath>,
    /// The answers to actions such as `listKeys`, by name.
    pub(crate) actions: IndexMap<String, Derived>,
    /// Patterns for the names that exist unwritten, as long as the parent does: `default`.
    pub(crate) implied: Vec<String>,
    /// The path of the parent's array that also holds these children: `properties.subnets`.
    pub(crate) inline: Option<FieldPath>,
    /// The path of a principal's id, which a write refuses until that principal has replicated.
    pub(crate) principal: Option<FieldPath>,
    /// The changes that what-if reports for an existing resource, though none would happen.
    pub(crate) what_if: Vec<WhatIfNoise>,
}

impl StandIn {
    /// The path of every field that one of its values quotes.
    pub(crate) fn quoted(&self) -> Vec<&FieldPath> {
        let by_path =
            [&self.read_only, &self.defaults, &self.fills].into_iter().flat_map(IndexMap::values);
        let by_name =
            [&self.related, &self.variables, &self.actions].into_iter().flat_map(IndexMap::values);
        by_path.chain(by_name).flat_map(Derived::quoted).collect()
    }
}

/// One way in which what-if misjudges the resources of a type.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a kind of noise")]
#[schemars(rename = "Noise")]
pub(crate) struct WhatIfNoise {
    /// The defect that this depends on.
    pub(crate) defect: String,
    /// Fields that the provider filled in, and that what-if says will be deleted.
    #[serde(default)]
    pub(crate) shows: Vec<FieldPath>,
    /// Fields that what-if cannot read, and so says will be created.
    #[serde(default)]
    pub(crate) omits: Vec<FieldPath>,
    /// Values, by path, that what-if puts in its prediction where the template has none.
    #[serde(default)]
    pub(crate) assumes: IndexMap<FieldPath, Json>,
}
