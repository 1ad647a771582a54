//! Finds what is probably a mistake in a case or a mocks file, though it loads.

mod assertions;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use armrepro_arm::JsonPath;
use serde_json::json;

use crate::case::{Case, Expected, FILES, MockFiles, Test, Version};
use crate::error::{Error, unknown};
use crate::error_pattern::fits_any_error;
use crate::files::Root;
use crate::profile::Defects;
use crate::test_runner::isolated;

/// The findings for these tests, in order, each once, and the cases that are of an older version.
pub(crate) fn tests(tests: &[Test]) -> (Vec<Error>, BTreeSet<PathBuf>) {
    let mut older = BTreeSet::new();
    let (mut findings, mut read, mut folders) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let mut unloaded = BTreeSet::new();
    for test in tests {
        match isolated(|| test.load()) {
            Ok(case) => {
                findings.extend(
                    isolated(|| Ok(expectations(&case))).unwrap_or_else(|error| vec![error]),
                );
                if case.scenario.version < Version::NEWEST {
                    older.extend(test.lineage().into_iter().next());
                }
                findings.extend(case.snapshot.as_ref().err().cloned());
                findings.extend(idle_defects(case.scenario.all_mocks()));
                read.extend(case.files.iter().filter_map(|file| file.canonicalize().ok()));
                folders.insert(test.folder());
            }
            Err(error) => {
                findings.push(error);
                unloaded.extend(test.lineage());
            }
        }
    }
    // What a case that cannot be loaded would have read is not known.
    findings.extend(folders.difference(&unloaded).flat_map(|folder| strays(folder, &read)));
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.to_string()));
    (findings, older)
}

/// The findings for a mocks file that stands alone, such as a provider's.
pub(crate) fn mocks_file(path: &Path) -> Vec<Error> {
    let findings = MockFiles::read(path, &Root::Anywhere).and_then(|mocks| {
        mocks.check(&Defects::new(mocks.defects()))?;
        Ok(idle_defects([&mocks].into_iter()))
    });
    findings.unwrap_or_else(|error| vec![error])
}

fn expectations(case: &Case) -> Vec<Error> {
    let Some(source) = &case.expected_source else { return Vec::new() };
    let (eras, when_ideal) = (case.latest_eras(), case.expected.applying(&Default::default()));
    let mut findings = Vec::new();
    for (index, entry) in case.expected.known.iter().enumerate() {
        let cause = if eras[index].is_none() && when_ideal != Some(index) {
            "this entry applies under no profile: its defects never held together, or an earlier entry always comes first"
        } else if json!(entry) == json!(case.expected.correct) {
            "this entry asserts the same as 'correct'"
        } else if !entry.status.is_success() && entry.error.is_none() {
            "this entry gives no 'error', so any failure would count as this bug"
        } else if entry.error.as_ref().is_some_and(fits_any_error) {
            "this entry's 'error' has only what ARM puts around every error, so any failure would count as this bug"
        } else {
            continue;
        };
        findings.push(source.error(&Expected::path_of(Some(index)), cause));
    }
    let cannot_fail = assertions::that_cannot_fail(case);
    findings.extend(cannot_fail.iter().map(|(path, cause)| source.error(path, cause)));
    findings
}

/// Defects that a file declares and that no reply, rule or what-if noise depends on.
fn idle_defects<'a>(mocks: impl Iterator<Item = &'a MockFiles>) -> Vec<Error> {
    let files: Vec<_> = mocks.flat_map(MockFiles::layers).collect();
    let rules =
        files.iter().flat_map(|file| file.merged.as_object()).flat_map(|file| file.values());
    let rules = rules.flat_map(|section| {
        let keyed = section.as_object().into_iter().flat_map(|entries| entries.values());
        section.as_array().into_iter().flatten().chain(keyed)
    });
    let rules = rules.flat_map(|rule| {
        let inner = ["checks", "whatIf"].into_iter().filter_map(|key| rule[key].as_array());
        inner.flatten().chain([rule])
    });
    let used: BTreeSet<&str> = rules.filter_map(|rule| rule["defect"].as_str()).collect();
    let built_in = Defects::built_in();
    let mut findings = Vec::new();
    for file in &files {
        for name in file.merged["defects"].as_object().into_iter().flat_map(|all| all.keys()) {
            if !used.contains(name.as_str()) && built_in.get(name).is_none() {
                let path = JsonPath::of(["defects", name]);
                findings.push(
                    file.error(&path, format!("no reply or rule has \"defect\": \"{name}\"")),
                );
            }
        }
    }
    findings
}

/// JSON files that no test reads, such as a misspelt `parameter.json`.
fn strays(folder: &Path, read: &BTreeSet<PathBuf>) -> Vec<Error> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names: BTreeSet<_> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let stray = |name: &&String| {
        name.ends_with(".json")
            && !FILES.contains(&name.as_str())
            && *name != "bicepconfig.json"
            && !folder.join(name).canonicalize().is_ok_and(|real| read.contains(&real))
    };
    let finding = |name: &String| {
        let cause = format!("no step and no 'use' reads this {}", unknown("file", name, FILES));
        Error::in_file(&folder.join(name), cause)
    };
    names.iter().filter(stray).map(finding).collect()
}
