//! What the built-in stand-ins, and those of a mocks file, add to a provider.

use armrepro_mocks::wildcard_match;

use super::*;

const ACCOUNT: &str = "Microsoft.Storage/storageAccounts/logs";
const VAULT: &str = "Microsoft.KeyVault/vaults/safe";
const GUID: &str = "*-*-4*-*-*";

#[test]
fn ordinary_reads_need_no_mocks_and_differ_between_resources() {
    for (resource_type, action, pointer, pattern) in [
        (
            "App/managedEnvironments",
            "",
            "/properties/defaultDomain",
            "*.northeurope.azurecontainerapps.io",
        ),
        ("CognitiveServices/accounts", "/listKeys", "/key1", "*"),
        ("ContainerRegistry/registries", "", "/properties/loginServer", "*.azurecr.io"),
        (
            "DocumentDB/databaseAccounts",
            "/listConnectionStrings",
            "/connectionStrings/0/connectionString",
            "AccountEndpoint=*==;",
        ),
        (
            "EventHub/namespaces",
            "/authorizationRules/RootManageSharedAccessKey/listKeys",
            "/primaryConnectionString",
            "Endpoint=sb://*=",
        ),
        ("Insights/components", "", "/properties/ConnectionString", "InstrumentationKey=*"),
        ("KeyVault/vaults", "", "/properties/vaultUri", "https://*.vault.azure.net/"),
        ("LoadTestService/loadTests", "", "/properties/dataPlaneURI", "*.loadtesting.azure.com"),
        ("ManagedIdentity/userAssignedIdentities", "", "/properties/principalId", GUID),
        ("Network/publicIPAddresses", "", "/properties/ipAddress", "20.*.*.*"),
        ("OperationalInsights/workspaces", "/listKeys", "/primarySharedKey", "*=="),
        (
            "ServiceBus/namespaces",
            "",
            "/properties/serviceBusEndpoint",
            "https://*.servicebus.windows.net:443/",
        ),
        ("Sql/servers", "", "/properties/fullyQualifiedDomainName", "*.database.windows.net"),
        (
            "Storage/storageAccounts",
            "",
            "/properties/primaryEndpoints/blob",
            "https://*.blob.core.windows.net/",
        ),
        ("Storage/storageAccounts", "/listKeys", "/keys/1/value", "*=="),
        ("Web/sites", "", "/properties/defaultHostName", "*.azurewebsites.net"),
        ("Web/sites", "", "/identity/principalId", GUID),
        ("Web/sites", "/host/default/listKeys", "/functionKeys/default", "*"),
    ] {
        let body = json!({"location": "North Europe", "identity": {"type": "SystemAssigned"}});
        let read = |name: &str, is_declared: bool| {
            let id = format!("Microsoft.{resource_type}/{name}");
            let mut azure =
                Azure::new(if is_declared { json!({"resources": {&id: body}}) } else { json!({}) });
            if !is_declared {
                azure.put(&id, body.clone());
            }
            let answer =
                if action.is_empty() { azure.get(&id) } else { azure.post(&(id + action)) };
            answer.body.pointer(pointer).and_then(Json::as_str).expect(pointer).to_owned()
        };
        let value = read("one", false);
        assert!(wildcard_match(pattern, &value), "{value}");
        assert_eq!(value, read("ONE", true));
        assert_ne!(value, read("two", false));
    }
}

#[test]
fn a_declared_read_only_field_wins_and_outlives_a_write() {
    let id = "Microsoft.OperationalInsights/workspaces/logs";
    let mut azure = Azure::new(json!({"resources": {id: {"properties": {"customerId": "mine"}}}}));
    let written =
        azure.put(id, json!({"properties": {"customerId": "theirs", "retentionInDays": 7}}));
    assert_eq!(written.body["properties"]["customerId"], "mine");
    assert_eq!(written.body["properties"]["retentionInDays"], 7);
}

#[test]
fn a_child_needs_its_parent() {
    let container = format!("{ACCOUNT}/blobServices/default/containers/c");
    let mut azure = Azure::new(json!({}));
    assert_refused(
        &azure.put(&container, json!({})),
        404,
        "ParentResourceNotFound",
        "Parent resource 'logs' not found.",
    );
    assert_eq!(azure.get(&format!("{ACCOUNT}/blobServices/default")).status, 404);
    azure.put(ACCOUNT, json!({}));
    assert_eq!(azure.put(&container, json!({})).status, 200);
    azure.call(provider(Phase::Run, Method::Delete, ACCOUNT, None));
    assert_eq!(azure.get(&container).status, 404);
    assert_eq!(azure.put("Test.Kit/things/none/parts/a", json!({})).status, 200);
}

#[test]
fn a_written_secret_is_hidden_but_can_be_referenced() {
    let mut azure = Azure::new(json!({"secrets": {"*/vaults/implied/secrets/a": "x"}}));
    assert_refused(&azure.secret(VAULT, "db"), 404, "VaultNotFound", "vaults/safe");
    assert_refused(
        &azure.secret("Microsoft.KeyVault/vaults/implied", "db"),
        404,
        "SecretNotFound",
        "db",
    );
    azure.put(VAULT, json!({}));
    assert_refused(&azure.secret(VAULT, "db"), 404, "SecretNotFound", "db");
    let written =
        azure.put(&format!("{VAULT}/secrets/db"), json!({"properties": {"value": "hush"}}));
    assert_eq!(written.body["properties"]["secretUri"], "https://safe.vault.azure.net/secrets/db");
    assert!(!json!(azure.cloud.resources()).to_string().contains("hush"));
    assert_eq!(azure.secret(VAULT, "db").body, "hush");
}

#[test]
fn subnets_live_inside_and_beside_their_network() {
    let network = "Microsoft.Network/virtualNetworks/net";
    let mut azure = Azure::new(json!({}));
    azure.put(network, json!({"properties": {"subnets": [{"name": "a", "properties": {"addressPrefix": "10.0.0.0/24"}}]}}));
    assert_eq!(
        azure.get(&format!("{network}/subnets/a")).body["properties"]["addressPrefix"],
        "10.0.0.0/24"
    );
    azure.put(&format!("{network}/subnets/b"), json!({}));
    let subnets = &azure.get(network).body["properties"]["subnets"];
    assert_eq!(subnets[0]["id"], full(network) + "/subnets/a");
    assert_eq!(subnets[1]["id"], full(network) + "/subnets/b");
}

#[test]
fn what_if_sees_no_noise() {
    let body = json!({"identity": {"type": "SystemAssigned"}, "properties": {"a": 1}});
    let mut azure = Azure::new(json!({}));
    azure.put(ACCOUNT, body.clone());
    let seen = azure.call(provider(Phase::Preflight, Method::Get, ACCOUNT, None));
    assert_eq!(seen, Azure::plain(json!({})).put(ACCOUNT, body));
}

#[test]
fn a_site_lists_the_settings_that_were_written() {
    let mut azure = Azure::new(json!({"resources": {"Microsoft.Web/sites/shop": {}}}));
    azure.put("Microsoft.Web/sites/shop/config/appsettings", json!({"properties": {"A": "1"}}));
    assert_eq!(
        azure.post("Microsoft.Web/sites/shop/config/appsettings/list").body["properties"],
        json!({"A": "1"})
    );
}

#[test]
fn a_file_adds_to_a_built_in_stand_in() {
    let fields = json!({
        "properties.primaryLocation": "$${${resourceGroup}}",
        "properties.copy": "${value:sku}",
        "properties.missing": "x${value:nothing}",
        "properties.absent.inner": 1,
    });
    let mut azure =
        Azure::new(json!({"types": {"microsoft.storage/storageaccounts": {"readOnly": fields}}}));
    let properties = &azure.put(ACCOUNT, json!({"sku": {"name": "S"}})).body["properties"];
    assert_eq!(properties["primaryLocation"], "${rg}");
    assert_eq!(properties["copy"], json!({"name": "S"}));
    assert_eq!([properties.get("missing"), properties.get("absent")], [None, None]);
    assert_eq!(properties["statusOfPrimary"], "available");
}
