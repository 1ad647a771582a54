//! The emulated Azure Resource Manager deployment engine of armrepro.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! A template goes in, calls go out through [`World`], and an [`Outcome`] comes back. The engine
//! opens no file or socket, and has no real clock or randomness: the same input gives the same bytes.
#![allow(dead_code, unused_imports)]

mod changes;
mod defects;
mod document;
mod expression;
mod limits;
mod outcome;
mod request;
mod scope;
mod value;
mod world;

pub use defects::{DefectInfo, DefectSet, Evidence, engine_defects};
pub use document::{Document, Segment, SyntaxError};
pub use outcome::{
    ArmError, Call, CallKind, Cause, Job, JobKind, JobState, Missing, Outcome, Place, Stage, Status,
};
pub use request::{Deployment, Mode, Operation};
pub use scope::{DEFAULT_LOCATION, DEFAULT_SCOPE, DEPLOYER, SUBSCRIPTION, Scope, TENANT};
pub use world::{Blame, Fault, Method, Phase, Request, Response, Time, World};

/// Runs one deployment, validation or what-if against `world`, with `defects` switched on.
pub fn run(
    _world: &mut dyn World,
    _deployment: &Deployment,
    _defects: &DefectSet,
) -> Result<Outcome, Fault> {
    Err(Fault::Unsupported("the deployment pipeline".into()))
}
