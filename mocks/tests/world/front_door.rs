//! Locks and deny policies, and the language of conditions.

use armrepro_arm::Fault;

use super::*;

const SUBSCRIPTION: &str = "/subscriptions/11111111-1111-1111-1111-111111111111";
const ACCOUNT: &str = "Microsoft.Storage/storageAccounts/logs";
const GROUP: &str = "Microsoft.Network/networkSecurityGroups/web";

fn governance(scope: &str, kind: &str) -> String {
    format!("{scope}/providers/Microsoft.Authorization/{kind}")
}

#[test]
fn a_lock_holds_at_its_scope_and_beneath() {
    let mut azure = Azure::strict(json!({}));
    let (child, lock) =
        (format!("{ACCOUNT}/blobServices/default"), governance(&full(ACCOUNT), "locks/keep"));
    let attempts = |azure: &mut Azure| {
        let keys = azure.refuser(Method::Post, &format!("{ACCOUNT}/listKeys"), "", None);
        let all = [
            azure.tries(&child, json!({})),
            keys,
            azure.tries(&format!("{ACCOUNT}2"), json!({})),
            azure.deletes(ACCOUNT),
            azure.deletes(DEFAULT_SCOPE),
        ];
        all.map(|rule| rule == "scope-locked")
    };
    azure.writes(ACCOUNT, json!({}));
    azure.writes(&lock, json!({"properties": {"level": "ReadOnly"}}));
    assert_eq!(attempts(&mut azure), [true, true, false, true, true]);
    azure.writes(&lock, json!({"properties": {"level": "CanNotDelete"}}));
    assert_eq!(attempts(&mut azure), [false, false, false, true, true]);
    assert_eq!([azure.deletes(&lock), azure.deletes(ACCOUNT)], ["", ""]);
}

/// Mocks with one definition, assigned to the subscription.
fn policy(condition: Json, assignment: Json) -> Json {
    let definition = governance(SUBSCRIPTION, "policyDefinitions/own");
    let mut properties = json!({"policyDefinitionId": definition});
    properties.as_object_mut().unwrap().extend(assignment.as_object().unwrap().clone());
    json!({"resources": {
        &definition: {"properties": {
            "mode": "Indexed",
            "parameters": {"effect": {"defaultValue": "Deny"}, "tag": {"defaultValue": "cost.centre"}},
            "policyRule": {"if": condition, "then": {"effect": "[parameters('effect')]"}},
        }},
        governance(SUBSCRIPTION, "policyAssignments/guard"): {"properties": properties},
    }})
}

fn everything() -> Json {
    json!({"field": "type", "like": "*"})
}

#[test]
fn conditions_are_those_of_azure_policy() {
    let rule = |name, access, port| json!({"name": name, "properties": {"access": access, "destinationPortRange": port}});
    let body = json!({
        "location": "West Europe",
        "tags": {"cost.centre": "AB-12"},
        "properties": {"flushConnection": true, "securityRules": [rule("a", "Allow", "22"), rule("b", "Deny", "80")]},
    });
    let rules = "Microsoft.Network/networkSecurityGroups/securityRules[*]";
    let (access, port) = (format!("{rules}.access"), format!("{rules}.destinationPortRange"));
    let open = |wanted| json!({"allOf": [{"field": access, "equals": "allow"}, {"field": port, "equals": wanted}]});
    for (condition, is_denied) in [
        (json!({"field": "location", "in": ["westeurope"]}), true),
        (json!({"field": "name", "notLike": "w*"}), false),
        (json!({"field": "tags['cost.centre']", "match": "??-##"}), true),
        (json!({"field": "tags.cost.centre", "match": "ab-##"}), false),
        (
            json!({"field": "[concat('tags[', parameters('tag'), ']')]", "matchInsensitively": "ab-##"}),
            true,
        ),
        (json!({"field": "tags", "notContainsKey": "owner"}), true),
        (json!({"field": "tags.owner", "exists": "false"}), true),
        (
            json!({"field": "Microsoft.Network/networkSecurityGroups/flushConnection", "equals": "true"}),
            true,
        ),
        (json!({"field": "Microsoft.Storage/storageAccounts/accessTier", "exists": true}), false),
        (json!({"field": format!("{rules}.description"), "exists": false}), true),
        (json!({"field": access, "equals": "Allow"}), false),
        (json!({"not": {"field": access, "notEquals": "Allow"}}), true),
        (json!({"count": {"field": rules, "where": open("22")}, "greater": 0}), true),
        (json!({"count": {"field": rules, "where": open("80")}, "greater": 0}), false),
        (
            json!({"count": {"field": rules, "where": {"value": format!("[int(current('{port}'))]"), "less": 50}}, "equals": 1}),
            true,
        ),
        (
            json!({"count": {"value": ["x*", "w*"], "name": "p", "where": {"field": "name", "like": "[current('p')]"}}, "equals": 1}),
            true,
        ),
        (json!({"value": format!("[length(field('{rules}'))]"), "greaterOrEquals": 2}), true),
        (json!({"value": "[resourceGroup().name]", "contains": "G"}), true),
        (
            json!({"value": "[ipRangeContains('10.0.0.0/8', '10.1.0.0-10.1.0.9')]", "equals": true}),
            true,
        ),
        (json!({"value": "[addDays(utcNow(), 1)]", "less": "2026-01-03"}), true),
        (
            json!({"anyOf": [{"field": "kind", "equals": "x"}, {"field": "id", "like": "*/web"}]}),
            true,
        ),
    ] {
        let refuser =
            Azure::strict(policy(condition.clone(), json!({}))).tries(GROUP, body.clone());
        assert_eq!(refuser, if is_denied { "policy-deny" } else { "" }, "{condition}");
    }
}

#[test]
fn an_assignment_denies_only_where_it_is_enforced() {
    for assignment in [
        json!({"enforcementMode": "DoNotEnforce"}),
        json!({"notScopes": [DEFAULT_SCOPE]}),
        json!({"parameters": {"effect": {"value": "Audit"}}}),
    ] {
        Azure::strict(policy(everything(), assignment)).writes(GROUP, json!({}));
    }
    let mut azure = Azure::strict(policy(
        everything(),
        json!({"nonComplianceMessages": [{"message": "Ask first."}]}),
    ));
    let refusal = azure.put(GROUP, json!({"location": "westeurope"}));
    assert_refused(
        &refusal,
        403,
        "RequestDisallowedByPolicy",
        "policy. Reasons: 'Ask first.'. See",
    );
    let info = &refusal.body["error"]["additionalInfo"][0]["info"];
    assert_eq!(info["evaluationDetails"]["evaluatedExpressions"][0]["operator"], "Like");
    azure.writes("Microsoft.Resources/resourceGroups/not-indexed", json!({}));
    let exempt = json!({"policyAssignmentId": governance(SUBSCRIPTION, "policyAssignments/guard")});
    let exemption = json!({"properties": exempt});
    assert_eq!(azure.put(&governance(DEFAULT_SCOPE, "policyExemptions/x"), exemption).status, 200);
    azure.writes(GROUP, json!({}));
}

#[test]
fn at_preflight_a_value_that_is_an_expression_passes() {
    let alias = "Microsoft.Storage/storageAccounts/minimumTlsVersion";
    let mut azure =
        Azure::strict(policy(json!({"field": alias, "notEquals": "TLS1_2"}), json!({})));
    let mut answer = |properties: Json| {
        let item = json!({"apiVersion": "2023-05-01", "name": "logs", "location": "westeurope", "properties": properties});
        azure.call(preflight("Microsoft.Storage/storageAccounts", vec![item]))
    };
    assert_eq!(answer(json!({"minimumTlsVersion": "[reference('a').b]"})).status, 200);
    assert_eq!(answer(json!("[reference('a')]")).status, 200);
    let refusal = answer(json!({}));
    assert_refused(&refusal, 400, "InvalidTemplateDeployment", "policy violation");
    let message = refusal.body["error"]["details"][0]["message"].as_str().unwrap();
    assert!(
        message.contains(r#"Policy identifiers: '[{"policyAssignment":{"name":"guard""#),
        "{message}"
    );
}

#[test]
fn an_initiative_of_built_in_definitions_reaches_down_from_a_management_group() {
    let top = "/providers/Microsoft.Management/managementGroups/top";
    let low = "/providers/Microsoft.Management/managementGroups/low";
    let part = |guid: &str, name: &str, value: Json| json!({"policyDefinitionId": governance("", &format!("policyDefinitions/{guid}")), "parameters": {name: {"value": value}}});
    let (regions, set) =
        (json!("[parameters('regions')]"), governance(top, "policySetDefinitions/all"));
    let parts = [
        part("e56962a6-4747-49cd-b67b-bf8b01975c4c", "listOfAllowedLocations", regions.clone()),
        part("e765b5de-1225-4ba3-bd56-1ac6695af988", "listOfAllowedLocations", regions),
        part("871b6d14-10aa-478d-b590-94f262ecfa99", "tagName", json!("team")),
        part("96670d01-0a4d-4649-9c89-2d3abc0a5025", "tagName", json!("team")),
        part(
            "a08ec900-254a-4555-9bf5-e42af04b5c5c",
            "listOfResourceTypesAllowed",
            json!([id::resource_type(&full(GROUP))]),
        ),
        part(
            "6c112d4e-5bc7-47ae-a041-ea2d9dccd749",
            "listOfResourceTypesNotAllowed",
            json!([id::resource_type(&full(ACCOUNT))]),
        ),
    ];
    let mut azure = Azure::strict(json!({"resources": {
        low: {"properties": {"details": {"parent": {"id": top}}}},
        format!("{low}{SUBSCRIPTION}"): {},
        &set: {"properties": {"policyDefinitions": parts}},
        governance(top, "policyAssignments/all"): {"properties": {"policyDefinitionId": set, "parameters": {"regions": {"value": ["eastus"]}}}},
    }}));
    let mut violations = |id: &str, body: Json| {
        azure.put(id, body).body["error"]["additionalInfo"].as_array().map_or(0, Vec::len)
    };
    let (good, bad) =
        (json!({"location": "eastus", "tags": {"team": "a"}}), json!({"location": "westus"}));
    let group = "Microsoft.Resources/resourceGroups/new";
    let counts = [(GROUP, &bad), (GROUP, &good), (ACCOUNT, &good), (group, &bad), (group, &good)];
    assert_eq!(counts.map(|(id, body)| violations(id, body.clone())), [2, 0, 2, 2, 0]);
}

#[test]
fn a_policy_that_cannot_be_evaluated_is_unsupported_by_name() {
    let unknown = json!({"policyDefinitionId": governance("", "policyDefinitions/00000000-0000-0000-0000-00000000000a")});
    for (condition, assignment, cause) in [
        (everything(), unknown, "do not have the rule of /providers/"),
        (everything(), json!({"overrides": [{"kind": "policyEffect"}]}), "`overrides`"),
        (
            json!({"field": "Microsoft.Storage/storageAccounts/enableBlobEncryption", "equals": false}),
            json!({}),
            "alias",
        ),
        (json!({"value": "[claims().a]", "equals": 1}), json!({}), "no function 'claims'"),
        (json!({"source": "action", "like": "*"}), json!({}), "a condition has"),
    ] {
        let mut azure = Azure::strict(policy(condition, assignment));
        let write =
            provider(Phase::Run, Method::Put, ACCOUNT, Some(json!({"location": "westeurope"})));
        let Err(Fault::Unsupported(text)) = azure.cloud.call(azure.now, &write) else {
            panic!("{cause}")
        };
        assert!(text.contains("policy assignment 'guard'") && text.contains(cause), "{text}");
    }
    let elsewhere = json!({"allOf": [{"value": "[claims().a]", "equals": 1}, {"field": "name", "equals": "other"}]});
    Azure::strict(policy(elsewhere, json!({}))).writes(ACCOUNT, json!({}));
}
