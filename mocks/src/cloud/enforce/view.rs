//! The cloud as the rules see it during one call.

use armrepro_arm::name::{member, same};
use armrepro_arm::{ResourceId, Time, id};
use serde_json::Value as Json;

use crate::cloud::Cloud;
use crate::cloud::inline::position;
use crate::cloud::store::StoredResource;
use crate::condition::{Env, RuleResource, Surroundings};
use crate::format::ErrorText;

pub(super) struct View<'a> {
    pub(super) cloud: &'a Cloud,
    pub(super) now: Time,
    /// The resource that the call is about to write, which stands in for the stored one.
    pub(super) written: Option<&'a RuleResource<'a>>,
}

impl<'a> View<'a> {
    pub(super) fn new(cloud: &'a Cloud, now: Time) -> View<'a> {
        View { cloud, now, written: None }
    }

    /// The resource as it will be once the write that is under way has ended, or else as it is.
    pub(super) fn latest(&self, id: &str) -> Option<RuleResource<'a>> {
        let operations = &self.cloud.operations;
        let listed = || {
            let parent = operations.under_way(id::parent(id)?)?;
            let siblings = self.cloud.inline_path(id)?.get(&parent.shown)?.as_array()?;
            Some(RuleResource::new(id.to_owned(), &siblings[position(siblings, id)?]))
        };
        let coming = operations.under_way(id).map(|it| self.resource(it));
        coming.or_else(listed).or_else(|| self.existing(id))
    }

    pub(super) fn existing(&self, id: &str) -> Option<RuleResource<'a>> {
        self.cloud.store.get(id).map(|stored| self.resource(stored)).or_else(|| {
            let body = self.cloud.inline_body(id)?;
            let is_sketch = self.cloud.store.is_declared(id::parent(id)?) && is_bare(body);
            Some(RuleResource { is_sketch, ..RuleResource::new(id.to_owned(), body) })
        })
    }

    pub(super) fn resource(&self, stored: &'a StoredResource) -> RuleResource<'a> {
        RuleResource {
            state: stored.shown["properties"]["provisioningState"].as_str(),
            is_sketch: is_bare(stored.stated()) && self.cloud.store.is_declared(&stored.id),
            ..RuleResource::new(&*stored.id, stored.stated())
        }
    }

    /// Whether it is certain that there is nothing at `id`. Text that is no id is not judged here.
    pub(super) fn lacks(&self, id: &str) -> bool {
        let is_written = self.written.is_some_and(|written| same(&written.id, id));
        if is_written || self.cloud.store.get(id).is_some() || !id.starts_with('/') {
            return false;
        }
        let Some(parent_id) = id::parent(id) else {
            // ARM drops empty segments, so an id may be spelt in more than one way.
            return ResourceId::parse(id)
                .is_some_and(|it| !self.cloud.exists(self.now, &it.to_string()));
        };
        let Some(parent) = self.follow(parent_id) else { return self.lacks(parent_id) };
        // Many children exist only as elements of an array that has the name of their type.
        let collection = id::name(id::split_last(id).0);
        let listed = member(parent.body, "properties").and_then(|it| member(it, collection));
        match listed.and_then(Json::as_array) {
            Some(listed) if position(listed, id).is_some() => false,
            Some(_) => !self.cloud.exists(self.now, id),
            None if self.cloud.store.is_declared(parent_id) => false,
            None => self.cloud.inline_path(id).is_some() && !self.cloud.exists(self.now, id),
        }
    }

    /// A rule's text with its placeholders filled. They were checked when its file was read.
    pub(super) fn fill(&self, text: Json, env: Env<'_>) -> Json {
        let tenant = &self.cloud.deployer.tenant_id;
        ErrorText::parse(text).map(|text| text.fill(env, tenant)).unwrap_or_default()
    }
}

impl Surroundings for View<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn follow(&self, id: &str) -> Option<RuleResource<'_>> {
        match self.written {
            Some(written) if same(&written.id, id) => Some(written.clone()),
            // The same deployment may yet change what preflight would find.
            Some(written) if written.is_preview => None,
            _ => self.existing(id),
        }
    }

    fn stored(&self, id: &str) -> Option<RuleResource<'_>> {
        self.existing(id)
    }

    fn siblings(&self, id: &str) -> usize {
        let (collection, Cloud { store, operations, .. }) = (id::split_last(id).0, self.cloud);
        let coming = operations.all_under_way().filter(|it| store.get(&it.id).is_none());
        let all = store.under(collection).chain(coming);
        all.filter(|it| same(id::split_last(&it.id).0, collection) && !same(&it.id, id)).count()
    }

    fn is_tracked(&self, resource: &RuleResource<'_>) -> bool {
        self.cloud.is_tracked(&resource.id, resource.api_version)
    }

    fn has_alias(&self, resource: &RuleResource<'_>, keys: &[&str]) -> bool {
        self.cloud.has_alias(&resource.id, resource.api_version, keys)
    }

    fn scope(&self, id: &str) -> Option<Json> {
        let written = self.written.filter(|written| same(&written.id, id));
        let written = written.and_then(|it| Some(StoredResource::plain(id, it.body.as_object()?)));
        written.map(|group| group.shown).or_else(|| self.cloud.look_up(id))
    }
}

/// Whether a body says nothing of the resource's `properties`.
fn is_bare(body: &Json) -> bool {
    let properties = member(body, "properties").and_then(Json::as_object);
    properties.is_none_or(|it| it.keys().all(|key| key == "provisioningState"))
}
