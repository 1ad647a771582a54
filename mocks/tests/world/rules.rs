//! The built-in rules at a direct call: each side of their limits, and the state behind them.

use super::*;

const NET: &str = "Microsoft.Network/virtualNetworks/net";
const VAULT: &str = "Microsoft.KeyVault/vaults/safe";

impl Azure {
    /// Every built-in rule, and no defect.
    pub(crate) fn strict(mut mocks: Json) -> Azure {
        mocks["rules"] = true.into();
        Azure::ideal(mocks)
    }

    /// The rule that refuses a write in `westeurope`, or nothing.
    pub(crate) fn tries(&mut self, id: &str, mut body: Json) -> String {
        if body["location"].is_null() {
            body["location"] = "westeurope".into();
        }
        self.refuser(Method::Put, id, "", Some(body))
    }

    /// The rule that refuses a call, at once or at the end of its operation.
    pub(crate) fn refuser(
        &mut self,
        method: Method,
        id: &str,
        version: &str,
        body: Option<Json>,
    ) -> String {
        let (phase, path, api_version) = (Phase::Run, full(id), version.into());
        let mut response = self.call(Request::Provider { phase, method, path, api_version, body });
        if let Some(url) = response.header("Azure-AsyncOperation").map(String::from) {
            response = self.get(
                url.trim_start_matches("https://management.azure.com").split('?').next().unwrap(),
            );
        }
        assert!(response.rule.is_some() || response.status < 300, "{response:?}");
        response.rule.map(|rule| rule.name).unwrap_or_default()
    }

    #[track_caller]
    pub(crate) fn writes(&mut self, id: &str, body: Json) {
        assert_eq!(self.tries(id, body), "");
    }

    pub(crate) fn deletes(&mut self, id: &str) -> String {
        self.refuser(Method::Delete, id, "", None)
    }
}

fn with(properties: Json) -> Json {
    json!({"properties": properties})
}

fn network(space: &str, subnets: Option<&[(&str, &str)]>) -> Json {
    let subnet = |(name, prefix): &(&str, &str)| json!({"name": name, "properties": {"addressPrefix": prefix}});
    let subnets = subnets.map(|subnets| subnets.iter().map(subnet).collect::<Json>());
    json!({"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": [space]}, "subnets": subnets}})
}

fn card(subnet: &str) -> Json {
    with(
        json!({"ipConfigurations": [{"name": "own", "properties": {"subnet": {"id": full(subnet)}}}]}),
    )
}

fn vault() -> Json {
    with(json!({"accessPolicies": []}))
}

#[test]
fn names_on_each_side_of_their_limits() {
    let long = |length| "a".repeat(length);
    for (kind, rule, good, bad) in [
        (
            "Storage/storageAccounts",
            "storage-account-name",
            [long(3), long(24), "1ab".into()],
            [long(2), long(25), "Abc".into()],
        ),
        (
            "KeyVault/vaults",
            "vault-name",
            [long(3), long(24), "A-b".into()],
            ["1ab".into(), long(25), "a--b".into()],
        ),
        (
            "App/containerApps",
            "app-name",
            [long(2), long(32), "a-1".into()],
            [long(1), long(33), "ab-".into()],
        ),
        (
            "ContainerRegistry/registries",
            "registry-name",
            [long(5), long(50), "Images".into()],
            [long(4), long(51), "a_bcde".into()],
        ),
        (
            "DBforPostgreSQL/flexibleServers",
            "postgres-server-name",
            [long(3), long(63), "1-a".into()],
            [long(2), long(64), "-ab".into()],
        ),
        (
            "DocumentDB/databaseAccounts",
            "cosmos-account-name",
            [long(3), long(44), "a-1".into()],
            [long(2), long(51), "a_b".into()],
        ),
        (
            "Network/routeTables",
            "network-resource-name",
            [long(1), long(80), "é.b_".into()],
            ["a.".into(), long(81), "a b".into()],
        ),
        (
            "Resources/resourceGroups",
            "group-name",
            [long(1), long(90), "équipe(1)".into()],
            ["a.".into(), long(91), "a&b".into()],
        ),
    ] {
        let tries = |name: &String| {
            Azure::strict(json!({})).tries(&format!("Microsoft.{kind}/{name}"), vault())
        };
        assert_eq!(
            (good.each_ref().map(tries), bad.each_ref().map(tries)),
            ([""; 3].map(String::from), [rule; 3].map(String::from)),
            "{kind}"
        );
    }
}

#[test]
fn values_on_each_side_of_their_limits() {
    let windows = |key: &str, value: &str| {
        with(json!({"osProfile": {key: value, "windowsConfiguration": {}}}))
    };
    let linux = |key: &str, value: &str| {
        with(
            json!({"osProfile": {key: value}, "storageProfile": {"imageReference": {"publisher": "Canonical"}}}),
        )
    };
    let rule = |key: &str, value: Json| {
        with(json!({"securityRules": [{"name": "r", "properties": {key: value}}]}))
    };
    let app = |cpu: f64, memory: &str| {
        let container = json!({"resources": {"cpu": cpu, "memory": memory}});
        with(json!({"template": {"containers": [container, container]}}))
    };
    let days = |days: u32| with(json!({"sku": {"name": "PerGB2018"}, "retentionInDays": days}));
    let sql = |password: &str| {
        with(json!({"administratorLogin": "owner", "administratorLoginPassword": password}))
    };
    let pool = |name: &str, system: &str| {
        with(json!({"agentPoolProfiles": [{"name": name, "osType": system}]}))
    };
    let route = |prefix: &str| {
        with(json!({"routes": [{"name": "r", "properties": {"addressPrefix": prefix}}]}))
    };
    let key = json!({"osProfile": {"adminPassword": "ssh-rsa a", "linuxConfiguration": {"disablePasswordAuthentication": true}}});
    let (machine, group) = ("Compute/virtualMachines", "Network/networkSecurityGroups");
    let net = |space, subnets: &[(&str, &str)]| network(space, Some(subnets));
    for (kind, rule, good, bad) in [
        (
            machine,
            "vm-computer-name",
            linux("computerName", "a_name_of_twenty_two__"),
            windows("computerName", "a_b"),
        ),
        (
            machine,
            "vm-computer-name",
            windows("computerName", "a123"),
            windows("computerName", "123"),
        ),
        (
            machine,
            "vm-admin-username",
            linux("adminUsername", "user6"),
            linux("adminUsername", "Root"),
        ),
        (
            machine,
            "vm-admin-password",
            linux("adminPassword", "Ab_def"),
            windows("adminPassword", "Ab_defg"),
        ),
        (
            machine,
            "vm-admin-password",
            windows("adminPassword", "ab_defg1"),
            linux("adminPassword", &"Ab1".repeat(25)),
        ),
        (machine, "vm-admin-password", with(key), linux("adminPassword", "ssh-rsa a")),
        (
            group,
            "security-rule-port",
            rule("sourcePortRange", json!("0-65535")),
            rule("sourcePortRange", json!(65536)),
        ),
        (
            group,
            "security-rule-port",
            rule("sourcePortRanges", json!(["80", 443])),
            rule("sourcePortRanges", json!(["*"])),
        ),
        (
            group,
            "security-rule-priority",
            rule("priority", json!("4096")),
            rule("priority", json!(99)),
        ),
        (
            group,
            "tag-name-characters",
            json!({"tags": {"hidden-link:/a": "b"}}),
            json!({"tags": {"a\tb": "c"}}),
        ),
        (
            group,
            "tag-value-length",
            json!({"tags": {"a": "é".repeat(256)}}),
            json!({"tags": {"a": "é".repeat(257)}}),
        ),
        (
            group,
            "location-not-available",
            json!({"location": "East US 2"}),
            json!({"location": "global"}),
        ),
        ("Network/routeTables", "cidr-format", route("Storage.WestEurope"), route("10.0.0.1")),
        (
            "Network/virtualNetworks",
            "cidr-host-bits",
            net("FD00:0::/48", &[]),
            net("10.0.0.1/16", &[]),
        ),
        (
            "Network/virtualNetworks",
            "subnet-outside-network",
            net("10.0.0.0/16", &[("a", "10.0.0.0/16")]),
            net("10.0.0.0/16", &[("a", "10.0.0.0/15")]),
        ),
        (
            "Network/virtualNetworks",
            "subnet-overlap",
            net("fd00::/48", &[("a", "fd00::/64"), ("b", "fd00:0:0:1::/64")]),
            net("10.0.0.0/16", &[("a", "10.0.1.0/24"), ("b", "10.0.0.0/20")]),
        ),
        ("App/containerApps", "app-cpu-memory", app(0.125, ".25Gi"), app(0.3, "0.6Gi")),
        ("App/containerApps", "app-cpu-memory", app(2.0, "4Gi"), app(2.25, "4.5Gi")),
        ("OperationalInsights/workspaces", "workspace-retention", days(30), days(29)),
        ("OperationalInsights/workspaces", "workspace-retention", days(730), days(731)),
        ("Sql/servers", "sql-password", sql("abcdef_1"), sql("Abcde_1")),
        (
            "ContainerService/managedClusters",
            "aks-pool-name",
            pool("abcdefghijk1", "Linux"),
            pool("abcdefg", "Windows"),
        ),
    ] {
        let tries = |body: &Json| {
            Azure::strict(json!({})).tries(&format!("Microsoft.{kind}/thing"), body.clone())
        };
        assert_eq!([tries(&good), tries(&bad)], ["", rule], "{good} {bad}");
    }
}

#[test]
fn only_what_is_certain_of_types_and_versions_is_refused() {
    let stated = json!({"providers": {"Own.Space": [{"resourceType": "things", "apiVersions": ["2020-01-01"], "locations": ["West Europe"]}]}});
    let tries = |kind: &str, version: &str, location: &str| {
        let body = json!({"location": location});
        Azure::strict(stated.clone()).refuser(
            Method::Put,
            &format!("{kind}/thing"),
            version,
            Some(body),
        )
    };
    for (kind, version, location, rule) in [
        ("Microsoft.Example/widgets", "1.0", "moon", ""),
        ("Microsoft.Test/things", "2024-01-01", "westeurope", ""),
        ("Microsoft.Strorage/storageAccounts", "2023-05-01", "westeurope", "namespace-unknown"),
        ("Microsoft.Storage/storageAccount", "2023-05-01", "westeurope", "resource-type-unknown"),
        ("Microsoft.Network/firewalls", "2024-05-01", "westeurope", "resource-type-unknown"),
        ("Microsoft.Web/inventions", "2024-04-01", "westeurope", ""),
        ("Microsoft.Network/routeTables", "2021-12-01", "westeurope", ""),
        ("Microsoft.Network/routeTables", "2028-01-01", "westeurope", ""),
        ("Microsoft.Network/routeTables", "2099-01-01", "westeurope", "api-version-unknown"),
        ("Microsoft.Network/routeTables", "latest", "westeurope", "api-version-unknown"),
        ("Microsoft.Network/privateDnsZones", "2023-11-01", "global", "api-version-unknown"),
        ("Own.Space/things", "2020-01-01", "westeurope", ""),
        ("Own.Space/things", "2021-01-01", "westeurope", "api-version-unknown"),
        ("Own.Space/things", "2020-01-01", "eastus", "location-not-available"),
    ] {
        assert_eq!(tries(kind, version, location), rule, "{kind}@{version}");
    }
}

#[test]
fn a_subnet_is_one_thing_inside_and_beside_its_network() {
    let (mut azure, child) = (Azure::strict(json!({})), format!("{NET}/subnets/child"));
    let names = |azure: &mut Azure| {
        let listed = azure.get(NET).body["properties"]["subnets"].as_array().unwrap().clone();
        (listed.iter().map(|it| it["name"].clone()).collect::<Json>(), azure.get(&child).status)
    };
    let rewrite = |azure: &mut Azure, version| {
        azure.refuser(Method::Put, NET, version, Some(network("10.0.0.0/16", None)))
    };
    azure.writes(NET, network("10.0.0.0/16", Some(&[("inline", "10.0.0.0/24")])));
    assert_eq!(
        azure.tries(&child, with(json!({"addressPrefix": "10.0.0.128/25"}))),
        "subnet-overlap"
    );
    azure.writes(&child, with(json!({"addressPrefix": "10.0.1.0/24"})));
    azure.writes(&child, with(json!({"addressPrefix": "10.0.1.0/25"})));
    assert_eq!(
        (rewrite(&mut azure, "2024-01-01"), names(&mut azure)),
        ("".into(), (json!(["inline", "child"]), 200))
    );

    azure.writes(NET, network("10.0.0.0/16", Some(&[("child", "10.0.0.0/24")])));
    assert_eq!(names(&mut azure), (json!(["child"]), 200));
    assert_eq!(azure.get(&child).body["properties"]["addressPrefix"], "10.0.0.0/24");
    assert_eq!(azure.get(&format!("{NET}/subnets/inline")).status, 404);

    assert_eq!(
        (rewrite(&mut azure, "2023-09-01"), names(&mut azure)),
        ("".into(), (json!([]), 404))
    );
}

#[test]
fn what_is_in_use_stays_until_its_user_goes() {
    let (mut azure, subnet) = (Azure::strict(json!({})), format!("{NET}/subnets/a"));
    let (group, interface) =
        ("Microsoft.Network/networkSecurityGroups/g", "Microsoft.Network/networkInterfaces/card");
    let mut net = network("10.0.0.0/16", Some(&[("a", "10.0.0.0/24")]));
    net["properties"]["subnets"][0]["properties"]["networkSecurityGroup"] =
        json!({"id": full(group)});
    assert_eq!(azure.tries(NET, net.clone()), "network-reference-missing");
    azure.writes(group, json!({}));
    azure.writes(NET, net);
    let mut elsewhere = card(&subnet);
    elsewhere["location"] = "eastus".into();
    assert_eq!(azure.tries(interface, elsewhere), "network-reference-missing");
    azure.writes(interface, card(&subnet));
    assert_eq!(
        azure.tries(&subnet, with(json!({"addressPrefix": "10.0.9.0/24"}))),
        "subnet-prefix-in-use"
    );
    let refusal = azure.call(provider(Phase::Run, Method::Delete, NET, None));
    assert_refused(&refusal, 400, "InUseSubnetCannotBeDeleted", "card/ipConfigurations/own and");
    let order = [&subnet, group, interface, &subnet, group, NET].map(|id| azure.deletes(id));
    assert_eq!(order, ["subnet-in-use-removed", "security-group-in-use", "", "", "", ""]);
}

#[test]
fn a_hub_takes_no_two_spokes_that_overlap() {
    let mut azure = Azure::strict(json!({}));
    let id = |name: &str| format!("Microsoft.Network/virtualNetworks/{name}");
    for (name, space) in
        [("hub", "10.0.0.0/16"), ("a", "10.1.0.0/16"), ("b", "10.1.1.0/24"), ("c", "10.2.0.0/16")]
    {
        azure.writes(&id(name), network(space, None));
    }
    let pairs =
        [("hub", "a"), ("a", "hub"), ("c", "hub"), ("hub", "c"), ("hub", "b"), ("b", "hub")];
    let refusers = pairs.map(|(from, to)| {
        let body = with(json!({"remoteVirtualNetwork": {"id": full(&id(to))}}));
        azure.tries(&format!("{}/virtualNetworkPeerings/{to}", id(from)), body)
    });
    assert_eq!(refusers, ["", "", "", "", "peering-overlap", "peering-overlap"]);
}

#[test]
fn a_deleted_vault_keeps_its_name_until_it_is_recovered_purged_or_expired() {
    let remains = "/subscriptions/11111111-1111-1111-1111-111111111111/providers/Microsoft.KeyVault/locations/westeurope/deletedVaults/safe";
    let (mut azure, secret) = (Azure::strict(json!({})), format!("{VAULT}/secrets/word"));
    let cycle = |azure: &mut Azure, body| {
        azure.writes(VAULT, body);
        azure.writes(&secret, with(json!({"value": "hush"})));
        assert_eq!([azure.deletes(VAULT), azure.tries(VAULT, vault())], ["", "vault-soft-deleted"]);
    };
    cycle(&mut azure, vault());
    assert_eq!(
        azure.tries(VAULT, json!({"location": "eastus", "properties": {"accessPolicies": []}})),
        "vault-name-taken"
    );
    azure.writes(VAULT, with(json!({"createMode": "recover"})));
    assert_eq!([azure.get(remains).status, azure.get(&secret).status], [404, 200]);
    cycle(&mut azure, vault());
    assert_eq!(azure.post(&format!("{remains}/purge")).status, 200);
    azure.writes(VAULT, vault());
    assert_eq!(azure.get(&secret).status, 404);
    cycle(&mut azure, with(json!({"accessPolicies": [], "softDeleteRetentionInDays": 7})));
    azure.wait(7.0 * 86_400.0);
    azure.writes(VAULT, vault());
    assert_eq!(azure.get(&secret).status, 404);
}

#[test]
fn an_immutable_value_outlives_a_write_that_leaves_it_out() {
    let (lake, plain) =
        ("Microsoft.Storage/storageAccounts/lake", "Microsoft.Storage/storageAccounts/plain");
    let sketch = "Microsoft.Storage/storageAccounts/sketch";
    let mut azure = Azure::strict(json!({"resources": {sketch: {"location": "westeurope"}}}));
    let writes = [
        (lake, json!(true)),
        (lake, json!(null)),
        (lake, json!(true)),
        (lake, json!(false)),
        (plain, json!(null)),
        (plain, json!(false)),
        (sketch, json!(true)),
    ];
    let refused =
        writes.map(|(id, value)| !azure.tries(id, with(json!({"isHnsEnabled": value}))).is_empty());
    assert_eq!(refused, [false, false, false, true, false, true, false]);
}

#[test]
fn a_write_under_way_holds_its_parent_and_its_name() {
    let mut azure = Azure::strict(
        json!({"writes": {"*/subnets/*": {"seconds": 10}, "*/storageAccounts/*": {"seconds": 10}}}),
    );
    let subnet = |azure: &mut Azure, at: u8| {
        azure.tries(
            &format!("{NET}/subnets/s{at}"),
            with(json!({"addressPrefix": format!("10.0.{at}.0/24")})),
        )
    };
    azure.writes(NET, network("10.0.0.0/16", None));
    assert_eq!([subnet(&mut azure, 1), subnet(&mut azure, 2)], ["", "network-busy"]);
    assert_eq!(azure.tries(NET, network("10.0.0.0/16", None)), "network-busy");
    azure.writes("Microsoft.Resources/resourceGroups/other", json!({}));
    azure.writes("Microsoft.Storage/storageAccounts/logs", json!({}));
    let twin = full("Microsoft.Resources/resourceGroups/other")
        + "/providers/Microsoft.Storage/storageAccounts/logs";
    assert_eq!(azure.tries(&twin, json!({})), "storage-name-taken");
    azure.wait(10.0);
    assert_eq!(subnet(&mut azure, 2), "");
}

#[test]
fn slots_are_counted_against_the_plan() {
    let (plan, site) = ("Microsoft.Web/serverfarms/plan", "Microsoft.Web/sites/shop");
    let mut azure = Azure::strict(json!({}));
    azure.writes(plan, json!({"sku": {"name": "S1"}}));
    azure.writes(site, with(json!({"serverFarmId": full(plan)})));
    let slots =
        [1, 2, 3, 4, 5, 5, 6].map(|slot| azure.tries(&format!("{site}/slots/s{slot}"), json!({})));
    assert_eq!(slots, ["", "", "", "", "", "", "web-slot-limit"]);
}

#[test]
fn a_footprint_tells_what_a_write_needs() {
    let cloud = Azure::strict(json!({})).cloud;
    let (group, subnet) =
        (full("Microsoft.Network/networkSecurityGroups/g"), full(&format!("{NET}/subnets/a")));
    let body = with(json!({"addressPrefix": "10.0.0.0/24", "networkSecurityGroup": {"id": group}}));
    let footprint = cloud.footprint(&subnet, "2024-05-01", &body);
    assert_eq!((&footprint.occupies[0].resource, footprint.refers_to), (&full(NET), vec![group]));
    let whole = cloud.footprint(
        &full(NET),
        "2024-05-01",
        &network("10.0.0.0/16", Some(&[("a", "10.0.0.0/24")])),
    );
    assert_eq!((whole.lists, whole.claims), (vec![subnet], footprint.claims));
}
