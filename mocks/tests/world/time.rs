//! Durations, long-running operations, throttling and replication.

use super::*;

const THING: &str = "Test.Kit/things/one";

fn timed(write: Json) -> (Azure, Response) {
    let mut azure = Azure::new(json!({"writes": {THING: write}}));
    let first = azure.put(THING, json!({}));
    (azure, first)
}

fn address(response: &Response, header: &str) -> String {
    let url =
        response.header(header).unwrap().strip_prefix("https://management.azure.com").unwrap();
    url.split('?').next().unwrap().into()
}

fn state(response: &Response) -> &Json {
    &response.body["properties"]["provisioningState"]
}

#[test]
fn a_slow_write_takes_effect_when_it_ends() {
    let (mut azure, first) = timed(json!({"seconds": 20}));
    assert_eq!((first.status, first.seconds), (200, 20.0));
    assert!(azure.cloud.resources().contains_key(&full(THING)));
    azure.wait(19.0);
    assert_eq!(azure.get(THING).status, 404);
    azure.wait(1.0);
    assert_eq!(azure.get(THING).body, first.body);
}

#[test]
fn an_operation_by_provisioning_state() {
    let (mut azure, first) =
        timed(json!({"seconds": 30, "poll": "provisioningState", "retryAfter": 5}));
    assert_eq!((first.status, first.header("retry-after")), (201, Some("5")));
    assert_eq!(state(&azure.get(THING)), "Creating");
    azure.wait(30.0);
    assert_eq!(state(&azure.get(THING)), "Succeeded");
    assert_eq!(state(&azure.put(THING, json!({}))), "Updating");
}

#[test]
fn an_async_operation_that_fails_once() {
    let (mut azure, first) = timed(
        json!({"seconds": 30, "poll": "asyncOperation", "times": 1, "error": {"code": "Full"}}),
    );
    let operation = address(&first, "Azure-AsyncOperation");
    assert_eq!(azure.get(&operation).body, json!({"status": "InProgress"}));
    azure.wait(30.0);
    assert_eq!(azure.get(&operation).body, json!({"status": "Failed", "error": {"code": "Full"}}));
    assert_eq!(state(&azure.get(THING)), "Failed");
    assert_eq!(state(&azure.put(THING, json!({}))), "Succeeded");
}

#[test]
fn an_operation_by_location_ends_as_a_plain_write_would() {
    for (error, end, afterwards) in [(Json::Null, 200, 200), (json!({"code": "Full"}), 400, 404)] {
        let (mut azure, first) = timed(json!({"seconds": 30, "poll": "location", "error": error}));
        let location = address(&first, "Location");
        assert_eq!(
            [first.status, azure.get(&location).status, azure.get(THING).status],
            [202, 202, 404]
        );
        azure.wait(30.0);
        assert_eq!([azure.get(&location).status, azure.get(THING).status], [end, afterwards]);
    }
}

#[test]
fn throttling_lasts_from_its_first_answer() {
    let reply = json!({"path": "*", "status": 429, "lasts": 60, "headers": {"Retry-After": 10}});
    let mut azure = Azure::new(json!({"replies": [reply]}));
    azure.wait(100.0);
    assert_eq!(azure.get(THING).header("Retry-After"), Some("10"));
    azure.wait(59.0);
    assert_eq!(azure.get(THING).status, 429);
    azure.wait(1.0);
    assert_eq!(azure.get(THING).status, 404);
}

#[test]
fn new_principals_are_unknown_until_they_have_replicated() {
    let identity = "Microsoft.ManagedIdentity/userAssignedIdentities/app";
    let mut azure = Azure::new(json!({"replicationDelay": 60}));
    let managed = azure.put(identity, json!({})).body["properties"]["principalId"].clone();
    let group = azure.save("groups", team(json!({}))).body["id"].clone();
    let assign = |azure: &mut Azure, id: &Json, kind: &str| {
        let body = json!({"properties": {"principalId": id, "principalType": kind}});
        azure.put("Microsoft.Authorization/roleAssignments/r", body)
    };
    let role = json!({"resourceId": "api", "appRoleId": "role", "principalId": managed});
    let members = team(json!({"members": {"relationships": [managed]}}));

    assert_refused(
        &assign(&mut azure, &group, "Group"),
        400,
        "PrincipalNotFound",
        "replication delay",
    );
    assert_eq!(assign(&mut azure, &managed, "ServicePrincipal").status, 200);
    assert_eq!(assign(&mut azure, &json!("stranger"), "User").status, 200);
    assert_refused(
        &azure.save("appRoleAssignedTo", role.clone()),
        400,
        "BadRequest",
        "Not a valid reference update.",
    );
    assert_eq!(azure.read("groups", json!({"uniqueName": "team"})).status, 404);
    assert_eq!(azure.save("groups", members.clone()).status, 404);

    azure.wait(60.0);
    azure.put(identity, json!({}));
    assert_eq!(assign(&mut azure, &group, "Group").status, 200);
    assert_eq!(azure.save("appRoleAssignedTo", role).body["principalType"], "ServicePrincipal");
    assert_eq!(azure.save("groups", members).status, 200);
}
