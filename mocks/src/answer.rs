//! Shorthands for the answers that every part of the cloud gives.

use armrepro_arm::Response;
use serde_json::{Value as Json, json};

pub(crate) fn ok(body: Json) -> Response {
    Response::new(200, body)
}

pub(crate) fn refusal(status: u16, code: &str, message: &str) -> Response {
    Response::new(status, json!({"error": {"code": code, "message": message}}))
}
