use serde_json::{Value as Json, json};

use crate::{Client, GROUP, SUBSCRIPTION, deployment, refusal, widget};

fn at(scope: &str) -> String {
    format!("{scope}/providers/Microsoft.Resources/deploymentStacks/s")
}

fn stack(widgets: &[&str], deny: &str) -> Json {
    let template = deployment(widgets)["properties"]["template"].take();
    json!({"properties": {"template": template, "actionOnUnmanage": {"resources": "delete"}, "denySettings": {"mode": deny}}})
}

#[test]
fn a_stack_guards_its_resources_and_deletes_what_leaves_it() {
    let (mut azure, id) = (Client::new(json!({})), &at(GROUP));
    assert_eq!(refusal(&azure.call("GET", id)), (404, "DeploymentStackNotFound"));
    let accepted = azure.send("PUT", id, &stack(&["a", "b"], "denyDelete"));
    assert_eq!(
        refusal(&azure.send("PUT", id, &stack(&[], "none"))),
        (409, "DeploymentStackInNonTerminalState")
    );
    assert_eq!(
        (accepted.status, &azure.poll(&accepted).body["status"]),
        (201, &json!("succeeded"))
    );
    assert_eq!(
        refusal(&azure.call("DELETE", &widget("b"))),
        (403, "DenyAssignmentAuthorizationFailed")
    );

    let smaller = stack(&["a"], "denyDelete");
    azure.complete("PUT", id, &smaller);
    assert_eq!(azure.get(id)["properties"]["deletedResources"], json!([{"id": widget("b")}]));
    assert_eq!(azure.names(&format!("{GROUP}/resources")), ["a"]);
    assert_eq!(azure.names(id.trim_end_matches("/s")), ["s"]);
    assert_eq!(
        azure.call("POST", &format!("{id}/exportTemplate")).body["template"],
        smaller["properties"]["template"]
    );
}

#[test]
fn the_query_of_a_deletion_says_what_becomes_of_the_resources() {
    for (query, status) in [("", 200), ("?unmanageAction.Resources=delete", 404)] {
        let (mut azure, id) = (Client::new(json!({})), &at(SUBSCRIPTION));
        let mut body = stack(&["a"], "denyWriteAndDelete");
        (body["location"], body["properties"]["deploymentScope"]) = ("eastus".into(), GROUP.into());
        azure.complete("PUT", id, &body);
        assert_eq!(
            azure.complete("DELETE", &format!("{id}{query}"), &json!(""))["status"],
            "succeeded"
        );
        assert_eq!(
            (azure.call("GET", &widget("a")).status, azure.call("DELETE", id).status),
            (status, 204)
        );
    }
}

#[test]
fn settings_that_are_wrong_are_refused() {
    let mut azure = Client::new(json!({}));
    for (key, value) in [
        ("denySettings", json!(null)),
        ("denySettings", json!({"mode": "deny"})),
        ("actionOnUnmanage", json!({"resourceGroups": "delete"})),
        ("deploymentScope", json!(SUBSCRIPTION)),
    ] {
        let mut body = stack(&[], "none");
        body["properties"][key] = value;
        let reply = azure.send("PUT", &at(GROUP), &body);
        assert!(reply.status == 400 && reply.body.to_string().contains(key), "{reply:?}");
    }
}
