//! What a version 1 `expected.json` has to say to mean the same in version 2.

use armrepro_arm::{JsonPath, Segment};
use serde_json::{Value as Json, json};

use crate::files::JsonText;
use crate::pattern::syntax::{ABSENT, SOME, has_star, is_reserved};

/// The sections of an outcome whose keys are ids.
pub(crate) const BY_ID: [&str; 4] = ["resources", "changes", "potentialChanges", "graph"];

/// Writes one more `$` before each key that version 2 would take for an operator.
pub(crate) fn escape_keys(text: &mut JsonText, content: &Json) {
    let mut open = vec![JsonPath::default()];
    let mut reserved = Vec::new();
    while let Some(path) = open.pop() {
        if path.get(content).is_some_and(is_absence) {
            continue;
        }
        let children = path.children(content);
        let is_escaped =
            |child: &&JsonPath| child.last().and_then(Segment::as_key).is_some_and(is_reserved);
        reserved.extend(children.iter().filter(is_escaped).cloned());
        open.extend(children);
    }
    // The innermost first, while the ways to them still hold.
    for path in reserved.iter().rev() {
        text.rename(path, &format!("${}", path.last_key().unwrap_or_default()));
    }
}

/// Says `$some` for each id with a `*`.
pub(crate) fn say_some(text: &mut JsonText, content: &Json) {
    let entries =
        JsonPath::of(["known"]).children(content).into_iter().chain([JsonPath::of(["correct"])]);
    let sections = entries.flat_map(|entry| BY_ID.map(|name| entry.child(name)));
    let mut starred: Vec<_> = sections.flat_map(|section| section.children(content)).collect();
    starred.retain(|path| {
        path.last_key().is_some_and(has_star) && !path.get(content).is_some_and(is_absence)
    });
    starred.iter().for_each(|path| text.wrap(path, SOME));
}

/// The only operator of version 1.
fn is_absence(pattern: &Json) -> bool {
    [true, false].iter().any(|absent| *pattern == json!({ABSENT: absent}))
}
