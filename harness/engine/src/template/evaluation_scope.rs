//! A module's `expressionEvaluationOptions`, which say whether the parent evaluates its template.

use armrepro_arm::name::same;

use super::Language;
use super::members::{Unreadable, mismatch};
use crate::expression::{Entry, Value};
use crate::message::message;
use crate::refusal::{Result, Stop};
use crate::sources::Sources;

const OPTIONS: &str = "expressionEvaluationOptions";
const NAMESPACE: &str = "Azure.Deployments.Core.Definitions.Schema";

/// Whether the parent evaluates the template of the declared `module`. The options cannot be expressions.
pub(super) fn is_outer(sources: &Sources, language: &Language, module: &Value) -> Result<bool> {
    let properties = module.member("properties").and_then(Value::as_object);
    let options = properties.and_then(|properties| properties.entry(OPTIONS));
    let Some(Entry { value: options, offset, .. }) =
        options.filter(|options| !options.value.is_null() && options.value.as_str() != Some(""))
    else {
        return Ok(!language.is_symbolic());
    };
    let refuse = |complaint, path: &str| {
        let error = Unreadable::new(sources, complaint, path, *offset);
        Err(Stop::unparsed(error.message).at_offset(*offset))
    };
    let Some(members) = options.as_object() else {
        let wanted = format!("{NAMESPACE}.TemplateExpressionEvaluationOptions");
        return refuse(mismatch(options, &wanted), OPTIONS);
    };
    let scope = match members.get("scope") {
        None => return refuse("Required property 'scope' not found in JSON.".into(), OPTIONS),
        Some(Value::Null) => {
            return refuse(
                "Required property 'scope' expects a value but got null.".into(),
                OPTIONS,
            );
        }
        Some(scope) => scope,
    };
    // The enum may be given by number too.
    let is = |name, number| {
        scope.as_str().is_some_and(|text| same(text, name)) || scope.as_int() == Some(number)
    };
    match &language.0 {
        _ if is("Inner", 2) => Ok(false),
        None if is("Outer", 1) || is("NotSpecified", 0) => Ok(true),
        Some(version) if is("Outer", 1) => Err(Stop::invalid(message!(
            "Template language version '{version}' does not support 'Outer' expression \
             evaluation. Ensure you have set expressionEvaluationOptions.scope to 'Inner'."
        ))),
        _ => {
            let wanted = format!("{NAMESPACE}.TemplateExpressionEvaluationScope");
            refuse(mismatch(scope, &wanted), &format!("{OPTIONS}.scope"))
        }
    }
}
