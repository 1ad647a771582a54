//! The generated tests: one for each case and profile, under `cargo test` or nextest.

use std::env;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use libtest_mimic::{Arguments, Completion, Trial};

use crate::case::{Test, Transport, discover};
use crate::error::{Error, Result};
use crate::profile::Era;
use crate::render;
use crate::report::{Recorder, workspace};
use crate::result::{Tally, TestResult, Verdict};
use crate::shell::{shell, with_variable};
use crate::terminal::{Terminal, plain};
use crate::test_runner::{TestRunner, isolated};

const PROFILE: &str = "ARMREPRO_PROFILE";

/// A folder of cases, as the tests of a target with `harness = false`.
///
/// The folder is read when the tests run, so a new case needs no Rust and no rebuild. Each test is
/// named by its folder and its profile, such as `graph-existing-loop/empty-array::current`.
///
/// ```toml
/// [[test]]
/// name = "cases"
/// harness = false
/// ```
///
/// `ARMREPRO_PROFILE` chooses the profiles: a comma-separated list, or `matrix`. Without it, each
/// case runs under those that show its bugs and their fixes. With the default feature `http`, the
/// mocks are served over HTTP on the loopback interface.
///
/// `ARMREPRO_REPORT` names a folder for `results.json`, `junit.xml`, `summary.md` and `index.html`.
/// A relative path starts at the workspace's root, and so do the commands that rerun a test.
#[derive(Clone, Debug)]
pub struct Suite {
    root: PathBuf,
}

/// The results of the tests that have run.
type SharedResults = Arc<Mutex<Vec<TestResult>>>;

impl Suite {
    /// The cases in or below `root`. Cargo runs tests in the folder of their package.
    pub fn new(root: impl AsRef<Path>) -> Suite {
        Suite { root: root.as_ref().into() }
    }

    /// Lists or runs the tests, as the process's arguments say.
    ///
    /// The status is a failure if a test failed, and also if there is no case at all.
    #[must_use]
    pub fn main(self) -> ExitCode {
        self.conclude(&Arguments::from_args()).unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "error: {}", plain(&error.to_string()));
            ExitCode::from(2)
        })
    }

    fn conclude(&self, arguments: &Arguments) -> Result<ExitCode> {
        let runner = Arc::new(runner()?);
        let tests = self.tests(arguments)?;
        let recorder = Recorder::start(&self.root, &runner, arguments)?;
        let results = SharedResults::default();
        let trials = tests.into_iter().flat_map(|test| trials(test, &runner, &results)).collect();
        let conclusion = libtest_mimic::run(arguments, trials);

        let results = results.lock().unwrap_or_else(PoisonError::into_inner);
        if results.len() > 1 {
            let tally: Tally = results.iter().map(|result| result.verdict).collect();
            let _ = writeln!(io::stderr(), "verdicts of {tally}\n");
        }
        recorder.finish(&results)?;
        Ok(conclusion.exit_code())
    }

    /// nextest starts a process for each test, with `--exact`: only that case is looked at.
    fn tests(&self, arguments: &Arguments) -> Result<Vec<Test>> {
        let exact = arguments.filter.as_ref().filter(|_| arguments.exact);
        let name = exact.and_then(|filter| Some(filter.rsplit_once("::")?.0));
        let is_folder = |name: &&str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
                && self.root.join(name).is_dir()
        };
        if let Some(name) = name.filter(is_folder) {
            let mut tests = Test::all_below(&self.root, Path::new(name))?;
            tests.retain(|test| test.name == name);
            if !tests.is_empty() {
                return Ok(tests);
            }
        }
        discover(std::slice::from_ref(&self.root))
    }
}

/// The test harness exits on flags that it does not know, so options come from the environment.
fn runner() -> Result<TestRunner> {
    let transport = if cfg!(feature = "http") { Transport::Http } else { Transport::InProcess };
    let rerun_from = workspace::root().canonicalize().ok();
    let mut runner = TestRunner { transport, rerun_from, ..TestRunner::default() };
    let names = env::var_os(PROFILE).unwrap_or_default();
    for name in names.to_string_lossy().split(',').map(str::trim) {
        match name {
            "" => {}
            "matrix" => runner.matrix = true,
            _ => runner.eras.push(name.parse().map_err(|e| Error::new(format!("{PROFILE}: {e}")))?),
        }
    }
    Ok(runner)
}

/// Each trial loads its case again, so that a large suite is never in memory all at once.
fn trials(test: Test, runner: &Arc<TestRunner>, results: &SharedResults) -> Vec<Trial> {
    let case = isolated(|| test.outline()).ok();
    let trial = |era: Era| {
        let skipped = case.as_ref().is_some_and(|case| case.skip_reason(&era).is_some());
        let name = plain(&format!("{}::{era}", test.name));
        let (test, runner, results) = (test.clone(), runner.clone(), results.clone());
        let run = move || {
            let result = runner.run_one(&test, &isolated(|| test.load()), era);
            let completion = match result.verdict {
                Verdict::Skipped => Ok(Completion::ignored_with(plain(
                    result.message.as_deref().unwrap_or_default(),
                ))),
                verdict if verdict.fails() => Err(explanation(&result).into()),
                _ => Ok(Completion::Completed),
            };
            results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
            completion
        };
        Trial::ignorable_test(name, run).with_ignored_flag(skipped)
    };
    runner.eras(&test, case.as_ref()).into_iter().map(trial).collect()
}

fn explanation(result: &TestResult) -> String {
    Terminal::capture(|out| {
        render::failure(out, result);
        let command = shell(["cargo", "test", "--", "--exact", &result.name()]);
        out.line(format_args!("  or:    {}", with_variable(PROFILE, &result.profile, &command)));
    })
}
