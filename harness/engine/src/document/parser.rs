//! Parses JSON as people write it for ARM, and notes the offset of every member and element.
//!
//! Comments, trailing commas and line breaks inside strings are allowed. Nothing else is.

use std::sync::Arc;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use rustc_hash::FxHashSet;

use crate::expression::{Array, Entry, Object, Offset, Text, Value};
use crate::limits::VALUE_DEPTH;

pub(super) fn scanner(text: &str) -> Scanner<'_> {
    let options = ScannerOptions {
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    Scanner::new(text, &options)
}

/// The error is a cause and its offset.
type ParseResult<T> = Result<T, (String, usize)>;

pub(super) struct JsonParser<'a> {
    scanner: Scanner<'a>,
    /// A template repeats a few hundred keys and short values thousands of times.
    shared: FxHashSet<Text>,
    /// The members of the objects that are open, so that each object is allocated once.
    open: Vec<Entry>,
    /// The first key that stands twice in one object, and the offset of its second value.
    pub(super) duplicate: Option<(Text, Offset)>,
}

impl<'a> JsonParser<'a> {
    pub(super) fn new(text: &'a str) -> JsonParser<'a> {
        JsonParser {
            scanner: scanner(text),
            shared: FxHashSet::default(),
            open: Vec::new(),
            duplicate: None,
        }
    }

    /// The top value, and its offset.
    pub(super) fn document(&mut self) -> ParseResult<(Value, Offset)> {
        let first = self.next()?;
        let start = self.offset();
        let root = self.value(first, 0)?;
        match self.next()? {
            None => Ok((root, start)),
            extra => self.unexpected("the end of the file", extra),
        }
    }

    fn value(&mut self, token: Option<Token<'a>>, depth: usize) -> ParseResult<Value> {
        match token {
            Some(Token::OpenBrace | Token::OpenBracket) if depth >= VALUE_DEPTH => {
                self.fail(format!("arrays and objects are nested more than {VALUE_DEPTH} deep"))
            }
            Some(Token::OpenBrace) => self.object(depth + 1),
            Some(Token::OpenBracket) => self.array(depth + 1),
            Some(Token::String(text)) => Ok(Value::String(self.share(&text))),
            Some(Token::Boolean(truth)) => Ok(Value::Bool(truth)),
            Some(Token::Null) => Ok(Value::Null),
            Some(Token::Number(digits)) => match (digits.parse(), digits.parse::<f64>()) {
                (Ok(integer), _) => Ok(Value::Int(integer)),
                (_, Ok(float)) if float.is_finite() => Ok(Value::Float(float)),
                _ => self.fail("the number is too large".into()),
            },
            other => self.unexpected("a value", other),
        }
    }

    fn object(&mut self, depth: usize) -> ParseResult<Value> {
        let first = self.open.len();
        loop {
            let key = match self.next()? {
                Some(Token::CloseBrace) => break,
                Some(Token::String(key)) => self.share(&key),
                other => return self.unexpected("a key in double quotes or '}'", other),
            };
            match self.next()? {
                Some(Token::Colon) => {}
                other => return self.unexpected("':'", other),
            }
            let token = self.next()?;
            let offset = self.offset();
            let value = self.value(token, depth)?;
            self.open.push(Entry { key, value, offset });
            match self.next()? {
                Some(Token::Comma) => {}
                Some(Token::CloseBrace) => break,
                other => return self.unexpected("',' or '}'", other),
            }
        }
        let mut object = Object::with_capacity(self.open.len() - first);
        for entry in self.open.drain(first..) {
            let offset = entry.offset;
            if object.insert_entry(entry).is_some() && self.duplicate.is_none() {
                let again = object.entries().iter().find(|entry| entry.offset == offset);
                self.duplicate = again.map(|entry| (entry.key.clone(), offset));
            }
        }
        Ok(object.into())
    }

    fn array(&mut self, depth: usize) -> ParseResult<Value> {
        let (mut items, mut offsets) = (Vec::new(), Vec::new());
        loop {
            let token = self.next()?;
            if token == Some(Token::CloseBracket) {
                break;
            }
            offsets.push(self.offset());
            items.push(self.value(token, depth)?);
            match self.next()? {
                Some(Token::Comma) => {}
                Some(Token::CloseBracket) => break,
                other => return self.unexpected("',' or ']'", other),
            }
        }
        Ok(Value::Array(Arc::new(Array::placed(items, offsets))))
    }

    fn next(&mut self) -> ParseResult<Option<Token<'a>>> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => return Err((error.kind().to_string(), error.range().start)),
            }
        }
    }

    fn share(&mut self, text: &str) -> Text {
        if let Some(known) = self.shared.get(text) {
            return known.clone();
        }
        let text: Text = text.into();
        self.shared.insert(text.clone());
        text
    }

    fn offset(&self) -> Offset {
        Offset::try_from(self.scanner.token_start()).unwrap_or_default()
    }

    fn unexpected<T>(&self, wanted: &str, found: Option<Token<'_>>) -> ParseResult<T> {
        let found = match found {
            None => "the end of the file".into(),
            // The text of a string may be a secret.
            Some(Token::String(_)) => "a string".into(),
            Some(token) => format!("'{:.40}'", token.as_str()),
        };
        self.fail(format!("expected {wanted}, found {found}"))
    }

    fn fail<T>(&self, message: String) -> ParseResult<T> {
        Err((message, self.scanner.token_start()))
    }
}
