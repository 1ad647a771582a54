//! Where `new` says that a report belongs.

use serde_json::{Value as Json, json};

use crate::inputs::{failed, fenced, module, of_resources, outputs, resource, template, till};
use crate::workspace::{Workspace, assert_holds, triage};

crate::tests![
    a_rule_is_named_with_its_property,
    arms_own_refusal_is_the_templates_fault,
    a_race_is_found_and_pinned,
    a_cause_outside_the_template_is_named,
    arms_sentences_are_errors,
    an_unshown_error_gets_an_entry_that_only_it_matches,
    a_failure_that_cannot_be_read_is_never_none,
    an_incomplete_case_fails_until_its_key_is_removed,
    a_cut_template_is_not_blamed_for_its_cuts,
    our_name_for_the_deployment_is_not_blamed,
    the_command_line_sets_the_case_up,
    a_pasted_what_if_is_tried_after_a_deployment,
    json_is_printed_even_with_no_case,
    a_value_that_is_new_each_time_differs_in_a_second_deployment,
    the_absence_of_another_resource_is_not_the_report,
    a_wrong_result_is_never_none,
    a_loop_that_was_not_run_is_named,
    an_error_may_be_told_in_prose,
    an_error_may_lie_in_what_was_cut,
    our_default_group_is_not_in_a_templates_way,
];

fn account(name: &str) -> Json {
    let mut account = resource("Microsoft.Storage/storageAccounts", name, json!({}));
    (account["sku"], account["kind"]) = (json!({"name": "Standard_LRS"}), "StorageV2".into());
    account["apiVersion"] = "2023-01-01".into();
    account
}

fn a_rule_is_named_with_its_property() {
    let template = template(
        json!({"parameters": {"name": {"type": "string"}}, "resources": [account("[parameters('name')]")]}),
    );
    let (workspace, found) =
        triage(&format!("{}My-Store is not a valid storage account name.", fenced(&[&template])));
    assert_eq!([&found["finding"], &found["rule"]["name"]], ["rule", "storage-account-name"]);
    assert_holds(&found["place"].to_string(), &["'name'", "template.json"]);
    assert_holds(&workspace.run("test a", 0), &["reproduced"]);
}

fn arms_own_refusal_is_the_templates_fault() {
    let blanked = template(
        json!({"variables": {"v": {"a": 1}}, "outputs": outputs(&[("int", "[variables('v').b]")])}),
    );
    let unset = template(json!({"parameters": {"size": {"type": "int"}}}));
    let misspelt = template(
        json!({"resources": [account("store")], "outputs": outputs(&[("object", "[reference('store').primaryEndpoint]")])}),
    );
    let child = of_resources(&[resource("Example.Shop/tills/drawers", "one", json!({}))]);
    for (template, error) in [
        (
            &blanked,
            "The template output '{output name}' is not valid: The language expression property '{name}' doesn't exist",
        ),
        (
            &child,
            "The template resource 'x' for type 'Example.Shop/tills/drawers' has incorrect segment lengths.",
        ),
        (
            &blanked,
            "*The template output 'a' is not valid: **The language expression property 'b' doesn't exist**.*",
        ),
        (&blanked, ""),
        (&misspelt, ""),
        (
            &unset,
            "Deployment template validation failed: 'The value for the template parameter 'size' at line '1' and column '2' is not provided.",
        ),
    ] {
        let (workspace, found) = triage(&(fenced(&[template]) + error));
        assert_eq!(found["finding"], "template", "{found}");
        assert_holds(&workspace.run("test a", 0), &["reproduced"]);
    }
}

fn a_race_is_found_and_pinned() {
    let network = resource(
        "Microsoft.Network/virtualNetworks",
        "net",
        json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}),
    );
    let prefix = json!({"addressPrefix": "[format('10.0.{0}.0/24', copyIndex())]"});
    let mut subnets = resource(
        "Microsoft.Network/virtualNetworks/subnets",
        "[format('net/part{0}', copyIndex())]",
        prefix,
    );
    (subnets["copy"], subnets["dependsOn"]) =
        (json!({"name": "parts", "count": 3}), json!(["net"]));
    let error =
        r#"{"status":"Failed","error":{"code":"AnotherOperationInProgress","message":"Busy."}}"#;
    let (workspace, found) = triage(&fenced(&[&of_resources(&[network, subnets]), error]));
    assert_eq!(found["finding"], "race");
    assert_holds(&found["races"].to_string(), &["batchSize"]);
    assert_eq!(workspace.json("a/expected.json")["known"][0]["error"]["code"], "DeploymentFailed");
    assert_holds(&workspace.run("test a", 0), &["reproduced"]);
}

fn a_cause_outside_the_template_is_named() {
    for (code, message, cause) in [
        ("AuthorizationFailed", "The client may not.", "permission"),
        ("Unauthorized", "This region has a quota of 0 instances.", "quota"),
        ("SkuNotAvailable", "Try another size.", "capacity"),
        ("InternalServerError", "Try again.", "outage"),
    ] {
        for template in [of_resources(&[till()]), String::new()] {
            let (_, found) = triage(&fenced(&[&template, &failed(code, message)]));
            assert_eq!([&found["finding"], &found["outside"]], ["outside", cause]);
        }
    }
}

fn arms_sentences_are_errors() {
    for (sentence, code) in [
        (
            "No registered resource provider found for location 'a' and API version 'b' for type 'c'.",
            "NoRegisteredProviderFound",
        ),
        ("Resource group 'shop' could not be found.", "ResourceGroupNotFound"),
        (
            "Unable to edit or replace deployment 'x': previous deployment is still active.",
            "DeploymentActive",
        ),
    ] {
        let (_, found) =
            triage(&format!("{}I see: {sentence}", fenced(&[&of_resources(&[till()])])));
        assert_eq!([&found["finding"], &found["reported"]["code"]], ["unexplained", code]);
    }
}

fn an_unshown_error_gets_an_entry_that_only_it_matches() {
    let inner = of_resources(&[module("shop", json!({}), json!({"resources": [till()]}))]);
    let redacted = r#"{"code":"DeploymentFailed","target":"/subscriptions/<x>,"details":[{"code":"Jammed","message":"The till is stuck fast."}]}"#;
    for template in [of_resources(&[till()]), inner] {
        for report in [
            fenced(&[r#"{"code": "Jammed", "message": "The till is stuck fast."}"#]),
            fenced(&[redacted]),
            "It fails with the error `The till is stuck fast` today.".into(),
            "It fails with:\n> The till is stuck fast.".into(),
            fenced(&[
                "az stack group create -n s -g rg",
                &failed("Jammed", "The till is stuck fast."),
            ]),
        ] {
            let (workspace, found) = triage(&(fenced(&[&template]) + &report));
            assert_eq!(found["finding"], "unexplained", "{found}");
            for (code, message, status, verdict) in [
                ("Jammed", "The till is stuck fast.", 0, "1 reproduced"),
                ("Other", "No.", 1, "changed"),
            ] {
                let reply = json!({"method": "PUT", "path": "*/tills/till", "status": 400, "body": {"error": {"code": code, "message": message}}});
                workspace.write("a/mocks.json", &json!({"replies": [reply]}).to_string());
                assert_holds(&workspace.run("test a", status), &[verdict]);
            }
        }
    }
}

fn a_failure_that_cannot_be_read_is_never_none() {
    let template = fenced(&[&of_resources(&[till()])]);
    for report in [
        "![image](a.png)",
        "It fails every second time.",
        "I get TillNotReady.",
        "Its size doesn't exist.",
        "```\nthe size has an invalid value\n```",
        r#"{"code": "DeploymentFailed", "message": "At least one resource deployment operation failed."}"#,
    ] {
        let (workspace, found) = triage(&format!("{template}{report}"));
        assert_eq!(found["finding"], "incomplete", "{report}");
        assert_eq!(workspace.json("a/expected.json").get("known"), None);
    }
    let (_, found) = triage(&format!("{template}It deploys with no error."));
    assert_eq!(found["finding"], "none");
}

fn an_incomplete_case_fails_until_its_key_is_removed() {
    let (workspace, _) = triage(&format!("{}It fails.", fenced(&[&of_resources(&[till()])])));
    assert_holds(&workspace.run("test a", 1), &["this case is incomplete", "--evidence"]);
    let mut case = workspace.json("a/case.json");
    case.as_object_mut().unwrap().remove("incomplete");
    workspace.write("a/case.json", &case.to_string());
    workspace.run("test a", 0);
}

fn a_cut_template_is_not_blamed_for_its_cuts() {
    let excerpt = r#"{"type": "Microsoft.Storage/storageAccounts", "apiVersion": "2023-01-01", "name": "store","#;
    let (_, found) = triage(&fenced(&[&format!("{excerpt}\n...\n}}")]));
    assert_eq!(found["finding"], "incomplete", "{found}");
}

fn our_name_for_the_deployment_is_not_blamed() {
    let (workspace, found) =
        triage(&fenced(&[&of_resources(&[module("main", json!({}), json!({}))])]));
    assert_eq!(found["finding"], "none");
    assert_eq!(workspace.json("a/case.json")["name"], "outermost");
}

fn the_command_line_sets_the_case_up() {
    let command =
        "New-AzResourceGroupDeployment -ResourceGroupName shop -Name first -Mode Complete -WhatIf";
    let (workspace, _) =
        triage(&format!("#\u{a0}My\u{a0}tills\n{}", fenced(&[&of_resources(&[till()]), command])));
    let case = workspace.json("a/case.json");
    assert_eq!(
        [&case["title"], &case["name"], &case["mode"], &case["operation"]],
        ["My tills", "first", "Complete", "whatIf"]
    );
    assert_holds(case["scope"].as_str().unwrap(), &["/resourceGroups/shop"]);
}

fn a_pasted_what_if_is_tried_after_a_deployment() {
    let mut site =
        resource("Microsoft.Web/sites", "shop", json!({"siteConfig": {"ftpsState": "Disabled"}}));
    site["apiVersion"] = "2022-03-01".into();
    for (path, finding, verdict) in
        [("siteConfig.ftpsState", "defect", "reproduced"), ("colour", "unexplained", "unmodelled")]
    {
        let diff = format!(
            "  ~ Microsoft.Web/sites/theirs [2022-03-01]\n    + properties.{path}: \"Disabled\""
        );
        let (workspace, found) = triage(&fenced(&[&of_resources(&[site.clone()]), &diff]));
        assert_eq!(found["finding"], finding);
        assert_eq!(workspace.json("a/case.json")["steps"][1]["operation"], "whatIf");
        assert_holds(&workspace.run("test a", 0), &[verdict]);
    }
}

fn json_is_printed_even_with_no_case() {
    let workspace = Workspace::new(&[("issue.md", "It fails.")]);
    let printed = workspace.run("new a --issue issue.md --output json", 2);
    assert_holds(&printed, &[r#""finding": "incomplete""#, r#""case": null"#]);
}

fn a_value_that_is_new_each_time_differs_in_a_second_deployment() {
    let role = "[subscriptionResourceId('Microsoft.Authorization/roleDefinitions', 'acdd72a7-3385-48ef-bd42-f606fba81ae7')]";
    let template = template(json!({
        "parameters": {"name": {"type": "string", "defaultValue": "[newGuid()]"}, "principalId": {"type": "string"}},
        "resources": [{"type": "Microsoft.Authorization/roleAssignments", "apiVersion": "2022-04-01", "name": "[parameters('name')]",
                       "properties": {"principalId": "[parameters('principalId')]", "roleDefinitionId": role}}],
    }));
    let (workspace, found) =
        triage(&(fenced(&[&template]) + "The role assignment already exists."));
    assert_eq!([&found["finding"], &found["shownIn"]], ["rule", "a second deployment"]);
    assert_holds(&workspace.run("test a", 0), &["reproduced"]);
}

fn the_absence_of_another_resource_is_not_the_report() {
    let read = "[reference(resourceId('Example.Shop/tills', 'other'), '2024-01-01')]";
    let template =
        template(json!({"resources": [till()], "outputs": outputs(&[("object", read)])}));
    let error = "The Resource 'Example.Shop/tills/till' under resource group 'x' was not found.";
    assert_eq!(triage(&(fenced(&[&template]) + error)).1["finding"], "unexplained");
}

fn a_wrong_result_is_never_none() {
    for complaint in [
        "The till should be larger.",
        "It not shows my change.",
        "Fine at first, but then odd.",
        "The size is not working.",
    ] {
        let (_, found) = triage(&(fenced(&[&of_resources(&[till()])]) + complaint));
        assert_eq!(found["finding"], "incomplete");
        assert_holds(&found["supply"].to_string(), &["expected.json"]);
    }

    let mut site = resource("Microsoft.Web/sites", "shop", json!({"siteConfig": {}}));
    site["apiVersion"] = "2022-03-01".into();
    let (workspace, found) =
        triage(&(fenced(&[&of_resources(&[site])]) + "What-if is wrong about it."));
    assert_eq!(
        [&found["finding"], &found["defects"][0]["name"]],
        ["defect", "what-if-noise-site-config"]
    );
    assert_holds(&workspace.run("test a", 1), &["this case is incomplete"]);
}

fn a_loop_that_was_not_run_is_named() {
    let mut each = account("[concat('Never-Valid-', parameters('names')[copyIndex()])]");
    each["copy"] = json!({"name": "each", "count": "[length(parameters('names'))]"});
    let looped = template(json!({"parameters": {"names": {"type": "array"}}, "resources": [each]}));
    assert_holds(&triage(&fenced(&[&looped])).1.to_string(), &["of 'names' would deploy"]);
}

fn an_error_may_be_told_in_prose() {
    let blocks = fenced(&[&of_resources(&[account("My-Store")])]);
    let (_, found) = triage(&format!("{blocks}All that I get is an accountNameInvalid error."));
    assert_eq!([&found["finding"], &found["shownIn"]], ["rule", "a deployment"]);

    let blocks = fenced(&[&of_resources(&[account("store")])]);
    for (prose, finding, message) in [
        ("We get the error: cannot retrieve the dynamic parameters.", "outside", "cannot retrieve"),
        (
            "It fails with a message of\n\n\"The till at /{id}/a is stuck.\"",
            "unexplained",
            "The till at",
        ),
        ("It ends in this error: **the till is stuck**. Why?", "unexplained", "the till is stuck"),
    ] {
        let (_, found) = triage(&format!("{blocks}{prose}"));
        assert_eq!(found["finding"], finding);
        assert_holds(&found["reported"]["message"].to_string(), &[message]);
    }
    let (_, found) = triage(&format!("{blocks}This fails:\n```\nmake the whole thing\n```\n"));
    assert_eq!((&found["finding"], &found["reported"]), (&json!("incomplete"), &Json::Null));
}

fn our_default_group_is_not_in_a_templates_way() {
    let group = json!({"type": "Microsoft.Resources/resourceGroups", "apiVersion": "2022-09-01", "name": "rg", "location": "eastus"});
    let workspace = Workspace::new(&[("t.json", &of_resources(&[group]))]);
    let scope = "/subscriptions/11111111-1111-1111-1111-111111111111";
    assert_eq!(
        workspace.new_case(&format!("--template t.json --scope {scope}"))["finding"],
        "none"
    );
}

fn an_error_may_lie_in_what_was_cut() {
    let whole = of_resources(&[account("store")]);
    let cut = format!("{{\n\"resources\": [\n{},\n...\n]\n}}", account("store"));
    for (template, finding) in
        [(whole, "unexplained"), (cut, "incomplete"), (of_resources(&[]), "incomplete")]
    {
        let (_, found) = triage(&fenced(&[&template, &failed("TillJammed", "The till is stuck.")]));
        assert_eq!(found["finding"], finding, "{template}");
    }
}
