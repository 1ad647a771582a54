//! Whether a value matches a pattern.

use armrepro_mocks::wildcard_match;
use serde_json::{Map, Value as Json};

use super::pairing::pair_up;
use super::syntax::{
    ABSENT, COUNT, EVERY, MAX, MIN, NONE, NOT, ONE_OF, REGEX, SOME, WHERE, is_operator, member_name,
};

/// Names the keys whose arrays match in any order. Such an array is empty if it is left out.
pub(crate) type Unordered<'a> = &'a [&'a str];

/// Whether `actual`, which may be missing, is as `pattern` says.
pub(crate) fn matches(pattern: &Json, actual: Option<&Json>, unordered: Unordered<'_>) -> bool {
    match (pattern, actual) {
        (Json::String(pattern), Some(Json::String(text))) => wildcard_match(pattern, text),
        (Json::Number(a), Some(Json::Number(b))) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Json::Array(patterns), Some(Json::Array(items))) => {
            patterns.len() == items.len()
                && patterns.iter().zip(items).all(|(p, item)| matches(p, Some(item), unordered))
        }
        (Json::Object(patterns), _) if patterns.is_empty() => actual.is_some_and(Json::is_object),
        (Json::Object(patterns), _) => {
            patterns.keys().all(|key| holds(pattern, key, actual, unordered))
        }
        _ => Some(pattern) == actual,
    }
}

/// Whether what the one `key` of the object `whole` says is true of `actual`.
pub(super) fn holds(
    whole: &Json,
    key: &str,
    actual: Option<&Json>,
    unordered: Unordered<'_>,
) -> bool {
    let pattern = &whole[key];
    if !is_operator(key) {
        let members = actual.and_then(Json::as_object);
        return members.is_some_and(|members| member_matches(key, pattern, members, unordered));
    }
    let fits = |(_, item): &(usize, &Json)| matches(pattern, Some(item), unordered);
    let items = || Some(elements(whole, actual?.as_array()?, unordered));
    let numbers = || actual.and_then(Json::as_f64).zip(pattern.as_f64());
    match key {
        ABSENT => pattern.as_bool() == Some(actual.is_none()),
        COUNT => items().is_some_and(|items| matches(pattern, Some(&items.len().into()), &[])),
        EVERY => items().is_some_and(|items| !items.is_empty() && items.iter().all(fits)),
        SOME => items().is_some_and(|items| items.iter().any(fits)),
        NONE => items().is_some_and(|items| !items.iter().any(fits)),
        NOT => !matches(pattern, actual, unordered),
        ONE_OF => pattern.as_array().into_iter().flatten().any(|it| matches(it, actual, unordered)),
        REGEX => {
            pattern.as_str().zip(actual.and_then(Json::as_str)).is_some_and(|(regex, text)| {
                regex_lite::Regex::new(regex).is_ok_and(|regex| regex.is_match(text))
            })
        }
        MIN => numbers().is_some_and(|(number, least)| number >= least),
        MAX => numbers().is_some_and(|(number, most)| number <= most),
        // `$where` only narrows what the others look at.
        _ => true,
    }
}

/// The items that the `$where` of `pattern` keeps, each with its index. Without one, all.
pub(crate) fn elements<'a>(
    pattern: &Json,
    items: &'a [Json],
    unordered: Unordered<'_>,
) -> Vec<(usize, &'a Json)> {
    let is_kept = |item| pattern.get(WHERE).is_none_or(|it| matches(it, Some(item), unordered));
    items.iter().enumerate().filter(|(_, item)| is_kept(item)).collect()
}

fn member_matches(
    key: &str,
    pattern: &Json,
    members: &Map<String, Json>,
    unordered: Unordered<'_>,
) -> bool {
    match (pattern, member(key, pattern, members, unordered)) {
        (Json::Array(patterns), Some(Json::Array(items))) if unordered.contains(&key) => {
            patterns.len() == items.len()
                && partners(patterns, items, unordered).iter().all(Option::is_some)
        }
        (_, actual) => matches(pattern, actual, unordered),
    }
}

/// The member that `pattern` is matched against.
pub(super) fn member<'a>(
    key: &str,
    pattern: &Json,
    members: &'a Map<String, Json>,
    unordered: Unordered<'_>,
) -> Option<&'a Json> {
    static EMPTY: Json = Json::Array(Vec::new());
    let is_set = unordered.contains(&key) && pattern.get(ABSENT).is_none();
    members.get(member_name(key)).or(is_set.then_some(&EMPTY))
}

/// For each item, the index of the pattern that it is paired with.
pub(super) fn partners(
    patterns: &[Json],
    items: &[Json],
    unordered: Unordered<'_>,
) -> Vec<Option<usize>> {
    let fits =
        |pattern: usize, item: usize| matches(&patterns[pattern], Some(&items[item]), unordered);
    pair_up(patterns.len(), items.len(), fits)
}
