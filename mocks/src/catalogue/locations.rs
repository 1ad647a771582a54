//! The locations of the public cloud, and their availability zones.

use armrepro_arm::name::same;

/// A name, a kind and a display name on each line.
const TABLE: &str = include_str!("../../catalogue/locations.tsv");

#[derive(Clone, Copy, Debug)]
pub(crate) struct AzureLocation {
    /// Such as `westeurope`.
    pub(crate) name: &'static str,
    /// Such as `West Europe`.
    pub(crate) display_name: &'static str,
    /// Whether it is a region, and not a geography such as `europe`, or `global`.
    pub(crate) is_physical: bool,
    pub(crate) zones: &'static [&'static str],
}

pub(crate) fn all() -> impl Iterator<Item = AzureLocation> {
    TABLE.lines().filter_map(|line| {
        let (name, rest) = line.split_once('\t')?;
        let (kind, display_name) = rest.split_once('\t')?;
        let zones: &[&str] = if kind == "zones" { &["1", "2", "3"] } else { &[] };
        Some(AzureLocation { name, display_name, is_physical: kind != "logical", zones })
    })
}

/// The location with this name or display name. Spaces do not count.
pub(crate) fn find(name: &str) -> Option<AzureLocation> {
    let short = name.replace(' ', "");
    all().find(|location| same(location.name, &short) || same(location.display_name, name))
}
