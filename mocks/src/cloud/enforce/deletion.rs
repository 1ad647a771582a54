//! The rules on a deletion, and what soft deletion leaves behind.

use armrepro_arm::{Fault, Response, Time, id};
use serde_json::{Value as Json, json};

use super::keys::PURGE_DATE;
use super::mechanisms::{Examined, decided};
use super::ruling::Ruling;
use super::view::View;
use crate::cloud::Cloud;
use crate::cloud::store::StoredResource;
use crate::condition::{Env, RuleResource, text_of};
use crate::format::RulePhase;

const DAY: f64 = 86_400.0;

impl Ruling {
    /// Applies the provider's checks to a child that a write of its parent, `target`, would remove.
    pub(super) fn examine_removal(
        &mut self,
        view: &View<'_>,
        child: Examined<'_>,
        target: &str,
    ) -> Result<(), Fault> {
        let rules = view.cloud.rules_for(&child.resource.id);
        let mut checks = rules.checks.iter().filter(|(check, array)| {
            array.is_none() && check.rule.phase() == RulePhase::Delete && !check.is_front_door()
        });
        checks.try_for_each(|(check, _)| {
            self.apply(view, check, target, std::slice::from_ref(&child))
        })
    }
}

impl Cloud {
    /// The refusal of a `DELETE`, which also removes all that lies beneath the resource.
    pub(in crate::cloud) fn refuse_delete(
        &self,
        now: Time,
        id: &str,
    ) -> Result<Option<Response>, Fault> {
        let (view, mut ruling) = (View::new(self, now), Ruling::default());
        let Some(own) = view.existing(id).filter(|_| self.has_any_rule()) else { return Ok(None) };
        let facts = json!({"removal": "deleted"});
        let subject = |resource| Examined { facts: facts.clone(), ..Examined::new(resource) };
        ruling.examine(&view, subject(own), &[RulePhase::Delete], id)?;
        // What lies in a group is deleted by calls of its own.
        for beneath in self.store.under(id).filter(|_| id::split(id).is_some()) {
            ruling.examine(&view, subject(view.resource(beneath)), &[RulePhase::Delete], id)?;
        }
        Ok(ruling.refusal().map(|refusal| Response { blame: None, ..refusal }))
    }

    /// Keeps what is left of the resource `id`, and of those beneath it, which are about to go.
    pub(in crate::cloud) fn soft_delete(&mut self, now: Time, id: &str) -> Result<(), Fault> {
        let view = View::new(self, now);
        let mut remains = Vec::new();
        for stored in self.store.get(id).into_iter().chain(self.store.under(id)) {
            // What a mocks file does not say of the resource is as Azure has it by default.
            let resource = RuleResource::new(&*stored.id, stored.stated());
            let env = Env::new(&view, &resource);
            for (check, _) in &self.rules_for(&stored.id).checks {
                let Some(kept) = &check.rule.soft_delete else { continue };
                if !decided(
                    check,
                    check.rule.condition.as_ref().map_or(Ok(true), |it| it.holds(env)),
                )? {
                    continue;
                }
                let days = kept.days.value(env).ok().and_then(|days| text_of(&days).parse().ok());
                let end = now.after(days.unwrap_or(0.0) * DAY);
                let mut body = stored.stated().as_object().cloned().unwrap_or_default();
                let properties = json!({
                    "resourceId": stored.id,
                    "deletionDate": now.timestamp().to_string(),
                    PURGE_DATE: end.timestamp().to_string(),
                });
                crate::merge::merge(
                    &mut body,
                    &[("properties".to_owned(), properties)].into_iter().collect(),
                );
                let kept_id = text_of(&view.fill(json!(kept.id), env)).into_owned();
                remains.push(StoredResource::plain(&kept_id, &body));
                let children =
                    self.store.under(&stored.id).filter(|it| id::parent(&it.id).is_some());
                remains.extend(children.filter_map(|child| moved(child, &stored.id, &kept_id)));
            }
        }
        remains.into_iter().for_each(|it| self.store.insert(it));
        Ok(())
    }

    /// Forgets the soft-deleted self of a resource that has been written. If that was still within
    /// its time, the write has recovered it, and its children come back.
    pub(in crate::cloud) fn recover(&mut self, now: Time, id: &str, body: &Json) {
        for (check, _) in &self.rules_for(id).checks {
            let Some(kept) = &check.rule.soft_delete else { continue };
            let view = View::new(self, now);
            let kept_id = view.fill(json!(kept.id), Env::new(&view, &RuleResource::new(id, body)));
            let kept_id = text_of(&kept_id);
            let Some(remains) = view.existing(&kept_id) else { continue };
            let children = self.store.under(&kept_id).filter(|_| !view.is_purged(&remains));
            let children: Vec<_> =
                children.filter_map(|child| moved(child, &kept_id, id)).collect();
            self.remove_with_children(&kept_id);
            for child in children {
                let body = child.shown.as_object().cloned().unwrap_or_default();
                self.store.insert(self.declared(now, &child.id, &body));
            }
        }
    }

    /// Answers `<soft-deleted resource>/purge`, if `path` is that.
    pub(in crate::cloud) fn purge(&mut self, path: &str) -> Option<Response> {
        let (id, action) = id::split_last(path);
        let is_purge = self.has_rules && action.eq_ignore_ascii_case("purge");
        let is_kept =
            is_purge && id::resource_group_id(id).is_none() && self.store.get(id).is_some();
        is_kept.then(|| {
            self.remove_with_children(id);
            Response::new(200, json!({}))
        })
    }
}

/// What was written of a `child` of the resource `from`, as a child of `to`.
fn moved(child: &StoredResource, from: &str, to: &str) -> Option<StoredResource> {
    Some(StoredResource::plain(
        &format!("{to}{}", child.id.get(from.len()..)?),
        child.stated().as_object()?,
    ))
}
