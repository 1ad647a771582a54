//! The names of Graph's collections, which are the keys of the `graph` section.

pub(crate) const GROUPS: &str = "groups";
pub(crate) const APPLICATIONS: &str = "applications";
pub(crate) const SERVICE_PRINCIPALS: &str = "servicePrincipals";
pub(crate) const CREDENTIALS: &str = "applications/federatedIdentityCredentials";
pub(crate) const GRANTS: &str = "oauth2PermissionGrants";
pub(crate) const ROLE_ASSIGNMENTS: &str = "appRoleAssignedTo";
pub(crate) const USERS: &str = "users";

pub(super) const ALL: [&str; 7] =
    [GROUPS, APPLICATIONS, SERVICE_PRINCIPALS, CREDENTIALS, GRANTS, ROLE_ASSIGNMENTS, USERS];
