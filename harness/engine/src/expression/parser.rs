//! Turns tokens into a syntax tree.
//!
//! ```text
//! expression = string | integer | name "(" [expression {"," expression}] ")" {access}
//! name       = identifier ["." identifier]
//! access     = "." identifier | "[" expression "]"
//! ```

use armrepro_arm::Fault;

use super::dotnet::utf16;
use super::lexer::{Lexer, Token};
use super::{Error, ErrorKind, Expr, Result};
use crate::expression::{Text, Value};
use crate::limits::EXPRESSION_DEPTH;
use crate::message::message;

/// ARM's limit on one expression, without its brackets.
const LONGEST_SOURCE: usize = 81_920;

/// Parses the source between an expression's brackets.
pub(crate) fn parse(source: &str) -> Result<Expr> {
    let length = utf16::length(source);
    if length > LONGEST_SOURCE {
        let message = message!(
            "The language expression length limit exceeded. Limit: '{LONGEST_SOURCE}' and actual: '{length}'."
        );
        return Err(Error::new(ErrorKind::Syntax, message));
    }
    let mut lexer = Lexer::new(source);
    let mut parser = Parser { token: lexer.next()?, lexer };
    let expression = parser.expression(0)?;
    parser.expect(Token::End)?;
    Ok(expression)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Result<Expr> {
        check_depth(depth)?;
        let literal = match self.token {
            Token::Integer(number) => Value::Int(number),
            Token::Literal(text) if text.contains('\'') => text.replace("''", "'").into(),
            Token::Literal(text) => text.into(),
            _ => return self.call(depth).and_then(|call| self.accesses(call, depth)),
        };
        self.token = self.lexer.next()?;
        Ok(Expr::Value(literal))
    }

    fn call(&mut self, depth: usize) -> Result<Expr> {
        let first = self.identifier()?;
        let name: Text = if self.accept(Token::Symbol('.'))? {
            format!("{first}.{}", self.identifier()?).into()
        } else {
            first.into()
        };
        self.expect(Token::Symbol('('))?;
        let mut arguments = Vec::new();
        let mut more = self.token != Token::Symbol(')');
        while more {
            arguments.push(self.expression(depth + 1)?);
            more = self.accept(Token::Symbol(','))?;
        }
        self.expect(Token::Symbol(')'))?;
        Ok(Expr::call(name, arguments))
    }

    fn accesses(&mut self, mut base: Expr, depth: usize) -> Result<Expr> {
        loop {
            check_depth(base.extent().depth)?;
            let key = if self.accept(Token::Symbol('.'))? {
                Expr::Value(self.identifier()?.into())
            } else if self.accept(Token::Symbol('['))? {
                let key = self.expression(depth + 1)?;
                self.expect(Token::Symbol(']'))?;
                key
            } else {
                return Ok(base);
            };
            base = Expr::access(base, key);
        }
    }

    fn identifier(&mut self) -> Result<&'a str> {
        let Token::Identifier(name) = self.token else {
            return Err(self.unexpected(Token::Identifier("")));
        };
        self.token = self.lexer.next()?;
        Ok(name)
    }

    fn accept(&mut self, token: Token<'_>) -> Result<bool> {
        let found = self.token == token;
        if found {
            self.token = self.lexer.next()?;
        }
        Ok(found)
    }

    fn expect(&mut self, token: Token<'_>) -> Result<()> {
        if self.accept(token)? { Ok(()) } else { Err(self.unexpected(token)) }
    }

    fn unexpected(&self, wanted: Token<'_>) -> Error {
        let message = message!(
            "Unable to parse language expression '{}': expected token '{}' and actual '{}'.",
            self.lexer.source,
            wanted.kind(),
            self.token.kind()
        );
        Error::new(ErrorKind::Syntax, message)
    }
}

pub(super) fn check_depth(depth: usize) -> Result<(), Fault> {
    if depth > EXPRESSION_DEPTH {
        return Err(Fault::Limit(format!(
            "an expression is nested more than {EXPRESSION_DEPTH} deep"
        )));
    }
    Ok(())
}
