//! Finds the other resources that share a key with one, or hold its id, without looking at them all.

use std::collections::BTreeSet;

use armrepro_arm::id;
use armrepro_arm::name::{fold, member};
use serde_json::Value as Json;

use super::view::View;
use crate::condition::{Env, Field, RuleResource, networks, text_of};
use crate::format::{KeyPart, Rule};
use crate::rules::Check;

/// The property of a soft-deleted resource that says when its name is free again.
pub(super) const PURGE_DATE: &str = "scheduledPurgeDate";

/// How the keys of one side of a `unique`, `disjoint` or `inUse` check are made.
#[derive(Clone, Copy)]
pub(super) struct Keying<'a> {
    rule: &'a Rule,
    types: &'a [String],
    path: &'a [Field],
    /// None means that the value at `path` is the key.
    parts: Option<&'a [KeyPart]>,
}

/// One key of a resource, and the id of the resource or of the named part of it that has that key.
pub(super) struct HeldKey {
    pub(super) text: String,
    pub(super) holder: String,
}

impl<'a> Keying<'a> {
    /// The side of the resource that is written.
    pub(super) fn own(rule: &'a Rule) -> Keying<'a> {
        let parts = rule.unique.as_deref().or(rule.disjoint.as_deref());
        Keying { rule, types: &rule.types.0, path: &rule.path.0, parts }
    }

    /// The side of the resources that it is compared with.
    fn others(rule: &'a Rule) -> Keying<'a> {
        let own = Keying::own(rule);
        let Some(among) = rule.among.as_ref().or(rule.in_use.as_ref()) else { return own };
        Keying {
            rule,
            types: if among.types.0.is_empty() { own.types } else { &among.types.0 },
            path: if among.path.0.is_empty() { own.path } else { &among.path.0 },
            parts: among.key.as_deref().or(own.parts),
        }
    }

    /// The key of the value that `env` is at. There is none if a part of it is absent or not known.
    pub(super) fn key(&self, env: Env<'_>) -> Option<String> {
        let Some(parts) = self.parts else { return Some(fold(env.value()?.as_str()?)) };
        let mut key = String::new();
        for part in parts {
            let value = part.value(env).ok().filter(|it| !it.is_null() && it != "")?;
            key.extend([&fold(&text_of(&value)), "\n"]);
        }
        if self.rule.disjoint.is_some() {
            key += &networks::bits(env.value()?.as_str()?)?;
        }
        Some(key)
    }

    pub(super) fn keys(&self, view: &View<'_>, resource: &RuleResource<'_>) -> Vec<HeldKey> {
        let env = Env::new(view, resource);
        // An `if` that a resource fails by itself also keeps it from being the other one.
        let is_symmetric = self.rule.among.is_none() && self.rule.in_use.is_none();
        let condition = self.rule.condition.as_ref().filter(|_| is_symmetric);
        let key = |env: Env<'_>, item: Option<(&str, &Json)>| {
            let text =
                self.key(env).filter(|_| condition.is_none_or(|it| it.holds(env) != Ok(false)))?;
            let named =
                item.and_then(|(array, item)| Some((array, member(item, "name")?.as_str()?)));
            let part = named.map(|(array, name)| format!("/{array}/{name}")).unwrap_or_default();
            Some(HeldKey { text, holder: format!("{}{part}", resource.id) })
        };
        if self.path.is_empty() {
            return Vec::from_iter(key(env, None));
        }
        let found = self.path.iter().flat_map(|field| field.find(env));
        found.filter_map(|found| key(found.within(env), found.item())).collect()
    }

    /// Whether two keys conflict.
    fn meets(&self, one: &str, other: &str) -> bool {
        one == other
            || self.rule.disjoint.is_some() && (one.starts_with(other) || other.starts_with(one))
    }

    /// What `index` has under the keys that meet `key`.
    pub(super) fn look_up<'i, T: Ord + Default>(
        &self,
        index: &'i BTreeSet<(String, T)>,
        key: &str,
    ) -> Vec<&'i T> {
        let from = |key: &str| index.range((key.to_owned(), T::default())..);
        let within =
            from(key).take_while(|(other, _)| other.starts_with(key) && self.meets(key, other));
        let bits = self
            .rule
            .disjoint
            .as_ref()
            .map_or(key.len(), |_| key.rfind('\n').map_or(0, |at| at + 1));
        let around = (bits..key.len()).map(|end| &key[..end]);
        let around =
            around.flat_map(|wider| from(wider).take_while(move |(other, _)| other == wider));
        around.chain(within).map(|(_, entry)| entry).collect()
    }
}

impl<'a> View<'a> {
    /// The other resources of `check` that have `key`, but for those whose ids are `is_exempt`.
    pub(super) fn holders(
        &self,
        check: &Check,
        key: &str,
        is_exempt: impl Fn(&str) -> bool,
    ) -> Vec<(RuleResource<'a>, HeldKey)> {
        let (others, stored) = (Keying::others(&check.rule), View::new(self.cloud, self.now));
        let mut indexes = self.cloud.enforcement.indexes.borrow_mut();
        let index = indexes.entry(std::ptr::from_ref(check).addr()).or_default();
        for (id, changed_type) in self.cloud.store.changes_since(index.seen) {
            for resource in stored.indexed(&others, id, changed_type) {
                let keys = others.keys(&stored, &resource).into_iter();
                index.ids_by_key.extend(keys.map(|key| (key.text, resource.id.to_string())));
            }
        }
        index.seen = self.cloud.store.change_count();
        let candidates = others.look_up(&index.ids_by_key, key).into_iter();
        let confirmed = candidates.filter(|id| !is_exempt(id)).filter_map(|id| {
            let other = stored.latest(id).filter(|other| !stored.is_purged(other))?;
            let mut keys = others.keys(&stored, &other).into_iter();
            keys.find(|other| others.meets(key, &other.text)).map(|key| (other, key))
        });
        confirmed.collect()
    }

    /// The resource `id` and its inline children, as far as they are of the types of `keying`.
    fn indexed(&self, keying: &Keying<'_>, id: &str, own_type: &str) -> Vec<RuleResource<'a>> {
        let arrays = self.cloud.inline_arrays(id, own_type, keying.types);
        let is_indexed = Check::fits(keying.types, own_type);
        let Some(resource) = (is_indexed || !arrays.is_empty()).then(|| self.latest(id)).flatten()
        else {
            return Vec::new();
        };
        let children = arrays.iter().flat_map(|array| array.children(id, resource.body));
        let mut all: Vec<_> =
            children.map(|child| RuleResource::new(child.id, child.body)).collect();
        all.extend(is_indexed.then_some(resource));
        all
    }

    /// Whether this is a soft-deleted resource whose time is up.
    pub(super) fn is_purged(&self, resource: &RuleResource<'_>) -> bool {
        let date = resource.body["properties"][PURGE_DATE].as_str();
        let date = date.and_then(|date| date.parse::<jiff::Timestamp>().ok());
        date.is_some_and(|date| date <= self.now.timestamp())
            && id::resource_group_id(&resource.id).is_none()
    }
}
