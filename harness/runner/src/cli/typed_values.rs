//! Keeps the parameter values of a command line out of error messages.
//!
//! A `NAME=VALUE` word or inline JSON in the wrong place is taken for a file or an option's value,
//! and the error would quote it. It may be a password, and no template has been read that could say so.

use std::ffi::OsString;
use std::path::Path;

use crate::mask::MASKED;

/// How many characters of inline JSON a message must quote for them to count as a quotation.
const JSON_START: usize = 12;

/// `message` with each value in `args` masked, also where it quotes only the value's start.
pub(super) fn hide(message: &str, args: &[OsString]) -> String {
    let mut words: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into()).collect();
    // An option's value may be joined to it, as in `--parameters=password=x`.
    let joined = words.iter().filter_map(|word| Some(word.strip_prefix("--")?.split_once('=')?.1));
    words.extend(joined.map(String::from).collect::<Vec<_>>());
    words.retain(|word| !Path::new(word).exists());
    // Of two values for one name, the shorter may be the start of the longer.
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.iter().fold(message.into(), |message, word| hide_word(&message, word.trim()))
}

fn hide_word(message: &str, word: &str) -> String {
    // What may be shown, and the least that a quotation of the rest has.
    let (shown, least) = match word.find('=') {
        _ if word.trim_start_matches(['\'', '"']).starts_with(['{', '[']) => (0, JSON_START),
        Some(at) if at + 1 < word.len() => (at + 1, at + 2),
        _ => return message.into(),
    };
    let start = &word[..word.ceil_char_boundary(least.min(word.len()))];
    let (mut hidden, mut rest) = (String::new(), message);
    while let Some(at) = rest.find(start) {
        let common = rest[at..].chars().zip(word.chars()).take_while(|(one, other)| one == other);
        let length: usize = common.map(|(letter, _)| letter.len_utf8()).sum();
        hidden.extend([&rest[..at + shown], MASKED]);
        rest = &rest[at + length..];
    }
    hidden + rest
}
