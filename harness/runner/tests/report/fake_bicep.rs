//! This test program as a Bicep CLI, which does what the comments of a source tell it to.

use std::io::Write;
use std::process::{Command, ExitCode};
use std::{env, fs};

use serde_json::{Value as Json, json};

use crate::common::{Ended, Project};

/// Makes this program a Bicep CLI of the version that it holds.
pub(crate) const PART: &str = "ARMREPRO_TEST_AS_BICEP";

/// The file in the current folder to which each start adds a line.
const STARTS: &str = "starts.log";

/// Emits a source that is JSON, or what a comment in it gives. It crashes on any other.
///
/// In `// emits JSON`, `%NAME%` stands for a variable. `// says TEXT` is a diagnostic, after the file's path.
pub(crate) fn play(version: &str) -> ExitCode {
    let log = fs::File::options().create(true).append(true).open(STARTS);
    log.unwrap().write_all(b"started\n").unwrap();
    let Some(path) = env::args().nth(2) else {
        println!("Bicep CLI version {version} (0123456789)");
        return ExitCode::SUCCESS;
    };
    let source = fs::read_to_string(&path).unwrap();
    let fill = |(index, part): (usize, &str)| match index % 2 {
        0 => part.into(),
        _ => env::var(part).unwrap_or("unset".into()).replace('"', "'"),
    };
    let source: String = source.split('%').enumerate().map(fill).collect();
    let comment = |word: &str| source.lines().find_map(|line| line.strip_prefix(word));
    comment("// says ").inspect(|said| eprintln!("{path}{said}"));
    match comment("// emits ").or(source.starts_with('{').then_some(&source)) {
        Some(json) => {
            println!("{json}");
            ExitCode::SUCCESS
        }
        None => {
            eprintln!("Unhandled exception.");
            ExitCode::FAILURE
        }
    }
}

/// The comment that makes a `.bicep` file compile to `template`.
pub(crate) fn emits(template: &Json) -> String {
    format!("// emits {template}\n")
}

/// The comment that makes a `.bicepparam` compile to `parameters`, for `template`.
pub(crate) fn emits_parameters(template: &Json, parameters: &Json) -> String {
    emits(&json!({"templateJson": template.to_string(), "parametersJson": parameters.to_string()}))
}

impl Project {
    /// The binary with the words of `line`, this compiler and a cache of its own.
    pub(crate) fn compiling(&self, line: &str) -> Command {
        let mut command = self.command(&line.split(' ').collect::<Vec<_>>());
        command.env("ARMREPRO_BICEP", env::current_exe().unwrap()).env(PART, "9.1.0");
        command.env("ARMREPRO_CACHE", self.path(".cache"));
        command
    }

    pub(crate) fn compile(&self, line: &str) -> Ended {
        crate::run(&mut self.compiling(line))
    }

    /// How often the compiler has started since this was last asked.
    pub(crate) fn starts(&self) -> usize {
        let count = fs::read_to_string(self.path(STARTS)).unwrap_or_default().lines().count();
        self.write(STARTS, "");
        count
    }
}
