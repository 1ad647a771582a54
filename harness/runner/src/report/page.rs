//! `index.html`: the files of `page/` and the report's data, in one file that fetches nothing.
//!
//! No text of a user's is ever HTML. It travels as JSON, and the script makes text nodes of it.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use armrepro_mocks::{RuleSummary, builtin_rules};
use serde_json::{Value as Json, json};

use super::{Report, profiles};
use crate::profile::Era;

/// The script's files, each after those that it uses.
const SCRIPT: [&str; 10] = [
    include_str!("page/data.js"),
    include_str!("page/elements.js"),
    include_str!("page/address.js"),
    include_str!("page/news.js"),
    include_str!("page/filters.js"),
    include_str!("page/matrix.js"),
    include_str!("page/parts.js"),
    include_str!("page/detail.js"),
    include_str!("page/timeline.js"),
    include_str!("page/page.js"),
];

pub(super) fn render(report: &Report) -> String {
    // A script element ends at the first `</script`, and HTML takes no control characters.
    let mut escaped = String::new();
    for letter in data(report).to_string().chars() {
        match letter {
            '<' | '>' | '\u{7f}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(letter)),
            _ => escaped.push(letter),
        }
    }
    include_str!("page/index.html")
        .replace("{{headline}}", &report.headline())
        .replace("/* {{style}} */", include_str!("page/page.css"))
        .replace("/* {{script}} */", &SCRIPT.concat())
        .replace("{{data}}", &escaped)
}

/// The `Data` of `data.js`.
fn data(report: &Report) -> Json {
    // Most profiles of a case end alike, so each distinct ending is there once.
    let (mut details, mut known, mut cells) = (Vec::new(), HashMap::new(), Vec::new());
    for entry in &report.results {
        let mut result = entry.result.clone();
        let own = [&mut result.case, &mut result.profile, &mut result.rerun];
        let [case, profile, rerun] = own.map(take);
        let text = serde_json::to_string(&result).unwrap_or_default();
        let detail = *known.entry(text).or_insert_with(|| {
            details.push(result);
            details.len() - 1
        });
        cells.push(json!([entry.lane, case, profile, rerun, detail]));
    }
    cells.extend(report.missing.iter().map(|key| json!([key.lane, key.case, key.profile, "", -1])));

    let names = report.results.iter().map(|entry| &entry.result.profile);
    let names: BTreeSet<_> = names.chain(report.missing.iter().map(|key| &key.profile)).collect();
    let mut columns = Vec::from_iter(names);
    columns.sort_by_cached_key(|name| name.parse::<Era>().ok());

    let failures = report.failure_groups().into_iter().map(|group| {
        let names: Vec<&str> = group.iter().map(|entry| &*entry.result.profile).collect();
        let mut failure = json!(group[group.len() - 1].key());
        failure["profiles"] = profiles(&names).into();
        failure
    });
    let baseline = report.baseline.as_ref().map(|baseline| {
        json!({ "headline": baseline.headline(), "notes": baseline.notes, "rows": baseline.rows() })
    });
    let warnings = report.warnings().into_iter();
    let warnings = warnings.map(|(warning, entry)| json!({"warning": warning, "key": entry.key()}));
    let lanes = report.lanes.iter().map(|lane| [lane.name.clone(), lane.to_string()]);
    json!({
        "ok": report.is_ok(),
        "origins": report.origins(),
        "gaps": report.gaps(),
        "warnings": Vec::from_iter(warnings),
        "baseline": baseline,
        "failures": Vec::from_iter(failures),
        "lanes": Vec::from_iter(lanes),
        "profiles": columns,
        "defects": report.defects(),
        "rules": rules(report),
        "cells": cells,
        "details": details,
    })
}

/// The built-in rules that refused something. Reading all rules takes time, so none is read in vain.
fn rules(report: &Report) -> Vec<RuleSummary> {
    let names = BTreeSet::from_iter(report.results.iter().flat_map(|entry| &entry.result.rules));
    let all = if names.is_empty() { Vec::new() } else { builtin_rules() };
    all.into_iter().filter(|rule| names.contains(&rule.name)).collect()
}
