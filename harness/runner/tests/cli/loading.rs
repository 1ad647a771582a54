//! Variants, what they inherit, and cases that cannot be loaded.

use serde_json::json;

use crate::common::{Project, WIDGET, coloured, parameters, refusing, succeeds, widget};

#[test]
fn a_variant_takes_what_it_lacks_from_above() {
    let project = Project::new();
    project
        .case("a", coloured("blue"))
        .json("cases/a/parameters.json", parameters("blue"))
        .json("cases/a/green.json", parameters("green"))
        .json("cases/a/group/same/expected.json", coloured("blue"))
        .json("cases/a/own-parameters/parameters.json", parameters("pink"))
        .json("cases/a/own-parameters/expected.json", coloured("pink"))
        .json("cases/a/own-template/template.json", widget())
        .json("cases/a/own-template/expected.json", coloured("red"))
        .json("cases/a/step/case.json", json!({"steps": [{"parameters": "green.json"}]}))
        .json("cases/a/step/expected.json", coloured("green"));
    project.run("test").check(0, &["5 passed"]);
    assert_eq!(project.verdicts("cases/a/group/same"), ["a/group/same::current passed"]);
    assert_eq!(project.verdicts("cases/a cases/a/step").len(), 5);
}

#[test]
fn settings_and_mocks_are_merged_over_the_parent() {
    let project = Project::new();
    let reply = |status| json!({"replies": [{"method": "PUT", "path": "*/w", "status": status}]});
    let mut mocks = reply(400);
    mocks["resources"] = json!({"A.B/c/kept": {"tags": {"a": "1"}}, "A.B/c/gone": {}});
    let resources =
        json!({"A.B/c/kept": {"tags": {"a": "1", "b": "2"}}, "A.B/c/gone": {"$absent": true}});
    let mut over = reply(200);
    over["resources"] = json!({"a.b/C/kept": {"tags": {"b": "2"}}, "A.B/c/gone": null});
    project
        .case("a", succeeds())
        .json("cases/a/case.json", json!({"title": "T", "skip": "Not yet", "tags": ["x", "y"]}))
        .json("cases/a/mocks.json", mocks)
        .json("cases/a/v/case.json", json!({"skip": null, "tags": ["z"]}))
        .json("cases/a/v/mocks.json", over)
        .json(
            "cases/a/v/expected.json",
            json!({"correct": {"status": "Succeeded", "resources": resources}}),
        );
    assert_eq!(project.verdicts(""), ["a::current skipped", "a/v::current passed"]);
    let result = &project.run("test cases/a/v --output json").json()["results"][0];
    assert_eq!((&result["title"], &result["tags"]), (&json!("T"), &json!(["z"])));
}

#[test]
fn an_error_in_merged_files_names_the_file_that_has_it() {
    let good = r#"{"path": "*/x", "status": 200}"#;
    let project = Project::new();
    project
        .case("a", succeeds())
        .write(
            "cases/a/mocks.json",
            format!("{{\"replies\": [\n{good},\n{{\"path\": \"*\", \"staus\": 1}}]}}"),
        )
        .write("cases/a/v/mocks.json", format!("{{\"replies\": [{good}, {good}, {good}]}}"))
        .json("cases/a/v/expected.json", succeeds());
    let at_parent = "cases/a/mocks.json:3:24: unknown key 'staus'; did you mean 'status'?";
    project.run("test cases/a/v").check(1, &[at_parent]);
    project.write("cases/a/v/case.json", "{\n\n\"mode\": \"complete\"}");
    let at_child = "cases/a/v/case.json:3:9: unknown value 'complete'; did you mean 'Complete'?";
    project.run("test cases/a/v").check(1, &[at_child]);
}

#[test]
fn use_is_relative_to_the_file_that_says_it() {
    let project = Project::new();
    let refused =
        json!({"correct": {"status": "Failed", "resources": {WIDGET: {"$absent": true}}}});
    project
        .case("group/a", refused.clone())
        .json("cases/shared.json", refusing(&[("open", None, None)]))
        .json("cases/group/a/mocks.json", json!({"use": ["../../shared.json"]}))
        .json("cases/group/a/v/mocks.json", json!({"resources": {}}))
        .json("cases/group/a/v/expected.json", refused);
    assert_eq!(project.verdicts("cases/group/a/v"), ["group/a/v::current passed"]);
    project.json("cases/shared.json", json!({"use": ["group/a/mocks.json"]}));
    project.run("test").check(1, &["in a circle", "2 broken"]);
}

#[test]
fn a_case_that_cannot_be_loaded_says_why_and_fails_alone() {
    let outcome = |rest: &str| format!(r#"{{"correct": {{"status": "Succeeded", {rest}}}}}"#);
    let mistakes = [
        ("case.json", "{}".into(), "1:1: a case needs a 'title'"),
        ("case.json", "[]".into(), "1:1: expected an object"),
        ("case.json", r#"{"titel": "T"}"#.into(), "did you mean 'title'?"),
        ("case.json", r#"{"title": "T", "title": "U"}"#.into(), "'title' stands twice"),
        (
            "case.json",
            r#"{"title": "T", "tags": "x"}"#.into(),
            "'tags' must be an array, not a string",
        ),
        ("case.json", r#"{"title": "T", "version": 3}"#.into(), "reads versions 1 and 2, not 3"),
        ("case.json", r#"{"title": "T", "since": "2024-13"}"#.into(), "not a date"),
        ("case.json", r#"{"title": "T", "scope": "rg"}"#.into(), "not a scope"),
        ("case.json", r#"{"title": "T", "steps": [{"wait": -1}]}"#.into(), "cannot be negative"),
        (
            "case.json",
            r#"{"title": "T", "steps": [{"mocks": "x.json"}]}"#.into(),
            "no file 'x.json'",
        ),
        ("template.json", "{\n\"a\": 1\n\"b\": 2}".into(), "3:1: expected ',' or '}'"),
        ("mocks.json", r#"{"use": ["Microsoft.Grahp"]}"#.into(), "did you mean 'Microsoft.Graph'?"),
        ("expected.json", r#"{"correct": {}}"#.into(), "the key 'status' is missing"),
        ("expected.json", outcome(r#""step": 2"#), "there is no step 2"),
        ("expected.json", outcome(r#""defects": ["x"]"#), "belongs in a 'known' entry"),
        (
            "expected.json",
            outcome(r#""error": {"details": [{"mesage": ""}]}"#),
            "did you mean 'message'?",
        ),
        ("expected.json", outcome(r#""noCalls": [{"method": "get"}]"#), "did you mean 'GET'?"),
        (
            "expected.json",
            crate::common::known(&["graph-link-limit"], "").to_string(),
            "'graph-links-limit'?",
        ),
        ("snapshot.json", "<<<<<<< HEAD".into(), "1:1: "),
        ("Mocks.json", "{}".into(), "name this file mocks.json"),
    ];
    for (file, content, cause) in mistakes {
        let project = Project::new();
        project
            .case("bad", succeeds())
            .case("good", succeeds())
            .write(&format!("cases/bad/{file}"), content);
        project.run("test").check(1, &[&format!("cases/bad/{file}:"), cause, "1 passed, 1 broken"]);
    }
}

#[test]
fn no_folder_is_passed_over_in_silence() {
    let project = Project::new();
    project
        .case("a", succeeds())
        .json("cases/a/forgotten/parameters.json", parameters("blue"))
        .write("cases/a/uncompiled/template.bicep", "")
        .json("cases/a/uncompiled/below/expected.json", succeeds())
        .json("cases/b/case.json", json!({"title": "No outcome"}))
        .json("cases/c/template.json", widget())
        .json("cases/c/expected.json", succeeds())
        .json("cases/shared/mocks.json", json!({}));
    let broken = ["a/forgotten", "a/uncompiled", "a/uncompiled/below", "b", "c"];
    assert_eq!(project.verdicts("")[1..], broken.map(|name| format!("{name}::current broken")));
}

#[test]
fn no_case_is_bad_usage() {
    let project = Project::new();
    project.run("test").check(2, &["cases: cannot read: no such file or folder"]);
    project.write("cases/README.md", "").run("test").check(2, &["no case found"]);
    project.case("a", succeeds()).run("test --filter zzz").check(2, &["no case found"]);
}

#[test]
fn a_suite_may_have_any_name() {
    let project = Project::new();
    project.case("group/a", json!({"correct": {"status": "Failed"}}));
    std::fs::rename(project.path("cases"), project.path("bugs")).unwrap();
    project.run("test bugs").check(1, &["armrepro test bugs --filter group/a:: --profile current"]);
    assert_eq!(project.verdicts("bugs/group/a"), ["a::current regressed"]);
}
