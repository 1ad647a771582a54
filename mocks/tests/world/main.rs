//! The stand-in cloud, tested through the engine's `World` trait.

mod catalogue;
mod docs;
mod families;
mod files;
mod front_door;
mod graph;
#[cfg(feature = "http")]
mod http;
mod links;
mod plain;
mod preflight;
mod rules;
mod stand_ins;
mod steps;
mod time;

use armrepro_arm::{
    DEFAULT_SCOPE, DefectSet, Method, Phase, Request, Response, Scope, Time, World, id,
};
use armrepro_mocks::{Cloud, Mocks, builtin_defects, builtin_names};
use serde_json::{Value as Json, json};

/// A cloud with a clock.
struct Azure {
    cloud: Cloud,
    now: Time,
}

impl Azure {
    /// Every built-in stand-in, with every defect on.
    fn new(mocks: Json) -> Azure {
        let declared = builtin_defects().into_iter().chain(parse(mocks.clone()).defects());
        Azure::with(&builtin_names(), &declared.map(|defect| defect.name).collect(), mocks)
    }

    fn ideal(mocks: Json) -> Azure {
        Azure::with(&builtin_names(), &DefectSet::new(), mocks)
    }

    fn plain(mocks: Json) -> Azure {
        Azure::with(&[], &DefectSet::new(), mocks)
    }

    fn with(builtins: &[&str], defects: &DefectSet, mocks: Json) -> Azure {
        // Most tests write bodies that Azure would refuse, so those of the rules switch them on.
        let files = [&parse(json!({"rules": false})), &parse(mocks)];
        let cloud = Cloud::new(builtins, &files, &Scope::default(), defects);
        Azure { cloud, now: Time::default() }
    }

    fn wait(&mut self, seconds: f64) {
        self.now = self.now.after(seconds);
    }

    fn step(&mut self, mocks: Json) {
        self.cloud.overlay(self.now, &parse(mocks));
    }

    fn call(&mut self, request: Request) -> Response {
        self.cloud.call(self.now, &request).unwrap()
    }

    fn get(&mut self, id: &str) -> Response {
        self.call(provider(Phase::Run, Method::Get, id, None))
    }

    fn put(&mut self, id: &str, body: Json) -> Response {
        self.call(provider(Phase::Run, Method::Put, id, Some(body)))
    }

    fn post(&mut self, path: &str) -> Response {
        self.call(provider(Phase::Run, Method::Post, path, None))
    }

    fn look_up(&mut self, path: &str) -> Response {
        self.call(Request::Lookup { path: full(path) })
    }

    fn secret(&mut self, vault: &str, name: &str) -> Response {
        self.call(Request::Secret { vault: full(vault), name: name.into() })
    }

    fn preflight(&mut self, resource_type: &str, properties: Json) -> Response {
        let item = json!({"apiVersion": "2024-03-01", "name": "it", "properties": properties});
        self.call(preflight(resource_type, vec![item]))
    }

    fn read(&mut self, collection: &str, key: Json) -> Response {
        self.call(extension(Method::Get, collection, "1.0.0", Json::Null, key))
    }

    fn save(&mut self, collection: &str, body: Json) -> Response {
        self.call(extension(Method::Put, collection, "1.0.0", Json::Null, body))
    }
}

fn parse(mocks: Json) -> Mocks {
    let mocks: Mocks = serde_json::from_value(mocks).unwrap();
    mocks.check(&DefectSet::new()).unwrap();
    mocks
}

fn full(id: &str) -> String {
    id::expand(id, &Scope::default())
}

fn provider(phase: Phase, method: Method, path: &str, body: Option<Json>) -> Request {
    Request::Provider { phase, method, path: full(path), api_version: "2024-03-01".into(), body }
}

fn preflight(resource_type: &str, resources: Vec<Json>) -> Request {
    Request::Preflight {
        scope: DEFAULT_SCOPE.into(),
        resource_type: resource_type.into(),
        resources,
    }
}

fn extension(
    method: Method,
    collection: &str,
    version: &str,
    config: Json,
    properties: Json,
) -> Request {
    Request::Extension {
        phase: Phase::Run,
        method,
        provider: "MicrosoftGraph".into(),
        version: version.into(),
        config,
        resource_type: format!("Microsoft.Graph/{collection}@v1.0"),
        properties,
    }
}

/// The body of a valid group named `team`, with `extra` over it.
fn team(extra: Json) -> Json {
    let mut group = json!({
        "uniqueName": "team", "displayName": "Team", "mailNickname": "team",
        "mailEnabled": false, "securityEnabled": true,
    });
    group.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    group
}

fn keys(object: &Json) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[track_caller]
fn assert_refused(response: &Response, status: u16, code: &str, words: &str) {
    let error = &response.body["error"];
    assert_eq!((response.status, &error["code"]), (status, &json!(code)), "{response:?}");
    assert!(error["message"].as_str().unwrap().contains(words), "{error}");
}
