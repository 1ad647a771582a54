//! The routes, called with no socket.

mod deployments;
mod exchanges;
mod resources;
mod safety;
mod stacks;

use std::time::Duration;

use armrepro_arm::{DefectSet, Scope};
use armrepro_mocks::{Cloud, Mocks, builtin_names};
use armrepro_serve::{Api, Incoming, Observer, Reply};
use serde_json::{Value as Json, json};

const HOST: &str = "127.0.0.1:8443";
const SECRET: &str = "open-sesame";
const SUBSCRIPTION: &str = "/subscriptions/11111111-1111-1111-1111-111111111111";
const GROUP: &str = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg";

struct Client {
    api: Api,
    /// The real time that the server is told.
    elapsed: Duration,
}

impl Client {
    fn new(mocks: Json) -> Client {
        Client::observed(mocks, &DefectSet::new(), Box::new(|_, _| {}))
    }

    fn observed(mocks: Json, defects: &DefectSet, observer: Observer) -> Client {
        let mocks: Mocks = serde_json::from_value(mocks).unwrap();
        let cloud = Cloud::new(&builtin_names(), &[&mocks], &Scope::default(), defects);
        Client {
            api: Api::new(cloud, defects.clone(), (8443, SECRET.into()), observer),
            elapsed: Duration::ZERO,
        }
    }

    /// Sends `body`, as it is if it is a string. `target` is a path or one of the server's own addresses.
    fn send(&mut self, method: &str, target: &str, body: &Json) -> Reply {
        self.api.handle(&incoming(method, target, body), self.elapsed)
    }

    fn call(&mut self, method: &str, target: &str) -> Reply {
        self.send(method, target, &json!(""))
    }

    #[track_caller]
    fn get(&mut self, target: &str) -> Json {
        let reply = self.call("GET", target);
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.body
    }

    /// The answer of the address that `reply` says to poll.
    #[track_caller]
    fn poll(&mut self, reply: &Reply) -> Reply {
        self.call(
            "GET",
            polled_address(reply).unwrap_or_else(|| panic!("nothing to poll in {reply:?}")),
        )
    }

    /// Sends a request, and gives the body of its poll.
    #[track_caller]
    fn complete(&mut self, method: &str, target: &str, body: &Json) -> Json {
        let reply = self.send(method, target, body);
        self.poll(&reply).body
    }

    /// The names on all pages of a list.
    #[track_caller]
    fn names(&mut self, target: &str) -> Vec<String> {
        let page = self.get(target);
        let names = page["value"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].as_str().unwrap().to_owned());
        names
            .chain(page["nextLink"].as_str().map(|next| self.names(next)).unwrap_or_default())
            .collect()
    }
}

fn incoming(method: &str, target: &str, body: &Json) -> Incoming {
    let mut target = target.trim_start_matches(&format!("https://{HOST}")).to_owned();
    if !target.contains("api-version") {
        target += if target.contains('?') {
            "&api-version=2024-01-01"
        } else {
            "?api-version=2024-01-01"
        };
    }
    let body = body.as_str().map_or_else(|| body.to_string(), String::from).into();
    Incoming {
        method: method.into(),
        target,
        host: HOST.into(),
        authorization: format!("Bearer {SECRET}"),
        body,
    }
}

fn polled_address(reply: &Reply) -> Option<&str> {
    let mut headers = reply.headers.iter();
    headers
        .find(|(name, _)| name == "location" || name == "azure-asyncoperation")
        .map(|(_, url)| &**url)
}

/// The status and the error's code.
fn refusal(reply: &Reply) -> (u16, &str) {
    (reply.status, reply.body["error"]["code"].as_str().unwrap_or_default())
}

fn widget(name: &str) -> String {
    format!("{GROUP}/providers/Example.Things/widgets/{name}")
}

/// The body of a deployment that writes these widgets.
fn deployment(widgets: &[&str]) -> Json {
    let declare =
        |name| json!({"type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": name});
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": widgets.iter().map(declare).collect::<Json>(),
    });
    json!({"properties": {"mode": "Incremental", "template": template}})
}
