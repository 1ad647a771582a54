//! Deployment stacks and direct requests, as the steps of a case.

use serde_json::{Value as Json, json};

use crate::common::{Project, template};

const STACK: &str = "Microsoft.Resources/deploymentStacks/s";
const SUBSCRIPTION: &str = "/subscriptions/11111111-1111-1111-1111-111111111111";

fn id(name: &str) -> String {
    format!("Example.Things/widgets/{name}")
}

fn widget(name: &str) -> Json {
    json!({"type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": name})
}

/// A project whose case has `settings`, and the templates `a.json`, `b.json` and `ab.json` of those widgets.
fn project(mut settings: Json) -> Project {
    let project = Project::new();
    (settings["version"], settings["title"]) = (json!(2), json!("A stack"));
    project.json("cases/c/case.json", settings);
    for names in ["a", "b", "ab"] {
        let resources: Json = names.chars().map(|name| widget(&name.to_string())).collect();
        project.json(&format!("cases/c/{names}.json"), template(json!({"resources": resources})));
    }
    project
}

#[track_caller]
fn check(project: &Project, correct: Json) {
    project
        .json("cases/c/expected.json", json!({"correct": correct}))
        .run("test")
        .check(0, &["1 passed"]);
}

fn listed(names: &[&str]) -> Json {
    names.iter().map(|name| json!({"id": format!("*/{name}")})).collect()
}

fn refusing(method: &str, path: &str, status: u16) -> Json {
    json!({"replies": [{"method": method, "path": path, "status": status, "body": {"error": {"code": "No", "message": "No."}}}]})
}

#[test]
fn what_leaves_the_template_is_detached_or_deleted() {
    for (action, list, is_gone) in [
        (json!({}), "detachedResources", false),
        (json!({"resources": "Delete"}), "deletedResources", true),
    ] {
        let steps = json!([{"template": "ab.json"}, {"template": "a.json", "stack": {"actionOnUnmanage": action}}]);
        let stack = json!({"properties": {"resources": listed(&["a"]), list: listed(&["b"]), "provisioningState": "succeeded"}});
        check(
            &project(json!({"stack": {"name": "s"}, "steps": steps})),
            json!({"status": "Succeeded", "resources": {id("a"): {}, id("b"): {"$absent": is_gone}, STACK: stack}}),
        );
    }
}

#[test]
fn a_failed_deployment_lets_nothing_go() {
    let stack = json!({"name": "s", "actionOnUnmanage": "deleteAll"});
    let project =
        project(json!({"stack": stack, "steps": [{"template": "a.json"}, {"template": "b.json"}]}));
    project.json("cases/c/mocks.json", refusing("PUT", "*/b", 400));
    let error = json!({"code": "DeploymentStackDeploymentFailed", "details": [{"code": "DeploymentFailed"}]});
    let stack = json!({"properties": {"resources": listed(&["a"]), "provisioningState": "failed"}});
    check(
        &project,
        json!({"status": "Failed", "error": error, "resources": {id("a"): {}, STACK: stack}}),
    );
}

#[test]
fn deletion_takes_users_and_children_first_and_groups_last() {
    let steps = json!([{"template": "all.json"}, {"operation": "deleteStack"}]);
    let stack = json!({"name": "s", "actionOnUnmanage": "deleteAll"});
    let project = project(json!({"scope": SUBSCRIPTION, "stack": stack, "steps": steps}));
    let mut user = widget("b");
    user["properties"] =
        json!({"uses": format!("{SUBSCRIPTION}/resourceGroups/g/providers/{}", id("a"))});
    let child = json!({"type": "Example.Things/widgets/parts", "apiVersion": "2024-01-01", "name": "b/c", "dependsOn": ["b"]});
    let group = json!({"type": "Microsoft.Resources/resourceGroups", "apiVersion": "2021-04-01", "name": "g", "location": "westeurope"});
    let module = json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "m", "resourceGroup": "g", "dependsOn": ["g"],
        "properties": {
            "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"},
            "template": template(json!({"resources": [widget("a"), user, child]})),
        },
    });
    project.json("cases/c/all.json", template(json!({"resources": [group, module]})));
    let gone = json!({"$absent": true});
    check(
        &project,
        json!({"status": "Succeeded", "resources": {"*/resourceGroups/g*": gone, STACK: gone}}),
    );
    project.run("bless").check(0, &[]);
    let snapshot: Json = serde_json::from_str(&project.read("cases/c/snapshot.json")).unwrap();
    let name = |call: &Json| call["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    assert_eq!(
        Vec::from_iter(snapshot["calls"].as_array().unwrap().iter().map(name)),
        ["c", "b", "a", "g"]
    );
}

#[test]
fn what_cannot_be_deleted_stays_in_the_stack_unless_it_may_be_detached() {
    let with = |support: &str| {
        let action = json!({"resources": "delete", "resourcesWithoutDeleteSupport": support});
        let steps = json!([{"template": "ab.json"}, {"operation": "deleteStack"}]);
        let project =
            project(json!({"stack": {"name": "s", "actionOnUnmanage": action}, "steps": steps}));
        project.json("cases/c/mocks.json", refusing("DELETE", "*/a", 405));
        project
    };
    let stack =
        json!({"properties": {"resources": listed(&["a"]), "failedResources": listed(&["a"])}});
    let error = json!({"code": "DeploymentStackDeleteResourcesFailed"});
    check(
        &with("fail"),
        json!({"status": "Failed", "error": error, "resources": {STACK: stack, id("b"): {"$absent": true}}}),
    );
    check(
        &with("detach"),
        json!({"status": "Succeeded", "resources": {STACK: {"$absent": true}, id("a"): {}}}),
    );
}

#[test]
fn deny_settings_hold_against_all_but_the_stack_and_what_it_excludes() {
    let (delete, write) = (
        json!({"method": "DELETE", "path": id("a")}),
        json!({"method": "PUT", "path": id("a"), "body": {}}),
    );
    let child = json!({"method": "PUT", "path": id("a/parts/p"), "body": {}});
    let all = "denyWriteAndDelete";
    for (settings, request, is_denied) in [
        (json!({"mode": "denyDelete"}), &delete, true),
        (json!({"mode": "denyDelete"}), &write, false),
        (json!({"mode": all}), &write, true),
        (json!({"mode": all}), &child, false),
        (json!({"mode": all, "applyToChildScopes": true}), &child, true),
        (json!({"mode": all, "excludedActions": ["example.things/*/write"]}), &write, false),
        (
            json!({"mode": all, "excludedPrincipals": ["33333333-3333-3333-3333-333333333333"]}),
            &delete,
            false,
        ),
        (
            json!({"mode": all}),
            &json!({"method": "DELETE", "path": "Microsoft.Resources/resourceGroups/rg"}),
            false,
        ),
    ] {
        let stack = json!({"name": "s", "actionOnUnmanage": "deleteAll", "denySettings": settings});
        let steps = json!([{"template": "ab.json"}, {"template": "a.json"}, {"request": request}]);
        let denied =
            json!({"status": "Failed", "error": {"code": "DenyAssignmentAuthorizationFailed"}});
        let project = project(json!({"stack": stack, "steps": steps}));
        check(&project, if is_denied { denied } else { json!({"status": "Succeeded"}) });
    }
}

#[test]
fn complete_mode_leaves_a_stack_alone() {
    let steps =
        json!([{"template": "a.json"}, {"template": "a.json", "stack": null, "mode": "Complete"}]);
    let project = project(json!({"stack": {"name": "s"}, "steps": steps}));
    check(
        &project,
        json!({"status": "Succeeded", "resources": {STACK: {}}, "noCalls": [{"method": "DELETE"}]}),
    );
}

#[test]
fn keys_that_do_not_fit_are_refused_with_their_place() {
    for (settings, complaint) in [
        (json!({"operation": "deleteStack"}), "deleteStack needs a 'stack'"),
        (json!({"stack": {}}), "missing field `name`"),
        (
            json!({"stack": {"name": "s", "denySettings": {"mode": "deny"}}}),
            "denySettings.mode: unknown variant",
        ),
        (
            json!({"stack": {"name": "s", "actionOnUnmanage": {"resourceGroups": "delete"}}}),
            "only together with",
        ),
        (json!({"stack": {"name": "s"}, "mode": "Complete"}), "no complete mode"),
        (
            json!({"steps": [{"request": {"method": "DELETE", "path": "x"}}]}),
            "'x' is not the id of a resource",
        ),
    ] {
        let project = project(settings);
        project.json("cases/c/expected.json", json!({"correct": {"status": "Succeeded"}}));
        project.run("test").check(1, &["broken", "case.json:", complaint]);
    }
}
