//! The folders from a case's root down to one test, and the files that the test takes from them.

use std::path::{Component, Path, PathBuf};

use armrepro_arm::JsonPath;

use super::discover::{NOT_COMPILED, present};
use super::{BICEP, PARAMETERS, TEMPLATE, Version};
use crate::bicep::shown;
use crate::error::{Error, Result};
use crate::files::{JsonFile, Layers, Root};

pub(super) struct Folders {
    pub(super) lineage: Vec<PathBuf>,
    pub(super) root: Root,
}

/// A file that `case.json` names.
#[derive(Clone, Debug)]
pub(super) struct NamedFile {
    pub(super) path: PathBuf,
    /// The folder of the `case.json` that names it.
    by: PathBuf,
}

impl Folders {
    pub(super) fn read(&self, path: &Path) -> Result<JsonFile> {
        JsonFile::read(self.root.admit(path)?)
    }

    /// Every file of this name, the outermost first.
    pub(super) fn all(&self, name: &str) -> Result<Vec<JsonFile>> {
        let paths = self.lineage.iter().map(|folder| folder.join(name));
        paths.filter(|path| present(path)).map(|path| self.read(&path)).collect()
    }

    /// The file of this `name`, which stands at `place` in the merged `case.json`.
    ///
    /// A variant may hold its own file of that name. A path that leaves the case means one file to all of them.
    pub(super) fn named(
        &self,
        layers: &Layers,
        version: Version,
        name: &Option<String>,
        place: &JsonPath,
    ) -> Result<Option<NamedFile>> {
        let Some(name) = name else { return Ok(None) };
        let by =
            layers.origin(place).and_then(|(file, _)| file.path.parent()).unwrap_or(Path::new(""));
        let is_in_old_step = version == Version::One && place.len() > 1;
        let leaves = Path::new(name).components().any(|part| part == Component::ParentDir);
        let path = match leaves && !is_in_old_step {
            true => Some(shown(&by.join(name))).filter(|path| present(path)),
            false => self.lineage.iter().rev().map(|it| it.join(name)).find(|path| present(path)),
        };
        let from = if leaves { ", from this file's folder" } else { " in this case" };
        let path =
            path.ok_or_else(|| layers.error(place, format!("there is no file '{name}'{from}")))?;
        self.root
            .admit(&path)
            .map_err(|error| layers.error(place, format!("'{name}': {}", error.cause)))?;
        Ok(Some(NamedFile { path, by: by.into() }))
    }

    /// The nearest template, named or not. A source that was never compiled must not let an outer one run.
    pub(super) fn template(&self, named: Option<&NamedFile>) -> Result<Option<PathBuf>> {
        for folder in self.lineage.iter().rev() {
            let (json, bicep) = (folder.join(TEMPLATE), folder.join(BICEP));
            if let Some(named) = named.filter(|it| it.by == *folder) {
                return Ok(Some(named.path.clone()));
            }
            if present(&json) {
                return Ok(Some(self.root.admit(&json)?.into()));
            }
            // This is a variant's own copy of the file that is named further up.
            if present(&bicep) && named.is_none_or(|it| it.path != bicep) {
                return Err(Error::in_file(&bicep, NOT_COMPILED));
            }
        }
        Ok(None)
    }

    /// The nearest parameters, from no further up than a `template.json`.
    pub(super) fn parameters(
        &self,
        named: Option<&NamedFile>,
        template: Option<&NamedFile>,
    ) -> Result<Option<PathBuf>> {
        let mut takes_unnamed = true;
        for folder in self.lineage.iter().rev() {
            let path = folder.join(PARAMETERS);
            if let Some(named) = named.filter(|it| it.by == *folder) {
                return Ok(Some(named.path.clone()));
            }
            if takes_unnamed && present(&path) {
                return Ok(Some(self.root.admit(&path)?.into()));
            }
            // A key is inherited as all of `case.json` is, but a file belongs to the template beside it.
            if template.is_some_and(|it| it.by == *folder) {
                takes_unnamed = false;
            } else if takes_unnamed && present(&folder.join(TEMPLATE)) {
                break;
            }
        }
        Ok(None)
    }
}
