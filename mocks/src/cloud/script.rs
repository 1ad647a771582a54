//! What the mocks files say about single ids and calls.

use std::collections::HashMap;

use armrepro_arm::name::fold;
use armrepro_arm::{DefectSet, Response, Scope, Time};
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

use super::replies::Replies;
pub(super) use super::replies::Sent;
use crate::format::delay::LateRead;
use crate::format::{Keyed, Mocks, Write};
use crate::merge::Object;
use crate::pattern::Table;

#[derive(Debug, Default)]
pub(super) struct Script {
    /// How many files were added.
    layers: usize,
    pub(super) computed: Table<Object>,
    pub(super) actions: Table<Json>,
    pub(super) secrets: Table<String>,
    /// The vaults that the keys of `secrets` name.
    vaults: Table<()>,
    /// Each namespace as it was spelt, with its resource types.
    pub(super) providers: IndexMap<String, (String, Vec<Object>)>,
    links: HashMap<String, Json>,
    writes: Table<Write>,
    /// The entries of `writes` again. A delay is used up as a job starts, and a timing as it arrives.
    pub(super) late_writes: Table<Write>,
    pub(super) late_reads: Table<LateRead>,
    /// Those whose defect is on.
    replies: Replies,
}

impl Script {
    pub(super) fn add(&mut self, scope: &Scope, defects: &DefectSet, mocks: &Mocks) {
        self.layers += 1;
        let layer = self.layers;
        extend(&mut self.computed, scope, layer, &mocks.computed);
        extend(&mut self.actions, scope, layer, &mocks.actions);
        extend(&mut self.secrets, scope, layer, &mocks.secrets);
        extend(&mut self.writes, scope, layer, &mocks.writes);
        extend(&mut self.late_writes, scope, layer, &mocks.writes);
        extend(&mut self.late_reads, scope, layer, &mocks.reads);
        for (id, _) in mocks.secrets.iter() {
            let vault = id.to_ascii_lowercase().rfind("/secrets/").map_or(&**id, |at| &id[..at]);
            self.vaults.add(scope, layer, vault, ());
        }
        let replies = mocks.replies.iter().filter(|reply| holds(defects, &reply.defect));
        self.replies.add(scope, layer, replies);
        for (namespace, types) in &mocks.providers {
            self.providers.insert(fold(namespace), (namespace.clone(), types.clone()));
        }
        if mocks.links.is_null() {
            self.links.clear();
        }
        for (uri, file) in mocks.links.iter() {
            match file {
                Some(file) => self.links.insert(unescaped(uri), file.clone()),
                None => self.links.remove(&unescaped(uri)),
            };
        }
    }

    pub(super) fn clear_emptied(&mut self, step: &Mocks) {
        if step.replies.is_emptied() {
            self.replies = Replies::default();
        }
    }

    /// Whether a key of `secrets` names this vault.
    pub(super) fn implies_vault(&self, id: &str) -> bool {
        self.vaults.first(id).is_some()
    }

    pub(super) fn link(&self, uri: &str) -> Option<&Json> {
        self.links.get(&unescaped(uri))
    }

    /// Whether any reply for `path` looks at the request's body.
    pub(super) fn reads_body(&self, path: &str) -> bool {
        self.replies.reads_body(path)
    }

    /// The scripted answer to a call, which uses up one of the reply's `times`.
    pub(super) fn reply(&mut self, now: Time, sent: &Sent<'_>) -> Option<Response> {
        self.replies.answer(now, sent)
    }

    /// The timing of a write, which uses up one of its `times`.
    pub(super) fn write(&mut self, defects: &DefectSet, id: &str) -> Option<Write> {
        let applies = |write: &Write| {
            write.times != Some(0) && holds(defects, &write.defect) && !is_only_delay(write)
        };
        let write = self.writes.find(id, applies)?;
        write.times = write.times.map(|times| times - 1);
        Some(write.clone())
    }
}

/// Whether an entry says when a write arrives, and leaves the rest to other entries.
fn is_only_delay(Write { delay, seconds, poll, error, .. }: &Write) -> bool {
    delay.is_some() && seconds.0 == 0.0 && poll.is_none() && error.is_none()
}

/// Whether a rule that may depend on a defect is in force.
pub(super) fn holds(defects: &DefectSet, defect: &Option<String>) -> bool {
    defect.as_ref().is_none_or(|name| defects.contains(name))
}

fn extend<T: Clone>(table: &mut Table<T>, scope: &Scope, layer: usize, section: &Keyed<T>) {
    if section.is_null() {
        *table = Table::default();
    }
    for (pattern, value) in section.iter() {
        match value {
            Some(value) => table.add(scope, layer, pattern, value.clone()),
            None => table.remove(scope, pattern),
        }
    }
}

fn unescaped(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8_lossy().into()
}
