//! From a bug report to a case: what `armrepro new` does.
//!
//! The modules read in order. `issue` cuts a thread into blocks, and `report`, `command` and
//! `evidence` read what they say. `candidate` sorts the blocks by template, `repair` makes each
//! compile, and `thread` puts all that together. `complete` makes up parameters and mocks until a
//! template runs, `survey` runs it over the matrix, and `attempts` varies it until the report shows.
//! `finding` says where the report belongs, `folder` writes the case, and `summary` tells of it.

mod attempts;
mod bundle;
mod candidate;
mod command;
mod complete;
mod duplicates;
mod evidence;
mod excerpt;
mod expected;
mod finding;
mod folder;
mod ids;
mod inputs;
mod issue;
mod linked;
mod loaded;
mod next_steps;
mod parameters;
mod race;
mod repair;
mod report;
mod secrets;
mod setup;
mod shapes;
mod summary;
mod survey;
mod thread;
mod unshown;
mod uses;

use std::path::PathBuf;

use armrepro_arm::Scope;

use self::bundle::Bundle;
use self::finding::{ThreadContext, TriageFinding};
use self::loaded::LoadedTemplate;
pub(crate) use self::parameters::{made_up as made_up_parameter, missing as missing_parameters};
use self::report::Symptoms;
use self::setup::Setup;
use self::summary::TriageSummary;
use self::survey::Survey;
use self::thread::{Templates, Thread};
use crate::bicep::BicepOptions;
use crate::error::{Error, Result};
use crate::files;
use crate::terminal::Console;

// What a case is made from.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["issue", "template"]).required(true).multiple(true))]
pub(crate) struct NewOptions {
    /// The case's folder, which must be new or empty
    dir: PathBuf,
    /// The report: Markdown, or the JSON of `gh issue view --json title,body,url,comments`; - is stdin
    #[arg(long, value_name = "FILE")]
    issue: Option<PathBuf>,
    /// The template, as JSON or Bicep, in place of the report's first
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Its parameters, as JSON or .bicepparam, in place of the report's
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
    /// What Azure's tools printed: resources, a deployment's operations, an exported template, an error or a what-if
    #[arg(long, value_name = "FILE", num_args = 1)]
    evidence: Vec<PathBuf>,
    /// The id of a resource group, subscription or management group, or / [default: as the report says]
    #[arg(long, value_name = "ID")]
    scope: Option<Scope>,
    #[command(flatten)]
    bicep: BicepOptions,
}

/// The case, before it is written.
enum Draft {
    /// Its own template, then those of its variants.
    Runnable(Vec<CaseTemplate>),
    /// What there is of a report that gives nothing to run.
    Outline(Box<Outline>),
}

/// A template of the new case, with all that was found out about it.
struct CaseTemplate {
    /// The variant's folder. Empty for the case itself.
    name: String,
    loaded: LoadedTemplate,
    survey: Survey,
    finding: TriageFinding,
}

struct Outline {
    /// The sources that do not compile, if there are any.
    bundle: Bundle,
    setup: Setup,
    mocks: serde_json::Value,
    reported: Symptoms,
    finding: TriageFinding,
}

impl Draft {
    fn parts(&self) -> &[CaseTemplate] {
        if let Draft::Runnable(parts) = self { parts } else { &[] }
    }

    fn finding(&self) -> &TriageFinding {
        match self {
            Draft::Runnable(parts) => &parts[0].finding,
            Draft::Outline(outline) => &outline.finding,
        }
    }

    fn reported(&self) -> &Symptoms {
        match self {
            Draft::Runnable(parts) => &parts[0].survey.reported,
            Draft::Outline(outline) => &outline.reported,
        }
    }
}

/// Writes the case, and says what was found.
pub(crate) fn create(console: &mut Console<'_>, options: &NewOptions, as_json: bool) -> Result<()> {
    files::check_free(&options.dir)?;
    let mut notes = Vec::new();
    let thread = Thread::read(options, &mut notes)?;
    let mut tell = |summary: TriageSummary| match as_json {
        true => console.out.json(&summary),
        false => summary.print(&mut console.out),
    };
    let mut context = thread.context();
    let draft = match thread.templates(options, &mut context, &mut notes)? {
        Templates::Loaded(templates) => Draft::Runnable(parts(templates, &context, &mut notes)?),
        Templates::Unusable { bundle, supply, refusal } => {
            let reported = thread.reported();
            let finding = TriageFinding::without_template(&reported, &context, supply);
            if let Some(error) =
                refusal.filter(|_| reported.is_empty() || options.template.is_some())
            {
                tell(TriageSummary::without_case(&finding, notes));
                return Err(error);
            }
            let (mut setup, mocks) = thread.surroundings(options, None)?;
            if !reported.changes.is_empty() {
                setup = setup.with_steps(
                    armrepro_engine::Operation::WhatIf,
                    mocks.get("resources").is_none(),
                );
            }
            Draft::Outline(Box::new(Outline { bundle, setup, mocks, reported, finding }))
        }
    };
    let neighbours = duplicates::find(&options.dir, &draft);
    folder::write(&options.dir, &thread.issue, &draft)?;
    tell(TriageSummary::new(&options.dir, &draft, notes, neighbours)?);
    Ok(())
}

/// Surveys each template. The case itself is the first that shows the report, or else the first.
fn parts(
    mut templates: Vec<LoadedTemplate>,
    context: &ThreadContext,
    notes: &mut Vec<String>,
) -> Result<Vec<CaseTemplate>> {
    let mut root = templates.remove(0);
    let mut survey = secrets::search_without(&mut root, None)?;
    if survey.shown.is_empty() && !root.reported.is_empty() && root.is_from_thread {
        for other in templates.iter_mut().filter(|other| other.reported.is_empty()) {
            other.reported = root.reported.clone();
            if let Some(shows) =
                secrets::search_without(other, None).ok().filter(|it| !it.shown.is_empty())
            {
                (survey, root.reported) = (shows, Symptoms::default());
                std::mem::swap(&mut root, other);
                break;
            }
            other.reported = Symptoms::default();
        }
    }
    let finding = TriageFinding::new(&root, &survey, context);
    let mut parts = vec![CaseTemplate { name: String::new(), loaded: root, survey, finding }];
    for (number, mut loaded) in (2..).zip(templates) {
        let surveyed =
            secrets::search_without(&mut loaded, Some(&parts[0].survey)).and_then(|survey| {
                let finding = TriageFinding::new(&loaded, &survey, &ThreadContext::default());
                // A variant that cannot run would only make the case fail.
                match survey.ideal.is_err()
                    || survey.other_failure().is_some() && !finding.fails_by_itself
                {
                    true => Err(Error::new(finding.summary)),
                    false => Ok((survey, finding)),
                }
            });
        match surveyed {
            Ok((survey, finding)) => parts.push(CaseTemplate {
                name: format!("template-{number}"),
                loaded,
                survey,
                finding,
            }),
            Err(error) => {
                notes.push(format!("the template at {} is left out:\n{error}", loaded.origin))
            }
        }
    }
    Ok(parts)
}
