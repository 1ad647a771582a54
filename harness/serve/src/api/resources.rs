//! One resource or group by its id: read, write, patch, delete, tag and act on it.

use armrepro_arm::name::{member, same};
use armrepro_arm::{DEFAULT_LOCATION, DEFAULT_SCOPE, Method, Phase, Request, Scope, id};
use armrepro_engine::{DirectCall, Document};
use serde_json::{Map, Value as Json, json};

use super::Api;
use super::deployments::refusal;
use super::polling::operation_results;
use crate::message::{Incoming, Reply, RouteResult};
use crate::work::ClientWork;

impl Api {
    pub(super) fn resource(&mut self, incoming: &Incoming, id: &str) -> RouteResult {
        let group = id.parse().ok().filter(|scope: &Scope| scope.resource_group().is_some());
        match &*incoming.method {
            "GET" => self.read(incoming, id).map(Reply::ok),
            "HEAD" => self.read(incoming, id).map(|_| Reply::empty(204)),
            "PUT" => {
                self.make_room_for(incoming, id)?;
                // Providers differ on a new resource, but every client takes 200.
                let is_new_group = group.is_some() && self.emulator.look_up(id).is_none();
                let written =
                    self.send(incoming, Method::Put, id, Some(object(incoming)?.into()))?;
                Ok(Reply { status: if is_new_group { 201 } else { 200 }, ..written })
            }
            "PATCH" => self.patch(incoming, id, &object(incoming)?),
            "DELETE" => {
                let deleted = Reply::empty(self.send(incoming, Method::Delete, id, None)?.status);
                Ok(match group {
                    Some(group) => self.defer(incoming, &operation_results(&group), deleted),
                    None => deleted,
                })
            }
            _ => Err(incoming.not_served()),
        }
    }

    pub(super) fn action(&mut self, incoming: &Incoming, path: &str) -> RouteResult {
        if id::split(path).is_some_and(|(_, short)| id::segments(short).count() < 4) {
            return self.scripted(incoming, path);
        }
        self.send(incoming, Method::Post, path, optional_body(incoming)?)
    }

    pub(super) fn tags(&mut self, incoming: &Incoming, owner: &str) -> RouteResult {
        let mut tags = self.read(incoming, owner)?["tags"].as_object().cloned().unwrap_or_default();
        let body = optional_body(incoming)?.unwrap_or_default();
        let given = body["properties"]["tags"].as_object().cloned().unwrap_or_default();
        match (&*incoming.method, &*body["operation"].as_str().unwrap_or_default().to_lowercase()) {
            ("GET", _) => {}
            ("PUT" | "DELETE", _) | ("PATCH", "replace") => tags = given,
            ("PATCH", "merge") => tags.extend(given),
            ("PATCH", "delete") => {
                tags.retain(|name, _| !given.keys().any(|gone| same(gone, name)))
            }
            _ => return Err(incoming.not_served()),
        }
        if incoming.method != "GET" {
            // The request's API version is that of the tags, and not of the resource.
            let patch = Incoming { target: String::new(), ..incoming.clone() };
            self.patch(&patch, owner, &Map::from_iter([("tags".into(), tags.clone().into())]))?;
        }
        let id = format!("{owner}/providers/Microsoft.Resources/tags/default");
        Ok(Reply::ok(
            json!({"id": id, "name": "default", "type": "Microsoft.Resources/tags", "properties": {"tags": tags}}),
        ))
    }

    /// A name is free unless this cloud has it. Whether it is well formed shows when it is written.
    pub(super) fn name_availability(&mut self, incoming: &Incoming, path: &str) -> RouteResult {
        if let Ok(reply) = self.scripted(incoming, path) {
            return Ok(reply);
        }
        let asked = Json::from(object(incoming)?);
        let text = |key| member(&asked, key).and_then(Json::as_str).unwrap_or_default();
        let is_it = |(id, _): (&str, _)| {
            same(id::name(id), text("name")) && same(&id::resource_type(id), text("type"))
        };
        Ok(Reply::ok(if self.emulator.cloud().resources_under(self.emulator.now, "").any(is_it) {
            let message =
                format!("The name '{}' is already taken. (armrepro's wording)", text("name"));
            json!({"nameAvailable": false, "reason": "AlreadyExists", "message": message})
        } else {
            json!({"nameAvailable": true})
        }))
    }

    /// What the cloud knows of `path`, which names no resource. Only a fact or a mock's reply can answer that.
    pub(super) fn scripted(&mut self, incoming: &Incoming, path: &str) -> RouteResult {
        let (method, body) = match &*incoming.method {
            "GET" => (Method::Get, None),
            "POST" => (Method::Post, optional_body(incoming).unwrap_or_default()),
            _ => return Err(incoming.not_served()),
        };
        let reply = self.emulator.cloud().scripted(self.emulator.now, method, path, body.as_ref());
        reply.map(Reply::from).ok_or_else(|| incoming.not_served())
    }

    /// The body of a `GET` of `path`, or the refusal.
    pub(super) fn read(&self, incoming: &Incoming, path: &str) -> RouteResult<Json> {
        let (phase, method, api_version) = (Phase::Run, Method::Get, incoming.api_version());
        let response = self.emulator.ask(&Request::Provider {
            phase,
            method,
            path: path.into(),
            api_version,
            body: None,
        })?;
        if response.status < 300 { Ok(response.body) } else { Err(response.into()) }
    }

    /// Refuses a scope that is a group which does not exist.
    pub(super) fn check_group(&self, incoming: &Incoming, scope: &Scope) -> RouteResult<()> {
        let id = scope.to_string();
        if scope.resource_group().is_none()
            || self.emulator.cloud().resources_under(self.emulator.now, &id).next().is_some()
        {
            return Ok(());
        }
        self.read(incoming, &id).map(drop)
    }

    /// Lets a client make the default group anew, in any location, as long as nothing has used it.
    fn make_room_for(&mut self, incoming: &Incoming, id: &str) -> RouteResult<()> {
        if !same(id, DEFAULT_SCOPE) || std::mem::replace(&mut self.has_made_default_group, true) {
            return Ok(());
        }
        let is_empty =
            self.emulator.cloud().resources_under(self.emulator.now, id).next().is_none();
        let is_as_given =
            |group: Json| group["location"] == DEFAULT_LOCATION && group.get("tags").is_none();
        if is_empty
            && self.emulator.cloud().history(id).is_empty()
            && self.emulator.look_up(id).is_some_and(is_as_given)
        {
            self.send(incoming, Method::Delete, id, None)?;
        }
        Ok(())
    }

    fn patch(&mut self, incoming: &Incoming, id: &str, changes: &Map<String, Json>) -> RouteResult {
        let shown = self.read(incoming, id)?;
        let body = self.emulator.cloud().patched(id, &shown, changes);
        self.send(incoming, Method::Put, id, Some(body))
    }

    /// Makes a call as a step of a case would, and answers once its operation has ended.
    fn send(
        &mut self,
        incoming: &Incoming,
        method: Method,
        path: &str,
        body: Option<Json>,
    ) -> RouteResult {
        let call =
            DirectCall { method, path: path.into(), api_version: incoming.api_version(), body };
        let (_, mut outcome) = self.emulator.run(ClientWork::call(call))?;
        if let Some(error) = &outcome.error {
            return Err(
                match (
                    outcome.calls.first().filter(|first| first.status >= 400),
                    &error.details[..],
                ) {
                    (Some(first), _) => {
                        Reply::new(first.status, first.response.clone().unwrap_or_default())
                    }
                    (None, [cause]) => Reply::of_error(400, cause),
                    (None, _) => refusal(&outcome),
                },
            );
        }
        let was_absent =
            matches!(&outcome.calls[..], [only] if only.status == 204 || only.status == 404);
        let body = outcome.calls.pop().and_then(|last| last.response).unwrap_or_default();
        Ok(if was_absent { Reply::empty(204) } else { Reply::ok(body) })
    }
}

fn optional_body(incoming: &Incoming) -> RouteResult<Option<Json>> {
    let text = Some(incoming.text()?).filter(|text| !text.trim().is_empty());
    text.map(|text| Document::parse("", text).map(|it| it.to_json()).map_err(Reply::unreadable))
        .transpose()
}

fn object(incoming: &Incoming) -> RouteResult<Map<String, Json>> {
    match optional_body(incoming)? {
        Some(Json::Object(members)) => Ok(members),
        _ => Err(Reply::unreadable("the body must be an object")),
    }
}
