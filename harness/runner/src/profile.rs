//! Profiles: which defects held on which day.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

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

// Defects switched on or off by hand.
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

/// The built-in defects that a version 1 case does not know, so that it keeps its matrix and its
/// verdicts. Every defect that is added belongs here.
const SINCE_VERSION_2: [&str; 6] = [
    "batch-size-limited",
    "empty-loop-evaluated",
    "false-twin-counted",
    "false-twin-wins",
    "null-not-allowed",
    "parent-name-unchecked",
];

impl Profile {
    /// The profile under which a version 2 case has the defects that version 1 has in `era`.
    pub(crate) fn as_in_version_1(era: Era) -> Profile {
        // Only what holds is switched off, since a profile with any switch is not held to a snapshot.
        let holds = |name: &&str| BUILT_IN.spans[BUILT_IN.by_name[*name]].holds(&era);
        let without = SINCE_VERSION_2.into_iter().filter(holds).map(String::from).collect();
        Profile { era, switches: Switches { without, ..Switches::default() } }
    }
}

/// The defects that a run knows: the built-in ones, and those of its own mocks files.
///
/// Cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Defects {
    own: Arc<Declared>,
    /// The names of the rules that those files declare, which `--without` takes too.
    rules: Arc<[String]>,
    /// The names of the built-in defects that the run does not know.
    hidden: &'static [&'static str],
}

/// Defects with their dates read, and an index of their names.
#[derive(Debug, Default)]
struct Declared {
    all: Vec<DefectInfo>,
    spans: Vec<Span>,
    by_name: HashMap<String, usize>,
}

/// The days on which something held: from `since`, up to the day before `until`.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    since: Option<Date>,
    until: Option<Date>,
}

static BUILT_IN: LazyLock<Declared> = LazyLock::new(|| {
    engine_defects().into_iter().chain(armrepro_mocks::builtin_defects()).collect()
});

impl Defects {
    /// The built-in defects and `own`. Of two with one name, the earlier in `own` counts.
    pub(crate) fn new(own: impl IntoIterator<Item = DefectInfo>) -> Defects {
        Defects { own: Arc::new(own.into_iter().collect()), rules: Arc::default(), hidden: &[] }
    }

    /// The built-in defects alone.
    pub(crate) fn built_in() -> &'static Defects {
        static ALONE: LazyLock<Defects> = LazyLock::new(|| Defects::new([]));
        &ALONE
    }

    pub(crate) fn of_version_1(self) -> Defects {
        Defects { hidden: &SINCE_VERSION_2, ..self }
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
        self.dated().map(|(defect, _)| defect)
    }

    /// The defects that the run's own mocks files declare.
    pub(crate) fn own(&self) -> &[DefectInfo] {
        &self.own.all
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|defect| defect.name.as_str())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&DefectInfo> {
        self.find(name).map(|(defect, _)| defect)
    }

    /// The defects that are on under `profile`.
    pub(crate) fn active(&self, profile: &Profile) -> DefectSet {
        let Switches { with, without } = &profile.switches;
        let on = |(defect, span): &(&DefectInfo, &Span)| {
            (span.holds(&profile.era) || with.contains(&defect.name))
                && !without.contains(&defect.name)
        };
        let rules =
            without.iter().filter(|name| self.get(name).is_none()).map(|it| without_rule(it));
        self.dated().filter(on).map(|(defect, _)| defect.name.clone()).chain(rules).collect()
    }

    /// One era for each distinct set that has held, oldest first, then `current` and `ideal`.
    pub(crate) fn matrix(&self) -> Vec<Era> {
        // How many of the defects that hold began on each day, and what each day does to that.
        let mut began = BTreeMap::<Option<Date>, isize>::new();
        let mut changes = BTreeMap::<Date, Vec<(Option<Date>, isize)>>::new();
        for (_, span @ &Span { since, until }) in self.dated() {
            let count = isize::from(!span.is_empty());
            match since {
                Some(day) => changes.entry(day).or_default().push((since, count)),
                None => *began.entry(None).or_default() += 1,
            }
            if let Some(day) = until {
                changes.entry(day).or_default().push((since, -count));
            }
        }
        let oldest = changes.keys().next().and_then(|first| first.yesterday().ok());
        changes.extend(oldest.map(|day| (day, Vec::new())));

        let (mut holding, mut seen) = (began.values().sum::<isize>(), BTreeSet::new());
        let mut eras = Vec::new();
        for (day, changes) in changes {
            for (since, count) in changes {
                holding += count;
                *began.entry(since).or_default() += count;
                if began[&since] == 0 {
                    began.remove(&since);
                }
            }
            // Of two sets whose newest defects began together, the later is a part of the earlier.
            if seen.insert((began.keys().next_back().copied(), holding)) {
                eras.push(Era::from(day));
            }
        }
        eras.into_iter().chain([Era::Current, Era::Ideal]).collect()
    }

    /// For each list of names, the latest era in which it is the first whose defects all hold.
    ///
    /// The eras are those of the matrix, but for `ideal`.
    pub(crate) fn latest_eras<'a>(
        &self,
        lists: impl IntoIterator<Item = &'a [String]>,
    ) -> Vec<Option<Era>> {
        let mut free = BTreeSet::from_iter(self.matrix());
        let latest = |names: &[String]| {
            let mut spans = names.iter().map(|name| self.find(name).map(|(_, span)| *span));
            let span = spans.try_fold(Span::default(), |all, span| Some(all.overlap(span?)))?;
            let first = Era::Day(span.since.unwrap_or(Date::MIN), String::new());
            let taken = free.range(first..).take_while(|era| span.holds(era)).cloned();
            let mut taken = Vec::from_iter(taken);
            taken.iter().for_each(|era| drop(free.take(era)));
            taken.pop()
        };
        lists.into_iter().map(latest).collect()
    }

    fn dated(&self) -> impl Iterator<Item = (&DefectInfo, &Span)> + Clone {
        let built_in = BUILT_IN.all.iter().zip(&BUILT_IN.spans);
        let built_in = built_in.filter(|(defect, _)| {
            !self.own.by_name.contains_key(&defect.name) && !self.hides(&defect.name)
        });
        built_in.chain(self.own.all.iter().zip(&self.own.spans))
    }

    fn find(&self, name: &str) -> Option<(&DefectInfo, &Span)> {
        let built_in = (!self.hides(name)).then_some(&*BUILT_IN);
        [Some(&*self.own), built_in].into_iter().flatten().find_map(|declared| {
            declared.by_name.get(name).map(|&at| (&declared.all[at], &declared.spans[at]))
        })
    }

    fn hides(&self, name: &str) -> bool {
        self.hidden.contains(&name)
    }
}

impl FromIterator<DefectInfo> for Declared {
    fn from_iter<I: IntoIterator<Item = DefectInfo>>(defects: I) -> Declared {
        // The dates were checked when their file was read.
        let day = |text: &Option<String>| parse_day(text.as_deref()?).ok();
        let mut declared = Declared::default();
        for defect in defects {
            if !declared.by_name.contains_key(&defect.name) {
                declared.by_name.insert(defect.name.clone(), declared.all.len());
                declared.spans.push(Span { since: day(&defect.since), until: day(&defect.until) });
                declared.all.push(defect);
            }
        }
        declared
    }
}

impl Span {
    fn holds(&self, era: &Era) -> bool {
        match era {
            Era::Day(today, _) => {
                self.since.is_none_or(|since| since <= *today)
                    && self.until.is_none_or(|until| *today < until)
            }
            Era::Current => self.until.is_none(),
            Era::Ideal => false,
        }
    }

    fn is_empty(&self) -> bool {
        self.since.zip(self.until).is_some_and(|(since, until)| until <= since)
    }

    fn overlap(self, other: Span) -> Span {
        let until = self.until.into_iter().chain(other.until).min();
        Span { since: self.since.max(other.since), until }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three defects, with each choice of their dates among four months and none.
    fn every_history() -> impl Iterator<Item = Defects> {
        let month = |digit: usize| (digit > 0).then(|| format!("2001-0{digit}"));
        (0..5_usize.pow(6)).step_by(37).map(move |number| {
            Defects::new(["a", "b", "c"].into_iter().zip([1, 25, 625]).map(|(name, unit)| {
                let (since, until) = (month(number / unit % 5), month(number / unit / 5 % 5));
                DefectInfo { name: name.into(), since, until, ..BUILT_IN.all[0].clone() }
            }))
        })
    }

    #[test]
    fn the_matrix_has_the_first_day_of_each_set() {
        for defects in every_history() {
            let days = defects.dated().flat_map(|(_, span)| [span.since, span.until]).flatten();
            let mut days = BTreeSet::from_iter(days);
            days.insert(days.first().unwrap().yesterday().unwrap());
            let mut seen = BTreeSet::new();
            let eras = days.into_iter().map(Era::from);
            let eras = eras.filter(|era| seen.insert(defects.active(&era.clone().into())));
            assert_eq!(defects.matrix(), Vec::from_iter(eras.chain([Era::Current, Era::Ideal])));
        }
    }

    #[test]
    fn a_list_gets_the_latest_era_that_no_earlier_list_has() {
        let lists: [&[&str]; 5] = [&["a", "b"], &["c"], &["unknown"], &["a"], &[]];
        let lists = lists.map(|names| Vec::from_iter(names.iter().map(ToString::to_string)));
        for defects in every_history() {
            let mut expected = vec![None; lists.len()];
            for era in defects.matrix().into_iter().filter(|era| *era != Era::Ideal) {
                let active = defects.active(&era.clone().into());
                let first = lists.iter().position(|it| it.iter().all(|name| active.contains(name)));
                expected[first.unwrap()] = Some(era);
            }
            assert_eq!(defects.latest_eras(lists.iter().map(Vec::as_slice)), expected);
        }
    }
}
