//! The read-only view of a template.

use armrepro_arm::JsonPath;
use armrepro_engine::{TemplateView, ValueType};
use serde_json::{Value as Json, json};

fn view(template: &Json) -> TemplateView {
    TemplateView::at(template, &JsonPath::default())
}

fn printed(paths: Vec<JsonPath>) -> Vec<String> {
    paths.iter().map(JsonPath::to_string).collect()
}

#[test]
fn use_is_told_by_parsed_expressions_and_by_scope() {
    let module = |scope: &str, text: &str| {
        let properties =
            json!({"expressionEvaluationOptions": {"scope": scope}, "template": {"a": text}});
        json!({"Type": "microsoft.resources/deployments", "properties": properties})
    };
    let template = view(&json!({
        "definitions": {"a/b": {"type": "secureString"}, "idle": {"type": "int"}},
        "Parameters": {"p": {"$ref": "#/definitions/a~1b"}, "inner": {}, "key": {}},
        "variables": {"v": "[parameters('P')]", "text": 1, "copy": [{"name": "loop"}]},
        "resources": [module("inner", "[parameters('inner')]"), module("outer", "[variables('v')]")],
        "outputs": {"o": {"value": {"[parameters('key')]": "['variables(''text'')']"}}},
    }));
    let unused = ["Parameters.inner", "variables.text", "variables.copy[0]", "definitions.idle"];
    assert_eq!(printed(template.unused()), unused);
    assert_eq!(
        printed(template.expressions())[..2],
        ["variables.v", "resources[1].properties.template.a"]
    );
    let parameter = template.parameter("P").unwrap();
    assert_eq!(parameter.declared_type.value_type(), Some(ValueType::SecureString));
    assert!(parameter.is_required() && parameter.declared_type.holds_secret());
}

#[test]
fn a_template_that_arm_refuses_has_a_view() {
    let template = view(&json!({
        "parameters": {"p": {"$ref": "#/parameters/p"}},
        "variables": [1],
        "resources": [null, {"dependsOn": [1, "a"], "resources": 2}],
        "outputs": "[",
    }));
    assert_eq!(template.parameters()[0].declared_type.value_type(), None);
    assert_eq!(template.resources()[1].depends_on[0].0.to_string(), "resources[1].dependsOn[1]");
    assert_eq!(printed(template.unused()), ["parameters.p"]);
    assert!(template.variables().is_empty() && template.outputs().is_empty());
}
