//! Runs the commands of `docs/walkthrough.md` in a new repository, and compares what they print.
//!
//! In a `console` block, `$ ` starts a command, and a line `...` stands for any number of lines.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let named = env::var_os("ARMREPRO_BICEP").is_some_and(|program| !program.is_empty());
    let can_run = (named || which::which("bicep").is_ok()) && which::which("git").is_ok();
    let trial = Trial::test("walkthrough", walk_through).with_ignored_flag(!can_run);
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit_code()
}

fn walk_through() -> Result<(), Failed> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let page = fs::read_to_string(docs.join("walkthrough.md"))?.replace("\r\n", "\n");
    let folder = tempfile::tempdir()?;
    fs::copy(docs.join("walkthrough/issue.md"), folder.path().join("issue.md"))?;
    // This is the only test of its process.
    env::set_current_dir(folder.path())?;
    run(&["git", "init", "--quiet"])?;

    let blocks = page.split("```console\n").skip(1).filter_map(|block| block.split("\n```").next());
    for session in blocks {
        for step in format!("\n{session}").split("\n$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let words = shlex::split(line).ok_or("a quote is not closed")?;
            let printed = run(&words.iter().map(String::as_str).collect::<Vec<_>>())?;
            let printed = if cfg!(windows) { printed.replace('\\', "/") } else { printed };
            if !matches(&shown.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
                return Err(format!(
                    "$ {line}\nThe page shows:\n{shown}\n\nIt printed:\n{printed}"
                )
                .into());
            }
        }
    }
    let committed = run(&["git", "ls-tree", "-r", "--name-only", "HEAD"])?;
    env::set_current_dir(docs)?;
    if committed.contains("expected.json") { Ok(()) } else { Err("no case was committed".into()) }
}

/// What a command prints, its diagnostics first. It must succeed.
fn run(words: &[&str]) -> Result<String, Failed> {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let succeeded = match words {
        ["armrepro", arguments @ ..] => armrepro::run(arguments, &mut out, &mut err) == 0,
        ["cat", file] => return Ok(fs::read_to_string(file)?),
        ["git", arguments @ ..] => {
            // Neither the user's settings nor the repository of a hook that runs us may count.
            let mut git = Command::new(which::which("git")?);
            git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
            git.args(["-c", "user.name=armrepro", "-c", "user.email=armrepro@example.com"]);
            let output = git.args(arguments).output()?;
            (out, err) = (output.stdout, output.stderr);
            output.status.success()
        }
        _ => return Err(format!("this test cannot run {words:?}").into()),
    };
    let printed = String::from_utf8([err, out].concat())?;
    if succeeded { Ok(printed) } else { Err(format!("{words:?} failed:\n{printed}").into()) }
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}
