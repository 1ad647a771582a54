//! The fields that a provider adds to a resource, and the answers of its actions, made up from their shapes.

use armrepro_arm::name::{entry, same, spelling};
use armrepro_arm::{PathPattern, id};
use serde_json::{Value as Json, json};

use super::data::{Definition, Property, ShapeKind, TypeShape};
use super::shapes::Members;
use super::values::{self, FieldOwner, is_time, noun, words};
use crate::merge::Object;

/// How many objects deep a made-up value goes.
const DEEPEST: usize = 5;
/// Every text in an action's answer is masked as a secret, so its times must be unlike all others.
const ACTION_TIME: &str = "2025-12-31T12:34:56.7654321Z";
/// The provider sets these, though the data often lets a template write them.
const ALWAYS_SET: [&str; 3] = ["etag", "resourceGuid", "provisioningState"];
/// What an enum says of a healthy resource, the likeliest first.
const HEALTHY: [&str; 16] = [
    "Succeeded",
    "Ready",
    "Running",
    "Active",
    "Online",
    "Available",
    "Healthy",
    "Connected",
    "Approved",
    "Provisioned",
    "Completed",
    "Success",
    "Started",
    "Enabled",
    "Primary",
    "Standard",
];

/// Parts of the enum values that say little, or that something is under way or has gone wrong.
const UNSETTLED: [&str; 8] =
    ["Unknown", "NotSpecified", "Invalid", "Progress", "Fail", "Error", "Cancel", "Deleted"];

/// Adds what is read-only in `definition` and missing from `resource`, but for the fields in `left_alone`.
pub(crate) fn add_read_only(
    subject: FieldOwner<'_>,
    definition: Definition,
    left_alone: &[&PathPattern],
    resource: &mut Json,
) {
    // Which fields an identity has depends on its type, and the cloud has seen to that.
    let left_alone =
        left_alone.iter().map(|path| path.keys().collect()).chain([vec!["identity"]]).collect();
    Maker { left_alone, ..Maker::new(subject, false) }.complete(definition.body(), resource);
}

/// Takes out what the provider never shows: passwords and the like, and a state that the type does not have.
pub(crate) fn hide_unreadable(definition: Definition, resource: &mut Json, keeps_state: bool) {
    let own = definition.body().members(resource).and_then(|body| body.named("properties"));
    let own = own.and_then(|own| own.shape.members(&resource["properties"]));
    let is_stateless =
        own.is_some_and(|own| own.is_closed() && own.named("provisioningState").is_none());
    // Any other state is that of a write which is under way or has failed, and the engine must see it.
    if is_stateless
        && !keeps_state
        && resource["properties"]["provisioningState"] == "Succeeded"
        && let Some(own) = resource["properties"].as_object_mut()
    {
        own.shift_remove("provisioningState");
    }
    hide_secrets(definition.body(), resource);
}

fn hide_secrets(shape: TypeShape, value: &mut Json) {
    if let (ShapeKind::Array { item, .. }, Json::Array(items)) = (shape.kind(), &mut *value) {
        return items.iter_mut().for_each(|each| hide_secrets(item, each));
    }
    let Some((members, object)) = shape.members(value).zip(value.as_object_mut()) else { return };
    object.retain(|key, value| {
        let Some(property) = members.named(key) else { return true };
        hide_secrets(property.shape, value);
        !property.is_never_read()
    });
}

/// The whole answer of the action `name`.
pub(crate) fn answer(subject: FieldOwner<'_>, name: &str, shape: TypeShape) -> Json {
    let mut maker = Maker::new(subject, true);
    maker.path.push(name.into());
    maker.make(shape, name).unwrap_or_else(|| json!({}))
}

struct Maker<'a> {
    subject: FieldOwner<'a>,
    /// An action is called for its lists, so they hold an element. A new resource's are mostly empty.
    is_action: bool,
    /// The keys, and the elements' names, that lead to the value at hand.
    path: Vec<String>,
    /// The keys alone.
    keys: Vec<&'static str>,
    /// The keys of the fields that are neither made up nor looked into.
    left_alone: Vec<Vec<&'a str>>,
    /// The objects that are being made up, so that one which holds itself comes to an end.
    open: Vec<TypeShape>,
}

impl<'a> Maker<'a> {
    fn new(subject: FieldOwner<'a>, is_action: bool) -> Maker<'a> {
        Maker {
            subject,
            is_action,
            path: Vec::new(),
            keys: Vec::new(),
            left_alone: Vec::new(),
            open: Vec::new(),
        }
    }

    /// Does `work` for the field `key`, unless that is left alone.
    fn within<T>(&mut self, key: &'static str, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.path.push(key.into());
        self.keys.push(key);
        let is_here = |keys: &Vec<&str>| {
            keys.len() == self.keys.len()
                && keys.iter().zip(&self.keys).all(|(one, other)| same(one, other))
        };
        let result = (!self.left_alone.iter().any(is_here)).then(|| work(self));
        self.keys.pop();
        self.path.pop();
        result
    }

    /// Walks what is there, and fills its gaps.
    fn complete(&mut self, shape: TypeShape, value: &mut Json) {
        if let (ShapeKind::Array { item, .. }, Json::Array(items)) = (shape.kind(), &mut *value) {
            for (index, element) in items.iter_mut().enumerate() {
                let name = element["name"].as_str().map_or_else(|| index.to_string(), String::from);
                self.name_child(item, element, &name);
                self.path.push(name);
                self.complete(item, element);
                self.path.pop();
            }
            return;
        }
        let Some((members, object)) = shape.members(value).zip(value.as_object_mut()) else {
            return;
        };
        // A bare `id` points at another resource, whose fields do not show here.
        if !self.path.is_empty() && object.len() == 1 && entry(object, "id").is_some() {
            return;
        }
        for property in &members.properties {
            let key = spelling(object, property.name);
            self.within(property.name, |maker| match object.get_mut(&*key) {
                Some(present) if !present.is_null() => maker.complete(property.shape, present),
                _ if is_set_by_provider(*property) => {
                    object.extend(
                        maker.make(property.shape, property.name).map(|it| (key.into(), it)),
                    );
                }
                _ => {}
            });
        }
    }

    /// An element with a name and `properties`, such as a firewall's IP configuration, is a child with an id and a type.
    fn name_child(&self, shape: TypeShape, element: &mut Json, name: &str) {
        let Some((members, object)) = shape.members(element).zip(element.as_object_mut()) else {
            return;
        };
        let is_child = ["id", "name", "properties"].iter().all(|key| members.named(key).is_some());
        if !is_child || !object.contains_key("name") {
            return;
        }
        let steps: Vec<&str> =
            self.path.iter().map(|it| &**it).filter(|it| *it != "properties").collect();
        let kinds: Vec<&str> = steps.iter().copied().step_by(2).collect();
        let id = format!("{}/{}/{name}", self.subject.id, steps.join("/"));
        object.entry("id").or_insert(id.into());
        if members.named("type").is_some() {
            let kind = format!("{}/{}", id::resource_type(self.subject.id), kinds.join("/"));
            object.entry("type").or_insert(kind.into());
        }
    }

    /// A value for the field `name`, which `path` ends in.
    fn make(&mut self, shape: TypeShape, name: &str) -> Option<Json> {
        Some(match shape.kind() {
            ShapeKind::Any => json!({}),
            ShapeKind::Boolean => false.into(),
            ShapeKind::Integer(bounds) => {
                let usual = if noun(&words(name)) == "port" { 443 } else { 0 };
                bounds.least.unwrap_or(usual).max(usual).min(bounds.most.unwrap_or(i64::MAX)).into()
            }
            ShapeKind::Text { .. } => self.text(name).into(),
            ShapeKind::Literal(text) => text.into(),
            ShapeKind::Union(mut alternatives) => {
                let known = shape.literals();
                let healthy =
                    HEALTHY.iter().find_map(|wanted| known.iter().find(|it| same(it, wanted)));
                let is_settled = |it: &&&str| {
                    !it.ends_with("ing") && !UNSETTLED.iter().any(|word| it.contains(word))
                };
                match healthy.or_else(|| known.iter().find(is_settled)).or(known.first()) {
                    Some(text) => (*text).into(),
                    None => self.guarded(shape, |maker| maker.make(alternatives.next()?, name))?,
                }
            }
            ShapeKind::Array { item, .. } => {
                let is_filled = self.is_action
                    || matches!(item.kind(), ShapeKind::Text { .. }) && is_address(name);
                let element =
                    is_filled.then(|| self.guarded(shape, |maker| maker.make(item, name)));
                element.flatten().into_iter().collect()
            }
            ShapeKind::Object { .. } => self.object(shape, shape.members(&Json::Null)?)?,
            ShapeKind::Variants { discriminator, mut variants, .. } => {
                let chosen = json!({discriminator: variants.next().map(|(name, _)| name)});
                self.object(shape, shape.members(&chosen)?)?
            }
        })
    }

    fn object(&mut self, shape: TypeShape, mut members: Members) -> Option<Json> {
        // One resource shows no more of another than its id.
        if !self.is_action && members.named("id").is_some() && members.named("properties").is_some()
        {
            members.properties.retain(|property| property.name == "id");
        }
        members.properties.retain(|it| !it.is_write_only() && !is_exceptional(it.name));
        self.guarded(shape, |maker| {
            let fields = members.properties.iter().filter_map(|property| {
                let value =
                    maker.within(property.name, |it| it.make(property.shape, property.name));
                Some((property.name.to_owned(), value??))
            });
            Some(fields.collect::<Object>().into())
        })
    }

    fn guarded(
        &mut self,
        shape: TypeShape,
        make: impl FnOnce(&mut Self) -> Option<Json>,
    ) -> Option<Json> {
        if self.open.len() == DEEPEST || self.open.contains(&shape) {
            return None;
        }
        self.open.push(shape);
        let value = make(self);
        self.open.pop();
        value
    }

    fn text(&self, name: &str) -> String {
        let holder = self.path.iter().rev().nth(1).map_or("", String::as_str);
        // In a list of keys, the key is the `value`.
        let name = if self.is_action && same(name, "value") { "key" } else { name };
        if self.is_action && is_time(&words(name)) {
            return ACTION_TIME.into();
        }
        values::text(
            self.subject,
            holder,
            name,
            &format!("{}#{}", self.subject.id, self.path.join(".")),
        )
    }
}

fn is_set_by_provider(property: Property) -> bool {
    let is_report = || {
        let members = property.shape.members(&Json::Null).filter(Members::is_closed);
        members.is_some_and(|it| {
            it.properties.iter().all(|inner| inner.is_read_only() && inner.name != "id")
        })
    };
    (property.is_read_only()
        || ALWAYS_SET.iter().any(|name| same(name, property.name))
        || is_report())
        && !is_exceptional(property.name)
}

/// Whether a healthy resource lacks this field. `systemData` is ARM's record of who wrote it, which is not kept.
fn is_exceptional(name: &str) -> bool {
    const WORDS: [&str; 11] = [
        "error",
        "errors",
        "failure",
        "deleted",
        "deletion",
        "purge",
        "move",
        "penalty",
        "suspended",
        "reason",
        "warning",
    ];
    ["systemData", "nextLink", "managedBy"].contains(&name)
        || words(name).iter().any(|word| WORDS.contains(&&**word))
}

/// Whether a list of this name holds addresses or hosts, which templates pick the first of.
fn is_address(name: &str) -> bool {
    let words = words(name);
    let hosts = ["address", "ip", "fqdn", "host", "server", "url", "uri", "endpoint", "prefix"];
    hosts.contains(&noun(&words)) || words.concat().ends_with("hostnames")
}
