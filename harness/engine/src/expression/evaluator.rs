//! The one evaluator. It is strict, unless the context hands it unknown or marked values.

use std::borrow::Cow;
use std::slice;
use std::sync::Arc;

use arcstr::ArcStr;
use armrepro_arm::Fault;

use super::error::misuse;
use super::functions::{Builtin, Evaluation, Invocation};
use super::lazy::Lazy;
use super::partial::{self, Taint};
use super::stated::Stated;
use super::syntax::{Access, Call};
use super::{Context, Error, Expr, Fact, Result, derived_secrets};
use crate::expression::{Text, Value};
use crate::limits::STEP;
use crate::message::Problem;

/// About the bytes that one more element or member takes.
pub(super) const MEMBER_COST: usize = 64;

/// The value of `expression`. In partial evaluation it may be unknown or marked, in whole or in part.
pub(crate) fn evaluate(context: &dyn Context, expression: &Expr) -> Result<Value> {
    Evaluator { context, bindings: Vec::new(), stated: Stated::default() }.evaluate(expression)
}

pub(super) struct Evaluator<'a> {
    pub(super) context: &'a dyn Context,
    /// The variables of the lambdas that are running, innermost last.
    pub(super) bindings: Vec<(Text, Value)>,
    stated: Stated,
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
            Some(&Builtin { name, kind: Evaluation::Lazy(function) }) => {
                Lazy::run(self, name, call, function, expression)?
            }
            None if call.is_read() => return self.read(expression, call),
            _ => {
                let arguments: Cow<[Value]> = match &call.arguments[..] {
                    // Such as `parameters('name')`, which is by far the most common call.
                    [Expr::Value(only)] => slice::from_ref(only).into(),
                    all => self.evaluate_all(all)?.into(),
                };
                self.apply(call, &arguments)
                    .map_err(|error| blame(error, expression, call, arguments.into()))?
            }
        };
        self.admit(&value)?;
        Ok(value)
    }

    /// Calls a function whose arguments have all been evaluated.
    fn apply(&self, call: &Call, arguments: &[Value]) -> Result<Value> {
        let context = self.context;
        let Some(&Builtin { name, kind: Evaluation::Eager { function, depth } }) = call.builtin
        else {
            let name = &call.name;
            let undefined = || Problem::Undefined { name: name.to_string() };
            if !name.contains('.') {
                let error =
                    misuse!("arm-functions", "The template function '{name}' is not valid.");
                return Err(error.with(undefined()));
            }
            return context.user_function(name, arguments).unwrap_or_else(|| {
                let error =
                    misuse!("arm-syntax-functions", "The template function '{name}' is not found.");
                Err(error.with(undefined()))
            });
        };
        context.budget().spend(arguments.iter().filter_map(Value::as_str).map(str::len).sum())?;
        let invocation = Invocation { name, call, context, arguments };
        match partial::taint(context, arguments, depth)? {
            Taint::None => {
                let value = function(&invocation)?;
                derived_secrets::note(&invocation, &value)?;
                Ok(value)
            }
            Taint::Unknown => invocation.residual(),
            Taint::Marked { secret } => {
                let clear: Vec<_> = arguments.iter().map(Value::unmarked).collect();
                let in_clear = Invocation { arguments: &clear, ..invocation };
                let value = function(&in_clear)?;
                derived_secrets::note(&in_clear, &value)?;
                partial::mark(context, value, invocation.folded(), secret)
            }
        }
    }

    /// Evaluates `root.a[0].b` as one, so that an error can tell which keys were still to come.
    fn chain(&mut self, expression: &Expr) -> Result<Value> {
        let (mut root, mut steps) = (expression, Vec::new());
        while let Expr::Access(access) = root {
            steps.push((root, access));
            root = &access.base;
        }
        self.context.budget().spend(steps.len() * STEP)?;
        let mut base = match steps.last() {
            Some((_, first)) if is_deployment_name(first) => {
                self.context.fact(Fact::DeploymentHeading)?
            }
            _ => self.evaluate(root)?,
        };
        while let Some((step, access)) = steps.pop() {
            let key = self.evaluate(&access.key)?;
            base = self.stated.member(self.context, &base, &key).map_err(|mut error| {
                if let Some((_, keys)) = &mut error.lacking {
                    keys.extend(
                        steps.iter().rev().map_while(|(_, later)| self.evaluate(&later.key).ok()),
                    );
                }
                error.at(step, [(access.base.clone(), base), (access.key.clone(), key)].into_iter())
            })?;
        }
        Ok(base)
    }

    fn read(&mut self, expression: &Expr, call: &Call) -> Result<Value> {
        let context = self.context;
        context
            .allow_read(&call.name)
            .map_err(|error| blame(error, expression, call, Vec::new()))?;
        let arguments = self.evaluate_all(&call.arguments)?;
        let result = if context.is_partial() {
            self.predict(call, &arguments)
        } else {
            context.read(&call.name, &arguments)
        };
        result.map_err(|error| blame(error, expression, call, arguments))
    }

    fn predict(&mut self, call: &Call, arguments: &[Value]) -> Result<Value> {
        let context = self.context;
        if arguments.iter().any(|argument| argument.summary().unknown) {
            return partial::unknown(context, partial::folded(call, arguments));
        }
        let clear: Vec<_> = arguments.iter().map(Value::unmarked).collect();
        let open = partial::remark(context.read(&call.name, &clear)?, arguments);
        match context.predicted(&call.name, &clear) {
            Some(predicted) => self.stated.track(context, &predicted, &open),
            None => Ok(open),
        }
    }

    /// Charges for a value that a call has just built, and refuses one that is too large.
    fn admit(&self, value: &Value) -> Result<(), Fault> {
        let built = match value {
            Value::String(text) if ArcStr::strong_count(text.parent()) == Some(1) => text.len(),
            Value::Array(items) if Arc::strong_count(items) == 1 => items.len() * MEMBER_COST,
            Value::Object(object) if Arc::strong_count(object) == 1 => object.len() * MEMBER_COST,
            _ => 0,
        };
        self.context.budget().spend(built)?;
        value.check_limits()
    }
}

/// Whether this is `deployment().name`, from which Bicep makes the name of nearly every module.
fn is_deployment_name(Access { base, key, .. }: &Access) -> bool {
    matches!(base, Expr::Call(call) if call.is("deployment") && call.arguments.is_empty())
        && matches!(key, Expr::Value(Value::String(key)) if key == "name")
}

fn blame(error: Error, expression: &Expr, call: &Call, arguments: Vec<Value>) -> Error {
    error.at(expression, call.arguments.iter().cloned().zip(arguments))
}
