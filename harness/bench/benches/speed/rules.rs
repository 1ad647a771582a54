//! The growth of a deployment whose resources refer to each other, with every rule on.

use serde_json::{Value as Json, json};

use crate::{Bench, Row, work};

impl Bench {
    pub(crate) fn rules(&self) -> [Row; 2] {
        self.growth("80 to 800 resources that refer to each other", [80, 800].map(hosts))
    }
}

/// One network, and hosts of eight resources each, `count` in all. Each but the first of a host
/// refers to another, or has a name or a key that must be unique.
fn hosts(count: usize) -> Json {
    let mut template = work::resources(0, false);
    let resources = &mut template["resources"];
    let space = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}});
    resources["net"] = resource("Network/virtualNetworks@2024-05-01", "net", &[], space);
    let all = (0..count / 8).flat_map(host).take(count - 1);
    all.for_each(|(symbol, resource)| resources[symbol] = resource);
    template
}

fn host(index: usize) -> [(String, Json); 8] {
    let symbols = ["group", "subnet", "address", "card", "identity", "machine", "store", "role"];
    let [group, subnet, address, card, identity, machine, store, role] =
        symbols.map(|symbol| format!("{symbol}{index}"));
    let id = |kind: &str, name: &str| format!("[resourceId('Microsoft.{kind}', '{name}')]");
    let rule = json!({"name": "web", "properties": {
        "priority": 100, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
        "sourceAddressPrefix": "*", "sourcePortRange": "*",
        "destinationAddressPrefix": "*", "destinationPortRange": "443",
    }});
    let part = json!({
        "addressPrefix": format!("10.0.{index}.0/24"),
        "networkSecurityGroup": {"id": id("Network/networkSecurityGroups", &group)},
    });
    let configuration = json!({"name": "own", "properties": {
        "subnet": {"id": id("Network/virtualNetworks/subnets", &format!("net', '{subnet}"))},
        "publicIPAddress": {"id": id("Network/publicIPAddresses", &address)},
    }});
    let profiles = json!({
        "osProfile": {"computerName": machine, "adminUsername": "operator", "adminPassword": "Made-Up-4-Tests"},
        "networkProfile": {"networkInterfaces": [{"id": id("Network/networkInterfaces", &card)}]},
    });
    let grant = json!({
        "principalId": format!("[reference('{identity}').principalId]"),
        "roleDefinitionId": "[subscriptionResourceId('Microsoft.Authorization/roleDefinitions', 'acdd72a7-3385-48ef-bd42-f606fba81ae7')]",
    });
    let mut all = [
        resource(
            "Network/networkSecurityGroups@2024-05-01",
            &group,
            &[],
            json!({"securityRules": [rule]}),
        ),
        resource(
            "Network/virtualNetworks/subnets@2024-05-01",
            &format!("net/{subnet}"),
            &["net", &group],
            part,
        ),
        resource("Network/publicIPAddresses@2024-05-01", &address, &[], json!({})),
        resource(
            "Network/networkInterfaces@2024-05-01",
            &card,
            &[&subnet, &address],
            json!({"ipConfigurations": [configuration]}),
        ),
        resource("ManagedIdentity/userAssignedIdentities@2023-01-31", &identity, &[], json!({})),
        resource("Compute/virtualMachines@2024-07-01", &machine, &[&card, &identity], profiles),
        resource("Storage/storageAccounts@2023-05-01", &store, &[], json!({})),
        resource(
            "Authorization/roleAssignments@2022-04-01",
            &format!("[guid('{role}')]"),
            &[],
            grant,
        ),
    ];
    let assigned = json!({id("ManagedIdentity/userAssignedIdentities", &identity): {}});
    all[5]["identity"] = json!({"type": "UserAssigned", "userAssignedIdentities": assigned});
    (all[6]["kind"], all[6]["sku"]) = (json!("StorageV2"), json!({"name": "Standard_LRS"}));
    std::array::from_fn(|at| (format!("{}{index}", symbols[at]), all[at].take()))
}

fn resource(kind: &str, name: &str, depends_on: &[&str], properties: Json) -> Json {
    let (kind, version) = kind.split_once('@').expect("a type and a version");
    let mut resource = json!({
        "type": format!("Microsoft.{kind}"),
        "apiVersion": version,
        "name": name,
        "dependsOn": depends_on,
        "properties": properties,
    });
    if !kind.ends_with("/subnets") && !kind.starts_with("Authorization/") {
        resource["location"] = "westeurope".into();
    }
    resource
}
