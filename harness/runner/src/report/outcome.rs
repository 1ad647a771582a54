//! How the outcome of one test differs from that of an earlier run, in words.

use std::collections::{BTreeMap, BTreeSet};

use armrepro_arm::ArmError;
use serde_json::Value as Json;

use super::clipped;
use crate::result::TestResult;

/// The most sentences about one part of a result.
const SENTENCES: usize = 5;
/// How many characters of two texts are shown before the first that differs, and in all.
const BEFORE: usize = 30;
const WIDTH: usize = 90;

/// One sentence for each difference. None means that the outcome is the same.
pub(super) fn differences(old: &TestResult, new: &TestResult) -> Vec<String> {
    let status = |result: &TestResult| result.status.map_or("none".into(), |it| format!("{it:?}"));
    let mut parts = vec![
        Vec::from_iter(contrast("the status", &status(old), &status(new))),
        Vec::from_iter(errors(old.error.as_ref(), new.error.as_ref())),
        members("fires", &old.fired, &new.fired, |name| format!("the defect {name}")),
    ];
    // The first release stored neither rules nor what-if's changes.
    if !old.rules.is_empty() || old.error != new.error {
        parts.push(members("refuses", &old.rules, &new.rules, |name| format!("the rule {name}")));
    }
    if !old.changes.is_empty() && old.status == new.status {
        parts.push(predictions(old, new));
    }
    if old.verdict.fails() && new.verdict.fails() {
        parts.push(members("is there", &races(old), &races(new), String::clone));
        parts.push(diffs(old.diff.as_deref(), new.diff.as_deref()));
    }
    for part in parts.iter_mut().filter(|part| part.len() > SENTENCES) {
        let more = part.split_off(SENTENCES - 1).len();
        part.push(format!("and {more} more of that kind"));
    }
    parts.concat()
}

/// The codes if they differ, and else the first message or target that does.
fn errors(old: Option<&ArmError>, new: Option<&ArmError>) -> Option<String> {
    let all_codes = |error: Option<&ArmError>| error.map_or("none".into(), codes);
    contrast("the error", &all_codes(old), &all_codes(new)).or_else(|| wording(old?, new?))
}

/// Such as `DeploymentFailed (Conflict, BadRequest)`.
fn codes(error: &ArmError) -> String {
    let code = error.code.as_deref().unwrap_or("no code");
    match Vec::from_iter(error.details.iter().map(codes)).join(", ") {
        inner if inner.is_empty() => code.into(),
        inner => format!("{code} ({inner})"),
    }
}

/// The innermost first, since an outer message often repeats it.
fn wording(old: &ArmError, new: &ArmError) -> Option<String> {
    let code = new.code.as_deref().unwrap_or("the error");
    let texts = |what: &str, [old, new]: [&str; 2]| {
        contrast(&format!("the {what} of {code}"), &format!("'{old}'"), &format!("'{new}'"))
    };
    (old.details.iter().zip(&new.details).find_map(|(old, new)| wording(old, new)))
        .or_else(|| texts("message", [&old.message, &new.message]))
        .or_else(|| texts("target", [old, new].map(|it| it.target.as_deref().unwrap_or_default())))
        .or_else(|| (old != new).then(|| format!("{code} has other additional information")))
}

fn predictions(old: &TestResult, new: &TestResult) -> Vec<String> {
    fn by_id(result: &TestResult) -> BTreeMap<&str, &Json> {
        let all = result.changes.iter().chain(&result.potential_changes);
        all.map(|change| (change["resourceId"].as_str().unwrap_or_default(), change)).collect()
    }
    let (old, new) = (by_id(old), by_id(new));
    let difference = |id: &&str| {
        let what = format!("what-if for {}", short(id));
        let sides = [&old, &new].map(|side| side.get(id).copied().unwrap_or(&Json::Null));
        let [was, is] = sides.map(|change| change["changeType"].as_str().unwrap_or("nothing"));
        let [old_delta, new_delta] = sides.map(|change| change["delta"].to_string());
        contrast(&what, was, is).or_else(|| contrast(&what, &old_delta, &new_delta))
    };
    BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().filter_map(difference).collect()
}

/// By their jobs, and not their lines, which any edit moves.
fn races(result: &TestResult) -> Vec<String> {
    let jobs = result.races.iter().map(|race| [&race.first, &race.second].map(|id| short(id)));
    jobs.map(|[first, second]| format!("the race between {first} and {second}")).collect()
}

/// An id without its scope.
fn short(id: &str) -> &str {
    id.split_once("/providers/").map_or(id, |(_, rest)| rest)
}

/// The changed lines that only one of two diffs has.
fn diffs(old: Option<&str>, new: Option<&str>) -> Vec<String> {
    let changed = |diff: Option<&str>| -> Vec<String> {
        let lines = diff.unwrap_or_default().lines();
        let lines = lines.filter(|line| !line.starts_with("---") && !line.starts_with("+++"));
        let lines = lines.filter(|line| line.starts_with(['+', '-']));
        lines.map(|line| format!("{} {}", &line[..1], line[1..].trim())).collect()
    };
    let name = |line: &String| format!("'{}'", clipped(line, WIDTH));
    let mut sentences = members("is in the diff", &changed(old), &changed(new), name);
    if sentences.is_empty() && old != new {
        sentences.push("the same lines differ, in other surroundings".into());
    }
    sentences
}

/// `X now fires` for each member that came, and `X no longer fires` for each that went.
fn members<T: Ord>(verb: &str, old: &[T], new: &[T], name: impl Fn(&T) -> String) -> Vec<String> {
    let (old, new) = (BTreeSet::from_iter(old), BTreeSet::from_iter(new));
    let sentence = |member: &T, when: &str| match verb.strip_prefix("is ") {
        Some(rest) => format!("{} is {when} {rest}", name(member)),
        None => format!("{} {when} {verb}", name(member)),
    };
    let came = new.difference(&old).map(|member| sentence(member, "now"));
    came.chain(old.difference(&new).map(|member| sentence(member, "no longer"))).collect()
}

/// Both texts, from a little before the place where they part.
fn contrast(what: &str, old: &str, new: &str) -> Option<String> {
    let same = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let fits = [old, new].iter().all(|text| text.chars().count() <= WIDTH);
    let skipped = if fits { 0 } else { same.saturating_sub(BEFORE) };
    let [was, is] = [old, new].map(|text| {
        let rest = String::from_iter(text.chars().skip(skipped));
        format!("{}{}", if skipped > 0 { "…" } else { "" }, clipped(&rest, WIDTH))
    });
    (old != new).then(|| format!("{what} was {was}, and is {is}"))
}
