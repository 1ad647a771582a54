//! Parses JSON as people write it for ARM, and notes the offset of every member and element.
//!
//! Comments, trailing commas and line breaks inside strings are allowed. Nothing else is.

use std::ops::Range;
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

/// Longer text is mostly descriptions, which are not worth looking up.
const LONGEST_SHARED: usize = 48;

/// Reads punctuation and strings with no escape itself, since they are nearly all of a template.
/// Every other token, and every error in one, is left to the [`scanner`].
pub(super) struct JsonParser<'a> {
    text: &'a str,
    /// The offset of the first byte that is not read yet.
    next: usize,
    /// A template repeats a few hundred keys and short values thousands of times.
    shared: FxHashSet<Text>,
    /// The members of the objects that are open, so that each object is allocated once.
    open: Vec<Entry>,
    /// The first key that stands twice in one object, and the offset of its second value.
    pub(super) duplicate: Option<(Text, Offset)>,
}

impl<'a> JsonParser<'a> {
    pub(super) fn new(text: &'a str) -> JsonParser<'a> {
        let (shared, open, duplicate) = Default::default();
        JsonParser { text, next: 0, shared, open, duplicate }
    }

    /// The top value, and its offset.
    pub(super) fn document(&mut self) -> ParseResult<(Value, Offset)> {
        let document = self.value(0)?;
        match self.peek()? {
            None => Ok(document),
            Some(_) => self.unexpected("the end of the file"),
        }
    }

    /// The next value, which stands inside `depth` arrays and objects, and its offset.
    fn value(&mut self, depth: usize) -> ParseResult<(Value, Offset)> {
        let (first, start) = (self.peek()?, self.next);
        let value = match first {
            Some(b'{' | b'[') if depth >= VALUE_DEPTH => {
                return Err((
                    format!("arrays and objects are nested more than {VALUE_DEPTH} deep"),
                    start,
                ));
            }
            Some(b'{') => self.object(depth + 1)?,
            Some(b'[') => self.array(depth + 1)?,
            Some(b'"') => Value::String(self.string()?),
            _ => match self.scan()? {
                Some(Token::Boolean(truth)) => Value::Bool(truth),
                Some(Token::Null) => Value::Null,
                Some(Token::Number(digits)) => match (digits.parse(), digits.parse::<f64>()) {
                    (Ok(integer), _) => Value::Int(integer),
                    (_, Ok(float)) if float.is_finite() => Value::Float(float),
                    _ => return Err(("the number is too large".into(), start)),
                },
                _ => {
                    self.next = start;
                    return self.unexpected("a value");
                }
            },
        };
        Ok((value, Offset::try_from(start).unwrap_or_default()))
    }

    fn object(&mut self, depth: usize) -> ParseResult<Value> {
        let first = self.open.len();
        self.next += 1;
        while !self.accept(b'}')? {
            if self.peek()? != Some(b'"') {
                return self.unexpected("a key in double quotes or '}'");
            }
            let key = self.string()?;
            if !self.accept(b':')? {
                return self.unexpected("':'");
            }
            let (value, offset) = self.value(depth)?;
            self.open.push(Entry { key, value, offset });
            if !self.accept(b',')? && self.peek()? != Some(b'}') {
                return self.unexpected("',' or '}'");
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
        self.next += 1;
        while !self.accept(b']')? {
            let (item, offset) = self.value(depth)?;
            items.push(item);
            offsets.push(offset);
            if !self.accept(b',')? && self.peek()? != Some(b']') {
                return self.unexpected("',' or ']'");
            }
        }
        Ok(Value::Array(Arc::new(Array::placed(items, offsets))))
    }

    /// The string whose opening quote is the next byte.
    fn string(&mut self) -> ParseResult<Text> {
        let rest = &self.text[self.next + 1..];
        if let Some(end) = memchr::memchr2(b'"', b'\\', rest.as_bytes())
            && rest.as_bytes()[end] == b'"'
        {
            self.next += end + 2;
            return Ok(self.share(&rest[..end]));
        }
        match self.scan()? {
            Some(Token::String(text)) => Ok(self.share(&text)),
            _ => self.unexpected("a string"),
        }
    }

    /// Reads `byte` if it is the next token.
    fn accept(&mut self, byte: u8) -> ParseResult<bool> {
        let is_next = self.peek()? == Some(byte);
        self.next += usize::from(is_next);
        Ok(is_next)
    }

    /// Moves on to the next token that is not a comment, and gives its first byte.
    #[inline]
    fn peek(&mut self) -> ParseResult<Option<u8>> {
        loop {
            match self.text.as_bytes().get(self.next) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.next += 1,
                Some(&byte) if byte.is_ascii_graphic() && byte != b'/' => return Ok(Some(byte)),
                _ => return self.peek_past_comments(),
            }
        }
    }

    /// The same, where a comment or a rare kind of white space may come first.
    #[cold]
    fn peek_past_comments(&mut self) -> ParseResult<Option<u8>> {
        loop {
            let (token, span) = self.next_token()?;
            if !matches!(token, Some(Token::CommentLine(_) | Token::CommentBlock(_))) {
                self.next = span.start;
                return Ok(token.map(|_| self.text.as_bytes()[span.start]));
            }
            self.next = span.end;
        }
    }

    fn scan(&mut self) -> ParseResult<Option<Token<'a>>> {
        let (token, span) = self.next_token()?;
        self.next = span.end;
        Ok(token)
    }

    fn next_token(&self) -> ParseResult<(Option<Token<'a>>, Range<usize>)> {
        let mut scanner = scanner(&self.text[self.next..]);
        let token = scanner.scan();
        let token =
            token.map_err(|error| (error.kind().to_string(), self.next + error.range().start))?;
        Ok((token, self.next + scanner.token_start()..self.next + scanner.token_end()))
    }

    fn share(&mut self, text: &str) -> Text {
        if text.len() > LONGEST_SHARED {
            return text.into();
        }
        if let Some(known) = self.shared.get(text) {
            return known.clone();
        }
        let text: Text = text.into();
        self.shared.insert(text.clone());
        text
    }

    fn unexpected<T>(&self, wanted: &str) -> ParseResult<T> {
        let found = match self.next_token()?.0 {
            None => "the end of the file".into(),
            // The text of a string may be a secret.
            Some(Token::String(_)) => "a string".into(),
            Some(token) => format!("'{:.40}'", token.as_str()),
        };
        Err((format!("expected {wanted}, found {found}"), self.next))
    }
}
