//! A place in a template where expressions are evaluated, and what they can see from there.

use std::cell::RefCell;

use armrepro_arm::name::{fold, same};
use armrepro_arm::{Scope, Time};

use super::type_check::{ValueOwner, check_type};
use super::{Frame, facts};
use crate::expression::{Context, Error, Expr, Fact, Result, Text, Value};
use crate::limits::Budget;
use crate::message::{message, see};
use crate::secrets::Secrets;
use crate::template::Function;

#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) frame: &'a Frame,
    /// The element of a resource or output loop.
    element: Option<&'a Element>,
    /// The element of a property or variable loop.
    inner: Option<&'a Element>,
    resolver: Option<&'a dyn ReadResolver>,
    is_default: bool,
    /// The user function whose body this is, with its arguments.
    call: Option<(&'a Function, &'a [Value])>,
}

/// One turn of a loop.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub(crate) name: Text,
    pub(crate) index: usize,
}

/// Answers reads: with what the jobs fetched when running, and with predictions in what-if.
///
/// The methods are those of [`Context`].
pub(crate) trait ReadResolver {
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value>;

    fn predicted(&self, _function: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }

    fn unfolded_read(&self, _function: &str, _arguments: &[Value]) -> Option<Expr> {
        None
    }
}

impl<'a> Site<'a> {
    pub(super) fn new(frame: &'a Frame) -> Self {
        Site { frame, element: None, inner: None, resolver: None, is_default: false, call: None }
    }

    pub(crate) fn in_element(self, element: Option<&'a Element>) -> Self {
        Site { element, ..self }
    }

    pub(super) fn in_inner_loop(self, element: &'a Element) -> Self {
        Site { inner: Some(element), ..self }
    }

    pub(super) fn in_default(self) -> Self {
        Site { is_default: true, ..self }
    }

    pub(crate) fn reading(self, resolver: &'a dyn ReadResolver) -> Self {
        Site { resolver: Some(resolver), ..self }
    }

    fn call_function(&self, function: &Function, arguments: &[Value]) -> Result<Value> {
        let Function { name, parameters, output, .. } = function;
        if arguments.len() != parameters.len() {
            let text = message!(
                "The template language function '{name}' expects exactly '{}' parameters.",
                parameters.len()
            );
            return Err(Error::invalid(see(text, "arm-functions")));
        }
        let site = Site { call: Some((function, arguments)), ..Site::new(self.frame) };
        for (parameter, argument) in parameters.iter().zip(arguments) {
            check_type(
                &site,
                ValueOwner::Argument(name, parameter_name(parameter)),
                parameter,
                argument,
            )?;
        }
        let body = output.as_object().and_then(|output| output.entry("value"));
        let result =
            body.map_or(Ok(Value::Null), |body| site.evaluate(&body.value, body.offset))?;
        check_type(&site, ValueOwner::Result(name), output, &result)?;
        Ok(result)
    }

    fn require_default(&self, function: &str) -> Result<()> {
        if self.is_default {
            return Ok(());
        }
        let text = message!(
            "The template function '{function}' is not expected at this location. The function \
             can only be used with parameter default value expresions."
        );
        Err(Error::invalid(see(text, "arm-functions")))
    }
}

impl Context for Site<'_> {
    fn budget(&self) -> &Budget {
        &self.frame.services.budget
    }

    fn secrets(&self) -> &RefCell<Secrets> {
        &self.frame.services.secrets
    }

    fn is_partial(&self) -> bool {
        self.frame.is_partial
    }

    fn scope(&self) -> &Scope {
        &self.frame.deployment.scope
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        let Some((function, arguments)) = self.call else { return self.frame.parameter(name) };
        let index =
            function.parameters.iter().position(|parameter| same(parameter_name(parameter), name));
        index.map(|index| arguments[index].clone()).ok_or_else(|| {
            let text = message!(
                "The parameter '{name}' is not found in template function '{}'.",
                function.name
            );
            Error::invalid(see(text, "arm-syntax-functions"))
        })
    }

    fn variable(&self, name: &str) -> Result<Value> {
        self.frame.variable(name)
    }

    fn copy_index(&self, name: Option<&str>) -> Result<i64> {
        let found = match name.filter(|name| !name.is_empty()) {
            None => self.element,
            Some(name) => {
                self.inner.into_iter().chain(self.element).find(|element| same(&element.name, name))
            }
        };
        found.map(|element| element.index as i64).ok_or_else(|| {
            let text = match self.inner.or(self.element) {
                None => "The template function 'copyIndex' is not expected at this location. The \
                     function can only be used in a resource with copy specified."
                    .into(),
                Some(_) => message!(
                    "The template language function 'copyIndex' has an invalid argument. The \
                     provided copy name '{}' doesn't exist in the resource.",
                    name.unwrap_or_default()
                ),
            };
            Error::invalid(see(text, "arm-resource-loops"))
        })
    }

    fn allow_read(&self, function: &str) -> Result<()> {
        self.resolver.map(drop).ok_or_else(|| not_expected(function))
    }

    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        self.resolver.ok_or_else(|| not_expected(function))?.read(function, arguments)
    }

    fn predicted(&self, function: &str, arguments: &[Value]) -> Option<Value> {
        self.resolver?.predicted(function, arguments)
    }

    fn unfolded_read(&self, function: &str, arguments: &[Value]) -> Option<Expr> {
        self.resolver?.unfolded_read(function, arguments)
    }

    fn user_function(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let function = self.frame.template.functions.get(&fold(name))?;
        Some(self.call_function(function, arguments))
    }

    fn fact(&self, fact: Fact<'_>) -> Result<Value> {
        facts::tell(self.frame, fact)
    }

    fn now(&self) -> Result<Time> {
        self.require_default("utcNow")?;
        self.frame.is_of_its_moment.set(true);
        Ok(self.frame.services.client.now())
    }

    fn new_guid(&self) -> Result<String> {
        self.require_default("newGuid")?;
        self.frame.is_of_its_moment.set(true);
        let Frame { services, deployment, new_guids, .. } = self.frame;
        new_guids.update(|count| count + 1);
        Ok(services.guids.new_guid(&deployment.lineage, new_guids.get()))
    }
}

pub(super) fn not_expected(function: &str) -> Error {
    Error::invalid(see(
        message!("The template function '{function}' is not expected at this location."),
        "arm-functions",
    ))
}

fn parameter_name(parameter: &Value) -> &str {
    parameter.member("name").and_then(Value::as_str).unwrap_or_default()
}
