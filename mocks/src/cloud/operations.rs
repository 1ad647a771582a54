//! Writes that take time, and the long-running operations that the engine polls.

use std::collections::{BTreeMap, HashMap};

use armrepro_arm::name::fold;
use armrepro_arm::{Response, Time, id, resource_type};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::store::StoredResource;
use crate::answer::ok;
use crate::format::{Poll, Write};

#[derive(Debug, Default)]
pub(super) struct Operations {
    /// How many timed writes have begun.
    begun: u64,
    /// What each unfinished write will leave, by its end and its number.
    pending: BTreeMap<(Time, u64), Pending>,
    /// The key in `pending` of the latest write of each resource, by folded id.
    latest: HashMap<String, (Time, u64)>,
    /// What the addresses in headers answer, by folded path.
    addresses: HashMap<String, PolledAddress>,
}

#[derive(Debug)]
struct Pending {
    resource: StoredResource,
    is_polled: bool,
}

#[derive(Debug)]
struct PolledAddress {
    ends: Time,
    running: Response,
    ended: Response,
}

impl Operations {
    /// What the unfinished write of the resource `id` will leave.
    pub(super) fn under_way(&self, id: &str) -> Option<&StoredResource> {
        Some(&self.pending.get(self.latest.get(&fold(id))?)?.resource)
    }

    pub(super) fn all_under_way(&self) -> impl Iterator<Item = &StoredResource> {
        self.pending.values().map(|write| &write.resource)
    }

    /// What the engine was told is written, though no later call has moved the clock that far.
    pub(super) fn awaited(&self) -> impl Iterator<Item = &StoredResource> {
        let awaited = self.pending.values().filter(|write| !write.is_polled);
        awaited.map(|write| &write.resource)
    }
}

impl Cloud {
    /// Lets every write that ends by `now` take effect.
    pub(super) fn settle(&mut self, now: Time) {
        while let Some(first) = self.operations.pending.first_entry()
            && first.key().0 <= now
        {
            let ((ends, _), write) = first.remove_entry();
            self.commit(ends, write.resource);
        }
    }

    /// The answer of an address that an operation's header gave.
    pub(super) fn poll(&self, now: Time, path: &str) -> Option<Response> {
        let address = self.operations.addresses.get(&fold(path))?;
        Some(if now < address.ends { &address.running } else { &address.ended }.clone())
    }

    /// Starts a write that will leave `resource`, and gives the first answer.
    pub(super) fn begin(
        &mut self,
        now: Time,
        mut resource: StoredResource,
        write: Write,
        version: &str,
    ) -> Response {
        self.operations.begun += 1;
        let ends = now.after(write.seconds.0);
        let error = write.error.map(|error| Json::Object(error.0));
        let at_once = match &error {
            Some(error) => Response::new(400, json!({"error": error})),
            None => ok(resource.shown.clone()),
        };
        let wait = write.retry_after.map(|seconds| ("Retry-After".to_owned(), seconds.to_string()));
        let running = |status, body| Response {
            headers: wait.iter().cloned().collect(),
            ..Response::new(status, body)
        };
        let mut response = match write.poll {
            None => Response { seconds: write.seconds.0, ..at_once },
            Some(Poll::Location) => {
                let mut accepted = running(202, Json::Null);
                let (path, url) = self.address(&resource.id, "operationResults", version);
                accepted.headers.push(("Location".into(), url));
                let address = PolledAddress { ends, running: accepted.clone(), ended: at_once };
                self.operations.addresses.insert(path, address);
                accepted
            }
            Some(Poll::ProvisioningState) => running(201, self.show_unfinished(&resource)),
            Some(Poll::AsyncOperation) => {
                let mut created = running(201, self.show_unfinished(&resource));
                let (path, url) = self.address(&resource.id, "operationStatuses", version);
                created.headers.push(("Azure-AsyncOperation".into(), url));
                let ended = ok(match &error {
                    Some(error) => json!({"status": "Failed", "error": error}),
                    None => json!({"status": "Succeeded"}),
                });
                let running = running(200, json!({"status": "InProgress"}));
                self.operations.addresses.insert(path, PolledAddress { ends, running, ended });
                created
            }
        };
        response.fired.extend(write.defect);
        if let Some(error) = error {
            // A resource that was never shown is never made; one that was stays, as failed.
            if response.status != 201 {
                return response;
            }
            resource.set_state("Failed");
            resource.shown["error"] = error;
        }
        self.store.note_change(&resource.id);
        self.operations.latest.insert(fold(&resource.id), (ends, self.operations.begun));
        let pending = Pending { resource, is_polled: write.poll.is_some() };
        self.operations.pending.insert((ends, self.operations.begun), pending);
        response
    }

    /// Accepts a write whose operation ends in `refusal`. Nothing is stored.
    pub(super) fn fail_later(
        &mut self,
        now: Time,
        id: &str,
        version: &str,
        refusal: Response,
    ) -> Response {
        self.operations.begun += 1;
        let (path, url) = self.address(id, "operationStatuses", version);
        let body = json!({"status": "Failed", "error": refusal.body["error"]});
        let ended = Response { status: 200, body, ..refusal };
        self.operations
            .addresses
            .insert(path, PolledAddress { ends: now, running: ended.clone(), ended });
        let headers =
            vec![("Azure-AsyncOperation".into(), url), ("Retry-After".into(), "1".into())];
        Response { headers, ..Response::new(202, Json::Null) }
    }

    /// Makes the resource visible in a state that is not terminal, and gives what is shown.
    fn show_unfinished(&mut self, resource: &StoredResource) -> Json {
        let mut unfinished = resource.clone();
        let exists = self.store.get(&resource.id).is_some();
        unfinished.set_state(if exists { "Updating" } else { "Creating" });
        let shown = unfinished.shown.clone();
        self.store.insert(unfinished);
        shown
    }

    /// The folded path and the URL at which the newest operation is polled.
    fn address(&self, id: &str, collection: &str, version: &str) -> (String, String) {
        let namespace = id::split(id)
            .map_or("Microsoft.Resources", |(_, short)| resource_type::namespace(short));
        let path = format!("/providers/{namespace}/{collection}/{}", self.operations.begun);
        (fold(&path), format!("https://management.azure.com{path}?api-version={version}"))
    }
}
