//! Made-up values that look like what their names suggest.

use armrepro_arm::{DEFAULT_LOCATION, DEFAULT_SCOPE, SUBSCRIPTION, TENANT};
use serde_json::Value as Json;

use crate::regex::regex;

/// Text for a member or a parameter called `name`. `owner` makes it differ between resources.
pub(crate) fn text(owner: &str, name: &str) -> String {
    let words = words(name);
    let label = label(owner, name);
    let ends = |endings: &[&str]| {
        endings.iter().any(|end| format!("-{words}").ends_with(&format!("-{end}")))
    };
    if ends(&["tenant-id"]) {
        TENANT.into()
    } else if ends(&["subscription-id"]) {
        SUBSCRIPTION.into()
    } else if ends(&[
        "principal-id",
        "object-id",
        "client-id",
        "app-id",
        "application-id",
        "customer-id",
        "unique-id",
        "user-id",
        "member-id",
        "owner-id",
        "role-id",
        "guid",
    ]) || ends(&["group-id"])
        && !ends(&[
            "resource-group-id",
            "management-group-id",
            "network-security-group-id",
            "action-group-id",
        ])
    {
        guid(&label)
    } else if ends(&["id"]) {
        resource_id(owner, name)
    } else if ends(&["location", "region"]) {
        DEFAULT_LOCATION.into()
    } else if ends(&["url", "uri", "endpoint"]) {
        url(owner, name)
    } else if ends(&["fqdn", "host-name", "hostname", "domain", "server"]) {
        format!("{label}.example.com")
    } else if ends(&["address-prefix", "cidr", "address-space"]) {
        ADDRESS_RANGE.into()
    } else if ends(&["ip", "ip-address"]) {
        "192.0.2.1".into()
    } else if ends(&["email", "mail", "principal-name"]) {
        format!("{label}@example.com")
    } else if ends(&["password"]) && owner.is_empty() {
        PASSWORD.into()
    } else if ends(&["storage-account-name", "storage-name", "registry-name", "acr-name"]) {
        compact(&label)
    } else {
        format!("example-{label}")
    }
}

/// A network that can be divided.
pub(crate) const ADDRESS_RANGE: &str = "10.0.0.0/16";

/// A password with every class of character.
pub(crate) const PASSWORD: &str = "Example-Passw0rd";

/// A name that the strictest providers take: a few lower-case letters and digits, which differ by `name`.
pub(crate) fn compact(name: &str) -> String {
    let letters: String = words(name).chars().filter(char::is_ascii_lowercase).take(6).collect();
    format!("ex{letters}{}", &guid(name)[33..])
}

pub(crate) fn url(owner: &str, name: &str) -> String {
    format!("https://{}.example.com/", label(owner, name))
}

/// The id of a resource in the default group, of the type that `name` hints at.
pub(crate) fn resource_id(owner: &str, name: &str) -> String {
    const TYPES: [(&str, &str); 8] = [
        ("subnet", "Microsoft.Network/virtualNetworks/example-network/subnets"),
        ("vnet", "Microsoft.Network/virtualNetworks"),
        ("virtual-network", "Microsoft.Network/virtualNetworks"),
        ("vault", "Microsoft.KeyVault/vaults"),
        ("storage", "Microsoft.Storage/storageAccounts"),
        ("workspace", "Microsoft.OperationalInsights/workspaces"),
        ("identity", "Microsoft.ManagedIdentity/userAssignedIdentities"),
        ("environment", "Microsoft.App/managedEnvironments"),
    ];
    let words = words(name);
    let hinted = TYPES.iter().find(|(hint, _)| words.contains(hint));
    let kind = hinted.map_or("Example.Provider/things", |(_, kind)| kind);
    format!("{DEFAULT_SCOPE}/providers/{kind}/{}", label(owner, name))
}

/// A GUID that is plainly made up, and always the same for one `label`.
pub(crate) fn guid(label: &str) -> String {
    let hash =
        label.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
    format!("00000000-0000-0000-0000-{:012x}", hash & 0xffff_ffff_ffff)
}

/// A value like a made-up one, whose names, ids and address ranges are its own.
pub(crate) fn sibling(value: &Json) -> Json {
    match value {
        Json::String(text) if text.starts_with("00000000-") => guid(text).into(),
        Json::String(text) if text.starts_with("10.0.") => {
            text.replacen("10.0.", "10.1.", 1).into()
        }
        Json::String(text) if text.starts_with('/') || text.starts_with("ex") => {
            format!("{text}2").into()
        }
        Json::Array(items) => items.iter().map(sibling).collect(),
        Json::Object(members) => {
            members.iter().map(|(key, it)| (key.clone(), sibling(it))).collect()
        }
        _ => value.clone(),
    }
}

fn label(owner: &str, name: &str) -> String {
    words(&format!("{owner} {name}"))
}

/// `storageAccountName` as `storage-account-name`.
pub(crate) fn words(name: &str) -> String {
    let word = regex!(r"[A-Z]?[a-z0-9]+|[A-Z]+[0-9]*");
    // `IPAddress` is two words.
    let name = regex!(r"([A-Z])([A-Z][a-z]{2})").replace_all(name, "$1 $2");
    word.find_iter(&name).map(|word| word.as_str().to_lowercase()).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_picks_the_shape() {
        assert_eq!(text("", "siteName"), "example-site-name");
        assert_eq!(text("shop", "vaultUri"), "https://shop-vault-uri.example.com/");
        assert_eq!(text("", "publicIPAddress"), "192.0.2.1");
        assert!(text("", "subnetResourceID").ends_with("/subnets/subnet-resource-id"));
        assert_eq!(text("", "adminGroupId").len(), 36);
        assert!(text("", "resourceGroupId").starts_with('/'));
        assert_ne!(text("a", "principalId"), text("b", "principalId"));
    }
}
