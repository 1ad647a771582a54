//! The Bicep CLI as a program: finding it, and calling it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use armrepro_engine::Parameters;
use serde::Deserialize;
use serde_json::Value as Json;

use super::diagnostics::Diagnostics;
use super::environment::VariableChanges;
use super::process::{self, Printed};
use super::source_file::{full_path, has_extension};
use crate::error::{Error, Result};
use crate::files::{self, JsonFile};

/// How long one call of the compiler may take. The largest public modules need under a minute.
const TIME_LIMIT: Duration = Duration::from_secs(180);

const HOW_TO_GET_IT: &str = "Install the Bicep CLI (https://aka.ms/bicep-install, or `az bicep install`, \
    which puts it in ~/.azure/bin), then put it on PATH or name it with --bicep or ARMREPRO_BICEP";

/// A compiler that is there.
#[derive(Clone, Debug)]
pub(crate) struct Bicep {
    pub(super) program: PathBuf,
    restore: bool,
}

/// Why there is no JSON.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The compiler does not accept the source.
    Refused(Diagnostics),
    /// The compiler could not be run, crashed or was stuck.
    Unusable(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Unusable(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::Refused(diagnostics) => diagnostics.into(),
            Failure::Unusable(error) => error,
        }
    }
}

/// What a source compiles to, as text.
#[derive(Deserialize)]
pub(super) struct Emitted {
    /// Absent for a `.bicepparam` whose `using` names no file.
    #[serde(rename = "templateJson")]
    pub(super) template: Option<String>,
    /// Absent for a `.bicep` file.
    #[serde(rename = "parametersJson")]
    pub(super) parameters: Option<String>,
}

impl Bicep {
    /// Finds `program`, or else `$ARMREPRO_BICEP`, or else `bicep` on `PATH`.
    ///
    /// It downloads from registries only if `restore` is true.
    pub(super) fn find(program: Option<&Path>, restore: bool) -> Result<Bicep> {
        let variable = std::env::var_os("ARMREPRO_BICEP").filter(|program| !program.is_empty());
        let named = program.or(variable.as_deref().map(Path::new));
        match (which::which(named.unwrap_or(Path::new("bicep"))), named) {
            (Ok(program), _) => Ok(Bicep { program, restore }),
            (Err(_), Some(named)) => {
                Err(Error::in_file(named, format!("no such program. {HOW_TO_GET_IT}")))
            }
            (Err(_), None) => Err(Error::new(format!("no `bicep` was found. {HOW_TO_GET_IT}"))),
        }
    }

    /// The release, such as `0.29.47`.
    pub(crate) fn version(&self) -> Result<String> {
        self.version_in(&self.print_version()?)
    }

    /// The template that a `.bicep` file compiles to.
    pub(crate) fn build(&self, source: &Path) -> Result<String, Failure> {
        let emitted = self.emitted(source, &self.compile(source, &VariableChanges::new())?)?;
        Ok(emitted.template.unwrap_or_default())
    }

    /// The values of a `.bicepparam` file, and the template that it is `using`, if it names a file.
    pub(crate) fn build_parameters(
        &self,
        source: &Path,
    ) -> Result<(Parameters, Option<String>), Failure> {
        let emitted = self.emitted(source, &self.compile(source, &VariableChanges::new())?)?;
        let file = JsonFile::parse(source, emitted.parameters.unwrap_or_default())?;
        // A position in the compiled JSON would be a wrong line of the source.
        Ok((Parameters { file: None, ..files::parameters_of(&file)? }, emitted.template))
    }

    pub(super) fn print_version(&self) -> Result<Printed> {
        process::run(&self.program, &["--version".as_ref()], &VariableChanges::new(), TIME_LIMIT)
    }

    pub(super) fn version_in(&self, printed: &Printed) -> Result<String> {
        let version = self.output(printed)?.split_once("version ").and_then(|(_, it)| release(it));
        version.ok_or_else(|| self.unusable("it does not print a Bicep version"))
    }

    /// Runs the compiler on a `.bicep` or a `.bicepparam` file.
    pub(super) fn compile(&self, source: &Path, variables: &VariableChanges) -> Result<Printed> {
        source.metadata().map_err(|error| files::cannot("read", source, &error))?;
        let verb = if has_extension(source, "bicepparam") { "build-params" } else { "build" };
        // An absolute path cannot be taken for an option.
        let absolute = full_path(source);
        let mut arguments: Vec<&OsStr> =
            vec![verb.as_ref(), absolute.as_ref(), "--stdout".as_ref()];
        if !self.restore {
            arguments.push("--no-restore".as_ref());
        }
        process::run(&self.program, &arguments, variables, TIME_LIMIT)
    }

    /// Reads what it printed for `source`.
    pub(super) fn emitted(&self, source: &Path, printed: &Printed) -> Result<Emitted, Failure> {
        let out = self.output(printed)?;
        if has_extension(source, "bicepparam") {
            let emitted =
                serde_json::from_str(out).ok().filter(|it: &Emitted| it.parameters.is_some());
            return Ok(emitted.ok_or_else(|| self.unusable("it printed no parameters"))?);
        }
        if !out.trim_start().starts_with('{') {
            return Err(self.unusable("it printed no template").into());
        }
        // The same bytes on every system, as a committed file needs.
        let template = out.replace("\r\n", "\n").trim_end().to_owned() + "\n";
        Ok(Emitted { template: Some(template), parameters: None })
    }

    fn output<'a>(&self, printed: &'a Printed) -> Result<&'a str, Failure> {
        if printed.succeeded {
            return Ok(&printed.out);
        }
        Err(match Diagnostics::parse(&printed.err) {
            Some(diagnostics) => Failure::Refused(diagnostics),
            None => {
                let words = printed.err.lines().find(|line| !line.trim().is_empty());
                self.unusable(words.unwrap_or("it failed and gave no reason")).into()
            }
        })
    }

    fn unusable(&self, cause: &str) -> Error {
        Error::in_file(&self.program, format!("this did not work as a Bicep CLI: {cause}"))
    }
}

/// The release of the compiler that made a template, if one did.
pub(crate) fn generator(template: &Json) -> Option<String> {
    release(template.pointer("/metadata/_generator/version")?.as_str()?)
}

/// The first three numbers of a version: templates carry a fourth, which `--version` leaves out.
fn release(version: &str) -> Option<String> {
    let numbers = version.split(|char: char| !char.is_ascii_digit()).take(3);
    let numbers: Vec<_> = numbers.filter(|number| !number.is_empty()).collect();
    (numbers.len() == 3).then(|| numbers.join("."))
}
