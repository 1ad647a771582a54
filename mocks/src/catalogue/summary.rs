//! What the catalogue knows of a type, for people to read.

use armrepro_arm::name::same;
use armrepro_arm::resource_type;
use serde::Serialize;

use super::data::{Bounds, Property, ShapeKind, TypeShape};
use super::shapes::nearest;

const SCOPES: [&str; 5] =
    ["tenant", "managementGroup", "subscription", "resourceGroup", "extension"];
/// How many keys deep properties are listed.
const DEEPEST: usize = 8;

/// A resource type in one API version.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TypeSummary {
    /// Such as `Microsoft.Web/sites`.
    #[serde(rename = "type")]
    pub name: &'static str,
    /// The version that is described.
    pub api_version: &'static str,
    /// Every version that the data has, the newest first.
    pub api_versions: Vec<&'static str>,
    /// Where it can be deployed.
    pub scopes: Vec<&'static str>,
    /// Its properties, each before those inside it.
    pub properties: Vec<PropertySummary>,
    /// Its `list*()` actions, each before the properties of its answer.
    pub actions: Vec<PropertySummary>,
}

/// One property of a resource, or of an action's answer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PropertySummary {
    /// Such as `properties.subnets[*].name`.
    pub path: String,
    /// `string`, `number`, `boolean`, `array`, `object` or `any`.
    pub kind: &'static str,
    /// Among `required`, `readOnly`, `writeOnly`, `sensitive`, and `open` for an enum that takes other values too.
    pub flags: Vec<&'static str>,
    /// The values that an enum lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<&'static str>,
    /// The least number, or length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<i64>,
    /// The greatest number, or length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<i64>,
    /// The regular expression that a string matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<&'static str>,
}

/// A type or a namespace that the catalogue lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownType {
    /// The name that was probably meant.
    pub nearest: Option<&'static str>,
}

/// The types of a namespace, or of all, each with its newest API version that is no preview, if it has one.
pub fn type_names(
    namespace: Option<&str>,
) -> Result<Vec<(&'static str, &'static str)>, UnknownType> {
    if let Some(wanted) = namespace.filter(|name| !super::has_namespace(name)) {
        return Err(UnknownType { nearest: nearest(wanted, super::namespaces()) });
    }
    let is_wanted = |name| namespace.is_none_or(|it| same(it, resource_type::namespace(name)));
    let types = super::types().filter(|known| is_wanted(known.name()));
    Ok(types.map(|known| (known.name(), usual_version(known))).collect())
}

/// The type in the API version nearest to `version`, or else in its newest that is no preview.
pub fn summarise_type(name: &str, version: Option<&str>) -> Result<TypeSummary, UnknownType> {
    let known = super::find(name).ok_or_else(|| UnknownType {
        nearest: nearest(name, super::types().map(|it| it.name())),
    })?;
    let definition = known.nearest(version.unwrap_or_else(|| usual_version(known)));
    let (_, writable) = definition.scopes();
    let scopes = (0..).zip(SCOPES).filter(|(bit, _)| writable >> bit & 1 == 1);
    let (mut properties, mut actions) = (Vec::new(), Vec::new());
    list("", definition.body(), &mut Vec::new(), &mut properties);
    for (name, answer) in definition.actions() {
        actions.push(summary(format!("{name}()"), answer, None));
        list(&format!("{name}()"), answer, &mut Vec::new(), &mut actions);
    }
    Ok(TypeSummary {
        name: known.name(),
        api_version: definition.version,
        api_versions: known.api_versions().rev().collect(),
        scopes: scopes.map(|(_, scope)| scope).collect(),
        properties,
        actions,
    })
}

fn usual_version(known: super::KnownType) -> &'static str {
    let mut stable =
        known.definitions().filter(|it| it.has_body() && it.version.len() == "2024-01-01".len());
    stable.next_back().unwrap_or_else(|| known.nearest("")).version
}

/// Adds the properties inside `shape`. `open` holds the shapes on the way there, which are not entered again.
fn list(path: &str, shape: TypeShape, open: &mut Vec<TypeShape>, found: &mut Vec<PropertySummary>) {
    if open.len() == DEEPEST || open.contains(&shape) {
        return;
    }
    open.push(shape);
    let mut all: Vec<Property> = Vec::new();
    for plain in shape.possibilities() {
        match plain.kind() {
            ShapeKind::Array { item, .. } => list(&format!("{path}[*]"), item, open, found),
            ShapeKind::Object { properties, .. } => all.extend(properties),
            _ => {}
        }
    }
    // Another resource has a type of its own, and following them all would list half of Microsoft.Network.
    let has = |name| all.iter().any(|property| property.name == name);
    if open.len() > 1 && !path.ends_with(']') && has("id") && has("properties")
        || open.len() > 4 && has("id")
    {
        all.retain(|property| property.name == "id");
    }
    for (index, property) in all.iter().enumerate() {
        let is_namesake = |other: &&Property| other.name == property.name;
        if all[..index].iter().any(|other| is_namesake(&other)) {
            continue;
        }
        let path = if path.is_empty() {
            property.name.into()
        } else {
            format!("{path}.{}", property.name)
        };
        let mut own = summary(path.clone(), property.shape, Some(*property));
        // Each variant states the discriminator with its own value.
        for value in all[index + 1..].iter().filter(is_namesake).flat_map(|it| it.shape.literals())
        {
            own.values.extend(Some(value).filter(|value| !own.values.contains(value)));
        }
        found.push(own);
        list(&path, property.shape, open, found);
    }
    open.pop();
}

fn summary(path: String, shape: TypeShape, property: Option<Property>) -> PropertySummary {
    let (values, plain) = (shape.literals(), shape.possibilities());
    let (kind, bounds, pattern) = match plain.first().map(|shape| shape.kind()) {
        Some(ShapeKind::Boolean) => ("boolean", Bounds::default(), None),
        Some(ShapeKind::Integer(bounds)) => ("number", bounds, None),
        Some(ShapeKind::Text { length, pattern, .. }) => ("string", length, pattern),
        Some(ShapeKind::Literal(_)) => ("string", Bounds::default(), None),
        Some(ShapeKind::Array { length, .. }) => ("array", length, None),
        Some(ShapeKind::Object { .. }) => ("object", Bounds::default(), None),
        _ => ("any", Bounds::default(), None),
    };
    let flags = [
        ("required", property.is_some_and(Property::is_required)),
        ("readOnly", property.is_some_and(Property::is_read_only)),
        ("writeOnly", property.is_some_and(Property::is_write_only)),
        ("sensitive", property.is_some_and(Property::is_sensitive)),
        ("open", !values.is_empty() && values.len() < plain.len()),
    ];
    let flags = flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect();
    PropertySummary { path, kind, flags, values, min: bounds.least, max: bounds.most, pattern }
}
