//! Follows `docs/walkthrough.md` and `docs/templates.md` in a new repository, and compares what is printed.
//!
//! In a `console` block, `$ ` starts a command, and a line `...` stands for any number of lines.
//! A `jsonc` block that opens with a comment is saved as the file that the comment names.

#[path = "../../runner/tests/scaffold/real_bicep.rs"]
mod real_bicep;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

type Checked = Result<(), Failed>;

fn main() -> ExitCode {
    let can_run = real_bicep::real_bicep().is_some() && which::which("git").is_ok();
    let trials = [
        Trial::test("walkthrough", || in_new_repository(walk_through)),
        Trial::test("templates", || in_new_repository(test_own_templates)),
    ];
    // Each changes the current folder of the process.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.map(|it| it.with_ignored_flag(!can_run)).into())
        .exit_code()
}

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")
}

fn in_new_repository(test: fn() -> Checked) -> Checked {
    let folder = tempfile::tempdir()?;
    env::set_current_dir(folder.path())?;
    let checked = run("git init --quiet", true).and_then(|_| test());
    env::set_current_dir(docs())?;
    checked
}

fn walk_through() -> Checked {
    fs::copy(docs().join("walkthrough/issue.md"), "issue.md")?;
    follow("walkthrough.md")?;
    let committed = run("git ls-tree -r --name-only HEAD", true)?;
    if committed.contains("expected.json") { Ok(()) } else { Err("no case was committed".into()) }
}

fn test_own_templates() -> Checked {
    let fresh_sources = || copy(&docs().join("templates/infra"), Path::new("infra"));
    fresh_sources()?;
    let page = follow("templates.md")?;

    let rows = page.lines().filter(|line| line.starts_with("| `infra/"));
    let mistakes: Vec<Vec<&str>> =
        rows.map(|row| row.split('`').skip(1).step_by(2).collect()).collect();
    assert_eq!(mistakes.len(), 4);
    for mistake in mistakes {
        let [file, old, new, shown] = mistake[..] else {
            return Err(format!("{mistake:?}").into());
        };
        fresh_sources()?;
        replace(file, old, new)?;
        let printed = run("armrepro test tests/prod", false)?;
        assert!(printed.contains(shown), "no {shown:?} in:\n{printed}");
    }

    fresh_sources()?;
    let steps = page.lines().filter_map(|line| line.trim_start().strip_prefix("- run: "));
    steps
        .filter(|step| step.starts_with("armrepro"))
        .try_for_each(|step| run(step, true).map(drop))?;
    assert!(fs::read_to_string("report/summary.md")?.contains("2 passed"));
    Ok(())
}

/// Does what a page shows, and gives its text.
fn follow(name: &str) -> Result<String, Failed> {
    let page = fs::read_to_string(docs().join(name))?.replace("\r\n", "\n");
    for block in page.split("\n```").skip(1).step_by(2) {
        if let Some((file, content)) =
            block.strip_prefix("jsonc\n// ").and_then(|it| it.split_once('\n'))
        {
            fs::write(file, content)?;
        }
        for step in block.strip_prefix("console").unwrap_or_default().split("\n$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = run(line, !shown.contains(" FAILED. "))?;
            if !matches(&shown.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
                return Err(format!(
                    "$ {line}\nThe page shows:\n{shown}\n\nIt printed:\n{printed}"
                )
                .into());
            }
        }
    }
    Ok(page)
}

/// What a command prints, its diagnostics first. It must end as `should_succeed` says.
fn run(line: &str, should_succeed: bool) -> Result<String, Failed> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let succeeded = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["armrepro", arguments @ ..] => armrepro::run(arguments, &mut out, &mut err) == 0,
        ["cat", file] => return Ok(fs::read_to_string(file)?),
        ["sed", "-i", script, file] => {
            let ["s", old, new, ""] = script.split('/').collect::<Vec<_>>()[..] else {
                return Err(format!("this test cannot run {line}").into());
            };
            return replace(file, old, new).map(|()| String::new());
        }
        ["git", arguments @ ..] => {
            // Neither the user's settings nor the repository of a hook that runs us may count.
            let mut git = Command::new(which::which("git")?);
            git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
            git.args(["-c", "user.name=armrepro", "-c", "user.email=armrepro@example.com"]);
            let output = git.args(arguments).output()?;
            (out, err) = (output.stdout, output.stderr);
            output.status.success()
        }
        _ => return Err(format!("this test cannot run {line}").into()),
    };
    let printed = String::from_utf8([err, out].concat())?;
    let printed = if cfg!(windows) { printed.replace('\\', "/") } else { printed };
    match succeeded == should_succeed {
        true => Ok(printed),
        false => Err(format!("$ {line}\nIt did not end as the page says:\n{printed}").into()),
    }
}

fn replace(file: &str, old: &str, new: &str) -> Checked {
    let text = fs::read_to_string(file)?;
    assert!(text.contains(old), "no {old:?} in {file}");
    Ok(fs::write(file, text.replace(old, new))?)
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.flatten().try_for_each(|it| copy(&it.path(), &to.join(it.file_name())))
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}
