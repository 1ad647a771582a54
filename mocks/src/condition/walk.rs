//! Finds the values of a field.

use std::borrow::Cow;

use armrepro_arm::name::{entry, member, same};
use armrepro_arm::{JsonPath, Segment, id, resource_type};
use serde_json::Value as Json;

use super::env::{COMPUTED, Env, PathValue, RuleResource, Undecided, Way};
use super::field::{Field, FieldRoot, FieldStep};

/// One place that a field names, and what is there.
#[derive(Clone, Debug)]
pub(crate) struct Found<'a> {
    value: Result<Option<Cow<'a, Json>>, Undecided>,
    /// The way to it in the resource, or to the id that was followed.
    way: Vec<Way<'a>>,
    /// The innermost array element on the way that is an object.
    item: Option<&'a Json>,
    is_preview: bool,
}

impl Found<'_> {
    /// The value, or none if it is absent or null.
    pub(crate) fn value(&self) -> Result<Option<&Json>, Undecided> {
        match &self.value {
            Ok(Some(value)) if self.is_preview && is_expression(value) => Err(Undecided::Unknown),
            Ok(value) => Ok(value.as_deref()),
            Err(undecided) => Err(undecided.clone()),
        }
    }

    /// The same, but a value is known only if all its parts are.
    pub(crate) fn whole(&self) -> Result<Option<&Json>, Undecided> {
        match self.value()? {
            Some(value) if self.is_preview && holds_expression(value) => Err(Undecided::Unknown),
            value => Ok(value),
        }
    }

    /// The value as it was sent, even if that is expression text.
    pub(crate) fn as_sent(&self) -> Option<&Json> {
        self.value.as_ref().ok()?.as_deref()
    }

    pub(crate) fn path(&self) -> JsonPath {
        path(&self.way)
    }

    /// The array element that it lies in, with that array's name.
    pub(crate) fn item(&self) -> Option<(&str, &Json)> {
        let array = self.way.windows(2).rev().find_map(|pair| match pair {
            [Way::Key(array), Way::Index(_)] => Some(*array),
            _ => None,
        });
        array.zip(self.item)
    }

    /// The `env` in which this is `$value`.
    pub(crate) fn within<'e>(&'e self, env: Env<'e>) -> Env<'e> {
        Env {
            at: Some(PathValue { value: self.as_sent(), item: self.item, way: &self.way }),
            ..env
        }
    }
}

impl Field {
    /// One result for a plain path, even if nothing is there, and one for each element under `[*]`.
    pub(crate) fn find<'a>(&'a self, env: Env<'a>) -> Vec<Found<'a>> {
        let mut walk = Walk { env, way: Vec::new(), found: Vec::new() };
        let own = WalkState::top(env.resource);
        let own = WalkState { is_alias: matches!(self.root, FieldRoot::Alias(_)), ..own };
        let counted = env.counts().find_map(|it| Some((it.element, self.beyond(it.field?)?)));
        match (counted, &self.root) {
            (Some((element, steps)), _) => walk.value(Some(element), steps, own),
            (None, FieldRoot::Resource) => walk.resource(env.resource, &self.steps, own),
            (None, FieldRoot::Body) => walk.value(Some(env.resource.body), &self.steps, own),
            (None, FieldRoot::Variable(name)) => walk.variable(name, &self.steps, own),
            (None, FieldRoot::Alias(of_type)) => walk.alias(self, of_type, own),
        }
        walk.found
    }

    /// What `field()` gives: the value or null, and for a path with `[*]` an array.
    pub(crate) fn value(&self, env: Env<'_>) -> Result<Json, Undecided> {
        let found = self.find(env);
        let values = found.iter().map(|it| Ok(it.whole()?.cloned().unwrap_or_default()));
        let mut values = values.collect::<Result<Vec<Json>, Undecided>>()?;
        let branches = self.steps.iter().any(FieldStep::branches);
        Ok(if branches { values.into() } else { values.pop().unwrap_or_default() })
    }
}

/// Whether `json` is text in square brackets, which at preflight is a value that is not known yet.
pub(crate) fn is_expression(json: &Json) -> bool {
    json.as_str().is_some_and(is_bracketed)
}

fn is_bracketed(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(']')
}

fn holds_expression(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(holds_expression),
        Json::Object(members) => {
            members.iter().any(|(key, member)| is_bracketed(key) || holds_expression(member))
        }
        other => is_expression(other),
    }
}

fn path(way: &[Way<'_>]) -> JsonPath {
    let segments = way.iter().map(|step| match *step {
        Way::Key(key) => Segment::from(key),
        Way::Index(index) => Segment::Index(index),
    });
    segments.collect()
}

/// How the values are to be read where a walk has come to.
#[derive(Clone, Copy, Default)]
struct WalkState<'a> {
    item: Option<&'a Json>,
    is_sketch: bool,
    is_preview: bool,
    is_alias: bool,
    /// The walk has left the resource that it began in.
    is_elsewhere: bool,
    /// It has passed `**`, so a path that leads nowhere is no result.
    is_search: bool,
}

impl WalkState<'_> {
    fn top(resource: &RuleResource<'_>) -> Self {
        WalkState {
            is_sketch: resource.is_sketch,
            is_preview: resource.is_preview,
            ..WalkState::default()
        }
    }
}

struct Walk<'a> {
    env: Env<'a>,
    way: Vec<Way<'a>>,
    found: Vec<Found<'a>>,
}

impl<'a> Walk<'a> {
    fn variable(&mut self, name: &str, steps: &'a [FieldStep], own: WalkState<'a>) {
        let env = self.env;
        let keys = || {
            let way = env.at.map_or(&[][..], |at| at.way).iter().rev();
            way.filter_map(|step| if let Way::Key(key) = step { Some(*key) } else { None })
        };
        match (name, env.at) {
            ("value", Some(at)) => self.value(at.value, steps, own),
            ("item", Some(at)) => self.value(at.item, steps, own),
            ("key", Some(_)) => self.made(keys().next().map(Json::from), steps, own),
            ("member", Some(_)) => {
                self.made(keys().find(|key| !same(key, "id")).map(Json::from), steps, own);
            }
            ("path", Some(at)) => self.made(Some(path(at.way).to_string().into()), steps, own),
            ("old", _) => match env.around.stored(&env.resource.id) {
                Some(old) => self.elsewhere(Some(&old), steps, own),
                None => self.value(None, steps, own),
            },
            ("other", _) => self.elsewhere(env.other, steps, own),
            _ => match env.facts.get(name) {
                Some(fact) => self.value(Some(fact), steps, WalkState::default()),
                None => self.give(Err(Undecided::Unknown), own),
            },
        }
    }

    /// Azure has a table of aliases. Most spell the path of their member, and only those are known.
    fn alias(&mut self, field: &'a Field, of_type: &str, own: WalkState<'a>) {
        let Env { resource, around, .. } = self.env;
        let own_type = id::resource_type(&resource.id);
        let keys = field.steps.iter().filter_map(|step| match step {
            FieldStep::Key(key) => Some(key.as_str()),
            _ => None,
        });
        let is_known = if same(of_type, &own_type) {
            self.value(Some(resource.body), &field.steps, own);
            self.found.iter().any(|found| !matches!(found.value, Ok(None)))
                || around.has_alias(resource, &keys.collect::<Vec<_>>())
        } else {
            self.value(None, &field.steps, own);
            !same(of_type, resource_type::namespace(&own_type))
        };
        if !is_known {
            self.found.clear();
            let cause = format!("the alias '{}' is not known", field.text());
            self.give(Err(Undecided::Unsupported(cause)), own);
        }
    }

    fn resource(
        &mut self,
        resource: &RuleResource<'a>,
        steps: &'a [FieldStep],
        place: WalkState<'a>,
    ) {
        if let [FieldStep::Key(key), rest @ ..] = steps
            && let Some(name) = COMPUTED.into_iter().find(|name| same(name, key))
            && let Some(computed) = resource.computed(name, self.env.around)
        {
            let is_written = name == "name" || name == "apiVersion" || name == "type";
            let way = Some(Way::Key(name)).filter(|_| is_written);
            return self.enter(way, place, |walk| match computed {
                Ok(value) => walk.made(value, rest, WalkState { is_sketch: false, ..place }),
                Err(undecided) => walk.give(Err(undecided), place),
            });
        }
        self.value(Some(resource.body), steps, place);
    }

    /// Goes on in another resource. One that is not known has no known values.
    fn elsewhere(
        &mut self,
        resource: Option<&RuleResource<'a>>,
        steps: &'a [FieldStep],
        from: WalkState<'a>,
    ) {
        let Some(resource) = resource else { return self.give(Err(Undecided::Unknown), from) };
        let place = WalkState { item: from.item, is_elsewhere: true, ..WalkState::top(resource) };
        self.resource(resource, steps, place);
    }

    /// Goes on from a value that stands in no body.
    fn made(&mut self, value: Option<Json>, steps: &'a [FieldStep], place: WalkState<'a>) {
        match (steps, value) {
            ([], value) => self.give(Ok(value.map(Cow::Owned)), place),
            ([FieldStep::Follow, rest @ ..], value) => self.follow(value.as_ref(), rest, place),
            _ => self.value(None, steps, place),
        }
    }

    fn follow(&mut self, id: Option<&Json>, steps: &'a [FieldStep], place: WalkState<'a>) {
        let around = self.env.around;
        let target = id.and_then(Json::as_str).and_then(|id| around.follow(id));
        self.elsewhere(target.as_ref(), steps, place);
    }

    fn value(&mut self, value: Option<&'a Json>, steps: &'a [FieldStep], place: WalkState<'a>) {
        let value = value.filter(|value| !value.is_null());
        if value.is_none() && place.is_search {
            return;
        }
        if value.is_none() && place.is_sketch {
            return self.give(Err(Undecided::Unknown), place);
        }
        let Some((step, rest)) = steps.split_first() else {
            return self.give(Ok(value.map(Cow::Borrowed)), place);
        };
        if place.is_preview && value.is_some_and(is_expression) {
            return self.give(Err(Undecided::Unknown), place);
        }
        match step {
            FieldStep::Key(key) => self.member(value, key, rest, place),
            FieldStep::Index(index) => {
                self.element(*index, value.and_then(|value| value.get(index)), rest, place);
            }
            FieldStep::EachElement => self.elements(value, rest, place),
            FieldStep::EachMember => self.members(value, rest, place),
            FieldStep::AnyDepth => {
                let place = WalkState { is_search: true, ..place };
                self.value(value, rest, place);
                self.elements(value, steps, place);
                self.members(value, steps, place);
            }
            FieldStep::Follow => self.follow(value, rest, place),
        }
    }

    fn member(
        &mut self,
        value: Option<&'a Json>,
        key: &'a str,
        rest: &'a [FieldStep],
        place: WalkState<'a>,
    ) {
        let own = value.and_then(Json::as_object).and_then(|object| entry(object, key));
        let inner = value.filter(|_| place.is_alias).and_then(|it| member(it, "properties"));
        let has_key = |inner: &&Json| {
            member(inner, key).is_some()
                || own.is_none() && place.is_preview && is_expression(inner)
        };
        if let Some(inner) = inner.filter(has_key) {
            return self.enter(Some(Way::Key("properties")), place, |walk| match inner {
                Json::Object(_) => walk.member(Some(inner), key, rest, place),
                _ => walk.give(Err(Undecided::Unknown), place),
            });
        }
        let may_be_there = || {
            let mut keys = value.and_then(Json::as_object).into_iter().flat_map(|it| it.keys());
            place.is_preview && keys.any(|key| is_bracketed(key))
        };
        if own.is_none() && may_be_there() {
            return self.give(Err(Undecided::Unknown), place);
        }
        let way = Way::Key(own.map_or(key, |(key, _)| key));
        self.enter(Some(way), place, |walk| walk.value(own.map(|(_, it)| it), rest, place));
    }

    fn members(&mut self, value: Option<&'a Json>, rest: &'a [FieldStep], place: WalkState<'a>) {
        for (key, member) in value.and_then(Json::as_object).into_iter().flatten() {
            self.enter(Some(Way::Key(key)), place, |walk| walk.value(Some(member), rest, place));
        }
    }

    fn elements(&mut self, value: Option<&'a Json>, rest: &'a [FieldStep], place: WalkState<'a>) {
        for (index, element) in value.and_then(Json::as_array).into_iter().flatten().enumerate() {
            self.element(index, Some(element), rest, place);
        }
    }

    fn element(
        &mut self,
        index: usize,
        element: Option<&'a Json>,
        rest: &'a [FieldStep],
        at: WalkState<'a>,
    ) {
        let place = WalkState { item: element.filter(|it| it.is_object()).or(at.item), ..at };
        self.enter(Some(Way::Index(index)), place, |walk| walk.value(element, rest, place));
    }

    fn enter(&mut self, way: Option<Way<'a>>, place: WalkState<'a>, inner: impl FnOnce(&mut Self)) {
        let depth = self.way.len();
        self.way.extend(way.filter(|_| !place.is_elsewhere));
        inner(self);
        self.way.truncate(depth);
    }

    fn give(&mut self, value: Result<Option<Cow<'a, Json>>, Undecided>, place: WalkState<'a>) {
        let WalkState { item, is_preview, .. } = place;
        self.found.push(Found { value, way: self.way.clone(), item, is_preview });
    }
}
