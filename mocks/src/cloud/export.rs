//! The cloud as it was written, to compare with another or to load again.

use std::collections::BTreeMap;

use armrepro_arm::name::fold;
use serde_json::{Value as Json, json};

use super::Cloud;
use super::records::is_deployment;
use crate::merge::Object;

impl Cloud {
    /// Every resource and resource group by id, as it was written: without what its provider added,
    /// and with the fields that are never read back.
    pub fn written(&self) -> Object {
        let all = self.store.iter().chain(self.operations.awaited());
        let all: BTreeMap<_, _> = all.map(|resource| (fold(&resource.id), resource)).collect();
        let all = all.into_values().filter(|resource| !is_deployment(&resource.id));
        all.map(|resource| (resource.id.clone(), resource.stated().clone())).collect()
    }

    /// The sections of a mocks file that make this cloud again, with the deployments that ran.
    pub fn to_mocks(&self) -> Object {
        let mut resources = self.written();
        let declared = self.store.iter().filter(|resource| is_deployment(&resource.id));
        let declared = declared.map(|it| (fold(&it.id), (it.id.clone(), it.shown.clone())));
        let ran = self.store.records().map(|it| (fold(&it.id), (it.id.clone(), it.to_json())));
        resources.extend(declared.chain(ran).collect::<BTreeMap<_, _>>().into_values());
        let graph: Json = self.directory.objects().map(|(name, all)| (name, json!(all))).collect();
        Object::from_iter([("resources".into(), resources.into()), ("graph".into(), graph)])
    }
}
