//! How a run ended, and how two endings really differ.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use armrepro_arm::name::fold;
use armrepro_arm::{ArmError, id, resource_type};
use armrepro_engine::Status;
use serde_json::Value as Json;

use super::touches::unkeyed_collection;
use crate::case::ScenarioRun;
use crate::race_report::Difference;
use crate::regex::regex;

const OUTPUTS: &str = "outputs.";

/// The status, the errors, the outputs and the final cloud of one run.
pub(super) struct TrialEnding {
    status: Status,
    /// The innermost errors, sorted.
    errors: Vec<LeafError>,
    /// Each output, resource and Graph object with its name, by that name folded.
    parts: BTreeMap<String, (String, Json)>,
}

/// An error's code, the nearest target on the way to it, and its message.
type LeafError = (Option<String>, String, String);

/// What differs between two runs in one order at two times: dates, and all that is made of them.
#[derive(Default)]
pub(super) struct TimeDependence {
    /// Each is a resource type or an output, and a path in it.
    values: HashSet<(String, String)>,
    is_in_errors: bool,
}

impl TrialEnding {
    pub(super) fn of(run: &ScenarioRun) -> TrialEnding {
        let outputs = run.outcome.outputs.iter().flatten();
        let outputs = outputs.map(|(name, it)| (format!("{OUTPUTS}{name}"), it["value"].clone()));
        let mut objects = run.cloud.graph();
        for unkeyed in run.outcome.calls.iter().filter_map(unkeyed_collection) {
            objects.retain(|key, _| !id::is_within(key, unkeyed));
        }
        let objects = objects.into_iter();
        let objects = objects.map(|(key, it)| (format!("{}/{key}", resource_type::GRAPH), it));
        let parts = outputs.chain(run.cloud.resources()).chain(objects);
        let mut errors = Vec::new();
        run.outcome.error.iter().for_each(|error| gather(&mut errors, error, ""));
        errors.sort();
        TrialEnding {
            status: run.outcome.status,
            errors,
            parts: parts.map(|(name, value)| (fold(&name), (name, value))).collect(),
        }
    }

    /// Whether the two have the same status and error codes.
    pub(super) fn has_codes_of(&self, other: &TrialEnding) -> bool {
        let [own, others] = [self, other].map(|it| it.errors.iter().map(|(code, ..)| code));
        self.status == other.status && own.eq(others)
    }

    pub(super) fn has_errors_of(&self, other: &TrialEnding, noise: &TimeDependence) -> bool {
        self.has_codes_of(other)
            && (noise.is_in_errors
                || self.errors == other.errors
                || self.plain_errors() == other.plain_errors())
    }

    /// Its errors less the ids and times that ARM and providers put in for support.
    fn plain_errors(&self) -> Vec<LeafError> {
        let varying = regex!(r"[[:xdigit:]-]{36}|\d+[-/]\d+[-/]\d+[T ][\d:.]+( [AP]M)?");
        let mut errors = self.errors.clone();
        errors.iter_mut().for_each(|(.., text)| *text = varying.replace_all(text, "").into());
        errors.sort();
        errors
    }

    /// The values that this has in place of those of `other`.
    pub(super) fn differences(
        &self,
        other: &TrialEnding,
        noise: &TimeDependence,
    ) -> Vec<Difference> {
        let mut differences = Vec::new();
        let only_other = other.parts.iter().filter(|(key, _)| !self.parts.contains_key(*key));
        for (key, (name, _)) in self.parts.iter().chain(only_other) {
            let mut add = |path: &str, value: Option<&Json>, otherwise: Option<&Json>| {
                if !noise.values.contains(&(kind_of(name), path.into())) {
                    let (subject, path) = (name.clone(), path.into());
                    let (value, otherwise) = (value.cloned(), otherwise.cloned());
                    differences.push(Difference { subject, path, value, otherwise });
                }
            };
            match [self, other].map(|it| it.parts.get(key).map(|(_, value)| value)) {
                [own, others] if own == others => {}
                [Some(own), Some(others)] => {
                    // A provider lists children and members as they came. An output's order counts.
                    let [own, others] =
                        [own, others].map(|it| values(it, name.starts_with(OUTPUTS)));
                    for path in own.keys().chain(others.keys()).collect::<BTreeSet<_>>() {
                        let [own, others] =
                            [&own, &others].map(|it| it.get(path).map_or(&[][..], Vec::as_slice));
                        if own != others {
                            let same = own.iter().zip(others).take_while(|(a, b)| a == b).count();
                            add(path, own.get(same).copied(), others.get(same).copied());
                        }
                    }
                }
                [own, others] => {
                    let exists = Json::from("present");
                    add("", own.and(Some(&exists)), others.and(Some(&exists)));
                }
            }
        }
        differences
    }
}

impl TimeDependence {
    pub(super) fn between(early: &TrialEnding, late: &TrialEnding) -> TimeDependence {
        let differences = early.differences(late, &TimeDependence::default()).into_iter();
        TimeDependence {
            values: differences.map(|it| (kind_of(&it.subject), it.path)).collect(),
            is_in_errors: !early.has_errors_of(late, &TimeDependence::default()),
        }
    }
}

/// Adds the innermost errors of `error`.
fn gather(errors: &mut Vec<LeafError>, error: &ArmError, target: &str) {
    let target = error.target.as_deref().unwrap_or(target);
    error.details.iter().for_each(|detail| gather(errors, detail, target));
    if error.details.is_empty() {
        errors.push((error.code.clone(), fold(target), error.message.clone()));
    }
}

/// The type of a resource or an object, whose name may hold a date. An output is its own kind.
fn kind_of(subject: &str) -> String {
    match id::split_graph(subject) {
        Some((collection, _)) => collection.into(),
        None if subject.starts_with(OUTPUTS) => subject.into(),
        None => fold(&id::resource_type(subject)),
    }
}

/// The plain values in `json` by path. Unless `is_ordered`, an array's elements share one path.
fn values(json: &Json, is_ordered: bool) -> BTreeMap<String, Vec<&Json>> {
    let mut values: BTreeMap<String, Vec<&Json>> = BTreeMap::new();
    let mut open = vec![(String::new(), json)];
    while let Some((path, json)) = open.pop() {
        match json {
            Json::Array(items) => open.extend(items.iter().enumerate().map(|(index, item)| {
                (if is_ordered { format!("{path}[{index}]") } else { format!("{path}[*]") }, item)
            })),
            Json::Object(members) => {
                let dot = if path.is_empty() { "" } else { "." };
                open.extend(members.iter().map(|(key, it)| (format!("{path}{dot}{key}"), it)));
            }
            _ => values.entry(path).or_default().push(json),
        }
    }
    values.values_mut().for_each(|all| all.sort_by_cached_key(|value| value.to_string()));
    values
}
