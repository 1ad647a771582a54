//! `armrepro deploy`, `validate` and `what-if`.

use std::path::PathBuf;

use armrepro_engine::{Operation, Outcome, Status};
use serde::Serialize;
use serde_json::Value as Json;

use super::Exit;
use super::inputs::TemplateInputs;
use crate::case::Transport;
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::result::Warning;
use crate::state::State;
use crate::terminal::{Console, Terminal};
use crate::{explain, render};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    given: TemplateInputs,
    /// A mocks file that is read first if it is there, and holds the final cloud after a deployment
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// End with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// The form of the result
    #[arg(long, short, value_enum, default_value_t, ignore_case = true)]
    output: DeployFormat,
    #[command(flatten)]
    az: AzureCliOptions,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum DeployFormat {
    #[default]
    #[value(alias = "table", alias = "tsv", alias = "yaml", alias = "yamlc")]
    Text,
    #[value(alias = "jsonc")]
    Json,
    /// Only a failure and warnings, on standard error
    None,
}

// The further options of `az deployment group create`, so that its line can be pasted.
#[derive(clap::Args)]
struct AzureCliOptions {
    #[arg(long, short, hide = true)]
    what_if: bool,
    /// These change nothing where nobody is asked and nothing takes time.
    #[arg(
        long, short = 'c', hide = true, action = clap::ArgAction::Count,
        aliases = ["no-wait", "verbose", "debug", "only-show-errors", "proceed-if-no-change", "no-pretty-print"]
    )]
    confirm_with_what_if: u8,
    #[arg(long, hide = true, num_args = 0..=1, value_parser = ["true", "false"], ignore_case = true)]
    no_prompt: Option<Option<String>>,
    #[arg(long, short = 'u', hide = true)]
    template_uri: Option<String>,
    #[arg(long, short = 's', hide = true)]
    template_spec: Option<String>,
    #[arg(long, hide = true)]
    query: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1)]
    rollback_on_error: Option<Option<String>>,
}

impl AzureCliOptions {
    fn check(&self) -> Result<()> {
        let unsupported = [
            (self.template_uri.is_some(), "--template-uri: give a local file"),
            (self.template_spec.is_some(), "--template-spec: give a local file"),
            (self.query.is_some(), "--query: read `-o json`, or run `az` under `armrepro serve`"),
            (self.rollback_on_error.is_some(), "--rollback-on-error"),
        ];
        let given = unsupported.into_iter().find(|(is_given, _)| *is_given);
        given.map_or(Ok(()), |(_, option)| Err(Error::new(format!("not emulated: {option}"))))
    }
}

/// What `--output json` prints.
#[derive(Serialize)]
struct DeployOutput<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rules: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Json>,
}

pub(super) fn run(console: &mut Console<'_>, args: Args, operation: Operation) -> Result<Exit> {
    args.az.check()?;
    if console.is_whole_process {
        armrepro_engine::skip_freeing();
    }
    let operation = if args.az.what_if { Operation::WhatIf } else { operation };
    let (inputs, is_deployment) = (&args.given.inputs, operation == Operation::Deploy);
    let (state, mocks) = match &args.state {
        Some(path) => {
            State::open(path, inputs.mocks()?).map(|(state, mocks)| (Some(state), mocks))?
        }
        None => (None, inputs.mocks()?.unwrap_or_default()),
    };
    let scenario = args.given.scenario(operation, mocks)?;
    let mut run =
        scenario.run(&inputs.active(&scenario), Transport::InProcess).map_err(|error| {
            let error = scenario.fault(&error, inputs.show_secrets);
            Error { file: error.file.or(Some(scenario.steps[0].template.path.clone())), ..error }
        })?;
    let status = run.outcome.status;
    if let Some(state) = state.filter(|_| is_deployment && status != Status::Rejected) {
        state.save(&run.cloud, &scenario.scope, &run.outcome.secrets)?;
    }

    // Before masking, which would change the ids that the causes refer to.
    let causes = Terminal::capture(|out| {
        if args.output != DeployFormat::Json {
            explain::failure(out, &scenario, &run, inputs.show_secrets);
        }
    });
    let mask = Mask::unless(inputs.show_secrets, &run.outcome.secrets);
    let warnings = scenario.warnings(&run, &mask);
    mask.outcome(&mut run.outcome);
    if args.output == DeployFormat::Json {
        let mut resources = is_deployment.then(|| Json::from(run.cloud.resources()));
        resources.iter_mut().for_each(|resources| mask.json(resources));
        let (outcome, rules) = (&run.outcome, run.outcome.rules());
        let output = DeployOutput { outcome, rules, warnings: &warnings, resources };
        console.out.json(&output);
        console.discard(output);
    } else {
        let is_quiet = args.output == DeployFormat::None;
        let out = if is_quiet { &mut console.err } else { &mut console.out };
        if !is_quiet || !status.is_success() {
            render::outcome(out, &run.outcome, &scenario.scope, &scenario.defects());
        }
        render::warnings(out, &warnings);
        out.verbatim(&causes);
    }
    console.discard((scenario, run));
    let is_denied = args.deny_warnings && !warnings.is_empty();
    Ok(Exit::success_if(status.is_success() && !is_denied))
}
