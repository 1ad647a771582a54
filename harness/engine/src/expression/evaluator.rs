//! The one evaluator. It is strict, unless the context hands it unknown or marked values.

use std::sync::Arc;

use super::error::misuse;
use super::functions::{Builtin, Kind, Site};
use super::lazy::Lazy;
use super::partial::{self, Taint};
use super::syntax::{Access, Call};
use super::{Context, Expr, Result, access};
use crate::Fault;
use crate::limits::check_value;
use crate::value::{Text, Value};

/// About the bytes that one more element or member takes.
pub(super) const MEMBER_COST: usize = 64;

/// The value of `expression`. In partial evaluation it may be unknown or marked, in whole or in part.
pub(crate) fn evaluate(context: &dyn Context, expression: &Expr) -> Result<Value> {
    Evaluator { context, bindings: Vec::new() }.evaluate(expression)
}

pub(super) struct Evaluator<'a> {
    pub(super) context: &'a dyn Context,
    /// The variables of the lambdas that are running, innermost last.
    pub(super) bindings: Vec<(Text, Value)>,
}

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Result<Value> {
        let budget = self.context.budget();
        match expression {
            Expr::Value(value) => Ok(value.clone()),
            Expr::Call(call) => budget.descend(|| self.call(expression, call)),
            Expr::Access(_) => budget.descend(|| self.chain(expression)),
        }
    }

    pub(super) fn evaluate_all(&mut self, expressions: &[Expr]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            values.push(self.evaluate(expression)?);
        }
        Ok(values)
    }

    fn call(&mut self, expression: &Expr, call: &Call) -> Result<Value> {
        let value = match call.builtin {
            Some(&Builtin { name, kind: Kind::Lazy(function) }) => {
                Lazy::run(self, name, call, function, expression)?
            }
            None if call.is_read() => return self.read(expression, call, &[]),
            _ => {
                let arguments = self.evaluate_all(&call.arguments)?;
                self.apply(call, &arguments)
                    .map_err(|error| blame(error, expression, call, arguments))?
            }
        };
        self.admit(&value)?;
        Ok(value)
    }

    /// Calls a function whose arguments have all been evaluated.
    fn apply(&self, call: &Call, arguments: &[Value]) -> Result<Value> {
        let context = self.context;
        let Some(&Builtin { name, kind: Kind::Eager { function, depth } }) = call.builtin else {
            let name = &call.name;
            if !name.contains('.') {
                return Err(misuse!(
                    "arm-functions",
                    "The template function '{name}' is not valid."
                ));
            }
            return context.user_function(name, arguments).unwrap_or_else(|| {
                Err(misuse!("arm-syntax-functions", "The template function '{name}' is not found."))
            });
        };
        context.budget().spend(arguments.iter().filter_map(Value::as_str).map(str::len).sum())?;
        let site = Site { name, call, context, arguments };
        match partial::taint(context, arguments, depth)? {
            Taint::None => function(&site),
            Taint::Unknown => site.residual(),
            Taint::Marked { secret } => {
                let clear: Vec<_> = arguments.iter().map(Value::unmarked).collect();
                let value = function(&Site { arguments: &clear, ..site })?;
                partial::mark(context, value, site.folded(), secret)
            }
        }
    }

    /// Evaluates `root.a[0].b` as one, since what-if may know some members of a read and not others.
    fn chain(&mut self, expression: &Expr) -> Result<Value> {
        let (mut root, mut steps) = (expression, Vec::new());
        while let Expr::Access(access) = root {
            steps.push(Step { expression: root, access });
            root = &access.base;
        }
        steps.reverse();
        match root {
            Expr::Call(call) if call.builtin.is_none() && call.is_read() => {
                self.read(root, call, &steps)
            }
            _ => self.evaluate(root).and_then(|base| self.follow(base, &steps)),
        }
    }

    fn follow(&mut self, mut base: Value, steps: &[Step<'_>]) -> Result<Value> {
        self.context.budget().spend(steps.len() * MEMBER_COST)?;
        for (index, step) in steps.iter().enumerate() {
            let key = self.evaluate(&step.access.key)?;
            base = match access::member(self.context, &base, &key) {
                Ok(member) => member,
                Err(mut error) => {
                    if let Some((_, keys)) = &mut error.lacking {
                        let later = steps[index + 1..].iter();
                        keys.extend(later.map_while(|step| self.evaluate(&step.access.key).ok()));
                    }
                    let parts = [(step.access.base.clone(), base), (step.access.key.clone(), key)];
                    return Err(error.at(step.expression, parts.into_iter()));
                }
            };
        }
        Ok(base)
    }

    /// Makes a read, and follows `steps` from its result.
    fn read(&mut self, expression: &Expr, call: &Call, steps: &[Step<'_>]) -> Result<Value> {
        let context = self.context;
        context
            .allow_read(&call.name)
            .map_err(|error| blame(error, expression, call, Vec::new()))?;
        let arguments = self.evaluate_all(&call.arguments)?;
        let result = if !context.is_partial() {
            context.read(&call.name, &arguments)
        } else if arguments.iter().any(|argument| argument.summary().unknown) {
            partial::unknown(context, partial::folded(call, &arguments))
        } else {
            let clear: Vec<_> = arguments.iter().map(Value::unmarked).collect();
            if let Some(predicted) = context.predicted(&call.name, &clear)
                && let Some(stated) = self.stated(predicted, steps)?
            {
                return Ok(stated);
            }
            context.read(&call.name, &clear).map(|result| partial::remark(result, &arguments))
        };
        let result = result.map_err(|error| blame(error, expression, call, arguments))?;
        self.follow(result, steps)
    }

    /// Follows `steps` through what a template states of a resource, if it states that much.
    fn stated(&mut self, predicted: Value, steps: &[Step<'_>]) -> Result<Option<Value>> {
        let mut base = predicted;
        for step in steps {
            let key = self.evaluate(&step.access.key)?;
            base = match access::member(self.context, &base, &key) {
                Ok(Value::Unknown(_)) => return Ok(None),
                Ok(member) => member,
                Err(error) if matches!(error.lacking, Some((Value::Object(_), _))) => {
                    return Ok(None);
                }
                Err(error) => return Err(error.at(step.expression, std::iter::empty())),
            };
        }
        Ok(Some(base))
    }

    /// Charges for a value that a call has just built, and refuses one that is too large.
    fn admit(&self, value: &Value) -> Result<(), Fault> {
        let built = match value {
            Value::String(text) if Arc::strong_count(text) == 1 => text.len(),
            Value::Array(items) if Arc::strong_count(items) == 1 => items.len() * MEMBER_COST,
            Value::Object(object) if Arc::strong_count(object) == 1 => object.len() * MEMBER_COST,
            _ => 0,
        };
        self.context.budget().spend(built)?;
        check_value(value)
    }
}

/// One access of a chain.
struct Step<'a> {
    expression: &'a Expr,
    access: &'a Access,
}

fn blame(
    error: super::Error,
    expression: &Expr,
    call: &Call,
    arguments: Vec<Value>,
) -> super::Error {
    error.at(expression, call.arguments.iter().cloned().zip(arguments))
}
