//! Errors in pasted JSON, which is seldom JSON any more.
//!
//! Consoles wrap it inside strings, people cut it off, and GitHub Actions masks its braces as
//! `***`. So this reads only strings and square brackets, and never fails.

use armrepro_arm::ArmError;

use super::DEPTH;
use crate::regex::regex;

/// Where the first member of an error starts. Python's tools print it in single quotes.
pub(super) fn start(text: &str) -> Option<usize> {
    let code = regex!(r#"(?i)["']code["']\s*:\s*["']"#);
    let member = regex!(r#"(?i)["'](code|message|details|additionalInfo)["']\s*:"#);
    code.is_match(text).then(|| member.find(text)).flatten().map(|found| found.start())
}

/// The errors in `text`, each with its details.
pub(super) fn errors(text: &str, depth: usize) -> Vec<ArmError> {
    match start(text) {
        Some(start) if depth < DEPTH => list(&mut &text[start..], depth),
        _ => Vec::new(),
    }
}

/// Azure shows a provider's whole answer as the message of an error named after its HTTP status.
pub(super) fn unwrap(mut error: ArmError, depth: usize) -> ArmError {
    let mut inner = errors(&error.message, depth + 1);
    if inner.is_empty() {
        return error;
    }
    let words = error.message.find(['{', '*']).map_or("", |end| error.message[..end].trim());
    if words.is_empty() && !super::is_wrapper(&error) {
        return inner.swap_remove(0);
    }
    error.message = words.into();
    error.details.append(&mut inner);
    error
}

/// The same for every level of a tree that was read whole.
pub(super) fn unwrap_all(mut error: ArmError) -> ArmError {
    error.details = error.details.into_iter().map(unwrap_all).collect();
    unwrap(error, 0)
}

/// Each code with the message after it, whatever has become of the quotes and brackets around them.
pub(super) fn salvage(text: &str) -> Vec<ArmError> {
    let text = regex!(r"\\+[rn]").replace_all(text, " ").replace('\\', "");
    let code = regex!(r#"(?i)\bcode["']?\s*:\s*["']([\w.]+)"#);
    let message = regex!(r#"(?is)\bmessage["']?\s*:\s*["']?([^"{]*)"#);
    let found: Vec<_> = code.captures_iter(&text).collect();
    let span = |index: usize| Some(found.get(index)?.get(0)?.range());
    let errors = found.iter().enumerate().filter_map(|(index, code)| {
        let rest = &text[span(index)?.end..span(index + 1).map_or(text.len(), |next| next.start)];
        let words = message.captures(rest).map(|found| found[1].trim().to_string());
        Some(ArmError::new(&code[1], words.unwrap_or_default()))
    });
    // A code with no words is the HTTP status of the answer that follows it.
    errors.filter(|error| !error.message.is_empty() || super::is_wrapper(error)).collect()
}

/// Reads errors up to the bracket that closes their list.
fn list(rest: &mut &str, depth: usize) -> Vec<ArmError> {
    let mut errors = vec![ArmError::default()];
    let (mut key, mut other_lists) = (String::new(), 0_usize);
    while let Some(at) = rest.find(['"', '\'', '[', ']']) {
        let mark = char::from(rest.as_bytes()[at]);
        *rest = &rest[at + 1..];
        match mark {
            '[' if key == "details" && other_lists == 0 && depth < DEPTH => {
                let details = list(rest, depth + 1);
                slot(&mut errors, |error| !error.details.is_empty()).details = details;
            }
            '[' => other_lists += 1,
            ']' if other_lists == 0 => break,
            ']' => other_lists -= 1,
            quote => {
                let text = string(rest, quote);
                if rest.trim_start().starts_with(':') {
                    key = text.replace('\n', "").to_lowercase();
                    continue;
                }
                match key.as_str() {
                    "code" if other_lists == 0 => {
                        let code = text.replace('\n', "");
                        slot(&mut errors, |error| error.code.is_some()).code = Some(code);
                    }
                    "message" if other_lists == 0 => {
                        slot(&mut errors, |error| !error.message.is_empty()).message = text;
                    }
                    _ => {}
                }
            }
        }
        key.clear();
    }
    errors.retain(|error| *error != ArmError::default());
    errors.into_iter().map(|error| unwrap(error, depth)).collect()
}

/// The error being read, or a new one if that has the member already.
fn slot(errors: &mut Vec<ArmError>, taken: impl Fn(&ArmError) -> bool) -> &mut ArmError {
    if errors.last().is_none_or(taken) {
        errors.push(ArmError::default());
    }
    let last = errors.len() - 1;
    &mut errors[last]
}

/// Reads to the quote that punctuation follows, or to the end of a text that was cut off.
fn string(rest: &mut &str, quote: char) -> String {
    let mut text = String::new();
    let mut chars = rest.chars();
    while let Some(char) = chars.next() {
        match char {
            '\\' => match chars.find(|&next| next != '\n') {
                Some('n') => text.push('\n'),
                Some('t') => text.push(' '),
                Some('r') | None => {}
                Some('u') => {
                    let digits: String = chars.by_ref().take(4).collect();
                    text.extend(u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32));
                }
                Some(escaped) => text.push(escaped),
            },
            _ if char == quote && regex!(r"^\s*([,:}\]*]|$)").is_match(chars.as_str()) => break,
            // A redaction took the closing quote with it.
            ',' if regex!(r#"^\s*"(code|message|details|target)"\s*:"#)
                .is_match(chars.as_str())
                && quote == '"'
                && !text.contains('{') =>
            {
                break;
            }
            _ => text.push(char),
        }
    }
    *rest = chars.as_str();
    text
}
