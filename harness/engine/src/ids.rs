//! Resource ids: building them from a type and a name, and taking them apart.

use crate::Scope;
use crate::value::same;

pub(crate) const DEPLOYMENTS: &str = "Microsoft.Resources/deployments";
pub(crate) const RESOURCE_GROUPS: &str = "Microsoft.Resources/resourceGroups";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResourceId {
    pub(crate) scope: Scope,
    /// `Namespace/type/name…`, with a further `/providers/` for each resource that it extends.
    pub(crate) short: String,
}

impl ResourceId {
    /// The id of the resource of this type and name, which extends `extended` if that is given.
    pub(crate) fn new(scope: Scope, extended: Option<&str>, kind: &str, name: &str) -> ResourceId {
        let mut short = extended.map(|owner| format!("{owner}/providers/")).unwrap_or_default();
        let mut types = segments(kind);
        short.push_str(types.next().unwrap_or_default());
        for (kind, name) in types.zip(segments(name)) {
            short.extend(["/", kind, "/", name]);
        }
        ResourceId { scope, short }
    }

    /// Reads a full id. A management group's resources count as extensions of it, in the tenant.
    pub(crate) fn parse(text: &str) -> Option<ResourceId> {
        let parts: Vec<&str> = segments(text).collect();
        let (scope, rest) = match parts[..] {
            [a, id, b, group] if same(a, "subscriptions") && same(b, "resourceGroups") => {
                return Some(ResourceId::new(
                    Scope::Subscription(id.into()),
                    None,
                    RESOURCE_GROUPS,
                    group,
                ));
            }
            [a, id, b, group, ..] if same(a, "subscriptions") && same(b, "resourceGroups") => {
                (Scope::ResourceGroup(id.into(), group.into()), &parts[4..])
            }
            [a, id, ..] if same(a, "subscriptions") => {
                (Scope::Subscription(id.into()), &parts[2..])
            }
            _ => (Scope::Tenant, &parts[..]),
        };
        let well_formed = rest.len() >= 4 && rest.len() % 2 == 0 && same(rest[0], "providers");
        well_formed.then(|| ResourceId { scope, short: rest[1..].join("/") })
    }

    pub(crate) fn full(&self) -> String {
        match (&self.scope, self.group_name()) {
            (Scope::Subscription(id), Some(group)) => {
                format!("/subscriptions/{id}/resourceGroups/{group}")
            }
            _ => format!("{}/providers/{}", self.scope, self.short),
        }
    }

    /// The id of the resource that this one extends, if any, and its own part.
    pub(crate) fn split(&self) -> (&str, &str) {
        let at = self.short.to_ascii_lowercase().rfind("/providers/");
        at.map_or(("", &self.short), |at| {
            (&self.short[..at], &self.short[at + "/providers/".len()..])
        })
    }

    pub(crate) fn kind(&self) -> String {
        let types =
            segments(self.split().1).enumerate().filter(|(index, _)| *index == 0 || index % 2 == 1);
        types.map(|(_, segment)| segment).collect::<Vec<_>>().join("/")
    }

    /// Whether ARM has it in its own records, and asks no provider.
    pub(crate) fn is_arms_own(&self) -> bool {
        let kind = self.kind();
        [DEPLOYMENTS, RESOURCE_GROUPS, "Microsoft.Management/managementGroups"]
            .iter()
            .any(|own| same(own, &kind))
    }

    /// The resource that this one is a child of.
    pub(crate) fn parent(&self) -> Option<ResourceId> {
        let parent =
            self.short.rsplitn(3, '/').nth(2).filter(|_| segments(self.split().1).count() > 3)?;
        Some(ResourceId { scope: self.scope.clone(), short: parent.into() })
    }

    /// The name, if this is the id of a resource group.
    fn group_name(&self) -> Option<&str> {
        let (kind, name) = self.short.rsplit_once('/')?;
        same(kind, RESOURCE_GROUPS).then_some(name)
    }
}

/// The parts between slashes. ARM drops the empty ones.
pub(crate) fn segments(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split('/').filter(|segment| !segment.is_empty())
}

pub(crate) fn deployment_id(scope: &Scope, name: &str) -> String {
    format!("{scope}/providers/{DEPLOYMENTS}/{name}")
}
