//! The cloud, its clock, and the deployments that have been accepted and have not run yet.
//!
//! An accepted deployment is active, so it can be canceled and it keeps out another of its name. It
//! runs, all at once, as soon as a client looks at its scope. So no poll ever has to be repeated.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use armrepro_arm::name::same;
use armrepro_arm::{
    ArmError, Completion, DefectSet, DeploymentRecord, Fault, Request, Response, StackAccess, Time,
    World, id,
};
use armrepro_engine::{Outcome, Run, RunError, RunOptions, SharedWorld, Stack};
use armrepro_mocks::Cloud;
use serde_json::{Map, Value as Json, json};

use crate::message::{Reply, RouteResult, own_error};
use crate::work::{ClientWork, Observer};

/// The real time after which a deployment runs though nobody has looked.
const LONGEST_HOLD: Duration = Duration::from_secs(10);
/// How many deployments are held at most. The oldest makes room.
const MOST_HELD: usize = 256;

pub(crate) struct Emulator {
    cloud: Rc<RefCell<Cloud>>,
    defects: DefectSet,
    observer: Observer,
    /// The virtual time. It keeps up with the real time, and skips whatever a run waits for.
    pub(crate) now: Time,
    /// The real time of the latest request.
    real: Duration,
    /// The oldest first.
    held: Vec<Held>,
    /// The deployments that have ended since this was last emptied.
    pub(crate) ended: Vec<(Ticket, OperationEnd)>,
}

/// What a client polls for.
pub(crate) struct Ticket {
    pub(crate) token: u64,
    /// The deployment or the stack.
    pub(crate) id: String,
}

pub(crate) enum OperationEnd {
    Succeeded,
    Failed(ArmError),
    Canceled,
}

struct Held {
    ticket: Ticket,
    work: ClientWork,
    run: Run,
    /// The deployment's record as it was accepted.
    record: DeploymentRecord,
    since: Duration,
}

impl Emulator {
    pub(crate) fn new(cloud: Cloud, defects: DefectSet, observer: Observer) -> Emulator {
        let (now, real, held, ended) = Default::default();
        Emulator { cloud: Rc::new(RefCell::new(cloud)), defects, observer, now, real, held, ended }
    }

    pub(crate) fn cloud(&self) -> RefMut<'_, Cloud> {
        self.cloud.borrow_mut()
    }

    pub(crate) fn ask(&self, request: &Request) -> Result<Response, Fault> {
        self.cloud().call(self.now, request)
    }

    /// A fact from ARM's own records.
    pub(crate) fn look_up(&self, path: &str) -> Option<Json> {
        self.found(&Request::Lookup { path: path.into() })
    }

    pub(crate) fn stack(&self, id: &str, access: StackAccess) -> Option<Json> {
        self.found(&Request::Stack { id: id.into(), access })
    }

    fn found(&self, request: &Request) -> Option<Json> {
        self.ask(request).ok().filter(|it| it.status == 200).map(|response| response.body)
    }

    /// Moves the clock on to the `real` time since the start, and runs what has been held long enough.
    pub(crate) fn catch_up(&mut self, real: Duration) {
        let passed = real.as_millis().saturating_sub(self.real.as_millis());
        (self.now, self.real) = (self.now.after(passed as f64 / 1000.0), real.max(self.real));
        self.release(|held| real >= held.since + LONGEST_HOLD);
    }

    /// Runs the held deployments that lie in `scope`, or in whose scope that lies.
    pub(crate) fn run_around(&mut self, scope: &str) {
        self.release(|held| {
            let own = id::split(&held.ticket.id).map_or("", |(owner, _)| owner);
            id::is_within(own, scope) || id::is_within(scope, own)
        });
    }

    /// Runs the held deployment that has this token.
    pub(crate) fn run_for(&mut self, token: u64) {
        self.release(|held| held.ticket.token == token);
    }

    pub(crate) fn is_held(&self, id: &str) -> bool {
        self.held.iter().any(|held| same(&held.ticket.id, id))
    }

    /// Does `work` to its end.
    pub(crate) fn run(&mut self, mut work: ClientWork) -> RouteResult<(ClientWork, Outcome)> {
        let result = self.start(&mut work).and_then(Run::finish);
        let outcome = self.conclude(&work, result).map_err(|error| Reply::of_error(400, &error))?;
        Ok((work, outcome))
    }

    /// Validates a deployment and holds it. It gives the record, or the outcome of one that is refused.
    pub(crate) fn accept(
        &mut self,
        mut work: ClientWork,
        ticket: Ticket,
    ) -> RouteResult<Result<DeploymentRecord, Box<Outcome>>> {
        if self.held.len() >= MOST_HELD {
            self.run_for(self.held[0].ticket.token);
        }
        let run = self.start(&mut work);
        let root = run.as_ref().ok().and_then(|run| run.deployments().next().cloned());
        let (run, root) = match (run, root) {
            (Ok(run), Some(root)) => (run, root),
            (run, _) => {
                let refused = self.conclude(&work, run.and_then(Run::finish));
                return refused
                    .map(|it| Err(it.into()))
                    .map_err(|error| Reply::of_error(400, &error));
            }
        };
        // A template with no resources has ended by now, and must look as active as any other.
        let record = DeploymentRecord {
            completion: None,
            operations: Vec::new(),
            ..completed(&root, &work)
        };
        self.file(record.clone());
        self.held.push(Held { ticket, work, run, record: record.clone(), since: self.real });
        Ok(Ok(record))
    }

    /// Ends a held deployment before it has written anything. False if there is no such one.
    pub(crate) fn cancel(&mut self, id: &str) -> bool {
        let Some(index) = self.held.iter().position(|held| same(&held.ticket.id, id)) else {
            return false;
        };
        let Held { ticket, record, .. } = self.held.remove(index);
        let completion = Completion { time: self.now, is_canceled: true, ..Completion::default() };
        self.file(DeploymentRecord { completion: Some(completion), ..record });
        self.trim_history([id]);
        self.ended.push((ticket, OperationEnd::Canceled));
        true
    }

    /// Fails the deployments and stacks that a run left active when it broke off, so that their names are free.
    pub(crate) fn fail_abandoned(&mut self, error: &ArmError) {
        let is_held = |id: &str| {
            self.held.iter().any(|it| same(&it.record.id, id) || same(&it.ticket.id, id))
        };
        let is_abandoned =
            |record: &&DeploymentRecord| record.completion.is_none() && !is_held(&record.id);
        let records: Vec<_> =
            self.cloud().deployment_records().filter(is_abandoned).cloned().collect();
        for record in records {
            let completion =
                Completion { time: self.now, error: Some(error.clone()), ..Completion::default() };
            self.file(DeploymentRecord { completion: Some(completion), ..record });
        }
        let is_abandoned = |(id, shown): &(&str, &Json)| {
            let state = shown["properties"]["provisioningState"].as_str();
            matches!(state, Some("initializing" | "deleting"))
                && same(&id::resource_type(id), Stack::TYPE)
                && !is_held(id)
        };
        let own = |(id, shown): (&str, &Json)| (id.to_owned(), shown.clone());
        let stacks: Vec<_> =
            self.cloud().resources_under(self.now, "").filter(is_abandoned).map(own).collect();
        for (id, mut shown) in stacks {
            shown["properties"]["provisioningState"] = "failed".into();
            shown["properties"]["error"] = json!(error);
            self.stack(&id, StackAccess::Write(shown));
        }
    }

    /// Runs the held deployments that `is_due` picks, the oldest first.
    fn release(&mut self, is_due: impl Fn(&Held) -> bool) {
        while let Some(index) = self.held.iter().position(&is_due) {
            let Held { ticket, work, run, .. } = self.held.remove(index);
            let error = match self.conclude(&work, run.finish()) {
                Ok(outcome) => {
                    outcome
                        .deployments
                        .iter()
                        .take(1)
                        .for_each(|root| self.file(completed(root, &work)));
                    self.trim_history(outcome.deployments.iter().map(|record| &*record.id));
                    outcome.error
                }
                Err(error) => Some(error),
            };
            self.ended.push((ticket, error.map_or(OperationEnd::Succeeded, OperationEnd::Failed)));
        }
    }

    /// No two runs start at the same time, from which `newGuid()` and the names of stacks' deployments derive.
    fn start(&mut self, work: &mut ClientWork) -> Result<Run, RunError> {
        self.now = self.now.after(1.0);
        work.start = self.now;
        let mut world: SharedWorld = self.cloud.clone();
        if work.skips_preflight() {
            world = Rc::new(RefCell::new(WithoutPreflight(world)));
        }
        let (operation, defects) = (work.operation, self.defects.clone());
        Run::start(
            world,
            &work.request,
            RunOptions { operation, start: self.now, defects, ..RunOptions::default() },
        )
    }

    fn conclude(
        &mut self,
        work: &ClientWork,
        result: Result<Outcome, RunError>,
    ) -> Result<Outcome, ArmError> {
        (self.observer)(work, result.as_ref());
        let outcome = result.map_err(|error| own_error(&error.fault, &error));
        match &outcome {
            Ok(outcome) => self.now = self.now.max(outcome.end),
            Err(error) => self.fail_abandoned(error),
        }
        outcome
    }

    fn file(&self, record: DeploymentRecord) {
        self.found(&Request::Record(Arc::new(record)));
    }

    fn trim_history<'a>(&self, deployments: impl IntoIterator<Item = &'a str>) {
        let scopes: BTreeSet<_> =
            deployments.into_iter().filter_map(|id| Some(id::split(id)?.0)).collect();
        scopes.into_iter().for_each(|scope| self.cloud().trim_history(scope));
    }
}

/// The engine's `record` of `work`, with what only the REST API shows.
pub(crate) fn completed(record: &DeploymentRecord, work: &ClientWork) -> DeploymentRecord {
    let mut record = record.clone();
    if let Some(template) = &work.template {
        let mut request = Map::clone(&record.request);
        request.shift_insert(0, "templateHash".into(), template_hash(&template.to_json()).into());
        if template.has_key("parameters") {
            request.entry("parameters").or_insert(json!({}));
        }
        record.request = request.into();
        record.template = Some(template.text().into());
    }
    record
}

/// Bicep writes the hash that ARM computes into its templates. For any other, this is a hash of our own.
pub(crate) fn template_hash(template: &Json) -> String {
    let stated = template["metadata"]["_generator"]["templateHash"].as_str().map(String::from);
    stated.unwrap_or_else(|| {
        (u128::from_le_bytes(md5::compute(template.to_string()).0) as u64).to_string()
    })
}

/// A world in which every provider passes its preflight.
struct WithoutPreflight(SharedWorld);

impl World for WithoutPreflight {
    fn call(&mut self, now: Time, request: &Request) -> Result<Response, Fault> {
        match request {
            Request::Preflight { .. } => Ok(Response::new(200, json!({}))),
            _ => self.0.borrow_mut().call(now, request),
        }
    }
}
