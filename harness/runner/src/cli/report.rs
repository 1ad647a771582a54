//! `armrepro report`.

use std::path::PathBuf;

use super::Exit;
use crate::error::Result;
use crate::report::{Baseline, annotate, merge};
use crate::terminal::{Console, GREEN, RED, YELLOW};

/// The most changes that are printed.
const LISTED: usize = 25;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The report folders of shards and lanes. One that is not there makes the report incomplete
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The report of an earlier run: lead with what changed since
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Where to write results.json, junit.xml, summary.md and index.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let mut report = merge(&args.folders);
    let is_empty = report.is_empty();
    report.baseline = args.baseline.map(|folder| Baseline::compare(&mut report, &folder));
    report.write(&args.out)?;

    report.origins().iter().for_each(|origin| console.out.line(origin));
    for gap in report.gaps() {
        console.err.paint(RED.bold(), "incomplete").line(format_args!(": {gap}"));
    }
    if let Some(baseline) = &report.baseline {
        for note in &baseline.notes {
            console.err.paint(YELLOW, "note").line(format_args!(": {note}"));
        }
        if baseline.found {
            console.out.line(baseline.headline());
            baseline.print(&mut console.out, LISTED);
        }
    }
    let (style, word) = if report.is_ok() { (GREEN, "ok") } else { (RED, "FAILED") };
    let page = args.out.join("index.html");
    console.out.paint(style, word).line(format_args!(
        ": {}; see {}",
        report.headline(),
        page.display()
    ));
    annotate(&mut console.out, &report);
    Ok(if is_empty { Exit::Unusable } else { Exit::success_if(report.is_ok()) })
}
