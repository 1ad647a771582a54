//! Races in tests, in reports and in the triage tools.

use serde_json::{Value as Json, json};

use crate::common::{Project, succeeds, template};
use crate::races::{module, reader, secret, sized, thing, vault, with};

/// `cases/c`, with these resources and a few that have no part in any race.
fn case(resources: Json, settings: Json) -> Project {
    let mut resources = resources.as_array().unwrap().clone();
    resources.extend(["one", "two"].map(|name| thing("bystanders", name, json!({}))));
    let project = Project::new();
    project
        .json("cases/c/case.json", with(json!({"version": 2, "title": "A race"}), settings))
        .json("cases/c/template.json", template(json!({"resources": resources})))
        .json("cases/c/expected.json", succeeds());
    project
}

fn racy(settings: Json) -> Project {
    case(json!([vault(), secret("key")]), settings)
}

#[test]
fn a_correct_result_that_another_order_breaks_is_racy() {
    let project = racy(json!({}));
    project.run("test").check(1, &["racy", "add resource 'safe'", "\"delay\":1"]);
    project.run("explain cases/c").check(1, &["Race: resource 'safe/key' lies beneath"]);
    project.run("races cases/c").check(1, &["Found 1 race."]);
    project.run("races c::current").check(1, &["Found 1 race."]);
    project.run("races cases/c -p a=1").check(2, &["a case has its own parameters"]);
    assert_eq!(project.verdicts("--transport http"), ["c::current racy"]);

    assert_eq!(racy(json!({"races": false})).verdicts(""), ["c::current passed"]);
    assert_eq!(racy(json!({"version": 1})).verdicts(""), ["c::current passed"]);
    assert_eq!(racy(json!({"version": 1, "races": true})).verdicts(""), ["c::current racy"]);
}

#[test]
fn a_race_in_an_earlier_step_counts() {
    let project = racy(json!({"steps": [{}, {}]}));
    let printed = project.run("test --output json").check(1, &[]).json();
    let races = printed["results"][0]["races"].as_array().unwrap();
    assert_eq!((races.len(), &races[0]["step"]), (1, &json!(1)));
}

#[test]
fn every_report_has_the_race() {
    let project = racy(json!({}));
    let output =
        project.command(&["test", "--report", "out"]).env("GITHUB_ACTIONS", "true").output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    let annotation = printed.lines().find(|line| line.starts_with("::error")).unwrap();
    assert!(annotation.contains("template.json,line=") && annotation.contains("title=racy"));
    project.run("report out --out merged");
    for file in ["out/junit.xml", "out/summary.md", "out/index.html", "merged/results.json"] {
        let text = project.read(file);
        assert!(text.contains("racy") && text.contains("to the dependsOn of"), "{file}: {text}");
    }
}

#[test]
fn a_failure_by_a_race_is_given_a_dependency_and_no_mock() {
    let fill = module("fill", json!([secret("key")]), json!({}));
    let store = module("store", json!([vault()]), json!({}));
    let project = case(json!([fill, store]), json!({}));
    let advice = ["add module 'store'", "to the dependsOn of module 'fill'"];
    project.run("deploy cases/c/template.json").check(1, &advice).lacks("A mock is missing");
    project.run("explain cases/c").check(1, &advice).lacks("A mock is missing");
    let result = &project.run("test --output json").json()["results"][0];
    assert_eq!(
        (&result["verdict"], &result["races"][0]["usual"]),
        (&json!("regressed"), &json!(true))
    );

    // What no order supplies is still offered.
    let ended = case(json!([fill, store, reader("r", "outside")]), json!({}))
        .run("deploy cases/c/template.json");
    let (_, offer) = ended.check(1, &advice).stdout.split_once("A mock is missing").unwrap();
    assert!(offer.contains("boxes/outside") && !offer.contains("vaults"), "{offer}");
}

#[test]
fn reduce_keeps_both_sides_of_a_race() {
    let make =
        module("make", json!([sized("b", 1), thing("bystanders", "three", json!({}))]), json!({}));
    let look = module("look", json!([reader("r", "b")]), json!({}));
    for (resources, verdict) in [(json!([make, look]), "racy"), (json!([look, make]), "reproduced")]
    {
        let project = case(resources, json!({}));
        project.run("reduce cases/c --out small").check(0, &[]);
        assert!(!project.read("small/template.json").contains("bystanders"));
        assert_eq!(project.verdicts("small"), [format!("small::current {verdict}")]);
        project.run("races small").check(1, &["Found 1 race.", "ResourceNotFound"]);
    }
}

#[test]
fn a_search_that_cannot_finish_does_not_pass() {
    // With the size that was there before, the value doubles until it is beyond a limit of armrepro.
    let size = "reference(resourceId('Example.Things/boxes', 'b'), '2024-01-01').size";
    let doubled = "lambda('a', 'b', createArray(lambdaVariables('a'), lambdaVariables('a')))";
    let text = format!("[length(reduce(range(0, {size}), 'x', {doubled}))]");
    let look = module(
        "look",
        json!([thing("notes", "n", json!({"properties": {"text": text}}))]),
        json!({}),
    );
    let project = case(json!([module("make", json!([sized("b", 1)]), json!({})), look]), json!({}));
    let before = json!({"Example.Things/boxes/b": {"properties": {"size": 40}}});
    project.json("cases/c/mocks.json", json!({"resources": before}));
    project.run("test").check(1, &["broken", "left 1 pair of jobs untried", "beyond a limit"]);
    assert_eq!(project.run("races cases/c").status, Some(2));
}
