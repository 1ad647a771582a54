//! Namespaces, types, API versions, locations and roles, as far as the catalogue and the mocks know them.
//!
//! The catalogue has gaps. So each answer says whether it `isCertain`, and only then is anything refused.

use armrepro_arm::id;
use armrepro_arm::name::{fold, member, same, strip_prefix};
use armrepro_arm::resource_type::{self, RESOURCE_GROUPS, date_of};
use serde_json::{Value as Json, json};
use strsim::damerau_levenshtein;

use super::objection::Objection;
use crate::catalogue::{self, KnownType, locations, roles};
use crate::cloud::Cloud;
use crate::condition::{RuleResource, is_expression, region};
use crate::merge::Object;

const ROLE_DEFINITIONS: &str = "Microsoft.Authorization/roleDefinitions";
/// The catalogue's bit for a type that is written in a resource group.
const IN_GROUP: u8 = 8;
/// An API version that is so many years later than any that the catalogue has is a slip.
const YEARS_AHEAD: i16 = 10;

impl Cloud {
    /// Whether `id` is a top-level resource of a group, of a type that has a location and tags.
    pub(in crate::cloud) fn is_tracked(&self, id: &str, version: &str) -> bool {
        let is_in_group =
            id::split(id).is_some_and(|(owner, _)| id::resource_group_id(id) == Some(owner));
        let known = (is_in_group && id::parent(id).is_none())
            .then(|| catalogue::find(&id::resource_type(id)));
        known.flatten().map(|known| known.nearest(version)).is_some_and(|definition| {
            definition.scopes().1 == IN_GROUP
                && definition.has_location()
                && definition.body().property_at(&["tags"]).is_some()
        })
    }

    /// Whether the type has a member at `keys`, with or without a `properties` before each.
    pub(in crate::cloud) fn has_alias(&self, id: &str, version: &str, keys: &[&str]) -> bool {
        let Some(known) = catalogue::find(&id::resource_type(id)) else { return false };
        [version, ""].into_iter().any(|version| {
            let mut shape = Some(known.nearest(version).body());
            for key in keys {
                let at = |keys: &[&str]| shape?.property_at(keys).map(|property| property.shape);
                shape = at(&["properties", key]).or_else(|| at(&[key]));
            }
            shape.is_some()
        })
    }

    /// A namespace that is a slip of the pen for a real one. One that is made up is left alone.
    pub(super) fn unknown_namespace(&self, id: &str) -> Option<Json> {
        let own_type = id::resource_type(id);
        let (namespace, rest) = resource_type::split(&own_type);
        let own = fold(strip_prefix(namespace, "Microsoft.").unwrap_or(namespace));
        if catalogue::has_namespace(namespace) || self.is_stated(id, namespace) {
            return None;
        }
        let whole = fold(namespace);
        let is_near = |known: &&str| {
            let short = fold(strip_prefix(known, "Microsoft.").unwrap_or(known));
            let has_type = || catalogue::find(&format!("{known}/{}", top_level(rest))).is_some();
            let is_longer = own.starts_with(&short) && own.len() - short.len() <= 3;
            let is_close = is_longer
                || is_slip(&own, &short)
                || short.len() > 6 && is_slip(&whole, &fold(known));
            is_close && has_type()
        };
        let near = catalogue::namespaces().find(is_near)?;
        Some(json!({"isCertain": true, "namespace": namespace, "nearest": near}))
    }

    /// A top-level type that a known namespace lacks.
    pub(super) fn unknown_type(&self, resource: &RuleResource<'_>) -> Option<Json> {
        let (id, own_type) = (resource.top_level(), id::resource_type(resource.top_level()));
        let (namespace, name) = resource_type::split(&own_type);
        if catalogue::find(&own_type).is_some() || self.is_stated(id, "") || id::split(id).is_none()
        {
            return None;
        }
        let known: Vec<KnownType> = catalogue::types_of(namespace).collect();
        let names = || known.iter().map(|known| top_level(resource_type::split(known.name()).1));
        if known.is_empty() || names().any(|known| same(known, name)) {
            return None;
        }
        let has_version =
            |it: &KnownType| it.api_versions().any(|it| same(it, resource.api_version));
        Some(json!({
            "isCertain": names().any(|known| is_slip(&fold(name), &fold(known))),
            "isDescribed": known.iter().any(has_version),
            "namespace": namespace,
        }))
    }

    /// An API version that the type is not known to have.
    pub(super) fn unknown_version(&self, resource: &RuleResource<'_>) -> Option<Json> {
        let (version, own_type) = (resource.api_version, id::resource_type(&resource.id));
        let top_type = id::resource_type(resource.top_level());
        let stated = self.stated_list(&own_type, "apiVersions");
        let known = [&own_type, &top_type].into_iter().filter_map(|it| catalogue::find(it));
        let mut versions =
            stated.clone().unwrap_or_else(|| known.flat_map(|it| it.api_versions()).collect());
        if version.is_empty() || versions.is_empty() || versions.iter().any(|it| same(it, version))
        {
            return None;
        }
        versions.sort_unstable();
        versions.dedup();
        let (namespace, short_type) = resource_type::split(&own_type);
        Some(json!({
            "isCertain": stated.is_some() || is_impossible(version, &versions, namespace),
            "type": short_type,
            "namespace": namespace,
            "newest": versions.last(),
            "versions": versions,
            "locations": self.regions_of(&own_type),
        }))
    }

    /// A location that does not exist, or that the mocks do not list for the type.
    pub(super) fn unknown_location(&self, resource: &RuleResource<'_>) -> Option<Json> {
        let location =
            member(resource.body, "location").filter(|it| !is_expression(it))?.as_str()?;
        let (own_type, short) = (id::resource_type(&resource.id), region(location));
        let is_available = match self.stated_list(&own_type, "locations") {
            Some(stated) => stated.iter().any(|known| region(known) == short),
            None => {
                locations::find(location).is_some()
                    || !same(&own_type, RESOURCE_GROUPS)
                        && !self.is_tracked(&resource.id, resource.api_version)
                    || self.declares_location(&short)
            }
        };
        (!is_available && !short.is_empty())
            .then(|| json!({"isCertain": true, "locations": self.regions_of(&own_type).join(",")}))
    }

    /// A role that is neither among the common built-in ones nor defined in the cloud.
    pub(super) fn unknown_role(&self, role_id: &str) -> Option<Objection> {
        let guid = id::name(role_id);
        let is_defined = || self.store.ids_of(ROLE_DEFINITIONS).any(|it| same(id::name(it), guid));
        if roles::find(guid).is_some() || is_defined() {
            return None;
        }
        // Two real GUIDs do not agree in three quarters of their digits.
        let is_mistyped = |role: &roles::Role| {
            let pairs = guid.bytes().zip(role.guid.bytes());
            pairs.filter(|(own, known)| !own.eq_ignore_ascii_case(known)).count() <= 8
        };
        let is_blank = guid.chars().all(|digit| "0-".contains(digit));
        let is_certain = is_blank || roles::all().any(|role| is_mistyped(&role));
        let absent = Some(role_id.into());
        Some(Objection { absent, ..json!({"isCertain": is_certain, "guid": guid}).into() })
    }

    /// Whether the mocks know the type of `id`, or have `providers` for this namespace.
    fn is_stated(&self, id: &str, namespace: &str) -> bool {
        self.script.providers.contains_key(&fold(namespace))
            || self.registration_of(&id::resource_type(id)).is_some()
            || !self.stand_ins.of(id).is_empty()
    }

    /// The mocks' entry for a type in `providers`.
    fn registration_of(&self, wanted: &str) -> Option<&Object> {
        let (namespace, name) = resource_type::split(wanted);
        let (_, types) = self.script.providers.get(&fold(namespace))?;
        types.iter().find(|it| {
            it.get("resourceType").and_then(Json::as_str).is_some_and(|it| same(it, name))
        })
    }

    fn stated_list(&self, resource_type: &str, key: &str) -> Option<Vec<&str>> {
        let list = self.registration_of(resource_type)?.get(key)?.as_array()?;
        Some(list.iter().filter_map(Json::as_str).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    }

    pub(super) fn regions_of(&self, resource_type: &str) -> Vec<String> {
        match self.stated_list(resource_type, "locations") {
            Some(stated) => stated.into_iter().map(region).collect(),
            None => locations::all().filter(|it| it.is_physical).map(|it| it.name.into()).collect(),
        }
    }

    /// Whether a mocks file has put a resource group in this location, which shows that it exists.
    fn declares_location(&self, short: &str) -> bool {
        let groups = self.store.ids_of(RESOURCE_GROUPS).filter(|id| self.store.is_declared(id));
        let mut locations =
            groups.filter_map(|id| member(&self.store.get(id)?.shown, "location")?.as_str());
        locations.any(|location| region(location) == short)
    }
}

fn top_level(short_type: &str) -> &str {
    short_type.split('/').next().unwrap_or_default()
}

/// Whether `own` is one or, in a long name, two slips of the pen away from `known`.
fn is_slip(own: &str, known: &str) -> bool {
    let most = if known.len() < 10 { 1 } else { 2 };
    // The distance is slow to work out, and most names are ruled out without it.
    let foreign = || own.chars().filter(|letter| !known.contains(*letter)).count();
    own.len().abs_diff(known.len()) <= most
        && foreign() <= most
        && damerau_levenshtein(own, known) <= most
}

/// Whether no provider would have registered `version`, given the `known` ones, oldest first.
fn is_impossible(version: &str, known: &[&str], namespace: &str) -> bool {
    let dates: Vec<_> = known.iter().filter_map(|it| date_of(it)).collect();
    let Some(newest) = dates.last().filter(|_| dates.len() == known.len()) else { return false };
    let Some(own) =
        date_of(version).filter(|_| version.len() == 10 || version[10..].starts_with('-'))
    else {
        return true;
    };
    // A provider that dated every version the first of a month, before and after, registered no other day.
    let lately = dates.iter().filter(|it| it.year() >= own.year() - 3);
    let breaks_habit = own < *newest
        && own.day() != 1
        && lately.clone().count() >= 4
        && lately.clone().all(|it| it.day() == 1);
    let is_of_namespace = || {
        catalogue::types_of(namespace)
            .flat_map(|it| it.api_versions())
            .any(|it| date_of(it) == Some(own))
    };
    own.year() > newest.year() + YEARS_AHEAD && own.year() > 2036
        || own.year() < 2014
        || breaks_habit && !is_of_namespace()
}
