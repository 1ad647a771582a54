//! What a report is of: the commit, and the defects and rules that were switched by hand.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fmt};

use serde::{Deserialize, Serialize};

use crate::profile::Switches;

/// Where GitHub Actions, Azure Pipelines and GitLab name the commit, for a checkout without git.
const COMMIT_VARIABLES: [&str; 3] = ["GITHUB_SHA", "BUILD_SOURCEVERSION", "CI_COMMIT_SHA"];

/// It prints as `commit 3f2a…, with uncommitted changes; run with --without a`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// Whether a tracked file differs from that commit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    modified: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    with: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    without: BTreeSet<String>,
}

impl Origin {
    /// Of a run of the cases in `folder`.
    pub(crate) fn of(folder: &Path, switches: &Switches) -> Origin {
        let status = git_status(folder);
        let of_git = status.lines().find_map(|line| line.strip_prefix("# branch.oid "));
        let named = COMMIT_VARIABLES.into_iter().flat_map(env::var);
        let is_commit = |id: &String| id.len() > 6 && id.bytes().all(|it| it.is_ascii_hexdigit());
        Origin {
            commit: of_git.map(String::from).into_iter().chain(named).find(is_commit),
            modified: status.lines().any(|line| !line.starts_with('#')),
            with: switches.with.iter().cloned().collect(),
            without: switches.without.iter().cloned().collect(),
        }
    }

    /// Its facts by name.
    pub(super) fn properties(&self) -> impl Iterator<Item = (&'static str, &str)> {
        (self.commit.iter().map(|id| ("commit", &**id)))
            .chain(self.modified.then_some(("modified", "true")))
            .chain(self.with.iter().map(|name| ("with", &**name)))
            .chain(self.without.iter().map(|name| ("without", &**name)))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changes = if self.modified { ", with uncommitted changes" } else { "" };
        let commit = self.commit.iter().map(|id| format!("commit {id}{changes}"));
        let with = self.with.iter().map(|name| format!(" --with {name}"));
        let without = self.without.iter().map(|name| format!(" --without {name}"));
        let switches = Some(String::from_iter(with.chain(without))).filter(|it| !it.is_empty());
        let parts = commit.chain(switches.map(|switches| format!("run with{switches}")));
        f.write_str(&Vec::from_iter(parts).join("; "))
    }
}

/// Empty outside a repository, and without git. Untracked files do not count: a report is one.
fn git_status(folder: &Path) -> String {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::null());
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain=v2"]);
    git.args(["--branch", "--no-ahead-behind", "--untracked-files=no"]);
    git.output().map(|ended| String::from_utf8_lossy(&ended.stdout).into()).unwrap_or_default()
}
