//! The real binary, run on miniature suites.

mod commands;
mod common;
mod explain;
mod files;
mod loading;
mod reduce;
mod safety;
mod verdicts;
