//! The deletion of a resource group, which takes all that lies in it.

use armrepro_arm::name::same;
use armrepro_arm::{ArmError, Fault, Method, Phase, Response, Time, id};
use serde_json::json;

use super::Cloud;
use super::records::is_deployment;
use super::script::Sent;
use super::stacks::is_stack;
use crate::answer::{ok, refusal};
use crate::stable;

impl Cloud {
    /// Asks the providers to delete what lies in `group`, for as long as one of them agrees, and then removes it.
    pub(super) fn delete_group(&mut self, now: Time, group: &str) -> Result<Response, Fault> {
        let name = id::name(group);
        if self.store.get(group).is_none() && self.store.under(group).next().is_none() {
            let message = format!("Resource group '{name}' could not be found.");
            return Ok(refusal(404, "ResourceGroupNotFound", &message));
        }
        let is_asked = |id: &String| !is_deployment(id) && !is_stack(id);
        let mut left: Vec<String> =
            self.store.under(group).map(|it| it.id.clone()).filter(is_asked).collect();
        // Children come before their parents.
        left.reverse();
        let blocked = loop {
            let (before, mut refused) = (left.len(), Vec::new());
            for id in left {
                let sent =
                    Sent { phase: Phase::Run, method: Method::Delete, path: &id, body: None };
                // The deny settings of stacks are not asked: deleting a group gets past them in Azure too.
                let answer = self.provider(now, &sent, "")?;
                if (400..500).contains(&answer.status) && !matches!(answer.status, 404 | 408 | 429)
                {
                    refused.push((id, answer));
                }
            }
            if refused.len() == before {
                break refused;
            }
            left = refused.into_iter().map(|(id, _)| id).collect();
        };
        let is_top = |id: &str| {
            id::parent(id).is_none() && id::split(id).is_some_and(|it| same(it.0, group))
        };
        let blocked: Vec<_> = blocked.into_iter().filter(|(id, _)| is_top(id)).collect();
        if !blocked.is_empty() {
            return Ok(deletion_blocked(group, &blocked));
        }
        self.remove_with_children(group);
        self.store.forget_deployments(|record| id::is_within(&record.id, group));
        Ok(ok(json!({})))
    }
}

fn deletion_blocked(group: &str, blocked: &[(String, Response)]) -> Response {
    let short_ids: Vec<_> = blocked.iter().filter_map(|(id, _)| Some(id::split(id)?.1)).collect();
    let message = format!(
        "Deletion of resource group '{}' failed as resources with identifiers '{}' could not be \
         deleted. The provisioning state of the resource group will be rolled back. The tracking Id \
         is '{}'. Please check audit logs for more details.",
        id::name(group),
        short_ids.join(","),
        stable::guid(group),
    );
    let detail = |(id, answer): &(String, Response)| ArmError {
        target: Some(id.clone()),
        ..ArmError::from_json(&answer.body)
    };
    let details = blocked.iter().map(detail).collect();
    let error = ArmError { details, ..ArmError::new("ResourceGroupDeletionBlocked", message) };
    Response { rule: blocked[0].1.rule.clone(), ..Response::new(409, json!({"error": error})) }
}
