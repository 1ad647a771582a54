//! Tells from a path what a request is about. Letter case and empty segments do not count.

use armrepro_arm::name::same;
use armrepro_arm::{Scope, id};
use percent_encoding::percent_decode_str;

const RESOURCES: &str = "Microsoft.Resources";

#[derive(Debug, PartialEq)]
pub(crate) enum Route {
    /// The addresses of the cloud.
    Metadata,
    /// The addresses for signing in.
    OpenIdConfiguration,
    Token,
    Subscriptions,
    /// Something that ARM's own records answer: tenants, a subscription, locations, providers.
    Fact,
    /// A provider's namespace, and whether it is being registered.
    Provider(String, bool),
    TemplateHash,
    NameAvailability,
    Groups,
    /// The resources of a subscription or a group.
    Resources,
    Deployments,
    /// A deployment's name, and the segments after it.
    Deployment(String, Vec<String>),
    Stacks,
    /// A stack's name, and the segments after it.
    Stack(String, Vec<String>),
    /// The result of an operation, by its token.
    Result(String),
    /// The tags of the resource or group with this id.
    Tags(String),
    /// A resource or a group.
    Resource,
    /// A list of resources or, for a `POST`, an action.
    Collection,
    Unknown,
}

/// A request's path, taken apart.
#[derive(Debug)]
pub(crate) struct RequestPath {
    /// Decoded, and with its scope in Azure's spelling.
    pub(crate) path: String,
    pub(crate) scope: Scope,
    pub(crate) route: Route,
}

impl RequestPath {
    pub(crate) fn parse(path: &str) -> RequestPath {
        let decoded: Vec<_> =
            id::segments(path).map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        // Some clients encode the slashes of a name that has several segments.
        let segments: Vec<&str> =
            decoded.iter().flat_map(|segment| id::segments(segment)).collect();
        let (scope, rest) = Scope::at_start_of(&segments);
        let path = rest.iter().fold(scope.to_string(), |path, segment| path + "/" + segment);
        RequestPath { route: route(&scope, rest, &path), path, scope }
    }
}

fn route(scope: &Scope, rest: &[&str], path: &str) -> Route {
    let lower: Vec<String> = rest.iter().map(|segment| segment.to_lowercase()).collect();
    let lower: Vec<&str> = lower.iter().map(String::as_str).collect();
    let from = |index: usize| rest[index..].iter().map(|&segment| segment.into()).collect();
    let is_own = rest.get(1).is_some_and(|namespace| same(namespace, RESOURCES));
    match (scope, &lower[..]) {
        (Scope::Tenant, ["metadata", "endpoints"]) => Route::Metadata,
        (Scope::Tenant, [_, "v2.0", ".well-known", "openid-configuration"]) => {
            Route::OpenIdConfiguration
        }
        (Scope::Tenant, [_, "oauth2", "v2.0", "token"] | [_, "oauth2", "token"]) => Route::Token,
        (Scope::Tenant, ["subscriptions"]) => Route::Subscriptions,
        (Scope::Tenant, ["tenants" | "providers"]) => Route::Fact,
        (Scope::Subscription(_), [] | ["locations" | "providers"]) => Route::Fact,
        (Scope::Subscription(_), ["resourcegroups"]) => Route::Groups,
        (Scope::Subscription(_) | Scope::ResourceGroup(..), ["resources"]) => Route::Resources,
        (Scope::ResourceGroup(..) | Scope::ManagementGroup(_), []) => Route::Resource,
        (Scope::Tenant | Scope::Subscription(_), ["providers", _]) => {
            Route::Provider(rest[1].into(), false)
        }
        (Scope::Subscription(_), ["providers", _, "register"]) => {
            Route::Provider(rest[1].into(), true)
        }
        (Scope::Subscription(_), ["providers", _, "checknameavailability"]) => {
            Route::NameAvailability
        }
        (_, ["operationresults", token]) => Route::Result((*token).into()),
        // Python's SDK leaves the provider out when it asks for the operations of a deployment in a group.
        (Scope::ResourceGroup(..), ["deployments", _, "operations", ..]) => {
            Route::Deployment(rest[1].into(), from(2))
        }
        (_, ["providers", _, after @ ..]) if is_own => match after {
            ["deployments"] => Route::Deployments,
            ["deployments", ..] => Route::Deployment(rest[3].into(), from(4)),
            ["deploymentstacks"] if *scope != Scope::Tenant => Route::Stacks,
            ["deploymentstacks", ..] if *scope != Scope::Tenant => {
                Route::Stack(rest[3].into(), from(4))
            }
            [
                "locations",
                _,
                "deploymentstackoperationstatus" | "deploymentstackoperationresults",
                token,
            ] => Route::Result((*token).into()),
            ["calculatetemplatehash"] => Route::TemplateHash,
            ["tags", "default"] if scope.resource_group().is_some() => {
                Route::Tags(scope.to_string())
            }
            ["templatespecs" | "deploymentscripts", ..] => of_provider(&lower),
            _ => Route::Unknown,
        },
        (_, ["providers", _, _, _, .., "providers", "microsoft.resources", "tags", "default"]) => {
            Route::Tags(id::split(path).map_or(path, |(owner, _)| owner).into())
        }
        (_, ["providers", _, kind, ..]) if *kind != "locations" => of_provider(&lower),
        _ => Route::Unknown,
    }
}

/// Types and names take turns in an id, so the count of its segments says which comes last.
fn of_provider(segments: &[&str]) -> Route {
    match segments {
        [.., "providers"] | [.., "providers", _] => Route::Unknown,
        _ if segments.len().is_multiple_of(2) => Route::Resource,
        _ => Route::Collection,
    }
}
