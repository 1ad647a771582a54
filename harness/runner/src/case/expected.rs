//! The format of `expected.json`.

use std::num::NonZeroUsize;

use armrepro_arm::{DefectSet, JsonPath};
use armrepro_engine::Status;
use armrepro_mocks::wildcard_match;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::Version;
use super::upgrade::{self, BY_ID};
use crate::error::{Result, unknown};
use crate::files::{JsonFile, JsonText};
use crate::pattern::syntax::{
    self, ABSENT, EVERY, Mistake, NONE, NOT, ONE_OF, SOME, WHERE, is_operator,
};
use crate::profile::Defects;

/// What a person asserts about a case.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "expected.json")]
pub(crate) struct Expected {
    /// What should happen.
    pub(crate) correct: Expectation,
    /// Wrong outcomes that someone reported. The first whose defects all hold applies.
    #[serde(default)]
    pub(crate) known: Vec<Expectation>,
}

/// An outcome. Objects match when the keys given match, and `*` in a string matches any text. Any value
/// may be an object of $every, $some, $none, $count, $where, $not, $oneOf, $regex, $min, $max or $absent.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Outcome")]
pub(crate) struct Expectation {
    /// In a `known` entry, the defects that cause it. None: its cause has no switch yet.
    #[serde(default, skip_serializing)]
    pub(crate) defects: Vec<String>,
    /// How the judged step ends.
    #[schemars(schema_with = "super::settings::status")]
    pub(crate) status: Status,
    /// True runs the judged step again: it must succeed, and leave the cloud as it was.
    pub(crate) idempotent: Option<bool>,
    /// The number of the judged step, from 1. The default is the last.
    pub(crate) step: Option<NonZeroUsize>,
    /// ARM's error tree.
    #[serde(default)]
    #[schemars(schema_with = "error_schema")]
    pub(crate) error: Option<Json>,
    /// The outputs, from name to value.
    pub(crate) outputs: Option<Map<String, Json>>,
    /// The final cloud, by id.
    pub(crate) resources: Option<Map<String, Json>>,
    /// What-if's changes, by id.
    pub(crate) changes: Option<Map<String, Json>>,
    /// What-if's changes under a condition that it cannot decide, by id.
    pub(crate) potential_changes: Option<Map<String, Json>>,
    /// ARM's warnings, in any order and exact in number.
    #[schemars(extend("type" = ["array", "object", "null"]))]
    pub(crate) diagnostics: Option<Json>,
    /// The final directory, keyed like `groups/<uniqueName>`.
    pub(crate) graph: Option<Map<String, Json>>,
    /// Calls that the judged step must make.
    pub(crate) calls: Option<Vec<CallPattern>>,
    /// Calls that the judged step must not make.
    pub(crate) no_calls: Option<Vec<CallPattern>>,
}

/// A kind of call.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Call")]
pub(crate) struct CallPattern {
    /// `preflight`, `provider`, `extension` or `secret`.
    kind: Option<String>,
    /// `preflight` or `run`.
    phase: Option<String>,
    /// `GET`, `PUT`, `POST`, `DELETE` or `PREVIEW`.
    method: Option<String>,
    /// An id or a short id, in any letter case.
    path: Option<String>,
    /// The API version.
    api_version: Option<Json>,
    /// What a preflight was shown.
    resources: Option<Json>,
    /// What was sent.
    body: Option<Json>,
    /// The HTTP status of the answer.
    status: Option<u16>,
    /// The answer.
    response: Option<Json>,
    /// An extension's refusal.
    error: Option<Json>,
    /// In `calls`, exactly how often it is made. The default is at least once.
    pub(crate) times: Option<usize>,
}

impl Expected {
    /// Reads the file of a case that has `steps` steps and knows `defects`.
    pub(crate) fn read(
        source: &JsonFile,
        version: Version,
        steps: usize,
        defects: &Defects,
    ) -> Result<Expected> {
        let mut expected: Expected = source.typed()?;
        let text = source.document.text();
        if version == Version::One && text.contains(['*', '$', '\\']) {
            let (mut upgraded, content) = (JsonText(text.into()), source.content()?);
            upgrade::escape_keys(&mut upgraded, &content);
            upgrade::say_some(&mut upgraded, &content);
            if upgraded.0 != text {
                expected = JsonFile::parse(&source.path, upgraded.0)?.typed()?;
            }
        }
        if !expected.correct.defects.is_empty() {
            let cause = "'defects' belongs in a 'known' entry: 'correct' holds without any";
            return Err(source.error(&JsonPath::of(["correct", "defects"]), cause));
        }
        for entry in [None].into_iter().chain((0..expected.known.len()).map(Some)) {
            if let Err((path, cause)) = expected.entry(entry).check(steps, defects) {
                return Err(source.error(&Expected::path_of(entry).join(&path), cause));
            }
        }
        Ok(expected)
    }

    /// The `known` entry of this index, or else `correct`.
    pub(crate) fn entry(&self, index: Option<usize>) -> &Expectation {
        index.map_or(&self.correct, |index| &self.known[index])
    }

    /// Where that entry stands in the file.
    pub(crate) fn path_of(index: Option<usize>) -> JsonPath {
        index.map_or(JsonPath::of(["correct"]), |index| JsonPath::of(["known"]).child(index))
    }

    /// The index of the first `known` entry whose defects are all `active`.
    pub(crate) fn applying(&self, active: &DefectSet) -> Option<usize> {
        self.known.iter().position(|entry| entry.defects.iter().all(|name| active.contains(name)))
    }

    /// The defects of all `known` entries.
    pub(crate) fn named_defects(&self) -> impl Iterator<Item = &String> {
        self.known.iter().flat_map(|entry| &entry.defects)
    }
}

impl Expectation {
    /// Refuses what could never match, and above all what could never fail.
    fn check(&self, steps: usize, defects: &Defects) -> Result<(), Mistake> {
        if let Some(index) = self.defects.iter().position(|name| defects.get(name).is_none()) {
            let cause = unknown("defect", &self.defects[index], defects.names());
            return Err((JsonPath::of(["defects"]).child(index), cause));
        }
        if let Some(step) = self.step.filter(|step| step.get() > steps) {
            return Err((
                JsonPath::of(["step"]),
                format!("there is no step {step}: the last is {steps}"),
            ));
        }
        if self.idempotent.is_some() && self.status != Status::Succeeded {
            let cause = "only a deployment whose status is Succeeded can be run again";
            return Err((JsonPath::of(["idempotent"]), cause.into()));
        }
        if self.diagnostics.as_ref().is_some_and(|it| !it.is_array() && !it.is_object()) {
            return Err((JsonPath::of(["diagnostics"]), "'diagnostics' must be an array".into()));
        }
        for (name, section) in json!(self).as_object().into_iter().flatten() {
            let path = JsonPath::of([name]);
            match section.as_object().filter(|_| BY_ID.contains(&name.as_str())) {
                None => syntax::check(section, &path, false)?,
                Some(by_id) => {
                    for (id, pattern) in by_id {
                        if is_operator(id) {
                            let cause =
                                format!(r#"the keys here are ids; write "*": {{"{id}": …}}"#);
                            return Err((path.child(&**id), cause));
                        }
                        syntax::check(pattern, &path.child(&**id), syntax::has_star(id))?;
                    }
                }
            }
        }
        if let Some(error) = &self.error {
            check_error(error, JsonPath::of(["error"]))?;
        }
        for (section, calls) in [("calls", &self.calls), ("noCalls", &self.no_calls)] {
            for (index, call) in calls.iter().flatten().enumerate() {
                let place = |name: &str| JsonPath::of([section]).child(index).child(name);
                if section == "noCalls" && call.times.is_some() {
                    return Err((place("times"), "'times' belongs in 'calls'".into()));
                }
                call.check().map_err(|(name, cause)| (place(name), cause))?;
            }
        }
        Ok(())
    }
}

impl CallPattern {
    fn check(&self) -> Result<(), (&'static str, String)> {
        let choices: [(_, _, &[_]); 3] = [
            ("kind", &self.kind, &["preflight", "provider", "extension", "secret"]),
            ("phase", &self.phase, &["preflight", "run"]),
            ("method", &self.method, &["GET", "PUT", "POST", "DELETE", "PREVIEW"]),
        ];
        for (name, given, valid) in choices {
            if let Some(given) =
                given.as_ref().filter(|g| !valid.iter().any(|v| wildcard_match(g, v)))
            {
                return Err((name, unknown(name, given, valid.iter().copied())));
            }
        }
        Ok(())
    }
}

fn check_error(error: &Json, path: JsonPath) -> Result<(), Mistake> {
    const KEYS: [&str; 7] = ["code", "message", "target", "details", ABSENT, NOT, ONE_OF];
    let Json::Object(members) = error else {
        return Err((path, "an error is an object with 'code', 'message' or 'details'".into()));
    };
    if let Some(name) = members.keys().find(|name| !KEYS.contains(&name.as_str())) {
        return Err((path.child(&**name), unknown("key", name, KEYS)));
    }
    let (details, mut inner) = (path.child("details"), vec![(path.child(NOT), &error[NOT])]);
    inner
        .extend([EVERY, SOME, NONE, WHERE].map(|key| (details.child(key), &error["details"][key])));
    inner.retain(|(_, pattern)| !pattern.is_null());
    for (list, path) in [(&error["details"], details), (&error[ONE_OF], path.child(ONE_OF))] {
        let items = list.as_array().into_iter().flatten().enumerate();
        inner.extend(items.map(|(index, item)| (path.child(index), item)));
    }
    inner.into_iter().try_for_each(|(path, pattern)| check_error(pattern, path))
}

fn error_schema(_: &mut SchemaGenerator) -> Schema {
    let text = json_schema!({"type": ["string", "object"]});
    json_schema!({
        "type": "object",
        "properties": {
            "code": text,
            "message": text,
            "target": text,
            "details": {
                "description": "The errors beneath this one, in any order and exact in number.",
                "type": ["array", "object"],
                "items": {"$ref": "#/$defs/Outcome/properties/error"},
            },
            ABSENT: {"type": "boolean"},
            NOT: {"$ref": "#/$defs/Outcome/properties/error"},
            ONE_OF: {"type": "array", "items": {"$ref": "#/$defs/Outcome/properties/error"}},
        },
        "additionalProperties": false,
    })
}
