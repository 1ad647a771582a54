use serde_json::json;

use crate::{Client, GROUP, SUBSCRIPTION, deployment, refusal, widget};

#[test]
fn a_resource_is_written_patched_listed_and_deleted() {
    let (mut azure, id) = (Client::new(json!({"actions": {"*/spin": {"turns": 3}}})), &widget("w"));
    let body = json!({"location": "eastus", "tags": {"a": "1"}, "properties": {"size": 1, "colour": "red"}});
    assert_eq!(azure.send("PUT", id, &body).body["name"], "w");
    let patched =
        azure.send("PATCH", id, &json!({"tags": {"b": "2"}, "properties": {"size": 2}})).body;
    assert_eq!(patched["tags"], json!({"b": "2"}));
    assert_eq!(
        patched["properties"],
        json!({"size": 2, "colour": "red", "provisioningState": "Succeeded"})
    );
    let merge = json!({"operation": "Merge", "properties": {"tags": {"c": "3"}}});
    azure.send("PATCH", &format!("{id}/providers/Microsoft.Resources/tags/default"), &merge);
    assert_eq!(azure.get(id)["tags"], json!({"b": "2", "c": "3"}));
    assert_eq!(azure.call("POST", &format!("{id}/spin")).body, json!({"turns": 3}));

    azure.send("PUT", &widget("w/parts/p"), &json!({}));
    azure.send("PUT", &widget("x"), &json!({}));
    assert_eq!(azure.names(&format!("{GROUP}/resources?$top=1")), ["w", "x"]);
    assert_eq!(
        azure.names(&format!(
            "{SUBSCRIPTION}/resources?$filter=resourceGroup eq 'RG' and tagName eq 'c'"
        )),
        ["w"]
    );
    assert_eq!(
        azure.names(&format!("{SUBSCRIPTION}/providers/Example.Things/widgets")),
        ["w", "x"]
    );
    assert_eq!(azure.names(&widget("w/parts")), ["p"]);
    let types =
        azure.get(&format!("{SUBSCRIPTION}/providers/Example.Things"))["resourceTypes"].take();
    assert_eq!(types[0]["resourceType"], "widgets");

    assert_eq!([(); 2].map(|()| azure.call("DELETE", id).status), [200, 204]);
    assert_eq!(refusal(&azure.send("PATCH", id, &json!({}))), (404, "ResourceNotFound"));
    assert_eq!(
        (azure.call("HEAD", id).status, azure.call("HEAD", &widget("x")).status),
        (404, 204)
    );
}

#[test]
fn a_group_takes_its_resources_and_its_history_with_it() {
    let (mut azure, group) = (Client::new(json!({})), &format!("{SUBSCRIPTION}/resourcegroups/g"));
    let (inner, history) = (
        format!("{group}/providers/Example.Things/widgets/w"),
        format!("{group}/providers/Microsoft.Resources/deployments"),
    );
    assert_eq!(refusal(&azure.send("PUT", &inner, &json!({}))), (404, "ResourceGroupNotFound"));
    assert_eq!(
        [(); 2].map(|()| azure.send("PUT", group, &json!({"location": "eastus"})).status),
        [201, 200]
    );
    assert_eq!(azure.names(&format!("{SUBSCRIPTION}/resourcegroups")), ["g", "rg"]);
    azure.send("PUT", &format!("{history}/d"), &deployment(&["w"]));

    let deleted = azure.call("DELETE", group);
    assert_eq!((deleted.status, azure.poll(&deleted).status), (202, 200));
    assert_eq!(refusal(&azure.call("DELETE", group)), (404, "ResourceGroupNotFound"));
    assert_eq!(refusal(&azure.call("GET", &history)), (404, "ResourceGroupNotFound"));
    azure.send("PUT", group, &json!({"location": "westus"}));
    assert!(azure.names(&history).is_empty() && azure.call("GET", &inner).status == 404);
}

#[test]
fn a_group_stays_if_one_of_its_resources_does() {
    let reply = json!({"method": "DELETE", "path": "*/a", "status": 400, "body": {"error": {"code": "InUse", "message": "No."}}});
    let mut azure =
        Client::new(json!({"replies": [reply], "resources": {widget("a"): {}, widget("b"): {}}}));
    let blocked = azure.call("DELETE", GROUP);
    assert_eq!(refusal(&blocked), (409, "ResourceGroupDeletionBlocked"));
    assert_eq!(blocked.body["error"]["details"][0]["code"], "InUse");
    assert_eq!(azure.names(&format!("{GROUP}/resources")), ["a"]);
}

#[test]
fn the_default_group_can_be_made_anywhere_until_it_is_used() {
    let mut azure = Client::new(json!({}));
    let made = azure.send("PUT", GROUP, &json!({"location": "eastus"}));
    assert_eq!((made.status, &made.body["location"]), (201, &json!("eastus")));
    let mut azure = Client::new(json!({"resources": {widget("a"): {}}}));
    azure.send("PUT", GROUP, &json!({"location": "westeurope"}));
    assert_eq!(azure.names(&format!("{GROUP}/resources")), ["a"]);
}

#[test]
fn a_client_sees_a_passing_fault_itself_and_never_waits_for_a_write() {
    let error = json!({"code": "No", "message": "No."});
    let mut azure = Client::new(json!({
        "replies": [{"method": "PUT", "path": "*/busy", "status": 429, "times": 1, "body": {"error": error}}],
        "writes": {"*/slow": {"seconds": 600, "poll": "location"}, "*/bad": {"seconds": 600, "poll": "asyncOperation", "error": error}},
    }));
    assert_eq!([(); 2].map(|()| azure.send("PUT", &widget("busy"), &json!({})).status), [429, 200]);
    assert_eq!(
        azure.send("PUT", &widget("slow"), &json!({})).body["properties"]["provisioningState"],
        "Succeeded"
    );
    assert_eq!(azure.call("GET", &widget("slow")).status, 200);
    assert_eq!(refusal(&azure.send("PUT", &widget("bad"), &json!({}))), (400, "No"));
}

#[test]
fn a_route_that_we_lack_is_named_unless_a_mock_answers_it() {
    let mut azure = Client::new(
        json!({"replies": [{"method": "GET", "path": "*/usages", "status": 200, "body": {"value": []}}]}),
    );
    for (method, path) in [
        ("GET", "/nowhere".into()),
        ("POST", format!("{GROUP}/exportTemplate")),
        ("GET", format!("{SUBSCRIPTION}/providers/Microsoft.Compute/skus")),
        ("POST", "/providers/Microsoft.ResourceGraph/resources".into()),
        ("PUT", format!("{GROUP}/providers/Microsoft.Resources/deploymentStacksWhatIfResults/w")),
        ("PATCH", format!("{GROUP}/providers/Microsoft.Resources/deployments/d")),
    ] {
        let reply = azure.call(method, &path);
        assert_eq!(refusal(&reply), (400, "ArmreproUnsupported"), "{path}");
        assert!(reply.own_failure().unwrap().contains(&format!("{method} {path}")));
    }
    assert!(
        azure
            .names(&format!("{SUBSCRIPTION}/providers/Microsoft.Compute/locations/eastus/usages"))
            .is_empty()
    );
}

#[test]
fn subscriptions_are_those_of_the_cloud() {
    let other = "/subscriptions/99999999-9999-9999-9999-999999999999";
    let mut azure = Client::new(
        json!({"resources": {format!("{other}/resourceGroups/g"): {"location": "eastus"}}}),
    );
    let listed = azure.get("/subscriptions")["value"].take();
    assert_eq!(
        [&listed[0]["id"], &listed[1]["id"], &listed[1]["state"]],
        [SUBSCRIPTION, other, "Enabled"]
    );
    assert!(azure.names(&format!("{other}/locations")).contains(&"swedencentral".into()));
}
