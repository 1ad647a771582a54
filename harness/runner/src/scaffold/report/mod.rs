//! What a report says went wrong: an error in the forms that consoles print, or what-if's changes.

mod changes;
mod console;
mod json;
mod outside;
mod sentences;

use armrepro_arm::ArmError;
use armrepro_arm::name::same;
use armrepro_engine::Outcome;
use serde_json::Value as Json;

pub(super) use self::changes::ReportedChange;
pub(super) use self::outside::OutsideCause;
use crate::error_pattern::{Wording, fit, is_wrapper, leaves, pattern};
use crate::regex::regex;

/// How deep errors are read inside errors.
const DEPTH: usize = 16;

/// All that a thread says of one template's run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Symptoms {
    /// Those that name a cause, the likeliest first.
    pub(super) errors: Vec<ReportedError>,
    /// What-if's changes, if there is no such error.
    pub(super) changes: Vec<ReportedChange>,
    /// Whether it quotes an error that stops short of its cause.
    pub(super) is_cut_short: bool,
}

/// How an outcome shows a report.
#[derive(Clone, Debug)]
pub(super) enum Fit {
    /// With the pattern that asserts it.
    Error {
        pattern: Json,
        has_same_words: bool,
    },
    Change(ReportedChange),
}

impl Symptoms {
    pub(super) fn new(
        mut errors: Vec<ReportedError>,
        mut changes: Vec<ReportedChange>,
    ) -> Symptoms {
        let is_cut_short = errors.iter().any(|error| !error.is_telling());
        errors.retain(ReportedError::is_telling);
        // One with a code was pasted whole, and the others only quote it.
        errors.sort_by_key(|report| report.error().code.is_none());
        let has_surprise = changes.iter().any(ReportedChange::is_surprising);
        changes.retain(|change| errors.is_empty() && (change.is_surprising() || !has_surprise));
        Symptoms { errors, changes, is_cut_short }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.changes.is_empty()
    }

    pub(super) fn fit(&self, outcome: &Outcome) -> Option<Fit> {
        if let Some(error) = &outcome.error {
            return self.fit_error(error);
        }
        let shown = |reported: &ReportedChange| {
            let fits = outcome.changes.iter().flatten().filter_map(|actual| reported.fit(actual));
            fits.max_by_key(|fit| fit.paths.len())
        };
        self.changes.iter().find_map(shown).map(Fit::Change)
    }

    /// Providers reword their messages and people shorten them, so a code that says enough will do.
    pub(super) fn fit_error(&self, actual: &ArmError) -> Option<Fit> {
        let by_words = self.errors.iter().find_map(|report| report.fit(actual));
        let has_same_words = by_words.is_some();
        let by_code = || {
            let mut codes = self.codes().filter(|code| is_specific(code));
            codes.find_map(|code| fit(Some(code), &Wording::new(""), actual))
        };
        by_words.or_else(by_code).map(|pattern| Fit::Error { pattern, has_same_words })
    }

    /// The codes of the innermost errors.
    pub(super) fn codes(&self) -> impl Iterator<Item = &str> {
        let causes = self.errors.iter().flat_map(|report| leaves(&report.0));
        causes.filter(|leaf| names_a_cause(leaf)).filter_map(|leaf| leaf.code.as_deref())
    }

    /// The cause that the first error names, if no template has it.
    pub(super) fn outside_cause(&self) -> Option<&'static OutsideCause> {
        outside::cause(self.errors.first()?.error())
    }

    /// The resource types that it is about, as far as it says.
    pub(super) fn resource_types(&self) -> Vec<String> {
        let in_text = regex!(r"\bMicrosoft\.\w+/[A-Za-z]+");
        let causes = self.errors.iter().take(1).flat_map(|report| leaves(&report.0));
        let quoted =
            causes.flat_map(|leaf| in_text.find_iter(&leaf.message)).map(|it| it.as_str().into());
        let changed = self.changes.iter().filter_map(|change| change.resource_type.clone());
        let types = quoted.chain(changed);
        let of_arm = regex!(r"(?i)^Microsoft\.Resources/|/(locations|operations\w*)$");
        types.filter(|name: &String| !of_arm.is_match(name)).collect()
    }
}

/// An error as someone pasted it. A line break in a message is where the console wrapped it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ReportedError(ArmError);

impl From<ArmError> for ReportedError {
    fn from(error: ArmError) -> ReportedError {
        ReportedError(error)
    }
}

impl ReportedError {
    /// The errors in a piece of text. One copied from a web page has no-break spaces.
    pub(super) fn read(text: &str) -> Vec<ReportedError> {
        console::errors(&text.replace('\u{a0}', " ")).into_iter().map(ReportedError).collect()
    }

    /// A sentence that someone introduces as their error, and that is in no form that we know.
    pub(super) fn quoted(text: &str, is_surely_one: bool) -> Option<ReportedError> {
        let lead = regex!(
            r"(?i)^(\s*[\d:]+ [ap]m:|\s*deployment failed for \S+\. |\s*(error|message|status message)\s*:|\s*deployment failed\.|\s*correlation id: \S+|[\s\x22])*"
        );
        let text = lead.replace(text, "");
        let sentence = regex!(r"^[A-Z'][^\s:(]*( [^\s{}|][^\s|]*){3,}$");
        // Where nothing marks it as a message, a small first letter is that of a command or of code.
        let typed = regex!(r"^[^\s:(]+( [^\s{}|=-][^\s{}|]*){3,}$");
        let message = text.lines().next()?.trim_end().trim_end_matches('"');
        let is_whole = text.trim().lines().count() <= 3 && !regex!(r"\bBCP\d").is_match(&text);
        let error = ArmError { message: message.into(), ..ArmError::default() };
        let is_sentence = sentence.is_match(message) || is_surely_one && typed.is_match(message);
        (is_whole && is_sentence).then_some(ReportedError(error))
    }

    /// The first code in `prose` that stands for one cause, and that ARM or a rule is known to give.
    pub(super) fn named_in(prose: &str) -> Option<ReportedError> {
        let rules = armrepro_mocks::builtin_rules();
        let of_rules = rules.iter().flat_map(|rule| &rule.codes).map(String::as_str);
        let known = Vec::from_iter(sentences::codes().map(|it| -> &str { it }).chain(of_rules));
        let mut words = regex!(r"\b[A-Za-z][a-z]+([A-Z][a-z]+)+\b").find_iter(prose);
        words.find_map(|word| {
            let code = known.iter().find(|code| same(code, word.as_str()))?;
            let error = ArmError::new(code, "");
            (is_specific(code) && !is_wrapper(&error)).then_some(ReportedError(error))
        })
    }

    /// The error in JSON that is whole, if it holds one.
    pub(super) fn from_json(json: &Json) -> Option<ReportedError> {
        let error = json::unwrap_all(ArmError::from_json(json));
        (error != ArmError::default()).then_some(ReportedError(error))
    }

    /// The error as it was pasted.
    pub(super) fn error(&self) -> &ArmError {
        &self.0
    }

    /// Whether it names a cause: it may lack its details, or be cut off after its first words.
    pub(super) fn is_telling(&self) -> bool {
        self.cause().is_some()
    }

    /// The first of its innermost errors that names a cause.
    pub(super) fn cause(&self) -> Option<&ArmError> {
        leaves(&self.0).into_iter().find(|leaf| names_a_cause(leaf))
    }

    /// The whole error as a pattern of `expected.json`.
    pub(super) fn pattern(&self) -> Json {
        pattern(&self.0)
    }

    /// If `actual` holds the reported cause, a pattern that asserts so.
    ///
    /// Consoles drop, repeat and flatten the levels above a cause, so those are taken from `actual`.
    pub(super) fn fit(&self, actual: &ArmError) -> Option<Json> {
        let mut causes = leaves(&self.0).into_iter().filter(|leaf| names_a_cause(leaf));
        causes.find_map(|cause| {
            let mut wordings =
                [cause.message.as_str()].into_iter().chain(sentences::successor(&cause.message));
            wordings.find_map(|words| fit(cause.code.as_deref(), &Wording::new(words), actual))
        })
    }
}

/// Whether a code stands for one cause, and not for a whole class of them.
pub(super) fn is_specific(code: &str) -> bool {
    let class = regex!(concat!(
        r"^([A-Z]?[a-z]*|\d+|BadRequest|(Resource|Deployment)?NotFound|Internal(Server)?Error|OperationNotAllowed|",
        r"Invalid(Template|Deployment|Request\w*|Parameter\w*|Input|Argument|Operation|Value|Property|Resource)|",
        r"Validation(Error|Failed)|Request_\w+|BadArgument|DeploymentOutputEvaluationFailed)$"
    ));
    !class.is_match(code)
}

fn names_a_cause(error: &ArmError) -> bool {
    let opening = regex!(
        r"^(Deployment template \w+ failed:)?[\s']*((The(\s+\w*){0,2}|Unable to process template language expressions for resource)(\s+'[^']*'?)?)?[\s.…*]*$"
    );
    let points_on = regex!(
        r"(?i)^(The template deployment '[^']*' is not valid according|Preflight validation failed)"
    );
    let code = error.code.as_deref().unwrap_or_default();
    // These two say why in their own words, and may have nothing beneath them.
    let says_why =
        regex!(r"^The template deployment failed (with (error|multiple errors)|because of policy)");
    if says_why.is_match(&error.message) {
        return true;
    }
    let is_mute =
        !is_specific(code) && opening.is_match(&error.message) && outside::cause(error).is_none();
    !(is_wrapper(error) || is_mute || points_on.is_match(&error.message))
}

#[cfg(test)]
mod tests;
