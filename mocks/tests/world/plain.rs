//! With no stand-in, the cloud is the one that the recordings were made against.

use super::*;

const THING: &str = "Test.Kit/things/one";

#[test]
fn a_write_stores_its_body_after_the_fields_of_its_id() {
    let mut azure = Azure::plain(json!({}));
    let written = azure
        .put(THING, json!({"location": "x", "name": "ignored", "properties": null, "tags": {}}));
    assert_eq!(keys(&written.body), ["id", "name", "type", "location", "properties", "tags"]);
    assert_eq!(written.body["name"], "one");
    assert_eq!(written.body["type"], "Test.Kit/things");
    assert_eq!(written.body["properties"], json!({"provisioningState": "Succeeded"}));
    assert_eq!(azure.get(&full(THING).to_uppercase()), written);
    assert_eq!(azure.cloud.resources()[&full(THING)], written.body);
}

#[test]
fn what_is_unknown_is_not_found() {
    let mut azure = Azure::plain(json!({}));
    let words = "The Resource 'Test.Kit/things/one' under resource group 'rg' was not found.";
    assert_refused(&azure.get(THING), 404, "ResourceNotFound", words);
    assert_refused(&azure.post("Test.Kit/things/one/listKeys"), 404, "ResourceNotFound", words);
    let deployment = azure.get("Microsoft.Resources/deployments/old");
    assert_refused(&deployment, 404, "DeploymentNotFound", "Deployment 'old' could not be found.");
}

#[test]
fn a_deletion_says_whether_there_was_anything() {
    let mut azure = Azure::plain(json!({"resources": {THING: {}}}));
    let statuses =
        [(); 2].map(|()| azure.call(provider(Phase::Run, Method::Delete, THING, None)).status);
    assert_eq!(statuses, [200, 204]);
}

#[test]
fn computed_fields_merge_into_writes_only() {
    let mut azure = Azure::plain(json!({
        "resources": {THING: {}},
        "computed": {
            "*/things/*": {"properties": {"list": [{"b": 2}, null, 3], "kept": null, "new": null, "who": "any"}},
            THING: {"properties": {"who": "${name}"}},
        },
    }));
    assert_eq!(keys(&azure.get(THING).body["properties"]), ["provisioningState"]);
    let written = azure.put(THING, json!({"properties": {"list": [{"a": 1}, 2], "kept": true}}));
    assert_eq!(
        written.body["properties"],
        json!({
            "list": [{"a": 1, "b": 2}, 2, 3], "kept": true, "provisioningState": "Succeeded",
            "new": null, "who": "${name}",
        })
    );
}

#[test]
fn the_first_matching_action_answers() {
    let actions = json!({"*/LISTKEYS": {"key": 1}, "Test.Kit/things/one/listKeys": {"key": 2}});
    let mut azure = Azure::plain(json!({"resources": {THING: {}}, "actions": actions}));
    assert_eq!(azure.post("Test.Kit/things/one/listKeys").body, json!({"key": 1}));
    assert_eq!(azure.post("Test.Kit/things/one/listOther").body, json!({}));
}

#[test]
fn replies_match_by_method_body_phase_and_count() {
    let mut azure = Azure::plain(json!({"replies": [
        {"path": THING, "method": "PUT", "bodyContains": "\"a\":1", "times": 1, "status": 409},
        {"path": THING, "phase": "preflight", "status": 403},
    ]}));
    assert_eq!(azure.put(THING, json!({"a": 1})), Response::new(409, json!({})));
    assert_eq!(azure.get(THING).status, 404);
    assert_eq!(azure.put(THING, json!({"a": 1})).status, 200);
    assert_eq!(azure.call(provider(Phase::Preflight, Method::Get, THING, None)).status, 403);
}

#[test]
fn among_many_replies_the_first_that_fits_answers() {
    let texts = (0..40).map(|it| json!({"path": "*", "bodyContains": format!("<{it}>"), "times": 1, "status": 400 + it}));
    let rest = [
        json!({"path": "*", "method": "DELETE", "status": 500}),
        json!({"path": THING, "phase": "run", "times": 2, "status": 501}),
        json!({"path": "*", "bodyContains": "", "status": 502}),
    ];
    let mut azure = Azure::plain(json!({"replies": Json::from_iter(texts.chain(rest))}));
    let statuses = [(); 5].map(|()| azure.put(THING, json!({"a": "<31> <7>"})).status);
    assert_eq!(statuses, [407, 431, 501, 501, 502]);
    assert_eq!(azure.get(THING).status, 404);
}

#[test]
fn a_reply_with_a_defect_holds_and_fires_only_with_it() {
    let mocks = json!({"defects": {"flaky": {"summary": "s"}}, "replies": [{"path": "*", "status": 500, "defect": "flaky"}]});
    assert_eq!(Azure::new(mocks.clone()).get(THING).fired, ["flaky"]);
    assert_eq!(Azure::ideal(mocks).get(THING).status, 404);
}

#[test]
fn records_are_never_scripted() {
    let mut azure = Azure::plain(json!({
        "resources": {THING: {}, "Test.Kit/things/one/parts/a": {}, "Microsoft.Resources/deployments/old": {}},
        "providers": {"Test.Kit": [{"resourceType": "things"}]},
        "replies": [{"path": "*", "status": 500}],
    }));
    assert_eq!(azure.get(DEFAULT_SCOPE).body["location"], "westeurope");
    assert_eq!(azure.look_up("/tenants").body["value"][0]["displayName"], "Example tenant");
    assert_eq!(azure.look_up("/subscriptions/s").body["subscriptionId"], "s");
    assert_eq!(
        azure.look_up("/providers/Microsoft.Management/managementGroups/Top").body["name"],
        "Top"
    );
    assert_eq!(azure.look_up("Microsoft.Resources/resourceGroups/other").status, 404);
    assert_eq!(
        azure.look_up("/subscriptions/s/providers/test.kit").body["resourceTypes"][0]["resourceType"],
        "things"
    );
    assert_eq!(azure.look_up("/providers/Other").body["resourceTypes"], json!([]));
    let listed = azure.look_up(&format!("{DEFAULT_SCOPE}/resources")).body;
    assert_eq!(
        listed["value"].as_array().unwrap().iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["one"]
    );
    assert_eq!(azure.look_up("Microsoft.Resources/deployments/old").body["name"], "old");
    let record = json!({
        "id": full("Microsoft.Resources/deployments/old"), "envelope": {"location": "new"}, "request": {},
        "correlation_id": "", "started": 0, "providers": [], "dependencies": [], "operations": [],
    });
    azure.call(Request::Record(serde_json::from_value(record).unwrap()));
    let filed = azure.get("Microsoft.Resources/deployments/OLD").body;
    assert_eq!(
        (&filed["location"], &filed["properties"]["provisioningState"]),
        (&json!("new"), &json!("Running"))
    );
}

#[test]
fn secrets_and_links_come_from_the_file() {
    let mut azure = Azure::plain(json!({
        "secrets": {"Microsoft.KeyVault/vaults/safe/secrets/db": "hush"},
        "links": {"https://example.com/a b.json": {"resources": []}},
    }));
    assert_eq!(azure.secret("Microsoft.KeyVault/vaults/safe", "db").body, "hush");
    assert_refused(
        &azure.secret("Microsoft.KeyVault/vaults/none", "db"),
        404,
        "SecretNotFound",
        "Secret not found: db",
    );
    let mut link = |uri: &str| azure.call(Request::Link { uri: uri.into() }).status;
    assert_eq!(
        [link("https://example.com/a%20b.json"), link("https://example.com/b.json")],
        [200, 404]
    );
}

#[test]
fn the_plain_extension_merges_whatever_it_is_sent() {
    let mut azure = Azure::plain(json!({"computed": {"Microsoft.Graph/groups/*": {"mail": "m"}}}));
    assert_refused(
        &azure.read("groups", json!({"uniqueName": "Team"})),
        404,
        "NotFound",
        "Resource 'Team' does not exist",
    );
    azure.save("groups", json!({"uniqueName": "Team", "members": ["nobody"]}));
    let saved = azure.save("groups", json!({"uniqueName": "Team", "extra": 1}));
    assert_eq!(saved.object_path.as_deref(), Some("Microsoft.Graph/groups/Team"));
    assert_eq!(keys(&saved.body), ["id", "uniqueName", "members", "mail", "extra"]);
    assert_eq!(saved.body["id"], "f3955989-006f-3f11-ebe4-3a085bdbf7cd");
    assert_eq!(azure.read("groups", json!({"uniqueName": "team"})).status, 404);
    assert_eq!(azure.cloud.graph()["groups/Team"], saved.body);
}

#[test]
fn only_the_error_of_a_reply_reaches_an_extension() {
    let mut azure = Azure::plain(json!({"replies": [
        {"path": "Microsoft.Graph/groups/a", "status": 403, "body": {"error": {"code": "Forbidden", "message": "No."}}},
        {"path": "Microsoft.Graph/groups/b", "status": 200, "body": {"id": "ignored"}},
    ]}));
    assert_refused(&azure.save("groups", json!({"uniqueName": "a"})), 403, "Forbidden", "No.");
    assert_eq!(azure.save("groups", json!({"uniqueName": "b"})).body["uniqueName"], "b");
}
