//! From a failed run to the entries of a mocks file that would have let it go on.

use armrepro_arm::{DEFAULT_LOCATION, JsonPath, Method, Scope, Segment, id};
use armrepro_engine::{Call, CallKind, Cause, Missing, Outcome};
use armrepro_mocks::{MemberRead, Typo};
use serde_json::{Value as Json, json};

use crate::placeholder;

/// The lines to add to a mocks file, if `outcome` failed for want of something that it read.
///
/// Ids in the resource group `scope` are short. The values are placeholders.
pub(crate) fn missing_mocks(outcome: &Outcome, scope: &Scope) -> Option<Json> {
    let mut mocks = Json::Null;
    for cause in &outcome.causes {
        add_missing(&mut mocks, outcome, cause, scope);
    }
    Some(mocks).filter(Json::is_object)
}

/// The typo behind `cause`, if that is a read of something that the resource's type does not have.
pub(crate) fn typo(outcome: &Outcome, cause: &Cause) -> Option<Typo> {
    let Some(Missing::Member { call, path }) = &cause.missing else { return None };
    let call = outcome.calls.get(*call).filter(|call| call.kind == CallKind::Provider)?;
    let (resource, action) = match call.method {
        Some(Method::Post) => (id::split_last(&call.path).0, Some(id::name(&call.path))),
        _ => (&*call.path, None),
    };
    armrepro_mocks::typo(&MemberRead {
        resource_type: &id::resource_type(resource),
        version: call.api_version.as_deref()?,
        action,
        answer: call.response.as_ref()?,
        path,
    })
}

/// Adds to `mocks` what `cause` found missing. Gives its path, unless that was there already.
pub(crate) fn add_missing(
    mocks: &mut Json,
    outcome: &Outcome,
    cause: &Cause,
    scope: &Scope,
) -> Option<JsonPath> {
    let entry = |section: &str, id: &str| JsonPath::of([section, short(id, scope)]);
    let (path, value) = match cause.missing.as_ref()? {
        Missing::Resource(id) => (entry("resources", id), located(outcome, cause)),
        Missing::Link(address) => (JsonPath::of(["links", address]), empty_template()),
        // A mock would turn the run green, and Azure would still fail it.
        Missing::Member { .. } if typo(outcome, cause).is_some() => return None,
        Missing::Member { call: index, path } => {
            let call = outcome.calls.get(*index)?;
            let written = |other: &Call| {
                other.method == Some(Method::Put)
                    && armrepro_arm::name::same(&other.path, &call.path)
            };
            let (holder, id) = match (call.kind, call.method) {
                _ if outcome.calls[..=*index].iter().any(written) => {
                    (entry("computed", &call.path), &*call.path)
                }
                (CallKind::Extension, _) => (graph_object(mocks, &call.path)?, &*call.path),
                (_, Some(Method::Post)) => {
                    (entry("actions", &call.path), id::split_last(&call.path).0)
                }
                _ => (entry("resources", &call.path), &*call.path),
            };
            let value = placeholder::text(id::name(id), path.last_key().unwrap_or("value"));
            (holder.join(path), value.into())
        }
        Missing::Secret(id) => {
            (entry("secrets", id), placeholder::text(id::name(id), "secret").into())
        }
        Missing::Object(id) => (graph_object(mocks, id)?.child("id"), placeholder::guid(id).into()),
        Missing::Principal(id) => {
            let user = format!("Microsoft.Graph/users/{}@example.com", placeholder::words(id));
            (graph_object(mocks, &user)?.child("id"), id.as_str().into())
        }
    };
    let place = get_or_create(mocks, &path)?;
    // An empty object may be a filler for an array, so it is still free.
    (place.is_null() || *place == json!({})).then(|| {
        *place = value;
        path
    })
}

/// The path of the object that a Graph id names, which is added if it is not there.
fn graph_object(mocks: &mut Json, id: &str) -> Option<JsonPath> {
    let (collection, wanted) = id::split_graph(id)?;
    let field = match collection {
        "groups" | "applications" => "uniqueName",
        "servicePrincipals" => "appId",
        "users" => "userPrincipalName",
        _ => return None,
    };
    let objects = mocks["graph"][collection].as_array().map_or(&[][..], Vec::as_slice);
    let index = objects.iter().position(|object| object[field] == wanted).unwrap_or(objects.len());
    let path = JsonPath::of(["graph", collection]).child(index);
    get_or_create(mocks, &path)?[field] = wanted.into();
    Some(path)
}

/// The value at `path`, null if it is new. Whatever stands in the way becomes an object or an array.
pub(crate) fn get_or_create<'a>(mut json: &'a mut Json, path: &[Segment]) -> Option<&'a mut Json> {
    const LONGEST_ARRAY: usize = 800;
    for segment in path {
        json = match segment {
            Segment::Key(name) => {
                if !json.is_object() {
                    *json = json!({});
                }
                let members = json.as_object_mut()?;
                members.entry(armrepro_arm::name::spelling(members, name)).or_insert(Json::Null)
            }
            Segment::Index(index) if *index >= LONGEST_ARRAY => return None,
            Segment::Index(index) => {
                if !json.is_array() {
                    *json = json!([]);
                }
                let items = json.as_array_mut()?;
                // Merged into an array that a template wrote, an empty object changes nothing.
                items.resize(items.len().max(index + 1), json!({}));
                &mut items[*index]
            }
        };
    }
    Some(json)
}

/// Mocks give the ids in a resource group in their short form.
fn short<'a>(id: &'a str, scope: &Scope) -> &'a str {
    if scope.resource_group().is_some() { id::shorten(id, scope) } else { id }
}

/// A resource that a write refers to, or lies beneath, belongs in the region of that write.
fn located(outcome: &Outcome, cause: &Cause) -> Json {
    let refused = cause.call.and_then(|call| outcome.calls.get(call));
    let mut writes = outcome.calls.iter().rev().filter(|call| {
        call.method == Some(Method::Put)
            && refused.is_some_and(|it| id::is_within(&it.path, &call.path))
    });
    let location = writes.find_map(|call| call.body.as_ref()?["location"].as_str());
    json!({"location": location.filter(|it| *it != "global").unwrap_or(DEFAULT_LOCATION)})
}

fn empty_template() -> Json {
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [],
    })
}
