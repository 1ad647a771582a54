//! The plain extension, which the recordings were made against: it stores whatever it is sent.

use armrepro_arm::Response;

use super::collection::Collection;
use super::errors::not_present;
use super::key::{key, key_field};
use crate::answer::{ok, refusal};
use crate::merge::{Object, merge};
use crate::stable;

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
