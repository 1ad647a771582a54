//! The shapes of all types and versions as one graph, in which equal shapes can be told.

use std::collections::HashMap;
use std::hash::Hash;

use indexmap::IndexSet;

/// What a shape is, apart from the shapes that it refers to. The comments name those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Any,
    Boolean,
    Integer(Bounds),
    Text {
        length: Bounds,
        pattern: Option<String>,
        is_sensitive: bool,
    },
    Literal(String),
    /// The item.
    Array(Bounds),
    /// Each alternative.
    Union(usize),
    /// Each property, and then that of any other key, if it is open.
    Object {
        properties: Vec<(String, u8)>,
        is_open: bool,
    },
    /// The shared object, and then the object of each variant.
    Variants {
        discriminator: String,
        names: Vec<String>,
    },
    /// The body, and then each action's answer.
    Resource {
        readable: u8,
        writable: u8,
        actions: Vec<String>,
    },
}

pub(crate) type Bounds = (Option<i64>, Option<i64>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) label: usize,
    pub(crate) children: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) labels: IndexSet<Label>,
    pub(crate) nodes: Vec<Node>,
    known: HashMap<Node, usize>,
}

impl Graph {
    /// The number of the node with this content, which is added if it is new.
    pub(crate) fn add(&mut self, label: Label, children: Vec<usize>) -> usize {
        let node = Node { label: self.labels.insert_full(label).0, children };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }

    /// A number for a shape that refers to itself, and so needs one before it has its content.
    pub(crate) fn reserve(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    pub(crate) fn fill(&mut self, reserved: usize, label: Label, children: Vec<usize>) {
        self.nodes[reserved] = Node { label: self.labels.insert_full(label).0, children };
    }

    /// The class of each node, numbered in the order of first appearance. Two nodes share a class if no path tells them apart.
    ///
    /// `add` cannot see that two cycles are equal. So nodes are grouped by label, and the groups
    /// are split by their children's groups until none splits.
    pub(crate) fn classes(&self) -> Vec<usize> {
        let (mut classes, mut count) = number(self.nodes.iter().map(|node| node.label));
        loop {
            let (finer, finer_count) = number(self.nodes.iter().map(|node| {
                (node.label, node.children.iter().map(|&child| classes[child]).collect::<Vec<_>>())
            }));
            if finer_count == count {
                return finer;
            }
            (classes, count) = (finer, finer_count);
        }
    }
}

/// A number for each key, equal where the keys are, and how many numbers that takes.
fn number<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<usize>, usize) {
    let mut distinct = IndexSet::new();
    let numbers = keys.map(|key| distinct.insert_full(key).0).collect();
    (numbers, distinct.len())
}
