//! What Azure has: its resource types in every API version, its locations and its common built-in roles.
//!
//! The data is in `mocks/catalogue/`. Names match in any letter case.

mod data;
pub(crate) mod fields;
pub(crate) mod locations;
pub(crate) mod roles;
mod shapes;
mod summary;
mod values;
mod warnings;

use armrepro_arm::name::{same, strip_prefix};
use data::TypeTable;
pub(crate) use data::{Definition, KnownType, ShapeKind, TypeShape};
pub(crate) use shapes::nearest;
pub use summary::{PropertySummary, TypeSummary, UnknownType, summarise_type, type_names};
pub(crate) use values::FieldOwner;
pub(crate) use warnings::{SentResource, body_warnings};

static TYPES: &[u8] = include_bytes!("../../catalogue/types.bin");

/// Every type, in alphabetical order.
pub(crate) fn types() -> impl Iterator<Item = KnownType> {
    TypeTable(TYPES).from("")
}

/// The types of one namespace, such as `Microsoft.Web`. An unknown namespace has none.
pub(crate) fn types_of(namespace: &str) -> impl Iterator<Item = KnownType> + use<> {
    let prefix = format!("{namespace}/");
    TypeTable(TYPES)
        .from(&prefix)
        .take_while(move |known| strip_prefix(known.name(), &prefix).is_some())
}

/// Every namespace, once.
pub(crate) fn namespaces() -> impl Iterator<Item = &'static str> {
    include!(concat!(env!("OUT_DIR"), "/namespaces.rs")).split(' ')
}

pub(crate) fn has_namespace(namespace: &str) -> bool {
    types_of(namespace).next().is_some()
}

/// The type with a name such as `Microsoft.Web/sites/config`.
pub(crate) fn find(name: &str) -> Option<KnownType> {
    TypeTable(TYPES).from(name).next().filter(|known| same(known.name(), name))
}

impl KnownType {
    /// The oldest first. Azure also has versions that the data lacks.
    pub(crate) fn api_versions(self) -> impl DoubleEndedIterator<Item = &'static str> + Clone {
        self.definitions().map(|definition| definition.version)
    }

    /// The type in `version`, or else in the version whose date is nearest. With no date, that is the newest.
    ///
    /// A version that the data knows only for its actions is the last resort.
    pub(crate) fn nearest(self, version: &str) -> Definition {
        if let Some(exact) = self.definitions().rfind(|it| it.version == version && it.has_body()) {
            return exact;
        }
        let wanted = day(version).unwrap_or(i32::MAX);
        let distance = |definition: &Definition| {
            let days = day(definition.version).unwrap_or_default().abs_diff(wanted);
            (!definition.has_body(), days, !same(definition.version, version))
        };
        self.definitions()
            .rev()
            .min_by_key(distance)
            .expect("the importer gives each type a version")
    }

    /// The answer of an action, in the version nearest to `version` that has it.
    pub(crate) fn action(self, version: &str, name: &str) -> Option<data::TypeShape> {
        let wanted = day(version).unwrap_or(i32::MAX);
        let mut all: Vec<Definition> = self.definitions().rev().collect();
        all.sort_by_key(|it| {
            (day(it.version).unwrap_or_default().abs_diff(wanted), !same(it.version, version))
        });
        let mut actions = all.into_iter().flat_map(Definition::actions);
        actions.find(|(own, _)| same(own, name)).map(|(_, answer)| answer)
    }
}

impl Definition {
    /// Whether the data describes the resource, and not only its actions.
    pub(crate) fn has_body(self) -> bool {
        !matches!(self.body().kind(), data::ShapeKind::Any)
    }

    /// Whether a template can give it a `location`.
    pub(crate) fn has_location(self) -> bool {
        self.body().property_at(&["location"]).is_some_and(|location| !location.is_read_only())
    }
}

/// Roughly the number of the day on which an API version came out.
fn day(version: &str) -> Option<i32> {
    let number = |from, to| version.get(from..to)?.parse::<i32>().ok();
    Some((number(0, 4)? * 12 + number(5, 7)?) * 31 + number(8, 10)?)
}
