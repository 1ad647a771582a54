//! Long-running operations: the addresses that clients poll, and what they find there.

use armrepro_arm::name::same;
use armrepro_arm::{DEFAULT_LOCATION, Scope, id};
use armrepro_engine::Stack;
use serde_json::json;

use super::Api;
use crate::emulator::{OperationEnd, Ticket};
use crate::message::{Incoming, Reply, RouteResult};

/// How many results are kept for clients that have not polled yet.
const KEPT: usize = 512;

/// The header that names where an operation's status is.
pub(super) const STATUS: &str = "azure-asyncoperation";

impl Api {
    pub(super) fn new_token(&mut self) -> u64 {
        self.tokens += 1;
        self.tokens
    }

    /// Answers 202, and keeps `result` at an address in `collection`.
    pub(super) fn defer(&mut self, incoming: &Incoming, collection: &str, result: Reply) -> Reply {
        let token = self.new_token();
        self.keep(token, result);
        pointing(Reply::empty(202), "location", incoming, &format!("{collection}/{token}"))
    }

    pub(super) fn poll(&mut self, token: &str) -> RouteResult {
        token.parse().ok().into_iter().for_each(|token| self.emulator.run_for(token));
        self.file_endings();
        let result = token.parse().ok().and_then(|token| self.results.get(&token).cloned());
        let message =
            || format!("armrepro has no operation '{token}'. It keeps the latest {KEPT}.");
        result.ok_or_else(|| Reply::refusal(404, "OperationNotFound", message()))
    }

    /// Keeps the status of each deployment and stack that has ended.
    pub(super) fn file_endings(&mut self) {
        for (Ticket { token, id }, ending) in std::mem::take(&mut self.emulator.ended) {
            let mut status = match ending {
                OperationEnd::Succeeded => json!({"status": "Succeeded"}),
                OperationEnd::Canceled => json!({"status": "Canceled"}),
                OperationEnd::Failed(error) => json!({"status": "Failed", "error": error}),
            };
            if same(&id::resource_type(&id), Stack::TYPE) {
                let scope =
                    id::split(&id).and_then(|(owner, _)| owner.parse().ok()).unwrap_or_default();
                status["id"] = format!("{}/{token}", stack_operations(&scope, "Status")).into();
                status["name"] = token.to_string().into();
                status["status"] = status["status"].as_str().map(str::to_lowercase).into();
            }
            self.keep(token, Reply::ok(status));
        }
    }

    fn keep(&mut self, token: u64, result: Reply) {
        if self.results.len() >= KEPT {
            self.results.pop_first();
        }
        self.results.insert(token, result);
    }
}

/// `reply` with a `header` that tells the client to poll `path`, and to do so at once.
pub(super) fn pointing(reply: Reply, header: &str, incoming: &Incoming, path: &str) -> Reply {
    let encode = |text: &str| {
        form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
    };
    let path: Vec<String> = path.split('/').map(encode).collect();
    let url = format!(
        "https://{}{}?api-version={}",
        incoming.host,
        path.join("/"),
        encode(&incoming.api_version())
    );
    reply.with_header(header, url).with_header("retry-after", "0")
}

/// Where the results of what-if and of deletions are kept.
pub(super) fn operation_results(scope: &Scope) -> String {
    format!("{}/operationresults", above_groups(scope))
}

/// Where the `Status` or the `Results` of the operations of stacks at `scope` are kept.
pub(super) fn stack_operations(scope: &Scope, kind: &str) -> String {
    let scope = above_groups(scope);
    format!(
        "{scope}/providers/Microsoft.Resources/locations/{DEFAULT_LOCATION}/deploymentStackOperation{kind}"
    )
}

fn above_groups(scope: &Scope) -> Scope {
    scope.subscription().map_or(scope.clone(), |id| Scope::Subscription(id.into()))
}
