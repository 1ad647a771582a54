//! What the fuzz targets share.

use armrepro_engine::{DefectSet, Deployment, Document, Operation};
use armrepro_mocks::Cloud;

/// Deploys a template and predicts it, on an empty cloud. Any result will do but a panic or a hang.
pub fn exercise(template: Document, defects: &DefectSet) {
    for operation in [Operation::Deploy, Operation::WhatIf] {
        let deployment = Deployment { operation, ..Deployment::new(template.clone()) };
        let mut cloud = Cloud::new(&[], &[], &deployment.scope, defects);
        drop(armrepro_engine::run(&mut cloud, &deployment, defects));
    }
}
