//! A place in a template where expressions are evaluated, and what they can see from there.

use super::{Frame, facts};
use crate::expression::{Context, Error, Expr, Fact, Result};
use crate::limits::Budget;
use crate::refusal::see;
use crate::template::Function;
use crate::template::types::{self, Subject};
use crate::value::{Text, Value, fold, same};
use crate::{Scope, Time};

#[derive(Clone, Copy)]
pub(crate) struct Site<'a, 'w> {
    pub(crate) frame: &'a Frame<'w>,
    /// The element of a resource or output loop.
    element: Option<&'a Element>,
    /// The element of a property or variable loop.
    inner: Option<&'a Element>,
    reader: Option<&'a dyn Reader>,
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
pub(crate) trait Reader {
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value>;

    fn predicted(&self, _function: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }

    fn unfolded_read(&self, _function: &str, _arguments: &[Value]) -> Option<Expr> {
        None
    }
}

impl<'a, 'w> Site<'a, 'w> {
    pub(super) fn new(frame: &'a Frame<'w>) -> Self {
        Site { frame, element: None, inner: None, reader: None, is_default: false, call: None }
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

    pub(crate) fn reading(self, reader: &'a dyn Reader) -> Self {
        Site { reader: Some(reader), ..self }
    }

    fn call_function(&self, function: &Function, arguments: &[Value]) -> Result<Value> {
        let Function { name, parameters, output, .. } = function;
        if arguments.len() != parameters.len() {
            let text = format!(
                "The template language function '{name}' expects exactly '{}' parameters.",
                parameters.len()
            );
            return Err(Error::invalid(see(text, "arm-functions")));
        }
        let site = Site { call: Some((function, arguments)), ..Site::new(self.frame) };
        for (parameter, argument) in parameters.iter().zip(arguments) {
            types::check(
                &site,
                Subject::Argument(name, parameter_name(parameter)),
                parameter,
                argument,
            )?;
        }
        let body = output.as_object().and_then(|output| output.entry("value"));
        let result =
            body.map_or(Ok(Value::Null), |body| site.evaluate(&body.value, body.offset))?;
        types::check(&site, Subject::Result(name), output, &result)?;
        Ok(result)
    }

    fn require_default(&self, function: &str) -> Result<()> {
        if self.is_default {
            return Ok(());
        }
        let text = format!(
            "The template function '{function}' is not expected at this location. The function \
             can only be used with parameter default value expresions."
        );
        Err(Error::invalid(see(text, "arm-functions")))
    }
}

impl Context for Site<'_, '_> {
    fn budget(&self) -> &Budget {
        &self.frame.session.budget
    }

    fn is_partial(&self) -> bool {
        self.frame.is_partial
    }

    fn scope(&self) -> &Scope {
        &self.frame.submission.scope
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        let Some((function, arguments)) = self.call else { return self.frame.parameter(name) };
        let index =
            function.parameters.iter().position(|parameter| same(parameter_name(parameter), name));
        index.map(|index| arguments[index].clone()).ok_or_else(|| {
            let text = format!(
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
                Some(_) => format!(
                    "The template language function 'copyIndex' has an invalid argument. The \
                     provided copy name '{}' doesn't exist in the resource.",
                    name.unwrap_or_default()
                ),
            };
            Error::invalid(see(text, "arm-resource-loops"))
        })
    }

    fn allow_read(&self, function: &str) -> Result<()> {
        self.reader.map(drop).ok_or_else(|| not_expected(function))
    }

    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        self.reader.ok_or_else(|| not_expected(function))?.read(function, arguments)
    }

    fn predicted(&self, function: &str, arguments: &[Value]) -> Option<Value> {
        self.reader?.predicted(function, arguments)
    }

    fn unfolded_read(&self, function: &str, arguments: &[Value]) -> Option<Expr> {
        self.reader?.unfolded_read(function, arguments)
    }

    fn user_function(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let function = self.frame.template.functions.get(&*fold(name))?;
        Some(self.call_function(function, arguments))
    }

    fn fact(&self, fact: Fact<'_>) -> Result<Value> {
        facts::tell(self.frame, fact)
    }

    fn now(&self) -> Result<Time> {
        self.require_default("utcNow")?;
        Ok(self.frame.session.now.get())
    }

    fn new_guid(&self) -> Result<String> {
        self.require_default("newGuid")?;
        Ok(self.frame.session.guid("newGuid"))
    }
}

pub(super) fn not_expected(function: &str) -> Error {
    Error::invalid(see(
        format!("The template function '{function}' is not expected at this location."),
        "arm-functions",
    ))
}

fn parameter_name(parameter: &Value) -> &str {
    parameter.member("name").and_then(Value::as_str).unwrap_or_default()
}
