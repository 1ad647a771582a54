//! The signals that ask a program to end, and how they are passed on.

use std::io;

pub(super) use system::{Signals, killed_by};

/// The number of Ctrl-C's signal.
const INTERRUPT: u8 = 2;

#[cfg(unix)]
mod system {
    use std::io::IsTerminal;
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    use tokio::process::{Child, Command};
    use tokio::signal::unix::{self, SignalKind};

    use super::{INTERRUPT, io};

    pub(crate) struct Signals {
        /// Hang-up, interrupt and terminate, if they are ours to handle.
        streams: Option<[unix::Signal; 3]>,
        /// The command's process, and whether it leads a group of its own.
        command: Option<(Pid, bool)>,
    }

    impl Signals {
        pub(crate) fn new(are_ours: bool) -> io::Result<Signals> {
            let listen = || -> io::Result<_> {
                let kinds =
                    [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::terminate()];
                let [hangup, interrupt, terminate] = kinds.map(unix::signal);
                Ok([hangup?, interrupt?, terminate?])
            };
            Ok(Signals { streams: are_ours.then(listen).transpose()?, command: None })
        }

        /// Starts the command so that a signal reaches all that it starts in turn.
        ///
        /// A terminal sends Ctrl-C to all of our group itself, and lets no other group read from it.
        pub(crate) fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
            let has_terminal = io::stdin().is_terminal() || io::stderr().is_terminal();
            let leads_group = self.streams.is_some() && !has_terminal;
            if leads_group {
                command.process_group(0);
            }
            let child = command.spawn()?;
            self.command =
                child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).zip(Some(leads_group));
            Ok(child)
        }

        /// The number of the next signal, which the command has been sent by then.
        pub(crate) async fn next(&mut self) -> u8 {
            let Some([hangup, interrupt, terminate]) = &mut self.streams else {
                return std::future::pending().await;
            };
            let (number, signal) = tokio::select! {
                _ = hangup.recv() => (1, Signal::HUP),
                _ = interrupt.recv() => (INTERRUPT, Signal::INT),
                _ = terminate.recv() => (15, Signal::TERM),
            };
            // The command may have ended by now.
            _ = self.command.map(|(id, leads_group)| {
                if leads_group { kill_process_group(id, signal) } else { kill_process(id, signal) }
            });
            number
        }

        /// Ends what is left of the command's group.
        pub(crate) fn kill_the_rest(&self) {
            if let Some((id, true)) = self.command {
                _ = kill_process_group(id, Signal::KILL);
            }
        }
    }

    pub(crate) fn killed_by(status: ExitStatus) -> Option<u8> {
        status.signal()?.try_into().ok()
    }
}

#[cfg(windows)]
mod system {
    use std::process::ExitStatus;

    use tokio::process::{Child, Command};
    use tokio::signal::windows::{CtrlC, ctrl_c};

    use super::{INTERRUPT, io};

    /// The console sends Ctrl-C to every process that is attached to it, so nothing is passed on.
    pub(crate) struct Signals(Option<CtrlC>);

    impl Signals {
        pub(crate) fn new(are_ours: bool) -> io::Result<Signals> {
            are_ours.then(ctrl_c).transpose().map(Signals)
        }

        pub(crate) fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
            command.spawn()
        }

        pub(crate) async fn next(&mut self) -> u8 {
            let Some(ctrl_c) = &mut self.0 else { return std::future::pending().await };
            ctrl_c.recv().await;
            INTERRUPT
        }

        pub(crate) fn kill_the_rest(&self) {}
    }

    pub(crate) fn killed_by(_: ExitStatus) -> Option<u8> {
        None
    }
}
