//! Matches a value against a pattern from `expected.json`.

use armrepro_mocks::wildcard_match;
use serde_json::{Map, Value as Json};

use crate::case::ABSENT;

/// Names the keys whose arrays match in any order.
pub(super) type Unordered<'a> = &'a [&'a str];

/// Whether `actual`, which may be missing, is as `pattern` says.
pub(super) fn matches(pattern: &Json, actual: Option<&Json>, unordered: Unordered<'_>) -> bool {
    if let Some(absent) = absence(pattern) {
        return absent == actual.is_none();
    }
    match (pattern, actual) {
        (Json::String(pattern), Some(Json::String(text))) => wildcard_match(pattern, text),
        (Json::Number(a), Some(Json::Number(b))) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Json::Array(patterns), Some(Json::Array(items))) => {
            patterns.len() == items.len()
                && patterns.iter().zip(items).all(|(p, item)| matches(p, Some(item), unordered))
        }
        (Json::Object(patterns), Some(Json::Object(members))) => {
            patterns.iter().all(|(key, pattern)| member_matches(key, pattern, members, unordered))
        }
        _ => Some(pattern) == actual,
    }
}

/// `actual` in the shape of `pattern`, and equal to it wherever it matches.
///
/// So a diff of the two shows the differences, and nothing that the pattern leaves open.
pub(super) fn project(
    pattern: &Json,
    actual: Option<&Json>,
    unordered: Unordered<'_>,
) -> Option<Json> {
    if matches(pattern, actual, unordered) {
        return Some(pattern.clone());
    }
    Some(match (pattern, actual?) {
        (Json::Object(patterns), Json::Object(members)) if absence(pattern).is_none() => {
            let projected = patterns.iter().filter_map(|(key, pattern)| {
                let value = match as_sets(key, pattern, members, unordered) {
                    Some((patterns, items)) => project_set(patterns, items, unordered),
                    None => project(pattern, members.get(key), unordered)?,
                };
                Some((key.clone(), value))
            });
            projected.collect()
        }
        (Json::Array(patterns), Json::Array(items)) => {
            let projected = items.iter().enumerate().filter_map(|(index, item)| {
                patterns
                    .get(index)
                    .map_or(Some(item.clone()), |p| project(p, Some(item), unordered))
            });
            projected.collect()
        }
        (_, actual) => actual.clone(),
    })
}

/// What `{"$absent": …}` says, if the pattern is that.
pub(super) fn absence(pattern: &Json) -> Option<bool> {
    pattern.as_object().filter(|members| members.len() == 1)?.get(ABSENT)?.as_bool()
}

fn member_matches(
    key: &str,
    pattern: &Json,
    members: &Map<String, Json>,
    unordered: Unordered<'_>,
) -> bool {
    match as_sets(key, pattern, members, unordered) {
        Some((patterns, items)) => {
            patterns.len() == items.len()
                && pair_up(patterns, items, unordered).iter().all(Option::is_some)
        }
        None => matches(pattern, members.get(key), unordered),
    }
}

/// Both sides of a member that matches in any order. A set that is left out is empty.
fn as_sets<'a>(
    key: &str,
    pattern: &'a Json,
    members: &'a Map<String, Json>,
    unordered: Unordered<'_>,
) -> Option<(&'a [Json], &'a [Json])> {
    let patterns = pattern.as_array().filter(|_| unordered.contains(&key))?;
    let items = members.get(key).map_or(Some(&[][..]), |items| Some(items.as_array()?))?;
    Some((patterns, items))
}

/// Items that found a pattern come in its place, and the others beside the patterns left over.
fn project_set(patterns: &[Json], items: &[Json], unordered: Unordered<'_>) -> Json {
    let partners = pair_up(patterns, items, unordered);
    let mut spare = items.iter().zip(&partners).filter(|(_, p)| p.is_none()).map(|(item, _)| item);
    let mut projected = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        if partners.contains(&Some(index)) {
            projected.push(pattern.clone());
        } else if let Some(item) = spare.next() {
            projected.extend(project(pattern, Some(item), unordered));
        }
    }
    projected.into_iter().chain(spare.cloned()).collect()
}

/// For each item, the index of its pattern, with as many pairs as there can be.
///
/// Taking the first fit is not enough: a wide pattern may take the only item that a narrow one fits.
fn pair_up(patterns: &[Json], items: &[Json], unordered: Unordered<'_>) -> Vec<Option<usize>> {
    let fits =
        |pattern: usize, item: usize| matches(&patterns[pattern], Some(&items[item]), unordered);
    let mut partners: Vec<Option<usize>> = vec![None; items.len()];
    for new in 0..patterns.len() {
        if let Some(free) =
            (0..items.len()).find(|&item| partners[item].is_none() && fits(new, item))
        {
            partners[free] = Some(new);
            continue;
        }
        // A breadth-first search for a chain of patterns that can each give way to the one before.
        let mut reached_from: Vec<Option<(usize, Option<usize>)>> = vec![None; items.len()];
        let mut queue = std::collections::VecDeque::from([(new, None)]);
        let mut end = None;
        while let Some((pattern, held)) = queue.pop_front().filter(|_| end.is_none()) {
            for item in 0..items.len() {
                if reached_from[item].is_none() && fits(pattern, item) {
                    reached_from[item] = Some((pattern, held));
                    match partners[item] {
                        Some(holder) => queue.push_back((holder, Some(item))),
                        None => end = Some(item),
                    }
                }
            }
        }
        while let Some((item, (pattern, held))) =
            end.and_then(|item| Some((item, reached_from[item]?)))
        {
            partners[item] = Some(pattern);
            end = held;
        }
    }
    partners
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Also checks that the projection differs from the pattern exactly when the match fails.
    #[track_caller]
    fn check(pattern: Json, actual: Json, expected: bool) {
        assert_eq!(matches(&pattern, Some(&actual), &["set"]), expected);
        assert_eq!(project(&pattern, Some(&actual), &["set"]) == Some(pattern), expected);
    }

    #[test]
    fn stars_match_any_text() {
        check(json!("*not * valid*"), json!("is not at all\n valid"), true);
        check(json!("ab*ba"), json!("aba"), false);
        check(json!("a*b*c"), json!("acb"), false);
        check(json!("*"), json!(1), false);
        check(json!(r"env[\*]*"), json!("env[*].name"), true);
        check(json!(r"env[\*]"), json!("env[0]"), false);
        check(json!(r"a\b"), json!(r"a\b"), true);
    }

    #[test]
    fn objects_match_by_the_keys_given() {
        check(json!({"a": {"b": 1}}), json!({"a": {"b": 1.0, "c": 2}, "d": 3}), true);
        check(json!({"a": null}), json!({}), false);
        check(json!({"a": {"$absent": true}}), json!({}), true);
        check(json!({"a": {"$absent": true}}), json!({"a": null}), false);
        check(json!({"a": {"$absent": false}}), json!({}), false);
    }

    #[test]
    fn arrays_match_whole() {
        check(json!([1, {"a": 1}]), json!([1, {"a": 1, "b": 2}]), true);
        check(json!([1]), json!([1, 2]), false);
        check(json!([1, 2]), json!([2, 1]), false);
    }

    #[test]
    fn sets_match_in_any_order_and_exact_number() {
        check(json!({"set": ["*", "a*", "ab"]}), json!({"set": ["ab", "ac", "x"]}), true);
        check(json!({"set": ["a", "a"]}), json!({"set": ["a", "b"]}), false);
        check(json!({"set": ["a"]}), json!({"set": ["a", "a"]}), false);
        check(json!({"set": []}), json!({}), true);
    }
}
