//! The `types` section: what a provider does for every resource of one type.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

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
    /// The paths of fields that are never read back.
    pub(crate) write_only: Vec<FieldPath>,
    /// The answers to actions such as `listKeys`, by name.
    pub(crate) actions: IndexMap<String, Derived>,
    /// Patterns for the names that exist unwritten, as long as the parent does: `default`.
    pub(crate) implied: Vec<String>,
    /// The path of the parent's array that also holds these children: `properties.subnets`.
    pub(crate) inline: Option<FieldPath>,
    /// The path of a principal's id, which a write refuses until that principal has replicated.
    pub(crate) principal: Option<FieldPath>,
}
