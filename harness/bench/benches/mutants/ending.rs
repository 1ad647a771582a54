//! Compares two results of `deploy --output json`, with none of the search's own code.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

/// The paths at which the status, the error codes, the outputs or the resources differ.
pub(crate) fn differences(one: &Json, other: &Json) -> BTreeSet<String> {
    let [one, other] = [one, other].map(|result| {
        let mut values = BTreeMap::new();
        for section in ["status", "error", "outputs", "resources"] {
            gather(&mut values, section.into(), &result[section]);
        }
        // An error's words hold times and ids for support.
        values.retain(|path, _| !(path.starts_with("error") && path.ends_with(".message")));
        values.values_mut().for_each(|all| all.sort());
        values
    });
    let paths = one.keys().chain(other.keys());
    paths.filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

/// The elements of an array share one path, so their order does not count.
fn gather(values: &mut BTreeMap<String, Vec<String>>, path: String, json: &Json) {
    match json {
        Json::Array(items) => items.iter().for_each(|it| gather(values, format!("{path}[]"), it)),
        Json::Object(members) => {
            members.iter().for_each(|(key, it)| gather(values, format!("{path}.{key}"), it))
        }
        _ => values.entry(path).or_default().push(json.to_string()),
    }
}
