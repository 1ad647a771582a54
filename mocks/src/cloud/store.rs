//! The resources that exist, and ARM's records of deployments.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use armrepro_arm::name::fold;
use armrepro_arm::{DeploymentRecord, id};
use serde_json::{Value as Json, json};

use crate::merge::Object;

#[derive(Clone, Debug)]
pub(super) struct StoredResource {
    pub(super) id: String,
    /// What a `GET` answers.
    pub(super) shown: Json,
    /// What was written, if a stand-in then added or hid fields.
    pub(super) stated: Option<Json>,
}

impl StoredResource {
    /// What a provider that knows nothing of the type makes of `body`.
    pub(super) fn plain(id: &str, body: &Object) -> StoredResource {
        let id = id::canonical(id);
        let mut fields = Object::with_capacity(body.len() + 4);
        fields.insert("id".into(), id.as_str().into());
        fields.insert("name".into(), id::name(&id).into());
        fields.insert("type".into(), id::resource_type(&id).into());
        for (key, value) in body {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        let mut resource = StoredResource { id, shown: fields.into(), stated: None };
        resource.set_state("Succeeded");
        resource
    }

    pub(super) fn stated(&self) -> &Json {
        self.stated.as_ref().unwrap_or(&self.shown)
    }

    pub(super) fn set_state(&mut self, state: &str) {
        let properties = &mut self.shown["properties"];
        if !properties.is_object() {
            *properties = json!({});
        }
        properties["provisioningState"] = state.into();
    }
}

/// Everything is keyed by its folded id. Resources are sorted, so what lies under one is a range.
#[derive(Debug, Default)]
pub(super) struct Store {
    resources: BTreeMap<String, StoredResource>,
    deployments: HashMap<String, Arc<DeploymentRecord>>,
    /// The resources that a mocks file declared, and that have not been written since.
    declared: HashSet<String>,
    /// The folded ids of each folded type that has ever had a resource.
    by_type: HashMap<String, BTreeSet<String>>,
    /// The id and the type of each resource that was stored or began to be written, by the number of
    /// its latest change. So writing one resource again and again takes no more memory.
    changes: BTreeMap<usize, (String, String)>,
    /// The key in `changes` of each folded id.
    latest_change: HashMap<String, usize>,
}

impl Store {
    pub(super) fn get(&self, id: &str) -> Option<&StoredResource> {
        self.resources.get(&fold(id))
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut StoredResource> {
        self.resources.get_mut(&fold(id))
    }

    pub(super) fn insert(&mut self, resource: StoredResource) {
        let key = fold(&resource.id);
        self.note_change(&resource.id);
        self.by_type.entry(fold(&id::resource_type(&resource.id))).or_default().insert(key.clone());
        self.declared.remove(&key);
        self.resources.insert(key, resource);
    }

    /// Stores a resource of which only as much is known as a mocks file says.
    pub(super) fn declare(&mut self, resource: StoredResource) {
        let key = fold(&resource.id);
        self.insert(resource);
        self.declared.insert(key);
    }

    pub(super) fn is_declared(&self, id: &str) -> bool {
        self.declared.contains(&fold(id))
    }

    pub(super) fn note_change(&mut self, id: &str) {
        let number = self.change_count();
        self.changes.insert(number, (id.into(), id::resource_type(id)));
        if let Some(earlier) = self.latest_change.insert(fold(id), number) {
            self.changes.remove(&earlier);
        }
    }

    pub(super) fn change_count(&self) -> usize {
        self.changes.last_key_value().map_or(0, |(number, _)| number + 1)
    }

    /// The id and the type of what has changed since there were `count` changes.
    pub(super) fn changes_since(&self, count: usize) -> impl Iterator<Item = &(String, String)> {
        self.changes.range(count..).map(|(_, change)| change)
    }

    /// Whether there is, or once was, a resource of this type.
    pub(super) fn has_had(&self, resource_type: &str) -> bool {
        self.by_type.contains_key(&fold(resource_type))
    }

    pub(super) fn ids_of(&self, resource_type: &str) -> impl Iterator<Item = &str> + use<'_> {
        let keys = self.by_type.get(&fold(resource_type)).into_iter().flatten();
        keys.filter_map(|key| Some(&*self.resources.get(key)?.id))
    }

    pub(super) fn remove(&mut self, id: &str) -> Option<StoredResource> {
        self.declared.remove(&fold(id));
        self.resources.remove(&fold(id))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &StoredResource> {
        self.resources.values()
    }

    /// The resources whose ids start with `id` and a slash.
    pub(super) fn under(&self, id: &str) -> impl Iterator<Item = &StoredResource> + use<'_> {
        let prefix = fold(id) + "/";
        let from = self.resources.range(prefix.clone()..);
        from.map_while(move |(key, resource)| key.starts_with(&prefix).then_some(resource))
    }

    /// Keeps `record`, in place of any with the same id.
    pub(super) fn file(&mut self, record: Arc<DeploymentRecord>) {
        self.deployments.insert(fold(&record.id), record);
    }

    /// The records of the deployments that have started, in no order.
    pub(super) fn records(&self) -> impl Iterator<Item = &Arc<DeploymentRecord>> {
        self.deployments.values()
    }

    pub(super) fn record(&self, id: &str) -> Option<&Arc<DeploymentRecord>> {
        self.deployments.get(&fold(id))
    }

    pub(super) fn forget_deployments(&mut self, is_gone: impl Fn(&DeploymentRecord) -> bool) {
        self.deployments.retain(|_, record| !is_gone(record));
    }

    /// A deployment that has started, or else one that a mocks file declares, as a `GET` shows it.
    pub(super) fn deployment(&self, id: &str) -> Option<Json> {
        let started = self.deployments.get(&fold(id)).map(|record| record.to_json());
        started.or_else(|| self.get(id).map(|declared| declared.shown.clone()))
    }
}
