//! What-if's comparison of a predicted resource with the one that exists. It is pure, and works on JSON.
//!
//! The two are first made alike ([`normalise`]), so that only a real difference reaches the [`delta`].

mod comparison;
mod delta;
mod normalise;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashSet;

use armrepro_arm::name::same;
use armrepro_arm::{JsonPath, name};
use serde_json::Value as Json;

pub use self::types::{Change, ChangeType, PropertyChange, PropertyChangeType};

/// The `Create`, `Modify` or `NoChange` of a predicted resource.
///
/// `before` is the provider's answer, if the resource exists. `after` is the predicted body with
/// its `id`, `type`, `apiVersion` and the last segment of its `name`.
pub(crate) fn compare(id: &str, before: Option<Json>, mut after: Json) -> Change {
    let stated = normalise::take_provisioning_state(&mut after);
    normalise::tidy(&mut after);
    let Some(mut before) = before else {
        return Change { after: Some(after), ..Change::new(id, ChangeType::Create) };
    };
    normalise::take_provisioning_state(&mut before);
    normalise::make_alike(&mut before, &mut after);

    let mut delta = delta::between(&before, &after);
    let change_type = if delta.is_empty() { ChangeType::NoChange } else { ChangeType::Modify };
    delta.extend(stated.map(|state| {
        let path = JsonPath::of(["properties", "provisioningState"]);
        PropertyChange {
            after: Some(state),
            ..PropertyChange::new(path, PropertyChangeType::NoEffect)
        }
    }));
    Change {
        before: Some(before),
        after: Some(after),
        delta: Some(delta),
        ..Change::new(id, change_type)
    }
}

/// The `Ignore` or `Delete` of a resource that exists and is not predicted.
pub(crate) fn unpredicted(id: &str, mut before: Json, change_type: ChangeType) -> Change {
    normalise::take_provisioning_state(&mut before);
    normalise::tidy(&mut before);
    let after = (change_type != ChangeType::Delete).then(|| before.clone());
    Change { before: Some(before), after, ..Change::new(id, change_type) }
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
    name::member(object, key).unwrap_or(&Json::Null)
}

/// A member of an object or of null, in any letter case. It is added if it is absent.
fn slot<'a>(object: &'a mut Json, key: &str) -> &'a mut Json {
    let spelling = object.as_object().map_or(key.into(), |members| name::spelling(members, key));
    &mut object[&*spelling]
}
