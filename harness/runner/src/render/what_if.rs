//! What-if's changes, laid out as users know them from the Azure CLI.

use std::collections::BTreeMap;

use anstyle::Style;
use armrepro_arm::{JsonPath, Scope, id, name};
use armrepro_engine::{Change, ChangeType, PropertyChange, PropertyChangeType};
use serde_json::Value as Json;

use crate::terminal::{DIM, GREEN, MAGENTA, PLAIN, RED, Terminal};

/// How one type of change, to a resource or a property, is shown.
#[derive(Clone, Copy)]
struct Legend {
    /// Its place in the order in which changes are shown.
    rank: u8,
    name: &'static str,
    symbol: char,
    style: Style,
    /// What follows its number in the final count.
    count: &'static str,
}

impl Legend {
    fn of_resource(change_type: ChangeType) -> Legend {
        let (rank, name, symbol, style, count) = match change_type {
            ChangeType::Delete => (0, "Delete", '-', RED, "to delete"),
            ChangeType::Create => (1, "Create", '+', GREEN, "to create"),
            ChangeType::Modify => (2, "Modify", '~', MAGENTA, "to modify"),
            ChangeType::Unsupported => (3, "Unsupported", 'x', DIM, "unsupported"),
            ChangeType::NoChange => (4, "NoChange", '=', PLAIN, "no change"),
            ChangeType::Ignore => (5, "Ignore", '*', DIM, "to ignore"),
        };
        Legend { rank, name, symbol, style, count }
    }

    fn of_property(change_type: PropertyChangeType) -> Legend {
        match change_type {
            PropertyChangeType::Delete => Legend::of_resource(ChangeType::Delete),
            PropertyChangeType::Create => Legend::of_resource(ChangeType::Create),
            PropertyChangeType::Modify | PropertyChangeType::Array => {
                Legend::of_resource(ChangeType::Modify)
            }
            PropertyChangeType::NoEffect => Legend {
                rank: 6,
                name: "NoEffect",
                symbol: 'x',
                style: DIM,
                count: "without effect",
            },
        }
    }
}

/// The legend, the changes scope by scope, and a count.
pub(crate) fn changes(out: &mut Terminal<'_>, changes: &[Change], potential: &[Change]) {
    let mut used = BTreeMap::new();
    for change in changes.iter().chain(potential) {
        let legend = Legend::of_resource(change.change_type);
        used.insert(legend.rank, legend);
        note_legends(shown_delta(change), &mut used);
    }
    if !used.is_empty() {
        out.line("Symbols for the changes to resources and properties:");
        for legend in used.values() {
            out.text("  ")
                .paint(legend.style, legend.symbol)
                .line(format_args!(" {}", legend.name));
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

fn note_legends(changes: &[PropertyChange], used: &mut BTreeMap<u8, Legend>) {
    for change in changes {
        let legend = Legend::of_property(change.property_change_type);
        used.insert(legend.rank, legend);
        note_legends(&change.children, used);
    }
}

/// The changes to a resource's properties. One that does not change shows none, not even a `NoEffect`.
fn shown_delta(change: &Change) -> &[PropertyChange] {
    change
        .delta
        .as_deref()
        .filter(|_| change.change_type != ChangeType::NoChange)
        .unwrap_or_default()
}

pub(super) fn count(changes: &[Change]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for legend in changes.iter().map(|change| Legend::of_resource(change.change_type)) {
        *counts.entry((legend.rank, legend.count)).or_default() += 1;
    }
    let counts: Vec<_> =
        counts.iter().map(|((_, words), count)| format!("{count} {words}")).collect();
    if counts.is_empty() { "no change".into() } else { counts.join(", ") }
}

fn scopes(out: &mut Terminal<'_>, heading: &str, changes: &[Change]) {
    let mut scopes: BTreeMap<String, Vec<&Change>> = BTreeMap::new();
    for change in changes {
        scopes.entry(split_id(change).0.to_lowercase()).or_default().push(change);
    }
    for mut changes in scopes.into_values() {
        changes.sort_by_key(|change| {
            (Legend::of_resource(change.change_type).rank, split_id(change).1)
        });
        out.line(format_args!("{heading}: {}", split_id(changes[0]).0));
        out.end();
        for change in changes {
            resource(out, change);
            out.end();
        }
    }
}

/// The scope of a change, and its id within that scope. An expression stands under the tenant, as in the Azure CLI.
fn split_id(change: &Change) -> (&str, &str) {
    let id = change.resource_id.as_str();
    let Some(path) = id.strip_prefix('/') else { return ("/", id) };
    let segments: Vec<&str> = path.split('/').collect();
    // A resource group lies in its subscription, and a management group in the tenant.
    let (_, mut rest) = Scope::at_start_of(&segments);
    if rest.is_empty() {
        let is_group = id::resource_group(id).is_some();
        rest = &segments[if is_group { 2 } else { 0 }..];
    }
    let (scope, rest) = id.split_at(id.len() - rest.join("/").len());
    let scope = if scope == "/" { scope } else { scope.trim_end_matches('/') };
    (scope, name::strip_prefix(rest, "providers/").unwrap_or(rest))
}

fn resource(out: &mut Terminal<'_>, change: &Change) {
    let Legend { symbol, style, .. } = Legend::of_resource(change.change_type);
    let body = change.after.as_ref().or(change.before.as_ref()).unwrap_or(&Json::Null);
    out.text("  ").paint(style, format_args!("{symbol} {}", split_id(change).1));
    if let Some(version) = body["apiVersion"].as_str() {
        out.paint(DIM, format_args!(" [{version}]"));
    }
    out.end();
    if matches!(change.change_type, ChangeType::Create | ChangeType::Delete) && body.is_object() {
        out.end();
        members(out, 6, style, body);
    }
    out.block(6, change.unsupported_reason.as_deref().unwrap_or_default());
    properties(out, 4, shown_delta(change));
}

pub(super) fn properties(out: &mut Terminal<'_>, indent: usize, changes: &[PropertyChange]) {
    for change in changes {
        let Legend { symbol, style, .. } = Legend::of_property(change.property_change_type);
        out.text(" ".repeat(indent)).paint(style, format_args!("{symbol} {}:", change.path_text()));
        match (&change.before, &change.after) {
            (Some(before), Some(after)) => {
                out.text(" ").paint(RED, before).text(" => ").paint(GREEN, after).end();
            }
            (Some(only), None) | (None, Some(only)) => value(out, indent + 4, style, only),
            (None, None) => {
                let is_array = change.property_change_type == PropertyChangeType::Array;
                out.line(if is_array { " [" } else { "" });
                properties(out, indent + 2, &change.children);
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
    let rows = leaves(json);
    let width =
        rows.iter().map(|(path, _)| path.chars().count() + 1).max().unwrap_or_default().min(60);
    for (path, leaf) in rows {
        out.paint(style, format_args!("{:indent$}{:<width$} {leaf}", "", path + ":")).end();
    }
}

/// The plain values in `json`, each with its path.
pub(super) fn leaves(json: &Json) -> Vec<(String, &Json)> {
    let mut rows = Vec::new();
    add_leaves(JsonPath::default(), json, &mut rows);
    rows
}

fn add_leaves<'a>(path: JsonPath, json: &'a Json, rows: &mut Vec<(String, &'a Json)>) {
    match json {
        _ if is_leaf(json) => rows.push((path.to_string(), json)),
        Json::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| add_leaves(path.child(index), item, rows));
        }
        _ => {
            let members = json.as_object().into_iter().flatten();
            members.for_each(|(key, member)| add_leaves(path.child(&**key), member, rows));
        }
    }
}

fn is_leaf(json: &Json) -> bool {
    json.as_object().is_none_or(|members| members.is_empty())
        && json.as_array().is_none_or(Vec::is_empty)
}
