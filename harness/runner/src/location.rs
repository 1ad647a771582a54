//! A place in a file that the user wrote.

use std::fmt;
use std::path::Path;

use armrepro_engine::Position;

use crate::error::Error;

/// A file, with a line and a column where those are known. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub(crate) file: String,
    /// The line and the column, both from 1.
    pub(crate) position: Option<(usize, usize)>,
}

impl Location {
    /// An error at this place.
    pub(crate) fn error(self, cause: impl fmt::Display) -> Error {
        Error { position: self.position, ..Error::in_file(Path::new(&self.file), cause) }
    }
}

impl From<&Position> for Location {
    fn from(position: &Position) -> Location {
        match position.line_and_column() {
            // A linked template has no lines, and prints with the path of the value.
            None => Location { file: position.to_string(), position: None },
            known => Location { file: position.document().name().into(), position: known },
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.position.map_or(Ok(()), |(line, column)| write!(f, ":{line}:{column}"))
    }
}
