//! The report of the generated tests, which `ARMREPRO_REPORT` asks for.

use std::path::{Path, PathBuf};
use std::{env, io};

use libtest_mimic::{Arguments, Trial};

use super::journal::Journal;
use super::{COMMITTED, Lane, Origin, Report, ResultKey, annotate, workspace};
use crate::case::discover;
use crate::error::Result;
use crate::result::TestResult;
use crate::terminal::{Terminal, plain};
use crate::test_runner::{TestRunner, isolated};

/// Where the results of this process go.
pub(crate) struct Recorder(Destination);

enum Destination {
    Nowhere,
    /// Under `cargo test`, one process runs all that is planned.
    Folder(PathBuf, Box<Report>),
    /// Under nextest, it runs one test of many.
    Journal(Journal),
}

impl Recorder {
    /// Writes down what is about to run of the suite at `root`, if a report is wanted.
    pub(crate) fn start(
        root: &Path,
        runner: &TestRunner,
        arguments: &Arguments,
    ) -> Result<Recorder> {
        let Some(folder) = folder().filter(|_| !arguments.list) else {
            return Ok(Recorder(Destination::Nowhere));
        };
        let destination = match env::var("NEXTEST_RUN_ID") {
            // A process is not told of filters and partitions, so the whole suite is planned: only
            // all shards together make a complete report.
            Ok(run) if arguments.exact => {
                let binary = env::var("NEXTEST_BINARY_ID").unwrap_or_default();
                let all = || planned(root, runner, &Arguments::default());
                Destination::Journal(Journal::join(&folder, &run, &binary, all)?)
            }
            _ => {
                let report = planned(root, runner, arguments)?;
                // The filter may be meant for another test target.
                if report.is_empty() {
                    return Ok(Recorder(Destination::Nowhere));
                }
                report.write(&folder)?;
                Destination::Folder(folder, report.into())
            }
        };
        Ok(Recorder(destination))
    }

    /// Records what has run, and annotates its failures.
    pub(crate) fn finish(self, results: &[TestResult]) -> Result<()> {
        let own = Report::new(&Lane::committed(), Origin::default(), results.iter().cloned());
        annotate(&mut Terminal::new(&mut io::stdout(), false), &own);
        let root = workspace::root();
        let results = results.iter().map(|result| workspace::portable(&root, result));
        match self.0 {
            Destination::Nowhere => Ok(()),
            Destination::Journal(journal) => journal.leave(&Vec::from_iter(results)),
            Destination::Folder(folder, mut report) => {
                // With `--include-ignored`, a skipped test has a result twice.
                report.add(COMMITTED, results);
                report.results.dedup_by_key(|entry| entry.key());
                report.write(&folder)
            }
        }
    }
}

fn folder() -> Option<PathBuf> {
    let folder = env::var_os("ARMREPRO_REPORT").filter(|folder| !folder.is_empty())?;
    Some(workspace::root().join(folder))
}

/// Each chosen test as missing, but for the skipped ones: no runner starts those.
fn planned(root: &Path, runner: &TestRunner, arguments: &Arguments) -> Result<Report> {
    let (mut missing, mut skipped) = (Vec::new(), Vec::new());
    for test in discover(&[root.into()])? {
        let case = isolated(|| test.load());
        for era in runner.eras(&test, case.as_ref().ok()) {
            let skips = case.as_ref().is_ok_and(|case| case.skip_reason(&era).is_some());
            let trial = Trial::test(plain(&format!("{}::{era}", test.name)), || Ok(()));
            if arguments.is_filtered_out(&trial.with_ignored_flag(skips)) {
                continue;
            }
            if skips {
                skipped.push(runner.run_one(&test, &case, era));
            } else {
                let (lane, case) = (COMMITTED.into(), test.name.clone());
                missing.push(ResultKey { lane, case, profile: era.to_string() });
            }
        }
    }
    let origin = Origin::of(root, &runner.switches);
    let mut report = Report { missing, ..Report::new(&Lane::committed(), origin, skipped) };
    report.settle();
    Ok(report)
}
