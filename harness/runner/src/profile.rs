//! Profiles: which defects held on which day.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use armrepro_arm::{DefectInfo, DefectSet};
use armrepro_engine::engine_defects;
use armrepro_mocks::{builtin_rule_names, without_rule};
use jiff::civil::Date;

use crate::error::{Error, Result, unknown};

/// A day in ARM's history, or one of the two profiles that have a name. They sort by time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Era {
    /// A day, and its name as it was written: `2024-05` or `2024-05-28`.
    Day(Date, String),
    /// The defects that are not yet fixed.
    Current,
    /// No defects.
    Ideal,
}

impl From<Date> for Era {
    fn from(day: Date) -> Era {
        Era::Day(day, day.to_string())
    }
}

impl FromStr for Era {
    type Err = String;

    fn from_str(name: &str) -> Result<Era, String> {
        match name {
            "current" => Ok(Era::Current),
            "ideal" => Ok(Era::Ideal),
            _ => parse_day(name).map(|day| Era::Day(day, name.into())).map_err(|_| {
                format!("'{name}' is not a profile: give current, ideal, YYYY-MM or YYYY-MM-DD")
            }),
        }
    }
}

impl fmt::Display for Era {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Era::Day(_, name) => name,
            Era::Current => "current",
            Era::Ideal => "ideal",
        })
    }
}

/// Reads `2024-05-28`, or `2024-05` for that month's first day.
pub(crate) fn parse_day(text: &str) -> Result<Date, String> {
    let day = match text.len() {
        7 => format!("{text}-01").parse().ok(),
        10 => text.parse().ok(),
        _ => None,
    };
    day.ok_or_else(|| format!("'{text}' is not a date: give YYYY-MM or YYYY-MM-DD"))
}

/// Defects switched on or off by hand.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub(crate) struct Switches {
    /// Switch a defect on
    #[arg(long, value_name = "NAME")]
    pub(crate) with: Vec<String>,
    /// Switch a defect or a rule off
    #[arg(long, value_name = "NAME")]
    pub(crate) without: Vec<String>,
}

impl Switches {
    /// Refuses a name that is not among `known`, and one that is switched both ways.
    pub(crate) fn check<'a>(&self, known: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        for name in self.with.iter().chain(&self.without) {
            if !known.clone().any(|other| other == name) {
                let rules =
                    if self.with.contains(name) { Vec::new() } else { builtin_rule_names() };
                if !rules.contains(&name.as_str()) {
                    let known = known.map(|name| -> &str { name }).chain(rules);
                    return Err(Error::new(unknown("defect", name, known)));
                }
            }
            if self.with.contains(name) && self.without.contains(name) {
                return Err(Error::new(format!("'{name}' is given to both --with and --without")));
            }
        }
        Ok(())
    }
}

/// A choice of defects. Its name is that of its era.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Profile {
    pub(crate) era: Era,
    pub(crate) switches: Switches,
}

impl From<Era> for Profile {
    fn from(era: Era) -> Profile {
        Profile { era, switches: Switches::default() }
    }
}

/// The defects that a run knows: the built-in ones, and those of its own mocks files.
#[derive(Clone, Debug)]
pub(crate) struct Defects {
    own: Vec<DefectInfo>,
    /// The names of the rules that those files declare, which `--without` takes too.
    rules: Vec<String>,
}

impl Defects {
    /// The built-in defects and `own`. Of two with one name, the earlier in `own` counts.
    pub(crate) fn new(own: impl IntoIterator<Item = DefectInfo>) -> Defects {
        let mut seen = BTreeSet::new();
        let own = own.into_iter().filter(|defect| seen.insert(defect.name.clone())).collect();
        Defects { own, rules: Vec::new() }
    }

    pub(crate) fn with_rules(self, rules: impl Iterator<Item = String>) -> Defects {
        Defects { rules: rules.collect(), ..self }
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &str> + Clone {
        self.rules.iter().map(String::as_str)
    }

    /// What the command line can switch, beside the built-in rules.
    pub(crate) fn switch_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names().chain(self.rules())
    }

    /// Every defect, the built-in ones first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &DefectInfo> + Clone {
        static BUILT_IN: std::sync::LazyLock<Vec<DefectInfo>> = std::sync::LazyLock::new(|| {
            engine_defects().into_iter().chain(armrepro_mocks::builtin_defects()).collect()
        });
        let replaced = |defect: &DefectInfo| self.own.iter().any(|own| own.name == defect.name);
        BUILT_IN.iter().filter(move |defect| !replaced(defect)).chain(&self.own)
    }

    /// The defects that the run's own mocks files declare.
    pub(crate) fn own(&self) -> &[DefectInfo] {
        &self.own
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|defect| defect.name.as_str())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&DefectInfo> {
        self.iter().find(|defect| defect.name == name)
    }

    /// The defects that are on under `profile`.
    pub(crate) fn active(&self, profile: &Profile) -> DefectSet {
        let Switches { with, without } = &profile.switches;
        let on = |defect: &&DefectInfo| {
            (holds(defect, &profile.era) || with.contains(&defect.name))
                && !without.contains(&defect.name)
        };
        let rules =
            without.iter().filter(|name| self.get(name).is_none()).map(|it| without_rule(it));
        self.iter().filter(on).map(|defect| defect.name.clone()).chain(rules).collect()
    }

    /// The first day of each stretch of time between two changes, and the last day before them all.
    pub(crate) fn turning_points(&self) -> Vec<Date> {
        let dates = self.iter().flat_map(|defect| [day(&defect.since), day(&defect.until)]);
        let dates: BTreeSet<Date> = dates.flatten().collect();
        let oldest = dates.first().and_then(|first| first.yesterday().ok());
        oldest.into_iter().chain(dates).collect()
    }

    /// One era for each distinct set that has held, oldest first, then `current` and `ideal`.
    pub(crate) fn matrix(&self) -> Vec<Era> {
        let mut seen = BTreeSet::new();
        let days = self.turning_points().into_iter().map(Era::from);
        days.filter(|era| seen.insert(self.iter().map(|d| holds(d, era)).collect::<Vec<_>>()))
            .chain([Era::Current, Era::Ideal])
            .collect()
    }
}

fn holds(defect: &DefectInfo, era: &Era) -> bool {
    match era {
        Era::Day(today, _) => {
            day(&defect.since).is_none_or(|since| since <= *today)
                && day(&defect.until).is_none_or(|until| *today < until)
        }
        Era::Current => defect.until.is_none(),
        Era::Ideal => false,
    }
}

/// A defect's date, which was checked when its file was read.
fn day(text: &Option<String>) -> Option<Date> {
    parse_day(text.as_deref()?).ok()
}
