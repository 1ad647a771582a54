//! Resource types, such as `Microsoft.Web/sites/config`, and their API versions.

use jiff::civil::Date;

/// The type of a deployment, and so of a module.
pub const DEPLOYMENTS: &str = "Microsoft.Resources/deployments";
/// The type of a resource group.
pub const RESOURCE_GROUPS: &str = "Microsoft.Resources/resourceGroups";
/// The type of a management group.
pub const MANAGEMENT_GROUPS: &str = "Microsoft.Management/managementGroups";
/// The namespace of Microsoft Graph's types, whose objects are not Azure resources.
pub const GRAPH: &str = "Microsoft.Graph";

/// The namespace and the rest: `Microsoft.Web` and `sites/config`.
pub fn split(resource_type: &str) -> (&str, &str) {
    resource_type.split_once('/').unwrap_or((resource_type, ""))
}

/// The provider's namespace, such as `Microsoft.Web`.
pub fn namespace(resource_type: &str) -> &str {
    split(resource_type).0
}

/// `Microsoft.Graph/groups` for `Microsoft.Graph/groups@v1.0`.
pub fn without_version(resource_type: &str) -> &str {
    resource_type.split_once('@').map_or(resource_type, |(plain, _)| plain)
}

/// The date that `api_version` starts with, if it starts with one.
pub fn date_of(api_version: &str) -> Option<Date> {
    api_version.get(..10)?.parse().ok()
}

/// Whether `api_version` is `earliest` or a later one.
///
/// Versions start with a date, so they sort as text. A preview counts as its day's release.
pub fn is_at_least(api_version: &str, earliest: &str) -> bool {
    api_version >= earliest
}
