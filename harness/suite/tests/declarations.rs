//! Declarations that the recordings do not cover. Unless a test says otherwise, what it expects is
//! what Microsoft's July 2024 engine answers.

#[allow(dead_code, reason = "these tests read no recordings")]
mod scenario;

use serde_json::{Value as Json, json};

const ACCOUNTS: &str = "Microsoft.Storage/storageAccounts";
const SUBSCRIPTION: &str = "/subscriptions/11111111-1111-1111-1111-111111111111";

/// `base` with `members` added or replaced.
fn with(mut base: Json, members: Json) -> Json {
    base.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    base
}

fn account(members: Json) -> Json {
    with(json!({"type": ACCOUNTS, "apiVersion": "2023-01-01", "name": "a"}), members)
}

fn module(members: Json) -> Json {
    let inner = template(json!([account(json!({"name": "inner"}))]));
    let module = json!({
        "type": "Microsoft.Resources/deployments",
        "apiVersion": "2022-09-01",
        "name": "m",
        "properties": {
            "mode": "Incremental",
            "expressionEvaluationOptions": {"scope": "inner"},
            "template": inner,
        },
    });
    with(module, members)
}

/// A module with `members` added to its `properties`.
fn module_with(members: Json) -> Json {
    module(json!({"properties": with(module(json!({}))["properties"].take(), members)}))
}

/// Resources in an object have symbolic names, so they get a language version.
fn template(resources: Json) -> Json {
    let version = resources.is_object().then_some("2.0");
    with(scenario::template(resources, json!({})), json!({"languageVersion": version}))
}

fn run(operation: &str, profile: &str, template: &Json) -> Json {
    scenario::run(&json!({"template": template, "operation": operation}), profile).unwrap()
}

fn deploy(template: &Json) -> Json {
    run("deploy", "current", template)
}

#[track_caller]
fn writes(result: &Json) -> Vec<&Json> {
    assert_eq!(result["status"], "Succeeded", "{}", result["error"]);
    result["calls"].as_array().unwrap().iter().filter(|call| call["method"] == "PUT").collect()
}

#[track_caller]
fn check_rejected(result: &Json, words: &str) {
    assert_eq!(result["status"], "Rejected", "no {words:?}");
    let message = result["error"]["message"].as_str().unwrap();
    assert!(message.contains(words), "no {words:?} in {message}");
}

/// `extensions` is newer than the July 2024 engine. It is held to the rule of `imports`.
#[test]
fn a_resource_of_the_azure_extension_is_an_ordinary_one() {
    let resources = |marker: &Json| {
        let marked = |resource| with(resource, marker.clone());
        json!({
            "first": marked(account(json!({"location": "westeurope", "properties": {"n": 1}}))),
            "unused": marked(account(json!({"name": "absent", "existing": true}))),
            "loop": marked(account(json!({
                "name": "[concat('b', copyIndex())]",
                "copy": {"name": "loop", "count": 2},
                "properties": {"n": "[reference('first').n]"},
            }))),
            "module": marked(module(json!({"dependsOn": ["loop"]}))),
        })
    };
    let plain = template(resources(&json!({})));
    assert_eq!(writes(&deploy(&plain)).len(), 4);
    for (section, name, member) in
        [("imports", "provider", "import"), ("extensions", "name", "extension")]
    {
        let marked = with(
            template(resources(&json!({member: "az"}))),
            json!({section: {"az": {name: "AzureResourceManager", "version": "1.0.0"}}}),
        );
        for operation in ["deploy", "validate", "whatIf"] {
            let [plain, marked] = [&plain, &marked].map(|each| run(operation, "current", each));
            for part in ["status", "calls", "changes", "diagnostics"] {
                assert_eq!(marked[part], plain[part], "{section} {operation} {part}");
            }
        }
    }
}

/// That today's engine accepts them is from Azure/bicep#17848.
#[test]
fn a_type_may_be_left_out_since_august_2025() {
    let output = |value: &str| json!({"o": {"type": "int", "value": value}});
    let function = |parameter: Json, result: Json| {
        let members = json!({"f": {"parameters": [parameter], "output": result}});
        json!({"functions": [{"namespace": "n", "members": members}], "outputs": output("[n.f(7)]")})
    };
    let body = "[parameters('x')]";
    let defined = |definition: Json, value: Json, read: &str| {
        json!({
            "languageVersion": "2.0",
            "resources": {},
            "definitions": {"d": definition},
            "parameters": {"x": {"$ref": "#/definitions/d", "defaultValue": value}},
            "outputs": output(read),
        })
    };
    let holder = json!({"type": "object", "properties": {"a": {}}});
    for (place, sections) in [
        (
            "parameters.x",
            json!({"parameters": {"x": {"defaultValue": 7}}, "outputs": output(body)}),
        ),
        ("outputs.o", json!({"outputs": {"o": {"value": 7}}})),
        (
            "functions[0].members.f.parameters[0]",
            function(json!({"name": "x"}), json!({"type": "int", "value": body})),
        ),
        (
            "functions[0].members.f.output",
            function(json!({"name": "x", "type": "int"}), json!({"value": body})),
        ),
        ("definitions.d", defined(json!({}), json!(7), body)),
        ("definitions.d.properties.a", defined(holder, json!({"a": 7}), "[parameters('x').a]")),
    ] {
        for resources in [json!([]), json!({})] {
            let template = with(template(resources), sections.clone());
            assert_eq!(deploy(&template)["outputs"]["o"]["value"], 7, "{place}");
            let words = format!("'properties.template.{place}'. Template schema definitions must");
            check_rejected(&run("deploy", "2025-07", &template), &words);
        }
    }
}

/// The members and their order are those of Azure's error in Azure/bicep#1525.
#[test]
fn environment_has_every_member_that_bicep_declares() {
    let outputs = json!({"o": {"type": "object", "value": "[environment()]"}});
    let result = deploy(&scenario::template(json!([]), outputs));
    let members = result["outputs"]["o"]["value"].as_object().unwrap().keys();
    assert_eq!(
        members.cloned().collect::<Vec<_>>().join(", "),
        "name, gallery, graph, portal, graphAudience, activeDirectoryDataLake, batch, media, \
         sqlManagement, vmImageAliasDoc, resourceManager, authentication, suffixes"
    );
}

#[test]
fn typed_members_are_sent_as_arm_reads_them() {
    for (written, sent) in [
        (
            json!({"identity": {"type": 3}}),
            json!({"identity": {"type": "SystemAssigned, UserAssigned"}}),
        ),
        (
            json!({"identity": {"type": "none", "userAssignedIdentities": "", "identityIds": [1]}}),
            json!({"identity": {"type": "None", "identityIds": ["1"]}}),
        ),
        (json!({"scale": {"capacity": 2.5, "minimum": ""}}), json!({"scale": {"capacity": 2}})),
        (json!({"plan": {"name": "a", "Name": "b"}}), json!({"plan": {"name": "b"}})),
        (
            json!({"managedByExtended": [1], "id": "", "dependsOn": ""}),
            json!({"managedByExtended": ["1"]}),
        ),
    ] {
        let result = deploy(&template(json!([account(written)])));
        assert_eq!(writes(&result)[0]["body"], sent);
    }
}

#[test]
fn odd_members_are_refused() {
    for (resource, words) in [
        (account(json!({"managedByExtended": "x"})), "expected type is 'Array'"),
        (account(json!({"id": "[add(1, 1)]"})), "expected type is 'String'"),
        (account(json!({"name": " "})), "The name property cannot be null or empty"),
        (account(json!({"apiVersion": "[concat('')]"})), "Both api-version property"),
        (account(json!({"existing": false})), "feature 'ExistingResources'"),
        (account(json!({"scale": {"capacity": 1_i64 << 40}})), "Could not convert to integer"),
        (
            module(json!({"apiVersion": "2016-09-01", "subscriptionId": "s"})),
            "'SubscriptionId' property is not supported",
        ),
        (
            module(json!({"apiVersion": "2018-02-01", "subscriptionId": "s", "location": "x"})),
            "not supported for nested subscription level deployments",
        ),
        (module_with(json!({"debugSetting": {}})), "Required property 'detailLevel'"),
        (module_with(json!({"expressionEvaluationOptions": {}})), "Required property 'scope'"),
        (module(json!({"apiVersion": "latest"})), "'ApiVersion' property is invalid"),
        (module_with(json!({"templateLink": "x"})), "Entities.DeploymentTemplateContentLink"),
        (module_with(json!({"parametersLink": []})), "Entities.DeploymentContentLink"),
        (module_with(json!({"onErrorDeployment": {}})), "Required property 'type'"),
        (module_with(json!({"validationLevel": "None"})), "DeploymentValidationLevel"),
        (module_with(json!({"provisioningState": "Succeeded"})), "definition is invalid"),
    ] {
        check_rejected(&deploy(&template(json!([resource]))), words);
    }
}

#[test]
fn a_scope_that_is_no_resource_stays_in_the_path() {
    let result = deploy(&template(json!([account(json!({"scope": SUBSCRIPTION}))])));
    let path = writes(&result)[0]["path"].as_str().unwrap();
    assert!(
        path.ends_with(&format!("/rg/providers{SUBSCRIPTION}/providers/{ACCOUNTS}/a")),
        "{path}"
    );
}

#[test]
fn a_nested_child_has_no_property_loops() {
    let properties = json!({"copy": [{"name": "x", "count": 2, "input": 1}]});
    let child = account(
        json!({"type": "queues", "name": "q", "dependsOn": ["a"], "properties": properties}),
    );
    let result = deploy(&template(json!([account(
        json!({"properties": properties, "resources": [child]})
    )])));
    let sent: Vec<_> = writes(&result).iter().map(|call| &call["body"]["properties"]).collect();
    assert_eq!(sent, [&json!({"x": [1, 1]}), &properties]);
}

/// Today's refusal is from the recording of a public template. The other order is inferred.
#[test]
fn a_false_resource_hides_a_later_dependency_with_its_id() {
    let depending = |entries: [&str; 2]| {
        template(json!({
            "on": account(json!({})),
            "off": account(json!({"condition": false})),
            "user": account(json!({"name": "b", "dependsOn": entries})),
        }))
    };
    check_rejected(&deploy(&depending(["off", "on"])), "storageAccounts/a' is not defined");
    assert_eq!(writes(&run("deploy", "2024-07", &depending(["off", "on"]))).len(), 2);
    assert_eq!(writes(&deploy(&depending(["on", "off"]))).len(), 2);
}

/// From the recording of a public template.
#[test]
fn what_if_needs_the_id_of_a_false_resource_too() {
    let template = template(json!({"a": account(json!({
        "condition": false,
        "existing": true,
        "resourceGroup": "[resourceGroup().id]",
    }))}));
    assert_eq!(deploy(&template)["status"], "Succeeded");
    check_rejected(&run("whatIf", "current", &template), "exactly one multi-segmented argument");
}

#[test]
fn an_empty_string_in_a_modules_request_counts_as_null() {
    for member in
        "templateLink parametersLink debugSetting onErrorDeployment provisioningState".split(' ')
    {
        let result = deploy(&template(json!([module_with(json!({member: ""}))])));
        assert_eq!(writes(&result).len(), 1, "{member}");
    }
}

#[test]
fn linked_parameters_must_have_the_content_version_that_is_asked_for() {
    let uri = "https://example.test/parameters.json";
    let asking_for = |version: &str| {
        let link = json!({"parametersLink": {"uri": uri, "contentVersion": version}});
        let mocks = json!({"links": {uri: {"contentVersion": "1.0.0.0", "parameters": {}}}});
        let template = template(json!([module_with(link)]));
        scenario::run(&json!({"template": template, "mocks": mocks}), "current").unwrap()
    };
    assert_eq!(writes(&asking_for("1.0.0.0")).len(), 1);
    check_rejected(&asking_for("2.0.0.0"), "ParameterLink property '2.0.0.0'");
}

#[test]
fn an_import_and_its_types_cannot_be_expressions() {
    let (kind, provider) = ("Microsoft.Graph/groups@v1.0", "MicrosoftGraph");
    for (kind, provider, version, words) in [
        ("[concat('t')]", provider, "1.0.0", "The type property cannot be an expression"),
        (kind, "[concat('p')]", "1.0.0", "The import provider cannot be an expression"),
        (kind, provider, "[concat('v')]", "The import version cannot be an expression"),
    ] {
        let resources = json!({"g": {"import": "graph", "type": kind, "properties": {}}});
        let imports = json!({"imports": {"graph": {"provider": provider, "version": version}}});
        check_rejected(&deploy(&with(template(resources), imports)), words);
    }
}

#[test]
fn a_bound_is_rounded() {
    let bounded = |bound: f64| {
        let parameter = json!({"type": "string", "defaultValue": "x", "minLength": bound});
        deploy(&with(template(json!([])), json!({"parameters": {"p": parameter}})))
    };
    assert_eq!(bounded(1.4)["status"], "Succeeded");
    check_rejected(&bounded(1.5), "greater than or equal to '2'");
}

/// A definition of a property loop or a variable loop, with `members` replaced.
fn definition(members: Json) -> Json {
    with(json!({"name": "l", "count": 1, "input": 7}), members)
}

#[test]
fn a_copy_in_properties_is_a_loop_or_nothing_or_plain_data() {
    let sent = |copy: &Json| {
        let result = deploy(&template(json!([account(json!({"properties": {"copy": copy}}))])));
        writes(&result)[0]["body"]["properties"].clone()
    };
    assert_eq!(sent(&json!([definition(json!({"name": 1}))])), json!({"1": [7]}));
    for nothing in [json!(null), json!(""), json!(" ")] {
        assert_eq!(sent(&nothing), json!({}));
    }
    for odd in
        [json!({"name": ""}), json!({"count": ""}), json!({"input": ""}), json!({"name": []})]
    {
        let data = json!([definition(odd)]);
        assert_eq!(sent(&data), json!({"copy": data}));
    }
}

#[test]
fn every_kind_of_loop_needs_a_valid_name() {
    for (name, words) in [
        ("a/b", "invalid copy name 'a/b'"),
        ("[concat('')]", "invalid copy name ''"),
        ("[add(1, 1)]", "expected type is 'String'"),
    ] {
        let loops = json!({"copy": [definition(json!({"name": name}))]});
        for sections in [
            json!({"resources": [account(json!({"copy": {"name": name, "count": 1}}))]}),
            json!({"resources": [account(json!({"properties": loops}))]}),
            json!({"variables": {"v": loops}}),
        ] {
            check_rejected(&deploy(&with(template(json!([])), sections)), words);
        }
    }
    for (odd, words) in [
        (json!({"name": "a/b"}), "invalid copy name 'a/b'"),
        (json!({"name": {}}), "Unexpected token: StartObject"),
        (json!({"input": null}), "Required property 'input' expects a value"),
    ] {
        let variables = json!({"variables": {"copy": [definition(odd)]}});
        check_rejected(&deploy(&with(template(json!([])), variables)), words);
    }
}

/// That each detail keeps its own code is from public reports. The July 2024 engine gives its HTTP status.
#[test]
fn modules_of_one_level_are_refused_together_ten_at_a_time() {
    let holding = |name: String, resources: Json| {
        with(module_with(json!({"template": template(resources)})), json!({"name": name}))
    };
    let broken = |name: &str| holding(name.into(), json!([account(json!({"name": "x/y"}))]));
    let codes = |modules: Json| {
        let error = deploy(&template(modules))["error"].take();
        let details = error["details"].as_array().into_iter().flatten();
        let codes = [&error].into_iter().chain(details).map(|it| it["code"].as_str().unwrap());
        codes.collect::<Vec<_>>().join(" ")
    };
    let both = "MultipleErrorsOccurred InvalidTemplate InvalidTemplate";
    let [first, second] = ["p", "q"].map(|name| holding(name.into(), json!([broken("inner")])));
    assert_eq!(codes(json!([first, second])), both);
    assert_eq!(codes(json!([first, broken("b")])), "InvalidTemplate");

    let broken_at = |places: [usize; 2]| {
        Json::from_iter((0..20).map(|index| match places.contains(&index) {
            true => broken(&format!("m{index}")),
            false => holding(format!("m{index}"), json!([])),
        }))
    };
    assert_eq!(codes(broken_at([10, 19])), both);
    assert_eq!(codes(broken_at([9, 10])), "InvalidTemplate");

    let mixed = json!([broken("b"), module(json!({"resourceGroup": "absent"}))]);
    check_rejected(&deploy(&template(mixed.clone())), "occurred: NotFound,BadRequest.");
    assert_eq!(codes(mixed), "MultipleErrorsOccurred ResourceGroupNotFound InvalidTemplate");
}
