//! What the test targets share. They reach armrepro through its public API alone.

use serde_json::Value as Json;

/// How a command ended.
#[derive(Clone, Debug)]
pub struct Ended {
    /// Its exit status.
    pub status: u8,
    /// Its results.
    pub stdout: String,
    /// Its diagnostics.
    pub stderr: String,
}

impl Ended {
    /// What `--output json` printed. Panics with the diagnostics if there is no such thing.
    #[track_caller]
    pub fn json(&self) -> Json {
        let parsed = serde_json::from_str(&self.stdout);
        parsed.unwrap_or_else(|error| panic!("no JSON ({error}): {}", self.stderr))
    }
}

/// Runs the `armrepro` command in this process.
pub fn armrepro(args: &[&str]) -> Ended {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = armrepro::run(args, &mut stdout, &mut stderr);
    let text = |bytes| String::from_utf8(bytes).expect("armrepro prints UTF-8");
    Ended { status, stdout: text(stdout), stderr: text(stderr) }
}
