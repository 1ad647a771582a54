//! One public template in a scratch folder, and the schedules that it is run under.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// The longest delay, and the longest write, of a random schedule. Both are virtual seconds.
const LONGEST: f64 = 300.0;

pub(crate) struct Subject<'a> {
    binary: &'a Path,
    scope: &'a str,
    folder: TempDir,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(binary: &'a Path, scenario: &'a Json) -> Subject<'a> {
        let scope = scenario["scope"].as_str().expect("a scope");
        let subject = Subject { binary, scope, folder: tempfile::tempdir().expect("a folder") };
        subject.write("parameters.json", &json!({"parameters": scenario["parameters"]}));
        subject.write("mocks.json", &scenario["mocks"]);
        subject
    }

    pub(crate) fn set_template(&self, template: &Json) {
        self.write("template.json", template);
    }

    /// The result of a deployment with `timing` over the template's own mocks. Null if there is none.
    pub(crate) fn deploy(&self, timing: &Json) -> Json {
        let mut mocks = timing.clone();
        mocks["use"] = json!(["mocks.json"]);
        self.write("timing.json", &mocks);
        self.run("deploy", "timing.json")
    }

    pub(crate) fn races(&self) -> Vec<Json> {
        self.run("races", "mocks.json")["races"].as_array().cloned().unwrap_or_default()
    }

    fn run(&self, command: &str, mocks: &str) -> Json {
        let output = Command::new(self.binary)
            .current_dir(self.folder.path())
            .args([command, "template.json", "--parameters", "parameters.json", "--mocks", mocks])
            .args(["--scope", self.scope, "--output", "json", "--show-secrets"])
            .output();
        serde_json::from_slice(&output.expect("a process").stdout).unwrap_or_default()
    }

    fn write(&self, name: &str, content: &Json) {
        fs::write(self.folder.path().join(name), content.to_string()).expect("a file");
    }
}

/// Mocks under which every job is late by the same long time, which changes the dates and little else.
pub(crate) fn all_late() -> Json {
    let late = json!({"*": {"delay": 40 * 86_400 + 3_661}});
    json!({"writes": late, "reads": late})
}

/// Mocks under which each job starts late, and each write of these `runs` and each module takes time.
pub(crate) fn random_schedule(runs: [&Json; 2], seed: u64) -> Json {
    let mut drawn = 0;
    let mut seconds = || {
        let mut hasher = DefaultHasher::new();
        drawn += 1;
        (seed, drawn).hash(&mut hasher);
        // The cube makes most times short and a few long, so that one job can outlast a chain of others.
        ((hasher.finish() as f64 / u64::MAX as f64).powi(3) * LONGEST).ceil()
    };
    let calls = Vec::from_iter(runs.iter().flat_map(|run| run["calls"].as_array()).flatten());
    let mut mocks = json!({"writes": {}});
    let writes = calls.iter().filter(|call| call["method"] == "PUT");
    for path in writes.filter_map(|call| call["path"].as_str()) {
        let delay = [(); 3].map(|()| seconds());
        mocks["writes"][path] = json!({"delay": delay, "seconds": seconds()});
    }
    let mut delays = || Json::from_iter((0..calls.len() + 50).map(|_| seconds()));
    mocks["writes"]["*/Microsoft.Resources/deployments/*"] =
        json!({"delay": delays(), "seconds": 5});
    mocks["reads"] = json!({"*": {"delay": delays()}});
    mocks
}
