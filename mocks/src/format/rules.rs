//! The rules of a mocks file: replies, preflight rules, timed writes, and the defects behind them.

use armrepro_arm::{DefectInfo, Evidence, Method, Phase};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::error_text::ErrorText;
use super::path::FieldPath;
use super::provider_rule::{self, Expect, Rule};
use super::scalars::{Day, ErrorBody, Seconds, Status};
use crate::condition::Field;

/// A scripted answer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a reply")]
pub(crate) struct Reply {
    /// The method to match. A preflight is a `POST`; an extension call is `GET`, `PUT` or `PREVIEW`.
    #[schemars(with = "Option<String>", extend("enum" = ["GET", "PUT", "POST", "DELETE", "PREVIEW"]))]
    pub(crate) method: Option<Method>,
    /// A pattern for the id, `<id>/<action>`, the Graph id or `/providers/<type>/preflight`.
    pub(crate) path: String,
    /// Text that the request's body must hold, in compact JSON.
    pub(crate) body_contains: Option<String>,
    /// Matches only the checks before a deployment starts, or only its jobs.
    #[schemars(with = "Option<String>", extend("enum" = ["preflight", "run"]))]
    pub(crate) phase: Option<Phase>,
    /// How many calls it answers. Absent means all.
    pub(crate) times: Option<u64>,
    /// For how many virtual seconds it holds, from the first call that it answers.
    pub(crate) lasts: Option<Seconds>,
    /// It holds only while this defect does.
    pub(crate) defect: Option<String>,
    /// The HTTP status.
    pub(crate) status: Status,
    /// Headers, such as `Retry-After`, `Azure-AsyncOperation` and `Location`.
    #[serde(default)]
    pub(crate) headers: IndexMap<String, HeaderValue>,
    /// The body; `{}` if absent. A refusal is `{"error": {"code": …, "message": …}}`.
    pub(crate) body: Option<Json>,
    /// The virtual seconds until the answer arrives.
    #[serde(default)]
    pub(crate) seconds: Seconds,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a header's value must be a string or a number")]
#[schemars(inline)]
pub(crate) enum HeaderValue {
    Text(String),
    Number(f64),
}

impl HeaderValue {
    pub(crate) fn text(&self) -> String {
        match self {
            HeaderValue::Text(text) => text.clone(),
            HeaderValue::Number(number) => number.to_string(),
        }
    }
}

/// Refuses a resource whose value at `path` is there, is not null and is not as expected.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a preflight rule")]
pub(crate) struct PreflightRule {
    /// The resource type, such as `Microsoft.App/containerApps`.
    #[serde(rename = "type")]
    pub(crate) resource_type: String,
    /// A path such as `properties.template.containers[*].env`, or a list of paths.
    pub(crate) path: Paths,
    /// What the value must be.
    pub(crate) expect: Expect,
    /// The provider's error. `${value}` stands for the refused value.
    #[serde(deserialize_with = "checked_error")]
    pub(crate) error: ErrorBody,
    /// It holds only while this defect does.
    pub(crate) defect: Option<String>,
    /// Also refuses a resource that has no value at `path`. Under `[*]`, each element needs one.
    #[serde(default)]
    pub(crate) required: bool,
    /// Holds only for a resource that does not exist yet.
    #[serde(default)]
    pub(crate) only_on_create: bool,
    /// Holds only for this API version and later ones.
    pub(crate) min_api_version: Option<String>,
}

impl PreflightRule {
    /// The entry as the rule that it is short for.
    pub(crate) fn to_rule(&self) -> Rule {
        Rule {
            path: provider_rule::OneOrMany(self.path.0.clone()),
            expect: Some(self.expect),
            required: Some(self.required),
            only_on_create: Some(self.only_on_create),
            min_api_version: self.min_api_version.clone(),
            defect: self.defect.clone(),
            error: Some(self.error.clone()),
            ..Rule::default()
        }
    }
}

fn checked_error<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<ErrorBody, D::Error> {
    let error = ErrorBody::deserialize(deserializer)?;
    ErrorText::parse(error.0.clone().into()).map_err(serde::de::Error::custom)?;
    Ok(error)
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenPaths")]
#[schemars(inline)]
pub(crate) struct Paths(Vec<Field>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path must be a string or a list of strings")]
#[schemars(inline)]
enum WrittenPaths {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<WrittenPaths> for Paths {
    type Error = String;

    fn try_from(paths: WrittenPaths) -> Result<Paths, String> {
        let paths = match paths {
            WrittenPaths::One(path) => vec![path],
            WrittenPaths::Many(paths) if paths.is_empty() => return Err("no path is given".into()),
            WrittenPaths::Many(paths) => paths,
        };
        let field = |path: String| FieldPath::try_from(path.clone()).and(Field::in_body(&path));
        paths.into_iter().map(field).collect::<Result<_, _>>().map(Paths)
    }
}

/// How long a write takes, and how it ends.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a write's timing")]
pub(crate) struct Write {
    /// The virtual seconds before it reaches its provider. A list has one for each write in turn.
    pub(crate) delay: Option<super::delay::Delay>,
    /// The virtual seconds that it takes.
    pub(crate) seconds: Seconds,
    /// Makes it a long-running operation, which the engine polls in this way.
    pub(crate) poll: Option<Poll>,
    /// The `Retry-After`, in seconds, of the first answer and of the operation's address.
    pub(crate) retry_after: Option<u32>,
    /// Makes it end in this error.
    pub(crate) error: Option<ErrorBody>,
    /// How many writes it applies to. Absent means all.
    pub(crate) times: Option<u64>,
    /// It holds only while this defect does.
    pub(crate) defect: Option<String>,
}

/// How the end of a long-running operation is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Poll {
    /// The resource is read until its `provisioningState` is terminal.
    ProvisioningState,
    /// An `Azure-AsyncOperation` header names the operation's status.
    AsyncOperation,
    /// A `Location` header names an address that answers 202 until the end.
    Location,
}

/// A named wrong behaviour.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a defect")]
pub(crate) struct Defect {
    /// The mechanism, in one sentence.
    summary: String,
    /// A link to the report.
    issue: Option<String>,
    /// The first day on which it held.
    pub(super) since: Option<Day>,
    /// The first day on which it no longer held. Absent while it is open.
    pub(super) until: Option<Day>,
    /// `recorded` (a recording shows it), `stated` (a maintainer named the cause) or `inferred`,
    /// which is the default.
    #[schemars(with = "Option<String>", extend("enum" = ["recorded", "stated", "inferred"]))]
    evidence: Option<Evidence>,
    /// What is weaker than `evidence` says, such as a date that is a guess.
    note: Option<String>,
}

impl Defect {
    pub(crate) fn info(&self, name: &str) -> DefectInfo {
        DefectInfo {
            name: name.into(),
            summary: self.summary.clone(),
            issue: self.issue.clone(),
            since: self.since.map(|day| day.0.to_string()),
            until: self.until.map(|day| day.0.to_string()),
            evidence: self.evidence.unwrap_or(Evidence::Inferred),
            note: self.note.clone(),
        }
    }
}
