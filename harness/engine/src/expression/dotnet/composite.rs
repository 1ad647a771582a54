//! Composite format strings: `{index[,width][:format]}`.

use std::borrow::Cow;

use super::{LONGEST_STRING, number_format, utf16};
use crate::expression::error::misuse;
use crate::expression::{Error, Result, Value};
use crate::limits::Budget;

/// The work of formatting a number, whose exact digits can run to hundreds.
const NUMBER_COST: usize = 1_000;
const ENDS_EARLY: &str = "Format item ends prematurely.";

pub(in crate::expression) fn format(
    budget: &Budget,
    pattern: &str,
    arguments: &[Value],
) -> Result<String> {
    let mut parser = FormatParser { pattern, rest: pattern };
    let mut result = String::with_capacity(pattern.len() + 32);
    while let Some(at) = parser.rest.find(['{', '}']) {
        let brace = char::from(parser.rest.as_bytes()[at]);
        result.push_str(&parser.rest[..at]);
        parser.rest = &parser.rest[at + 1..];
        if parser.accept(brace) {
            result.push(brace);
        } else if parser.rest.is_empty() {
            return Err(parser.malformed(ENDS_EARLY));
        } else if brace == '}' {
            return Err(
                parser.malformed("Unexpected closing brace without a corresponding opening brace.")
            );
        } else {
            parser.item()?.write(budget, arguments, &mut result)?;
            // A code unit takes three bytes at most, so this much is surely too long.
            if result.len() > 3 * LONGEST_STRING {
                break;
            }
        }
    }
    result.push_str(parser.rest);
    super::check_length(&result)?;
    Ok(result)
}

struct Item<'a> {
    index: usize,
    width: usize,
    pads_right: bool,
    format: &'a str,
}

impl Item<'_> {
    fn write(&self, budget: &Budget, arguments: &[Value], result: &mut String) -> Result<()> {
        let value = arguments.get(self.index).ok_or_else(|| {
            invalid("Index (zero based) must be greater than or equal to zero and less than the size of the argument list.")
        })?;
        budget.spend(value.summary().size as usize + self.width + 16 * self.format.len())?;
        let text: Cow<str> = match value {
            Value::Int(_) | Value::Float(_) if !self.format.is_empty() => {
                budget.spend(NUMBER_COST)?;
                number_format::format(value, self.format)?
                    .ok_or_else(|| invalid("Format specifier was invalid."))?
                    .into()
            }
            Value::Array(_) | Value::Object(_) => super::to_string(value).replace('"', "'").into(),
            _ => super::to_string(value),
        };
        let padding =
            if self.width == 0 { 0 } else { self.width.saturating_sub(utf16::length(&text)) };
        let padding = " ".repeat(padding);
        result.extend(if self.pads_right { [&*text, &padding] } else { [&padding, &*text] });
        Ok(())
    }
}

struct FormatParser<'a> {
    pattern: &'a str,
    rest: &'a str,
}

impl<'a> FormatParser<'a> {
    /// Reads an item, after its opening brace.
    fn item(&mut self) -> Result<Item<'a>> {
        let mut item = Item { index: self.number()?, width: 0, pads_right: false, format: "" };
        if self.accept(',') {
            self.rest = self.rest.trim_start_matches(' ');
            item.pads_right = self.accept('-');
            item.width = self.number()?;
        }
        if self.accept(':') {
            let length = self.rest.find(['{', '}']).unwrap_or(self.rest.len());
            (item.format, self.rest) = self.rest.split_at(length);
        }
        if self.accept('}') { Ok(item) } else { Err(self.malformed(ENDS_EARLY)) }
    }

    /// Reads a number and the spaces after it. .NET takes no more digits once it has a million.
    fn number(&mut self) -> Result<usize> {
        let (mut number, before) = (0, self.rest.len());
        while let Some(digit) =
            self.rest.bytes().next().filter(|byte| byte.is_ascii_digit() && number < 1_000_000)
        {
            number = number * 10 + usize::from(digit - b'0');
            self.rest = &self.rest[1..];
        }
        if self.rest.len() == before {
            return Err(self.malformed(if before == 0 {
                ENDS_EARLY
            } else {
                "Expected an ASCII digit."
            }));
        }
        self.rest = self.rest.trim_start_matches(' ');
        Ok(number)
    }

    fn accept(&mut self, character: char) -> bool {
        self.rest.strip_prefix(character).map(|rest| self.rest = rest).is_some()
    }

    fn malformed(&self, cause: &str) -> Error {
        let offset = utf16::length(&self.pattern[..self.pattern.len() - self.rest.len()]);
        invalid(&format!(
            "Input string was not in a correct format. Failure to parse near offset {offset}. {cause}"
        ))
    }
}

fn invalid(cause: &str) -> Error {
    misuse!(
        "arm-function-format",
        "Unable to evaluate language function 'format': the format is invalid: '{cause}'."
    )
}
