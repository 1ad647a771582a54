//! Graph's seven types: their keys, their fields and the rules that one object alone can break.

use serde_json::Value as Json;

use super::errors::GraphError;
pub(super) use crate::format::collections::{
    APPLICATIONS, CREDENTIALS, GRANTS, GROUPS, ROLE_ASSIGNMENTS, SERVICE_PRINCIPALS, USERS,
};
use crate::merge::Object;

#[derive(Debug)]
pub(super) struct GraphType {
    /// The type without `Microsoft.Graph/`.
    pub(super) name: &'static str,
    keys: &'static [&'static str],
    /// A further part of the key, in the objects that have it.
    optional_key: Option<&'static str>,
    /// What a new object needs besides its keys.
    required: &'static [&'static str],
    /// What only Graph sets, besides `id` and `deletedDateTime`.
    read_only: &'static [&'static str],
    /// The fields that link to other objects.
    pub(super) links: &'static [&'static str],
    pub(super) principal_type: Option<&'static str>,
}

static KINDS: [GraphType; 7] = [
    GraphType {
        name: GROUPS,
        keys: &["uniqueName"],
        optional_key: None,
        required: &["displayName", "mailEnabled", "mailNickname", "securityEnabled"],
        read_only: &[
            "createdDateTime",
            "expirationDateTime",
            "renewedDateTime",
            "mail",
            "proxyAddresses",
            "securityIdentifier",
            "onPremisesDomainName",
            "onPremisesLastSyncDateTime",
            "onPremisesNetBiosName",
            "onPremisesProvisioningErrors",
            "onPremisesSamAccountName",
            "onPremisesSecurityIdentifier",
            "onPremisesSyncEnabled",
        ],
        links: &["members", "owners"],
        principal_type: Some("Group"),
    },
    GraphType {
        name: APPLICATIONS,
        keys: &["uniqueName"],
        optional_key: None,
        required: &["displayName"],
        read_only: &[
            "appId",
            "applicationTemplateId",
            "certification",
            "createdDateTime",
            "publisherDomain",
        ],
        links: &["owners"],
        principal_type: None,
    },
    GraphType {
        name: SERVICE_PRINCIPALS,
        keys: &["appId"],
        optional_key: None,
        required: &[],
        read_only: &[
            "appOwnerOrganizationId",
            "applicationTemplateId",
            "signInAudience",
            "resourceSpecificApplicationPermissions",
        ],
        links: &["owners"],
        principal_type: Some("ServicePrincipal"),
    },
    GraphType {
        name: CREDENTIALS,
        keys: &["name"],
        optional_key: None,
        required: &["audiences", "issuer", "subject"],
        read_only: &[],
        links: &[],
        principal_type: None,
    },
    GraphType {
        name: GRANTS,
        keys: &["clientId", "consentType", "resourceId"],
        optional_key: None,
        required: &[],
        read_only: &[],
        links: &[],
        principal_type: None,
    },
    GraphType {
        name: ROLE_ASSIGNMENTS,
        keys: &["resourceId", "appRoleId", "principalId"],
        optional_key: None,
        required: &[],
        read_only: &["createdDateTime", "principalDisplayName", "principalType"],
        links: &[],
        principal_type: None,
    },
    GraphType {
        name: USERS,
        keys: &["userPrincipalName"],
        optional_key: None,
        required: &[],
        read_only: &[
            "businessPhones",
            "displayName",
            "givenName",
            "jobTitle",
            "mail",
            "mobilePhone",
            "officeLocation",
            "preferredLanguage",
            "surname",
        ],
        links: &[],
        principal_type: Some("User"),
    },
];

/// Each user's consent is a grant of its own. Version 1 cases know grants by the shorter key.
static GRANTS_BY_USER: GraphType = GraphType { optional_key: Some("principalId"), ..KINDS[4] };

impl GraphType {
    pub(super) fn named(name: &str, has_catalogue: bool) -> Option<&'static GraphType> {
        let newer = Some(&GRANTS_BY_USER).filter(|_| has_catalogue);
        newer.into_iter().chain(&KINDS).find(|kind| kind.name.eq_ignore_ascii_case(name))
    }

    /// The values of the key fields, joined by slashes, if the object has them all.
    pub(super) fn key(&self, object: &Object) -> Option<String> {
        self.require_key(object).ok()
    }

    pub(super) fn require_key(&self, object: &Object) -> Result<String, GraphError> {
        let parts = self.keys.iter().map(|field| {
            let part = object.get(*field).and_then(Json::as_str);
            part.filter(|part| !part.is_empty()).ok_or_else(|| self.missing(field))
        });
        let further = self.optional_key.and_then(|field| object.get(field)?.as_str());
        let parts = parts.chain(further.filter(|part| !part.is_empty()).map(Ok));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.join("/"))
    }

    pub(super) fn read_only(&self) -> impl Iterator<Item = &'static str> {
        ["id", "deletedDateTime"].into_iter().chain(self.read_only.iter().copied())
    }

    /// Checks the body of a write. An update may leave out what the object already has.
    pub(super) fn check(&self, body: &Object, is_new: bool) -> Result<(), GraphError> {
        let broken = |rule: &str| Err(GraphError::Broken(rule.into()));
        let field = |name: &str| body.get(name).filter(|value| !value.is_null());
        let text = |name: &str| field(name).and_then(Json::as_str).unwrap_or_default();
        let count = |name: &str| field(name).and_then(Json::as_array).map(Vec::len);
        if self.name == USERS {
            return broken("Microsoft.Graph/users can only be declared as existing");
        }
        if let Some(name) = self.required.iter().find(|name| is_new && field(name).is_none()) {
            return Err(self.missing(name));
        }
        if let Some(name) = self.read_only().find(|name| field(name).is_some()) {
            return broken(&format!("The property '{name}' is read-only"));
        }
        let is_barred = |letter: char| !letter.is_ascii() || " @()\\[]\";:<>,".contains(letter);
        let nickname = text("mailNickname");
        match self.name {
            GROUPS if text("displayName").chars().count() > 256 => {
                broken("The property 'displayName' has more than 256 characters")
            }
            GROUPS if nickname.len() > 64 || nickname.contains(is_barred) => broken(
                "The property 'mailNickname' may have 64 ASCII characters, with no space and none \
                 of @()\\[]\";:<>,",
            ),
            GROUPS if field("isAssignableToRole") == Some(&Json::Bool(true)) => {
                broken("A group with 'isAssignableToRole' cannot be deployed")
            }
            APPLICATIONS | SERVICE_PRINCIPALS if count("passwordCredentials") > Some(0) => {
                broken("The property 'passwordCredentials' cannot be deployed")
            }
            CREDENTIALS if count("audiences").is_some_and(|count| count != 1) => {
                broken("The property 'audiences' must have exactly one value")
            }
            _ => Ok(()),
        }
    }

    fn missing(&self, field: &str) -> GraphError {
        GraphError::Broken(format!(
            "The property '{field}' is required for Microsoft.Graph/{}",
            self.name
        ))
    }
}
