//! Runs a program for a limited time.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::environment::VariableChanges;
use crate::error::{Error, Result};
use crate::files;

/// How a program ended, and what it printed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Printed {
    pub(super) succeeded: bool,
    pub(super) out: String,
    pub(super) err: String,
}

/// Runs `program` with no input, and stops it after `limit`.
pub(super) fn run(
    program: &Path,
    arguments: &[&OsStr],
    variables: &VariableChanges,
    limit: Duration,
) -> Result<Printed> {
    let wait = || -> io::Result<_> {
        // Files, because a pipe fills up, and stays open for as long as any grandchild lives.
        let (mut out, mut err) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null());
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut child = command.stdout(out.try_clone()?).stderr(err.try_clone()?).spawn()?;
        let status = child.wait_timeout(limit)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        out.rewind()?;
        err.rewind()?;
        Ok((status, out, err))
    };
    let (status, out, err) = wait().map_err(|error| files::cannot("run", program, &error))?;
    let Some(status) = status else {
        let cause = format!("no answer after {} seconds, so it was stopped", limit.as_secs());
        return Err(Error::in_file(program, cause));
    };
    let text = |stream: File| files::read_stream(Path::new("Bicep's output"), stream);
    Ok(Printed { succeeded: status.success(), out: text(out)?, err: text(err)? })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_stuck_program_is_stopped() {
        let stuck = run(
            Path::new("sleep"),
            &["600".as_ref()],
            &VariableChanges::new(),
            Duration::from_millis(10),
        );
        assert!(stuck.unwrap_err().cause.ends_with("so it was stopped"));
    }
}
