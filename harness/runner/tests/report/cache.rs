//! The cache of what Bicep printed: when it answers, and when it must not.

use std::fs;

use libtest_mimic::Trial;
use serde_json::json;
use walkdir::WalkDir;

use crate::common::{Project, coloured, parameters, succeeds, widget};
use crate::fake_bicep::{PART, emits, emits_parameters};
use crate::{run, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        all_that_was_read_is_in_the_key,
        a_file_that_cannot_be_told_is_never_cached,
        what_was_downloaded_is_in_the_key,
        parallel_runs_compile_once,
        a_damaged_or_missing_cache_only_costs_time,
        a_refusal_is_kept_and_a_crash_is_not,
        no_secret_of_the_environment_is_written,
    ]
}

/// One source with these statements, and a case with two variants that names it.
fn project(statements: &str) -> Project {
    let project = Project::new();
    project
        .write("armrepro.json", "{}")
        .write("infra/app/main.bicep", emits(&widget()) + statements)
        .json(
            "cases/a/case.json",
            json!({"version": 2, "title": "A", "template": "../../infra/app/main.bicep"}),
        );
    for name in ["a", "a/b", "a/c"] {
        project.json(&format!("cases/{name}/expected.json"), succeeds());
    }
    project
}

#[track_caller]
fn check_starts(project: &Project, line: &str, starts: [usize; 2]) {
    let count = |_| {
        project.compile(line).check(0, &[]);
        project.starts()
    };
    assert_eq!([(), ()].map(count), starts);
}

fn all_that_was_read_is_in_the_key() {
    let project = project(
        "import { a } from '../lib/types.bicep'\nmodule m '../lib/m.bicep' = {}\nextension 'own.tgz'\n\
         var paths = { folder: 'data' }\nvar b = '${sys.loadTextContent('${paths.folder}/b.txt')}'\n\
         var c = loadDirectoryFileInfo('notes')\n// module decoy 'unread.bicep' = {}\n",
    );
    project
        .write("infra/lib/m.bicep", "module n 'deep/n.json' = {}")
        .write("infra/app/notes/1.txt", "");
    check_starts(&project, "test", [1, 0]);
    let read = [
        ("infra/lib/types.bicep", "var a = loadJsonContent('a.json')"),
        ("infra/lib/a.json", "1"),
        ("infra/lib/a.json", "2"),
        ("infra/lib/deep/n.json", "{}"),
        ("infra/app/own.tgz", "x"),
        ("infra/app/data/b.txt", "x"),
        ("infra/app/notes/2.txt", ""),
        ("bicepconfig.json", "{}"),
        ("infra/lib/bicepconfig.json", r#"{"extensions": {"x": "../x.tgz"}}"#),
        ("infra/x.tgz", "x"),
    ];
    for (name, content) in read {
        check_starts(project.write(name, content), "test", [1, 0]);
    }
    project
        .write("infra/app/unread.bicep", "")
        .write("infra/app/notes/1.txt", "x")
        .write("infra/lib/a.json", "2");
    check_starts(&project, "test", [0, 0]);

    run(project.compiling("test").env(PART, "9.2.0")).check(0, &[]);
    assert_eq!(project.starts(), 1);
    #[cfg(unix)]
    for (release, starts) in [("1", 1), ("1", 0), ("22", 1)] {
        // A script that starts another is only the same compiler while that one is the same.
        let script = |name: &str, text: String| {
            if fs::read_to_string(project.path(name)).ok() != Some(format!("#!/bin/sh\n{text}")) {
                let made = std::process::Command::new("sh")
                    .args(["-c", r#"printf '#!/bin/sh\n%s' "$1" > "$0" && chmod +x "$0""#])
                    .arg(project.path(name))
                    .arg(text)
                    .status();
                assert!(made.unwrap().success());
            }
        };
        script(
            "inner",
            format!("exec '{}' \"$@\" # {release}", std::env::current_exe().unwrap().display()),
        );
        script("outer", format!("exec '{}' \"$@\"", project.path("inner").display()));
        run(project.compiling("test").env("ARMREPRO_BICEP", "./outer")).check(0, &[]);
        assert_eq!(project.starts(), starts);
    }
}

fn a_file_that_cannot_be_told_is_never_cached() {
    let project = project("import { path } from 'paths.bicep'\nvar a = loadTextContent(path)");
    check_starts(&project, "test", [1, 1]);
    // Outside a project, a case may be a stranger's.
    fs::remove_file(project.path("armrepro.json")).unwrap();
    project.write("cases/a/main.bicep", project.read("infra/app/main.bicep"));
    project.json("cases/a/case.json", json!({"title": "A", "template": "main.bicep"}));
    project.compile("test").check(1, &["cases/a/main.bicep:3:9: armrepro cannot tell which files"]);
}

fn what_was_downloaded_is_in_the_key() {
    let project = project("module m 'br/public:things/widget:1' = {}");
    project.json("bicepconfig.json", json!({"cacheRootDirectory": project.path("downloads")}));
    for content in ["{}", "{ }"] {
        check_starts(
            project.write("downloads/br/host/things$widget/1$/main.json", content),
            "test",
            [1, 0],
        );
    }
}

fn parallel_runs_compile_once() {
    let project = project("");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| project.compile("test").check(0, &["3 passed"]).status);
        }
    });
    assert_eq!(project.starts(), 1);
}

fn a_damaged_or_missing_cache_only_costs_time() {
    let project = project("");
    check_starts(&project, "test", [1, 0]);
    for entry in fs::read_dir(project.path(".cache/compiled")).unwrap() {
        fs::write(entry.unwrap().path(), "{\"printed\"").unwrap();
    }
    check_starts(&project, "test", [1, 0]);
    for cache in ["off", "armrepro.json"] {
        run(project.compiling("test").env("ARMREPRO_CACHE", cache)).check(0, &["3 passed"]);
        assert_eq!(project.starts(), 1);
    }
    assert!(!project.path("off").exists());
    let ended = run(project.compiling("test").env("ARMREPRO_BICEP", "no-such-bicep"));
    ended.check(1, &["3 broken", "no such program"]);
}

fn a_refusal_is_kept_and_a_crash_is_not() {
    let project = project("");
    for (source, starts) in [("// says (1,2) : Error BCP007: No.", [1, 0]), ("crash", [1, 1])] {
        project.write("infra/app/main.bicep", source);
        let count = |_| {
            project.compile("test").check(1, &["3 broken"]);
            project.starts()
        };
        assert_eq!([(), ()].map(count), starts);
    }
}

fn no_secret_of_the_environment_is_written() {
    let project = project("");
    let source = emits_parameters(&widget(), &parameters("%COLOUR%"));
    project.write("main.bicepparam", source + "param colour = readEnvironmentVariable('COLOUR')");
    run(project.compiling("deploy main.bicepparam").env("COLOUR", "hunter2"))
        .check(0, &["hunter2"]);
    project.compile("deploy main.bicepparam -p colour=hunter3").check(0, &["hunter3"]);

    for colour in ["blue", "green"] {
        let case =
            json!({"title": "A", "template": "../../main.bicepparam", "env": {"COLOUR": colour}});
        project.json("cases/d/case.json", case).json("cases/d/expected.json", coloured(colour));
        project.starts();
        check_starts(&project, "test cases/d", [1, 0]);
    }
    for entry in WalkDir::new(project.path(".cache/compiled")).into_iter().flatten() {
        let content = fs::read_to_string(entry.path()).unwrap_or_default();
        assert!(!content.contains("hunter"), "{content}");
        #[cfg(unix)]
        if entry.depth() == 0 || !content.is_empty() {
            use std::os::unix::fs::PermissionsExt;
            assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0);
        }
    }
}
