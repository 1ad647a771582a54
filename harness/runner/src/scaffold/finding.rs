//! Says where a report belongs.
//!
//! A finding that would close the report needs a run that shows it, or an error that names its own
//! cause. Anything less makes it `incomplete` or `unexplained`.

use armrepro_engine::{Missing, Operation};
use serde::Serialize;

use super::loaded::LoadedTemplate;
use super::report::{Fit, OutsideCause, Symptoms};
use super::survey::{Survey, SurveyedEnding};
use crate::error_pattern::fits_any_error;
use crate::placeholder;
use crate::profile::Defects;
use crate::regex::regex;
use crate::result::DefectSummary;

/// The values of the key `finding`. `docs/new.md` has the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FindingKind {
    Defect,
    Rule,
    Template,
    Race,
    Outside,
    Unexplained,
    #[default]
    Incomplete,
    None,
}

#[derive(Default)]
pub(super) struct TriageFinding {
    pub(super) kind: FindingKind,
    /// The finding in one line.
    pub(super) summary: String,
    /// The ending that it rests on.
    pub(super) ending: Option<SurveyedEnding>,
    pub(super) defects: Vec<DefectSummary>,
    pub(super) outside: Option<&'static str>,
    /// What a person should check before they rely on it.
    pub(super) caveats: Vec<String>,
    /// What the case lacks. It fails until that is there.
    pub(super) supply: Vec<String>,
    /// Whether the template fails under `ideal` through no doing of ours.
    pub(super) fails_by_itself: bool,
}

/// What the thread says beside its templates and its errors.
#[derive(Default)]
pub(super) struct ThreadContext {
    pub(super) speaks_of_failure: bool,
    /// Whether it names a release of Bicep before 0.29.
    pub(super) predates_bicep_29: bool,
    pub(super) speaks_of_wrong_result: bool,
    /// The code of an error of Bicep's own.
    pub(super) compiler_error: Option<String>,
    /// Where the description has a template that could not be run.
    pub(super) left_out: Vec<String>,
}

/// A day by which Bicep 0.29 was out.
const BICEP_29_DAY: &str = "2024-07-31";

const ASK_FOR_ERROR: &str = "get the whole error as text, from `az deployment operation group list`, and give it to `new` with --evidence";

const ASK_FOR_RESULT: &str = "state the right outputs, resources or changes in expected.json";

impl TriageFinding {
    pub(super) fn new(
        loaded: &LoadedTemplate,
        survey: &Survey,
        context: &ThreadContext,
    ) -> TriageFinding {
        let mut finding = TriageFinding::default();
        finding.account_for_ideal(loaded, survey);
        let dropped = loaded.repairs.dropped.join(", ");
        if !dropped.is_empty() && survey.shown.is_empty() {
            finding.supply.push(format!("mend what was made a comment, at {dropped}"));
            finding.summary = "a part of the template does not compile, and was not run".into();
        } else if !dropped.is_empty() {
            finding
                .caveats
                .push(format!("Check that it does not come of the comment at {dropped}."));
        }
        match survey.by_the_rules().or(survey.shown.first()) {
            Some(ending) => finding.explain(loaded, survey, ending),
            None if survey.reported.is_empty() => finding.without_report(loaded, survey, context),
            None => finding.unshown(loaded, survey, context),
        }
        let off = Vec::from_iter(survey.inputs.rules_off().map(String::as_str));
        if !off.is_empty() {
            finding.caveats.push(format!(
                "As it was pasted, the template also breaks {}, which mocks.json switches off.",
                off.join(", ")
            ));
        }
        if finding.summary.is_empty() {
            finding.summary = "a template of the report could not be run".into();
        }
        finding
    }

    /// The finding for a report that gives nothing to run. `supply` says what it lacks.
    pub(super) fn without_template(
        reported: &Symptoms,
        context: &ThreadContext,
        supply: String,
    ) -> TriageFinding {
        let mut finding = TriageFinding { supply: vec![supply], ..TriageFinding::default() };
        match (reported.outside_cause(), &context.compiler_error) {
            (Some(cause), _) => finding.blame_outside(cause),
            (None, Some(code)) if reported.is_empty() => finding.blame_compiler(code),
            _ => finding.set(FindingKind::Incomplete, "the report has no template that can be run"),
        }
        finding
    }

    fn set(&mut self, kind: FindingKind, summary: impl Into<String>) {
        (self.kind, self.summary) = (kind, summary.into());
    }

    /// Notes what stands in the way of a run under `ideal`, other than the report itself.
    fn account_for_ideal(&mut self, loaded: &LoadedTemplate, survey: &Survey) {
        if let Err(fault) = &survey.ideal {
            self.summary = "the template uses something that armrepro does not emulate".into();
            self.supply.push(format!("take out or replace what stops the run ({})", fault.fault));
        }
        let Some(failure) = survey.other_failure().filter(|_| survey.races.is_empty()) else {
            return;
        };
        let has_stubs = !loaded.repairs.notes.is_empty();
        let is_ours = match &failure.cause {
            _ if loaded.repairs.has_cuts => true,
            _ if failure.is_typo && !has_stubs => false,
            Some(cause) => survey.inputs.may_cause(cause, has_stubs),
            None => has_stubs || !survey.inputs.placeholders.is_empty(),
        };
        let code = failure
            .cause
            .as_ref()
            .map(|it| &it.error)
            .or(failure.error.as_ref())
            .and_then(|it| it.code.as_deref());
        let place =
            failure.cause.as_ref().and_then(|cause| cause.place.as_ref().or(cause.modules.last()));
        let what = format!(
            "{}{}",
            code.unwrap_or("an error"),
            place.map(|it| format!(" at {}", it.part)).unwrap_or_default()
        );
        self.ending = Some(failure.clone());
        let has_dropped = !loaded.repairs.dropped.is_empty();
        if has_dropped || loaded.repairs.has_cuts && survey.inputs.placeholders.is_empty() {
            self.summary = "the template fails for what the report leaves out of it".into();
            self.supply.push(format!("get the whole template: the excerpt gives {what}"));
        } else if is_ours {
            self.summary = "the template fails on the values that had to be made up".into();
            self.supply.push(format!(
                "put real values into parameters.json and mocks.json: the placeholders give {what}"
            ));
        } else if survey.shown.is_empty() && !survey.reported.is_empty() {
            self.summary = "the template fails in another way than the report says".into();
            self.supply.push(format!("get the template as it was deployed: this one gives {what}"));
        } else {
            self.fails_by_itself = true;
        }
    }

    /// A run shows the report.
    fn explain(&mut self, loaded: &LoadedTemplate, survey: &Survey, ending: &SurveyedEnding) {
        self.blame(survey, ending);
        match &ending.fit {
            Some(Fit::Error { has_same_words: false, .. }) => self.note_other_words(),
            Some(Fit::Change(shown))
                if !survey.reported.changes.iter().all(|it| {
                    it.paths.len() == shown.paths.len() && it.resource_type == shown.resource_type
                }) =>
            {
                self.caveats.push(format!("The report has more changes than this one, which is all that was compared: {shown}."));
            }
            None if self.kind == FindingKind::Race => self.note_other_words(),
            _ => {}
        }
        if self.kind == FindingKind::Race
            && ending.error.as_ref().is_some_and(|it| survey.reported.fit_error(it).is_none())
        {
            self.note_other_words();
        }
        if matches!(&ending.fit, Some(Fit::Change(shown)) if !shown.is_surprising()) {
            self.caveats.push("Only the changes that the report lists were compared. If it is about one that is absent, add that to expected.json.".into());
            self.caveats.extend(
                survey.fired.iter().map(|name| format!("The defect {name} changes the result.")),
            );
        }
        let is_by_design = [FindingKind::Rule, FindingKind::Template].contains(&self.kind);
        let Some(cause) = ending.cause.as_ref().filter(|_| is_by_design && !ending.is_typo) else {
            return;
        };
        let absent = match &cause.missing {
            Some(
                Missing::Resource(id)
                | Missing::Secret(id)
                | Missing::Object(id)
                | Missing::Principal(id)
                | Missing::Link(id),
            ) => Some(id.clone()),
            Some(Missing::Member { path, .. }) => {
                Some(format!("'{path}' in the answer that it reads"))
            }
            None => None,
        };
        let is_about = |symbol: &&String| {
            absent.as_ref().is_some_and(|it| it.contains(&placeholder::compact(symbol)))
        };
        if let Some(symbol) = loaded.repairs.existing.iter().find(is_about) {
            self.set(
                FindingKind::Incomplete,
                format!("the error is about {symbol}, which the report leaves out"),
            );
            self.supply
                .push(format!("get the declaration of {symbol}: it says why that was not there"));
        } else if let Some(absent) = absent {
            self.caveats.push(format!(
                "It shows only while the cloud lacks {absent}. If the reporter's had that, this is not the cause: ask for `az resource show`."
            ));
        } else if survey.inputs.may_cause(cause, !loaded.repairs.stubs.is_empty()) {
            self.caveats.push("It may rest on a value that was made up. Check parameters.json against the reporter's values.".into());
        }
    }

    fn note_other_words(&mut self) {
        self.caveats.push(
            "Check that it is the same error: it has the reported code, with other words.".into(),
        );
    }

    /// Names what brings `ending` about.
    fn blame(&mut self, survey: &Survey, ending: &SurveyedEnding) {
        self.ending = Some(ending.clone());
        let known = Defects::built_in();
        let summaries = |ending: &SurveyedEnding| {
            Vec::from_iter(
                ending.defects.iter().filter_map(|it| known.get(it)).map(DefectSummary::from),
            )
        };
        let is_providers =
            ending.cause.as_ref().is_some_and(|it| it.call.is_some() && it.missing.is_none());
        if !ending.defects.is_empty() {
            self.defects = summaries(ending);
            for other in survey.shown.iter().filter(|other| other.defects != ending.defects) {
                self.defects.extend(summaries(other));
            }
            // It takes them all, so the first fix ends it.
            let fixed = ending.defects.iter().filter_map(|it| known.get(it)?.until.as_ref()).min();
            let state = fixed.map_or("which is still open".into(), |day| format!("fixed on {day}"));
            let names = Vec::from_iter(ending.defects.iter().map(String::as_str)).join(" with ");
            self.set(FindingKind::Defect, format!("a known defect, {state}: {names}"));
            if let Some(day) = fixed {
                self.caveats.push(format!(
                    "If it was seen after {day}, the defect is back or the cause is another."
                ));
            }
        } else if let Some(race) = survey.races.first() {
            self.set(FindingKind::Race, race.summary.clone());
        } else if let Some(rule) = &ending.rule {
            self.set(
                FindingKind::Rule,
                format!("Azure refuses this by design, under the rule {}", rule.name),
            );
        } else if is_providers {
            self.set(FindingKind::Rule, "the provider refuses this by design");
        } else if ending.error.is_none() {
            self.set(FindingKind::Template, "what-if predicts these changes by ARM's own rules");
        } else {
            self.set(
                FindingKind::Template,
                "ARM refuses the template by its own rules. No known defect is needed",
            );
        }
    }

    fn without_report(
        &mut self,
        loaded: &LoadedTemplate,
        survey: &Survey,
        context: &ThreadContext,
    ) {
        if let Some(code) = &context.compiler_error {
            self.supply.push(
                "give a deployment's error, if there is one: this case does not test the compiler"
                    .into(),
            );
            return self.blame_compiler(code);
        }
        if !self.supply.is_empty() {
            return;
        }
        let own = survey.other_failure().filter(|_| self.fails_by_itself);
        let open = survey.others.iter().find(|other| other.error.is_some() && other.is_open());
        let complains = context.speaks_of_failure
            || context.speaks_of_wrong_result
            || survey.reported.is_cut_short;
        // "Fixed" closes a report, so with no error to compare it must be older than the fix.
        let known = Defects::built_in();
        let held_then = |name: &String| {
            known
                .get(name)
                .and_then(|it| it.until.as_ref())
                .is_none_or(|day| day.to_string().as_str() > BICEP_29_DAY)
        };
        let is_old = complains && context.predates_bicep_29 && survey.races.is_empty();
        let fixed = survey
            .others
            .iter()
            .find(|it| is_old && it.error.is_some() && it.defects.iter().all(held_then));
        match (own.or(open).or(fixed), survey.races.first()) {
            (Some(ending), _) => self.blame(survey, ending),
            (None, Some(race)) => self.set(FindingKind::Race, race.summary.clone()),
            (None, None) => return self.without_failure(loaded, survey, context),
        }
        if complains {
            self.caveats.push(
                "Check that this is what the report is about: it does not quote this error.".into(),
            );
        }
    }

    /// No error was read, and the template runs through today.
    fn without_failure(
        &mut self,
        loaded: &LoadedTemplate,
        survey: &Survey,
        context: &ThreadContext,
    ) {
        let failing = || survey.others.iter().filter(|other| other.error.is_some());
        for other in failing() {
            let names = Vec::from_iter(other.defects.iter().map(String::as_str)).join(" with ");
            self.caveats.push(format!("It failed while the defect {names} held, which is fixed."));
        }
        let is_quiet = |name: &&String| !failing().any(|other| other.defects.contains(*name));
        let quiet = Vec::from_iter(survey.fired.iter().filter(is_quiet).map(String::as_str));
        self.caveats.extend(
            quiet
                .iter()
                .map(|name| format!("The defect {name} changes its result, with no error.")),
        );
        let made_up = survey.inputs.made_up_parameters();
        let emptied = made_up.filter(|(_, value)| value.as_array().is_some_and(Vec::is_empty));
        self.caveats.extend(emptied.map(|(name, _)| {
            format!("No made-up element of '{name}' would deploy, so it is empty and no loop over it was run.")
        }));
        self.ask_for_left_out(context);
        let is_what_if = survey.setup.operation == Operation::WhatIf;
        let complains = context.speaks_of_failure || context.speaks_of_wrong_result;
        if survey.reported.is_cut_short {
            self.supply.push(ASK_FOR_ERROR.into());
            self.summary = "the report's error stops short of its cause".into();
        } else if complains && is_what_if && !quiet.is_empty() {
            let known = Defects::built_in();
            self.defects =
                quiet.iter().filter_map(|it| known.get(it)).map(DefectSummary::from).collect();
            self.set(
                FindingKind::Defect,
                format!("a known defect changes this what-if: {}", quiet.join(", ")),
            );
            self.caveats = vec![
                "Check that this is what the report is about: it has no result to compare.".into(),
            ];
            self.supply.push(ASK_FOR_RESULT.into());
        } else if complains && is_what_if {
            self.supply.push(
                "get what-if's result or its error as text, and give it to `new` with --evidence"
                    .into(),
            );
            self.summary =
                "the report is about what-if, but quotes no result that could be read".into();
        } else if context.speaks_of_failure {
            // "It does not work" is said of a wrong result as often as of an error.
            self.supply.push(format!("{ASK_FOR_ERROR}; or, if it deploys, {ASK_FOR_RESULT}"));
            self.summary =
                "the report speaks of a failure, but quotes no error that could be read".into();
        } else if complains {
            self.supply.push(ASK_FOR_RESULT.into());
            self.summary =
                "the report speaks of a wrong result, and only a status was checked".into();
        } else if self.supply.is_empty() {
            let verb =
                if survey.setup.operation == Operation::Deploy { "deploys" } else { "is accepted" };
            self.set(FindingKind::None, format!("no error was given, and the template {verb}"));
            if loaded.is_from_thread {
                self.caveats.push("Only its status was checked.".into());
            }
            self.caveats
                .extend(stubs(loaded, survey).map(|it| format!("What {it} deploys was not run.")));
        }
    }

    fn unshown(&mut self, loaded: &LoadedTemplate, survey: &Survey, context: &ThreadContext) {
        if let Some(cause) = survey.reported.outside_cause() {
            return self.blame_outside(cause);
        }
        let is_stuck = !self.supply.is_empty();
        if !is_about_its_own_part(loaded, &survey.reported) {
            let stubs = stubs(loaded, survey);
            self.supply.extend(stubs.map(|it| format!("put the real {it} in place of its stub")));
            let is_providers = |code: &str| !code.starts_with("InvalidTemplate");
            let deploys_nothing = !loaded.template.document.text().contains("\"apiVersion\"");
            let is_cut = loaded.repairs.has_cuts
                || deploys_nothing && survey.reported.codes().any(is_providers);
            if is_cut && self.supply.is_empty() {
                self.supply.push("get the whole template: the cause may be in what is cut".into());
            }
        }
        self.ask_for_left_out(context);
        if survey.reported.errors.first().is_some_and(|it| fits_any_error(&it.pattern())) {
            self.supply.push(ASK_FOR_ERROR.into());
        }
        let (wanted, text) =
            (survey.reported.resource_types(), loaded.template.document.text().to_lowercase());
        if !wanted.is_empty()
            && !wanted.iter().any(|it| text.contains(&it.to_lowercase()))
            && self.supply.is_empty()
        {
            self.supply.push(format!(
                "add the part of the template that has {}, which the report is about",
                wanted[0]
            ));
        }
        let what = if survey.reported.errors.is_empty() { "changes" } else { "error" };
        if self.supply.is_empty() {
            self.set(
                FindingKind::Unexplained,
                format!("the emulator does not show the reported {what}"),
            );
        } else if !is_stuck {
            self.summary =
                format!("the reported {what} did not show, but a part of the template is missing");
        }
    }

    fn ask_for_left_out(&mut self, context: &ThreadContext) {
        self.supply.extend(
            context.left_out.iter().map(|it| {
                format!("mend the template at {it}, and give it to `new` with --template")
            }),
        );
    }

    fn blame_outside(&mut self, cause: &'static OutsideCause) {
        self.outside = Some(cause.name);
        self.set(
            FindingKind::Outside,
            format!("the error is about {}, which armrepro does not emulate", cause.subject),
        );
        self.caveats
            .push("This goes by the error's code and words alone. No run showed it.".into());
    }

    fn blame_compiler(&mut self, code: &str) {
        self.outside = Some("compiler");
        self.set(
            FindingKind::Outside,
            format!("{code} is an error of the Bicep compiler, and no deployment's"),
        );
    }
}

/// Whether ARM's error names a resource or a variable of the template itself, which no stub can hide.
fn is_about_its_own_part(loaded: &LoadedTemplate, reported: &Symptoms) -> bool {
    let cause = reported.errors.first().and_then(|error| error.cause());
    let part = regex!(r"validation failed: 'The template (?:resource|variable) '([\w.-]+)'");
    let name = cause.and_then(|cause| part.captures(&cause.message));
    let text = loaded.template.document.text();
    let declares = |name: &str| {
        [format!("\"name\": \"{name}\""), format!("\"{name}\": ")]
            .iter()
            .any(|it| text.contains(it))
    };
    !loaded.repairs.has_cuts && name.is_some_and(|name| declares(&name[1]))
}

/// The modules and linked templates that are only stubs.
fn stubs<'a>(loaded: &'a LoadedTemplate, survey: &'a Survey) -> impl Iterator<Item = &'a String> {
    loaded.repairs.stubs.iter().chain(&survey.inputs.stubs)
}
