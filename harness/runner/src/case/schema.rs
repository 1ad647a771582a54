//! JSON Schemas for editors, made from the types that read a case's files.

use armrepro_mocks::Mocks;
use schemars::schema_for;
use serde_json::{Value as Json, json};

use super::{Expected, Settings};

/// The files that have a schema.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum SchemaFile {
    Case,
    Expected,
    Mocks,
}

impl SchemaFile {
    /// The name under which its schema is kept.
    pub(crate) fn name(self) -> &'static str {
        match self {
            SchemaFile::Case => "case.schema.json",
            SchemaFile::Expected => "expected.schema.json",
            SchemaFile::Mocks => "mocks.schema.json",
        }
    }

    pub(crate) fn schema(self) -> Json {
        let mut schema = match self {
            SchemaFile::Case => schema_for!(Settings),
            SchemaFile::Expected => schema_for!(Expected),
            SchemaFile::Mocks => schema_for!(Mocks),
        }
        .to_value();
        schema["properties"]["$schema"] = json!({"description": "This schema.", "type": "string"});
        // Visual Studio Code reads these two, and then accepts what we accept.
        schema["allowComments"] = true.into();
        schema["allowTrailingCommas"] = true.into();
        schema
    }
}
