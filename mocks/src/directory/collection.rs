//! The objects of one extension type, found by key without a scan.

use std::collections::{BTreeSet, HashMap};

use armrepro_arm::name::fold;
use serde_json::Value as Json;

use super::key;
use super::kinds::GraphType;
use crate::merge::Object;

#[derive(Debug)]
pub(super) struct Collection {
    kind: Option<&'static GraphType>,
    /// A removed object leaves a gap, so that places stay valid.
    objects: Vec<Option<Object>>,
    /// From a folded key, its first segment or an identifying value to the places that have, or once had, it.
    index: HashMap<String, BTreeSet<usize>>,
}

impl Collection {
    pub(super) fn new(kind: Option<&'static GraphType>) -> Collection {
        Collection { kind, objects: Vec::new(), index: HashMap::new() }
    }

    /// The text by which an object is known in this collection.
    pub(super) fn key(&self, object: &Object) -> String {
        self.kind.and_then(|kind| kind.key(object)).unwrap_or_else(|| key::key(object))
    }

    /// The place of the first object with this key, in any letter case.
    pub(super) fn find_key(&self, key: &str) -> Option<usize> {
        let wanted = Some(fold(key)).filter(|key| !key.is_empty())?;
        self.find(key, |object| fold(&self.key(object)) == wanted)
    }

    /// The place of the first object whose `field`, one of [`key::KEYS`], is exactly `value`.
    pub(super) fn find_field(&self, field: &str, value: &Json) -> Option<usize> {
        self.find(&key::text(value), |object| object.get(field) == Some(value))
    }

    /// The objects whose key is `parent`, a slash and more.
    pub(super) fn under(&self, parent: &str) -> impl Iterator<Item = &Object> {
        let places = self.index.get(&(fold(parent) + "/")).into_iter().flatten();
        places.filter_map(|&place| self.get(place))
    }

    pub(super) fn get(&self, place: usize) -> Option<&Object> {
        self.objects.get(place)?.as_ref()
    }

    pub(super) fn push(&mut self, object: Object) {
        self.put(None, object);
    }

    /// Replaces the object at `place`, or adds one.
    pub(super) fn put(&mut self, place: Option<usize>, object: Object) {
        let place = place.unwrap_or_else(|| {
            self.objects.push(None);
            self.objects.len() - 1
        });
        let values = key::KEYS.iter().filter_map(|field| object.get(*field)).map(key::text);
        let key = self.key(&object);
        let parent = key.split_once('/').map(|(parent, _)| format!("{parent}/"));
        for text in values.chain(parent).chain([key]) {
            self.index.entry(fold(&text)).or_default().insert(place);
        }
        self.objects[place] = Some(object);
    }

    pub(super) fn take(&mut self, place: usize) -> Option<Object> {
        self.objects.get_mut(place)?.take()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().flatten()
    }

    /// The objects, for changes that leave their keys alone.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.objects.iter_mut().flatten()
    }

    fn find(&self, text: &str, is_wanted: impl Fn(&Object) -> bool) -> Option<usize> {
        let places = self.index.get(&fold(text))?;
        places.iter().copied().find(|&place| self.get(place).is_some_and(&is_wanted))
    }
}
