//! `--parameters` and `-p`, read by the rules of the Azure CLI.

use std::path::{Path, PathBuf};

use armrepro_engine::{Document, Parameters, TemplateView, ValueType};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Value as Json, json};

use crate::bicep::has_extension;
use crate::error::{Error, Result, unknown};
use crate::files::{self, JsonFile};
use crate::regex::regex;

/// The words after each `--parameters` and `-p`, in the order of the command line.
#[derive(Clone, Debug, Default)]
pub(super) struct ParameterWords(Vec<Occurrence>);

#[derive(Clone, Debug)]
struct Occurrence {
    is_short: bool,
    words: Vec<String>,
}

/// What one word gives.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// A JSON or `.bicepparam` file.
    File(PathBuf),
    /// The content of a parameters file.
    Inline(String),
    /// A name, and its value as text.
    Assignment(String, String),
}

const LONG: &str = "parameters";
const SHORT: &str = "p";

// By hand, because the two spellings must be told apart and still keep their order.
impl clap::Args for ParameterWords {
    fn augment_args(command: Command) -> Command {
        let words = |id| Arg::new(id).value_name("WORD").num_args(1..).action(ArgAction::Append);
        let help = "Parameters files (JSON or .bicepparam), @FILE, inline JSON, NAME=VALUE or \
            NAME=@FILE. Of two values for one name, the later counts";
        command
            .arg(words(LONG).long(LONG).help(help))
            .arg(words(SHORT).short('p').help("The same as --parameters"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        ParameterWords::augment_args(command)
    }
}

impl clap::FromArgMatches for ParameterWords {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ParameterWords, clap::Error> {
        let mut all = Vec::new();
        for id in [LONG, SHORT] {
            let mut indexes = matches.indices_of(id).into_iter().flatten();
            for words in matches.get_occurrences::<String>(id).into_iter().flatten() {
                let words: Vec<String> = words.cloned().collect();
                all.push((
                    indexes.nth(words.len() - 1),
                    Occurrence { is_short: id == SHORT, words },
                ));
            }
        }
        all.sort_by_key(|(index, _)| *index);
        Ok(ParameterWords(all.into_iter().map(|(_, occurrence)| occurrence).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ParameterWords::from_arg_matches(matches).map(|words| *self = words)
    }
}

impl ParameterWords {
    /// Takes back a template that was typed after the words, as in `deploy -p a=1 main.json`.
    pub(super) fn take_template(&mut self) -> Option<PathBuf> {
        let is_path = |word: &mut String| {
            Path::new(word).is_file() || !word.contains(['=', '{']) && !word.starts_with('@')
        };
        let mut several = self.0.iter_mut().rev().filter(|it| it.words.len() > 1);
        several.find_map(|it| it.words.pop_if(is_path)).map(PathBuf::from)
    }

    /// What the words give, the weakest first.
    ///
    /// With the template as an argument, `-p NAME=VALUE` goes over one `--parameters FILE` in any order.
    pub(super) fn sources(&self, is_template_argument: bool) -> Result<Vec<Source>> {
        let words = self.0.iter().flat_map(|it| it.words.iter().map(|word| (it.is_short, word)));
        let sources = words.map(|(is_short, word)| Ok((is_short, Source::of(word)?)));
        let mut sources = sources.collect::<Result<Vec<_>>>()?;
        let is_usual = |(is_short, source): &(bool, Source)| match source {
            Source::File(_) => !is_short,
            Source::Inline(_) => false,
            Source::Assignment(..) => *is_short,
        };
        if is_template_argument
            && sources.len() == self.0.len()
            && sources.iter().all(is_usual)
            && sources.iter().filter(|(is_short, _)| !is_short).count() == 1
        {
            sources.sort_by_key(|(is_short, _)| *is_short);
        }
        Ok(sources.into_iter().map(|(_, source)| source).collect())
    }
}

impl Source {
    /// No message quotes a value, which may be a secret.
    fn of(word: &str) -> Result<Source> {
        let is_json = word.trim_start().starts_with('{');
        Ok(match (word.strip_prefix('@'), word.split_once('=')) {
            _ if Path::new(word).is_file() => Source::File(word.into()),
            (Some("-"), _) => Source::Inline(standard_input()?),
            (Some(path), _) => Source::File(with_home(path)),
            _ if is_json => Source::Inline(word.into()),
            _ if regex!(r"^\w+://").is_match(word) => {
                return Err(Error::new("parameters are never downloaded: give a local file"));
            }
            (_, Some((name, text))) => Source::Assignment(name.into(), loaded(text)?),
            // A pipe, as in `--parameters <(…)`, is no plain file.
            _ if Path::new(word).exists()
                || regex!(r"(?i)\.(jsonc?|bicepparam)$").is_match(word) =>
            {
                Source::File(word.into())
            }
            _ => {
                let cause = "a word after -p or --parameters is no file, no JSON and not NAME=VALUE; \
                    does a value with a space lack its quotes?";
                return Err(Error::new(cause));
            }
        })
    }

    /// The path of a `.bicepparam` file.
    pub(super) fn as_bicep(&self) -> Option<&Path> {
        let Source::File(path) = self else { return None };
        has_extension(path, "bicepparam").then_some(path)
    }
}

/// The content of the file that `@FILE` names. As with `az`, the text stays as it is if there is none.
fn loaded(text: &str) -> Result<String> {
    let content = match text.strip_prefix('@').map(|path| (path, with_home(path))) {
        Some(("-", _)) => standard_input()?,
        Some((_, path)) if path.exists() && !path.is_dir() => files::read_text(&path)?,
        _ => return Ok(text.into()),
    };
    Ok(content.replace("\r\n", "\n").trim_end_matches('\n').into())
}

fn standard_input() -> Result<String> {
    files::read_stream(Path::new("standard input"), std::io::stdin())
}

/// A shell does not expand the `~` after an `@`.
fn with_home(path: &str) -> PathBuf {
    let below_home = path.strip_prefix("~/").zip(std::env::home_dir());
    below_home.map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// The parameters in inline JSON.
pub(super) fn inline(text: &str) -> Result<Parameters> {
    let text = if Document::parse("", text).is_ok() { text.into() } else { from_python(text) };
    let file = JsonFile::parse(Path::new("inline parameters"), text);
    // The parser may quote a word of it.
    let cause = r#"inline parameters are not valid JSON; write {"NAME": {"value": …}}"#;
    files::parameters_of(&file.map_err(|_| Error::new(cause))?)
}

/// The parameter that `NAME=VALUE` gives. The declaration says whether `1` is a string or a number.
pub(super) fn assignment(template: &TemplateView, name: &str, text: &str) -> Result<Parameters> {
    let Some(declaration) = template.parameter(name) else {
        let declared = template.parameters();
        let cause = unknown("parameter", name, declared.iter().map(|it| it.name.as_str()));
        return Err(Error::new(format!("-p: {cause}")));
    };
    let json = || Document::parse("", text).or_else(|_| Document::parse("", from_python(text)));
    let value: Json = match (declaration.declared_type.value_type(), text.trim().parse::<i64>()) {
        (None | Some(ValueType::String | ValueType::SecureString), _) => text.into(),
        (Some(ValueType::Bool), _) if text != "null" => text.eq_ignore_ascii_case("true").into(),
        (Some(ValueType::Int), Ok(number)) => number.into(),
        (Some(value_type), _) => json().map(|value| value.to_json()).map_err(|_| {
            Error::new(format!("-p {name}: the type is {value_type}, so give the value as JSON"))
        })?,
    };
    let entries = [(declaration.name, json!({"value": value}))].into_iter().collect();
    Ok(Parameters { entries, ..Parameters::default() })
}

/// `az` also takes a Python literal, such as `['a', 'b']`, which needs less quoting in a shell.
fn from_python(text: &str) -> String {
    let token = regex!(r#""(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|\b(?:True|False|None)\b"#);
    let as_json = |found: &regex_lite::Captures<'_>| match (found.get(1), &found[0]) {
        (Some(inner), _) => {
            let escape = |it: &regex_lite::Captures<'_>| match &it[0] {
                r"\'" => "'".to_owned(),
                "\"" => "\\\"".to_owned(),
                other => other.to_owned(),
            };
            format!("\"{}\"", regex!(r#"\\.|""#).replace_all(inner.as_str(), escape))
        }
        (_, "None") => "null".into(),
        (_, word @ ("True" | "False")) => word.to_lowercase(),
        (_, quoted) => quoted.into(),
    };
    token.replace_all(text, as_json).into()
}
