//! Calls of functions that choose which of their arguments to evaluate: `if`, `map` and their kin.

use std::ops::RangeInclusive;

use armrepro_arm::Fault;
use armrepro_arm::name::same;

use super::error::misuse;
use super::evaluator::Evaluator;
use super::functions::{check_arity, mistyped};
use super::syntax::Call;
use super::{Error, Expr, Result, partial};
use crate::expression::{Text, Value};
use crate::limits::STEP;

/// Why a lazy function gives no value.
pub(super) enum NoValue {
    Error(Error),
    /// It depends on something that what-if does not know.
    Undecided,
}

impl<E: Into<Error>> From<E> for NoValue {
    fn from(error: E) -> NoValue {
        NoValue::Error(error.into())
    }
}

pub(super) type Flow<T = Value> = Result<T, NoValue>;

/// One call of a lazy function.
pub(super) struct Lazy<'e, 'c> {
    pub(super) name: &'static str,
    evaluator: &'e mut Evaluator<'c>,
    call: &'e Call,
    /// The leading arguments, as far as they have been evaluated.
    operands: Vec<Value>,
    /// Whether a marked value has steered the call, and if so whether a secret one.
    steered: Option<bool>,
}

/// An argument of the form `lambda('x', body)`.
pub(super) struct Lambda<'e> {
    variables: Vec<Text>,
    body: &'e Expr,
}

impl<'e, 'c> Lazy<'e, 'c> {
    pub(super) fn run(
        evaluator: &'e mut Evaluator<'c>,
        name: &'static str,
        call: &'e Call,
        function: fn(&mut Lazy<'_, '_>) -> Flow,
        expression: &Expr,
    ) -> Result<Value> {
        let context = evaluator.context;
        let mut lazy = Lazy { name, evaluator, call, operands: Vec::new(), steered: None };
        match (function(&mut lazy), lazy.steered) {
            (Ok(value), None) => Ok(value),
            (Ok(value), Some(secret)) => partial::mark(context, value, lazy.residual()?, secret),
            (Err(NoValue::Undecided), _) => partial::unknown(context, lazy.residual()?),
            (Err(NoValue::Error(error)), _) => {
                Err(error.at(expression, call.arguments.iter().cloned().zip(lazy.operands)))
            }
        }
    }

    /// Checks the number of arguments, and gives it.
    pub(super) fn arity(&self, allowed: RangeInclusive<usize>) -> Result<usize> {
        check_arity(self.name, allowed, self.call.arguments.len())?;
        Ok(self.call.arguments.len())
    }

    pub(super) fn spend(&self, work: usize) -> Result<(), Fault> {
        self.evaluator.context.budget().spend(work)
    }

    /// Evaluates an argument that the function only passes on.
    pub(super) fn branch(&mut self, index: usize) -> Result<Value> {
        self.evaluator.evaluate(&self.call.arguments[index])
    }

    /// Evaluates the next argument, which may turn out unknown or marked.
    pub(super) fn operand(&mut self) -> Result<Value> {
        let value = self.branch(self.operands.len())?;
        self.operands.push(value.clone());
        Ok(value)
    }

    /// Evaluates the next argument, on which the result depends.
    pub(super) fn known_operand(&mut self) -> Flow {
        let value = self.operand()?;
        self.known(value)
    }

    /// The clear form of a value on which the result depends.
    pub(super) fn known(&mut self, value: Value) -> Flow {
        match value {
            Value::Unknown(_) => Err(NoValue::Undecided),
            Value::Marked(marked) => {
                self.steered = self.steered.max(Some(marked.secret));
                Ok(marked.value.clone())
            }
            known => Ok(known),
        }
    }

    /// The argument at `index` as a lambda with an allowed number of variables.
    pub(super) fn lambda(
        &mut self,
        index: usize,
        variables: RangeInclusive<usize>,
    ) -> Result<Lambda<'e>> {
        let arguments = match &self.call.arguments[index] {
            Expr::Call(call) if call.is("lambda") => &call.arguments,
            _ => return Err(mistyped(self.name, Some(index), "of type 'lambda'", "Token")),
        };
        check_arity("lambda", variables.start() + 1..=variables.end() + 1, arguments.len())?;
        let (names, body) = arguments.split_at(arguments.len() - 1);
        let variables =
            names.iter().enumerate().map(|(index, name)| match self.evaluator.evaluate(name)? {
                Value::String(name) => Ok(name),
                other => {
                    Err(mistyped("lambda", Some(index), "of type 'String'", other.type_name()))
                }
            });
        Ok(Lambda { variables: variables.collect::<Result<_>>()?, body: &body[0] })
    }

    /// Evaluates a lambda's body. Values beyond its variables are left out.
    pub(super) fn apply<const N: usize>(
        &mut self,
        lambda: &Lambda<'_>,
        values: [Value; N],
    ) -> Result<Value> {
        self.spend(STEP)?;
        let outer = self.evaluator.bindings.len();
        self.evaluator.bindings.extend(lambda.variables.iter().cloned().zip(values));
        let result = self.evaluator.evaluate(lambda.body);
        self.evaluator.bindings.truncate(outer);
        result
    }

    /// The value of a running lambda's variable.
    pub(super) fn binding(&self, name: &str) -> Result<Value> {
        self.spend(self.evaluator.bindings.len() * name.len())?;
        let found = self.evaluator.bindings.iter().rfind(|(variable, _)| same(variable, name));
        found.map(|(_, value)| value.clone()).ok_or_else(|| self.outside_lambda())
    }

    pub(super) fn outside_lambda(&self) -> Error {
        misuse!(
            "arm-functions",
            "The template function '{}' is not expected at this location. The function can only be \
             used inside functions expecting a lambda type.",
            self.name
        )
    }

    /// The call with the arguments that were evaluated folded, and the others as written.
    fn residual(&mut self) -> Result<Expr> {
        let mut arguments: Vec<_> = self.operands.iter().cloned().map(Expr::from).collect();
        for argument in &self.call.arguments[arguments.len()..] {
            arguments.push(self.evaluator.unfolded(argument)?);
        }
        Ok(Expr::call(self.call.name.clone(), arguments))
    }
}
