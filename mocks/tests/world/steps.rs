//! A step's mocks, laid over a cloud that is in use.

use super::*;

const SITE: &str = "Microsoft.Web/sites/shop";

#[test]
fn drift_changes_and_deletes_resources() {
    let mut azure = Azure::new(json!({}));
    azure.put(SITE, json!({"tags": {"a": "1", "b": "2"}}));
    azure.put("Microsoft.Web/sites/shop/slots/next", json!({}));
    azure.step(json!({"resources": {SITE: {"tags": {"a": null, "c": "3"}}}}));
    let site = azure.get(SITE).body;
    assert_eq!(site["tags"], json!({"b": "2", "c": "3"}));
    assert_eq!(site["properties"]["defaultHostName"], "shop.azurewebsites.net");
    azure.step(json!({"resources": {SITE: null}}));
    assert_eq!(azure.cloud.resources().keys().collect::<Vec<_>>(), [DEFAULT_SCOPE]);
}

#[test]
fn faults_stay_until_a_step_clears_them() {
    for cleared in [json!([]), Json::Null] {
        let mut azure = Azure::new(
            json!({"replies": [{"path": "*", "status": 503}], "writes": {SITE: {"seconds": 9}}}),
        );
        azure.step(json!({"replies": [{"path": SITE, "status": 409, "times": 1}]}));
        assert_eq!([azure.get(SITE).status, azure.get(SITE).status], [409, 503]);
        azure.step(json!({"replies": cleared, "writes": {SITE: null}}));
        let written = azure.put(SITE, json!({}));
        assert_eq!((written.status, written.seconds), (200, 0.0));
    }
}

#[test]
fn drift_changes_and_deletes_graph_objects() {
    let users =
        json!([{"id": "a", "userPrincipalName": "a@x"}, {"id": "b", "userPrincipalName": "b@x"}]);
    let mut azure = Azure::new(json!({"graph": {"users": users}}));
    azure.save("groups", team(json!({"members": {"relationships": ["a"]}})));
    azure.step(json!({"graph": {
        "groups": [{"uniqueName": "team", "members": ["a", "b"]}],
        "users": [{"id": "a", "$absent": true}],
    }}));
    let group = azure.read("groups", json!({"uniqueName": "team"})).body;
    assert_eq!(
        (&group["displayName"], &group["members"]),
        (&json!("Team"), &json!({"relationships": ["b"]}))
    );
    assert_eq!(azure.save("groups", team(json!({"members": ["a"]}))).status, 404);
}
