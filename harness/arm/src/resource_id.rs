//! The id of a resource that a template declares or reads, with its scope kept apart.

use std::fmt;

use crate::id::{self, segments};
use crate::name::same;
use crate::resource_type::{DEPLOYMENTS, MANAGEMENT_GROUPS, RESOURCE_GROUPS};
use crate::scope::Scope;

/// A resource's scope and its id within that scope. It prints as the full id.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceId {
    /// Where it is deployed.
    pub scope: Scope,
    /// `Namespace/type/name…`, with a further `/providers/` for each resource that it extends.
    pub short: String,
}

impl ResourceId {
    /// The id of the resource of this type and name, which extends `extended` if that is given.
    pub fn new(
        scope: Scope,
        extended: Option<&str>,
        resource_type: &str,
        name: &str,
    ) -> ResourceId {
        let short = match extended {
            Some(owner) => id::compose(owner, resource_type, name),
            None => id::compose_short(resource_type, name),
        };
        ResourceId { scope, short }
    }

    /// Reads a full id. A management group's resources count as extensions of it, in the tenant.
    pub fn parse(text: &str) -> Option<ResourceId> {
        let parts: Vec<&str> = segments(text).collect();
        let (scope, rest) = match Scope::at_start_of(&parts) {
            (Scope::ResourceGroup(id, group), []) => {
                return Some(ResourceId::new(
                    Scope::Subscription(id),
                    None,
                    RESOURCE_GROUPS,
                    &group,
                ));
            }
            (Scope::ManagementGroup(_), _) => (Scope::Tenant, &parts[..]),
            other => other,
        };
        let well_formed = rest.len() >= 4 && rest.len() % 2 == 0 && same(rest[0], "providers");
        well_formed.then(|| ResourceId { scope, short: rest[1..].join("/") })
    }

    /// The short id of the resource that this one extends, which may be empty, and its own.
    pub fn split(&self) -> (&str, &str) {
        id::split(&self.short).unwrap_or(("", &self.short))
    }

    /// The type, such as `Microsoft.Web/sites/config`.
    pub fn resource_type(&self) -> String {
        id::type_of_short(self.split().1)
    }

    /// All segments of the name, such as `shop/web`.
    pub fn name(&self) -> String {
        segments(self.split().1).skip(2).step_by(2).collect::<Vec<_>>().join("/")
    }

    /// Whether ARM keeps this resource itself, and so asks no provider for it.
    pub fn is_kept_by_arm(&self) -> bool {
        let resource_type = self.resource_type();
        [DEPLOYMENTS, RESOURCE_GROUPS, MANAGEMENT_GROUPS]
            .iter()
            .any(|own| same(own, &resource_type))
    }

    /// The resource that this one is a child of.
    pub fn parent(&self) -> Option<ResourceId> {
        let is_child = segments(self.split().1).count() > 3;
        let short = id::split_last(id::split_last(&self.short).0).0;
        is_child.then(|| ResourceId { scope: self.scope.clone(), short: short.into() })
    }
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.scope, id::split_last(&self.short)) {
            (Scope::Subscription(_), (resource_type, name))
                if same(resource_type, RESOURCE_GROUPS) =>
            {
                write!(f, "{}/resourceGroups/{name}", self.scope)
            }
            _ => write!(f, "{}/providers/{}", self.scope, self.short),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_prints_as_it_was_read() {
        for text in [
            "/subscriptions/s/resourceGroups/g",
            "/subscriptions/s/resourceGroups/g/providers/A.B/c/d/providers/E.F/g/h",
            "/subscriptions/s/providers/A.B/c/d",
            "/providers/Microsoft.Management/managementGroups/m/providers/A.B/c/d",
        ] {
            assert_eq!(ResourceId::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_scope_or_a_type_is_no_resource() {
        for text in ["/subscriptions/s", "/subscriptions/s/providers/A.B/c", "a/b", ""] {
            assert_eq!(ResourceId::parse(text), None);
        }
    }
}
