//! The built-in roles that templates commonly assign. Azure has several hundred more.

use armrepro_arm::name::same;

/// A GUID and a name on each line.
const TABLE: &str = include_str!("../../catalogue/roles.tsv");

#[derive(Clone, Copy, Debug)]
pub(crate) struct Role {
    pub(crate) guid: &'static str,
    pub(crate) name: &'static str,
}

pub(crate) fn all() -> impl Iterator<Item = Role> {
    TABLE.lines().filter_map(|line| line.split_once('\t').map(|(guid, name)| Role { guid, name }))
}

pub(crate) fn find(guid: &str) -> Option<Role> {
    all().find(|role| same(role.guid, guid))
}
