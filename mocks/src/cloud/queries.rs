//! What a client of ARM's REST API can ask beyond the engine's calls: lists, patches and the history of deployments.

use std::collections::BTreeSet;
use std::sync::Arc;

use armrepro_arm::name::{fold, same};
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{DeploymentRecord, Method, Phase, Response, Time, id};
use serde_json::Value as Json;

use super::Cloud;
use super::records::is_deployment;
use super::script::Sent;
use crate::merge::{Object, patch};

/// When a scope's history grows past the first number, ARM deletes the oldest down to the second.
const HISTORY: (usize, usize) = (700, 600);

impl Cloud {
    /// The resources beneath `path` at `now`, each with its id, as a `GET` shows them. Deployments are left out.
    pub fn resources_under(
        &mut self,
        now: Time,
        path: &str,
    ) -> impl Iterator<Item = (&str, &Json)> {
        self.settle(now);
        let all = self.store.under(path).filter(|resource| !is_deployment(&resource.id));
        all.map(|resource| (&*resource.id, &resource.shown))
    }

    /// The scripted reply to a call that names no resource, and so has no other answer.
    pub fn scripted(
        &mut self,
        now: Time,
        method: Method,
        path: &str,
        body: Option<&Json>,
    ) -> Option<Response> {
        self.script.reply(now, &Sent { phase: Phase::Run, method, path, body })
    }

    /// The body of the `PUT` that a `PATCH` of `id` with `changes` comes to. A `GET` gives `shown`.
    ///
    /// Objects merge, but for `tags`, which a patch replaces.
    pub fn patched(&self, id: &str, shown: &Json, changes: &Object) -> Json {
        let written = self.store.get(id).map_or(shown, |resource| resource.stated());
        let mut body = written.as_object().cloned().unwrap_or_default();
        body.retain(|key, _| !["id", "name", "type"].contains(&key.as_str()));
        if let Some(Json::Object(properties)) = body.get_mut("properties") {
            properties.shift_remove("provisioningState");
        }
        if changes.contains_key("tags") {
            body.shift_remove("tags");
        }
        patch(&mut body, changes);
        body.into()
    }

    /// The record of a deployment that ran in this cloud.
    pub fn deployment(&self, id: &str) -> Option<&Arc<DeploymentRecord>> {
        self.store.record(id)
    }

    /// The records of all deployments that ran in this cloud, in no order.
    pub fn deployment_records(&self) -> impl Iterator<Item = &DeploymentRecord> {
        self.store.records().map(|record| -> &DeploymentRecord { record })
    }

    /// The ids of the deployments at `scope`, the newest first. Those that mocks declare are the oldest.
    pub fn history(&self, scope: &str) -> Vec<String> {
        let collection = format!("{scope}/providers/{DEPLOYMENTS}");
        let ran =
            self.deployment_records().filter(|it| same(id::split_last(&it.id).0, &collection));
        let declared =
            self.store.under(&collection).filter(|it| self.store.record(&it.id).is_none());
        let mut all: Vec<_> = ran.map(|record| (Some(record.started), &record.id)).collect();
        all.extend(declared.map(|resource| (None, &resource.id)));
        all.sort_unstable();
        all.into_iter().rev().map(|(_, id)| id.clone()).collect()
    }

    /// Takes deployments out of the history.
    pub fn forget_deployments(&mut self, ids: &[String]) {
        let keys: BTreeSet<String> = ids.iter().map(|id| fold(id)).collect();
        self.store.forget_deployments(|record| keys.contains(&fold(&record.id)));
        ids.iter().for_each(|id| drop(self.store.remove(id)));
    }

    /// Deletes the oldest deployments of `scope` that have ended, if it has too many.
    pub fn trim_history(&mut self, scope: &str) {
        let mut history = self.history(scope);
        if history.len() > HISTORY.0 {
            let mut oldest = history.split_off(HISTORY.1);
            oldest.retain(|id| self.store.record(id).is_none_or(|it| it.completion.is_some()));
            self.forget_deployments(&oldest);
        }
    }
}
