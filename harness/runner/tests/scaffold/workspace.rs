//! A temporary folder in which the real binary runs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use armrepro_engine::Document;
use serde_json::Value as Json;

pub(crate) struct Workspace(tempfile::TempDir);

impl Workspace {
    pub(crate) fn new(files: &[(&str, &str)]) -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| workspace.write(name, text));
        workspace
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Json {
        Document::parse("", self.text(name)).unwrap().to_json()
    }

    /// Makes the case `a`, checks what must hold of every new case, and gives what `new` found.
    #[track_caller]
    pub(crate) fn new_case(&self, options: &str) -> Json {
        let printed = self.run(&format!("new a {options} --output json"), 0);
        let found: Json = serde_json::from_str(&printed).unwrap();
        assert_eq!(printed.contains("\"passed\""), found["finding"] == "none", "{printed}");
        assert_eq!(self.json("a/expected.json")["correct"].get("error"), None, "{printed}");
        if found["finding"] == "incomplete" {
            assert_ne!(found["supply"][0], Json::Null, "{printed}");
            assert_holds(&self.run("test a", 1), &["broken"]);
        }
        found
    }

    /// Runs `armrepro`, checks its exit status, and gives all that it printed. `< FILE` is its input.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> String {
        let (words, input) =
            line.split_once(" < ").map_or((line, Stdio::null()), |(words, file)| {
                (words, fs::File::open(self.path(file)).unwrap().into())
            });
        let mut command = Command::new(env!("CARGO_BIN_EXE_armrepro"));
        command.args(words.split(' ')).current_dir(self.0.path()).stdin(input);
        let output = command.env("NO_COLOR", "1").env("ARMREPRO_CACHE", "off").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }
}

/// Makes the case `a` of a report, and gives what `new` found.
#[track_caller]
pub(crate) fn triage(issue: &str) -> (Workspace, Json) {
    let workspace = Workspace::new(&[("issue.md", issue)]);
    let found = workspace.new_case("--issue issue.md");
    (workspace, found)
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
