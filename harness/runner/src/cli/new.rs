//! `armrepro new`.

use super::{Exit, OutputFormat};
use crate::error::Result;
use crate::scaffold::{self, NewOptions};
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: NewOptions,
    /// Text, or one JSON object with the finding
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    output: OutputFormat,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    scaffold::create(console, &args.options, args.output == OutputFormat::Json)
        .map(|()| Exit::Success)
}
