//! The differences between two JSON values, as what-if lists them.

use serde_json::Value as Json;

/// The most values that lining up two arrays may compare. Larger ones are lined up by position.
const MOST_COMPARED: usize = 1 << 16;

/// The property changes that lead from `before` to `after`.
pub(super) fn between(before: &Json, after: &Json) -> Vec<Json> {
    let mut changes = Vec::new();
    collect("", before, after, &mut changes);
    changes
}

fn collect(path: &str, before: &Json, after: &Json, changes: &mut Vec<Json>) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match (before, after) {
        _ if before == after => {}
        (Json::Object(old), Json::Object(new)) => {
            for (key, value) in old {
                match new.get(key) {
                    Some(twin) => collect(&below(key), value, twin, changes),
                    None => changes.push(change(below(key), "Delete", [("before", value.clone())])),
                }
            }
            let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
            changes.extend(
                added.map(|(key, value)| change(below(key), "Create", [("after", value.clone())])),
            );
        }
        (Json::Array(old), Json::Array(new)) => {
            changes.push(change(path.into(), "Array", [("children", elements(old, new).into())]));
        }
        _ => changes.push(change(
            path.into(),
            "Modify",
            [("before", before.clone()), ("after", after.clone())],
        )),
    }
}

/// Deletions at their old indexes, then creations and modifications at their new ones.
fn elements(old: &[Json], new: &[Json]) -> Vec<Json> {
    let Alignment { deleted, twins } = align(old, new);
    let deletions = old.iter().enumerate().filter(|&(index, _)| deleted[index]);
    let mut changes: Vec<_> = deletions
        .map(|(index, value)| change(index.to_string(), "Delete", [("before", value.clone())]))
        .collect();
    for (index, (value, twin)) in new.iter().zip(twins).enumerate() {
        let path = index.to_string();
        match twin.map(|twin| &old[twin]) {
            None => changes.push(change(path, "Create", [("after", value.clone())])),
            Some(twin) if twin == value => {}
            Some(twin) => {
                changes.push(change(path, "Modify", [("children", between(twin, value).into())]))
            }
        }
    }
    changes
}

/// Which elements of two arrays stand for each other.
pub(super) struct Alignment {
    /// For each old element, whether no new one stands for it.
    pub(super) deleted: Vec<bool>,
    /// For each new element, the index of the old one that it stands for.
    pub(super) twins: Vec<Option<usize>>,
}

/// Pairs the common head, then the common tail, and lines up what lies between.
pub(super) fn align(old: &[Json], new: &[Json]) -> Alignment {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let middle = line_up(&old[head..old_end], &new[head..new_end]);
    let middle = middle.into_iter().map(|(from, to)| (head + from, head + to));

    let mut alignment = Alignment { deleted: vec![true; old.len()], twins: vec![None; new.len()] };
    for (from, to) in (0..head).zip(0..).chain(middle).chain((old_end..old.len()).zip(new_end..)) {
        (alignment.deleted[from], alignment.twins[to]) = (false, Some(from));
    }
    alignment
}

/// Pairs of indexes that hold equal scalars, two objects or two arrays.
///
/// ARM fills the table of a longest common subsequence, but walks it forwards. So it can miss
/// matches, and its delta is not always the shortest.
fn line_up(old: &[Json], new: &[Json]) -> Vec<(usize, usize)> {
    let matches = |(from, to): (usize, usize)| match (&old[from], &new[to]) {
        (Json::Object(_), Json::Object(_)) | (Json::Array(_), Json::Array(_)) => true,
        (old, new) => old == new,
    };
    if new.is_empty()
        || old.iter().map(weight).sum::<usize>().saturating_mul(new.len()) > MOST_COMPARED
    {
        return (0..old.len()).zip(0..new.len()).filter(|&pair| matches(pair)).collect();
    }
    let mut common = vec![vec![0u32; new.len() + 1]; old.len() + 1];
    for (from, old) in old.iter().enumerate() {
        for (to, new) in new.iter().enumerate() {
            common[from + 1][to + 1] = if old == new {
                common[from][to] + 1
            } else {
                common[from][to + 1].max(common[from + 1][to])
            };
        }
    }
    let (mut pairs, mut from, mut to) = (Vec::new(), 0, 0);
    while from < old.len() && to < new.len() {
        if matches((from, to)) {
            pairs.push((from, to));
            (from, to) = (from + 1, to + 1);
        } else if common[from + 1][to] > common[from][to + 1] {
            from += 1;
        } else {
            to += 1;
        }
    }
    pairs
}

/// About the cost of comparing a value with another.
fn weight(value: &Json) -> usize {
    1 + match value {
        Json::String(text) => text.len() / 64,
        Json::Array(items) => items.iter().map(weight).sum(),
        Json::Object(members) => members.values().map(weight).sum(),
        _ => 0,
    }
}

fn change<const N: usize>(path: String, kind: &str, rest: [(&'static str, Json); N]) -> Json {
    // An array directly inside an array has no path.
    let path = (!path.is_empty()).then(|| ("path", path.into()));
    path.into_iter().chain([("propertyChangeType", kind.into())]).chain(rest).collect()
}
