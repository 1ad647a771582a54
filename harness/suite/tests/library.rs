//! What must hold of the case library as a whole, and of the files generated from it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use armrepro_suite::armrepro;
use serde_json::{Value as Json, json};

const CASES: &str = "../../cases";

/// The results of a plain run, which shows each bug and its fix.
static PLAIN: LazyLock<Vec<Json>> = LazyLock::new(|| results(CASES, &[]));

fn results(path: &str, options: &[&str]) -> Vec<Json> {
    let printed = armrepro(&[&["test", path, "--output", "json"], options].concat()).json();
    printed["results"].as_array().expect("a list of results").clone()
}

fn text<'a>(json: &'a Json, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}

#[test]
fn the_matrix_is_green() {
    let ended = armrepro(&["test", CASES, "--matrix"]);
    let failures = ended.stdout.split_once("\n\n").map_or("", |(_, rest)| rest);
    assert!(ended.status == 0, "{failures}{}", ended.stderr);
}

#[test]
fn at_most_one_report_in_ten_is_unmodelled() {
    let reports = |is_counted: fn(&&Json) -> bool| {
        let issues = PLAIN.iter().filter(is_counted).map(|result| text(result, "issue"));
        issues.filter(|issue| !issue.is_empty()).collect::<BTreeSet<_>>()
    };
    let (all, unmodelled) = (reports(|_| true), reports(|it| it["verdict"] == "unmodelled"));
    assert!(all.len() >= 80, "only {} reports", all.len());
    assert!(unmodelled.len() * 10 <= all.len(), "{unmodelled:?}");
}

/// Lint also notes a case that is not of the newest version.
#[test]
fn the_cases_have_no_finding_and_no_warning_but_for_a_reported_fault() {
    let ended = armrepro(&["lint", CASES]);
    assert!(ended.status == 0 && ended.stdout.trim() == "0 findings", "{}", ended.stdout);
    let warnings = PLAIN.iter().filter_map(|result| result["warnings"].as_array()).flatten();
    let warnings = Vec::from_iter(warnings.map(|warning| text(warning, "message")));
    // That name is what `storage-name-in-capitals` is about.
    let name =
        "The name 'LOGS4711' of a Microsoft.Storage/storageAccounts should match ^[a-z0-9]+$.";
    assert_eq!(warnings, [name]);
}

#[test]
fn both_transports_give_the_same_results() {
    let over_http = results(CASES, &["--transport", "http"]);
    assert_eq!(over_http.len(), PLAIN.len());
    over_http.iter().zip(&*PLAIN).for_each(|(http, in_process)| assert_eq!(http, in_process));
}

/// A defect is shown if some test reproduces a bug with it, and passes once it alone is off.
#[test]
fn every_defect_is_shown_by_a_case() {
    let built_in = armrepro(&["defects", "--output", "json"]).json()["defects"].take();
    let of_cases = PLAIN.iter().map(|result| &result["defects"]);
    let defects = of_cases.chain([&built_in]).filter_map(Json::as_array).flatten();
    let names: BTreeSet<&str> = defects.map(|defect| text(defect, "name")).collect();
    assert!(!names.is_empty());

    let is_shown = |name: &str| {
        let names_it = |list: &Json| list.as_array().is_some_and(|all| all.contains(&json!(name)));
        let reproduces = |result: &&Json| {
            result["verdict"] == "reproduced"
                && names_it(&result["known"])
                && names_it(&result["fired"])
        };
        PLAIN.iter().filter(reproduces).any(|result| {
            let folder = format!("{CASES}/{}", text(result, "case"));
            let (profile, only) = (text(result, "profile"), format!("{}::", text(result, "case")));
            let without =
                results(&folder, &["--profile", profile, "--filter", &only, "--without", name]);
            without[0]["verdict"] == "passed"
        })
    };
    let hidden: Vec<&str> = names.into_iter().filter(|name| !is_shown(name)).collect();
    assert!(hidden.is_empty(), "no case shows these defects: {hidden:?}");
}

#[track_caller]
fn check_fresh(file: &str, command: &[&str]) {
    let ended = armrepro(command);
    assert!(ended.status == 0, "{}", ended.stderr);
    let committed = std::fs::read_to_string(format!("../../{file}")).unwrap_or_default();
    assert!(committed.lines().eq(ended.stdout.lines()), "{file} is stale: run `make generated`");
}

#[test]
fn the_catalogue_is_fresh() {
    check_fresh("docs/catalogue.md", &["catalogue", CASES]);
}

#[test]
fn the_schemas_are_fresh() {
    for file in ["case", "expected", "mocks"] {
        check_fresh(&format!("schemas/{file}.schema.json"), &["schema", file]);
    }
}
