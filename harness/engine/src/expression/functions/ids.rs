//! Resource ids. The one argument with a slash is the type: a scope precedes it, and names follow.

use uuid::Uuid;

use super::signature::{Rest, Site};
use super::{Builtin, check_arity, eager};
use crate::Scope;
use crate::expression::error::misuse;
use crate::expression::{Error, Result};
use crate::value::same;

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("extensionResourceId", extension_resource_id),
    eager!("managementGroupResourceId", management_group_resource_id),
    eager!("resourceId", resource_id),
    eager!("subscriptionResourceId", subscription_resource_id),
    eager!("tenantResourceId", tenant_resource_id),
];

/// An id in the deployment's scope, or in a given group and subscription:
/// `resourceId('other', 'A.B/c', 'n')` is `"/subscriptions/sub/resourceGroups/other/providers/A.B/c/n"`.
fn resource_id(site: &Site, Rest(arguments): Rest<&str, 2>) -> Result<String> {
    let (given, path) = divide(site, &arguments, 2)?;
    let scope = match (given, site.context.scope()) {
        (&[id, group], _) => Scope::ResourceGroup(subscription(site, id)?, group.into()),
        (&[group], Scope::ResourceGroup(id, _)) => Scope::ResourceGroup(id.clone(), group.into()),
        (&[id], _) => Scope::Subscription(subscription(site, id)?),
        (_, Scope::ManagementGroup(_)) => Scope::Tenant,
        (_, own) => own.clone(),
    };
    Ok(below(&scope, &path))
}

/// An id in the deployment's or a given subscription:
/// `subscriptionResourceId('A.B/c', 'n')` is `"/subscriptions/sub/providers/A.B/c/n"`.
fn subscription_resource_id(site: &Site, Rest(arguments): Rest<&str, 2>) -> Result<String> {
    let (given, path) = divide(site, &arguments, 1)?;
    let own = site.context.scope().subscription().map(String::from);
    let id = given.first().map(|id| subscription(site, id)).transpose()?.or(own);
    let scope = id.map_or(Scope::Tenant, Scope::Subscription);
    Ok(match path.rsplit_once('/') {
        Some((kind, name)) if same(kind, "Microsoft.Resources/resourceGroups") => {
            format!("{scope}/resourceGroups/{name}")
        }
        _ => below(&scope, &path),
    })
}

/// An id in the deployment's or a given management group: `managementGroupResourceId('mg', 'A.B/c', 'n')`
/// is `"/providers/Microsoft.Management/managementGroups/mg/providers/A.B/c/n"`.
fn management_group_resource_id(site: &Site, Rest(arguments): Rest<&str>) -> Result<String> {
    let own = Some(site.context.scope()).filter(|scope| matches!(scope, Scope::ManagementGroup(_)));
    check_arity(site.name, if own.is_some() { 2 } else { 3 }..=usize::MAX, arguments.len())?;
    let (given, path) = divide(site, &arguments, 1)?;
    let given = given.first().map(|&name| Scope::ManagementGroup(name.into()));
    Ok(below(given.as_ref().or(own).ok_or_else(|| out_of_scope(site))?, &path))
}

/// An id in the tenant: `tenantResourceId('A.B/c/d', 'n', 'm')` is `"/providers/A.B/c/n/d/m"`.
fn tenant_resource_id(site: &Site, Rest(arguments): Rest<&str, 2>) -> Result<String> {
    Ok(below(&Scope::Tenant, &divide(site, &arguments, 0)?.1))
}

/// An id below another: `extensionResourceId('/subscriptions/s', 'A.B/c', 'n')` is `"/subscriptions/s/providers/A.B/c/n"`.
fn extension_resource_id(
    site: &Site,
    parent: &str,
    Rest(arguments): Rest<&str, 2>,
) -> Result<String> {
    let trimmed = parent.trim_matches('/');
    if !trimmed.contains('/') {
        return Err(unable(
            site,
            format!("the provided parent resource id '{parent}' is not a valid uri"),
        ));
    }
    Ok(format!("/{trimmed}/providers/{}", divide(site, &arguments, 0)?.1))
}

/// The arguments before the type, of which there may be `most`, and `Namespace/type/name…`.
fn divide<'a>(
    site: &Site,
    arguments: &'a [&'a str],
    most: usize,
) -> Result<(&'a [&'a str], String)> {
    let mut slashed = (0..arguments.len()).filter(|&index| arguments[index].contains('/'));
    let (Some(index), None) = (slashed.next(), slashed.next()) else {
        return Err(unable(
            site,
            format!(
                "function requires exactly one multi-segmented argument which must be resource type \
             including resource provider namespace. Current function arguments '{}'",
                arguments.join(",")
            ),
        ));
    };
    let (kind, names) = (arguments[index].trim_end_matches('/'), &arguments[index + 1..]);
    if index > most {
        let count = most + 1;
        return Err(unable(
            site,
            format!(
                "function requires fully qualified resource type '{kind}' as one of first {count} arguments"
            ),
        ));
    }
    let mut segments = kind.split('/');
    let namespace = segments.next().unwrap_or_default();
    let needed = segments.clone().count();
    if names.len() != needed {
        return Err(unable(
            site,
            format!("the type '{kind}' requires '{needed}' resource name argument(s)"),
        ));
    }
    let pairs = segments.zip(names.iter().filter(|name| !name.is_empty()));
    let path: Vec<_> = pairs.flat_map(|(segment, name)| [segment, name]).collect();
    Ok((&arguments[..index], format!("{namespace}/{}", path.join("/"))))
}

fn below(scope: &Scope, path: &str) -> String {
    format!("{scope}/providers/{path}")
}

fn subscription(site: &Site, id: &str) -> Result<String> {
    match Uuid::try_parse(id.trim()) {
        Ok(_) => Ok(id.into()),
        Err(_) => Err(misuse!(
            page(site),
            "The provided value '{id}' is not valid subscription identifier."
        )),
    }
}

fn unable(site: &Site, reason: String) -> Error {
    misuse!(page(site), "Unable to evaluate template language function '{}': {reason}.", site.name)
}

fn out_of_scope(site: &Site) -> Error {
    misuse!(
        "arm-functions",
        "The template function '{}' is not expected at this location.",
        site.name.to_uppercase()
    )
}

fn page(site: &Site) -> String {
    format!("arm-resource-functions/#{}", site.name.to_lowercase())
}
