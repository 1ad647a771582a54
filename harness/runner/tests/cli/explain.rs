//! `explain`, and what a failed `deploy` says of its causes.

use serde_json::{Value as Json, json};

use crate::common::{Project, coloured, known, refusing, succeeds, template, widget};

/// An environment whose ternary around a runtime value reaches Microsoft.App's preflight as text.
pub(crate) fn environment() -> Json {
    let read = "reference(resourceId('Microsoft.OperationalInsights/workspaces', parameters('logs')), '2023-09-01')";
    template(json!({
        "parameters": {"logs": {"type": "string"}},
        "resources": [{
            "type": "Microsoft.App/managedEnvironments", "apiVersion": "2024-03-01", "name": "apps",
            "properties": {"appLogsConfiguration": {
                "destination": "log-analytics",
                "logAnalyticsConfiguration":
                    format!("[if(not(empty(parameters('logs'))), createObject('customerId', {read}.customerId), null())]"),
            }},
        }],
    }))
}

/// A module that deploys `inner` and gives it `logs`.
pub(crate) fn module(name: &str, inner: Json, logs: &str) -> Json {
    json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name,
        "properties": {
            "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"},
            "parameters": {"logs": {"value": logs}}, "template": inner,
        },
    })
}

/// Adds `cases/apps`, which the defect in Microsoft.App's preflight refuses.
pub(crate) fn refused_case(project: &Project, content: Json) {
    let expected = json!({
        "correct": {"status": "Succeeded"},
        "known": [{"defects": ["app-preflight-rejects-expressions"], "status": "Rejected"}],
    });
    let workspace = json!({"properties": {"customerId": "c"}});
    project.case("apps", expected).json("cases/apps/template.json", content).json(
        "cases/apps/mocks.json",
        json!({"resources": {"Microsoft.OperationalInsights/workspaces/law": workspace, "Example.Things/widgets/w": {}}}),
    );
}

fn line_of(project: &Project, file: &str, text: &str) -> usize {
    project.read(file).lines().position(|line| line.contains(text)).unwrap() + 1
}

fn output(expression: &str) -> Json {
    json!({"o": {"type": "string", "value": expression}})
}

#[test]
fn points_through_modules_at_the_property_that_was_sent_as_text() {
    let project = Project::new();
    refused_case(
        &project,
        template(json!({"resources": [module("hosting", environment(), "law")]})),
    );
    let line = line_of(&project, "cases/apps/template.json", "logAnalyticsConfiguration");
    project.run("explain cases/apps").check(
        0,
        &[
            "reproduced: apps::current",
            r#"+  "status": "Rejected""#,
            "ended as Rejected",
            "ManagedEnvironmentInvalidSchema",
            "in the preflight phase",
            "module 'hosting'",
            &format!("cases/apps/template.json:{line}:"),
            "'properties.appLogsConfiguration.logAnalyticsConfiguration' of resource 'apps'",
            "^^^ this reached the provider as text",
            "not(empty(parameters('logs'))) = true",
            "'2023-09-01') is not known until the deployment runs",
            "0.0s preflight POST /providers/Microsoft.App/managedEnvironments/preflight (400)",
            "app-preflight-rejects-expressions (open; ",
            "https://github.com/",
        ],
    );
    project
        .run("explain apps::ideal")
        .check(0, &["passed: apps::ideal", "run       PUT Microsoft.App/", "No defect fired."]);
}

#[test]
fn chooses_the_profile_that_shows_the_bug() {
    let project = Project::new();
    project.case("old", known(&["refusal"], "refusal"));
    project.json("cases/old/mocks.json", refusing(&[("refusal", None, Some("2020-02-02"))]));
    project
        .run("explain cases/old")
        .check(0, &["reproduced: old::2020-02-01", "refusal (fixed 2020-02-02; inferred)"]);
    project.run("explain cases/old --profile current").check(0, &["passed: old::current"]);
    project.run("explain cases/old --profile current --with refusal").check(0, &["reproduced"]);
}

#[test]
fn a_wrong_result_has_its_diff() {
    let project = Project::new();
    project.case("w", coloured("blue"));
    project
        .run("explain cases/w")
        .check(1, &["regressed", r#"-    "colour": "blue""#, "ended as Succeeded."]);
}

#[test]
fn shows_a_failed_expression_with_its_operands() {
    let project = Project::new();
    let content = template(
        json!({"variables": {"v": ["a"]}, "outputs": output("[toUpper(variables('v')[add(1, 2)])]")}),
    );
    project.case("w", succeeds()).json("cases/w/template.json", content);
    project
        .run("explain cases/w")
        .check(1, &["output 'o'", r#"variables('v') = ["a"]"#, "add(1, 2) = 3"]);
}

#[test]
fn the_missing_mock_that_is_printed_mends_the_deployment() {
    let project = Project::new();
    let content = template(
        json!({"outputs": output("[reference(resourceId('Example.Things/widgets', 'x'), '2024-01-01').size]")}),
    );
    project.case("w", succeeds()).json("cases/w/template.json", content);
    project
        .json("mocks.json", json!({"resources": {"Example.Things/widgets/x": {"properties": {}}}}));
    project
        .run("explain cases/w")
        .check(1, &["A mock is missing", r#""Example.Things/widgets/x""#]);

    let deploy = "deploy cases/w/template.json --mocks mocks.json";
    let failed = project.run(deploy);
    let line = line_of(&project, "cases/w/template.json", ".size");
    let place = format!("cases/w/template.json:{line}:");
    project.run("deploy cases/w/template.json").check(1, &[&place, "ResourceNotFound"]);
    failed.check(1, &[&place, "A mock is missing"]);
    project.write("mocks.json", failed.stdout.split_once("--mocks:").unwrap().1);
    project.run(deploy).check(0, &["Succeeded"]).lacks("A mock is missing");
}

#[test]
fn a_read_that_outruns_the_write_is_named_as_such() {
    let project = Project::new();
    let mut inner = widget();
    inner["parameters"]["logs"] = json!({"type": "string"});
    let read = "[reference(resourceId('Example.Things/widgets', 'w'), '2024-01-01').colour]";
    let content = template(json!({"resources": [module("m", inner, "")], "outputs": output(read)}));
    project.case("w", succeeds()).json("cases/w/template.json", content);
    project.run("explain cases/w").check(1, &["widgets/w (404)", "is written only later, by call"]);
}

#[test]
fn an_excerpt_of_one_long_line_is_short_plain_and_masked() {
    let project = Project::new();
    let content = template(json!({
        "metadata": {"padding": "é".repeat(500_000)},
        "parameters": {"p": {"type": "securestring", "defaultValue": "sésame-ouvre"}, "q": {"defaultValue": "[div(1, 0)]", "type": "int"}},
        "variables": {"padding": "x".repeat(100_000)},
    }));
    let text =
        content.to_string().replace("sésame", r"s\u00e9same").replace("0)]\"", "0)]\"/*\u{1b}*/");
    project.case("w", succeeds()).write("cases/w/template.json", text);
    project.json("cases/w/parameters.json", json!({"p": {"value": "given-secret"}}));
    let ended = project.run("explain cases/w");
    ended
        .check(1, &["template.json:1:", "[div(1, 0)]", "^^^", "***"])
        .lacks("ouvre")
        .lacks("\u{1b}");
    assert!(ended.stdout.len() < 3000, "{}", ended.stdout.len());
    project.run("explain cases/w --show-secrets").check(1, &["ouvre"]);
}

#[test]
fn the_graph_has_modules_edges_and_harmless_labels() {
    let project = Project::new();
    let widget = |name: &str, after: Json| json!({"type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": name, "dependsOn": after});
    let inner = template(
        json!({"parameters": {"logs": {"type": "string"}}, "resources": [widget("a\"]<b>`", json!([]))]}),
    );
    let content =
        template(json!({"resources": [module("m", inner, ""), widget("last", json!(["m"]))]}));
    project.case("w", succeeds()).json("cases/w/template.json", content);
    let parts = [
        "```mermaid\nflowchart TD\n",
        "subgraph j0[\"module ",
        "widgets/a#34;#93;#60;b#62;#96;\"]",
        "j0 --> j1",
    ];
    project.run("explain cases/w --mermaid").check(0, &parts).lacks("<b>");
}

#[test]
fn a_refused_case_gets_the_graph_that_it_would_have_had() {
    let project = Project::new();
    refused_case(
        &project,
        template(json!({"resources": [module("hosting", environment(), "law")]})),
    );
    let ended = project.run("explain cases/apps --mermaid");
    ended.check(0, &["write Microsoft.App/managedEnvironments/apps"]);
    assert!(ended.stderr.contains("ends as Rejected and starts no job"), "{}", ended.stderr);
}

#[test]
fn needs_one_case_that_can_be_read() {
    let project = Project::new();
    project
        .case("a", succeeds())
        .case("b", succeeds())
        .json("cases/a/variant/expected.json", coloured("red"));
    project.run("explain cases").check(2, &["this holds 3 cases; give one"]);
    project.run("explain cases/a").check(0, &["passed: a::current"]);
    project.run("explain a/variant").check(0, &["passed: a/variant::current"]);
    project.run("explain cases/c").check(2, &["no such file or folder"]);
    project
        .write("cases/b/template.json", "{\n  ]")
        .run("explain cases/b")
        .check(2, &["template.json:2:3"]);
}
