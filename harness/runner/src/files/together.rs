//! Replaces several files of one folder, so that they are all old or all new at every moment.
//!
//! A rename changes one name only. So each name first becomes a symbolic link that leads through
//! one more link to its old content. Replacing that one link switches them all, and then each
//! becomes a plain file again. Where there are no such links, as on Windows, the last step is the
//! only one: a few renames in a row, after all is written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::cannot;
use super::staging::{FolderLock, LOOSE, hidden};
use crate::error::Result;

/// The ending of the hidden folder. After a kill the files may lead into it, so it is not loose.
const LINKED: &str = ".set";

/// Creates or replaces `files`, each a name and its content. Two processes take turns.
pub(crate) fn write_together(folder: &Path, files: &[(&str, String)]) -> Result<()> {
    replace(folder, files, &|| {})
}

/// `moment` is called after each change that a reader could see.
fn replace(folder: &Path, files: &[(&str, String)], moment: &dyn Fn()) -> Result<()> {
    let lock = FolderLock::exclusive(folder);
    let staged = stage(folder, files)?;
    let names = Vec::from_iter(files.iter().map(|(name, _)| *name));
    // However far this gets, the renames below end with the new files.
    let _ = switch_by_links(folder, &staged, &names, moment);
    for name in names {
        let path = folder.join(name);
        fs::rename(staged.join(name), &path).map_err(|error| cannot("write", &path, &error))?;
        moment();
    }
    let _ = fs::remove_dir_all(staged);
    lock.remove_hidden(folder, LINKED);
    lock.remove_hidden(folder, LOOSE);
    Ok(())
}

/// Writes the files into a new hidden folder. If one cannot be written, nothing has changed.
fn stage(folder: &Path, files: &[(&str, String)]) -> Result<PathBuf> {
    let staged = hidden(LINKED).tempdir_in(folder);
    let staged = staged.map_err(|error| cannot("write", folder, &error))?;
    for (name, content) in files {
        let path = folder.join(name);
        let write = || {
            let mut file = File::create_new(staged.path().join(name))?;
            file.write_all(content.as_bytes())?;
            match fs::metadata(&path) {
                Ok(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(old) => file.set_permissions(old.permissions())?,
                Err(_) => {}
            }
            file.sync_all()
        };
        write().map_err(|error| cannot("write", &path, &error))?;
    }
    Ok(staged.keep())
}

#[cfg(unix)]
fn switch_by_links(
    folder: &Path,
    staged: &Path,
    names: &[&str],
    moment: &dyn Fn(),
) -> io::Result<()> {
    let link = |target: &Path, path: &Path| {
        std::os::unix::fs::symlink(target, staged.join("link"))?;
        fs::rename(staged.join("link"), path).map(|()| moment())
    };
    let [old, new, current] = ["old", "new", "current"].map(|name| staged.join(name));
    fs::create_dir(&old).and_then(|()| fs::create_dir(&new))?;
    for name in names {
        fs::hard_link(staged.join(name), new.join(name))?;
        // The old file is itself a link if the process before was killed here.
        if let Ok(real) = folder.join(name).canonicalize() {
            fs::hard_link(real, old.join(name))?;
        }
    }
    link(Path::new("old"), &current)?;
    let way = Path::new(staged.file_name().unwrap_or_default()).join("current");
    names.iter().try_for_each(|name| link(&way.join(name), &folder.join(name)))?;
    link(Path::new("new"), &current)
}

#[cfg(not(unix))]
fn switch_by_links(_: &Path, _: &Path, _: &[&str], _: &dyn Fn()) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, unix))]
mod tests {
    use std::cell::Cell;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    use super::*;

    const NAMES: [&str; 3] = ["a", "b", "c"];

    /// Writes `text` into each file, and stops dead after `steps` changes. Says whether it ended.
    fn write(folder: &Path, text: &str, steps: usize) -> bool {
        let done = Cell::new(0);
        let moment = || {
            if done.replace(done.get() + 1) == steps {
                resume_unwind(Box::new(()));
            }
        };
        let files = NAMES.map(|name| (name, text.to_owned()));
        catch_unwind(AssertUnwindSafe(|| replace(folder, &files, &moment).unwrap())).is_ok()
    }

    /// The content that all the files have.
    fn content(folder: &Path) -> Option<String> {
        let [a, b, c] = NAMES.map(|name| fs::read_to_string(folder.join(name)).ok());
        assert_eq!([&a, &a], [&b, &c]);
        a
    }

    #[test]
    fn the_files_are_of_one_run_wherever_two_runs_stop() {
        for (first, second) in (0..9).flat_map(|first| [(first, 2), (first, 6)]) {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path();
            assert_eq!(write(folder, "first", first), first == 8);
            let before = content(folder);
            assert_eq!(before.is_some(), first >= 4);
            write(folder, "second", second);
            assert_eq!(content(folder), if second < 4 { before } else { Some("second".into()) });

            write(folder, "third", usize::MAX);
            assert_eq!(content(folder).as_deref(), Some("third"));
            let kinds = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_type().unwrap());
            assert_eq!(Vec::from_iter(kinds.map(|kind| kind.is_file())), [true; 3]);
        }
    }
}
