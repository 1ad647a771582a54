//! The differences between two JSON values, as what-if lists them.

use armrepro_arm::JsonPath;
use serde_json::Value as Json;

use super::types::{PropertyChange, PropertyChangeType};

/// The most values that lining up two arrays may compare. Larger ones are lined up by position.
const MOST_COMPARED: usize = 1 << 16;

/// The property changes that lead from `before` to `after`.
pub(super) fn between(before: &Json, after: &Json) -> Vec<PropertyChange> {
    let mut changes = Vec::new();
    collect(&JsonPath::default(), before, after, &mut changes);
    changes
}

fn collect(path: &JsonPath, before: &Json, after: &Json, changes: &mut Vec<PropertyChange>) {
    match (before, after) {
        _ if before == after => {}
        (Json::Object(old), Json::Object(new)) => {
            for (key, value) in old {
                match new.get(key) {
                    Some(twin) => collect(&path.child(&**key), value, twin, changes),
                    None => changes.push(deletion(path.child(&**key), value)),
                }
            }
            let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
            changes.extend(added.map(|(key, value)| creation(path.child(&**key), value)));
        }
        (Json::Array(old), Json::Array(new)) => changes.push(PropertyChange {
            children: elements(old, new),
            ..PropertyChange::new(path.clone(), PropertyChangeType::Array)
        }),
        _ => changes.push(PropertyChange {
            before: Some(before.clone()),
            after: Some(after.clone()),
            ..PropertyChange::new(path.clone(), PropertyChangeType::Modify)
        }),
    }
}

/// Deletions at their old indexes, then creations and modifications at their new ones.
fn elements(old: &[Json], new: &[Json]) -> Vec<PropertyChange> {
    let Alignment { deleted, twins } = align(old, new);
    let path = |index: usize| JsonPath::default().child(index);
    let deletions = old.iter().enumerate().filter(|&(index, _)| deleted[index]);
    let mut changes: Vec<_> =
        deletions.map(|(index, value)| deletion(path(index), value)).collect();
    for (index, (value, twin)) in new.iter().zip(twins).enumerate() {
        match twin.map(|twin| &old[twin]) {
            None => changes.push(creation(path(index), value)),
            Some(twin) if twin == value => {}
            Some(twin) => changes.push(PropertyChange {
                children: between(twin, value),
                ..PropertyChange::new(path(index), PropertyChangeType::Modify)
            }),
        }
    }
    changes
}

fn creation(path: JsonPath, value: &Json) -> PropertyChange {
    PropertyChange {
        after: Some(value.clone()),
        ..PropertyChange::new(path, PropertyChangeType::Create)
    }
}

fn deletion(path: JsonPath, value: &Json) -> PropertyChange {
    PropertyChange {
        before: Some(value.clone()),
        ..PropertyChange::new(path, PropertyChangeType::Delete)
    }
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
