//! The directory behind extension calls: Microsoft Graph, and a plain extension for all else.

mod collection;
mod errors;
mod graph;
mod key;
mod kinds;
mod links;
mod plain;
mod principals;

use armrepro_arm::name::strip_prefix;
use armrepro_arm::{DefectSet, Method, Response, TENANT, Time};
use collection::Collection;
use indexmap::IndexMap;
use kinds::GraphType;

use principals::Principals;
use serde_json::Value as Json;

use crate::format::Mocks;
use crate::merge::{Object, patch};

/// One call to an extension.
pub(crate) struct ExtensionCall<'a> {
    pub(crate) now: Time,
    pub(crate) method: Method,
    /// The extension's version.
    pub(crate) version: &'a str,
    pub(crate) config: &'a Json,
    /// The type without its version, such as `Microsoft.Graph/groups`.
    pub(crate) resource_type: &'a str,
    pub(crate) properties: &'a Json,
}

#[derive(Debug)]
pub(crate) struct Directory {
    /// Whether Graph's rules are in use.
    is_graph: bool,
    collections: IndexMap<String, Collection>,
    pub(crate) principals: Principals,
    /// The object id of the signed-in user.
    caller: Option<String>,
    /// The id of the tenant that this is the directory of.
    pub(crate) tenant: String,
    /// Whether it gives the keys and fields that version 1 cases do not know.
    pub(crate) has_catalogue: bool,
}

impl Directory {
    pub(crate) fn new(is_graph: bool) -> Directory {
        let (collections, principals) = (IndexMap::new(), Principals::new());
        Directory {
            is_graph,
            collections,
            principals,
            caller: None,
            tenant: TENANT.into(),
            has_catalogue: true,
        }
    }

    /// Adds the objects that a mocks file says are there. They hide those of lower files.
    pub(crate) fn declare(&mut self, now: Time, mocks: &Mocks) {
        self.configure(mocks);
        for (name, objects) in &mocks.graph {
            objects.iter().for_each(|object| drop(self.take(name, object)));
            let present = objects.iter().filter(|object| !is_absent(object));
            present.for_each(|object| self.add(now, name, object.clone()));
        }
    }

    /// Merges a step's objects over those that have the same key, and removes the `$absent` ones.
    pub(crate) fn overlay(&mut self, now: Time, mocks: &Mocks) {
        self.configure(mocks);
        for (name, objects) in &mocks.graph {
            for changes in objects {
                match self.take(name, changes) {
                    Some(gone) if is_absent(changes) => self.unlink(&gone),
                    None if is_absent(changes) => {}
                    Some(mut object) => {
                        let before = object.clone();
                        patch(&mut object, changes);
                        links::keep_shapes(&before, &mut object);
                        self.add(now, name, object);
                    }
                    None => self.add(now, name, changes.clone()),
                }
            }
        }
    }

    /// The id by which replies and `computed` know the object of a call.
    pub(crate) fn object_path(&self, call: &ExtensionCall<'_>) -> String {
        let properties = call.properties.as_object();
        let key = match self.kind(call) {
            Some(kind) => properties.and_then(|properties| kind.key(properties)),
            None => properties.map(key::key),
        };
        format!("{}/{}", call.resource_type, key.unwrap_or_default())
    }

    /// Answers a call. `computed` is merged into the object that it writes.
    pub(crate) fn call(
        &mut self,
        call: &ExtensionCall<'_>,
        defects: &DefectSet,
        computed: &[&Object],
    ) -> Response {
        let (object_path, empty) = (self.object_path(call), Object::new());
        let properties = call.properties.as_object().unwrap_or(&empty);
        match (call.method, self.kind(call)) {
            (Method::Get, Some(kind)) => self.read(call, defects, kind, properties),
            (Method::Put, Some(kind)) => self.upsert(call, defects, kind, properties, computed),
            (Method::Get, None) => plain::read(self.collection(collection_name(call)), properties),
            (Method::Put, None) => plain::write(
                self.collection(collection_name(call)),
                &object_path,
                properties,
                computed,
            ),
            _ => Response::new(200, call.properties.clone()),
        }
    }

    pub(crate) fn contents(&self) -> Object {
        let mut contents = Object::new();
        for (name, collection) in &self.collections {
            for object in collection.iter() {
                let mut object = object.clone();
                links::flatten(self.kind_named(name), &mut object);
                contents
                    .entry(format!("{name}/{}", collection.key(&object)))
                    .or_insert(object.into());
            }
        }
        contents
    }

    /// The objects of each collection, as a mocks file would give them.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (&String, Vec<&Object>)> {
        self.collections.iter().map(|(name, collection)| (name, collection.iter().collect()))
    }

    fn configure(&mut self, mocks: &Mocks) {
        if let Some(delay) = mocks.replication_delay {
            self.principals.delay = delay.0;
        }
        if let Some(caller) = &mocks.caller {
            self.principals.note_id(caller);
            self.caller = Some(caller.clone()).filter(|id| !id.is_empty());
        }
    }

    fn add(&mut self, now: Time, name: &str, mut object: Object) {
        if let Some(kind) = self.kind_named(name) {
            let key = self.collection(name).key(&object);
            let mut whole = self.fresh(now, kind, &key, &object);
            whole.extend(object);
            object = whole;
            self.principals.note_object(kind, &object, None);
            links::all_ids(&object).for_each(|id| self.principals.note_id(id));
        }
        self.collection(name).push(object);
    }

    /// Removes the object that has the key of `like`, or else its id.
    fn take(&mut self, name: &str, like: &Object) -> Option<Object> {
        let collection = self.collection(name);
        let by_id = || collection.find_field("id", like.get("id")?);
        let place = collection.find_key(&collection.key(like)).or_else(by_id)?;
        collection.take(place)
    }

    /// Takes a deleted object out of every list of members and owners.
    fn unlink(&mut self, gone: &Object) {
        let Some(id) = gone.get("id").and_then(Json::as_str) else { return };
        self.principals.forget(id);
        let objects = self.collections.values_mut().flat_map(Collection::iter_mut);
        objects.for_each(|object| links::remove(object, id));
    }

    fn collection(&mut self, name: &str) -> &mut Collection {
        let kind = GraphType::named(name, self.has_catalogue);
        self.collections.entry(name.into()).or_insert_with(|| Collection::new(kind))
    }

    fn kind(&self, call: &ExtensionCall<'_>) -> Option<&'static GraphType> {
        self.kind_named(strip_prefix(call.resource_type, "Microsoft.Graph/")?)
    }

    fn kind_named(&self, name: &str) -> Option<&'static GraphType> {
        GraphType::named(name, self.has_catalogue).filter(|_| self.is_graph)
    }
}

fn collection_name<'a>(call: &ExtensionCall<'a>) -> &'a str {
    call.resource_type.split_once('/').map_or(call.resource_type, |(_, name)| name)
}

fn is_absent(object: &Object) -> bool {
    object.get("$absent") == Some(&Json::Bool(true))
}
