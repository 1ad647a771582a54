//! The command line. Each command has a file, with its `Args` and its `run`.

mod bless;
mod build;
mod case_choice;
mod catalogue;
mod completions;
mod defects;
mod deploy;
mod diff;
mod explain;
mod init;
mod inputs;
mod lint;
mod migrate;
mod new;
mod parameters;
mod races;
mod reduce;
mod report;
mod rules;
mod schema;
mod serve;
mod test;
mod typed_values;
mod types;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use armrepro_engine::Operation;
use clap::{Parser, Subcommand, ValueEnum};

use crate::error::Result;
use crate::terminal::{Console, RED, Terminal};
use crate::test_runner::isolated;

/// Turns a Bicep or ARM bug report into a regression test that runs offline.
#[derive(Parser)]
#[command(name = "armrepro", bin_name = "armrepro", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the options of the command that runs are built. A doc comment on one of its `Args` structs
// would then replace its summary in the help, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Deploy a template to the emulated Azure
    Deploy(deploy::Args),
    /// Validate a template and preflight its resources
    Validate(deploy::Args),
    /// Predict what a deployment would change
    WhatIf(deploy::Args),
    /// Deploy two versions of a template, and show how their resources and outputs differ
    Diff(diff::Args),
    /// Write a first suite of tests for your own template
    Init(init::Args),
    /// Be Azure for the Azure CLI and the SDKs, on the loopback interface
    Serve(serve::Args),
    /// Run cases, and give each its verdict
    Test(test::Args),
    /// Say why a case ends as it does
    Explain(explain::Args),
    /// Find the jobs whose order ARM leaves open, and on which the ending depends
    Races(races::Args),
    /// Shrink a case while it fails in the same way
    Reduce(reduce::Args),
    /// Make a case from a bug report or a template
    New(new::Args),
    /// Compile each template.bicep to the template.json beside it
    Build(build::Args),
    /// Merge the reports of shards and lanes, and say what changed
    Report(report::Args),
    /// Write each case's snapshot.json, and show what changed in it
    Bless(bless::Args),
    /// Find likely mistakes in cases and mocks files
    Lint(lint::Args),
    /// Rewrite cases to the newest version of the format
    Migrate(migrate::Args),
    /// List the defects, with their dates and evidence
    Defects(defects::Args),
    /// List what the providers and ARM refuse, with the evidence
    Rules(rules::Args),
    /// List the resource types that are known, or describe one
    Types(types::Args),
    /// Print a catalogue of cases, defects and rules, as Markdown
    Catalogue(catalogue::Args),
    /// Print the JSON Schema of one of a case's files
    Schema(schema::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self, console: &mut Console<'_>) -> Result<Exit> {
        match self {
            Command::Deploy(args) => deploy::run(console, args, Operation::Deploy),
            Command::Validate(args) => deploy::run(console, args, Operation::Validate),
            Command::WhatIf(args) => deploy::run(console, args, Operation::WhatIf),
            Command::Diff(args) => diff::run(console, args),
            Command::Migrate(args) => migrate::run(console, args),
            Command::Init(args) => init::run(console, args),
            Command::Serve(args) => serve::run(console, args),
            Command::Test(args) => test::run(console, args),
            Command::New(args) => new::run(console, args),
            Command::Build(args) => build::run(console, args),
            Command::Report(args) => report::run(console, args),
            Command::Explain(args) => explain::run(console, args),
            Command::Races(args) => races::run(console, args),
            Command::Reduce(args) => reduce::run(console, args),
            Command::Bless(args) => bless::run(console, args),
            Command::Lint(args) => lint::run(console, args),
            Command::Defects(args) => defects::run(console, args),
            Command::Rules(args) => rules::run(console, args),
            Command::Types(args) => types::run(console, args),
            Command::Catalogue(args) => catalogue::run(console, args),
            Command::Schema(args) => schema::run(console, args),
            Command::Completions(args) => completions::run(console, args),
        }
    }
}

const EXIT_STATUS: &str = "Exit status: 0 success; 1 the deployment was refused or failed, or a \
    test failed; 2 bad usage, unreadable input or no case found.";

/// How a command ends. One that returns an error ends as `Unusable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success,
    Failure,
    Unusable,
    /// As the command that `serve` ran did.
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    Command(u8),
}

impl Exit {
    fn status(self) -> u8 {
        match self {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Unusable => 2,
            Exit::Command(status) => status,
        }
    }

    fn success_if(good: bool) -> Exit {
        if good { Exit::Success } else { Exit::Failure }
    }
}

/// The values of `--output`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    #[default]
    Text,
    Json,
}

/// Runs the `armrepro` command in this process, and gives its exit status.
///
/// `args` are the words after the program's name. What the command prints goes to `stdout` and
/// `stderr`, without colour. Several threads may call it at once.
///
/// ```
/// let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
/// let status = armrepro::run(["defects", "--output", "json"], &mut stdout, &mut stderr);
/// assert_eq!(status, 0);
/// assert!(String::from_utf8_lossy(&stdout).contains("extension-loop-dependency"));
/// ```
pub fn run(
    args: impl IntoIterator<Item = impl Into<OsString>>,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> u8 {
    let console = Console {
        out: Terminal::new(stdout, false),
        err: Terminal::new(stderr, false),
        is_whole_process: false,
    };
    execute(console, args.into_iter().map(Into::into).collect()).status()
}

/// The whole of the `armrepro` binary. Not for other callers: it takes over the panic hook.
pub fn main() -> ExitCode {
    // A panic's text may quote a secret, and the case that it fails says that there was one.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let colour = |choice| choice != ColorChoice::Never;
    let colours =
        [AutoStream::choice(&io::stdout()), AutoStream::choice(&io::stderr())].map(colour);
    let (mut stdout, mut stderr) =
        (AutoStream::always(io::stdout()), AutoStream::always(io::stderr()));
    let console = Console {
        out: Terminal::new(&mut stdout, colours[0]),
        err: Terminal::new(&mut stderr, colours[1]),
        is_whole_process: true,
    };
    ExitCode::from(execute(console, std::env::args_os().skip(1).collect()).status())
}

fn execute(mut console: Console<'_>, args: Vec<OsString>) -> Exit {
    let ended = match Cli::try_parse_from(["armrepro".into()].into_iter().chain(args.clone())) {
        Ok(cli) => isolated(|| cli.command.run(&mut console)),
        Err(usage) if usage.use_stderr() => {
            console.err.block(0, &typed_values::hide(&usage.to_string(), &args));
            Ok(Exit::Unusable)
        }
        Err(help) => {
            console.out.block(0, &help.to_string());
            Ok(Exit::Success)
        }
    };
    let ended = match console.out.flush() {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(crate::error::Error::new(format!("cannot write the output: {error}")))
        }
        _ => ended,
    };
    let exit = ended.unwrap_or_else(|error| {
        let message = typed_values::hide(&error.to_string(), &args);
        console.err.paint(RED.bold(), "error").text(": ").block(0, &message);
        Exit::Unusable
    });
    // There is nowhere left to report that standard error failed.
    let _ = console.err.flush();
    exit
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_keeps_its_summary_once_its_options_are_built() {
        let summaries = |cli: &clap::Command| {
            let commands = cli.get_subcommands().filter(|it| it.get_name() != "help");
            Vec::from_iter(commands.map(|it| it.get_about().map(ToString::to_string)))
        };
        let (listed, mut built) = (Cli::command(), Cli::command());
        built.build();
        assert_eq!(summaries(&built), summaries(&listed));
    }
}
