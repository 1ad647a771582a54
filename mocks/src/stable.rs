//! Values that look random, and are the same in every run.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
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

/// As many bytes as are taken.
fn bytes(seed: &str) -> impl Iterator<Item = u8> {
    (0_u32..).flat_map(move |block| digest(&format!("{seed}#{block}")))
}

pub(crate) fn hex(seed: &str, digits: usize) -> String {
    bytes(seed)
        .take(digits)
        .map(|byte| char::from(b"0123456789abcdef"[usize::from(byte % 16)]))
        .collect()
}

/// `size` bytes in Base64.
pub(crate) fn key(seed: &str, size: usize) -> String {
    BASE64.encode(bytes(seed).take(size).collect::<Vec<_>>())
}

/// An IPv4 address whose first number is `network`.
pub(crate) fn address(seed: &str, network: u8) -> String {
    let [a, b, c, ..] = digest(seed);
    // Azure keeps the first four addresses of a subnet, and the last.
    format!("{network}.{a}.{b}.{}", 4 + c % 250)
}
