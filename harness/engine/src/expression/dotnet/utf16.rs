//! Strings measured in UTF-16 code units.

use std::ops::Range;

pub(in crate::expression) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// The code units in `range`. Half of a surrogate pair becomes U+FFFD, as it does in ARM's output.
pub(in crate::expression) fn slice(text: &str, range: Range<usize>) -> String {
    if text.is_ascii() {
        return text[range].to_owned();
    }
    let units = text.encode_utf16().skip(range.start).take(range.len());
    char::decode_utf16(units)
        .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}
