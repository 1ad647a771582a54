//! The errors and the warnings that the compiler prints.

use std::fmt;
use std::path::Path;

use super::source_file::shown;
use crate::error::Error;
use crate::location::Location;
use crate::regex::regex;
use crate::result::Warning;

/// The codes that only say that another file has errors.
const CONSEQUENCES: [&str; 3] = ["BCP104", "BCP188", "BCP261"];

/// The compiler's errors, without its warnings. There is at least one, and they print one a line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostics(Vec<CompilerMessage>);

#[derive(Clone, Debug, PartialEq)]
struct CompilerMessage {
    location: Location,
    code: String,
    message: String,
}

/// The messages of this level in what the compiler printed, each once.
fn messages(printed: &str, level: &str) -> Vec<CompilerMessage> {
    let line = regex!(r"^(.*?)\((\d+),(\d+)\) ?: (\w+) ([\w-]+): (.*)$");
    let mut seen = std::collections::HashSet::new();
    let lines = printed.lines().filter(|text| seen.insert(*text));
    let found = lines.filter_map(|text| line.captures(text)).filter(|found| &found[4] == level);
    let message = |found: regex_lite::Captures<'_>| CompilerMessage {
        location: Location {
            file: found[1].into(),
            position: found[2].parse().ok().zip(found[3].parse().ok()),
        },
        code: found[5].into(),
        message: found[6].into(),
    };
    found.map(message).collect()
}

/// The warnings in what the compiler printed.
pub(super) fn warnings(printed: &str) -> Vec<Warning> {
    let warning =
        |it: CompilerMessage| Warning::new(&it.code, &it.message, Some(nearby(it.location)));
    messages(printed, "Warning").into_iter().map(warning).collect()
}

fn nearby(location: Location) -> Location {
    Location { file: shown(Path::new(&location.file)).to_string_lossy().into(), ..location }
}

impl Diagnostics {
    /// The errors in what the compiler printed, if there are any. Causes come before consequences.
    pub(super) fn parse(printed: &str) -> Option<Diagnostics> {
        let mut errors = messages(printed, "Error");
        errors.sort_by_key(|error| CONSEQUENCES.contains(&error.code.as_str()));
        (!errors.is_empty()).then_some(Diagnostics(errors))
    }

    /// The place, the code and the message of each.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Location, &str, &str)> {
        self.0.iter().map(|it| (&it.location, it.code.as_str(), it.message.as_str()))
    }

    /// Leaves out the folders, for sources that were compiled in a temporary one.
    pub(crate) fn without_folders(mut self) -> Diagnostics {
        for CompilerMessage { location, message, .. } in &mut self.0 {
            let start = location.file.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
            let folder: String = location.file.drain(..start).collect();
            *message = message.replace(&folder, "");
        }
        self
    }

    /// The text of each message, which may quote a value.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().map(|error| &mut error.message)
    }

    /// Whether one of them says that a variable is not set.
    pub(super) fn lack_a_variable(&self) -> bool {
        self.0.iter().any(|error| error.message.contains("nvironment variable"))
    }

    /// The first error from its code on, then the others, then what to do.
    fn after_first_location(&self) -> String {
        let line = |(index, it): (usize, &CompilerMessage)| match index {
            0 => format!("{}: {}", it.code, it.message),
            _ => format!("{}: {}: {}", it.location, it.code, it.message),
        };
        let has = |code: &str| self.0.iter().any(|error| error.code == code);
        let advice = [
            ("BCP190", "Bicep downloads from a registry only if you give --restore."),
            (
                "BCP407",
                "This Bicep no longer has that extension built in. Name an older one with --bicep (0.29.47 has it), \
                 give the compiled JSON, or take the extension from a registry and give --restore.",
            ),
        ];
        let advice = advice.into_iter().filter(|(code, _)| has(code)).map(|(_, text)| text.into());
        self.0.iter().enumerate().map(line).chain(advice).collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0[0].location, self.after_first_location())
    }
}

/// An error that stands where the first of them does.
impl From<Diagnostics> for Error {
    fn from(mut errors: Diagnostics) -> Error {
        errors.0.iter_mut().for_each(|error| error.location = nearby(error.location.clone()));
        errors.0[0].location.clone().error(errors.after_first_location())
    }
}
