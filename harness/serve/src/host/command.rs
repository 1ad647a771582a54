//! Runs the user's command, and sees to it that it does not outlive the server.

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use tokio::process::Command;

use super::signals::{Signals, killed_by};

/// How long a command has for cleaning up after a signal. The server answers meanwhile.
const GRACE: Duration = Duration::from_secs(5);

/// Waits for the command, or with none for a signal. It gives the exit status, as a shell would.
pub(super) async fn supervise(
    words: &[OsString],
    environment: &[(String, Option<OsString>)],
    signals: &mut Signals,
) -> io::Result<u8> {
    let Some((program, arguments)) = words.split_first() else {
        signals.next().await;
        return Ok(0);
    };
    // Windows finds `az.cmd` only by its whole name.
    let mut command = Command::new(which::which(program).unwrap_or(program.into()));
    command.args(arguments).kill_on_drop(true);
    apply(environment, command.as_std_mut());
    let cannot_run =
        |error| io::Error::other(format!("cannot run '{}': {error}", program.display()));
    let mut child = signals.spawn(&mut command).map_err(cannot_run)?;
    let signal = tokio::select! {
        biased;
        signal = signals.next() => signal,
        status = child.wait() => {
            let status = status?;
            let code = status.code().map(|code| u8::try_from(code).unwrap_or(u8::MAX));
            return Ok(code.or(killed_by(status).map(|signal| 128 + signal)).unwrap_or(1));
        }
    };
    tokio::select! {
        _ = tokio::time::timeout(GRACE, child.wait()) => {}
        _ = signals.next() => {}
    }
    signals.kill_the_rest();
    // This fails if the command has ended.
    drop(child.kill().await);
    Ok(128 + signal)
}

/// Sets the variables that have a value, and removes the others.
pub(super) fn apply(
    environment: &[(String, Option<OsString>)],
    command: &mut std::process::Command,
) {
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
