//! `armrepro test`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use super::{Exit, OutputFormat};
use crate::case::{Test, Transport, discover_for};
use crate::error::{Error, Result};
use crate::profile::{Defects, Era, Switches};
use crate::render;
use crate::report::{LaneOptions, Origin, Report, annotate, on_github};
use crate::result::{Tally, TestResult};
use crate::terminal::Console;
use crate::test_runner::{TestRunner, isolated};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites, cases or variants
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// current, ideal, YYYY-MM or YYYY-MM-DD [default: those that show each bug and its fix]
    #[arg(long = "profile", value_name = "P", value_delimiter = ',')]
    profiles: Vec<Era>,
    /// Run under one profile for each set of defects that has held
    #[arg(long)]
    matrix: bool,
    #[command(flatten)]
    switches: Switches,
    /// Run only the tests whose name, CASE::PROFILE, holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    lane: LaneOptions,
    /// Write results.json, junit.xml, summary.md and index.html into this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// How the engine reaches the mocks
    #[arg(long, value_enum, default_value_t)]
    transport: Transport,
    /// End with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// The form of the results
    #[arg(long, short, value_enum, default_value_t)]
    output: OutputFormat,
    /// Print secure parameters, secrets and the answers of list*() in clear
    #[arg(long)]
    show_secrets: bool,
}

/// What `--output json` prints.
#[derive(Serialize)]
struct TestOutput<'a> {
    results: &'a [TestResult],
    summary: &'a Tally,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let lane = args.lane.open()?;
    let tests = discover_for(&lane.bicep, &args.paths)?;
    check_switches(&args.switches, &tests)?;
    let runner = TestRunner {
        eras: args.profiles,
        matrix: args.matrix,
        switches: args.switches,
        filter: args.filter,
        transport: args.transport,
        show_secrets: args.show_secrets,
        rerun_from: None,
    };
    check_filter(&runner, &tests)?;
    let is_reported = args.report.is_some() || on_github();
    let first = tests.first().filter(|_| is_reported);
    let origin = first.map(|test| Origin::of(&test.folder(), &runner.switches)).unwrap_or_default();
    // Only now: bad usage must leave the report of an earlier run as it is.
    args.report.as_deref().map(|folder| Report::begin(folder, origin.clone())).transpose()?;
    let run = |runner: &TestRunner| -> Vec<TestResult> {
        tests.par_iter().flat_map_iter(|test| lane.run(runner, test)).collect()
    };
    let results = run(&runner);
    let summary: Tally = results.iter().map(|result| result.verdict).collect();
    let is_denied = args.deny_warnings && results.iter().any(|it| !it.warnings.is_empty());
    if let Some(description) = lane.description() {
        console.err.line(format_args!("lane: {description}"));
    }
    match args.output {
        OutputFormat::Json => {
            console.out.json(&TestOutput { results: &results, summary: &summary })
        }
        OutputFormat::Text => render::results(&mut console.out, &results),
    }

    if is_reported {
        // These are passed around, so they hold no secret whatever the terminal shows.
        let masked = TestRunner { show_secrets: false, ..runner };
        let results = if args.show_secrets { run(&masked) } else { results };
        let report = Report::new(&lane, origin, results);
        args.report.map(|folder| report.write(&folder)).transpose()?;
        annotate(
            if args.output == OutputFormat::Json { &mut console.err } else { &mut console.out },
            &report,
        );
    }
    if is_denied {
        console.err.line("There are warnings, and --deny-warnings is given.");
    }
    Ok(Exit::success_if(summary.failures() == 0 && !is_denied))
}

/// Refuses a filter that leaves no test. Only a case whose outline has a match is compiled.
fn check_filter(runner: &TestRunner, tests: &[Test]) -> Result<()> {
    let Some(filter) = &runner.filter else { return Ok(()) };
    let is_chosen = |test: &Test| {
        let has_era = |case: Result<_>| !runner.eras(test, case.as_ref().ok()).is_empty();
        (has_era(isolated(|| test.outline())) || !runner.eras(test, None).is_empty())
            && has_era(isolated(|| test.load()))
    };
    match tests.par_iter().any(is_chosen) {
        true => Ok(()),
        false => Err(Error::new(format!("no case found: no test's name holds '{filter}'"))),
    }
}

/// A switch may name a built-in defect, or one that any of the cases declares.
fn check_switches(switches: &Switches, tests: &[Test]) -> Result<()> {
    let built_in = Defects::built_in();
    switches.check(built_in.names()).or_else(|_| {
        let cases = tests.iter().filter_map(|test| isolated(|| test.outline()).ok());
        let known: Vec<Defects> = cases.map(|case| case.scenario.defects()).collect();
        let own = known.iter().flat_map(Defects::switch_names);
        let all = BTreeSet::from_iter(built_in.names().chain(own));
        switches.check(all.iter().copied())
    })
}
