//! Calls to resource providers: reads, actions, writes and deletions.

use std::borrow::Cow;

use armrepro_arm::name::{fold, member};
use armrepro_arm::{Absent, Fault, Method, Phase, Response, Time, id};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::records::is_deployment;
use super::script::Sent;
use super::stand_ins::BodySource;
use super::store::StoredResource;
use crate::answer::{ok, refusal};
use crate::format::RulePhase;
use crate::merge::{Object, merge};
use crate::pattern::wildcard_match;

impl Cloud {
    pub(super) fn provider(
        &mut self,
        now: Time,
        sent: &Sent<'_>,
        version: &str,
    ) -> Result<Response, Fault> {
        if let Some(fact) = (sent.method == Method::Get).then(|| self.look_up(sent.path)).flatten()
        {
            return Ok(ok(fact));
        }
        if let Some(reply) = self.script.reply(now, sent) {
            return Ok(reply);
        }
        let refused = match sent.method {
            Method::Delete => self.refuse_delete(now, sent.path)?,
            Method::Post => self.refuse_use(now, id::split_last(sent.path).0, RulePhase::Action)?,
            _ => None,
        };
        if let Some(refused) = refused {
            return Ok(refused);
        }
        let response = match sent.method {
            Method::Get => self.poll(now, sent.path).unwrap_or_else(|| self.get(now, sent)),
            Method::Post => {
                self.purge(sent.path).unwrap_or_else(|| self.action(now, sent.path, version))
            }
            Method::Put => self.put(now, sent, version)?,
            Method::Delete if id::resource_group_id(sent.path) == Some(sent.path) => {
                self.delete_group(now, sent.path)?
            }
            Method::Delete => self.delete(now, sent.path)?,
            Method::Preview => return Err(Fault::Harness("only extensions have a preview".into())),
        };
        Ok(self.with_type_knowledge(sent, version, response))
    }

    /// Stores a resource that a mocks file says is there.
    pub(super) fn declare(&mut self, now: Time, id: &str, body: &Object) {
        let resource = self.declared(now, id, body);
        self.directory.principals.note_resource(&resource.id, &resource.shown, None);
        self.store.declare(resource);
        if self.has_rules {
            self.mirror_declared(id);
        }
    }

    /// Stores a resource whose write has taken effect at `now`.
    pub(super) fn commit(&mut self, now: Time, resource: StoredResource) {
        self.directory.principals.note_resource(&resource.id, &resource.shown, Some(now));
        let id = resource.id.clone();
        self.mirror_in_parent(&id, Some(&resource));
        self.recover(now, &id, resource.stated());
        self.store.insert(resource);
        if self.has_rules {
            self.follow_parent(&id);
        }
    }

    pub(super) fn remove_with_children(&mut self, id: &str) {
        let children: Vec<_> = self.store.under(id).map(|child| child.id.clone()).collect();
        for id in children.iter().map(String::as_str).chain([id]) {
            if let Some(gone) = self.store.remove(id) {
                self.directory.principals.forget_resource(id, &gone.shown);
            }
        }
        self.mirror_in_parent(id, None);
    }

    fn get(&self, now: Time, sent: &Sent<'_>) -> Response {
        let id = sent.path;
        let found = match sent.phase {
            Phase::Run => self.find(now, id).map(|found| found.shown.clone()),
            // Only what-if reads before a deployment runs. An implied resource has nothing to compare.
            Phase::Preflight => {
                self.find_written(now, id).map(|found| self.stand_ins.without_noise(&found))
            }
        };
        found.map_or_else(|| self.not_found(id), ok)
    }

    fn action(&self, now: Time, path: &str, version: &str) -> Response {
        let (id, action) = id::split_last(path);
        let resource = self.find(now, id);
        if resource.is_none() && self.store.deployment(id).is_none() {
            return self.not_found(id);
        }
        let scripted = self.script.actions.first(path).cloned();
        let derived = || self.derived_action(now, resource.as_ref()?, action, version);
        ok(scripted.or_else(derived).unwrap_or_else(|| json!({})))
    }

    fn put(&mut self, now: Time, sent: &Sent<'_>, version: &str) -> Result<Response, Fault> {
        let (id, body) = (sent.path, sent.body.unwrap_or(&Json::Null));
        let ruling = self.rule_on_write(now, id, version, body)?;
        let mut response = match ruling.refusal() {
            Some(refusal) if ruling.is_polled() => {
                return Ok(self.fail_later(now, id, version, refusal));
            }
            Some(refusal) => return Ok(refusal),
            None => self.write(now, id, version, body),
        };
        response.warnings.extend(ruling.warnings);
        Ok(response)
    }

    /// A write that no rule has refused.
    fn write(&mut self, now: Time, id: &str, version: &str, body: &Json) -> Response {
        let (whole, empty) = (self.with_immutables(now, id, body), Object::new());
        let resource =
            StoredResource::plain(id, whole.as_ref().unwrap_or(body).as_object().unwrap_or(&empty));
        if let Some(refused) =
            self.missing_parent(now, id).or_else(|| self.unreplicated(now, &resource))
        {
            return refused;
        }
        let mut resource = self.apply_stand_ins(now, resource, BodySource::Written);
        for fields in self.script.computed.all(id) {
            let views = [Some(&mut resource.shown), resource.stated.as_mut()].into_iter().flatten();
            views.filter_map(Json::as_object_mut).for_each(|view| merge(view, fields));
        }
        if self.has_rules {
            self.keep_omitted(&mut resource, version);
        }
        if let Some(write) = self.script.write(&self.defects, id) {
            self.occupy(now.after(write.seconds.0), id, version, body);
            return self.begin(now, resource, write, version);
        }
        let response = ok(resource.shown.clone());
        self.commit(now, resource);
        response
    }

    fn delete(&mut self, now: Time, id: &str) -> Result<Response, Fault> {
        let exists =
            self.store.get(id).is_some() || self.has_rules && self.inline_body(id).is_some();
        self.soft_delete(now, id)?;
        if self.stand_ins.of(id).is_empty() && !self.has_rules {
            self.store.remove(id);
        } else {
            self.remove_with_children(id);
        }
        Ok(Response::new(if exists { 200 } else { 204 }, json!({})))
    }

    /// Whether a resource is there: by itself, inside its parent, or unwritten as its stand-in says.
    pub(super) fn exists(&self, now: Time, id: &str) -> bool {
        self.store.get(id).is_some()
            || self.inline_body(id).is_some()
            || self.find(now, id).is_some()
    }

    /// A written resource, or one that its stand-in says is there unwritten.
    fn find(&self, now: Time, id: &str) -> Option<Cow<'_, StoredResource>> {
        self.find_written(now, id).or_else(|| {
            let name = fold(id::name(id));
            let mut implied = self.stand_ins.of(id).into_iter().flat_map(|it| &it.implied);
            let exists = implied.any(|pattern| wildcard_match(&fold(pattern), &name))
                && id::parent(id).is_none_or(|parent| self.find(now, parent).is_some());
            exists.then(|| self.unstored(now, id, &Object::new()))
        })
    }

    /// A resource that was written by itself, or inside its parent.
    fn find_written(&self, now: Time, id: &str) -> Option<Cow<'_, StoredResource>> {
        let inline = || Some(self.unstored(now, id, self.inline_body(id)?.as_object()?));
        self.store.get(id).map(Cow::Borrowed).or_else(inline)
    }

    fn unstored(&self, now: Time, id: &str, body: &Object) -> Cow<'_, StoredResource> {
        Cow::Owned(self.declared(now, id, body))
    }

    /// What a provider shows of a resource that is said to be there.
    pub(super) fn declared(&self, now: Time, id: &str, body: &Object) -> StoredResource {
        self.apply_stand_ins(now, StoredResource::plain(id, body), BodySource::Declared)
    }

    /// The refusal of a child whose outermost missing ancestor has a stand-in.
    ///
    /// Where the built-in rules are on, `parent-not-found` does this and more.
    fn missing_parent(&self, now: Time, id: &str) -> Option<Response> {
        if self.has_rules || self.enforcement.book.is_off("parent-not-found") {
            return None;
        }
        let checked = id::ancestors(id).filter(|id| !self.stand_ins.of(id).is_empty());
        let missing = checked.filter(|id| self.find(now, id).is_none()).last()?;
        let message = format!(
            "Can not perform requested operation on nested resource. Parent resource '{}' not found.",
            id::name(missing)
        );
        let absent = Some(Absent::Resource(missing.into()));
        Some(Response { absent, ..refusal(404, "ParentResourceNotFound", &message) })
    }

    /// The refusal of a write that names a principal which is too new to be found.
    fn unreplicated(&self, now: Time, resource: &StoredResource) -> Option<Response> {
        let stand_ins = self.stand_ins.of(&resource.id);
        let path = stand_ins.iter().find_map(|stand_in| stand_in.principal.as_ref())?;
        let principal = path.get(&resource.shown)?.as_str()?;
        // Azure's remedy for the delay: a principal that is declared a service principal is not looked up.
        let kind = member(&resource.shown["properties"], "principalType");
        let is_trusted = kind.and_then(Json::as_str) == Some("ServicePrincipal");
        if is_trusted || !self.directory.principals.is_replicating(now, principal) {
            return None;
        }
        let tenant = &self.deployer.tenant_id;
        let message = format!(
            "Principal {principal} does not exist in the directory {tenant}. Check that you have \
             the correct principal ID. If you are creating this principal and then immediately \
             assigning a role, this error might be related to a replication delay."
        );
        Some(refusal(400, "PrincipalNotFound", &message))
    }

    fn not_found(&self, id: &str) -> Response {
        if let Some(group) = self.missing_group(id) {
            let message = format!("Resource group '{}' could not be found.", id::name(group));
            return refusal(404, "ResourceGroupNotFound", &message);
        }
        if is_deployment(id) {
            let message = format!("Deployment '{}' could not be found.", id::name(id));
            return refusal(404, "DeploymentNotFound", &message);
        }
        let message = format!(
            "The Resource '{}' under resource group '{}' was not found. For more details please go to \
             https://aka.ms/ARMResourceNotFoundFix",
            id::split(id).map_or(id, |(_, short)| short),
            id::resource_group(id).unwrap_or_default(),
        );
        refusal(404, "ResourceNotFound", &message)
    }
}
