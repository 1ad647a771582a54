//! Resource ids as text. These functions take any text, since providers and mocks files give odd ones.
//!
//! ```text
//! /subscriptions/S/resourceGroups/G/providers/Microsoft.Web/sites/shop/config/web
//! `------------- owner ------------'          `------------ short id -----------'
//! ```
//!
//! The owner is a scope or, for an extension resource such as a lock, the resource that it extends.

use crate::name::{same, strip_prefix};
use crate::resource_type::{self, GRAPH, RESOURCE_GROUPS};
use crate::scope::{SUBSCRIPTION, Scope};

const PROVIDERS: &str = "/providers/";
const GROUPS: &str = "/resourceGroups/";

/// The parts between slashes. ARM drops the empty ones.
pub fn segments(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split('/').filter(|segment| !segment.is_empty())
}

/// The owner and the short id. A subscription or a resource group has neither.
pub fn split(id: &str) -> Option<(&str, &str)> {
    let is_marker =
        |window: &[u8]| window[0] == b'/' && window.eq_ignore_ascii_case(PROVIDERS.as_bytes());
    let at = id.as_bytes().windows(PROVIDERS.len()).rposition(is_marker)?;
    Some((&id[..at], &id[at + PROVIDERS.len()..]))
}

/// All but the last segment, and the last: for `<id>/listKeys`, the id and the action.
pub fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The last segment of the name.
pub fn name(id: &str) -> &str {
    split_last(id).1
}

/// The segments of the name, outermost first: `shop`, then `web`.
pub fn names(id: &str) -> impl Iterator<Item = &str> {
    let short = split(id).map(|(_, short)| short.split('/').skip(2).step_by(2));
    let group = short.is_none().then(|| name(id));
    short.into_iter().flatten().chain(group)
}

/// The type. An id with no provider in it is taken for a resource group's.
pub fn resource_type(id: &str) -> String {
    split(id).map_or_else(|| RESOURCE_GROUPS.into(), |(_, short)| type_of_short(short))
}

/// The type in a short id.
pub(crate) fn type_of_short(short: &str) -> String {
    let mut segments = segments(short);
    let mut resource_type = String::with_capacity(short.len());
    resource_type.extend(segments.next());
    segments.step_by(2).for_each(|level| resource_type.extend(["/", level]));
    resource_type
}

/// The id of the resource that this one is a child of.
pub fn parent(id: &str) -> Option<&str> {
    let is_child = split(id)?.1.split('/').count() >= 5;
    is_child.then(|| split_last(split_last(id).0).0)
}

/// The parent, its parent, and so on.
pub fn ancestors(id: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(parent(id), |id| parent(id))
}

/// The id of the subscription that `id` lies in.
pub fn subscription(id: &str) -> Option<&str> {
    segment_after(id, "subscriptions")
}

/// The name of the resource group that `id` is, or lies in.
pub fn resource_group(id: &str) -> Option<&str> {
    segment_after(id, "resourceGroups")
}

/// The id of the resource group that `id` is, or lies in.
pub fn resource_group_id(id: &str) -> Option<&str> {
    let end = id.match_indices('/').nth(4).map_or(id.len(), |(slash, _)| slash);
    matches!(id[..end].parse(), Ok(Scope::ResourceGroup(..))).then(|| &id[..end])
}

/// Whether `id` is `outer`, or lies beneath it.
pub fn is_within(id: &str, outer: &str) -> bool {
    strip_prefix(id, outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The id with `resourceGroups` spelt as Azure spells it in its answers.
pub fn canonical(id: &str) -> String {
    match id.to_ascii_lowercase().find("/resourcegroups/") {
        Some(at) => format!("{}{GROUPS}{}", &id[..at], &id[at + GROUPS.len()..]),
        None => id.into(),
    }
}

/// The short id of a resource whose `name` has one segment for each level of its type.
pub fn compose_short(resource_type: &str, name: &str) -> String {
    let mut levels = segments(resource_type);
    let mut short = String::with_capacity(resource_type.len() + name.len() + 1);
    short.extend(levels.next());
    levels.zip(segments(name)).for_each(|(level, name)| short.extend(["/", level, "/", name]));
    short
}

/// The id of such a resource, below the scope or the resource `owner`.
pub fn compose(owner: &str, resource_type: &str, name: &str) -> String {
    [owner, PROVIDERS, &compose_short(resource_type, name)].concat()
}

/// Whether `text` starts with the namespace of an Azure provider, as a short id does.
pub fn is_short(text: &str) -> bool {
    let namespace = resource_type::namespace(text);
    namespace.len() < text.len()
        && namespace.contains('.')
        && !namespace.starts_with('*')
        && !same(namespace, GRAPH)
}

/// The collection and the key in a Graph id: `groups` and `team` in `Microsoft.Graph/groups/team`.
pub fn split_graph(id: &str) -> Option<(&str, &str)> {
    strip_prefix(id, GRAPH)?.strip_prefix('/')?.split_once('/')
}

/// The full id for a short one such as `Microsoft.Storage/storageAccounts/logs`, at `scope`.
///
/// `Microsoft.Resources/resourceGroups/NAME` is that group in the scope's subscription. Any other
/// text, such as a full id, a Graph id or a pattern that starts with `*`, comes back unchanged.
pub fn expand(id: &str, scope: &Scope) -> String {
    if !is_short(id) {
        return id.into();
    }
    match strip_prefix(id, RESOURCE_GROUPS).and_then(|rest| rest.strip_prefix('/')) {
        Some(name) => {
            format!("/subscriptions/{}{GROUPS}{name}", scope.subscription().unwrap_or(SUBSCRIPTION))
        }
        None => format!("{scope}{PROVIDERS}{id}"),
    }
}

/// The short form of an id that lies in `scope`. Any other comes back unchanged.
pub fn shorten<'a>(id: &'a str, scope: &Scope) -> &'a str {
    strip_prefix(id, &format!("{scope}{PROVIDERS}")).unwrap_or(id)
}

fn segment_after<'a>(id: &'a str, word: &str) -> Option<&'a str> {
    id.split('/').skip_while(|segment| !same(segment, word)).nth(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: &str = "/subscriptions/s/resourcegroups/g";

    #[test]
    fn a_child_is_taken_apart() {
        let id = compose(GROUP, "A.B/sites/config", "shop/web");
        assert_eq!(split(&id), Some((GROUP, "A.B/sites/shop/config/web")));
        assert_eq!(resource_type(&id), "A.B/sites/config");
        assert_eq!(Vec::from_iter(names(&id)), ["shop", "web"]);
        assert_eq!(Vec::from_iter(ancestors(&id)), [compose(GROUP, "A.B/sites", "shop")]);
        assert_eq!((subscription(&id), resource_group_id(&id)), (Some("s"), Some(GROUP)));
    }

    #[test]
    fn an_extension_resource_has_an_owner_and_no_parent() {
        let site = compose(GROUP, "A.B/sites", "shop");
        let lock = compose(&site, "C.D/locks", "keep");
        assert_eq!((split(&lock), parent(&lock)), (Some((&*site, "C.D/locks/keep")), None));
        assert!(is_within(&lock, &site.to_uppercase()) && !is_within(&format!("{site}2"), &site));
    }

    #[test]
    fn a_group_has_no_provider() {
        assert_eq!((split(GROUP), &*resource_type(GROUP)), (None, RESOURCE_GROUPS));
        assert_eq!(resource_group_id("/subscriptions/s/providers/A.B/c/d"), None);
    }

    #[test]
    fn only_short_ids_are_expanded() {
        let scope: Scope = GROUP.parse().unwrap();
        assert_eq!(shorten(&expand("A.B/c/d", &scope), &scope), "A.B/c/d");
        let group = expand("Microsoft.Resources/resourceGroups/h", &scope);
        assert_eq!(group, "/subscriptions/s/resourceGroups/h");
        for other in ["*.B/c", "Microsoft.Graph/groups/a", "A.B", GROUP] {
            assert_eq!(expand(other, &scope), other);
        }
    }
}
