//! Azure Resource Manager's vocabulary, as the engine, the mocks and the runner share it.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! This is the only crate that takes an id apart, compares two names or spells a path into JSON.
//! It also holds [`World`], the trait through which the engine calls the mocks.

mod defect;
mod error;
pub mod id;
mod lazy_object;
pub mod name;
mod path;
mod record;
mod resource_id;
pub mod resource_type;
mod scope;
mod time;
mod world;

pub use defect::{DefectInfo, DefectSet, Evidence};
pub use error::{ArmError, Fault, status_name};
pub use lazy_object::LazyObject;
pub use path::{JsonPath, PathPattern, Segment};
pub use record::{
    Completion, Dependency, DeploymentOperation, DeploymentRecord, Mode, ProvisioningOperation,
    StackAccess, TargetResource, UsedProvider, UsedType,
};
pub use resource_id::ResourceId;
pub use scope::{DEFAULT_LOCATION, DEFAULT_SCOPE, DEPLOYER, SUBSCRIPTION, Scope, TENANT};
pub use time::Time;
pub use world::{
    Absent, Blame, BodyWarning, Lateness, Method, Phase, Request, Response, RuleInfo, World,
};
