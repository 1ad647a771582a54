//! A resource's `@options`.

use armrepro_arm::Fault;
use armrepro_arm::name::same;

use super::Template;
use crate::expression::{Object, Value};
use crate::message::message;
use crate::refusal::{Result, Stop};

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) only_if_not_exists: bool,
    pub(crate) null_if_not_found: bool,
    /// The error codes to retry, and how often.
    pub(crate) retry_on: Option<(Vec<String>, Option<u32>)>,
}

impl Options {
    pub(super) fn of(template: &Template, declaration: &Value, label: &str) -> Result<Options> {
        let mut options = Options::default();
        let is_existing = declaration.member("existing").and_then(Value::as_bool) == Some(true);
        let given = declaration.member("@options").and_then(Value::as_object);
        for (name, arguments) in given.into_iter().flat_map(Object::iter) {
            let arguments = arguments.as_array().unwrap_or_default();
            if same(name, "onlyIfNotExists") {
                template.language.require("OnlyIfNotExists")?;
                options.only_if_not_exists = true;
            } else if same(name, "nullIfNotFound") {
                if !is_existing {
                    return Err(Stop::invalid(message!(
                        "The template resource '{label}' has 'nullIfNotFound' in @options but is \
                         not marked as an existing resource. The 'nullIfNotFound' option can \
                         only be used with existing resources."
                    )));
                }
                options.null_if_not_found = true;
            } else if same(name, "retryOn") {
                template.language.require("RetryOn")?;
                let codes = arguments.first().and_then(Value::as_array).unwrap_or_default();
                if codes.is_empty() {
                    return Err(Stop::invalid(message!(
                        "The template resource '{label}' configured with 'retryOn' should have \
                         atleast one error code to retry."
                    )));
                }
                let times = arguments
                    .get(1)
                    .and_then(Value::as_int)
                    .and_then(|times| u32::try_from(times).ok());
                options.retry_on = Some((
                    codes.iter().filter_map(Value::as_str).map(String::from).collect(),
                    times,
                ));
            } else if !same(name, "waitUntil") {
                return Err(Fault::Unsupported(format!("the resource option '{name}'")).into());
            }
        }
        Ok(options)
    }
}
