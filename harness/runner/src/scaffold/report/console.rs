//! The ways in which Azure PowerShell, the Azure CLI, the portal and pipelines print an error.

use armrepro_arm::ArmError;
use regex_lite::Regex;

use super::{DEPTH, is_wrapper, json, names_a_cause, sentences};
use crate::error_pattern::leaves;
use crate::regex::regex;

/// The errors in a piece of text, in the form that comes first in it.
pub(super) fn errors(text: &str) -> Vec<ArmError> {
    let text = without_decoration(text);
    let forms = [
        // Azure PowerShell, before a deployment starts.
        leading(&text, regex!(r"(?:Error:\s+)?\bCode=\s*(\w*);\s*Message=")),
        // `Test-Az…Deployment` and the Azure CLI.
        leading(&text, regex!(r"\bCode\s*:[ \t]*(\w+)\s+(?:Target\s*:.*\s+)?Message\s*:")),
        trailing(&text),
        json::start(&text).map(|start| (start, with_inner_errors(json::errors(&text, 0)))),
    ];
    let first = forms.into_iter().flatten().min_by_key(|(start, _)| *start);
    let found = first.or_else(|| leading(&text, terse())).or_else(|| bare(&text));
    let mut errors = found.map(|(_, errors)| errors).unwrap_or_default();
    // A redaction may have broken the JSON, or the cause may follow in another form.
    let is_telling = |errors: &[ArmError]| errors.iter().flat_map(leaves).any(names_a_cause);
    if !errors.is_empty() && !is_telling(&errors) {
        let others = [leading(&text, terse()), bare(&text)].map(|it| it.unwrap_or_default().1);
        let found =
            [nest(json::salvage(&text))].into_iter().chain(others).find(|it| is_telling(it));
        errors = found.unwrap_or(errors);
    }
    errors
}

/// The Azure CLI prints each level of a refusal as JSON of its own.
fn with_inner_errors(errors: Vec<ArmError>) -> Vec<ArmError> {
    let is_flat = errors.iter().all(|error| error.details.is_empty());
    if is_flat && errors.first().is_some_and(is_wrapper) { nest(errors) } else { errors }
}

/// `Code - message`, `Code: message` and `(Code) message`, where the code sounds like one.
fn terse() -> &'static Regex {
    regex!(concat!(
        r"(?m)(?:^|[:>-] )\(?((?:Invalid[A-Z]\w+|BadRequest|Conflict|Forbidden|",
        r"[A-Z]\w+(?:Failed|Failure|Found|Exceeded|Error|Denied|Active|Invalid(?:Schema)?|InProgress|InUse|",
        r"Exists?|Taken|Locked|Conflict|Required|Registration|ByPolicy|Not(?:Allowed|Available|Permitted|Supported))|",
        r"(?:InUse|Missing|Cannot|Linked|Location|Subscription|Netcfg)[A-Z][a-z]+[A-Z]\w+))",
        r"(?:\)| -| ?[:;])\s"
    ))
}

/// Takes away what a console or a log puts around the words. An empty line ends a message.
fn without_decoration(text: &str) -> String {
    let colour = regex!(r"\x1b?\[[0-9;]+m");
    let prefix = regex!(r"^\s*(\d{4}-\d\d-\d\dT[\d:.]+Z )?(##\[\w+\])?\s*(\| ?)?");
    let not_the_message = regex!(concat!(
        r"^(Line \|\s*$|\d+ \|\s|\s*~+\s*$|\+ |PS .*>|At (line|\S+):\d+ char|.*:\d+ ?: ?\d+\s*$|",
        r"(Correlation ?I[dD]|Exception Details|Details\s*: [{\s]|Additional Information|Inner Errors)\b)"
    ));
    let lines = text.lines().map(|line| {
        let line = colour.replace_all(line, "");
        let line = prefix.replace(&line, "");
        if not_the_message.is_match(&line) { String::new() } else { line.trim_end().into() }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Errors that each start with `marker`, which captures the code.
fn leading(text: &str, marker: &Regex) -> Option<(usize, Vec<ArmError>)> {
    let markers: Vec<_> = marker.captures_iter(text).collect();
    let span = |index: usize| Some(markers.get(index)?.get(0)?.range());
    let errors = markers.iter().enumerate().filter_map(|(index, captures)| {
        let end = span(index + 1).map_or(text.len(), |next| next.start);
        Some(error(&captures[1], paragraph(&text[span(index)?.end..end])))
    });
    Some((span(0)?.start, nest(errors)))
}

/// `message (Code: X)`: the portal, and Azure PowerShell once a deployment has started.
fn trailing(text: &str) -> Option<(usize, Vec<ArmError>)> {
    let opening = regex!(r"(?s)^.*(Status\s+Message:|\n\n)\s*(- )?|^\s*- ");
    let (mut errors, mut first, mut from) = (Vec::new(), None, 0);
    for captures in regex!(r"\(Code:\s*(\w*)(?:,\s+Target:[^)]*)?\)").captures_iter(text) {
        let marker = captures.get(0)?;
        let before = &text[from..marker.start()];
        let start = opening.find(before).map_or(0, |opening| opening.end());
        first.get_or_insert(from + start);
        errors.push(error(&captures[1], &before[start..]));
        from = marker.end();
    }
    Some((first?, nest(errors)))
}

/// One of ARM's sentences, quoted without its code.
fn bare(text: &str) -> Option<(usize, Vec<ArmError>)> {
    let (start, code) = sentences::find(text)?;
    Some((start, vec![error(code, paragraph(&text[start..]))]))
}

fn paragraph(text: &str) -> &str {
    let text = text.trim_start();
    regex!(r"\n\n|\n(Target|Details)\s*:|\n(\*\*\w|#+ )")
        .find(text)
        .map_or(text, |end| &text[..end.start()])
}

fn error(code: &str, message: &str) -> ArmError {
    let code = Some(code.to_string()).filter(|code| !code.is_empty());
    json::unwrap(ArmError { code, message: message.trim().into(), ..ArmError::default() }, 0)
}

/// Rebuilds the tree that a console printed as a list: what follows a wrapper lies beneath it.
fn nest(errors: impl IntoIterator<Item = ArmError>) -> Vec<ArmError> {
    let mut roots: Vec<ArmError> = Vec::new();
    for error in errors {
        let mut level = &mut roots;
        for _ in 0..DEPTH {
            let Some(last) = level.len().checked_sub(1) else { break };
            let has_levels = is_wrapper(&level[last])
                || level[last].code.as_deref() == Some("PreflightValidationCheckFailed");
            if !has_levels || level[last].code == error.code && is_wrapper(&error) {
                break;
            }
            level = &mut level[last].details;
        }
        let repeats = |seen: &ArmError| seen.code == error.code && seen.message == error.message;
        if !level.iter().any(repeats) {
            level.push(error);
        }
    }
    roots
}
