//! A mocks file, with the built-in stand-ins and the other files that its `use` puts beneath it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use armrepro_arm::{DefectInfo, DefectSet, JsonPath, Scope, Time};
use armrepro_mocks::{Cloud, Mocks, RuleSummary, builtin_names, builtin_rule_names};
use serde_json::Value as Json;

use super::Version;
use crate::error::{Result, unknown};
use crate::files::{JsonFile, Layers, Root};
use crate::profile::Defects;

/// The longest chain of files that each `use` the next.
const USE_DEPTH: usize = 32;

/// All that a stand-in cloud is made from. The default has every built-in stand-in and no file.
#[derive(Clone, Debug)]
pub(crate) struct MockFiles {
    builtins: BTreeSet<&'static str>,
    /// The lowest first, so the file itself is the last.
    files: Vec<(Layers, Mocks)>,
    /// Whether what-if has its noise even in version 1.
    pub(super) awaits_noise: bool,
    /// Worked out once, because each of a case's profiles asks for it.
    known_defects: OnceLock<Defects>,
}

impl Default for MockFiles {
    fn default() -> MockFiles {
        MockFiles::with_builtins(builtin_names().into_iter().collect())
    }
}

impl MockFiles {
    fn with_builtins(builtins: BTreeSet<&'static str>) -> MockFiles {
        MockFiles {
            builtins,
            files: Vec::new(),
            awaits_noise: false,
            known_defects: OnceLock::new(),
        }
    }

    /// Reads one file, and those that it uses.
    pub(crate) fn read(path: &Path, root: &Root) -> Result<MockFiles> {
        MockFiles::resolve(Layers::new([JsonFile::read(root.admit(path)?)?])?, root)
    }

    /// Reads the files that `layers` use. A path is relative to the file in which it stands.
    pub(crate) fn resolve(layers: Layers, root: &Root) -> Result<MockFiles> {
        let mut mocks = MockFiles::with_builtins(BTreeSet::new());
        let own = layers.paths().last().and_then(|path| path.canonicalize().ok());
        mocks.add(layers, root, &mut Vec::from_iter(own), &mut BTreeSet::new())?;
        Ok(mocks)
    }

    /// `open` is the chain of files that led here, and `seen` every file so far.
    fn add(
        &mut self,
        layers: Layers,
        root: &Root,
        open: &mut Vec<PathBuf>,
        seen: &mut BTreeSet<PathBuf>,
    ) -> Result<()> {
        let mocks: Mocks = layers.typed()?;
        if mocks.uses().is_none() {
            self.builtins.extend(builtin_names());
        }
        for (index, name) in mocks.uses().into_iter().flatten().enumerate() {
            if let Some(builtin) = builtin_names().iter().find(|b| b.eq_ignore_ascii_case(name)) {
                self.builtins.insert(builtin);
                continue;
            }
            let place = JsonPath::of(["use"]).child(index);
            let wrong = |cause: String| layers.error(&place, cause);
            let folder = layers.origin(&place).and_then(|(source, _)| source.path.parent());
            let path = folder.unwrap_or(Path::new("")).join(name);
            let Ok(real) = path.canonicalize() else {
                let is_path = name.contains(['/', '\\']) || name.contains(".json");
                let cause = if is_path {
                    format!("there is no file '{name}'")
                } else {
                    unknown("stand-in", name, builtin_names())
                };
                return Err(wrong(cause));
            };
            root.admit(&path).map_err(|error| wrong(format!("'{name}': {}", error.cause)))?;
            if open.contains(&real) {
                return Err(wrong(format!("'{name}' leads back to this file, in a circle")));
            }
            if open.len() > USE_DEPTH {
                return Err(wrong(format!("more than {USE_DEPTH} files each use the next")));
            }
            if seen.insert(real.clone()) {
                open.push(real);
                self.add(Layers::new([JsonFile::read(&path)?])?, root, open, seen)?;
                open.pop();
            }
        }
        self.files.push((layers, mocks));
        Ok(())
    }

    /// Puts the files of `higher` on top. Which built-in stand-ins are used does not change.
    pub(crate) fn push(&mut self, higher: MockFiles) {
        self.files.extend(higher.files);
        self.known_defects.take();
    }

    /// The content of each file, the lowest first.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layers> {
        self.files.iter().map(|(layers, _)| layers)
    }

    /// The defects that the files declare, those of the highest first.
    pub(crate) fn defects(&self) -> impl Iterator<Item = DefectInfo> {
        self.files.iter().rev().flat_map(|(_, mocks)| mocks.defects())
    }

    /// The rules that the files declare, those of the lowest first.
    pub(crate) fn rules(&self) -> impl Iterator<Item = RuleSummary> {
        self.files.iter().flat_map(|(_, mocks)| mocks.rules())
    }

    /// The built-in defects, and the defects and rules that the files declare.
    pub(super) fn known_defects(&self) -> Defects {
        let rules = self.rules().map(|rule| rule.name);
        self.known_defects.get_or_init(|| Defects::new(self.defects()).with_rules(rules)).clone()
    }

    /// Checks what reading each file alone cannot, such as that its rules name known defects.
    pub(crate) fn check(&self, defects: &Defects) -> Result<()> {
        let names = defects.names().map(String::from).collect();
        self.files.iter().try_for_each(|(layers, mocks)| {
            mocks.check(&names).map_err(|invalid| layers.error(&invalid.path, invalid.message))?;
            mocks.switched_rules().try_for_each(|name| {
                let own: Vec<String> = self.rules().map(|rule| rule.name).collect();
                let mut known: Vec<&str> = builtin_rule_names();
                known.extend(own.iter().map(String::as_str).chain(defects.rules()));
                match known.contains(&name) {
                    true => Ok(()),
                    false => {
                        Err(layers
                            .error(&JsonPath::of(["rules", name]), unknown("rule", name, known)))
                    }
                }
            })
        })
    }

    /// The values of secrets and the answers to `list*()` calls, whether or not a run reads them.
    pub(super) fn secret_values(&self) -> impl Iterator<Item = Json> {
        self.files.iter().flat_map(|(_, mocks)| mocks.secret_values())
    }

    pub(super) fn cloud(&self, version: Version, scope: &Scope, defects: &DefectSet) -> Cloud {
        let builtins: Vec<&str> = self.builtins.iter().copied().collect();
        let lowest = (version == Version::One).then(Mocks::version_1);
        let files: Vec<&Mocks> =
            lowest.iter().chain(self.files.iter().map(|(_, mocks)| mocks)).collect();
        let mut cloud = Cloud::new(&builtins, &files, scope, defects);
        if self.awaits_noise && version == Version::One {
            cloud.allow_what_if_noise();
        }
        cloud
    }

    pub(super) fn lay_over(&self, cloud: &mut Cloud, now: Time) {
        self.files.iter().for_each(|(_, mocks)| cloud.overlay(now, mocks));
    }
}
