//! What is in a folder after bad usage, after runs at once, and after a run that was killed.

use std::{fs, thread};

use libtest_mimic::Trial;
use serde_json::json;

use crate::common::Project;
use crate::suites::suite;
use crate::{FILES, check_order, mixed, run, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        bad_usage_touches_nothing,
        runs_at_once_leave_the_files_of_one,
        a_file_that_cannot_be_written_leaves_the_others_old,
        the_next_run_removes_what_a_killed_one_left,
    ]
}

fn contents(project: &Project, folder: &str) -> [String; 4] {
    FILES.map(|file| project.read(&format!("{folder}/{file}")))
}

fn hidden(project: &Project, folder: &str) -> Vec<String> {
    let names = fs::read_dir(project.path(folder)).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let mut hidden = Vec::from_iter(names.filter(|name| name.starts_with('.')));
    hidden.sort();
    hidden
}

fn bad_usage_touches_nothing() {
    let project = mixed();
    project.write("empty/notes.txt", "").run("test --report out");
    let before = contents(&project, "out");
    let mistakes = [
        "nowhere",
        "empty",
        "--with nothing",
        "--with old --without old",
        "--filter nothing",
        "--profile soon",
        "--bicep ./nowhere",
    ];
    for mistake in mistakes {
        project.run(&format!("test {mistake} --report out")).check(2, &[]);
        project.run(&format!("test {mistake} --report new")).check(2, &[]);
    }
    run(suite(&project, "out").env("ARMREPRO_PROFILE", "soon")).check(2, &[]);
    run(suite(&project, "out").arg("meant-for-another-target")).check(0, &[]);
    fs::rename(project.path("cases"), project.path("moved")).unwrap();
    run(&mut suite(&project, "out")).check(2, &[]);
    run(suite(&project, "out").args(["--exact", "a::b"]).env("NEXTEST_RUN_ID", "1")).check(2, &[]);
    assert!(contents(&project, "out") == before && !project.path("new").exists());
}

fn runs_at_once_leave_the_files_of_one() {
    let (project, cases) = (&mixed(), ["bug", "fails", "later", "passes"]);
    for case in cases {
        project.run(&format!("test cases/{case} --report {case}"));
    }
    for _ in 0..5 {
        thread::scope(|scope| {
            for case in cases {
                let line = format!("report {case} --out out");
                scope.spawn(move || project.run(&line).lacks("cannot").status);
            }
        });
        let case = &stored(project, "out")["results"][0]["case"];
        assert!(contents(project, "out") == contents(project, case.as_str().unwrap()));
        assert_eq!(hidden(project, "out"), [""; 0]);
    }
}

fn a_file_that_cannot_be_written_leaves_the_others_old() {
    let project = mixed();
    project.run("test cases/passes --report out");
    project.run("test --report today");
    fs::remove_file(project.path("out/junit.xml")).unwrap();
    project.write("out/junit.xml/mine", "");
    project.run("report today --out out").check(2, &["junit.xml: cannot write"]);
    assert_eq!(stored(&project, "out")["summary"], json!({"passed": 1}));
    for file in ["out/index.html", "out/summary.md"] {
        check_order(&project.read(file), &["no failure in 1 test"]);
    }
    assert_eq!(hidden(&project, "out"), [""; 0]);
}

fn the_next_run_removes_what_a_killed_one_left() {
    let project = mixed();
    let own = [".armrepro-notes", ".armrepro.json", ".armreproignore"];
    let left = [".armrepro-a1B2c3.tmp", ".armrepro-d4E5f6.tmp/case/case.json", ".armreproG7h8I9"];
    let runs = [
        ("cases/passes", "bless cases/passes"),
        // This time the snapshot is right already, and nothing is written.
        ("cases/passes", "bless cases/passes"),
        ("cases/passes", "migrate cases/passes"),
        ("out", "test cases/passes --report out"),
    ];
    for (folder, line) in runs {
        for name in own.iter().chain(&left) {
            project.write(&format!("{folder}/{name}"), "");
        }
        project.run(line).check(0, &[]);
        assert_eq!(hidden(&project, folder), own, "{line}");
    }
}
