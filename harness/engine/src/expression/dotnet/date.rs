//! Dates and durations, as .NET reads them in the invariant culture.

use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const UNIX_EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// A time of day in the years 1 to 9999.
#[derive(Clone, Copy)]
pub(in crate::expression) struct Moment {
    pub(super) local: DateTime,
    /// Minutes ahead of UTC. The clock's own time has none, and some formats then write `Z`.
    pub(super) offset: Option<i32>,
}

impl Moment {
    pub(in crate::expression) fn utc(timestamp: Timestamp) -> Moment {
        Moment { local: Offset::UTC.to_datetime(timestamp), offset: None }
    }

    pub(in crate::expression) fn from_unix_seconds(seconds: i64) -> Option<Moment> {
        Moment { local: UNIX_EPOCH, offset: Some(0) }.plus(SignedDuration::from_secs(seconds))
    }

    pub(in crate::expression) fn unix_seconds(&self) -> i64 {
        let since = self.local.duration_since(UNIX_EPOCH);
        since.as_secs()
            - i64::from(since.subsec_nanos() < 0)
            - 60 * i64::from(self.offset.unwrap_or(0))
    }

    pub(in crate::expression) fn plus(self, duration: SignedDuration) -> Option<Moment> {
        let local = self.local.checked_add(duration).ok().filter(|local| local.year() >= 1)?;
        Some(Moment { local, ..self })
    }
}

/// Reads a date in ISO, American or English order, with an optional time and offset.
pub(in crate::expression) fn parse(text: &str) -> Option<Moment> {
    if let Ok(local) = DateTime::strptime("%Y%m%dT%H%M%SZ", text)
        && text.len() == "yyyymmddThhmmssZ".len()
    {
        return Some(Moment { local, offset: Some(0) }).filter(|_| local.year() >= 1);
    }
    let mut fields = DateFields::default();
    let mut rest = text;
    while !rest.is_empty() {
        rest = fields.read(rest)?;
    }
    fields.moment()
}

/// The parts of a date, in the order that they are found.
#[derive(Default)]
struct DateFields<'a> {
    /// The numbers of the date.
    numbers: Vec<&'a str>,
    month: Option<i8>,
    /// Hours, minutes and seconds.
    clock: Vec<i8>,
    nanoseconds: i32,
    afternoon: Option<bool>,
    offset: Option<i32>,
}

impl<'a> DateFields<'a> {
    /// Reads one part, and gives what follows it.
    fn read(&mut self, text: &'a str) -> Option<&'a str> {
        match (digits(text), span(text, |next| next.is_ascii_alphabetic())) {
            (("", _), ("", _)) if !self.clock.is_empty() && text.starts_with(['+', '-']) => {
                self.read_offset(text)
            }
            (("", _), ("", _)) => text.strip_prefix([' ', '\t', ',', '-', '/', '.']),
            (("", _), (word, rest)) => self.read_word(word).map(|()| rest),
            ((_, rest), _) if rest.starts_with(':') && self.clock.is_empty() => {
                self.read_clock(text)
            }
            ((number, rest), _) => {
                self.numbers.push(number);
                Some(rest)
            }
        }
    }

    fn read_word(&mut self, word: &str) -> Option<()> {
        let is =
            |name: &&str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
        match &*word.to_ascii_uppercase() {
            "T" => {}
            "Z" | "GMT" => self.offset = Some(0),
            half @ ("AM" | "PM") => self.afternoon = Some(half == "PM"),
            _ if WEEKDAYS.iter().any(is) => {}
            _ => self.month = Some(MONTHS.iter().position(is)? as i8 + 1),
        }
        Some(())
    }

    fn read_clock(&mut self, text: &'a str) -> Option<&'a str> {
        let (clock, rest) = span(text, |next| next.is_ascii_digit() || next == ':');
        self.clock = clock.split(':').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let Some(rest) = rest.strip_prefix('.') else { return Some(rest) };
        let (fraction, rest) = digits(rest);
        self.nanoseconds = nanoseconds(fraction)?;
        Some(rest)
    }

    fn read_offset(&mut self, text: &'a str) -> Option<&'a str> {
        let (offset, rest) = span(&text[1..], |next| next.is_ascii_digit() || next == ':');
        let unseparated =
            || if offset.len() > 2 { offset.split_at(offset.len() - 2) } else { (offset, "0") };
        let (hours, minutes) = offset.split_once(':').unwrap_or_else(unseparated);
        let minutes =
            i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
        self.offset = Some(if text.starts_with('-') { -minutes } else { minutes });
        (minutes <= 14 * 60).then_some(rest)
    }

    fn moment(&self) -> Option<Moment> {
        let small = |number: &str| number.parse::<i8>().ok();
        let (year, month, day) = match (&self.numbers[..], self.month) {
            (&[year, month, day], None) if year.len() > 2 => (year, small(month)?, day),
            (&[month, day, year], None) => (year, small(month)?, day),
            (&[year, month], None) | (&[month, year], None) if year.len() > 2 => {
                (year, small(month)?, "1")
            }
            (&[year, day], Some(month)) if year.len() > 2 => (year, month, day),
            (&[day, year], Some(month)) => (year, month, day),
            (&[year], Some(month)) if year.len() > 2 => (year, month, "1"),
            _ => return None,
        };
        let year = match (year.parse::<i16>().ok()?, year.len()) {
            (short @ 0..50, 1..=2) => 2000 + short,
            (short, 1..=2) => 1900 + short,
            (full, _) => Some(full).filter(|&full| full >= 1)?,
        };
        let (hour, minute, second) = match self.clock[..] {
            [] => (0, 0, 0),
            [hour, minute] => (hour, minute, 0),
            [hour, minute, second] => (hour, minute, second),
            _ => return None,
        };
        let hour = match (self.afternoon, hour) {
            (Some(true), 0..12) => hour + 12,
            (Some(false), 12) => 0,
            _ => hour,
        };
        let local =
            DateTime::new(year, month, small(day)?, hour, minute, second, self.nanoseconds).ok()?;
        Some(Moment { local, offset: self.offset.or(Some(0)) })
    }
}

/// Reads an XML Schema duration. A year has 365 days, and so have twelve months; other months have 30.
pub(in crate::expression) fn parse_duration(text: &str) -> Option<SignedDuration> {
    let text = text.trim();
    let body =
        text.strip_prefix('-').unwrap_or(text).strip_prefix('P').filter(|body| !body.is_empty())?;
    let (calendar, clock) = body.split_once('T').unwrap_or((body, "0S"));
    let (clock, fraction) = match clock.split_once('.') {
        Some((whole, fraction)) => (format!("{whole}S"), nanoseconds(fraction.strip_suffix('S')?)?),
        None => (Some(clock).filter(|clock| !clock.is_empty())?.into(), 0),
    };
    let [years, months, days] = amounts(calendar, ['Y', 'M', 'D'])?;
    let [hours, minutes, seconds] = amounts(&clock, ['H', 'M', 'S'])?;
    let days = (years + months / 12) * 365 + months % 12 * 30 + days;
    let duration =
        SignedDuration::new(((days * 24 + hours) * 60 + minutes) * 60 + seconds, fraction);
    Some(if text.starts_with('-') { -duration } else { duration })
}

/// The number before each unit, where the units come in this order and any may be missing.
fn amounts(mut text: &str, units: [char; 3]) -> Option<[i64; 3]> {
    let mut amounts = [0; 3];
    for (amount, unit) in amounts.iter_mut().zip(units) {
        let (number, rest) = digits(text);
        if let Some(rest) = rest.strip_prefix(unit) {
            (*amount, text) = (number.parse::<i32>().ok()?.into(), rest);
        }
    }
    text.is_empty().then_some(amounts)
}

/// The digits after a decimal point, to .NET's seven places.
fn nanoseconds(fraction: &str) -> Option<i32> {
    let is_number = !fraction.is_empty() && digits(fraction).1.is_empty();
    format!("{fraction:0<7.7}00").parse().ok().filter(|_| is_number)
}

fn digits(text: &str) -> (&str, &str) {
    span(text, |next| next.is_ascii_digit())
}

fn span(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|next| !keep(next)).unwrap_or(text.len()))
}
