//! A scratch folder to write files in and to run the binary from.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// The short id of the resource that [`widget`] writes.
pub(crate) const WIDGET: &str = "Example.Things/widgets/w";

pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Project {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn json(&self, name: &str, content: Json) -> &Project {
        self.write(name, format!("{content:#}"))
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Adds `cases/<name>`, which deploys [`widget`].
    pub(crate) fn case(&self, name: &str, expected: Json) -> &Project {
        self.json(&format!("cases/{name}/case.json"), json!({"title": "A widget"}))
            .json(&format!("cases/{name}/template.json"), widget())
            .json(&format!("cases/{name}/expected.json"), expected)
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_armrepro"));
        command.current_dir(self.0.path()).args(args);
        command.env_remove("CLICOLOR_FORCE").env_remove("GITHUB_ACTIONS");
        command
    }

    /// Runs the binary with the words of `line`.
    pub(crate) fn run(&self, line: &str) -> Ended {
        self.run_args(&line.split(' ').collect::<Vec<_>>())
    }

    pub(crate) fn run_args(&self, args: &[&str]) -> Ended {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// `case::profile verdict` for each result of `test` with these options.
    pub(crate) fn verdicts(&self, options: &str) -> Vec<String> {
        let printed = self.run(format!("test --output json {options}").trim_end()).json();
        let line = |result: &Json| {
            let [case, profile, verdict] =
                ["case", "profile", "verdict"].map(|key| result[key].as_str().unwrap());
            format!("{case}::{profile} {verdict}")
        };
        printed["results"].as_array().unwrap().iter().map(line).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    #[track_caller]
    pub(crate) fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    /// Checks the exit status, and that each part was printed: to stderr if the status is 2.
    #[track_caller]
    pub(crate) fn check(&self, status: i32, parts: &[&str]) -> &Ended {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        let printed = if status == 2 { &self.stderr } else { &self.stdout };
        for part in parts {
            let found = printed.contains(part) || printed.replace('\\', "/").contains(part);
            assert!(found, "no {part:?} in:\n{printed}");
        }
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, part: &str) -> &Ended {
        let printed = [&*self.stdout, &self.stderr].concat();
        assert!(!printed.contains(part), "{part:?} is in:\n{printed}");
        self
    }
}

/// A template with these sections.
pub(crate) fn template(sections: Json) -> Json {
    let mut template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [],
    });
    template.as_object_mut().unwrap().extend(sections.as_object().unwrap().clone());
    template
}

/// Writes one resource in the colour of a parameter, and gives that colour as an output.
pub(crate) fn widget() -> Json {
    template(json!({
        "parameters": {"colour": {"type": "string", "defaultValue": "red"}},
        "resources": [{
            "type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": "w",
            "properties": {"colour": "[parameters('colour')]"},
        }],
        "outputs": {"colour": {"type": "string", "value": "[parameters('colour')]"}},
    }))
}

/// Mocks in which each defect, given with its dates, refuses every write with its name as the code.
pub(crate) fn refusing(defects: &[(&str, Option<&str>, Option<&str>)]) -> Json {
    let mut mocks = json!({"defects": {}, "replies": []});
    for (name, since, until) in defects {
        mocks["defects"][name] = json!({
            "summary": "Writes are refused.", "issue": format!("https://example.com/{name}"),
            "since": since, "until": until, "evidence": "inferred",
        });
        mocks["replies"].as_array_mut().unwrap().push(json!({
            "defect": name, "method": "PUT", "path": "*/widgets/*", "status": 400,
            "body": {"error": {"code": name, "message": "No."}},
        }));
    }
    mocks
}

pub(crate) fn succeeds() -> Json {
    json!({"correct": {"status": "Succeeded"}})
}

/// A success in which the widget has this colour.
pub(crate) fn coloured(colour: &str) -> Json {
    json!({"correct": {"status": "Succeeded", "outputs": {"colour": colour}}})
}

/// A success, unless `defects` make the write fail with `code`.
pub(crate) fn known(defects: &[&str], code: &str) -> Json {
    json!({
        "correct": {"status": "Succeeded"},
        "known": [{"defects": defects, "status": "Failed", "error": {"details": [{"code": code}]}}],
    })
}

pub(crate) fn parameters(colour: &str) -> Json {
    json!({"parameters": {"colour": {"value": colour}}})
}
