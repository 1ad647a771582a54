//! What is compared at each level. The order of calls and the letter case of ids never are.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub(crate) const LEVELS: [&str; 3] = ["outcome", "detail", "wording"];

/// How many equal characters a [`Difference`] keeps on each side of those that differ.
const CONTEXT: usize = 24;

/// One place where a result is not as recorded. The values are JSON text, cut to the part that differs.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Difference {
    at: String,
    recorded: String,
    actual: String,
}

/// The differences at each of the [`LEVELS`], or `None` for a level that is not scored.
pub(crate) fn judge(id: &str, recorded: &Json, actual: &Json) -> [Option<Vec<Difference>>; 3] {
    let compare = |view: fn(&Json) -> Json| {
        differences("", &canonical(&view(recorded)), &canonical(&view(actual)))
    };
    let has_detail = [recorded, actual].iter().any(|result| detail(result) != detail(&Json::Null));
    let has_wording = recorded["error"].is_object() && !id.starts_with("mistyped/");
    [
        Some(compare(outcome)),
        has_detail.then(|| compare(detail)),
        has_wording.then(|| compare(wording)),
    ]
}

fn outcome(result: &Json) -> Json {
    let write =
        |call: &Json| json!([call["method"], lower(&call["path"]), or_empty(&call["body"])]);
    let change = |change: &Json| {
        json!([lower(&change["resourceId"]), change["changeType"], deltas(&change["delta"])])
    };
    json!({
        "status": result["status"],
        "codes": tree(&result["error"], |error| error["code"].clone()),
        "outputs": or_empty(&result["outputs"]),
        "writes": unordered(writes(result).map(write)),
        "changes": unordered(items(&result["changes"]).map(change)),
    })
}

fn detail(result: &Json) -> Json {
    let written: BTreeSet<_> = writes(result).map(|call| lower(&call["path"])).collect();
    let calls = || items(&result["calls"]);
    let reads = calls().filter(|call| {
        call["method"] == "POST"
            || call["method"] == "GET" && !written.contains(&lower(&call["path"]))
    });
    let preflighted = calls()
        .filter(|call| call["kind"] == "preflight")
        .flat_map(|call| items(&call["resources"]));
    let created = items(&result["changes"]).filter(|change| change["changeType"] == "Create");
    let set = |mut sorted: Vec<Json>| {
        sorted.dedup();
        sorted
    };
    json!({
        "reads": set(unordered(reads.map(|call| json!([call["method"], lower(&call["path"])])))),
        "preflight": set(unordered(preflighted.cloned())),
        "predicted": created.map(|change| (lower(&change["resourceId"]), change["after"].clone())).collect::<Json>(),
    })
}

fn wording(result: &Json) -> Json {
    static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            "line '[0-9]+' and column '[0-9]+'",
            "line [0-9]+, position [0-9]+",
            "Correlation ID: [-0-9a-f]{36}",
            "(?i)(?<label>tracking id(?: is)?|correlation id|timestamp|from|expiration time is) '[^']*'",
        ];
        Regex::new(&patterns.join("|")).unwrap()
    });
    tree(&result["error"], |error| {
        VOLATILE.replace_all(error["message"].as_str().unwrap_or_default(), "${label}#").into()
    })
}

fn writes(result: &Json) -> impl Iterator<Item = &Json> {
    items(&result["calls"]).filter(|call| call["method"] == "PUT" || call["method"] == "DELETE")
}

fn deltas(changes: &Json) -> Vec<Json> {
    unordered(items(changes).map(|change| {
        json!([
            change["path"],
            change["propertyChangeType"],
            change["before"],
            change["after"],
            deltas(&change["children"])
        ])
    }))
}

fn tree(error: &Json, describe: fn(&Json) -> Json) -> Json {
    match error {
        Json::Null => Json::Null,
        _ => json!([
            describe(error),
            unordered(items(&error["details"]).map(|detail| tree(detail, describe)))
        ]),
    }
}

fn differences(path: &str, recorded: &Json, actual: &Json) -> Vec<Difference> {
    match (recorded, actual) {
        _ if recorded == actual => Vec::new(),
        (Json::Object(left), Json::Object(right)) if left.keys().eq(right.keys()) => left
            .iter()
            .flat_map(|(key, value)| differences(&format!("{path}.{key}"), value, &right[key]))
            .collect(),
        (Json::Array(left), Json::Array(right)) if left.len() == right.len() => (0..left.len())
            .flat_map(|index| differences(&format!("{path}[{index}]"), &left[index], &right[index]))
            .collect(),
        _ => {
            let [recorded, actual] = excerpts([recorded, actual].map(Json::to_string));
            vec![Difference { at: path.trim_start_matches('.').into(), recorded, actual }]
        }
    }
}

/// Cuts away the start and the end that both texts share. All that differs stays, however long.
fn excerpts(texts: [String; 2]) -> [String; 2] {
    let [left, right] = texts.map(|text| text.chars().collect::<Vec<_>>());
    let is_same = |(left, right): &(&char, &char)| left == right;
    let head = left.iter().zip(&right).take_while(is_same).count();
    let tail =
        left[head..].iter().rev().zip(right[head..].iter().rev()).take_while(is_same).count();
    let (head, tail) = (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT));
    let mark = |cut: usize| if cut > 0 { "…" } else { "" };
    [left, right].map(|text| {
        let kept = String::from_iter(&text[head..text.len() - tail]);
        format!("{}{kept}{}", mark(head), mark(tail))
    })
}

/// The value with its keys sorted, and with 1.0 as 1.
fn canonical(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(canonical).collect(),
        Json::Object(members) => {
            let mut members: serde_json::Map<_, _> =
                members.iter().map(|(key, member)| (key.clone(), canonical(member))).collect();
            members.sort_keys();
            members.into()
        }
        Json::Number(number) => number
            .to_string()
            .strip_suffix(".0")
            .map_or_else(|| value.clone(), |whole| whole.parse().unwrap()),
        _ => value.clone(),
    }
}

fn unordered(values: impl Iterator<Item = Json>) -> Vec<Json> {
    let mut values: Vec<_> = values.map(|value| canonical(&value)).collect();
    values.sort_by_cached_key(Json::to_string);
    values
}

fn items(array: &Json) -> impl Iterator<Item = &Json> {
    array.as_array().into_iter().flatten()
}

fn lower(text: &Json) -> String {
    text.as_str().unwrap_or_default().to_lowercase()
}

fn or_empty(value: &Json) -> Json {
    if value.is_null() { json!({}) } else { value.clone() }
}
