//! What no recording shows: the virtual clock, the firing of defects, and the causes of errors.

mod causes;
mod clock;
mod defects;
mod plans;
mod records;
mod stepping;

use std::cell::RefCell;
use std::rc::Rc;

use armrepro_arm::{Fault, Request, Response, Time, World};
use armrepro_engine::{
    DeploymentRequest, Document, Operation, Outcome, Parameters, RunOptions, SharedWorld,
};
use serde_json::{Value as Json, json};

/// A world in which every group exists and every call succeeds, but for those that a script answers.
struct Scripted<F>(F);

impl<F: FnMut(&Request) -> Option<Response>> World for Scripted<F> {
    fn call(&mut self, _now: Time, request: &Request) -> Result<Response, Fault> {
        Ok((self.0)(request).unwrap_or_else(|| match request {
            Request::Provider { body: Some(body), .. }
            | Request::Extension { properties: body, .. } => Response::new(200, body.clone()),
            Request::Lookup { path } if path.contains("/deployments/") => {
                Response::new(404, Json::Null)
            }
            _ => Response::new(200, json!({"location": "westeurope", "properties": {}})),
        }))
    }
}

fn world(script: impl FnMut(&Request) -> Option<Response> + 'static) -> SharedWorld {
    Rc::new(RefCell::new(Scripted(script)))
}

fn request(template: &Document) -> DeploymentRequest {
    DeploymentRequest::new(template, &Parameters::default())
}

fn run(
    operation: Operation,
    template: &Document,
    defects: &[&str],
    script: impl FnMut(&Request) -> Option<Response> + 'static,
) -> Outcome {
    let defects = defects.iter().map(|name| name.to_string()).collect();
    let options = RunOptions { operation, defects, ..RunOptions::default() };
    armrepro_engine::run(world(script), &request(template), options).unwrap()
}

/// A template of these parts. It has symbolic names if its resources are an object.
fn template(mut parts: Json) -> Json {
    parts["$schema"] =
        "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#".into();
    parts["contentVersion"] = "1.0.0.0".into();
    if parts["resources"].is_object() {
        parts["languageVersion"] = "2.0".into();
        parts["imports"] = json!({"graph": {"provider": "MicrosoftGraph", "version": "1.0.0"}});
    }
    parts
}

fn document(parts: Json) -> Document {
    Document::parse("template.json", format!("{:#}", template(parts))).unwrap()
}

/// `base` with the members of `more` laid over it.
fn with(mut base: Json, more: Json) -> Json {
    more.as_object().unwrap().iter().for_each(|(key, value)| base[key] = value.clone());
    base
}

fn widget(name: &str, more: Json) -> Json {
    with(
        json!({"type": "Microsoft.Example/widgets", "apiVersion": "2024-01-01", "name": name}),
        more,
    )
}

fn module(name: &str, parts: Json, parameters: Json) -> Json {
    let properties = json!({
        "mode": "Incremental",
        "expressionEvaluationOptions": {"scope": "inner"},
        "parameters": parameters,
        "template": template(parts),
    });
    json!({"type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name, "properties": properties})
}
