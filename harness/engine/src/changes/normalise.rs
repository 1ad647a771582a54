//! Takes away the differences that what-if does not count.

use armrepro_arm::name::{fold, same};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::delta::{Alignment, align};
use super::member;
use crate::expression::parse_network;

/// Removes `properties.provisioningState`, and gives it if it was spelled exactly so.
pub(super) fn take_provisioning_state(resource: &mut Json) -> Option<Json> {
    let properties = resource.get_mut("properties")?.as_object_mut()?;
    let state = properties.shift_remove("provisioningState");
    properties.retain(|key, _| !same(key, "provisioningState"));
    state.filter(|state| !is_empty(state))
}

/// Removes empty members, innermost first, and sorts the others. Array elements stay.
pub(super) fn tidy(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(tidy),
        Json::Object(members) => {
            let mut kept: Vec<_> = std::mem::take(members).into_iter().collect();
            kept.retain_mut(|(_, member)| {
                tidy(member);
                !is_empty(member)
            });
            kept.sort_by(|left, right| lower(&left.0).cmp(lower(&right.0)));
            *members = kept.into_iter().collect();
        }
        _ => {}
    }
}

/// Gives both sides the same identity, and `after` the spellings and types that `before` has.
pub(super) fn make_alike(before: &mut Json, after: &mut Json) {
    tidy(before);
    let (Json::Object(old), Json::Object(new)) = (&mut *before, &mut *after) else { return };
    for key in ["id", "type", "name", "apiVersion"] {
        old.extend(new.get(key).map(|value| (key.into(), value.clone())));
    }
    let is_none =
        |identity: &Json| member(identity, "type").as_str().is_some_and(|kind| same(kind, "None"));
    match (old.get("identity"), new.get("identity")) {
        (Some(identity), None) if is_none(identity) => {
            drop(new.insert("identity".into(), identity.clone()))
        }
        (None, Some(identity)) if is_none(identity) => drop(new.shift_remove("identity")),
        _ => {}
    }
    tidy(before);
    imitate_keys(before, after);
    imitate_values(before, after);
    tidy(after);
}

/// Gives keys the letter case that they have in `before`. Array elements pair by position.
fn imitate_keys(before: &Json, after: &mut Json) {
    match (before, after) {
        (Json::Array(old), Json::Array(new)) => {
            old.iter().zip(new).for_each(|(old, new)| imitate_keys(old, new))
        }
        (Json::Object(old), Json::Object(new)) => {
            let by_folded_key: FxHashMap<_, _> =
                old.iter().rev().map(|entry| (fold(entry.0), entry)).collect();
            for (key, mut value) in std::mem::take(new) {
                let twin =
                    old.get_key_value(&key).or_else(|| by_folded_key.get(&fold(&key)).copied());
                if let Some((_, before)) = twin {
                    imitate_keys(before, &mut value);
                }
                new.insert(twin.map_or(key, |(spelling, _)| spelling.clone()), value);
            }
        }
        _ => {}
    }
}

/// Makes each changed scalar like the one that it replaces.
fn imitate_values(before: &Json, after: &mut Json) {
    match (before, after) {
        (Json::Object(old), Json::Object(new)) => {
            for (key, value) in new {
                imitate_values(old.get(key).unwrap_or(&Json::Null), value);
            }
        }
        (Json::Array(old), Json::Array(new)) => {
            let Alignment { deleted, twins } = align(old, new);
            for (index, (value, twin)) in new.iter_mut().zip(twins).enumerate() {
                let replaced = (deleted.get(index) == Some(&true)).then_some(index);
                if let Some(twin) = twin.or(replaced) {
                    imitate_values(&old[twin], value);
                }
            }
        }
        (_, after) => {
            if let Some(alike) = alike_scalar(before, after) {
                *after = alike;
            }
        }
    }
}

/// `after` in the type of `before`, or `before` itself where the two mean the same.
fn alike_scalar(before: &Json, after: &Json) -> Option<Json> {
    match (before, after) {
        (Json::Bool(_), Json::String(text)) => {
            text.trim().to_lowercase().parse().ok().map(Json::Bool)
        }
        (Json::Number(old), Json::String(text)) if old.is_f64() => {
            text.trim().parse().ok().and_then(serde_json::Number::from_f64).map(Json::Number)
        }
        (Json::Number(_), Json::String(text)) => text.trim().parse::<i64>().ok().map(Json::from),
        (Json::String(_), Json::Bool(_) | Json::Number(_)) => Some(after.to_string().into()),
        (Json::Number(old), Json::Number(new)) if old.is_f64() != new.is_f64() => {
            (old.as_f64() == new.as_f64()).then(|| before.clone())
        }
        (Json::String(old), Json::String(new)) if old != new => {
            (same_network(old, new) || same_id(old, new)).then(|| before.clone())
        }
        _ => None,
    }
}

fn same_network(old: &str, new: &str) -> bool {
    let network = |text: &str| text.contains('/').then(|| parse_network(text)).flatten();
    network(old).is_some_and(|old| Some(old) == network(new))
}

fn same_id(old: &str, new: &str) -> bool {
    let (old, new) = (old.trim_start_matches('/'), new.trim_start_matches('/'));
    same(old, new)
        && old
            .split_once('/')
            .is_some_and(|(root, _)| same(root, "subscriptions") || same(root, "providers"))
}

fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.is_empty(),
        Json::Bool(_) | Json::Number(_) => false,
    }
}

fn lower(key: &str) -> impl Iterator<Item = u8> {
    key.bytes().map(|byte| byte.to_ascii_lowercase())
}
