//! A deployment's request and its record: names, who deploys, overlapping modules and complete mode.

use serde_json::{Value as Json, json};

use crate::common::{Project, template};

const PROVIDERS: &str =
    "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg/providers";

fn thing(name: &str, more: Json) -> Json {
    let mut thing = json!({"type": "A.B/things", "apiVersion": "2024-01-01", "name": name});
    thing.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    thing
}

fn module(name: &str, resources: Json) -> Json {
    let inner = template(json!({"resources": resources}));
    let options = json!({"scope": "inner"});
    let properties =
        json!({"mode": "Incremental", "expressionEvaluationOptions": options, "template": inner});
    thing(
        name,
        json!({"type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "properties": properties}),
    )
}

/// A template with `resources`, whose one output is the object `value`.
fn showing(resources: Json, value: &str) -> Json {
    template(json!({"resources": resources, "outputs": {"it": {"type": "object", "value": value}}}))
}

/// The result of deploying `template` with `mocks` and these options.
fn deploy(template: Json, mocks: Json, options: &str) -> Json {
    let project = Project::new();
    project.json("t.json", template).json("m.json", mocks);
    project.run(format!("deploy t.json --mocks m.json --output json {options}").trim_end()).json()
}

fn shown(result: &Json) -> &Json {
    assert_eq!(result["status"], "Succeeded", "{}", result["error"]);
    &result["outputs"]["it"]["value"]
}

fn innermost_code(result: &Json) -> &Json {
    let errors = std::iter::successors(result.get("error"), |error| error["details"].get(0));
    &errors.last().unwrap()["code"]
}

/// Each call of complete mode as `<method> <last segment> <status>`, and how the deployment ended.
fn deletions(mocks: Json) -> (Vec<String>, Json) {
    let result = deploy(template(json!({})), mocks, "--mode Complete");
    let describe = |call: &Json| {
        let name = call["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{} {name} {}", call["method"].as_str().unwrap(), call["status"])
    };
    (result["calls"].as_array().unwrap().iter().map(describe).collect(), result["status"].clone())
}

#[test]
fn the_root_has_a_name_and_a_location() {
    let identity = showing(
        json!([]),
        "[createObject('name', deployment().name, 'location', tryGet(deployment(), 'location'))]",
    );
    let options = "--name release --location eastus";
    assert_eq!(
        *shown(&deploy(identity.clone(), json!({}), options)),
        json!({"name": "release", "location": null})
    );
    let wide = deploy(identity.clone(), json!({}), &format!("{options} --scope /subscriptions/s"));
    assert_eq!(shown(&wide)["location"], "eastus");
    assert_eq!(innermost_code(&deploy(identity, json!({}), "--name a/b")), "InvalidDeployment");

    let named_main = template(json!({"resources": [module("main", json!([]))]}));
    assert_eq!(deploy(named_main.clone(), json!({}), "")["status"], "Rejected");
    assert_eq!(deploy(named_main, json!({}), "--name other")["status"], "Succeeded");
}

/// Microsoft's engine gave these values for the same module.
#[test]
fn a_module_shows_its_providers_dependencies_and_output_resources() {
    let keys = "[listKeys(resourceId('A.B/things', 'z'), '2023-01-01')]";
    let resources = json!([
        thing("z", json!({"location": "West Europe"})),
        thing("off", json!({"condition": false, "location": "q", "dependsOn": ["z"]})),
        thing("a", json!({"dependsOn": ["off"], "properties": {"keys": keys}})),
    ]);
    let result =
        deploy(showing(json!([module("m", resources)]), "[reference('m')]"), json!({}), "");
    let (record, [a, z]) =
        (shown(&result), ["a", "z"].map(|name| format!("{PROVIDERS}/A.B/things/{name}")));
    let types = json!([{"resourceType": "things", "locations": ["westeurope", null]}]);
    assert_eq!(record["providers"], json!([{"namespace": "A.B", "resourceTypes": types}]));
    let depends_on = json!([
        {"id": z, "resourceType": "A.B/things", "resourceName": "z", "actionName": "listKeys", "apiVersion": "2023-01-01"},
        {"id": z, "resourceType": "A.B/things", "resourceName": "z"},
    ]);
    let dependency = json!({"dependsOn": depends_on, "id": a, "resourceType": "A.B/things", "resourceName": "a"});
    assert_eq!(record["dependencies"], json!([dependency]));
    assert_eq!(record["outputResources"], json!([{"id": a}, {"id": z}]));
}

#[test]
fn two_modules_of_one_name_cannot_overlap() {
    let outer = |name: &str| module(name, json!([module("same", json!([thing(name, json!({}))]))]));
    let slow = json!({"writes": {"*/things/*": {"seconds": 60}}});
    let at_once =
        deploy(template(json!({"resources": [outer("a"), outer("b")]})), slow.clone(), "");
    assert_eq!(innermost_code(&at_once), "DeploymentActive");

    let mut later = outer("b");
    later["dependsOn"] = json!(["a"]);
    assert_eq!(
        deploy(template(json!({"resources": [outer("a"), later]})), slow, "")["status"],
        "Succeeded"
    );
}

#[test]
fn the_mocks_say_who_deploys_and_in_which_tenant() {
    let who = showing(
        json!([]),
        "[union(deployer(), createObject('of', createArray(tenant().tenantId, subscription().tenantId)))]",
    );
    assert_eq!(
        shown(&deploy(who.clone(), json!({}), ""))["userPrincipalName"],
        "deployer@example.com"
    );
    let principal = json!({"deployer": {"objectId": "o", "tenantId": "t"}});
    assert_eq!(
        *shown(&deploy(who, principal, "")),
        json!({"objectId": "o", "tenantId": "t", "of": ["t", "t"]})
    );
}

#[test]
fn a_parameters_file_configures_extensions_and_gives_external_inputs() {
    let mut content = showing(json!({}), "[union(extensions('g').config, parameters('input'))]");
    content["languageVersion"] = "2.2-experimental".into();
    content["parameters"] = json!({"input": {"type": "object"}});
    let config = json!({"relationshipSemantics": {"defaultValue": "append"}});
    content["extensions"] =
        json!({"g": {"name": "MicrosoftGraph", "version": "1.0.0", "config": config}});
    let mut parameters = json!({
        "parameters": {"input": {"expression": "[createObject('build', externalInputs('b'))]"}},
        "extensionConfigs": {"g": {"relationshipSemantics": {"value": "replace"}}},
        "externalInputDefinitions": {"b": {"kind": "build.number"}},
    });
    let project = Project::new();
    project.json("t.json", content).json("p.json", parameters.clone());
    project
        .run("deploy t.json --parameters p.json")
        .check(2, &["not emulated: the external input 'b'"]);

    parameters["externalInputs"] = json!({"b": {"value": 41}});
    let result = project
        .json("p.json", parameters)
        .run("deploy t.json --parameters p.json --output json")
        .json();
    assert_eq!(
        *shown(&result),
        json!({"relationshipSemantics": {"value": "replace"}, "build": 41})
    );
}

#[test]
fn an_undeclared_parameter_is_found_in_its_own_file() {
    let project = Project::new();
    project
        .json("t.json", template(json!({})))
        .json("p.json", json!({"parameters": {"extra": {"value": 1}}}));
    project.run("deploy t.json --parameters p.json").check(1, &["p.json:3:14: parameter 'extra'"]);
}

#[test]
fn a_read_in_a_missing_group_misses_the_group() {
    let read = |function: &str| {
        showing(
            json!([]),
            &format!("[{function}(resourceId('spare', 'A.B/things', 'a'), '2024-01-01')]"),
        )
    };
    for function in ["reference", "listKeys"] {
        assert_eq!(innermost_code(&deploy(read(function), json!({}), "")), "ResourceGroupNotFound");
    }
    let group = json!({"resources": {"Microsoft.Resources/resourceGroups/spare": {}}});
    assert_eq!(innermost_code(&deploy(read("reference"), group, "")), "ResourceNotFound");
}

#[test]
fn a_module_finds_a_group_that_only_holds_a_mocked_resource() {
    let mut elsewhere = module("inner", json!([thing("b", json!({}))]));
    elsewhere["resourceGroup"] = "spare".into();
    let main = template(json!({"resources": [elsewhere]}));
    assert_eq!(innermost_code(&deploy(main.clone(), json!({}), "")), "ResourceGroupNotFound");
    let id = format!("{}/A.B/things/a", PROVIDERS.replace("/rg/", "/spare/"));
    assert_eq!(deploy(main, json!({"resources": {id: {}}}), "")["status"], "Succeeded");
}

#[test]
fn each_step_gets_new_guids_of_its_own_from_version_2() {
    for (version, status, verdict) in [(1, 1, "1 regressed"), (2, 0, "1 passed")] {
        let project = Project::new();
        let name = json!({"name": {"type": "string", "defaultValue": "[newGuid()]"}});
        let resources = [thing("[parameters('name')]", json!({}))];
        // The first step writes this thing. The judged one must write another.
        let first = "A.B/things/9d0cc006-9c82-51a6-8c37-2ddce5ce6051";
        let correct = json!({"status": "Succeeded", "resources": {first: {}}, "noCalls": [{"path": format!("*/{first}")}]});
        let settings = json!({"version": version, "title": "Twice", "steps": [{}, {}]});
        project
            .case("twice", json!({"correct": correct}))
            .json("cases/twice/case.json", settings)
            .json(
                "cases/twice/template.json",
                template(json!({"parameters": name, "resources": resources})),
            );
        project.run("test --profile ideal").check(status, &[verdict]);
    }
}

#[test]
fn a_deletion_is_retried_and_polled_as_a_write_is() {
    let with =
        |replies: Json| deletions(json!({"resources": {"A.B/things/old": {}}, "replies": replies}));
    let delete = |status: u16, headers: Json| json!({"method": "DELETE", "path": "*/old", "times": 1, "status": status, "headers": headers});
    assert_eq!(
        with(json!([delete(429, json!({}))])),
        (vec!["DELETE old 429".into(), "DELETE old 200".into()], json!("Succeeded"))
    );
    assert_eq!(with(json!([delete(404, json!({}))])).1, "Succeeded");

    let accepted = delete(202, json!({"Location": "https://h.example/result"}));
    let polls = json!([accepted, {"path": "/result", "times": 1, "status": 202}, {"path": "/result", "status": 204}]);
    assert_eq!(with(polls).0, ["DELETE old 202", "GET result 202", "GET result 204"]);

    let accepted = delete(202, json!({"Azure-AsyncOperation": "https://h.example/status"}));
    for status in ["Succeeded", "Failed"] {
        let (calls, ending) =
            with(json!([accepted, {"path": "/status", "status": 200, "body": {"status": status}}]));
        assert_eq!(
            (calls, ending),
            (vec!["DELETE old 202".into(), "GET status 200".into()], json!(status))
        );
    }

    let gone_later = json!([delete(202, json!({})), {"path": "*/old", "times": 1, "status": 200}, {"path": "*/old", "status": 404}]);
    assert_eq!(with(gone_later).0, ["DELETE old 202", "GET old 200", "GET old 404"]);
}

#[test]
fn a_resource_is_deleted_before_those_that_it_uses() {
    let uses = |name: &str| json!({"properties": {"uses": {"id": format!("{PROVIDERS}/A.B/things/{name}")}}});
    let chain =
        json!({"A.B/things/a": {}, "A.B/things/b": uses("A/parts/one"), "A.B/things/c": uses("b")});
    assert_eq!(
        deletions(json!({"resources": chain})).0,
        ["DELETE c 200", "DELETE b 200", "DELETE a 200"]
    );
    let circle = json!({"A.B/things/a": uses("b"), "A.B/things/b": uses("a")});
    assert_eq!(deletions(json!({"resources": circle})).0.len(), 2);
}

#[test]
fn a_refused_deletion_is_tried_again_only_after_another_has_succeeded() {
    let refusing = |times: u32| {
        let reply = json!({"path": "*/a", "times": times, "status": 400, "body": {"error": {"code": "InUse"}}});
        deletions(
            json!({"resources": {"A.B/things/a": {}, "A.B/things/b": {}}, "replies": [reply]}),
        )
    };
    assert_eq!(refusing(1).1, "Succeeded");
    let (calls, ending) = refusing(9);
    assert_eq!(calls, ["DELETE a 400", "DELETE b 200", "DELETE a 400"]);
    assert_eq!(ending, "Failed");
}
