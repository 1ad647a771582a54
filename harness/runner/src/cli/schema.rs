//! `armrepro schema`: JSON Schemas for editors, made from the types that read the files.

use armrepro_mocks::Mocks;
use schemars::schema_for;
use serde_json::{Value as Json, json};

use super::Exit;
use crate::case::{Expected, Settings};
use crate::error::Result;
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to describe
    file: File,
}

/// The files that have a schema.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum File {
    Case,
    Expected,
    Mocks,
}

impl File {
    /// The name under which its schema is kept.
    pub(crate) fn name(self) -> &'static str {
        match self {
            File::Case => "case.schema.json",
            File::Expected => "expected.schema.json",
            File::Mocks => "mocks.schema.json",
        }
    }

    pub(crate) fn schema(self) -> Json {
        let mut schema = match self {
            File::Case => schema_for!(Settings),
            File::Expected => schema_for!(Expected),
            File::Mocks => schema_for!(Mocks),
        }
        .to_value();
        schema["properties"]["$schema"] = json!({"description": "This schema.", "type": "string"});
        // Visual Studio Code reads these two, and then accepts what we accept.
        schema["allowComments"] = true.into();
        schema["allowTrailingCommas"] = true.into();
        schema
    }
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    console.out.json(&args.file.schema());
    Ok(Exit::Success)
}
