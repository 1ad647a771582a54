use std::time::Duration;

use serde_json::json;

use crate::{Client, GROUP, SUBSCRIPTION, deployment, refusal, widget};

fn at(scope: &str, name: &str) -> String {
    format!("{scope}/providers/Microsoft.Resources/deployments/{name}")
}

#[test]
fn every_scope_has_the_whole_life_of_a_deployment() {
    let mut azure = Client::new(json!({}));
    for scope in [GROUP, SUBSCRIPTION, "/providers/Microsoft.Management/managementGroups/m", ""] {
        let (id, mut body) = (&at(scope, "d"), deployment(&["w"]));
        if scope != GROUP {
            assert_eq!(refusal(&azure.send("PUT", id, &body)), (400, "InvalidDeployment"));
            body["location"] = "eastus".into();
        }
        let written = json!([{"id": format!("{scope}/providers/Example.Things/widgets/w")}]);
        let validated = azure.send("POST", &format!("{id}/validate"), &body);
        assert_eq!(validated.body["properties"]["validatedResources"], written);
        let predicted = azure.complete("POST", &format!("{id}/whatIf"), &body);
        assert_eq!(predicted["properties"]["changes"][0]["changeType"], "Create");

        let accepted = azure.send("PUT", id, &body);
        assert_eq!(
            (accepted.status, &accepted.body["properties"]["provisioningState"]),
            (201, &json!("Accepted"))
        );
        assert_eq!(azure.poll(&accepted).body, json!({"status": "Succeeded"}));
        assert_eq!(azure.send("PUT", id, &body).status, 200);
        assert_eq!(azure.get(&id.to_uppercase())["properties"]["outputResources"], written);
        assert_eq!(azure.names(&at(scope, "")), ["d"]);
        let operation = azure.get(&format!("{id}/operations"))["value"][1].take();
        assert_eq!(operation["properties"]["targetResource"]["id"], written[0]["id"]);
        assert_eq!(azure.get(operation["id"].as_str().unwrap()), operation);
        assert_eq!(
            azure.call("POST", &format!("{id}/exportTemplate")).body["template"],
            body["properties"]["template"]
        );

        let deleted = azure.call("DELETE", id);
        assert_eq!(
            (deleted.status, azure.poll(&deleted).status, azure.call("DELETE", id).status),
            (202, 204, 204)
        );
        assert_eq!(refusal(&azure.call("GET", id)), (404, "DeploymentNotFound"));
    }
}

#[test]
fn a_deployment_is_active_until_somebody_looks_or_time_has_passed() {
    let (mut azure, id) = (Client::new(json!({})), &at(GROUP, "d"));
    for body in [deployment(&[]), deployment(&["w"])] {
        let first = azure.send("PUT", id, &body);
        assert_eq!(refusal(&azure.send("PUT", id, &body)), (409, "DeploymentActive"));
        azure.call("GET", &format!("{SUBSCRIPTION}/resourceGroups/other/resources"));
        assert_eq!(refusal(&azure.send("PUT", id, &body)), (409, "DeploymentActive"));
        azure.elapsed += Duration::from_secs(10);
        let second = azure.send("PUT", id, &body);
        assert_eq!(second.status, 200);
        assert_eq!(azure.poll(&first).body["status"], "Succeeded");
        assert_eq!(azure.poll(&second).body["status"], "Succeeded");
    }
    azure.send("PUT", id, &deployment(&["unawaited"]));
    assert!(azure.api.finish().resources().contains_key(&widget("unawaited")));
}

#[test]
fn only_an_active_deployment_can_be_canceled() {
    let (mut azure, id) = (Client::new(json!({})), &at(GROUP, "d"));
    let (accepted, cancel) = (azure.send("PUT", id, &deployment(&["w"])), &format!("{id}/cancel"));
    assert_eq!(azure.call("POST", cancel).status, 204);
    assert_eq!(azure.poll(&accepted).body["status"], "Canceled");
    assert_eq!(azure.get(id)["properties"]["provisioningState"], "Canceled");
    assert_eq!(azure.call("GET", &widget("w")).status, 404);
    assert_eq!(refusal(&azure.call("POST", cancel)), (409, "DeploymentCannotBeCancelled"));
}

#[test]
fn a_slow_failure_takes_one_poll_and_a_refusal_leaves_no_record() {
    let mut azure = Client::new(
        json!({"writes": {"*/w": {"seconds": 3600, "error": {"code": "No", "message": "No."}}}}),
    );
    let failed = azure.complete("PUT", &at(GROUP, "slow"), &deployment(&["w"]));
    assert_eq!(
        (&failed["status"], &failed["error"]["details"][0]["code"]),
        (&json!("Failed"), &json!("No"))
    );
    assert_eq!(azure.get(&at(GROUP, "slow"))["properties"]["duration"], "PT3600S");

    let (wrong, id) = (deployment(&["[div(1, 0)]"]), &at(GROUP, "wrong"));
    assert_eq!(refusal(&azure.send("PUT", id, &wrong)), (400, "InvalidTemplate"));
    assert_eq!(
        refusal(&azure.send("POST", &format!("{id}/validate"), &wrong)),
        (400, "InvalidTemplate")
    );
    assert_eq!(
        azure.complete("POST", &format!("{id}/whatIf"), &wrong)["error"]["code"],
        "InvalidTemplate"
    );
    let elsewhere = at(&format!("{SUBSCRIPTION}/resourcegroups/absent"), "d");
    assert_eq!(
        refusal(&azure.send("PUT", &elsewhere, &deployment(&[]))),
        (404, "ResourceGroupNotFound")
    );
    assert_eq!(azure.names(&at(GROUP, "?$filter=provisioningState eq 'Failed'")), ["slow"]);
}

#[test]
fn the_options_of_a_request_take_effect() {
    let preflight = json!([{"type": "Example.Things/widgets", "path": "properties.size", "expect": "object", "required": true, "error": {"code": "No", "message": "No."}}]);
    let (mut azure, id) = (
        Client::new(json!({"preflight": preflight, "resources": {widget("w"): {}}})),
        at(GROUP, "d"),
    );
    let mut body = deployment(&["w"]);
    assert_eq!(azure.send("POST", &format!("{id}/validate"), &body).status, 400);
    body["properties"]["validationLevel"] = "Template".into();
    assert_eq!(azure.send("POST", &format!("{id}/validate"), &body).status, 200);
    body["properties"]["whatIfSettings"] = json!({"resultFormat": "ResourceIdOnly"});
    let changes =
        azure.complete("POST", &format!("{id}/whatIf"), &body)["properties"]["changes"].take();
    assert_eq!(changes, json!([{"resourceId": widget("w"), "changeType": "Deploy"}]));

    body = deployment(&[]);
    body["properties"]["mode"] = "complete".into();
    azure.complete("PUT", &id, &body);
    assert_eq!(azure.call("GET", &widget("w")).status, 404);
    body["properties"]["onErrorDeployment"] = json!({"type": "LastSuccessful"});
    assert_eq!(refusal(&azure.send("PUT", &id, &body)), (400, "ArmreproUnsupported"));
}

#[test]
fn a_linked_template_comes_from_the_mocks() {
    let (uri, template) =
        ("https://example.com/t.json", deployment(&["w"])["properties"]["template"].take());
    let mut azure = Client::new(json!({"links": {uri: template}}));
    azure.complete(
        "PUT",
        &at(GROUP, "d"),
        &json!({"properties": {"mode": "Incremental", "templateLink": {"uri": uri}}}),
    );
    assert_eq!(azure.get(&widget("w"))["name"], "w");
}

#[test]
fn the_history_drops_its_oldest_as_arm_does() {
    let mut azure = Client::new(json!({}));
    for number in 1..=701 {
        azure.complete("PUT", &at(GROUP, &number.to_string()), &deployment(&[]));
    }
    let newest: Vec<String> = (102..=701).rev().map(|number| number.to_string()).collect();
    assert_eq!(azure.names(&at(GROUP, "")), newest);
}
