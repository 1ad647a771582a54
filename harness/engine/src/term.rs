//! An expression as a plain tree, for the tools that take templates apart.

use std::fmt;

use serde_json::Value as Json;

use crate::expression::{Expr, parse, source};

/// A parsed expression that can be edited. It prints without the brackets.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// A value. Only strings and integers are parsed as such; any other prints as the call that builds it.
    Literal(Json),
    /// A function's name as it was written, and the arguments.
    Call(String, Vec<Term>),
    /// The base and the key of `base.key` or `base[key]`.
    Access(Box<[Term; 2]>),
}

impl Term {
    /// Whether a template's string is meant as an expression, well formed or not.
    pub fn is_expression(text: &str) -> bool {
        source(text).is_some()
    }

    /// The expression in a template's string, brackets included, if it is a well-formed one.
    pub fn parse(text: &str) -> Option<Term> {
        Some(Term::of(&parse(source(text)?).ok()?))
    }

    /// The expressions directly inside this one.
    pub fn operands(&self) -> &[Term] {
        match self {
            Term::Literal(_) => &[],
            Term::Call(_, arguments) => arguments,
            Term::Access(pair) => &pair[..],
        }
    }

    /// The same, to be changed.
    pub fn operands_mut(&mut self) -> &mut [Term] {
        match self {
            Term::Literal(_) => &mut [],
            Term::Call(_, arguments) => arguments,
            Term::Access(pair) => &mut pair[..],
        }
    }

    /// The text, if this is a string literal.
    pub fn as_str(&self) -> Option<&str> {
        if let Term::Literal(value) = self { value.as_str() } else { None }
    }

    /// The arguments, if this is a call of `function`.
    pub fn arguments_of(&self, function: &str) -> Option<&[Term]> {
        match self {
            Term::Call(name, arguments) if name.eq_ignore_ascii_case(function) => Some(arguments),
            _ => None,
        }
    }

    /// The outermost calls of `reference()`, `list*()` and their like, from left to right.
    pub fn reads(&self) -> Vec<&Term> {
        if let Term::Call(name, _) = self
            && Expr::call(name.as_str(), Vec::new()).find_call(&mut |call| call.is_read())
        {
            return vec![self];
        }
        self.operands().iter().flat_map(Term::reads).collect()
    }

    pub(crate) fn of(expression: &Expr) -> Term {
        match expression {
            Expr::Value(value) => Term::Literal(value.to_json()),
            Expr::Call(call) => {
                Term::Call(call.name.to_string(), call.arguments.iter().map(Term::of).collect())
            }
            Expr::Access(access) => {
                Term::Access(Box::new([Term::of(&access.base), Term::of(&access.key)]))
            }
        }
    }

    pub(crate) fn to_expression(&self) -> Expr {
        match self {
            Term::Literal(value) => Expr::Value(value.into()),
            Term::Call(name, arguments) => {
                Expr::call(name.as_str(), arguments.iter().map(Term::to_expression).collect())
            }
            Term::Access(pair) => Expr::access(pair[0].to_expression(), pair[1].to_expression()),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_expression().fmt(f)
    }
}
