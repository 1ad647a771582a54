//! The stand-ins in use, and what they add to and hide from a resource.

use std::borrow::Cow;
use std::collections::HashMap;

use armrepro_arm::name::{entry, fold, same, spelling};
use armrepro_arm::{Time, id, resource_type};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::store::StoredResource;
use crate::builtin::{BuiltinProvider, builtin_names};
use crate::format::{Mocks, Placeholders, PreflightRule, StandIn, WhatIfNoise};
use crate::merge::{Object, merge};
use crate::stable;

#[derive(Debug)]
pub(super) struct StandIns {
    /// The namespaces whose built-in stand-ins are in use.
    builtins: Vec<&'static str>,
    /// Whether the built-in families and what-if's noise apply, as they do with the catalogue.
    has_families: bool,
    /// Whether that noise applies all the same.
    pub(super) is_noise_allowed: bool,
    /// Those of the mocks files, by folded type, the topmost file's first.
    types: HashMap<String, Vec<StandIn>>,
    /// The files' preflight rules, the topmost file's first.
    rules: Vec<PreflightRule>,
}

/// Where the body of a resource came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BodySource {
    /// A mocks file, which may state read-only fields.
    Declared,
    /// A template, which may not.
    Written,
}

impl StandIns {
    pub(super) fn new(builtins: &[&str]) -> StandIns {
        let mut known = builtin_names();
        // Most runs use them all, and then no name needs to be searched for.
        if known != builtins {
            known.retain(|known| builtins.iter().any(|name| name.eq_ignore_ascii_case(known)));
        }
        StandIns {
            builtins: known,
            has_families: true,
            is_noise_allowed: false,
            types: HashMap::new(),
            rules: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, mocks: &Mocks) {
        self.has_families = mocks.catalogue.unwrap_or(self.has_families);
        for (name, stand_in) in &mocks.types {
            self.types.entry(fold(name)).or_default().insert(0, stand_in.clone());
        }
        self.rules.splice(..0, mocks.preflight.iter().cloned());
    }

    pub(super) fn clear_emptied(&mut self, step: &Mocks) {
        if step.preflight.is_emptied() {
            self.rules.clear();
        }
    }

    pub(super) fn has_builtins(&self) -> bool {
        !self.builtins.is_empty()
    }

    pub(super) fn uses(&self, namespace: &str) -> bool {
        self.builtins.iter().any(|builtin| builtin.eq_ignore_ascii_case(namespace))
    }

    /// The stand-ins for the type of the resource `id`, topmost first. None means a plain provider.
    pub(super) fn of(&self, id: &str) -> Vec<&StandIn> {
        if self.builtins.is_empty() && self.types.is_empty() {
            return Vec::new();
        }
        let wanted = id::resource_type(id);
        let has_family = self.has_families && self.uses(resource_type::namespace(&wanted));
        let family = has_family.then(|| BuiltinProvider::family(&wanted)).flatten();
        let files = family.map(BuiltinProvider::mocks).into_iter().chain(self.builtin(&wanted));
        self.layers(&wanted, files)
    }

    /// What what-if gets wrong about the resource `id`, whether or not its defects hold.
    pub(super) fn noise(&self, id: &str) -> Vec<&WhatIfNoise> {
        let wanted = id::resource_type(id);
        let is_noisy = (self.has_families || self.is_noise_allowed)
            && self.uses(resource_type::namespace(&wanted));
        let file = is_noisy.then(|| BuiltinProvider::noise().mocks());
        let layers = self.layers(&wanted, file.into_iter());
        layers.into_iter().flat_map(|stand_in| &stand_in.what_if).collect()
    }

    fn layers(&self, wanted: &str, builtin: impl Iterator<Item = &'static Mocks>) -> Vec<&StandIn> {
        let builtin = builtin.flat_map(|mocks| &mocks.types);
        let builtin = builtin.filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let own = self.types.get(&fold(wanted)).into_iter().flatten();
        own.chain(builtin.map(|(_, stand_in)| stand_in)).collect()
    }

    pub(super) fn preflight_rules(&self, resource_type: &str) -> Vec<&PreflightRule> {
        let builtin = self.builtin(resource_type).into_iter().flat_map(|it| it.preflight.iter());
        let all = self.rules.iter().chain(builtin);
        all.filter(|rule| rule.resource_type.eq_ignore_ascii_case(resource_type)).collect()
    }

    /// The resource without what its stand-in added, which Azure's what-if filters out as noise.
    pub(super) fn without_noise(&self, resource: &StoredResource) -> Json {
        let mut stated = resource.stated().clone();
        hide_write_only(&self.of(&resource.id), &mut stated);
        stated
    }

    fn builtin(&self, resource_type: &str) -> Option<&'static Mocks> {
        let namespace = resource_type::namespace(resource_type);
        BuiltinProvider::named(namespace)
            .filter(|_| self.uses(namespace))
            .map(BuiltinProvider::mocks)
    }
}

impl Cloud {
    /// Gives a plain resource the fields that its provider would, and hides the write-only ones.
    pub(super) fn apply_stand_ins(
        &self,
        now: Time,
        plain: StoredResource,
        origin: BodySource,
    ) -> StoredResource {
        let stand_ins = self.stand_ins.of(&plain.id);
        if stand_ins.is_empty() && !(self.has_catalogue && plain.shown["identity"].is_object()) {
            return plain;
        }
        let StoredResource { id, shown: stated, .. } = plain;
        let earlier = self.store.get(&id).map(|earlier| &earlier.shown);
        let quotable = self.quotable(now, &id, &stand_ins, Cow::Borrowed(&stated));
        let values = self.placeholders(now, &id, &quotable);
        let mut shown = stated.clone();
        if origin == BodySource::Written {
            for path in stand_ins.iter().flat_map(|stand_in| stand_in.read_only.keys()) {
                path.edit(&mut shown, |object, key, _| drop(object.shift_remove(key)));
            }
        }
        for stand_in in &stand_ins {
            let defaults = stand_in.defaults.iter().map(|field| (field, false));
            for ((path, value), is_read_only) in
                defaults.chain(stand_in.read_only.iter().map(|field| (field, true)))
            {
                // What the provider once chose, or a mocks file stated, outlives the next write.
                let lasts = is_read_only && !path.branches() && !value.quotes_resource();
                let kept = earlier.filter(|_| lasts).and_then(|earlier| path.get(earlier));
                path.edit(&mut shown, |object, key, item| {
                    fill_in(object, key, || {
                        kept.cloned().or_else(|| value.fill(&Placeholders { item, ..values }))
                    });
                });
            }
            for (path, value) in &stand_in.fills {
                path.edit(&mut shown, |object, key, item| {
                    if let Some(fill) = value.fill(&Placeholders { item, ..values }) {
                        fill_gaps(object, key, fill);
                    }
                });
            }
        }
        if let Some(identity) = shown.get_mut("identity").and_then(Json::as_object_mut) {
            self.fill_identity(&id, identity, earlier.map(|earlier| &earlier["identity"]));
        }
        hide_write_only(&stand_ins, &mut shown);
        StoredResource { id, shown, stated: Some(stated) }
    }

    /// Gives the resources that mocks files declare what they take from others, whichever came first in the files.
    pub(super) fn relate_declared(&mut self, now: Time) {
        let is_related = |id: &str| self.stand_ins.of(id).iter().any(|it| !it.related.is_empty());
        let related = self.store.iter().filter(|it| it.stated.is_some() && is_related(&it.id));
        let related =
            related.filter_map(|it| Some((it.id.clone(), it.stated().as_object()?.clone())));
        for (id, body) in related.collect::<Vec<_>>() {
            self.declare(now, &id, &body);
        }
    }

    /// The answer to an action, if a stand-in has one.
    pub(super) fn stand_in_action(
        &self,
        now: Time,
        resource: &StoredResource,
        action: &str,
    ) -> Option<Json> {
        let stand_ins = self.stand_ins.of(&resource.id);
        let mut actions = stand_ins.iter().flat_map(|stand_in| &stand_in.actions);
        let (_, answer) = actions.find(|(name, _)| name.eq_ignore_ascii_case(action))?;
        // An action may quote both what the provider set and what is otherwise never read back.
        let mut whole = resource.shown.as_object()?.clone();
        merge(&mut whole, resource.stated().as_object()?);
        // A site lists its settings by quoting all of `properties`, and our state is no setting.
        whole.get_mut("properties")?.as_object_mut()?.shift_remove("provisioningState");
        let quotable = self.quotable(now, &resource.id, &stand_ins, Cow::Owned(whole.into()));
        answer.fill(&self.placeholders(now, &resource.id, &quotable))
    }

    /// The resource, and beside its own members the related resources and the variables of its stand-ins.
    fn quotable<'a>(
        &self,
        now: Time,
        id: &str,
        stand_ins: &[&StandIn],
        mut resource: Cow<'a, Json>,
    ) -> Cow<'a, Json> {
        for stand_in in stand_ins.iter().rev() {
            for (name, other) in &stand_in.related {
                let other = other.fill(&self.placeholders(now, id, &resource));
                if let Some(other) = other.and_then(|id| self.store.get(id.as_str()?)) {
                    resource.to_mut()[name] = quoted_part(stand_ins, name, &other.shown);
                }
            }
            for (name, variable) in &stand_in.variables {
                if let Some(value) = variable.fill(&self.placeholders(now, id, &resource)) {
                    resource.to_mut()[name] = value;
                }
            }
        }
        resource
    }

    fn placeholders<'a>(&'a self, now: Time, id: &'a str, resource: &'a Json) -> Placeholders<'a> {
        Placeholders {
            id,
            resource,
            item: "",
            refused: None,
            tenant: &self.deployer.tenant_id,
            now,
        }
    }

    fn fill_identity(&self, id: &str, identity: &mut Object, earlier: Option<&Json>) {
        let kind = identity.get("type").and_then(Json::as_str).unwrap_or_default();
        if kind.to_lowercase().contains("systemassigned") {
            let kept = earlier.and_then(|identity| identity.get("principalId")).cloned();
            let derived = || stable::guid(&format!("{id}#identity")).into();
            fill_in(identity, "principalId", || Some(kept.unwrap_or_else(derived)));
            fill_in(identity, "tenantId", || Some(json!(self.deployer.tenant_id)));
        }
        let assigned = identity.get_mut("userAssignedIdentities").and_then(Json::as_object_mut);
        for (id, entry) in assigned.into_iter().flatten() {
            let Some((entry, known)) = entry.as_object_mut().zip(self.store.get(id)) else {
                continue;
            };
            for key in ["principalId", "clientId"] {
                fill_in(entry, key, || known.shown["properties"].get(key).cloned());
            }
        }
    }
}

/// What `stand_ins` quote of the related resource `name`. A hub is not copied whole for each of its peerings.
fn quoted_part(stand_ins: &[&StandIn], name: &str, other: &Json) -> Json {
    let mut part = Json::Null;
    for path in stand_ins.iter().flat_map(|stand_in| stand_in.quoted()) {
        let mut keys = path.keys();
        if !keys.next().is_some_and(|first| same(first, name)) {
            continue;
        }
        let Some(top) = keys.next() else { return other.clone() };
        let Some((top, value)) = other.as_object().and_then(|other| entry(other, top)) else {
            continue;
        };
        match (value.as_object(), keys.next()) {
            (Some(members), Some(key)) => {
                entry(members, key)
                    .into_iter()
                    .for_each(|(key, value)| part[top][key] = value.clone());
            }
            _ => part[top] = value.clone(),
        }
    }
    part
}

/// Sets a member that is absent or null.
fn fill_in(object: &mut Object, key: &str, value: impl FnOnce() -> Option<Json>) {
    if object.get(key).is_none_or(Json::is_null)
        && let Some(value) = value()
    {
        object.insert(key.into(), value);
    }
}

/// Lays `fill` beneath the member `key`: what is there stays, and objects gain the keys that they lack.
fn fill_gaps(object: &mut Object, key: &str, fill: Json) {
    let key = spelling(object, key);
    match (object.get_mut(&*key), fill) {
        (Some(Json::Object(present)), Json::Object(fills)) => {
            fills.into_iter().for_each(|(key, fill)| fill_gaps(present, &key, fill));
        }
        (_, fill) => fill_in(object, &key, || Some(fill)),
    }
}

fn hide_write_only(stand_ins: &[&StandIn], resource: &mut Json) {
    for path in stand_ins.iter().flat_map(|stand_in| &stand_in.write_only) {
        path.edit(resource, |object, key, _| drop(object.shift_remove(key)));
    }
}
