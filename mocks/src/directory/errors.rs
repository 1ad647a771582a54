//! Graph's refusals, in the form in which a deployment shows them.

use armrepro_arm::{Absent, Response, Time, id};

use crate::answer::refusal;
use crate::stable;

#[derive(Debug)]
pub(super) enum GraphError {
    /// The object with this key or id is not there, or not yet.
    NotFound(String),
    /// A bad request, in Graph's own words.
    Quoted(&'static str),
    /// A documented rule is broken, and Graph's words for that are not known.
    Broken(String),
}

impl GraphError {
    /// The extension drops Graph's code for the name of the HTTP status, and adds to the message.
    pub(super) fn response(&self, now: Time, object_path: &str) -> Response {
        let (status, code, message) = match self {
            GraphError::NotFound(key) => (404, "NotFound", not_present(key)),
            GraphError::Quoted(text) => (400, "BadRequest", (*text).into()),
            GraphError::Broken(rule) => {
                (400, "BadRequest", format!("{rule} (armrepro's wording)."))
            }
        };
        let request = stable::guid(&format!("{object_path}#{}", now.0));
        let time = now.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ");
        let message = format!(
            "{message} Graph client request id: {request}. Graph request timestamp: {time}."
        );
        // A write can also miss a member or an owner, which is not the object that was called.
        let absent = match self {
            GraphError::NotFound(key) if !key.is_empty() && key != id::name(object_path) => {
                Some(Absent::Principal(key.clone()))
            }
            _ => None,
        };
        Response { absent, ..refusal(status, code, &message) }
    }
}

pub(super) fn not_present(key: &str) -> String {
    format!(
        "Resource '{key}' does not exist or one of its queried reference-property objects are not present."
    )
}
