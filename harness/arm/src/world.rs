//! The requests that the engine makes of everything outside it, and their answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::error::Fault;
use crate::path::JsonPath;
use crate::record::{DeploymentRecord, StackAccess};
use crate::time::Time;

/// Azure and Microsoft Graph, as the engine sees them.
pub trait World {
    /// Answers one request, made at the virtual time `now`.
    ///
    /// Within one run, `now` never goes back.
    fn call(&mut self, now: Time, request: &Request) -> Result<Response, Fault>;

    /// How late the first request of a job is. It is asked once for each job, as that starts.
    fn lateness(&mut self, _request: &Request) -> Lateness {
        Lateness::default()
    }
}

/// The virtual seconds that a job loses on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lateness {
    /// Until its first request arrives.
    pub delay: f64,
    /// For a module: from then until its own jobs can start.
    pub seconds: f64,
}

/// Whether a call belongs to the checks before a deployment starts, or to its jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// Validation of the root or of a module that is starting, and all of what-if.
    Preflight,
    /// A job of a running deployment.
    Run,
}

/// What a call does. Only extensions know `Preview`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum Method {
    Get,
    Put,
    Post,
    Delete,
    Preview,
}

impl Method {
    /// The method as HTTP spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Method::Get => "GET",
            Method::Put => "PUT",
            Method::Post => "POST",
            Method::Delete => "DELETE",
            Method::Preview => "PREVIEW",
        }
    }
}

/// Something that the engine asks of the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// A call to a resource provider, polls of a long-running operation included.
    Provider {
        /// When the call is made.
        phase: Phase,
        /// Any but `Preview`.
        method: Method,
        /// A resource id, an id and an action, or the path of a URL that a header gave.
        path: String,
        /// The `api-version` of the call.
        api_version: String,
        /// The body of a `PUT`, or of a `list*()` call that has one.
        body: Option<Json>,
    },
    /// A provider's preflight. 200 passes, and 400 with `{"error": …}` refuses.
    ///
    /// A deployment is shown only if ARM has a record of that name which is in another location,
    /// or is running; then the item has `"starting": true`, and `"replace": true` lets it start.
    Preflight {
        /// The id of the scope that the resources are deployed to.
        scope: String,
        /// `Namespace/type`, the same for all of `resources`.
        resource_type: String,
        /// Each has `apiVersion`, `name` and `type`. Unknown values are expression text.
        resources: Vec<Json>,
    },
    /// A call to an extension. 200 has the flat object as its body; all else has `{"error": …}`.
    Extension {
        /// When the call is made.
        phase: Phase,
        /// `Get`, `Put` or `Preview`.
        method: Method,
        /// The extension's name, such as `MicrosoftGraph`.
        provider: String,
        /// The extension's version.
        version: String,
        /// Its evaluated configuration as plain values, or null.
        config: Json,
        /// The type with its version, such as `Microsoft.Graph/groups@v1.0`.
        resource_type: String,
        /// The evaluated body.
        properties: Json,
    },
    /// A Key Vault parameter reference. 200 has the secret, a string, as its body.
    ///
    /// All else has `{"error": …}`. The code `VaultNotFound` says that the vault itself is missing.
    Secret {
        /// The vault's resource id.
        vault: String,
        /// The secret's name.
        name: String,
    },
    /// A linked template or parameters file. 200 has the file as its body.
    Link {
        /// Its address.
        uri: String,
    },
    /// A fact that ARM looks up in its own records: 200 with the fact, or 404. Never scripted.
    ///
    /// The paths are `/tenants`; the id of a subscription, management group, resource group or
    /// deployment; `<resource group>/resources`; and `[<subscription>]/providers[/<namespace>]`.
    Lookup {
        /// What is looked up.
        path: String,
    },
    /// Who deploys. 200 has what `deployer()` gives.
    Deployer,
    /// Files a deployment's record, as it starts and as it ends, so that a `Lookup` finds it.
    Record(Arc<DeploymentRecord>),
    /// Reads, files or removes a deployment stack. Reading one that is not there gives 404.
    Stack {
        /// The stack's resource id.
        id: String,
        /// What to do with it.
        access: StackAccess,
    },
}

/// The world's answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// Headers. The engine reads `Retry-After`, `Azure-AsyncOperation` and `Location`.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Json,
    /// How many virtual seconds pass before the engine has the answer.
    pub seconds: f64,
    /// The defects that changed this answer.
    pub fired: Vec<String>,
    /// For an extension call, the path that names the object, such as `Microsoft.Graph/groups/team`.
    pub object_path: Option<String>,
    /// For a refused preflight or write, the value that was refused.
    pub blame: Option<Blame>,
    /// For a refusal, the provider rule that gave it.
    pub rule: Option<RuleInfo>,
    /// What looks wrong in the body of a preflight or a write, and is no reason to refuse it.
    pub warnings: Vec<BodyWarning>,
    /// For what-if's read, the values that its prediction gets where the template has none, by path pattern.
    pub assumed: Vec<(String, Json)>,
    /// For what-if's read, the path patterns of fields that are never read back, and so cannot be compared.
    pub write_only: Vec<String>,
    /// For a refusal, what would have had to exist, if that is not the thing that was called.
    pub absent: Option<Absent>,
}

impl Response {
    /// An answer that comes at once and has only a status and a body.
    pub fn new(status: u16, body: Json) -> Response {
        Response { status, body, ..Response::default() }
    }

    /// The value of a header, whatever the letter case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

/// A provider rule, as a refusal names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleInfo {
    /// The name by which it is switched off, such as `storage-account-name`.
    pub name: String,
    /// The rule in one sentence.
    pub summary: String,
    /// The report or the document that it rests on.
    pub link: Option<String>,
    /// Whether it is ARM's own, whose error at preflight stands beneath no other.
    #[serde(default)]
    pub is_front_door: bool,
}

/// A warning about one value in the body of a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyWarning {
    /// The kind of warning, such as `unknown-property`.
    pub code: String,
    /// What is wrong, in armrepro's words.
    pub message: String,
    /// The value.
    pub blame: Blame,
}

/// One value in the body of a preflight or of a write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    /// The index in a preflight's `resources`. It is 0 for a write.
    pub item: usize,
    /// The way from that item to the value.
    pub path: JsonPath,
}

/// Something that a call needed and the world does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Absent {
    /// A resource or a resource group, by id, such as the parent of a child that is written.
    Resource(String),
    /// A user, a group or a service principal in the directory, by object id.
    Principal(String),
}
