//! `armrepro serve`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Exit;
use crate::error::Result;
use crate::profile::{Era, Switches};
use crate::terminal::Console;

#[derive(clap::Args)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(super) struct Args {
    /// The port on the loopback interface [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Write what the clients did as a case, into a new folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// What exists in Azure beforehand, and how its providers answer
    #[arg(long, value_name = "FILE")]
    mocks: Option<PathBuf>,
    /// A mocks file that is read first if it is there, and holds the final cloud at the end
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// The defects that hold: current, ideal, YYYY-MM or YYYY-MM-DD
    #[arg(long, value_name = "P", default_value = "current")]
    profile: Era,
    #[command(flatten)]
    switches: Switches,
    /// Let the Bicep that `az` runs download registry modules and extensions
    #[arg(long)]
    restore: bool,
    /// The command to run against the server. Without one, it prints the variables that a client needs, and runs until Ctrl-C
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[cfg(not(feature = "http"))]
pub(super) fn run(_: &mut Console<'_>, _: Args) -> Result<Exit> {
    Err(crate::error::Error::new("this armrepro was built without the feature 'http'"))
}

#[cfg(feature = "http")]
pub(super) use server::run;

#[cfg(feature = "http")]
mod server {
    use std::cell::RefCell;
    use std::rc::Rc;

    use armrepro_engine::{Outcome, RunError, Secrets};
    use armrepro_serve::ClientWork;
    use armrepro_serve::host::{AzBicep, Host, HostOptions};

    use super::{Args, Console, Exit, OsString, Result};
    use crate::case::{MockFiles, Scenario, Version};
    use crate::error::Error;
    use crate::files::{Root, check_free};
    use crate::mask::Mask;
    use crate::profile::{Era, Profile};
    use crate::record::Recording;
    use crate::state::State;
    use crate::terminal::YELLOW;

    /// What is kept of the clients' work.
    struct Notes {
        recording: Option<Recording>,
        /// Those of the mocks, and with a state file or a recording those of every run.
        secrets: Secrets,
        keeps_secrets: bool,
        /// The secrets of the latest run, which its failure may quote.
        latest: Secrets,
    }

    impl Notes {
        fn add(&mut self, work: &ClientWork, result: Result<&Outcome, &RunError>) {
            self.latest =
                result.map_or_else(|error| &error.secrets, |outcome| &outcome.secrets).clone();
            if self.keeps_secrets {
                self.latest.iter().for_each(|secret| self.secrets.insert(secret));
            }
            self.recording.iter_mut().for_each(|recording| recording.add(work, result.ok()));
        }
    }

    pub(in crate::cli) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
        args.record.as_deref().map(check_free).transpose()?;
        let mocks =
            args.mocks.as_deref().map(|path| MockFiles::read(path, &Root::Anywhere)).transpose()?;
        let (state, mocks) = match &args.state {
            Some(path) => State::open(path, mocks).map(|(state, mocks)| (Some(state), mocks))?,
            None => (None, mocks.unwrap_or_default()),
        };
        let (scope, mode, steps) = Default::default();
        let scenario = Scenario { version: Version::NEWEST, scope, mode, mocks, steps };
        scenario.check()?;
        args.switches.check(scenario.defects().switch_names())?;
        let defects =
            scenario.defects().active(&Profile { era: args.profile, switches: args.switches });
        let is_current = defects == scenario.defects().active(&Era::Current.into());

        let notes = Rc::new(RefCell::new(Notes {
            recording: args.record.is_some().then(Recording::default),
            secrets: scenario.declared_secrets(),
            keeps_secrets: state.is_some() || args.record.is_some(),
            latest: Secrets::default(),
        }));
        let named = std::env::var_os("ARMREPRO_BICEP").filter(|name| !name.is_empty());
        let bicep = which::which(named.unwrap_or("bicep".into())).ok();
        let options = HostOptions {
            port: args.port.unwrap_or(0),
            command: &args.command,
            bicep: bicep.as_deref().map(|program| AzBicep { program, may_restore: args.restore }),
            takes_signals: console.is_whole_process || args.command.is_empty(),
        };
        let observer = notes.clone();
        let observer = Box::new(move |work: &ClientWork, result: Result<&Outcome, &RunError>| {
            observer.borrow_mut().add(work, result)
        });
        let host = Host::open(&options, scenario.cloud(&defects), defects.clone(), observer)
            .map_err(Error::new)?;
        if args.command.is_empty() {
            print_environment(console, host.environment())?;
        }
        let (status, mut api) = host.serve(&mut |failure| {
            warn(console, &Mask::new(&notes.borrow().latest).text(failure));
        });
        let status = status.map_err(Error::new)?;

        let cloud = api.finish();
        let Notes { recording, secrets, .. } = &*notes.borrow();
        let saved = state.map_or(Ok(()), |state| state.save(&cloud, &scenario.scope, secrets));
        if let Some((recording, folder)) = recording.as_ref().zip(args.record) {
            let remarks = recording.write(&folder, &scenario, &defects, secrets)?;
            remarks.iter().for_each(|remark| warn(console, remark));
            if !is_current && folder.exists() {
                let remark = "a case names no profile: give `armrepro test` the same --profile, --with and --without";
                warn(console, remark);
            }
        }
        saved.map(|()| Exit::Command(status))
    }

    /// Prints lines for a POSIX shell.
    fn print_environment(
        console: &mut Console<'_>,
        environment: &[(String, Option<OsString>)],
    ) -> Result<()> {
        for (name, value) in environment {
            match value.as_ref().map(|value| value.to_string_lossy()) {
                Some(value) => console.out.line(format_args!(
                    "export {name}={}",
                    shlex::try_quote(&value).map_err(Error::new)?
                )),
                None => console.out.line(format_args!("unset {name}")),
            }
        }
        console.out.line("# armrepro is serving. Ctrl-C ends it.");
        console.out.flush().map_err(|error| Error::new(format!("cannot write the output: {error}")))
    }

    fn warn(console: &mut Console<'_>, text: &str) {
        console.err.paint(YELLOW.bold(), "armrepro").text(": ").block(0, text);
        // There is nowhere to report that standard error failed.
        drop(console.err.flush());
    }
}
