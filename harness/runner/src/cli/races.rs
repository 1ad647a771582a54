//! `armrepro races`.

use std::path::{Path, PathBuf};

use armrepro_arm::{ArmError, DefectSet};
use armrepro_engine::{Operation, Status};
use serde::Serialize;

use super::case_choice::load_one;
use super::inputs::TemplateInputs;
use super::{Exit, OutputFormat};
use crate::case::{CASE, EXPECTED, Scenario, Transport};
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::profile::Profile;
use crate::race_report::{RaceReport, Untried};
use crate::races::{self, Aim};
use crate::render;
use crate::state::State;
use crate::terminal::{Console, GREEN, RED, Terminal, YELLOW, counted};

#[derive(clap::Args)]
#[command(mut_arg("template", |arg| arg.value_name("TEMPLATE|CASE").help(
    "A template (JSON, .bicep or .bicepparam), or the folder of a case"
)))]
pub(super) struct Args {
    #[command(flatten)]
    given: TemplateInputs,
    /// A file of `deploy --state`, which holds the cloud to start from. It is not changed
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// The form of the result
    #[arg(long, short, value_enum, default_value_t)]
    output: OutputFormat,
}

/// What `--output json` prints.
#[derive(Serialize)]
struct RacesOutput {
    /// How the usual order ends.
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ArmError>,
    races: Vec<RaceReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    untried: Option<Untried>,
    /// How many runs the search took, with that in the usual order.
    runs: usize,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let show_secrets = args.given.inputs.show_secrets;
    let (scenario, active) = args.scenario()?;
    if scenario.steps.iter().all(|step| step.operation != Operation::Deploy) {
        return Err(Error::new("this case deploys nothing, and only a deployment has races"));
    }
    let usual = scenario.run(&active, Transport::InProcess);
    let usual = usual.map_err(|error| Mask::run_error(&error, show_secrets))?;
    let mut races = races::search(&scenario, &usual, Aim::All);
    let mask = races.mask(&usual, show_secrets);
    let mut error = usual.outcome.error.clone();
    error.iter_mut().for_each(|error| mask.error(error));

    let status = usual.outcome.status;
    let still_fails = !races.mended.as_ref().unwrap_or(&usual.outcome).status.is_success();
    let exit = match (races.found.is_empty(), races.untried.is_some() || status == Status::Rejected)
    {
        (false, _) => Exit::Failure,
        (true, true) => Exit::Unusable,
        (true, false) => Exit::Success,
    };
    let (untried, runs) = (races.untried, races.runs + 1);
    let output = RacesOutput { status, error, races: races.found, untried, runs };
    match args.output {
        OutputFormat::Json => console.out.json(&output),
        OutputFormat::Text => print(&mut console.out, &output, still_fails),
    }
    if races.has_instant_replication && args.output == OutputFormat::Text {
        console.out.end();
        console.out.line(
            "A principal that the deployment makes was taken to replicate at once. \
             To search that too, put \"replicationDelay\": 60 in the mocks.",
        );
    }
    console.discard((scenario, usual));
    Ok(exit)
}

impl Args {
    /// What to search, and the defects that are on for it.
    fn scenario(&self) -> Result<(Scenario, DefectSet)> {
        let inputs = &self.given.inputs;
        let mocks = match &self.state {
            Some(path) if !path.exists() => {
                return Err(Error::in_file(path, "there is no such file"));
            }
            Some(path) => Some(State::open(path, inputs.mocks()?)?.1),
            None => inputs.mocks()?,
        };
        let Some(path) = self.given.template.as_ref().filter(|path| is_case(path)) else {
            let scenario = self.given.scenario(Operation::Deploy, mocks.unwrap_or_default())?;
            let active = inputs.active(&scenario);
            return Ok((scenario, active));
        };
        if inputs.describes_deployment() {
            let cause =
                "a case has its own parameters, scope, name and mode: change them in its files";
            return Err(Error::new(cause));
        }
        let (_, case, named) = load_one(&inputs.bicep, path.clone())?;
        let mut scenario = case.scenario;
        mocks.into_iter().for_each(|mocks| scenario.mocks.push(mocks));
        scenario.check()?;
        inputs.switches.check(scenario.defects().switch_names())?;
        let era = named.unwrap_or_else(|| inputs.profile.clone());
        let active = scenario.defects().active(&Profile { era, switches: inputs.switches.clone() });
        Ok((scenario, active))
    }
}

/// Whether `path` is a case's folder, one of the files that make it one, or the name of a test.
fn is_case(path: &Path) -> bool {
    path.is_dir()
        || path.file_name().is_some_and(|name| name == CASE || name == EXPECTED)
        || !path.exists() && path.extension().is_none()
}

fn print(out: &mut Terminal<'_>, output: &RacesOutput, still_fails: bool) {
    match (output.races.len(), &output.untried, output.status) {
        (0, _, Status::Rejected) => out.paint(RED.bold(), "Nothing was searched."),
        (0, Some(_), _) => out.paint(YELLOW.bold(), "No race was found so far."),
        (0, None, _) => out.paint(GREEN.bold(), "No race was found."),
        (count, ..) => out.paint(RED.bold(), format_args!("Found {}.", counted(count, "race"))),
    }
    .end();
    render::races(out, 0, &output.races, output.untried.as_ref());
    if let Some(error) = output.error.as_ref().filter(|_| still_fails) {
        out.end();
        out.line(match output.status {
            Status::Rejected => "ARM refuses the deployment before any job starts:",
            _ => "The deployment fails in every order, and the jobs behind that failure were not searched:",
        });
        render::error_tree(out, 2, error);
    }
}
