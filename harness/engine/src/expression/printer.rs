//! Prints an expression as ARM does. What is printed parses to the same expression.

use std::fmt::{self, Display, Formatter};

use super::Expr;
use super::dotnet::json;
use super::lexer::is_identifier;
use crate::expression::Value;

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Value(value) => literal(f, value),
            Expr::Call(call) => list(f, &call.name, &call.arguments, |f, argument| argument.fmt(f)),
            Expr::Access(access) => {
                access.base.fmt(f)?;
                match &access.key {
                    Expr::Value(Value::String(name)) if is_identifier(name) => write!(f, ".{name}"),
                    key => {
                        f.write_str("[")?;
                        key.fmt(f)?;
                        f.write_str("]")
                    }
                }
            }
        }
    }
}

/// Prints the expression that builds `value`.
fn literal(f: &mut Formatter<'_>, value: &Value) -> fmt::Result {
    match value {
        Value::Null => f.write_str("null()"),
        Value::Bool(truth) => write!(f, "{truth}()"),
        Value::Int(number) => write!(f, "{number}"),
        Value::Float(_) => write!(f, "json('{}')", json::write(value)),
        Value::String(text) => quoted(f, text),
        Value::Array(items) => list(f, "createArray", items.iter(), literal),
        Value::Object(object) => list(f, "createObject", object.iter(), |f, (key, member)| {
            quoted(f, key)?;
            comma(f)?;
            literal(f, member)
        }),
        Value::Unknown(residual) => residual.fmt(f),
        Value::Marked(marked) if f.sign_plus() => literal(f, &marked.value),
        Value::Marked(marked) => marked.origin.fmt(f),
    }
}

fn list<T>(
    f: &mut Formatter<'_>,
    function: &str,
    arguments: impl IntoIterator<Item = T>,
    print: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    write!(f, "{function}(")?;
    for (index, argument) in arguments.into_iter().enumerate() {
        if index > 0 {
            comma(f)?;
        }
        print(f, argument)?;
    }
    f.write_str(")")
}

fn comma(f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(if f.alternate() { "," } else { ", " })
}

fn quoted(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    write!(f, "'{}'", text.replace('\'', "''"))
}
