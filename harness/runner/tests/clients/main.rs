//! The real Azure CLI and Python SDK against `armrepro serve`.
//!
//! `ARMREPRO_AZURE_CLI` names the folder that `.ci/install-azure-cli` prints. Without it these tests are ignored.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_clients = is_set("ARMREPRO_AZURE_CLI");
    let has_bicep = is_set("ARMREPRO_BICEP") || which::which("bicep").is_ok();
    let trials = vec![
        Trial::test("a_script_of_az_commands_runs_and_is_recorded", || run(&["bash", "az.sh"]))
            .with_ignored_flag(!has_clients || !has_bicep),
        Trial::test("the_python_sdk_deploys_and_is_recorded", || run(&["python", "sdk.py"]))
            .with_ignored_flag(!has_clients),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Runs `command`, which checks its own results, and then the case that it leaves.
fn run(command: &[&str]) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let (home, case) = (scratch.path().join("home"), scratch.path().join("case"));
    std::fs::create_dir(&home)?;
    // Whatever a client sends to another host comes here, and waits in the queue.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0")?;
    proxy.set_nonblocking(true)?;
    let programs = env::var_os("ARMREPRO_AZURE_CLI").map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let mut serve = armrepro();
    serve.args(["serve", "--mocks", "mocks.json", "--record"]).arg(&case).arg("--").args(command);
    serve.env("PATH", env::join_paths(programs.into_iter().chain(env::split_paths(&path)))?);
    serve.env("HOME", &home).env("no_proxy", "").env_remove("PYTHONDONTWRITEBYTECODE");
    for name in ["http_proxy", "https_proxy"] {
        serve.env(name, format!("http://{}", proxy.local_addr()?));
    }
    succeed(&mut serve)?;
    assert!(proxy.accept().is_err(), "a client tried to reach another host");
    assert!(!home.join(".azure").exists(), "a client used the user's own folder");
    succeed(armrepro().arg("test").arg(&case))
}

fn armrepro() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_armrepro"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients/files"));
    command
}

fn succeed(command: &mut Command) -> Result<(), Failed> {
    let output = command.output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(()) } else { Err(printed.into()) }
}
