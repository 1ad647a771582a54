//! The key of an object whose type has no rules of its own.

use serde_json::Value as Json;

use crate::merge::Object;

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

pub(super) fn key_field(properties: &Object) -> Option<(&str, &Json)> {
    KEYS.into_iter().find_map(|field| Some((field, properties.get(field)?)))
}
