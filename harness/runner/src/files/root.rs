//! The folder that a case's reads must stay in.

use std::path::{Path, PathBuf};

use super::cannot;
use crate::error::{Error, Result};

/// The file that marks the root of a project.
pub(crate) const PROJECT: &str = "armrepro.json";

/// Where files may be read from.
#[derive(Clone, Debug)]
pub(crate) enum Root {
    /// Anywhere: for files that the user named on the command line.
    Anywhere,
    /// Below this canonical path: for cases, which may come from strangers.
    Suite(PathBuf),
    /// Below this canonical path, which holds an `armrepro.json`.
    Project(PathBuf),
}

impl Root {
    /// The root for the cases of the suite at this canonical path.
    pub(crate) fn of_suite(suite: &Path) -> Root {
        match Root::project_of(suite) {
            Some(project) => Root::Project(project.into()),
            None => Root::Suite(suite.into()),
        }
    }

    /// The nearest folder, from `folder` upwards, that is the root of a project.
    pub(crate) fn project_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|above| above.join(PROJECT).is_file())
    }

    /// Checks that `path`, with its links followed, is a file that may be read, and gives it back.
    pub(crate) fn admit<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        self.holds(path)?;
        // Opening a named pipe would wait for ever.
        if !matches!(self, Root::Anywhere) && !path.is_file() {
            return Err(Error::in_file(path, "this is not a plain file"));
        }
        Ok(path)
    }

    /// Checks that a file or a folder, with its links followed, lies inside.
    pub(crate) fn holds(&self, path: &Path) -> Result<()> {
        let (root, cause) = match self {
            Root::Anywhere => return Ok(()),
            Root::Suite(root) => (
                root,
                "this leads outside the suite, where no case may read. \
                 A file armrepro.json at the root of your project lets its cases read all below it",
            ),
            Root::Project(root) => {
                (root, "this leads outside the folder of armrepro.json, where no case may read")
            }
        };
        let real = path.canonicalize().map_err(|error| cannot("read", path, &error))?;
        if real.starts_with(root) { Ok(()) } else { Err(Error::in_file(path, cause)) }
    }
}
