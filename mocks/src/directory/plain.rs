//! The plain extension, which the recordings were made against: it stores whatever it is sent.

use armrepro_arm::Response;
use serde_json::Value as Json;

use super::collection::Collection;
use super::errors::not_present;
use crate::answer::{ok, refusal};
use crate::merge::{Object, merge};
use crate::stable;

/// The fields that can identify an object. The first that a body has is its key.
pub(super) const KEYS: [&str; 5] = ["uniqueName", "appId", "userPrincipalName", "name", "id"];

pub(super) fn key(properties: &Object) -> String {
    key_field(properties).map(|(_, value)| text(value)).unwrap_or_default()
}

/// A value as it stands in an id or a message.
pub(super) fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => String::new(),
        other => other.to_string(),
    }
}

pub(super) fn read(collection: &Collection, properties: &Object) -> Response {
    match find(collection, properties).and_then(|place| collection.get(place)) {
        Some(object) => ok(object.clone().into()),
        None => refusal(404, "NotFound", &not_present(&key(properties))),
    }
}

pub(super) fn write(
    collection: &mut Collection,
    object_path: &str,
    properties: &Object,
    computed: &[&Object],
) -> Response {
    let place = find(collection, properties);
    let new = || Object::from_iter([("id".into(), stable::object_id(object_path).into())]);
    let mut object = place.and_then(|place| collection.take(place)).unwrap_or_else(new);
    object.extend(properties.clone());
    computed.iter().for_each(|fields| merge(&mut object, fields));
    collection.put(place, object.clone());
    ok(object.into())
}

fn find(collection: &Collection, properties: &Object) -> Option<usize> {
    let (field, value) = key_field(properties)?;
    collection.find_field(field, value)
}

fn key_field(properties: &Object) -> Option<(&str, &Json)> {
    KEYS.into_iter().find_map(|field| Some((field, properties.get(field)?)))
}
