//! Compares an evaluated body with its type. The data has gaps, so what differs is a warning and never a refusal.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use armrepro_arm::name::{member, same};
use armrepro_arm::{Blame, BodyWarning, JsonPath, Segment, resource_type};
use regex_lite::Regex;
use serde_json::Value as Json;

use super::data::{Bounds, Property, ShapeKind, TypeShape};
use super::shapes::{Members, nearest};

/// ARM itself reads these members of a resource, whatever its type.
const ENVELOPE: [&str; 10] = [
    "id",
    "name",
    "type",
    "apiVersion",
    "location",
    "tags",
    "etag",
    "comments",
    "dependsOn",
    "scope",
];
/// The most values that a message lists, and the longest text that it quotes.
const LISTED: usize = 12;
const QUOTED: usize = 80;

/// A resource as a provider is sent it.
pub(crate) struct SentResource<'a> {
    pub(crate) resource_type: &'a str,
    pub(crate) version: &'a str,
    /// The last part of its name.
    pub(crate) name: &'a str,
    pub(crate) json: &'a Json,
    /// Its place in a preflight's list.
    pub(crate) item: usize,
}

pub(crate) fn body_warnings(body: &SentResource<'_>) -> Vec<BodyWarning> {
    let mut checker = Checker { body, path: JsonPath::default(), found: Vec::new() };
    checker.resource();
    checker.found
}

struct Checker<'a> {
    body: &'a SentResource<'a>,
    path: JsonPath,
    found: Vec<BodyWarning>,
}

impl Checker<'_> {
    fn resource(&mut self) {
        let SentResource { resource_type, version, name, json, .. } = *self.body;
        let Some(known) = super::find(resource_type) else { return self.unknown_type() };
        let definition = known.nearest(version);
        // ARM's question whether a deployment's name is free has no API version.
        if !definition.has_body() || version.is_empty() {
            return;
        }
        if !same(definition.version, version) {
            let message = format!(
                "The type data has no API version '{version}' of {}. The nearest is '{}'.",
                known.name(),
                definition.version
            );
            // Another version's properties say too little about this one's.
            return self.within("apiVersion", |it| it.warn("unknown-api-version", message));
        }
        // Where the name picks the variant, as for a site's `config`, it is the last part alone that does.
        let mut json = Cow::Borrowed(json);
        if matches!(definition.body().kind(), ShapeKind::Variants { discriminator: "name", .. })
            && json.is_object()
        {
            json.to_mut()["name"] = name.into();
        }
        let json = &*json;
        if let Some(own) = definition.body().members(json).and_then(|it| it.named("name")) {
            self.within("name", |checker| checker.name(own.shape, name));
        }
        self.value(definition.body(), json);
    }

    /// The data lacks some types altogether, so only a near miss is worth a word.
    fn unknown_type(&mut self) {
        let (namespace, wanted) = resource_type::split(self.body.resource_type);
        let kinds = super::types_of(namespace).map(|known| resource_type::split(known.name()).1);
        let is_close = |kind: &&str| {
            kind.len().abs_diff(wanted.len()) <= 2
                && strsim::damerau_levenshtein(&kind.to_lowercase(), &wanted.to_lowercase()) <= 2
        };
        if let Some(near) = nearest(wanted, kinds.filter(is_close)) {
            let message = format!(
                "The type data has no type '{namespace}/{wanted}'. Did you mean '{namespace}/{near}'?"
            );
            self.within("type", |checker| checker.warn("unknown-type", message));
        }
    }

    fn name(&mut self, shape: TypeShape, name: &str) {
        let expected = match shape.kind() {
            _ if is_expression(name) => return,
            ShapeKind::Text { length, .. } if !length.holds(name.chars().count() as f64) => {
                format!("have {length} characters")
            }
            ShapeKind::Text { pattern: Some(pattern), .. } if !matches(pattern, name) => {
                format!("match {pattern}")
            }
            _ if !is_listed(shape, name) => format!("be {}", one_of(&shape.literals())),
            _ => return,
        };
        let kind = self.body.resource_type;
        self.warn(
            "invalid-name",
            format!("The name{} of a {kind} should {expected}.", quoted(name)),
        );
    }

    fn value(&mut self, shape: TypeShape, value: &Json) {
        if value.is_null() || value.as_str().is_some_and(is_expression) {
            return;
        }
        if !has_kind(shape, value) {
            return self.warn_of_value(
                "wrong-kind",
                &format!("should be {}, not {}.", shape.noun(), noun(value)),
            );
        }
        match (shape.kind(), value) {
            (ShapeKind::Object { .. } | ShapeKind::Variants { .. }, _) => self.object(shape, value),
            (ShapeKind::Array { item, length }, Json::Array(items)) => {
                // An empty list is how templates leave a list out.
                if !items.is_empty() && !length.holds(items.len() as f64) {
                    self.warn_of_value("out-of-range", &format!("should have {length} elements."));
                }
                for (index, element) in items.iter().enumerate() {
                    self.within(index, |checker| checker.value(item, element));
                }
            }
            (ShapeKind::Integer(bounds), _)
                if value.as_f64().is_some_and(|it| !bounds.holds(it)) =>
            {
                self.warn_of_value("out-of-range", &format!("should be {bounds}, not {value}."));
            }
            (_, Json::String(text)) if text.is_empty() => {}
            (ShapeKind::Text { length, .. }, Json::String(text))
                if !length.holds(text.chars().count() as f64) =>
            {
                self.warn_of_value("out-of-range", &format!("should have {length} characters."));
            }
            (_, Json::String(text)) if !is_listed(shape, text) => {
                self.unlisted(text, &shape.literals())
            }
            _ => {}
        }
    }

    fn object(&mut self, shape: TypeShape, value: &Json) {
        let Some((members, object)) = shape.members(value).zip(value.as_object()) else { return };
        // Without a variant, or with keys that are not known yet, any property may be right or still to come.
        let mut is_whole = !object.keys().any(|key| is_expression(key));
        if let ShapeKind::Variants { discriminator, variants, .. } = shape.kind()
            && shape.variant(value).is_none()
        {
            is_whole = false;
            let named = member(value, discriminator).and_then(Json::as_str);
            // A single variant is all that the data happens to describe, as of a dashboard's parts.
            if let Some(text) = named.filter(|text| !is_expression(text) && variants.count() > 1) {
                let names: Vec<_> = variants.map(|(name, _)| name).collect();
                self.within(discriminator, |checker| checker.unlisted(text, &names));
            }
        }
        let is_top = self.path.is_empty();
        let is_envelope = |key: &str| is_top && ENVELOPE.iter().any(|own| same(own, key));
        for (key, inner) in
            object.iter().filter(|(key, inner)| !inner.is_null() && !is_envelope(key))
        {
            self.within(&**key, |checker| checker.member(&members, key, inner, is_whole));
        }
        // A bare `id` points at another resource, whose required properties are not repeated.
        let is_pointer = !is_top && object.len() == 1 && member(value, "id").is_some();
        let is_missing = |it: &&Property| {
            it.is_required()
                && !it.is_read_only()
                && member(value, it.name).is_none_or(Json::is_null)
        };
        for property in members.properties.iter().filter(is_missing) {
            if is_whole
                && !is_pointer
                && !is_envelope(property.name)
                && !self.can_be_empty(*property)
            {
                let (path, kind) = (self.path.child(property.name), self.body.resource_type);
                self.warn(
                    "missing-property",
                    format!("'{path}' of {kind} is required, and is missing."),
                );
            }
        }
    }

    /// Whether it is the resource's `properties`, and nothing in there is required.
    fn can_be_empty(&self, property: Property) -> bool {
        let inner = property.shape.members(&Json::Null).filter(|_| self.path.is_empty());
        property.name == "properties"
            && inner.is_some_and(|it| !it.properties.iter().any(|it| it.is_required()))
    }

    fn member(&mut self, members: &Members, key: &str, value: &Json, is_whole: bool) {
        match (members.named(key), members.other) {
            (Some(property), _) if property.is_read_only() => {
                if !is_blank(value) {
                    self.warn_of_value("read-only-property", "is read-only: the provider sets it.");
                }
            }
            (Some(property), _) => self.value(property.shape, value),
            (None, Some(other)) => self.value(other, value),
            (None, None) if is_whole && members.is_closed() && !is_blank(value) => {
                let writable = members.properties.iter().filter(|it| !it.is_read_only());
                let advice = did_you_mean(nearest(key, writable.map(|it| it.name)));
                let SentResource { resource_type, version, .. } = self.body;
                let message =
                    format!("{resource_type}@{version} has no property '{}'.{advice}", self.path);
                self.warn("unknown-property", message);
            }
            (None, None) => {}
        }
    }

    fn unlisted(&mut self, text: &str, known: &[&str]) {
        let advice = did_you_mean(nearest(text, known.iter().copied()).filter(|_| known.len() > 1));
        let given = if text.len() <= QUOTED { format!(", not '{text}'") } else { String::new() };
        self.warn_of_value(
            "unknown-value",
            &format!("should be {}{given}.{advice}", one_of(known)),
        );
    }

    fn within(&mut self, step: impl Into<Segment>, check: impl FnOnce(&mut Self)) {
        self.path.push(step);
        check(self);
        self.path.pop();
    }

    /// Warns of the value at hand, with the rest of a sentence about it.
    fn warn_of_value(&mut self, code: &str, rest: &str) {
        self.warn(code, format!("'{}' of {} {rest}", self.path, self.body.resource_type));
    }

    fn warn(&mut self, code: &str, message: String) {
        let blame = Blame { item: self.body.item, path: self.path.clone() };
        self.found.push(BodyWarning { code: code.into(), message, blame });
    }
}

impl Bounds {
    fn holds(self, number: f64) -> bool {
        self.least.is_none_or(|least| number >= least as f64)
            && self.most.is_none_or(|most| number <= most as f64)
    }
}

/// Providers read `"30"` as a number, `"true"` as a Boolean, and either kind as text.
fn has_kind(shape: TypeShape, value: &Json) -> bool {
    shape.possibilities().into_iter().any(|shape| match (shape.kind(), value) {
        (ShapeKind::Any, _) | (ShapeKind::Array { .. }, Json::Array(_)) => true,
        (ShapeKind::Object { .. }, Json::Object(_)) => true,
        (ShapeKind::Boolean, Json::Bool(_)) | (ShapeKind::Integer(_), Json::Number(_)) => true,
        (ShapeKind::Boolean, Json::String(text)) => {
            ["true", "false", ""].iter().any(|it| same(it, text))
        }
        (ShapeKind::Integer(_), Json::String(text)) => {
            text.is_empty() || text.trim().parse::<f64>().is_ok()
        }
        (ShapeKind::Literal(_), Json::String(_)) => true,
        (ShapeKind::Literal(text), Json::Bool(_) | Json::Number(_)) => {
            same(text, &value.to_string())
        }
        (ShapeKind::Text { .. }, _) => !value.is_array() && !value.is_object(),
        _ => false,
    })
}

/// Whether `text` is among an enum's values. What is no enum, or an open one, takes any.
fn is_listed(shape: TypeShape, text: &str) -> bool {
    // Identity types are lists, which are written with and without a space.
    let fits =
        |own: &str| same(own, text) || same(&own.replace(", ", ","), &text.replace(", ", ","));
    shape
        .possibilities()
        .into_iter()
        .any(|shape| !matches!(shape.kind(), ShapeKind::Literal(own) if !fits(own)))
}

/// Preflight is sent what is not known yet as the text of its expression.
fn is_expression(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(']')
}

/// Whether a value says nothing, or may turn out to.
fn is_blank(value: &Json) -> bool {
    match value {
        Json::String(text) => text.is_empty() || is_expression(text),
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.values().all(is_blank),
        _ => value.is_null(),
    }
}

/// A pattern in a dialect that cannot be read here, and a name whose letters `\w` may mean, pass.
fn matches(pattern: &'static str, name: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<HashMap<&'static str, Option<Regex>>> = RefCell::default();
    }
    !name.is_ascii()
        || COMPILED.with_borrow_mut(|compiled| {
            let regex = compiled.entry(pattern).or_insert_with(|| Regex::new(pattern).ok());
            regex.as_ref().is_none_or(|regex| regex.is_match(name))
        })
}

fn noun(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "a Boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "an array",
        Json::Object(_) => "an object",
    }
}

fn one_of(known: &[&str]) -> String {
    let listed: Vec<_> = known.iter().take(LISTED).map(|text| format!("'{text}'")).collect();
    match known.len() {
        1 => listed.concat(),
        ..=LISTED => format!("one of {}", listed.join(", ")),
        all => format!("one of {} and {} more", listed.join(", "), all - LISTED),
    }
}

/// A part of a text could not be masked if it were secret, so a long one is left out whole.
fn quoted(text: &str) -> String {
    if text.len() <= QUOTED { format!(" '{text}'") } else { String::new() }
}

fn did_you_mean(near: Option<&str>) -> String {
    near.map(|near| format!(" Did you mean '{near}'?")).unwrap_or_default()
}
