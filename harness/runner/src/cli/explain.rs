//! `armrepro explain`.

use super::Exit;
use super::case_choice::CaseChoice;
use crate::error::Result;
use crate::explain;
use crate::terminal::Console;
use crate::test_runner::TestRunner;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    case_choice: CaseChoice,
    /// Print only the job graph, as a Mermaid block to paste into an issue
    #[arg(long)]
    mermaid: bool,
    /// Print secure parameters, secrets and the answers of list*() in clear
    #[arg(long)]
    show_secrets: bool,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let (test, case, profile) = args.case_choice.load()?;
    let active = case.scenario.defects().active(&profile);
    if args.mermaid {
        explain::job_graph(console, &case.scenario, &active, args.show_secrets)?;
        return Ok(Exit::Success);
    }
    let runner = TestRunner {
        switches: profile.switches,
        show_secrets: args.show_secrets,
        ..TestRunner::default()
    };
    let result = runner.run_one(&test, &Ok(case.clone()), profile.era);
    explain::case(&mut console.out, &case, &active, &result, args.show_secrets);
    Ok(Exit::success_if(!result.verdict.fails()))
}
