//! Nothing is read outside the suite, no secret is shown, and users' text stays text.

use std::process::Stdio;

use serde_json::json;

use crate::common::{Project, coloured, parameters, succeeds, template, widget};

#[test]
fn a_case_reads_no_file_outside_its_suite() {
    let project = Project::new();
    project.json("outside.json", json!({}));
    for (name, file, content) in [
        ("absolute", "mocks.json", json!({"use": [project.path("outside.json")]})),
        (
            "step",
            "case.json",
            json!({"title": "T", "steps": [{"parameters": "../../outside.json"}]}),
        ),
        ("use", "mocks.json", json!({"use": ["../../outside.json"]})),
    ] {
        project.case(name, succeeds()).json(&format!("cases/{name}/{file}"), content);
        project
            .run(&format!("test cases/{name}"))
            .check(1, &["leads outside the suite", "1 broken"]);
    }
}

#[cfg(unix)]
#[test]
fn links_stay_inside_the_suite_and_their_loops_end() {
    let project = Project::new();
    let link = |to: &str, at: &str| std::os::unix::fs::symlink(to, project.path(at)).unwrap();
    project
        .json("outside/parameters.json", parameters("private"))
        .json("cases/blue.json", parameters("blue"));
    project.case("circle", succeeds()).case("inside", coloured("blue")).case("leaking", succeeds());
    link("mocks.json", "cases/circle/mocks.json");
    link("../outside", "cases/folder");
    link("../blue.json", "cases/inside/parameters.json");
    link("..", "cases/inside/loop");
    link("../../outside/parameters.json", "cases/leaking/parameters.json");
    let expected = [
        "circle::current broken",
        "folder::current broken",
        "inside::current passed",
        "leaking::current broken",
    ];
    assert_eq!(project.verdicts(""), expected);

    link("../../outside/parameters.json", "cases/inside/snapshot.json");
    project.run("bless cases/inside").check(0, &["1 snapshot written"]).lacks("private");
    assert!(project.read("outside/parameters.json").contains("private"));
}

#[test]
fn secrets_are_masked_everywhere_but_matched_in_clear() {
    const SECRET: &str = "hunter\"2\\";
    let mut secure = widget();
    secure["parameters"]["colour"] = json!({"type": "securestring"});
    secure["outputs"]["text"] = json!({"type": "string", "value": "[string(createArray(concat('a=', parameters('colour'))))]"});
    let echo = json!({"error": {"code": "Bad", "message": format!("No such colour: {SECRET}.")}});
    let project = Project::new();
    project
        .case("a", coloured(SECRET))
        .json("cases/a/template.json", secure)
        .json("cases/a/parameters.json", parameters(SECRET))
        .json(
            "cases/a/diff/expected.json",
            json!({"correct": {"status": "Succeeded", "outputs": {"text": "other"}}}),
        )
        .json(
            "cases/a/error/mocks.json",
            json!({"replies": [{"method": "PUT", "path": "*/w", "status": 400, "body": echo}]}),
        )
        .json("cases/a/error/expected.json", coloured(SECRET));
    assert_eq!(project.verdicts("")[0], "a::current passed");

    let deploy = "deploy cases/a/template.json --parameters cases/a/parameters.json";
    let failing = format!("{deploy} --mocks cases/a/error/mocks.json");
    for (line, status) in [("test", 1), (deploy, 0), (&failing, 1)] {
        for output in ["text", "json"] {
            project
                .run(&format!("{line} --output {output}"))
                .check(status, &["***"])
                .lacks("hunter");
            project
                .run(&format!("{line} --output {output} --show-secrets"))
                .check(status, &["hunter"]);
        }
    }
    project.run(&deploy.replace("deploy", "what-if")).lacks("hunter");
    project.run("bless").check(0, &["***"]).lacks("hunter");
    assert!(!project.read("cases/a/snapshot.json").contains("hunter"));
    project.run("test --filter a::").check(0, &["1 passed"]);
}

#[test]
fn the_answers_of_list_calls_are_masked() {
    let value = "[concat('key=', listKeys(resourceId('A.B/c', 'd'), '2024-01-01').key)]";
    let mocks =
        json!({"resources": {"A.B/c/d": {}}, "actions": {"A.B/c/d/listKeys": {"key": "hunter2"}}});
    let project = Project::new();
    project.json("t.json", template(json!({"outputs": {"o": {"type": "string", "value": value}}})));
    project
        .json("m.json", mocks)
        .run("deploy t.json --mocks m.json --output json")
        .check(0, &["key=***"])
        .lacks("hunter");
}

#[test]
fn users_text_cannot_steer_a_terminal_or_a_workflow() {
    const HOSTILE: &str = "::error::\u{1b}[2J\u{9b}0m\r\n::error::##[group]| <b>";
    let project = Project::new();
    project
        .case("a", coloured("other"))
        .json("cases/a/case.json", json!({"title": HOSTILE, "issue": "javascript:alert(1)"}))
        .json("cases/a/parameters.json", parameters(HOSTILE));
    for line in [
        "test",
        "test --output json",
        "catalogue",
        "what-if cases/a/template.json --parameters cases/a/parameters.json",
    ] {
        let ended = project.run(line);
        assert!(ended.stdout.contains("[2J"), "{ended:?}");
        ended.lacks("\u{1b}").lacks("\u{9b}").lacks("\r");
        assert!(!ended.stdout.lines().any(|line| line.trim_start().starts_with("::")), "{ended:?}");
    }
    project.run("test").lacks("##[");
    project.run("catalogue").check(0, &[r"\| \<b\>"]).lacks("javascript");
    assert_eq!(project.run("test --output json").json()["results"][0]["title"], HOSTILE);
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::new();
    let output =
        project.command(&["defects"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

#[test]
fn a_full_disk_is_an_error() {
    let (mut full, mut stderr) = (&mut [0; 10][..], Vec::new());
    assert_eq!(armrepro::run(["defects"], &mut full, &mut stderr), 2);
    assert!(String::from_utf8(stderr).unwrap().starts_with("error: cannot write the output: "));
}
