//! What the jobs of a run wrote and used, by their own calls.
//!
//! It errs towards too much. A touch that does not matter costs a trial, and is never reported.

use std::collections::HashMap;

use armrepro_arm::name::{fold, member, same};
use armrepro_arm::{Absent, Method, id};
use armrepro_engine::{Call, CallKind, Job, JobId, JobKind};
use armrepro_mocks::{Cloud, Occupancy};
use serde_json::Value as Json;

/// Where an answer has the id by which others name a new principal.
const PRINCIPALS: [&str; 5] =
    ["/id", "/appId", "/identity/principalId", "/properties/principalId", "/properties/clientId"];
const CREDENTIALS: &str = "applications/federatedIdentityCredentials/";

/// Everything that a run wrote, in the order in which it was first met.
#[derive(Default)]
pub(super) struct Touches {
    pub(super) things: Vec<Thing>,
    /// The virtual seconds until a new principal can be found.
    pub(super) replication_delay: f64,
    /// For each kind, the indexes of its things by their folded names.
    names: [HashMap<String, usize>; 5],
}

pub(super) struct Thing {
    pub(super) kind: ThingKind,
    /// Its id, as the run spelt it.
    pub(super) name: String,
    /// The jobs that write it, in the order in which they ended. For a lock, those that hold it.
    pub(super) writers: Vec<JobId>,
    /// The jobs that read it, name it or lie beneath it. For a lock, those that need it free.
    pub(super) users: Vec<JobId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ThingKind {
    /// A resource, a resource group, a deployment or an extension's object.
    Resource,
    /// An object id or a client id in the directory.
    Principal,
    /// The children that a read of their parent shows.
    Children,
    /// The read-only locks and the policies that judge every write beneath a scope.
    Guards,
    /// A deployment's name, or a parent that takes one write at a time.
    Lock,
}

/// The call that a job is about: its write, or else its read. A module has none.
pub(super) fn own_call<'a>(job: &Job, calls: &'a [Call]) -> Option<&'a Call> {
    let mut own = job.calls.iter().map(|&call| &calls[call]);
    match job.kind {
        JobKind::Write => own.find(|call| call.method == Some(Method::Put)),
        JobKind::Read => own.next(),
        JobKind::Module | JobKind::Delete => None,
    }
}

/// The id of what a job works on. For an extension, only its call tells that.
pub(super) fn subject<'a>(job: &'a Job, calls: &'a [Call]) -> &'a str {
    match own_call(job, calls) {
        Some(call) if call.kind == CallKind::Extension => &call.path,
        _ if job.resource_id.is_empty() => &job.label,
        _ => &job.resource_id,
    }
}

/// The collection of an extension's object in which the mocks find no key, and so cannot tell from others.
pub(super) fn unkeyed_collection(call: &Call) -> Option<&str> {
    let resource_type = call.path.strip_suffix('/').filter(|_| call.kind == CallKind::Extension)?;
    Some(resource_type.split_once('/').map_or(resource_type, |(_, collection)| collection))
}

impl Touches {
    pub(super) fn new(jobs: &[Job], calls: &[Call], cloud: &Cloud) -> Touches {
        let mut touches =
            Touches { replication_delay: cloud.replication_delay(), ..Touches::default() };
        // Complete mode deletes only when all else has ended, and tries a failure again.
        let has_run = |&job: &JobId| jobs[job].ended.is_some() && jobs[job].kind != JobKind::Delete;
        let mut ran: Vec<JobId> = (0..jobs.len()).filter(has_run).collect();
        ran.sort_by_key(|&job| jobs[job].ended);
        let mut references = Vec::new();
        for &job in &ran {
            match (jobs[job].kind, own_call(&jobs[job], calls)) {
                (JobKind::Module, _) => {
                    touches.write(ThingKind::Resource, &jobs[job].resource_id, job);
                    let lock = touches.write(ThingKind::Lock, &jobs[job].resource_id, job);
                    lock.users.push(job);
                }
                (JobKind::Write, Some(call)) => {
                    let needed = touches.note_write(job, call, cloud);
                    references.extend(needed.into_iter().map(|id| (id, job)));
                }
                _ => {}
            }
        }
        for &job in &ran {
            touches.note_uses(job, &jobs[job], calls);
        }
        references.iter().for_each(|(id, job)| touches.note_name(id, *job));
        touches
    }

    /// Whether one job names a principal that another makes.
    pub(super) fn has_new_principal(&self) -> bool {
        self.things.iter().any(|it| it.kind == ThingKind::Principal && !it.users.is_empty())
    }

    /// It gives the ids that provider rules say the write needs, which its body may spell as bare names.
    fn note_write(&mut self, job: JobId, call: &Call, cloud: &Cloud) -> Vec<String> {
        let (path, body) = (&call.path, call.body.as_ref().unwrap_or(&Json::Null));
        if unkeyed_collection(call).is_some() {
            return Vec::new();
        }
        self.write(ThingKind::Resource, path, job);
        for pointer in PRINCIPALS {
            let given = call.response.as_ref().and_then(|it| it.pointer(pointer)?.as_str());
            if let Some(given) = given.filter(|it| is_guid(it) && body.pointer(pointer).is_none()) {
                self.write(ThingKind::Principal, given, job);
            }
        }
        if let Some(parent) = id::parent(path).filter(|_| cloud.shows_in_parent(path)) {
            self.write(ThingKind::Children, parent, job);
        }
        if let Some((owner, _)) = id::split(path).filter(|(_, short)| is_guard(short, body)) {
            self.write(ThingKind::Guards, owner, job);
        }
        let Some(version) = &call.api_version else { return Vec::new() };
        let footprint = cloud.footprint(path, version, body);
        for Occupancy { rule, resource, holds, needs } in footprint.occupies {
            let lock =
                self.thing(ThingKind::Lock, &resource, format!("{rule} {}", fold(&resource)));
            lock.writers.extend(holds.then_some(job));
            lock.users.extend(needs.then_some(job));
        }
        footprint.refers_to
    }

    fn note_uses(&mut self, id: JobId, job: &Job, calls: &[Call]) {
        let own = own_call(job, calls);
        let path = fold(own.map_or(&job.resource_id, |call| &call.path));
        let is_read = job.kind == JobKind::Read;
        for outer in outer_ids(&path) {
            self.note_use(ThingKind::Guards, outer, id);
            if is_read || outer.len() < path.len() {
                self.note_use(ThingKind::Resource, outer, id);
            }
        }
        match own {
            Some(call) if call.kind == CallKind::Extension && is_read => {
                self.note_use(ThingKind::Resource, &path, id);
            }
            Some(call) if call.method == Some(Method::Get) => {
                self.note_use(ThingKind::Children, &path, id);
            }
            _ => {}
        }
        if let Some(application) = own.and_then(|call| application_of(&call.path)) {
            self.note_use(ThingKind::Resource, &fold(&application), id);
        }
        if let Some(body) = own.and_then(|call| call.body.as_ref()) {
            self.note_names(body, id);
        }
        for call in job.calls.iter().map(|&call| &calls[call]) {
            if let Some(Absent::Resource(name) | Absent::Principal(name)) = &call.absent {
                self.note_name(name, id);
            }
            // As a module starts, it fetches its secrets, and providers look at its resources.
            if call.kind == CallKind::Secret {
                self.note_name(&call.path, id);
            } else if call.kind == CallKind::Preflight && call.status != 200 {
                call.resources.iter().flatten().for_each(|body| self.note_names(body, id));
            }
        }
    }

    fn note_names(&mut self, json: &Json, job: JobId) {
        match json {
            Json::String(text) => self.note_name(text, job),
            Json::Array(items) => items.iter().for_each(|item| self.note_names(item, job)),
            Json::Object(members) => {
                for (key, value) in members {
                    self.note_name(key, job);
                    self.note_names(value, job);
                }
            }
            _ => {}
        }
    }

    /// Takes `text` for the id of a resource or of a principal, if it has that form.
    fn note_name(&mut self, text: &str, job: JobId) {
        if text.starts_with('/') {
            outer_ids(&fold(text)).for_each(|id| self.note_use(ThingKind::Resource, id, job));
        } else if is_guid(text) {
            self.note_use(ThingKind::Principal, &fold(text), job);
        }
    }

    fn note_use(&mut self, kind: ThingKind, folded: &str, job: JobId) {
        if let Some(&index) = self.names[kind as usize].get(folded) {
            let Thing { writers, users, .. } = &mut self.things[index];
            if users.last() != Some(&job) && *writers != [job] {
                users.push(job);
            }
        }
    }

    fn write(&mut self, kind: ThingKind, name: &str, job: JobId) -> &mut Thing {
        let thing = self.thing(kind, name, fold(name));
        thing.writers.push(job);
        thing
    }

    fn thing(&mut self, kind: ThingKind, name: &str, key: String) -> &mut Thing {
        let index = *self.names[kind as usize].entry(key).or_insert(self.things.len());
        if index == self.things.len() {
            let (name, writers, users) = (name.into(), Vec::new(), Vec::new());
            self.things.push(Thing { kind, name, writers, users });
        }
        &mut self.things[index]
    }
}

/// The ids that `path` is or lies beneath: its subscription, its group, its parents and itself.
fn outer_ids(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    // An id has an even number of segments.
    ends.step_by(2).skip(1).filter(|_| path.starts_with('/')).map(|end| &path[..end])
}

fn is_guid(text: &str) -> bool {
    text.len() == 36 && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Whether the resource with this short id can make ARM refuse writes beneath its owner.
fn is_guard(short: &str, body: &Json) -> bool {
    let kind = id::split_last(short).0;
    let level = || member(member(body, "properties")?, "level")?.as_str();
    same(kind, "Microsoft.Authorization/policyAssignments")
        || same(kind, "Microsoft.Authorization/locks")
            && level().is_some_and(|level| same(level, "ReadOnly"))
}

/// The Graph id of the application that a federated credential lies beneath.
fn application_of(path: &str) -> Option<String> {
    let (graph, key) = path.split_once(CREDENTIALS)?;
    Some(format!("{graph}applications/{}", key.split_once('/')?.0))
}
