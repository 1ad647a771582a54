//! The stand-ins and the Graph fields that come with the catalogue, and that version 1 cases never see.

use super::*;

fn both() -> [Azure; 2] {
    [true, false].map(|catalogue| Azure::ideal(json!({"catalogue": catalogue, "rules": false})))
}

fn azure() -> Azure {
    Azure::ideal(json!({"rules": false}))
}

#[test]
fn an_app_lies_under_its_environments_domain() {
    let (mut azure, environment) = (azure(), "Microsoft.App/managedEnvironments/env");
    let domain = azure.put(environment, json!({})).body["properties"]["defaultDomain"].take();
    let domain = domain.as_str().unwrap();
    for (key, external, infix) in
        [("environmentId", true, ""), ("managedEnvironmentId", false, "internal.")]
    {
        let body = json!({"properties": {key: full(environment), "configuration": {"ingress": {"external": external}}}});
        let app = azure.put("Microsoft.App/containerApps/web", body).body["properties"].take();
        assert_eq!(app["configuration"]["ingress"]["fqdn"], format!("web.{infix}{domain}"));
        assert!(
            app["latestRevisionFqdn"].as_str().unwrap().ends_with(&format!(".{infix}{domain}"))
        );
    }
    let worker = azure.put("Microsoft.App/containerApps/worker", json!({})).body;
    assert!(worker["properties"]["configuration"].get("ingress").is_none());
}

#[test]
fn a_declared_app_finds_an_environment_that_is_declared_after_it() {
    let (app, environment) =
        ("Microsoft.App/containerApps/web", "Microsoft.App/managedEnvironments/env");
    let properties = json!({"environmentId": full(environment), "configuration": {"ingress": {"external": true}}});
    let mut azure = Azure::ideal(json!({"resources": {
        app: {"properties": properties},
        environment: {"properties": {"defaultDomain": "example.com"}},
    }}));
    assert_eq!(
        azure.get(app).body["properties"]["configuration"]["ingress"]["fqdn"],
        "web.example.com"
    );
}

#[test]
fn a_cognitive_endpoint_follows_the_subdomain_and_the_kind() {
    let endpoint = |azure: &mut Azure, kind: &str, subdomain: Json| {
        let body = json!({"kind": kind, "properties": {"customSubDomainName": subdomain}});
        azure.put("Microsoft.CognitiveServices/accounts/ai", body).body["properties"]["endpoint"]
            .take()
    };
    let [mut new, mut old] = both();
    assert_eq!(
        endpoint(&mut new, "Face", "own".into()),
        "https://own.cognitiveservices.azure.com/"
    );
    assert_eq!(endpoint(&mut new, "OpenAI", "own".into()), "https://own.openai.azure.com/");
    assert_eq!(
        endpoint(&mut new, "Face", Json::Null),
        "https://westeurope.api.cognitive.microsoft.com/"
    );
    assert_eq!(endpoint(&mut old, "Face", "own".into()), "https://ai.cognitiveservices.azure.com/");
}

#[test]
fn a_secret_has_a_new_version_when_its_value_changes() {
    let distinct = both().map(|mut azure| {
        azure.put("Microsoft.KeyVault/vaults/vault", json!({}));
        let mut versions = Vec::from(["one", "one", "One"].map(|value| {
            let secret = azure.put(
                "Microsoft.KeyVault/vaults/vault/secrets/s",
                json!({"properties": {"value": value}}),
            );
            secret.body["properties"]["secretUriWithVersion"].clone()
        }));
        versions.dedup();
        versions.len()
    });
    assert_eq!(distinct, [2, 1]);
}

#[test]
fn a_sites_settings_are_listed_wherever_they_were_written() {
    let (mut azure, settings) = (azure(), "Microsoft.Web/sites/shop/config/appsettings");
    let inline =
        json!({"properties": {"siteConfig": {"appSettings": [{"name": "A", "value": "1"}]}}});
    azure.put("Microsoft.Web/sites/shop", inline);
    assert_eq!(azure.post(&format!("{settings}/list")).body["properties"], json!({"A": "1"}));
    azure.put(settings, json!({"properties": {"B": "2"}}));
    assert_eq!(azure.post(&format!("{settings}/list")).body["properties"], json!({"B": "2"}));
    let login = azure.post("Microsoft.Web/sites/shop/config/publishingcredentials/list").body;
    assert_eq!(login["properties"]["publishingUserName"], "$shop");
}

#[test]
fn fills_go_beneath_a_write_and_the_catalogue_keeps_out_of_what_a_stand_in_decides() {
    let body = json!({"kind": "FileStorage", "sku": {"name": "Premium_LRS"}, "properties": {"networkAcls": {"DefaultAction": "Deny"}}});
    let account = azure().put("Microsoft.Storage/storageAccounts/files", body).body;
    let properties = &account["properties"];
    assert_eq!(properties["networkAcls"]["DefaultAction"], "Deny");
    assert!(properties["networkAcls"].get("defaultAction").is_none());
    assert_eq!(properties["networkAcls"]["bypass"], "AzureServices");
    assert_eq!(account["sku"]["tier"], "Premium");
    assert_eq!(keys(&properties["primaryEndpoints"]), ["file"]);
    assert!(
        properties.get("secondaryEndpoints").is_none()
            && properties.get("blobRestoreStatus").is_none()
    );
}

#[test]
fn a_malformed_match_or_pairs_is_refused() {
    for (value, cause) in [
        (json!({"$match": 1}), "'$match' needs the path of a field"),
        (json!({"$match": "a..b"}), "is not a path"),
        (json!({"$pairs": "a", "b": 1}), "'$pairs' must be the only key"),
    ] {
        let error =
            serde_json::from_value::<Mocks>(json!({"types": {"A.B/c": {"fills": {"a": value}}}}));
        assert!(error.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn each_user_has_a_grant_of_their_own() {
    let counts = both().map(|mut azure| {
        for user in ["one", "two", "one"] {
            let grant = json!({"clientId": "c", "consentType": "Principal", "resourceId": "r", "principalId": user});
            assert_eq!(azure.save("oauth2PermissionGrants", grant).status, 200);
        }
        azure.cloud.graph().len()
    });
    assert_eq!(counts, [2, 1]);
}

#[test]
fn a_service_principal_shows_what_its_application_offers_now() {
    let mut azure = azure();
    let mut application =
        json!({"uniqueName": "a", "displayName": "A", "appRoles": [{"id": "old"}]});
    let key = json!({"appId": azure.save("applications", application.clone()).body["appId"]});
    azure.save("servicePrincipals", key.clone());
    application["appRoles"] = json!([{"id": "new"}]);
    application["identifierUris"] = json!(["api://a"]);
    application["api"] = json!({"oauth2PermissionScopes": [{"id": "1", "value": "read"}]});
    azure.save("applications", application);
    let principal = azure.read("servicePrincipals", key.clone()).body;
    assert_eq!(principal["appRoles"], json!([{"id": "new"}]));
    assert_eq!(principal["oauth2PermissionScopes"][0]["value"], "read");
    assert_eq!(principal["servicePrincipalNames"], json!(["api://a", key["appId"]]));
}

#[test]
fn members_of_version_1_1_have_their_names() {
    let mut azure = Azure::ideal(json!({"graph": {
        "users": [{"id": "u", "userPrincipalName": "ada@example.com"}],
        "groups": [{"id": "g", "uniqueName": "ops"}],
        "servicePrincipals": [{"id": "s", "appId": "app"}],
    }}));
    let group =
        team(json!({"members": {"relationships": [{"id": "u"}, {"id": "g"}, {"id": "s"}]}}));
    let written =
        azure.call(extension(Method::Put, "groups", "1.1.0-preview", Json::Null, group)).body;
    let members = written["members"]["relationships"].as_array().unwrap();
    let facts = members
        .iter()
        .zip(["userPrincipalName", "uniqueName", "appId"])
        .map(|(it, name)| json!([it["type"], it[name]]));
    assert_eq!(
        facts.collect::<Json>(),
        json!([["user", "ada@example.com"], ["group", "ops"], ["servicePrincipal", "app"]])
    );
}
