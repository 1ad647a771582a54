//! What-if's comparison of a predicted resource with the one that exists. It is pure, and works on JSON.
//!
//! The two are first made alike ([`normalise`]), so that only a real difference reaches the [`delta`].

mod delta;
mod normalise;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use crate::value::same;

/// The `Create`, `Modify` or `NoChange` of a predicted resource.
///
/// `before` is the provider's answer, if the resource exists. `after` is the predicted body with
/// its `id`, `type`, `apiVersion` and the last segment of its `name`.
pub(crate) fn compare(id: &str, before: Option<Json>, mut after: Json) -> Json {
    let stated = normalise::take_provisioning_state(&mut after);
    normalise::tidy(&mut after);
    let Some(mut before) = before else {
        return change(id, "Create", [("after", after)]);
    };
    normalise::take_provisioning_state(&mut before);
    normalise::make_alike(&mut before, &mut after);

    let mut delta = delta::between(&before, &after);
    let change_type = if delta.is_empty() { "NoChange" } else { "Modify" };
    delta.extend(stated.map(|state| {
        json!({"path": "properties.provisioningState", "propertyChangeType": "NoEffect", "after": state})
    }));
    change(id, change_type, [("before", before), ("after", after), ("delta", delta.into())])
}

/// The `Ignore` or `Delete` of a resource that exists and is not predicted.
pub(crate) fn unpredicted(id: &str, mut before: Json, change_type: &str) -> Json {
    normalise::take_provisioning_state(&mut before);
    normalise::tidy(&mut before);
    let after = (change_type != "Delete").then(|| ("after", before.clone()));
    change(id, change_type, std::iter::once(("before", before)).chain(after))
}

/// Applies a `Microsoft.KeyVault/vaults/accessPolicies` resource to the predicted body of its vault.
///
/// `operation` is the last segment of the resource's name: `add`, `replace` or `remove`. Policies
/// match on tenant and object id. If one of those or either list is still an expression, the vault
/// is left alone and the answer is false: the change is `Unsupported`.
pub(crate) fn apply_access_policies(vault: &mut Json, operation: &str, resource: &Json) -> bool {
    let (Some(mut policies), Some(given)) = (access_policies(vault), access_policies(resource))
    else {
        return false;
    };
    let Some(principals) = given.iter().map(principal).collect::<Option<Vec<_>>>() else {
        return false;
    };
    if same(operation, "add") {
        let present: HashSet<_> = policies.iter().filter_map(principal).collect();
        let new =
            given.into_iter().zip(principals).filter(|(_, principal)| !present.contains(principal));
        policies.extend(new.map(|(policy, _)| policy));
    } else if same(operation, "replace") {
        policies = given;
    } else if same(operation, "remove") {
        let removed: HashSet<_> = principals.into_iter().collect();
        policies.retain(|policy| {
            principal(policy).is_none_or(|principal| !removed.contains(&principal))
        });
    }
    let properties = slot(vault, "properties");
    *slot(properties, "accessPolicies") = policies.into();
    true
}

/// A body's policies, unless they are an expression.
fn access_policies(body: &Json) -> Option<Vec<Json>> {
    let properties = member(body, "properties");
    match member(properties, "accessPolicies") {
        Json::Array(policies) => Some(policies.clone()),
        Json::Null if body.is_object() && (properties.is_object() || properties.is_null()) => {
            Some(Vec::new())
        }
        _ => None,
    }
}

fn principal(policy: &Json) -> Option<[String; 2]> {
    let known =
        |key| member(policy, key).as_str().filter(|id| crate::expression::source(id).is_none());
    Some([known("tenantId")?.to_lowercase(), known("objectId")?.to_lowercase()])
}

/// A member in any letter case, or null.
fn member<'a>(object: &'a Json, key: &str) -> &'a Json {
    let found = object.as_object().into_iter().flatten().find(|(name, _)| same(name, key));
    found.map_or(&Json::Null, |(_, value)| value)
}

/// A member of an object or of null, in any letter case. It is added if it is absent.
fn slot<'a>(object: &'a mut Json, key: &str) -> &'a mut Json {
    let spelling = object.as_object().into_iter().flatten().find(|(name, _)| same(name, key));
    let spelling = spelling.map_or(key, |(name, _)| name).to_owned();
    &mut object[spelling]
}

fn change(
    id: &str,
    change_type: &str,
    rest: impl IntoIterator<Item = (&'static str, Json)>,
) -> Json {
    [("resourceId", id.into()), ("changeType", change_type.into())]
        .into_iter()
        .chain(rest)
        .collect()
}
