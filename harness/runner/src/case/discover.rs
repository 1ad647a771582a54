//! Finds the tests below a path, and the suite and the case that the path is part of.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::{BICEP, CASE, EXPECTED, FILES, TEMPLATE};
use crate::bicep::BicepOptions;
use crate::error::{Error, Result};
use crate::files::{PROJECT, Root, cannot, read_text, way_from};

/// What is wrong with a `template.bicep` that nothing names and that was never compiled.
pub(super) const NOT_COMPILED: &str = "there is no template.json beside it; run `armrepro build`, or name it as 'template' in case.json";

/// A folder that holds an `expected.json`, or one that should and cannot be passed over.
#[derive(Clone, Debug)]
pub(crate) struct Test {
    /// Its path below the suite's root, with `/` between the parts.
    pub(crate) name: String,
    /// Its canonical path.
    canonical: PathBuf,
    suite: Arc<Places>,
    compiler: BicepOptions,
    /// What breaks it before any file is read.
    pub(super) problem: Option<Error>,
}

/// Canonical paths.
#[derive(Debug)]
struct Places {
    root: PathBuf,
    current: PathBuf,
    /// The root, or the project that it lies in.
    reach: Root,
}

/// The tests in or below each of `paths`, which may be suites, cases or variants. Each comes once.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Vec<Test>> {
    discover_for(&BicepOptions::default(), paths)
}

/// The same, with the compiler for the sources that they name.
pub(crate) fn discover_for(compiler: &BicepOptions, paths: &[PathBuf]) -> Result<Vec<Test>> {
    let (mut tests, mut seen) = (Vec::new(), BTreeSet::new());
    for path in paths {
        let found = Test::all_below(path, Path::new(""))?;
        if found.is_empty() {
            return Err(Error::in_file(
                path,
                format!("no case found: no folder holds an {EXPECTED}"),
            ));
        }
        let found = found.into_iter().filter(|test| seen.insert(test.canonical.clone()));
        tests.extend(found.map(|test| Test { compiler: compiler.clone(), ..test }));
    }
    Ok(tests)
}

impl Test {
    /// The tests of the suite that `path` is part of, in or below `path.join(part)`.
    pub(crate) fn all_below(path: &Path, part: &Path) -> Result<Vec<Test>> {
        let mut start = path.canonicalize().map_err(|error| cannot("read", path, &error))?;
        if start.is_file() && !(Test::is_part_of_case(path) && start.pop()) {
            return Err(Error::in_file(path, "this file is part of no case; give a folder"));
        }
        let current = Path::new(".").canonicalize().unwrap_or_default();
        let root = suite_root(&start, &current);
        let suite = Arc::new(Places { reach: Root::of_suite(&root), root, current });
        let compiler = BicepOptions::default();
        let start: PathBuf = start.join(part).components().collect();
        let folders = survey(&suite, &start);
        let tested = folders.iter().filter(|(_, folder)| folder.has(EXPECTED));
        let tested: BTreeSet<&Path> = tested.flat_map(|(path, _)| path.ancestors()).collect();

        let mut tests: Vec<Test> = Vec::new();
        for (path, folder) in &folders {
            let lacking =
                |file, cause: &str| Some(Error::in_file(&suite.shown(path).join(file), cause));
            let problem = if folder.problem.is_some() {
                folder.problem.clone()
            } else if folder.has(BICEP) && !folder.has(TEMPLATE) && !is_named(path, &folders) {
                lacking(BICEP, NOT_COMPILED)
            } else if folder.has(EXPECTED) {
                None
            } else if !tested.contains(&**path)
                && (folder.has(TEMPLATE) || case_root(path).is_some())
            {
                lacking(EXPECTED, "this file is missing, and no folder below has one")
            } else {
                continue;
            };
            let name = suite.name(path);
            let (suite, compiler) = (suite.clone(), compiler.clone());
            tests.push(Test { name, canonical: path.clone(), suite, compiler, problem });
        }
        Ok(tests)
    }

    /// Whether a `case.json` stands beside `path` or above it.
    pub(crate) fn is_part_of_case(path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| case_root(&real).is_some())
    }

    /// Its folder, relative to the current one where it is below that.
    pub(crate) fn folder(&self) -> PathBuf {
        self.suite.shown(&self.canonical)
    }

    /// The folders from the case's root down to this one. Empty if none has a `case.json`.
    pub(crate) fn lineage(&self) -> Vec<PathBuf> {
        let inside =
            self.canonical.ancestors().take_while(|path| path.starts_with(&self.suite.root));
        let mut folders: Vec<PathBuf> = inside.map(|path| self.suite.shown(path)).collect();
        folders.reverse();
        folders.into_iter().skip_while(|folder| !present(&folder.join(CASE))).collect()
    }

    /// Where its files must lie.
    pub(crate) fn root(&self) -> Root {
        // A folder that is given as a suite may hold whole projects.
        let mut inside = self.canonical.ancestors().take_while(|path| *path != self.suite.root);
        let project = inside.find(|folder| folder.join(PROJECT).is_file());
        project.map_or_else(|| self.suite.reach.clone(), |folder| Root::Project(folder.into()))
    }

    pub(super) fn compiler(&self) -> &BicepOptions {
        &self.compiler
    }

    /// The arguments that make `armrepro test` run it again, as part of the same suite.
    ///
    /// Its paths start at the current folder, or at the canonical `base`.
    pub(crate) fn selector(&self, base: Option<&Path>) -> Vec<String> {
        let word = |path: &Path| {
            let path = base.map_or_else(|| self.suite.shown(path), |base| way_from(base, path));
            let path = dunce::simplified(&path);
            let text = path.to_string_lossy();
            if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
        };
        if self.suite.root == suite_root(&self.canonical, base.unwrap_or(&self.suite.current)) {
            return vec![word(&self.canonical)];
        }
        vec![word(&self.suite.root), "--filter".into(), format!("{}::", self.name)]
    }
}

impl Places {
    fn shown(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.current) {
            Ok(below) if below.as_os_str().is_empty() => ".".into(),
            Ok(below) => below.into(),
            Err(_) => path.into(),
        }
    }

    fn name(&self, path: &Path) -> String {
        let depth = self.root.iter().count().min(path.iter().count() - 1);
        path.iter().skip(depth).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }
}

/// Whether something has this name, even a link that leads nowhere.
pub(super) fn present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The outermost folder, from `folder` upwards, that holds a `case.json`.
fn case_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().filter(|above| present(&above.join(CASE))).last()
}

/// `./cases` for all that is in it; else the folder above the case; else the folder itself.
fn suite_root(folder: &Path, current: &Path) -> PathBuf {
    let case = case_root(folder).or(present(&folder.join(EXPECTED)).then_some(folder));
    let root = case.and_then(Path::parent).unwrap_or(folder);
    let usual = current.join("cases").canonicalize().ok();
    usual.filter(|usual| root.starts_with(usual)).unwrap_or_else(|| root.into())
}

/// What a folder holds of a case's files.
#[derive(Default)]
struct Folder {
    files: Vec<&'static str>,
    problem: Option<Error>,
}

impl Folder {
    fn has(&self, file: &str) -> bool {
        self.files.contains(&file)
    }
}

/// Whether a `case.json` in, above or below `folder` mentions a `template.bicep`. Loading tells for sure.
fn is_named(folder: &Path, folders: &BTreeMap<PathBuf, Folder>) -> bool {
    let below = folders.keys().map(PathBuf::as_path).filter(|path| path.starts_with(folder));
    let files = folder.ancestors().chain(below).map(|it| it.join(CASE)).filter(|it| it.is_file());
    files.filter_map(|file| read_text(&file).ok()).any(|text| text.contains(BICEP))
}

/// Links to folders are never followed, so loops end: what they lead to runs under its own name.
fn survey(suite: &Places, start: &Path) -> BTreeMap<PathBuf, Folder> {
    let mut folders: BTreeMap<PathBuf, Folder> = BTreeMap::new();
    let visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(start).follow_root_links(false).into_iter().filter_entry(visible) {
        let mut broken = |folder: &Path, path: &Path, cause: String| {
            let problem = Error::in_file(&suite.shown(path), cause);
            folders.entry(folder.into()).or_default().problem = Some(problem);
        };
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(start);
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                broken(path, path, format!("cannot read: {cause}"));
                continue;
            }
        };
        let (path, name) = (entry.path(), entry.file_name());
        let folder = path.parent().filter(|_| entry.depth() > 0);
        let escapes = |real: PathBuf| real.is_dir() && !real.starts_with(&suite.root);
        match folder.zip(FILES.into_iter().find(|file| name.eq_ignore_ascii_case(file))) {
            Some((folder, file)) if name == file => {
                folders.entry(folder.into()).or_default().files.push(file);
            }
            Some((folder, file)) => broken(folder, path, format!("name this file {file}")),
            None if entry.path_is_symlink() && path.canonicalize().is_ok_and(escapes) => {
                broken(path, path, "this leads outside the suite, where no case may read".into());
            }
            None => {}
        }
    }
    folders
}
