//! From a bug report to a case: what `armrepro new` does.
//!
//! The modules read in order. `issue` cuts a thread into blocks and `report` reads the errors in
//! it. `candidate` sorts the blocks by template, and `loaded` compiles each. `complete` makes
//! up parameters and mocks until it runs, `finding` runs it over the matrix, and `folder` writes
//! the case.

mod bundle;
mod candidate;
mod complete;
mod duplicates;
mod expected;
mod finding;
mod folder;
mod ids;
mod issue;
mod loaded;
mod parameters;
mod report;
mod secrets;
mod summary;

use std::path::{Path, PathBuf};

use armrepro_arm::Scope;

use self::candidate::Candidate;
use self::finding::Finding;
use self::ids::Ids;
use self::issue::{Block, BlockKind, Issue};
use self::loaded::LoadedTemplate;
pub(crate) use self::parameters::{made_up as made_up_parameter, missing as missing_parameters};
use self::report::ReportedError;
use crate::bicep::BicepOptions;
use crate::error::{Error, Result};
use crate::files;
use crate::terminal::{Console, YELLOW, counted};

/// The most templates that are taken from one thread.
const TEMPLATES: usize = 20;

/// What a case is made from.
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
    /// The id of a resource group, subscription or management group, or / [default: as the template says]
    #[arg(long, value_name = "ID")]
    scope: Option<Scope>,
    #[command(flatten)]
    bicep: BicepOptions,
}

/// A template of the new case, with all that was found out about it.
struct CaseTemplate {
    /// The variant's folder. Empty for the case itself.
    name: String,
    loaded: LoadedTemplate,
    finding: Finding,
}

/// Writes the case, and says what was found.
pub(crate) fn create(console: &mut Console<'_>, options: &NewOptions) -> Result<()> {
    files::check_free(&options.dir)?;
    let mut issue = options.issue.as_deref().map(read_issue).transpose()?.unwrap_or_default();
    let mut notes = Vec::new();
    let templates = templates(options, &mut issue, &mut notes);
    for note in notes {
        console.err.paint(YELLOW.bold(), "note").text(": ").block(0, &note);
    }
    let mut parts: Vec<CaseTemplate> = Vec::new();
    for (number, mut loaded) in (1..).zip(templates?) {
        let finding = secrets::find_without(&mut loaded, parts.first().map(|root| &root.finding))?;
        let name = if parts.is_empty() { String::new() } else { format!("template-{number}") };
        parts.push(CaseTemplate { name, loaded, finding });
    }
    let duplicates = duplicates::find(&options.dir, &parts[0].finding);
    folder::write(&options.dir, &issue, &parts)?;
    summary::print(&mut console.out, &options.dir, &parts, &duplicates)
}

fn read_issue(path: &Path) -> Result<Issue> {
    let (name, text) = match path.to_str() {
        Some("-") => {
            (Path::new("stdin"), files::read_stream(Path::new("stdin"), std::io::stdin(), 0)?)
        }
        _ => (path, files::read_text(path)?),
    };
    Issue::parse(&text).map_err(|error| {
        let cause = format!(
            "this is not the JSON of `gh issue view --json title,body,url,comments`: {error}"
        );
        Error::at(name, (error.line(), error.column()), cause)
    })
}

/// The templates that can be run, the case's own first. What is passed over is said in `notes`.
fn templates(
    options: &NewOptions,
    issue: &mut Issue,
    notes: &mut Vec<String>,
) -> Result<Vec<LoadedTemplate>> {
    let blocks = issue.blocks();
    let mut candidates = candidates(options, &blocks)?;
    if candidates.len() > TEMPLATES {
        notes.push(format!("of {} templates, the first {TEMPLATES} are taken", candidates.len()));
        candidates.truncate(TEMPLATES);
    }

    let mut scope = options.scope.iter().map(|scope| format!("{scope}/")).collect::<Vec<_>>();
    let texts = scope
        .iter_mut()
        .chain(issue.texts())
        .chain(candidates.iter_mut().flat_map(Candidate::texts));
    let mut texts: Vec<&mut String> = texts.collect();
    let ids = Ids::find(texts.iter().map(|text| text.as_str()));
    texts.iter_mut().for_each(|text| **text = ids.replace(text));
    if ids.count() > 0 {
        notes.push(format!(
            "replaced {} by ours",
            counted(ids.count(), "subscription or tenant id")
        ));
    }
    let scope = scope.pop().map(|scope| scope.parse().map_err(Error::new)).transpose()?;

    let mut templates: Vec<LoadedTemplate> = Vec::new();
    for candidate in candidates {
        let must_load = candidate.post.is_none();
        if templates.is_empty() && candidate.is_bicep() {
            options.bicep.find()?;
        }
        let origin = candidate.origin.clone();
        match LoadedTemplate::load(candidate, &options.bicep, templates.first(), notes) {
            Ok(loaded) => templates.push(loaded),
            Err(error) if must_load => return Err(error),
            Err(error) => notes.push(format!("the template at {origin} is left out:\n{error}")),
        }
    }
    let Some(root) = templates.first_mut() else {
        let cause =
            "no template in it can be run. Save one, complete it, and give it with --template";
        return Err(Error::in_file(options.issue.as_deref().unwrap_or(Path::new("")), cause));
    };
    root.scope = scope.unwrap_or(root.scope.clone());
    root.assign(&issue.assignments());
    if root.reports.is_empty() {
        root.reports = errors(&blocks);
    }
    Ok(templates)
}

/// The template of the command line, then those of the thread.
fn candidates(options: &NewOptions, blocks: &[Block]) -> Result<Vec<Candidate>> {
    let mut candidates = Candidate::from_thread(blocks)?;
    if let Some(path) = &options.template {
        let mut given = Candidate::from_file(path)?;
        match candidates.first().filter(|first| first.post == Some(0)) {
            Some(_) => {
                let first = candidates.remove(0);
                (given.parameters, given.reports) = (first.parameters, first.reports);
            }
            None => {
                given.parameters =
                    blocks.iter().find(|block| block.post == 0 && block.is_parameters()).cloned()
            }
        }
        candidates.insert(0, given);
    }
    let Some(first) = candidates.first_mut() else {
        let cause = "no code block in it holds a Bicep or ARM template. Give one with --template";
        return Err(Error::in_file(options.issue.as_deref().unwrap_or(Path::new("")), cause));
    };
    if let Some(path) = &options.parameters {
        let text = files::parameters_file(&options.bicep.parameters(path)?).to_string();
        first.parameters =
            Some(Block { post: 0, line: 1, name: None, kind: BlockKind::Parameters, text });
    }
    Ok(candidates)
}

/// Every error that the thread quotes.
fn errors(blocks: &[Block]) -> Vec<ReportedError> {
    let reports = blocks.iter().filter_map(|block| match &block.kind {
        BlockKind::Errors(reports) => Some(reports.clone()),
        _ => None,
    });
    reports.flatten().collect()
}
