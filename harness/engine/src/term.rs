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

    /// The expression that gives what `json` gives when it stands in a template.
    pub fn from_template(json: &Json) -> Term {
        match json {
            Json::String(text) if text.starts_with("[[") && text.ends_with(']') => {
                Term::Literal(text[1..].into())
            }
            Json::String(text) => Term::parse(text).unwrap_or_else(|| Term::Literal(json.clone())),
            Json::Array(items) => {
                Term::Call("createArray".into(), items.iter().map(Term::from_template).collect())
            }
            Json::Object(members) => {
                let pairs = members.iter().flat_map(|(key, value)| {
                    [Term::from_template(&key.as_str().into()), Term::from_template(value)]
                });
                Term::Call("createObject".into(), pairs.collect())
            }
            _ => Term::Literal(json.clone()),
        }
    }

    /// What to write in a template to get this expression's value.
    pub fn to_template(&self) -> Json {
        let Term::Literal(value) = self else { return format!("[{self}]").into() };
        let mut json = value.clone();
        escape(&mut json);
        json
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

/// Doubles the opening bracket of each string that a template would take for an expression.
fn escape(json: &mut Json) {
    match json {
        Json::String(text) if text.starts_with('[') && text.ends_with(']') => text.insert(0, '['),
        Json::Array(items) => items.iter_mut().for_each(escape),
        Json::Object(members) => members.values_mut().for_each(escape),
        _ => {}
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_expression().fmt(f)
    }
}
