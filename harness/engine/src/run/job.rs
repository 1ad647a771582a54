//! What each kind of job does: a write, a read, an extension call or a module.

use super::exchange::Exchange;
use super::reference::Answers;
use super::{JobId, Progress, Run};
use crate::expression;
use crate::ids::ResourceId;
use crate::plan::{Plan, ReadJob, ReadKind, Resource, written_zones};
use crate::refusal::{Result, Stop, see};
use crate::submission::{Occasion, missing_group};
use crate::validation::{Validated, validate};
use crate::value::{Object, Value, fold, same};
use crate::{Method, Phase, Stage};

/// A job that is under way.
pub(super) enum Task {
    /// The `GET` before a write, for `onlyIfNotExists` and `target()`.
    Probe(Exchange),
    Write(Exchange),
    Read(Exchange),
}

impl<'w> Run<'w> {
    /// Takes the next step of a job.
    pub(super) fn advance(&mut self, job: JobId) -> Result<Progress> {
        let validated = self.running(job.0).validated.clone();
        let Validated { plan, graph } = &*validated;
        let progress = match self.running(job.0).nodes[job.1].task.take() {
            Some(task) => self.resume(job, &validated, *task),
            None => self.begin(job, &validated),
        };
        progress.map_err(|stop| {
            let stop = match plan.resources.get(job.1) {
                Some(resource) => resource.blame(stop),
                None => {
                    let (label, offset) = &graph.jobs[job.1 - plan.resources.len()].user;
                    stop.at(label, *offset)
                }
            };
            stop.within(&plan.frame.submission.modules)
        })
    }

    fn begin(&mut self, job: JobId, validated: &Validated<'w>) -> Result<Progress> {
        let Validated { plan, graph } = validated;
        let Some(resource) = plan.resources.get(job.1) else {
            return self.begin_read(job, validated, &graph.jobs[job.1 - plan.resources.len()]);
        };
        let options = &resource.declaration.options;
        let get =
            || Exchange::provider(Method::Get, &resource.id, None, &resource.api_version, None);
        if !graph.runs[job.1] {
            Ok(Progress::Done(Value::Null))
        } else if resource.is_extension() {
            let method = if resource.declaration.is_existing { Method::Get } else { Method::Put };
            let request = plan.extension_request(
                resource,
                Phase::Run,
                method,
                &self.evaluate(job, plan, resource)?.into(),
            )?;
            self.resume(
                job,
                validated,
                Task::Read(Exchange::extension(request).with_options(options)),
            )
        } else if resource.declaration.is_existing {
            match self.known_to_arm(&resource.id)? {
                Some(known) => Ok(Progress::Done(known)),
                None => self.resume(job, validated, Task::Read(get().with_options(options))),
            }
        } else if resource.declaration.is_module {
            self.begin_module(job, plan, resource)
        } else if options.only_if_not_exists
            || resource.reads.iter().any(|read| read.kind == ReadKind::Target)
        {
            self.resume(job, validated, Task::Probe(get().tolerating_absence()))
        } else {
            self.begin_write(job, validated, resource)
        }
    }

    fn begin_read(
        &mut self,
        job: JobId,
        validated: &Validated<'w>,
        read: &ReadJob,
    ) -> Result<Progress> {
        let ReadJob { id, full_id, action, api_version, body, resource, .. } = read;
        let known = match action {
            None => self.known_to_arm(id)?,
            Some(action) if same(action, "listOutputsWithSecureValues") => {
                self.ended.get(&*fold(full_id)).map(|ended| ended.outputs.clone())
            }
            Some(_) => None,
        };
        if let Some(known) = known {
            return Ok(Progress::Done(known));
        }
        let body = body.as_ref().map(|body| self.session.export(body)).transpose()?;
        let method = if action.is_some() { Method::Post } else { Method::Get };
        let mut exchange = Exchange::provider(method, id, action.as_deref(), api_version, body);
        if resource.is_some_and(|index| {
            validated.plan.resources[index].declaration.options.null_if_not_found
        }) {
            exchange = exchange.tolerating_absence();
        }
        self.resume(job, validated, Task::Read(exchange))
    }

    fn begin_write(
        &mut self,
        job: JobId,
        validated: &Validated<'w>,
        resource: &Resource,
    ) -> Result<Progress> {
        let body = self.evaluate(job, &validated.plan, resource)?;
        let body = Some(self.session.export(&body.into())?);
        let exchange =
            Exchange::provider(Method::Put, &resource.id, None, &resource.api_version, body);
        self.resume(
            job,
            validated,
            Task::Write(exchange.with_options(&resource.declaration.options)),
        )
    }

    /// A module that starts is a new deployment, and goes through validation with its real parameters.
    fn begin_module(&mut self, job: JobId, plan: &Plan<'w>, module: &Resource) -> Result<Progress> {
        let body = self.evaluate(job, plan, module)?;
        let scope = &module.id.scope;
        let group = match scope.resource_group() {
            Some(_) => {
                let known = self.session.look_up(scope.to_string())?.as_ref().map(Value::from);
                Some(known.ok_or_else(|| missing_group(scope).during(Stage::Run))?)
            }
            None => None,
        };
        self.check_not_active(job, module)?;
        let mut submission =
            plan.frame.submission.module(self.session, module, &body, Occasion::Start)?;
        submission.group = group;
        let warnings = self.session.log.borrow().diagnostics.len();
        let validated = validate(self.session, submission);
        self.session.log.borrow_mut().diagnostics.truncate(warnings);
        self.start(validated?, Some(job))?;
        Ok(Progress::Delegated)
    }

    fn resume(
        &mut self,
        job: JobId,
        validated: &Validated<'w>,
        mut task: Task,
    ) -> Result<Progress> {
        let (Task::Probe(exchange) | Task::Write(exchange) | Task::Read(exchange)) = &mut task;
        let answer = match exchange.advance(self.session).map_err(|stop| stop.during(Stage::Run))? {
            Progress::Done(answer) => answer,
            waiting => {
                self.running(job.0).nodes[job.1].task = Some(Box::new(task));
                return Ok(waiting);
            }
        };
        let Some(resource) =
            validated.plan.resources.get(job.1).filter(|resource| resource.is_written())
        else {
            return Ok(Progress::Done(answer));
        };
        if matches!(task, Task::Probe(_))
            && (answer.is_null() || !resource.declaration.options.only_if_not_exists)
        {
            self.running(job.0).nodes[job.1].before = answer;
            return self.begin_write(job, validated, resource);
        }
        if !resource.is_extension() {
            self.written.insert(fold(&resource.full_id).into_owned());
            self.running(job.0).written.push(resource.full_id.as_str().into());
        }
        Ok(Progress::Done(answer))
    }

    /// The body of `resource`, with the members that waited for its job evaluated.
    fn evaluate(&mut self, job: JobId, plan: &Plan, resource: &Resource) -> Result<Object> {
        let session = self.session;
        let answers = Answers { running: self.running(job.0), user: Some(job.1) };
        let refuse = |error: expression::Error| {
            Stop::because(error, |message| match resource.is_extension() {
                true => Stop::new("InvalidDeployment", message),
                false => Stop::new(
                    "InvalidTemplate",
                    format!(
                        "Unable to process template language expressions for resource '{}' at \
                         {}. '{message}'",
                        resource.full_id,
                        session.line(resource.declaration.offset)
                    ),
                ),
            })
        };
        let evaluated =
            plan.site(resource).reading(&answers).evaluate(&resource.pending, 0).and_then(
                |pending| {
                    let mut body = resource.body_with(&pending);
                    if let Some(zones) = body.get("zones").map(written_zones) {
                        body.set("zones", zones.map_err(expression::Error::invalid)?);
                    }
                    Ok(body)
                },
            );
        evaluated.map_err(|error| refuse(error).during(Stage::Run))
    }

    /// A deployment or a resource group, which ARM has in its own records and asks no provider for.
    fn known_to_arm(&self, id: &ResourceId) -> Result<Option<Value>> {
        let full_id = id.full();
        if let Some(ended) = self.ended.get(&*fold(&full_id)) {
            return Ok(Some(ended.shown.clone()));
        }
        if !id.is_arms_own() {
            return Ok(None);
        }
        Ok(self.session.look_up(full_id)?.as_ref().map(Value::from))
    }

    /// A module cannot replace a deployment that is waiting for it.
    fn check_not_active(&mut self, job: JobId, module: &Resource) -> Result<()> {
        let mut ancestor = Some(job);
        while let Some((deployment, _)) = ancestor {
            let running = self.running(deployment);
            if same(&running.validated.plan.frame.submission.id, &module.full_id) {
                let shown =
                    |time: crate::Time| time.timestamp().strftime("%-m/%-d/%Y %-I:%M:%S %p");
                let text = format!(
                    "Unable to edit or replace deployment '{}': previous deployment from '{}' is \
                     still active (expiration time is '{}').",
                    module.name,
                    shown(running.started),
                    shown(running.started.after(7.0 * 24.0 * 3600.0))
                );
                return Err(Stop::new("DeploymentActive", see(text, "arm-deploy-resources"))
                    .during(Stage::Run));
            }
            ancestor = running.parent;
        }
        Ok(())
    }
}
