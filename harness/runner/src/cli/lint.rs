//! `armrepro lint`.

use std::path::PathBuf;

use super::Exit;
use crate::bicep::BicepOptions;
use crate::case::{Test, discover_for};
use crate::error::Result;
use crate::lint;
use crate::terminal::{Console, counted};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites, cases, variants, or mocks files that are part of no case
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    bicep: BicepOptions,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let stands_alone = |path: &PathBuf| path.is_file() && !Test::is_part_of_case(path);
    let (files, folders): (Vec<_>, Vec<_>) = args.paths.into_iter().partition(stands_alone);
    let (mut findings, older) = lint::tests(&discover_for(&args.bicep, &folders)?);
    for folder in older {
        let note = "this case is version 1: it has no provider rules, no search for races, and a * in \
            an id means some match; run `armrepro migrate`";
        console.out.line(format_args!("note: {}: {note}", folder.display()));
    }
    findings.extend(files.iter().flat_map(|path| lint::mocks_file(path)));
    findings.iter().for_each(|finding| console.out.line(finding));
    console.out.line(counted(findings.len(), "finding"));
    Ok(Exit::success_if(findings.is_empty()))
}
