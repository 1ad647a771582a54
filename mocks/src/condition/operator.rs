//! The operators of a condition: Azure Policy's, and `regex`, `notRegex` and `is`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use armrepro_arm::name::{fold, member, same, strip_prefix};
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::env::{Truth, Undecided};
use super::functions::Operand;
use crate::pattern::wildcard_match;

/// An operator with its right-hand side.
#[derive(Clone, Debug)]
pub(super) struct OperatorTest {
    name: &'static str,
    operator: Operator,
    is_negated: bool,
    pub(super) operand: Operand,
    regex: Option<LazyRegex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equals,
    In,
    Like,
    Match,
    MatchInsensitively,
    Contains,
    ContainsKey,
    Regex,
    Exists,
    Is,
    /// The orders that pass.
    Order(Ordering, Ordering),
}

/// Each operator, and whether it has a form that starts with `not`.
const OPERATORS: [(&str, Operator, bool); 14] = [
    ("Equals", Operator::Equals, true),
    ("In", Operator::In, true),
    ("Like", Operator::Like, true),
    ("Match", Operator::Match, true),
    ("MatchInsensitively", Operator::MatchInsensitively, true),
    ("Contains", Operator::Contains, true),
    ("ContainsKey", Operator::ContainsKey, true),
    ("Regex", Operator::Regex, true),
    ("Exists", Operator::Exists, false),
    ("Is", Operator::Is, false),
    ("Less", Operator::Order(Ordering::Less, Ordering::Less), false),
    ("LessOrEquals", Operator::Order(Ordering::Less, Ordering::Equal), false),
    ("Greater", Operator::Order(Ordering::Greater, Ordering::Greater), false),
    ("GreaterOrEquals", Operator::Order(Ordering::Greater, Ordering::Equal), false),
];

const KINDS: [&str; 5] = ["object", "array", "string", "number", "bool"];

impl OperatorTest {
    pub(super) fn parse(key: &str, json: &Json) -> Result<OperatorTest, String> {
        let negated = strip_prefix(key, "not");
        let fits = |(name, _, can_negate): &(&str, Operator, bool)| {
            same(name, negated.unwrap_or(key)) && (*can_negate || negated.is_none())
        };
        let (name, operator, _) = OPERATORS.into_iter().find(fits).ok_or_else(|| {
            format!(
                "'{key}' is not an operator: there are equals, in, like, match, \
                 matchInsensitively, contains, containsKey and regex, each also with `not` before \
                 it, and exists, is, less, lessOrEquals, greater and greaterOrEquals"
            )
        })?;
        let (operand, regex) = match (operator, json) {
            (Operator::Regex, Json::String(text)) => {
                (Operand::Fixed(json.clone()), Some(text.clone().into()))
            }
            (Operator::Regex, _) => return Err(format!("`{key}` takes a string")),
            (Operator::Is, _) if !KINDS.iter().any(|kind| json == kind) => {
                return Err(format!("`is` takes one of {}", KINDS.join(", ")));
            }
            _ => (Operand::parse(json)?, None),
        };
        if operator == Operator::In && matches!(&operand, Operand::Fixed(it) if !it.is_array()) {
            return Err(format!("`{key}` takes a list"));
        }
        Ok(OperatorTest { name, operator, is_negated: negated.is_some(), operand, regex })
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.regex.iter().try_for_each(LazyRegex::check)?;
        self.operand.check()
    }

    /// The operator's name as a policy violation gives it, such as `NotIn`.
    pub(super) fn name(&self) -> String {
        format!("{}{}", if self.is_negated { "Not" } else { "" }, self.name)
    }

    /// Whether the result depends on the parts of an array or an object.
    pub(super) fn looks_inside(&self) -> bool {
        !matches!(self.operator, Operator::Exists | Operator::Is)
    }

    pub(super) fn passes(&self, value: Option<&Json>, operand: &Json) -> Truth {
        // As in Azure Policy, what is absent equals the empty string.
        let equals = |other: &Json| match value {
            Some(value) => loosely_equal(value, other),
            None => other.is_null() || other == "",
        };
        let passes = match (self.operator, value) {
            (Operator::Equals, _) => equals(operand),
            (Operator::In, _) => {
                let not_a_list = || Undecided::Unsupported("`in` is not given a list".into());
                operand.as_array().ok_or_else(not_a_list)?.iter().any(equals)
            }
            (Operator::Exists, _) => value.is_some() == same(&text_of(operand), "true"),
            (_, None) => false,
            (Operator::Like, Some(value)) => {
                wildcard_match(&fold(&text_of(operand)), &fold(&text_of(value)))
            }
            (Operator::Match, Some(value)) => fits(&text_of(operand), &text_of(value)),
            (Operator::MatchInsensitively, Some(value)) => {
                fits(&fold(&text_of(operand)), &fold(&text_of(value)))
            }
            (Operator::Contains, Some(Json::Array(items))) => {
                items.iter().any(|item| loosely_equal(item, operand))
            }
            (Operator::Contains, Some(value)) => {
                fold(&text_of(value)).contains(&fold(&text_of(operand)))
            }
            (Operator::ContainsKey, Some(value)) => member(value, &text_of(operand)).is_some(),
            (Operator::Regex, Some(value)) => {
                self.regex.as_ref().map_or(Ok(false), |regex| regex.is_match(&text_of(value)))?
            }
            (Operator::Is, Some(value)) => operand == kind_of(value),
            (Operator::Order(one, other), Some(value)) => {
                [one, other].contains(&order(value, operand)?)
            }
        };
        Ok(passes != self.is_negated)
    }
}

/// A regular expression. It is compiled when it is first needed.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline, with = "String")]
pub(crate) struct LazyRegex {
    text: String,
    compiled: OnceLock<Result<Regex, String>>,
}

impl From<String> for LazyRegex {
    fn from(text: String) -> LazyRegex {
        LazyRegex { text, compiled: OnceLock::new() }
    }
}

impl LazyRegex {
    pub(crate) fn check(&self) -> Result<(), String> {
        self.compiled().map(drop)
    }

    pub(crate) fn is_match(&self, text: &str) -> Truth {
        Ok(self.compiled().map_err(Undecided::Unsupported)?.is_match(text))
    }

    fn compiled(&self) -> Result<&Regex, String> {
        let compile = || {
            let invalid = |error| format!("'{}' is not a regular expression: {error}", self.text);
            Regex::new(&self.text).map_err(invalid)
        };
        self.compiled.get_or_init(compile).as_ref().map_err(String::clone)
    }
}

/// A string as it is, nothing for null, and any other value as JSON.
pub(crate) fn text_of(json: &Json) -> Cow<'_, str> {
    match json {
        Json::String(text) => text.into(),
        Json::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// Equality that ignores letter case, and takes `"1"` for `1` and `"true"` for `true`.
pub(crate) fn loosely_equal(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::String(left), Json::String(right)) => same(left, right),
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| loosely_equal(a, b))
        }
        (Json::Object(members), Json::Object(others)) => {
            let is_shared = |(key, own): (&String, _)| {
                member(right, key).is_some_and(|other| loosely_equal(own, other))
            };
            members.len() == others.len() && members.iter().all(is_shared)
        }
        _ => match number(left).zip(number(right)) {
            Some((left, right)) => left == right,
            None => same(&text_of(left), &text_of(right)),
        },
    }
}

fn number(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.trim().parse().ok())
}

fn order(left: &Json, right: &Json) -> Result<Ordering, Undecided> {
    let order = match (left, right) {
        (Json::String(left), Json::String(right)) => Some(fold(left).cmp(&fold(right))),
        _ => number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right)),
    };
    order.ok_or_else(|| {
        Undecided::Unsupported(format!("a {} is compared with a {}", kind_of(left), kind_of(right)))
    })
}

fn kind_of(json: &Json) -> &'static str {
    match json {
        Json::Object(_) => "object",
        Json::Array(_) => "array",
        Json::String(_) => "string",
        Json::Number(_) => "number",
        Json::Bool(_) => "bool",
        Json::Null => "null",
    }
}

/// `match`: `#` is a digit, `?` a letter and `.` any character.
fn fits(pattern: &str, text: &str) -> bool {
    let fits = |(wanted, letter): (char, char)| match wanted {
        '#' => letter.is_ascii_digit(),
        '?' => letter.is_alphabetic(),
        _ => wanted == '.' || wanted == letter,
    };
    pattern.chars().count() == text.chars().count() && pattern.chars().zip(text.chars()).all(fits)
}
