//! Deployment stacks as ARM keeps them, and the deny assignments that they put on their resources.

use armrepro_arm::name::{fold, same};
use armrepro_arm::resource_type::RESOURCE_GROUPS;
use armrepro_arm::{Method, Response, StackAccess, id};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::store::StoredResource;
use crate::answer::{ok, refusal};
use crate::pattern::wildcard_match;
use crate::stable;

const STACKS: &str = "Microsoft.Resources/deploymentStacks";

pub(super) fn is_stack(id: &str) -> bool {
    same(&id::resource_type(id), STACKS)
}

impl Cloud {
    pub(super) fn access_stack(&mut self, id: &str, access: &StackAccess) -> Response {
        match access {
            StackAccess::Read => {
                let found = self.store.get(id).map(|stack| ok(stack.shown.clone()));
                return found.unwrap_or_else(|| Response::new(404, json!({})));
            }
            StackAccess::Write(shown) => {
                self.has_run_stack = true;
                let plain = StoredResource::plain(id, &Default::default());
                self.store.insert(StoredResource { shown: shown.clone(), ..plain });
            }
            StackAccess::Remove => drop(self.store.remove(id)),
        }
        ok(json!({}))
    }

    /// The refusal of a call that a stack's deny settings forbid.
    pub(super) fn denied(&self, method: Method, path: &str) -> Option<Response> {
        let (target, verb) = match method {
            _ if !self.has_rules && !self.has_run_stack => return None,
            Method::Put => (path, "write".into()),
            Method::Delete => (path, "delete".into()),
            Method::Post => (id::split_last(path).0, format!("{}/action", id::split_last(path).1)),
            Method::Get | Method::Preview => return None,
        };
        let (client, action) = (&self.deployer.object_id, || action_name(target, &verb));
        let (stack, scope) = self.stacks_above(target).find_map(|stack| {
            let properties = &stack.shown["properties"];
            let settings = &properties["denySettings"];
            let is_action = |pattern: &str| wildcard_match(&fold(pattern), &fold(&action()));
            // While a stack is at work, the calls are its own.
            let is_exempt =
                matches!(text(&properties["provisioningState"]), "initializing" | "deleting")
                    || texts(&settings["excludedPrincipals"])
                        .any(|principal| same(principal, client))
                    || texts(&settings["excludedActions"]).any(is_action)
                    || is_action("Microsoft.Authorization/locks/delete");
            let denies = |resource: &&Json| {
                let (id, status) = (text(&resource["id"]), text(&resource["denyStatus"]));
                // A resource group's deny assignment never reaches what is in the group.
                let reaches_children = settings["applyToChildScopes"] == true
                    && !same(&id::resource_type(id), RESOURCE_GROUPS);
                (status == "denyWriteAndDelete"
                    || status == "denyDelete" && method == Method::Delete)
                    && (same(id, target) || reaches_children && id::is_within(target, id))
            };
            let resources = properties["resources"].as_array().filter(|_| !is_exempt)?;
            Some((&stack.id, text(&resources.iter().find(denies)?["id"])))
        })?;
        let assignment = stable::guid(&format!("{stack}{scope}"));
        let message = format!(
            "The client '{client}' with object id '{client}' has permission to perform action '{}' on \
             scope '{target}'; however, the access is denied because of the deny assignment with name \
             'Deny assignment '{assignment}' created by Deployment Stack '{stack}'.' and Id '{}' at \
             scope '{scope}'.",
            action(),
            assignment.replace('-', ""),
        );
        Some(refusal(403, "DenyAssignmentAuthorizationFailed", &message))
    }

    /// The stacks of the group and the subscription of `id`, and of every management group.
    fn stacks_above(&self, id: &str) -> impl Iterator<Item = &StoredResource> {
        let subscription = id::subscription(id).map(|it| format!("/subscriptions/{it}"));
        let scopes = id::resource_group_id(id).map(String::from).into_iter().chain(subscription);
        let places = scopes.map(|scope| format!("{scope}/providers/{STACKS}"));
        let places = places.chain(["/providers/Microsoft.Management/managementGroups".into()]);
        let found = places.flat_map(|place| self.store.under(&place).collect::<Vec<_>>());
        found.filter(|resource| is_stack(&resource.id))
    }
}

/// The name by which roles know a call, such as `Microsoft.Web/sites/write`.
fn action_name(id: &str, verb: &str) -> String {
    match id::split(id) {
        Some(_) => format!("{}/{verb}", id::resource_type(id)),
        None => format!("Microsoft.Resources/subscriptions/resourceGroups/{verb}"),
    }
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn texts(json: &Json) -> impl Iterator<Item = &str> {
    json.as_array().into_iter().flatten().map(text)
}
