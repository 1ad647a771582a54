//! What-if's changes, laid out as users know them from the Azure CLI.

use std::collections::BTreeMap;

use anstyle::Style;
use serde_json::Value as Json;

use crate::terminal::{DIM, GREEN, MAGENTA, PLAIN, RED, Terminal};

/// A type of change, to a resource or a property.
struct Kind {
    name: &'static str,
    symbol: char,
    style: Style,
    /// What follows its number in the final count.
    count: &'static str,
}

/// In the order in which they are shown.
const KINDS: [Kind; 8] = [
    Kind { name: "Delete", symbol: '-', style: RED, count: "to delete" },
    Kind { name: "Create", symbol: '+', style: GREEN, count: "to create" },
    Kind { name: "Deploy", symbol: '!', style: PLAIN, count: "to deploy" },
    Kind { name: "Modify", symbol: '~', style: MAGENTA, count: "to modify" },
    Kind { name: "Unsupported", symbol: 'x', style: DIM, count: "unsupported" },
    Kind { name: "NoChange", symbol: '=', style: PLAIN, count: "no change" },
    Kind { name: "Ignore", symbol: '*', style: DIM, count: "to ignore" },
    Kind { name: "NoEffect", symbol: 'x', style: DIM, count: "without effect" },
];

/// The index in [`KINDS`]. A changed array is shown as a modification.
fn rank(change: &Json) -> usize {
    let name = change.get("changeType").unwrap_or(&change["propertyChangeType"]);
    let position = |name: &str| KINDS.iter().position(|kind| kind.name == name);
    name.as_str().and_then(position).or(position("Modify")).unwrap_or_default()
}

/// The legend, the changes scope by scope, and a count.
pub(super) fn changes(out: &mut Terminal<'_>, changes: &[Json], potential: &[Json]) {
    let mut used = [false; KINDS.len()];
    changes.iter().chain(potential).for_each(|change| mark(change, &mut used));
    if used.contains(&true) {
        out.line("Symbols for the changes to resources and properties:");
        for (kind, _) in KINDS.iter().zip(used).filter(|(_, used)| *used) {
            out.text("  ").paint(kind.style, kind.symbol).line(format_args!(" {}", kind.name));
        }
        out.end();
    }
    scopes(out, "Scope", changes);
    scopes(out, "Potential changes, under a condition that is not yet known, in scope", potential);
    out.line(format_args!("Resource changes: {}.", count(changes)));
    if !potential.is_empty() {
        out.line(format_args!("Potential changes: {}.", count(potential)));
    }
}

fn mark(change: &Json, used: &mut [bool; KINDS.len()]) {
    used[rank(change)] = true;
    inner(change).iter().for_each(|change| mark(change, used));
}

/// The changes to the properties of a resource, or to the parts of a property.
fn inner(change: &Json) -> &[Json] {
    let inner = change.get("delta").or(change.get("children")).and_then(Json::as_array);
    inner.filter(|_| change["changeType"] != "NoChange").map_or(&[], Vec::as_slice)
}

fn count(changes: &[Json]) -> String {
    let counts = KINDS.iter().enumerate().filter_map(|(index, kind)| {
        let count = changes.iter().filter(|change| rank(change) == index).count();
        (count > 0).then(|| format!("{count} {}", kind.count))
    });
    if changes.is_empty() { "no change".into() } else { counts.collect::<Vec<_>>().join(", ") }
}

fn scopes(out: &mut Terminal<'_>, heading: &str, changes: &[Json]) {
    let mut scopes: BTreeMap<String, Vec<&Json>> = BTreeMap::new();
    for change in changes {
        scopes.entry(split_id(change).0.to_lowercase()).or_default().push(change);
    }
    for mut changes in scopes.into_values() {
        changes.sort_by_key(|change| (rank(change), split_id(change).1));
        out.line(format_args!("{heading}: {}", split_id(changes[0]).0));
        out.end();
        for change in changes {
            resource(out, change);
            out.end();
        }
    }
}

/// The scope of a change, and its id within that scope.
fn split_id(change: &Json) -> (&str, &str) {
    let id = change["resourceId"].as_str().unwrap_or_default();
    let lower = id.to_ascii_lowercase();
    let (scope, rest) = match (lower.rfind("/providers/"), lower.find("/resourcegroups/")) {
        (Some(at), _) => (&id[..at], &id[at + "/providers/".len()..]),
        (None, Some(at)) => (&id[..at], &id[at + 1..]),
        (None, None) => ("", id),
    };
    (if scope.is_empty() { "/" } else { scope }, rest)
}

fn resource(out: &mut Terminal<'_>, change: &Json) {
    let kind = &KINDS[rank(change)];
    let body = change.get("after").or(change.get("before")).unwrap_or(&Json::Null);
    out.text("  ").paint(kind.style, format_args!("{} {}", kind.symbol, split_id(change).1));
    if let Some(version) = body["apiVersion"].as_str() {
        out.paint(DIM, format_args!(" [{version}]"));
    }
    out.end();
    if matches!(kind.name, "Create" | "Delete") && body.is_object() {
        out.end();
        members(out, 6, kind.style, body);
    }
    out.block(6, change["unsupportedReason"].as_str().unwrap_or_default());
    properties(out, 4, inner(change));
}

fn properties(out: &mut Terminal<'_>, indent: usize, changes: &[Json]) {
    for change in changes {
        let kind = &KINDS[rank(change)];
        let path = change["path"].as_str().unwrap_or_default();
        out.text(" ".repeat(indent)).paint(kind.style, format_args!("{} {path}:", kind.symbol));
        match (inner(change), kind.name) {
            ([], "Modify") => {
                out.text(" ")
                    .paint(RED, &change["before"])
                    .text(" => ")
                    .paint(GREEN, &change["after"])
                    .end();
            }
            ([], "Delete") => value(out, indent + 4, kind.style, &change["before"]),
            ([], _) => value(out, indent + 4, kind.style, &change["after"]),
            (children, _) => {
                let is_array = change["propertyChangeType"] == "Array";
                out.line(if is_array { " [" } else { "" });
                properties(out, indent + 2, children);
                if is_array {
                    out.block(indent + 2, "]");
                }
            }
        }
    }
}

/// Ends the line with a value, or goes on beneath it with the members of an object or array.
fn value(out: &mut Terminal<'_>, indent: usize, style: Style, json: &Json) {
    if is_leaf(json) {
        out.text(" ").paint(style, json).end();
    } else {
        out.end();
        members(out, indent, style, json);
    }
}

/// One line for each leaf, by its path, with the values in a column.
fn members(out: &mut Terminal<'_>, indent: usize, style: Style, json: &Json) {
    let mut rows = Vec::new();
    leaves(String::new(), json, &mut rows);
    let width =
        rows.iter().map(|(path, _)| path.chars().count() + 1).max().unwrap_or_default().min(60);
    for (path, leaf) in rows {
        out.paint(style, format_args!("{:indent$}{:<width$} {leaf}", "", path + ":")).end();
    }
}

fn leaves<'a>(path: String, json: &'a Json, rows: &mut Vec<(String, &'a Json)>) {
    match json {
        Json::Object(members) if !is_leaf(json) => {
            let dot = if path.is_empty() { "" } else { "." };
            members
                .iter()
                .for_each(|(key, member)| leaves(format!("{path}{dot}{key}"), member, rows));
        }
        Json::Array(items) if !is_leaf(json) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| leaves(format!("{path}[{index}]"), item, rows));
        }
        _ => rows.push((path, json)),
    }
}

fn is_leaf(json: &Json) -> bool {
    json.as_object().is_none_or(|members| members.is_empty())
        && json.as_array().is_none_or(Vec::is_empty)
}
