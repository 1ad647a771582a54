//! Says what `new` found, and what to do next.

use std::collections::BTreeMap;
use std::path::Path;

use armrepro_arm::{ArmError, RuleInfo};
use serde::Serialize;
use serde_json::Value as Json;

use super::duplicates::Neighbour;
use super::finding::{FindingKind, TriageFinding};
use super::next_steps::next_steps;
use super::report::{Fit, Symptoms};
use super::{CaseTemplate, Draft};
use crate::case::{Test, discover};
use crate::error::Result;
use crate::error_pattern::leaves;
use crate::mask::Mask;
use crate::race_report::RaceReport;
use crate::render;
use crate::result::{DefectSummary, TestResult, Verdict};
use crate::terminal::{BOLD, CYAN, GREEN, RED, Terminal, YELLOW};
use crate::test_runner::TestRunner;

/// The most cases that are listed as alike, and the most errors that are shown of one tree.
const CASES: usize = 5;
const ERRORS: usize = 3;

/// What `new --output json` prints. Its keys are only ever added to, and its secrets are masked.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TriageSummary {
    finding: FindingKind,
    summary: String,
    /// The folder, if a case was written.
    case: Option<String>,
    /// The error as the report has it, or its what-if changes.
    reported: Option<ArmError>,
    reported_changes: Vec<String>,
    /// The steps in which the report shows.
    shown_in: Option<&'static str>,
    /// The error of the run that the finding rests on.
    error: Option<ArmError>,
    changes: Vec<String>,
    defects: Vec<DefectSummary>,
    rule: Option<BrokenRule>,
    place: Option<BlamedPlace>,
    races: Vec<RaceReport>,
    outside: Option<&'static str>,
    caveats: Vec<String>,
    supply: Vec<String>,
    templates: Vec<WrittenCase>,
    notes: Vec<String>,
    duplicates: Vec<Neighbour>,
    nearest: Vec<Neighbour>,
    results: Vec<Judged>,
    next: Vec<NextStep>,
}

#[derive(Serialize)]
struct BrokenRule {
    name: String,
    summary: String,
    link: Option<String>,
}

/// The part of the template that is at fault.
#[derive(Serialize)]
struct BlamedPlace {
    name: String,
    file: Option<String>,
    line: Option<usize>,
}

/// The case or one of its variants.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WrittenCase {
    folder: String,
    from: String,
    placeholders: Vec<String>,
    /// How many placeholders each section of the mocks has.
    mocks: BTreeMap<String, usize>,
    copied_secrets: Vec<String>,
    /// For a variant, how it compares with the case.
    remark: Option<String>,
}

#[derive(Serialize)]
struct Judged {
    test: String,
    verdict: Verdict,
}

#[derive(Serialize)]
struct NextStep {
    text: String,
    command: Option<String>,
}

impl TriageSummary {
    /// For a report of which no case could be made.
    pub(super) fn without_case(finding: &TriageFinding, notes: Vec<String>) -> TriageSummary {
        TriageSummary::of_finding(finding, &Symptoms::default(), notes, &Mask::default())
    }

    /// For the case that was written to `dir`. Its verdicts come from the files, as those of `armrepro test` do.
    pub(super) fn new(
        dir: &Path,
        draft: &Draft,
        notes: Vec<String>,
        neighbours: Vec<Neighbour>,
    ) -> Result<TriageSummary> {
        let no_mask = Mask::default();
        let (finding, reported, root) = (draft.finding(), draft.reported(), draft.parts().first());
        let mut summary = TriageSummary::of_finding(
            finding,
            reported,
            notes,
            root.map_or(&no_mask, |it| &it.survey.mask),
        );
        let name = dir.to_string_lossy();
        summary.case = Some(name.clone().into());
        summary.templates = draft.parts().iter().map(|part| WrittenCase::new(dir, part)).collect();
        (summary.duplicates, summary.nearest) =
            neighbours.into_iter().partition(|it| it.is_duplicate);
        let has_placeholders = root.is_some_and(|it| !it.survey.inputs.placeholders.is_empty());
        let steps = next_steps(&name, finding, reported, has_placeholders);
        summary.next =
            steps.into_iter().map(|(text, command)| NextStep { text, command }).collect();

        let tests = discover(&[dir.into()])?;
        let results: Vec<Vec<TestResult>> =
            tests.iter().map(|test| TestRunner::default().run(test)).collect();
        // A profile in which a bug does not show is no reason to close its report.
        let is_news =
            |it: &&TestResult| it.verdict != Verdict::Passed || finding.kind == FindingKind::None;
        let news = results.iter().flatten().filter(is_news);
        summary.results = news.map(|it| Judged { test: it.name(), verdict: it.verdict }).collect();
        let Some(root) = root else { return Ok(summary) };
        summary.shown_in = (!root.survey.shown.is_empty()).then(|| root.survey.setup.describe());
        summary.place = tests.first().and_then(|test| place(test, root));
        // Those of the written case have the lines of its Bicep.
        let placed = |race: &RaceReport| {
            let mut same = results.iter().take(1).flatten().flat_map(|it| &it.races);
            let found = same
                .find(|it| (&it.first, &it.second) == (&race.first, &race.second))
                .unwrap_or(race);
            RaceReport { mocks: race.mocks.clone(), is_usual: race.is_usual, ..found.clone() }
        };
        summary.races = root.survey.races.iter().map(placed).collect();
        Ok(summary)
    }

    fn of_finding(
        finding: &TriageFinding,
        reported: &Symptoms,
        notes: Vec<String>,
        mask: &Mask,
    ) -> TriageSummary {
        let masked = |error: &ArmError| {
            let mut error = error.clone();
            mask.error(&mut error);
            error
        };
        let all =
            |texts: &[String]| texts.iter().map(|text| mask.text(text).into_owned()).collect();
        let ending = finding.ending.as_ref();
        let rule =
            |RuleInfo { name, summary, link, .. }: RuleInfo| BrokenRule { name, summary, link };
        TriageSummary {
            finding: finding.kind,
            summary: mask.text(&finding.summary).into(),
            reported: reported.errors.first().map(|report| masked(report.error())),
            reported_changes: reported.changes.iter().map(ToString::to_string).collect(),
            error: ending.and_then(|it| it.error.as_ref()).map(masked),
            changes: Vec::from_iter(ending.and_then(|it| match &it.fit {
                Some(Fit::Change(change)) => Some(change.to_string()),
                _ => None,
            })),
            defects: finding.defects.clone(),
            rule: ending
                .and_then(|it| it.rule.clone())
                .filter(|_| finding.kind == FindingKind::Rule)
                .map(rule),
            outside: finding.outside,
            caveats: all(&finding.caveats),
            supply: all(&finding.supply),
            notes: all(&notes),
            ..TriageSummary::default()
        }
    }

    pub(super) fn print(&self, out: &mut Terminal<'_>) {
        let style = match self.finding {
            FindingKind::Incomplete | FindingKind::Unexplained => YELLOW,
            _ => CYAN,
        };
        let kind = serde_json::json!(self.finding);
        out.paint(BOLD, "Finding: ").paint(style.bold(), kind.as_str().unwrap_or_default()).end();
        out.block(2, &format!("{}.", capitalised(&self.summary)));
        self.print_grounds(out);
        self.caveats.iter().for_each(|caveat| out.block(2, caveat));
        if !self.supply.is_empty() {
            out.line("  To complete the case:");
            self.supply.iter().for_each(|item| out.block(4, item));
        }
        out.end();
        self.templates.iter().for_each(|written| written.print(out));
        if let Some(case) = self.case.as_ref().filter(|_| self.templates.is_empty()) {
            out.paint(BOLD, format_args!("Wrote {case}")).line(", which cannot run yet");
        }
        for note in &self.notes {
            let (first, rest) = note.split_once('\n').unwrap_or((note, ""));
            out.text("  ").paint(YELLOW.bold(), "note").line(format_args!(": {first}"));
            out.block(4, rest);
        }
        if self.case.is_none() {
            return;
        }
        out.end();
        neighbours(
            out,
            "Likely a duplicate of these cases, which fail in the same way:",
            &self.duplicates,
        );
        neighbours(out, "The nearest known cases:", &self.nearest);
        for Judged { test, verdict } in &self.results {
            out.paint(if verdict.fails() { RED } else { GREEN }, format_args!("{verdict:<12}"))
                .line(test);
        }
        out.end();
        out.paint(BOLD, "Next:").end();
        for NextStep { text, command } in &self.next {
            out.line(
                command
                    .as_ref()
                    .map_or(format!("  {text}"), |command| format!("  {text:<15}{command}")),
            );
        }
    }

    fn print_grounds(&self, out: &mut Terminal<'_>) {
        let errors = |out: &mut Terminal<'_>, error: &ArmError| {
            for leaf in leaves(error).into_iter().take(ERRORS) {
                render::error_tree(out, 4, &ArmError { target: None, ..leaf.clone() });
            }
        };
        self.defects.iter().for_each(|defect| render::defect(out, 4, defect));
        if let Some(BrokenRule { summary, link, .. }) = &self.rule {
            [summary].into_iter().chain(link).for_each(|text| out.block(4, text));
        }
        if let Some(BlamedPlace { name, file, line }) = &self.place {
            let at = file.as_ref().zip(*line).map(|(file, line)| format!(" ({file}:{line})"));
            let lead = if self.finding == FindingKind::Rule { "Change" } else { "It fails at" };
            out.block(2, &format!("{lead} {name}{}.", at.unwrap_or_default()));
        }
        match self.shown_in {
            Some(steps) if self.changes.is_empty() => {
                out.line(format_args!("  The reported error is reproduced by {steps}:"))
            }
            Some(steps) => {
                out.line(format_args!("  The reported change is reproduced by {steps}:"))
            }
            None => {
                if self.reported.is_some() || !self.reported_changes.is_empty() {
                    out.line("  The report says:");
                }
                self.reported.iter().for_each(|error| errors(out, error));
                self.reported_changes.iter().take(ERRORS).for_each(|change| out.block(4, change));
                self.error.iter().for_each(|_| out.line("  The run fails with:"));
            }
        }
        self.error.iter().for_each(|error| errors(out, error));
        self.changes.iter().for_each(|change| out.block(4, change));
        render::races(out, 2, &self.races, None);
    }
}

/// Where the cause of the finding stands, in the files as they were written.
fn place(test: &Test, root: &CaseTemplate) -> Option<BlamedPlace> {
    let cause = root
        .finding
        .ending
        .as_ref()?
        .cause
        .as_ref()
        .filter(|_| root.finding.kind != FindingKind::Race)?;
    let name = root
        .survey
        .mask
        .text(&cause.place.as_ref().or(cause.modules.last())?.part.to_string())
        .into_owned();
    let position =
        cause.position().filter(|it| it.document().name() == root.loaded.template.document.name());
    let location = position.zip(test.load().ok()).map(|(position, case)| {
        let step = &case.scenario.steps[0];
        step.locate(&step.template.document.locate(&position.path()))
    });
    let line = location.as_ref().and_then(|it| Some(it.position?.0));
    Some(BlamedPlace { name, file: location.map(|it| it.file), line })
}

impl WrittenCase {
    fn new(
        dir: &Path,
        CaseTemplate { name, loaded, survey, finding }: &CaseTemplate,
    ) -> WrittenCase {
        let mut mocks = BTreeMap::new();
        survey
            .inputs
            .made_up_mocks()
            .for_each(|section| *mocks.entry(section.to_string()).or_default() += 1);
        let remark =
            match (loaded.reported.is_empty(), survey.reported.is_empty(), survey.shown.is_empty())
            {
                (true, false, true) => {
                    "It does not give what the report says: a control or a workaround?".into()
                }
                _ => survey.mask.text(&format!("{}.", capitalised(&finding.summary))).into_owned(),
            };
        let shown = |(name, value): (&str, &Json)| {
            if value.is_boolean() { format!("{name} ({value})") } else { name.into() }
        };
        WrittenCase {
            folder: if name.is_empty() { dir.into() } else { dir.join(name) }
                .to_string_lossy()
                .into(),
            from: loaded.origin.clone(),
            placeholders: survey.inputs.made_up_parameters().map(shown).collect(),
            mocks,
            copied_secrets: loaded.copied_secrets.clone(),
            remark: Some(remark).filter(|_| !name.is_empty()),
        }
    }

    fn print(&self, out: &mut Terminal<'_>) {
        out.paint(BOLD, format_args!("Wrote {}", self.folder))
            .line(format_args!(", from {}", self.from));
        let mocks =
            self.mocks.iter().map(|(section, count)| format!("{section} ({count})")).collect();
        for (what, items) in [
            ("Placeholders in parameters.json", &self.placeholders),
            ("Placeholders in mocks.json", &mocks),
            ("Secure values copied into parameters.json", &self.copied_secrets),
        ] {
            if !items.is_empty() {
                out.line(format_args!("  {what}: {}", items.join(", ")));
            }
        }
        self.remark.iter().for_each(|remark| out.block(2, remark));
    }
}

fn neighbours(out: &mut Terminal<'_>, heading: &str, cases: &[Neighbour]) {
    if cases.is_empty() {
        return;
    }
    out.paint(BOLD, heading).end();
    for Neighbour { name, title, issue, .. } in cases.iter().take(CASES) {
        out.line(format_args!("  {name}: {}", title.as_deref().unwrap_or_default()));
        issue.iter().for_each(|issue| out.line(format_args!("    {issue}")));
    }
    if cases.len() > CASES {
        out.line(format_args!("  and {} more", cases.len() - CASES));
    }
    out.end();
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
