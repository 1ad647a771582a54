//! GUIDs that look random, and are the same in every run.
//!
//! Snapshots hold these values, so the text that each is derived from must not change.

use std::cell::Cell;

use armrepro_arm::Time;

pub(crate) struct Guids {
    issued: Cell<u32>,
    /// How many earlier runs started at the same time as this one.
    simultaneous: u32,
}

impl Guids {
    pub(crate) fn new(simultaneous: u32) -> Guids {
        Guids { issued: Cell::new(0), simultaneous }
    }

    /// A tracking or a correlation id, which depends on the time and on how many GUIDs came before it.
    pub(crate) fn next_support_id(&self, purpose: &str, now: Time) -> String {
        self.issued.update(|issued| issued + 1);
        derived_from(&format!("{purpose}/{}/{}", now.0, self.issued.get()))
    }

    /// The result of one deployment's `number`th `newGuid()`, whatever the order of the run's jobs.
    pub(crate) fn new_guid(&self, lineage: &str, number: u32) -> String {
        self.issued.update(|issued| issued + 1);
        match self.simultaneous {
            0 => derived_from(&format!("newGuid/{lineage}/{number}")),
            earlier => derived_from(&format!("newGuid/{lineage}/{number}/{earlier}")),
        }
    }
}

pub(crate) fn derived_from(name: &str) -> String {
    uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, name.as_bytes()).to_string()
}
