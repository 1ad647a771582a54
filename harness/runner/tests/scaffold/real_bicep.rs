//! The Bicep CLI for the tests that need a real one.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The release that compiled our cases. Later ones refuse some of their sources, and warn of other things.
const RELEASE: &str = "version 0.29.47 ";

/// The compiler that armrepro would find, if it is of that release.
///
/// One that `ARMREPRO_BICEP` names and that does not run is given too, so that its tests fail.
pub(crate) fn real_bicep() -> Option<PathBuf> {
    let named = env::var_os("ARMREPRO_BICEP").filter(|program| !program.is_empty());
    let program = named.clone().map(PathBuf::from).or_else(|| which::which("bicep").ok())?;
    let printed =
        Command::new(&program).arg("--version").output().ok().filter(|it| it.status.success());
    let is_wanted =
        printed.map_or(named.is_some(), |it| String::from_utf8_lossy(&it.stdout).contains(RELEASE));
    is_wanted.then_some(program)
}
