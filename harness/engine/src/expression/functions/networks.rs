//! IP networks in CIDR notation.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::{Builtin, eager};
use crate::expression::dotnet::network;
use crate::expression::error::invalid;
use crate::expression::{Object, Result};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("cidrHost", cidr_host),
    eager!("cidrSubnet", cidr_subnet),
    eager!("parseCidr", parse_cidr),
];

/// A network's addresses, mask and prefix length: `parseCidr('10.0.0.0/24').lastUsable` is `"10.0.0.254"`.
fn parse_cidr(text: &str) -> Result<Object> {
    let network = parse(text)?;
    let (first, last) = (number(network.network()), number(network.broadcast()));
    let mut object = Object::default();
    object.insert("network", network.network().to_string());
    object.insert("netmask", network.netmask().to_string());
    let (first, last) = match network {
        IpNet::V4(_) => {
            object.insert("broadcast", network.broadcast().to_string());
            if last - first < 3 { (first, first) } else { (first + 1, last - 1) }
        }
        IpNet::V6(_) => (first, last),
    };
    object.insert("firstUsable", address(network, first));
    object.insert("lastUsable", address(network, last));
    object.insert("cidr", i64::from(network.prefix_len()));
    Ok(object)
}

/// A subnet by its prefix length and index: `cidrSubnet('10.0.0.0/16', 24, 3)` is `"10.0.3.0/24"`.
fn cidr_subnet(text: &str, prefix: i32, index: i32) -> Result<String> {
    let network = parse(text)?;
    let prefix = u8::try_from(prefix).map_err(|_| {
        invalid!("The specified byte '{prefix}' is not a valid byte value (0-255).")
    })?;
    if !(network.prefix_len()..=network.max_prefix_len()).contains(&prefix) {
        return Err(invalid!(
            "Could not generate subnet for network '{text}' and CIDR value '{prefix}'."
        ));
    }
    let count = 2u128.saturating_pow((prefix - network.prefix_len()).into());
    let Some(index) = u128::try_from(index).ok().filter(|&index| index < count) else {
        return Err(invalid!(
            "The specified subnetIndex '{index}' is not a valid index of the subnet size '{count}'."
        ));
    };
    let size = 2u128.saturating_pow((network.max_prefix_len() - prefix).into());
    Ok(format!("{}/{prefix}", address(network, number(network.network()) + index * size)))
}

/// A host by its index, from the address after the network's own: `cidrHost('10.0.3.0/24', 0)` is `"10.0.3.1"`.
fn cidr_host(text: &str, index: i32) -> Result<String> {
    let network = parse(text)?;
    let host = number(network.network()).checked_add_signed(i128::from(index) + 1);
    match host.filter(|&host| host < number(network.broadcast())) {
        Some(host) => Ok(address(network, host)),
        None => Err(invalid!(
            "Could not calculate the CidrHost for network '{text}' and CIDR value '{index}'."
        )),
    }
}

fn parse(text: &str) -> Result<IpNet> {
    network::parse(text).ok_or_else(|| invalid!("The specified CIDR '{text}' is not valid."))
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// The address with this number, in the family of `network`.
fn address(network: IpNet, number: u128) -> String {
    match network {
        IpNet::V4(_) => Ipv4Addr::from_bits(number as u32).to_string(),
        IpNet::V6(_) => Ipv6Addr::from_bits(number).to_string(),
    }
}
