//! Resource ids. The one argument with a slash is the type: a scope precedes it, and names follow.

use armrepro_arm::Scope;
use armrepro_arm::name::same;
use uuid::Uuid;

use super::signature::{Invocation, Rest};
use super::{Builtin, check_arity, eager};
use crate::expression::error::misuse;
use crate::expression::{Error, Result};
use crate::message::{Message, message};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("extensionResourceId", extension_resource_id),
    eager!("managementGroupResourceId", management_group_resource_id),
    eager!("resourceId", resource_id),
    eager!("subscriptionResourceId", subscription_resource_id),
    eager!("tenantResourceId", tenant_resource_id),
];

/// An id in the deployment's scope, or in a given group and subscription:
/// `resourceId('other', 'A.B/c', 'n')` is `"/subscriptions/sub/resourceGroups/other/providers/A.B/c/n"`.
fn resource_id(invocation: &Invocation, Rest(arguments): Rest<&str, 2>) -> Result<String> {
    let (given, path) = divide(invocation, &arguments, 2)?;
    let scope = match (given, invocation.context.scope()) {
        (&[id, group], _) => Scope::ResourceGroup(subscription(invocation, id)?, group.into()),
        (&[group], Scope::ResourceGroup(id, _)) => Scope::ResourceGroup(id.clone(), group.into()),
        (&[id], _) => Scope::Subscription(subscription(invocation, id)?),
        (_, Scope::ManagementGroup(_)) => Scope::Tenant,
        (_, own) => own.clone(),
    };
    Ok(below(&scope, &path))
}

/// An id in the deployment's or a given subscription:
/// `subscriptionResourceId('A.B/c', 'n')` is `"/subscriptions/sub/providers/A.B/c/n"`.
fn subscription_resource_id(
    invocation: &Invocation,
    Rest(arguments): Rest<&str, 2>,
) -> Result<String> {
    let (given, path) = divide(invocation, &arguments, 1)?;
    let own = invocation.context.scope().subscription().map(String::from);
    let id = given.first().map(|id| subscription(invocation, id)).transpose()?.or(own);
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
fn management_group_resource_id(
    invocation: &Invocation,
    Rest(arguments): Rest<&str>,
) -> Result<String> {
    let own =
        Some(invocation.context.scope()).filter(|scope| matches!(scope, Scope::ManagementGroup(_)));
    check_arity(invocation.name, if own.is_some() { 2 } else { 3 }..=usize::MAX, arguments.len())?;
    let (given, path) = divide(invocation, &arguments, 1)?;
    let given = given.first().map(|&name| Scope::ManagementGroup(name.into()));
    Ok(below(given.as_ref().or(own).ok_or_else(|| out_of_scope(invocation))?, &path))
}

/// An id in the tenant: `tenantResourceId('A.B/c/d', 'n', 'm')` is `"/providers/A.B/c/n/d/m"`.
fn tenant_resource_id(invocation: &Invocation, Rest(arguments): Rest<&str, 2>) -> Result<String> {
    Ok(below(&Scope::Tenant, &divide(invocation, &arguments, 0)?.1))
}

/// An id below another: `extensionResourceId('/subscriptions/s', 'A.B/c', 'n')` is `"/subscriptions/s/providers/A.B/c/n"`.
fn extension_resource_id(
    invocation: &Invocation,
    parent: &str,
    Rest(arguments): Rest<&str, 2>,
) -> Result<String> {
    let trimmed = parent.trim_matches('/');
    if !trimmed.contains('/') {
        return Err(unable(
            invocation,
            message!("the provided parent resource id '{parent}' is not a valid uri"),
        ));
    }
    if arguments.iter().filter(|argument| argument.contains('/')).count() != 1 {
        return Err(unable(
            invocation,
            message!(
                "function requires exactly two multi-segmented arguments. The first must be the \
                 parent resource id while the second must be resource type including resource \
                 provider namespace. Current function arguments '{parent},{}'",
                arguments.join(",")
            ),
        ));
    }
    Ok(format!("/{trimmed}/providers/{}", divide(invocation, &arguments, 0)?.1))
}

/// The arguments before the type, of which there may be `most`, and `Namespace/type/name…`.
fn divide<'a>(
    invocation: &Invocation,
    arguments: &'a [&'a str],
    most: usize,
) -> Result<(&'a [&'a str], String)> {
    let mut slashed = (0..arguments.len()).filter(|&index| arguments[index].contains('/'));
    let (Some(index), None) = (slashed.next(), slashed.next()) else {
        return Err(unable(
            invocation,
            message!(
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
            invocation,
            message!(
                "function requires fully qualified resource type '{kind}' as one of first {count} arguments"
            ),
        ));
    }
    let mut segments = kind.split('/');
    let namespace = segments.next().unwrap_or_default();
    let needed = segments.clone().count();
    if names.len() != needed {
        return Err(unable(
            invocation,
            message!("the type '{kind}' requires '{needed}' resource name argument(s)"),
        ));
    }
    let pairs = segments.zip(names.iter().filter(|name| !name.is_empty()));
    let path: Vec<_> = pairs.flat_map(|(segment, name)| [segment, name]).collect();
    Ok((&arguments[..index], format!("{namespace}/{}", path.join("/"))))
}

fn below(scope: &Scope, path: &str) -> String {
    format!("{scope}/providers/{path}")
}

fn subscription(invocation: &Invocation, id: &str) -> Result<String> {
    match Uuid::try_parse(id.trim()) {
        Ok(_) => Ok(id.into()),
        Err(_) => Err(misuse!(
            page(invocation),
            "The provided value '{id}' is not valid subscription identifier."
        )),
    }
}

fn unable(invocation: &Invocation, reason: Message) -> Error {
    invocation.unable(&page(invocation), reason)
}

fn out_of_scope(invocation: &Invocation) -> Error {
    misuse!(
        "arm-functions",
        "The template function '{}' is not expected at this location.",
        invocation.name.to_uppercase()
    )
}

fn page(invocation: &Invocation) -> String {
    format!("arm-resource-functions/#{}", invocation.name.to_lowercase())
}
