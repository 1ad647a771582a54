//! A template and its parameters, each of which may be JSON or Bicep.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use armrepro_arm::name;
use armrepro_engine::Parameters;
use serde_json::{Map, Value as Json};

use super::azd;
use super::compiler::Failure;
use super::environment::{Environment, OVERRIDES};
use super::options::BicepOptions;
use super::source_file::{full_path, has_extension, is_bicep, shown};
use super::source_map::SourceMap;
use super::sources::Sources;
use crate::error::{Error, Result};
use crate::files::{self, JsonFile, Root};
use crate::result::Warning;

/// The files to read, and what they may see.
#[derive(Clone, Debug)]
pub(crate) struct InputFiles<'a> {
    /// JSON, `.bicep`, or a `.bicepparam`, which gives the template that it is `using` and its values.
    pub(crate) template: &'a Path,
    /// JSON or `.bicepparam`.
    pub(crate) parameters: Option<&'a Path>,
    pub(crate) environment: Environment,
    /// Plain values by name. They replace those of a `.bicepparam` before its others are worked out.
    pub(crate) overrides: Map<String, Json>,
    /// Where the files that a source names must lie.
    pub(crate) root: Root,
}

impl<'a> InputFiles<'a> {
    /// Files that the user named on the command line.
    pub(crate) fn new(template: &'a Path, parameters: Option<&'a Path>) -> InputFiles<'a> {
        let (environment, overrides) = Default::default();
        InputFiles { template, parameters, environment, overrides, root: Root::Anywhere }
    }
}

/// What the files hold, compiled.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) template: JsonFile,
    pub(crate) parameters: Parameters,
    pub(crate) source_map: SourceMap,
    pub(crate) warnings: Vec<Warning>,
    /// Every file that a source led to.
    pub(crate) files: Vec<PathBuf>,
}

impl From<JsonFile> for Input {
    fn from(template: JsonFile) -> Input {
        let (parameters, source_map, warnings, files) = Default::default();
        Input { template, parameters, source_map, warnings, files }
    }
}

impl Input {
    /// Lays the values of a JSON parameters file over its own, with azd's variables filled in.
    pub(crate) fn add_parameters(&mut self, path: &Path, environment: &Environment) -> Result<()> {
        let mut values = files::read_parameters(path)?;
        self.warnings.extend(azd::substitute(
            path,
            &mut values,
            &self.template.document,
            environment,
        )?);
        environment.supply(&mut values);
        self.lay_over(values);
        Ok(())
    }

    /// Lays values over its own.
    pub(crate) fn lay_over(&mut self, over: Parameters) {
        let values = &mut self.parameters;
        if over.file.is_none() {
            over.entries.keys().for_each(|name| self.source_map.add_override(name));
        }
        values.entries.retain(|name, _| name::entry(&over.entries, name).is_none());
        values.entries.extend(over.entries);
        values.settings.extend(over.settings);
        values.file = over.file.or(values.file.take());
    }
}

impl BicepOptions {
    /// Reads a template, and parameters over it. Only a Bicep source needs the compiler.
    pub(crate) fn read(&self, files: &InputFiles<'_>) -> Result<Input> {
        self.read_or_refuse(files).map_err(|failure| match failure {
            Failure::Refused(errors) if errors.lack_a_variable() => {
                let error = Error::from(errors);
                Error {
                    cause: format!("{}\n{}.", error.cause, files.environment.advice()),
                    ..error
                }
            }
            failure => failure.into(),
        })
    }

    /// The same, for a caller that tells a source which does not compile from other failures.
    pub(crate) fn read_or_refuse(&self, files: &InputFiles<'_>) -> Result<Input, Failure> {
        let compiled = files.parameters.filter(|path| has_extension(path, "bicepparam"));
        let compiled = compiled.map(|path| Arc::new(Sources::read(path)));
        // One call of the compiler gives both, if the parameters are `using` this very template.
        let uses_it = |sources: &&Arc<Sources>| {
            has_extension(files.template, "bicep")
                && sources.template().is_some_and(|it| it.path == full_path(files.template))
        };
        if let Some(sources) = compiled.as_ref().filter(uses_it) {
            return self.add_compiled(None, sources, files);
        }
        let mut input = match is_bicep(files.template) {
            true => self.add_compiled(None, &Arc::new(Sources::read(files.template)), files)?,
            false => files::read_template(files.template)?.into(),
        };
        match (compiled, files.parameters) {
            (Some(sources), _) => return self.add_compiled(Some(input), &sources, files),
            (None, Some(path)) => input.add_parameters(path, &files.environment)?,
            (None, None) => {}
        }
        Ok(input)
    }

    /// Reads a parameters file that comes with no template.
    pub(crate) fn parameters(&self, path: &Path) -> Result<Parameters> {
        if has_extension(path, "bicepparam") {
            Ok(self.find()?.build_parameters(path)?.0)
        } else {
            files::read_parameters(path)
        }
    }

    /// Compiles `sources`, and adds their values to `input`. With no input yet, they give the template too.
    fn add_compiled(
        &self,
        input: Option<Input>,
        sources: &Arc<Sources>,
        files: &InputFiles<'_>,
    ) -> Result<Input, Failure> {
        let InputFiles { environment, overrides, root, .. } = files;
        let entry = shown(&sources.entry);
        entry.metadata().map_err(|error| files::cannot("read", &entry, &error))?;
        sources.admit(root)?;
        let (emitted, warnings) = self.compile(sources, environment, overrides)?;
        if let (Some(place), Root::Suite(_)) = (&sources.unknown, root) {
            let cause = "armrepro cannot tell which files this reads, and a case may read only its suite. \
                Write the path as a string, or mark the root of your project with a file armrepro.json";
            return Err(place.clone().error(cause).into());
        }
        // Positions count in the JSON, so they must not look like those of the source.
        let parse = |source: &Path, what: &str, json| {
            JsonFile::parse(Path::new(&format!("{} ({what})", shown(source).display())), json)
        };
        let mut input = match (input, emitted.template) {
            (Some(input), _) => input,
            (None, Some(json)) => {
                let source = sources.template().map_or(&sources.entry, |file| &file.path);
                let mut input = Input::from(parse(source, "compiled", json)?);
                input.source_map.add_template(&input.template.document, sources);
                input
            }
            (None, None) => {
                let cause = "its `using` names no template file; give the template, and this as the parameters";
                return Err(Error::in_file(&entry, cause).into());
            }
        };
        if let Some(json) = emitted.parameters {
            let file = parse(&entry, "compiled parameters", json)?;
            let mut values = files::parameters_of(&file)?;
            if let Some(name) = environment.supply(&mut values) {
                let cause = format!(
                    "an external input needs the variable {name}. {}",
                    environment.advice()
                );
                return Err(Error::in_file(&entry, cause).into());
            }
            let inherited =
                environment.get(OVERRIDES).and_then(|it| serde_json::from_str(&it).ok());
            let inherited: Map<String, Json> = inherited.unwrap_or_default();
            overrides
                .keys()
                .chain(inherited.keys())
                .for_each(|it| input.source_map.add_override(it));
            input.source_map.add_parameters(&file.document, sources);
            input.lay_over(values);
        }
        input.warnings.extend(warnings);
        input.files.extend(sources.paths().map(PathBuf::from));
        Ok(input)
    }
}
