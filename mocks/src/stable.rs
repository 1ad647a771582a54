//! Values that look random, and are the same in every run.

use uuid::{Builder, Uuid};

/// Bytes that depend on nothing but `seed`, whatever its letter case.
pub(crate) fn digest(seed: &str) -> [u8; 16] {
    md5::compute(seed.to_lowercase()).0
}

/// A stable GUID that looks like a random one.
pub(crate) fn guid(seed: &str) -> String {
    Builder::from_random_bytes(digest(seed)).into_uuid().to_string()
}

/// The id of a new extension object. The recordings fix the hash and its byte order.
pub(crate) fn object_id(object_path: &str) -> String {
    Uuid::from_bytes_le(digest(object_path)).to_string()
}
