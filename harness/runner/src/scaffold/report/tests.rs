use armrepro_arm::ArmError;
use serde_json::{Value as Json, json};

use super::ReportedError;

#[track_caller]
fn check(pasted: &str, expected: Json) {
    let patterns: Vec<Json> =
        ReportedError::read(pasted).iter().map(ReportedError::pattern).collect();
    assert_eq!(patterns, [expected]);
}

fn dangling() -> Json {
    json!({"code": "InvalidTemplate", "message":
        "Deployment template validation failed: 'The template reference 'teams' is not valid: could not find it*"})
}

#[test]
fn windows_powershell_wraps_lines_and_adds_a_trailer() {
    check(
        "New-AzResourceGroupDeployment : 13:57:44 - Error: Code=InvalidTemplate; Message=Deployment template\r\n\
         validation failed: 'The template reference 'teams' is not valid: could not find it. Please see \r\n\
         https://aka.ms/arm-function-reference for usage details.'.\r\n\
         At line:1 char:1\r\n+ New-AzResourceGroupDeployment -Name x\r\n+ ~~~~~~~~~~~\r\n",
        dangling(),
    );
}

#[test]
fn a_web_page_has_no_break_spaces() {
    let pasted = "Error: Code=InvalidTemplate; Message=Deployment template validation failed: \
        'The template reference 'teams' is not valid: could not find it.'.";
    check(&pasted.replace(' ', "\u{a0}"), dangling());
}

#[test]
fn powershell_7_has_gutters_and_lists_the_levels() {
    check(
        "New-AzResourceGroupDeployment: C:\\deploy.ps1:3
Line |
   3 |  New-AzResourceGroupDeployment -TemplateFile main.bicep
     |  ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
     | 9:01:02 AM - Error: Code=InvalidTemplateDeployment; Message=The template deployment 'main-0528' is
     | not valid.
New-AzResourceGroupDeployment: C:\\deploy.ps1:3
Line |
   3 |  New-AzResourceGroupDeployment -TemplateFile main.bicep
     |  ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
     | 9:01:02 AM - Error: Code=Forbidden; Message=Insufficient privileges to complete the
     | operation. Graph client request id: 0c3f1b52-7a52-4c0e-9d57-0d6a1f1f7a10.",
        json!({"code": "InvalidTemplateDeployment", "details": [
            {"code": "Forbidden", "message": "Insufficient privileges to complete the operation*"}]}),
    );
}

#[test]
fn powershell_puts_the_code_last_once_started() {
    check(
        "New-AzDeployment: 11:50:29 - The deployment 'x' failed with error(s). Showing 1 out of 1 error(s).
Status Message: At least one resource deployment operation failed. (Code: DeploymentFailed)
 - Deployment 'net-20240528' could not be found. (Code:DeploymentNotFound)

CorrelationId: 0c3f1b52-7a52-4c0e-9d57-0d6a1f1f7a10",
        json!({"code": "DeploymentFailed", "details": [
            {"code": "DeploymentNotFound", "message": "Deployment '*' could not be found*"}]}),
    );
}

#[test]
fn short_forms() {
    let message = "Deployment template validation failed: 'The template reference 'teams' is not valid: could not find it.'.";
    check(&format!("InvalidTemplate - {message}"), dangling());
    check(&format!("ERROR: (InvalidTemplate) {message}"), dangling());
    check(
        &format!("(InvalidTemplate) {message}\nCode: InvalidTemplate\nMessage: {message}"),
        dangling(),
    );
    check(&format!("Code    : InvalidTemplate\nMessage : {message}\nDetails :"), dangling());
    check(&format!("{message} (Code: InvalidTemplate)"), dangling());
    check(&format!("I get this: {message}\n\nAny ideas?"), dangling());
    check(&format!("2024-05-28T10:00:00.1Z ##[error]InvalidTemplate: {message}"), dangling());
    check(&format!("{{'code': 'InvalidTemplate', 'message': \"{message}\"}}"), dangling());
}

#[test]
fn json_inside_a_message_replaces_it() {
    let inner = json!({"error": {"code": "InUse", "message": "The \"name\" is taken."}});
    let pasted = json!({"status": "Failed", "error": {"code": "DeploymentFailed", "message": "Failed.",
        "details": [{"code": "Conflict", "message": format!("{inner:#}")}]}});
    let expected = json!({"code": "DeploymentFailed", "details": [
        {"code": "InUse", "message": "The \"name\" is taken*"}]});
    check(&format!("ERROR: {pasted}"), expected.clone());
    check(&pasted.to_string().replace(['{', '}'], "***"), expected);
}

#[test]
fn json_may_be_sorted_wrapped_and_cut_off() {
    check(
        r#"{"additionalInfo": [{"info": {"code": "x"}}], "code": "DeploymentFailed", "details": [
            {"code": "A", "details": null, "message": "At line '1' and column '80' of \u0027a*b\u0027."},
            {"message": "Active since '5/28/2024 9:01:02 AM',
               request 0c3f1b52-7a52-4c0e-9d57-0d6a1f1f7a10 in <redacted> is", "code": "B"},
            {"code": "C", "message": "It was cut o..."#,
        json!({"code": "DeploymentFailed", "details": [
            {"code": "A", "message": "At line '*' and column '*' of 'a\\*b*"},
            {"code": "B", "message": "Active since '*', request * in * is*"},
            {"code": "C", "message": "It was cut o*"}]}),
    );
}

#[test]
fn other_text_holds_no_error() {
    assert_eq!(
        ReportedError::read("Error: it does not work.\nCode: see below\n{\"message\": \"hi\"}"),
        []
    );
}

#[test]
fn an_error_without_its_cause_is_not_telling() {
    let is_telling = |pasted: &str| ReportedError::read(pasted)[0].is_telling();
    assert!(!is_telling("Deployment template validation failed: 'The template variable 'na"));
    assert!(!is_telling("Code=DeploymentFailed; Message=At least one operation failed."));
    assert!(is_telling(
        "DeploymentOutputEvaluationFailed: The template output 'o' is not valid: no"
    ));
}

#[test]
fn endless_nesting_ends() {
    let pasted = r#"{"code": "A", "details": ["#.repeat(20_000);
    assert_eq!(ReportedError::read(&pasted).len(), 1);
}

#[test]
fn a_fit_loosens_only_what_differs() {
    let pasted = "Code=ResourceNotFound; Message=The Resource 'Microsoft.Web/sites/shop' under reso\nurce group 'prod' was\nnot found.";
    let report = &ReportedError::read(pasted)[0];
    let fit = |name: &str| {
        let message = format!("The Resource '{name}' under resource group 'rg' was not found.");
        let details = vec![ArmError::new("Other", "x"), ArmError::new("ResourceNotFound", message)];
        report.fit(&ArmError { details, ..ArmError::new("DeploymentFailed", "Failed.") })
    };
    let message =
        "The Resource 'Microsoft.Web/sites/shop' under reso*urce group '*' was not found*";
    let details = json!([{"code": "Other"}, {"code": "ResourceNotFound", "message": message}]);
    assert_eq!(
        fit("Microsoft.Web/sites/shop"),
        Some(json!({"code": "DeploymentFailed", "details": details}))
    );
    assert_eq!(fit("Microsoft.KeyVault/vaults/shop"), None);
}

#[test]
fn the_azure_cli_lists_inner_errors() {
    check(
        r#"{"code": "InvalidTemplateDeployment", "message": "See inner errors."}

Inner Errors:
{"code": "PreflightValidationCheckFailed", "message": "Preflight validation failed."}

Inner Errors:
{"message": "The till is too small."}"#,
        json!({"code": "InvalidTemplateDeployment", "details": [
            {"code": "PreflightValidationCheckFailed", "message": "Preflight validation failed*",
             "details": [{"message": "The till is too small*"}]}]}),
    );
}
