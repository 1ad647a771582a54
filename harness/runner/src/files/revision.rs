//! The files of a git repository as they were in an earlier commit.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::cannot;
use crate::error::{Error, Result};

/// A temporary copy of one commit. The repository's own files and index are not touched.
pub(crate) struct Revision {
    /// The repository's top folder.
    top: PathBuf,
    copy: TempDir,
}

impl Revision {
    /// The commit `name` of the repository that holds `file`.
    pub(crate) fn open(file: &Path, name: &str) -> Result<Revision> {
        let file = file.canonicalize().map_err(|error| cannot("read", file, &error))?;
        let copy =
            tempfile::tempdir().map_err(|error| cannot("write", &std::env::temp_dir(), &error))?;
        let git = |folder: &Path, arguments: &[&str]| {
            let mut command = Command::new("git");
            command.current_dir(folder).args(arguments).stdin(Stdio::null());
            command
                .env("GIT_INDEX_FILE", copy.path().join("index"))
                .env("GIT_LFS_SKIP_SMUDGE", "1");
            let output =
                command.output().map_err(|error| cannot("run", Path::new("git"), &error))?;
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
            match output.status.success() {
                true => Ok(text(&output.stdout)),
                false => Err(Error::new(format!("--base: git says: {}", text(&output.stderr)))),
            }
        };
        let top =
            PathBuf::from(git(file.parent().unwrap_or(&file), &["rev-parse", "--show-toplevel"])?);
        let tree = format!("{name}^{{tree}}");
        let tree =
            git(&top, &["rev-parse", "--verify", "--end-of-options", &tree]).map_err(|_| {
                Error::new(format!(
                    "--base: there is no commit '{name}'; a shallow clone may lack it"
                ))
            })?;
        git(&top, &["read-tree", "--no-sparse-checkout", &tree])?;
        let prefix = format!("--prefix={}/", copy.path().join("files").display());
        git(&top, &["checkout-index", "--all", &prefix])?;
        Ok(Revision { top: top.canonicalize().unwrap_or(top), copy })
    }

    /// The copy of the file at `path`, if the commit has that file.
    pub(crate) fn file(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.canonicalize().ok()?.strip_prefix(&self.top).ok()?.to_owned();
        Some(self.folder().join(inside)).filter(|copy| copy.is_file())
    }

    /// The top folder of the copy.
    pub(crate) fn folder(&self) -> PathBuf {
        self.copy.path().join("files")
    }
}
