//! The files of one run, numbered one after the other so that one [`Offset`] names a file and a place in it.
//!
//! The root template comes first. A parameters file and linked templates follow as they are read.

use std::cell::RefCell;

use serde_json::Value as Json;

use crate::document::{Document, Position};
use crate::expression::{Offset, Value};

pub(crate) struct Sources {
    root: Document,
    others: RefCell<Vec<SourceFile>>,
}

struct SourceFile {
    document: Document,
    /// What is added to the document's own offsets to give the run's.
    shift: Offset,
}

impl Sources {
    pub(crate) fn new(root: Document) -> Sources {
        Sources { root, others: RefCell::default() }
    }

    /// Adds a file that was parsed by itself, and gives what must be added to its offsets.
    pub(crate) fn add(&self, document: &Document) -> Offset {
        let shift = self.end();
        self.others.borrow_mut().push(SourceFile { document: document.clone(), shift });
        shift
    }

    /// Adds a file that the world sent, and gives its content.
    pub(crate) fn add_linked(&self, address: &str, content: &Json) -> Value {
        let document = Document::numbered_from(self.end(), address, content);
        let root = document.root().clone();
        self.others.borrow_mut().push(SourceFile { document, shift: 0 });
        root
    }

    /// The file and the place of `offset`, unless it is that of a computed value.
    pub(crate) fn position(&self, offset: Offset) -> Option<Position> {
        if offset < self.root.offsets().end {
            return (offset != 0).then(|| self.root.position(offset));
        }
        let others = self.others.borrow();
        let file = others.iter().find(|file| offset < file.end())?;
        Some(file.document.position(offset - file.shift))
    }

    /// The line and the column that ARM's messages give: 0 for what is not in the root's text.
    pub(crate) fn line_and_column(&self, offset: Offset) -> (usize, usize) {
        let position = self.position(offset).filter(|_| offset < self.root.offsets().end);
        position.and_then(|position| position.line_and_column()).unwrap_or_default()
    }

    /// The same, in the words of most of those messages.
    pub(crate) fn line(&self, offset: Offset) -> String {
        let (line, column) = self.line_and_column(offset);
        format!("line '{line}' and column '{column}'")
    }

    fn end(&self) -> Offset {
        self.others.borrow().last().map_or(self.root.offsets().end, SourceFile::end)
    }
}

impl SourceFile {
    fn end(&self) -> Offset {
        self.shift + self.document.offsets().end
    }
}
