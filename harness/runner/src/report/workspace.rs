//! The Cargo workspace of the generated tests. People name paths from its root.

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::race_report::RaceReport;
use crate::result::TestResult;

/// The nearest folder with a `Cargo.lock`. Cargo starts a test in its package's folder.
pub(crate) fn root() -> PathBuf {
    let current = env::current_dir().unwrap_or_default();
    current.ancestors().find(|above| above.join("Cargo.lock").is_file()).unwrap_or(&current).into()
}

/// The result with its paths from `root`, so that they mean something on another machine.
pub(super) fn portable(root: &Path, result: &TestResult) -> TestResult {
    let mut result = result.clone();
    let real = root.canonicalize().unwrap_or_default();
    let prefix = format!("{}{MAIN_SEPARATOR}", real.display());
    let package = env::current_dir().unwrap_or_default();
    let files = (result.file.iter_mut())
        .chain(result.races.iter_mut().flat_map(files_of_race))
        .chain(result.warnings.iter_mut().flat_map(|warning| &mut warning.file));
    for file in files {
        let below = |path: &Path| Some(path.strip_prefix(&real).ok()?.to_str()?.to_owned());
        let in_package = || below(&package.canonicalize().ok()?.join(&*file));
        // What is no file, such as the address of a linked template, stays.
        if Path::new(file).parent().is_some_and(Path::exists) {
            *file = in_package().unwrap_or(file.clone());
        }
    }
    // Only where a word starts: the root `/app` is also a part of many an id.
    let cut = |text: String, before| text.replace(&format!("{before}{prefix}"), before);
    let texts = (result.message.iter_mut().chain(&mut result.diff))
        .chain(result.warnings.iter_mut().map(|warning| &mut warning.message))
        .chain(result.races.iter_mut().flat_map(|it| &mut it.advice).map(|it| &mut it.text));
    for text in texts.filter(|_| real.parent().is_some()) {
        let rest = text.strip_prefix(&prefix).unwrap_or(text).to_owned();
        *text = [" ", "(", "'", "\"", "\n"].into_iter().fold(rest, cut);
    }
    result
}

fn files_of_race(race: &mut RaceReport) -> impl Iterator<Item = &mut String> {
    let places = race.first_at.iter_mut().chain(&mut race.second_at).map(|place| &mut place.file);
    places.chain(race.advice.iter_mut().map(|advice| &mut advice.file)).flatten()
}
