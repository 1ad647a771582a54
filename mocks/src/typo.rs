//! Tells a read of something that a mock could supply from a read of something that cannot exist.

use std::fmt;

use armrepro_arm::name::same;
use armrepro_arm::{JsonPath, Segment, resource_type};
use serde_json::Value as Json;

use crate::builtin::BuiltinProvider;
use crate::catalogue::{self, Definition, ShapeKind, TypeShape, nearest};

/// A template's read of a member that an answer lacks.
#[derive(Clone, Copy, Debug)]
pub struct MemberRead<'a> {
    /// The type of the resource that was read.
    pub resource_type: &'a str,
    /// The API version of the call.
    pub version: &'a str,
    /// The `list*()` action, unless the resource itself was read.
    pub action: Option<&'a str>,
    /// What the call gave.
    pub answer: &'a Json,
    /// The way from the answer's top to what the template wanted.
    pub path: &'a [Segment],
}

/// Something that was read, and that the type does not have. It prints as a sentence or two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Typo {
    /// Such as `Microsoft.Web/sites@2024-04-01 has no property 'properties.hostname'`.
    lack: String,
    /// The name that was probably meant.
    nearest: Option<String>,
    /// The newest API version that does have it.
    other_version: Option<&'static str>,
}

impl fmt::Display for Typo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lack)?;
        match (self.other_version, &self.nearest) {
            (Some(version), _) => write!(f, ", but API version {version} has."),
            (None, Some(nearest)) => write!(f, ": did you mean '{nearest}'?"),
            (None, None) => f.write_str("."),
        }
    }
}

/// What is wrong with `read`, if the catalogue says that no resource of the type could answer it.
pub fn typo(read: &MemberRead<'_>) -> Option<Typo> {
    let known = catalogue::find(read.resource_type)?;
    let definition = known.nearest(read.version);
    let mut subject = format!("{}@{}", known.name(), read.version);
    let shape = match read.action {
        None if is_never_read(definition, read) => {
            let lack = format!("{} never gives back '{}'", known.name(), JsonPath::from(read.path));
            return Some(Typo { lack, nearest: None, other_version: None });
        }
        None => definition.body(),
        Some(action) => {
            let Some(answer) = known.action(read.version, action) else {
                // Many actions are missing from the data, so only a near miss of one counts, and only if nothing answered.
                let all = known.definitions().flat_map(Definition::actions).map(|(name, _)| name);
                let is_close = |name: &&str| {
                    strsim::damerau_levenshtein(&name.to_lowercase(), &action.to_lowercase()) <= 2
                };
                let is_unanswered = read.answer.as_object().is_some_and(|it| it.is_empty());
                let meant = nearest(action, all.filter(is_close)).filter(|_| is_unanswered)?;
                let lack = format!("{} has no action '{action}'", known.name());
                return Some(Typo { lack, nearest: Some(meant.into()), other_version: None });
            };
            subject = format!("The answer of {action}() on {}", known.name());
            answer
        }
    };
    let (depth, nearest) = first_stranger(shape, read)?;
    // A version that the data lacks may well have more than its neighbour.
    if nearest.is_none() && !same(definition.version, read.version) {
        return None;
    }
    let path = JsonPath::from(&read.path[..=depth]);
    let keys: Vec<&str> = path.iter().filter_map(Segment::as_key).collect();
    let mut others = known.definitions().rev().filter(|_| read.action.is_none());
    let other = others
        .find(|it| it.version != definition.version && it.body().property_at(&keys).is_some());
    let lack = format!("{subject} has no property '{path}'");
    Some(Typo { lack, nearest, other_version: other.map(|it| it.version) })
}

/// Whether the path leads to a field that can be written and not read, as the data or a built-in stand-in says.
fn is_never_read(definition: Definition, read: &MemberRead<'_>) -> bool {
    let keys: Vec<&str> = read.path.iter().filter_map(Segment::as_key).collect();
    let namespace = resource_type::namespace(read.resource_type);
    let files = [BuiltinProvider::family(read.resource_type), BuiltinProvider::named(namespace)];
    let stand_ins = files.into_iter().flatten().flat_map(|file| &file.mocks().types);
    let own = stand_ins.filter(|(name, _)| same(name, read.resource_type));
    let mut hidden = own.flat_map(|(_, stand_in)| &stand_in.write_only);
    hidden.any(|path| {
        path.keys().count() == keys.len()
            && path.keys().zip(&keys).all(|(one, other)| same(one, other))
    }) || definition.body().property_at(&keys).is_some_and(|property| property.is_never_read())
}

/// The place in the path of the first key that neither the answer nor the shape has, and the name nearest to it.
fn first_stranger(shape: TypeShape, read: &MemberRead<'_>) -> Option<(usize, Option<String>)> {
    let (mut shapes, mut value) = (shape.possibilities(), Some(read.answer));
    for (depth, step) in read.path.iter().enumerate() {
        let (mut next, mut names) = (Vec::new(), Vec::new());
        for shape in shapes {
            match (shape.kind(), step) {
                (ShapeKind::Array { item, .. }, Segment::Index(_)) => next.push(item),
                (ShapeKind::Object { properties, other }, Segment::Key(key)) => {
                    names.extend(properties.map(|property| property.name));
                    let mut properties = properties;
                    next.extend(
                        properties.find(|it| same(it.name, key)).map(|it| it.shape).or(other),
                    );
                }
                (ShapeKind::Any, _) => return None,
                _ => {}
            }
        }
        let inner = value.and_then(|value| step.get(value));
        if next.is_empty() {
            let key = step.as_key().filter(|_| inner.is_none() && !names.is_empty())?;
            let given = value.and_then(Json::as_object).into_iter().flat_map(|it| it.keys());
            let near = nearest(key, names.into_iter().chain(given.map(String::as_str)));
            return Some((depth, near.map(String::from)));
        }
        (shapes, value) = (next.into_iter().flat_map(TypeShape::possibilities).collect(), inner);
    }
    None
}
