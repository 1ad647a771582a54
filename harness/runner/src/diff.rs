//! How the results of two deployments differ.

use std::collections::BTreeMap;

use armrepro_arm::JsonPath;
use armrepro_arm::name::fold;
use armrepro_engine::{Change, PropertyChange};
use armrepro_mocks::Cloud;
use serde_json::{Map, Value as Json};

/// One value that is added, removed or replaced.
pub(crate) struct Row<'a> {
    pub(crate) path: String,
    pub(crate) before: Option<&'a Json>,
    pub(crate) after: Option<&'a Json>,
}

/// The resources and Graph objects that differ between two clouds, in the order of their ids.
///
/// What was written is compared, so nothing that a provider merely makes up shows.
pub(crate) fn resource_changes(old: &Cloud, new: &Cloud) -> Vec<Change> {
    let mut pairs: BTreeMap<String, (String, [Option<Json>; 2])> = BTreeMap::new();
    for (side, cloud) in [old, new].into_iter().enumerate() {
        let objects =
            cloud.graph().into_iter().map(|(key, it)| (format!("Microsoft.Graph/{key}"), it));
        for (id, body) in cloud.written().into_iter().map(without_envelope).chain(objects) {
            let pair = pairs.entry(fold(&id)).or_default();
            (pair.0, pair.1[side]) = (id, Some(body));
        }
    }
    let pairs = pairs.values();
    pairs.filter_map(|(id, [old, new])| Change::between(id, old.as_ref(), new.as_ref())).collect()
}

/// The id says all that these members do.
fn without_envelope((id, mut body): (String, Json)) -> (String, Json) {
    let envelope = ["id", "name", "type"].map(|key| JsonPath::of([key]));
    for path in envelope.into_iter().chain([JsonPath::of(["properties", "provisioningState"])]) {
        path.remove(&mut body);
    }
    if let Some(members) = body.as_object_mut() {
        members.retain(|key, value| key != "properties" || *value != Json::from(Map::new()));
    }
    (id, body)
}

/// The innermost of `changes`, each with its whole path.
pub(crate) fn flat_rows(changes: &[PropertyChange]) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let mut open: Vec<_> = changes.iter().rev().map(|it| (JsonPath::default(), it)).collect();
    while let Some((outer, change)) = open.pop() {
        let path = outer.join(&change.path);
        if change.children.is_empty() {
            let (before, after) = (change.before.as_ref(), change.after.as_ref());
            rows.push(Row { path: path.to_string(), before, after });
        }
        open.extend(change.children.iter().rev().map(|child| (path.clone(), child)));
    }
    rows
}
