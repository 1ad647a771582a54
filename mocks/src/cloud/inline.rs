//! Children that also stand in an array of their parent, as subnets do. Both are one thing.

use armrepro_arm::name::{member, same};
use armrepro_arm::{JsonPath, id};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::store::StoredResource;
use crate::format::FieldPath;
use crate::rules::keeps_omitted;

/// The children of one type in their parent's body.
#[derive(Clone, Debug)]
pub(super) struct InlineArray {
    /// The last level of their type, such as `subnets`.
    pub(super) collection: String,
    pub(super) path: FieldPath,
}

/// One element of such an array.
pub(super) struct InlineChild<'a> {
    pub(super) id: String,
    pub(super) path: JsonPath,
    pub(super) body: &'a Json,
}

impl InlineArray {
    pub(super) fn children<'a>(&self, parent: &str, body: &'a Json) -> Vec<InlineChild<'a>> {
        let Some((path, array)) = self.path.find(body).pop() else { return Vec::new() };
        let elements = array.as_array().into_iter().flatten().enumerate();
        let children = elements.filter_map(|(index, body)| {
            let id = format!("{parent}/{}/{}", self.collection, name_of(body)?);
            Some(InlineChild { id, path: path.child(index), body })
        });
        children.collect()
    }

    /// Whether a write of the parent with this body and version leaves the children as they are.
    pub(super) fn is_kept(&self, parent: &str, body: &Json, version: &str) -> bool {
        let child_type = format!("{}/{}", id::resource_type(parent), self.collection);
        self.path.get(body).is_none() && keeps_omitted(&child_type, version)
    }
}

impl Cloud {
    pub(super) fn inline_path(&self, id: &str) -> Option<&FieldPath> {
        self.stand_ins.of(id).into_iter().find_map(|stand_in| stand_in.inline.as_ref())
    }

    /// The element of its parent's array that the child `id` is.
    pub(super) fn inline_body(&self, id: &str) -> Option<&Json> {
        let parent = self.store.get(id::parent(id)?)?;
        let siblings = self.inline_path(id)?.get(&parent.shown)?.as_array()?;
        siblings.get(position(siblings, id)?)
    }

    /// Puts a child into its parent's array, or with no `child` takes it out.
    pub(super) fn mirror_in_parent(&mut self, id: &str, child: Option<&StoredResource>) {
        let Some(path) = self.inline_path(id).cloned() else { return };
        let Some(parent) = id::parent(id).and_then(|id| self.store.get_mut(id)) else { return };
        set_element(&path, &mut parent.shown, id, child.map(|child| child.shown.clone()));
        // A parent that was written without the array has no say in it.
        let stated = parent.stated.as_mut().filter(|it| self.has_rules && path.get(it).is_some());
        if let Some(stated) = stated {
            set_element(&path, stated, id, child.map(as_element));
        }
    }

    /// Gives a parent that is being written the children that its body omits and Azure keeps.
    pub(super) fn keep_omitted(&mut self, parent: &mut StoredResource, version: &str) {
        for array in &self.rules_for(&parent.id).inline {
            let Some(old) = self.store.get(&parent.id) else { return };
            if !array.is_kept(&parent.id, parent.stated(), version) {
                continue;
            }
            let Some(kept) = array.path.get(&old.shown).cloned() else { continue };
            // They are no part of what was written any more, so each needs a record of its own.
            let children = array.children(&parent.id, old.stated()).into_iter();
            let unstored = children.filter(|child| self.store.get(&child.id).is_none());
            let unstored = unstored.filter_map(|it| Some((it.id, it.body.as_object()?.clone())));
            for (id, body) in unstored.collect::<Vec<_>>() {
                self.store.insert(self.declared(Default::default(), &id, &body));
            }
            array.path.edit(&mut parent.shown, |object, key, _| {
                object.insert(key.into(), kept.clone());
            });
        }
    }

    /// Makes the stored children of a parent that has just been written agree with its arrays.
    pub(super) fn follow_parent(&mut self, parent: &str) {
        for id in self.stored_inline_children(parent) {
            let Some((path, parent)) = self.inline_path(&id).zip(self.store.get(parent)) else {
                continue;
            };
            let listed = path.get(parent.stated()).and_then(Json::as_array);
            let element = listed.and_then(|listed| listed[position(listed, &id)?].as_object());
            if let Some(element) = element {
                self.store.insert(self.declared(Default::default(), &id, element));
            } else if listed.is_none() && keeps_omitted(&id::resource_type(&id), "") {
                // It may have been written while the parent's write was under way.
                self.mirror_stored(&id);
            } else if self.inline_body(&id).is_none() {
                self.remove_with_children(&id);
            }
        }
    }

    /// Puts into their parent's arrays a resource that a mocks file declares, and its children.
    pub(super) fn mirror_declared(&mut self, id: &str) {
        self.mirror_stored(id);
        self.stored_inline_children(id).iter().for_each(|child| self.mirror_stored(child));
    }

    fn mirror_stored(&mut self, id: &str) {
        if let Some(child) = self.inline_path(id).and(self.store.get(id)).cloned() {
            self.mirror_in_parent(id, Some(&child));
        }
    }

    fn stored_inline_children(&self, parent: &str) -> Vec<String> {
        // A group has no inline children, and much beneath it.
        let beneath = id::split(parent).into_iter().flat_map(|_| self.store.under(parent));
        let children = beneath.filter(|it| id::parent(&it.id).is_some_and(|it| same(it, parent)));
        children.filter(|it| self.inline_path(&it.id).is_some()).map(|it| it.id.clone()).collect()
    }
}

/// A child as a template would write it inside its parent.
fn as_element(child: &StoredResource) -> Json {
    let mut properties = child.stated()["properties"].clone();
    properties.as_object_mut().map(|it| it.shift_remove("provisioningState"));
    json!({"name": id::name(&child.id), "properties": properties})
}

fn set_element(path: &FieldPath, parent: &mut Json, id: &str, mut element: Option<Json>) {
    path.edit(parent, |object, key, _| {
        if let Json::Array(siblings) = object.entry(key).or_insert_with(|| json!([])) {
            match (position(siblings, id), element.take()) {
                (Some(at), Some(element)) => siblings[at] = element,
                (None, Some(element)) => siblings.push(element),
                (Some(at), None) => drop(siblings.remove(at)),
                (None, None) => {}
            }
        }
    });
}

/// Where the child `id` stands among the elements of its parent's array.
pub(super) fn position(siblings: &[Json], id: &str) -> Option<usize> {
    let name = id::name(id);
    siblings.iter().position(|it| name_of(it).is_some_and(|own| own.eq_ignore_ascii_case(name)))
}

fn name_of(element: &Json) -> Option<&str> {
    // It is nearly always among the first keys, where a look is cheaper than a hash.
    let early = element.as_object()?.iter().take(2).find(|(key, _)| *key == "name");
    early.map(|(_, name)| name).or_else(|| member(element, "name"))?.as_str()
}
