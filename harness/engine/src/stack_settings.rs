//! The settings of a deployment stack, in ARM's spelling.

use armrepro_arm::Scope;
use armrepro_arm::name::same;
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

/// A deployment stack, as one request states it.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// Its name.
    pub name: String,
    /// Where it is kept, which may lie above the scope that it deploys to.
    pub scope: Scope,
    /// What becomes of the resources that it stops managing in this request.
    pub action_on_unmanage: ActionOnUnmanage,
    /// What others may not do to its resources.
    pub deny_settings: DenySettings,
}

impl Stack {
    /// The type of a stack.
    pub const TYPE: &str = "Microsoft.Resources/deploymentStacks";

    /// Its resource id.
    pub fn id(&self) -> String {
        format!("{}/providers/{}/{}", self.scope, Stack::TYPE, self.name)
    }
}

/// What becomes of each kind of resource that a stack stops managing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct ActionOnUnmanage {
    #[serde(deserialize_with = "any_case")]
    pub resources: Unmanage,
    #[serde(deserialize_with = "any_case")]
    pub resource_groups: Unmanage,
    #[serde(deserialize_with = "any_case")]
    pub management_groups: Unmanage,
    #[serde(deserialize_with = "any_case")]
    pub resources_without_delete_support: WithoutDeleteSupport,
}

/// What becomes of a resource that a stack stops managing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Unmanage {
    /// It stays.
    #[default]
    Detach,
    /// It is deleted.
    Delete,
}

/// What becomes of a resource whose provider has no `DELETE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WithoutDeleteSupport {
    /// The stack fails, and goes on managing it.
    #[default]
    Fail,
    /// It is detached.
    Detach,
}

impl ActionOnUnmanage {
    /// Reads ARM's object, or one of the words that the Azure CLI has for it.
    pub fn read(json: &Json) -> Result<ActionOnUnmanage, String> {
        use Unmanage::{Delete, Detach};
        let (resources, groups) = match json.as_str() {
            Some(word) if same(word, "detachAll") => (Detach, Detach),
            Some(word) if same(word, "deleteResources") => (Delete, Detach),
            Some(word) if same(word, "deleteAll") => (Delete, Delete),
            Some(_) => {
                return Err("give detachAll, deleteResources, deleteAll or an object".into());
            }
            None => {
                return ActionOnUnmanage::deserialize(json).map_err(|it| it.to_string())?.check();
            }
        };
        Ok(ActionOnUnmanage {
            resources,
            resource_groups: groups,
            management_groups: groups,
            ..ActionOnUnmanage::default()
        })
    }

    fn check(self) -> Result<ActionOnUnmanage, String> {
        if (self.resources, self.resource_groups) == (Unmanage::Detach, Unmanage::Delete) {
            return Err("resource groups can be deleted only together with resources".into());
        }
        Ok(self)
    }
}

/// What others may not do to a stack's resources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DenySettings {
    /// What is denied.
    #[serde(deserialize_with = "any_case")]
    pub mode: DenyMode,
    /// Whether it is denied on all that lies beneath a managed resource too.
    pub apply_to_child_scopes: bool,
    /// The object ids of those who may still do it.
    pub excluded_principals: Vec<String>,
    /// The actions that stay allowed, such as `Microsoft.Storage/storageAccounts/listKeys/action`.
    pub excluded_actions: Vec<String>,
}

/// The modes of [`DenySettings`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DenyMode {
    /// Nothing.
    #[default]
    None,
    /// Deletions.
    DenyDelete,
    /// Everything but reads.
    DenyWriteAndDelete,
}

/// ARM takes `Delete` for `delete`, and answers with either.
fn any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    let mut word = String::deserialize(from)?;
    word.get_mut(..1).map(str::make_ascii_lowercase);
    T::deserialize(word.into_deserializer())
        .map_err(|it: serde::de::value::Error| Error::custom(it))
}
