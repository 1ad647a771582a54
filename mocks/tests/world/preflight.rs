//! Preflight rules, and the providers' defects that are made of them.

use armrepro_arm::Blame;

use super::*;

const TEXT: &str = "[if(true(), reference('a'), null())]";

fn rule(path: &str, expect: &str) -> Azure {
    let error = json!({"code": "Bad", "message": "${name}: ${value}"});
    Azure::plain(
        json!({"preflight": [{"type": "test.kit/THINGS", "path": path, "expect": expect, "error": error}]}),
    )
}

#[test]
fn a_rule_refuses_only_a_present_value_of_another_kind() {
    for (expect, properties, status) in [
        ("object", json!({"a": {}}), 200),
        ("object", json!({"a": null}), 200),
        ("object", json!({}), 200),
        ("object", json!(TEXT), 200),
        ("object", json!({"A": []}), 400),
        ("array", json!({"a": []}), 200),
        ("array", json!({"a": TEXT}), 400),
        ("literal", json!({"a": "[open"}), 200),
        ("literal", json!({"a": TEXT}), 400),
    ] {
        let response =
            rule("properties.a", expect).preflight("Test.Kit/things", properties.clone());
        assert_eq!(response.status, status, "{expect} {properties}");
    }
}

#[test]
fn a_refusal_points_at_the_value() {
    let items =
        vec![json!({"name": "a"}), json!({"name": "b", "List": [{"env": []}, {"env": TEXT}]})];
    let response = rule("list[*].env", "array").call(preflight("Test.Kit/things", items));
    assert_refused(&response, 400, "Bad", &format!("b: {TEXT}"));
    assert_eq!(
        response.blame,
        Some(Blame { item: 1, path: armrepro_arm::JsonPath::of(["List"]).child(1).child("env") })
    );
}

#[test]
fn a_reply_overrides_the_rules() {
    let path = "/providers/Microsoft.App/containerApps/preflight";
    let mut azure = Azure::new(
        json!({"replies": [{"method": "POST", "path": path, "bodyContains": "\"template\":\"[", "status": 200}]}),
    );
    assert_eq!(
        azure.preflight("Microsoft.App/containerApps", json!({"template": TEXT})).status,
        200
    );
    assert_eq!(
        azure.preflight("Microsoft.App/containerApps", json!({"configuration": TEXT})).status,
        400
    );
}

#[test]
fn each_provider_defect_refuses_its_shapes_while_it_holds() {
    let app = "app-preflight-rejects-expressions";
    for (defect, resource_type, properties) in [
        (
            app,
            "App/managedEnvironments",
            json!({"appLogsConfiguration": {"logAnalyticsConfiguration": TEXT}}),
        ),
        (app, "App/managedEnvironments", json!({"appLogsConfiguration": TEXT})),
        (
            app,
            "App/managedEnvironments",
            json!({"customDomainConfiguration": {"certificateKeyVaultProperties": TEXT}}),
        ),
        (app, "App/managedEnvironments", json!({"appInsightsConfiguration": TEXT})),
        (app, "App/managedEnvironments", json!(TEXT)),
        (
            app,
            "App/managedEnvironments/certificates",
            json!({"certificateKeyVaultProperties": TEXT}),
        ),
        (app, "App/containerApps", json!({"configuration": {"secrets": TEXT}})),
        (app, "App/containerApps", json!({"configuration": {"registries": TEXT}})),
        (app, "App/containerApps", json!({"template": {"containers": [{}, {"env": TEXT}]}})),
        (app, "App/containerApps", json!({"template": {"containers": [TEXT]}})),
        ("app-job-preflight-checks-environment-id", "App/jobs", json!({"environmentId": TEXT})),
        (
            "cognitive-preflight-rejects-expressions",
            "CognitiveServices/accounts",
            json!({"encryption": TEXT}),
        ),
        ("load-test-preflight-crashes", "LoadTestService/loadTests", json!({"encryption": TEXT})),
        ("web-preflight-needs-properties", "Web/sites", json!(TEXT)),
    ] {
        let resource_type = format!("Microsoft.{resource_type}");
        let response = Azure::new(json!({})).preflight(&resource_type, properties.clone());
        assert_eq!(
            (response.status, response.fired),
            (400, vec![defect.to_owned()]),
            "{properties}"
        );
        assert_eq!(
            Azure::ideal(json!({"catalogue": false})).preflight(&resource_type, properties),
            Response::new(200, json!({}))
        );
    }
}

#[test]
fn expression_leaves_pass() {
    let logs = json!({"appLogsConfiguration": {"logAnalyticsConfiguration": {"customerId": TEXT}}});
    assert_eq!(
        Azure::new(json!({})).preflight("Microsoft.App/managedEnvironments", logs).status,
        200
    );
}

#[test]
fn a_site_needs_properties_only_when_new_and_recent() {
    let mut azure = Azure::new(json!({"resources": {"Microsoft.Web/sites/old": {}}}));
    let mut status = |name: &str, version: &str| {
        azure
            .call(preflight(
                "Microsoft.Web/sites",
                vec![json!({"name": name, "apiVersion": version})],
            ))
            .status
    };
    assert_eq!(
        [status("new", "2025-03-01"), status("old", "2025-03-01"), status("new", "2023-12-01")],
        [400, 200, 200]
    );
}

#[test]
fn a_defect_does_not_fire_for_what_is_refused_anyway() {
    let rule = json!({"type": "Microsoft.Web/sites", "path": "properties", "expect": "literal", "error": {"code": "Own"}});
    let response =
        Azure::new(json!({"preflight": [rule]})).preflight("Microsoft.Web/sites", json!(TEXT));
    assert_eq!((response.body, response.fired.len()), (json!({"error": {"code": "Own"}}), 0));
}
