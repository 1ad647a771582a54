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
    parse_shared(&source.into())
}

/// The same. The names and the literals of the result are parts of `source`, and no copies.
pub(super) fn parse_shared(source: &Text) -> Result<Expr> {
    let length = if source.len() > LONGEST_SOURCE { utf16::length(source) } else { 0 };
    if length > LONGEST_SOURCE {
        let message = message!(
            "The language expression length limit exceeded. Limit: '{LONGEST_SOURCE}' and actual: '{length}'."
        );
        return Err(Error::new(ErrorKind::Syntax, message));
    }
    let mut lexer = Lexer::new(source);
    let mut parser = Parser { token: lexer.next()?, lexer, source, open: Vec::with_capacity(16) };
    let expression = parser.expression(0)?;
    match parser.token {
        Token::End => Ok(expression),
        _ => Err(parser.unexpected(Token::End)),
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    source: &'a Text,
    /// The arguments of the calls that are open, so that each call's are allocated once.
    open: Vec<Expr>,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Result<Expr> {
        check_depth(depth)?;
        let literal = match self.token {
            Token::Integer(number) => Value::Int(number),
            Token::Literal { text, has_quote: true } => text.replace("''", "'").into(),
            Token::Literal { text, .. } => self.source.substr_from(text).into(),
            _ => return self.call(depth).and_then(|call| self.accesses(call, depth)),
        };
        self.token = self.lexer.next()?;
        Ok(Expr::Value(literal))
    }

    fn call(&mut self, depth: usize) -> Result<Expr> {
        let first = self.identifier()?;
        let name: Text = if self.accept('.')? {
            format!("{first}.{}", self.identifier()?).into()
        } else {
            self.source.substr_from(first)
        };
        self.expect('(')?;
        let first_argument = self.open.len();
        let mut more = !matches!(self.token, Token::Symbol(')'));
        while more {
            let argument = self.expression(depth + 1)?;
            self.open.push(argument);
            more = self.accept(',')?;
        }
        self.expect(')')?;
        Ok(Expr::call(name, self.open.split_off(first_argument)))
    }

    fn accesses(&mut self, mut base: Expr, depth: usize) -> Result<Expr> {
        loop {
            check_depth(base.extent().depth)?;
            let key = if self.accept('.')? {
                Expr::Value(self.source.substr_from(self.identifier()?).into())
            } else if self.accept('[')? {
                let key = self.expression(depth + 1)?;
                self.expect(']')?;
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

    #[inline]
    fn accept(&mut self, symbol: char) -> Result<bool> {
        let found = matches!(self.token, Token::Symbol(next) if next == symbol);
        if found {
            self.token = self.lexer.next()?;
        }
        Ok(found)
    }

    #[inline]
    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.unexpected(Token::Symbol(symbol))) }
    }

    #[cold]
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
