//! A lane runs the cases as they are committed, or with their Bicep sources compiled again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use armrepro_engine::Secrets;
use serde_json::Value as Json;

use super::{COMMITTED, LaneInfo};
use crate::bicep::{
    BicepOptions, Environment, Failure, Input, InputFiles, OUTRUN, generator, has_extension,
    source_of,
};
use crate::case::{Case, Scenario, ScenarioStep, Test, Transport};
use crate::error::Result;
use crate::judge::Mismatch;
use crate::mask::Mask;
use crate::profile::Era;
use crate::result::TestResult;
use crate::test_runner::{TestRunner, isolated, shell};

// The options of `armrepro test` that choose a lane.
#[derive(clap::Args)]
pub(crate) struct LaneOptions {
    /// Compile with this Bicep CLI, also each template.bicep that has its JSON beside it
    #[arg(long, value_name = "PROGRAM")]
    bicep: Option<PathBuf>,
    /// Let Bicep download registry modules and extensions
    #[arg(long)]
    restore: bool,
    /// The lane's name in reports [default: committed, or bicep-VERSION]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    lane: Option<String>,
}

pub(crate) struct Lane {
    pub(super) info: LaneInfo,
    /// For the sources that cases name.
    pub(crate) bicep: BicepOptions,
    compiler: Option<Compiler>,
}

struct Compiler {
    bicep: BicepOptions,
    version: String,
    /// The arguments that choose it again.
    arguments: String,
    /// By source: variants share one, and a compilation takes seconds.
    emitted: Mutex<BTreeMap<PathBuf, Arc<OnceLock<Result<Emitted>>>>>,
}

/// What a compiler made of a source.
#[derive(Clone)]
enum Emitted {
    /// The committed template, the generator's metadata aside.
    Same,
    Other {
        input: Box<Input>,
        diff: String,
    },
    Refused(String),
}

impl LaneOptions {
    /// Finds the compiler, if one is named, and asks for its version.
    pub(crate) fn open(self) -> Result<Lane> {
        let mut lane = Lane::committed();
        lane.bicep = BicepOptions::new(self.bicep.clone(), self.restore);
        if let Some(program) = &self.bicep {
            let bicep = lane.bicep.clone();
            let version = bicep.version()?;
            lane.info = LaneInfo { name: format!("bicep-{version}"), bicep: Some(version.clone()) };
            let program = program.to_string_lossy();
            let words =
                ["--bicep", &program].into_iter().chain(self.restore.then_some("--restore"));
            let (arguments, emitted) = (shell(words), Mutex::default());
            lane.compiler = Some(Compiler { bicep, version, arguments, emitted });
        }
        lane.info.name = self.lane.unwrap_or(lane.info.name);
        Ok(lane)
    }
}

impl Lane {
    pub(super) fn committed() -> Lane {
        let info = LaneInfo { name: COMMITTED.into(), bicep: None };
        Lane { info, bicep: BicepOptions::default(), compiler: None }
    }

    /// Its name and its compiler, unless it is the usual lane.
    pub(crate) fn description(&self) -> Option<String> {
        (self.info != Lane::committed().info).then(|| self.info.to_string())
    }

    /// Runs a test under each of its profiles.
    pub(crate) fn run(&self, runner: &TestRunner, test: &Test) -> Vec<TestResult> {
        let Some(compiler) = &self.compiler else { return runner.run(test) };
        let committed = isolated(|| test.load());
        let eras = runner.eras(test, committed.as_ref().ok());
        if eras.is_empty() {
            return Vec::new();
        }
        let mut diff = String::new();
        let case = committed.and_then(|case| {
            isolated(|| compiler.recompile(test, case, runner.show_secrets, &mut diff))
        });
        let run = |era: Era| {
            // Every profile has the same diff, so of those that do not fail only one repeats it.
            let is_current = era == Era::Current;
            let mut result = runner.run_one(test, &case, era);
            if !diff.is_empty() && (is_current || result.verdict.fails()) {
                result.diff.get_or_insert_default().push_str(&diff);
            }
            result.rerun = format!("{} {}", result.rerun, compiler.arguments);
            result
        };
        eras.into_iter().map(run).collect()
    }
}

impl Compiler {
    /// The case with each template that has a source replaced. How they differ is added to `diff`.
    fn recompile(&self, test: &Test, old: Case, in_clear: bool, diff: &mut String) -> Result<Case> {
        if old.settings.skip.is_some() {
            return Ok(old);
        }
        let (mut new, mut diffs) = (old.clone(), BTreeSet::new());
        for step in &mut new.scenario.steps {
            let is_committed = has_extension(&step.template.path, "json");
            let Some(source) = source_of(&step.template.path).filter(|_| is_committed) else {
                continue;
            };
            match self.emit(test.root().admit(&source)?, step)? {
                Emitted::Same => {}
                Emitted::Refused(diagnostics) => new.settings.skip = Some(diagnostics),
                Emitted::Other { input, diff } => {
                    step.template = input.template;
                    (step.source_map, step.warnings) = (input.source_map, input.warnings);
                    diffs.insert(diff);
                }
            }
        }
        diff.extend(diffs);
        if !in_clear && (!diff.is_empty() || new.settings.skip.is_some()) {
            let mut both = secrets(&old.scenario);
            both.append(secrets(&new.scenario));
            let mask = Mask::new(&both);
            new.settings.skip.iter_mut().chain([diff]).for_each(|text| mask.string(text));
        }
        Ok(new)
    }

    fn emit(&self, source: &Path, committed: &ScenarioStep) -> Result<Emitted> {
        let mut emitted = self.emitted.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = emitted.entry(source.into()).or_default().clone();
        drop(emitted);
        slot.get_or_init(|| self.compile(source, committed)).clone()
    }

    fn compile(&self, source: &Path, committed: &ScenarioStep) -> Result<Emitted> {
        let mut expected = committed.template.document.to_json();
        let environment = Environment::Only(BTreeMap::new());
        let input = match self
            .bicep
            .read_or_refuse(&InputFiles { environment, ..InputFiles::new(source, None) })
        {
            Ok(input) => Box::new(input),
            Err(Failure::Refused(diagnostics)) if !self.should_accept(committed, &expected) => {
                let (version, diagnostics) = (&self.version, diagnostics.without_folders());
                let reason = format!("Bicep {version} does not accept the source:\n{diagnostics}");
                return Ok(Emitted::Refused(reason));
            }
            Err(failure) => return Err(failure.into()),
        };
        let mut actual = input.template.document.to_json();
        drop_generators(&mut expected);
        drop_generators(&mut actual);
        let [old, new] = [&committed.template, &input.template].map(|it| it.path.to_string_lossy());
        let diff = Mismatch { expected, actual }.diff(&old, &new);
        Ok(if diff.is_empty() { Emitted::Same } else { Emitted::Other { input, diff } })
    }

    /// Another release may refuse what an old one compiled. That excuses no source that was edited since.
    fn should_accept(&self, committed: &ScenarioStep, template: &Json) -> bool {
        let is_edited = committed.warnings.iter().any(|warning| warning.code == OUTRUN);
        generator(template).is_some_and(|maker| maker == self.version || is_edited)
    }
}

impl fmt::Display for LaneInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bicep.as_ref().filter(|version| !self.name.ends_with(*version)) {
            Some(version) => write!(f, "{} (Bicep {version})", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// Removes the compiler's version and hash from a template and its modules.
fn drop_generators(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(drop_generators),
        Json::Object(members) => {
            if let Some(Json::Object(metadata)) = members.get_mut("metadata")
                && metadata.shift_remove("_generator").is_some()
                && metadata.is_empty()
            {
                members.shift_remove("metadata");
            }
            members.values_mut().for_each(drop_generators);
        }
        _ => {}
    }
}

/// The secrets that a diff of a scenario's templates could show, whether or not a run gets to them.
fn secrets(scenario: &Scenario) -> Secrets {
    let run = scenario.run(&Default::default(), Transport::InProcess);
    run.map_or_else(|error| error.secrets, |run| run.outcome.secrets)
}
