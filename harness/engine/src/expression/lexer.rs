//! Cuts an expression's source into tokens.

use std::fmt;

use super::dotnet::utf16;
use super::{Error, ErrorKind, Result};
use crate::message::message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Identifier(&'a str),
    /// The text between the quotes, in which a quote is still doubled.
    Literal {
        text: &'a str,
        has_quote: bool,
    },
    Integer(i64),
    Symbol(char),
    End,
}

impl Token<'_> {
    /// The name that ARM's messages give to this kind of token.
    pub(super) fn kind(self) -> &'static str {
        match self {
            Token::Identifier(_) => "Identifier",
            Token::Literal { .. } => "Literal",
            Token::Integer(_) => "Integer",
            Token::Symbol('(') => "LeftParenthesis",
            Token::Symbol(')') => "RightParenthesis",
            Token::Symbol('[') => "LeftSquareBracket",
            Token::Symbol(']') => "RightSquareBracket",
            Token::Symbol(',') => "Comma",
            Token::Symbol(_) => "Dot",
            Token::End => "EndOfData",
        }
    }
}

pub(super) struct Lexer<'a> {
    pub(super) source: &'a str,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str) -> Lexer<'a> {
        Lexer { source, rest: source }
    }

    /// The next token. Half of all are symbols, which take no call.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Token<'a>> {
        match self.rest.as_bytes().first() {
            Some(&symbol @ (b'(' | b')' | b',')) => {
                self.take(1);
                Ok(Token::Symbol(symbol.into()))
            }
            _ => self.any_token(),
        }
    }

    fn any_token(&mut self) -> Result<Token<'a>> {
        loop {
            return match self.rest.chars().next() {
                None => Ok(Token::End),
                Some(symbol @ ('(' | ')' | '[' | ']' | ',' | '.')) => {
                    self.take(1);
                    Ok(Token::Symbol(symbol))
                }
                Some('\'') => self.literal(),
                Some('+' | '-' | '0'..='9') => self.integer(),
                Some(space) if space.is_whitespace() => {
                    self.take(space.len_utf8());
                    continue;
                }
                Some(first) if in_identifier(first) => Ok(self.identifier()),
                Some(other) => Err(self.unexpected(other)),
            };
        }
    }

    fn identifier(&mut self) -> Token<'a> {
        let letters = self.rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        if self.rest[letters..].starts_with('(') {
            return Token::Identifier(self.take(letters));
        }
        let others = self.rest[letters..].find(|next| !in_identifier(next));
        Token::Identifier(self.take(others.map_or(self.rest.len(), |others| letters + others)))
    }

    fn literal(&mut self) -> Result<Token<'a>> {
        let (mut end, mut has_quote) = (1, false);
        while let Some(distance) = self.rest.as_bytes()[end..].iter().position(|it| *it == b'\'') {
            end += distance + 1;
            if !self.rest[end..].starts_with('\'') {
                return Ok(Token::Literal { text: &self.take(end)[1..end - 1], has_quote });
            }
            (end, has_quote) = (end + 1, true);
        }
        Err(self.error(format_args!(
            "is not valid: the string constant at position '{}' is not terminated. String \
             constants must be enclosed within a pair of single quotes.",
            self.position()
        )))
    }

    fn integer(&mut self) -> Result<Token<'a>> {
        let length = 1 + self.rest.bytes().skip(1).take_while(u8::is_ascii_digit).count();
        let (digits, after) = self.rest.split_at(length);
        match (after.chars().next(), digits.parse()) {
            (Some('.' | 'e' | 'E'), _) => Err(self.error(format_args!(
                "at position '{}' is not valid: float point numbers are not supported.",
                self.position()
            ))),
            (Some(letter), _) if in_identifier(letter) => {
                self.take(length);
                Err(self.unexpected(letter))
            }
            (_, Ok(number)) => {
                self.take(length);
                Ok(Token::Integer(number))
            }
            (_, Err(_)) => Err(self.error(format_args!(
                "is not valid: the value '{digits}' at position '{}' cannot be converted to number.",
                self.position()
            ))),
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn position(&self) -> usize {
        utf16::length(&self.source[..self.source.len() - self.rest.len()])
    }

    fn unexpected(&self, character: char) -> Error {
        self.error(format_args!(
            "is not valid: the string character '{character}' at position '{}' is not expected.",
            self.position()
        ))
    }

    #[cold]
    fn error(&self, complaint: fmt::Arguments<'_>) -> Error {
        Error::new(
            ErrorKind::Syntax,
            message!("The language expression '{}' {complaint}", self.source),
        )
    }
}

/// Whether `text` can be written after a dot.
pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(in_identifier)
}

fn in_identifier(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
