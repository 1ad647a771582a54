//! `armrepro catalogue`: a page of the cases, the defects that they show, and the provider rules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use armrepro_mocks::builtin_rules;

use super::Exit;
use super::rules::evidence;
use crate::case::{CASE, Settings, discover};
use crate::error::Result;
use crate::files::JsonFile;
use crate::profile::Defects;
use crate::render::markdown::{link, text};
use crate::result::DefectSummary;
use crate::terminal::{Console, Terminal, counted};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Suites or cases
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
}

/// A case with all its variants.
struct CatalogueEntry {
    settings: Settings,
    tests: usize,
    defects: BTreeSet<String>,
    /// Whether it has a `known` entry that names no defect.
    unexplained: bool,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let (mut entries, mut own) = (BTreeMap::new(), Vec::new());
    for test in discover(&args.paths)? {
        let case = test.load()?;
        let lineage = test.lineage();
        let name = test.name.rsplitn(lineage.len(), '/').last().unwrap_or_default();
        let settings = JsonFile::read(&lineage[0].join(CASE))?.typed()?;
        let blank =
            CatalogueEntry { settings, tests: 0, defects: BTreeSet::new(), unexplained: false };
        let entry = entries.entry(name.to_owned()).or_insert(blank);
        entry.tests += 1;
        entry.defects.extend(case.expected.named_defects().cloned());
        entry.unexplained |= case.expected.known.iter().any(|known| known.defects.is_empty());
        own.extend_from_slice(case.scenario.defects().own());
    }
    let out = &mut console.out;
    out.verbatim("# Catalogue\n\nWritten by `armrepro catalogue`.\n\n");
    cases(out, &entries);
    out.end();
    defects(out, &Defects::new(own), &entries);
    out.end();
    rules(out);
    Ok(Exit::Success)
}

fn cases(out: &mut Terminal<'_>, entries: &BTreeMap<String, CatalogueEntry>) {
    let tests = entries.values().map(|entry| entry.tests).sum();
    out.verbatim("## Cases\n\n");
    out.line(format_args!(
        "{}, with {} in all. \"No switch\" marks a report whose cause is not one of the defects.",
        counted(entries.len(), "case"),
        counted(tests, "variant")
    ));
    out.verbatim("\n| Case | Report | Variants | Defects | Tags |\n|---|---|---|---|---|\n");
    for (name, CatalogueEntry { settings, tests, defects, unexplained }) in entries {
        let defects = defects.iter().map(String::as_str).chain(unexplained.then_some("no switch"));
        out.line(format_args!(
            "| {} | {} | {tests} | {} | {} |",
            text(name),
            link(settings.title.as_deref().unwrap_or_default(), settings.issue.as_deref()),
            list(defects),
            list(settings.tags.iter().flatten().map(String::as_str)),
        ));
    }
}

fn defects(out: &mut Terminal<'_>, defects: &Defects, entries: &BTreeMap<String, CatalogueEntry>) {
    out.verbatim(
        "## Defects\n\nA defect held from *since* up to, but not on, *until*. The evidence is `recorded` if \
         Microsoft's engine shows it,\n`stated` if a maintainer named the cause, and else `inferred`.\n\n\
         | Defect | Mechanism | Since | Until | Evidence | Cases |\n|---|---|---|---|---|---|\n",
    );
    for defect in defects.iter().map(DefectSummary::from) {
        let shown_by = entries.iter().filter(|(_, entry)| entry.defects.contains(&defect.name));
        let note = defect.note.as_ref().map(|note| format!(". {note}")).unwrap_or_default();
        out.line(format_args!(
            "| {} | {} | {} | {} | {} | {} |",
            link(&defect.name, defect.issue.as_deref()),
            text(&defect.summary.replace('`', "")),
            text(defect.since.as_deref().unwrap_or_default()),
            text(defect.until.as_deref().unwrap_or("open")),
            text(&(defect.evidence() + &note)),
            list(shown_by.map(|(name, _)| name.as_str())),
        ));
    }
}

fn rules(out: &mut Terminal<'_>) {
    out.verbatim(
        "## Rules\n\nWhat ARM and its providers refuse. The evidence is `recorded` if a recording of Azure \
         shows the error,\n`stated` if a public report or document does, and else `inferred`. A rule with \
         no error only warns.\n\n\
         | Rule | Namespace | What Azure wants | Checked at | Errors | Evidence |\n|---|---|---|---|---|---|\n",
    );
    for rule in builtin_rules() {
        let note = rule.note.as_ref().map(|note| format!(". {note}")).unwrap_or_default();
        out.line(format_args!(
            "| {} | {} | {} | {} | {} | {} |",
            link(&rule.name, rule.link.as_deref()),
            text(&rule.namespace),
            text(&rule.summary),
            list(rule.phases.iter().copied()),
            list(rule.codes.iter().map(String::as_str)),
            text(&(evidence(&rule) + &note.replace('`', ""))),
        ));
    }
}

fn list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    text(&items.collect::<Vec<_>>().join(", "))
}
