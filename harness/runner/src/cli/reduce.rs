//! `armrepro reduce`.

use std::path::{Path, PathBuf};

use super::Exit;
use super::case_choice::CaseChoice;
use crate::case::{TEMPLATE, Test, discover};
use crate::error::Result;
use crate::files::{check_free, write_folder};
use crate::reduce::{ReduceOptions, reduce};
use crate::render;
use crate::terminal::{Console, counted};
use crate::test_runner::TestRunner;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    case_choice: CaseChoice,
    /// A new or empty folder for the reduced case
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the secrets that the failure needs as they are, not as placeholders
    #[arg(long)]
    show_secrets: bool,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    check_free(&args.out)?;
    let (_, case, profile) = args.case_choice.load()?;
    let absolute = std::path::absolute(&args.out).unwrap_or_default();
    let is_variant =
        absolute.ancestors().find(|folder| folder.exists()).is_some_and(Test::is_part_of_case);
    let options = ReduceOptions {
        case: &case,
        profile: &profile,
        show_secrets: args.show_secrets,
        is_variant,
    };
    let files = reduce(&mut console.err, &options)?;

    let before =
        case.scenario.steps.last().map_or(0, |step| step.template.document.text().lines().count());
    let after = files.get(Path::new(TEMPLATE)).map_or(0, |text| text.lines().count());
    let names: Vec<String> = files.keys().map(|name| name.display().to_string()).collect();
    write_folder(&args.out, files)?;
    console.out.line(format_args!("wrote {}: {}", args.out.display(), names.join(", ")));
    console.out.line(format_args!("{TEMPLATE} went from {} to {after}", counted(before, "line")));
    console.out.end();

    // What was written is loaded and run as any case is, so these are the verdicts that it will get.
    let results: Vec<_> =
        discover(&[args.out])?.iter().flat_map(|test| TestRunner::default().run(test)).collect();
    render::results(&mut console.out, &results);
    Ok(Exit::Success)
}
