//! The user's Bicep: compiled by their own Bicep CLI, cached, and traced back from the JSON.
//!
//! A bug depends on exactly what a compiler emitted, so we never compile. We read a source only for
//! its outline: to know which files it needs, and where each part of its template was written.

mod agreement;
mod azd;
mod cache;
mod committed;
mod compiler;
mod diagnostics;
mod environment;
mod input;
mod needs;
mod options;
mod process;
mod resources;
mod secrets;
mod source_file;
mod source_map;
mod sources;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use self::committed::{OUTRUN, newer_file, source_of};
pub(crate) use self::compiler::{Bicep, Failure, generator};
pub(crate) use self::diagnostics::Diagnostics;
pub(crate) use self::environment::{Environment, is_variable_name};
pub(crate) use self::input::{Input, InputFiles};
pub(crate) use self::needs::{NeededVariable, needed_by_azd, needed_by_source, used_template};
pub(crate) use self::options::BicepOptions;
pub(crate) use self::source_file::{full_path, has_extension, is_bicep, shown};
pub(crate) use self::source_map::SourceMap;
