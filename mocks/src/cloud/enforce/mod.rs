//! Holds every call to the rules: ARM's own first, then the mocks files' and the provider's.

mod deletion;
mod footprint;
mod keys;
mod mechanisms;
mod plan;
mod preview;
mod ruling;
mod view;

use std::collections::HashSet;

use armrepro_arm::name::{fold, spelling};
use armrepro_arm::{Fault, JsonPath, Response, Time};
pub use footprint::{Footprint, Occupancy};
use mechanisms::Examined;
pub(super) use plan::Enforcement;
use ruling::Ruling;
use serde_json::{Value as Json, json};
use view::View;

use super::Cloud;
use crate::condition::{Env, RuleResource};
use crate::format::RulePhase;

impl Cloud {
    fn has_any_rule(&self) -> bool {
        !self.enforcement.book.is_empty(self.has_rules)
    }

    /// What the rules make of a `PUT`.
    pub(super) fn rule_on_write(
        &self,
        now: Time,
        id: &str,
        api_version: &str,
        body: &Json,
    ) -> Result<Ruling, Fault> {
        let mut ruling = Ruling::default();
        if !self.has_any_rule() {
            return Ok(ruling);
        }
        let resource = RuleResource { api_version, ..RuleResource::new(id, body) };
        let view = View { written: Some(&resource), ..View::new(self, now) };
        let phases = [RulePhase::Preflight, RulePhase::Write];
        ruling.examine(&view, Examined::new(resource.clone()), &phases, id)?;
        let Some(old) = self.store.get(id).filter(|_| self.has_rules) else { return Ok(ruling) };
        for array in
            self.rules_for(id).inline.iter().filter(|it| !it.is_kept(id, body, api_version))
        {
            let listed = array.path.find(body).pop();
            let facts = json!({"removal": if listed.is_some() { "replaced" } else { "omitted" }});
            let path = listed.map_or_else(|| JsonPath::of(["properties"]), |(path, _)| path);
            let staying = array.children(id, body).into_iter().map(|child| fold(&child.id));
            let staying: HashSet<_> = staying.collect();
            for child in array.children(&old.id, &old.shown) {
                if !staying.contains(&fold(&child.id)) {
                    let resource = RuleResource::new(child.id, child.body);
                    let subject = Examined { resource, path: path.clone(), facts: facts.clone() };
                    ruling.examine_removal(&view, subject, id)?;
                }
            }
        }
        Ok(ruling)
    }

    /// The refusal of an action on the resource `id`, or of fetching a secret from it.
    pub(super) fn refuse_use(
        &self,
        now: Time,
        id: &str,
        phase: RulePhase,
    ) -> Result<Option<Response>, Fault> {
        let (view, mut ruling) = (View::new(self, now), Ruling::default());
        if self.has_any_rule() {
            let unknown = || RuleResource { is_sketch: true, ..RuleResource::new(id, &Json::Null) };
            let resource = view.existing(id).unwrap_or_else(unknown);
            ruling.examine(&view, Examined::new(resource), &[phase], id)?;
        }
        Ok(ruling.refusal().map(|refusal| Response { blame: None, ..refusal }))
    }

    /// Keeps others out, until `ends`, of all that this write occupies.
    pub(super) fn occupy(&mut self, ends: Time, id: &str, api_version: &str, body: &Json) {
        for Occupancy { rule, resource, holds, .. } in self.occupancies(id, api_version, body) {
            if holds {
                let end = self.enforcement.held.entry((rule, fold(&resource))).or_default();
                *end = ends.max(*end);
            }
        }
    }

    /// The body with the values that it leaves out and that cannot change, if there are any.
    pub(super) fn with_immutables(&self, now: Time, id: &str, body: &Json) -> Option<Json> {
        let view = View::new(self, now);
        let old = self.store.get(id).filter(|_| self.has_rules).map(|old| view.resource(old))?;
        let mut whole = None;
        for (check, _) in self.rules_for(id).checks.iter().filter(|(_, array)| array.is_none()) {
            let is_fixed = check.rule.is_immutable() && check.rule.condition.is_none();
            let fields = check.rule.path.0.iter().filter(|_| is_fixed);
            for found in fields.flat_map(|field| field.find(Env::new(&view, &old))) {
                let path = found.path();
                let keys: Option<Vec<&str>> = path.iter().map(|step| step.as_key()).collect();
                if let Some((keys, value)) = keys.zip(found.as_sent()) {
                    fill_in(whole.get_or_insert_with(|| body.clone()), &keys, value);
                }
            }
        }
        whole
    }
}

/// Sets the member at the end of `keys` if it is absent or null, with the objects on the way.
fn fill_in(json: &mut Json, keys: &[&str], value: &Json) {
    if json.is_null() {
        *json = if keys.is_empty() { value.clone() } else { json!({}) };
    }
    if let Some(((key, rest), members)) = keys.split_first().zip(json.as_object_mut()) {
        fill_in(members.entry(spelling(members, key)).or_insert(Json::Null), rest, value);
    }
}
