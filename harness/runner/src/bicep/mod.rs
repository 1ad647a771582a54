//! The user's own Bicep CLI. A bug depends on exactly what a compiler emitted, so we never compile.

mod diagnostics;
mod input;
mod process;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use armrepro_engine::Parameters;
use serde::Deserialize;
use serde_json::Value as Json;

pub(crate) use self::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::files::{self, JsonFile};

/// How long one call of the compiler may take. The largest public modules need under a minute.
const TIME_LIMIT: Duration = Duration::from_secs(180);

const HOW_TO_GET_IT: &str = "Install the Bicep CLI (https://aka.ms/bicep-install, or `az bicep install`, \
    which puts it in ~/.azure/bin), then put it on PATH or name it with --bicep or ARMREPRO_BICEP";

/// How a command finds and calls the compiler.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct BicepOptions {
    /// The Bicep CLI [default: $ARMREPRO_BICEP, or `bicep` on PATH]
    #[arg(long, value_name = "PROGRAM")]
    bicep: Option<PathBuf>,
    /// Let Bicep download registry modules and extensions
    #[arg(long)]
    restore: bool,
}

impl BicepOptions {
    pub(crate) fn find(&self) -> Result<Bicep> {
        Ok(Bicep::find(self.bicep.as_deref())?.restoring(self.restore))
    }
}

/// A compiler that is there.
#[derive(Clone, Debug)]
pub(crate) struct Bicep {
    program: PathBuf,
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
            Failure::Refused(diagnostics) => Error::new(diagnostics),
            Failure::Unusable(error) => error,
        }
    }
}

impl Bicep {
    /// Finds `program`, or else `$ARMREPRO_BICEP`, or else `bicep` on `PATH`. It downloads nothing.
    pub(crate) fn find(program: Option<&Path>) -> Result<Bicep> {
        let variable = std::env::var_os("ARMREPRO_BICEP").filter(|program| !program.is_empty());
        let named = program.or(variable.as_deref().map(Path::new));
        match (which::which(named.unwrap_or(Path::new("bicep"))), named) {
            (Ok(program), _) => Ok(Bicep { program, restore: false }),
            (Err(_), Some(named)) => {
                Err(Error::in_file(named, format!("no such program. {HOW_TO_GET_IT}")))
            }
            (Err(_), None) => Err(Error::new(format!("no `bicep` was found. {HOW_TO_GET_IT}"))),
        }
    }

    /// The same compiler, which may download from registries if `restore` is true.
    pub(crate) fn restoring(self, restore: bool) -> Bicep {
        Bicep { restore, ..self }
    }

    /// The release, such as `0.29.47`.
    pub(crate) fn version(&self) -> Result<String> {
        let printed = self.call(&["--version".as_ref()])?;
        let version = printed.split_once("version ").and_then(|(_, rest)| release(rest));
        version.ok_or_else(|| self.unusable("it does not print a Bicep version"))
    }

    /// The template that a `.bicep` file compiles to.
    pub(crate) fn build(&self, source: &Path) -> Result<String, Failure> {
        let json = self.compile("build", source)?;
        if !json.trim_start().starts_with('{') {
            return Err(self.unusable("it printed no template").into());
        }
        // The same bytes on every system, as a committed file needs.
        Ok(json.replace("\r\n", "\n").trim_end().to_owned() + "\n")
    }

    /// The values of a `.bicepparam` file, and the template that it is `using`, if it names a file.
    pub(crate) fn build_parameters(
        &self,
        source: &Path,
    ) -> Result<(Parameters, Option<String>), Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Built {
            parameters_json: String,
            template_json: Option<String>,
        }
        let built: Built = serde_json::from_str(&self.compile("build-params", source)?)
            .map_err(|_| self.unusable("it printed no parameters"))?;
        let parameters = files::parameters_of(&JsonFile::parse(source, built.parameters_json)?)?;
        // A position in the compiled JSON would be a wrong line of the source.
        let parameters = Parameters { file: None, ..parameters };
        Ok((parameters, built.template_json))
    }

    fn compile(&self, verb: &str, source: &Path) -> Result<String, Failure> {
        // An absolute path cannot be taken for an option.
        let absolute = source.metadata().and_then(|_| std::path::absolute(source));
        let absolute = absolute.map_err(|error| files::cannot("read", source, &error))?;
        let mut arguments = vec![verb.as_ref(), absolute.as_os_str(), "--stdout".as_ref()];
        if !self.restore {
            arguments.push("--no-restore".as_ref());
        }
        self.call(&arguments)
    }

    fn call(&self, arguments: &[&OsStr]) -> Result<String, Failure> {
        let printed = process::run(&self.program, arguments, TIME_LIMIT)?;
        if printed.succeeded {
            return Ok(printed.out);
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

/// Whether a file's name ends in `.extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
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
