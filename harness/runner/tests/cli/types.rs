//! The catalogue of types, as a user meets it.

use serde_json::{Value as Json, json};

use crate::common::{Project, template};

/// A template with one storage account, and an output.
fn account(properties: Json, output: &str) -> Json {
    let account = json!({
        "type": "Microsoft.Storage/storageAccounts", "apiVersion": "2023-01-01", "name": "logs",
        "location": "westeurope", "kind": "StorageV2", "sku": {"name": "Standard_LRS"},
        "properties": properties,
    });
    template(
        json!({"resources": [account], "outputs": {"it": {"type": "string", "value": output}}}),
    )
}

#[test]
fn types_are_listed_and_described() {
    let project = Project::new();
    project
        .run("types microsoft.maps")
        .check(0, &["Microsoft.Maps/accounts@"])
        .lacks("Microsoft.Web");
    let described = project.run("types Microsoft.Storage/storageAccounts@2023-01-02");
    described.check(
        0,
        &["properties.primaryEndpoints.blob: string, read-only", "listKeys().keys[*].value"],
    );
    assert!(described.stderr.contains("the nearest, 2023-01-01"));
    let json =
        project.run("types Microsoft.Storage/storageAccounts@2023-01-01 --output json").json();
    let name = json["properties"].as_array().unwrap().iter().find(|it| it["path"] == "name");
    assert_eq!((&name.unwrap()["max"], &json["scopes"]), (&json!(24), &json!(["resourceGroup"])));
    project.run("types Microsoft.Web/site").check(2, &["did you mean 'Microsoft.Web/sites'?"]);
    project.run("types Microsoft.Strage").check(2, &["did you mean 'Microsoft.Storage'?"]);
    project.run("types Microsoft.Web/sites@new").check(2, &["'new' is not an API version"]);
}

#[test]
fn a_mock_is_offered_only_for_what_could_exist() {
    let project = Project::new();
    project.json("typo.json", account(json!({}), "[reference('logs').primaryEndpoint.blob]"));
    project
        .run("deploy typo.json")
        .check(1, &["did you mean 'primaryEndpoints'?"])
        .lacks("A mock is missing");
    project.json("unset.json", account(json!({}), "[reference('logs').customDomain.name]"));
    project.run("deploy unset.json").check(1, &["A mock is missing", "customDomain"]);
}

#[test]
fn a_warning_sees_values_that_only_a_run_knows_and_hides_secrets() {
    let project = Project::new();
    let mut doubtful = account(json!({"accessTier": "[parameters('tier')]"}), "done");
    doubtful["parameters"] = json!({"tier": {"type": "securestring"}});
    project.json("t.json", doubtful).json("off.json", json!({"catalogue": false, "rules": false}));
    project.json("on.json", json!({"rules": false}));
    let deploy = |rest: &str| project.run(&format!("deploy t.json -p tier=lukewarm {rest}"));
    deploy("--mocks on.json")
        .check(0, &["unknown-value", "'properties.accessTier'"])
        .lacks("lukewarm");
    deploy("--mocks on.json --deny-warnings").check(1, &["unknown-value"]);
    deploy("--mocks off.json --deny-warnings").check(0, &[]).lacks("unknown-value");
}

#[test]
fn zones_and_roles_need_no_mock_in_any_number_of_modules() {
    let outputs = json!({
        "zones": {"type": "array", "value": "[pickZones('Microsoft.Network', 'publicIPAddresses', 'westeurope', 3)]"},
        "role": {"type": "string", "value": "[roleDefinitions('Reader').roleDefinitionId]"},
    });
    let module = json!({
        "copy": {"name": "all", "count": 150}, "name": "[format('m{0}', copyIndex())]",
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01",
        "properties": {
            "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"},
            "template": template(json!({"outputs": outputs})),
        },
    });
    let last = json!({"last": {"type": "object", "value": "[reference('m149').outputs]"}});
    let project = Project::new();
    project.json("t.json", template(json!({"resources": [module], "outputs": last})));
    let outputs = &project.run("deploy t.json --output json").json()["outputs"]["last"]["value"];
    assert_eq!(outputs["zones"]["value"], json!(["1", "2", "3"]));
    assert_eq!(outputs["role"]["value"], "acdd72a7-3385-48ef-bd42-f606fba81ae7");
    project.json("rare.json", account(json!({}), "[roleDefinitions('Widget Operator').id]"));
    let rare = project.run("deploy rare.json");
    assert!(
        (rare.stdout + &rare.stderr).contains("'Widget Operator', which is not among the common")
    );
}

#[test]
fn what_if_does_not_compare_what_is_never_read_back() {
    let server = json!({
        "type": "Microsoft.Sql/servers", "apiVersion": "2021-11-01", "name": "data", "location": "westeurope",
        "properties": {"administratorLogin": "keeper", "administratorLoginPassword": "Made-up-4-tests!"},
    });
    let project = Project::new();
    project.json("t.json", template(json!({"resources": [server]})));
    project.run("deploy t.json --state s.json").check(0, &[]);
    project.run("what-if t.json --state s.json").check(0, &["1 no change"]);
}

#[test]
fn a_version_1_case_meets_noise_only_if_it_reports_some() {
    let site = json!({
        "type": "Microsoft.Web/sites", "apiVersion": "2021-01-15", "name": "shop", "location": "westeurope",
        "properties": {"siteConfig": {"alwaysOn": false}},
    });
    let outcome = |change| json!({"status": "Predicted", "changes": {"Microsoft.Web/sites/shop": {"changeType": change}}});
    let project = Project::new();
    for (name, known) in [("quiet", json!([])), ("reported", json!([outcome("Modify")]))] {
        project.json(
            &format!("cases/{name}/case.json"),
            json!({"title": name, "steps": [{}, {"operation": "whatIf"}]}),
        );
        project
            .json(&format!("cases/{name}/template.json"), template(json!({"resources": [site]})));
        project.json(
            &format!("cases/{name}/expected.json"),
            json!({"correct": outcome("NoChange"), "known": known}),
        );
    }
    project.run("test cases").check(0, &["1 passed", "1 reproduced"]);
}
