//! `armrepro diff`.

use std::path::{Path, PathBuf};

use armrepro_engine::{Change, Outcome, TemplateView};
use serde_json::{Value as Json, json};

use super::Exit;
use super::inputs::Inputs;
use super::parameters::Source;
use crate::case::{Scenario, ScenarioRun, ScenarioStep, Transport};
use crate::diff::resource_changes;
use crate::error::{Error, Result};
use crate::files::{JsonFile, Revision};
use crate::mask::Mask;
use crate::render::{Comparison, Ending};
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The old template, or with --base the template as it is now: JSON, .bicep or .bicepparam
    #[arg(value_name = "OLD|SOURCE")]
    first: PathBuf,
    /// The new template
    #[arg(required_unless_present = "base", conflicts_with = "base")]
    new: Option<PathBuf>,
    /// Compare with the template and its parameters files as they are in this git commit
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    /// The form of the result
    #[arg(long, short, value_enum, default_value_t)]
    output: DiffFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let (inputs, mocks) = (&args.inputs, args.inputs.mocks()?.unwrap_or_default());
    let sources = inputs.parameters.sources(false)?;
    let new = inputs.step(args.new.as_ref().unwrap_or(&args.first), &sources)?;
    let old = match &args.base {
        Some(name) => step_in_commit(inputs, &args.first, name, sources)?,
        None => old_step(inputs, &args.first, sources)?,
    };
    let new = inputs.scenario(new, mocks.clone())?;
    let old = match old {
        Some(step) => inputs.scenario(step, mocks)?,
        None => Scenario { steps: vec![empty_step()?], ..new.clone() },
    };
    let deploy = |scenario: &Scenario| {
        let run = scenario.run(&inputs.active(scenario), Transport::InProcess);
        run.map_err(|error| scenario.fault(&error, inputs.show_secrets))
    };
    let comparison = compare(deploy(&old)?, deploy(&new)?, inputs.show_secrets);
    match args.output {
        DiffFormat::Text => comparison.text(&mut console.out),
        DiffFormat::Json => console.out.json(&comparison),
        DiffFormat::Markdown => console.out.block(0, &comparison.markdown(&new.scope)),
    }
    Ok(Exit::success_if(comparison.is_empty()))
}

/// The old side, which is not given the parameters that only the new one declares.
fn old_step(
    inputs: &Inputs,
    template: &Path,
    mut sources: Vec<Source>,
) -> Result<Option<ScenarioStep>> {
    let files: Vec<Source> = sources.iter().filter(|it| it.as_bicep().is_some()).cloned().collect();
    let declared = TemplateView::new(&inputs.step(template, &files)?.template.document);
    sources.retain(
        |it| !matches!(it, Source::Assignment(name, _) if declared.parameter(name).is_none()),
    );
    let mut step = inputs.step(template, &sources)?;
    step.parameters.entries.retain(|name, _| declared.parameter(name).is_some());
    Ok(Some(step))
}

/// The old side from a commit. There is none if the template is newer than that.
fn step_in_commit(
    inputs: &Inputs,
    template: &Path,
    name: &str,
    mut sources: Vec<Source>,
) -> Result<Option<ScenarioStep>> {
    let revision = Revision::open(template, name)?;
    let Some(template) = revision.file(template) else { return Ok(None) };
    for source in &mut sources {
        if let Source::File(path) = source {
            *path = revision.file(path).unwrap_or(path.clone());
        }
    }
    old_step(inputs, &template, sources).map_err(|error| {
        let folder = format!("{}{}", revision.folder().display(), std::path::MAIN_SEPARATOR);
        Error::new(error.to_string().replace(&folder, &format!("{name}:")))
    })
}

fn empty_step() -> Result<ScenarioStep> {
    let schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
    let template = json!({"$schema": schema, "contentVersion": "1.0.0.0", "resources": []});
    JsonFile::parse(Path::new("an empty template"), template.to_string()).map(ScenarioStep::new)
}

/// The difference is taken before masking, so that a changed secret shows as a change.
fn compare(old: ScenarioRun, new: ScenarioRun, show_secrets: bool) -> Comparison {
    let values = |outcome: &Outcome| -> Json {
        let outputs = outcome.outputs.iter().flatten();
        outputs.map(|(name, output)| (name.clone(), output["value"].clone())).collect()
    };
    let outputs = Change::between("", Some(&values(&old.outcome)), Some(&values(&new.outcome)));
    let changes = resource_changes(&old.cloud, &new.cloud);
    let mut secrets = old.outcome.secrets.clone();
    secrets.append(new.outcome.secrets.clone());
    let mask = Mask::unless(show_secrets, &secrets);
    let masked = |mut change: Change| {
        mask.change(&mut change);
        change
    };
    let ending = |Outcome { status, mut error, .. }| {
        error.iter_mut().for_each(|error| mask.error(error));
        Ending { status, error }
    };
    Comparison {
        changes: changes.into_iter().map(masked).collect(),
        outputs: outputs.and_then(|outputs| masked(outputs).delta).unwrap_or_default(),
        old: ending(old.outcome),
        new: ending(new.outcome),
    }
}
