//! Lays the graph out as bytes. `mocks/src/catalogue/data.rs` describes the layout, and reads it.

use std::collections::HashMap;

use crate::Result;
use crate::graph::{Bounds, Label};
use crate::source::TypeData;

const WORD: usize = 3;

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// Where each text, label and list of versions lies, so that none is written twice.
    places: HashMap<Vec<u8>, usize>,
}

pub(crate) fn write(data: &TypeData) -> Result<Vec<u8>> {
    let (graph, classes) = (&data.graph, data.graph.classes());
    // The table of types comes first and the shapes next, since their sizes are known beforehand.
    let mut end = WORD * (1 + 2 * data.types.len());
    let (mut shapes, mut places) = (Vec::new(), Vec::new());
    for (node, &class) in graph.nodes.iter().zip(&classes) {
        if class == shapes.len() {
            shapes.push(node);
            places.push(end);
            end += WORD * (1 + node.children.len());
        }
    }
    let place_of = |node: usize| places[classes[node]];
    let mut writer = Writer { bytes: vec![0; end], ..Writer::default() };
    // The names lie together, so that a search of the table touches few pages of memory.
    let names: Vec<_> = data.types.values().map(|known| writer.text(&known.name)).collect();
    let mut head = word(data.types.len()).to_vec();
    for (known, name) in data.types.values().zip(names) {
        let mut versions = word(known.versions.len()).to_vec();
        for (version, &node) in &known.versions {
            versions.extend([writer.text(version), word(place_of(node))].concat());
        }
        head.extend([name, writer.share(versions)].concat());
    }
    for shape in shapes {
        head.extend(writer.label(&graph.labels[shape.label]));
        head.extend(shape.children.iter().flat_map(|&child| word(place_of(child))));
    }
    writer.bytes[..end].copy_from_slice(&head);
    if writer.bytes.len() >> (8 * WORD) > 0 {
        return Err(format!("{} bytes are more than a word can point into", writer.bytes.len()));
    }
    Ok(writer.bytes)
}

impl Writer {
    fn label(&mut self, label: &Label) -> [u8; WORD] {
        let bytes = match label {
            Label::Any => vec![b'*'],
            Label::Boolean => vec![b'B'],
            Label::Integer(bounds) => [&b"I"[..], &self.bounds(bounds)].concat(),
            Label::Text { length, pattern, is_sensitive } => {
                let pattern = self.text(pattern.as_deref().unwrap_or_default());
                [&[b'S', u8::from(*is_sensitive)][..], &pattern, &self.bounds(length)].concat()
            }
            Label::Literal(value) => [&b"L"[..], &self.text(value)].concat(),
            Label::Array(bounds) => [&b"A"[..], &self.bounds(bounds)].concat(),
            Label::Union(count) => [&b"U"[..], &word(*count)].concat(),
            Label::Object { properties, is_open } => {
                let mut bytes = [&[b'O', u8::from(*is_open)][..], &word(properties.len())].concat();
                for (name, flags) in properties {
                    bytes.extend(self.text(name).into_iter().chain([*flags]));
                }
                bytes
            }
            Label::Variants { discriminator, names } => {
                [&b"V"[..], &self.text(discriminator), &self.texts(names)].concat()
            }
            Label::Resource { readable, writable, actions } => {
                [&[b'R', *readable, *writable][..], &self.texts(actions)].concat()
            }
        };
        self.share(bytes)
    }

    fn bounds(&mut self, (least, most): &Bounds) -> Vec<u8> {
        let digits = [least, most].map(|bound| bound.map(|it| it.to_string()).unwrap_or_default());
        digits.iter().flat_map(|digits| self.text(digits)).collect()
    }

    fn texts(&mut self, texts: &[String]) -> Vec<u8> {
        word(texts.len()).into_iter().chain(texts.iter().flat_map(|text| self.text(text))).collect()
    }

    fn text(&mut self, text: &str) -> [u8; WORD] {
        self.share([&word(text.len()), text.as_bytes()].concat())
    }

    fn share(&mut self, bytes: Vec<u8>) -> [u8; WORD] {
        word(*self.places.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.extend(bytes);
            self.bytes.len() - bytes.len()
        }))
    }
}

fn word(number: usize) -> [u8; WORD] {
    let [low, middle, high, ..] = number.to_le_bytes();
    [low, middle, high]
}
