//! What `new` makes up must not be what fails.

use serde_json::{Value as Json, json};

use crate::inputs::{module, outputs, resource, template};
use crate::workspace::Workspace;

crate::tests![
    an_object_has_the_members_that_modules_read,
    a_template_spec_gets_a_stub,
    each_linked_file_gets_the_version_that_its_link_asks_for,
    values_obey_the_rules,
    a_reference_to_something_outside_gets_its_mock,
    a_group_id_is_a_guid,
    a_value_that_cannot_be_guessed_is_asked_for,
    many_objects_get_members_of_the_right_types,
    a_name_that_clashes_is_not_hidden_by_spoiling_its_placeholder,
    the_resource_group_gets_the_tags_that_are_read,
];

/// Makes a case of a template alone, and checks that it deploys with every rule on.
#[track_caller]
fn deploying(members: Json) -> Workspace {
    let workspace = Workspace::new(&[("t.json", &template(members))]);
    let found = workspace.new_case("--template t.json");
    assert_eq!(found["finding"], "none", "{found}");
    assert_eq!(workspace.json("a/mocks.json").get("rules"), None);
    workspace
}

fn an_object_has_the_members_that_modules_read() {
    let takes = json!({"config": {"type": "object"}});
    let innermost = module(
        "inner",
        json!({"size": {"value": "[parameters('config').size]"}}),
        json!({"parameters": {"size": {"type": "int"}}}),
    );
    let given = json!({"config": {"value": "[parameters('config')]"}});
    let outer = module(
        "[parameters('config').label]",
        given,
        json!({"parameters": takes, "resources": [innermost]}),
    );
    deploying(json!({"parameters": takes, "resources": [outer]}));
}

fn a_template_spec_gets_a_stub() {
    let mut spec = module("spec", json!({"size": {"value": 1}}), json!({}));
    let properties = spec["properties"].as_object_mut().unwrap();
    properties.retain(|key, _| key == "mode" || key == "parameters");
    properties.insert(
        "templateLink".into(),
        json!({"id": "[resourceId('Microsoft.Resources/templateSpecs/versions', 's', '1')]"}),
    );
    deploying(
        json!({"resources": [spec], "outputs": outputs(&[("string", "[reference('spec').outputs.url.value]")])}),
    );
}

fn each_linked_file_gets_the_version_that_its_link_asks_for() {
    let mut linking = module("linking", json!({}), json!({}));
    linking["properties"] = json!({
        "mode": "Incremental",
        "templateLink": {"uri": "https://example.test/t.json", "contentVersion": "2.0.0.0"},
        "parametersLink": {"uri": "https://example.test/p.json", "contentVersion": "3.0.0.0"},
    });
    deploying(json!({"resources": [linking]}));
}

fn values_obey_the_rules() {
    let grant = json!({"principalId": "[parameters('who')]", "roleDefinitionId": "[subscriptionResourceId('Microsoft.Authorization/roleDefinitions', parameters('role'))]"});
    let text = json!({"type": "string"});
    deploying(json!({
        "parameters": {"a": text, "who": text, "role": text, "range": text, "child": text},
        "resources": [
            {"type": "Microsoft.Storage/storageAccounts", "apiVersion": "2023-01-01", "name": "[parameters('a')]",
             "location": "westeurope", "sku": {"name": "Standard_LRS"}, "kind": "StorageV2"},
            {"type": "Microsoft.Authorization/roleAssignments", "apiVersion": "2022-04-01", "name": "[guid('a')]", "properties": grant},
            resource("Microsoft.Network/virtualNetworks", "net", json!({"addressSpace": {"addressPrefixes": ["[parameters('range')]"]}})),
            resource("Example.Shop/tills/drawers", "[parameters('child')]", json!({})),
        ],
    }));
}

fn a_reference_to_something_outside_gets_its_mock() {
    let subnet =
        json!({"id": "[resourceId('Microsoft.Network/virtualNetworks/subnets', 'hub', 'front')]"});
    let card = resource(
        "Microsoft.Network/networkInterfaces",
        "card",
        json!({"ipConfigurations": [{"name": "a", "properties": {"subnet": subnet}}]}),
    );
    let mocks = deploying(json!({"resources": [card]})).json("a/mocks.json");
    assert!(
        mocks["resources"].get("Microsoft.Network/virtualNetworks/hub/subnets/front").is_some(),
        "{mocks}"
    );
}

fn a_group_id_is_a_guid() {
    let workspace = deploying(json!({"parameters": {"groupId": {"type": "string"}}}));
    assert_eq!(
        workspace.json("a/parameters.json")["parameters"]["groupId"]["value"]
            .as_str()
            .unwrap()
            .len(),
        36
    );
}

fn a_value_that_cannot_be_guessed_is_asked_for() {
    let check = "[if(equals(parameters('word'), 'sesame'), 1, div(1, 0))]";
    let members =
        json!({"parameters": {"word": {"type": "string"}}, "outputs": outputs(&[("int", check)])});
    let workspace = Workspace::new(&[("t.json", &template(members))]);
    assert_eq!(workspace.new_case("--template t.json")["finding"], "incomplete");
}

fn many_objects_get_members_of_the_right_types() {
    let (mut parameters, mut variables) = (json!({}), json!({}));
    // A search for each member and its type would take more runs than are allowed.
    for index in 0..200 {
        parameters[format!("p{index}")] = json!({"type": "object"});
        variables[format!("v{index}")] = format!("[parameters('p{index}').floor]").into();
        variables[format!("s{index}")] = format!("[add(variables('v{index}').size, 1)]").into();
    }
    deploying(json!({"parameters": parameters, "variables": variables}));
}

fn a_name_that_clashes_is_not_hidden_by_spoiling_its_placeholder() {
    let (takes, name) = (json!({"config": {"type": "object"}}), "[parameters('config').label]");
    let inner = module(
        name,
        json!({"size": {"value": "[parameters('config').size]"}}),
        json!({"parameters": {"size": {"type": "string"}}}),
    );
    let outer = module(
        name,
        json!({"config": {"value": "[parameters('config')]"}}),
        json!({"parameters": takes, "resources": [inner]}),
    );
    let workspace = Workspace::new(&[(
        "t.json",
        &template(json!({"parameters": takes, "resources": [outer]})),
    )]);
    let found = workspace.new_case("--template t.json");
    assert_eq!(found["finding"], "incomplete");
    assert!(found["error"].to_string().contains("Duplicate parent and nested"), "{found}");
}

fn the_resource_group_gets_the_tags_that_are_read() {
    let reads = [
        ("object", "[resourceGroup().tags]"),
        ("string", "[resourceGroup().tags.owner]"),
        ("string", "[resourceGroup().location]"),
    ];
    deploying(json!({"outputs": outputs(&reads)}));
}
