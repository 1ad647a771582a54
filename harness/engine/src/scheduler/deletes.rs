//! Complete mode: which resources are deleted once every other job has succeeded, and in which order.
//!
//! A resource goes before those that it refers to, since providers refuse to delete what is in use.
//! Not every such use shows in a listing, so a deletion that failed is tried again for as long as
//! others succeed after it.

use armrepro_arm::name::fold;
use armrepro_arm::{Fault, Scope, id};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use crate::client::Client;
use crate::order::dependencies_first;
use crate::refusal::Refusal;

/// One resource to delete.
pub(super) struct Deletion {
    pub(super) id: String,
    /// The indexes, in the same round, of the deletions that it waits for.
    pub(super) after: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Deletes {
    has_begun: bool,
    /// The deletions that have failed, each with its error, in the order in which they did.
    failed: Vec<(String, Refusal)>,
    /// How many of those failed before the last success, and so are worth another try.
    worth_retrying: usize,
}

impl Deletes {
    /// The deletions to run next. None means that there is nothing more to try.
    pub(super) fn next_round(
        &mut self,
        client: &Client,
        group: &Scope,
        written: &[String],
    ) -> Result<Vec<Deletion>, Fault> {
        if std::mem::replace(&mut self.has_begun, true) {
            let again = self.failed.drain(..std::mem::take(&mut self.worth_retrying));
            return Ok(again.map(|(id, _)| Deletion { id, after: Vec::new() }).collect());
        }
        let written: FxHashSet<String> = written.iter().map(|id| fold(id)).collect();
        let is_written = |id: &Json| id.as_str().is_some_and(|id| written.contains(&fold(id)));
        let listing = client.look_up(format!("{group}/resources"))?.unwrap_or_default();
        let unwanted = (listing["value"].as_array().into_iter().flatten())
            .filter(|resource| !is_written(&resource["id"]) && !is_written(&resource["managedBy"]))
            .filter_map(|resource| Some((resource["id"].as_str()?, resource)));
        Ok(in_order(&unwanted.collect::<Vec<_>>()))
    }

    pub(super) fn note_end(&mut self, id: &str, failure: Option<Refusal>) {
        match failure {
            Some(refusal) => self.failed.push((id.into(), refusal)),
            None => self.worth_retrying = self.failed.len(),
        }
    }

    pub(super) fn take_failures(&mut self) -> Vec<Refusal> {
        self.failed.drain(..).map(|(_, refusal)| refusal).collect()
    }
}

/// The deletions of `resources`, each after those of the resources that use it, manage it or lie in it.
pub(super) fn in_order(resources: &[(&str, &Json)]) -> Vec<Deletion> {
    let index_of: FxHashMap<String, usize> =
        resources.iter().enumerate().map(|(index, (id, _))| (fold(id), index)).collect();
    let index = |id: &str| index_of.get(&fold(id)).copied();
    let find =
        |text: &str| index(id::ancestors(text).last().unwrap_or(text)).or_else(|| index(text));
    let mut waits = vec![Vec::new(); resources.len()];
    for (user, (id, body)) in resources.iter().enumerate() {
        let mut containers = id.rmatch_indices('/').filter_map(|(slash, _)| index(&id[..slash]));
        containers.next().into_iter().for_each(|container| waits[container].push(user));
        for (key, member) in body.as_object().into_iter().flatten() {
            each_id(member, &mut |text| match (find(text), key.as_str()) {
                (Some(manager), "managedBy") => waits[user].push(manager),
                (Some(used), _) if !id::is_within(resources[used].0, id) => waits[used].push(user),
                _ => {}
            });
        }
    }
    // Two resources may refer to each other. Only the waits that agree with one order are kept.
    let mut rank = vec![0; resources.len()];
    let order = dependencies_first(resources.len(), |index| waits[index].clone());
    order.into_iter().enumerate().for_each(|(position, index)| rank[index] = position);
    let deletion = |(index, mut after): (usize, Vec<usize>)| {
        after.retain(|&earlier| rank[earlier] < rank[index]);
        after.sort_unstable();
        after.dedup();
        Deletion { id: resources[index].0.into(), after }
    };
    waits.into_iter().enumerate().map(deletion).collect()
}

/// Calls `visit` with each string and key in `json` that starts as a full id does.
fn each_id(json: &Json, visit: &mut dyn FnMut(&str)) {
    match json {
        Json::String(text) if text.starts_with('/') => visit(text),
        Json::Array(items) => items.iter().for_each(|item| each_id(item, visit)),
        Json::Object(members) => {
            members.keys().filter(|key| key.starts_with('/')).for_each(|key| visit(key));
            members.values().for_each(|member| each_id(member, visit));
        }
        _ => {}
    }
}
