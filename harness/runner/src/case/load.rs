//! Reads a test's folder, and those above it, into a [`Case`].

use std::path::PathBuf;

use armrepro_arm::{JsonPath, Scope};
use armrepro_engine::TemplateView;

use super::discover::present;
use super::folders::Folders;
use super::steps::StepReader;
use super::{
    CASE, Case, EXPECTED, Expected, MOCKS, MockFiles, SNAPSHOT, Scenario, Settings, Test, Version,
};
use crate::bicep::BicepOptions;
use crate::error::{Error, Result};
use crate::files::Layers;
use crate::profile::parse_day;

impl Test {
    /// Reads the case, with all that it inherits, and compiles the sources that it names.
    pub(crate) fn load(&self) -> Result<Case> {
        self.load_with(Some(self.compiler()))
    }

    /// Reads enough to know the case's profiles. It starts no compiler, so the case cannot be run.
    pub(crate) fn outline(&self) -> Result<Case> {
        self.load_with(None)
    }

    fn load_with(&self, compiler: Option<&BicepOptions>) -> Result<Case> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let (folder, lineage) = (self.folder(), self.lineage());
        if lineage.is_empty() {
            let cause = r#"this file is missing; a case needs at least {"title": "…"}"#;
            return Err(Error::in_file(&folder.join(CASE), cause));
        }
        let folders = Folders { lineage, root: self.root() };
        let sources = folders.all(CASE)?;
        let outermost = sources[0].clone();
        let layers = Layers::new(sources)?;
        let settings: Settings = layers.typed()?;
        if outermost.content()?["title"].as_str().is_none_or(|title| title.trim().is_empty()) {
            return Err(
                outermost.error(&JsonPath::of(["title"]), "a case needs a 'title' at its root")
            );
        }

        let wrong = |name, cause| layers.error(&JsonPath::of([name]), cause);
        let since = settings.since.as_deref().map(parse_day).transpose();
        let since = since.map_err(|cause| wrong("since", cause))?;
        let scope = settings.scope.as_deref().map(str::parse::<Scope>).transpose();
        let scope = scope.map_err(|cause| wrong("scope", cause))?;
        // A case that is skipped needs no compiler, and its source need not compile.
        let compiler = compiler.filter(|_| settings.skip.is_none());
        let reader =
            StepReader { folders: &folders, layers: &layers, settings: &settings, compiler };
        let (steps, mut files) = reader.steps()?;
        let version = settings.version.unwrap_or(Version::One);
        let follows_template =
            version > Version::One || settings.template.is_some() || settings.parameters.is_some();
        let target = || TemplateView::new(&steps[0].template.document).target_scope();
        let mut scenario = Scenario {
            version,
            scope: scope.or_else(|| follows_template.then(target)).unwrap_or_default(),
            mode: settings.mode.unwrap_or_default(),
            steps,
            mocks: MockFiles::resolve(Layers::new(folders.all(MOCKS)?)?, &folders.root)?,
        };
        scenario.check()?;

        let source = folders.read(&folder.join(EXPECTED))?;
        let expected =
            Expected::read(&source, scenario.version, scenario.steps.len(), &scenario.defects())?;
        // A version 1 case meets what-if's noise only if it reports a `Modify` that nothing explains yet.
        let unexplained = expected.known.iter().filter(|known| known.defects.is_empty());
        let mut changes = unexplained.flat_map(|known| known.changes.iter().flatten());
        scenario.mocks.awaits_noise = changes.any(|(_, change)| change["changeType"] == "Modify");
        let snapshot = Some(folder.join(SNAPSHOT)).filter(|path| present(path));
        let snapshot = snapshot.map(|path| folders.read(&path)?.content()).transpose();
        let mocks = scenario.all_mocks().flat_map(MockFiles::layers).flat_map(Layers::paths);
        files.extend(mocks.map(PathBuf::from));
        Ok(Case {
            settings,
            since,
            scenario,
            expected,
            expected_source: Some(source),
            snapshot,
            files,
        })
    }
}
