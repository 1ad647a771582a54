//! `armrepro completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};
use crate::error::Result;
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "armrepro", &mut script);
    console.out.verbatim(&String::from_utf8_lossy(&script));
    Ok(Exit::Success)
}
