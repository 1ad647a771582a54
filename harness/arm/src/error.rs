//! The two kinds of error: ARM's answer to a bad deployment, and armrepro's own failure.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::name::member;

/// A node of ARM's error tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArmError {
    /// The code. Some providers give none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// What the error is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The message.
    pub message: String,
    /// The errors beneath this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<ArmError>,
}

impl ArmError {
    /// An error with no target and no details.
    pub fn new(code: &str, message: impl Into<String>) -> ArmError {
        ArmError { code: Some(code.into()), message: message.into(), ..ArmError::default() }
    }

    /// The HTTP status with which ARM refuses a deployment for this error.
    pub fn status_of_refusal(&self) -> u16 {
        match self.code.as_deref() {
            Some("ResourceGroupNotFound") => 404,
            Some("DeploymentActive" | "InvalidDeploymentLocation" | "ScopeLocked") => 409,
            Some("RequestContentTooLarge") => 413,
            _ => 400,
        }
    }

    /// Reads an error as a provider sends it, with or without the `error` wrapper.
    pub fn from_json(json: &Json) -> ArmError {
        let error = member(json, "error").filter(|inner| inner.is_object()).unwrap_or(json);
        let text = |name| member(error, name)?.as_str().map(String::from);
        let details = member(error, "details").and_then(Json::as_array);
        ArmError {
            code: text("code"),
            target: text("target"),
            message: text("message").unwrap_or_default(),
            details: details.into_iter().flatten().map(ArmError::from_json).collect(),
        }
    }
}

/// armrepro's own failure. It ends the run, and never becomes an ARM error.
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

/// The name that .NET gives to an HTTP status, as ARM quotes it.
pub fn status_name(status: u16) -> String {
    let name = match status {
        200 => "OK",
        201 => "Created",
        202 => "Accepted",
        204 => "NoContent",
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        405 => "MethodNotAllowed",
        408 => "RequestTimeout",
        409 => "Conflict",
        412 => "PreconditionFailed",
        429 => "TooManyRequests",
        500 => "InternalServerError",
        501 => "NotImplemented",
        502 => "BadGateway",
        503 => "ServiceUnavailable",
        504 => "GatewayTimeout",
        _ => return status.to_string(),
    };
    name.into()
}
