//! IP networks as the IPNetwork library reads them.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

/// Reads `address/length`, `address/mask`, or an address alone, whose class then gives the length.
pub(crate) fn parse(text: &str) -> Option<IpNet> {
    let mut parts = text.split(['/', ' ']).filter(|part| !part.is_empty());
    let address = parts.next().and_then(address)?;
    let length = match (parts.next(), address) {
        (Some(suffix), _) => {
            suffix.parse().ok().or_else(|| ipnet::ip_mask_to_prefix(suffix.parse().ok()?).ok())?
        }
        (None, IpAddr::V6(_)) => 64,
        (None, IpAddr::V4(address)) => match address.octets()[0] {
            0..128 => 8,
            128..192 => 16,
            _ => 24,
        },
    };
    Some(IpNet::new(address, length).ok()?.trunc())
}

/// An IPv4 address may have fewer than four numbers: the last fills the bytes that remain.
fn address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }
    let number = |digits: &str| {
        u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()
    };
    let numbers = text.split('.').map(number).collect::<Option<Vec<_>>>()?;
    let (last, leading) = numbers.split_last().filter(|(_, leading)| leading.len() < 4)?;
    let mut octets = last.to_be_bytes();
    for (octet, &number) in octets.iter_mut().zip(leading) {
        *octet = u8::try_from(number).ok().filter(|_| *octet == 0)?;
    }
    Some(Ipv4Addr::from(octets).into())
}
