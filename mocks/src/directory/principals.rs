//! Which object ids exist, and since when: Graph objects and managed identities alike.

use std::collections::HashMap;

use armrepro_arm::name::fold;
use armrepro_arm::{DEPLOYER, Time, id};
use serde_json::{Value as Json, json};

use super::kinds::GraphType;
use crate::merge::Object;

#[derive(Debug)]
pub(crate) struct Principals {
    /// The seconds until something new can be found.
    pub(crate) delay: f64,
    by_id: HashMap<String, Principal>,
    /// The object ids of user-assigned identities, by client id.
    by_client: HashMap<String, String>,
}

#[derive(Debug, Default)]
pub(super) struct Principal {
    /// `User`, `Group` or `ServicePrincipal`, if it is known to be one of them.
    pub(super) kind: Option<&'static str>,
    pub(super) display_name: Json,
    /// Its `uniqueName`, `userPrincipalName` and `appId`, as far as it has them.
    pub(super) names: Json,
    /// When a deployment made it.
    created: Option<Time>,
}

impl Principals {
    pub(super) fn new() -> Principals {
        let by_id = HashMap::from([(DEPLOYER.into(), Principal::default())]);
        Principals { delay: 0.0, by_id, by_client: HashMap::new() }
    }

    /// Notes the managed identity that a resource is, or has.
    pub(crate) fn note_resource(&mut self, id: &str, resource: &Json, created: Option<Time>) {
        let Some((principal, client)) = identity(id, resource) else { return };
        let display_name = id::name(id).into();
        self.note(
            principal,
            Principal {
                kind: Some("ServicePrincipal"),
                display_name,
                names: json!({"appId": client}),
                created,
            },
        );
        if let Some(client) = client {
            self.by_client.insert(fold(client), principal.into());
        }
    }

    pub(crate) fn forget_resource(&mut self, id: &str, resource: &Json) {
        if let Some((principal, _)) = identity(id, resource) {
            self.forget(principal);
        }
    }

    /// Whether `id` was made so lately that it cannot be found yet.
    pub(crate) fn is_replicating(&self, now: Time, id: &str) -> bool {
        let created = self.get(id).and_then(|principal| principal.created);
        created.is_some_and(|created| self.delay > 0.0 && now < created.after(self.delay))
    }

    pub(super) fn note_object(&mut self, kind: &GraphType, object: &Object, created: Option<Time>) {
        let Some(id) = object.get("id").and_then(Json::as_str) else { return };
        let display_name = object.get("displayName").cloned().unwrap_or_default();
        let names = ["uniqueName", "userPrincipalName", "appId"].into_iter();
        let names = names.filter_map(|field| Some((field, object.get(field)?.clone()))).collect();
        self.note(id, Principal { kind: kind.principal_type, display_name, names, created });
    }

    /// Notes an id of which nothing more is known.
    pub(super) fn note_id(&mut self, id: &str) {
        self.by_id.entry(fold(id)).or_default();
    }

    pub(super) fn forget(&mut self, id: &str) {
        self.by_id.remove(&fold(id));
    }

    pub(super) fn get(&self, id: &str) -> Option<&Principal> {
        self.by_id.get(&fold(id))
    }

    /// Whether `id` exists and has replicated.
    pub(super) fn is_visible(&self, now: Time, id: &str) -> bool {
        self.get(id).is_some() && !self.is_replicating(now, id)
    }

    /// The user-assigned identity with this client id, and its object id.
    pub(super) fn of_client(&self, client: &str) -> Option<(&str, &Principal)> {
        let id = self.by_client.get(&fold(client))?;
        Some((id, self.get(id)?))
    }

    /// Writing an object again does not make it new again.
    fn note(&mut self, id: &str, principal: Principal) {
        let created = self.get(id).map_or(principal.created, |known| known.created);
        self.by_id.insert(fold(id), Principal { created, ..principal });
    }
}

/// The object id of a resource's own identity, and its client id if the resource shows one.
fn identity<'a>(id: &str, resource: &'a Json) -> Option<(&'a str, Option<&'a str>)> {
    if let Some(principal) = resource["identity"]["principalId"].as_str() {
        return Some((principal, None));
    }
    let properties = &resource["properties"];
    let principal = properties["principalId"].as_str()?;
    let is_identity = id::resource_type(id)
        .eq_ignore_ascii_case("Microsoft.ManagedIdentity/userAssignedIdentities");
    is_identity.then(|| (principal, properties["clientId"].as_str()))
}
