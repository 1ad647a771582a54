//! What each kind of job does: a write, a read, an extension call, a module or a deletion.

use std::rc::Rc;

use armrepro_arm::name::{fold, same};
use armrepro_arm::{Lateness, Method, Phase, Request, ResourceId};

use super::exchange::{Exchange, ExchangeStep};
use super::record::check_not_active;
use super::reference::Answers;
use super::running::{Finished, Running, Work};
use crate::cause::Stage;
use crate::deployment::{Occasion, missing_group};
use crate::expression::{self, Object, Value};
use crate::message::Message;
use crate::plan::{Node, Plan, ReadJob, ReadKind, Resource, written_zones};
use crate::plans::{Plans, Validated};
use crate::refusal::{Result, Stop};
use crate::services::Services;
use crate::validation::validate;

/// What one step of a job came to.
pub(super) enum Progress {
    /// It goes on after so many seconds.
    Wait(f64),
    /// A module has passed validation. Its job ends when that deployment does.
    Module(Rc<Validated>),
    /// It has succeeded, with this answer.
    Done(Value),
}

/// The conversation that a job is in.
pub(super) struct JobExchange {
    exchange: Exchange,
    /// Whether this is the `GET` before a write, for `onlyIfNotExists` and `target()`.
    is_before_write: bool,
}

/// Takes one step of one job.
pub(super) struct Worker<'a> {
    pub(super) services: &'a Rc<Services>,
    pub(super) plans: &'a Plans,
    pub(super) running: &'a mut Running,
    pub(super) finished: &'a Finished,
}

/// How a job begins.
enum Opening {
    /// With a call.
    Call(Exchange),
    /// With the `GET` before a write.
    ReadBeforeWrite(Exchange),
    /// With no call.
    Immediate(Progress),
}

impl Worker<'_> {
    /// How late the world says that the first request of `work` is.
    pub(super) fn lateness(&self, work: &Work) -> Lateness {
        self.heading(work).map(|it| self.services.client.lateness(&it)).unwrap_or_default()
    }

    /// The request that `work` is about, with only as much as tells where it goes.
    fn heading(&self, work: &Work) -> Option<Request> {
        let (Validated { plan, graph, .. }, &Work::Node(node)) = (&*self.running.validated, work)
        else {
            return None;
        };
        let (method, path) = match graph.node(plan, node) {
            Node::Read(ReadJob { full_id, action: Some(action), .. }) => {
                (Method::Post, format!("{full_id}/{action}"))
            }
            Node::Read(read) => (Method::Get, read.full_id.clone()),
            Node::Resource(resource) => {
                let method = if resource.is_written() { Method::Put } else { Method::Get };
                if resource.is_extension() {
                    // An object's key is in its body. If that fails, the job will say so.
                    let body = self.evaluate(plan, node).ok()?.into();
                    return plan.extension_request(resource, Phase::Run, method, &body).ok();
                }
                (method, resource.full_id.clone())
            }
        };
        let (phase, api_version, body) = (Phase::Run, String::new(), None);
        Some(Request::Provider { phase, method, path, api_version, body })
    }

    /// Begins `work`, or goes on with its `exchange`. An error points at the job's declaration.
    pub(super) fn advance(
        mut self,
        work: &Work,
        exchange: &mut Option<Box<JobExchange>>,
    ) -> Result<Progress> {
        let validated = self.running.validated.clone();
        let Validated { plan, graph, .. } = &*validated;
        let first_call = self.services.client.transcript().calls.len();
        let progress = self.step(&validated, work, exchange);
        let Work::Node(node) = work else { return progress };
        let (node, transcript) = (graph.node(plan, *node), self.services.client.transcript());
        if let Node::Resource(resource) = node {
            for warning in transcript.calls[first_call..].iter().flat_map(|call| &call.warnings) {
                let place = resource.declaration.property(resource.label(), &warning.blame.path);
                self.services.warn(warning, place);
            }
        }
        progress.map_err(|stop| {
            let blame = stop.call().and_then(|call| transcript.calls[call].blame.as_ref());
            let (part, offset) = match (node, blame) {
                (Node::Resource(resource), Some(blame)) => {
                    resource.declaration.property(resource.label(), &blame.path)
                }
                (Node::Resource(resource), None) => resource.part_and_offset(),
                (Node::Read(read), _) => read.user.clone(),
            };
            stop.at(part, offset).within(&plan.frame.deployment.modules)
        })
    }

    fn step(
        &mut self,
        validated: &Validated,
        work: &Work,
        slot: &mut Option<Box<JobExchange>>,
    ) -> Result<Progress> {
        let current = match slot {
            Some(current) => current,
            None => slot.insert(Box::new(match self.open(validated, work)? {
                Opening::Immediate(progress) => return Ok(progress),
                Opening::Call(exchange) => JobExchange { exchange, is_before_write: false },
                Opening::ReadBeforeWrite(exchange) => {
                    JobExchange { exchange, is_before_write: true }
                }
            })),
        };
        let answer =
            match current.exchange.advance(self.services).map_err(|it| it.during(Stage::Run))? {
                ExchangeStep::Wait(seconds) => return Ok(Progress::Wait(seconds)),
                ExchangeStep::Done(answer) => answer,
            };
        let (true, &Work::Node(node)) = (current.is_before_write, work) else {
            return Ok(Progress::Done(answer));
        };
        if !answer.is_null()
            && validated.plan.resources[node].declaration.options.only_if_not_exists
        {
            return Ok(Progress::Done(answer));
        }
        self.running.targets.insert(node, answer);
        **current =
            JobExchange { exchange: self.write(&validated.plan, node)?, is_before_write: false };
        self.step(validated, work, slot)
    }

    fn open(&self, Validated { plan, graph, .. }: &Validated, work: &Work) -> Result<Opening> {
        let node = match work {
            Work::Delete(id) => return Ok(Opening::Call(Exchange::delete(id))),
            Work::Node(node) => *node,
        };
        let resource = match graph.node(plan, node) {
            Node::Read(read) => return self.open_read(plan, read),
            Node::Resource(resource) => resource,
        };
        let declaration = &resource.declaration;
        let get =
            || Exchange::provider(Method::Get, &resource.id, None, &resource.api_version, None);
        Ok(if resource.is_extension() {
            let method = if declaration.is_existing { Method::Get } else { Method::Put };
            let body = self.evaluate(plan, node)?.into();
            let request = plan.extension_request(resource, Phase::Run, method, &body)?;
            Opening::Call(Exchange::extension(request).with_options(&declaration.options))
        } else if declaration.is_existing {
            match self.kept_by_arm(&resource.id)? {
                Some(known) => Opening::Immediate(Progress::Done(known)),
                None => Opening::Call(get().with_options(&declaration.options)),
            }
        } else if declaration.is_module {
            Opening::Immediate(Progress::Module(self.validate_module(plan, node)?))
        } else if declaration.options.only_if_not_exists
            || resource.reads.iter().any(|read| read.kind == ReadKind::Target)
        {
            Opening::ReadBeforeWrite(get().tolerating_absence())
        } else {
            Opening::Call(self.write(plan, node)?)
        })
    }

    fn open_read(&self, plan: &Plan, read: &ReadJob) -> Result<Opening> {
        let ReadJob { id, full_id, action, api_version, body, resource, .. } = read;
        let known = match action {
            None => self.kept_by_arm(id)?,
            Some(action) if same(action, "listOutputsWithSecureValues") => {
                self.finished.get(&fold(full_id)).map(|outputs| outputs.values.clone().into())
            }
            Some(_) => None,
        };
        if let Some(known) = known {
            return Ok(Opening::Immediate(Progress::Done(known)));
        }
        let body = body.as_ref().map(|body| self.services.client.export(body)).transpose()?;
        let method = if action.is_some() { Method::Post } else { Method::Get };
        let exchange = Exchange::provider(method, id, action.as_deref(), api_version, body);
        let may_be_absent = resource
            .is_some_and(|index| plan.resources[index].declaration.options.null_if_not_found);
        Ok(Opening::Call(if may_be_absent { exchange.tolerating_absence() } else { exchange }))
    }

    fn write(&self, plan: &Plan, node: usize) -> Result<Exchange> {
        let Resource { id, api_version, declaration, .. } = &plan.resources[node];
        let body = self.services.client.export(&self.evaluate(plan, node)?.into())?;
        let exchange = Exchange::provider(Method::Put, id, None, api_version, Some(body));
        Ok(exchange.with_options(&declaration.options))
    }

    /// A module that starts is a new deployment, and goes through validation with its real parameters.
    fn validate_module(&self, plan: &Plan, node: usize) -> Result<Rc<Validated>> {
        let (module, client) = (&plan.resources[node], &self.services.client);
        let body = self.evaluate(plan, node)?;
        let scope = &module.id.scope;
        let mut group = None;
        if scope.resource_group().is_some() {
            let known = client.look_up(scope.to_string())?;
            group =
                Some(Value::from(&known.ok_or_else(|| missing_group(scope).during(Stage::Run))?));
        }
        check_not_active(client, &module.full_id).map_err(|stop| stop.during(Stage::Run))?;
        let mut deployment = plan.accept_module(module, body, Occasion::Start)?;
        deployment.group = group;
        Ok(validate(self.services, self.plans, deployment)?.0)
    }

    /// The body of a resource, with the members that waited for its job evaluated.
    fn evaluate(&self, plan: &Plan, node: usize) -> Result<Object> {
        let resource = &plan.resources[node];
        let answers = Answers { running: self.running, user: Some(node) };
        let pending = match self.running.validated.foreseen_whole(node) {
            Some(pending) => Ok(pending.clone()),
            None => plan.site(resource).reading(&answers).evaluate(&resource.pending, 0),
        };
        let body = pending.and_then(|pending| {
            let mut body = resource.body_with(&pending);
            if let Some(zones) = body.get("zones").map(written_zones) {
                body.set("zones", zones.map_err(expression::Error::invalid)?);
            }
            Ok(body)
        });
        let refuse = |message: Message| {
            if resource.is_extension() {
                return Stop::new("InvalidDeployment", message);
            }
            let (id, line) =
                (&resource.full_id, self.services.sources.line(resource.declaration.offset));
            let message = message.wrap(|text| {
                format!(
                    "Unable to process template language expressions for resource '{id}' at {line}. \
                     '{text}'"
                )
            });
            Stop::new("InvalidTemplate", message)
        };
        body.map_err(|error| Stop::because(error, refuse).during(Stage::Run))
    }

    /// A deployment or a resource group, which ARM has in its own records and asks no provider for.
    fn kept_by_arm(&self, id: &ResourceId) -> Result<Option<Value>> {
        if !id.is_kept_by_arm() {
            return Ok(None);
        }
        let full_id = id.to_string();
        let outputs = self.finished.get(&fold(&full_id));
        let known = self.services.client.look_up(full_id)?;
        Ok(known.map(|known| outputs.map_or_else(|| Value::from(&known), |it| it.inside(&known))))
    }
}
