//! JSON that is kept beside the Bicep source which it was compiled from.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::agreement;
use super::input::Input;
use super::source_file::shown;
use super::sources::Sources;
use crate::files::Root;
use crate::location::Location;
use crate::result::Warning;

/// The code of the warning that a source certainly does not compile to the JSON beside it.
pub(crate) const OUTRUN: &str = "stale-json";

/// The code of the warning that it may not.
const NEWER: &str = "newer-source";

/// A checkout or a copy writes its files in any order, within about this time.
const LEEWAY: Duration = Duration::from_secs(2);

const ADVICE: &str =
    "The test runs the JSON: run `armrepro build`, or name the source as 'template' in case.json";

/// The source beside a JSON template, if there is one.
pub(crate) fn source_of(template: &Path) -> Option<PathBuf> {
    Some(template.with_extension("bicep")).filter(|source| source.exists())
}

/// A file that `source` reads and that was changed after `template` was written.
pub(crate) fn newer_file(source: &Path, template: &Path) -> Option<PathBuf> {
    newer_among(&Sources::read(source), template)
}

impl Input {
    /// If its JSON template has a source beside it, places errors there, or warns that the two differ.
    pub(crate) fn add_source_beside(&mut self, root: &Root) {
        let source = source_of(&self.template.path).filter(|it| root.admit(it).is_ok());
        let Some(source) = source else { return };
        let sources = Arc::new(Sources::read(&source));
        if sources.admit(root).is_err() {
            return;
        }
        let name = self.template.path.display();
        if let Some(place) = agreement::difference(&sources, &self.template.document.to_json()) {
            let message = format!("this is not what {name} was compiled from. {ADVICE}");
            return self.warnings.push(Warning::new(OUTRUN, &message, Some(place.location())));
        }
        if let Some(file) = newer_among(&sources, &self.template.path) {
            let message = format!("this was changed after {name} was written. {ADVICE}");
            let location = Location { file: shown(&file).to_string_lossy().into(), position: None };
            self.warnings.push(Warning::new(NEWER, &message, Some(location)));
        }
        self.source_map.add_template(&self.template.document, &sources);
    }
}

fn newer_among(sources: &Sources, template: &Path) -> Option<PathBuf> {
    let changed = |path: &Path| -> Option<SystemTime> { path.metadata().ok()?.modified().ok() };
    let written = changed(template)?.checked_add(LEEWAY)?;
    sources.paths().find(|path| changed(path).is_some_and(|time| time > written)).map(PathBuf::from)
}
