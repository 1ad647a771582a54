//! Runs the jobs of the root and of its modules on the virtual clock.
//!
//! This file starts and ends deployments and jobs. `work` has what a job does in between.

mod board;
mod deletes;
mod direct;
mod exchange;
mod outputs;
mod record;
mod reference;
mod running;
mod work;

use std::rc::Rc;
use std::sync::Arc;

use armrepro_arm::name::fold;
use armrepro_arm::{ArmError, DeploymentRecord, Fault, Mode, Request, Time};
use serde_json::{Map, Value as Json};

use self::board::{Board, Task};
pub(crate) use self::direct::{call_directly, delete_all};
use self::exchange::write_failure;
pub(crate) use self::record::of_validation;
use self::running::{Finished, Running};
use self::work::{Progress, Worker};
use crate::deployment::Deployment;
use crate::expression::Value;
use crate::job::{Event, Job, JobId, JobKind, JobState};
use crate::message::see;
use crate::plans::{Plans, Validated};
use crate::refusal::{Halt, Refusal, Result};
use crate::services::Services;
use crate::validation::validate;

/// How the root ended: with its outputs, if the template has that section, or with ARM's error.
pub(crate) type RootEnding = Result<Option<Map<String, Json>>, Refusal>;

pub(crate) struct Scheduler {
    services: Rc<Services>,
    plans: Plans,
    board: Board,
    /// The root, then each module that has started. One that has ended is taken out.
    deployments: Vec<Option<Running>>,
    /// The record of each of those, by the same index.
    records: Vec<Arc<DeploymentRecord>>,
    finished: Finished,
    root_ending: Option<RootEnding>,
}

impl Scheduler {
    pub(crate) fn new(services: Rc<Services>) -> Scheduler {
        let (plans, board, deployments, records, finished, root_ending) = Default::default();
        Scheduler { services, plans, board, deployments, records, finished, root_ending }
    }

    /// Validates the root, and makes its first jobs ready.
    pub(crate) fn start_root(&mut self, root: Deployment) -> Result<()> {
        record::check_not_active(&self.services.client, &root.id)?;
        let (validated, _) = validate(&self.services, &self.plans, root)?;
        Ok(self.start_deployment(validated, None)?)
    }

    pub(crate) fn pending(&self) -> impl Iterator<Item = (JobId, Time)> {
        self.board.pending()
    }

    pub(crate) fn jobs(&self) -> &[Job] {
        &self.board.jobs
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = &Arc<DeploymentRecord>> {
        self.records.iter()
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.board.events)
    }

    pub(crate) fn into_results(self) -> (Vec<Job>, Option<RootEnding>) {
        (self.board.jobs, self.root_ending)
    }

    pub(crate) fn reschedule(&mut self, job: JobId, due: Time) -> Result<(), Fault> {
        self.board.take_turn(job)?;
        self.board.schedule(job, due);
        Ok(())
    }

    /// Lets `job` make its next call, and ends it if that was its last.
    pub(crate) fn step(&mut self, job: JobId) -> Result<(), Halt> {
        let services = self.services.clone();
        let client = &services.client;
        client.wait_until(self.board.take_turn(job)?);
        let deployment = self.board.tasks[job].deployment;
        if let Some(module) = self.board.tasks[job].module {
            return self.end_deployment(module);
        }
        let running = running(&mut self.deployments, deployment);
        if self.board.jobs[job].state == JobState::Ready {
            let operation = record::operation(running, &self.board.tasks[job].work, client.now());
            let operations = &mut Arc::make_mut(&mut self.records[deployment]).operations;
            self.board.start(job, operations.len());
            operations.push(operation);
            let worker = Worker {
                services: &services,
                plans: &self.plans,
                running,
                finished: &self.finished,
            };
            let lateness = worker.lateness(&self.board.tasks[job].work);
            self.board.tasks[job].start_up = lateness.seconds;
            if lateness.delay > 0.0 {
                self.board.schedule(job, client.now().after(lateness.delay));
                return Ok(());
            }
        }
        self.board.begin(job, client.now());
        let first_call = client.transcript().calls.len();
        let Task { work, exchange, .. } = &mut self.board.tasks[job];
        let worker =
            Worker { services: &services, plans: &self.plans, running, finished: &self.finished };
        let progress = worker.advance(work, exchange);
        self.board.note_calls(job, first_call..client.transcript().calls.len());
        match progress {
            Ok(Progress::Wait(seconds)) => self.board.schedule(job, client.now().after(seconds)),
            Ok(Progress::Module(validated)) => self.start_deployment(validated, Some(job))?,
            Ok(Progress::Done(answer)) => self.end_job(job, Ok(answer))?,
            Err(stop) => self.end_job(job, Err(stop.refusal()?))?,
        }
        Ok(())
    }

    /// Files the record of a deployment that has passed validation, and adds its jobs.
    fn start_deployment(
        &mut self,
        validated: Rc<Validated>,
        parent: Option<JobId>,
    ) -> Result<(), Halt> {
        let (index, client) = (self.deployments.len(), &self.services.client);
        let record = Arc::new(record::begin(&validated)?);
        client.ask(Request::Record(record.clone()))?;
        self.records.push(record);
        let due = client.now().after(parent.map_or(0.0, |job| self.board.tasks[job].start_up));
        let open_jobs = self.board.add_graph(&validated, index, parent, due);
        let has_resources = !validated.plan.resources.is_empty();
        self.deployments.push(Some(Running::new(validated, parent, open_jobs)));
        match parent {
            _ if open_jobs > 0 => {}
            // Passing over resources that are all false takes a module one turn, as a job would.
            Some(job) if has_resources || due > client.now() => {
                self.board.tasks[job].module = Some(index);
                self.board.schedule(job, due);
            }
            _ => self.end_deployment(index)?,
        }
        Ok(())
    }

    /// Ends a job, and its deployment too if no other job of that can still run.
    fn end_job(&mut self, job: JobId, result: Result<Value, Refusal>) -> Result<(), Halt> {
        let (client, task) = (&self.services.client, &self.board.tasks[job]);
        let deployment = task.deployment;
        let operation =
            &mut Arc::make_mut(&mut self.records[deployment]).operations[task.operation];
        operation.ended = Some(client.now());
        operation.error = result.as_ref().err().map(|refusal| refusal.error.clone());
        let Job { kind, calls, .. } = &self.board.jobs[job];
        // A module's calls are those of its preflight, which say nothing of how it ended.
        let last_call = calls.last().filter(|_| *kind != JobKind::Module);
        operation.status_code = last_call.map(|call| client.transcript().calls[*call].status);

        let (running, succeeded) = (running(&mut self.deployments, deployment), result.is_ok());
        running.note_end(&task.work, result);
        running.open_jobs = running.open_jobs + self.board.end(job, succeeded, client.now()) - 1;
        if running.open_jobs == 0 { self.end_deployment(deployment) } else { Ok(()) }
    }

    /// Ends a deployment that has no job left, unless complete mode now adds deletions to it.
    fn end_deployment(&mut self, index: usize) -> Result<(), Halt> {
        let (services, running) = (&self.services, running(&mut self.deployments, index));
        let validated = running.validated.clone();
        let deployment = &validated.plan.frame.deployment;
        if deployment.mode == Mode::Complete && running.failures.is_empty() {
            let round = running.deletes.next_round(
                &services.client,
                &deployment.scope,
                &running.written,
            )?;
            running.open_jobs = self.board.add_deletes(&round, index, services.client.now());
            if !round.is_empty() {
                return Ok(());
            }
            running.failures = running.deletes.take_failures();
        }
        let result = match std::mem::take(&mut running.failures) {
            failures if failures.is_empty() => outputs::evaluate(running)?,
            failures => Err(deployment_failed(services, &deployment.id, failures)),
        };
        let (parent, written) = (running.parent, std::mem::take(&mut running.written));
        self.deployments[index] = None;

        let record = &mut self.records[index];
        record::complete(Arc::make_mut(record), &services.client, &written, &result)?;
        services.client.ask(Request::Record(record.clone()))?;
        let Some(job) = parent else {
            let outputs = record.completion.as_ref().and_then(|it| it.outputs.clone());
            self.root_ending = Some(result.map(|_| outputs));
            return Ok(());
        };

        let task = &self.board.tasks[job];
        let parent = self::running(&mut self.deployments, task.deployment);
        parent.written.extend(written);
        let key = fold(&deployment.id);
        let result = match result {
            Ok(outputs) => {
                let answer = outputs.answer(record, parent.demand(&task.work));
                self.finished.insert(key, outputs);
                Ok(answer)
            }
            Err(refusal) => {
                self.finished.remove(&key);
                let error =
                    ArmError::new("ResourceDeploymentFailure", write_failure("Failed").text);
                Err(Refusal::gather(
                    ArmError { target: Some(deployment.id.clone()), ..error },
                    vec![refusal],
                ))
            }
        };
        self.end_job(job, result)
    }
}

fn running(deployments: &mut [Option<Running>], index: usize) -> &mut Running {
    deployments[index].as_mut().expect("a deployment ends only after all of its jobs")
}

/// The error of the deployment `id`, whose jobs failed with `failures`.
fn deployment_failed(services: &Services, id: &str, failures: Vec<Refusal>) -> Refusal {
    let text = "At least one resource deployment operation failed. Please list deployment \
         operations for details.";
    let text = format!(
        "{} Correlation ID: {}",
        see(text, "arm-deployment-operations"),
        services.support_id("correlation")
    );
    Refusal::gather(
        ArmError { target: Some(id.into()), ..ArmError::new("DeploymentFailed", text) },
        failures,
    )
}
