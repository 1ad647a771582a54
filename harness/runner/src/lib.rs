//! Turns a Bicep or Azure Resource Manager bug report into a regression test that runs offline.
//!
//! A case is a folder: a template, mocked provider answers and an expected outcome. [`Suite`] makes
//! a test of each, under each profile, in a test target with `harness = false`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     armrepro::Suite::new("cases").main()
//! }
//! ```
//!
//! All else is done through the command line, which [`run`] offers without a new process.

mod bicep;
mod case;
mod cli;
mod culprit;
mod diff;
mod error;
mod error_pattern;
mod explain;
mod files;
mod init;
mod judge;
mod lint;
mod location;
mod mask;
mod migrate;
mod missing_mocks;
mod pattern;
mod placeholder;
mod profile;
mod race_report;
mod races;
#[cfg(feature = "http")]
mod record;
mod reduce;
mod regex;
mod render;
mod report;
mod reported;
mod result;
mod scaffold;
mod shell;
mod state;
mod suite;
mod terminal;
mod test_runner;

#[doc(hidden)]
pub use cli::main;
pub use cli::run;
pub use suite::Suite;
