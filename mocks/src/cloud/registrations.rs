//! What a subscription knows without any mock: its providers, its locations and the built-in roles.

use armrepro_arm::name::{fold, same};
use armrepro_arm::{Scope, id, resource_type};
use serde_json::{Value as Json, json};

use super::Cloud;
use crate::catalogue::roles::{self, Role};
use crate::catalogue::{self, KnownType, locations};
use crate::merge::{Object, merge};

pub(super) const ROLE_DEFINITIONS: &str = "Microsoft.Authorization/roleDefinitions";

impl Cloud {
    /// A namespace with its types: those that the mocks state, and then the catalogue's.
    pub(super) fn registration(&self, namespace: &str) -> Json {
        let stated = self.script.providers.get(&fold(namespace)).map(|(_, types)| &types[..]);
        let stated = stated.unwrap_or_default();
        let is_stated = |known: &KnownType| {
            let (_, wanted) = resource_type::split(known.name());
            stated.iter().any(|kind| {
                kind.get("resourceType").and_then(Json::as_str).is_some_and(|it| same(it, wanted))
            })
        };
        let known =
            catalogue::types_of(namespace).filter(|it| self.has_catalogue && !is_stated(it));
        let types = stated.iter().cloned().map(Json::Object).chain(known.map(registered_type));
        json!({
            "namespace": namespace,
            "registrationState": "Registered",
            "resourceTypes": types.collect::<Json>(),
        })
    }

    /// The list of locations or of roles, if `path` asks for one.
    pub(super) fn default_listing(&self, path: &str) -> Option<Json> {
        let segments: Vec<&str> = id::segments(path).collect();
        match Scope::at_start_of(&segments) {
            (Scope::Subscription(_), [word]) if same(word, "locations") => Some(
                json!({"value": locations::all().map(|it| listed_location(path, it)).collect::<Json>()}),
            ),
            (_, [word, namespace, kind])
                if same(word, "providers")
                    && same(&format!("{namespace}/{kind}"), ROLE_DEFINITIONS) =>
            {
                let is_role = |id: &str| same(&id::resource_type(id), ROLE_DEFINITIONS);
                let custom =
                    self.store.iter().filter(|it| is_role(&it.id)).map(|it| it.shown.clone());
                let builtin = roles::all().map(|role| {
                    let mut listed = Object::from_iter([
                        ("id".into(), format!("{path}/{}", role.guid).into()),
                        ("name".into(), role.guid.into()),
                        ("type".into(), ROLE_DEFINITIONS.into()),
                    ]);
                    describe_role(role, &mut listed);
                    listed.into()
                });
                Some(json!({"value": custom.chain(builtin).collect::<Json>(), "isPartial": true}))
            }
            _ => None,
        }
    }
}

pub(super) fn describe_role(role: Role, definition: &mut Object) {
    let properties =
        json!({"roleName": role.name, "type": "BuiltInRole", "assignableScopes": ["/"]});
    merge(definition, &Object::from_iter([("properties".into(), properties)]));
}

/// The data does not say where a type is offered. So one with a `location` is in every region, and
/// one with `zones` in every zone.
fn registered_type(known: KnownType) -> Json {
    let newest = known.nearest("");
    let regions = locations::all().filter(|it| it.is_physical);
    let names: Vec<_> = if newest.has_location() {
        regions.map(|it| it.display_name).collect()
    } else {
        Vec::new()
    };
    let mut registered = json!({
        "resourceType": resource_type::split(known.name()).1,
        "locations": names,
        "apiVersions": known.api_versions().rev().collect::<Vec<_>>(),
    });
    if newest.body().property_at(&["zones"]).is_some() {
        let zonal = locations::all().filter(|it| !it.zones.is_empty());
        registered["zoneMappings"] =
            zonal.map(|it| json!({"location": it.display_name, "zones": it.zones})).collect();
    }
    registered
}

/// Azure shuffles the zones for each subscription. Here each keeps its number.
fn listed_location(list: &str, location: locations::AzureLocation) -> Json {
    let mut listed = json!({
        "id": format!("{list}/{}", location.name),
        "name": location.name,
        "displayName": location.display_name,
        "type": "Region",
        "metadata": {"regionType": if location.is_physical { "Physical" } else { "Logical" }},
    });
    if !location.zones.is_empty() {
        let mapping = |zone| json!({"logicalZone": zone, "physicalZone": format!("{}-az{zone}", location.name)});
        listed["availabilityZoneMappings"] = location.zones.iter().map(mapping).collect();
    }
    listed
}
