//! What-if's changes, which serialise as ARM's own.

use armrepro_arm::{JsonPath, Segment};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

/// What a deployment would do to one resource.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// The resource's id, or the expression for it if that is not known before the deployment runs.
    pub resource_id: String,
    /// What would happen.
    pub change_type: ChangeType,
    /// Why what-if cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported_reason: Option<String>,
    /// The resource as it is, if it exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Json>,
    /// The resource as it would be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Json>,
    /// How the two differ, if they were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delta: Option<Vec<PropertyChange>>,
}

/// The kinds of [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ChangeType {
    /// It does not exist yet.
    Create,
    /// It exists, and complete mode would remove it.
    Delete,
    /// It exists, and would be left alone.
    Ignore,
    /// It would be written with other values.
    Modify,
    /// It would be written as it is.
    NoChange,
    /// What-if cannot tell.
    Unsupported,
}

/// What a deployment would do to one property, or to one element of an array.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PropertyChange {
    /// The way from the resource, or from the change above. An array directly inside an array has none.
    #[serde(skip_serializing_if = "<[Segment]>::is_empty", serialize_with = "dotted")]
    pub path: JsonPath,
    /// What would happen.
    pub property_change_type: PropertyChangeType,
    /// The value as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Json>,
    /// The value as it would be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Json>,
    /// The changes inside an array, or inside one of its elements.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<PropertyChange>,
}

/// The kinds of [`PropertyChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum PropertyChangeType {
    /// It would be added.
    Create,
    /// It would be removed.
    Delete,
    /// It would get another value.
    Modify,
    /// It is an array whose elements would change.
    Array,
    /// The template states it, and the provider ignores that.
    NoEffect,
}

impl Change {
    pub(crate) fn new(resource_id: &str, change_type: ChangeType) -> Change {
        let (unsupported_reason, before, after, delta) = Default::default();
        let resource_id = resource_id.into();
        Change { resource_id, change_type, unsupported_reason, before, after, delta }
    }
}

impl PropertyChange {
    pub(super) fn new(path: JsonPath, property_change_type: PropertyChangeType) -> PropertyChange {
        PropertyChange {
            path,
            property_change_type,
            before: None,
            after: None,
            children: Vec::new(),
        }
    }

    /// The path as ARM writes it: keys joined by dots, or an element's index alone.
    pub fn path_text(&self) -> String {
        text_of(&self.path)
    }
}

fn text_of(path: &JsonPath) -> String {
    if let [Segment::Index(index)] = path[..] { index.to_string() } else { path.to_string() }
}

fn dotted<S: Serializer>(path: &JsonPath, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&text_of(path))
}
