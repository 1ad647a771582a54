//! All that one compilation reads, found without the compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use armrepro_engine::Document;
use serde_json::Value as Json;
use walkdir::WalkDir;

use super::source_file::{SourceFile, SourcePlace, full_path, has_extension, is_bicep, shown};
use super::syntax::{self, Declaration, Token};
use crate::error::Result;
use crate::files::Root;
use crate::location::Location;
use crate::regex::regex;

const CONFIG: &str = "bicepconfig.json";

/// The size of the largest file that is looked at.
const FILE_SIZE: u64 = 64 << 20;

/// The keywords of the statements that name another file.
const NAMING: [&str; 7] = ["module", "import", "using", "extends", "extension", "provider", "test"];

/// A source with its modules, its imports, the files that it loads and its configuration.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub(super) entry: PathBuf,
    /// The files that hold declarations.
    files: BTreeMap<PathBuf, SourceFile>,
    /// The hash of each file and of each listed folder. Absent for one that is looked for in vain.
    pub(super) hashes: BTreeMap<PathBuf, Option<String>>,
    /// Each file and folder that a source names, with the source and the place that name it.
    named: Vec<(PathBuf, PathBuf, Range<usize>)>,
    /// The names that `readEnvironmentVariable()` is given.
    pub(super) variables: BTreeSet<String>,
    /// Whether it is also given a name that is computed.
    pub(super) reads_any_variable: bool,
    /// Whether a module or an extension may come from a registry or a template spec.
    pub(super) uses_registry: bool,
    /// The folders that a configuration gives for what Bicep has downloaded.
    pub(super) download_folders: BTreeSet<String>,
    /// A place that may read a file which is not among these.
    pub(super) unknown: Option<Location>,
}

impl Sources {
    /// Reads `entry` and all that it leads to. What is missing is for the compiler to report.
    pub(crate) fn read(entry: &Path) -> Sources {
        let mut sources = Sources { entry: full_path(entry), ..Sources::default() };
        let (mut waiting, mut seen) = (vec![sources.entry.clone()], BTreeSet::new());
        while let Some(path) = waiting.pop() {
            let bytes = seen.insert(path.clone()).then(|| sources.hash(&path));
            let Some(bytes) = bytes.flatten() else { continue };
            let file = SourceFile::new(path.clone(), &bytes);
            if is_bicep(&path) {
                sources.add_configuration(&path);
                waiting.extend(sources.add_references(&file));
            }
            sources.files.insert(path, file);
        }
        sources
    }

    pub(super) fn entry(&self) -> Option<&SourceFile> {
        self.files.get(&self.entry)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.values()
    }

    /// The local file that a module, an import, a `using` or an `extends` in `file` names.
    pub(super) fn target(&self, file: &SourceFile, named: Declaration<'_>) -> Option<&SourceFile> {
        self.files.get(&file.resolve(named.target()?))
    }

    /// The template's own file: the entry, or the file that a `.bicepparam` is `using`.
    pub(super) fn template(&self) -> Option<&SourceFile> {
        let entry = self.entry()?;
        match has_extension(&entry.path, "bicepparam") {
            true => self.target(entry, entry.all("using").next()?),
            false => Some(entry),
        }
    }

    /// The entry and every file that it leads to, less the configuration.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [&*self.entry].into_iter().chain(self.named.iter().map(|(path, ..)| &**path))
    }

    /// Checks that every file which a source names lies where the case may read.
    pub(super) fn admit(&self, root: &Root) -> Result<()> {
        for (path, source, span) in self.named.iter().filter(|(path, ..)| path.exists()) {
            let admitted =
                if path.is_dir() { root.holds(path) } else { root.admit(path).map(drop) };
            admitted.map_err(|error| {
                let place = SourcePlace { file: &self.files[source], span: span.clone() };
                place.location().error(error.cause)
            })?;
        }
        Ok(())
    }

    /// Notes what `file` reads, and gives the files that hold more declarations.
    fn add_references(&mut self, file: &SourceFile) -> Vec<PathBuf> {
        if file.tokens.is_none() {
            self.note_unknown(&file.path);
        }
        let mut more = Vec::new();
        for statement in file.declarations().iter().filter(|it| NAMING.contains(&it.keyword())) {
            let is_extension = ["extension", "provider"].contains(&statement.keyword());
            match statement.target() {
                Some(target) if !is_in_registry(target) => {
                    let path = self.add_name(file, target, statement.head());
                    if is_extension { drop(self.hash(&path)) } else { more.push(path) }
                }
                // An extension with a bare name is looked up in the configuration.
                target => self.uses_registry |= is_extension || target.is_some(),
            }
        }
        syntax::walk(file.tokens(), &mut |tokens| {
            if let [name, arguments, ..] = tokens
                && let (Some(function), Some(arguments)) = (name.word(), arguments.inside('('))
            {
                let first = arguments.split(|token| token.is(",")).next().unwrap_or_default();
                self.add_call(file, function, first, &tokens[..2]);
            }
        });
        more
    }

    fn add_call(&mut self, file: &SourceFile, function: &str, first: &[Token], call: &[Token]) {
        if function == "readEnvironmentVariable" {
            match first.first().and_then(Token::literal).filter(|_| first.len() == 1) {
                Some(name) => drop(self.variables.insert(name.into())),
                None => self.reads_any_variable = true,
            }
        }
        // Bicep may add more functions of this family, so any such name counts.
        let is_load =
            function.strip_prefix("load").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        if !is_load || file.find("func", function).is_some() {
            return;
        }
        match file.constant(first).map(|target| self.add_name(file, &target, call)) {
            Some(path) if path.is_dir() => self.hash_listing(&path),
            Some(path) => drop(self.hash(&path)),
            None => self.unknown = file.place(call).map(|place| place.location()),
        }
    }

    fn add_name(&mut self, file: &SourceFile, target: &str, place: &[Token]) -> PathBuf {
        let path = file.resolve(target);
        self.named.push((path.clone(), file.path.clone(), syntax::span(place).unwrap_or_default()));
        path
    }

    /// Bicep takes the nearest configuration, so each folder up to that one must go on lacking one.
    fn add_configuration(&mut self, source: &Path) {
        for path in source.ancestors().skip(1).map(|folder| folder.join(CONFIG)) {
            self.add_configuration_file(&path);
            if self.hashes[&path].is_some() {
                return;
            }
        }
    }

    /// Any string in a configuration that is the path of a file, such as an extension's, counts as read.
    fn add_configuration_file(&mut self, path: &Path) {
        if self.hashes.contains_key(path) {
            return;
        }
        let Some(bytes) = self.hash(path).filter(|_| has_extension(path, "json")) else { return };
        let Ok(document) = Document::parse("", encoding_rs::UTF_8.decode(&bytes).0) else { return };
        let mut json = document.to_json();
        let downloads = json.as_object_mut().and_then(|all| all.shift_remove("cacheRootDirectory"));
        self.download_folders.extend(downloads.as_ref().and_then(Json::as_str).map(String::from));
        let mut waiting = vec![json];
        while let Some(value) = waiting.pop() {
            match value {
                Json::Object(members) => waiting.extend(members.into_values()),
                Json::Array(items) => waiting.extend(items),
                Json::String(text) if text.contains(['.', '/']) && !text.contains(':') => {
                    let named = full_path(&path.with_file_name(&text));
                    match named.is_dir() {
                        // A registry's alias may stand for a local folder.
                        true if text.starts_with('.') => self.note_unknown(path),
                        true => {}
                        false => self.add_configuration_file(&named),
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes a file's hash, and gives its content.
    fn hash(&mut self, path: &Path) -> Option<Vec<u8>> {
        // Opening a named pipe would wait for ever.
        let is_readable = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= FILE_SIZE);
        let bytes = is_readable.then(|| fs::read(path).ok()).flatten();
        if bytes.is_none() && path.exists() {
            self.note_unknown(path);
        }
        self.hashes.insert(path.into(), bytes.as_deref().map(hash));
        bytes
    }

    /// `loadDirectoryFileInfo()` gives the names of files, and not their content.
    fn hash_listing(&mut self, folder: &Path) {
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        let names: Vec<_> = entries.map(|it| (it.file_type().is_dir(), it.into_path())).collect();
        self.hashes.insert(folder.into(), Some(hash(format!("{names:?}").as_bytes())));
    }

    fn note_unknown(&mut self, path: &Path) {
        self.unknown =
            Some(Location { file: shown(path).to_string_lossy().into(), position: None });
    }
}

pub(super) fn hash(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}

/// Whether a module's path is that of a registry or a template spec, such as `br/public:…`.
pub(super) fn is_in_registry(target: &str) -> bool {
    regex!(r"^(br|ts)(/[^:]*)?:").is_match(target)
}
