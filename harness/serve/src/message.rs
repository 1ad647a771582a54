//! A request and its reply, apart from any HTTP library.

use armrepro_arm::name::same;
use armrepro_arm::{ArmError, Fault, Response};
use serde_json::{Value as Json, json};

/// What a route gives. A refusal is a reply too, and `?` ends the route with it.
pub(crate) type RouteResult<T = Reply> = Result<T, Reply>;

/// The start of the codes of armrepro's own errors, which Azure would not give.
const OWN: &str = "Armrepro";

/// An HTTP request.
#[derive(Clone, Debug, Default)]
pub struct Incoming {
    /// Such as `PUT`.
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    /// The `Host` header.
    pub host: String,
    /// The `Authorization` header.
    pub authorization: String,
    /// The body.
    pub body: Vec<u8>,
}

impl Incoming {
    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// The decoded names and values of the query.
    pub(crate) fn queries(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.target.split_once('?').map_or("", |it| it.1).as_bytes())
    }

    pub(crate) fn query(&self, name: &str) -> Option<String> {
        self.queries().find(|(key, _)| same(key, name)).map(|(_, value)| value.into())
    }

    pub(crate) fn api_version(&self) -> String {
        self.query("api-version").unwrap_or_default()
    }

    /// The body as text, without a byte order mark.
    pub(crate) fn text(&self) -> RouteResult<&str> {
        let text = str::from_utf8(&self.body).map_err(|_| Reply::unreadable("it is not UTF-8"))?;
        Ok(text.trim_start_matches('\u{feff}'))
    }

    /// The refusal of a route that we lack.
    pub(crate) fn not_served(&self) -> Reply {
        Reply::unsupported(format!("the route {} {}", self.method, self.path()))
    }
}

/// An HTTP response.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The status.
    pub status: u16,
    /// The headers that depend on the route.
    pub headers: Vec<(String, String)>,
    /// The body. Null means none.
    pub body: Json,
}

impl Reply {
    pub(crate) fn new(status: u16, body: Json) -> Reply {
        Reply { status, headers: Vec::new(), body }
    }

    pub(crate) fn ok(body: Json) -> Reply {
        Reply::new(200, body)
    }

    pub(crate) fn empty(status: u16) -> Reply {
        Reply::new(status, Json::Null)
    }

    pub(crate) fn refusal(status: u16, code: &str, message: impl Into<String>) -> Reply {
        Reply::of_error(status, &ArmError::new(code, message))
    }

    /// A refusal whose text in Azure is not known. It says so.
    pub(crate) fn in_own_words(status: u16, code: &str, message: &str) -> Reply {
        Reply::refusal(status, code, format!("{message} (armrepro's wording)"))
    }

    pub(crate) fn of_error(status: u16, error: &ArmError) -> Reply {
        Reply::new(status, json!({"error": error}))
    }

    pub(crate) fn unreadable(cause: impl std::fmt::Display) -> Reply {
        let message =
            format!("The request content was invalid and could not be deserialized: '{cause}'.");
        Reply::refusal(400, "InvalidRequestContent", message)
    }

    /// The status is one that no client retries, and that none takes for a resource that is absent.
    pub(crate) fn unsupported(feature: impl Into<String>) -> Reply {
        Fault::Unsupported(feature.into()).into()
    }

    pub(crate) fn with_header(mut self, name: &str, value: impl Into<String>) -> Reply {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The message, if this reports a failure of armrepro's own and not an answer of Azure.
    pub fn own_failure(&self) -> Option<&str> {
        let error = &self.body["error"];
        error["code"].as_str().filter(|code| code.starts_with(OWN)).and(error["message"].as_str())
    }
}

impl From<Response> for Reply {
    fn from(response: Response) -> Reply {
        let Response { status, mut headers, body, .. } = response;
        // A provider's other headers name addresses in the real Azure.
        headers.retain(|(name, _)| same(name, "Retry-After"));
        Reply { status, headers, body }
    }
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Reply {
        Reply::of_error(400, &own_error(&fault, &fault))
    }
}

/// A fault in the shape of ARM's errors, so that clients show its `text`, under a code that is not ARM's.
pub(crate) fn own_error(fault: &Fault, text: &dyn std::fmt::Display) -> ArmError {
    let kind = match fault {
        Fault::Unsupported(_) => "Unsupported",
        Fault::Limit(_) => "Limit",
        Fault::Harness(_) => "Failure",
    };
    ArmError::new(&format!("{OWN}{kind}"), text.to_string())
}
