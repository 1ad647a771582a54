//! Every read and write of a user's file.

mod edit;
mod folder;
mod json_file;
mod layers;
mod revision;
mod root;
mod staging;
mod template;
mod together;

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

pub(crate) use edit::JsonText;
pub(crate) use folder::{absolute, check_free, way_from, write_folder};
pub(crate) use json_file::JsonFile;
pub(crate) use layers::Layers;
pub(crate) use revision::Revision;
pub(crate) use root::{PROJECT, Root};
pub(crate) use staging::remove_leftovers;
use staging::{FolderLock, LOOSE, hidden};
pub(crate) use template::{
    ParameterEntries, parameters_file, parameters_of, read_parameters, read_template,
};
pub(crate) use together::write_together;

use crate::error::{Error, Result};

/// The size of the largest file that is read. ARM itself takes no request above 4 MB.
const FILE_SIZE: u64 = 16 << 20;

/// The text of a file: UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(path, &read_bytes(path)?).map(Cow::into_owned)
}

/// The content of a file, whatever it is.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| cannot("read", path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    bytes_of(path, file, size)
}

/// `size` is only a hint.
fn bytes_of(name: &Path, stream: impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(FILE_SIZE) as usize + 1);
    let read = stream.take(FILE_SIZE + 1).read_to_end(&mut bytes);
    if read.map_err(|error| cannot("read", name, &error))? as u64 > FILE_SIZE {
        let cause = format!("the file is larger than the limit of {} MiB", FILE_SIZE >> 20);
        return Err(Error::in_file(name, cause));
    }
    Ok(bytes)
}

/// The text of a stream such as standard input, which errors call `name`.
pub(crate) fn read_stream(name: &Path, stream: impl Read) -> Result<String> {
    decode(name, &bytes_of(name, stream, 0)?).map(Cow::into_owned)
}

fn decode<'a>(name: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || memchr::memchr(0, text.as_bytes()).is_some() {
        let before = text.split(['\u{fffd}', '\0']).next().unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        let position = (before.split('\n').count(), line.chars().count() + 1);
        let cause = format!("this is not {} text; save the file as UTF-8", encoding.name());
        return Err(Error::at(name, position, cause));
    }
    Ok(text)
}

/// Creates or replaces a file, so that an interruption leaves the old content or the new.
///
/// A symbolic link at `path` is itself replaced: nothing is written through it.
pub(crate) fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let _lock = FolderLock::shared(folder_of(path));
        // A plain file, because a temporary one would be readable by its owner alone.
        let mut file = hidden(LOOSE).make_in(folder_of(path), |path| File::create_new(path))?;
        file.write_all(content.as_ref())?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot("write", path, &error))
}

/// The same, for a file that only its owner may read.
pub(crate) fn write_privately(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let _lock = FolderLock::shared(folder_of(path));
        let mut file = hidden(LOOSE).tempfile_in(folder_of(path))?;
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot("write", path, &error))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// JSON as we write it to a file: indented, with a final line break.
pub(crate) fn pretty(json: &serde_json::Value) -> String {
    format!("{json:#}\n")
}

/// The error for a failed `action`, such as `read`, on a file or folder.
pub(crate) fn cannot(action: &str, path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => {
            Error::in_file(path, format!("cannot {action}: no such file or folder"))
        }
        _ => Error::in_file(path, format!("cannot {action}: {error}")),
    }
}
