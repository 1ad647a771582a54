//! Paths into a resource, such as `properties.template.containers[*].env`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::merge::Object;

/// Keys joined by dots. `[*]` is every element of an array, and `[0]` the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub(crate) struct FieldPath(#[schemars(with = "String")] Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Key(String),
    Index(usize),
    Each,
}

impl TryFrom<String> for FieldPath {
    type Error = String;

    fn try_from(text: String) -> Result<FieldPath, String> {
        parse(&text).map(FieldPath).ok_or_else(|| {
            format!("'{text}' is not a path: write it like properties.containers[*].env")
        })
    }
}

fn parse(text: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for part in text.split('.') {
        let mut pieces = part.split('[');
        let key = pieces.next().filter(|key| !key.is_empty() && !key.contains([']', '*']))?;
        steps.push(Step::Key(key.into()));
        for piece in pieces {
            steps.push(match piece.strip_suffix(']')? {
                "*" => Step::Each,
                index => Step::Index(index.parse().ok()?),
            });
        }
    }
    Some(steps)
}

/// A member of an object, whatever the letter case of its key.
pub(crate) fn member<'a>(object: &'a Object, key: &str) -> Option<&'a Json> {
    entry(object, key).map(|(_, value)| value)
}

fn entry<'a>(object: &'a Object, key: &str) -> Option<(&'a String, &'a Json)> {
    let any_case = || object.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    object.get_key_value(key).or_else(any_case)
}

impl FieldPath {
    /// Every value at this path that is not null, with the keys and indexes that lead to it.
    pub(crate) fn find<'a>(&self, root: &'a Json) -> Vec<(Vec<String>, &'a Json)> {
        let mut found = vec![(Vec::new(), root)];
        for step in &self.0 {
            let mut next = Vec::new();
            for (way, value) in found {
                let mut visit =
                    |name: String, inner| next.push(([&way[..], &[name]].concat(), inner));
                match (step, value) {
                    (Step::Key(key), Json::Object(object)) => {
                        entry(object, key).into_iter().for_each(|(key, v)| visit(key.clone(), v));
                    }
                    (_, Json::Array(items)) => {
                        let picked = items.iter().enumerate().filter(|(at, _)| step.picks(*at));
                        picked.for_each(|(at, item)| visit(at.to_string(), item));
                    }
                    _ => {}
                }
            }
            found = next;
        }
        found.retain(|(_, value)| !value.is_null());
        found
    }

    /// The first value at this path that is not null.
    pub(crate) fn get<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        self.find(root).into_iter().next().map(|(_, value)| value)
    }

    /// Whether the path can lead to more than one value.
    pub(crate) fn branches(&self) -> bool {
        self.0.contains(&Step::Each)
    }

    /// The last key, unless the path ends in an array's element.
    pub(crate) fn last_key(&self) -> Option<&str> {
        if let Some(Step::Key(key)) = self.0.last() { Some(key) } else { None }
    }

    /// Calls `edit` with each object that the last key belongs in, that key as the object spells
    /// it, and the `name` of the innermost array element on the way.
    pub(crate) fn edit(&self, root: &mut Json, mut edit: impl FnMut(&mut Object, &str, &str)) {
        walk(&self.0, root, "", &mut edit);
    }
}

impl Step {
    fn picks(&self, index: usize) -> bool {
        *self == Step::Each || *self == Step::Index(index)
    }
}

fn walk(
    steps: &[Step],
    value: &mut Json,
    item: &str,
    edit: &mut dyn FnMut(&mut Object, &str, &str),
) {
    match (steps, value) {
        ([Step::Key(key), rest @ ..], Json::Object(object)) => {
            let key = entry(object, key).map_or(key, |(spelt, _)| spelt).clone();
            if rest.is_empty() {
                edit(object, &key, item);
            } else if let Some(inner) = object.get_mut(&key) {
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
