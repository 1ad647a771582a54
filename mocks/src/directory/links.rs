//! `members` and `owners`, as arrays and as `relationships` objects, and every Graph defect.
//!
//! An object keeps its links in the shape in which they were last given, since two generations of
//! the extension share the version 1.0.0 and only that shape tells them apart.

use std::collections::HashSet;

use armrepro_arm::name::fold;
use armrepro_arm::{DefectSet, Time};
use serde_json::{Value as Json, json};

use super::errors::GraphError;
use super::kinds::{GROUPS, GraphType};
use super::{Directory, ExtensionCall};
use crate::merge::Object;

const LINKS: [&str; 2] = ["members", "owners"];
const LINKS_PER_REQUEST: usize = 20;
const OWNERS_PER_GROUP: usize = 100;

/// The defects that are on, and those that changed the answer to one call.
pub(super) struct Switches<'a> {
    on: &'a DefectSet,
    pub(super) fired: Vec<String>,
}

impl Switches<'_> {
    pub(super) fn new(on: &DefectSet) -> Switches<'_> {
        Switches { on, fired: Vec::new() }
    }

    /// Ask last, once it is known that the defect would change the answer.
    fn fires(&mut self, defect: &str) -> bool {
        let is_on = self.on.contains(defect);
        if is_on && !self.fired.iter().any(|fired| fired == defect) {
            self.fired.push(defect.into());
        }
        is_on
    }
}

/// What a write asks of one list of links.
pub(super) struct LinkChange<'a> {
    field: &'static str,
    ids: Vec<&'a str>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Array,
    Append,
    Replace,
}

/// The changes that a body asks for. A list's own semantics override the extension's configuration.
pub(super) fn requested<'a>(
    call: &ExtensionCall<'_>,
    kind: &GraphType,
    body: &'a Object,
) -> Result<Vec<LinkChange<'a>>, GraphError> {
    let mut changes = Vec::new();
    for &field in kind.links {
        let Some(value) = body.get(field).filter(|value| !value.is_null()) else { continue };
        let semantics = [value, call.config].map(|holder| &holder["relationshipSemantics"]);
        let form = match semantics.into_iter().find(|it| !it.is_null()).map(Json::as_str) {
            _ if value.is_array() => Form::Array,
            None | Some(Some("append")) => Form::Append,
            Some(Some("replace")) => Form::Replace,
            Some(_) => {
                let rule = "The property 'relationshipSemantics' must be 'append' or 'replace'";
                return Err(GraphError::Broken(rule.into()));
            }
        };
        let ids =
            items(value).and_then(|items| items.iter().map(id_of).collect()).ok_or_else(|| {
                GraphError::Broken(format!(
                    "The property '{field}' must be object ids, in an array or in 'relationships'"
                ))
            })?;
        changes.push(LinkChange { field, ids, form });
    }
    Ok(changes)
}

impl Directory {
    /// Applies `changes` to `object`.
    pub(super) fn link(
        &self,
        now: Time,
        switches: &mut Switches<'_>,
        kind: &GraphType,
        changes: &[LinkChange<'_>],
        is_new: bool,
        object: &mut Object,
    ) -> Result<(), GraphError> {
        let arrays = changes.iter().filter(|change| change.form == Form::Array);
        if arrays.map(|change| change.ids.len()).sum::<usize>() > LINKS_PER_REQUEST
            && switches.fires("graph-links-limit")
        {
            return Err(GraphError::Quoted("A resource cannot contain more than 20 link changes."));
        }
        let mut named = changes.iter().flat_map(|change| &change.ids);
        if let Some(id) = named.find(|id| !self.principals.is_visible(now, id)) {
            return Err(GraphError::NotFound((*id).into()));
        }
        for change in changes {
            let held = ids(object.get(change.field));
            let wanted: HashSet<_> = change.ids.iter().map(|id| fold(id)).collect();
            let would_drop = held.iter().any(|id| !wanted.contains(&fold(id)));
            let keeps = match change.form {
                Form::Array => would_drop && switches.fires("graph-links-append-only"),
                Form::Append => true,
                Form::Replace => false,
            };
            let mut all =
                if keeps { [held, change.ids.clone()].concat() } else { change.ids.clone() };
            let mut seen = HashSet::new();
            all.retain(|id| seen.insert(fold(id)));
            object.insert(change.field.into(), shaped(change.form == Form::Array, json!(all)));
        }
        if kind.name != GROUPS {
            return Ok(());
        }
        if is_new {
            self.add_caller(switches, changes, object)?;
        }
        if ids(object.get("owners")).len() > OWNERS_PER_GROUP {
            return Err(GraphError::Broken(format!("A group may have {OWNERS_PER_GROUP} owners")));
        }
        Ok(())
    }

    /// Whether the extension lists the links of a new group before Graph can find that group.
    pub(super) fn lists_too_early(
        &self,
        switches: &mut Switches<'_>,
        changes: &[LinkChange<'_>],
    ) -> bool {
        self.principals.delay > 0.0
            && changes.iter().any(|change| change.form == Form::Replace)
            && switches.fires("graph-replace-reads-new-group")
    }

    /// Puts an object's links in the shape that the calling extension reads.
    pub(super) fn show_links(
        &self,
        call: &ExtensionCall<'_>,
        switches: &mut Switches<'_>,
        kind: &GraphType,
        object: &mut Object,
    ) {
        let held = |object: &Object| kind.links.iter().any(|field| object.contains_key(*field));
        let as_arrays = reads_arrays(call, kind, object);
        if as_arrays && (!held(object) || switches.fires("graph-links-unreadable")) {
            object.retain(|field, _| !kind.links.contains(&field.as_str()));
            return;
        }
        let describes = !as_arrays && call.version.starts_with("1.1.");
        for &field in kind.links {
            let ids = ids(object.get(field)).into_iter();
            let items = ids.map(|id| if describes { self.describe(id) } else { id.into() });
            object.insert(field.into(), shaped(as_arrays, items.collect()));
        }
    }

    /// Graph makes the signed-in user an owner of the group that they create.
    fn add_caller(
        &self,
        switches: &mut Switches<'_>,
        changes: &[LinkChange<'_>],
        group: &mut Object,
    ) -> Result<(), GraphError> {
        let Some(caller) = &self.caller else { return Ok(()) };
        let mut owners = ids(group.get("owners"));
        if owners.iter().any(|id| id.eq_ignore_ascii_case(caller)) {
            if switches.fires("graph-caller-owner-duplicate") {
                return Err(GraphError::Quoted(
                    "Request contains a property with duplicate values.",
                ));
            }
        } else if !changes.iter().any(|it| it.field == "owners" && it.form == Form::Replace) {
            owners.insert(0, caller);
            let as_array = changes.iter().any(|change| change.form == Form::Array);
            group.insert("owners".into(), shaped(as_array, json!(owners)));
        }
        Ok(())
    }

    fn describe(&self, id: &str) -> Json {
        let principal = self.principals.get(id);
        let kind = principal.and_then(|it| it.kind);
        let mut member =
            json!({"id": id, "type": kind, "displayName": principal.map(|it| &it.display_name)});
        if self.has_catalogue {
            member["type"] = json!(kind.map(|kind| kind[..1].to_lowercase() + &kind[1..]));
            for field in ["uniqueName", "userPrincipalName", "appId"] {
                member[field] = principal.map(|it| it.names[field].clone()).unwrap_or_default();
            }
        }
        member
    }
}

/// Whether a call comes from an extension that has links as arrays. Its own body tells best.
fn reads_arrays(call: &ExtensionCall<'_>, kind: &GraphType, object: &Object) -> bool {
    let shape = |holder: &Object| {
        let mut given = kind.links.iter().filter_map(|field| holder.get(*field));
        given.find(|value| !value.is_null()).map(Json::is_array)
    };
    call.properties.as_object().and_then(shape).unwrap_or_else(|| match call.version {
        "1.0.0" => call.config["relationshipSemantics"].is_null() && shape(object) == Some(true),
        version => version.starts_with("0.1."),
    })
}

/// Turns the links of an object into arrays of ids. With Graph's rules, absent ones are empty.
pub(super) fn flatten(kind: Option<&GraphType>, object: &mut Object) {
    for field in LINKS {
        let is_link = kind.is_some_and(|kind| kind.links.contains(&field));
        if is_link || object.get(field).and_then(items).is_some() {
            object.insert(field.into(), json!(ids(object.get(field))));
        }
    }
}

/// Gives links that a step changed the shape that they had, since drift changes no extension.
pub(super) fn keep_shapes(before: &Object, after: &mut Object) {
    for field in LINKS {
        if let (Some(old), Some(new)) = (before.get(field), after.get(field).and_then(items)) {
            after.insert(field.into(), shaped(old.is_array(), new.clone().into()));
        }
    }
}

pub(super) fn remove(object: &mut Object, gone: &str) {
    for field in LINKS {
        let mut held = ids(object.get(field));
        if let Some(place) = held.iter().position(|id| id.eq_ignore_ascii_case(gone)) {
            held.remove(place);
            object.insert(field.into(), shaped(object[field].is_array(), json!(held)));
        }
    }
}

pub(super) fn all_ids(object: &Object) -> impl Iterator<Item = &str> {
    LINKS.into_iter().flat_map(|field| ids(object.get(field)))
}

fn shaped(as_array: bool, items: Json) -> Json {
    if as_array { items } else { json!({"relationships": items}) }
}

fn ids(links: Option<&Json>) -> Vec<&str> {
    links.and_then(items).into_iter().flatten().filter_map(id_of).collect()
}

fn items(links: &Json) -> Option<&Vec<Json>> {
    links.as_array().or(links["relationships"].as_array())
}

fn id_of(item: &Json) -> Option<&str> {
    item.as_str().or(item["id"].as_str())
}
