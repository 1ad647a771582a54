//! Made-up text for a field. The data says only that it is a string, so its name decides what it looks like.

use armrepro_arm::{DEFAULT_SCOPE, Time, id, resource_type};

use crate::stable;

const HOST_NAMES: [&str; 5] = ["hostname", "domainname", "dnsname", "nameserver", "loginserver"];
const YEAR_IN_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// The resource that values are made up for.
#[derive(Clone, Copy)]
pub(crate) struct FieldOwner<'a> {
    pub(crate) id: &'a str,
    /// Such as `westeurope`.
    pub(crate) location: &'a str,
    pub(crate) tenant: &'a str,
}

/// The words of a name in lower case: `privateIPAddress` is `private`, `ip` and `address`.
pub(super) fn words(name: &str) -> Vec<String> {
    // These two would otherwise split into a letter and a rest.
    let name = name.replace("IPs", "Ips").replace("IPv", "Ipv");
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate() {
        let follows_lower = at > 0 && !letters[at - 1].is_uppercase();
        let starts_word =
            follows_lower || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if !letter.is_alphanumeric() || letter.is_uppercase() && starts_word {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The last word of a name, less the number of `key1` and the plural of `urls`.
pub(super) fn noun(words: &[String]) -> &str {
    let word =
        words.last().map_or("", |word| word.trim_end_matches(|it: char| it.is_ascii_digit()));
    match word {
        "addresses" | "prefixes" => &word[..word.len() - 2],
        "address" | "status" | "dns" | "alias" | "sas" => word,
        _ => word.strip_suffix('s').unwrap_or(word),
    }
}

/// Whether a field of this name holds a key, a password or the like.
pub(super) fn is_secret(name: &str) -> bool {
    matches!(noun(&words(name)), "key" | "secret" | "password" | "token" | "credential" | "sas")
}

/// The text of the field `name` of the object `holder`. `seed` tells this field from all others.
pub(super) fn text(subject: FieldOwner<'_>, holder: &str, name: &str, seed: &str) -> String {
    let words = words(name);
    let (noun, whole) = (noun(&words), words.concat());
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&&**word));
    let ends = |wanted: &[&str]| wanted.iter().any(|end| whole.ends_with(end));
    let now = Time::default();
    match noun {
        _ if whole == "etag" => format!("\"{}\"", stable::guid(seed)),
        _ if whole == "provisioningstate" => "Succeeded".into(),
        _ if ends(&["tenantid"]) => subject.tenant.into(),
        _ if ends(&["subscriptionid"]) => id::subscription(subject.id).unwrap_or_default().into(),
        _ if ends(&["resourcegroup", "resourcegroupname"]) => {
            id::resource_group(subject.id).unwrap_or_default().into()
        }
        _ if whole.contains("connectionstring") => {
            format!("Endpoint=https://{}/;AccessKey={}", host(subject, ""), stable::key(seed, 32))
        }
        "id" if words.len() == 1 || has(&["resource", "arm", "subnet", "network"]) => {
            resource_id(subject, if words.len() == 1 { holder } else { name }, seed)
        }
        "id" | "guid" | "uuid" | "uid" | "identifier" => stable::guid(seed),
        "key" if has(&["instrumentation"]) => stable::guid(seed),
        "url" | "uri" | "endpoint" | "link" | "issuer" => {
            format!("https://{}/", host(subject, seed))
        }
        "fqdn" | "host" | "hostname" | "domain" | "dns" | "suffix" => host(subject, seed),
        _ if HOST_NAMES.iter().any(|end| whole.trim_end_matches('s').ends_with(end)) => {
            host(subject, seed)
        }
        "address" if has(&["mac"]) => {
            let [a, b, c, ..] = stable::digest(seed);
            format!("00-0D-3A-{a:02X}-{b:02X}-{c:02X}")
        }
        "email" | "address" if has(&["email", "emails"]) => "someone@example.com".into(),
        "ip" | "address" | "ipv" | "ipaddress" | "vip" | "prefix" | "cidr" => address(
            seed,
            has(&["ipv6", "v6"]),
            has(&["private", "internal"]),
            matches!(noun, "prefix" | "cidr"),
        ),
        "by" => stable::guid(seed),
        _ if is_time(&words) && (whole.contains("expir") || has(&["next", "end", "until"])) => {
            now.after(YEAR_IN_SECONDS).timestamp().to_string()
        }
        _ if is_time(&words) => now.timestamp().to_string(),
        "thumbprint" => stable::hex(seed, 40).to_uppercase(),
        "hash" | "digest" => stable::hex(seed, 64),
        _ if is_secret(name) => stable::key(seed, 32),
        "location" | "region" => subject.location.into(),
        "version" => "1.0.0".into(),
        "state" | "status" => "Succeeded".into(),
        "account" | "namespace" | "vault" | "workspace" | "subnet" => {
            resource_id(subject, name, seed)
        }
        _ if holder.to_lowercase().ends_with("endpoints") => {
            format!("https://{}/", host(subject, seed))
        }
        "duration" | "interval" => "PT1H".into(),
        _ => format!("{}-{}", words.join("-"), stable::hex(seed, 8)),
    }
}

pub(super) fn is_time(words: &[String]) -> bool {
    let is_participle = words.last().is_some_and(|word| {
        matches!(&**word, "created" | "updated" | "modified" | "changed" | "expiry" | "expiration")
    });
    is_participle
        || matches!(noun(words), "time" | "date" | "timestamp" | "utc" | "at" | "on" | "until")
        || words.first().is_some_and(|word| word == "date")
}

/// A host under the service's name. Each seed gives another, and the empty one the resource's own.
fn host(subject: FieldOwner<'_>, seed: &str) -> String {
    let label = |text: &str| -> String {
        text.to_lowercase().chars().filter(|it| it.is_ascii_alphanumeric() || *it == '-').collect()
    };
    let kind = id::resource_type(subject.id);
    let service = resource_type::namespace(&kind).rsplit('.').next().unwrap_or_default();
    let own = if seed.is_empty() { String::new() } else { format!("-{}", stable::hex(seed, 6)) };
    let name: String = label(id::name(subject.id)).trim_matches('-').chars().take(50).collect();
    format!("{name}{own}.{}.{}.azure.com", subject.location, label(service))
}

/// The id of a resource in the same group, whose type is named after the field.
fn resource_id(subject: FieldOwner<'_>, field: &str, seed: &str) -> String {
    let kind = id::resource_type(subject.id);
    let group = id::resource_group_id(subject.id).unwrap_or(DEFAULT_SCOPE);
    let thing = field.trim_end_matches("Ids").trim_end_matches("Id").trim_end_matches("Resource");
    let thing = if thing.is_empty() { "resource" } else { thing.trim_end_matches('s') };
    let namespace = resource_type::namespace(&kind);
    format!("{group}/providers/{namespace}/{thing}s/{}", stable::hex(seed, 12))
}

fn address(seed: &str, is_v6: bool, is_private: bool, is_range: bool) -> String {
    let v4 = stable::address(seed, if is_private { 10 } else { 20 });
    match (is_v6, is_range) {
        (true, true) => format!("2001:db8:1{}::/64", stable::hex(seed, 3)),
        (true, false) => format!("2001:db8:1{}::4", stable::hex(seed, 3)),
        (false, true) => format!("{}.0/28", v4.rsplit_once('.').map_or("", |(network, _)| network)),
        (false, false) => v4,
    }
}
