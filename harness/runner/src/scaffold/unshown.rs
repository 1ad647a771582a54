//! The `known` entry for a report that no run showed. It must be one that a run could match.

use armrepro_arm::{ArmError, DefectSet, id};
use armrepro_engine::{Operation, Status};
use serde_json::{Value as Json, json};

use super::loaded::LoadedTemplate;
use super::report::{ReportedError, Symptoms};
use super::survey::Survey;
use crate::case::Transport;
use crate::error_pattern::fits_any_error;
use crate::regex::regex;

const STACK_FAILED: &str = "DeploymentStackDeploymentFailed";

/// The entry for `reported`, with the levels that ARM puts above its error and the reporter left out.
pub(super) fn entry(reported: &Symptoms, run: Option<(&LoadedTemplate, &Survey)>) -> Option<Json> {
    let Some(report) = reported.errors.first() else {
        return Some(
            json!({"status": Status::Predicted, "changes": reported.changes.first()?.pattern("$some")}),
        );
    };
    let (error, mut pattern) = (report.error(), report.pattern());
    if fits_any_error(&pattern) {
        return None;
    }
    let code = error.code.as_deref().unwrap_or_default();
    // A sentence with no code may be quoted from the middle of a message.
    if let Some(words) =
        pattern["message"].as_str().filter(|words| code.is_empty() && !words.starts_with('*'))
    {
        pattern["message"] = format!("*{words}").into();
    }
    let says = |words: &str| error.message.starts_with(words);
    let beneath = |code: &str, pattern: Json| json!({"code": code, "details": {"$some": pattern}});
    let writes = run.is_none_or(|(_, survey)| survey.setup.operation == Operation::Deploy);
    let up_front = regex!(concat!(
        r"^(Invalid(Template\w*|Deployment\w*|RequestContent|ContentLink)|KeyVaultParam\w+|MultipleErrorsOccurred|",
        r"DeploymentWhatIf\w+|RequestContentTooLarge|Deployment(Size|JobSize|Quota)Exceeded)$"
    ));
    let is_of_template = regex!(
        r"^The (template (resource|reference|variable|function|parameter)|[Rr]esource '[^']+' (is not def|at line)|language expression)"
    );
    let (status, pattern) = match code {
        "DeploymentFailed" | STACK_FAILED => {
            // PowerShell leaves out the levels of modules, and a report may leave out its stack.
            let is_flat = error
                .details
                .iter()
                .all(|it| it.details.is_empty() && it.code.as_deref() != Some("InvalidTemplate"));
            let differs = |(loaded, survey): &(&LoadedTemplate, &Survey)| {
                survey.setup.stack.is_some() != (code == STACK_FAILED)
                    || is_flat && loaded.view.resources().iter().all(|it| it.is_module)
            };
            let tried = run
                .filter(differs)
                .and_then(|(loaded, survey)| as_answer_to_a_write(report, loaded, survey));
            (Status::Failed, tried.unwrap_or(pattern))
        }
        "DeploymentOutputEvaluationFailed" if !error.details.is_empty() => {
            (Status::Failed, pattern)
        }
        _ if says("The template output") || says("Unable to evaluate template outputs") => {
            (Status::Failed, beneath("DeploymentOutputEvaluationFailed", pattern))
        }
        _ if up_front.is_match(code) && !says("Unable to process")
            || code.is_empty() && is_of_template.is_match(&error.message) =>
        {
            (Status::Rejected, pattern)
        }
        _ if !writes
            || ["PreflightValidationCheckFailed", "ValidationForResourceFailed"]
                .contains(&code) =>
        {
            (Status::Rejected, beneath("InvalidTemplateDeployment", pattern))
        }
        _ => {
            let tried =
                run.and_then(|(loaded, survey)| as_answer_to_a_write(report, loaded, survey));
            (Status::Failed, tried.unwrap_or_else(|| beneath("DeploymentFailed", pattern)))
        }
    };
    Some(json!({"status": status, "error": pattern}))
}

/// Lets a provider answer one write with the error, to learn how deep in the tree it would stand.
fn as_answer_to_a_write(
    report: &ReportedError,
    loaded: &LoadedTemplate,
    survey: &Survey,
) -> Option<Json> {
    let cause = report.cause()?;
    let words =
        format!("{} {}", cause.code.as_deref().unwrap_or_default(), cause.message).to_lowercase();
    let is_meant = |id: &&String| {
        let resource_type = id::resource_type(id).to_lowercase();
        words.contains(id::split_last(&resource_type).1.trim_end_matches('s'))
    };
    let path = survey.written.iter().find(is_meant).or(survey.written.last())?;
    let error = ArmError { message: cause.message.replace('\n', " "), ..cause.clone() };
    let reply = json!({"method": "PUT", "path": path.replace('*', "\\*"), "status": 400, "body": {"error": error}});
    let inputs = survey.inputs.with_mocks(&json!({"replies": [reply]}));
    let run = loaded
        .scenario(&survey.setup, &inputs)
        .ok()?
        .run(&DefectSet::new(), Transport::InProcess)
        .ok()?;
    report.fit(&run.outcome.error?).map(among_others)
}

/// The same pattern with any number of other errors at each level, as when all copies of a loop fail.
fn among_others(mut pattern: Json) -> Json {
    let details = pattern.get("details").and_then(Json::as_array).into_iter().flatten();
    if let Some(inner) = details.max_by_key(|it| it.as_object().map_or(0, |it| it.len())).cloned() {
        pattern["details"] = json!({"$some": among_others(inner)});
    }
    pattern
}
