//! The facts that ARM looks up in its own records. No reply overrides them.

use armrepro_engine::TENANT;
use serde_json::{Value as Json, json};

use super::Cloud;
use crate::ids;

impl Cloud {
    pub(super) fn look_up(&self, path: &str) -> Option<Json> {
        let stored = || self.store.get(path).map(|resource| resource.shown.clone());
        let name = ids::name(path);
        let lower = path.to_ascii_lowercase();
        match lower.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["tenants"] => Some(json!({"value": [{
                "id": format!("/tenants/{TENANT}"),
                "tenantId": TENANT,
                "countryCode": "US",
                "displayName": "Example tenant",
            }]})),
            ["subscriptions", _] => Some(json!({
                "id": path,
                "subscriptionId": name,
                "tenantId": TENANT,
                "displayName": "Example subscription",
            })),
            ["providers", "microsoft.management", "managementgroups", _] => {
                stored().or_else(|| {
                    Some(json!({
                        "id": path,
                        "name": name,
                        "type": "Microsoft.Management/managementGroups",
                        "properties": {"tenantId": TENANT, "displayName": name},
                    }))
                })
            }
            ["subscriptions", _, "resourcegroups", _] => stored(),
            ["subscriptions", _, "resourcegroups", _, "resources"] => {
                Some(self.listing(path.rsplit_once('/')?.0))
            }
            ["providers"] | ["subscriptions", _, "providers"] => {
                let known = self.script.providers.values().map(|(name, _)| self.registration(name));
                Some(json!({"value": known.collect::<Json>()}))
            }
            ["providers", _] | ["subscriptions", _, "providers", _] => {
                Some(self.registration(name))
            }
            [.., "providers", "microsoft.resources", "deployments", _] => {
                self.store.deployment(path).cloned()
            }
            _ => None,
        }
    }

    /// A resource group's top-level resources, but for deployments.
    fn listing(&self, group: &str) -> Json {
        let is_listed = |rest: &str| matches!(rest.split('/').collect::<Vec<_>>()[..], ["providers", _, kind, _] if kind != "deployments");
        let listed = self.store.under(group).filter(|(rest, _)| is_listed(rest));
        json!({"value": listed.map(|(_, resource)| self.stand_ins.without_noise(resource)).collect::<Json>()})
    }

    fn registration(&self, namespace: &str) -> Json {
        let types = self.script.providers.get(&ids::fold(namespace)).map(|(_, types)| &types[..]);
        json!({
            "namespace": namespace,
            "registrationState": "Registered",
            "resourceTypes": types.unwrap_or_default(),
        })
    }
}
