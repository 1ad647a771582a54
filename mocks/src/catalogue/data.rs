//! Reads the catalogue's bytes where they lie. Nothing is parsed up front, so a run pays only for what it touches.
//!
//! `harness/importer` writes them. A *word* is three bytes, the lowest first: a count, or the place of
//! something else. A *text* is its length and its UTF-8.
//!
//! | Part | Words |
//! |---|---|
//! | The table, at the start | A count, then each type's name and versions, sorted by name in lower case |
//! | A type's versions | A count, then each version's text and shape, the oldest first |
//! | A shape | Its label, then each shape that it refers to |
//! | A label | One letter for the kind, and then what [`TypeShape::kind`] or [`Definition`] reads |

use std::cmp::Ordering;

const WORD: usize = 3;

/// A place in the catalogue, from which it reads on.
#[derive(Clone, Copy)]
struct ByteCursor {
    bytes: &'static [u8],
    at: usize,
}

impl ByteCursor {
    fn byte(&mut self) -> u8 {
        self.at += 1;
        self.bytes[self.at - 1]
    }

    fn word(&mut self) -> usize {
        let word = &self.bytes[self.at..self.at + WORD];
        self.at += WORD;
        usize::from(word[0]) | usize::from(word[1]) << 8 | usize::from(word[2]) << 16
    }

    fn after(self, words: usize) -> ByteCursor {
        ByteCursor { at: self.at + words * WORD, ..self }
    }

    fn follow(&mut self) -> ByteCursor {
        ByteCursor { at: self.word(), ..*self }
    }

    fn text(&mut self) -> &'static str {
        let mut text = self.follow();
        let length = text.word();
        str::from_utf8(&self.bytes[text.at..text.at + length]).expect("the importer writes UTF-8")
    }

    fn bounds(&mut self) -> Bounds {
        Bounds { least: self.text().parse().ok(), most: self.text().parse().ok() }
    }
}

/// The table of types.
#[derive(Clone, Copy)]
pub(crate) struct TypeTable(pub(crate) &'static [u8]);

impl TypeTable {
    /// The types in the order of their names, from the first that is not before `name`.
    pub(crate) fn from(self, name: &str) -> impl Iterator<Item = KnownType> + use<> {
        let mut start = ByteCursor { bytes: self.0, at: 0 };
        let count = start.word();
        let row = move |index: usize| KnownType(start.after(2 * index));
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            match lower(row(middle).name()).cmp(lower(name)) {
                Ordering::Less => low = middle + 1,
                _ => high = middle,
            }
        }
        (low..count).map(row)
    }
}

fn lower(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().map(|byte| byte.to_ascii_lowercase())
}

/// A resource type that the catalogue has.
#[derive(Clone, Copy)]
pub(crate) struct KnownType(ByteCursor);

impl KnownType {
    pub(crate) fn name(mut self) -> &'static str {
        self.0.text()
    }

    /// The type in each of its API versions, the oldest first. There is at least one.
    pub(crate) fn definitions(self) -> impl DoubleEndedIterator<Item = Definition> + Clone {
        let mut list = self.0.after(1).follow();
        (0..list.word()).map(move |index| {
            let mut row = list.after(2 * index);
            Definition { version: row.text(), shape: row.follow() }
        })
    }
}

/// A resource type in one API version.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    /// In lower case.
    pub(crate) version: &'static str,
    shape: ByteCursor,
}

impl Definition {
    /// The whole resource, less its `id`, `type` and `apiVersion`.
    pub(crate) fn body(self) -> TypeShape {
        TypeShape(self.shape.after(1).follow())
    }

    /// The scopes at which it can be read, and written: from the lowest bit, the tenant, a
    /// management group, a subscription, a resource group, and another resource.
    pub(crate) fn scopes(mut self) -> (u8, u8) {
        let mut label = self.shape.follow();
        label.byte();
        (label.byte(), label.byte())
    }

    /// The name and the answer of each `list*()` action.
    pub(crate) fn actions(mut self) -> Named {
        // The label's letter and its scopes take up one word.
        Named::new(self.shape.follow().after(1), self.shape.after(1))
    }
}

/// What a value may be.
#[derive(Clone, Copy)]
pub(crate) struct TypeShape(ByteCursor);

impl PartialEq for TypeShape {
    fn eq(&self, other: &TypeShape) -> bool {
        self.0.at == other.0.at
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ShapeKind {
    Any,
    Boolean,
    Integer(Bounds),
    Text {
        is_sensitive: bool,
        pattern: Option<&'static str>,
        length: Bounds,
    },
    Literal(&'static str),
    Array {
        item: TypeShape,
        length: Bounds,
    },
    Union(Alternatives),
    /// `other` is the shape of any key that is not among `properties`.
    Object {
        properties: Properties,
        other: Option<TypeShape>,
    },
    /// An object with the properties of `shared`, and of the variant that `discriminator` names.
    Variants {
        discriminator: &'static str,
        shared: TypeShape,
        variants: Named,
    },
}

/// The limits of a number or of a length, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) least: Option<i64>,
    pub(crate) most: Option<i64>,
}

impl TypeShape {
    pub(crate) fn kind(self) -> ShapeKind {
        let mut children = self.0;
        let mut label = children.follow();
        match label.byte() {
            b'B' => ShapeKind::Boolean,
            b'I' => ShapeKind::Integer(label.bounds()),
            b'S' => ShapeKind::Text {
                is_sensitive: label.byte() == 1,
                pattern: Some(label.text()).filter(|pattern| !pattern.is_empty()),
                length: label.bounds(),
            },
            b'L' => ShapeKind::Literal(label.text()),
            b'A' => ShapeKind::Array { item: TypeShape(children.follow()), length: label.bounds() },
            b'U' => ShapeKind::Union(Alternatives { left: label.word(), shapes: children }),
            b'O' => {
                let (is_open, left) = (label.byte() == 1, label.word());
                ShapeKind::Object {
                    properties: Properties { left, names: label, shapes: children },
                    other: is_open.then(|| TypeShape(children.after(left).follow())),
                }
            }
            b'V' => ShapeKind::Variants {
                discriminator: label.text(),
                shared: TypeShape(children.follow()),
                variants: Named::new(label, children),
            },
            _ => ShapeKind::Any,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Property {
    pub(crate) name: &'static str,
    pub(crate) shape: TypeShape,
    flags: u8,
}

impl Property {
    pub(crate) fn is_required(self) -> bool {
        self.flags & 1 != 0
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.flags & 2 != 0
    }

    pub(crate) fn is_write_only(self) -> bool {
        self.flags & 4 != 0
    }
}

/// The properties of an object.
#[derive(Clone, Copy)]
pub(crate) struct Properties {
    left: usize,
    names: ByteCursor,
    shapes: ByteCursor,
}

impl Iterator for Properties {
    type Item = Property;

    fn next(&mut self) -> Option<Property> {
        self.left = self.left.checked_sub(1)?;
        let (name, flags) = (self.names.text(), self.names.byte());
        Some(Property { name, flags, shape: TypeShape(self.shapes.follow()) })
    }
}

/// The shapes of a union.
#[derive(Clone, Copy)]
pub(crate) struct Alternatives {
    left: usize,
    shapes: ByteCursor,
}

impl Iterator for Alternatives {
    type Item = TypeShape;

    fn next(&mut self) -> Option<TypeShape> {
        self.left = self.left.checked_sub(1)?;
        Some(TypeShape(self.shapes.follow()))
    }
}

/// Shapes with a name each: an object's variants, or a resource's actions.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    names: ByteCursor,
    shapes: Alternatives,
}

impl Named {
    fn new(mut names: ByteCursor, shapes: ByteCursor) -> Named {
        Named { shapes: Alternatives { left: names.word(), shapes }, names }
    }
}

impl Iterator for Named {
    type Item = (&'static str, TypeShape);

    fn next(&mut self) -> Option<(&'static str, TypeShape)> {
        self.shapes.next().map(|shape| (self.names.text(), shape))
    }
}
