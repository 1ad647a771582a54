//! Sends the engine's requests to the world at the virtual time, and keeps the transcript.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use armrepro_arm::{
    Absent, Blame, BodyWarning, DefectSet, Fault, Method, Phase, Request, Response, RuleInfo, Time,
    World, id, resource_type,
};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::expression::Value;
use crate::limits::{self, Budget};

/// A world that several runs can be under way in, and that their caller can look at between steps.
pub type SharedWorld = Rc<RefCell<dyn World>>;

/// One call that left the engine, with its answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// Who was called.
    pub kind: CallKind,
    /// Whether it was part of the checks or of a job.
    pub phase: Phase,
    /// When it was made.
    #[serde(skip)]
    pub time: Time,
    /// Absent for a preflight and a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The resource id, the Graph id, the secret's id or `/providers/<type>/preflight`.
    pub path: String,
    /// The API version of a provider call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// What a preflight was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<Json>>,
    /// What was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    /// The HTTP status of the answer.
    pub status: u16,
    /// The answer, unless an extension refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Json>,
    /// An extension's refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Json>,
    /// What the world says would have had to exist.
    #[serde(skip)]
    pub absent: Option<Absent>,
    /// The value that the provider refused.
    #[serde(skip)]
    pub blame: Option<Blame>,
    /// The provider rule that refused it.
    #[serde(skip)]
    pub rule: Option<RuleInfo>,
    /// What the world found doubtful in the body.
    #[serde(skip)]
    pub warnings: Vec<BodyWarning>,
}

/// Who a call went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum CallKind {
    Preflight,
    Provider,
    Extension,
    Secret,
}

pub(crate) struct Client {
    world: SharedWorld,
    budget: Rc<Budget>,
    now: Cell<Time>,
    transcript: RefCell<Transcript>,
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) calls: Vec<Call>,
    /// The value that expressions were given from each call, to trace a missing member back.
    pub(crate) answers: Vec<(usize, Value)>,
    /// The providers' defects that changed an answer.
    pub(crate) fired: DefectSet,
}

/// The world's response, and where the transcript has it.
pub(crate) struct Answer {
    pub(crate) response: Response,
    pub(crate) call: Option<usize>,
}

impl Client {
    pub(crate) fn new(world: SharedWorld, budget: Rc<Budget>, start: Time) -> Client {
        Client { world, budget, now: Cell::new(start), transcript: RefCell::default() }
    }

    pub(crate) fn now(&self) -> Time {
        self.now.get()
    }

    /// Moves the clock on to `time`. It never goes back.
    pub(crate) fn wait_until(&self, time: Time) {
        self.now.set(self.now().max(time));
    }

    /// Sends `request` now, and writes it in the transcript if it leaves ARM.
    pub(crate) fn ask(&self, request: Request) -> Result<Answer, Fault> {
        let mut transcript = self.transcript.borrow_mut();
        if transcript.calls.len() >= limits::CALLS {
            return Err(Fault::Limit(format!("the run makes more than {} calls", limits::CALLS)));
        }
        let response = self.world.borrow_mut().call(self.now(), &request)?;
        self.budget.spend(limits::CALL + weight(&response.body) * limits::EXPORTED_BYTE)?;
        transcript.fired.extend(response.fired.iter().cloned());
        let call = transcribe(self.now(), request, &response).map(|call| {
            transcript.calls.push(call);
            transcript.calls.len() - 1
        });
        Ok(Answer { response, call })
    }

    pub(crate) fn lateness(&self, request: &Request) -> armrepro_arm::Lateness {
        self.world.borrow_mut().lateness(request)
    }

    /// Asks the world's rules about a deployment. Only a refusal stays in the transcript.
    pub(crate) fn admit(&self, deployment_id: &str, mut item: Json) -> Result<Answer, Fault> {
        item["name"] = id::name(deployment_id).into();
        let answer = self.ask(Request::Preflight {
            scope: id::split(deployment_id).unwrap_or_default().0.into(),
            resource_type: resource_type::DEPLOYMENTS.into(),
            resources: vec![item],
        })?;
        if answer.response.status != 200 {
            return Ok(answer);
        }
        self.transcript.borrow_mut().calls.pop();
        Ok(Answer { call: None, ..answer })
    }

    /// A fact from ARM's own records, if it has it.
    pub(crate) fn look_up(&self, path: String) -> Result<Option<Json>, Fault> {
        let response = self.ask(Request::Lookup { path })?.response;
        Ok((response.status == 200).then_some(response.body))
    }

    /// Reads a resource before any job runs.
    pub(crate) fn get(&self, path: &str, api_version: &str) -> Result<Answer, Fault> {
        let (phase, method) = (Phase::Preflight, Method::Get);
        let (path, api_version) = (path.into(), api_version.into());
        self.ask(Request::Provider { phase, method, path, api_version, body: None })
    }

    /// The value as JSON, for the world. Values share their parts, so this is where size costs.
    pub(crate) fn export(&self, value: &Value) -> Result<Json, Fault> {
        self.charge_export(value).map(|()| value.to_json())
    }

    /// Charges for a value that may be turned into JSON later.
    pub(crate) fn charge_export(&self, value: &Value) -> Result<(), Fault> {
        self.budget.spend(value.summary().size as usize * limits::EXPORTED_BYTE)
    }

    /// The body of an answer as a value for expressions.
    pub(crate) fn import(&self, answer: &Answer) -> Value {
        let value = Value::from(&answer.response.body);
        if let Some(call) = answer.call {
            self.transcript.borrow_mut().answers.push((call, value.clone()));
        }
        value
    }

    pub(crate) fn transcript(&self) -> Ref<'_, Transcript> {
        self.transcript.borrow()
    }

    pub(crate) fn take_transcript(&self) -> Transcript {
        self.transcript.take()
    }
}

/// About the bytes of the JSON text.
fn weight(json: &Json) -> usize {
    match json {
        Json::String(text) => text.len() + 3,
        Json::Array(items) => items.iter().map(weight).sum::<usize>() + 2,
        Json::Object(members) => {
            members.iter().map(|(key, member)| key.len() + weight(member)).sum::<usize>() + 2
        }
        _ => 5,
    }
}

/// The transcript's entry for a request, unless ARM answers it from its own records.
fn transcribe(time: Time, request: Request, response: &Response) -> Option<Call> {
    let call = |kind, phase, path| Call {
        kind,
        phase,
        time,
        method: None,
        path,
        api_version: None,
        resources: None,
        body: None,
        status: response.status,
        response: Some(response.body.clone()),
        error: None,
        absent: response.absent.clone(),
        blame: response.blame.clone(),
        rule: response.rule.clone(),
        warnings: response.warnings.clone(),
    };
    Some(match request {
        Request::Provider { phase, method, path, api_version, body } => Call {
            method: Some(method),
            api_version: Some(api_version).filter(|version| !version.is_empty()),
            body,
            ..call(CallKind::Provider, phase, path)
        },
        Request::Preflight { resource_type, resources, .. } => {
            let path = format!("/providers/{resource_type}/preflight");
            Call { resources: Some(resources), ..call(CallKind::Preflight, Phase::Preflight, path) }
        }
        Request::Extension { phase, method, resource_type, properties, .. } => {
            let path = response.object_path.clone().unwrap_or(resource_type);
            let mut call = call(CallKind::Extension, phase, path);
            (call.method, call.body) = (Some(method), Some(properties));
            if response.status != 200 {
                call.error = call.response.take().map(|body| body["error"].clone());
            }
            call
        }
        Request::Secret { vault, name } => {
            call(CallKind::Secret, Phase::Preflight, format!("{vault}/secrets/{name}"))
        }
        Request::Link { .. }
        | Request::Lookup { .. }
        | Request::Deployer
        | Request::Record(_)
        | Request::Stack { .. } => {
            return None;
        }
    })
}
