//! Who deploys, and in which tenant.

use armrepro_arm::{DEPLOYER, TENANT};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The user or service principal that deploys, as `deployer()` gives it.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a deployer")]
pub(crate) struct Deployer {
    /// Its object id.
    #[serde(default = "default_object_id")]
    pub(crate) object_id: String,
    /// The tenant, which `tenant()`, `subscription()` and managed identities give too.
    #[serde(default = "default_tenant_id")]
    pub(crate) tenant_id: String,
    /// A user's sign-in name. Without it, a service principal deploys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) user_principal_name: Option<String>,
}

/// A user, since a template that reads a user's name deploys for some people.
impl Default for Deployer {
    fn default() -> Deployer {
        Deployer {
            object_id: default_object_id(),
            tenant_id: default_tenant_id(),
            user_principal_name: Some("deployer@example.com".into()),
        }
    }
}

fn default_object_id() -> String {
    DEPLOYER.into()
}

fn default_tenant_id() -> String {
    TENANT.into()
}
