//! Functions that search what Azure says of its providers, roles and zones.

use super::signature::Site;
use super::{Builtin, eager};
use crate::expression::error::{invalid, misuse};
use crate::expression::{Error, Fact, Result};
use crate::value::{Object, Value, same};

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
fn providers(site: &Site, namespace: &str, kind: Option<&str>) -> Result<Value> {
    const PAGE: &str = "arm-function-providers";
    check_namespace(site, PAGE, namespace)?;
    let provider = registration(site, PAGE, namespace)?;
    kind.map_or(Ok(provider.clone()), |kind| resource_type(&provider, namespace, kind))
}

/// Some of a type's zones in a location, from an offset: `pickZones('A.B', 'c', 'westeurope', 2, 1)` is `["2", "3"]`.
fn pick_zones(
    site: &Site,
    namespace: &str,
    kind: &str,
    location: &str,
    count: Option<i32>,
    offset: Option<i32>,
) -> Result<Value> {
    check_namespace(site, ZONES_PAGE, namespace)?;
    let (count, offset) = (count.unwrap_or(1), offset.unwrap_or(0));
    if count < 1 {
        return Err(unable(
            site,
            ZONES_PAGE,
            format!(
                "the 'numberOfZones' parameter must be a positive integer. The provided value '{count}' in invalid"
            ),
        ));
    }
    let kind = resource_type(&registration(site, ZONES_PAGE, namespace)?, namespace, kind)?;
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
fn role_definitions(site: &Site, role: &str) -> Result<Object> {
    let roles = site.context.fact(Fact::RoleDefinitions)?;
    site.spend(roles.summary().size as usize / 16)?;
    let found = list(&roles, "value").iter().find(|definition| {
        let named = definition
            .member("properties")
            .is_some_and(|properties| same(text(properties, "roleName"), role));
        named || same(text(definition, "name"), role)
    });
    let found = found.ok_or_else(|| invalid!("Role definition '{role}' not found in metadata."))?;
    Ok(Object::from_iter([
        ("id", text(found, "id").into()),
        ("roleDefinitionId", text(found, "name").into()),
    ]))
}

/// A subscription's number for a physical zone: `toLogicalZone('sub', 'westeurope', 'westeurope-az2')` is `"1"`.
fn to_logical_zone(site: &Site, subscription: &str, location: &str, zone: &str) -> Result<Value> {
    translate(site, subscription, location, &zone.into(), ["physical", "logical"])
}

/// The same for several: `toLogicalZones('sub', 'westeurope', createArray('westeurope-az2'))` is `["1"]`.
fn to_logical_zones(
    site: &Site,
    subscription: &str,
    location: &str,
    zones: &[Value],
) -> Result<Value> {
    translate(site, subscription, location, &zones.to_vec().into(), ["physical", "logical"])
}

/// The physical zone behind a subscription's number: `toPhysicalZone('sub', 'westeurope', '1')` is `"westeurope-az2"`.
fn to_physical_zone(site: &Site, subscription: &str, location: &str, zone: &str) -> Result<Value> {
    translate(site, subscription, location, &zone.into(), ["logical", "physical"])
}

/// The same for several: `toPhysicalZones('sub', 'westeurope', createArray('1'))` is `["westeurope-az2"]`.
fn to_physical_zones(
    site: &Site,
    subscription: &str,
    location: &str,
    zones: &[Value],
) -> Result<Value> {
    translate(site, subscription, location, &zones.to_vec().into(), ["logical", "physical"])
}

/// Translates one zone, or an array of them. What-if does not look zones up.
fn translate(
    site: &Site,
    subscription: &str,
    location: &str,
    zones: &Value,
    [from, to]: [&str; 2],
) -> Result<Value> {
    if site.context.is_partial() {
        return site.residual();
    }
    let locations = site.context.fact(Fact::Locations(subscription))?;
    let found =
        list(&locations, "value").iter().find(|known| same_location(text(known, "name"), location));
    let found = found.ok_or_else(|| {
        unable(site, "arm-functions", format!("Location: '{location}' not found"))
    })?;
    let one = |zone: &Value| {
        let zone = zone.as_str().ok_or_else(|| site.wrong_type(2, "Array of Strings"))?;
        let mut mappings = list(found, "availabilityZoneMappings").iter();
        match mappings.find(|mapping| same(text(mapping, &format!("{from}Zone")), zone)) {
            Some(mapping) => Ok(text(mapping, &format!("{to}Zone")).into()),
            None => Err(unable(
                site,
                "arm-functions",
                format!("Could not find {to} zone corresponding to {from} zone '{zone}'"),
            )),
        }
    };
    zones.as_array().map_or_else(|| one(zones), |zones| zones.iter().map(one).collect())
}

fn check_namespace(site: &Site, page: &str, namespace: &str) -> Result<()> {
    if namespace.contains('/') {
        return Err(unable(
            site,
            page,
            format!(
                "function requires the first non-segmented argument to be the resource provider \
             namespace. Invalid function argument '{namespace}'"
            ),
        ));
    }
    Ok(())
}

fn registration(site: &Site, page: &str, namespace: &str) -> Result<Value> {
    match site.context.fact(Fact::Providers(Some(namespace)))? {
        Value::Null => Err(unable(
            site,
            page,
            format!("resource provider namespace '{namespace}' could not be found"),
        )),
        provider => Ok(provider),
    }
}

fn resource_type(provider: &Value, namespace: &str, kind: &str) -> Result<Value> {
    let found = list(provider, "resourceTypes")
        .iter()
        .find(|known| same(text(known, "resourceType"), kind));
    found.cloned().ok_or_else(|| {
        Error::unsupported(format!("the registration of the type {namespace}/{kind}"))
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

fn unable(site: &Site, page: &str, reason: String) -> Error {
    misuse!(page, "Unable to evaluate template language function '{}': {reason}.", site.name)
}
