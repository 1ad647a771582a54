//! A parsed file that can still say where each of its values stands.

use std::fmt;
use std::path::{Path, PathBuf};

use armrepro_arm::{JsonPath, Segment};
use armrepro_engine::Document;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{decode, read_bytes};
use crate::error::{Error, Result, unknown};

/// A JSON file, comments and trailing commas allowed. Cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct JsonFile {
    pub(crate) path: PathBuf,
    pub(crate) document: Document,
}

impl JsonFile {
    /// Reads and parses a file.
    pub(crate) fn read(path: &Path) -> Result<JsonFile> {
        JsonFile::parse(path, decode(path, &read_bytes(path)?)?)
    }

    /// Parses `text`, which errors call `path`.
    pub(crate) fn parse(path: &Path, text: impl AsRef<str>) -> Result<JsonFile> {
        match Document::parse(&path.to_string_lossy(), &text) {
            Ok(document) => Ok(JsonFile { path: path.into(), document }),
            Err(error) => {
                let cause = mix_up(text.as_ref()).unwrap_or(&error.message);
                Err(Error::at(path, (error.line, error.column), cause))
            }
        }
    }

    /// An error at the value that `path` leads to, or at the last one on the way.
    pub(crate) fn error(&self, path: &[Segment], cause: impl fmt::Display) -> Error {
        Error::at_position(&self.document.locate(path), cause)
    }

    /// The content of a file in one of our own formats: an object, less its `$schema`.
    pub(crate) fn content(&self) -> Result<Json> {
        if let Some((key, position)) = self.document.duplicate_key() {
            let cause = format!("the key '{key}' stands twice in one object");
            return Err(Error::at_position(&position, cause));
        }
        let Json::Object(mut members) = self.document.to_json() else {
            return Err(self.error(&[], "expected an object"));
        };
        members.shift_remove("$schema");
        Ok(members.into())
    }

    /// The [`content`](JsonFile::content) as a `T`.
    pub(crate) fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        from_json(&self.content()?).map_err(|(path, cause)| self.error(&path, cause))
    }
}

/// Reads a `T`, or gives the way to the value at fault and the cause.
pub(super) fn from_json<T: DeserializeOwned>(json: &Json) -> Result<T, (JsonPath, String)> {
    use serde_path_to_error::Segment as SerdeSegment;
    serde_path_to_error::deserialize(json).map_err(|error| {
        let path = error.path().iter().filter_map(|step| match step {
            SerdeSegment::Seq { index } => Some(Segment::Index(*index)),
            SerdeSegment::Map { key: name } | SerdeSegment::Enum { variant: name } => {
                Some(name.as_str().into())
            }
            SerdeSegment::Unknown => None,
        });
        (path.collect(), reworded(&error.path().to_string(), &error.inner().to_string()))
    })
}

/// Serde's message in the words of JSON, with the nearest valid name and no text that may be secret.
fn reworded(path: &str, message: &str) -> String {
    for (opening, kind) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        let parts = message.strip_prefix(opening).and_then(|rest| rest.rsplit_once("`, expected "));
        if let Some((name, valid)) = parts {
            return unknown(kind, name, valid.split('`').skip(1).step_by(2));
        }
    }
    if let Some(name) = message.strip_prefix("missing field ") {
        return format!("the key {} is missing", name.replace('`', "'"));
    }
    let mismatch =
        ["invalid type: ", "invalid value: "].iter().find_map(|o| message.strip_prefix(o));
    match mismatch.and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((found, wanted)) => {
            format!("'{path}' must be {}, not {}", in_json_terms(wanted), in_json_terms(found))
        }
        None => format!("'{path}': {message}"),
    }
}

fn in_json_terms(kind: &str) -> &str {
    match kind.strip_prefix("a ").unwrap_or(kind).split(' ').next().unwrap_or_default() {
        "string" => "a string",
        "sequence" => "an array",
        "map" | "struct" => "an object",
        "f64" => "a number",
        "u16" | "u32" | "u64" | "usize" => "a whole number from 0",
        "nonzero" => "a whole number from 1",
        _ => kind,
    }
}

/// What a text is, if its opening shows that it was never meant to be JSON.
fn mix_up(text: &str) -> Option<&'static str> {
    if text.trim_start().starts_with("```") {
        return Some("this is a Markdown code block, not JSON: remove the lines with ```");
    }
    looks_like_bicep(text).then_some(
        "this is Bicep, not JSON: give the file a name that ends in .bicep or .bicepparam",
    )
}

/// Whether the text opens as Bicep does, comments aside. JSON never does.
fn looks_like_bicep(text: &str) -> bool {
    const OPENINGS: &str = "targetScope metadata extension provider import using param var type func resource module output";
    let mut rest = text.trim_start();
    while let Some(end) = [("//", "\n"), ("/*", "*/")]
        .iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = end.1.trim_start();
    }
    let mut words = OPENINGS.split(' ').filter_map(|word| rest.strip_prefix(word));
    rest.starts_with('@') || words.any(|after| after.starts_with([' ', '=']))
}
