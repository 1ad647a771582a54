//! What the compiler printed, kept on disk under a hash of all that it read.
//!
//! The cache only ever saves time: if it cannot be read or written, the compiler runs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::process::Printed;
use super::sources::{Sources, hash};
use crate::regex::regex;

/// Names the cache's folder, or is `off`.
const VARIABLE: &str = "ARMREPRO_CACHE";

/// How long an entry is kept.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The size of the largest program that is taken for a script which starts the compiler.
const SCRIPT_SIZE: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
struct CacheEntry {
    printed: Printed,
    /// The stamp of each module and extension that Bicep had downloaded by then.
    downloads: BTreeMap<PathBuf, Option<String>>,
}

/// The place of one entry. While it is held, other threads and processes wait for that entry.
pub(super) struct CacheSlot {
    path: PathBuf,
    _lock: Option<File>,
}

impl CacheSlot {
    /// Absent if there is no cache.
    pub(super) fn take(key: &str) -> Option<CacheSlot> {
        let folder = folder()?;
        make_private(&folder).ok()?;
        // Without a lock, two runs only do the same work twice.
        let lock = File::create(folder.join(format!("{key}.lock"))).ok();
        let lock = lock.filter(|lock| lock.lock().is_ok());
        Some(CacheSlot { path: folder.join(format!("{key}.json")), _lock: lock })
    }

    pub(super) fn read(&self) -> Option<Printed> {
        let entry: CacheEntry = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        entry.downloads.iter().all(|(path, old)| stamp(path) == *old).then_some(entry.printed)
    }

    /// Stores the entry whole, where only its owner can read it, and removes the old ones.
    pub(super) fn write(&self, printed: &Printed, sources: Option<&Sources>) -> io::Result<()> {
        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        let downloads = sources.filter(|it| it.uses_registry).map(downloads).unwrap_or_default();
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&CacheEntry { printed: printed.clone(), downloads })?)?;
        file.persist(&self.path)?;
        for entry in fs::read_dir(folder)?.flatten() {
            let age = entry.metadata().and_then(|it| it.modified()).map(|it| it.elapsed());
            let name = entry.file_name();
            let is_ours = regex!(r"^([0-9a-f]{40}\.(json|lock)|\.tmp\w{6})$")
                .is_match(&name.to_string_lossy());
            if is_ours && matches!(age, Ok(Ok(age)) if age > LIFETIME) {
                // Another run may have removed it first.
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

/// The name of the entry for a compiler of this `identity` and all else that its answer rests on.
pub(super) fn key(identity: &str, inputs: impl fmt::Debug) -> String {
    hash(format!("{:?}", (env!("CARGO_PKG_VERSION"), identity, inputs)).as_bytes())
}

/// What tells one compiler from another without starting it.
///
/// That is its file, the programs that it names if it is a script, and the variables that choose a release.
pub(super) fn identity(program: &Path) -> String {
    let (mut waiting, mut programs) = (vec![program.to_path_buf()], BTreeMap::new());
    while let Some(path) = waiting.pop() {
        let path = path.canonicalize().unwrap_or(path);
        if programs.contains_key(&path) {
            continue;
        }
        let is_small = path.metadata().is_ok_and(|it| it.len() <= SCRIPT_SIZE);
        let script = is_small.then(|| fs::read_to_string(&path).ok()).flatten();
        let words = script
            .iter()
            .flat_map(|text| text.split(|it: char| it.is_whitespace() || "\"'=;()".contains(it)));
        let named = words.filter(|word| Path::new(word).is_absolute());
        waiting.extend(named.filter_map(|word| which::which(word).ok()));
        programs.insert(path.clone(), (stamp(&path), script));
    }
    let chooses =
        |name: &str| name.contains("BICEP") && name != "ARMREPRO_BICEP" || name == "CONDA_PREFIX";
    let variables = env::vars_os().filter(|(name, _)| chooses(&name.to_string_lossy()));
    hash(format!("{:?}", (programs, variables.collect::<BTreeMap<_, _>>())).as_bytes())
}

/// Outside the project, so that no commit can bring an entry along.
fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let base = match variable(VARIABLE) {
        Some(named) if named == Path::new("off") => return None,
        Some(named) => named,
        None => (variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA")))
            .or_else(|| Some(env::home_dir()?.join(".cache")))?
            .join("armrepro"),
    };
    Some(base.join("compiled"))
}

/// Creates the folder for its owner alone. This fails for a folder that is someone else's.
fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// A file's size and the time of its last change.
fn stamp(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    // Unpacking an archive sets the time of modification back, but not this one.
    #[cfg(unix)]
    let changed = std::os::unix::fs::MetadataExt::ctime(&metadata);
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    Some(format!("{} {:?} {changed:?}", metadata.len(), metadata.modified().ok()))
}

/// What Bicep keeps from registries and template specs. `bicep restore --force` may change it.
fn downloads(sources: &Sources) -> BTreeMap<PathBuf, Option<String>> {
    let home = env::home_dir().unwrap_or_default();
    let folders = sources.download_folders.iter().map(String::as_str).chain(["~/.bicep"]);
    let folders = folders.map(|it| it.strip_prefix("~/").map_or(it.into(), |it| home.join(it)));
    let files =
        folders.flat_map(|it| ["br", "ts"].map(|kind| it.join(kind))).flat_map(WalkDir::new);
    let files =
        files.flatten().filter(|it| it.file_name() == "main.json" || it.file_name() == "types.tgz");
    files.map(|file| (file.path().into(), stamp(file.path()))).collect()
}
