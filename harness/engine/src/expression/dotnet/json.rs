//! JSON as Json.NET reads and writes it.
//!
//! It reads more than any JSON crate does: single quotes, bare keys, comments, octal and hexadecimal
//! numbers, and anything at all after the first value.

use armrepro_arm::Fault;

use super::number_format;
use crate::expression::evaluator::MEMBER_COST;
use crate::expression::{Error, Object, Result, Value};
use crate::limits::{Budget, VALUE_DEPTH};

/// A value as compact JSON.
pub(in crate::expression) fn write(value: &Value) -> String {
    let mut text = String::new();
    write_value(&mut text, value);
    text
}

fn write_value(text: &mut String, value: &Value) {
    match value {
        Value::Null => text.push_str("null"),
        Value::Bool(truth) => text.push_str(if *truth { "true" } else { "false" }),
        Value::Int(number) => text.push_str(&number.to_string()),
        Value::Float(number) => {
            let digits = number_format::shortest(*number);
            text.extend([&*digits, if digits.contains(['.', 'E']) { "" } else { ".0" }]);
        }
        Value::String(string) => write_string(text, string),
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.extend((index > 0).then_some(','));
                write_value(text, item);
            }
            text.push(']');
        }
        Value::Object(object) => {
            text.push('{');
            for (index, (key, member)) in object.iter().enumerate() {
                text.extend((index > 0).then_some(','));
                write_string(text, key);
                text.push(':');
                write_value(text, member);
            }
            text.push('}');
        }
        Value::Unknown(residual) => write_string(text, &format!("[{residual}]")),
        Value::Marked(marked) => write_string(text, &format!("[{}]", marked.origin)),
    }
}

/// The letters that may follow a backslash, and what they stand for.
const ESCAPES: [(char, char); 7] = [
    ('"', '"'),
    ('\\', '\\'),
    ('b', '\u{8}'),
    ('f', '\u{c}'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
];

fn write_string(text: &mut String, string: &str) {
    text.push('"');
    for character in string.chars() {
        if !matches!(character, '"' | '\\' | '\0'..' ' | '\u{85}' | '\u{2028}' | '\u{2029}') {
            text.push(character);
        } else if let Some(&(letter, _)) = ESCAPES.iter().find(|(_, meaning)| *meaning == character)
        {
            text.extend(['\\', letter]);
        } else {
            text.push_str(&format!("\\u{:04x}", u32::from(character)));
        }
    }
    text.push('"');
}

/// The value that `text` starts with; nothing if it is not JSON.
pub(in crate::expression) fn read(budget: &Budget, text: &str) -> Result<Option<Value>> {
    match (LenientParser { budget, rest: text }).value(0) {
        Ok(value) => Ok(Some(value)),
        Err(JsonError::NotJson) => Ok(None),
        Err(JsonError::Fault(fault)) => Err(Error::from(fault)),
    }
}

enum JsonError {
    NotJson,
    Fault(Fault),
}

type JsonResult<T> = Result<T, JsonError>;

struct LenientParser<'a> {
    budget: &'a Budget,
    rest: &'a str,
}

impl<'a> LenientParser<'a> {
    fn value(&mut self, depth: usize) -> JsonResult<Value> {
        self.budget.spend(2 * MEMBER_COST).map_err(JsonError::Fault)?;
        if depth > VALUE_DEPTH {
            return Err(JsonError::Fault(Fault::Limit(format!(
                "a value is nested more than {VALUE_DEPTH} deep"
            ))));
        }
        if self.accept('[') {
            let mut items = Vec::new();
            self.members(']', |parser| parser.value(depth + 1).map(|item| items.push(item)))?;
            Ok(items.into())
        } else if self.accept('{') {
            let mut object = Object::default();
            self.members('}', |parser| {
                let key = parser.key()?;
                object.insert(key, parser.value(depth + 1)?);
                Ok(())
            })?;
            Ok(object.into())
        } else if self.rest.starts_with(['"', '\'']) {
            self.string().map(Value::from)
        } else {
            word(self.take_while(|next| {
                !next.is_whitespace() && !matches!(next, ',' | ']' | '}' | ')' | '/')
            }))
        }
    }

    fn members(
        &mut self,
        close: char,
        mut member: impl FnMut(&mut Self) -> JsonResult<()>,
    ) -> JsonResult<()> {
        while !self.accept(close) {
            member(self)?;
            if !self.accept(',') && !self.rest.starts_with(close) {
                return Err(JsonError::NotJson);
            }
        }
        Ok(())
    }

    fn key(&mut self) -> JsonResult<String> {
        let key = match self.take_while(|next| next.is_alphanumeric() || matches!(next, '_' | '$'))
        {
            "" => self.string()?,
            bare => bare.into(),
        };
        if self.accept(':') { Ok(key) } else { Err(JsonError::NotJson) }
    }

    fn string(&mut self) -> JsonResult<String> {
        let quote =
            self.next().filter(|quote| matches!(quote, '"' | '\'')).ok_or(JsonError::NotJson)?;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|next| next != quote && next != '\\'));
            if self.rest.starts_with("\\u") {
                text.push_str(&self.code_units()?);
            } else if self.next().ok_or(JsonError::NotJson)? == quote {
                return Ok(text);
            } else {
                let letter = self.next().ok_or(JsonError::NotJson)?;
                let meaning =
                    ESCAPES.iter().find(|escape| escape.0 == letter).map(|escape| escape.1);
                text.push(
                    meaning
                        .or(matches!(letter, '/' | '\'').then_some(letter))
                        .ok_or(JsonError::NotJson)?,
                );
            }
        }
    }

    /// A run of `\uXXXX`, read together since two may make one character.
    fn code_units(&mut self) -> JsonResult<String> {
        let mut units = Vec::new();
        while let Some(rest) = self.rest.strip_prefix("\\u") {
            let (digits, rest) = rest.split_at_checked(4).ok_or(JsonError::NotJson)?;
            units.push(u16::from_str_radix(digits, 16).map_err(|_| JsonError::NotJson)?);
            self.rest = rest;
        }
        Ok(String::from_utf16_lossy(&units))
    }

    /// Skips white space and comments, and then `character` if it is next.
    fn accept(&mut self, character: char) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => {
                    return self
                        .rest
                        .strip_prefix(character)
                        .map(|rest| self.rest = rest)
                        .is_some();
                }
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|next| !keep(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}

/// A keyword or a number.
fn word(word: &str) -> JsonResult<Value> {
    let unsupported =
        |what: &str| JsonError::Fault(Fault::Unsupported(format!("{what} in JSON text")));
    let integer = |digits, radix| {
        i64::from_str_radix(digits, radix).map(Value::Int).map_err(|_| JsonError::NotJson)
    };
    match word.as_bytes() {
        b"null" => Ok(Value::Null),
        b"true" => Ok(true.into()),
        b"false" => Ok(false.into()),
        b"undefined" | b"NaN" | b"Infinity" | b"-Infinity" => Err(unsupported(word)),
        [b'0', b'x' | b'X', ..] => integer(&word[2..], 16),
        [b'0', b'0'..=b'9', ..] => integer(word, 8),
        [b'-', b'.' | b'0'..=b'9', ..] | [b'.' | b'0'..=b'9', ..] => {
            match (word.parse(), word.parse::<f64>()) {
                (Ok(number), _) => Ok(Value::Int(number)),
                (_, Ok(number)) if number.is_finite() && word.contains(['.', 'e', 'E']) => {
                    Ok(Value::Float(number))
                }
                (_, Ok(_)) => Err(unsupported("a number beyond 64 bits")),
                _ => Err(JsonError::NotJson),
            }
        }
        _ => Err(JsonError::NotJson),
    }
}
