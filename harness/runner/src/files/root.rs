//! The folder that a case's reads must stay in.

use std::path::{Path, PathBuf};

use super::cannot;
use crate::error::{Error, Result};

/// Where files may be read from.
#[derive(Clone, Debug)]
pub(crate) enum Root {
    /// Anywhere: for files that the user named on the command line.
    Anywhere,
    /// Below this canonical path: for cases, which may come from strangers.
    Suite(PathBuf),
}

impl Root {
    /// Checks that `path`, with its links followed, may be read, and gives it back.
    pub(crate) fn admit<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        let Root::Suite(root) = self else { return Ok(path) };
        let real = path.canonicalize().map_err(|error| cannot("read", path, &error))?;
        if !real.starts_with(root) {
            return Err(Error::in_file(
                path,
                "this leads outside the suite, where no case may read",
            ));
        }
        // Opening a named pipe would wait for ever.
        if !real.is_file() {
            return Err(Error::in_file(path, "this is not a plain file"));
        }
        Ok(path)
    }
}
