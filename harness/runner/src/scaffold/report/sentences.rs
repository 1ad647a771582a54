//! ARM's well-known sentences, which people quote without their codes.

use std::sync::LazyLock;

use regex_lite::Regex;

/// How each sentence opens, and the code that it comes with. An empty code is one of several.
const SENTENCES: &[(&str, &str)] = &[
    (
        r"Deployment template (validation|parse|language expression evaluation) failed:",
        "InvalidTemplate",
    ),
    (r"Unable to (process|evaluate) template language|The language expression ", ""),
    (r"The template deployment failed because of policy violation", "InvalidTemplateDeployment"),
    (r"The template (deployment|resource|reference|output|variable|function|parameters?) '", ""),
    (r"The [Rr]esource '[^']+' (is not defined|under resource group|at line)", ""),
    (r"Circular dependency detected on resource", "InvalidTemplate"),
    (r"The provided value (for|'[^']*' for) the template parameter", "InvalidTemplate"),
    (r"No registered resource provider found for location", "NoRegisteredProviderFound"),
    (r"Resource group '[^']*' could not be found", "ResourceGroupNotFound"),
    (r"Unable to edit or replace deployment", "DeploymentActive"),
    (r"Deployment '[^']*' could not be found", "DeploymentNotFound"),
    (r"Invalid deployment location '", "InvalidDeploymentLocation"),
    (r"Invalid resource group location '", "InvalidResourceGroupLocation"),
    (
        r"The provided location '[^']*' is not available for resource type",
        "LocationNotAvailableForResourceType",
    ),
    (r"The location property is required for this definition", "LocationRequired"),
    (r"The resource type '?[\w/]*'? ?could not be found in the namespace", "InvalidResourceType"),
    (r"The resource namespace '[^']*' is invalid", "InvalidResourceNamespace"),
    (r"The api-version '[^']*' is invalid", "InvalidApiVersionParameter"),
    (r"The subscription is not registered to use namespace", "MissingSubscriptionRegistration"),
    (r"The subscription '[^']*' could not be found", "SubscriptionNotFound"),
    (r"The request content was invalid and could not be deserialized", "InvalidRequestContent"),
    (r"Could not find member '[^']*' on object of type", ""),
    (r"The request content size exceeds the maximum size", "RequestContentTooLarge"),
    (
        r"(Can ?not perform requested operation on nested resource|Failed to perform '\w+' on resource\(s\) of type)",
        "ParentResourceNotFound",
    ),
    (
        r"The client '[^']*' with object id '[^']*' does not have (authorization|permission)",
        "AuthorizationFailed",
    ),
    (r"Insufficient privileges to complete the operation", ""),
    (r"Resource '[^']*' was disallowed by policy", "RequestDisallowedByPolicy"),
    (
        r"The scope '[^']*' cannot perform \w+ operation because following scope\(s\) are locked",
        "ScopeLocked",
    ),
    (r"Operation could not be completed as it results in exceeding approved", "QuotaExceeded"),
    (r"The role assignment already exists", "RoleAssignmentExists"),
    (
        r"Tenant ID, application ID, principal ID, and scope are not allowed to be updated",
        "RoleAssignmentUpdateNotPermitted",
    ),
    (r"Principal \S+ does not exist in the directory", "PrincipalNotFound"),
    (r"The specified role definition with ID '[^']*' does not exist", "RoleDefinitionDoesNotExist"),
    (
        r"Another operation on this or dependent resource is in progress",
        "AnotherOperationInProgress",
    ),
    (r"Subnet \S+ is in use by", "InUseSubnetCannotBeDeleted"),
    (r"Resource \S+ referenced by resource \S+ was not found", "InvalidResourceReference"),
    (r"Property id '[^']*' at path '[^']*' is invalid", "LinkedInvalidPropertyId"),
    (r"The storage account named \S+ is already taken", "StorageAccountAlreadyTaken"),
    (r"\S+ is not a valid storage account name", "AccountNameInvalid"),
    (r"The secret of KeyVault parameter '[^']*' cannot be retrieved", ""),
    (r"Encountered (an )?internal server error", "InternalServerError"),
    (r"At least one resource deployment operation failed", "DeploymentFailed"),
];

/// Where the first of them starts in `text`, and its code. A sentence that names a cause goes first.
pub(super) fn find(text: &str) -> Option<(usize, &'static str)> {
    static ALL: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        SENTENCES
            .iter()
            .map(|(opening, _)| Regex::new(opening).expect("a valid constant"))
            .collect()
    });
    let found = ALL
        .iter()
        .zip(SENTENCES)
        .filter_map(|(it, (_, code))| Some((it.find(text)?.start(), *code)));
    found.min_by_key(|&(start, code)| (code == "DeploymentFailed", start))
}

/// The codes that they come with.
pub(super) fn codes() -> impl Iterator<Item = &'static str> {
    SENTENCES.iter().map(|(_, code)| *code)
}

/// What ARM says today in place of a sentence that it has dropped.
pub(super) fn successor(message: &str) -> Option<&'static str> {
    let is_about_segments = message.replace('\n', " ").contains("has incorrect segment lengths");
    is_about_segments.then_some("... name segment(s) separated by")
}
