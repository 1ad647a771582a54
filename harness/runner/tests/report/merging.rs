//! `armrepro report`: shards, gaps and the baseline.

use std::fs;

use libtest_mimic::Trial;
use serde_json::json;

use crate::common::{Project, coloured, parameters, succeeds};
use crate::{check_order, columns, mixed, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        shards_merge_into_one_report,
        a_shard_that_is_missing_or_cut_short_is_never_green,
        a_run_that_did_not_end_leaves_no_old_results,
        of_two_verdicts_on_one_test_the_worse_counts,
        a_baseline_leads_with_what_changed,
        the_first_night_has_no_baseline,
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
    project.run("test nowhere --report two").check(2, &[]);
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
