//! The four places that a template can be deployed to.

use std::fmt;
use std::str::FromStr;

use crate::name::same;

/// The subscription of the default scope.
pub const SUBSCRIPTION: &str = "11111111-1111-1111-1111-111111111111";
/// The tenant, unless the mocks name another.
pub const TENANT: &str = "22222222-2222-2222-2222-222222222222";
/// The object id of whoever deploys, unless the mocks name another.
pub const DEPLOYER: &str = "33333333-3333-3333-3333-333333333333";
/// The location of the default resource group, and of a root deployment outside any group.
pub const DEFAULT_LOCATION: &str = "westeurope";
/// The id of the resource group that always exists.
pub const DEFAULT_SCOPE: &str =
    "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg";

/// A deployment scope. It prints as its id, which is empty for the tenant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The tenant, written `/`.
    Tenant,
    /// A management group, by name.
    ManagementGroup(String),
    /// A subscription, by id.
    Subscription(String),
    /// A resource group: its subscription and its name.
    ResourceGroup(String, String),
}

impl Scope {
    /// The default scope of the kind that a template with this `$schema` is written for.
    pub fn for_schema(schema: &str) -> Scope {
        let schema = schema.to_ascii_lowercase();
        if schema.contains("/subscriptiondeploymenttemplate") {
            Scope::Subscription(SUBSCRIPTION.into())
        } else if schema.contains("/managementgroupdeploymenttemplate") {
            Scope::ManagementGroup("mg".into())
        } else if schema.contains("/tenantdeploymenttemplate") {
            Scope::Tenant
        } else {
            Scope::default()
        }
    }

    /// The narrowest scope that the segments of an id start with, and the segments after it.
    pub fn at_start_of<'a, 's>(segments: &'a [&'s str]) -> (Scope, &'a [&'s str]) {
        match segments {
            [a, id, b, group, rest @ ..]
                if same(a, "subscriptions") && same(b, "resourceGroups") =>
            {
                (Scope::ResourceGroup((*id).into(), (*group).into()), rest)
            }
            [a, id, rest @ ..] if same(a, "subscriptions") => {
                (Scope::Subscription((*id).into()), rest)
            }
            [a, b, c, name, rest @ ..]
                if same(a, "providers")
                    && same(b, "Microsoft.Management")
                    && same(c, "managementGroups") =>
            {
                (Scope::ManagementGroup((*name).into()), rest)
            }
            _ => (Scope::Tenant, segments),
        }
    }

    /// The subscription that this scope is, or is in.
    pub fn subscription(&self) -> Option<&str> {
        match self {
            Scope::Subscription(id) | Scope::ResourceGroup(id, _) => Some(id),
            Scope::Tenant | Scope::ManagementGroup(_) => None,
        }
    }

    /// The name of the resource group, if this is one.
    pub fn resource_group(&self) -> Option<&str> {
        match self {
            Scope::ResourceGroup(_, name) => Some(name),
            _ => None,
        }
    }
}

impl Default for Scope {
    fn default() -> Scope {
        Scope::ResourceGroup(SUBSCRIPTION.into(), "rg".into())
    }
}

impl FromStr for Scope {
    type Err = String;

    fn from_str(id: &str) -> Result<Scope, String> {
        let segments: Vec<&str> = id.split('/').filter(|segment| !segment.is_empty()).collect();
        match Scope::at_start_of(&segments) {
            (scope, []) if !id.is_empty() => Ok(scope),
            _ => Err(format!(
                "'{id}' is not a scope: give /subscriptions/ID/resourceGroups/NAME, \
                 /subscriptions/ID, /providers/Microsoft.Management/managementGroups/NAME or /"
            )),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scope::Tenant => Ok(()),
            Scope::ManagementGroup(name) => {
                write!(f, "/providers/Microsoft.Management/managementGroups/{name}")
            }
            Scope::Subscription(id) => write!(f, "/subscriptions/{id}"),
            Scope::ResourceGroup(id, name) => {
                write!(f, "/subscriptions/{id}/resourceGroups/{name}")
            }
        }
    }
}
