//! The one door between the engine and everything outside it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Azure and Microsoft Graph, as the engine sees them.
pub trait World {
    /// Answers one request, made at the virtual time `now`.
    ///
    /// Within one run, `now` never goes back.
    fn call(&mut self, now: Time, request: &Request) -> Result<Response, Fault>;
}

/// A moment on the virtual clock, in milliseconds since [`Time::EPOCH_UNIX_SECONDS`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Time(pub u64);

impl Time {
    /// Where the virtual clock starts: 2026-01-01T00:00:00Z.
    pub const EPOCH_UNIX_SECONDS: i64 = 1_767_225_600;

    /// The moment `seconds` later. A negative wait is no wait.
    #[must_use]
    pub fn after(self, seconds: f64) -> Time {
        Time(self.0.saturating_add((seconds * 1000.0).round() as u64))
    }

    /// Seconds since the clock started.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The calendar time of this moment.
    pub fn timestamp(self) -> jiff::Timestamp {
        let elapsed = i64::try_from(self.0).unwrap_or(i64::MAX);
        jiff::Timestamp::from_millisecond(elapsed.saturating_add(Self::EPOCH_UNIX_SECONDS * 1000))
            .unwrap_or(jiff::Timestamp::MAX)
    }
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
    /// earlier deployment; `<resource group>/resources`; and `[<subscription>]/providers[/<namespace>]`.
    Lookup {
        /// What is looked up.
        path: String,
    },
    /// Files a finished deployment in ARM's records, where a later `Lookup` finds it.
    Record {
        /// The deployment's id.
        id: String,
        /// The deployment, as a `GET` shows it.
        deployment: Json,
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
    /// For an extension call, the id of the object, such as `Microsoft.Graph/groups/team`.
    pub subject: Option<String>,
    /// For a refused preflight, the value that was refused.
    pub blame: Option<Blame>,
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

/// The value that made a provider refuse a preflight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    /// The index in the request's `resources`.
    pub item: usize,
    /// The keys, and indexes in decimal, that lead from that item to the value.
    pub path: Vec<String>,
}

/// The harness's own failure. It ends the run, and never becomes an ARM error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The template uses something that is not emulated, named here.
    Unsupported(String),
    /// The run met one of armrepro's own limits.
    Limit(String),
    /// The input or the transport is broken.
    Harness(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Unsupported(feature) => write!(f, "not emulated: {feature}"),
            Fault::Limit(limit) => write!(f, "beyond a limit of armrepro: {limit}"),
            Fault::Harness(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Fault {}
