//! Writes a new folder: all of it, or nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::cannot;
use super::staging::{FolderLock, LOOSE, hidden};
use crate::error::{Error, Result};

/// Refuses a path that holds anything.
pub(crate) fn check_free(dir: &Path) -> Result<()> {
    let is_empty =
        |is_dir: bool| is_dir && dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    match dir.symlink_metadata() {
        Ok(found) if !is_empty(found.is_dir()) => {
            Err(Error::in_file(dir, "this exists already, and armrepro never overwrites a case"))
        }
        _ => Ok(()),
    }
}

/// The full path of a folder that need not exist yet.
pub(crate) fn absolute(dir: &Path) -> io::Result<PathBuf> {
    dir.canonicalize().or_else(|_| std::path::absolute(dir))
}

/// The way from the folder `base` to `path`. Both are canonical, and it stays so if they share no folder.
pub(crate) fn way_from(base: &Path, path: &Path) -> PathBuf {
    let shared = base.ancestors().filter(|above| above.parent().is_some() || *above == base);
    match shared.enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?))) {
        Some((0, below)) if below.as_os_str().is_empty() => ".".into(),
        Some((up, below)) => std::iter::repeat_n("..".as_ref(), up).chain(below).collect(),
        None => path.into(),
    }
}

/// Fills a hidden folder nearby with `files`, then gives it the name `dir`.
pub(crate) fn write_folder(dir: &Path, files: BTreeMap<PathBuf, impl AsRef<[u8]>>) -> Result<()> {
    let write = || -> io::Result<()> {
        let dir = absolute(dir)?;
        let nearby = dir.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&dir);
        let _lock = FolderLock::shared(nearby);
        let hidden = hidden(LOOSE).tempdir_in(nearby)?;
        let staged = hidden.path().join("case");
        for (path, text) in files {
            let path = staged.join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, text)?;
        }
        dir.parent().map(fs::create_dir_all).transpose()?;
        // Both of these fail if the folder has come to hold something meanwhile.
        if dir.exists() {
            fs::remove_dir(&dir)?;
        }
        fs::rename(staged, &dir)
    };
    write().map_err(|error| cannot("write", dir, &error))
}
