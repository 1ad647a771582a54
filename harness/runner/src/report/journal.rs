//! One report from many processes: nextest starts one for each test, and tells none that it is last.
//!
//! The first process of a run writes down the plan, and each appends its result. Writing the four
//! files after every result would take quadratic time, so a process leaves that to any other that
//! is still at work. The last one finds no other.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{COMMITTED, Report};
use crate::error::Result;
use crate::files::cannot;
use crate::result::TestResult;

/// The journal's own folder, inside the report's.
const FOLDER: &str = ".nextest";
const LINES: &str = "journal.jsonl";
/// Has the run's id, then each test binary that has written its plan. Locked to write a line.
const STATE: &str = "state";
/// Each process holds a shared lock on it while its test runs.
const RUNNING: &str = "running";
/// Locked to write the four files.
const PUBLISHING: &str = "publishing";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    TestRunner(Box<Report>),
    Result(Box<TestResult>),
}

/// One process's part in the report of a run.
pub(super) struct Journal {
    report: PathBuf,
    running: File,
}

impl Journal {
    /// Joins the run of this id. What another run left in `folder` is dropped.
    pub(super) fn join(
        folder: &Path,
        run: &str,
        binary: &str,
        runner: impl FnOnce() -> Result<Report>,
    ) -> Result<Journal> {
        let failed = |error| cannot("write", folder, &error);
        fs::create_dir_all(folder.join(FOLDER)).map_err(failed)?;
        let running = open(folder, RUNNING).map_err(failed)?;
        running.lock_shared().map_err(failed)?;

        let (mut state, mut text) = (locked(folder, STATE).map_err(failed)?, String::new());
        state.read_to_string(&mut text).map_err(failed)?;
        let is_new_run = text.lines().next() != Some(run);
        if is_new_run || !text.lines().skip(1).any(|planned| planned == binary) {
            let plan = runner()?;
            if is_new_run {
                Report::begin(folder, plan.origins.first().cloned().unwrap_or_default())?;
                text = format!("{run}\n");
            }
            append(folder, &Line::TestRunner(plan.into())).map_err(failed)?;
            state.set_len(0).and_then(|()| state.rewind()).map_err(failed)?;
            state.write_all(format!("{text}{binary}\n").as_bytes()).map_err(failed)?;
        }
        Ok(Journal { report: folder.into(), running })
    }

    /// Adds this process's results, and sees to it that the four files come to hold them.
    pub(super) fn leave(self, results: &[TestResult]) -> Result<()> {
        let folder = &self.report;
        let failed = |error| cannot("write", folder, &error);
        for result in results {
            let _turn = locked(folder, STATE).map_err(failed)?;
            append(folder, &Line::Result(result.clone().into())).map_err(failed)?;
        }
        drop(self.running);

        let size = || fs::metadata(folder.join(FOLDER).join(LINES)).map(|file| file.len());
        loop {
            let others_run = open(folder, RUNNING).map_err(failed)?.try_lock().is_err();
            let publishing = open(folder, PUBLISHING).map_err(failed)?;
            if others_run || publishing.try_lock().is_err() {
                return Ok(());
            }
            let published = size().map_err(failed)?;
            read(folder)?.unwrap_or_default().publish(folder)?;
            // Whoever found this lock taken has left its result to us.
            drop(publishing);
            if size().map_err(failed)? == published {
                return Ok(());
            }
        }
    }
}

/// The report that the journal in `folder` amounts to, if there is one.
pub(super) fn read(folder: &Path) -> Result<Option<Report>> {
    let path = folder.join(FOLDER).join(LINES);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|error| cannot("read", &path, &error))?,
    };
    let (mut report, mut results) = (None::<Report>, BTreeMap::new());
    // A line that is cut short is passed over, and so its test stays missing.
    for line in bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice) {
        // Of a test that was tried again, the last result counts.
        match line {
            Line::Result(result) => drop(results.insert(result.name(), *result)),
            Line::TestRunner(runner) => {
                let report = report.get_or_insert_default();
                report.lanes = runner.lanes;
                report.origins.extend(runner.origins);
                report.missing.extend(runner.missing);
                results.extend(runner.results.into_iter().map(|e| (e.result.name(), e.result)));
            }
        }
    }
    Ok(report.map(|mut report| {
        report.add(COMMITTED, results.into_values());
        report
    }))
}

/// Removes the lines of an earlier run.
pub(super) fn discard(folder: &Path) -> Result<()> {
    let path = folder.join(FOLDER).join(LINES);
    match fs::remove_file(&path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(cannot("remove", &path, &error))
        }
        _ => Ok(()),
    }
}

/// The line break comes first, so that half a line from a killed process spoils no other.
fn append(folder: &Path, line: &Line) -> io::Result<()> {
    let mut file =
        File::options().create(true).append(true).open(folder.join(FOLDER).join(LINES))?;
    file.write_all(format!("\n{}", serde_json::to_string(line)?).as_bytes())
}

fn locked(folder: &Path, name: &str) -> io::Result<File> {
    let file = open(folder, name)?;
    file.lock()?;
    Ok(file)
}

fn open(folder: &Path, name: &str) -> io::Result<File> {
    let path = folder.join(FOLDER).join(name);
    File::options().create(true).truncate(false).read(true).write(true).open(path)
}
