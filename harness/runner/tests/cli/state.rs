//! `--state` carries the cloud from one command to the next.

use serde_json::json;

use crate::common::{Project, WIDGET, template, widget};

#[test]
fn a_later_command_sees_what_an_earlier_one_deployed() {
    let project = Project::new();
    let read = "[reference(resourceId('Example.Things/widgets', 'w'), '2024-01-01').colour]";
    let earlier = "[reference(resourceId('Microsoft.Resources/deployments', 'first'), '2022-09-01').outputs.colour.value]";
    let outputs =
        json!({"a": {"type": "string", "value": read}, "b": {"type": "string", "value": earlier}});
    project.json("t.json", widget()).json("read.json", template(json!({"outputs": outputs})));
    project.run("what-if t.json --state s.json").check(0, &["1 to create"]);
    assert!(!project.path("s.json").exists());
    project.run("deploy t.json -n first -p colour=blue --state s.json").check(0, &[]);
    project.run("deploy read.json --state s.json").check(0, &["a: \"blue\"", "b: \"blue\""]);
    project.run("what-if t.json --state s.json").check(0, &["\"blue\" => \"red\""]);
    project.run("what-if t.json -p colour=blue --mocks s.json").check(0, &["1 no change"]);
}

#[test]
fn what_was_deleted_stays_deleted_and_other_sections_stay() {
    let project = Project::new();
    project.json("empty.json", template(json!({}))).json("t.json", widget());
    project.json("m.json", json!({"resources": {WIDGET: {}}}));
    project.write("s.json", "{\n  // Slow.\n  \"writes\": {\"*\": {\"seconds\": 5}}\n}\n");
    let options = "--mocks m.json --state s.json";
    project.run(&format!("deploy empty.json --mode Complete {options}")).check(0, &["DELETE"]);
    project.run(&format!("what-if t.json {options}")).check(0, &["1 to create"]);
    assert!(project.read("s.json").contains("  // Slow.\n  \"writes\": {\"*\": {\"seconds\": 5}}"));
}

#[test]
fn a_secret_stays_secret() {
    let project = Project::new();
    let mut secret = widget();
    secret["parameters"]["colour"] = json!({"type": "securestring"});
    secret["outputs"] = json!({});
    project.json("secret.json", secret).json("t.json", widget());
    project.run("deploy secret.json -p colour=hunter2 --state s.json").check(0, &[]);
    project.json("empty.json", template(json!({})));
    project.run("deploy empty.json --state s.json -o json").check(0, &["***"]).lacks("hunter2");
    project.run("what-if t.json --state s.json").check(0, &["\"***\" => "]).lacks("hunter2");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(project.path("s.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_file_of_another_kind_is_never_replaced() {
    let project = Project::new();
    let before = project.json("t.json", widget()).read("t.json");
    project.run("deploy t.json --state t.json").check(2, &["t.json:", "unknown key"]);
    assert_eq!(project.read("t.json"), before);
    project.run("deploy t.json --state no/s.json").check(2, &["no such folder"]);
}
