//! The keys that have a meaning in a pattern, and the mistakes that can be made with them.

use armrepro_arm::JsonPath;
use serde_json::{Map, Value as Json, json};

use crate::error::unknown;

pub(crate) const ABSENT: &str = "$absent";
pub(crate) const COUNT: &str = "$count";
pub(crate) const EVERY: &str = "$every";
pub(crate) const SOME: &str = "$some";
pub(crate) const NONE: &str = "$none";
pub(crate) const WHERE: &str = "$where";
pub(crate) const NOT: &str = "$not";
pub(crate) const ONE_OF: &str = "$oneOf";
pub(crate) const REGEX: &str = "$regex";
pub(crate) const MIN: &str = "$min";
pub(crate) const MAX: &str = "$max";

/// The operators that speak of an array's elements, or of the matches of an id with a `*`.
pub(super) const OF_ELEMENTS: [&str; 4] = [COUNT, EVERY, SOME, NONE];
const OPERATORS: [&str; 11] =
    [ABSENT, COUNT, EVERY, SOME, NONE, WHERE, NOT, ONE_OF, REGEX, MIN, MAX];

/// The way to a value, and what is wrong with it.
pub(crate) type Mistake = (JsonPath, String);

pub(crate) fn is_operator(key: &str) -> bool {
    OPERATORS.contains(&key)
}

/// Whether a member of this name is written with one more `$`. Others, such as `$schema`, need none.
pub(crate) fn is_reserved(key: &str) -> bool {
    let is_near = |operator: &str| {
        strsim::damerau_levenshtein(&operator.to_lowercase(), &key.to_lowercase()) <= 1
    };
    key.starts_with("$$") || key.starts_with('$') && OPERATORS.into_iter().any(is_near)
}

/// The name of the member that a key which is no operator stands for.
pub(crate) fn member_name(key: &str) -> &str {
    if key.starts_with("$$") { &key[1..] } else { key }
}

/// Whether an id may match several, by a star that is not escaped.
pub(crate) fn has_star(id: &str) -> bool {
    id.replace("\\*", "").contains('*')
}

/// What the pattern of an id with a `*` says of the array of its matches.
///
/// What it says of one resource must hold of every match, and there must be one.
pub(crate) fn of_matches(pattern: &Json) -> Json {
    let Json::Object(members) = pattern else { return json!({EVERY: pattern}) };
    let (mut whole, mut each, mut further) = (Map::new(), Map::new(), Vec::new());
    for (key, value) in members {
        match (key.as_str(), value) {
            (ABSENT, Json::Bool(true)) => further.push(json!({COUNT: 0})),
            (ABSENT, _) => further.push(json!({COUNT: {MIN: 1}})),
            (NOT, inner) if speaks_of_matches(inner) => {
                further.push(json!({NOT: of_matches(inner)}))
            }
            (ONE_OF, Json::Array(choices)) if choices.iter().any(speaks_of_matches) => {
                further.push(json!({ONE_OF: choices.iter().map(of_matches).collect::<Json>()}));
            }
            (key, _) if key == WHERE || OF_ELEMENTS.contains(&key) => {
                whole.insert(key.into(), value.clone());
            }
            _ => drop(each.insert(key.clone(), value.clone())),
        }
    }
    if !each.is_empty() || further.is_empty() && whole.keys().all(|key| key == WHERE) {
        further.push(json!({EVERY: each}));
    }
    for (key, value) in further.iter().filter_map(Json::as_object).flatten() {
        // Only `$count` and `$every` can come twice, and then both patterns must hold.
        let both = whole.get(key).map(|first| json!({NOT: {ONE_OF: [{NOT: first}, {NOT: value}]}}));
        whole.insert(key.clone(), both.unwrap_or_else(|| value.clone()));
    }
    whole.into()
}

fn speaks_of_matches(pattern: &Json) -> bool {
    pattern.as_object().into_iter().flatten().any(|(key, value)| match key.as_str() {
        NOT => speaks_of_matches(value),
        ONE_OF => value.as_array().into_iter().flatten().any(speaks_of_matches),
        key => key == ABSENT || OF_ELEMENTS.contains(&key),
    })
}

/// Refuses a misspelt operator, and one whose value makes no sense. `path` leads to `pattern`.
///
/// `is_of_matches` says that the pattern is that of an id with a `*`.
pub(crate) fn check(pattern: &Json, path: &JsonPath, is_of_matches: bool) -> Result<(), Mistake> {
    let members = match pattern {
        Json::Object(members) => members,
        Json::Array(items) => {
            let mut items = items.iter().enumerate();
            return items.try_for_each(|(index, item)| check(item, &path.child(index), false));
        }
        _ => return Ok(()),
    };
    let has_quantifier = OF_ELEMENTS.iter().any(|key| members.contains_key(*key));
    for (key, value) in members {
        let cause = match (key.as_str(), value) {
            (ABSENT, Json::Bool(_)) => continue,
            (ABSENT, _) => format!("{key} takes true or false"),
            (COUNT, _) if !value.is_u64() && !value.is_object() => {
                format!(
                    "{key} takes a whole number from 0, or a pattern such as {}",
                    json!({MIN: 1})
                )
            }
            (MIN | MAX, _) if !value.is_number() => format!("{key} takes a number"),
            (MAX, _) if members.get(MIN).and_then(Json::as_f64) > value.as_f64() => {
                format!("no number is from {} up to {value}", members[MIN])
            }
            (ONE_OF, _) if value.as_array().is_none_or(Vec::is_empty) => {
                format!("{key} takes an array of at least one pattern")
            }
            (REGEX, Json::String(text)) => match regex_lite::Regex::new(text) {
                Ok(_) => continue,
                Err(error) => format!("this is no regular expression: {error}"),
            },
            (REGEX, _) => format!("{key} takes a string"),
            (WHERE, _) if !has_quantifier && !is_of_matches => {
                format!("{key} needs one of {} beside it", OF_ELEMENTS.join(", "))
            }
            _ if is_reserved(key) && !is_operator(key) && !key.starts_with("$$") => {
                let cause = unknown("operator", key, OPERATORS);
                format!("{cause} For a member of that name, write '${key}'")
            }
            _ => {
                check(value, &path.child(&**key), false)?;
                continue;
            }
        };
        return Err((path.child(&**key), cause));
    }
    Ok(())
}
