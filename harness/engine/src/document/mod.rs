//! A JSON file that knows where each of its values stands.

mod parser;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arcstr::ArcStr;
use armrepro_arm::{JsonPath, Segment};
use serde_json::Value as Json;

use self::parser::{JsonParser, scanner};
use crate::expression::{Array, Entry, Object, Offset, Text, Value};
use crate::freeing;

/// A parsed file. Cloning it is cheap.
#[derive(Clone)]
pub struct Document(Arc<Content>);

struct Content {
    name: String,
    /// Empty if the document was made from a JSON value.
    text: ArcStr,
    root: Value,
    /// The offsets that its values lie in, from that of the top value.
    offsets: Range<Offset>,
    duplicate: Option<(Text, Offset)>,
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
    /// Reads the `text` of the file `name`. Of two members with one key the later wins, as in ARM.
    pub fn parse(name: &str, text: impl AsRef<str>) -> Result<Document, SyntaxError> {
        let text = ArcStr::from(text.as_ref());
        if freeing::is_skipped() {
            text.leak();
        }
        let mut parser = JsonParser::new(&text);
        let (root, start) = parser.document().map_err(|error| {
            let (message, offset) = *error;
            let (line, column) = line_and_column(&text, offset);
            SyntaxError { message, offset, line, column }
        })?;
        let (duplicate, offsets) = (parser.duplicate, start..text.len() as Offset);
        Ok(Document(Arc::new(Content { name: name.into(), text, root, offsets, duplicate })))
    }

    /// A document with no text. Its positions have a path, but no line.
    pub fn from_json(name: &str, json: &Json) -> Document {
        Document::numbered_from(0, name, json)
    }

    /// The same, with the values numbered in order from `first`, in place of byte offsets.
    pub(crate) fn numbered_from(first: Offset, name: &str, json: &Json) -> Document {
        let mut last = first;
        let root = numbered(json, &mut last);
        let (name, text, offsets) = (name.into(), ArcStr::new(), first..last + 1);
        Document(Arc::new(Content { name, text, root, offsets, duplicate: None }))
    }

    /// The path of the file, or the address of a linked template.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The content.
    pub fn to_json(&self) -> Json {
        self.0.root.to_json()
    }

    /// The text that was read.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Whether the top level is an object with this key, in any letter case.
    pub fn has_key(&self, key: &str) -> bool {
        self.0.root.as_object().is_some_and(|object| object.get(key).is_some())
    }

    /// The first key that stands twice in one object, and the position of its second value.
    pub fn duplicate_key(&self) -> Option<(&str, Position)> {
        self.0.duplicate.as_ref().map(|(key, offset)| (&**key, self.position(*offset)))
    }

    /// The position of the value at `path`, or of the last value on the way that is there.
    pub fn locate(&self, path: &[Segment]) -> Position {
        self.position(offset_at(&self.0.root, self.0.offsets.start, path))
    }

    pub(crate) fn root(&self) -> &Value {
        &self.0.root
    }

    pub(crate) fn offsets(&self) -> Range<Offset> {
        self.0.offsets.clone()
    }

    pub(crate) fn position(&self, offset: Offset) -> Position {
        Position { document: self.clone(), offset }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Document").field(&self.name()).finish()
    }
}

/// One value in one file. It prints as `file:line:column`, or with its path if it has no line.
#[derive(Clone, Debug)]
pub struct Position {
    document: Document,
    offset: Offset,
}

impl Position {
    /// The file.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The line and the column, both from 1, if the file came as text.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        let text = self.document.text();
        (!text.is_empty()).then(|| line_and_column(text, self.offset as usize))
    }

    /// The bytes of the value's first token: a whole string or number, or an opening bracket.
    pub fn span(&self) -> Option<Range<usize>> {
        let start = self.offset as usize;
        let mut scanner = scanner(self.document.text().get(start..)?);
        scanner.scan().ok()??;
        Some(start..start + scanner.token_end())
    }

    /// The way from the top of the file to the value.
    pub fn path(&self) -> JsonPath {
        let (mut path, mut value) = (JsonPath::default(), self.document.root());
        loop {
            let step = match value {
                Value::Array(items) => (0..items.len())
                    .rfind(|&index| items.offset(index) <= self.offset)
                    .map(|index| (Segment::Index(index), &items[index])),
                Value::Object(members) => (members.entries().iter())
                    .filter(|entry| entry.offset <= self.offset)
                    .max_by_key(|entry| entry.offset)
                    .map(|entry| (Segment::from(&*entry.key), &entry.value)),
                _ => None,
            };
            let Some((segment, inner)) = step else { return path };
            path.push(segment);
            value = inner;
        }
    }
}

/// Two positions are equal if they are the same place in files of the same name.
impl PartialEq for Position {
    fn eq(&self, other: &Position) -> bool {
        let relative = |position: &Position| position.offset - position.document.offsets().start;
        self.document.name() == other.document.name() && relative(self) == relative(other)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line_and_column() {
            Some((line, column)) => write!(f, "{}:{line}:{column}", self.document.name()),
            None => write!(f, "{} ({})", self.document.name(), self.path()),
        }
    }
}

/// The offset of the value at `path` below `value`, or of the last value on the way that has one.
pub(crate) fn offset_at(mut value: &Value, mut offset: Offset, path: &[Segment]) -> Offset {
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

/// `json` with each member and element at the number after `last`.
fn numbered(json: &Json, last: &mut Offset) -> Value {
    let mut next = |json| {
        *last += 1;
        (*last, numbered(json, last))
    };
    match json {
        Json::Array(items) => {
            let (offsets, items) = items.iter().map(next).unzip();
            Value::Array(Arc::new(Array::placed(items, offsets)))
        }
        Json::Object(members) => {
            let mut object = Object::with_capacity(members.len());
            for (key, member) in members {
                let (offset, value) = next(member);
                object.insert_entry(Entry { key: key.as_str().into(), value, offset });
            }
            object.into()
        }
        leaf => leaf.into(),
    }
}

fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |index| index + 1);
    let line = memchr::memchr_iter(b'\n', &before.as_bytes()[..line_start]).count() + 1;
    (line, before[line_start..].chars().count() + 1)
}
