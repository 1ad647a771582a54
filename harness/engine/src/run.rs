//! One deployment, validation or what-if, which its caller can step through and watch.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use armrepro_arm::{DefectSet, DeploymentRecord, Fault, Time};
use serde::{Deserialize, Serialize};

use crate::client::{Call, SharedWorld};
use crate::declared_secrets::declared_secrets;
use crate::deployment::Deployment;
use crate::guids::Guids;
use crate::job::{Event, Job, JobId};
use crate::outcome::{Outcome, RunError, Status};
use crate::plans::Plans;
use crate::refusal::{Halt, Refusal, Stop};
use crate::request::DeploymentRequest;
use crate::scheduler::{Scheduler, of_validation};
use crate::secrets::Secrets;
use crate::services::Services;
use crate::{epilogue, stack, trace, validation, what_if};

/// What ARM is asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    /// Validate, then write.
    #[default]
    Deploy,
    /// Check the template and preflight its resources.
    Validate,
    /// Predict the changes.
    WhatIf,
    /// Delete the request's stack. It has no template.
    DeleteStack,
    /// Make the request's call. It has no template.
    Request,
}

impl Operation {
    /// Whether it works on a template.
    pub fn has_template(self) -> bool {
        !matches!(self, Operation::DeleteStack | Operation::Request)
    }
}

/// What to do with a request, and under which conditions.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Whether to deploy, validate or predict.
    pub operation: Operation,
    /// The virtual time at which the run starts.
    pub start: Time,
    /// How many earlier runs on the same world started at that time too. It keeps their `newGuid()` apart.
    pub simultaneous: u32,
    /// The defects that are switched on.
    pub defects: DefectSet,
    /// Secrets that are known beforehand, such as those of an earlier run on the same world.
    pub secrets: Secrets,
}

/// Runs `request` against `world` to its end, with the jobs in their usual order.
pub fn run(
    world: SharedWorld,
    request: &DeploymentRequest,
    options: RunOptions,
) -> Result<Outcome, RunError> {
    Run::start(world, request, options)?.finish()
}

/// A run that is under way.
///
/// [`Run::start`] does all that comes before the first job. The caller then picks one of the
/// [`Run::pending`] jobs for each [`Run::step`], or leaves the choice to [`Run::finish`].
pub struct Run {
    services: Rc<Services>,
    scheduler: Scheduler,
    request: DeploymentRequest,
    /// The result of a validation or a what-if, or the refusal of a request. None of them has a job.
    early_result: Option<Result<Outcome, Refusal>>,
}

impl Run {
    /// Validates or predicts the request and, for a deployment that passes, makes its first jobs ready.
    pub fn start(
        world: SharedWorld,
        request: &DeploymentRequest,
        options: RunOptions,
    ) -> Result<Run, RunError> {
        let RunOptions { operation, start, simultaneous, defects, mut secrets } = options;
        let request = stack::named(request, start);
        let guids = Guids::new(simultaneous);
        let services = Services::new(world, request.sources(), defects, start, guids);
        secrets.append(declared_secrets(&request));
        services.secrets.replace(secrets);
        let mut scheduler = Scheduler::new(services.clone());
        let begun =
            services.budget.descend(|| begin(&services, &mut scheduler, &request, operation));
        let early_result = match begun.map_err(Stop::refusal) {
            Ok(outcome) => outcome.map(Ok),
            Err(Ok(refusal)) => Some(Err(refusal)),
            Err(Err(halt)) => return Err(run_error(&services, halt)),
        };
        Ok(Run { services, scheduler, request, early_result })
    }

    /// The jobs that can take a step, each with the time at which it is due, in the usual order.
    ///
    /// That is the earliest first, and of equals the one that was ready first. None means the run is over.
    pub fn pending(&self) -> impl Iterator<Item = (JobId, Time)> {
        self.scheduler.pending()
    }

    /// Lets a pending job make its next call, once the clock has come to the time at which it is due.
    pub fn step(&mut self, job: JobId) -> Result<(), RunError> {
        let stepped = self.services.budget.descend(|| self.scheduler.step(job));
        stepped.map_err(|halt| run_error(&self.services, halt))
    }

    /// Makes a pending job due at another time. ARM may start any job late.
    pub fn reschedule(&mut self, job: JobId, due: Time) -> Result<(), RunError> {
        Ok(self.scheduler.reschedule(job, due)?)
    }

    /// What has happened since this was last asked.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.scheduler.take_events()
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.services.client.now()
    }

    /// The units of work that it has taken so far.
    pub fn work(&self) -> u64 {
        self.services.budget.spent()
    }

    /// The jobs of the root and of the modules that have started.
    pub fn jobs(&self) -> &[Job] {
        self.scheduler.jobs()
    }

    /// The calls so far.
    pub fn calls(&self) -> impl Deref<Target = [Call]> {
        std::cell::Ref::map(self.services.client.transcript(), |transcript| &transcript.calls[..])
    }

    /// The records of the root and of the modules that have started, as they are now.
    pub fn deployments(&self) -> impl Iterator<Item = &Arc<DeploymentRecord>> {
        self.scheduler.records()
    }

    /// Runs the jobs that are left in their usual order, and gives the outcome.
    pub fn finish(mut self) -> Result<Outcome, RunError> {
        while let Some((job, _)) = { self.pending().next() } {
            self.step(job)?;
        }
        let deployments: Vec<_> = self.deployments().cloned().collect();
        let Run { services, scheduler, request, early_result } = self;
        let (jobs, ending) = scheduler.into_results();
        let (result, failure_status) = match early_result {
            Some(result) => (result, Status::Rejected),
            None => {
                let ending = epilogue::run(&services, &request, &deployments, ending)
                    .map_err(|halt| run_error(&services, halt))?;
                let succeeded =
                    |outputs| Outcome { status: Status::Succeeded, outputs, ..Outcome::default() };
                (ending.map(succeeded), Status::Failed)
            }
        };
        let mut transcript = services.client.take_transcript();
        let outcome = result.unwrap_or_else(|Refusal { error, origins }| Outcome {
            status: failure_status,
            error: Some(error),
            causes: (origins.into_iter())
                .map(|origin| trace::cause(origin, &services.sources, &transcript))
                .collect(),
            ..Outcome::default()
        });
        transcript.fired.extend(services.defects.fired());
        Ok(Outcome {
            calls: transcript.calls,
            fired: transcript.fired,
            secrets: services.secrets.take(),
            warnings: services.warnings.take(),
            jobs,
            deployments,
            end: services.client.now(),
            ..outcome
        })
    }
}

/// Gives the result of a validation or a what-if. For a deployment, it starts the root in `scheduler`.
fn begin(
    services: &Rc<Services>,
    scheduler: &mut Scheduler,
    request: &DeploymentRequest,
    operation: Operation,
) -> Result<Option<Outcome>, Stop> {
    let root = || Deployment::root(services, request);
    Ok(match operation {
        Operation::DeleteStack | Operation::Request => None,
        Operation::WhatIf if request.stack.is_some() => {
            return Err(Fault::Unsupported("what-if of a deployment stack".into()).into());
        }
        Operation::Validate if request.wants_record => {
            let (record, diagnostics) = of_validation(services, root()?)?;
            let validation = Some(record);
            Some(Outcome { status: Status::Valid, diagnostics, validation, ..Outcome::default() })
        }
        Operation::Validate => {
            let (_, diagnostics) = validation::validate(services, &Plans::default(), root()?)?;
            Some(Outcome { status: Status::Valid, diagnostics, ..Outcome::default() })
        }
        Operation::WhatIf => {
            let (changes, diagnostics) = what_if::predict(services, root()?)?;
            Some(Outcome {
                status: Status::Predicted,
                changes: Some(changes.certain),
                potential_changes: changes.potential,
                diagnostics,
                ..Outcome::default()
            })
        }
        Operation::Deploy => {
            scheduler.start_root(root()?)?;
            scheduler
                .records()
                .take(1)
                .try_for_each(|root| stack::begin(services, request, root))?;
            None
        }
    })
}

fn run_error(services: &Services, Halt { fault, offset }: Halt) -> RunError {
    // A broken transport is no fault of the expression that happened to meet it.
    let position =
        services.sources.position(offset).filter(|_| !matches!(fault, Fault::Harness(_)));
    RunError { fault, position, secrets: services.secrets.borrow().clone() }
}
