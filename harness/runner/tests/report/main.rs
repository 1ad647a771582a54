//! Reports, lanes and generated tests, through the real binary and a real browser.
//!
//! There is no test harness, so that the browser's tests can be ignored where there is none, and
//! so that this program can play two more parts: a suite's test binary, and a Bicep CLI.

mod browser;
mod cache;
#[expect(dead_code, reason = "the tests of the command line use the rest")]
#[path = "../cli/common.rs"]
mod common;
mod contents;
mod fake_bicep;
mod folders;
mod formats;
mod init;
mod lanes;
mod merging;
#[path = "../scaffold/real_bicep.rs"]
mod real_bicep;
mod sources;
mod suites;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value as Json, json};

use crate::common::{Ended, Project, coloured, known, refusing, succeeds};

const FILES: [&str; 4] = ["results.json", "junit.xml", "summary.md", "index.html"];

/// A trial for each function, named by its path.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(
            concat!(module_path!(), "::", stringify!($test)).trim_start_matches("report::"),
            || {
                $test();
                Ok(())
            },
        )),*]
    };
}
use trials;

fn main() -> ExitCode {
    if let Some(cases) = env::var_os(suites::PART) {
        return armrepro::Suite::new(cases).main();
    }
    if let Ok(version) = env::var(fake_bicep::PART) {
        return fake_bicep::play(&version);
    }
    let all = [
        formats::all,
        contents::all,
        folders::all,
        merging::all,
        lanes::all,
        sources::all,
        cache::all,
        init::all,
        suites::all,
        browser::all,
    ];
    let trials: Vec<Trial> = all.into_iter().flat_map(|trials| trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Six tests: `bug` under three profiles, and `fails`, `later` (skipped) and `passes` under one.
fn mixed() -> Project {
    let project = Project::new();
    project
        .case("bug", known(&["old"], "old"))
        .json("cases/bug/mocks.json", refusing(&[("old", Some("2020-02-01"), Some("2020-03-01"))]))
        .json("cases/bug/case.json", json!({"title": "A bug", "tags": ["writes"]}))
        .case("fails", coloured("blue"))
        .case("later", succeeds())
        .json("cases/later/case.json", json!({"title": "Later", "skip": "not yet"}))
        .case("passes", succeeds());
    project
}

/// The `results.json` in `folder`.
fn stored(project: &Project, folder: &str) -> Json {
    serde_json::from_str(&project.read(&format!("{folder}/results.json"))).unwrap()
}

/// The values of `keys` in each item of `list`, with spaces between.
fn columns(list: &Json, keys: &[&str]) -> Vec<String> {
    let line = |item: &Json| {
        keys.iter().map(|key| item[key].as_str().unwrap_or("-")).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

fn run(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Checks that `text` has each of `parts`, in this order.
#[track_caller]
fn check_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in place:\n{text}")).1;
    }
}
