//! JSON as people write it for ARM, read so that every value keeps its place in the text.
//!
//! Comments, trailing commas and line breaks inside strings are allowed. Nothing else is.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::limits::VALUE_DEPTH;
use crate::value::{Array, Entry, Object, Offset, Text, Value};

/// A parsed file. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Document {
    text: Arc<String>,
    pub(crate) root: Value,
    start: Offset,
    duplicate: Option<(Text, Offset)>,
}

/// One step into a JSON value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Segment {
    Key(String),
    Index(usize),
}

/// Why a text is not JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The cause.
    pub message: String,
    /// The byte offset.
    pub offset: usize,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for SyntaxError {}

impl Document {
    /// Reads `text`. Of two members with exactly one key, the later wins, as it does in ARM.
    pub fn parse(text: impl Into<String>) -> Result<Document, SyntaxError> {
        let text: String = text.into();
        let mut reader = Reader::new(&text);
        let (root, start) = reader.document().map_err(|(message, offset)| {
            let (line, column) = line_and_column(&text, offset);
            SyntaxError { message, offset, line, column }
        })?;
        let duplicate = reader.duplicate;
        Ok(Document { text: Arc::new(text), root, start, duplicate })
    }

    /// A document with no text, and so no positions.
    pub fn from_json(json: &Json) -> Document {
        Document { text: Arc::default(), root: json.into(), start: 0, duplicate: None }
    }

    /// The content.
    pub fn to_json(&self) -> Json {
        self.root.to_json()
    }

    /// The text that was read.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the top level is an object with this key, in any letter case.
    pub fn has_key(&self, key: &str) -> bool {
        self.root.as_object().is_some_and(|object| object.get(key).is_some())
    }

    /// The first key that stands twice in one object, and the offset of its second value.
    pub fn duplicate_key(&self) -> Option<(&str, usize)> {
        self.duplicate.as_ref().map(|(key, offset)| (&**key, *offset as usize))
    }

    /// The offset of the value at `path`, or of the last value on the way that is there.
    pub fn locate(&self, path: &[Segment]) -> usize {
        descend(&self.root, self.start, path) as usize
    }

    /// The token that starts at `offset`: a whole string or number, or an opening bracket.
    pub fn span_at(&self, offset: usize) -> Range<usize> {
        let mut scanner = scanner(self.text.get(offset..).unwrap_or_default());
        let length = scanner.scan().map_or(0, |_| scanner.token_end());
        offset..offset + length
    }

    /// The line and the column of `offset`, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        line_and_column(&self.text, offset)
    }
}

/// The offset of the value at `path` below `value`, or of the last value on the way that has one.
pub(crate) fn descend(mut value: &Value, mut offset: Offset, path: &[Segment]) -> Offset {
    for segment in path {
        let next = match (value, segment) {
            (Value::Object(object), Segment::Key(key)) => {
                object.entry(key).map(|entry| (&entry.value, entry.offset))
            }
            (Value::Array(array), Segment::Index(index)) => {
                array.get(*index).map(|item| (item, array.offset(*index)))
            }
            _ => None,
        };
        let Some((inner, at)) = next else { break };
        value = inner;
        offset = if at == 0 { offset } else { at };
    }
    offset
}

fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |index| index + 1);
    let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
    (line, before[line_start..].chars().count() + 1)
}

fn scanner(text: &str) -> Scanner<'_> {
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

/// A cause and its offset.
type Read<T> = Result<T, (String, usize)>;

struct Reader<'a> {
    scanner: Scanner<'a>,
    /// A template repeats a few hundred keys and short values thousands of times.
    shared: FxHashSet<Text>,
    /// The members of the objects that are open, so that each object is allocated once.
    open: Vec<Entry>,
    duplicate: Option<(Text, Offset)>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Reader<'a> {
        Reader {
            scanner: scanner(text),
            shared: FxHashSet::default(),
            open: Vec::new(),
            duplicate: None,
        }
    }

    fn document(&mut self) -> Read<(Value, Offset)> {
        let first = self.next()?;
        let start = self.offset();
        let root = self.value(first, 0)?;
        match self.next()? {
            None => Ok((root, start)),
            extra => self.unexpected("the end of the file", extra),
        }
    }

    fn value(&mut self, token: Option<Token<'a>>, depth: usize) -> Read<Value> {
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

    fn object(&mut self, depth: usize) -> Read<Value> {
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

    fn array(&mut self, depth: usize) -> Read<Value> {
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

    fn next(&mut self) -> Read<Option<Token<'a>>> {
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

    fn unexpected<T>(&self, wanted: &str, found: Option<Token<'_>>) -> Read<T> {
        let found = match found {
            None => "the end of the file".into(),
            // The text of a string may be a secret.
            Some(Token::String(_)) => "a string".into(),
            Some(token) => format!("'{:.40}'", token.as_str()),
        };
        self.fail(format!("expected {wanted}, found {found}"))
    }

    fn fail<T>(&self, message: String) -> Read<T> {
        Err((message, self.scanner.token_start()))
    }
}
