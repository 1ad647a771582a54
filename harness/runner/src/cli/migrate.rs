//! `armrepro migrate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::Exit;
use crate::case::{Test, discover};
use crate::error::Result;
use crate::migrate::Migration;
use crate::terminal::{BOLD, Console, RED, counted};
use crate::test_runner::isolated;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites or cases. A variant stands for its whole case
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let tests = discover(&args.paths)?;
    let roots = tests.iter().map(|test| test.lineage().into_iter().next().unwrap_or(test.folder()));
    let roots: BTreeSet<PathBuf> = roots.collect();
    let by_folder: BTreeMap<PathBuf, &Test> =
        tests.iter().map(|test| (test.folder(), test)).collect();
    let plan = |root: &PathBuf| {
        // A test that was found from the user's path belongs to that path's suite, and reaches its files.
        let mut whole = discover(std::slice::from_ref(root))?;
        for test in &mut whole {
            *test = by_folder.get(&test.folder()).map_or(test.clone(), |found| Test::clone(found));
        }
        isolated(|| Migration::plan(&whole))
    };
    let plans: Vec<Result<Migration>> = roots.par_iter().map(plan).collect();
    let (mut migrated, mut unchanged, mut failed) = (0, 0, 0);
    for (root, plan) in roots.iter().zip(plans) {
        match plan.and_then(|plan| plan.write().map(|()| plan)) {
            Ok(plan) if plan.is_empty() => unchanged += 1,
            Ok(plan) => {
                console.out.paint(BOLD, format_args!("migrated {}", root.display())).end();
                for (file, note) in &plan.notes {
                    console.out.line(format_args!("  {}: {note}", file.display()));
                }
                migrated += 1;
            }
            Err(error) => {
                console.err.paint(RED.bold(), "error").text(": ").block(0, &error.to_string());
                failed += 1;
            }
        }
    }
    let migrated = counted(migrated, "case");
    console
        .out
        .line(format_args!("{migrated} migrated, {unchanged} up to date, {failed} not migrated"));
    Ok(Exit::success_if(failed == 0))
}
