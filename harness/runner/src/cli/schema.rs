//! `armrepro schema`.

use super::Exit;
use crate::case::SchemaFile;
use crate::error::Result;
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to describe
    file: SchemaFile,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    console.out.json(&args.file.schema());
    Ok(Exit::Success)
}
