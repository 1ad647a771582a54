//! Azure Resource Manager's REST API, on armrepro's engine and mocks.
//!
//! **Internal.** Only the `armrepro` crate is a public API; anything here may change in any release.
//!
//! [`Api::handle`] turns one request into one reply, with no socket and no real clock. The module
//! `host` puts it on a loopback port behind TLS, and runs a command against it.

mod api;
mod emulator;
mod filter;
#[cfg(feature = "host")]
pub mod host;
mod message;
mod route;
mod sign_in;
mod work;

pub use api::Api;
pub use message::{Incoming, Reply};
pub use sign_in::Account;
pub use work::{ClientWork, Observer};
