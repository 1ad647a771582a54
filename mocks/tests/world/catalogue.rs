//! The catalogue of types: fields, actions, warnings, typos and what is known by default.

use armrepro_arm::{JsonPath, Segment};
use armrepro_mocks::{MemberRead, summarise_type, type_names, typo};

use super::*;

const FIREWALL: &str = "Microsoft.Network/azureFirewalls/wall";
const STORAGE: &str = "Microsoft.Storage/storageAccounts";

/// The catalogue with no stand-in to speak of, and no provider rules.
fn bare() -> Azure {
    Azure::with(&["Microsoft.Graph"], &DefectSet::new(), json!({"rules": false}))
}

fn ask(
    azure: &mut Azure,
    method: Method,
    path: &str,
    version: &str,
    body: Option<Json>,
) -> Response {
    let (phase, path, api_version) = (Phase::Run, full(path), version.into());
    azure.call(Request::Provider { phase, method, path, api_version, body })
}

fn write(azure: &mut Azure, id: &str, version: &str, body: Json) -> Json {
    ask(azure, Method::Put, id, version, Some(body)).body
}

#[track_caller]
fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[test]
fn a_read_only_field_looks_like_what_it_is_and_stays_the_same() {
    let body = json!({"properties": {"ipConfigurations": [{"name": "one", "properties": {}}]}});
    let firewall = write(&mut bare(), FIREWALL, "2023-09-01", body.clone());
    let configuration = &firewall["properties"]["ipConfigurations"][0];
    let address: std::net::Ipv4Addr =
        text(&configuration["properties"]["privateIPAddress"]).parse().unwrap();
    assert!(address.is_private());
    assert_eq!(configuration["id"], full(&format!("{FIREWALL}/ipConfigurations/one")));
    assert_eq!(firewall, write(&mut bare(), FIREWALL, "2023-09-01", body));

    let service = |name: &str| {
        let id = format!("Microsoft.ApiManagement/service/{name}");
        write(&mut bare(), &id, "2022-08-01", json!({"location": "East US"}))["properties"].take()
    };
    let one = service("one");
    assert!(
        text(&one["gatewayUrl"]).starts_with("https://one-")
            && text(&one["gatewayUrl"]).contains(".eastus.")
    );
    assert!(text(&one["createdAtUtc"]).parse::<jiff::Timestamp>().is_ok());
    assert!(text(&one["publicIPAddresses"][0]).starts_with("20."));
    assert_ne!(one["gatewayUrl"], one["portalUrl"]);
    assert_ne!(one["publicIPAddresses"], service("two")["publicIPAddresses"]);
}

#[test]
fn fields_follow_the_version_of_each_read_and_yield_to_what_mocks_state() {
    let id = "Microsoft.ApiManagement/service/api";
    let declared = json!({"resources": {id: {"properties": {"scmUrl": "mine"}}}});
    let mut azure = Azure::with(&["Microsoft.Graph"], &DefectSet::new(), declared);
    let mut read =
        |version| ask(&mut azure, Method::Get, id, version, None).body["properties"].take();
    assert!(read("2019-01-01").get("platformVersion").is_none());
    assert!(read("2022-08-01")["platformVersion"].is_string());
    assert_eq!(read("2022-08-01")["scmUrl"], "mine");
    assert_eq!(
        read("2022-08-02"),
        read("2022-08-01"),
        "a version that the data lacks is read as the nearest"
    );
}

#[test]
fn a_password_and_a_state_that_the_type_lacks_are_not_read_back() {
    let body =
        json!({"properties": {"osProfile": {"adminUsername": "ada", "adminPassword": "made-up"}}});
    let machine = write(&mut bare(), "Microsoft.Compute/virtualMachines/vm", "2024-03-01", body);
    assert_eq!(keys(&machine["properties"]["osProfile"]), ["adminUsername"]);
    let lock = write(
        &mut bare(),
        "Microsoft.Authorization/locks/keep",
        "2020-05-01",
        json!({"properties": {"level": "ReadOnly"}}),
    );
    assert_eq!(keys(&lock["properties"]), ["level"]);
}

#[test]
fn any_type_has_its_actions_and_its_identity() {
    let (mut azure, id) = (bare(), "Microsoft.Maps/accounts/maps");
    let account =
        write(&mut azure, id, "2023-06-01", json!({"identity": {"type": "SystemAssigned"}}));
    assert_eq!(text(&account["identity"]["principalId"]).len(), 36);
    let listed = ask(&mut azure, Method::Post, &format!("{id}/listkeys"), "2023-06-01", None).body;
    assert_eq!(text(&listed["primaryKey"]).len(), 44);
    assert_ne!(listed["primaryKey"], listed["secondaryKey"]);
    let plain = write(&mut azure, id, "2023-06-01", json!({"identity": {"type": "None"}}));
    assert_eq!(plain["identity"], json!({"type": "None"}));
}

#[test]
fn the_switch_takes_away_fields_actions_warnings_and_newer_stand_ins() {
    let (mut azure, id) =
        (Azure::ideal(json!({"catalogue": false, "rules": false})), "Microsoft.Cache/redis/cache");
    let written =
        ask(&mut azure, Method::Put, id, "2024-03-01", Some(json!({"properties": {"odd": 1}})));
    assert_eq!(written.body["properties"], json!({"odd": 1, "provisioningState": "Succeeded"}));
    assert_eq!(written.warnings, []);
    assert_eq!(azure.post(&format!("{id}/listKeys")).body, json!({}));
    assert_eq!(azure.put("Microsoft.Cache/redis/absent/firewallRules/open", json!({})).status, 200);
    assert_eq!(azure.look_up("/providers/Microsoft.Cache").body["resourceTypes"], json!([]));
}

/// One version of each type is enough to meet every kind of shape, the recursive ones too.
#[test]
fn every_type_can_be_written_read_and_listed() {
    let types = type_names(None).unwrap();
    assert!(types.len() > 3500);
    let mut azure = bare();
    for (kind, version) in types.into_iter().step_by(3) {
        let names = vec!["it"; kind.matches('/').count()].join("/");
        let id = id::compose(DEFAULT_SCOPE, kind, &names);
        let size = write(&mut azure, &id, version, json!({})).to_string().len();
        assert!(size < 50_000, "{kind} has {size} bytes");
    }
}

/// The code and the path of each warning.
fn warnings(kind: &str, version: &str, name: &str, mut body: Json) -> Vec<String> {
    (body["name"], body["apiVersion"]) = (name.into(), version.into());
    let response = bare().call(preflight(kind, vec![body]));
    assert_eq!(response.status, 200);
    response.warnings.iter().map(|it| format!("{} {}", it.code, it.blame.path)).collect()
}

#[test]
fn each_kind_of_mistake_is_a_warning() {
    let account = |properties: Json| json!({"kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "properties": properties});
    let check = |properties| warnings(STORAGE, "2023-01-01", "logs", account(properties));
    assert_eq!(check(json!({"acessTier": "Hot"})), ["unknown-property properties.acessTier"]);
    assert_eq!(
        check(json!({"primaryLocation": "x"})),
        ["read-only-property properties.primaryLocation"]
    );
    assert_eq!(check(json!({"networkAcls": {}})), ["missing-property properties.networkAcls"]);
    assert_eq!(check(json!({"networkAcls": []})), ["wrong-kind properties.networkAcls"]);
    assert_eq!(check(json!({"isHnsEnabled": "yes"})), ["wrong-kind properties.isHnsEnabled"]);
    assert_eq!(check(json!({"accessTier": "Warm"})), ["unknown-value properties.accessTier"]);
    assert_eq!(warnings(STORAGE, "2023-01-01", "ab", account(json!({}))), ["invalid-name name"]);
    assert_eq!(
        warnings(STORAGE, "2023-01-02", "logs", account(json!({}))),
        ["unknown-api-version apiVersion"]
    );
    assert_eq!(warnings("Microsoft.Resources/deployments", "", "module", json!({})), [""; 0]);
    assert_eq!(
        warnings("Microsoft.Storage/storageAcounts", "2023-01-01", "logs", json!({})),
        ["unknown-type type"]
    );
    let registry = json!({"sku": {"name": "Basic"}});
    assert_eq!(
        warnings("Microsoft.ContainerRegistry/registries", "2023-07-01", "my-images", registry),
        ["invalid-name name"]
    );
    let table = json!({"properties": {"retentionInDays": 9999}});
    assert_eq!(
        warnings(
            "Microsoft.OperationalInsights/workspaces/tables",
            "2022-10-01",
            "logs/Perf",
            table
        ),
        ["out-of-range properties.retentionInDays"]
    );
}

#[test]
fn what_azure_takes_or_what_is_not_known_yet_gets_no_warning() {
    let properties = json!({
        "AccessTier": "hot", "isHnsEnabled": "true", "minimumTlsVersion": "TLS9", "gone": null,
        "networkAcls": "[reference('other').networkAcls]",
    });
    let account = json!({"kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "dependsOn": ["a"], "properties": properties});
    let none: [&str; 0] = [];
    assert_eq!(warnings(STORAGE, "2023-01-01", "logs", account), none);
    assert_eq!(
        warnings(
            "Microsoft.Web/sites/config",
            "2023-12-01",
            "shop/appsettings",
            json!({"properties": {"A": "b"}})
        ),
        none
    );
    assert_eq!(warnings("Contoso.Widgets/things", "2023-01-01", "it", json!({"odd": 1})), none);
}

#[test]
fn a_typo_is_told_from_what_a_mock_could_supply() {
    let judge = |resource_type, version, action, path: &str| {
        let path: JsonPath = path
            .split('.')
            .map(|key| key.parse::<usize>().map_or(key.into(), Segment::Index))
            .collect();
        let read = MemberRead { resource_type, version, action, answer: &json!({}), path: &path };
        typo(&read).map(|typo| typo.to_string())
    };
    let account = |path| judge(STORAGE, "2023-01-01", None, path);
    assert!(
        account("properties.primaryEndpoint.blob")
            .unwrap()
            .ends_with("'properties.primaryEndpoint': did you mean 'primaryEndpoints'?")
    );
    assert!(
        account("properties.networkAcls.ipRules.0.valeu")
            .unwrap()
            .ends_with("did you mean 'value'?")
    );
    assert!(
        account("properties.flavour").unwrap().ends_with("has no property 'properties.flavour'.")
    );
    assert_eq!(account("properties.customDomain.name"), None);
    assert_eq!(account("tags.anything"), None);
    for (kind, path) in [
        ("Microsoft.KeyVault/vaults/secrets", "properties.value"),
        ("Microsoft.Compute/virtualMachines", "properties.osProfile.adminPassword"),
    ] {
        assert!(
            judge(kind, "2023-07-01", None, path).unwrap().contains("never gives back"),
            "{kind}"
        );
    }
    assert_eq!(judge(STORAGE, "2099-01-01", None, "properties.flavour"), None);
    assert_eq!(judge("Contoso.Widgets/things", "2023-01-01", None, "properties.any"), None);
    assert!(
        judge(STORAGE, "2019-06-01", None, "properties.dnsEndpointType")
            .unwrap()
            .contains("but API version")
    );
    assert!(
        judge(STORAGE, "2023-01-01", Some("listKeys"), "keys.0.vale")
            .unwrap()
            .ends_with("'value'?")
    );
    assert!(
        judge(STORAGE, "2023-01-01", Some("listKey"), "keys").unwrap().ends_with("'listKeys'?")
    );
    assert_eq!(judge(STORAGE, "2023-01-01", Some("listSomethingNew"), "value"), None);
}

#[test]
fn locations_zones_and_roles_are_known_and_mocks_come_first() {
    let stated = json!({"providers": {"Microsoft.Cache": [{"resourceType": "REDIS", "apiVersions": ["mine"]}]}});
    let redis = |mocks| {
        let types =
            Azure::ideal(mocks).look_up("/providers/Microsoft.Cache").body["resourceTypes"].take();
        let is_redis = |kind: &&Json| text(&kind["resourceType"]).eq_ignore_ascii_case("redis");
        let [redis] = types.as_array().unwrap().iter().filter(is_redis).collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        redis.clone()
    };
    assert_eq!(redis(stated)["apiVersions"], json!(["mine"]));
    let mappings = redis(json!({}))["zoneMappings"].take();
    let has_zones =
        |name: &str| mappings.as_array().unwrap().iter().any(|it| it["location"] == name);
    assert!(has_zones("West Europe") && !has_zones("West US"));

    let roles = "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions";
    let mut azure = Azure::ideal(
        json!({"resources": {format!("{roles}/1"): {"properties": {"roleName": "Mine"}}}}),
    );
    let listed = azure.get(roles).body["value"].take();
    assert_eq!(listed[0]["properties"]["roleName"], "Mine");
    let reader = listed
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["properties"]["roleName"] == "Reader")
        .unwrap();
    assert_eq!(reader["name"], "acdd72a7-3385-48ef-bd42-f606fba81ae7");
    assert_eq!(azure.get(text(&reader["id"])).body["properties"]["roleName"], "Reader");
    assert!(azure.get("/subscriptions/s/locations").body["value"].as_array().unwrap().len() > 90);
}

#[test]
fn a_summary_of_a_recursive_type_is_of_a_size_to_read() {
    let network = summarise_type("microsoft.network/VIRTUALNETWORKS", Some("2024-05-01")).unwrap();
    assert!(
        network
            .properties
            .iter()
            .any(|it| it.path == "properties.subnets[*].properties.addressPrefix")
    );
    assert!(network.properties.len() < 400, "{}", network.properties.len());
}
