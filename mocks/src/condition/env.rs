//! What a condition is evaluated against: a resource, the cloud around it, and a rule's variables.

use std::borrow::Cow;

use armrepro_arm::name::member;
use armrepro_arm::{Time, id};
use serde_json::Value as Json;

use super::field::Field;

pub(crate) type Truth = Result<bool, Undecided>;

/// Why a condition is neither true nor false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Undecided {
    /// It needs a value that is still an expression, or that the mocks do not state.
    Unknown,
    /// It cannot be evaluated, for this reason.
    Unsupported(String),
}

/// A resource as a condition sees it.
#[derive(Clone, Debug)]
pub(crate) struct RuleResource<'a> {
    pub(crate) id: Cow<'a, str>,
    /// What was sent or declared, without the fields that a stand-in made up.
    pub(crate) body: &'a Json,
    /// Empty for a resource that is not being written.
    pub(crate) api_version: &'a str,
    /// The `provisioningState` of one that exists.
    pub(crate) state: Option<&'a str>,
    /// A mocks file says that it exists, and gives no `properties`: what it lacks is not known.
    pub(crate) is_sketch: bool,
    /// It is shown to preflight, so text in square brackets is a value that is not known yet.
    pub(crate) is_preview: bool,
}

/// The cloud, as far as a condition can ask it.
pub(crate) trait Surroundings {
    fn now(&self) -> Time;

    /// The resource that an id in a body leads to, if that is known.
    fn follow(&self, id: &str) -> Option<RuleResource<'_>>;

    /// The resource as it was before the call.
    fn stored(&self, id: &str) -> Option<RuleResource<'_>>;

    /// How many other resources of the same type have the same parent.
    fn siblings(&self, id: &str) -> usize;

    /// Whether ARM keeps a location and tags for resources of this type.
    fn is_tracked(&self, resource: &RuleResource<'_>) -> bool;

    /// Whether the type has a member that an alias with these keys would name.
    fn has_alias(&self, resource: &RuleResource<'_>, keys: &[&str]) -> bool;

    /// A resource group or a subscription, as ARM shows it.
    fn scope(&self, id: &str) -> Option<Json>;
}

/// The value of a rule's `path` that is being looked at.
#[derive(Clone, Copy)]
pub(crate) struct PathValue<'a> {
    pub(super) value: Option<&'a Json>,
    pub(super) item: Option<&'a Json>,
    pub(super) way: &'a [Way<'a>],
}

/// One step of a path that borrows its keys.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Way<'a> {
    Key(&'a str),
    Index(usize),
}

/// The element that a `count` is looking at, and those of the counts around it.
pub(crate) struct Counted<'a> {
    pub(super) field: Option<&'a Field>,
    pub(super) name: &'a str,
    pub(super) element: &'a Json,
    pub(super) outer: Option<&'a Counted<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Env<'a> {
    pub(crate) around: &'a dyn Surroundings,
    pub(crate) resource: &'a RuleResource<'a>,
    /// `$value`, `$item`, `$key`, `$member` and `$path`.
    pub(crate) at: Option<PathValue<'a>>,
    /// `$other`.
    pub(crate) other: Option<&'a RuleResource<'a>>,
    /// The other variables, by name without the `$`; and what a policy's own functions give.
    pub(crate) facts: &'a Json,
    pub(crate) counted: Option<&'a Counted<'a>>,
}

impl<'a> Env<'a> {
    pub(crate) fn new(around: &'a dyn Surroundings, resource: &'a RuleResource<'a>) -> Env<'a> {
        Env { around, resource, at: None, other: None, facts: &Json::Null, counted: None }
    }

    /// The value that `$value` stands for.
    pub(crate) fn value(self) -> Option<&'a Json> {
        self.at?.value
    }

    /// The counts that the condition stands in, innermost first.
    pub(super) fn counts(self) -> impl Iterator<Item = &'a Counted<'a>> {
        std::iter::successors(self.counted, |counted| counted.outer)
    }
}

impl<'a> RuleResource<'a> {
    pub(crate) fn new(id: impl Into<Cow<'a, str>>, body: &'a Json) -> RuleResource<'a> {
        let (api_version, state, is_sketch, is_preview) = Default::default();
        RuleResource { id: id.into(), body, api_version, state, is_sketch, is_preview }
    }

    /// The id of the resource that ARM tracks for this one: itself, or its outermost parent.
    pub(crate) fn top_level(&self) -> &str {
        id::ancestors(&self.id).last().unwrap_or(&self.id)
    }

    /// The value of a field that does not stand in the body. The outer none means that it does.
    pub(super) fn computed(
        &self,
        key: &str,
        around: &dyn Surroundings,
    ) -> Option<Result<Option<Json>, Undecided>> {
        let id = &*self.id;
        let text = |text: Option<&str>| Ok(text.filter(|text| !text.is_empty()).map(Json::from));
        Some(match key {
            "id" => text(Some(id)),
            "name" => text(Some(id::name(id))),
            "fullName" => text(Some(&Vec::from_iter(id::names(id)).join("/"))),
            // Azure Policy has its own name for the type of a group.
            "type" if id::split(id).is_none() => {
                text(Some("Microsoft.Resources/subscriptions/resourceGroups"))
            }
            "type" => text(Some(&id::resource_type(id))),
            "apiVersion" => text(Some(self.api_version)),
            "parent" => text(id::parent(id)),
            "topLevel" => text(Some(self.top_level())),
            "owner" => Ok(id::split(id).map(|(owner, _)| owner.into())),
            "subscription" => text(id::subscription(id)),
            "resourceGroup" => text(id::resource_group(id)),
            "provisioningState" => text(self.state),
            "siblings" => Ok(Some(around.siblings(id).into())),
            "isTracked" => Ok(Some(around.is_tracked(self).into())),
            "bodySize" => Ok(Some(size(self.body).into())),
            "region" => {
                let top = id::parent(id).and_then(|_| around.follow(self.top_level()));
                let location = member(top.as_ref().unwrap_or(self).body, "location");
                let known = location.and_then(Json::as_str).filter(|it| !it.starts_with('['));
                known.map(|location| Some(region(location).into())).ok_or(Undecided::Unknown)
            }
            _ => return None,
        })
    }
}

/// The fields that [`RuleResource::computed`] knows, as it spells them.
pub(super) const COMPUTED: [&str; 15] = [
    "id",
    "name",
    "fullName",
    "type",
    "apiVersion",
    "parent",
    "topLevel",
    "owner",
    "subscription",
    "resourceGroup",
    "provisioningState",
    "siblings",
    "isTracked",
    "bodySize",
    "region",
];

/// A location in its short form: `westeurope` for `West Europe`.
pub(crate) fn region(location: &str) -> String {
    location.to_lowercase().replace(' ', "")
}

/// The bytes of the compact JSON, with escapes and numbers counted short.
fn size(json: &Json) -> usize {
    match json {
        Json::String(text) => text.len() + 2,
        Json::Array(items) => items.iter().map(|item| size(item) + 1).sum(),
        Json::Object(members) => members.iter().map(|(key, it)| key.len() + 4 + size(it)).sum(),
        _ => 1,
    }
}
