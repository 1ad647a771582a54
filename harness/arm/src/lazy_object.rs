//! A JSON object that is costly to build and seldom read.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value as Json};

type Members = Map<String, Json>;

/// An object that is built when it is first read. Its clones share it.
#[derive(Clone, Debug)]
pub struct LazyObject(Arc<LazyLock<Members, Box<dyn FnOnce() -> Members + Send>>>);

impl LazyObject {
    /// The object that `build` gives.
    pub fn new(build: impl FnOnce() -> Members + Send + 'static) -> LazyObject {
        LazyObject(Arc::new(LazyLock::new(Box::new(build))))
    }
}

impl From<Members> for LazyObject {
    fn from(members: Members) -> LazyObject {
        LazyObject::new(|| members)
    }
}

impl Deref for LazyObject {
    type Target = Members;

    fn deref(&self) -> &Members {
        &self.0
    }
}

impl PartialEq for LazyObject {
    fn eq(&self, other: &LazyObject) -> bool {
        **self == **other
    }
}

impl Serialize for LazyObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Members::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for LazyObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<LazyObject, D::Error> {
        <Members as Deserialize>::deserialize(deserializer).map(LazyObject::from)
    }
}
