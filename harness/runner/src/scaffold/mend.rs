//! From a failed run to the entries of a mocks file that would have let it go on.

use armrepro_arm::{DEFAULT_LOCATION, Method, Scope, Segment, id};
use armrepro_engine::{Call, CallKind, Cause, Missing, Outcome};
use serde_json::{Value as Json, json};

use super::placeholder;
use crate::files::key;

/// The lines to add to a mocks file, if `outcome` failed for want of something that it read.
///
/// Ids in the resource group `scope` are short. The values are placeholders.
pub(crate) fn missing_mocks(outcome: &Outcome, scope: &Scope) -> Option<Json> {
    let mut mocks = Json::Null;
    for cause in &outcome.causes {
        mend(&mut mocks, outcome, cause, scope);
    }
    Some(mocks).filter(Json::is_object)
}

/// Adds to `mocks` what `cause` found missing. Gives the way to it, unless that was there already.
pub(super) fn mend(
    mocks: &mut Json,
    outcome: &Outcome,
    cause: &Cause,
    scope: &Scope,
) -> Option<Vec<Segment>> {
    let entry = |section: &str, id: &str| vec![key(section), key(short(id, scope))];
    let (path, value) = match cause.missing.as_ref()? {
        Missing::Resource(id) => (entry("resources", id), located()),
        Missing::Link(address) => (vec![key("links"), key(address)], empty_template()),
        Missing::Member { call: index, path } => {
            let call = outcome.calls.get(*index)?;
            let written = |other: &Call| {
                other.method == Some(Method::Put) && other.path.eq_ignore_ascii_case(&call.path)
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
            let value = placeholder::text(id::name(id), last_key(path));
            ([&holder[..], path].concat(), value.into())
        }
        Missing::Secret(id) => {
            (entry("secrets", id), placeholder::text(id::name(id), "secret").into())
        }
        Missing::Object(id) => {
            ([graph_object(mocks, id)?, vec![key("id")]].concat(), placeholder::guid(id).into())
        }
        Missing::Principal(id) => {
            let user = format!("Microsoft.Graph/users/{}@example.com", placeholder::words(id));
            ([graph_object(mocks, &user)?, vec![key("id")]].concat(), id.as_str().into())
        }
    };
    let place = reach(mocks, &path)?;
    // An empty object may be a filler for an array, so it is still free.
    (place.is_null() || *place == json!({})).then(|| {
        *place = value;
        path
    })
}

/// The way to the object that a Graph id names, which is added if it is not there.
fn graph_object(mocks: &mut Json, id: &str) -> Option<Vec<Segment>> {
    let (collection, wanted) = id.strip_prefix("Microsoft.Graph/")?.split_once('/')?;
    let field = match collection {
        "groups" | "applications" => "uniqueName",
        "servicePrincipals" => "appId",
        "users" => "userPrincipalName",
        _ => return None,
    };
    let objects = mocks["graph"][collection].as_array().map_or(&[][..], Vec::as_slice);
    let index = objects.iter().position(|object| object[field] == wanted).unwrap_or(objects.len());
    let path = vec![key("graph"), key(collection), Segment::Index(index)];
    reach(mocks, &path)?[field] = wanted.into();
    Some(path)
}

/// The value at `path`, null if it is new. Whatever stands in the way becomes an object or an array.
pub(super) fn reach<'a>(mut json: &'a mut Json, path: &[Segment]) -> Option<&'a mut Json> {
    const LONGEST_ARRAY: usize = 800;
    for segment in path {
        json = match segment {
            Segment::Key(name) => {
                if !json.is_object() {
                    *json = json!({});
                }
                let members = json.as_object_mut()?;
                let same = members.keys().find(|other| other.eq_ignore_ascii_case(name));
                members.entry(same.unwrap_or(name).clone()).or_insert(Json::Null)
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

/// The name of the member that `path` ends in, or of the array whose element it ends in.
pub(super) fn last_key(path: &[Segment]) -> &str {
    let mut keys = path.iter().rev().filter_map(|segment| match segment {
        Segment::Key(name) => Some(name.as_str()),
        Segment::Index(_) => None,
    });
    keys.next().unwrap_or("value")
}

/// Mocks give the ids in a resource group in their short form.
fn short<'a>(id: &'a str, scope: &Scope) -> &'a str {
    if scope.resource_group().is_some() { id::shorten(id, scope) } else { id }
}

fn located() -> Json {
    json!({"location": DEFAULT_LOCATION})
}

fn empty_template() -> Json {
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [],
    })
}
