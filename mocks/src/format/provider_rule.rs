//! The `rules` section: what a provider, or ARM before it, refuses.

use std::fmt;

use armrepro_arm::Evidence;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::scalars::{ErrorBody, Status};
use crate::condition::{Condition, Field, LazyRegex, Operand};

/// `false` switches off every built-in rule. An object switches rules by name, and adds new ones.
pub(crate) type RuleSection = OnOr<IndexMap<String, OnOr<Rule>>>;

/// A rule, or one of its `checks`. It refuses where its mechanism finds a fault and `if` holds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a rule")]
pub(crate) struct Rule {
    /// The rule in one sentence.
    pub(crate) summary: Option<String>,
    /// The report or the document that it rests on.
    pub(crate) link: Option<String>,
    /// `recorded` (a recording of Azure shows it), `stated` (a report or a document does) or
    /// `inferred`, which is the default.
    #[schemars(with = "Option<String>", extend("enum" = ["recorded", "stated", "inferred"]))]
    pub(crate) evidence: Option<Evidence>,
    /// What is weaker than `evidence` says.
    pub(crate) note: Option<String>,
    /// Several checks under one name. Each has the keys of its rule that it does not give itself.
    pub(crate) checks: Vec<Rule>,

    /// The resource types, with no API version. `*` is any text.
    #[serde(rename = "type")]
    pub(crate) types: OneOrMany<String>,
    /// When it is checked. The default is `write`, and `delete` for `inUse` and `softDelete`.
    pub(crate) phase: Option<RulePhase>,
    /// Holds only for this API version and later ones.
    pub(crate) min_api_version: Option<String>,
    /// Holds only for a resource that does not exist yet.
    pub(crate) only_on_create: Option<bool>,
    /// It holds only while this defect does.
    pub(crate) defect: Option<String>,
    /// The values that are checked, one at a time. Each is `$value`, and a refusal points at it.
    pub(crate) path: OneOrMany<Field>,
    /// Refuses only where this holds.
    #[serde(rename = "if")]
    pub(crate) condition: Option<Condition>,

    /// Refuses a value that this regular expression does not match.
    pub(crate) pattern: Option<LazyRegex>,
    /// Refuses a value of another kind.
    pub(crate) expect: Option<Expect>,
    /// Refuses where there is no value.
    pub(crate) required: Option<bool>,
    /// Refuses a value that differs from the one that the resource has.
    pub(crate) immutable: Option<OnOr<Immutable>>,
    /// Refuses if this field holds the id of a resource that does not exist.
    pub(crate) reference: Option<Field>,
    /// Refuses a deletion while one of these fields holds the resource's id.
    pub(crate) in_use: Option<Among>,
    /// Refuses if another resource has the same values in these fields.
    pub(crate) unique: Option<Vec<KeyPart>>,
    /// The same, but the other resource must also have a prefix at `path` that overlaps this one.
    pub(crate) disjoint: Option<Vec<KeyPart>>,
    /// The other resources of `unique` and `disjoint`, if they differ from this one in type or fields.
    pub(crate) among: Option<Among>,
    /// The field with the id of what takes one write at a time: `id`, `parent` or `topLevel`.
    pub(crate) busy: Option<Field>,
    /// Makes a `busy` check one-sided.
    pub(crate) only: Option<Side>,
    /// Keeps a deleted resource under another id for a time.
    pub(crate) soft_delete: Option<SoftDelete>,
    /// Refuses by what ARM itself knows.
    pub(crate) registry: Option<Registry>,

    /// The HTTP status of the refusal. The default is 400.
    pub(crate) status: Option<Status>,
    /// The error. It may hold placeholders, also `${field:PATH}` and `${[expression]}`.
    pub(crate) error: Option<ErrorBody>,
    /// The error beneath which it stands at preflight.
    pub(crate) wrapper: Option<ErrorBody>,
    /// The wrapper holds an error for every refused resource, and not only for the first.
    pub(crate) gathers: Option<bool>,
    /// The write is accepted, and its long-running operation fails.
    pub(crate) polled: Option<bool>,
    /// A warning in place of an error, or where a `registry` check is not certain.
    pub(crate) warning: Option<String>,
}

/// When a rule is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RulePhase {
    /// At preflight, where a value that is still an expression passes, and again at the write.
    Preflight,
    /// At preflight alone.
    PreflightOnly,
    /// At the write.
    Write,
    /// When the resource is deleted.
    Delete,
    /// When an action such as `listKeys` is called.
    Action,
    /// When ARM fetches a secret from this vault for a parameter.
    Secret,
}

/// What a rule wants of a value.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Expect {
    /// An object.
    Object,
    /// An array.
    Array,
    /// Anything but expression text.
    Literal,
}

/// How a value is compared with the earlier one.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "true or an object")]
pub(crate) struct Immutable {
    /// The value of a resource that was made without it. If this is absent, it may be set once.
    pub(crate) unset: Option<Json>,
    /// Letter case counts.
    pub(crate) exact: bool,
    /// Azure never shows the value, so a resource in a mocks file that lacks it may have it.
    pub(crate) write_only: bool,
}

/// Other resources, and the fields of theirs that count.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with a `type` and a `path`")]
pub(crate) struct Among {
    /// Their types. The default is the rule's.
    #[serde(rename = "type")]
    pub(crate) types: OneOrMany<String>,
    /// Their values. The default is the rule's `path`.
    pub(crate) path: OneOrMany<Field>,
    /// Their key. The default is the rule's.
    pub(crate) key: Option<Vec<KeyPart>>,
}

/// The part that a write has in a `busy` rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Side {
    /// It keeps others out, and is never refused itself.
    Holds,
    /// It is refused, and keeps nobody out.
    Needs,
}

/// What is left of a deleted resource.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with an `id` and `days`")]
pub(crate) struct SoftDelete {
    /// The id under which it is kept, with placeholders.
    pub(crate) id: String,
    /// For how many days: a field or an expression.
    pub(crate) days: KeyPart,
}

/// A check of ARM's own. What it found is `$found`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Registry {
    /// The resource group does not exist.
    Group,
    /// The namespace is not known.
    Namespace,
    /// The namespace has no such type.
    Type,
    /// The type has no such API version.
    ApiVersion,
    /// There is no such location, or the type is not in it.
    Location,
    /// The location is `global`, and the type is in regions only.
    Regional,
    /// The parent does not exist.
    Parent,
    /// No role has the id in `$value`.
    Role,
    /// A lock forbids the call.
    Lock,
    /// A policy denies the resource.
    Policy,
    /// A deployment of this name is in another location.
    DeploymentLocation,
    /// A deployment of this name is running.
    DeploymentActive,
}

/// A field, or an expression in square brackets.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub(crate) enum KeyPart {
    Field(Field),
    Expression(Operand),
}

impl TryFrom<String> for KeyPart {
    type Error = String;

    fn try_from(text: String) -> Result<KeyPart, String> {
        match text.starts_with('[') {
            true => Operand::parse(&text.into()).map(KeyPart::Expression),
            false => text.parse().map(KeyPart::Field),
        }
    }
}

impl Rule {
    /// This check, with the keys of `rule` that it does not give itself.
    pub(crate) fn within(mut self, rule: &Rule) -> Rule {
        macro_rules! inherit {
            ($($key:ident)*) => { $(if self.$key.is_none() { self.$key.clone_from(&rule.$key) })* };
        }
        inherit!(phase min_api_version only_on_create defect condition pattern expect required);
        inherit!(immutable reference in_use unique disjoint among busy only soft_delete registry);
        inherit!(status error wrapper gathers polled warning);
        if self.types.0.is_empty() {
            self.types = rule.types.clone();
        }
        if self.path.0.is_empty() {
            self.path = rule.path.clone();
        }
        self
    }

    /// Its checks, each whole.
    pub(crate) fn flattened(mut self) -> Vec<Rule> {
        match std::mem::take(&mut self.checks) {
            checks if checks.is_empty() => vec![self],
            checks => checks.into_iter().map(|check| check.within(&self)).collect(),
        }
    }

    pub(crate) fn phase(&self) -> RulePhase {
        let deletes = self.soft_delete.is_some() || self.in_use.is_some() && !self.is_immutable();
        self.phase.unwrap_or(if deletes { RulePhase::Delete } else { RulePhase::Write })
    }

    pub(crate) fn is_immutable(&self) -> bool {
        !matches!(self.immutable, None | Some(OnOr::On(false)))
    }
}

/// `true`, `false` or an object.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum OnOr<T> {
    On(bool),
    Given(T),
}

/// One string, or a list of them.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(inline, with = "OneOrManySchema")]
pub(crate) struct OneOrMany<T>(pub(crate) Vec<T>);

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[expect(dead_code, reason = "it only describes a shape")]
enum OneOrManySchema {
    One(String),
    Many(Vec<String>),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> OneOrMany<T> {
        OneOrMany(Vec::new())
    }
}

/// Reads either of two shapes. An untagged enum would lose the place and the cause of an error.
struct Either<T>(std::marker::PhantomData<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OnOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either::<Self>(Default::default()))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Either<OnOr<T>> {
    type Value = OnOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true, false or an object")
    }

    fn visit_bool<E>(self, is_on: bool) -> Result<OnOr<T>, E> {
        Ok(OnOr::On(is_on))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<OnOr<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(OnOr::Given)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either::<Self>(Default::default()))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Either<OneOrMany<T>> {
    type Value = OneOrMany<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<OneOrMany<T>, E> {
        T::deserialize(text.into_deserializer()).map(|one| OneOrMany(vec![one]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<OneOrMany<T>, A::Error> {
        let many = Vec::deserialize(SeqAccessDeserializer::new(items))?;
        if many.is_empty() {
            Err(de::Error::custom("the list is empty"))
        } else {
            Ok(OneOrMany(many))
        }
    }
}
