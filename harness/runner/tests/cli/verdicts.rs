//! Every verdict, the profiles that a case runs under, and how a failure explains itself.

use serde_json::json;

use crate::common::{Project, WIDGET, known, refusing, succeeds, template};

const FIXED: (&str, Option<&str>, Option<&str>) = ("old", Some("2020-02-01"), Some("2020-03-01"));
const OPEN: (&str, Option<&str>, Option<&str>) = ("open", None, None);

/// One case for each verdict, named after the one that it has under `2020-02`.
fn every_verdict() -> Project {
    let project = Project::new();
    let unemulated = template(json!({
        "outputs": {"o": {"type": "array", "value": "[pickZones('Example.Things', 'widgets', 'westeurope')]"}},
    }));
    project
        .case("blocked", succeeds())
        .case("broken", json!({"correct": {"staus": "Succeeded"}}))
        .case("changed", known(&["old"], "Another"))
        .case("passed", succeeds())
        .case("regressed", json!({"correct": {"status": "Failed"}}))
        .case("reproduced", known(&["old"], "old"))
        .case("skipped", succeeds())
        .json("cases/skipped/case.json", json!({"title": "Later", "since": "2021-01"}))
        .case("stale", known(&["preflight-ignores-condition"], "old"))
        .case("unmodelled", known(&[], "Reported"))
        .case("unsupported", succeeds())
        .json("cases/unsupported/template.json", unemulated);
    for name in ["blocked", "changed", "reproduced"] {
        project.json(&format!("cases/{name}/mocks.json"), refusing(&[FIXED]));
    }
    project
}

#[test]
fn a_suite_reaches_every_verdict() {
    let project = every_verdict();
    let verdicts = project.verdicts("--profile 2020-02");
    assert_eq!(verdicts.len(), 10);
    for line in verdicts {
        let name = line.split(':').next().unwrap();
        assert_eq!(line, format!("{name}::2020-02 {name}"));
        let fails = ["broken", "changed", "regressed", "stale", "unsupported"].contains(&name);
        project.run(&format!("test cases/{name} --profile 2020-02")).check(fails.into(), &[name]);
    }
    project
        .run("test --profile 2020-02")
        .check(1, &["blocked by old", "not emulated: ", "5 FAILED"]);
}

#[cfg(feature = "http")]
#[test]
fn both_transports_give_the_same_bytes() {
    let project = every_verdict();
    project.run("bless cases/passed cases/reproduced").check(0, &["2 snapshots written"]);
    let in_process = project.run("test --matrix --output json");
    in_process.check(1, &[r#""verdict": "reproduced""#]);
    assert_eq!(
        project.run("test --matrix --output json --transport http").stdout,
        in_process.stdout
    );
}

#[test]
fn a_plain_run_shows_the_bug_and_its_fix() {
    let project = Project::new();
    project.case("a", known(&["old"], "old")).json("cases/a/mocks.json", refusing(&[FIXED]));
    project.case("b", known(&["open"], "open")).json("cases/b/mocks.json", refusing(&[OPEN]));
    let expected = [
        "a::2020-02-01 reproduced",
        "a::current passed",
        "a::ideal passed",
        "b::current reproduced",
        "b::ideal passed",
    ];
    assert_eq!(project.verdicts(""), expected);
    assert_eq!(project.verdicts("--filter a::i"), ["a::ideal passed"]);

    project.json("cases/a/case.json", json!({"title": "Young", "since": "2020-02-10"}));
    assert_eq!(project.verdicts("cases/a")[0], "a::2020-02-10 reproduced");
}

#[test]
fn a_defect_holds_from_its_first_day_up_to_its_fix() {
    let project = Project::new();
    project.case("a", known(&["old"], "old")).json("cases/a/mocks.json", refusing(&[FIXED]));
    let days = project.verdicts("--profile 2020-01-31 --profile 2020-02,2020-02-29,2020-03");
    let expected = [
        "a::2020-01-31 passed",
        "a::2020-02 reproduced",
        "a::2020-02-29 reproduced",
        "a::2020-03 passed",
    ];
    assert_eq!(days, expected);

    // The set after the fix is the set before the defect, so the matrix has it once.
    let matrix = project.verdicts("--matrix");
    assert_eq!(matrix[..2], ["a::2020-01-31 passed", "a::2020-02-01 reproduced"]);
    assert!(!matrix.contains(&"a::2020-03-01 passed".into()));
    assert_eq!(matrix[matrix.len() - 2..], ["a::current passed", "a::ideal passed"]);
}

#[test]
fn switches_adjust_a_profile() {
    let project = Project::new();
    project.case("a", known(&["old"], "old")).json("cases/a/mocks.json", refusing(&[FIXED]));
    assert_eq!(project.verdicts("--profile ideal --with old"), ["a::ideal reproduced"]);
    assert_eq!(project.verdicts("--profile 2020-02 --without old"), ["a::2020-02 passed"]);
    project.run("test --with olde").check(2, &["unknown defect 'olde'; did you mean 'old'?"]);
}

#[test]
fn one_blocker_can_hide_another_and_an_open_defect_excuses_nothing() {
    let project = Project::new();
    let older = ("older", None, Some("2020-03-01"));
    project.case("a", succeeds()).json("cases/a/mocks.json", refusing(&[FIXED, older]));
    project.run("test --profile 2020-02").check(0, &["blocked by old, older"]);
    project.json("cases/a/mocks.json", refusing(&[FIXED, OPEN]));
    assert_eq!(project.verdicts("--profile 2020-02"), ["a::2020-02 regressed"]);
    project.run("test").check(1, &["regressed", "the open defect open fired"]);
}

#[test]
fn a_result_that_matches_both_outcomes_is_broken() {
    let project = Project::new();
    project
        .case("a", json!({"correct": {"status": "Succeeded"}, "known": [{"status": "Succeeded"}]}));
    project.run("test").check(1, &["broken", "expected.json:6:5: the result matches both"]);
}

#[test]
fn a_failure_explains_itself() {
    let project = Project::new();
    project
        .case("a b", known(&["old"], "Another"))
        .json("cases/a b/mocks.json", refusing(&[FIXED]));
    project.run("test").check(
        1,
        &[
            "changed: a b::2020-02-01\n  A widget\n",
            "cases/a b/expected.json:6:5: the result matches neither 'known[0]' nor 'correct'",
            "-        \"code\": \"Another\"\n    +        \"code\": \"old\"\n",
            "ARM's error:\n    DeploymentFailed",
            "old (since 2020-02-01, fixed 2020-03-01; inferred)",
            "https://example.com/old",
        ],
    );
    #[cfg(unix)]
    project.run("test").check(1, &["rerun: armrepro test 'cases/a b' --profile 2020-02-01"]);
}

#[test]
fn each_section_of_an_outcome_can_pass_and_can_fail() {
    let put = json!({"method": "PUT", "path": WIDGET, "phase": "run"});
    let sections = [
        ("outputs", json!({"colour": "r*"}), json!({"colour": "blue"})),
        ("error", json!({"$absent": true}), json!({"code": "*"})),
        (
            "resources",
            json!({WIDGET.to_uppercase(): {"name": "w"}}),
            json!({WIDGET: {"$absent": true}}),
        ),
        ("resources", json!({"*/other": {"$absent": true}}), json!({"*/other": {}})),
        (
            "graph",
            json!({"groups/g": {"members": ["b", "a"]}}),
            json!({"groups/g": {"members": ["a"]}}),
        ),
        (
            "calls",
            json!([put]),
            json!([{"method": "PUT", "body": {"properties": {"colour": "blue"}}}]),
        ),
        ("calls", json!([{"method": "PUT", "times": 1}]), json!([{"method": "PUT", "times": 2}])),
        ("noCalls", json!([{"method": "PUT", "phase": "preflight"}]), json!([put])),
    ];
    let project = Project::new();
    let group = json!({"uniqueName": "g", "id": "1", "members": ["a", "b"]});
    project.case("a", succeeds()).json("cases/a/mocks.json", json!({"graph": {"groups": [group]}}));
    for (index, (key, good, bad)) in sections.iter().enumerate() {
        for (verdict, pattern) in [("passed", good), ("regressed", bad)] {
            let expected = json!({"correct": {"status": "Succeeded", *key: pattern}});
            project.json(&format!("cases/a/{index}-{verdict}/expected.json"), expected);
        }
    }
    let verdicts = project.verdicts("--filter a/");
    assert_eq!(verdicts.len(), 2 * sections.len());
    for line in verdicts {
        let verdict = line.rsplit(' ').next().unwrap();
        assert!(line.contains(&format!("-{verdict}::")), "{line}");
    }
}

#[test]
fn steps_share_one_cloud_and_one_clock() {
    let project = Project::new();
    let clock = template(json!({
        "parameters": {"now": {"type": "string", "defaultValue": "[utcNow('HH')]"}},
        "outputs": {"hour": {"type": "string", "value": "[parameters('now')]"}},
    }));
    let steps = json!([{}, {"mocks": "drift.json", "operation": "whatIf"}]);
    let delta = json!([{"path": "properties.colour", "before": "faded", "after": "red"}]);
    project
        .case(
            "a",
            json!({"correct": {"status": "Predicted", "changes": {WIDGET: {"delta": delta}}}}),
        )
        .json("cases/a/case.json", json!({"title": "Drift", "steps": steps}))
        .json(
            "cases/a/drift.json",
            json!({"resources": {WIDGET: {"properties": {"colour": "faded"}}}}),
        )
        .json(
            "cases/a/wait/case.json",
            json!({"steps": [{"wait": 3600}, {"wait": 7200, "template": "clock.json"}]}),
        )
        .json("cases/a/wait/clock.json", clock)
        .json("cases/a/wait/parameters.json", crate::common::parameters("green"))
        .json(
            "cases/a/wait/expected.json",
            json!({"correct": {"status": "Succeeded", "outputs": {"hour": "03"}}}),
        );
    project.run("test").check(0, &["2 passed"]);
}

#[test]
fn a_run_stops_at_the_first_step_that_ends_otherwise() {
    let project = Project::new();
    let once = json!({"replies": [{"method": "PUT", "path": "*/w", "status": 400, "times": 1}]});
    project
        .case("a", json!({"correct": {"status": "Failed", "step": 1}}))
        .json("cases/a/case.json", json!({"title": "Twice", "steps": [{}, {}]}))
        .json("cases/a/mocks.json", once)
        .json("cases/a/foreseen/case.json", json!({"steps": [{"status": "Failed"}, {}]}))
        .json("cases/a/foreseen/expected.json", succeeds())
        .json("cases/a/last/expected.json", json!({"correct": {"status": "Failed"}}));
    let expected = ["a::current passed", "a/foreseen::current passed", "a/last::current regressed"];
    assert_eq!(project.verdicts(""), expected);
}
