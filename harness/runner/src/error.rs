//! The one error type for input that cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

use armrepro_engine::{Position, RunError};

/// A result whose failure is the fault of the input, or of the machine.
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause, with the file and the position where it has them. It prints as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Error {
    pub(crate) file: Option<PathBuf>,
    /// The line and the column, both from 1.
    pub(crate) position: Option<(usize, usize)>,
    pub(crate) cause: String,
}

impl Error {
    /// An error that belongs to no file.
    pub(crate) fn new(cause: impl fmt::Display) -> Error {
        Error { file: None, position: None, cause: cause.to_string() }
    }

    /// An error about a whole file or folder.
    pub(crate) fn in_file(file: &Path, cause: impl fmt::Display) -> Error {
        Error { file: Some(file.into()), ..Error::new(cause) }
    }

    /// An error at one line and column of a file.
    pub(crate) fn at(file: &Path, position: (usize, usize), cause: impl fmt::Display) -> Error {
        Error { position: Some(position), ..Error::in_file(file, cause) }
    }

    /// An error at one value of a parsed file.
    pub(crate) fn at_position(position: &Position, cause: impl fmt::Display) -> Error {
        let file = Path::new(position.document().name());
        Error { position: position.line_and_column(), ..Error::in_file(file, cause) }
    }
}

impl From<&RunError> for Error {
    fn from(error: &RunError) -> Error {
        match &error.position {
            Some(position) => Error::at_position(position, error),
            None => Error::new(error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some((line, column))) => {
                write!(f, "{}:{line}:{column}: ", file.display())?
            }
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Says that `name` is not a known `kind`, and which of `valid` was probably meant.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> String {
    let typed: String = name.chars().take(200).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&typed.to_lowercase(), &other.to_lowercase());
    let valid: Vec<&str> = valid.into_iter().collect();
    let nearest = valid.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(nearest) if likeness(nearest) >= 0.7 => {
            format!("unknown {kind} '{typed}'; did you mean '{nearest}'?")
        }
        Some(_) => format!("unknown {kind} '{typed}'; expected one of: {}", valid.join(", ")),
        None => format!("unknown {kind} '{typed}'"),
    }
}
