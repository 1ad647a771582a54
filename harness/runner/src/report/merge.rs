//! Reads the reports of shards and lanes, and makes one of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{RESULTS, Report, ResultKey, VERSION, journal};
use crate::error::{Error, Result};
use crate::files::cannot;

/// One report of all `folders`. A folder that cannot be read becomes one of its problems.
pub(crate) fn merge(folders: &[PathBuf]) -> Report {
    let mut whole = Report::default();
    let mut places = BTreeMap::new();
    for folder in folders {
        match Report::read(folder) {
            Ok(part) => whole.absorb(folder, part, &mut places),
            Err(error) => {
                whole.lost_folders += 1;
                whole.problems.push(format!("a shard is missing or cut short: {error}"));
            }
        }
    }
    whole.settle();
    whole
}

/// The keys of `results.json` that say whether the rest can be trusted.
#[derive(Deserialize)]
struct Header {
    version: u32,
    planned: Option<usize>,
}

impl Report {
    /// The report that a run left in `folder`.
    pub(super) fn read(folder: &Path) -> Result<Report> {
        let path = folder.join(RESULTS);
        // Not `read_text`, whose limit is for files that people write: a report may be far larger.
        let bytes = fs::read(&path).map_err(|error| cannot("read", &path, &error))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let damaged = |error| Error::in_file(&path, format!("this is no whole report: {error}"));
        let Header { version, planned } = serde_json::from_str(&text).map_err(damaged)?;
        if version != VERSION {
            let cause = format!("this armrepro reads version {VERSION}, not {version}");
            return Err(Error::in_file(&path, cause));
        }
        let mut report: Report = serde_json::from_str(&text).map_err(damaged)?;
        let listed = report.results.len() + report.missing.len();
        if let Some(planned) = planned.filter(|planned| *planned != listed) {
            report.problems.push(format!("{planned} tests were planned, but {listed} are listed"));
        } else if !report.is_complete() {
            // A run that was killed may have results that it never got to publish.
            report = journal::read(folder)?.unwrap_or(report);
        }
        Ok(report)
    }

    /// Adds the report of `folder`. `places` has the index of each result of the earlier folders.
    fn absorb(&mut self, folder: &Path, part: Report, places: &mut BTreeMap<ResultKey, usize>) {
        let folder = folder.display();
        let problems = if part.is_empty() { part.gaps() } else { part.problems };
        self.problems.extend(problems.iter().map(|problem| format!("{folder}: {problem}")));
        self.lost_folders += usize::from(!problems.is_empty());
        self.origins.extend(part.origins);
        self.missing.extend(part.missing);
        for lane in part.lanes {
            match self.lanes.iter().find(|known| known.name == lane.name) {
                None => self.lanes.push(lane),
                Some(known) if *known == lane => {}
                Some(_) => self.problems.push(format!(
                    "{folder}: the lane '{}' has another compiler in an earlier folder",
                    lane.name
                )),
            }
        }

        let (start, mut disputed) = (self.results.len(), None);
        for entry in part.results {
            let Some(&place) = places.get(&entry.key()) else {
                self.results.push(entry);
                continue;
            };
            let earlier = &mut self.results[place];
            if earlier.result.verdict != entry.result.verdict {
                disputed.get_or_insert_with(|| entry.result.name());
            }
            if earlier.result.verdict < entry.result.verdict {
                *earlier = entry;
            }
        }
        places.extend(self.results[start..].iter().map(|entry| entry.key()).zip(start..));
        self.problems.extend(disputed.map(|name| {
            format!("{folder}: {name} has another verdict in an earlier folder; use --lane")
        }));
    }
}
