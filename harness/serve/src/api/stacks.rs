//! One deployment stack: create, validate, show, export and delete.

use armrepro_arm::name::strip_prefix;
use armrepro_arm::{Scope, StackAccess};
use armrepro_engine::{ActionOnUnmanage, DenySettings, Operation, Stack};
use serde_json::{Map, Value as Json, json};

use super::Api;
use super::deployments::refusal;
use super::polling::{STATUS, pointing, stack_operations};
use crate::emulator::{OperationEnd, Ticket};
use crate::message::{Incoming, Reply, RouteResult};
use crate::work::ClientWork;

impl Api {
    pub(super) fn stack(
        &mut self,
        incoming: &Incoming,
        scope: &Scope,
        name: &str,
        rest: &[String],
    ) -> RouteResult {
        let (action_on_unmanage, deny_settings) =
            (ActionOnUnmanage::default(), DenySettings::default());
        let stack =
            Stack { name: name.into(), scope: scope.clone(), action_on_unmanage, deny_settings };
        let work = |operation| ClientWork::stack(incoming, operation, scope, name);
        match (&*incoming.method, &*rest.join("/").to_lowercase()) {
            ("PUT", "") => self.create_stack(incoming, &stack, work(Operation::Deploy)?),
            ("POST", "validate") => {
                self.validate_stack(incoming, &stack, work(Operation::Validate)?)
            }
            ("GET", "") => self.show_stack(incoming, &stack).map(Reply::ok),
            ("POST", "exporttemplate") => {
                let shown = self.show_stack(incoming, &stack)?;
                self.export(shown["properties"]["deploymentId"].as_str().unwrap_or_default())
            }
            ("DELETE", "") if self.show_stack(incoming, &stack).is_err() => Ok(Reply::empty(204)),
            ("DELETE", "") => self.delete_stack(incoming, stack),
            _ => Err(incoming.not_served()),
        }
    }

    fn create_stack(
        &mut self,
        incoming: &Incoming,
        stack: &Stack,
        work: ClientWork,
    ) -> RouteResult {
        let id = stack.id();
        if self.emulator.is_held(&id) {
            let message = format!("The deployment stack '{id}' is still being deployed.");
            return Err(Reply::in_own_words(409, "DeploymentStackInNonTerminalState", &message));
        }
        let status = if self.emulator.stack(&id, StackAccess::Read).is_some() { 200 } else { 201 };
        let (token, description) = (self.new_token(), work.options.get("description").cloned());
        self.emulator.accept(work, Ticket { token, id: id.clone() })?.map_err(|it| refusal(&it))?;
        let mut shown = self.emulator.stack(&id, StackAccess::Read).unwrap_or_default();
        if let Some(description) = description {
            shown["properties"]["description"] = description;
            self.emulator.stack(&id, StackAccess::Write(shown.clone()));
        }
        Ok(polled(Reply::new(status, shown), incoming, stack, token))
    }

    fn validate_stack(
        &mut self,
        incoming: &Incoming,
        stack: &Stack,
        work: ClientWork,
    ) -> RouteResult {
        let settings = work.request.stack.as_ref().unwrap_or(stack);
        let (mut action, mut deny) =
            (json!(settings.action_on_unmanage), json!(settings.deny_settings));
        // This one answer spells its words with a capital.
        let words =
            action.as_object_mut().into_iter().flat_map(Map::values_mut).chain([&mut deny["mode"]]);
        for word in words {
            if let Json::String(word) = word {
                word[..1].make_ascii_uppercase();
            }
        }
        let validated = &self.validate(incoming, work)?["properties"];
        let mut properties =
            json!({"actionOnUnmanage": action, "denySettings": deny, "deploymentExtensions": []});
        for key in ["validatedResources", "parameters", "correlationId", "diagnostics"] {
            validated.get(key).into_iter().for_each(|value| properties[key] = value.clone());
        }
        let result = json!({"properties": properties, "id": stack.id(), "type": Stack::TYPE, "name": stack.name});
        Ok(self.defer(incoming, &stack_operations(&stack.scope, "Results"), Reply::ok(result)))
    }

    fn show_stack(&mut self, incoming: &Incoming, stack: &Stack) -> RouteResult<Json> {
        self.emulator.run_around(&stack.scope.to_string());
        self.emulator.stack(&stack.id(), StackAccess::Read).ok_or_else(|| {
            let message = format!("The deployment stack '{}' could not be found.", stack.name);
            self.check_group(incoming, &stack.scope).err().unwrap_or(Reply::in_own_words(
                404,
                "DeploymentStackNotFound",
                &message,
            ))
        })
    }

    /// What becomes of the resources is said by this request's query, whatever the stack was made with.
    fn delete_stack(&mut self, incoming: &Incoming, stack: Stack) -> RouteResult {
        let action = incoming.queries().filter_map(|(key, value)| {
            let mut key = strip_prefix(&key, "unmanageAction.")?.to_owned();
            key.get_mut(..1).map(str::make_ascii_lowercase);
            Some((key, Json::from(value)))
        });
        let action_on_unmanage =
            ActionOnUnmanage::read(&action.collect()).map_err(Reply::unreadable)?;
        let (_, outcome) = self
            .emulator
            .run(ClientWork::delete_stack(Stack { action_on_unmanage, ..stack.clone() }))?;
        let token = self.new_token();
        let ending = outcome.error.map_or(OperationEnd::Succeeded, OperationEnd::Failed);
        self.emulator.ended.push((Ticket { token, id: stack.id() }, ending));
        Ok(polled(Reply::empty(202), incoming, &stack, token))
    }
}

fn polled(reply: Reply, incoming: &Incoming, stack: &Stack, token: u64) -> Reply {
    pointing(
        reply,
        STATUS,
        incoming,
        &format!("{}/{token}", stack_operations(&stack.scope, "Status")),
    )
}
