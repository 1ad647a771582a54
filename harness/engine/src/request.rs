//! What a caller asks the engine to do.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{Document, Scope, Time};

/// One request to ARM's deployments API.
#[derive(Clone, Debug)]
pub struct Deployment {
    /// The template.
    pub template: Document,
    /// Parameter entries by name: `{"value": …}`, `{"reference": …}` or `{"expression": …}`.
    pub parameters: Map<String, Json>,
    /// What to do with it.
    pub operation: Operation,
    /// Where to do it.
    pub scope: Scope,
    /// Whether resources that the template lacks are deleted.
    pub mode: Mode,
    /// The virtual time at which it starts.
    pub start: Time,
}

impl Deployment {
    /// An incremental deployment of `template` to the default resource group, with no parameters.
    pub fn new(template: Document) -> Deployment {
        Deployment {
            template,
            parameters: Map::new(),
            operation: Operation::Deploy,
            scope: Scope::default(),
            mode: Mode::Incremental,
            start: Time::default(),
        }
    }
}

/// The three things that ARM can do with a template.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    /// Validate, then write.
    #[default]
    Deploy,
    /// Check the template and preflight its resources.
    Validate,
    /// Predict the changes.
    WhatIf,
}

/// ARM's deployment mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Leave other resources alone.
    #[default]
    Incremental,
    /// Delete the group's resources that the template does not write.
    Complete,
}
