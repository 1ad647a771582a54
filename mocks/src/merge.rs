//! The two ways in which one JSON value is laid over another.

use serde_json::{Map, Value as Json};

pub(crate) type Object = Map<String, Json>;

/// Merges `computed` fields: objects by key, arrays by index. A null never replaces a value.
pub(crate) fn merge(target: &mut Object, fields: &Object) {
    for (key, field) in fields {
        match target.get_mut(key) {
            Some(present) => merge_value(present, field),
            None => drop(target.insert(key.clone(), field.clone())),
        }
    }
}

fn merge_value(target: &mut Json, field: &Json) {
    match (target, field) {
        (_, Json::Null) => {}
        (Json::Object(target), Json::Object(fields)) => merge(target, fields),
        (Json::Array(target), Json::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                match target.get_mut(index) {
                    // An element that is an object or an array keeps its kind.
                    Some(Json::Object(_)) if !item.is_object() => {}
                    Some(Json::Array(_)) if !item.is_array() => {}
                    Some(present) => merge_value(present, item),
                    None => target.push(item.clone()),
                }
            }
        }
        (target, field) => *target = field.clone(),
    }
}

/// Applies a step's changes: objects merge by key, a null removes, and all else replaces.
pub(crate) fn patch(target: &mut Object, changes: &Object) {
    for (key, change) in changes {
        match (target.get_mut(key), change) {
            (_, Json::Null) => drop(target.shift_remove(key)),
            (Some(Json::Object(present)), Json::Object(changes)) => patch(present, changes),
            _ => drop(target.insert(key.clone(), change.clone())),
        }
    }
}
