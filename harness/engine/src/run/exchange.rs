//! One conversation with a provider or an extension: its retries, and the polls of a long-running operation.

use serde_json::Value as Json;

use super::Progress;
use crate::ids::ResourceId;
use crate::refusal::{Result, Stop, status_name};
use crate::session::{Answer, Session};
use crate::template::Options;
use crate::value::{Value, same};
use crate::{ArmError, Method, Phase, Request, Response, Time};

const MOST_RETRIES: u32 = 20;
const DEFAULT_POLL_SECONDS: f64 = 15.0;
const EXTENSION_RETRY_SECONDS: f64 = 5.0;
const TIMEOUT_SECONDS: f64 = 2.0 * 3600.0;

pub(super) struct Exchange {
    /// What to send next.
    request: Request,
    /// The method of the first request.
    method: Method,
    /// The resource's id and type. Empty for an extension.
    id: String,
    kind: String,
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
        let full = id.full();
        let path = action.map_or_else(|| full.clone(), |action| format!("{full}/{action}"));
        let request = Request::Provider {
            phase: Phase::Run,
            method,
            path,
            api_version: api_version.into(),
            body,
        };
        Exchange { id: full, kind: id.kind(), ..Exchange::extension(request) }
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
            kind: String::new(),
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

    pub(super) fn advance(&mut self, session: &Session) -> Result<Progress> {
        let answer = match self.travelling.take() {
            Some(answer) => answer,
            None => {
                let answer = session.ask(self.request.clone())?;
                if answer.response.seconds > 0.0 {
                    return Ok(Progress::Wait(self.travelling.insert(answer).response.seconds));
                }
                answer
            }
        };
        self.judge(session, &answer).map_err(|stop| stop.on_call(answer.call))
    }

    fn judge(&mut self, session: &Session, answer: &Answer) -> Result<Progress> {
        let response = &answer.response;
        if !(200..300).contains(&response.status) {
            return self.judge_error(response);
        }
        self.retries = 0;
        if let Some(afterwards) = self.afterwards.clone() {
            return match state(&response.body["status"]) {
                State::Succeeded if !response.body["status"].is_null() => {
                    self.afterwards = None;
                    self.poll(afterwards);
                    Ok(Progress::Wait(0.0))
                }
                State::Failed(state) => Err(self.ended_badly(state, response.body.get("error"))),
                _ => self.wait(session, response),
            };
        }
        let is_plain = self.is_extension() || self.method == Method::Post;
        let state = if is_plain {
            State::Succeeded
        } else {
            state(&response.body["properties"]["provisioningState"])
        };
        match (response.status, state) {
            (200 | 201, State::Succeeded) => {
                let value = session.import(answer);
                if self.method == Method::Post {
                    session.keep_secret(&value);
                }
                Ok(Progress::Done(value))
            }
            (200 | 201, State::Failed(state)) => Err(self.ended_badly(state, None)),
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
                self.wait(session, response)
            }
            (status, _) => Err(self.failure(format!(
                "Encountered unexpected HTTP status code '{}' when attempting to deploy resource \
                 of type '{}'.",
                status_name(status),
                self.kind.split_once('/').map_or("", |(_, kind)| kind)
            ))),
        }
    }

    fn judge_error(&mut self, response: &Response) -> Result<Progress> {
        let error = ArmError::from_json(&response.body);
        let code = error.code.as_deref().unwrap_or_default();
        if self.tolerates_absence
            && (response.status == 404 || self.is_extension() && code == "NotFound")
        {
            return Ok(Progress::Done(Value::Null));
        }
        let is_transient = matches!(response.status, 408 | 429 | 500..)
            || retry_after(response).is_some()
            || response.status == 409 && code == "ConflictingConcurrentWriteNotAllowed"
            || self.afterwards.is_some();
        if is_transient && !self.is_extension() && self.retries < MOST_RETRIES {
            self.retries += 1;
            let back_off = 2f64.powi(self.retries as i32 - 1).clamp(5.0, 1200.0);
            return Ok(Progress::Wait(back_off.max(poll_interval(response))));
        }
        if self.retry_on.1 > 0 && self.retry_on.0.iter().any(|listed| listed == code) {
            self.retry_on.1 -= 1;
            return Ok(Progress::Wait(if self.is_extension() {
                EXTENSION_RETRY_SECONDS
            } else {
                poll_interval(response)
            }));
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

    fn wait(&mut self, session: &Session, response: &Response) -> Result<Progress> {
        let now = session.now.get();
        if now >= *self.deadline.get_or_insert(now.after(TIMEOUT_SECONDS)) {
            return Err(self.failure(
                "The resource provision operation did not complete within the allowed timeout \
                 period."
                    .into(),
            ));
        }
        Ok(Progress::Wait(poll_interval(response)))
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

    fn ended_badly(&self, state: &str, cause: Option<&Json>) -> Stop {
        let mut stop = match self.method {
            Method::Get => self.failure(format!(
                "Failed to obtain the resource body, because the resource is currently in a \
                 '{state}' provisioning state. If this resource has not been modified by a prior \
                 step in this deployment, you may need to address this before retrying the \
                 deployment."
            )),
            _ => write_failure(&self.id, state).into(),
        };
        if let Stop::Refused(refusal) = &mut stop {
            refusal.error.details.extend(cause.map(ArmError::from_json));
        }
        stop
    }

    fn failure(&self, message: String) -> Stop {
        Stop::new("ResourceDeploymentFailure", message).targeting(&self.id)
    }

    fn is_extension(&self) -> bool {
        matches!(self.request, Request::Extension { .. })
    }
}

/// The error for a resource, or a module, that ended in a bad `state`.
pub(super) fn write_failure(id: &str, state: &str) -> ArmError {
    let text = format!(
        "The resource write operation failed to complete successfully, because it reached \
         terminal provisioning state '{state}'."
    );
    ArmError { target: Some(id.into()), ..ArmError::new("ResourceDeploymentFailure", text) }
}

enum State {
    Succeeded,
    Failed(&'static str),
    Running,
}

fn state(reported: &Json) -> State {
    match reported.as_str() {
        None => State::Succeeded,
        Some(state) if same(state, "Succeeded") => State::Succeeded,
        Some(state) => ["Failed", "Canceled"]
            .into_iter()
            .find(|bad| same(bad, state))
            .map_or(State::Running, State::Failed),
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
        .map_or(DEFAULT_POLL_SECONDS, |seconds| f64::from(seconds).clamp(1.0, 10.0))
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
