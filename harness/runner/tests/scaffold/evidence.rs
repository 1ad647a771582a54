//! What Azure's tools printed for the reporter.

use serde_json::{Value as Json, json};

use crate::inputs::{fenced, of_resources, outputs, resource, template, till};
use crate::workspace::{Workspace, assert_holds, triage};

crate::tests![
    resources_become_mocks,
    resources_are_found_in_the_issue,
    operations_give_the_error,
    other_files_are_refused,
];

const THEIRS: &str = "5f0c8a3e-1d27-4b96-a0c4-7e2b9d6f3a18";

fn reader() -> String {
    let read = "[reference(resourceId('Example.Shop/safes', 'safe'), '2024-01-01').colour]";
    template(json!({"outputs": outputs(&[("string", read)])}))
}

fn shown_safe() -> Json {
    let id =
        format!("/subscriptions/{THEIRS}/resourceGroups/shop/providers/Example.Shop/safes/safe");
    json!({"id": id, "name": "safe", "location": "westeurope", "properties": {"colour": "green", "password": "hunter2"}})
}

#[track_caller]
fn assert_has_the_safe(workspace: &Workspace) {
    let mocks = workspace.text("a/mocks.json");
    assert!(!mocks.contains(THEIRS) && !mocks.contains("hunter2"), "{mocks}");
    assert_eq!(
        workspace.json("a/mocks.json")["resources"]["Example.Shop/safes/safe"]["properties"]["colour"],
        "green"
    );
}

fn resources_become_mocks() {
    let exported =
        of_resources(&[resource("Example.Shop/safes", "safe", shown_safe()["properties"].clone())]);
    for evidence in [shown_safe().to_string(), json!([shown_safe()]).to_string(), exported] {
        let workspace =
            Workspace::new(&[("t.json", &reader()), ("e.json", &format!("\u{feff}{evidence}"))]);
        assert_eq!(workspace.new_case("--template t.json --evidence e.json")["finding"], "none");
        assert_has_the_safe(&workspace);
    }
}

fn resources_are_found_in_the_issue() {
    assert_has_the_safe(&triage(&fenced(&[&reader(), &shown_safe().to_string()])).0);
}

fn operations_give_the_error() {
    let message =
        json!({"status": "Failed", "error": {"code": "Jammed", "message": "The till is stuck."}});
    let operations = json!([
        {"operationId": "1", "properties": {"provisioningState": "Succeeded", "statusMessage": null}},
        {"operationId": "2", "properties": {"provisioningState": "Failed", "statusMessage": message}},
    ]);
    let workspace = Workspace::new(&[
        ("t.json", &of_resources(&[till()])),
        ("e.json", &operations.to_string()),
    ]);
    let found = workspace.new_case("--template t.json --evidence e.json");
    assert_eq!([&found["finding"], &found["reported"]["code"]], ["unexplained", "Jammed"]);
}

fn other_files_are_refused() {
    let workspace =
        Workspace::new(&[("t.json", &reader()), ("a.txt", "hello"), ("b.json", "{\n\"id\": ")]);
    assert_holds(
        &workspace.run("new a --template t.json --evidence a.txt", 2),
        &["a.txt", "az resource show"],
    );
    assert_holds(&workspace.run("new a --template t.json --evidence b.json", 2), &["b.json:2"]);
    assert!(!workspace.path("a").exists());
}
