//! Parses JSON as people write it for ARM, and notes the offset of every member and element.
//!
//! Comments, trailing commas and line breaks inside strings are allowed. Nothing else is.

use std::ops::Range;
use std::sync::Arc;

use arcstr::ArcStr;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::expression::{Array, Digest, Entry, Object, Offset, Text, Value};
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
type ParseResult<T> = Result<T, Box<(String, usize)>>;

/// Reads punctuation and strings with no escape itself, since they are nearly all of a template.
/// Every other token, and every error in one, is left to the [`scanner`].
pub(super) struct JsonParser<'a> {
    source: &'a ArcStr,
    /// The same, as a slice.
    text: &'a str,
    /// The offset of the first byte that is not read yet.
    next: usize,
    /// The members of the objects that are open, so that each object is allocated once.
    open: Vec<Entry>,
    /// The first key that stands twice in one object, and the offset of its second value.
    pub(super) duplicate: Option<(Text, Offset)>,
}

impl<'a> JsonParser<'a> {
    pub(super) fn new(source: &'a ArcStr) -> JsonParser<'a> {
        JsonParser { source, text: source, next: 0, open: Vec::new(), duplicate: None }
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
            Some(b'"') => Value::String(match self.plain_string() {
                Some(text) => self.source.substr(text),
                None => self.escaped_string()?,
            }),
            Some(b'{') if depth < VALUE_DEPTH => Value::Object(self.object(depth + 1)?),
            Some(b'[') if depth < VALUE_DEPTH => Value::Array(self.array(depth + 1)?),
            Some(b'{' | b'[') => return Err(too_deep(start)),
            _ => self.word_or_number()?,
        };
        Ok((value, Offset::try_from(start).unwrap_or_default()))
    }

    fn word_or_number(&mut self) -> ParseResult<Value> {
        let start = self.next;
        // Nearly every type that Bicep declares has `"nullable": true,`.
        if self.text[start..].starts_with("true,") {
            self.next += "true".len();
            return Ok(Value::Bool(true));
        }
        Ok(match self.scan()? {
            Some(Token::Boolean(truth)) => Value::Bool(truth),
            Some(Token::Null) => Value::Null,
            Some(Token::Number(digits)) => match (digits.parse(), digits.parse::<f64>()) {
                (Ok(integer), _) => Value::Int(integer),
                (_, Ok(float)) if float.is_finite() => Value::Float(float),
                _ => return Err(("the number is too large".into(), start).into()),
            },
            _ => {
                self.next = start;
                return self.unexpected("a value");
            }
        })
    }

    fn object(&mut self, depth: usize) -> ParseResult<Arc<Object>> {
        let (first, mut digest) = (self.open.len(), Digest::default());
        self.next += 1;
        loop {
            match self.peek()? {
                Some(b'"') => {}
                Some(b'}') => break,
                _ => return self.unexpected("a key in double quotes or '}'"),
            }
            match self.plain_string() {
                Some(key) => self.member(depth, &mut digest, |source| source.substr(key))?,
                None => digest = self.member_with_escaped_key(depth, digest)?,
            }
            match self.peek()? {
                Some(b',') => self.next += 1,
                Some(b'}') => break,
                _ => return self.unexpected("',' or '}'"),
            }
        }
        self.next += 1;
        let object = Arc::new(Object::of_digested(self.open.split_off(first), digest));
        let repeats = digest.may_repeat_a_key && object.repeats_a_key();
        Ok(if repeats { self.without_repeats(&object).into() } else { object })
    }

    /// Reads the colon and the value after a key. The entry is built last, so that it is written once.
    #[inline(always)]
    fn member(
        &mut self,
        depth: usize,
        digest: &mut Digest,
        key: impl FnOnce(&ArcStr) -> Text,
    ) -> ParseResult<()> {
        if !self.accept(b':')? {
            return self.unexpected("':'");
        }
        let (first, source) = (self.peek()?, self.source);
        let offset = Offset::try_from(self.next).unwrap_or_default();
        if first == Some(b'"')
            && let Some(text) = self.plain_string()
        {
            let (key, value) = (key(source), Value::String(source.substr(text)));
            self.add(Entry { key, value, offset }, digest);
        } else if first == Some(b'{') && depth < VALUE_DEPTH {
            let object = self.object(depth + 1)?;
            self.add(Entry { key: key(source), value: Value::Object(object), offset }, digest);
        } else {
            let (value, offset) = self.value(depth)?;
            self.add(Entry { key: key(source), value, offset }, digest);
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, entry: Entry, digest: &mut Digest) {
        digest.include(&entry.key, &entry.value);
        self.open.push(entry);
    }

    #[cold]
    fn member_with_escaped_key(&mut self, depth: usize, mut digest: Digest) -> ParseResult<Digest> {
        let key = self.escaped_string()?;
        self.member(depth, &mut digest, |_| key).map(|()| digest)
    }

    #[cold]
    fn without_repeats(&mut self, written: &Object) -> Object {
        let mut object = Object::with_capacity(written.len());
        for entry in written.entries() {
            let offset = entry.offset;
            if object.insert_entry(entry.clone()).is_some() && self.duplicate.is_none() {
                let again = object.entries().iter().find(|entry| entry.offset == offset);
                self.duplicate = again.map(|entry| (entry.key.clone(), offset));
            }
        }
        object
    }

    fn array(&mut self, depth: usize) -> ParseResult<Arc<Array>> {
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
        Ok(Arc::new(Array::placed(items, offsets)))
    }

    /// Reads the string whose opening quote is the next byte, unless it has an escape or no end.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<Range<usize>> {
        let (start, bytes) = (self.next + 1, self.text.as_bytes());
        let end = start + quote_or_backslash(&bytes[start..])?;
        (bytes[end] == b'"').then(|| {
            self.next = end + 1;
            start..end
        })
    }

    /// Reads any other string. Some are whole scripts, which serde reads several times as fast.
    fn escaped_string(&mut self) -> ParseResult<Text> {
        let rest = serde_json::Deserializer::from_str(&self.text[self.next..]);
        let mut strict = rest.into_iter::<String>();
        if let Some(Ok(text)) = strict.next() {
            self.next += strict.byte_offset();
            return Ok(text.into());
        }
        match self.scan()? {
            Some(Token::String(text)) => Ok(text.as_ref().into()),
            _ => self.unexpected("a string"),
        }
    }

    /// Reads `byte` if it is the next token.
    #[inline(always)]
    fn accept(&mut self, byte: u8) -> ParseResult<bool> {
        if self.text.as_bytes().get(self.next) == Some(&byte) {
            self.next += 1;
            return Ok(true);
        }
        let is_next = self.peek()? == Some(byte);
        self.next += usize::from(is_next);
        Ok(is_next)
    }

    /// Moves on to the next token that is not a comment, and gives its first byte.
    #[inline(always)]
    fn peek(&mut self) -> ParseResult<Option<u8>> {
        loop {
            match self.text.as_bytes().get(self.next) {
                Some(&byte @ (b'"' | b',' | b'0'..=b'~')) => return Ok(Some(byte)),
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.next += 1,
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

    #[cold]
    fn unexpected<T>(&self, wanted: &str) -> ParseResult<T> {
        let found = match self.next_token()?.0 {
            None => "the end of the file".into(),
            // The text of a string may be a secret.
            Some(Token::String(_)) => "a string".into(),
            Some(token) => format!("'{:.40}'", token.as_str()),
        };
        Err((format!("expected {wanted}, found {found}"), self.next).into())
    }
}

#[cold]
fn too_deep(offset: usize) -> Box<(String, usize)> {
    (format!("arrays and objects are nested more than {VALUE_DEPTH} deep"), offset).into()
}

/// The index of the first `"` or `\`. Most strings end before a call of `memchr` would pay off.
#[inline(always)]
fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let (words, _) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().take(3).enumerate() {
        // The lowest bit of this is the high bit of the first byte that is `wanted`.
        let marks = |wanted: u8| {
            let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(wanted));
            differences.wrapping_sub(ONES) & !differences & (ONES << 7)
        };
        let found = marks(b'"') | marks(b'\\');
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    let read = 8 * words.len().min(3);
    memchr::memchr2(b'"', b'\\', &bytes[read..]).map(|index| read + index)
}
