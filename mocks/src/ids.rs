//! Resource ids: their parts, their short form and the stable values that derive from them.

use armrepro_engine::{SUBSCRIPTION, Scope};
use uuid::{Builder, Uuid};

const PROVIDERS: &str = "/providers/";
const GROUPS: &str = "/resourceGroups/";

/// The full id for a short one such as `Microsoft.Storage/storageAccounts/logs`, at `scope`.
///
/// `Microsoft.Resources/resourceGroups/NAME` is that group in the scope's subscription. Any other
/// text, such as a full id, a Graph id or a pattern that starts with `*`, comes back unchanged.
pub fn expand_id(id: &str, scope: &Scope) -> String {
    if !is_short(id) {
        return id.into();
    }
    match strip_prefix(id, "Microsoft.Resources/resourceGroups/") {
        Some(name) => {
            format!("/subscriptions/{}{GROUPS}{name}", scope.subscription().unwrap_or(SUBSCRIPTION))
        }
        None => format!("{scope}{PROVIDERS}{id}"),
    }
}

pub(crate) fn is_short(id: &str) -> bool {
    id.split_once('/').is_some_and(|(namespace, _)| {
        namespace.contains('.')
            && !namespace.starts_with('*')
            && !namespace.eq_ignore_ascii_case("Microsoft.Graph")
    })
}

/// The form in which ids and names are compared.
pub(crate) fn fold(id: &str) -> String {
    id.to_lowercase()
}

/// The id with `resourceGroups` spelt as Azure spells it.
pub(crate) fn canonical(id: &str) -> String {
    match id.to_ascii_lowercase().find("/resourcegroups/") {
        Some(at) => format!("{}{GROUPS}{}", &id[..at], &id[at + GROUPS.len()..]),
        None => id.into(),
    }
}

/// The id of a resource whose `name` has one segment for each level of its type.
pub(crate) fn compose(scope: &str, resource_type: &str, name: &str) -> String {
    let (namespace, levels) = resource_type.split_once('/').unwrap_or((resource_type, ""));
    let levels = levels.split('/').zip(name.split('/'));
    levels.fold(format!("{scope}{PROVIDERS}{namespace}"), |id, (level, name)| {
        format!("{id}/{level}/{name}")
    })
}

pub(crate) fn name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// What follows the last `/providers/`: the namespace, then types and names in turn.
pub(crate) fn routing(id: &str) -> Option<&str> {
    id.to_ascii_lowercase().rfind(PROVIDERS).map(|at| &id[at + PROVIDERS.len()..])
}

pub(crate) fn resource_type(id: &str) -> String {
    let Some(routing) = routing(id) else { return "Microsoft.Resources/resourceGroups".into() };
    let mut segments = routing.split('/');
    segments.next().into_iter().chain(segments.step_by(2)).collect::<Vec<_>>().join("/")
}

pub(crate) fn namespace(resource_type: &str) -> &str {
    resource_type.split('/').next().unwrap_or(resource_type)
}

/// The id of the parent of a child resource.
pub(crate) fn parent(id: &str) -> Option<&str> {
    let is_child = routing(id)?.split('/').count() >= 5;
    id.rsplitn(3, '/').nth(2).filter(|_| is_child)
}

/// The segment that follows `word`, such as the group's name for `resourceGroups`.
pub(crate) fn segment_after<'a>(id: &'a str, word: &str) -> Option<&'a str> {
    id.split('/').skip_while(|segment| !segment.eq_ignore_ascii_case(word)).nth(1)
}

/// `text` without `prefix`, whatever its letter case.
pub(crate) fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Bytes that depend on nothing but `seed`, whatever its letter case.
pub(crate) fn digest(seed: &str) -> [u8; 16] {
    md5::compute(fold(seed)).0
}

/// A stable GUID that looks like a random one.
pub(crate) fn guid(seed: &str) -> String {
    Builder::from_random_bytes(digest(seed)).into_uuid().to_string()
}

/// The id of a new extension object. The recordings fix the hash and its byte order.
pub(crate) fn object_id(subject: &str) -> String {
    Uuid::from_bytes_le(digest(subject)).to_string()
}
