//! Questions about a shape that take more than one step through the data.

use std::fmt;

use armrepro_arm::name::{member, same};
use serde_json::Value as Json;

use super::data::{Bounds, Property, ShapeKind, TypeShape};
use super::values::is_secret;

/// What an object may hold.
#[derive(Default)]
pub(crate) struct Members {
    pub(crate) properties: Vec<Property>,
    /// The shape of any other key.
    pub(crate) other: Option<TypeShape>,
}

impl Members {
    pub(crate) fn named(&self, name: &str) -> Option<Property> {
        self.properties.iter().copied().find(|property| same(property.name, name))
    }

    /// Whether the data says which keys there are. It gives an object that it knows nothing of none.
    pub(crate) fn is_closed(&self) -> bool {
        self.other.is_none() && !self.properties.is_empty()
    }

    fn add(&mut self, shape: TypeShape, value: &Json) {
        match shape.kind() {
            ShapeKind::Object { properties, other } => {
                self.properties.extend(properties);
                self.other = self.other.or(other);
            }
            ShapeKind::Variants { shared, .. } => {
                if let Some(variant) = shape.variant(value).filter(|variant| *variant != shape) {
                    self.add(variant, value);
                }
                self.add(shared, value);
            }
            _ => {}
        }
    }
}

impl TypeShape {
    /// The members of `value`, if this is an object's shape. Of variants, only the one that `value` names counts.
    pub(crate) fn members(self, value: &Json) -> Option<Members> {
        matches!(self.kind(), ShapeKind::Object { .. } | ShapeKind::Variants { .. }).then(|| {
            let mut members = Members::default();
            members.add(self, value);
            members
        })
    }

    /// The variant that `value` names with its discriminator.
    pub(crate) fn variant(self, value: &Json) -> Option<TypeShape> {
        let ShapeKind::Variants { discriminator, mut variants, .. } = self.kind() else {
            return None;
        };
        let wanted = member(value, discriminator)?.as_str()?;
        variants.find(|(name, _)| same(name, wanted)).map(|(_, variant)| variant)
    }

    /// Each plain shape that a value may have: this one, or else its variants or alternatives.
    pub(crate) fn possibilities(self) -> Vec<TypeShape> {
        let (mut seen, mut plain, mut next) = (vec![self], Vec::new(), 0);
        while let Some(&shape) = seen.get(next) {
            next += 1;
            let inner: Vec<TypeShape> = match shape.kind() {
                ShapeKind::Union(alternatives) => alternatives.collect(),
                ShapeKind::Variants { shared, variants, .. } => {
                    [shared].into_iter().chain(variants.map(|(_, variant)| variant)).collect()
                }
                _ => {
                    plain.push(shape);
                    continue;
                }
            };
            for shape in inner {
                if !seen.contains(&shape) {
                    seen.push(shape);
                }
            }
        }
        plain
    }

    /// The property at the end of `keys`, in any variant. Arrays on the way are stepped into.
    pub(crate) fn property_at(self, keys: &[&str]) -> Option<Property> {
        let (key, rest) = keys.split_first()?;
        self.possibilities().into_iter().find_map(|shape| match shape.kind() {
            ShapeKind::Array { item, .. } if item != shape => item.property_at(keys),
            ShapeKind::Object { mut properties, .. } => {
                let found = properties.find(|property| same(property.name, key))?;
                if rest.is_empty() { Some(found) } else { found.shape.property_at(rest) }
            }
            _ => None,
        })
    }

    /// The JSON type, as a sentence names it.
    pub(crate) fn noun(self) -> &'static str {
        match self.possibilities().first().map(|shape| shape.kind()) {
            Some(ShapeKind::Boolean) => "a Boolean",
            Some(ShapeKind::Integer(_)) => "a number",
            Some(ShapeKind::Text { .. } | ShapeKind::Literal(_)) => "a string",
            Some(ShapeKind::Array { .. }) => "an array",
            Some(ShapeKind::Object { .. }) => "an object",
            _ => "any value",
        }
    }

    /// The texts that an enum lists.
    pub(crate) fn literals(self) -> Vec<&'static str> {
        let literal = |shape: TypeShape| {
            if let ShapeKind::Literal(text) = shape.kind() { Some(text) } else { None }
        };
        match self.kind() {
            ShapeKind::Union(alternatives) => alternatives.filter_map(literal).collect(),
            _ => literal(self).into_iter().collect(),
        }
    }
}

impl Property {
    /// Azure returns many of the fields that the data calls write-only, so only secrets count.
    pub(crate) fn is_never_read(self) -> bool {
        (self.is_write_only() || self.is_sensitive())
            && !self.is_read_only()
            && is_secret(self.name)
    }

    pub(crate) fn is_sensitive(self) -> bool {
        matches!(self.shape.kind(), ShapeKind::Text { is_sensitive: true, .. })
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.least, self.most) {
            (Some(least), Some(most)) if least == most => write!(f, "{least}"),
            (Some(least), Some(most)) => write!(f, "{least} to {most}"),
            (Some(least), None) => write!(f, "at least {least}"),
            (None, Some(most)) => write!(f, "at most {most}"),
            (None, None) => Ok(()),
        }
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let wanted = Some(name.to_lowercase()).filter(|name| name.len() <= LONGEST)?;
    let rank = |candidate: &'a str| {
        let lower = candidate.to_lowercase();
        let distance = strsim::damerau_levenshtein(&wanted, &lower);
        let shorter = wanted.len().min(lower.len());
        let is_part = shorter >= 4 && (lower.contains(&wanted) || wanted.contains(&lower));
        (distance <= (shorter / 3).max(1) || is_part).then_some((distance, candidate))
    };
    candidates
        .filter_map(rank)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
