//! Which of a template's parameters, variables and types nothing uses.

use std::collections::BTreeSet;

use armrepro_engine::Term;
use serde_json::Value as Json;

use super::terms::each_string;
use super::{at, child, children, remove_all, split, templates};

const SECTIONS: [&str; 3] = ["variables", "parameters", "definitions"];

/// The pointers to the declarations of `template` that no other part of it names, however indirectly.
///
/// It goes by the text, and so misses a name that is computed.
pub(crate) fn unused(root: &Json, template: &str) -> Vec<String> {
    let content = at(root, template);
    let is_declaring = |pointer: &String| SECTIONS.contains(&&*split(pointer).1);
    let (sections, mut open): (Vec<_>, Vec<_>) =
        children(root, template).into_iter().partition(is_declaring);
    let mut declared: Vec<String> =
        sections.iter().flat_map(|section| children(root, section)).collect();
    // Variable loops declare names of their own.
    open.extend(declared.extract_if(.., |pointer| pointer.ends_with("/variables/copy")));
    while !open.is_empty() {
        let mut named = BTreeSet::new();
        for pointer in open {
            let mut note = |_: &str, key: &str, text: &str| named.extend(names(key, text));
            match at(root, &pointer) {
                Json::String(text) => note("", "", text),
                json => each_string(content, json, "", &mut note),
            }
        }
        let is_named =
            |pointer: &mut String| named.contains(&pointer[template.len()..].to_lowercase());
        open = declared.extract_if(.., is_named).collect();
    }
    declared
}

/// Removes what is unused, from the innermost module outwards: a module that needs less is given less.
pub(crate) fn remove_unused(root: &mut Json, template: &str) {
    for template in templates(root, template).iter().rev() {
        remove_all(root, &unused(root, template));
    }
}

/// The declarations that a string names, as pointers from the template, in lower case.
fn names(key: &str, text: &str) -> Vec<String> {
    if key == "$ref" {
        return Vec::from_iter(
            text.split('/').nth(2).map(|name| format!("/definitions/{}", name.to_lowercase())),
        );
    }
    if !Term::is_expression(text) {
        return Vec::new();
    }
    let text = text.to_lowercase();
    let pieces: Vec<&str> = text.split('\'').collect();
    let named = pieces.windows(2).filter_map(|pair| {
        let function = pair[0].trim_end().strip_suffix('(')?.trim_end();
        let section = SECTIONS.iter().find(|section| function.ends_with(**section))?;
        Some(child(&format!("/{section}"), pair[1]))
    });
    named.collect()
}
