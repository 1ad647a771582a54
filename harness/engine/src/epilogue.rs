//! What a run does when no job is left: a stack's deletions, or all of an operation that has no template.

use std::sync::Arc;

use armrepro_arm::{DeploymentRecord, Fault};

use crate::refusal::Halt;
use crate::request::DeploymentRequest;
use crate::scheduler::{RootEnding, call_directly};
use crate::services::Services;
use crate::stack;

/// How the run ends, given how its deployment did, if it had one.
pub(crate) fn run(
    services: &Services,
    request: &DeploymentRequest,
    records: &[Arc<DeploymentRecord>],
    ending: Option<RootEnding>,
) -> Result<RootEnding, Halt> {
    match (ending, &request.call, &request.stack) {
        (Some(ending), _, None) => Ok(ending),
        (Some(ending), _, Some(stack)) => stack::conclude(services, stack, records, ending),
        (None, Some(call), _) => match call_directly(services, call) {
            Ok(()) => Ok(Ok(None)),
            Err(stop) => stop.refusal().map(Err),
        },
        (None, None, Some(stack)) if records.is_empty() => stack::delete(services, stack),
        (None, None, _) => {
            Err(Fault::Harness("the jobs ended before the deployment did".into()).into())
        }
    }
}
