//! Times a whole process, and finds its peak memory.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const AS_PARENT: &str = "--as-parent";

/// A command whose output is thrown away.
pub(crate) struct Job {
    words: Vec<OsString>,
    input: Option<PathBuf>,
    may_fail: bool,
}

impl Job {
    pub(crate) fn new(
        program: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Job {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().into());
        Job {
            words: [program.into()].into_iter().chain(arguments).collect(),
            input: None,
            may_fail: false,
        }
    }

    pub(crate) fn with(mut self, flag: &str, value: impl AsRef<OsStr>) -> Job {
        self.words.extend([flag.into(), value.as_ref().into()]);
        self
    }

    pub(crate) fn reading(self, input: &Path) -> Job {
        Job { input: Some(input.into()), ..self }
    }

    /// Accepts a deployment that runs and fails, as some recorded ones do. Bad input is still an error.
    pub(crate) fn may_fail(self) -> Job {
        Job { may_fail: true, ..self }
    }

    pub(crate) fn succeeds(&self) -> bool {
        command(&self.words).status().expect("a process").success()
    }

    /// The wall time of the fastest of so many runs.
    pub(crate) fn seconds(&self, runs: usize) -> f64 {
        fastest(runs, || {
            let input = self
                .input
                .as_ref()
                .map_or(Stdio::null(), |path| File::open(path).expect("the input").into());
            let status = command(&self.words).stdin(input).status().expect("a process");
            assert!(
                status.success() || self.may_fail && status.code() == Some(1),
                "{:?}: {status}",
                self.words
            );
        })
    }

    /// The peak resident memory. A process counts that of its parent too, so a small one starts it.
    pub(crate) fn megabytes(&self) -> f64 {
        let parent = Command::new(env::current_exe().expect("this program"))
            .arg(AS_PARENT)
            .args(&self.words)
            .output();
        let bytes: f64 = String::from_utf8_lossy(&parent.expect("a process").stdout)
            .trim()
            .parse()
            .expect("a size");
        bytes / 1e6
    }
}

/// The wall time of each job's fastest of so many runs. They take turns, so a busy spell slows all alike.
pub(crate) fn in_turns<const N: usize>(jobs: [Job; N], runs: usize) -> [f64; N] {
    (0..runs).fold([f64::INFINITY; N], |best, _| {
        std::array::from_fn(|index| best[index].min(jobs[index].seconds(1)))
    })
}

/// If this process was started to be that small parent, does so and says so.
pub(crate) fn serve_as_parent() -> bool {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    let Some((_, words)) = words.split_first().filter(|(first, _)| *first == AS_PARENT) else {
        return false;
    };
    let usage = command(words).spawn().and_then(|child| child.wait4()).expect("a process");
    println!("{}", usage.rusage.maxrss);
    true
}

/// The seconds that the fastest of so many runs takes, less the dropping of its result.
pub(crate) fn fastest<T>(runs: usize, mut run: impl FnMut() -> T) -> f64 {
    let times = (0..runs).map(|_| {
        let start = Instant::now();
        let _result = std::hint::black_box(run());
        start.elapsed().as_secs_f64()
    });
    times.fold(f64::INFINITY, f64::min)
}

fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
    command
}
