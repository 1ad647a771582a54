//! ARM's expressions outside a template, as Azure Policy and the provider rules write them.
//!
//! The usual functions work as in a template. All others, such as `field()`, are the host's.

use std::cell::RefCell;

use armrepro_arm::{Scope, Time};
use serde_json::Value as Json;

use super::{Context, Error, Expr, Fact, Result, Value, evaluate, parse, source};
use crate::limits::Budget;
use crate::secrets::Secrets;

/// Gives the value of one of the host's functions, by its name and its arguments.
type HostCall<'a, E> = dyn Fn(&str, &[Json]) -> Result<Json, E> + 'a;

/// Makes a call of the host look like one of a user function, which the evaluator passes on.
const HOST: &str = "host.";

/// A parsed expression that belongs to no template.
#[derive(Clone, Debug)]
pub struct HostedExpression(Expr);

/// Why a [`HostedExpression`] has no value.
#[derive(Debug)]
pub enum HostedError<E> {
    /// One of the host's functions failed.
    Host(E),
    /// One of ARM's functions failed, with this message.
    Arm(String),
}

impl HostedExpression {
    /// Parses `text` if it stands in square brackets. The error is ARM's message.
    pub fn parse(text: &str) -> Result<Option<HostedExpression>, String> {
        let parsed = source(text).map(parse).transpose();
        let parsed = parsed.map_err(|error| error.message.text.clone())?;
        Ok(parsed.map(|expression| HostedExpression(for_host(&expression))))
    }

    /// The functions that it calls and ARM does not have.
    pub fn host_functions(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.0.find_call(&mut |call| {
            names.extend(call.name.strip_prefix(HOST).map(String::from));
            false
        });
        names
    }

    /// The value. `host` also answers `parameters()`, `resourceGroup()` and `subscription()`.
    pub fn evaluate<E>(&self, now: Time, host: &HostCall<'_, E>) -> Result<Json, HostedError<E>> {
        let (budget, secrets, failure) = Default::default();
        let context = Hosted { budget, secrets, scope: Scope::Tenant, now, host, failure };
        evaluate(&context, &self.0).map(|value| value.to_json()).map_err(|error| {
            let of_arm = || HostedError::Arm(error.message.text.clone());
            context.failure.take().map_or_else(of_arm, HostedError::Host)
        })
    }
}

fn for_host(expression: &Expr) -> Expr {
    match expression {
        Expr::Value(_) => expression.clone(),
        Expr::Access(access) => Expr::access(for_host(&access.base), for_host(&access.key)),
        Expr::Call(call) => {
            let prefix = if call.builtin.is_some() { "" } else { HOST };
            let arguments = call.arguments.iter().map(for_host).collect();
            Expr::call(&*format!("{prefix}{}", call.name), arguments)
        }
    }
}

struct Hosted<'a, E> {
    budget: Budget,
    secrets: RefCell<Secrets>,
    scope: Scope,
    now: Time,
    host: &'a HostCall<'a, E>,
    failure: RefCell<Option<E>>,
}

impl<E> Hosted<'_, E> {
    fn ask(&self, name: &str, arguments: &[Json]) -> Result<Value> {
        (self.host)(name, arguments).map(|json| Value::from(&json)).map_err(|failure| {
            self.failure.replace(Some(failure));
            Error::invalid("the host's function failed")
        })
    }
}

fn needs_template<T>() -> Result<T> {
    Err(Error::invalid("it uses a function that works only in a template"))
}

impl<E> Context for Hosted<'_, E> {
    fn budget(&self) -> &Budget {
        &self.budget
    }

    fn secrets(&self) -> &RefCell<Secrets> {
        &self.secrets
    }

    fn is_partial(&self) -> bool {
        false
    }

    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        self.ask("parameters", &[name.into()])
    }

    fn variable(&self, _: &str) -> Result<Value> {
        needs_template()
    }

    fn copy_index(&self, _: Option<&str>) -> Result<i64> {
        needs_template()
    }

    fn allow_read(&self, _: &str) -> Result<()> {
        needs_template()
    }

    fn read(&self, _: &str, _: &[Value]) -> Result<Value> {
        needs_template()
    }

    fn user_function(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let arguments: Vec<Json> = arguments.iter().map(Value::to_json).collect();
        Some(self.ask(name.strip_prefix(HOST)?, &arguments))
    }

    fn fact(&self, fact: Fact<'_>) -> Result<Value> {
        match fact {
            Fact::ResourceGroup => self.ask("resourceGroup", &[]),
            Fact::Subscription => self.ask("subscription", &[]),
            _ => needs_template(),
        }
    }

    fn now(&self) -> Result<Time> {
        Ok(self.now)
    }

    fn new_guid(&self) -> Result<String> {
        needs_template()
    }
}
