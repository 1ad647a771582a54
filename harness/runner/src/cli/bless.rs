//! `armrepro bless`: the only writer of `snapshot.json`.

use std::path::PathBuf;

use serde_json::json;

use super::Exit;
use crate::bicep::BicepOptions;
use crate::case::{Case, SNAPSHOT, Test, Transport, discover_for};
use crate::error::Result;
use crate::files::{pretty, remove_leftovers, write_atomically};
use crate::judge::{Grounds, Mismatch, judge};
use crate::mask::Mask;
use crate::profile::Era;
use crate::render;
use crate::terminal::{BOLD, Console, RED, YELLOW, counted};
use crate::test_runner::isolated;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites, cases or variants
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    bicep: BicepOptions,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let (mut written, mut unchanged, mut failed) = (0, 0, 0);
    for test in discover_for(&args.bicep, &args.paths)? {
        match isolated(|| bless(console, &test)) {
            Ok(true) => written += 1,
            Ok(false) => unchanged += 1,
            Err(error) => {
                console
                    .err
                    .paint(RED.bold(), "error")
                    .line(format_args!(": {}: {error}", test.name));
                failed += 1;
            }
        }
    }
    console
        .out
        .text(format_args!("{} written, {unchanged} unchanged", counted(written, "snapshot")));
    console.out.line(if failed > 0 { format!(", {failed} failed") } else { String::new() });
    Ok(Exit::success_if(failed == 0))
}

/// Writes the snapshot unless it is already right, and says whether it did.
fn bless(console: &mut Console<'_>, test: &Test) -> Result<bool> {
    remove_leftovers(&test.folder());
    let case = test.load()?;
    let old = case.snapshot.clone().ok().flatten();
    let case = Case { snapshot: Ok(None), ..case };
    let judgement = judge(&case, &Era::Current.into(), Transport::InProcess);
    let run = match (judgement.run, judgement.grounds) {
        (Some(run), _) => run,
        (None, Grounds::NoOutcome(error)) => return Err(case.scenario.fault(&error, false)),
        (None, _) => return Ok(false),
    };
    if judgement.verdict.fails() {
        console.err.paint(YELLOW.bold(), "warning").line(format_args!(
            ": {} stays {}: a snapshot does not overrule expected.json",
            test.name, judgement.verdict
        ));
    }
    let new = case.scenario.snapshot(&run);
    if old.as_ref() == Some(&new) {
        return Ok(false);
    }
    let path = test.folder().join(SNAPSHOT);
    write_atomically(&path, pretty(&new))?;
    console.out.paint(BOLD, format_args!("wrote {}", path.display())).end();
    let diff = Mismatch { expected: old.unwrap_or(json!({})), actual: new }.diff("before", "after");
    // The old snapshot may date from before a value became a secret.
    render::diff(&mut console.out, 2, &Mask::new(&run.outcome.secrets).text(&diff));
    Ok(true)
}
