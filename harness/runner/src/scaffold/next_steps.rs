//! What to do after `new`, for this finding and this error.

use armrepro_mocks::builtin_rules;

use super::finding::{FindingKind, TriageFinding};
use super::report::{Symptoms, is_specific};
use crate::regex::regex;
use crate::shell::shell;

/// Each step, as words and perhaps a command.
pub(super) fn next_steps(
    dir: &str,
    finding: &TriageFinding,
    reported: &Symptoms,
    has_placeholders: bool,
) -> Vec<(String, Option<String>)> {
    let command =
        |words: &[&str]| Some(shell(["armrepro"].into_iter().chain(words.iter().copied())));
    let small = format!("{}-small", dir.trim_end_matches(['/', '\\']));
    let mut steps = match finding.kind {
        FindingKind::Defect | FindingKind::Rule | FindingKind::Template => vec![
            ("see why", command(&["explain", dir])),
            ("shrink it", command(&["reduce", dir, "--out", &small])),
        ],
        FindingKind::Race => vec![
            ("see the race", command(&["races", dir])),
            ("shrink it", command(&["reduce", dir, "--out", &small])),
        ],
        FindingKind::Outside => {
            Vec::from_iter(reported.outside_cause().map(|cause| (cause.advice, None)))
        }
        FindingKind::Unexplained => {
            let values =
                has_placeholders.then_some("replace the placeholders by the reporter's own values");
            let tips = for_error(reported).iter().copied().chain(values).map(|tip| (tip, None));
            tips.chain([("see the calls", command(&["explain", dir]))]).collect()
        }
        FindingKind::Incomplete => {
            vec![("supply what is listed above, then remove \"incomplete\" from case.json", None)]
        }
        FindingKind::None => vec![("say in expected.json what else must hold", None)],
    };
    if [FindingKind::Unexplained, FindingKind::Incomplete].contains(&finding.kind) {
        let has_rule =
            |code: &&str| builtin_rules().iter().any(|rule| rule.codes.iter().any(|it| it == code));
        let ruled = reported.codes().filter(|code| is_specific(code)).find(has_rule);
        steps.extend(ruled.map(|code| ("see its rules", command(&["rules", code]))));
    }
    steps.push(("run it", command(&["test", dir, "--matrix"])));
    steps.into_iter().map(|(words, command)| (words.into(), command)).collect()
}

/// What most often stands between a template and an error of this kind.
fn for_error(reported: &Symptoms) -> &'static [&'static str] {
    let Some(report) = reported.errors.first() else {
        return &[
            "what-if compares with what the provider returns: ask for `az resource show` of the resource, and give it with --evidence",
        ];
    };
    let cause = report.cause().unwrap_or(report.error());
    let words = format!(
        "{} {}",
        cause.code.as_deref().unwrap_or_default(),
        cause.message.replace('\n', " ")
    );
    if regex!(r"(?i)in ?progress|DeploymentActive|concurrent|busy|retry|another operation").is_match(&words) {
        &[
            "no order of this template's own jobs gives it: ask whether another deployment, a policy or a pipeline ran at the same time",
            "ask whether a retry succeeds; if so, the provider may take one write at a time, which no rule here says yet",
        ]
    } else if regex!(r"(?i)language expression|^InvalidTemplate |template (resource|output|variable|function)").is_match(&words) {
        &[
            "this is ARM's own error, so it depends on the exact JSON and values: ask for the compiled template and the parameters file",
            "if it reads a resource, ask for `az resource show` of that, and give it with --evidence",
        ]
    } else if regex!(r"(?i)not ?found|does ?n.t exist|does not exist|could not be found|cannot find").is_match(&words) {
        &[
            "compare the name, the group and the subscription in the error with those that the template asks for",
            "ask for `az resource list` of that group, and give it with --evidence",
        ]
    } else if regex!(r"(?i)already|exists|in ?use|conflict|(cannot|can't|not) be (changed|updated|modified|deleted)|immutable").is_match(&words) {
        &[
            "it depends on what was there before: ask for `az resource show` of the resource, and give it with --evidence",
            "if an earlier version of the template made it, deploy that first under \"steps\" in case.json",
        ]
    } else if regex!(r"(?i)api.?version|NoRegisteredProvider|location").is_match(&words) {
        &["check the type's API version and region against `az provider show`: armrepro refuses only those that it is sure of"]
    } else {
        &[
            "a provider refused this, and no rule here refuses these values: look the value up in that provider's reference",
            "once the condition is known, add it as a rule in mocks.json; an answer under \"replies\" would only echo the error",
        ]
    }
}
