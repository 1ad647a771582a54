//! The errors that the compiler prints.

use std::fmt;
use std::path::Path;

use crate::regex::regex;

/// The compiler's errors, without its warnings. They print one a line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostics(Vec<CompilerMessage>);

#[derive(Clone, Debug, PartialEq)]
struct CompilerMessage {
    file: String,
    /// `line:column`.
    position: String,
    code: String,
    message: String,
}

impl Diagnostics {
    /// The errors in what the compiler printed, if there are any.
    pub(super) fn parse(printed: &str) -> Option<Diagnostics> {
        let line = regex!(r"(?m)^(.*?)\((\d+),(\d+)\) ?: Error ([\w-]+): (.*?)\r?$");
        let errors = line.captures_iter(printed).map(|captures| CompilerMessage {
            file: captures[1].into(),
            position: format!("{}:{}", &captures[2], &captures[3]),
            code: captures[4].into(),
            message: captures[5].into(),
        });
        Some(Diagnostics(errors.collect())).filter(|errors| !errors.0.is_empty())
    }

    /// The names that `file` uses and does not declare.
    pub(crate) fn undeclared<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a str> {
        let here = self.0.iter().filter(move |error| Path::new(&error.file).ends_with(file));
        let unknown = here.filter(|error| ["BCP057", "BCP082"].contains(&error.code.as_str()));
        unknown.filter_map(|error| error.message.split('"').nth(1))
    }

    /// Leaves out the folders, for sources that were compiled in a temporary one.
    pub(crate) fn without_folders(mut self) -> Diagnostics {
        for error in &mut self.0 {
            let start = error.file.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
            let folder: String = error.file.drain(..start).collect();
            error.message = error.message.replace(&folder, "");
        }
        self
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<String> = (self.0.iter())
            .map(|error| {
                format!("{}:{}: {}: {}", error.file, error.position, error.code, error.message)
            })
            .collect();
        if self.0.iter().any(|error| error.code == "BCP190") {
            lines.push("Bicep downloads from a registry only if you give --restore.".into());
        }
        f.write_str(&lines.join("\n"))
    }
}
