//! What the catalogue of types adds to a provider's answers.
//!
//! Its fields are never stored. They depend on the API version, so each answer gets those of its own call.

use armrepro_arm::name::{entry, same};
use armrepro_arm::{DEFAULT_LOCATION, Method, PathPattern, Phase, Response, Time, id};
use serde_json::Value as Json;

use super::Cloud;
use super::registrations::{ROLE_DEFINITIONS, describe_role};
use super::script::Sent;
use super::store::StoredResource;
use crate::answer::ok;
use crate::catalogue::{self, FieldOwner, SentResource, fields, roles};

impl Cloud {
    /// Completes the `response` that the cloud itself, and no scripted reply, gave to `sent`.
    pub(super) fn with_type_knowledge(
        &self,
        sent: &Sent<'_>,
        version: &str,
        mut response: Response,
    ) -> Response {
        let is_read = sent.method == Method::Get;
        if is_read
            && self.has_catalogue
            && self.store.get(sent.path).is_none()
            && let Some(listing) = self.default_listing(sent.path)
        {
            return ok(listing);
        }
        let is_found = matches!(response.status, 200 | 201) && response.body["id"].is_string();
        if is_read && is_found && sent.phase == Phase::Preflight {
            self.add_noise(sent.path, &mut response);
        } else if self.has_catalogue && is_found && (is_read || sent.method == Method::Put) {
            self.complete(version, &mut response.body);
        }
        // A module that meets an active deployment is sent with no version.
        let is_checked = self.has_catalogue && sent.method == Method::Put && !version.is_empty();
        if let Some(json) = sent.body.filter(|_| is_checked) {
            let (resource_type, name) = (&id::resource_type(sent.path), id::name(sent.path));
            response.warnings.extend(catalogue::body_warnings(&SentResource {
                resource_type,
                version,
                name,
                json,
                item: 0,
            }));
        }
        response
    }

    pub(super) fn with_preflight_warnings(
        &self,
        scope: &str,
        resource_type: &str,
        resources: &[Json],
        mut response: Response,
    ) -> Response {
        for (item, json) in resources.iter().enumerate().filter(|_| self.has_catalogue) {
            let text = |key: &str| json[key].as_str().unwrap_or_default();
            // An extension resource may spell its owner into its type, and only its id takes the two apart.
            let id = id::compose(scope, resource_type, text("name"));
            let (resource_type, name) = (&id::resource_type(&id), id::name(&id));
            let body =
                SentResource { resource_type, version: text("apiVersion"), name, json, item };
            response.warnings.extend(catalogue::body_warnings(&body));
        }
        response
    }

    /// The answer to an action that no mocks file scripts: a stand-in's, or else the catalogue's.
    pub(super) fn derived_action(
        &self,
        now: Time,
        resource: &StoredResource,
        action: &str,
        version: &str,
    ) -> Option<Json> {
        let own = self.stand_in_action(now, resource, action);
        let described = || {
            let known =
                catalogue::find(&id::resource_type(&resource.id)).filter(|_| self.has_catalogue)?;
            let shape = known.action(version, action)?;
            let (id, location) = (&resource.id, &self.location(&resource.id, &resource.shown));
            Some(fields::answer(
                FieldOwner { id, location, tenant: &self.deployer.tenant_id },
                action,
                shape,
            ))
        };
        let Some(Json::Object(mut own)) = own else { return own.or_else(described) };
        // A stand-in knows one form of the answer. An API version with quite another gets that too.
        if let Some(Json::Object(other)) = described()
            && other.keys().all(|key| entry(&own, key).is_none())
        {
            own.extend(other);
        }
        Some(own.into())
    }

    fn complete(&self, version: &str, resource: &mut Json) {
        let id = &resource["id"].as_str().unwrap_or_default().to_owned();
        let Some(known) = catalogue::find(&id::resource_type(id)) else { return };
        let definition = known.nearest(version);
        if same(known.name(), ROLE_DEFINITIONS)
            && let Some((role, body)) = roles::find(id::name(id)).zip(resource.as_object_mut())
        {
            describe_role(role, body);
        }
        let stand_ins = self.stand_ins.of(id);
        // Whoever mocks a resource's fields knows better than the data what it shows.
        if self.script.computed.all(id).next().is_none() {
            let mut stated = stand_ins.iter().flat_map(|stand_in| stand_in.defaults.keys());
            let keeps_state = stated.any(|path| path.last_key() == Some("provisioningState"));
            fields::hide_unreadable(definition, resource, keeps_state);
        }
        let location = &self.location(id, resource);
        let decided = stand_ins
            .iter()
            .flat_map(|it| it.read_only.keys().chain(&it.write_only).chain(&it.absent));
        let decided: Vec<&PathPattern> = decided.map(|path| &**path).collect();
        fields::add_read_only(
            FieldOwner { id, location, tenant: &self.deployer.tenant_id },
            definition,
            &decided,
            resource,
        );
    }

    /// The short name of a resource's location, or else of its nearest ancestor's.
    fn location(&self, id: &str, resource: &Json) -> String {
        let above = id::ancestors(id).filter_map(|id| self.store.get(id)).map(|it| &it.shown);
        let location = [resource].into_iter().chain(above).find_map(|it| it["location"].as_str());
        location.unwrap_or(DEFAULT_LOCATION).to_lowercase().replace(' ', "")
    }
}
