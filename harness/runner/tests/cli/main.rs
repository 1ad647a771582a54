//! The real binary, run on miniature suites.

mod commands;
mod common;
mod files;
mod loading;
mod safety;
mod verdicts;
