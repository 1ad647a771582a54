//! Evaluates the outputs of a deployment whose jobs have all succeeded.

use armrepro_arm::ArmError;

use super::reference::Answers;
use super::running::{Outputs, Running};
use crate::cause::Stage;
use crate::expression::Object;
use crate::message::{message, see};
use crate::plan::camel_case;
use crate::refusal::{Halt, Refusal, Stop};

pub(super) const EVALUATION_FAILED: &str = "DeploymentOutputEvaluationFailed";

/// The outputs, or ARM's error with one detail for each output that fails.
pub(super) fn evaluate(running: &Running) -> Result<Result<Outputs, Refusal>, Halt> {
    let (plan, answers) = (&running.validated.plan, Answers { running, user: None });
    let (frame, deployment) = (&plan.frame, &plan.frame.deployment);
    let (mut shown, mut values) = (Object::default(), Object::default());
    let (mut failed, mut refusals) = (Vec::new(), Vec::new());
    for output in &plan.outputs {
        let name = &output.name;
        match output.evaluate(&frame.site().reading(&answers)) {
            Ok(value) => {
                shown.insert(camel_case(name), output.show(frame, value.clone()));
                values.insert(name.clone(), value);
            }
            Err(error) => {
                let around =
                    |text: &str| format!("The template output '{name}' is not valid: {text}.");
                let stop = Stop::because(error, |it| Stop::new(EVALUATION_FAILED, it.wrap(around)));
                let stop = stop.targeting(&**name).at(output.part(), output.offset);
                refusals.push(stop.within(&deployment.modules).during(Stage::Outputs).refusal()?);
                failed.push(&**name);
            }
        }
    }
    if refusals.is_empty() {
        let has_section = frame.template.value.member("outputs").is_some();
        return Ok(Ok(Outputs { shown: has_section.then_some(shown), values }));
    }
    let text = message!(
        "Unable to evaluate template outputs: '{}'. Please see error details and deployment \
         operations.",
        failed.join(",")
    );
    let error = ArmError::new(EVALUATION_FAILED, see(text, "arm-common-errors").text);
    Ok(Err(Refusal::gather(ArmError { target: Some(deployment.id.clone()), ..error }, refusals)))
}
