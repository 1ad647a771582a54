//! `diff` shows what a change to the source does to what is deployed.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::common::{Project, parameters, widget};

/// The widget, and a gadget with this name that copies the widget's colour.
fn with_gadget(name: &str) -> Json {
    let mut template = widget();
    let colour = "[reference(resourceId('Example.Things/widgets', 'w')).colour]";
    template["resources"].as_array_mut().unwrap().push(json!({
        "type": "Example.Things/gadgets", "apiVersion": "2024-01-01", "name": name, "properties": {"copied": colour},
    }));
    template
}

#[test]
fn reads_are_resolved_and_equal_results_show_nothing() {
    let project = Project::new();
    let mut new = with_gadget("g");
    new["parameters"]["colour"]["defaultValue"] = "blue".into();
    new["parameters"]["extra"] = json!({"type": "int", "defaultValue": 1});
    project.json("old.json", with_gadget("g")).json("new.json", new);
    project
        .run("diff old.json new.json")
        .check(1, &["~ properties.copied: \"red\" => \"blue\"", "2 to modify", "~ colour:"]);
    project.run("diff old.json new.json -p colour=pink extra=2").check(0, &["No difference."]);
    let result = project.run("diff old.json new.json -o json").json();
    assert_eq!(
        (&result["changes"][0]["changeType"], &result["outputs"][0]["after"]),
        (&json!("Modify"), &json!("blue"))
    );
}

#[test]
fn a_failure_is_never_no_difference() {
    let project = Project::new();
    let mut broken = widget();
    broken["outputs"]["colour"]["value"] = "[variables('none')]".into();
    project
        .json("t.json", broken)
        .run("diff t.json t.json")
        .check(1, &["The new deployment ends as"]);
}

#[test]
fn a_changed_secret_shows_as_a_change_and_stays_masked() {
    let project = Project::new();
    for (name, secret) in [("old.json", "hunter2"), ("new.json", "hunter3")] {
        let mut template = widget();
        template["parameters"]["colour"] = json!({"type": "securestring", "defaultValue": secret});
        project.json(name, template);
    }
    for form in ["text", "json", "markdown"] {
        project
            .run(&format!("diff old.json new.json -o {form}"))
            .check(1, &["properties.colour", "***"])
            .lacks("hunter");
    }
}

#[test]
fn markdown_fits_a_pull_request_and_holds_no_markup() {
    let project = Project::new();
    let mut many = with_gadget("[concat('<b>', string(copyIndex()))]");
    many["resources"][1]["copy"] = json!({"name": "all", "count": 700});
    many["resources"][1]["properties"]["text"] = "```".repeat(20).into();
    project.json("old.json", widget()).json("new.json", many);
    let ended = project.run("diff old.json new.json -o markdown");
    ended.check(
        1,
        &[
            "700 to create",
            "gadgets/\\<b\\>0",
            &format!("\n{}diff\n", "`".repeat(61)),
            "more do not fit",
        ],
    );
    assert!(ended.stdout.len() < 65_536);
}

#[test]
fn the_base_is_a_commit_with_its_own_parameters() {
    let project = Project::new();
    let git = |line: &str| {
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
            "-c",
            "commit.gpgsign=false",
        ]);
        assert!(
            command.args(line.split(' ')).current_dir(project.path("")).status().unwrap().success()
        );
    };
    project.json("infra/t.json", with_gadget("g")).json("infra/p.json", parameters("blue"));
    ["init --quiet", "add .", "commit --quiet --no-verify -m first"].into_iter().for_each(git);
    let line = "diff infra/t.json --base HEAD -p infra/p.json";
    project.run(line).check(0, &["No difference."]);
    project.json("infra/t.json", with_gadget("h")).json("infra/p.json", parameters("green"));
    project.run(line).check(
        1,
        &["- Example.Things/gadgets/g", "+ Example.Things/gadgets/h", "\"blue\" => \"green\""],
    );
    git("diff --cached --quiet");
    project.json("new.json", widget()).run("diff new.json --base HEAD").check(1, &["1 to create"]);
    project.run("diff new.json --base nowhere").check(2, &["no commit 'nowhere'"]);
}
