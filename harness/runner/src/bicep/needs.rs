//! What a parameters file needs in order to be read: its template, and the variables that have no default.

use std::path::{Path, PathBuf};

use armrepro_engine::TemplateView;

use super::azd;
use super::source_file::{SourceFile, shown};
use super::sources::Sources;
use super::syntax::{self, Token};
use crate::error::{Error, Result};
use crate::files::{read_parameters, read_text};

/// A variable that must be set.
pub(crate) struct NeededVariable {
    pub(crate) name: String,
    /// The parameter whose whole value it gives, if there is one.
    pub(crate) parameter: Option<String>,
    /// `int`, `bool` or `json`, if its text is given to that function.
    pub(crate) conversion: Option<String>,
}

/// The full path of the local file that a `.bicepparam` is `using`.
pub(crate) fn used_template(parameters: &Path) -> Result<PathBuf> {
    let file = SourceFile::new(parameters.into(), read_text(&shown(parameters))?.as_bytes());
    let used = file.all("using").find_map(|it| Some(file.resolve(it.target()?)));
    let cause = "it is `using` no template file that is there";
    used.filter(|it| it.is_file()).ok_or_else(|| Error::in_file(&shown(parameters), cause))
}

/// The variables that a `.bicepparam`, or one that it extends, reads with no default.
pub(crate) fn needed_by_source(parameters: &Path) -> Vec<NeededVariable> {
    let (sources, mut needed) = (Sources::read(parameters), Vec::new());
    for declared in sources.files().flat_map(SourceFile::declarations) {
        let whole = syntax::span(declared.value());
        syntax::walk(declared.value(), &mut |tokens| {
            let conversion = tokens[0].word().filter(|it| ["int", "bool", "json"].contains(it));
            let inner = conversion.and(tokens.get(1)).and_then(|it| it.inside('('));
            let Some(name) = variable(inner.unwrap_or(tokens)) else { return };
            let is_whole = declared.keyword() == "param" && syntax::span(&tokens[..2]) == whole;
            let parameter = is_whole.then(|| declared.name().into());
            needed.push(NeededVariable {
                name: name.into(),
                parameter,
                conversion: conversion.map(String::from),
            });
        });
    }
    needed
}

/// The variables in a parameters file of azd without which a parameter has no value, or only part of one.
pub(crate) fn needed_by_azd(parameters: &Path, template: &TemplateView) -> Vec<NeededVariable> {
    let given = read_parameters(parameters).ok().filter(|_| azd::is_in_project(parameters));
    let mut needed = Vec::new();
    for (parameter, entry) in given.iter().flat_map(|it| &it.entries) {
        let (text, declared) = (entry.to_string(), template.parameter(parameter));
        for (name, has_default) in azd::variables(&text) {
            let is_whole = entry["value"] == format!("${{{name}}}");
            // azd always has these two, and works out who deploys.
            let is_needed = ["AZURE_ENV_NAME", "AZURE_LOCATION"].contains(&name)
                || !name.starts_with("AZURE_PRINCIPAL_")
                    && declared.as_ref().is_some_and(|it| it.is_required() || !is_whole);
            if is_needed && !has_default {
                let parameter = is_whole.then(|| parameter.clone());
                needed.push(NeededVariable { name: name.into(), parameter, conversion: None });
            }
        }
    }
    needed
}

/// The variable that a call at the start of `tokens` reads, if it gives no default.
fn variable(tokens: &[Token]) -> Option<&str> {
    match (tokens.first()?.word()?, tokens.get(1)?.inside('(')?) {
        ("readEnvironmentVariable", [name]) => name.literal(),
        ("externalInput", [kind, _, name]) if kind.literal() == Some("sys.envVar") => {
            name.literal()
        }
        _ => None,
    }
}
