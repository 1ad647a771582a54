//! The compiler of one command: found when it is first needed, and run only for what is not cached.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::{Map, Value as Json};

use super::cache::{self, CacheSlot};
use super::compiler::{Bicep, Emitted, Failure};
use super::environment::{Environment, OVERRIDES};
use super::process::Printed;
use super::source_file::has_extension;
use super::sources::Sources;
use super::{diagnostics, secrets};
use crate::error::Result;
use crate::files::JsonFile;
use crate::mask::Mask;
use crate::result::Warning;

// How a command finds and calls the compiler. Its clones share what has been compiled.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct BicepOptions {
    /// The Bicep CLI [default: $ARMREPRO_BICEP, or `bicep` on PATH]
    #[arg(long, value_name = "PROGRAM")]
    bicep: Option<PathBuf>,
    /// Let Bicep download registry modules and extensions
    #[arg(long)]
    restore: bool,
    #[arg(skip)]
    shared: Arc<Shared>,
}

/// One answer of the compiler, once it is there. Whoever holds the lock is waiting for it.
type AnswerCell = Arc<Mutex<Option<Result<Printed>>>>;

#[derive(Debug, Default)]
struct Shared {
    /// The compiler, with its identity in the cache.
    found: OnceLock<Result<(Bicep, String)>>,
    /// The answers that the cache may not or cannot keep, by key. Variants share one source.
    answers: Mutex<HashMap<String, AnswerCell>>,
}

impl BicepOptions {
    pub(crate) fn new(bicep: Option<PathBuf>, restore: bool) -> BicepOptions {
        BicepOptions { bicep, restore, shared: Arc::default() }
    }

    /// The compiler itself, with no cache.
    pub(crate) fn find(&self) -> Result<Bicep> {
        Bicep::find(self.bicep.as_deref(), self.restore)
    }

    /// The compiler's release, such as `0.29.47`.
    pub(crate) fn version(&self) -> Result<String> {
        let (bicep, identity) = self.found()?;
        let keeps = |printed: &Printed| bicep.version_in(printed).is_ok();
        let key = cache::key(identity, "--version");
        bicep.version_in(&self.answer(&key, None, || bicep.print_version(), Some(keeps))?)
    }

    /// What `sources` compile to, and Bicep's warnings. No message holds a secure value.
    pub(super) fn compile(
        &self,
        sources: &Sources,
        environment: &Environment,
        overrides: &Map<String, Json>,
    ) -> Result<(Emitted, Vec<Warning>), Failure> {
        let (bicep, identity) = self.found()?;
        let (entry, mut changes) = (&sources.entry, environment.changes(sources)?);
        let mut read = environment.read_by(sources);
        if has_extension(entry, "bicepparam") {
            let given = (!overrides.is_empty()).then(|| Json::from(overrides.clone()).to_string());
            let given = given.or_else(|| environment.get(OVERRIDES));
            changes.insert(OVERRIDES.into(), given.clone().map(Into::into));
            read.insert(OVERRIDES.into(), given);
        }
        // What came from the command line or from our own variables may be a secret that is in no file.
        let is_private = !overrides.is_empty()
            || matches!(environment, Environment::Process) && read.values().any(Option::is_some);
        let keeps = |printed: &Printed| {
            let is_lasting = match bicep.emitted(entry, printed) {
                Ok(emitted) => is_whole(&emitted),
                // A download may mend it.
                Err(Failure::Refused(_)) => !sources.uses_registry,
                Err(Failure::Unusable(_)) => false,
            };
            // A file may have been saved while the compiler ran.
            is_lasting && Sources::read(entry).hashes == sources.hashes
        };
        let keeps = Some(keeps).filter(|_| !is_private && sources.unknown.is_none());
        let key = cache::key(identity, (entry, &sources.hashes, read));
        let printed = self.answer(&key, Some(sources), || bicep.compile(entry, &changes), keeps)?;

        let mask = || Mask::new(&secrets::of_sources(sources, environment, overrides));
        let emitted = bicep.emitted(entry, &printed).map_err(|mut failure| {
            let mask = mask();
            match &mut failure {
                Failure::Refused(errors) => errors.texts().for_each(|text| mask.string(text)),
                Failure::Unusable(error) => mask.string(&mut error.cause),
            }
            failure
        })?;
        let mut warnings = diagnostics::warnings(&printed.err);
        if !warnings.is_empty() {
            let mask = mask();
            warnings.iter_mut().for_each(|warning| mask.string(&mut warning.message));
        }
        Ok((emitted, warnings))
    }

    fn found(&self) -> Result<&(Bicep, String)> {
        let with_identity = |bicep: Bicep| (bicep.clone(), cache::identity(&bicep.program));
        self.shared
            .found
            .get_or_init(|| self.find().map(with_identity))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// What `run` prints. With `keeps`, the cache is asked first, and gets each answer that it accepts.
    fn answer(
        &self,
        key: &str,
        sources: Option<&Sources>,
        run: impl FnOnce() -> Result<Printed>,
        keeps: Option<impl Fn(&Printed) -> bool>,
    ) -> Result<Printed> {
        let mut answers = self.shared.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = answers.entry(key.into()).or_default().clone();
        drop(answers);
        let mut answer = answer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*answer {
            return known.clone();
        }
        let slot = keeps.and_then(|keeps| Some((CacheSlot::take(key)?, keeps)));
        if let Some(printed) = slot.as_ref().and_then(|(slot, _)| slot.read()) {
            return Ok(printed);
        }
        let printed = run();
        match (slot, &printed) {
            (Some((slot, keeps)), Ok(it)) if keeps(it) && slot.write(it, sources).is_ok() => {}
            _ => *answer = Some(printed.clone()),
        }
        printed
    }
}

/// Whether the output is JSON to its end. A full disk may have cut it short.
fn is_whole(emitted: &Emitted) -> bool {
    let mut texts = emitted.template.iter().chain(&emitted.parameters);
    texts.all(|text| JsonFile::parse(Path::new(""), text).is_ok())
}
