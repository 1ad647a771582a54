//! Numbers and texts that are checked as they are read.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::merge::Object;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
#[schemars(inline, extend("enum" = [1, 2]))]
pub(crate) struct Version;

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(version: u64) -> Result<Version, String> {
        match version {
            1 | 2 => Ok(Version),
            _ => Err(format!("this armrepro reads versions 1 and 2 of the format, not {version}")),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0))]
pub(crate) struct Seconds(pub(crate) f64);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Seconds, String> {
        const YEAR: f64 = 365.0 * 86_400.0;
        if (0.0..=YEAR).contains(&seconds) {
            return Ok(Seconds(seconds));
        }
        Err(format!("a time must be from 0 to {YEAR} seconds (a year)"))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "i64")]
#[schemars(inline, extend("minimum" = 200, "maximum" = 599))]
pub(crate) struct Status(pub(crate) u16);

impl TryFrom<i64> for Status {
    type Error = String;

    fn try_from(status: i64) -> Result<Status, String> {
        match status {
            200..=599 => Ok(Status(status as u16)),
            _ => Err(format!("{status} is not an HTTP status: give one from 200 to 599")),
        }
    }
}

/// A day, as `2024-05-28`. `2024-05` is the month's first day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[0-9]{4}-[0-9]{2}(-[0-9]{2})?$"))]
pub(crate) struct Day(#[schemars(with = "String")] pub(crate) Date);

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Day, String> {
        let full = if text.len() == "YYYY-MM".len() { format!("{text}-01") } else { text.clone() };
        let date = full.parse::<Date>().ok().filter(|date| date.to_string() == full);
        date.map(Day).ok_or_else(|| format!("'{text}' is not a date: write YYYY-MM-DD or YYYY-MM"))
    }
}

/// An error as ARM shapes it: `code`, `message`, and perhaps `target` and `details`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Object")]
pub(crate) struct ErrorBody(pub(crate) Object);

impl TryFrom<Object> for ErrorBody {
    type Error = &'static str;

    fn try_from(error: Object) -> Result<ErrorBody, &'static str> {
        if ["code", "message"]
            .iter()
            .any(|key| error.get(*key).is_some_and(|text| text.is_string()))
        {
            return Ok(ErrorBody(error));
        }
        Err("an error needs a `code` or a `message` at its top level")
    }
}
