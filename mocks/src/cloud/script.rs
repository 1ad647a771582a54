//! What the mocks files say about single ids and calls.

use std::collections::HashMap;

use armrepro_arm::name::fold;
use armrepro_arm::{DefectSet, Method, Phase, Response, Scope, Time};
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};

use crate::format::delay::Read;
use crate::format::{Keyed, Mocks, Reply, Write};
use crate::merge::Object;
use crate::pattern::Table;

/// A call, as a reply sees it.
pub(super) struct Sent<'a> {
    pub(super) phase: Phase,
    pub(super) method: Method,
    pub(super) path: &'a str,
    pub(super) body: Option<&'a Json>,
}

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
    pub(super) late_reads: Table<Read>,
    /// Each reply whose defect is on, with the moment at which it stops holding, once that is known.
    replies: Table<(Reply, Option<Time>)>,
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
        for reply in mocks.replies.iter().filter(|reply| holds(defects, &reply.defect)) {
            self.replies.add(scope, layer, &reply.path, (reply.clone(), None));
        }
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
            self.replies = Table::default();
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
        self.replies.all(path).any(|(reply, _)| reply.body_contains.is_some())
    }

    /// The scripted answer to a call, which uses up one of the reply's `times`.
    pub(super) fn reply(&mut self, now: Time, sent: &Sent<'_>) -> Option<Response> {
        let body = std::cell::LazyCell::new(|| sent.body.map(Json::to_string));
        let body_holds = |text: &String| body.as_ref().is_some_and(|body| body.contains(text));
        let (reply, ends) = self.replies.find(sent.path, |(reply, ends)| {
            reply.method.is_none_or(|method| method == sent.method)
                && reply.phase.is_none_or(|phase| phase == sent.phase)
                && reply.times != Some(0)
                && ends.is_none_or(|ends| now < ends)
                && reply.body_contains.as_ref().is_none_or(body_holds)
        })?;
        reply.times = reply.times.map(|times| times - 1);
        *ends = ends.or(reply.lasts.map(|lasts| now.after(lasts.0)));
        Some(Response {
            headers: reply
                .headers
                .iter()
                .map(|(name, value)| (name.clone(), value.text()))
                .collect(),
            seconds: reply.seconds.0,
            fired: reply.defect.iter().cloned().collect(),
            ..Response::new(reply.status.0, reply.body.clone().unwrap_or_else(|| json!({})))
        })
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
