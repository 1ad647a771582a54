//! Names, ids and JSON keys, compared without regard to letter case as .NET's `OrdinalIgnoreCase` does.

use std::borrow::Cow;

use serde_json::{Map, Value as Json};

/// Whether two names are equal but for letter case.
#[inline]
pub fn same(left: &str, right: &str) -> bool {
    // Most names differ, and do so in their first letter.
    if let (Some(first), Some(other)) = (left.bytes().next(), right.bytes().next())
        && first.is_ascii()
        && !first.eq_ignore_ascii_case(&other)
    {
        return false;
    }
    left.eq_ignore_ascii_case(right)
        || !left.is_ascii() && left.chars().map(upper).eq(right.chars().map(upper))
}

/// Whether `text` is the ASCII `word` but for letter case. It is [`same`], but quicker for a fixed word.
#[inline(always)]
pub fn is_word(text: &str, word: &str) -> bool {
    let first = |text: &str| text.bytes().next().map(|byte| byte | 0x20);
    text.len() == word.len()
        && first(text) == first(word)
        && (text == word || text.eq_ignore_ascii_case(word))
}

/// The key under which a name is stored in a map: names that are the [`same`] have equal keys.
///
/// It is the name in upper case, so it is not for showing.
pub fn fold(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_uppercase() } else { name.chars().map(upper).collect() }
}

/// The upper case of one character, where that is one character and does not cross into ASCII.
pub fn upper(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(single), None) if single.is_ascii() == letter.is_ascii() => single,
        _ => letter,
    }
}

/// `text` without `prefix`, whatever its letter case.
pub fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    same(head, prefix).then_some(rest)
}

/// The member with exactly this key, or else the first whose key differs only in letter case.
pub fn entry<'a>(object: &'a Map<String, Json>, key: &str) -> Option<(&'a String, &'a Json)> {
    object.get_key_value(key).or_else(|| object.iter().find(|(name, _)| same(name, key)))
}

/// The value of the [`entry`] for `key`, if `json` is an object that has one.
pub fn member<'a>(json: &'a Json, key: &str) -> Option<&'a Json> {
    entry(json.as_object()?, key).map(|(_, value)| value)
}

/// `key` as `object` spells it, or as it is if `object` has no such member.
pub fn spelling<'k>(object: &Map<String, Json>, key: &'k str) -> Cow<'k, str> {
    match entry(object, key) {
        Some((own, _)) if own != key => own.clone().into(),
        _ => key.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_are_the_same_exactly_when_their_keys_are_equal() {
        let names = ["rg", "RG", "é", "É", "ß", "SS", "ı", "I", "i", "", "ſ", "s"];
        for (left, right) in names.iter().flat_map(|left| names.map(|right| (left, right))) {
            assert_eq!(same(left, right), fold(left) == fold(right), "{left} and {right}");
        }
        assert!(same("é", "É") && !same("ß", "SS") && !same("ı", "I"));
    }

    #[test]
    fn an_exact_key_wins() {
        let json = json!({"Name": 1, "name": 2});
        assert_eq!(member(&json, "name"), Some(&json!(2)));
        assert_eq!(member(&json, "NAME"), Some(&json!(1)));
    }
}
