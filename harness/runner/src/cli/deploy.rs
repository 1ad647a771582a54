//! `armrepro deploy`, `validate` and `what-if`.

use std::path::PathBuf;

use armrepro_arm::{Mode, Scope};
use armrepro_engine::{DEFAULT_NAME, Document, Operation, Outcome, TemplateView, ValueType};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde_json::json;

use super::{Exit, OutputFormat};
use crate::bicep::BicepOptions;
use crate::case::{MockFiles, Scenario, ScenarioStep, Transport, Version};
use crate::error::{Error, Result, unknown};
use crate::files::{ParameterEntries, Root};
use crate::mask::Mask;
use crate::profile::{Era, Profile, Switches};
use crate::result::Warning;
use crate::terminal::{Console, Terminal};
use crate::{explain, render};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The template: JSON, .bicep, or .bicepparam for the template that it is using
    template: PathBuf,
    /// A parameters file: JSON or .bicepparam
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
    /// One parameter, over those of the file. A value that is not a string is given as JSON
    #[arg(short = 'p', value_name = "NAME=VALUE")]
    assignments: Vec<String>,
    /// What exists in Azure beforehand, and how its providers answer
    #[arg(long, value_name = "FILE")]
    mocks: Option<PathBuf>,
    /// The id of a resource group, subscription or management group, or / [default: the group 'rg']
    #[arg(long, value_name = "ID")]
    scope: Option<Scope>,
    /// The deployment's name
    #[arg(long, default_value = DEFAULT_NAME)]
    name: String,
    /// The location of a deployment outside any resource group [default: westeurope]
    #[arg(long)]
    location: Option<String>,
    /// Complete also deletes the group's resources that the template lacks
    #[arg(long, default_value = "Incremental", ignore_case = true, value_parser = mode())]
    mode: Mode,
    /// The defects that hold: current, ideal, YYYY-MM or YYYY-MM-DD
    #[arg(long, value_name = "P", default_value = "current")]
    profile: Era,
    #[command(flatten)]
    switches: Switches,
    /// The form of the result
    #[arg(long, value_enum, default_value_t)]
    output: OutputFormat,
    /// Print secure parameters, secrets and the answers of list*() in clear
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    bicep: BicepOptions,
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
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["Incremental", "Complete"]).map(|name| {
        if name.eq_ignore_ascii_case("Complete") { Mode::Complete } else { Mode::Incremental }
    })
}

pub(super) fn run(console: &mut Console<'_>, args: Args, operation: Operation) -> Result<Exit> {
    let (template, mut parameters) = args.bicep.read(&args.template, args.parameters.as_deref())?;
    assign(&mut parameters.entries, &args.assignments, &template.document)?;
    let mocks = args.mocks.as_deref().map(|path| MockFiles::read(path, &Root::Anywhere));
    let scenario = Scenario {
        version: Version::NEWEST,
        scope: args.scope.unwrap_or_default(),
        mode: args.mode,
        mocks: mocks.transpose()?.unwrap_or_default(),
        steps: vec![ScenarioStep {
            parameters,
            operation,
            name: args.name,
            location: args.location,
            ..ScenarioStep::new(template)
        }],
    };
    scenario.check()?;
    let defects = scenario.defects();
    args.switches.check(defects.names())?;
    let active = defects.active(&Profile { era: args.profile, switches: args.switches });

    let mut run = scenario.run(&active, Transport::InProcess).map_err(|error| {
        let error = Mask::run_error(&error, args.show_secrets);
        Error { file: error.file.or(Some(args.template)), ..error }
    })?;
    // Before masking, which would change the ids that the causes refer to.
    let causes = Terminal::capture(|out| {
        if args.output == OutputFormat::Text {
            explain::failure(out, &scenario, &run, args.show_secrets);
        }
    });
    let mask = Mask::unless(args.show_secrets, &run.outcome.secrets);
    let warnings = scenario.warnings(&run, &mask);
    mask.outcome(&mut run.outcome);
    match args.output {
        OutputFormat::Json => console.out.json(&DeployOutput {
            outcome: &run.outcome,
            rules: run.outcome.rules(),
            warnings: &warnings,
        }),
        OutputFormat::Text => {
            render::outcome(&mut console.out, &run.outcome, &scenario.scope, &defects);
            render::warnings(&mut console.out, &warnings);
        }
    }
    console.out.verbatim(&causes);
    let exit = Exit::success_if(run.outcome.status.is_success());
    console.discard((scenario, run));
    Ok(exit)
}

/// Applies each `-p`. The template's declaration says whether `1` is a string or a number.
fn assign(
    parameters: &mut ParameterEntries,
    assignments: &[String],
    template: &Document,
) -> Result<()> {
    if assignments.is_empty() {
        return Ok(());
    }
    let template = TemplateView::new(template);
    for assignment in assignments {
        // No message quotes the value, which may be a secret.
        let (name, text) = assignment.split_once('=').ok_or_else(|| {
            Error::new("-p takes NAME=VALUE, and one has no '='; a file goes after --parameters")
        })?;
        let Some(declaration) = template.parameter(name) else {
            let declared = template.parameters();
            return Err(Error::new(format!(
                "-p: {}",
                unknown("parameter", name, declared.iter().map(|it| it.name.as_str()))
            )));
        };
        let value = match declaration.declared_type.value_type() {
            Some(ValueType::String | ValueType::SecureString) => text.into(),
            Some(ValueType::Bool)
                if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") =>
            {
                text.eq_ignore_ascii_case("true").into()
            }
            value_type => match (Document::parse("", text), value_type) {
                (Ok(value), _) => value.to_json(),
                (Err(_), None) => text.into(),
                (Err(_), Some(value_type)) => {
                    return Err(Error::new(format!(
                        "-p {name}: the type is {value_type}, so give the value as JSON"
                    )));
                }
            },
        };
        parameters.retain(|other, _| !other.eq_ignore_ascii_case(name));
        parameters.insert(name.into(), json!({"value": value}));
    }
    Ok(())
}
