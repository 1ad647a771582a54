//! What all the deployments of one run share: the world, the clock, the transcript and the caches.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::defects::Defect;
use crate::expression::{self, Expr};
use crate::limits::{self, Budget};
use crate::template::Template;
use crate::value::{Offset, Text, Value};
use crate::{
    Call, CallKind, DefectSet, Document, Fault, Job, Method, Phase, Request, Response, Time, World,
};

pub(crate) struct Session<'w> {
    world: RefCell<&'w mut dyn World>,
    defects: &'w DefectSet,
    document: &'w Document,
    pub(crate) budget: Budget,
    pub(crate) now: Cell<Time>,
    pub(crate) log: RefCell<Log>,
    /// By the address of the template's object, which the template keeps alive.
    pub(crate) templates: RefCell<FxHashMap<usize, Rc<Template>>>,
    /// The templates whose members have passed, by address too.
    pub(crate) readable: RefCell<FxHashMap<usize, Value>>,
    expressions: RefCell<FxHashMap<Text, Parsed>>,
    guids: Cell<u32>,
    /// The innermost expression that a fault came through.
    fault_offset: Cell<Offset>,
}

/// What a run has to show for itself.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) calls: Vec<Call>,
    pub(crate) fired: BTreeSet<String>,
    pub(crate) secrets: BTreeSet<String>,
    pub(crate) diagnostics: Vec<Json>,
    pub(crate) jobs: Vec<Job>,
    /// The values that expressions were given from each call, to trace a missing member back.
    pub(crate) answers: Vec<(usize, Value)>,
}

#[derive(Clone)]
pub(crate) struct Parsed {
    pub(crate) expression: Expr,
    /// Whether a read stands anywhere in it.
    pub(crate) reads: bool,
}

/// The world's response, and where the transcript has it.
pub(crate) struct Answer {
    pub(crate) response: Response,
    pub(crate) call: Option<usize>,
}

impl<'w> Session<'w> {
    pub(crate) fn new(
        world: &'w mut dyn World,
        defects: &'w DefectSet,
        document: &'w Document,
        start: Time,
    ) -> Session<'w> {
        Session {
            world: RefCell::new(world),
            defects,
            document,
            budget: Budget::default(),
            now: Cell::new(start),
            log: RefCell::default(),
            templates: RefCell::default(),
            readable: RefCell::default(),
            expressions: RefCell::default(),
            guids: Cell::new(0),
            fault_offset: Cell::new(0),
        }
    }

    /// Whether `defect` is on. Use [`Session::fires`] where that alone changes what happens.
    pub(crate) fn has(&self, defect: Defect) -> bool {
        self.defects.contains(defect.name())
    }

    /// Whether `defect` is on, asked where it then changes what happens.
    pub(crate) fn fires(&self, defect: Defect) -> bool {
        let on = self.has(defect);
        if on {
            self.log.borrow_mut().fired.insert(defect.name().into());
        }
        on
    }

    /// The parsed form of `text`, if it is an expression.
    pub(crate) fn parse(&self, text: &Text) -> expression::Result<Option<Parsed>> {
        let Some(source) = expression::source(text) else { return Ok(None) };
        if let Some(parsed) = self.expressions.borrow().get(text) {
            return Ok(Some(parsed.clone()));
        }
        self.budget.spend(source.len() * limits::PARSED_BYTE)?;
        let expression = expression::parse(source)?;
        let reads = expression.find_call(&mut |call| call.is_read());
        let parsed = Parsed { expression, reads };
        self.expressions.borrow_mut().insert(text.clone(), parsed.clone());
        Ok(Some(parsed))
    }

    /// The line and column of `offset`. What stands in no file is at line 0, as in ARM.
    pub(crate) fn position(&self, offset: Offset) -> (usize, usize) {
        if offset == 0 { (0, 0) } else { self.document.position(offset as usize) }
    }

    /// Passes `error` on. A fault has no place of its own, so its first one is kept for [`Session::placed`].
    pub(crate) fn trace(&self, error: expression::Error) -> expression::Error {
        if error.is_fault() && self.fault_offset.get() == 0 {
            self.fault_offset.set(error.offset);
        }
        error
    }

    /// `fault`, with the position of the expression that met it.
    pub(crate) fn placed(&self, mut fault: Fault) -> Fault {
        let (line, column) = self.position(self.fault_offset.get());
        if let (1.., Fault::Limit(text) | Fault::Unsupported(text)) = (line, &mut fault) {
            text.push_str(&format!(" (line {line}, column {column} of the template)"));
        }
        fault
    }

    /// A position as most of ARM's messages quote it.
    pub(crate) fn line(&self, offset: Offset) -> String {
        let (line, column) = self.position(offset);
        format!("line '{line}' and column '{column}'")
    }

    /// A GUID that depends only on `purpose`, the time and how many came before it.
    pub(crate) fn guid(&self, purpose: &str) -> String {
        self.guids.set(self.guids.get() + 1);
        stable_guid(&format!("{purpose}/{}/{}", self.now.get().0, self.guids.get()))
    }

    /// Notes all the text in `value` as secret.
    pub(crate) fn keep_secret(&self, value: &Value) {
        match value {
            Value::String(text) if !text.is_empty() => {
                self.log.borrow_mut().secrets.insert(text.to_string());
            }
            Value::Array(items) => items.iter().for_each(|item| self.keep_secret(item)),
            Value::Object(members) => {
                members.iter().for_each(|(_, member)| self.keep_secret(member))
            }
            Value::Marked(marked) => self.keep_secret(&marked.value),
            _ => {}
        }
    }

    pub(crate) fn warn(&self, code: &str, target: Option<&str>, message: String) {
        let mut warning = serde_json::json!({ "level": "Warning", "code": code });
        if let Some(target) = target {
            warning["target"] = target.into();
        }
        warning["message"] = message.into();
        self.log.borrow_mut().diagnostics.push(warning);
    }

    /// The value as JSON, for the world. Values share their parts, so this is where size costs.
    pub(crate) fn export(&self, value: &Value) -> Result<Json, Fault> {
        self.budget.spend(value.summary().size as usize * limits::EXPORTED_BYTE)?;
        Ok(value.to_json())
    }

    /// The body of an answer as a value for expressions.
    pub(crate) fn import(&self, answer: &Answer) -> Value {
        let value = Value::from(&answer.response.body);
        if let Some(call) = answer.call {
            self.log.borrow_mut().answers.push((call, value.clone()));
        }
        value
    }

    /// A fact from ARM's own records, if it has it.
    pub(crate) fn look_up(&self, path: String) -> Result<Option<Json>, Fault> {
        let response = self.ask(Request::Lookup { path })?.response;
        Ok((response.status == 200).then_some(response.body))
    }

    pub(crate) fn get(&self, phase: Phase, path: &str, api_version: &str) -> Result<Answer, Fault> {
        let (path, api_version) = (path.into(), api_version.into());
        self.ask(Request::Provider { phase, method: Method::Get, path, api_version, body: None })
    }

    /// Sends `request` now, and writes it in the transcript if it leaves ARM.
    pub(crate) fn ask(&self, request: Request) -> Result<Answer, Fault> {
        let mut log = self.log.borrow_mut();
        if log.calls.len() >= limits::CALLS {
            return Err(Fault::Limit(format!("the run makes more than {} calls", limits::CALLS)));
        }
        let response = self.world.borrow_mut().call(self.now.get(), &request)?;
        self.budget.spend(limits::CALL + weight(&response.body) * limits::EXPORTED_BYTE)?;
        log.fired.extend(response.fired.iter().cloned());
        let call = transcribe(self.now.get(), request, &response).map(|call| {
            log.calls.push(call);
            log.calls.len() - 1
        });
        Ok(Answer { response, call })
    }
}

pub(crate) fn stable_guid(name: &str) -> String {
    uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, name.as_bytes()).to_string()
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
            let path = response.subject.clone().unwrap_or(resource_type);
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
        Request::Link { .. } | Request::Lookup { .. } | Request::Record { .. } => return None,
    })
}
