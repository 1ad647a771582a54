//! `armrepro defects`.

use std::path::PathBuf;

use serde_json::json;

use super::{Exit, OutputFormat};
use crate::case::MockFiles;
use crate::error::Result;
use crate::files::Root;
use crate::profile::{Defects, Era};
use crate::render;
use crate::result::DefectSummary;
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// List only those that hold under a profile: current, ideal, YYYY-MM or YYYY-MM-DD
    #[arg(long, value_name = "P")]
    profile: Option<Era>,
    /// Also list those that a mocks file declares
    #[arg(long, value_name = "FILE")]
    mocks: Option<PathBuf>,
    /// The form of the list
    #[arg(long, value_enum, default_value_t)]
    output: OutputFormat,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let mocks = args.mocks.map(|path| MockFiles::read(&path, &Root::Anywhere)).transpose()?;
    let defects = Defects::new(mocks.iter().flat_map(MockFiles::defects));
    let active = args.profile.map(|era| defects.active(&era.into()));
    let listed = defects.iter().filter(|d| active.as_ref().is_none_or(|on| on.contains(&d.name)));
    let listed: Vec<DefectSummary> = listed.map(DefectSummary::from).collect();
    let matrix: Vec<String> = defects.matrix().iter().map(Era::to_string).collect();
    match args.output {
        OutputFormat::Json => console.out.json(&json!({"defects": listed, "matrix": matrix})),
        OutputFormat::Text => {
            for defect in &listed {
                render::defect(&mut console.out, 0, defect);
                console.out.end();
            }
            console.out.line(format_args!("The matrix: {}", matrix.join(", ")));
        }
    }
    Ok(Exit::Success)
}
