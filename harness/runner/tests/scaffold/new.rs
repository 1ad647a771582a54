//! What needs no compiler.

use serde_json::json;

use crate::inputs::{fenced, outputs, template};
use crate::workspace::{Workspace, assert_holds, triage};

crate::tests![
    a_defect_explains_the_report,
    a_second_report_is_a_likely_duplicate,
    an_error_that_is_not_shown_is_unmodelled,
    everything_that_is_read_gets_a_placeholder,
    placeholders_take_the_shape_that_their_use_needs,
    the_reported_failure_is_not_mended,
    further_templates_become_variants,
    an_open_defect_is_named_with_no_report,
    ids_become_ours,
    nothing_is_overwritten_or_half_written,
    a_missing_compiler_is_explained,
];

/// An optional resource, whose name cannot be worked out when it is left out.
fn optional(name: &str) -> String {
    template(json!({
        "parameters": {"id": {"type": "string", "defaultValue": ""}},
        "resources": [{"condition": "[not(empty(parameters('id')))]", "type": "Example.Shop/tills",
                       "apiVersion": "2024-01-01", "name": name}],
    }))
}

const SPLIT: &str = "[split(parameters('id'), '/')[8]]";
const OUT_OF_BOUNDS: &str = "Error: Code=InvalidTemplate; Message=Deployment template validation failed: 'The template\n\
    resource '[split(parameters('tillId'), '/')[8]]' at line '1' and column '99' is not valid: The language\n\
    expression property array index '8' is out of bounds.. Please see https://aka.ms/arm-functions for usage details.'.";

fn a_defect_explains_the_report() {
    let issue = json!({"title": "Tills", "url": "https://example.com/7", "body": fenced(&[&optional(SPLIT), OUT_OF_BOUNDS])});
    let workspace = Workspace::new(&[("issue.json", &issue.to_string())]);
    let printed = workspace.run("new cases/tills --issue - < issue.json", 0);
    assert_holds(
        &printed,
        &["fixed on 2024-10-31", "false-resource-evaluated", "reproduced  tills::2024-"],
    );
    assert!(printed.starts_with("Finding: defect\n") && !printed.contains("passed"), "{printed}");
    let (_, unquoted) = triage(&(fenced(&[&optional(SPLIT)]) + "It fails with Bicep 0.20.4."));
    let (_, recent) = triage(&(fenced(&[&optional(SPLIT)]) + "It fails with Bicep 0.38.3."));
    assert_eq!(recent["finding"], "incomplete");
    assert_eq!(unquoted["finding"], "defect");
    assert_holds(&unquoted["caveats"].to_string(), &["does not quote this error"]);
    let case = workspace.json("cases/tills/case.json");
    assert_eq!([&case["title"], &case["issue"]], ["Tills", "https://example.com/7"]);
    assert!(workspace.path("cases/tills").join(case["$schema"].as_str().unwrap()).is_file());
    let expected = workspace.json("cases/tills/expected.json");
    assert_eq!(expected["correct"], json!({"status": "Succeeded"}));
    assert_eq!(expected["known"][0]["defects"], json!(["false-resource-evaluated"]));
    workspace.run("test --matrix", 0);
}

fn a_second_report_is_a_likely_duplicate() {
    let broken = template(json!({"outputs": outputs(&[("int", "[div(1, 0)]")])}));
    let issue = fenced(&[&optional(SPLIT), OUT_OF_BOUNDS]);
    let workspace = Workspace::new(&[("issue.md", &issue), ("broken.json", &broken)]);
    for (first, second, source) in
        [("a", "b", "--issue issue.md"), ("c", "d", "--template broken.json")]
    {
        assert!(!workspace.run(&format!("new cases/{first} {source}"), 0).contains("duplicate"));
        let printed = workspace.run(&format!("new cases/{second} {source}"), 0);
        assert_holds(&printed, &[&format!("fail in the same way:\n  {first}: {first}\n\n")]);
    }
}

fn an_error_that_is_not_shown_is_unmodelled() {
    let error = r#"{"code": "DeploymentFailed", "details": [{"code": "TillJammed", "message": "No more tills."}]}"#;
    let workspace = Workspace::new(&[("issue.md", &fenced(&[&optional("till"), error]))]);
    assert_holds(
        &workspace.run("new a --issue issue.md", 0),
        &["does not show", "unmodelled  a::current", "replies"],
    );
    let known = &workspace.json("a/expected.json")["known"];
    let error = json!({"code": "DeploymentFailed", "details": [{"code": "TillJammed", "message": "No more tills*"}]});
    assert_eq!(*known, json!([{"status": "Failed", "error": error}]));
}

fn everything_that_is_read_gets_a_placeholder() {
    let vault = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg/providers/Microsoft.KeyVault/vaults/v";
    let parameters =
        json!({"password": {"reference": {"keyVault": {"id": vault}, "secretName": "db"}}});
    let template = template(json!({
        "languageVersion": "2.1-experimental",
        "imports": {"graph": {"provider": "MicrosoftGraph", "version": "1.0.0"}},
        "parameters": {"password": {"type": "securestring"}, "tillName": {"type": "string"}},
        "resources": {
            "till": {"type": "Example.Shop/tills", "apiVersion": "2024-01-01", "name": "[parameters('tillName')]"},
            "team": {"existing": true, "import": "graph", "type": "Microsoft.Graph/groups@v1.0", "properties": {"uniqueName": "team"}},
        },
        "outputs": outputs(&[
            ("string", "[reference('till').url]"),
            ("string", "[reference('team').id]"),
            ("string", "[reference(resourceId('Example.Shop/safes', 'safe'), '2024-01-01').doors[0].colour]"),
            ("string", "[listKeys(resourceId('Example.Shop/safes', 'safe'), '2024-01-01').key]"),
        ]),
    }));
    let workspace = Workspace::new(&[("t.json", &template), ("p.json", &parameters.to_string())]);
    workspace.run("new a --template t.json --parameters p.json", 0);
    let mocks = workspace.json("a/mocks.json");
    let url = json!({"properties": {"url": "https://example-till-name-url.example.com/"}});
    assert_eq!(mocks["computed"], json!({"Example.Shop/tills/example-till-name": url}));
    assert_eq!(
        mocks["resources"]["Example.Shop/safes/safe"]["properties"]["doors"][0]["colour"],
        "example-safe-colour"
    );
    assert_eq!(
        mocks["actions"],
        json!({"Example.Shop/safes/safe/listKeys": {"key": "example-safe-key"}})
    );
    assert_eq!(
        mocks["secrets"],
        json!({"Microsoft.KeyVault/vaults/v/secrets/db": "example-db-secret"})
    );
    assert_eq!(mocks["graph"]["groups"][0]["uniqueName"], "team");
    workspace.run("deploy a/template.json --parameters a/parameters.json --mocks a/mocks.json --profile ideal", 0);
}

fn placeholders_take_the_shape_that_their_use_needs() {
    let read = |member| {
        format!("[reference(resourceId('Example.Shop/safes', 'safe'), '2024-01-01').{member}]")
    };
    let template = template(json!({
        "parameters": {"shop": {"type": "object"}, "owner": {"type": "string"}, "rooms": {"type": "array"}},
        "variables": {"group": "[split(parameters('owner'), '/')[4]]", "size": "[add(parameters('shop').floor.size, 1)]"},
        "outputs": outputs(&[
            ("string", "[parameters('rooms')[1].name]"),
            ("string", "[parameters('shop').doors[0]]"),
            ("int", &read("weight")),
            ("bool", &read("open")),
            ("object", &read("lock")),
            ("array", &read("coins")),
        ]),
    }));
    let workspace = Workspace::new(&[("t.json", &template)]);
    workspace.run("new a --template t.json", 0);
    workspace.run("deploy a/template.json --parameters a/parameters.json --mocks a/mocks.json --profile ideal", 0);
}

fn the_reported_failure_is_not_mended() {
    let template = template(json!({"outputs": outputs(&[
        ("object", "[reference(resourceId('Microsoft.Maps/accounts', 'maps'), '2023-06-01')]"),
        ("object", "[reference(resourceId('Microsoft.Web/sites', 'shop'), '2023-01-01')]"),
    ])}));
    let error = "(ResourceNotFound) The Resource 'Microsoft.Web/sites/shop' under resource group 'prod' was not found.";
    let workspace = Workspace::new(&[("issue.md", &fenced(&[&template, error]))]);
    assert_holds(
        &workspace.run("new a --issue issue.md", 0),
        &["No known defect", "reproduced  a::current"],
    );
    assert_eq!(
        workspace.json("a/mocks.json")["resources"],
        json!({"Microsoft.Maps/accounts/maps": {"location": "westeurope"}})
    );
}

fn further_templates_become_variants() {
    let comments = [fenced(&[&optional("till")]), fenced(&[&optional(SPLIT)])]
        .map(|body| json!({"body": body}));
    let issue = json!({"body": fenced(&[&optional(SPLIT), OUT_OF_BOUNDS]), "comments": comments});
    let workspace = Workspace::new(&[("issue.json", &issue.to_string())]);
    let printed = workspace.run("new a --issue issue.json", 0);
    assert_holds(&printed, &["a control or a workaround"]);
    assert!(!workspace.path("a/template-3").exists(), "a repeated template is no variant");
    assert_holds(&workspace.run("test a/template-2", 0), &["passed"]);
    workspace.run("test a --matrix", 0);
}

fn an_open_defect_is_named_with_no_report() {
    let logs =
        "[if(true(), reference(resourceId('Example.Shop/logs', 'logs'), '2024-01-01'), null())]";
    let template = template(json!({"resources": [{
        "type": "Microsoft.App/managedEnvironments", "apiVersion": "2024-03-01", "name": "apps", "location": "westeurope",
        "properties": {"appLogsConfiguration": {"logAnalyticsConfiguration": logs}},
    }]}));
    let workspace = Workspace::new(&[("t.json", &template)]);
    assert_holds(
        &workspace.run("new a --template t.json", 0),
        &["still open", "app-preflight-rejects-expressions"],
    );
    assert_holds(&workspace.run("test a --matrix", 0), &["reproduced"]);
}

fn ids_become_ours() {
    let theirs = "5f0c8a3e-1d27-4b96-a0c4-7e2b9d6f3a18";
    let template = template(
        json!({"parameters": {"a": {"type": "string"}, "b": {"type": "int"}}, "variables": {"v": theirs}}),
    );
    let parameters = json!({"a": {"value": format!("/subscriptions/{theirs}")}}).to_string();
    let issue = format!(
        "# In {theirs}\n{}`az deployment group create -p b=7`",
        fenced(&[&template, &parameters])
    );
    let workspace = Workspace::new(&[("issue.md", &issue)]);
    workspace.run("new a --issue issue.md", 0);
    for file in ["a/case.json", "a/template.json", "a/parameters.json"] {
        assert_holds(&workspace.text(file), &[armrepro_arm::SUBSCRIPTION]);
        assert!(!workspace.text(file).contains(theirs));
    }
    assert_eq!(workspace.json("a/parameters.json")["parameters"]["b"]["value"], 7);
}

fn nothing_is_overwritten_or_half_written() {
    let workspace = Workspace::new(&[
        ("t.json", &optional("till")),
        ("a/notes.txt", "mine"),
        ("issue.md", "It fails."),
    ]);
    assert_holds(&workspace.run("new a --template t.json", 2), &["never overwrites"]);
    assert_holds(&workspace.run("new b/c --issue issue.md", 2), &["issue.md", "--template"]);
    assert_holds(&workspace.run("new a/notes.txt/c --template t.json", 2), &["cannot write"]);
    assert_eq!(workspace.path("").read_dir().unwrap().count(), 3);
    assert_eq!(workspace.path("a").read_dir().unwrap().count(), 1);
    assert_eq!(workspace.text("a/notes.txt"), "mine");
}

fn a_missing_compiler_is_explained() {
    let source = "output a int = 1";
    let workspace =
        Workspace::new(&[("a/template.bicep", source), ("issue.md", &fenced(&[source]))]);
    for command in ["deploy a/template.bicep", "build a", "new b --issue issue.md"] {
        let printed = workspace.run(&format!("{command} --bicep no-such-bicep"), 2);
        assert_holds(&printed, &["no-such-bicep", "az bicep install", "ARMREPRO_BICEP"]);
    }
    assert!(!workspace.path("b").exists());
}
