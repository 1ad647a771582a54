//! The templates and the reports that the tests give to `new`.

use serde_json::{Value as Json, json};

pub(crate) fn template(mut members: Json) -> String {
    members["$schema"] =
        "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#".into();
    members["contentVersion"] = "1.0.0.0".into();
    if members.get("resources").is_none() {
        members["resources"] = json!([]);
    }
    format!("{members:#}")
}

pub(crate) fn outputs(values: &[(&str, &str)]) -> Json {
    let output =
        |(index, (kind, value))| (format!("o{index}"), json!({"type": kind, "value": value}));
    values.iter().copied().enumerate().map(output).collect()
}

pub(crate) fn fenced(blocks: &[&str]) -> String {
    blocks.iter().map(|block| format!("```\n{block}\n```\n")).collect()
}

pub(crate) fn resource(resource_type: &str, name: &str, properties: Json) -> Json {
    json!({"type": resource_type, "apiVersion": "2023-11-01", "name": name, "location": "westeurope", "properties": properties})
}

pub(crate) fn module(name: &str, parameters: Json, members: Json) -> Json {
    let inner: Json = serde_json::from_str(&template(members)).unwrap();
    json!({"type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name, "properties": {
        "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"}, "parameters": parameters, "template": inner}})
}

/// A resource that nothing refuses.
pub(crate) fn till() -> Json {
    resource("Example.Shop/tills", "till", json!({"size": 1}))
}

pub(crate) fn of_resources(resources: &[Json]) -> String {
    template(json!({"resources": resources}))
}

/// An error as the Azure CLI prints it once a deployment has started.
pub(crate) fn failed(code: &str, message: &str) -> String {
    json!({"status": "Failed", "error": {"code": "DeploymentFailed", "details": [{"code": code, "message": message}]}}).to_string()
}
