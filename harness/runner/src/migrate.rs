//! Rewrites a version 1 case as version 2, with the verdicts that it had.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use armrepro_arm::{DEFAULT_SCOPE, Scope};
use armrepro_engine::TemplateView;
use serde_json::{Value as Json, json};

use crate::case::{
    CASE, Case, EXPECTED, Expected, MOCKS, MockFiles, Test, Transport, Version, upgrade,
};
use crate::error::{Error, Result};
use crate::files::{JsonFile, JsonText, Layers, Root, write_atomically};
use crate::judge::judge;
use crate::profile::{Era, Profile};
use crate::result::Verdict;

/// The edits of one case and its variants.
#[derive(Default)]
pub(crate) struct Migration {
    files: BTreeMap<PathBuf, JsonText>,
    /// What was switched off, as the file and a sentence.
    pub(crate) notes: Vec<(PathBuf, String)>,
}

/// Something of version 2 that a test can do without.
#[derive(Clone, Debug, PartialEq)]
enum Switch {
    /// That a `*` in an id means every match.
    Every,
    Races,
    Rule(String),
    Rules,
    Catalogue,
}

impl Migration {
    /// Plans the edits for `tests`, which are all of one case, each after the folders above it.
    pub(crate) fn plan(tests: &[Test]) -> Result<Migration> {
        let mut migration = Migration::default();
        let mut above: Vec<(PathBuf, Switch)> = Vec::new();
        for test in tests {
            let (case, folder) = (test.load()?, test.folder());
            if case.scenario.version == Version::NEWEST {
                continue;
            }
            let lineage = test.lineage();
            let inherited = above.iter().filter(|(holder, _)| lineage.contains(holder));
            let inherited: Vec<Switch> = inherited.map(|(_, switch)| switch.clone()).collect();
            let off = needed(&case, &inherited)
                .map_err(|error| Error { file: error.file.or(Some(folder.clone())), ..error })?;
            migration.write_down(&folder, &case, &off)?;
            for file in lineage.iter().flat_map(|folder| [folder.join(CASE), folder.join(MOCKS)]) {
                let states_version =
                    || JsonFile::read(&file).is_ok_and(|it| it.document.has_key("version"));
                if file == lineage[0].join(CASE) || states_version() {
                    migration.file(&file)?.set(&["version"], &json!(Version::NEWEST));
                }
            }
            // A variant takes the settings and the mocks of the folder above, but not its assertions.
            above.extend(
                off.into_iter().filter(|it| *it != Switch::Every).map(|it| (folder.clone(), it)),
            );
        }
        Ok(migration)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Writes the files that change. The versions go last, so a case is version 2 only when it is whole.
    pub(crate) fn write(&self) -> Result<()> {
        let mut files: Vec<_> = self.files.iter().rev().collect();
        files.sort_by_key(|(path, _)| (path.ends_with(CASE), path.ends_with(EXPECTED)));
        // A case may be a link to a file that others share, which is then the one to change.
        let real = |path: &PathBuf| path.canonicalize().unwrap_or(path.clone());
        files.into_iter().try_for_each(|(path, text)| write_atomically(&real(path), &text.0))
    }

    fn write_down(&mut self, folder: &Path, case: &Case, off: &[Switch]) -> Result<()> {
        let expected = expected_text(case, off)?;
        if case.expected_source.as_ref().is_some_and(|old| old.document.text() != expected.0) {
            self.files.insert(folder.join(EXPECTED), expected);
        }
        let target = TemplateView::new(&case.scenario.steps[0].template.document).target_scope();
        if case.settings.scope.is_none() && target != Scope::default() {
            self.file(&folder.join(CASE))?.set(&["scope"], &DEFAULT_SCOPE.into());
            let note = "named the default group as the scope, which would now follow the template";
            self.notes.push((folder.join(CASE), note.into()));
        }
        for switch in off {
            let (file, keys, what) = match switch {
                Switch::Every => {
                    let note = "wrote $some for each id with a *, since not every match fits";
                    self.notes.push((folder.join(EXPECTED), note.into()));
                    continue;
                }
                Switch::Races => (CASE, vec!["races"], "the search for races".into()),
                Switch::Rule(name) => (MOCKS, vec!["rules", name], format!("the rule {name}")),
                Switch::Rules => (MOCKS, vec!["rules"], "the provider rules".into()),
                Switch::Catalogue => (MOCKS, vec!["catalogue"], "the catalogue of types".into()),
            };
            self.file(&folder.join(file))?.set(&keys, &false.into());
            self.notes.push((
                folder.join(file),
                format!("switched off {what}, which would change a verdict"),
            ));
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<&mut JsonText> {
        if !self.files.contains_key(path) && path.exists() {
            self.files.insert(path.into(), JsonText(JsonFile::read(path)?.document.text().into()));
        }
        Ok(self.files.entry(path.into()).or_default())
    }
}

/// The fewest switches beyond `inherited` that keep the verdicts of `old`, under every profile of the matrix.
fn needed(old: &Case, inherited: &[Switch]) -> Result<Vec<Switch>> {
    let mut eras = old.scenario.defects().matrix();
    eras.extend(old.default_eras());
    // Where there is a difference it is mostly under `current`, so that comes first.
    eras.sort_by_key(|era| *era != Era::Current);
    let run = |case: &Case, era: &Era| {
        judge(case, &Profile::as_in_version_1(era.clone()), Transport::InProcess)
    };
    let verdict = |case: &Case, era: &Era| run(case, era).verdict;
    let before: Vec<Verdict> = eras.iter().map(|era| verdict(old, era)).collect();
    let upgraded = |off: &[Switch]| upgraded(old, &[inherited, off].concat());
    let keeps_verdicts = |off: &[Switch]| -> Result<bool> {
        let new = upgraded(off)?;
        Ok(eras.iter().zip(&before).all(|(era, before)| verdict(&new, era) == *before))
    };
    if keeps_verdicts(&[])? {
        return Ok(Vec::new());
    }
    // One rule can hide the next, so they are switched off round by round.
    let mut off = vec![Switch::Catalogue, Switch::Races, Switch::Every];
    loop {
        let new = upgraded(&off[1..])?;
        let runs = eras.iter().filter_map(|era| run(&new, era).run);
        let rules: BTreeSet<String> = runs.flat_map(|run| run.outcome.rules()).collect();
        let rules: Vec<Switch> =
            rules.into_iter().map(Switch::Rule).filter(|it| !off.contains(it)).collect();
        if rules.is_empty() {
            break;
        }
        off.extend(rules);
    }
    if !keeps_verdicts(&off)? {
        off = vec![Switch::Catalogue, Switch::Races, Switch::Every, Switch::Rules];
        if !keeps_verdicts(&off)? {
            return Err(Error::new(
                "no switch keeps the verdicts of this test, so its case stays version 1",
            ));
        }
    }
    for switch in off.clone() {
        let fewer: Vec<Switch> = off.iter().filter(|it| **it != switch).cloned().collect();
        if keeps_verdicts(&fewer)? {
            off = fewer;
        }
    }
    Ok(off)
}

/// The case as it would load once it is version 2, with `off` written down.
fn upgraded(old: &Case, off: &[Switch]) -> Result<Case> {
    let (mut case, mut mocks) = (old.clone(), json!({}));
    case.scenario.version = Version::NEWEST;
    for switch in off {
        match switch {
            Switch::Every => {}
            Switch::Races => case.settings.races = Some(false),
            Switch::Rule(name) if mocks["rules"] != false => mocks["rules"][name] = false.into(),
            Switch::Rule(_) | Switch::Rules => mocks["rules"] = false.into(),
            Switch::Catalogue => mocks["catalogue"] = false.into(),
        }
    }
    let switches = Layers::new([JsonFile::parse(Path::new(MOCKS), Json::to_string(&mocks))?])?;
    case.scenario.mocks.push(MockFiles::resolve(switches, &Root::Anywhere)?);
    let source = JsonFile::parse(Path::new(EXPECTED), expected_text(old, off)?.0)?;
    let (steps, defects) = (case.scenario.steps.len(), case.scenario.defects());
    case.expected = Expected::read(&source, Version::NEWEST, steps, &defects)?;
    Ok(case)
}

fn expected_text(old: &Case, off: &[Switch]) -> Result<JsonText> {
    let source = old.expected_source.as_ref().ok_or_else(|| Error::new("the case has no file"))?;
    let (mut text, content) = (JsonText(source.document.text().into()), source.content()?);
    upgrade::escape_keys(&mut text, &content);
    if off.contains(&Switch::Every) {
        upgrade::say_some(&mut text, &content);
    }
    Ok(text)
}
