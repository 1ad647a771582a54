//! The template and its deployment, as the context knows them.

use std::sync::LazyLock;

use super::signature::{Invocation, Rest};
use super::{Builtin, eager, mistyped};
use crate::expression::error::{invalid, misuse};
use crate::expression::{Fact, Result, Value, dotnet, partial};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("copyIndex", copy_index),
    eager!("deployer", deployer),
    eager!("deployment", deployment),
    eager!("environment", environment),
    eager!("extensions", extensions),
    eager!("externalInputs", external_inputs),
    eager!("managementGroup", management_group),
    eager!("newGuid", new_guid),
    eager!("parameters", parameters),
    eager!("resourceGroup", resource_group),
    eager!("resourceInfo", resource_info),
    eager!("subscription", subscription),
    eager!("tenant", tenant),
    eager!("variables", variables),
];

/// A parameter of the template or of the user function: `parameters('known')` is `"known"`.
fn parameters(invocation: &Invocation, _: Rest<&Value>) -> Result<Value> {
    invocation.context.parameter(declared_name(invocation)?)
}

/// A variable of the template: `variables('known')` is `"known"`.
fn variables(invocation: &Invocation, _: Rest<&Value>) -> Result<Value> {
    invocation.context.variable(declared_name(invocation)?)
}

/// The index in a loop, which may be named, plus an offset: first time round, `copyIndex('disks', 1)` is `1`.
fn copy_index(invocation: &Invocation, Rest(arguments): Rest<&Value>) -> Result<i64> {
    let name = arguments.first().and_then(|first| first.as_str());
    let index = invocation.context.copy_index(name.filter(|name| !name.is_empty()))?;
    let complaint = match arguments[..] {
        [] | [Value::String(_)] => return Ok(index),
        [&Value::Int(offset)] | [Value::String(_), &Value::Int(offset)] => {
            return offset_index(index, offset);
        }
        [only] => format!(
            "the function argument must be an integer or string value while '{}' was provided",
            only.type_name()
        ),
        [first, second] => format!(
            "the first parameter should be a string and the second one should be an integer. '{}' and \
             '{}' were provided instead",
            first.type_name(),
            second.type_name()
        ),
        _ => format!(
            "the function accepts maximum two arguments while '{}' were provided",
            arguments.len()
        ),
    };
    Err(misuse!(
        "arm-resource-loops",
        "Unable to evaluate template language function 'copyIndex': {complaint}."
    ))
}

fn offset_index(index: i64, offset: i64) -> Result<i64> {
    if offset < 0 {
        return Err(misuse!(
            "arm-resource-loops",
            "The template language function 'copyIndex' has an invalid argument. The offset must be \
             a postive integer value or zero."
        ));
    }
    Ok(index + i64::from(dotnet::int32(offset)?))
}

/// A new GUID, in a parameter's default only: `length(newGuid())` is `36`.
fn new_guid(invocation: &Invocation, Rest(arguments): Rest<&Value>) -> Result<Value> {
    let guid = invocation.context.new_guid()?;
    if !arguments.is_empty() {
        return Err(invalid!(
            "The template language function 'newGuid' does not accept any parameters."
        ));
    }
    volatile(invocation, guid)
}

/// The endpoints of the public cloud: `environment().suffixes.storage` is `"core.windows.net"`.
fn environment() -> Value {
    static PUBLIC_CLOUD: LazyLock<Value> = LazyLock::new(|| {
        Value::from(
            &serde_json::from_str::<serde_json::Value>(include_str!("environment.json"))
                .unwrap_or_default(),
        )
    });
    PUBLIC_CLOUD.clone()
}

/// Who deploys: `deployer().fact` is `"Deployer"` in these examples, whose context only echoes.
fn deployer(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::Deployer)
}

/// The deployment's name and request: `deployment().fact` is `"Deployment"`.
fn deployment(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::Deployment)
}

/// The resource group deployed to: `resourceGroup().fact` is `"ResourceGroup"`.
fn resource_group(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::ResourceGroup)
}

/// The subscription deployed to: `subscription().fact` is `"Subscription"`.
fn subscription(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::Subscription)
}

/// The management group deployed to: `managementGroup().fact` is `"ManagementGroup"`.
fn management_group(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::ManagementGroup)
}

/// The tenant: `tenant().fact` is `"Tenant"`.
fn tenant(invocation: &Invocation) -> Result<Value> {
    invocation.context.fact(Fact::Tenant)
}

/// An extension's declaration, by alias: `extensions('graph').fact` is `"Extension(\"graph\")"`.
fn extensions(invocation: &Invocation, alias: &str) -> Result<Value> {
    invocation.context.fact(Fact::Extension(alias))
}

/// A value that the client supplies, by key: `externalInputs('a').fact` is `"ExternalInput(\"a\")"`.
fn external_inputs(invocation: &Invocation, key: &str) -> Result<Value> {
    invocation.context.fact(Fact::ExternalInput(key))
}

/// A resource's name, type, id and API version, by symbol: `resourceInfo('a').fact` is `"ResourceInfo(\"a\")"`.
fn resource_info(invocation: &Invocation, symbol: &str) -> Result<Value> {
    invocation.context.fact(Fact::ResourceInfo(symbol))
}

/// A result that the real deployment will not repeat, so that what-if shows the call instead.
pub(super) fn volatile(invocation: &Invocation, text: String) -> Result<Value> {
    if !invocation.context.is_partial() {
        return Ok(text.into());
    }
    partial::mark(invocation.context, text.into(), invocation.folded(), false)
}

fn declared_name<'a>(invocation: &Invocation<'a>) -> Result<&'a str> {
    match invocation.arguments {
        [Value::String(name)] => Ok(name),
        [other] => Err(mistyped(invocation.name, None, "of type 'String'", other.type_name())),
        _ => Err(misuse!(
            "arm-functions",
            "The template language function '{}' must have only one parameter.",
            invocation.name
        )),
    }
}
