//! Functions that search what Azure says of its providers, roles and zones.

use armrepro_arm::name::same;

use super::signature::Invocation;
use super::{Builtin, eager};
use crate::expression::error::invalid;
use crate::expression::{Error, Fact, Object, Result, Value};
use crate::message::message;

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("pickZones", pick_zones),
    eager!("providers", providers),
    eager!("roleDefinitions", role_definitions),
    eager!("toLogicalZone", to_logical_zone),
    eager!("toLogicalZones", to_logical_zones),
    eager!("toPhysicalZone", to_physical_zone),
    eager!("toPhysicalZones", to_physical_zones),
];

const ZONES_PAGE: &str = "arm-template-expressions/#pickzones";

/// A provider's registration, or one of its types: `providers('A.B', 'c').apiVersions` is `["2024-01-01"]`.
fn providers(invocation: &Invocation, namespace: &str, kind: Option<&str>) -> Result<Value> {
    const PAGE: &str = "arm-function-providers";
    check_namespace(invocation, PAGE, namespace)?;
    let provider = registration(invocation, PAGE, namespace)?;
    kind.map_or(Ok(provider.clone()), |kind| resource_type(&provider, namespace, kind))
}

/// Some of a type's zones in a location, from an offset: `pickZones('A.B', 'c', 'westeurope', 2, 1)` is `["2", "3"]`.
fn pick_zones(
    invocation: &Invocation,
    namespace: &str,
    kind: &str,
    location: &str,
    count: Option<i32>,
    offset: Option<i32>,
) -> Result<Value> {
    check_namespace(invocation, ZONES_PAGE, namespace)?;
    let (count, offset) = (count.unwrap_or(1), offset.unwrap_or(0));
    if count < 1 {
        return Err(invocation.unable(
            ZONES_PAGE,
            message!(
                "the 'numberOfZones' parameter must be a positive integer. The provided value '{count}' in invalid"
            ),
        ));
    }
    let kind = resource_type(&registration(invocation, ZONES_PAGE, namespace)?, namespace, kind)?;
    let mapping = list(&kind, "zoneMappings")
        .iter()
        .find(|mapping| same_location(text(mapping, "location"), location));
    let Some(mapping) = mapping else { return Ok(Vec::new().into()) };
    let mut zones = list(mapping, "zones").to_vec();
    zones.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
    match usize::try_from(offset).ok().and_then(|offset| zones.get(offset..)?.get(..count as usize))
    {
        Some(picked) => Ok(picked.to_vec().into()),
        None if zones.is_empty() => Ok(zones.into()),
        None => Err(Error::unsupported("pickZones() beyond the zones that a location has")),
    }
}

/// A role's ids, by its name or GUID: `roleDefinitions('reader')` is `{"id": "/roles/r", "roleDefinitionId": "r"}`.
fn role_definitions(invocation: &Invocation, role: &str) -> Result<Object> {
    let roles = invocation.context.fact(Fact::RoleDefinitions)?;
    invocation.spend(roles.summary().size as usize / 16)?;
    let found = list(&roles, "value").iter().find(|definition| {
        let named = definition
            .member("properties")
            .is_some_and(|properties| same(text(properties, "roleName"), role));
        named || same(text(definition, "name"), role)
    });
    let found = found.ok_or_else(|| match roles.member("isPartial") {
        // Azure may well have the role, so ARM's refusal would be a guess.
        Some(_) => Error::unsupported(format!(
            "the role '{role}', which is not among the common built-in roles. If Azure has it, declare \
             it in the mocks as a Microsoft.Authorization/roleDefinitions resource with that roleName"
        )),
        None => invalid!("Role definition '{role}' not found in metadata."),
    })?;
    Ok(Object::from_iter([
        ("id", text(found, "id").into()),
        ("roleDefinitionId", text(found, "name").into()),
    ]))
}

/// A subscription's number for a physical zone: `toLogicalZone('sub', 'westeurope', 'westeurope-az2')` is `"1"`.
fn to_logical_zone(
    invocation: &Invocation,
    subscription: &str,
    location: &str,
    zone: &str,
) -> Result<Value> {
    translate(invocation, subscription, location, &zone.into(), ["physical", "logical"])
}

/// The same for several: `toLogicalZones('sub', 'westeurope', createArray('westeurope-az2'))` is `["1"]`.
fn to_logical_zones(
    invocation: &Invocation,
    subscription: &str,
    location: &str,
    zones: &[Value],
) -> Result<Value> {
    translate(invocation, subscription, location, &zones.to_vec().into(), ["physical", "logical"])
}

/// The physical zone behind a subscription's number: `toPhysicalZone('sub', 'westeurope', '1')` is `"westeurope-az2"`.
fn to_physical_zone(
    invocation: &Invocation,
    subscription: &str,
    location: &str,
    zone: &str,
) -> Result<Value> {
    translate(invocation, subscription, location, &zone.into(), ["logical", "physical"])
}

/// The same for several: `toPhysicalZones('sub', 'westeurope', createArray('1'))` is `["westeurope-az2"]`.
fn to_physical_zones(
    invocation: &Invocation,
    subscription: &str,
    location: &str,
    zones: &[Value],
) -> Result<Value> {
    translate(invocation, subscription, location, &zones.to_vec().into(), ["logical", "physical"])
}

/// Translates one zone, or an array of them. What-if does not look zones up.
fn translate(
    invocation: &Invocation,
    subscription: &str,
    location: &str,
    zones: &Value,
    [from, to]: [&str; 2],
) -> Result<Value> {
    if invocation.context.is_partial() {
        return invocation.residual();
    }
    let locations = invocation.context.fact(Fact::Locations(subscription))?;
    let found =
        list(&locations, "value").iter().find(|known| same_location(text(known, "name"), location));
    let found = found.ok_or_else(|| {
        invocation.unable("arm-functions", message!("Location: '{location}' not found"))
    })?;
    let one = |zone: &Value| {
        let zone = zone.as_str().ok_or_else(|| invocation.wrong_type(2, "Array of Strings"))?;
        let mut mappings = list(found, "availabilityZoneMappings").iter();
        match mappings.find(|mapping| same(text(mapping, &format!("{from}Zone")), zone)) {
            Some(mapping) => Ok(text(mapping, &format!("{to}Zone")).into()),
            None => Err(invocation.unable(
                "arm-functions",
                message!("Could not find {to} zone corresponding to {from} zone '{zone}'"),
            )),
        }
    };
    zones.as_array().map_or_else(|| one(zones), |zones| zones.iter().map(one).collect())
}

fn check_namespace(invocation: &Invocation, page: &str, namespace: &str) -> Result<()> {
    if namespace.contains('/') {
        return Err(invocation.unable(
            page,
            message!(
                "function requires the first non-segmented argument to be the resource provider \
             namespace. Invalid function argument '{namespace}'"
            ),
        ));
    }
    Ok(())
}

fn registration(invocation: &Invocation, page: &str, namespace: &str) -> Result<Value> {
    match invocation.context.fact(Fact::Providers(Some(namespace)))? {
        Value::Null => Err(invocation.unable(
            page,
            message!("resource provider namespace '{namespace}' could not be found"),
        )),
        provider => Ok(provider),
    }
}

fn resource_type(provider: &Value, namespace: &str, kind: &str) -> Result<Value> {
    let found = list(provider, "resourceTypes")
        .iter()
        .find(|known| same(text(known, "resourceType"), kind));
    found.cloned().ok_or_else(|| {
        Error::unsupported(format!(
            "the registration of the type {namespace}/{kind}. If Azure has that type, state it under `providers` in the mocks"
        ))
    })
}

fn same_location(left: &str, right: &str) -> bool {
    same(&left.replace(' ', ""), &right.replace(' ', ""))
}

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object.member(key).and_then(Value::as_array).unwrap_or_default()
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object.member(key).and_then(Value::as_str).unwrap_or_default()
}
