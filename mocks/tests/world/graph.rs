//! Graph's types, apart from their links.

use super::*;

#[test]
fn an_upsert_keeps_the_id_and_what_it_leaves_out() {
    let mut azure = Azure::new(json!({}));
    let first = azure.save("groups", team(json!({"description": "kept"}))).body;
    let second = azure.save("groups", json!({"uniqueName": "TEAM", "displayName": "New"})).body;
    assert_eq!(
        [&second["id"], &second["description"], &second["displayName"]],
        [&first["id"], &json!("kept"), &json!("New")]
    );
    assert_eq!(
        keys(&first)[..5],
        ["@odata.context", "id", "deletedDateTime", "classification", "createdDateTime"]
    );
    assert_eq!(azure.cloud.graph().len(), 1);
}

#[test]
fn an_error_looks_as_it_does_in_a_deployment() {
    let mut azure = Azure::new(json!({}));
    azure.wait(61.0);
    let response = azure.read("users", json!({"userPrincipalName": "ada@x"}));
    assert_refused(&response, 404, "NotFound", "Resource 'ada@x' does not exist");
    assert_refused(&response, 404, "NotFound", "are not present. Graph client request id: ");
    assert_refused(&response, 404, "NotFound", ". Graph request timestamp: 2026-01-01T00:01:01Z.");
}

#[test]
fn a_bad_body_passes_the_preview_and_fails_the_write() {
    for (collection, body, words) in [
        ("groups", json!({"displayName": "x"}), "'uniqueName' is required"),
        ("groups", team(json!({"mailEnabled": null})), "'mailEnabled' is required"),
        ("groups", team(json!({"mail": "a@x"})), "'mail' is read-only"),
        ("groups", team(json!({"mailNickname": "a b"})), "'mailNickname'"),
        ("groups", team(json!({"displayName": "x".repeat(257)})), "256 characters"),
        ("groups", team(json!({"isAssignableToRole": true})), "cannot be deployed"),
        ("groups", team(json!({"members": {}})), "must be object ids"),
        (
            "groups",
            team(json!({"members": {"relationships": [], "relationshipSemantics": "x"}})),
            "'append' or 'replace'",
        ),
        ("applications", json!({"uniqueName": "a"}), "'displayName' is required"),
        (
            "applications",
            json!({"uniqueName": "a", "displayName": "A", "appId": "x"}),
            "'appId' is read-only",
        ),
        (
            "servicePrincipals",
            json!({"appId": "a", "passwordCredentials": [{}]}),
            "cannot be deployed",
        ),
        (
            "oauth2PermissionGrants",
            json!({"clientId": "a", "resourceId": "b"}),
            "'consentType' is required",
        ),
        (
            "appRoleAssignedTo",
            json!({"resourceId": "a", "appRoleId": "b"}),
            "'principalId' is required",
        ),
        ("users", json!({"userPrincipalName": "a@x"}), "only be declared as existing"),
    ] {
        let mut azure = Azure::new(json!({}));
        let preview =
            azure.call(extension(Method::Preview, collection, "1.0.0", Json::Null, body.clone()));
        assert_eq!((preview.status, &preview.body), (200, &body));
        assert_refused(&azure.save(collection, body), 400, "BadRequest", words);
        assert!(azure.cloud.graph().is_empty());
    }
}

#[test]
fn a_service_principal_follows_its_application_or_identity() {
    let identity = "Microsoft.ManagedIdentity/userAssignedIdentities/robot";
    let mut azure = Azure::new(json!({"resources": {identity: {}}}));
    let application =
        azure.save("applications", json!({"uniqueName": "api", "displayName": "API"})).body;
    let principal = azure.save("servicePrincipals", json!({"appId": application["appId"]})).body;
    assert_eq!(principal["displayName"], "API");
    assert_ne!(principal["id"], application["id"]);
    let managed = &azure.get(identity).body["properties"];
    assert_eq!(
        azure.read("servicePrincipals", json!({"appId": managed["clientId"]})).body["id"],
        managed["principalId"]
    );
}

#[test]
fn federated_credentials_belong_to_an_application() {
    let mut azure = Azure::new(json!({"graph": {"applications": [{"uniqueName": "api"}]}}));
    let mut save = |name: &str, subject: usize, audiences: usize| {
        let body = json!({"name": name, "issuer": "i", "subject": subject.to_string(), "audiences": vec!["a"; audiences]});
        azure.save("applications/federatedIdentityCredentials", body)
    };
    assert_refused(&save("bare", 0, 1), 404, "NotFound", "'bare'");
    assert_refused(&save("other/c", 0, 1), 404, "NotFound", "'other'");
    assert_refused(&save("api/c", 0, 2), 400, "BadRequest", "exactly one");
    (0..20).for_each(|number| assert_eq!(save(&format!("api/c{number}"), number, 1).status, 200));
    assert_eq!(save("api/c0", 0, 1).status, 200);
    assert_refused(&save("api/c1", 0, 1), 400, "BadRequest", "issuer and subject");
    assert_refused(&save("api/c20", 20, 1), 400, "BadRequest", "20 federated credentials");
}

#[test]
fn a_grant_is_updated_and_a_role_assignment_is_not() {
    let mut azure = Azure::new(json!({}));
    for note in ["first", "second"] {
        azure.save("oauth2PermissionGrants", json!({"clientId": "c", "consentType": "AllPrincipals", "resourceId": "r", "scope": note}));
        azure.save("appRoleAssignedTo", json!({"resourceId": "r", "appRoleId": "a", "principalId": "p", "resourceDisplayName": note}));
    }
    let graph = azure.cloud.graph();
    assert_eq!(graph["oauth2PermissionGrants/c/AllPrincipals/r"]["scope"], "second");
    assert_eq!(graph["appRoleAssignedTo/r/a/p"]["resourceDisplayName"], "first");
}
