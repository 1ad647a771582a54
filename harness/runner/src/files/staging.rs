//! Hidden files that are filled before they get their names, and those that a killed process left.
//!
//! A process locks a folder for as long as it has hidden files in it. So whoever has that lock to
//! itself knows that the hidden files belong to nobody.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

const PREFIX: &str = ".armrepro-";
/// The ending of a hidden file or folder that nothing refers to.
pub(super) const LOOSE: &str = ".tmp";
/// How many random letters and digits stand between the prefix and the ending.
const RANDOM: usize = 6;
/// Another program may hold the lock for good, as `flock FOLDER armrepro …` does.
const PATIENCE: Duration = Duration::from_secs(10);

/// Makes hidden files and folders whose names have this ending.
pub(super) fn hidden(ending: &str) -> tempfile::Builder<'static, '_> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).rand_bytes(RANDOM).suffix(ending);
    builder
}

/// The lock on a folder, until it is dropped. Without it a write still works, but nothing is removed.
pub(super) struct FolderLock(Option<File>);

impl FolderLock {
    /// Removes the leftovers in `folder`, then keeps others from removing anything there.
    pub(super) fn shared(folder: &Path) -> FolderLock {
        remove_leftovers(folder);
        FolderLock::wait(folder, File::try_lock_shared)
    }

    /// Waits until no other process writes in `folder`.
    pub(super) fn exclusive(folder: &Path) -> FolderLock {
        FolderLock::wait(folder, File::try_lock)
    }

    /// Removes the hidden files and folders with this ending. The lock must be an exclusive one.
    pub(super) fn remove_hidden(&self, folder: &Path, ending: &str) {
        let entries = self.0.iter().flat_map(|_| fs::read_dir(folder)).flatten().flatten();
        for entry in entries {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let name = entry.file_name().to_string_lossy().into_owned();
            // What cannot be removed, such as another user's, is no reason to fail.
            if is_hidden(&name, ending) && is_folder {
                let _ = fs::remove_dir_all(entry.path());
            } else if is_hidden(&name, ending) || is_from_first_release(&name) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn wait(folder: &Path, attempt: fn(&File) -> Result<(), TryLockError>) -> FolderLock {
        let start = Instant::now();
        FolderLock(lock_file(folder).ok().filter(|file| {
            loop {
                match attempt(file) {
                    Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => {
                        thread::sleep(Duration::from_millis(2));
                    }
                    ended => return ended.is_ok(),
                }
            }
        }))
    }
}

/// Removes what killed processes left in `folder`, unless another process is writing there.
pub(crate) fn remove_leftovers(folder: &Path) {
    let lock = FolderLock(lock_file(folder).ok().filter(|file| file.try_lock().is_ok()));
    lock.remove_hidden(folder, LOOSE);
}

fn is_hidden(name: &str, ending: &str) -> bool {
    name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(ending)).is_some_and(is_random)
}

/// Those had no ending. A word after the prefix, as in `.armreproignore`, is a user's.
fn is_from_first_release(name: &str) -> bool {
    let is_word = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_lowercase());
    name.strip_prefix(".armrepro").is_some_and(|rest| is_random(rest) && !is_word(rest))
}

fn is_random(text: &str) -> bool {
    text.len() == RANDOM && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

#[cfg(unix)]
fn lock_file(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Windows locks no folder, so a file among the temporary ones stands for it.
#[cfg(not(unix))]
fn lock_file(folder: &Path) -> io::Result<File> {
    let id = sha1_smol::Sha1::from(folder.canonicalize()?.as_os_str().as_encoded_bytes()).digest();
    let path = std::env::temp_dir().join(format!("armrepro-{id}.lock"));
    File::options().create(true).truncate(false).write(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_of_a_process_at_work_is_no_leftover() {
        let folder = tempfile::tempdir().unwrap();
        let lock = FolderLock::shared(folder.path());
        let (_, path) = hidden(LOOSE).tempfile_in(&folder).unwrap().keep().unwrap();
        remove_leftovers(folder.path());
        assert!(path.exists());

        // A child that another test is starting could hold a copy of a file that is only closed.
        lock.0.unwrap().unlock().unwrap();
        remove_leftovers(folder.path());
        assert!(!path.exists());
    }
}
