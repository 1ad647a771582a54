//! One conversation with a provider or an extension: its retries, and the polls of a long-running operation.

use armrepro_arm::name::same;
use armrepro_arm::{
    ArmError, Method, Phase, Request, ResourceId, Response, Time, id, resource_type, status_name,
};
use serde_json::Value as Json;

use crate::client::Answer;
use crate::expression::Value;
use crate::message::{Message, message};
use crate::refusal::{Result, Stop};
use crate::services::Services;
use crate::template::Options;

const MOST_RETRIES: u32 = 20;
const DEFAULT_POLL_SECONDS: f64 = 15.0;
/// The longest `Retry-After` that ARM's contract with providers allows.
const LONGEST_RETRY_AFTER: f64 = 600.0;
const EXTENSION_RETRY_SECONDS: f64 = 5.0;
const TIMEOUT_SECONDS: f64 = 2.0 * 3600.0;

/// What one step of an exchange came to.
pub(super) enum ExchangeStep {
    /// It goes on after so many seconds.
    Wait(f64),
    /// It has succeeded, with this answer.
    Done(Value),
}

pub(super) struct Exchange {
    /// What to send next.
    request: Request,
    /// The method of the first request.
    method: Method,
    /// The resource's id and type. Empty for an extension.
    id: String,
    resource_type: String,
    /// While an operation's status is polled: the path to read once it has succeeded.
    afterwards: Option<String>,
    /// An answer that is still on its way.
    travelling: Option<Answer>,
    deadline: Option<Time>,
    retries: u32,
    /// The error codes of `retryOn`, and how many more times they are retried.
    retry_on: (Vec<String>, u32),
    tolerates_absence: bool,
}

impl Exchange {
    pub(super) fn provider(
        method: Method,
        id: &ResourceId,
        action: Option<&str>,
        api_version: &str,
        body: Option<Json>,
    ) -> Exchange {
        let full = id.to_string();
        let path = action.map_or_else(|| full.clone(), |action| format!("{full}/{action}"));
        let request = Request::Provider {
            phase: Phase::Run,
            method,
            path,
            api_version: api_version.into(),
            body,
        };
        Exchange { id: full, resource_type: id.resource_type(), ..Exchange::extension(request) }
    }

    /// Complete mode's deletion of `id`. The engine does not know which API version ARM would pick.
    pub(super) fn delete(id: &str) -> Exchange {
        let (phase, method, api_version) = (Phase::Run, Method::Delete, String::new());
        let request = Request::Provider { phase, method, path: id.into(), api_version, body: None };
        Exchange {
            id: id.into(),
            resource_type: id::resource_type(id),
            ..Exchange::extension(request)
        }
    }

    pub(super) fn extension(request: Request) -> Exchange {
        let method = match request {
            Request::Provider { method, .. } | Request::Extension { method, .. } => method,
            _ => Method::Get,
        };
        Exchange {
            request,
            method,
            id: String::new(),
            resource_type: String::new(),
            afterwards: None,
            travelling: None,
            deadline: None,
            retries: 0,
            retry_on: (Vec::new(), 0),
            tolerates_absence: false,
        }
    }

    pub(super) fn with_options(mut self, options: &Options) -> Exchange {
        self.tolerates_absence = options.null_if_not_found;
        if let Some((codes, times)) = &options.retry_on {
            let times = times.unwrap_or(MOST_RETRIES).min(MOST_RETRIES);
            self.retry_on = match (self.is_extension(), self.method) {
                (false, _) => (codes.clone(), times),
                (true, Method::Put) => (codes.clone(), times + 1),
                (true, _) => (Vec::new(), 0),
            };
        }
        self
    }

    /// Makes a 404 give null.
    pub(super) fn tolerating_absence(self) -> Exchange {
        Exchange { tolerates_absence: true, ..self }
    }

    pub(super) fn advance(&mut self, services: &Services) -> Result<ExchangeStep> {
        let answer = match self.travelling.take() {
            Some(answer) => answer,
            None => {
                let answer = services.client.ask(self.request.clone())?;
                if answer.response.seconds > 0.0 {
                    return Ok(ExchangeStep::Wait(self.travelling.insert(answer).response.seconds));
                }
                answer
            }
        };
        self.handle(services, &answer).map_err(|stop| stop.on_call(answer.call))
    }

    fn handle(&mut self, services: &Services, answer: &Answer) -> Result<ExchangeStep> {
        let response = &answer.response;
        if !(200..300).contains(&response.status) {
            return self.handle_error(response);
        }
        self.retries = 0;
        if let Some(afterwards) = self.afterwards.clone() {
            return match state(&response.body["status"]) {
                OperationState::Succeeded if !response.body["status"].is_null() => {
                    if self.method == Method::Delete {
                        return Ok(ExchangeStep::Done(Value::Null));
                    }
                    self.afterwards = None;
                    self.poll(afterwards);
                    Ok(ExchangeStep::Wait(0.0))
                }
                OperationState::Failed(state) => {
                    Err(self.terminal_failure(state, response.body.get("error")))
                }
                _ => self.wait(services, response),
            };
        }
        match (response.status, self.state_in(response)) {
            (200 | 204, OperationState::Succeeded) if self.method == Method::Delete => {
                Ok(ExchangeStep::Done(Value::Null))
            }
            (200 | 201, OperationState::Succeeded) => {
                let value = services.client.import(answer);
                if self.method == Method::Post {
                    services.keep_secret(&value);
                }
                Ok(ExchangeStep::Done(value))
            }
            (200 | 201, OperationState::Failed(state)) => Err(self.terminal_failure(state, None)),
            (200..=202, _) => {
                let location =
                    response.header("Location").filter(|_| response.status == 202).map(path_of);
                let resource = location.unwrap_or_else(|| self.polled().unwrap_or(&self.id).into());
                match response.header("Azure-AsyncOperation") {
                    Some(operation) => {
                        self.poll(path_of(operation));
                        self.afterwards = Some(resource);
                    }
                    None => self.poll(resource),
                }
                self.wait(services, response)
            }
            (status, _) => Err(self.failure(message!(
                "Encountered unexpected HTTP status code '{}' when attempting to deploy resource \
                 of type '{}'.",
                status_name(status),
                resource_type::split(&self.resource_type).1
            ))),
        }
    }

    /// How far the work has come, by an answer that is not an operation's status.
    fn state_in(&self, response: &Response) -> OperationState {
        let reported = state(&response.body["properties"]["provisioningState"]);
        match self.method {
            // A resource that can still be read is not deleted yet, whatever state it is in.
            Method::Delete if self.polled() == Some(&self.id) => OperationState::Running,
            Method::Delete | Method::Post => OperationState::Succeeded,
            _ if self.is_extension() => OperationState::Succeeded,
            _ => reported,
        }
    }

    fn handle_error(&mut self, response: &Response) -> Result<ExchangeStep> {
        let error = ArmError::from_json(&response.body);
        let code = error.code.as_deref().unwrap_or_default();
        let is_deleting = self.method == Method::Delete && self.afterwards.is_none();
        if (self.tolerates_absence || is_deleting)
            && (response.status == 404 || self.is_extension() && code == "NotFound")
        {
            return Ok(ExchangeStep::Done(Value::Null));
        }
        let is_transient = matches!(response.status, 408 | 429 | 500..)
            || retry_after(response).is_some()
            || response.status == 409 && code == "ConflictingConcurrentWriteNotAllowed"
            || self.afterwards.is_some();
        if is_transient && !self.is_extension() && self.retries < MOST_RETRIES {
            self.retries += 1;
            let back_off = 2f64.powi(self.retries as i32 - 1).clamp(5.0, 1200.0);
            return Ok(ExchangeStep::Wait(back_off.max(poll_interval(response))));
        }
        if self.retry_on.1 > 0 && self.retry_on.0.iter().any(|listed| listed == code) {
            self.retry_on.1 -= 1;
            return Ok(ExchangeStep::Wait(if self.is_extension() {
                EXTENSION_RETRY_SECONDS
            } else {
                poll_interval(response)
            }));
        }
        if self.method == Method::Delete {
            return Err(ArmError { target: Some(self.id.clone()), ..error }.into());
        }
        let is_wrapped = response.body.get("error").is_some();
        let target = if is_wrapped { error.target.clone() } else { Some(self.id.clone()) };
        Err(ArmError {
            target: target.filter(|_| !self.is_extension()),
            details: Vec::new(),
            ..innermost(error)
        }
        .into())
    }

    fn wait(&mut self, services: &Services, response: &Response) -> Result<ExchangeStep> {
        let now = services.client.now();
        if now >= *self.deadline.get_or_insert(now.after(TIMEOUT_SECONDS)) {
            return Err(self.failure(
                "The resource provision operation did not complete within the allowed timeout \
                 period."
                    .into(),
            ));
        }
        Ok(ExchangeStep::Wait(poll_interval(response)))
    }

    fn poll(&mut self, target: String) {
        if let Request::Provider { method, path, body, .. } = &mut self.request {
            (*method, *path, *body) = (Method::Get, target, None);
        }
    }

    /// The path that is being polled, once the first request has been accepted.
    fn polled(&self) -> Option<&String> {
        if let Request::Provider { method: Method::Get, path, .. } = &self.request {
            Some(path)
        } else {
            None
        }
    }

    fn terminal_failure(&self, state: &str, cause: Option<&Json>) -> Stop {
        let mut stop = match self.method {
            Method::Get => self.failure(message!(
                "Failed to obtain the resource body, because the resource is currently in a \
                 '{state}' provisioning state. If this resource has not been modified by a prior \
                 step in this deployment, you may need to address this before retrying the \
                 deployment."
            )),
            _ => self.failure(write_failure(state)),
        };
        if let Stop::Refused(refusal) = &mut stop {
            refusal.error.details.extend(cause.map(ArmError::from_json));
        }
        stop
    }

    fn failure(&self, message: Message) -> Stop {
        Stop::new("ResourceDeploymentFailure", message).targeting(&self.id)
    }

    fn is_extension(&self) -> bool {
        matches!(self.request, Request::Extension { .. })
    }
}

/// ARM's words for a resource, or a module, that ended in a bad `state`.
pub(super) fn write_failure(state: &str) -> Message {
    message!(
        "The resource write operation failed to complete successfully, because it reached \
         terminal provisioning state '{state}'."
    )
}

enum OperationState {
    Succeeded,
    Failed(&'static str),
    Running,
}

fn state(reported: &Json) -> OperationState {
    match reported.as_str() {
        None => OperationState::Succeeded,
        Some(state) if same(state, "Succeeded") => OperationState::Succeeded,
        Some(state) => ["Failed", "Canceled"]
            .into_iter()
            .find(|bad| same(bad, state))
            .map_or(OperationState::Running, OperationState::Failed),
    }
}

/// A message that is itself an error in JSON gives way to that error.
fn innermost(mut error: ArmError) -> ArmError {
    while let Some(inner) =
        serde_json::from_str::<Json>(&error.message).ok().map(|json| ArmError::from_json(&json))
    {
        if inner.code.is_none() {
            break;
        }
        error = inner;
    }
    error
}

fn retry_after(response: &Response) -> Option<u32> {
    response.header("Retry-After")?.trim().parse().ok()
}

fn poll_interval(response: &Response) -> f64 {
    retry_after(response)
        .map_or(DEFAULT_POLL_SECONDS, |seconds| f64::from(seconds).clamp(1.0, LONGEST_RETRY_AFTER))
}

/// The path of a URL. Only the world is ever asked, whatever host the URL names.
fn path_of(url: &str) -> String {
    let rest = url
        .split_once("://")
        .map_or(url, |(_, rest)| rest.find('/').map_or("/", |slash| &rest[slash..]));
    percent_encoding::percent_decode_str(rest.split(['?', '#']).next().unwrap_or_default())
        .decode_utf8_lossy()
        .into()
}
