//! What the search for races needs of a cloud: late requests, and what else depends on order.

use armrepro_arm::{Lateness, Method, Request, Time, resource_type};

use super::Cloud;
use super::records::is_deployment;
use super::script::holds;
use crate::directory::ExtensionCall;
use crate::format::Write;

impl Cloud {
    /// The virtual seconds until a new principal can be found.
    pub fn replication_delay(&self) -> f64 {
        self.directory.principals.delay
    }

    /// Whether the child `id` also shows in what a read of its parent gives.
    pub fn shows_in_parent(&self, id: &str) -> bool {
        self.stand_ins.of(id).iter().any(|stand_in| stand_in.inline.is_some())
    }

    /// How late `request` is, which uses up one of its entry's `times`.
    pub(super) fn lateness_of(&mut self, request: &Request) -> Lateness {
        let lateness = match request {
            Request::Provider { method, path, .. } => self.late_call(*method, path),
            Request::Extension { method, version, config, resource_type, properties, .. } => {
                let (now, method) = (Time::default(), *method);
                let resource_type = resource_type::without_version(resource_type);
                let call =
                    ExtensionCall { now, method, version, config, resource_type, properties };
                self.late_call(method, &self.directory.object_path(&call))
            }
            _ => None,
        };
        lateness.unwrap_or_default()
    }

    fn late_call(&mut self, method: Method, path: &str) -> Option<Lateness> {
        if method != Method::Put {
            let read = self.script.late_reads.find(path, |read| read.times != Some(0))?;
            read.times = read.times.map(|times| times - 1);
            return Some(Lateness { delay: read.delay.next(), seconds: 0.0 });
        }
        let applies = |write: &Write| {
            write.delay.is_some() && write.times != Some(0) && holds(&self.defects, &write.defect)
        };
        let write = self.script.late_writes.find(path, applies)?;
        write.times = write.times.map(|times| times - 1);
        // The `seconds` of any other write are its provider's to spend.
        let seconds = if is_deployment(path) { write.seconds.0 } else { 0.0 };
        Some(Lateness { delay: write.delay.as_mut()?.next(), seconds })
    }
}
