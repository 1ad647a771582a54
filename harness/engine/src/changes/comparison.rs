//! The difference between two states of one thing, in the form of what-if's result.

use serde_json::Value as Json;

use super::delta;
use super::types::{Change, ChangeType};

impl Change {
    /// What leads from `before` to `after`, if they differ. Unlike what-if, this overlooks nothing.
    pub fn between(id: &str, before: Option<&Json>, after: Option<&Json>) -> Option<Change> {
        let (change_type, delta) = match (before, after) {
            _ if before == after => return None,
            (Some(before), Some(after)) => {
                (ChangeType::Modify, Some(delta::between(before, after)))
            }
            (Some(_), None) => (ChangeType::Delete, None),
            (None, _) => (ChangeType::Create, None),
        };
        Some(Change {
            before: before.cloned(),
            after: after.cloned(),
            delta,
            ..Change::new(id, change_type)
        })
    }
}
