//! What every form of a report tells beside the verdicts: its origin, places, warnings and changes.

use std::process::Command;

use libtest_mimic::Trial;
use serde_json::json;

use crate::common::{Project, WIDGET, coloured, parameters, refusing, succeeds, template, widget};
use crate::formats::commands;
use crate::{FILES, check_order, mixed, run, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        each_file_names_the_commit_and_the_switches,
        each_form_has_all_that_a_result_holds,
        annotations_begin_with_the_failures_of_different_cases,
        a_result_has_the_reports_of_its_case_without_secrets,
        a_case_that_does_not_load_keeps_its_labels,
    ]
}

/// `predicts`, `races`, `refused` and `ruled` fail, and `doubted` passes with a warning.
pub(crate) fn varied() -> Project {
    let (project, mut mocks) = (Project::new(), refusing(&[("open", None, None)]));
    mocks["replies"][0]["body"]["error"]["code"] = "Conflict".into();
    let no_change = json!({WIDGET: {"changeType": "NoChange"}});
    let mut outrun = widget();
    outrun["metadata"] = json!({"_generator": {"name": "bicep", "version": "0.29.47.4906"}});
    let resource =
        |kind: &str, name: &str| json!({"type": kind, "apiVersion": "2023-01-01", "name": name});
    let mut account = resource("Microsoft.Storage/storageAccounts", "store");
    (account["location"], account["kind"]) = ("westeurope".into(), "StorageV2".into());
    account["sku"] = json!({"name": "Standard_LRS"});
    let mut child = resource("Microsoft.Storage/storageAccounts/blobServices/containers", "");
    child["name"] = "[concat('store/default/box', copyIndex())]".into();
    child["copy"] = json!({"name": "boxes", "count": 3});
    let racy = template(json!({"resources": [account, child]}));
    account["name"] = "Not-A-Name".into();
    project
        .case("races", succeeds())
        .json("cases/races/case.json", json!({"version": 2, "title": "Races"}))
        .json("cases/races/template.json", racy)
        .case("ruled", succeeds())
        .json("cases/ruled/case.json", json!({"version": 2, "title": "Ruled"}))
        .json("cases/ruled/template.json", template(json!({"resources": [account]})))
        .case("refused", succeeds())
        .json("cases/refused/mocks.json", mocks)
        .case("predicts", json!({"correct": {"status": "Predicted", "changes": no_change}}))
        .json("cases/predicts/case.json", json!({"title": "Predicts", "operation": "whatIf"}))
        .json(
            "cases/predicts/mocks.json",
            json!({"resources": {WIDGET: {"properties": {"colour": "green"}}}}),
        )
        .case("doubted", succeeds())
        .json("cases/doubted/case.json", json!({"version": 2, "title": "Doubted"}))
        .json("cases/doubted/template.json", outrun)
        .write("cases/doubted/template.bicep", "param size int = 1\n");
    project
}

/// Commits all of `project`, and gives the commit's id.
pub(crate) fn commit(project: &Project) -> String {
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let ended = run(git.args(line.split(' ')).current_dir(project.path("")));
        ended.check(0, &[]).stdout.trim().to_owned()
    };
    ["init", "add cases", "commit --no-gpg-sign -m cases", "rev-parse HEAD"].map(git)[3].clone()
}

fn each_file_names_the_commit_and_the_switches() {
    let project = mixed();
    let first = commit(&project);
    project.run("test --report night");
    assert_eq!(stored(&project, "night")["origins"], json!([{"commit": first}]));

    let second = commit(project.case("fails", succeeds()));
    project.case("fails", coloured("red")).run("test --without old --report today");
    let ended = project.run("report today --baseline night --out out");
    let words = format!("commit {second}, with uncommitted changes; run with --without old");
    check_order(&ended.check(0, &[&words]).stderr, &["the baseline", &first]);
    let origin = json!({"commit": second, "modified": true, "without": ["old"]});
    assert_eq!(stored(&project, "out")["origins"], json!([origin]));
    for file in &FILES[1..] {
        check_order(&project.read(&format!("out/{file}")), &[&words]);
    }
    project.run("report today night --out out").check(1, &[&first, &second]);

    let (copy, named) = (mixed(), "0123456789abcdef0123456789abcdef01234567");
    run(copy.command(&["test", "--report", "out"]).env("GITHUB_SHA", named));
    assert_eq!(stored(&copy, "out")["origins"], json!([{"commit": named}]));
}

fn each_form_has_all_that_a_result_holds() {
    let project = varied();
    let terminal = project.run("test --report out").stdout;
    let warning = &stored(&project, "out")["results"][0]["warnings"][0];
    let code = warning["code"].as_str().unwrap();
    let annotations = commands(&project, "test").join("\n");
    let [junit, summary] = ["out/junit.xml", "out/summary.md"].map(|file| project.read(file));
    for form in [&terminal, &junit, &summary, &annotations] {
        check_order(form, &["what-if predicts", "Modify", "properties.colour", "green", "red"]);
        check_order(form, &["the error is in", "template.json:5", "Conflict"]);
        check_order(
            form,
            &["another order ends differently", "2 more pairs", "NotFound", "dependsOn"],
        );
        check_order(form, &["refused by the rule storage-account-name"]);
        check_order(form, &[code]);
    }
    check_order(&junit, &["doubted::current", "<system-err>", code, "expected.json\" line=\"2\""]);
    check_order(&summary, &["## Failures", "template.json:5", "<pre>", "## Warnings", "doubted"]);
    check_order(
        &annotations,
        &["::error", "title=racy", "::error", "::warning file=cases/doubted/template."],
    );
}

fn annotations_begin_with_the_failures_of_different_cases() {
    let project = Project::new();
    for number in 10..21 {
        project.case(&format!("case-{number}"), coloured("blue"));
    }
    project.case("worse", succeeds()).run("test --report night");
    project.case("worse", coloured("blue")).run("test --report one");
    project.run("test cases/case-10 --lane other --report two");
    let commands = commands(&project, "report absent one two --baseline night --out out");
    let files = commands.iter().filter_map(|line| line.strip_prefix("::error file=cases/"));
    let cases = Vec::from_iter(files.map(|rest| rest.split('/').next().unwrap()));
    assert_eq!(
        [cases[0], cases[1], cases[2], cases[12]],
        ["worse", "case-10", "case-11", "case-10"]
    );
    assert!(commands[13].starts_with("::error title=Incomplete run::"), "{commands:?}");
    assert!(commands[14].starts_with("::notice title=13 tests failed"), "{commands:?}");
}

fn a_result_has_the_reports_of_its_case_without_secrets() {
    let (project, mut template) = (mixed(), widget());
    template["parameters"]["colour"]["type"] = "securestring".into();
    let error = json!({"code": "Denied", "message": "*hunter2*"});
    let known = json!([{"defects": ["old"], "status": "Failed", "error": error}]);
    project
        .json("cases/bug/template.json", template)
        .json("cases/bug/parameters.json", parameters("hunter2"))
        .json("cases/bug/case.json", json!({"title": "A bug", "since": "2020-01"}))
        .json(
            "cases/bug/expected.json",
            json!({"correct": {"status": "Succeeded"}, "known": known}),
        );
    let ended = project.run("test cases/bug --profile 2019-01,2020-02,current --output json");
    let results = &ended.lacks("hunter2").json()["results"];
    for (index, applies) in [false, true, false].into_iter().enumerate() {
        let reported = &results[index]["reported"][0];
        assert_eq!(reported["applies"], applies);
        assert_eq!(reported["outcome"]["error"]["code"], "Denied");
        assert_eq!(results[index]["defects"][0]["until"], "2020-03-01");
    }
}

fn a_case_that_does_not_load_keeps_its_labels() {
    let breakages = [
        ("template.json", "{"),
        ("expected.json", "[]"),
        ("case.json", r#"{"title": "A bug", "tags": ["writes", 1], "typo": 1}"#),
    ];
    for (file, content) in breakages {
        let project = mixed();
        project.write(&format!("cases/bug/{file}"), content);
        let result = &project.run("test cases/bug --output json").json()["results"][0];
        let seen = json!([result["verdict"], result["title"], result["tags"]]);
        assert_eq!(seen, json!(["broken", "A bug", ["writes"]]), "{file}");
    }
}
