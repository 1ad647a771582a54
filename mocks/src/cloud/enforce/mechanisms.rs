//! The kinds of rule, each written once: what one check finds wrong with the resources of one call.

use std::collections::BTreeSet;

use armrepro_arm::name::{fold, member, same};
use armrepro_arm::{Fault, JsonPath, Segment, id, resource_type};
use serde_json::{Value as Json, json};

use super::keys::{HeldKey, Keying};
use super::view::View;
use crate::condition::{
    Env, Found, RuleResource, Truth, Undecided, is_expression, loosely_equal, text_of,
};
use crate::format::{Expect, Immutable, OnOr, Rule, Side};
use crate::rules::Check;

/// A resource that a call writes or removes, which may be an inline child of the one that it names.
pub(super) struct Examined<'a> {
    pub(super) resource: RuleResource<'a>,
    /// Where it stands in the call's body.
    pub(super) path: JsonPath,
    /// The variables that the call gives the rules, such as `$removal`.
    pub(super) facts: Json,
}

impl<'a> Examined<'a> {
    pub(super) fn new(resource: RuleResource<'a>) -> Examined<'a> {
        Examined { resource, path: JsonPath::default(), facts: Json::Null }
    }
}

/// What a check found wrong.
pub(super) struct Offence {
    /// Its place among the subjects.
    pub(super) subject: usize,
    /// The value at fault in the call's body.
    pub(super) path: JsonPath,
    /// The rule's error or, if it has none, its warning.
    pub(super) text: Json,
    /// The resource that would have had to exist.
    pub(super) absent: Option<String>,
}

/// What a mechanism found. The rule's `if` has the last word.
#[derive(Default)]
struct Suspicion<'a> {
    other: Option<RuleResource<'a>>,
    facts: Vec<(&'static str, Json)>,
    absent: Option<String>,
    additional_info: Option<Json>,
}

/// One check at work on the subjects of one call.
pub(super) struct Examination<'a> {
    view: &'a View<'a>,
    check: &'a Check,
    subjects: &'a [Examined<'a>],
    /// The resource that the call names. What lies beneath it is replaced or removed with it.
    target: &'a str,
    /// The keys of the subjects so far, each with its subject's place.
    keys: BTreeSet<(String, usize)>,
}

impl<'a> Examination<'a> {
    pub(super) fn new(
        view: &'a View<'a>,
        check: &'a Check,
        target: &'a str,
        subjects: &'a [Examined<'a>],
    ) -> Examination<'a> {
        Examination { view, check, subjects, target, keys: BTreeSet::new() }
    }

    /// The first offence.
    pub(super) fn run(mut self) -> Result<Option<Offence>, Fault> {
        let (rule, view) = (&self.check.rule, self.view);
        for (index, subject) in self.subjects.iter().enumerate() {
            if !self.concerns(&subject.resource) {
                continue;
            }
            let env = Env { facts: &subject.facts, ..Env::new(view, &subject.resource) };
            if rule.path.0.is_empty()
                && let Some(offence) = self.examine(index, env, None)?
            {
                return Ok(Some(offence));
            }
            for field in &rule.path.0 {
                let all = field.find(env);
                if self.wants_any() && all.iter().all(|found| found.as_sent().is_none()) {
                    return Ok(Some(self.offence(
                        index,
                        env,
                        JsonPath::default(),
                        Suspicion::default(),
                    )));
                }
                for found in &all {
                    if let Some(offence) = self.examine(index, found.within(env), Some(found))? {
                        return Ok(Some(offence));
                    }
                }
            }
        }
        Ok(None)
    }

    fn concerns(&self, resource: &RuleResource<'_>) -> bool {
        let Rule { min_api_version, only_on_create, .. } = &self.check.rule;
        let exists = || match self.view.cloud.is_version_1 {
            true => self.view.cloud.store.get(&resource.id).is_some(),
            false => self.view.existing(&resource.id).is_some(),
        };
        min_api_version.iter().all(|it| resource_type::is_at_least(resource.api_version, it))
            && !(*only_on_create == Some(true) && exists())
    }

    /// In version 1 of the format, `required` is content with one value for the whole path.
    fn wants_any(&self) -> bool {
        self.check.rule.required == Some(true)
            && self.view.cloud.is_version_1
            && self.check.info.is_none()
    }

    fn examine(
        &mut self,
        index: usize,
        env: Env<'_>,
        found: Option<&Found<'_>>,
    ) -> Result<Option<Offence>, Fault> {
        let (check, rule) = (self.check, &self.check.rule);
        for finding in self.findings(index, env, found)? {
            let mut facts = env.facts.clone();
            finding.facts.iter().for_each(|(name, fact)| facts[name] = fact.clone());
            let other = finding.other.clone();
            let env = Env { other: other.as_ref(), facts: &facts, ..env };
            if decided(check, rule.condition.as_ref().map_or(Ok(true), |it| it.holds(env)))? {
                let path = found.map_or_else(|| self.blamed(env), Found::path);
                return Ok(Some(self.offence(index, env, path, finding)));
            }
        }
        Ok(None)
    }

    fn findings(
        &mut self,
        index: usize,
        env: Env<'_>,
        found: Option<&Found<'_>>,
    ) -> Result<Vec<Suspicion<'a>>, Fault> {
        let (rule, view) = (&self.check.rule, self.view);
        let plain = |is_found: bool| Vec::from_iter(is_found.then(Suspicion::default));
        if let Some(found) = found {
            if rule.pattern.is_some() || rule.expect.is_some() || rule.required == Some(true) {
                return Ok(plain(decided(self.check, self.is_bad_value(found))?));
            }
            if !matches!(found.value(), Ok(Some(_))) {
                return Ok(Vec::new());
            }
        }
        Ok(if let Some(found) = found.filter(|_| rule.is_immutable()) {
            let Some(before) = self.changed_from(env.resource, found) else {
                return Ok(Vec::new());
            };
            let mut all = if rule.in_use.is_some() { self.users(env) } else { plain(true) };
            all.iter_mut().for_each(|finding| finding.facts.push(("before", before.clone())));
            all
        } else if rule.in_use.is_some() {
            self.users(env)
        } else if let Some(field) = &rule.reference {
            // Most of the ids in a body are none of this check's business, and cost less to pass over.
            let is_wanted = rule.condition.as_ref().is_none_or(|it| it.holds(env) != Ok(false));
            let ids = if is_wanted { field.find(env) } else { Vec::new() };
            let mut ids = ids.iter().filter_map(|it| it.value().ok()??.as_str());
            let missing = ids.find(|id| view.lacks(id)).map(|id| Suspicion {
                facts: vec![("found", id.into())],
                absent: Some(id.into()),
                ..Suspicion::default()
            });
            Vec::from_iter(missing)
        } else if rule.unique.is_some() || rule.disjoint.is_some() {
            self.rivals(index, env)
        } else if let Some(field) = &rule.busy {
            let held = field.value(env).unwrap_or_default();
            let key = (self.check.name().to_owned(), fold(held.as_str().unwrap_or_default()));
            let is_held = view.cloud.enforcement.held.get(&key).is_some_and(|end| view.now < *end);
            plain(is_held && rule.only != Some(Side::Holds))
        } else if let Some(registry) = rule.registry {
            let objection = view.cloud.consult(registry, rule.phase(), env)?;
            Vec::from_iter(objection.map(|objection| Suspicion {
                other: None,
                facts: vec![("found", objection.found)],
                absent: objection.absent,
                additional_info: objection.additional_info,
            }))
        } else {
            plain(rule.soft_delete.is_none())
        })
    }

    fn is_bad_value(&self, found: &Found<'_>) -> Truth {
        let rule = &self.check.rule;
        // `expect` is for providers that take expression text at its face value.
        let is_unexpected = rule.expect.zip(found.as_sent()).is_some_and(|pair| match pair {
            (Expect::Object, value) => !value.is_object(),
            (Expect::Array, value) => !value.is_array(),
            (Expect::Literal, value) => is_expression(value),
        });
        if is_unexpected {
            return Ok(true);
        }
        match (found.value()?, &rule.pattern) {
            (None, _) => Ok(rule.required == Some(true) && !self.wants_any()),
            (Some(value), Some(pattern)) => pattern.is_match(&text_of(value)).map(|fits| !fits),
            (Some(_), None) => Ok(false),
        }
    }

    /// The value that the resource has at the place of `found`, if that differs.
    fn changed_from(&self, resource: &RuleResource<'_>, found: &Found<'_>) -> Option<Json> {
        let plain = Immutable::default();
        let how =
            if let Some(OnOr::Given(how)) = &self.check.rule.immutable { how } else { &plain };
        let (old, value) = (self.view.existing(&resource.id)?, found.whole().ok()??);
        let is_unknown =
            old.is_sketch || how.write_only && self.view.cloud.store.is_declared(&old.id);
        let before = counterpart(&found.path(), resource.body, old.body)
            .or(how.unset.as_ref().filter(|_| !is_unknown))?;
        (!agrees(value, before, how.exact)).then(|| before.clone())
    }

    /// The resources outside the call's target that hold the subject's id.
    fn users(&self, env: Env<'_>) -> Vec<Suspicion<'a>> {
        let is_exempt = |id: &str| id::is_within(id, self.target);
        let users = self.view.holders(self.check, &fold(&env.resource.id), is_exempt).into_iter();
        let finding = |(other, key): (_, HeldKey)| Suspicion {
            other: Some(other),
            facts: vec![("user", key.holder.into())],
            ..Suspicion::default()
        };
        users.map(finding).collect()
    }

    /// The resources that have the subject's key: those that exist, then its siblings in the call.
    fn rivals(&mut self, index: usize, env: Env<'_>) -> Vec<Suspicion<'a>> {
        let own = Keying::own(&self.check.rule);
        let Some(key) = own.key(env) else { return Vec::new() };
        let is_inline = !same(&env.resource.id, self.target);
        let is_exempt =
            |id: &str| same(id, self.target) || is_inline && id::is_within(id, self.target);
        let stored = self.view.holders(self.check, &key, is_exempt).into_iter().map(|it| it.0);
        let siblings = own.look_up(&self.keys, &key).into_iter().filter(|other| **other != index);
        let all = stored.chain(siblings.map(|other| self.subjects[*other].resource.clone()));
        let all =
            all.map(|other| Suspicion { other: Some(other), ..Suspicion::default() }).collect();
        if self.subjects.len() > 1 && self.check.rule.among.is_none() {
            self.keys.insert((key, index));
        }
        all
    }

    /// For a check with no `path`: the first field of the resource that it names.
    fn blamed(&self, env: Env<'_>) -> JsonPath {
        let rule = &self.check.rule;
        let key = rule.unique.iter().flatten().filter_map(|part| part.field());
        let asked = rule.condition.iter().flat_map(|condition| condition.fields());
        let fields = rule.reference.iter().chain(key).chain(asked).filter(|field| field.is_own());
        let mut paths = fields.flat_map(|field| field.find(env)).map(|found| found.path());
        paths.find(|path| !path.is_empty()).unwrap_or_default()
    }

    fn offence(
        &self,
        subject: usize,
        env: Env<'_>,
        path: JsonPath,
        finding: Suspicion<'_>,
    ) -> Offence {
        let rule = &self.check.rule;
        let error = rule.error.as_ref().map(|error| Json::Object(error.0.clone()));
        let mut text = self.view.fill(error.unwrap_or_else(|| json!(rule.warning)), env);
        if let Some(info) = finding.additional_info.filter(|_| text.is_object()) {
            text["additionalInfo"] = info;
        }
        let Examined { path: outer, facts, .. } = &self.subjects[subject];
        // What is removed stands nowhere in the body.
        let path = if facts["removal"].is_null() { outer.join(&path) } else { outer.clone() };
        Offence { subject, path, text, absent: finding.absent }
    }
}

/// A condition that is undecided refuses nothing. A user is told if a rule of their own cannot be evaluated.
pub(super) fn decided(check: &Check, truth: Truth) -> Result<bool, Fault> {
    match truth {
        Err(Undecided::Unsupported(cause)) if !check.is_builtin => {
            let name = check.name();
            Err(Fault::Unsupported(format!("the rule '{name}' cannot be evaluated: {cause}")))
        }
        truth => Ok(truth == Ok(true)),
    }
}

/// The value in `old` that stands where `path` leads in `new`. Array elements go by `lun` or `name`.
fn counterpart<'j>(path: &[Segment], new: &Json, old: &'j Json) -> Option<&'j Json> {
    let Some((step, rest)) = path.split_first() else {
        return Some(old).filter(|it| !it.is_null());
    };
    let new = step.get(new)?;
    let identity = ["lun", "name"].into_iter().find_map(|key| Some((key, member(new, key)?)));
    let old = match (old, identity) {
        (Json::Array(items), Some((key, wanted))) => {
            items.iter().find(|it| member(it, key).is_some_and(|it| loosely_equal(it, wanted)))?
        }
        _ => step.get(old)?,
    };
    counterpart(rest, new, old)
}

/// Whether `new` is `old`, apart from members that it leaves out. Azure adds some of its own.
fn agrees(new: &Json, old: &Json, is_exact: bool) -> bool {
    match (new, old) {
        (Json::Object(members), Json::Object(_)) => members.iter().all(|(key, new)| {
            new.is_null() || member(old, key).is_some_and(|old| agrees(new, old, is_exact))
        }),
        (Json::Array(new), Json::Array(old)) => {
            new.len() == old.len()
                && new.iter().zip(old).all(|(new, old)| agrees(new, old, is_exact))
        }
        (Json::String(new), Json::String(old)) if is_exact => new == old,
        _ => loosely_equal(new, old),
    }
}
