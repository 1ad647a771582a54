//! What ARM checks by its own records before it asks a provider: groups, types, locks and policies.
//!
//! The rules that use these checks, with their errors, are in `rules/Microsoft.Resources.json`.

mod assignments;
mod objection;
mod policy;
mod registry;

use armrepro_arm::name::{member, same};
use armrepro_arm::{Fault, Time, id};
use objection::Objection;
use serde_json::{Value as Json, json};

use super::Cloud;
use crate::condition::{Env, RuleResource, region};
use crate::format::{Registry, RulePhase};

const LOCKS: &str = "Microsoft.Authorization/locks";

impl Cloud {
    pub(super) fn consult(
        &self,
        registry: Registry,
        phase: RulePhase,
        env: Env<'_>,
    ) -> Result<Option<Objection>, Fault> {
        let (resource, id) = (env.resource, &*env.resource.id);
        let absent = |id: &str| Objection {
            absent: Some(id.into()),
            ..json!({"id": id, "name": id::name(id)}).into()
        };
        Ok(match registry {
            Registry::Group => id::split(id).and(self.missing_group(id)).map(absent),
            Registry::Parent => self.missing_ancestor(env.around.now(), resource).map(absent),
            Registry::Namespace => self.unknown_namespace(id).map(Objection::from),
            Registry::Type => self.unknown_type(resource).map(Objection::from),
            Registry::ApiVersion => self.unknown_version(resource).map(Objection::from),
            Registry::Location => self.unknown_location(resource).map(Objection::from),
            Registry::Regional => {
                let is_global =
                    env.value().and_then(Json::as_str).is_some_and(|it| same(it, "global"));
                let locations =
                    || json!({"locations": self.regions_of(&id::resource_type(id)).join(",")});
                (is_global && id::parent(id).is_none()).then(|| locations().into())
            }
            Registry::Role => {
                env.value().and_then(Json::as_str).and_then(|it| self.unknown_role(it))
            }
            Registry::Lock => self.lock_on(id, phase).map(|scope| json!({"scope": scope}).into()),
            Registry::Policy => self.deny_by_policy(phase, env)?,
            Registry::DeploymentLocation => {
                self.deployment_elsewhere(resource).map(Objection::from)
            }
            Registry::DeploymentActive => {
                let earlier =
                    self.store.deployment(id).filter(|_| resource.body["starting"] == true);
                earlier
                    .filter(|it| it["properties"]["provisioningState"] == "Running")
                    .map(Objection::from)
            }
        })
    }

    /// The outermost ancestor that is missing, if ARM tracks it or it has a stand-in.
    fn missing_ancestor<'r>(&self, now: Time, child: &'r RuleResource<'_>) -> Option<&'r str> {
        let is_checked =
            |id: &&str| !self.stand_ins.of(id).is_empty() || self.is_tracked(id, child.api_version);
        id::ancestors(&child.id).filter(is_checked).filter(|id| !self.exists(now, id)).last()
    }

    /// The scope of a lock that forbids this call. A lock itself can always be changed or removed.
    fn lock_on(&self, id: &str, phase: RulePhase) -> Option<String> {
        if !self.store.has_had(LOCKS) || same(&id::resource_type(id), LOCKS) {
            return None;
        }
        let is_delete = phase == RulePhase::Delete;
        let ends = id.match_indices('/').map(|(slash, _)| slash).chain([id.len()]);
        let over =
            ends.flat_map(|end| self.store.under(&format!("{}/providers/{LOCKS}", &id[..end])));
        // A deletion takes all that lies beneath with it.
        let beneath = is_delete.then(|| self.store.under(id)).into_iter().flatten();
        let mut locks = over.chain(beneath.filter(|it| same(&id::resource_type(&it.id), LOCKS)));
        let lock = locks.find(|lock| {
            let level = member(&lock.stated()["properties"], "level").and_then(Json::as_str);
            level.is_some_and(|it| same(it, "ReadOnly") || is_delete && same(it, "CanNotDelete"))
        })?;
        id::split(&lock.id).map(|(scope, _)| scope.into())
    }

    fn deployment_elsewhere(&self, deployment: &RuleResource<'_>) -> Option<Json> {
        let earlier = self.store.deployment(&deployment.id)?;
        let location = |body| member(body, "location").and_then(Json::as_str).map(region);
        let old = location(&earlier)?;
        (old != location(deployment.body)?).then(|| json!({"location": old}))
    }
}
