//! Names derived from other names.

use uuid::{Uuid, uuid};

use super::signature::{Invocation, Rest};
use super::{Builtin, eager};
use crate::expression::error::invalid;
use crate::expression::{Object, Result};

pub(super) const FUNCTIONS: &[Builtin] = &[
    eager!("getRoleAssignmentName", role_assignment_name),
    eager!("guid", guid),
    eager!("uniqueString", unique_string),
];

const NAMESPACE: Uuid = uuid!("11fb06fb-712d-4ddd-98c7-e71bbd588830");

/// A version 5 UUID of the arguments: `guid('a', 'b')` is `"2d796349-8c7e-55ec-9624-54ece82ed031"`.
fn guid(Rest(parts): Rest<&str, 1>) -> String {
    Uuid::new_v5(&NAMESPACE, parts.join("-").as_bytes()).to_string()
}

/// Thirteen characters that depend on the arguments: `uniqueString('a', 'b')` is `"i3z4v3sp6aooa"`.
fn unique_string(Rest(parts): Rest<&str, 1>) -> String {
    const BASE32: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
    let bits = u128::from(murmur64(parts.join("-").as_bytes())) << 1;
    (0..13).rev().map(|digit| char::from(BASE32[(bits >> (5 * digit)) as usize % 32])).collect()
}

/// The name for an assignment of a `roleDefinitionId` to a `principalId` at a `scope`.
/// It needs all three: `getRoleAssignmentName(createObject('scope', '/'))` fails.
fn role_assignment_name(invocation: &Invocation, assignment: &Object) -> Result<String> {
    let refuse = |key: &str, rule: &str, value: &str| {
        Err(invalid!(
            "The '{key}' property of the input object to the 'getRoleAssignmentName' function must \
             be a valid {rule}, but the provided value was '{value}'."
        ))
    };
    let scope = invocation.required(assignment, "scope")?;
    let principal = invocation.required(assignment, "principalId")?;
    let role = invocation.required(assignment, "roleDefinitionId")?;
    invocation.spend_on_arguments()?;
    if !scope.starts_with('/') {
        return refuse("scope", "Azure resource scope (an absolute path starting with '/')", scope);
    }
    let Ok(principal) = Uuid::try_parse(principal) else {
        return refuse("principalId", "GUID", principal);
    };
    let role = role.rsplit_once('/').map_or(role, |(_, name)| name);
    Ok(guid(Rest(vec![&format!("{scope}-{principal}-{role}").to_lowercase()])))
}

/// MurmurHash3 x86 128, cut down to two lanes as ARM has it.
fn murmur64(bytes: &[u8]) -> u64 {
    const C1: u32 = 0x239b_961b;
    const C2: u32 = 0xab0e_9789;
    let (mut low, mut high) = (0u32, 0u32);
    for block in bytes.chunks(8) {
        let words = block.iter().rev().fold(0, |words, &byte| words << 8 | u64::from(byte));
        let is_whole = block.len() == 8;
        low ^= (words as u32).wrapping_mul(C1).rotate_left(15).wrapping_mul(C2);
        if is_whole {
            low = low.rotate_left(19).wrapping_add(high).wrapping_mul(5).wrapping_add(0x561c_cd1b);
        }
        high ^= ((words >> 32) as u32).wrapping_mul(C2).rotate_left(17).wrapping_mul(C1);
        if is_whole {
            high = high.rotate_left(13).wrapping_add(low).wrapping_mul(5).wrapping_add(0x0bca_a747);
        }
    }
    let length = bytes.len() as u32;
    let (low, high) = add_across(low ^ length, high ^ length);
    let (low, high) = add_across(finalise(low), finalise(high));
    u64::from(high) << 32 | u64::from(low)
}

fn add_across(low: u32, high: u32) -> (u32, u32) {
    let low = low.wrapping_add(high);
    (low, high.wrapping_add(low))
}

fn finalise(lane: u32) -> u32 {
    let lane = (lane ^ lane >> 16).wrapping_mul(0x85eb_ca6b);
    let lane = (lane ^ lane >> 13).wrapping_mul(0xc2b2_ae35);
    lane ^ lane >> 16
}
