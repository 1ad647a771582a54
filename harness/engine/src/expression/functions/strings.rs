//! Strings. Lengths and indexes count UTF-16 code units.

use armrepro_arm::name::fold;

use super::signature::{Invocation, Rest};
use super::{Builtin, eager};
use crate::expression::dotnet::collation::Folded;
use crate::expression::dotnet::{self, LONGEST_STRING, composite, utf16};
use crate::expression::error::misuse;
use crate::expression::evaluator::MEMBER_COST;
use crate::expression::{Error, Result, Value};
use crate::limits::check_size;

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("endsWith", ends_with),
    eager!("format", format),
    eager!("join", join),
    eager!("like", like),
    eager!("padLeft", pad_left),
    eager!("replace", replace),
    eager!("split", split),
    eager!("startsWith", starts_with),
    eager!("string", string),
    eager!("substring", substring),
    eager!("toLower", to_lower),
    eager!("toUpper", to_upper),
    eager!("trim", trim),
];

/// The widest that `padLeft` pads.
const WIDEST_PADDING: i32 = 16;

/// A value as text: `string(true())` is `"True"`, and `string(createArray(true()))` is `"[true]"`.
fn string(invocation: &Invocation, value: &Value) -> Result<String> {
    if matches!(value, Value::Null | Value::Float(_)) {
        return Err(invocation.none_of("Integer, String, Boolean, Object, Array"));
    }
    invocation.spend_on_arguments()?;
    Ok(dotnet::to_string(value).into_owned())
}

/// Fills in a .NET format string: `format('{0}-{1:D3}', 'vm', 7)` is `"vm-007"`.
fn format(invocation: &Invocation, pattern: &str, _: Rest<&Value>) -> Result<String> {
    composite::format(invocation.context.budget(), pattern, &invocation.arguments[1..])
}

/// The elements with a delimiter between them: `join(createArray(1, 'a'), '-')` is `"1-a"`.
fn join(invocation: &Invocation, items: &[Value], delimiter: &str) -> Result<String> {
    invocation.check_elements(items, &["String", "Integer", "Boolean"])?;
    invocation.spend_on_arguments()?;
    check_size(items.len().saturating_mul(delimiter.len()))?;
    Ok(items.iter().map(dotnet::to_string).collect::<Vec<_>>().join(delimiter))
}

/// The pieces between a delimiter, or any of several: `split('a,,b', ',')` is `["a", "", "b"]`.
fn split(invocation: &Invocation, text: &str, delimiters: &Value) -> Result<Value> {
    let delimiters = delimiters.as_array().unwrap_or(std::slice::from_ref(delimiters));
    let delimiters = delimiters.iter().map(|delimiter| {
        let wanted = "of type 'String or Array of Strings'";
        delimiter
            .as_str()
            .ok_or_else(|| super::mistyped(invocation.name, Some(1), wanted, delimiter.type_name()))
    });
    let pieces: Vec<&str> = match delimiters.collect::<Result<Vec<_>>>()?[..] {
        [] => text.split(char::is_whitespace).collect(),
        [delimiter] if !delimiter.is_empty() => text.split(delimiter).collect(),
        ref several => {
            invocation.spend(
                (text.len() + 1).saturating_mul(invocation.arguments[1].summary().size as usize),
            )?;
            split_at_any(text, several)
        }
    };
    invocation.spend(pieces.len() * MEMBER_COST)?;
    Ok(pieces.into_iter().map(Value::from).collect())
}

/// Where two delimiters start at one place, the first listed wins.
fn split_at_any<'a>(text: &'a str, delimiters: &[&str]) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.char_indices() {
        let starts_here =
            |delimiter: &&&str| !delimiter.is_empty() && text[at..].starts_with(**delimiter);
        if let Some(delimiter) = delimiters.iter().find(starts_here).filter(|_| at >= start) {
            pieces.push(&text[start..at]);
            start = at + delimiter.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// Replaces every exact occurrence: `replace('aAa', 'a', 'x')` is `"xAx"`.
fn replace(invocation: &Invocation, text: &str, old: &str, new: &str) -> Result<String> {
    if old.is_empty() {
        return Err(misuse!(
            "arm-functions",
            "The template language function 'replace' expects its second parameter to not be null or empty."
        ));
    }
    let count = text.matches(old).count();
    invocation.spend(count * 8)?;
    let kept = utf16::length(text) - count * utf16::length(old);
    if count > 0 && kept.saturating_add(count.saturating_mul(utf16::length(new))) > LONGEST_STRING {
        // ARM stops on reaching the limit, and reports how far it had come.
        return Err(dotnet::literal_too_long(LONGEST_STRING));
    }
    Ok(text.replace(old, new))
}

/// The part from an index on, of a given length or to the end: `substring('hello', 1, 3)` is `"ell"`.
fn substring(text: &str, start: i32, length: Option<i32>) -> Result<String> {
    let (whole, start) = (utf16::length(text) as i64, i64::from(start));
    let length = length.map_or(whole - start, i64::from);
    let complaint = if start < 0 {
        format!("index parameter cannot be less than zero. The index: '{start}'")
    } else if start > whole {
        format!(
            "index parameter cannot be larger than the length of the string. The index parameter: \
             '{start}', the length of the string parameter: '{whole}'"
        )
    } else if length < 0 {
        format!("length parameter cannot be less than zero. The length parameter: '{length}'")
    } else if start + length > whole {
        format!(
            "index and length parameters must refer to a location within the string. The index \
             parameter: '{start}', the length parameter: '{length}', the length of the string \
             parameter: '{whole}'"
        )
    } else {
        return Ok(utf16::slice(text, start as usize..(start + length) as usize));
    };
    Err(misuse!(
        "arm-function-substring",
        "Unable to evaluate the template language function 'substring'. The {complaint}."
    ))
}

/// A string or integer, filled up on the left: `padLeft(7, 3, '0')` is `"007"`.
fn pad_left(value: &Value, width: i32, padding: Option<&str>) -> Result<String> {
    let padding = padding.unwrap_or(" ");
    if !matches!(value, Value::String(_) | Value::Int(_)) {
        return Err(bad_padding(
            "first",
            "The source string must be a String or integer type",
            value.type_name(),
        ));
    }
    if !(1..=WIDEST_PADDING).contains(&width) {
        let rule = format!(
            "Total width must be a positive integer value and not greater than '{WIDEST_PADDING}'"
        );
        return Err(bad_padding("second", &rule, &width.to_string()));
    }
    if utf16::length(padding) != 1 {
        return Err(bad_padding(
            "third",
            "The padding character must be a single character",
            padding,
        ));
    }
    let text = dotnet::to_string(value);
    Ok(padding.repeat((width as usize).saturating_sub(utf16::length(&text))) + &text)
}

fn bad_padding(ordinal: &str, rule: &str, given: &str) -> Error {
    misuse!(
        "arm-function-padleft",
        "Unable to evaluate template language function 'padLeft': the {ordinal} parameter is invalid. \
         {rule}, while '{given}' was provided. The syntax is padLeft(string, totalWidth [, paddingChar])."
    )
}

/// Whether it starts so, in any letter case: `startsWith('Hello', 'hE')` is `true`.
fn starts_with(invocation: &Invocation, text: &str, start: &str) -> Result<bool> {
    let budget = invocation.context.budget();
    Ok(Folded::new(budget, text)?.starts_with(&Folded::new(budget, start)?))
}

/// Whether it ends so, in any letter case: `endsWith('Hello', 'LO')` is `true`.
fn ends_with(invocation: &Invocation, text: &str, end: &str) -> Result<bool> {
    let budget = invocation.context.budget();
    Ok(Folded::new(budget, text)?.ends_with(&Folded::new(budget, end)?))
}

/// Whether it fits a pattern with `*` for any text, in any letter case: `like('Hello', 'h*o')` is `true`.
fn like(text: &str, pattern: &str) -> bool {
    let (text, pattern) = (fold(text), fold(pattern));
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// Upper case, one character for one: `toUpper('straße')` is `"STRAßE"`.
fn to_upper(text: &str) -> String {
    fold(text)
}

/// Lower case, one character for one: `toLower('ÉA')` is `"éa"`.
fn to_lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |letter: char| {
        let mut lower = letter.to_lowercase();
        lower.next().filter(|_| lower.len() == 0).unwrap_or(letter)
    };
    text.chars().map(lower).collect()
}

/// The text without white space at its ends: `trim(' a b ')` is `"a b"`.
fn trim(text: &str) -> String {
    text.trim().to_owned()
}
