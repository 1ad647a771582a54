//! The facts that ARM looks up in its own records. No reply overrides them.

use armrepro_arm::name::same;
use armrepro_arm::resource_type::{DEPLOYMENTS, MANAGEMENT_GROUPS};
use armrepro_arm::{DEFAULT_LOCATION, Scope, id};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::stacks::is_stack;
use super::store::StoredResource;
use crate::merge::Object;

impl Cloud {
    pub(super) fn look_up(&self, path: &str) -> Option<Json> {
        let stored = || self.store.get(path).map(|resource| resource.shown.clone());
        let (name, tenant) = (id::name(path), &self.deployer.tenant_id);
        let segments: Vec<&str> = id::segments(path).collect();
        match Scope::at_start_of(&segments) {
            (Scope::Tenant, [word]) if same(word, "tenants") => Some(json!({"value": [{
                "id": format!("/tenants/{tenant}"),
                "tenantId": tenant,
                "countryCode": "US",
                "displayName": "Example tenant",
            }]})),
            (Scope::Subscription(_), []) => Some(json!({
                "id": path,
                "subscriptionId": name,
                "tenantId": tenant,
                "displayName": "Example subscription",
            })),
            (Scope::ManagementGroup(_), []) => stored().or_else(|| {
                Some(json!({
                    "id": path,
                    "name": name,
                    "type": MANAGEMENT_GROUPS,
                    "properties": {"tenantId": tenant, "displayName": name},
                }))
            }),
            (Scope::ResourceGroup(..), []) => stored(),
            (Scope::ResourceGroup(..), [word]) if same(word, "resources") => {
                Some(self.listing(id::split_last(path).0))
            }
            (Scope::Tenant | Scope::Subscription(_), [word]) if same(word, "providers") => {
                let known = self.script.providers.values().map(|(name, _)| self.registration(name));
                Some(json!({"value": known.collect::<Json>()}))
            }
            (Scope::Tenant | Scope::Subscription(_), [word, _]) if same(word, "providers") => {
                Some(self.registration(name))
            }
            (_, [word, _, _, _]) if same(word, "providers") && is_deployment(path) => {
                self.store.deployment(path)
            }
            _ => None,
        }
    }

    /// The group `path`, if the mocks declare something in it and not the group itself.
    pub(super) fn implied_group(&self, path: &str) -> Option<Json> {
        let is_group = id::resource_group_id(path) == Some(path);
        let is_known = !self.is_version_1 && self.stand_ins.has_builtins();
        let body = Object::from_iter([("location".into(), DEFAULT_LOCATION.into())]);
        (is_group && is_known && self.missing_group(path).is_none())
            .then(|| StoredResource::plain(path, &body).shown)
    }

    /// The group of `id`, if no mocks file and no template has put that group, or anything in it, there.
    ///
    /// Plain providers alone, as `"use": []` gives them, know nothing of groups.
    pub(super) fn missing_group<'a>(&self, id: &'a str) -> Option<&'a str> {
        let group = id::resource_group_id(id).filter(|_| self.stand_ins.has_builtins())?;
        (self.store.get(group).is_none() && self.store.under(group).next().is_none())
            .then_some(group)
    }

    /// A resource group's top-level resources but for deployments and stacks, in the order of their ids.
    fn listing(&self, group: &str) -> Json {
        let is_listed = |id: &str| {
            id::split(id).is_some_and(|(owner, short)| {
                same(owner, group) && id::segments(short).count() == 3
            }) && !is_deployment(id)
                && !is_stack(id)
        };
        let mut listed: Vec<_> = self.store.under(group).filter(|it| is_listed(&it.id)).collect();
        listed.sort_by_cached_key(|resource| resource.id.to_lowercase());
        let shown = listed.into_iter().map(|resource| self.stand_ins.without_noise(resource));
        json!({"value": shown.collect::<Json>()})
    }
}

pub(super) fn is_deployment(id: &str) -> bool {
    same(&id::resource_type(id), DEPLOYMENTS)
}
