//! What the fuzz targets share.

use std::cell::RefCell;
use std::rc::Rc;

use armrepro_arm::DefectSet;
use armrepro_engine::{DeploymentRequest, Document, Operation, Parameters, RunOptions};
use armrepro_mocks::Cloud;

/// Deploys a template and predicts it, on an empty cloud. Any result will do but a panic or a hang.
pub fn exercise(template: Document, defects: &DefectSet) {
    let request = DeploymentRequest::new(&template, &Parameters::default());
    for operation in [Operation::Deploy, Operation::WhatIf] {
        let cloud = Rc::new(RefCell::new(Cloud::new(&[], &[], &request.scope, defects)));
        let options = RunOptions { operation, defects: defects.clone(), ..RunOptions::default() };
        drop(armrepro_engine::run(cloud, &request, options));
    }
}
