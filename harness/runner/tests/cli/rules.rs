//! The provider rules as a user meets them: in a refusal, in a list, and in a mocks file.

use serde_json::{Value as Json, json};

use crate::common::{Project, succeeds, template, widget};

fn account(name: &str) -> Json {
    json!({
        "type": "Microsoft.Storage/storageAccounts", "apiVersion": "2023-05-01", "name": name,
        "location": "westeurope", "kind": "StorageV2", "sku": {"name": "Standard_LRS"},
    })
}

fn deploying(resources: Json) -> Project {
    let project = Project::new();
    project.json("t.json", template(json!({"resources": resources})));
    project
}

#[test]
fn a_refusal_names_its_rule_its_line_and_the_way_out() {
    let project = deploying(json!([account("Logs"), account("fine"), account("x")]));
    let parts = [
        "PreflightValidationCheckFailed",
        "Logs is not a valid storage account name",
        "x is not a valid storage account name",
        "t.json:8:15: 'name' of resource 'Logs'",
        "Refused by the rule storage-account-name: A storage account's name has 3 to 24",
        "https://github.com/",
        "--without storage-account-name",
    ];
    project.run("deploy t.json").check(1, &parts);
    assert_eq!(
        project.run("what-if t.json --output json").json()["rules"],
        json!(["storage-account-name"])
    );
    project.run("deploy t.json --without storage-account-name").check(0, &["Succeeded"]);
    project
        .run("deploy t.json --without storage-acount-name")
        .check(2, &["did you mean 'storage-account-name'"]);
    project.run("deploy t.json --with storage-account-name").check(2, &["unknown defect"]);
    project
        .json("m.json", json!({"rules": false}))
        .run("deploy t.json --mocks m.json")
        .check(0, &[]);
}

#[test]
fn the_mock_that_a_missing_reference_asks_for_mends_it() {
    let subnet = "[resourceId('Microsoft.Network/virtualNetworks/subnets', 'net', 'hosts')]";
    let project = deploying(json!([{
        "type": "Microsoft.Network/networkInterfaces", "apiVersion": "2024-05-01", "name": "card", "location": "eastus",
        "properties": {"ipConfigurations": [{"name": "own", "properties": {"subnet": {"id": subnet}}}]},
    }]));
    let failed = project.run("deploy t.json");
    failed.check(
        1,
        &["InvalidResourceReference", "'properties.ipConfigurations[0].properties.subnet.id'"],
    );
    let advice = &failed.stdout[failed.stdout.rfind("the file of --mocks").unwrap()..];
    project.write("m.json", &advice[advice.find('{').unwrap()..=advice.rfind('}').unwrap()]);
    project.run("deploy t.json --mocks m.json").check(0, &["Succeeded"]);
}

#[test]
fn a_group_whose_contents_the_mocks_leave_open_gives_a_warning() {
    let site = json!({
        "type": "Microsoft.Web/sites", "apiVersion": "2023-12-01", "name": "shop", "location": "westeurope",
        "properties": {"serverFarmId": "[resourceId('Microsoft.Web/serverfarms', 'plan')]"},
    });
    let other = json!({"type": "Microsoft.Web/serverfarms", "apiVersion": "2023-12-01", "name": "other", "location": "westeurope"});
    let group = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/old";
    let run = |resources: Json, mocks: Json| {
        let project = deploying(resources);
        project
            .json("m.json", json!({"resources": mocks}))
            .run(&format!("deploy t.json --mocks m.json --scope {group}"))
    };
    let named = json!({group: {"location": "westeurope"}});
    run(json!([site]), named.clone())
        .check(0, &["web-plan-not-found", "do not say what its resource group holds"]);
    run(json!([site, other]), named).check(1, &["Cannot find serverFarm"]);
    run(json!([site]), json!({})).check(1, &["Cannot find serverFarm"]);
}

#[test]
fn rules_are_listed_and_looked_up() {
    let project = Project::new();
    let names = |line: &str| {
        let listed = project.run(&format!("{line} --output json")).json();
        listed["rules"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>()
    };
    assert!(names("rules").len() > 91);
    assert_eq!(names("rules AccountNameInvalid"), ["storage-account-name"]);
    let of_type = names("rules microsoft.sql/servers");
    assert!(of_type.contains(&json!("sql-password")) && of_type.contains(&json!("scope-locked")));
    assert!(!of_type.contains(&json!("vault-name")));
    project
        .run("rules vault-name")
        .check(0, &["vault-name (name; at write; stated)", "VaultNameNotValid", "1 rule."]);
    project.run("rules vault-nam").check(2, &["did you mean 'vault-name'"]);
}

fn colour_rule() -> Json {
    json!({
        "summary": "A widget is blue.",
        "type": "Example.Things/widgets",
        "path": "properties.colour",
        "if": {"field": "$value", "notEquals": "blue"},
        "error": {"code": "WrongColour", "message": "${name} is ${[toUpper(field('$value'))]} in ${field:resourceGroup}."},
    })
}

#[test]
fn a_mocks_file_adds_a_rule() {
    let project = Project::new();
    project
        .json("t.json", widget())
        .json("m.json", json!({"use": [], "rules": {"widget-colour": colour_rule()}}));
    project
        .run("deploy t.json --mocks m.json")
        .check(1, &["w is RED in rg.", "rule widget-colour: A widget is blue."]);
    project.run("deploy t.json --mocks m.json -p colour=blue").check(0, &[]);
    project.run("deploy t.json --mocks m.json --without widget-colour").check(0, &[]);
    project.run("rules widget-colour --mocks m.json").check(0, &["WrongColour"]);
    project
        .case("w", succeeds())
        .json("cases/w/mocks.json", json!({"rules": {"widget-colour": colour_rule()}}));
    project.run("test").check(1, &["refused by the rule widget-colour"]);
    project.run("explain cases/w").check(1, &["Refused by the rule widget-colour"]);
    project.run("test --without widget-colour").check(0, &[]);
}

#[test]
fn a_bad_rule_is_an_error_with_its_line() {
    let project = Project::new();
    project.json("t.json", widget());
    for (key, value, cause) in [
        ("patern", json!("a"), "did you mean 'pattern'"),
        ("pattern", json!("(a"), "is not a regular expression"),
        ("type", json!("widgets"), "is not a resource type"),
        ("path", json!("a..b"), "is not a field"),
        ("path", json!([]), "the list is empty"),
        ("if", json!({"field": "$valu", "equals": 1}), "is not a variable"),
        ("if", json!({"field": "a", "equal": 1}), "is not an operator"),
        ("if", json!({"field": "a", "in": 1}), "takes a list"),
        ("if", json!({"value": "[feld('a')]", "equals": 1}), "there is no function 'feld'"),
        ("if", json!({"value": "[concat(]", "equals": 1}), "Unable to parse"),
        ("if", json!(null), "needs an `if`"),
        ("error", json!(null), "needs an `error` or a `warning`"),
        ("error", json!({"code": "${field:a"}), "is not closed"),
        ("status", json!(200), "400 or more"),
        ("defect", json!("nothing"), "unknown defect"),
        ("among", json!({}), "goes with `unique`"),
    ] {
        let mut rule = colour_rule();
        rule[key] = value;
        project.json("m.json", json!({"rules": {"own": rule}}));
        project.run("deploy t.json --mocks m.json").check(2, &["m.json:", cause]);
    }
    project.json("m.json", json!({"rules": {"vault-nam": false}}));
    project
        .run("deploy t.json --mocks m.json")
        .check(2, &["m.json:3:", "did you mean 'vault-name'"]);
    project.json("m.json", json!({"rules": "none"}));
    project
        .run("deploy t.json --mocks m.json")
        .check(2, &["m.json:2:", "true, false or an object"]);
}

#[test]
fn required_means_each_element_from_version_2() {
    let entry = json!({"type": "A.B/c", "path": "properties.parts[*].lid", "expect": "object", "required": true, "error": {"code": "NoLid"}});
    let status = |version: u8, parts: Json| {
        let project = Project::new();
        let resource = json!({"type": "A.B/c", "apiVersion": "2024-01-01", "name": "c", "properties": {"parts": parts}});
        project
            .case("c", succeeds())
            .json("cases/c/case.json", json!({"version": version, "title": "Lids"}));
        project.json("cases/c/template.json", template(json!({"resources": [resource]})));
        project.json("cases/c/mocks.json", json!({"preflight": [entry]})).run("test").status
    };
    let [some, none] = [json!([{"lid": {}}, {}]), json!([])];
    assert_eq!([status(2, some.clone()), status(2, none.clone())], [Some(1), Some(0)]);
    assert_eq!([status(1, some), status(1, none)], [Some(0), Some(1)]);
}

#[test]
fn a_soft_deleted_name_outlives_the_state_file() {
    let project = deploying(json!([{
        "type": "Microsoft.KeyVault/vaults", "apiVersion": "2023-07-01", "name": "safe", "location": "westeurope",
        "properties": {"tenantId": "[tenant().tenantId]", "sku": {"family": "A", "name": "standard"}, "accessPolicies": []},
    }]));
    project.json("empty.json", template(json!({})));
    project.run("deploy t.json --state s.json").check(0, &[]);
    project.run("deploy empty.json --state s.json --mode Complete").check(0, &["DELETE"]);
    project.run("deploy t.json --state s.json").check(1, &["already exists in deleted state"]);
}

#[test]
fn reduce_keeps_what_azure_requires() {
    let project = Project::new();
    let mut bad = account("Logs");
    bad["tags"] = json!({"team": "web"});
    project
        .case("c", succeeds())
        .json("cases/c/case.json", json!({"version": 2, "title": "A name"}));
    project.json("cases/c/template.json", template(json!({"resources": [account("other"), bad]})));
    project.run("reduce cases/c --out small").check(0, &[]);
    let small = project.read("small/template.json");
    assert!(
        small.contains("location") && !small.contains("tags") && !small.contains("other"),
        "{small}"
    );
    project
        .run("deploy small/template.json --without storage-account-name")
        .check(0, &[])
        .lacks("missing-property");
}
