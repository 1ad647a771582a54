//! `armrepro rules`.

use std::path::PathBuf;

use armrepro_arm::name::{fold, same};
use armrepro_mocks::{RuleSummary, builtin_rules, wildcard_match};
use serde_json::json;

use super::{Exit, OutputFormat};
use crate::case::MockFiles;
use crate::error::{Error, Result, unknown};
use crate::files::Root;
use crate::terminal::{BOLD, Console, DIM, Terminal, counted};

#[derive(clap::Args)]
pub(super) struct Args {
    /// List only the rules with this name, namespace, resource type or error code
    #[arg(value_name = "WHAT")]
    wanted: Option<String>,
    /// Also list those that a mocks file declares
    #[arg(long, value_name = "FILE")]
    mocks: Option<PathBuf>,
    /// The form of the list
    #[arg(long, value_enum, default_value_t)]
    output: OutputFormat,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let mut rules = builtin_rules();
    if let Some(path) = args.mocks {
        let mocks = MockFiles::read(&path, &Root::Anywhere)?;
        mocks.check(&crate::profile::Defects::new(mocks.defects()))?;
        for own in mocks.rules() {
            rules.retain(|rule| rule.name != own.name);
            rules.push(own);
        }
    }
    if let Some(wanted) = &args.wanted {
        if !rules.iter().any(|rule| concerns(rule, wanted)) {
            let words = rules.iter().flat_map(|rule| words(rule).chain(&rule.types));
            let cause = unknown("rule, type or code", wanted, words.map(String::as_str));
            // With nothing near it, the advice would be a list of several hundred words.
            return Err(Error::new(cause.split("; expected one of").next().unwrap_or_default()));
        }
        rules.retain(|rule| concerns(rule, wanted));
    }
    match args.output {
        OutputFormat::Json => console.out.json(&json!({"rules": rules})),
        OutputFormat::Text => {
            rules.iter().for_each(|rule| print(&mut console.out, rule));
            let count = counted(rules.len(), "rule");
            console.out.line(format_args!("{count}. --without NAME switches one off."));
        }
    }
    Ok(Exit::Success)
}

fn words(rule: &RuleSummary) -> impl Iterator<Item = &String> {
    [&rule.name, &rule.namespace].into_iter().chain(&rule.codes)
}

fn concerns(rule: &RuleSummary, wanted: &str) -> bool {
    let is_type =
        |pattern: &String| wanted.contains('/') && wildcard_match(&fold(pattern), &fold(wanted));
    words(rule).any(|word| same(word, wanted)) || rule.types.iter().any(is_type)
}

/// `recorded`, `stated` or `inferred`.
pub(super) fn evidence(rule: &RuleSummary) -> String {
    format!("{:?}", rule.evidence).to_lowercase()
}

fn print(out: &mut Terminal<'_>, rule: &RuleSummary) {
    let (kinds, phases) = (rule.kinds.join(", "), rule.phases.join(", "));
    out.paint(BOLD, &rule.name).line(format_args!(" ({kinds}; at {phases}; {})", evidence(rule)));
    out.block(2, &rule.summary);
    out.block(2, rule.note.as_deref().unwrap_or_default());
    out.text("  ").paint(DIM, "Types: ").line(rule.types.join(", "));
    if !rule.codes.is_empty() {
        out.text("  ").paint(DIM, "Errors: ").line(rule.codes.join(", "));
    }
    out.block(2, rule.link.as_deref().unwrap_or_default());
    out.end();
}
