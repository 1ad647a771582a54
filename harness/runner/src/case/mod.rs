//! A case: what to run, and what should come of it.
//!
//! [`discover`] finds the tests below a path, and [`Test::load`] reads one into a [`Case`], which
//! needs no file any more.

mod discover;
mod expected;
mod folders;
mod labels;
mod load;
mod mocks;
mod scenario;
mod schema;
mod settings;
pub(crate) mod steps;
mod target;
pub(crate) mod upgrade;
mod version;

use std::path::PathBuf;

pub(crate) use discover::{Test, discover, discover_for};
pub(crate) use expected::{Expectation, Expected};
use jiff::civil::Date;
pub(crate) use mocks::MockFiles;
pub(crate) use scenario::{Scenario, ScenarioRun, ScenarioStep, Transport};
pub(crate) use schema::SchemaFile;
use serde_json::Value as Json;
pub(crate) use settings::Settings;
pub(crate) use target::{Target, no_template};
pub(crate) use version::Version;

use crate::error::Result;
use crate::files::JsonFile;
use crate::profile::Era;

pub(crate) const CASE: &str = "case.json";
pub(crate) const BICEP: &str = "template.bicep";
pub(crate) const TEMPLATE: &str = "template.json";
pub(crate) const PARAMETERS: &str = "parameters.json";
pub(crate) const MOCKS: &str = "mocks.json";
pub(crate) const EXPECTED: &str = "expected.json";
pub(crate) const SNAPSHOT: &str = "snapshot.json";
/// The files that have a meaning by their name.
pub(crate) const FILES: [&str; 7] = [CASE, BICEP, TEMPLATE, PARAMETERS, MOCKS, EXPECTED, SNAPSHOT];

/// One case or variant, with all that it inherits.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// The merged `case.json`. How to run it has gone into `scenario`.
    pub(crate) settings: Settings,
    /// The day before which the template could not have been written.
    pub(crate) since: Option<Date>,
    pub(crate) scenario: Scenario,
    pub(crate) expected: Expected,
    /// Where `expected` was read from, so that a failure can point into it.
    pub(crate) expected_source: Option<JsonFile>,
    /// A snapshot that cannot be read breaks the test, but `bless` can still replace it.
    pub(crate) snapshot: Result<Option<Json>>,
    /// The files that steps and `use` named.
    pub(crate) files: Vec<PathBuf>,
}

impl Case {
    /// Whether its tests search for races.
    pub(crate) fn searches_races(&self) -> bool {
        self.settings.races.unwrap_or(self.scenario.version > Version::One)
    }
    /// Why the case does not run in `era`, if it does not.
    pub(crate) fn skip_reason(&self, era: &Era) -> Option<String> {
        match (&self.settings.skip, self.since, era) {
            (Some(reason), ..) => Some(reason.clone()),
            (None, Some(since), Era::Day(day, _)) if *day < since => {
                Some(format!("the template needs what ARM has had since {since}"))
            }
            _ => None,
        }
    }

    /// The eras that show each bug and its fix, oldest first.
    pub(crate) fn default_eras(&self) -> Vec<Era> {
        let mut eras = vec![Era::Current];
        if self.expected.named_defects().next().is_some() {
            eras.push(Era::Ideal);
            eras.extend(self.latest_eras().into_iter().flatten());
        }
        eras.sort();
        eras.dedup();
        eras
    }

    /// The latest era of the matrix in which the `known` entry of this index applies.
    pub(crate) fn latest_era(&self, entry: usize) -> Option<Era> {
        self.latest_eras().swap_remove(entry)
    }

    /// The same for each entry.
    pub(crate) fn latest_eras(&self) -> Vec<Option<Era>> {
        let defects = self.scenario.defects();
        let mut eras = defects.latest_eras(self.expected.known.iter().map(|it| &*it.defects));
        // The case may have become possible only after the day that names this set of defects.
        if let Some(since) = self.since.map(Era::from)
            && let Some(entry) = self.expected.applying(&defects.active(&since.clone().into()))
            && let Some(latest) = &mut eras[entry]
            && since > *latest
            && self.skip_reason(latest).is_some()
        {
            *latest = since;
        }
        eras
    }
}
