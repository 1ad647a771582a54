//! Paths into a JSON value, such as `properties.containers[0].env`. Keys match in any letter case.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::name;

/// One step into a JSON value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    /// A member of an object.
    Key(String),
    /// An element of an array.
    Index(usize),
}

impl Segment {
    /// The key, unless this is an index.
    pub fn as_key(&self) -> Option<&str> {
        if let Segment::Key(key) = self { Some(key) } else { None }
    }

    /// The member or element of `json`.
    pub fn get<'a>(&self, json: &'a Json) -> Option<&'a Json> {
        match self {
            Segment::Key(key) => name::member(json, key),
            Segment::Index(index) => json.get(index),
        }
    }

    /// The same, to be changed.
    pub fn get_mut<'a>(&self, json: &'a mut Json) -> Option<&'a mut Json> {
        match self {
            Segment::Key(key) => json.get_mut(&*name::spelling(json.as_object()?, key)),
            Segment::Index(index) => json.get_mut(index),
        }
    }
}

impl From<&str> for Segment {
    fn from(key: &str) -> Segment {
        Segment::Key(key.into())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Segment {
        Segment::Index(index)
    }
}

/// The way from the top of a JSON value to one value in it. It prints as `a.b[0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JsonPath(Vec<Segment>);

impl JsonPath {
    /// The path that follows these keys.
    pub fn of<const N: usize>(keys: [&str; N]) -> JsonPath {
        keys.into_iter().map(Segment::from).collect()
    }

    /// The path to a member or an element of the value at this one.
    #[must_use]
    pub fn child(&self, segment: impl Into<Segment>) -> JsonPath {
        self.iter().cloned().chain([segment.into()]).collect()
    }

    /// This path, continued by `rest`.
    #[must_use]
    pub fn join(&self, rest: &[Segment]) -> JsonPath {
        JsonPath([self, rest].concat())
    }

    /// The path to the array or object that holds the value.
    pub fn parent(&self) -> Option<JsonPath> {
        self.split_last().map(|(_, rest)| rest.into())
    }

    /// Goes one step further in.
    pub fn push(&mut self, segment: impl Into<Segment>) {
        self.0.push(segment.into());
    }

    /// Goes one step back out.
    pub fn pop(&mut self) -> Option<Segment> {
        self.0.pop()
    }

    /// The name of the member that the path ends in, or of the array whose element it ends in.
    pub fn last_key(&self) -> Option<&str> {
        self.iter().rev().find_map(Segment::as_key)
    }

    /// Whether this path is `outer`, or leads into it.
    pub fn is_within(&self, outer: &JsonPath) -> bool {
        let is_same = |pair: (&Segment, &Segment)| match pair {
            (Segment::Key(own), Segment::Key(other)) => name::same(own, other),
            (own, other) => own == other,
        };
        self.len() >= outer.len() && self.iter().zip(outer.iter()).all(is_same)
    }

    /// Whether the path ends in these keys. A `*` stands for any one key or index.
    pub fn ends_in(&self, keys: &[&str]) -> bool {
        let fits = |(segment, key): (&Segment, &&str)| {
            *key == "*" || segment.as_key().is_some_and(|own| name::same(own, key))
        };
        self.len() >= keys.len() && self.iter().rev().zip(keys.iter().rev()).all(fits)
    }

    /// The paths of all members or elements of the value at this path below `root`.
    pub fn children(&self, root: &Json) -> Vec<JsonPath> {
        match self.get(root) {
            Some(Json::Array(items)) => (0..items.len()).map(|index| self.child(index)).collect(),
            Some(Json::Object(members)) => members.keys().map(|key| self.child(&**key)).collect(),
            _ => Vec::new(),
        }
    }

    /// Takes the value at this path out of `root`. The others keep their order.
    pub fn remove(&self, root: &mut Json) -> Option<Json> {
        match (self.parent()?.get_mut(root)?, self.last()?) {
            (Json::Object(members), Segment::Key(key)) => {
                members.shift_remove(&*name::spelling(members, key))
            }
            (Json::Array(items), Segment::Index(index)) => {
                (*index < items.len()).then(|| items.remove(*index))
            }
            _ => None,
        }
    }

    /// The value at this path below `root`.
    pub fn get<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        self.iter().try_fold(root, |json, segment| segment.get(json))
    }

    /// The same, to be changed.
    pub fn get_mut<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.iter().try_fold(root, |json, segment| segment.get_mut(json))
    }
}

impl Deref for JsonPath {
    type Target = [Segment];

    fn deref(&self) -> &[Segment] {
        &self.0
    }
}

impl From<&[Segment]> for JsonPath {
    fn from(segments: &[Segment]) -> JsonPath {
        JsonPath(segments.into())
    }
}

impl FromIterator<Segment> for JsonPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> JsonPath {
        JsonPath(segments.into_iter().collect())
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(position, segment)| match segment {
            Segment::Key(key) if position == 0 => f.write_str(key),
            Segment::Key(key) => write!(f, ".{key}"),
            Segment::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// A path in which `[*]` stands for every element of an array, as mocks files write it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathPattern(Vec<PatternStep>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum PatternStep {
    One(Segment),
    EachElement,
}

impl FromStr for PathPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<PathPattern, String> {
        parse(text).map(PathPattern).ok_or_else(|| {
            format!("'{text}' is not a path: write it like properties.containers[*].env")
        })
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            PatternStep::One(Segment::Key(key)) if position == 0 => f.write_str(key),
            PatternStep::One(Segment::Key(key)) => write!(f, ".{key}"),
            PatternStep::One(Segment::Index(index)) => write!(f, "[{index}]"),
            PatternStep::EachElement => f.write_str("[*]"),
        })
    }
}

fn parse(text: &str) -> Option<Vec<PatternStep>> {
    let mut steps = Vec::new();
    for part in text.split('.') {
        let mut pieces = part.split('[');
        let key = pieces.next().filter(|key| !key.is_empty() && !key.contains([']', '*']))?;
        steps.push(PatternStep::One(key.into()));
        for piece in pieces {
            steps.push(match piece.strip_suffix(']')? {
                "*" => PatternStep::EachElement,
                index => PatternStep::One(Segment::Index(index.parse().ok()?)),
            });
        }
    }
    Some(steps)
}

impl PathPattern {
    /// Every value that matches and is not null, each with its path as `root` spells it.
    pub fn find<'a>(&self, root: &'a Json) -> Vec<(JsonPath, &'a Json)> {
        let mut found = vec![(JsonPath::default(), root)];
        for step in &self.0 {
            let mut next = Vec::new();
            for (path, value) in found {
                match (step, value) {
                    (PatternStep::One(Segment::Key(key)), Json::Object(object)) => next.extend(
                        name::entry(object, key).map(|(key, member)| (path.child(&**key), member)),
                    ),
                    (_, Json::Array(items)) => {
                        let picked = items.iter().enumerate().filter(|(at, _)| step.picks(*at));
                        next.extend(picked.map(|(at, item)| (path.child(at), item)));
                    }
                    _ => {}
                }
            }
            found = next;
        }
        found.retain(|(_, value)| !value.is_null());
        found
    }

    /// The first value that matches and is not null.
    pub fn get<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        self.find(root).into_iter().next().map(|(_, value)| value)
    }

    /// The keys on the way, without the steps into arrays.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|step| if let PatternStep::One(one) = step { one.as_key() } else { None })
    }

    /// Whether the pattern has a `[*]`, and so can match more than one value.
    pub fn branches(&self) -> bool {
        self.0.contains(&PatternStep::EachElement)
    }

    /// The last key, unless the pattern ends in an array's element.
    pub fn last_key(&self) -> Option<&str> {
        if let Some(PatternStep::One(segment)) = self.0.last() { segment.as_key() } else { None }
    }

    /// Calls `edit` with each object that the last key belongs in, that key as the object spells
    /// it, and the `name` of the innermost array element on the way.
    pub fn edit(&self, root: &mut Json, mut edit: impl FnMut(&mut Map<String, Json>, &str, &str)) {
        walk(&self.0, root, "", &mut edit);
    }
}

impl PatternStep {
    fn picks(&self, index: usize) -> bool {
        *self == PatternStep::EachElement || *self == PatternStep::One(Segment::Index(index))
    }
}

fn walk(
    steps: &[PatternStep],
    value: &mut Json,
    item: &str,
    edit: &mut impl FnMut(&mut Map<String, Json>, &str, &str),
) {
    match (steps, value) {
        ([PatternStep::One(Segment::Key(key)), rest @ ..], Json::Object(object)) => {
            let key = name::spelling(object, key);
            if rest.is_empty() {
                edit(object, &key, item);
            } else if let Some(inner) = object.get_mut(&*key) {
                walk(rest, inner, item, edit);
            }
        }
        ([step, rest @ ..], Json::Array(items)) => {
            for (index, element) in items.iter_mut().enumerate().filter(|(at, _)| step.picks(*at)) {
                let name = element["name"].as_str().map_or_else(|| index.to_string(), String::from);
                walk(rest, element, &name, edit);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_finds_paths_that_lead_back_to_its_matches() {
        let json = json!({"Rules": [{"port": 80}, {"port": null}, {"PORT": 443}]});
        let found = "rules[*].port".parse::<PathPattern>().unwrap().find(&json);
        let printed: Vec<String> = found.iter().map(|(path, _)| path.to_string()).collect();
        assert_eq!(printed, ["Rules[0].port", "Rules[2].PORT"]);
        assert!(found.iter().all(|(path, value)| path.get(&json) == Some(value)));
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        for text in ["", "a..b", "a[", "a[x]", "*"] {
            assert!(text.parse::<PathPattern>().is_err(), "{text}");
        }
    }
}
