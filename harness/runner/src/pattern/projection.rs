//! Shows a value in the shape of a pattern, so that a diff of the two has only what is wrong.

use serde_json::{Map, Value as Json, json};

use super::matching::{Unordered, elements, holds, matches, member, partners};
use super::syntax::{EVERY, NONE, NOT, OF_ELEMENTS, ONE_OF, SOME, is_operator, member_name};

/// How many ids, elements or calls are listed.
pub(crate) const SHOWN: usize = 20;

/// `actual` in the shape of `pattern`: equal to it if it matches, and never if it does not.
pub(crate) fn project(
    pattern: &Json,
    actual: Option<&Json>,
    unordered: Unordered<'_>,
) -> Option<Json> {
    if matches(pattern, actual, unordered) {
        return Some(pattern.clone());
    }
    let shown = match (pattern, actual?) {
        (Json::Object(patterns), actual) => object(pattern, patterns, actual, unordered),
        (Json::Array(patterns), Json::Array(items)) => {
            let projected = items.iter().enumerate().filter_map(|(index, item)| {
                patterns
                    .get(index)
                    .map_or(Some(item.clone()), |p| project(p, Some(item), unordered))
            });
            projected.collect()
        }
        (_, actual) => actual.clone(),
    };
    // A value may be spelt like a pattern that it does not match.
    Some(if shown == *pattern { json!({"(found)": shown}) } else { shown })
}

fn object(
    whole: &Json,
    patterns: &Map<String, Json>,
    actual: &Json,
    unordered: Unordered<'_>,
) -> Json {
    let fails =
        |key: &str| patterns.contains_key(key) && !holds(whole, key, Some(actual), unordered);
    match actual {
        Json::Array(items) if OF_ELEMENTS.into_iter().any(fails) => {
            let faulty = at_fault(whole, items, unordered).into_iter().take(SHOWN);
            let count = ("(elements)".into(), elements(whole, items, unordered).len().into());
            [count]
                .into_iter()
                .chain(faulty.map(|(index, item)| (format!("[{index}]"), item)))
                .collect()
        }
        Json::Object(members) if !patterns.keys().any(|key| is_operator(key) && fails(key)) => {
            let projected = patterns.iter().filter_map(|(key, pattern)| {
                let value = match (pattern, member(key, pattern, members, unordered)) {
                    _ if is_operator(key) => pattern.clone(),
                    (Json::Array(patterns), Some(Json::Array(items)))
                        if unordered.contains(&&**key) =>
                    {
                        project_set(patterns, items, unordered)
                    }
                    (_, actual) => project(pattern, actual, unordered)?,
                };
                Some((key.clone(), value))
            });
            projected.collect()
        }
        _ if patterns.keys().any(|key| is_operator(key)) => mentioned(&[whole], actual),
        _ => actual.clone(),
    }
}

/// The items because of which `pattern` does not match their array, each with its index and what is to be seen of it.
pub(crate) fn at_fault(
    pattern: &Json,
    items: &[Json],
    unordered: Unordered<'_>,
) -> Vec<(usize, Json)> {
    let fits =
        |key: &str, item: &Json| pattern.get(key).map(|it| matches(it, Some(item), unordered));
    let kept = elements(pattern, items, unordered);
    let breaks = |&(index, item): &(usize, &Json)| match (fits(EVERY, item), fits(NONE, item)) {
        (Some(false), _) => Some((index, project(&pattern[EVERY], Some(item), unordered)?)),
        (_, Some(true)) => Some((index, mentioned(&[&pattern[NONE]], item))),
        _ => None,
    };
    let single: Vec<_> = kept.iter().filter_map(breaks).collect();
    if !single.is_empty() {
        return single;
    }
    // No one of them is wrong: there are too many or too few, or none is as `$some` wants it.
    let shown = |item| pattern.get(SOME).map_or(json!("…"), |it| mentioned(&[it], item));
    kept.into_iter().map(|(index, item)| (index, shown(item))).collect()
}

/// `actual` with only the members that `patterns` speak of, or whole if they speak of none.
fn mentioned(patterns: &[&Json], actual: &Json) -> Json {
    let (mut open, mut named) = (patterns.to_vec(), Vec::new());
    while let Some(pattern) = open.pop() {
        open.extend(pattern.get(NOT));
        open.extend(pattern.get(ONE_OF).and_then(Json::as_array).into_iter().flatten());
        named
            .extend(pattern.as_object().into_iter().flatten().filter(|(key, _)| !is_operator(key)));
    }
    let Some(members) = actual.as_object().filter(|_| !named.is_empty()) else {
        return actual.clone();
    };
    let shown = members.iter().filter_map(|(name, value)| {
        let inner = named.iter().filter(|(key, _)| member_name(key) == name);
        let inner: Vec<&Json> = inner.map(|(_, pattern)| *pattern).collect();
        (!inner.is_empty()).then(|| (name.clone(), mentioned(&inner, value)))
    });
    shown.collect()
}

/// Items that found a pattern come in its place, and the others beside the patterns left over.
fn project_set(patterns: &[Json], items: &[Json], unordered: Unordered<'_>) -> Json {
    let partners = partners(patterns, items, unordered);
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
