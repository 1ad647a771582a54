//! The language's exact equality: keys in their letter case but in any order, and 1 is not 1.0.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::Result;
use crate::expression::{Object, Value};
use crate::limits::Budget;

/// Whether two values are equal, at the cost of the smaller. An unknown one equals nothing.
pub(crate) fn equal(budget: &Budget, left: &Value, right: &Value) -> Result<bool> {
    let (size, other) = (left.summary().size, right.summary());
    // Members cost more than text, since each is looked up.
    budget.spend(size.min(other.size) as usize * if other.depth > 0 { 4 } else { 1 })?;
    Ok(Exact(left) == Exact(right))
}

impl Value {
    /// Whether nothing could tell the two apart. Unlike [`equal`], it minds the order of keys.
    pub(crate) fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Array(left), Value::Array(right)) => {
                Arc::ptr_eq(left, right)
                    || left.len() == right.len()
                        && left.iter().zip(right.iter()).all(|(one, other)| one.is_identical(other))
            }
            (Value::Object(left), Value::Object(right)) => {
                Arc::ptr_eq(left, right) || left.is_identical(right)
            }
            (Value::Marked(_), _) | (_, Value::Marked(_)) => false,
            _ => Exact(self) == Exact(other),
        }
    }
}

impl Object {
    /// See [`Value::is_identical`].
    pub(crate) fn is_identical(&self, other: &Object) -> bool {
        let mut pairs = self.iter().zip(other.iter());
        self.len() == other.len()
            && pairs.all(|(one, other)| one.0 == other.0 && one.1.is_identical(other.1))
    }
}

/// A value as a member of a set.
#[derive(Clone, Copy)]
pub(super) struct Exact<'a>(pub(super) &'a Value);

impl PartialEq for Exact<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self.0, other.0) {
            (Value::Marked(marked), other) | (other, Value::Marked(marked)) => {
                Exact(&marked.value) == Exact(other)
            }
            (Value::Null, Value::Null) => true,
            (Value::Bool(left), Value::Bool(right)) => left == right,
            (Value::Int(left), Value::Int(right)) => left == right,
            (Value::Float(left), Value::Float(right)) => left == right,
            (Value::String(left), Value::String(right)) => left == right,
            (Value::Array(left), Value::Array(right)) => {
                left.iter().map(Exact).eq(right.iter().map(Exact))
            }
            (Value::Object(left), Value::Object(right)) => {
                left.len() == right.len()
                    && left.iter().all(|(key, member)| {
                        right.entry(key).is_some_and(|twin| {
                            twin.key == *key && Exact(&twin.value) == Exact(member)
                        })
                    })
            }
            _ => false,
        }
    }
}

impl Eq for Exact<'_> {}

impl Hash for Exact<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::Null | Value::Unknown(_) => state.write_u8(2),
            Value::Bool(truth) => truth.hash(state),
            Value::Int(number) => number.hash(state),
            // Adding zero turns -0.0 into the 0.0 that it equals.
            Value::Float(number) => (number + 0.0).to_bits().hash(state),
            Value::String(text) => text.hash(state),
            Value::Array(items) => {
                items.len().hash(state);
                items.iter().for_each(|item| Exact(item).hash(state));
            }
            Value::Object(object) => {
                let members =
                    object.iter().map(|(key, member)| FxBuildHasher.hash_one((key, Exact(member))));
                members.fold(0, u64::wrapping_add).hash(state);
            }
            Value::Marked(marked) => Exact(&marked.value).hash(state),
        }
    }
}
