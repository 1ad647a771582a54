//! The emulated Azure Resource Manager deployment engine of armrepro.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! A template goes in, calls go out through [`World`], and an [`Outcome`] comes back. The engine
//! opens no file or socket, and has no real clock or randomness: the same input gives the same bytes.
//!
//! The modules of the pipeline read in order: `submission`, `template`, `frame`, `plan`, `validation`
//! and `preflight`, then `run` or `what_if`. `docs/architecture.md` has the map.

mod changes;
mod defects;
mod document;
mod expression;
mod frame;
mod ids;
mod limits;
mod links;
mod outcome;
mod plan;
mod preflight;
mod refusal;
mod request;
mod run;
mod scope;
mod session;
mod submission;
mod template;
mod term;
mod trace;
mod validation;
mod value;
mod what_if;
mod world;

pub use defects::{DefectInfo, DefectSet, Evidence, engine_defects};
pub use document::{Document, Segment, SyntaxError};
pub use expression::reprint;
pub use outcome::{
    ArmError, Call, CallKind, Cause, Job, JobKind, JobState, Missing, Outcome, Place, Stage, Status,
};
pub use request::{Deployment, Mode, Operation};
pub use scope::{DEFAULT_LOCATION, DEFAULT_SCOPE, DEPLOYER, SUBSCRIPTION, Scope, TENANT};
pub use term::Term;
pub use world::{Blame, Fault, Method, Phase, Request, Response, Time, World};

use refusal::Stop;
use session::Session;
use submission::Submission;

/// Runs one deployment, validation or what-if against `world`, with `defects` switched on.
pub fn run(
    world: &mut dyn World,
    deployment: &Deployment,
    defects: &DefectSet,
) -> Result<Outcome, Fault> {
    let session = Session::new(world, defects, &deployment.template, deployment.start);
    let mut outcome = Outcome::rejected();
    let result = session.budget.descend(|| operate(&session, deployment, &mut outcome));
    let log = session.log.take();
    if let Err(stop) = result {
        let refusal = stop.refusal().map_err(|fault| session.placed(fault))?;
        outcome.error = Some(refusal.error);
        outcome.causes =
            refusal.origins.into_iter().map(|origin| trace::cause(origin, &log.answers)).collect();
    } else if deployment.operation != Operation::Deploy {
        outcome.diagnostics = log.diagnostics;
    }
    Ok(Outcome {
        calls: log.calls,
        fired: log.fired,
        secrets: log.secrets,
        jobs: log.jobs,
        end: session.now.get(),
        ..outcome
    })
}

/// Takes `outcome` as far as the operation gets.
fn operate<'w>(
    session: &'w Session<'w>,
    deployment: &Deployment,
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let root = Submission::root(session, deployment)?;
    match deployment.operation {
        Operation::Validate => {
            validation::validate(session, root)?;
            outcome.status = Status::Valid;
        }
        Operation::WhatIf => {
            let changes = what_if::predict(session, root)?;
            (outcome.changes, outcome.potential_changes) =
                (Some(changes.certain), changes.potential);
            outcome.status = Status::Predicted;
        }
        Operation::Deploy => {
            let validated = validation::validate(session, root)?;
            outcome.status = Status::Failed;
            if let Some(outputs) = run::run(session, validated)? {
                let exported = outputs
                    .iter()
                    .map(|(name, output)| Ok((name.to_string(), session.export(output)?)));
                outcome.outputs = Some(exported.collect::<Result<_, Fault>>()?);
            }
            outcome.status = Status::Succeeded;
        }
    }
    Ok(())
}
