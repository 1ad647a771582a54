//! The emulated Azure Resource Manager deployment engine of armrepro.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! A [`DeploymentRequest`] goes in, calls go out through a [`World`](armrepro_arm::World), and an
//! [`Outcome`] comes back. [`Run`] does that one job at a time, and [`run`] all at once. The engine
//! opens no file or socket, and has no real clock or randomness: the same input gives the same bytes.
//!
//! The modules of the pipeline read in order: `deployment`, `template`, `frame`, `plan`, `validation`
//! and `preflight`, then `scheduler` or `what_if`. `docs/architecture.md` has the map.

mod cause;
mod changes;
mod client;
mod declared_secrets;
mod defects;
mod deployment;
mod document;
mod epilogue;
mod expression;
mod frame;
mod freeing;
mod guids;
mod job;
mod limits;
mod links;
mod message;
mod order;
mod outcome;
mod plan;
mod plans;
mod preflight;
mod refusal;
mod request;
mod request_body;
mod run;
mod scheduler;
mod secrets;
mod services;
mod sources;
mod stack;
mod stack_settings;
mod template;
mod term;
mod trace;
mod validation;
mod view;
mod warnings;
mod what_if;

pub use cause::{Cause, Missing, Part, Place, Stage};
pub use changes::{Change, ChangeType, PropertyChange, PropertyChangeType};
pub use client::{Call, CallKind, SharedWorld};
pub use declared_secrets::declared_secrets;
pub use defects::engine_defects;
pub use document::{Document, Position, SyntaxError};
pub use expression::{HostedError, HostedExpression, reprint};
pub use freeing::skip_freeing;
pub use job::{Event, Job, JobId, JobKey, JobKind, JobState, Moment};
pub use message::{JsonType, Problem};
pub use outcome::{Diagnostic, Level, Outcome, RunError, Status};
pub use request::{DEFAULT_NAME, DeploymentRequest, DirectCall, Parameters};
pub use request_body::RequestBody;
pub use run::{Operation, Run, RunOptions, run};
pub use secrets::{SHORTEST_INSIDE_TEXT, Secrets};
pub use stack_settings::{ActionOnUnmanage, DenyMode, DenySettings, Stack, Unmanage};
pub use term::Term;
pub use view::{
    DeclaredType, Nesting, OutputView, ParameterView, ResourceView, TemplateView, ValueType,
    VariableView, evaluate_at,
};
pub use warnings::Warning;
