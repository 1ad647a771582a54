//! The world's warnings about the bodies that it is sent, traced back to the template.

use std::cell::RefCell;

use armrepro_arm::BodyWarning;
use rustc_hash::FxHashSet;

use crate::cause::Place;
use crate::expression::Offset;

/// Something in a resource's body that looks wrong, and that refuses nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    /// The kind of warning, such as `unknown-property`.
    pub code: String,
    /// What is wrong, in armrepro's words.
    pub message: String,
    /// The value in the template.
    pub place: Place,
}

/// The warnings of a run. Preflight, the write and each turn of a loop may all give the same one.
#[derive(Default)]
pub(crate) struct Warnings {
    found: RefCell<Vec<Warning>>,
    seen: RefCell<FxHashSet<(Offset, String)>>,
}

impl Warnings {
    /// Keeps `warning` about the value at `offset`, unless that value has had the same one.
    pub(crate) fn add(&self, warning: &BodyWarning, offset: Offset, place: Place) {
        let BodyWarning { code, message, .. } = warning.clone();
        if self.seen.borrow_mut().insert((offset, message.clone())) {
            self.found.borrow_mut().push(Warning { code, message, place });
        }
    }

    pub(crate) fn take(&self) -> Vec<Warning> {
        self.found.take()
    }
}
