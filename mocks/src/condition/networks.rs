//! Ranges of IP addresses.

use std::net::IpAddr;

use ipnet::IpNet;

/// The first and the last address of a prefix, of one address, or of `first-last`.
pub(super) fn range(text: &str) -> Option<(IpAddr, IpAddr)> {
    if let Some(prefix) = prefix(text) {
        return Some((prefix.network(), prefix.broadcast()));
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    first.trim().parse().ok().zip(last.trim().parse().ok())
}

/// A prefix without its host bits. One that has none comes back as it was written.
pub(super) fn network_of(text: &str) -> Option<String> {
    let prefix = prefix(text)?;
    Some(if prefix == prefix.trunc() { text.into() } else { prefix.trunc().to_string() })
}

/// The family and the network bits of a prefix. Two prefixes overlap if one text starts the other.
pub(crate) fn bits(text: &str) -> Option<String> {
    let prefix = prefix(text)?;
    let mut bits = match prefix.addr() {
        IpAddr::V4(address) => format!("4{:032b}", address.to_bits()),
        IpAddr::V6(address) => format!("6{:0128b}", address.to_bits()),
    };
    bits.truncate(1 + usize::from(prefix.prefix_len()));
    Some(bits)
}

fn prefix(text: &str) -> Option<IpNet> {
    text.trim().parse().ok()
}
