//! Keeps secrets out of everything that is printed or written. The engine says what they are.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use armrepro_arm::{ArmError, Segment};
use armrepro_engine::{Change, Outcome, PropertyChange, RunError, SHORTEST_INSIDE_TEXT, Secrets};
use memchr::memmem;
use serde_json::{Map, Value as Json};

use crate::error::Error;
use crate::regex::regex;

/// What stands in a secret's place.
pub(crate) const MASKED: &str = "***";

/// Up to this many, searching for each spelling alone is faster than for all at once.
const FEW_SPELLINGS: usize = 16;

/// Finds a set of secrets: alone, inside longer text, and escaped as JSON or ARM would.
#[derive(Debug, Default)]
pub(crate) struct Mask {
    finder: Option<AhoCorasick>,
    /// One search for each spelling, if they are few. That rules a text out faster than `finder`.
    quick: Vec<memmem::Finder<'static>>,
    /// The length of the shortest spelling. Most keys and many values are shorter.
    shortest: usize,
}

impl Mask {
    /// A mask for `secrets`, or one that hides nothing if the user asked to see them.
    pub(crate) fn unless(show_secrets: bool, secrets: &Secrets) -> Mask {
        if show_secrets { Mask::default() } else { Mask::new(secrets) }
    }

    /// A mask that also serves for excerpts of `source`, where an escape such as `\u00e9` may hide a secret.
    pub(crate) fn for_source(secrets: &Secrets, source: &str) -> Mask {
        let (mask, mut all) = (Mask::new(secrets), secrets.clone());
        let is_escaped = |text: &&str| text.contains("\\u") || text.contains("\\/");
        let lines = source.lines().filter(is_escaped);
        let strings = lines.flat_map(|line| regex!(r#""(?:[^"\\]|\\.)*""#).find_iter(line));
        for typed in strings.map(|found| found.as_str()).filter(is_escaped) {
            if serde_json::from_str::<String>(typed).is_ok_and(|text| mask.text(&text) != text) {
                all.insert(&typed[1..typed.len() - 1]);
            }
        }
        Mask::new(&all)
    }

    pub(crate) fn new(secrets: &Secrets) -> Mask {
        let spellings: BTreeSet<String> = secrets.iter().flat_map(spellings).collect();
        let few = spellings.iter().filter(|_| spellings.len() <= FEW_SPELLINGS);
        let quick = few.map(|spelling| memmem::Finder::new(spelling).into_owned()).collect();
        let shortest = spellings.iter().map(String::len).min().unwrap_or_default();
        let finder = (!spellings.is_empty()).then(|| {
            // This kind is the quickest to build, and it is built for each run.
            let kind = Some(AhoCorasickKind::NoncontiguousNFA);
            let finder = AhoCorasick::builder().kind(kind).build(spellings);
            finder.expect("the limits on files and values keep secrets far below 2 GiB")
        });
        Mask { finder, quick, shortest }
    }

    /// The text with each secret replaced. Secrets that overlap become one mark.
    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(finder) = &self.finder else { return text.into() };
        let is_absent = |spelling: &memmem::Finder| spelling.find(text.as_bytes()).is_none();
        if text.len() < self.shortest || !self.quick.is_empty() && self.quick.iter().all(is_absent)
        {
            return text.into();
        }
        let mut hidden: Vec<Range<usize>> = Vec::new();
        for mut found in finder.find_overlapping_iter(text).map(|found| found.range()) {
            if found.len() >= SHORTEST_INSIDE_TEXT || stands_alone(text, &found) {
                while let Some(earlier) = hidden.pop_if(|earlier| earlier.end > found.start) {
                    found.start = found.start.min(earlier.start);
                }
                hidden.push(found);
            }
        }
        if hidden.is_empty() {
            return text.into();
        }
        let (mut masked, mut done) = (String::new(), 0);
        for range in hidden {
            masked.extend([&text[done..range.start], MASKED]);
            done = range.end;
        }
        (masked + &text[done..]).into()
    }

    /// Why a run gave no outcome, with the secrets that it had met masked.
    pub(crate) fn run_error(error: &RunError, show_secrets: bool) -> Error {
        let mut shown = Error::from(error);
        Mask::unless(show_secrets, &error.secrets).string(&mut shown.cause);
        shown
    }

    pub(crate) fn string(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = masked;
        }
    }

    /// Masks the strings, numbers and keys of a user's data.
    pub(crate) fn json(&self, json: &mut Json) {
        match json {
            _ if self.finder.is_none() => {}
            Json::String(text) => self.string(text),
            Json::Number(number) => {
                let digits = number.to_string();
                if digits.len() >= SHORTEST_INSIDE_TEXT && self.text(&digits) == MASKED {
                    *json = MASKED.into();
                }
            }
            Json::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Json::Object(members) => {
                members.values_mut().for_each(|value| self.json(value));
                if members.keys().any(|key| matches!(self.text(key), Cow::Owned(_))) {
                    *members = self.keys(std::mem::take(members));
                }
            }
            Json::Null | Json::Bool(_) => {}
        }
    }

    pub(crate) fn error(&self, error: &mut ArmError) {
        error.target.iter_mut().chain([&mut error.message]).for_each(|text| self.string(text));
        error.details.iter_mut().for_each(|detail| self.error(detail));
    }

    /// Masks all that an outcome serialises, and leaves its shape as it is.
    pub(crate) fn outcome(&self, outcome: &mut Outcome) {
        if self.finder.is_none() {
            return;
        }
        outcome.error.iter_mut().for_each(|error| self.error(error));
        let outputs = outcome.outputs.iter_mut().flat_map(Map::values_mut);
        outputs.filter_map(|output| output.get_mut("value")).for_each(|value| self.json(value));
        let changes = outcome.changes.iter_mut().flatten().chain(&mut outcome.potential_changes);
        changes.for_each(|change| self.change(change));
        for diagnostic in &mut outcome.diagnostics {
            diagnostic
                .target
                .iter_mut()
                .chain([&mut diagnostic.message])
                .for_each(|text| self.string(text));
        }
        for call in &mut outcome.calls {
            self.string(&mut call.path);
            let bodies =
                [&mut call.body, &mut call.response, &mut call.error].into_iter().flatten();
            bodies.chain(call.resources.iter_mut().flatten()).for_each(|json| self.json(json));
        }
    }

    pub(crate) fn change(&self, change: &mut Change) {
        change
            .unsupported_reason
            .iter_mut()
            .chain([&mut change.resource_id])
            .for_each(|text| self.string(text));
        change.before.iter_mut().chain(&mut change.after).for_each(|json| self.json(json));
        change.delta.iter_mut().flatten().for_each(|change| self.property_change(change));
    }

    fn property_change(&self, change: &mut PropertyChange) {
        let masked = |segment: &Segment| match segment {
            Segment::Key(key) => Segment::Key(self.text(key).into()),
            index => index.clone(),
        };
        change.path = change.path.iter().map(masked).collect();
        change.before.iter_mut().chain(&mut change.after).for_each(|json| self.json(json));
        change.children.iter_mut().for_each(|child| self.property_change(child));
    }

    /// Keys that become the same are numbered, so that no member is lost.
    fn keys(&self, members: Map<String, Json>) -> Map<String, Json> {
        let mut masked = Map::new();
        for (key, value) in members {
            let mut key = self.text(&key).into_owned();
            if masked.contains_key(&key) {
                key = format!("{key} ({})", masked.len() + 1);
            }
            masked.insert(key, value);
        }
        masked
    }
}

/// The secret as it is, as an ARM string literal has it, and each inside one or two JSON strings.
fn spellings(secret: &str) -> impl Iterator<Item = String> {
    let escaped = |text: &String| {
        let quoted = Json::from(text.as_str()).to_string();
        Some(quoted[1..quoted.len() - 1].to_owned())
    };
    let plain = [secret.to_owned(), secret.replace('\'', "''")];
    plain.into_iter().flat_map(move |text| std::iter::successors(Some(text), escaped).take(3))
}

/// Whether `range` is all of the text, or all that stands between two quotes.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], text[range.end..].trim_start_matches('\\'));
    range.len() == text.len()
        || ['\'', '"'].into_iter().any(|quote| before.ends_with(quote) && after.starts_with(quote))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(secrets: &[&str], mut json: Json, expected: Json) {
        let mut known = Secrets::default();
        secrets.iter().for_each(|secret| known.insert(secret));
        Mask::new(&known).json(&mut json);
        assert_eq!(json, expected);
    }

    #[test]
    fn masks_inside_text_and_keys() {
        check(&["hunter2"], json!({"hunter2": ["a=hunter2;"]}), json!({"***": ["a=***;"]}));
        check(&["aaaa", "bbbb"], json!({"aaaa": 1, "bbbb": 2}), json!({"***": 1, "*** (2)": 2}));
        check(&["4711"], json!([4711, 47110]), json!(["***", 47110]));
    }

    #[test]
    fn leaves_no_part_of_overlapping_secrets() {
        check(&["abcdef", "defghi", "bcde"], json!("-abcdefghi-"), json!("-***-"));
    }

    #[test]
    fn masks_escaped_spellings() {
        let once = json!({"p": "a\"b\\c\n'"}).to_string();
        let twice = json!(once).to_string();
        let masked = json!([r#"{"p":"***"}"#, r#""{\"p\":\"***\"}""#]);
        check(&["a\"b\\c\n'"], json!([once, twice]), masked);
        check(&["it's me"], json!("[f('it''s me')]"), json!("[f('***')]"));
    }

    #[test]
    fn masks_a_short_secret_only_where_it_stands_alone() {
        let texts = json!(["1", "the value '1'", "2021-01-01", ""]);
        check(&["1", ""], texts, json!(["***", "the value '***'", "2021-01-01", ""]));
    }
}
