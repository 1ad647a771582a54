//! What each command prints, and how it ends.

use serde_json::json;

use crate::common::{
    Project, WIDGET, coloured, known, parameters, refusing, succeeds, template, widget,
};

#[test]
fn deploy_and_validate_end_as_arm_does() {
    let project = Project::new();
    project.json("t.json", widget()).json("m.json", refusing(&[("old", None, Some("2020-03-01"))]));
    let text = "Succeeded\n\nWrites:\n  PUT Example.Things/widgets/w (200)\n\nOutputs:\n  colour: \"red\"\n";
    assert_eq!(project.run("deploy t.json").check(0, &[]).stdout, text);
    project.run("validate t.json").check(0, &["Valid"]).lacks("PUT");

    let failing = "deploy t.json --mocks m.json --profile 2020-02";
    project.run(failing).check(1, &["Failed\n  DeploymentFailed", "https://example.com/old"]);
    let result = project.run(&format!("{failing} --output json")).check(1, &[]).json();
    assert_eq!((&result["status"], &result["fired"]), (&json!("Failed"), &json!(["old"])));
    project.run(&format!("{failing} --without old")).check(0, &["Succeeded"]);
}

#[test]
fn bad_usage_ends_with_2() {
    let project = Project::new();
    project.json("t.json", widget());
    for (line, cause) in [
        ("deploy missing.json", "missing.json: cannot read"),
        ("deploy t.json --profile 2024", "not a profile"),
        ("deploy t.json --scope rg", "not a scope"),
        ("deploy t.json --with graph-limit", "unknown defect"),
        ("deploy t.json -p color=red", "did you mean 'colour'?"),
        ("deploy t.json -p colour", "NAME=VALUE"),
        ("depoly", "deploy"),
    ] {
        assert_eq!(project.run(line).check(2, &[cause]).stdout, "");
    }
}

#[test]
fn an_assignment_has_the_type_that_the_template_declares() {
    let value = "[createArray(parameters('s'), parameters('i'), parameters('b'), parameters('o'))]";
    let declared = json!({"s": {"$ref": "#/definitions/text"}, "i": {"type": "Int"}, "b": {"type": "bool"}, "o": {"type": "object"}});
    let project = Project::new();
    project.json("p.json", json!({"S": {"value": "from the file"}})).json(
        "t.json",
        template(json!({
            "languageVersion": "2.0", "definitions": {"text": {"type": "string"}}, "parameters": declared,
            "resources": {}, "outputs": {"all": {"type": "array", "value": value}},
        })),
    );
    let ended = project.run(r#"deploy t.json --parameters p.json -p s=1 -p i=1 -p b=True -p o={"a":"x=y"} --output json"#);
    assert_eq!(ended.json()["outputs"]["all"]["value"], json!(["1", 1, true, {"a": "x=y"}]));
    project
        .run("deploy t.json -p o={hunter2")
        .check(2, &["give the value as JSON"])
        .lacks("hunter2");
}

#[test]
fn what_if_reads_like_the_azure_cli() {
    let resource = |name, properties| json!({"type": "A.B/c", "apiVersion": "2024-01-01", "name": name, "properties": properties});
    let resources = [
        resource("new", json!({"a": [1]})),
        resource("old", json!({"a": 2, "b": {"c": 1}, "l": [1, 2]})),
    ];
    let existing =
        json!({"A.B/c/old": {"properties": {"a": 1, "l": [1], "z": true}}, "A.B/c/gone": {}});
    let project = Project::new();
    project
        .json("t.json", template(json!({"resources": resources})))
        .json("m.json", json!({"resources": existing}));
    project.run("what-if t.json --mocks m.json --mode complete").check(
        0,
        &[
            "Scope: /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg\n",
            "\n  - A.B/c/gone",
            "\n  + A.B/c/new [2024-01-01]\n",
            "\n      properties.a[0]: 1\n",
            "\n  ~ A.B/c/old [2024-01-01]\n",
            "\n    ~ properties.a: 1 => 2\n",
            "\n    ~ properties.l: [\n      + 1: 2\n      ]\n",
            "\n    - properties.z: true\n",
            "\n    + properties.b:\n        c: 1\n",
            "\nResource changes: 1 to delete, 1 to create, 1 to modify.\n",
        ],
    );
}

#[test]
fn bless_keeps_the_whole_result_and_leaves_the_assertions_alone() {
    let project = Project::new();
    project.case("a", coloured("*"));
    let expected = project.read("cases/a/expected.json");
    project.run("bless").check(0, &[r#"+  "status": "Succeeded""#, "1 snapshot written"]);
    project.run("bless").check(0, &["0 snapshots written, 1 unchanged"]);
    project.run("test").check(0, &["1 passed"]);

    project.json("cases/a/parameters.json", parameters("blue"));
    project
        .run("test")
        .check(1, &["changed: a::current", r#"+      "value": "blue""#, "armrepro bless "]);
    project.run("test --profile ideal").check(0, &["1 passed"]);
    project.run("bless").check(0, &[r#"-      "value": "red""#]);
    project.run("test").check(0, &["1 passed"]);

    project
        .write("cases/a/snapshot.json", "<<<<<<< HEAD")
        .run("bless")
        .check(0, &["1 snapshot written"]);
    assert_eq!(project.read("cases/a/expected.json"), expected);
    assert_eq!(std::fs::read_dir(project.path("cases/a")).unwrap().count(), 5);
    project.write("cases/a/template.json", "{").run("bless").check(1, &["1 failed"]);
    assert!(project.read("cases/a/snapshot.json").contains("blue"));
}

#[test]
fn lint_finds_what_loads_but_is_probably_wrong() {
    let project = Project::new();
    project
        .case("a", known(&["open"], "open"))
        .json("cases/a/mocks.json", refusing(&[("open", None, None)]));
    project.run("lint").check(0, &["0 findings"]);

    let mut idle = refusing(&[("idle", None, None)]);
    idle["replies"] = json!([]);
    let entries = json!([{"status": "Failed"}, {"status": "Rejected", "error": {}}]);
    project
        .case("b", json!({"correct": {"status": "Succeeded", "resources": {WIDGET: {}}}, "known": entries}))
        .json("cases/b/parameter.json", parameters("blue"))
        .json("provider.json", idle);
    project.run("lint cases provider.json").check(
        1,
        &[
            "gives no 'error'",
            "applies under no profile",
            "did you mean 'parameters.json'?",
            "provider.json:3:13: no reply or rule",
            "4 findings",
        ],
    );
}

#[test]
fn defects_and_the_catalogue_give_dates_and_evidence() {
    let project = Project::new();
    project.run("defects").check(
        0,
        &[
            "extension-loop-dependency (fixed 2024-09-18; recorded)",
            "graph-links-limit (open; stated)",
        ],
    );
    project
        .run("defects --profile current")
        .check(0, &["graph-links-limit"])
        .lacks("extension-loop");

    project.case("a", known(&["old"], "old")).json("cases/a/v/expected.json", succeeds());
    project.json("cases/a/mocks.json", refusing(&[("old", None, Some("2020-03-01"))]));
    let row =
        "| [old](https://example.com/old) | Writes are refused. |  | 2020-03-01 | inferred | a |";
    project.run("catalogue").check(0, &["| a | A widget | 2 | old |", row]);
}

#[test]
fn schemas_and_completions_are_printed() {
    let project = Project::new();
    for (file, key) in [("case", "steps"), ("expected", "known"), ("mocks", "replies")] {
        let schema = project.run(&format!("schema {file}")).json();
        assert!(
            schema["properties"][key].is_object() && schema["properties"]["$schema"].is_object()
        );
        assert_eq!(schema["additionalProperties"], false);
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project.run(&format!("completions {shell}")).check(0, &["what-if", "show-secrets"]);
    }
}
