//! The language inside square brackets: its values, its syntax, its one evaluator and its functions.
//!
//! This module knows nothing of templates. What only a template can answer, it asks of a [`Context`].

mod access;
mod cache;
mod derived_secrets;
mod dotnet;
mod equality;
mod error;
mod evaluator;
mod functions;
mod hosted;
mod lazy;
mod lexer;
mod parser;
mod partial;
mod printer;
mod stated;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::cell::RefCell;

use armrepro_arm::{Scope, Time};
pub(crate) use cache::Expressions;
pub(crate) use dotnet::network::parse as parse_network;
pub(crate) use equality::equal;
pub(crate) use error::{Error, ErrorKind, Result};
pub(crate) use evaluator::evaluate;
pub use hosted::{HostedError, HostedExpression};
pub(crate) use parser::parse;
pub(crate) use syntax::{Call, Expr, KEY_VAULT_SECRET};
pub(crate) use value::{Array, Digest, Entry, Marked, Object, Offset, Text, Value};

use crate::limits::Budget;
use crate::secrets::Secrets;

/// The place in a template where an expression is evaluated.
///
/// Arguments reach it with their number and types checked, and with no marks on them.
pub(crate) trait Context {
    /// The run's remaining work.
    fn budget(&self) -> &Budget;

    /// The run's secrets, to which evaluation adds what it derives from them.
    fn secrets(&self) -> &RefCell<Secrets>;

    /// Whether this is what-if's partial evaluation, in which values may be unknown or marked.
    fn is_partial(&self) -> bool;

    /// The deployment's scope, which completes resource ids.
    fn scope(&self) -> &Scope;

    fn parameter(&self, name: &str) -> Result<Value>;

    fn variable(&self, name: &str) -> Result<Value>;

    /// The index in the loop of this name, or else in the resource or output loop.
    fn copy_index(&self, name: Option<&str>) -> Result<i64>;

    /// Whether `reference`, `references`, `target` or a `list*` function may stand here at all.
    fn allow_read(&self, function: &str) -> Result<()>;

    /// The result of such a function, named as it was written. The arguments are not checked.
    ///
    /// In partial evaluation the arguments are all known, and the result may be unknown.
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value>;

    /// In partial evaluation, what the template states of a read's result, if anything.
    ///
    /// It stands in for the result of [`Context::read`]. For a member that it lacks or does not
    /// know, the access is made on that result instead.
    fn predicted(&self, _function: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }

    /// In partial evaluation, a read as it is printed where nothing is folded: in the branches of
    /// an undecided `if`, for one. Nothing leaves the call as it was written.
    fn unfolded_read(&self, function: &str, arguments: &[Value]) -> Option<Expr> {
        match self.read(function, arguments) {
            Ok(Value::Unknown(residual)) => Some(Expr::clone(&residual)),
            _ => None,
        }
    }

    /// Calls the user function `namespace.name`; nothing if the template declares none such.
    ///
    /// In partial evaluation the arguments may be unknown or marked.
    fn user_function(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>>;

    /// What ARM knows of the deployment and its surroundings, as the function of that name gives it.
    fn fact(&self, fact: Fact<'_>) -> Result<Value>;

    /// The time for `utcNow()`, or the error that it cannot stand here.
    fn now(&self) -> Result<Time>;

    /// The result of `newGuid()`, or the error that it cannot stand here.
    fn new_guid(&self) -> Result<String>;
}

/// Something that a function tells about the deployment's surroundings.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact<'a> {
    Deployment,
    /// The same without its `properties`, which hold a copy of the template.
    DeploymentHeading,
    Deployer,
    Tenant,
    ManagementGroup,
    Subscription,
    ResourceGroup,
    /// The registration of one provider namespace or of all, as ARM's `providers` API gives it.
    ///
    /// Null if the namespace is not known.
    Providers(Option<&'a str>),
    /// The declaration of an extension, by alias, for `extensions()`.
    Extension(&'a str),
    /// The `name`, `type`, `id` and `apiVersion` of the resource with this symbol.
    ResourceInfo(&'a str),
    /// The value of the external input with this key.
    ExternalInput(&'a str),
    /// The body of `GET <subscription>/providers/Microsoft.Authorization/roleDefinitions`.
    RoleDefinitions,
    /// The body of `GET /subscriptions/<this id>/locations`.
    Locations(&'a str),
}

/// The source between the brackets, if `text` is an expression.
pub(crate) fn source(text: &str) -> Option<&str> {
    text.strip_prefix('[')?.strip_suffix(']').filter(|inner| !inner.starts_with('['))
}

/// An expression's source printed again, without spaces; nothing if it does not parse.
///
/// This is the fuzzer's way to the parser and the printer.
pub fn reprint(source: &str) -> Option<String> {
    parse(source).ok().map(|expression| format!("{expression:#}"))
}
