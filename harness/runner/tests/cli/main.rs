//! The real binary, run on miniature suites.

mod assertions;
mod azure_cli;
mod commands;
mod common;
mod deployments;
mod diff;
mod explain;
mod files;
mod loading;
mod races;
mod racy_cases;
mod reduce;
mod rule_scenarios;
mod rules;
mod safety;
mod secrets;
#[cfg(feature = "http")]
mod serve;
#[cfg(feature = "http")]
mod server;
mod stacks;
mod state;
mod types;
mod verdicts;
