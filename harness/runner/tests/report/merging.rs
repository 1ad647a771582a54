//! `armrepro report`: shards, gaps and the baseline.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use libtest_mimic::Trial;
use serde_json::json;

use crate::common::{Project, coloured, known, parameters, refusing, succeeds};
use crate::{check_order, columns, mixed, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        shards_merge_into_one_report,
        a_shard_that_is_missing_or_cut_short_is_never_green,
        a_run_that_did_not_end_leaves_no_old_results,
        of_two_verdicts_on_one_test_the_worse_counts,
        a_baseline_leads_with_what_changed,
        the_first_night_has_no_baseline,
        the_tests_of_a_lost_folder_are_missing_and_not_removed,
        a_broken_case_is_one_change,
        another_outcome_says_what_differs,
    ]
}

/// The folders `one` and `two`, both green.
fn two_shards() -> Project {
    let project = mixed();
    project.run("test cases/passes --report one").check(0, &[]);
    project.run("test cases/bug --report two").check(0, &[]);
    project
}

fn shards_merge_into_one_report() {
    let project = two_shards();
    project.run("report one two one --out all").check(0, &["no failure in 4 tests"]);
    let expected = ["bug 2020-02-01", "bug current", "bug ideal", "passes current"];
    assert_eq!(columns(&stored(&project, "all")["results"], &["case", "profile"]), expected);
}

fn a_shard_that_is_missing_or_cut_short_is_never_green() {
    let project = two_shards();
    let (text, mut fewer) = (project.read("two/results.json"), stored(&project, "two"));
    fewer["results"].as_array_mut().unwrap().pop();
    project
        .write("cut/results.json", &text[..text.len() / 2])
        .json("fewer/results.json", fewer)
        .json("newer/results.json", json!({"version": 2}));
    let causes = [
        ("absent", "no such file"),
        ("cut", "no whole report"),
        ("fewer", "3 tests were planned, but 2 are listed"),
        ("newer", "reads version 1, not 2"),
    ];
    for (folder, cause) in causes {
        let ended = project.run(&format!("report one {folder} --out all"));
        check_order(&ended.check(1, &["incomplete"]).stderr, &[folder, cause]);
        assert_eq!(stored(&project, "all")["ok"], false);
        for file in ["summary.md", "junit.xml", "index.html"] {
            assert!(project.read(&format!("all/{file}")).contains(cause), "{file}");
        }
        assert!(project.read("all/junit.xml").contains("<error "));
        project.run("report all two --out again").check(1, &["incomplete"]);
    }
    project.run("report absent --out all").check(2, &["absent"]);
}

fn a_run_that_did_not_end_leaves_no_old_results() {
    let project = two_shards();
    // The run gets stuck before its end, because nobody reads all that it prints.
    project.case("bug", coloured(&"long ".repeat(100_000)));
    let mut command = project.command(&["test", "cases/bug", "--report", "two"]);
    let mut stuck = command.stdout(Stdio::piped()).spawn().unwrap();
    stuck.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    stuck.kill().and_then(|()| stuck.wait()).unwrap();
    let ended = project.run("report one two --out all");
    check_order(&ended.check(1, &[]).stderr, &["two: the run was cut short"]);
    assert_eq!(stored(&project, "all")["summary"], json!({"passed": 1}));
}

fn of_two_verdicts_on_one_test_the_worse_counts() {
    let project = two_shards();
    project.case("passes", coloured("blue")).run("test cases/passes --report two");
    for order in ["one two", "two one"] {
        let ended = project.run(&format!("report {order} --out all"));
        check_order(&ended.check(1, &["1 test failed"]).stderr, &["passes::current has another"]);
    }
}

fn a_baseline_leads_with_what_changed() {
    let project = mixed();
    project.case("gone", succeeds()).case("worse", coloured("blue")).run("test --report night");
    project.run("report night --baseline night --out same").check(1, &["nothing changed"]);

    fs::remove_dir_all(project.path("cases/gone")).unwrap();
    project
        .case("fails", succeeds())
        .case("later", succeeds())
        .case("new", succeeds())
        .case("passes", coloured("blue"))
        .json("cases/worse/parameters.json", parameters("green"));
    project.run("test --report today");
    project.run("report today --baseline night --out night").check(1, &["6 changes"]);
    let changes = &stored(&project, "night")["baseline"]["changes"];
    let expected = [
        "failing passes passed regressed",
        "fixed fails regressed passed",
        "verdict later skipped passed",
        "outcome worse regressed regressed",
        "removed gone passed -",
        "added new - passed",
    ];
    assert_eq!(columns(changes, &["kind", "case", "before", "after"]), expected);
    let summary = project.read("night/summary.md");
    check_order(&summary, &["## What changed", "| now failing | passes |", "## Failures"]);
}

fn the_first_night_has_no_baseline() {
    let project = two_shards();
    let ended = project.run("report one --baseline night --out all");
    check_order(&ended.check(0, &[]).stderr, &["there is no baseline", "night"]);
    assert_eq!(stored(&project, "all")["baseline"]["found"], false);
    check_order(&project.read("all/summary.md"), &["there is no baseline"]);
}

fn the_tests_of_a_lost_folder_are_missing_and_not_removed() {
    let project = two_shards();
    project.run("test cases/passes --lane latest --report lane");
    project.run("report one two lane --out night");
    let compared = |folders: &str, status| {
        project.run(&format!("report {folders} --baseline night --out all")).check(status, &[]);
        let report = stored(&project, "all");
        let changes = columns(&report["baseline"]["changes"], &["kind", "lane", "case"]);
        (columns(&report["missing"], &["lane", "case"]).join(", "), changes.join(", "))
    };
    let removed = ["removed committed bug"; 3].join(", ");
    assert_eq!(compared("one two absent", 1), ("latest passes".into(), "".into()));
    check_order(&project.read("all/summary.md"), &["| latest | 1 test missing |"]);
    assert_eq!(compared("one absent lane", 1), (["committed bug"; 3].join(", "), "".into()));
    assert_eq!(compared("one absent", 1), ("latest passes".into(), removed));
    assert_eq!(compared("one two", 0), ("".into(), "removed latest passes".into()));
    assert_eq!(compared("absent", 2).1, "");
}

fn a_broken_case_is_one_change() {
    let project = two_shards();
    project.write("cases/bug/case.json", "{").run("test cases/bug --report today");
    project.run("report today --baseline two --out all").check(1, &["1 change"]);
    let report = stored(&project, "all");
    assert_eq!(columns(&report["baseline"]["changes"], &["kind", "after"]), ["failing broken"]);
    assert_eq!(columns(&report["results"], &["title"]), ["A bug"]);
}

fn another_outcome_says_what_differs() {
    let (project, mut mocks) = (Project::new(), refusing(&[("open", None, None)]));
    project.case("bug", known(&["open"], "*")).json("cases/bug/mocks.json", mocks.clone());
    project.case("fails", coloured("blue")).run("test --report night");
    project.json("cases/fails/parameters.json", parameters("green"));
    let errors = [
        ("open", "Never.", "the message of open was 'No.', and is 'Never.'"),
        ("Busy", "No.", "the error was DeploymentFailed (open), and is DeploymentFailed (Busy)"),
    ];
    for (code, message, difference) in errors {
        mocks["replies"][0]["body"]["error"] = json!({"code": code, "message": message});
        project.json("cases/bug/mocks.json", mocks.clone()).run("test --report today");
        let ended = project.run("report today --baseline night --out all");
        for form in [ended.stdout, project.read("all/summary.md"), project.read("all/results.json")]
        {
            check_order(&form, &[difference, "green", "is now in the diff", "red", "no longer"]);
        }
    }
}
