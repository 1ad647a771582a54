//! `armrepro build`: compiles each `template.bicep` to the `template.json` beside it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::Exit;
use crate::bicep::{Bicep, BicepOptions, Failure, generator, newer_file};
use crate::case::{BICEP, TEMPLATE};
use crate::error::{Error, Result};
use crate::files::{JsonFile, cannot, write_atomically};
use crate::judge::Mismatch;
use crate::render;
use crate::terminal::{BOLD, Console, RED};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites, cases or variants
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// Write nothing, and fail if a template.json is not what its source compiles to
    #[arg(long)]
    check: bool,
    /// Compile even where this compiler's version did not make the template.json
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    bicep: BicepOptions,
}

/// A `template.json` that differs from its source.
struct Stale {
    text: String,
    /// Absent if there was no JSON to compare with.
    mismatch: Option<Mismatch>,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let sources = sources(&args.paths)?;
    let bicep = args.bicep.find()?;
    let guard = if args.force { None } else { Some(bicep.version()?) };
    let compile = |source: &PathBuf| compile(&bicep, source, guard.as_deref());
    let compiled: Vec<Result<Option<Stale>>> = sources.par_iter().map(compile).collect();

    let (mut fresh, mut stale, mut failed) = (0, 0, 0);
    for (source, compiled) in sources.iter().zip(compiled) {
        let target = source.with_file_name(TEMPLATE);
        let written = compiled.and_then(|compiled| match compiled {
            Some(stale) if !args.check => {
                write_atomically(&target, &stale.text).map(|()| Some(stale))
            }
            // The time of the file is what tells `test` that a changed source has been compiled.
            None if !args.check && newer_file(source, &target).is_some() => {
                let file = File::options().append(true).open(&target);
                let touched = file.and_then(|file| file.set_modified(SystemTime::now()));
                touched.map(|()| None).map_err(|error| cannot("write", &target, &error))
            }
            compiled => Ok(compiled),
        });
        match written {
            Ok(None) => fresh += 1,
            Ok(Some(Stale { mismatch, .. })) => {
                let word = if args.check { "stale" } else { "wrote" };
                console.out.paint(BOLD, format_args!("{word} {}", target.display())).end();
                if let Some(mismatch) = mismatch.filter(|_| args.check) {
                    render::diff(&mut console.out, 2, &mismatch.diff(TEMPLATE, BICEP));
                }
                stale += 1;
            }
            Err(error) => {
                console.err.paint(RED.bold(), "error").text(": ").block(0, &error.to_string());
                failed += 1;
            }
        }
    }
    let word = if args.check { "stale" } else { "written" };
    console.out.line(format_args!("{stale} {word}, {fresh} up to date, {failed} not compiled"));
    Ok(match failed {
        0 => Exit::success_if(!args.check || stale == 0),
        _ => Exit::Unusable,
    })
}

/// Every `template.bicep` in or below `paths`, outside hidden folders.
fn sources(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut sources = BTreeSet::new();
    for path in paths {
        path.metadata().map_err(|error| cannot("read", path, &error))?;
        let walk = WalkDir::new(path).into_iter();
        let mut found = Vec::new();
        for entry in walk.filter_entry(|it| {
            it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.')
        }) {
            let entry = entry.map_err(Error::new)?;
            found.extend((entry.file_name() == BICEP).then(|| entry.into_path()));
        }
        if found.is_empty() {
            return Err(Error::in_file(path, format!("no {BICEP} was found here")));
        }
        sources.extend(found);
    }
    Ok(sources.into_iter().collect())
}

/// Compiles `source`, unless `guard` is the version of another compiler than the one that made its JSON.
fn compile(bicep: &Bicep, source: &Path, guard: Option<&str>) -> Result<Option<Stale>> {
    let target = source.with_file_name(TEMPLATE);
    let old = target.exists().then(|| JsonFile::read(&target));
    let old = old.map(|old| old.map(|old| old.document.to_json()));
    if let (Some(version), Some(old)) = (guard, &old) {
        let maker = match old.as_ref().map(generator) {
            Ok(Some(maker)) if maker == version => None,
            Ok(Some(maker)) => Some(format!(
                "Bicep {maker} made this, and yours is {version}. The bug may live in that output"
            )),
            Ok(None) => Some(
                "no Bicep version is named in this, so it may have been written by hand".into(),
            ),
            Err(error) => Some(format!("this cannot be read ({})", error.cause)),
        };
        if let Some(maker) = maker {
            return Err(Error::in_file(
                &target,
                format!("{maker}; give --force to compile all the same"),
            ));
        }
    }
    let text = bicep.build(source).map_err(|failure| match failure {
        Failure::Refused(errors) => {
            Error::in_file(source, format!("this does not compile:\n{errors}"))
        }
        Failure::Unusable(error) => error,
    })?;
    let actual = JsonFile::parse(source, &text)?.document.to_json();
    Ok(match old.and_then(Result::ok) {
        Some(expected) if expected == actual => None,
        old => Some(Stale { text, mismatch: old.map(|expected| Mismatch { expected, actual }) }),
    })
}
