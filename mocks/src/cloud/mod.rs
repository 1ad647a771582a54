//! The router: one stand-in cloud, built from mocks files, that answers every kind of request.

mod delay;
mod enforce;
mod export;
mod front_door;
mod groups;
mod inline;
mod noise;
mod operations;
mod preflight;
mod provider;
mod queries;
mod records;
mod registrations;
mod replies;
mod script;
mod stacks;
mod stand_ins;
mod store;
mod type_knowledge;
mod vault;

use std::collections::BTreeMap;

use armrepro_arm::{
    DEFAULT_LOCATION, DEFAULT_SCOPE, DefectSet, Fault, Method, Phase, Request, Response, Scope,
    Time, World, id, resource_type,
};
use enforce::Enforcement;
pub use enforce::{Footprint, Occupancy};
use operations::Operations;
use script::{Script, Sent};
use serde_json::{Value as Json, json};
use stand_ins::StandIns;
use store::Store;

use crate::answer::ok;
use crate::builtin::GRAPH;
use crate::directory::{Directory, ExtensionCall};
use crate::format::{Deployer, Mocks, OnOr, RulePhase};
use crate::merge::{Object, patch};

/// A stand-in Azure and Microsoft Graph. It keeps what is written to it, from one run to the next.
#[derive(Debug)]
pub struct Cloud {
    scope: Scope,
    defects: DefectSet,
    script: Script,
    stand_ins: StandIns,
    store: Store,
    operations: Operations,
    directory: Directory,
    deployer: Deployer,
    enforcement: Enforcement,
    /// Whether the mocks are those of a version 1 case.
    is_version_1: bool,
    /// Whether the built-in provider rules are on. Plain providers have none.
    has_rules: bool,
    /// Whether the catalogue of types is on. Plain providers do not use it.
    has_catalogue: bool,
    /// Whether a stack was deployed here. Its deny settings hold even where the rules are off.
    has_run_stack: bool,
}

impl Cloud {
    /// A cloud with the named built-in stand-ins, and `files` over them, lowest first.
    ///
    /// Short ids lie in `scope`. Its resource group exists, as does the default one.
    pub fn new(builtins: &[&str], files: &[&Mocks], scope: &Scope, defects: &DefectSet) -> Cloud {
        let stand_ins = StandIns::new(builtins);
        let mut cloud = Cloud {
            scope: scope.clone(),
            defects: defects.clone(),
            script: Script::default(),
            store: Store::default(),
            operations: Operations::default(),
            directory: Directory::new(stand_ins.uses(GRAPH)),
            deployer: Deployer::default(),
            enforcement: Enforcement::new(defects),
            is_version_1: files.iter().any(|mocks| mocks.is_version_1),
            has_rules: stand_ins.has_builtins(),
            has_catalogue: stand_ins.has_builtins(),
            has_run_stack: false,
            stand_ins,
        };
        let now = Time::default();
        let group = Object::from_iter([("location".into(), DEFAULT_LOCATION.into())]);
        cloud.declare(now, DEFAULT_SCOPE, &group);
        if scope.resource_group().is_some() {
            cloud.declare(now, &scope.to_string(), &group);
        }
        // A file's stand-ins also serve the resources that lower files declare.
        files.iter().for_each(|mocks| cloud.add_rules(mocks));
        for mocks in files {
            for (id, body) in &mocks.resources {
                let id = id::expand(id, scope);
                match body {
                    Some(body) => cloud.declare(now, &id, body),
                    None => cloud.remove_with_children(&id),
                }
            }
            cloud.directory.declare(now, mocks);
        }
        cloud.relate_declared(now);
        cloud.note_undescribed_group(files);
        cloud
    }

    /// Lays a step's mocks over the cloud as it is at `now`. Their `use` is not read.
    pub fn overlay(&mut self, now: Time, mocks: &Mocks) {
        self.settle(now);
        self.script.clear_emptied(mocks);
        self.stand_ins.clear_emptied(mocks);
        self.add_rules(mocks);
        for (id, changes) in &mocks.resources {
            let id = id::expand(id, &self.scope);
            match (changes, self.store.get(&id).and_then(|old| old.stated().as_object())) {
                (None, _) => self.remove_with_children(&id),
                (Some(body), None) => self.declare(now, &id, body),
                (Some(changes), Some(old)) => {
                    let mut body = old.clone();
                    patch(&mut body, changes);
                    self.declare(now, &id, &body);
                }
            }
        }
        self.directory.overlay(now, mocks);
    }

    /// Every resource and resource group as a `GET` shows it, by id, in the order of the ids.
    ///
    /// A write that the engine waited for is included. The deployments that ran are not.
    pub fn resources(&self) -> serde_json::Map<String, Json> {
        let all = self.store.iter().chain(self.operations.awaited());
        let all: BTreeMap<_, _> =
            all.map(|resource| (resource.id.to_lowercase(), resource)).collect();
        all.values().map(|resource| (resource.id.clone(), resource.shown.clone())).collect()
    }

    /// Every extension object, keyed like `groups/<uniqueName>`.
    ///
    /// `members` and `owners` are arrays of ids, in whatever shape they were given.
    pub fn graph(&self) -> serde_json::Map<String, Json> {
        self.directory.contents()
    }

    fn add_rules(&mut self, mocks: &Mocks) {
        self.script.add(&self.scope, &self.defects, mocks);
        self.stand_ins.add(mocks);
        self.enforcement.add(mocks);
        if let Some(OnOr::On(has_rules)) = mocks.rules {
            self.has_rules = has_rules;
        }
        self.has_catalogue = mocks.catalogue.unwrap_or(self.has_catalogue);
        self.directory.has_catalogue = self.has_catalogue;
        if let Some(deployer) = &mocks.deployer {
            self.deployer = deployer.clone();
            self.directory.tenant.clone_from(&deployer.tenant_id);
        }
    }

    fn extension(&mut self, phase: Phase, call: &ExtensionCall<'_>) -> Response {
        let object_path = self.directory.object_path(call);
        let sent =
            Sent { phase, method: call.method, path: &object_path, body: Some(call.properties) };
        // As recorded, only the error of a reply counts: any other lets the call through.
        let scripted = self.script.reply(call.now, &sent);
        let mut response = match scripted.filter(|reply| !reply.body["error"].is_null()) {
            Some(reply) => Response { status: reply.status.max(400), ..reply },
            None => self.serve_extension(call, &object_path),
        };
        response.object_path = Some(object_path);
        response
    }

    fn serve_extension(&mut self, call: &ExtensionCall<'_>, object_path: &str) -> Response {
        let is_write = call.method == Method::Put;
        let write = is_write.then(|| self.script.write(&self.defects, object_path)).flatten();
        let write = write.unwrap_or_default();
        let mut response = match write.error {
            Some(error) => Response::new(400, json!({"error": error.0})),
            None => {
                let computed: Vec<_> = self.script.computed.all(object_path).collect();
                self.directory.call(call, &self.defects, &computed)
            }
        };
        response.seconds = write.seconds.0;
        response.fired.extend(write.defect);
        response
    }
}

impl World for Cloud {
    fn lateness(&mut self, request: &Request) -> armrepro_arm::Lateness {
        self.lateness_of(request)
    }

    fn call(&mut self, now: Time, request: &Request) -> Result<Response, Fault> {
        self.settle(now);
        Ok(match request {
            Request::Provider { phase, method, path, api_version, body } => {
                let sent = Sent { phase: *phase, method: *method, path, body: body.as_ref() };
                self.denied(*method, path)
                    .map_or_else(|| self.provider(now, &sent, api_version), Ok)?
            }
            Request::Preflight { scope, resource_type, resources } => {
                let response = self.preflight(now, scope, resource_type, resources)?;
                self.with_preflight_warnings(scope, resource_type, resources, response)
            }
            Request::Extension {
                phase,
                method,
                version,
                config,
                resource_type,
                properties,
                ..
            } => {
                let method = *method;
                let resource_type = resource_type::without_version(resource_type);
                let call =
                    ExtensionCall { now, method, version, config, resource_type, properties };
                self.extension(*phase, &call)
            }
            Request::Secret { vault, name } => {
                let refused = self.refuse_use(now, vault, RulePhase::Secret)?;
                refused.unwrap_or_else(|| self.secret(vault, name))
            }
            Request::Link { uri } => self.script.link(uri).cloned().map_or_else(absent, ok),
            Request::Lookup { path } => {
                self.look_up(path).or_else(|| self.implied_group(path)).map_or_else(absent, ok)
            }
            Request::Stack { id, access } => self.access_stack(id, access),
            Request::Deployer => ok(json!(self.deployer)),
            Request::Record(record) => {
                self.store.file(record.clone());
                ok(json!({}))
            }
        })
    }
}

fn absent() -> Response {
    Response::new(404, json!({}))
}
