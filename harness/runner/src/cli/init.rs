//! `armrepro init`.

use std::path::PathBuf;

use rayon::prelude::*;

use super::Exit;
use crate::bicep::BicepOptions;
use crate::case::{EXPECTED, discover_for};
use crate::error::Result;
use crate::init::NewSuite;
use crate::render;
use crate::terminal::Console;
use crate::test_runner::{TestRunner, shell};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Your template: .bicep or JSON, or a .bicepparam for that one case
    source: PathBuf,
    /// The folder for the cases
    #[arg(long, value_name = "DIR", default_value = "tests")]
    out: PathBuf,
    #[command(flatten)]
    bicep: BicepOptions,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let plan = NewSuite::new(&args.bicep, &args.source, &args.out)?;
    plan.write()?;
    let out = &mut console.out;
    plan.marker.iter().for_each(|path| out.line(format_args!("wrote {}", path.display())));
    for case in &plan.cases {
        out.line(format_args!("wrote {}", case.folder.display()));
        case.notes.iter().for_each(|note| out.block(2, note));
    }
    out.end();

    // What was written is loaded and run as any case is, so these are the verdicts that it will get.
    let folders: Vec<PathBuf> = plan.cases.into_iter().map(|case| case.folder).collect();
    let tests = discover_for(&args.bicep, &folders)?;
    let results: Vec<_> =
        tests.par_iter().flat_map_iter(|it| TestRunner::default().run(it)).collect();
    render::results(out, &results);
    out.end();
    let failed = results.iter().find(|result| result.verdict.fails());
    if let Some(test) = failed.and_then(|result| tests.iter().find(|it| it.name == result.case)) {
        let explain = shell(["armrepro", "explain", &test.folder().to_string_lossy()]);
        out.line(format_args!("To see why a case fails, and which mocks it lacks: {explain}"));
    }
    let test = shell(["armrepro", "test", &args.out.to_string_lossy()]);
    out.line(format_args!("Add what must hold to each {EXPECTED}, then run: {test}"));
    Ok(Exit::Success)
}
