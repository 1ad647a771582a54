//! `armrepro::Suite`, seen from outside: this program starts itself again as a user's test target.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use serde_json::json;

const AS_TARGET: &str = "ARMREPRO_SUITE_AS_TARGET";

fn main() -> ExitCode {
    if env::var_os(AS_TARGET).is_some() {
        return armrepro::Suite::new("cases").main();
    }
    macro_rules! trials {
        ($($test:ident),*) => {
            vec![$(Trial::test(stringify!($test), || {
                $test(tempfile::tempdir()?.path());
                Ok(())
            })),*]
        };
    }
    let trials = trials![
        a_new_folder_is_a_test_without_a_rebuild,
        a_failure_explains_itself_and_fails_alone,
        the_environment_chooses_the_profiles,
        a_skipped_case_is_listed_as_ignored,
        an_exact_name_looks_at_that_case_alone,
        no_case_is_a_failure
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Whether the target succeeded, and all that it printed.
fn target(folder: &Path, profile: &str, args: &[&str]) -> (bool, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.current_dir(folder).args(args).env(AS_TARGET, "1").env("ARMREPRO_PROFILE", profile);
    let output = command.env_remove("ARMREPRO_REPORT").output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Adds a case that writes one resource, and expects `status`.
fn add_case(folder: &Path, name: &str, status: &str, skip: Option<&str>) {
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [{"type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": "w"}],
    });
    let folder = folder.join("cases").join(name);
    fs::create_dir_all(&folder).unwrap();
    for (file, content) in [
        ("case.json", json!({"title": "A widget", "skip": skip})),
        ("template.json", template),
        ("expected.json", json!({"correct": {"status": status, "calls": [{"method": "PUT"}]}})),
    ] {
        fs::write(folder.join(file), content.to_string()).unwrap();
    }
}

fn a_new_folder_is_a_test_without_a_rebuild(folder: &Path) {
    add_case(folder, "one", "Succeeded", None);
    assert_eq!(target(folder, "", &["--list"]).1, "one::current: test\n");
    add_case(folder, "one/two", "Succeeded", None);
    assert_eq!(target(folder, "", &["--list"]).1, "one::current: test\none/two::current: test\n");
    let (ok, printed) = target(folder, "", &[]);
    assert!(ok && printed.contains("2 tests: 2 passed"), "{printed}");
}

fn a_failure_explains_itself_and_fails_alone(folder: &Path) {
    add_case(folder, "good", "Succeeded", None);
    add_case(folder, "wrong", "Failed", None);
    add_case(folder, "torn", "Succeeded", None);
    fs::write(folder.join("cases/torn/expected.json"), "{\n  \"correct\": ").unwrap();
    let (ok, printed) = target(folder, "", &[]);
    assert!(!ok);
    for part in [
        "1 passed; 2 failed",
        "regressed: wrong::current",
        r#"+  "status": "Succeeded""#,
        "rerun: armrepro test ",
        "broken: torn::current",
        "expected.json:2:14: expected a value",
    ] {
        assert!(printed.contains(part), "no {part:?} in {printed}");
    }
}

fn the_environment_chooses_the_profiles(folder: &Path) {
    add_case(folder, "a", "Succeeded", None);
    assert_eq!(
        target(folder, "2024-05, ideal", &["--list"]).1,
        "a::2024-05: test\na::ideal: test\n"
    );
    let listed = target(folder, "matrix", &["--list"]).1;
    assert!(["a::2024-09-18", "a::current", "a::ideal"].iter().all(|name| listed.contains(name)));
    let (ok, printed) = target(folder, "May", &[]);
    assert!(!ok && printed.contains("ARMREPRO_PROFILE: 'May' is not a profile"), "{printed}");
}

fn a_skipped_case_is_listed_as_ignored(folder: &Path) {
    add_case(folder, "later", "Failed", Some("not yet"));
    add_case(folder, "now", "Succeeded", None);
    assert_eq!(target(folder, "", &["--list", "--ignored"]).1, "later::current: test\n");
    let (ok, printed) = target(folder, "", &[]);
    assert!(ok && printed.contains("1 passed; 0 failed; 1 ignored"), "{printed}");
}

fn an_exact_name_looks_at_that_case_alone(folder: &Path) {
    for name in ["a", "a/variant", "b"] {
        add_case(folder, name, "Succeeded", None);
    }
    let (ok, printed) = target(folder, "", &["--exact", "a::current"]);
    assert!(ok && printed.contains("1 passed") && printed.contains(" 0 filtered out"), "{printed}");
}

fn no_case_is_a_failure(folder: &Path) {
    fs::create_dir(folder.join("cases")).unwrap();
    let (ok, printed) = target(folder, "", &[]);
    assert!(!ok && printed.contains("no case found"), "{printed}");
}
