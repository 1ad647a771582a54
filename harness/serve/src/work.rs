//! What a client asks of the engine, read from the body of its request.

use armrepro_arm::name::{member, same};
use armrepro_arm::{Mode, Scope, Time, id};
use armrepro_engine::{
    ActionOnUnmanage, DeploymentRequest, DirectCall, Document, Operation, Outcome, Parameters,
    RequestBody, RunError, Stack,
};
use serde_json::{Map, Value as Json};

use crate::message::{Incoming, Reply, RouteResult};

/// Is told of each piece of work that has ended, in the order in which they did.
pub type Observer = Box<dyn FnMut(&ClientWork, Result<&Outcome, &RunError>)>;

/// One run of the engine.
#[derive(Clone, Debug)]
pub struct ClientWork {
    /// What is done.
    pub operation: Operation,
    /// What the engine is given.
    pub request: DeploymentRequest,
    /// The template, if the request holds it and does not link to it.
    pub template: Option<Document>,
    /// The parameters, and as settings the other properties that the engine reads.
    pub parameters: Parameters,
    /// The virtual time at which it started.
    pub start: Time,
    /// The properties that the server reads itself, such as `whatIfSettings`.
    pub(crate) options: Json,
}

const OPTIONS: [&str; 3] = ["mode", "whatIfSettings", "validationLevel"];
const STACK_OPTIONS: [&str; 6] = [
    "actionOnUnmanage",
    "denySettings",
    "deploymentScope",
    "description",
    "bypassStackOutOfSyncError",
    "validationLevel",
];

impl ClientWork {
    /// A deployment, or its validation or what-if.
    pub(crate) fn deployment(
        incoming: &Incoming,
        operation: Operation,
        scope: &Scope,
        name: &str,
    ) -> RouteResult<ClientWork> {
        let mut work = ClientWork::read(incoming, operation, (scope, name), &OPTIONS)?;
        work.request.mode = match work.options["mode"].as_str() {
            Some(mode) if same(mode, "Incremental") => Mode::Incremental,
            Some(mode) if same(mode, "Complete") => Mode::Complete,
            _ => return Err(Reply::unreadable("properties.mode must be Incremental or Complete")),
        };
        Ok(work)
    }

    /// The deployment or the validation of a stack.
    pub(crate) fn stack(
        incoming: &Incoming,
        operation: Operation,
        scope: &Scope,
        name: &str,
    ) -> RouteResult<ClientWork> {
        let mut work = ClientWork::read(incoming, operation, (scope, name), &STACK_OPTIONS)?;
        let wrong =
            |key: &str, cause: String| Reply::unreadable(format!("properties.{key}: {cause}"));
        let required = |key: &str| match &work.options[key] {
            Json::Object(members) => Ok(Json::from(without_nulls(members))),
            _ => Err(wrong(key, "an object is required".into())),
        };
        let action = ActionOnUnmanage::read(&required("actionOnUnmanage")?);
        let deny = serde_json::from_value(required("denySettings")?);
        work.request.stack = Some(Stack {
            name: name.into(),
            scope: scope.clone(),
            action_on_unmanage: action.map_err(|cause| wrong("actionOnUnmanage", cause))?,
            deny_settings: deny.map_err(|cause| wrong("denySettings", cause.to_string()))?,
        });
        if let Some(inner) = work.options["deploymentScope"].as_str() {
            work.request.scope = inner.parse().map_err(|cause| wrong("deploymentScope", cause))?;
            let inner = work.request.scope.to_string();
            let is_in_group =
                matches!(scope, Scope::ManagementGroup(_)) && id::subscription(&inner).is_some();
            if !is_in_group && !id::is_within(&inner, &scope.to_string()) {
                return Err(wrong("deploymentScope", "it lies outside the stack's scope".into()));
            }
        }
        Ok(work)
    }

    pub(crate) fn delete_stack(stack: Stack) -> ClientWork {
        let mut work =
            ClientWork::new(Operation::DeleteStack, None, Parameters::default(), &Map::new());
        (work.request.scope, work.request.stack) = (stack.scope.clone(), Some(stack));
        work
    }

    pub(crate) fn call(call: DirectCall) -> ClientWork {
        let mut work =
            ClientWork::new(Operation::Request, None, Parameters::default(), &Map::new());
        work.request.call = Some(call);
        work
    }

    /// Whether the client asked that no provider be shown the resources beforehand.
    pub(crate) fn skips_preflight(&self) -> bool {
        self.options["validationLevel"].as_str().is_some_and(|level| same(level, "Template"))
    }

    fn new(
        operation: Operation,
        template: Option<Document>,
        parameters: Parameters,
        envelope: &Map<String, Json>,
    ) -> ClientWork {
        let request = DeploymentRequest::of_client(template.as_ref(), &parameters, envelope);
        ClientWork {
            operation,
            request,
            template,
            parameters,
            start: Time::default(),
            options: Json::Null,
        }
    }

    /// Reads a body. The properties that `option_keys` names stay with the server, and the engine checks the rest.
    fn read(
        incoming: &Incoming,
        operation: Operation,
        (scope, name): (&Scope, &str),
        option_keys: &[&str],
    ) -> RouteResult<ClientWork> {
        let RequestBody { json, template } =
            RequestBody::parse(incoming.text()?).map_err(Reply::unreadable)?;
        let properties = member(&json, "properties").and_then(Json::as_object);
        let properties =
            properties.ok_or_else(|| Reply::unreadable("properties must be an object"))?;
        let (mut parameters, mut options) = (Parameters::default(), Map::new());
        for (key, value) in without_nulls(properties) {
            match (option_keys.iter().find(|option| same(option, &key)), value) {
                (Some(&option), value) => drop(options.insert(option.into(), value)),
                (None, Json::Object(entries)) if same(&key, "parameters") => {
                    parameters.entries = entries
                }
                _ if same(&key, "parameters") || same(&key, "template") => {
                    return Err(Reply::unreadable(format!("properties.{key} must be an object")));
                }
                _ if same(&key, "onErrorDeployment") => {
                    return Err(Reply::unsupported("a rollback on error (onErrorDeployment)"));
                }
                (None, value) => drop(parameters.settings.insert(key, value)),
            }
        }
        let beside =
            |key: &str| Some((key.into(), member(&json, key).filter(|it| !it.is_null())?.clone()));
        let envelope = ["location", "tags"].into_iter().filter_map(beside).collect();
        let mut work = ClientWork {
            options: options.into(),
            ..ClientWork::new(operation, template, parameters, &envelope)
        };
        (work.request.scope, work.request.name) = (scope.clone(), name.into());
        if scope.resource_group().is_none()
            && work.request.location.as_ref().is_none_or(String::is_empty)
        {
            let message = format!(
                "The 'location' property must be specified for '{name}'. Please see \
                 https://aka.ms/arm-deployment-subscription for usage details."
            );
            return Err(Reply::refusal(400, "InvalidDeployment", message));
        }
        Ok(work)
    }
}

/// SDKs send null for what is not set.
fn without_nulls(members: &Map<String, Json>) -> Map<String, Json> {
    members
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
