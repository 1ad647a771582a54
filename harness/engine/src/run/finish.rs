//! The end of a deployment: complete mode's deletions, the outputs, and the record that others read.

use serde_json::Value as Json;

use super::exchange::write_failure;
use super::reference::Answers;
use super::{Ended, Run, Running};
use crate::frame::Frame;
use crate::plan::camel_case;
use crate::refusal::{Refusal, Stop, see};
use crate::session::Session;
use crate::value::{Object, Value, fold};
use crate::{ArmError, Fault, Method, Mode, Phase, Request, Scope, Stage};

/// The outputs of a deployment.
#[derive(Default)]
struct Outputs {
    /// As ARM shows them.
    shown: Object,
    /// Their bare values, the secure ones too.
    values: Object,
}

impl Run<'_> {
    /// Ends a deployment that has no job left to run, and with it the job of its module.
    pub(super) fn finish(&mut self, deployment: usize) -> Result<(), Fault> {
        let Some(mut running) = self.deployments[deployment].take() else { return Ok(()) };
        let validated = running.validated.clone();
        let submission = &validated.plan.frame.submission;
        if running.failures.is_empty() && submission.mode == Mode::Complete {
            running.failures = self.delete_the_rest(&submission.scope)?;
        }
        let result = match std::mem::take(&mut running.failures) {
            failures if failures.is_empty() => outputs(&running)?,
            failures => {
                let text = "At least one resource deployment operation failed. Please list deployment \
                     operations for details.";
                let text = format!(
                    "{} Correlation ID: {}",
                    see(text, "arm-deployment-operations"),
                    self.session.guid("correlation")
                );
                Err(Refusal::gather(
                    ArmError {
                        target: Some(submission.id.clone()),
                        ..ArmError::new("DeploymentFailed", text)
                    },
                    failures,
                ))
            }
        };
        let shown = describe(self.session, &running, result.as_ref().ok());
        self.session.ask(Request::Record {
            id: submission.id.clone(),
            deployment: record(self.session, &shown)?,
        })?;
        let Some(parent) = running.parent else {
            let has_outputs = validated.plan.frame.template.value.member("outputs").is_some();
            self.result = Some(result.map(|outputs| has_outputs.then_some(outputs.shown)));
            return Ok(());
        };
        self.running(parent.0).written.append(&mut running.written);
        let outputs = result.as_ref().map_or(Value::Null, |outputs| outputs.values.clone().into());
        self.ended
            .insert(fold(&submission.id).into_owned(), Ended { shown: shown.clone(), outputs });
        let result = result.map(|_| shown).map_err(|refusal| {
            Refusal::gather(write_failure(&submission.id, "Failed"), vec![refusal])
        });
        self.complete(parent, result)
    }

    /// Deletes the group's resources that nothing wrote, and gives the refusals.
    fn delete_the_rest(&self, group: &Scope) -> Result<Vec<Refusal>, Fault> {
        let listing = self.session.look_up(format!("{group}/resources"))?.unwrap_or_default();
        let is_written =
            |id: &Json| id.as_str().is_some_and(|id| self.written.contains(&*fold(id)));
        let mut refusals = Vec::new();
        for resource in listing["value"].as_array().into_iter().flatten() {
            let Some(id) = resource["id"]
                .as_str()
                .filter(|_| !is_written(&resource["id"]) && !is_written(&resource["managedBy"]))
            else {
                continue;
            };
            let (method, path) = (Method::Delete, id.into());
            let answer = self.session.ask(Request::Provider {
                phase: Phase::Run,
                method,
                path,
                api_version: String::new(),
                body: None,
            })?;
            if answer.response.status >= 300 {
                let error = ArmError {
                    target: Some(id.into()),
                    ..ArmError::from_json(&answer.response.body)
                };
                refusals.push(Stop::from(error).during(Stage::Run).on_call(answer.call).refusal()?);
            }
        }
        Ok(refusals)
    }
}

fn outputs(running: &Running) -> Result<Result<Outputs, Refusal>, Fault> {
    const CODE: &str = "DeploymentOutputEvaluationFailed";
    let plan = &running.validated.plan;
    let answers = Answers { running, user: None };
    let (mut outputs, mut failed, mut refusals) = (Outputs::default(), Vec::new(), Vec::new());
    for output in &plan.outputs {
        let name = &output.name;
        match output.evaluate(&plan.frame.site().reading(&answers)) {
            Ok(value) => {
                outputs.shown.insert(camel_case(name), output.show(&plan.frame, value.clone()));
                outputs.values.insert(name.clone(), value);
            }
            Err(error) => {
                let stop = Stop::because(error, |message| {
                    Stop::new(
                        CODE,
                        format!("The template output '{name}' is not valid: {message}."),
                    )
                });
                let stop = stop.targeting(&**name).at(format!("output '{name}'"), output.offset);
                refusals.push(
                    stop.within(&plan.frame.submission.modules).during(Stage::Outputs).refusal()?,
                );
                failed.push(&**name);
            }
        }
    }
    if refusals.is_empty() {
        return Ok(Ok(outputs));
    }
    let text = format!(
        "Unable to evaluate template outputs: '{}'. Please see error details and deployment \
         operations.",
        failed.join(",")
    );
    let error = ArmError {
        target: Some(plan.frame.submission.id.clone()),
        ..ArmError::new(CODE, see(text, "arm-common-errors"))
    };
    Ok(Err(Refusal::gather(error, refusals)))
}

/// The deployment as a `GET` shows it. It has `outputs` only if it succeeded.
fn describe(session: &Session, running: &Running, outputs: Option<&Outputs>) -> Value {
    let frame = &running.validated.plan.frame;
    let submission = &frame.submission;
    let mut properties = Object::default();
    if let Some(link) = &submission.link {
        properties.insert("templateLink", link.clone());
    }
    if !frame.template.parameters.is_empty() {
        properties.insert("parameters", parameters(frame));
    }
    properties.insert("mode", format!("{:?}", submission.mode));
    if let Some(level) = submission
        .properties
        .member("debugSetting")
        .and_then(|setting| setting.member("detailLevel"))
    {
        properties.insert(
            "debugSetting",
            Object::of([("detailLevel", flags(level.as_str().unwrap_or_default()).into())]),
        );
    }
    let now = session.now.get();
    properties.insert("provisioningState", if outputs.is_some() { "Succeeded" } else { "Failed" });
    properties.insert("timestamp", now.timestamp().to_string());
    properties.insert("duration", format!("PT{}S", now.seconds() - running.started.seconds()));
    properties.insert("correlationId", crate::session::stable_guid(&submission.id));
    properties.insert("providers", Vec::new());
    properties.insert("dependencies", Vec::new());
    if let Some(outputs) = outputs {
        if frame.template.value.member("outputs").is_some() {
            properties.insert("outputs", outputs.shown.clone());
        }
        properties.insert(
            "outputResources",
            running.written.iter().map(|id| Object::of([("id", id.clone())])).collect::<Value>(),
        );
    }
    let mut shown = submission.body.clone();
    shown.insert("properties", properties);
    shown.into()
}

fn parameters(frame: &Frame) -> Object {
    let shown = frame.template.parameters.iter().map(|(name, schema)| {
        (camel_case(name), frame.show(schema, frame.parameter(name).unwrap_or_default()))
    });
    shown.collect()
}

/// What a later deployment can read of this one.
fn record(session: &Session, shown: &Value) -> Result<Json, Fault> {
    let properties = shown.member("properties");
    let kept = ["mode", "provisioningState", "outputs"]
        .into_iter()
        .filter_map(|key| Some((key, properties?.member(key)?.clone())));
    session.export(&Object::of([("properties", kept.collect::<Object>().into())]))
}

/// A list of flags as .NET prints it.
fn flags(written: &str) -> String {
    let capitalised = written.split(',').map(str::trim).map(|flag| {
        let mut letters = flag.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    });
    capitalised.collect::<Vec<_>>().join(", ")
}
