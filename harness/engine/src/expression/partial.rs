//! What what-if's partial evaluation adds: values that are unknown, and values that are marked.
//!
//! A function never meets either where it looks. If an operand is unknown, the call is left over as
//! a residual expression; if one is marked, the function runs on clear values and its result is marked.

use std::sync::Arc;

use super::evaluator::Evaluator;
use super::parser::check_depth;
use super::syntax::{Call, Extent};
use super::{Context, ErrorKind, Expr, Result};
use crate::expression::{Marked, Value};
use crate::limits::check_size;

/// What keeps operands from being used as they are, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Taint {
    None,
    Marked { secret: bool },
    Unknown,
}

/// The worst taint in the first `depth` levels of `values`. The values themselves are level one.
pub(super) fn taint(context: &dyn Context, values: &[Value], depth: usize) -> Result<Taint> {
    let mut worst = Taint::None;
    for value in values.iter().filter(|value| !is_plain(value)) {
        context.budget().spend(value.summary().size as usize)?;
        worst = worst.max(taint_of(value, depth));
    }
    Ok(worst)
}

fn is_plain(value: &Value) -> bool {
    let summary = value.summary();
    !summary.unknown && !summary.marked
}

fn taint_of(value: &Value, depth: usize) -> Taint {
    let below = |member| taint_of(member, depth - 1);
    match value {
        _ if depth == 0 || is_plain(value) => None,
        Value::Marked(marked) => {
            Some(taint_of(&marked.value, depth).max(Taint::Marked { secret: marked.secret }))
        }
        Value::Array(items) => items.iter().map(below).max(),
        Value::Object(object) => object.iter().map(|(_, member)| below(member)).max(),
        _ => Some(Taint::Unknown),
    }
    .unwrap_or(Taint::None)
}

/// The call with its arguments replaced by their values.
pub(super) fn folded(call: &Call, arguments: &[Value]) -> Expr {
    Expr::call(call.name.clone(), arguments.iter().cloned().map(Expr::from).collect())
}

/// The value that stands for `residual`.
pub(super) fn unknown(context: &dyn Context, residual: Expr) -> Result<Value> {
    admit(context, &residual)?;
    Ok(Value::Unknown(Arc::new(residual)))
}

/// Marks `value` as the result of `origin`. An unknown value already shows where it comes from.
pub(super) fn mark(
    context: &dyn Context,
    value: Value,
    origin: Expr,
    secret: bool,
) -> Result<Value> {
    admit(context, &origin)?;
    if matches!(value, Value::Unknown(_)) {
        return Ok(value);
    }
    let secret = secret || holds_secret(&value);
    Ok(Value::Marked(Arc::new(Marked { value: value.unmarked(), origin, secret })))
}

pub(super) fn holds_secret(value: &Value) -> bool {
    Extent::of(value).secret
}

/// Puts secrets that a read took in clear back under their marks, if the read is left over.
pub(super) fn remark(result: Value, arguments: &[Value]) -> Value {
    let Value::Unknown(residual) = &result else { return result };
    let (Expr::Call(call), true) = (&**residual, arguments.iter().any(holds_secret)) else {
        return result;
    };
    let restored =
        call.arguments.iter().enumerate().map(|(index, clear)| match arguments.get(index) {
            Some(argument) if holds_secret(argument) => argument.clone().into(),
            _ => clear.clone(),
        });
    Value::Unknown(Arc::new(Expr::call(call.name.clone(), restored.collect())))
}

/// The text that stands for `value` as an object's key, if it is a string or may become one.
pub(super) fn key(value: &Value) -> Option<crate::expression::Text> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Unknown(residual) => Some(format!("[{residual}]").into()),
        Value::Marked(marked) => {
            marked.value.as_str().map(|_| format!("[{}]", marked.origin).into())
        }
        _ => None,
    }
}

fn admit(context: &dyn Context, expression: &Expr) -> Result<()> {
    let extent = expression.extent();
    check_depth(extent.depth)?;
    check_size(extent.size)?;
    Ok(context.budget().spend(extent.size)?)
}

impl Evaluator<'_> {
    /// An expression that what-if does not evaluate, as it prints it: only loop indexes and reads by symbol change.
    pub(super) fn unfolded(&mut self, expression: &Expr) -> Result<Expr> {
        self.context.budget().descend(|| match expression {
            Expr::Value(_) => Ok(expression.clone()),
            Expr::Access(access) => {
                Ok(Expr::access(self.unfolded(&access.base)?, self.unfolded(&access.key)?))
            }
            Expr::Call(call) => {
                if call.is("copyIndex")
                    && let Some(index) = tolerate(self.evaluate(expression))?
                {
                    return Ok(index.into());
                }
                if let Some(read) = self.read_by_symbol(call)? {
                    return Ok(read);
                }
                let arguments = call.arguments.iter().map(|argument| self.unfolded(argument));
                Ok(Expr::call(call.name.clone(), arguments.collect::<Result<_>>()?))
            }
        })
    }

    fn read_by_symbol(&mut self, call: &Call) -> Result<Option<Expr>> {
        if !call.is_read() {
            return Ok(None);
        }
        let Some(arguments) = tolerate(self.evaluate_all(&call.arguments))? else {
            return Ok(None);
        };
        let by_symbol =
            arguments.first().and_then(Value::as_str).is_some_and(|name| !name.contains('/'));
        if !by_symbol || !arguments.iter().all(is_plain) {
            return Ok(None);
        }
        Ok(self.context.unfolded_read(&call.name, &arguments))
    }
}

/// Swallows an error, unless it is the harness's own.
fn tolerate<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind, ErrorKind::Fault(_)) => Err(error),
        other => Ok(other.ok()),
    }
}
