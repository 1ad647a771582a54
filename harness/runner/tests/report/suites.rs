//! The generated tests: `ARMREPRO_REPORT` in one process and in many, and a crate of a user's.

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use libtest_mimic::Trial;
use serde_json::json;

use crate::common::{Ended, Project, succeeds};
use crate::{FILES, check_order, columns, mixed, run, stored, trials};

/// Makes this program the test binary of the suite that it names.
pub(crate) const PART: &str = "ARMREPRO_TEST_AS_SUITE";
/// The tests of [`mixed`] that are not skipped.
const TESTS: [&str; 5] =
    ["bug::2020-02-01", "bug::current", "bug::ideal", "fails::current", "passes::current"];

pub(crate) fn all() -> Vec<Trial> {
    let mut trials = trials![
        one_process_reports_what_it_was_asked_to_run,
        many_processes_give_the_report_of_one,
        only_all_shards_together_are_complete,
        results_that_were_never_published_are_merged,
        paths_start_at_the_root_of_the_workspace,
    ];
    // It compiles a second crate, which takes minutes. `.ci/run` asks for it.
    let slow = trials![a_crate_in_another_folder_gets_its_tests].into_iter();
    trials.extend(slow.map(|trial| trial.with_ignored_flag(true)));
    trials
}

/// `program` in the project, with nothing of the run that this test is part of.
fn apart(project: &Project, program: impl AsRef<Path>, report: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    let ours = |name: &str| ["NEXTEST", "ARMREPRO", "GITHUB"].iter().any(|p| name.starts_with(p));
    for (name, _) in env::vars_os().filter(|(name, _)| ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.current_dir(project.path("")).env("ARMREPRO_REPORT", report);
    command
}

pub(crate) fn suite(project: &Project, report: &str) -> Command {
    let mut command = apart(project, env::current_exe().unwrap(), report);
    command.env(PART, project.path("cases"));
    command
}

/// Runs each test in a process of its own, all at once, as nextest does.
fn as_nextest(project: &Project, report: &str, id: &str, tests: &[&str]) {
    thread::scope(|scope| {
        for test in tests {
            let mut command = suite(project, report);
            command.args(["--exact", test, "--nocapture"]).env("NEXTEST_RUN_ID", id);
            let status = if test.starts_with("fails") { 101 } else { 0 };
            scope.spawn(move || run(&mut command).check(status, &[]).status);
        }
    });
}

fn one_process_reports_what_it_was_asked_to_run() {
    let project = mixed();
    run(suite(&project, "out").arg("--list")).check(0, &TESTS);
    assert!(!project.path("out").exists());

    let ended = run(suite(&project, "out").arg("--include-ignored").env("GITHUB_ACTIONS", "true"));
    ended.check(101, &["\n::error file=cases/fails/expected.json"]);
    let all = json!({"passed": 3, "reproduced": 1, "skipped": 1, "regressed": 1});
    assert_eq!(stored(&project, "out")["summary"], all);

    project.write("Cargo.lock", "").write("member/Cargo.toml", "");
    run(suite(&project, "out").arg("bug::").current_dir(project.path("member"))).check(0, &[]);
    let report = stored(&project, "out");
    assert_eq!((&report["ok"], &report["planned"]), (&json!(true), &json!(3)));
}

fn many_processes_give_the_report_of_one() {
    let project = mixed();
    run(&mut suite(&project, "one"));
    as_nextest(&project, "many", "1", &TESTS);
    as_nextest(&project, "many", "1", &["fails::current"]);
    for file in FILES {
        assert_eq!(project.read(&format!("many/{file}")), project.read(&format!("one/{file}")));
    }
}

fn only_all_shards_together_are_complete() {
    let project = mixed();
    fs::remove_dir_all(project.path("cases/fails")).unwrap();
    as_nextest(&project, "one", "1", &TESTS[..3]);
    as_nextest(&project, "two", "2", &TESTS[4..]);
    project.run("report one two --out all").check(0, &["no failure in 5 tests"]);
    let ended = project.run("report one --out all");
    check_order(&ended.check(1, &[]).stderr, &["1 planned test, such as passes::current"]);

    // A later run in the same folder is cut short, and the earlier one does not make up for it.
    as_nextest(&project, "one", "3", &TESTS[..2]);
    project.run("report one two --out all").check(1, &["incomplete"]);
    assert_eq!(columns(&stored(&project, "all")["missing"], &["case", "profile"]), ["bug ideal"]);
}

fn results_that_were_never_published_are_merged() {
    let project = mixed();
    as_nextest(&project, "out", "1", &TESTS[..1]);
    let early = project.read("out/results.json");
    as_nextest(&project, "out", "1", &TESTS[1..4]);
    let journal = project.read("out/.nextest/journal.jsonl") + "\n{\"result\":{\"case\":\"pas";
    project.write("out/results.json", early).write("out/.nextest/journal.jsonl", journal);
    project.run("report out --out all").check(1, &["1 test failed, and the run is incomplete"]);
    assert_eq!(columns(&stored(&project, "all")["missing"], &["case"]), ["passes"]);
}

fn paths_start_at_the_root_of_the_workspace() {
    let project = mixed();
    project.write("Cargo.lock", "").write("member/Cargo.toml", "");
    project.write("cases/passes/snapshot.json", "{}");
    for test in ["fails::current", "passes::current"] {
        let mut command = suite(&project, "out");
        command.args(["--exact", test]).env("NEXTEST_RUN_ID", "1");
        run(command.current_dir(project.path("member")))
            .check(101, &["rerun: armrepro test cases/"]);
    }
    let folder = project.path("").file_name().unwrap().to_str().unwrap().to_owned();
    for file in FILES {
        let text = project.read(&format!("out/{file}"));
        assert!(!text.contains(&folder), "{file}:\n{text}");
    }
    let rerun = &columns(&stored(&project, "out")["results"], &["rerun"])[0];
    project.run(rerun.strip_prefix("armrepro ").unwrap()).check(1, &["regressed: fails::current"]);
}

fn a_crate_in_another_folder_gets_its_tests() {
    let (project, here) = (mixed(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let manifest = format!(
        "[package]\nname = 'outside'\nedition = '2024'\n\n\
         [dev-dependencies]\narmrepro = {{ path = '{}' }}\n\n\
         [[test]]\nname = 'cases'\nharness = false\n\n\
         [profile.dev]\ndebug = false\n",
        here.display()
    );
    let line = r#"fn main() -> std::process::ExitCode { armrepro::Suite::new("cases").main() }"#;
    project.write("Cargo.toml", manifest).write("tests/cases.rs", line);
    // The same versions in the same target folder, so that most is built already.
    project.write("Cargo.lock", fs::read(here.join("../../Cargo.lock")).unwrap());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let cargo = |report: &str, line: &str| -> Ended {
        let mut command = apart(&project, env!("CARGO"), report);
        run(command.args(line.split(' ')).arg("--offline").env("CARGO_TARGET_DIR", target))
    };

    cargo("out", "test").check(101, &TESTS).check(101, &["4 passed; 1 failed; 1 ignored"]);
    project.case("fails", succeeds()).case("new", succeeds());
    cargo("out", "test").check(0, &["new::current", "6 passed"]).lacks("Compiling");
    if which::which("cargo-nextest").is_ok() {
        cargo("one", "nextest run --partition count:1/2").check(0, &[]);
        cargo("two", "nextest run --partition count:2/2").check(0, &[]);
        project.run("report one --out all").check(1, &["incomplete"]);
        project.run("report one two --out all").check(0, &[]);
        assert_eq!(stored(&project, "all"), stored(&project, "out"));
    }
}
