//! A module is validated with its parent and again at its start. What has changed by then counts.

use std::cell::Cell;

use armrepro_arm::{Request, Response};
use armrepro_engine::{CallKind, Operation, Outcome, Run, RunOptions};
use serde_json::{Value as Json, json};

use crate::{document, module, request, run, widget, with, world};

/// Deploys a widget that takes a minute, and then a module that writes `value`.
///
/// The group changes in that minute only if `value` reads it, so that each test has one cause.
fn after_a_minute(parameters: Json, value: &str) -> Outcome {
    let inner = widget("inner", json!({"properties": {"value": value}}));
    let later = module("later", json!({"parameters": parameters, "resources": [inner]}), json!({}));
    let resources = [widget("slow", json!({})), with(later, json!({"dependsOn": ["slow"]}))];
    let (state, shows_group) = (Cell::new("before"), value.contains("resourceGroup()"));
    run(Operation::Deploy, &document(json!({"resources": resources})), &[], move |request| {
        match request {
            Request::Provider { .. } if state.replace("after") == "before" => {
                let mut busy = Response::new(429, json!({"error": {"code": "Busy"}}));
                busy.headers.push(("Retry-After".into(), "60".into()));
                Some(busy)
            }
            Request::Lookup { path } if shows_group && !path.contains("/deployments/") => {
                Some(Response::new(200, json!({"location": state.get()})))
            }
            _ => None,
        }
    })
}

fn written(outcome: &Outcome) -> &Json {
    let write = outcome.calls.iter().rfind(|call| call.kind == CallKind::Provider).unwrap();
    &write.body.as_ref().unwrap()["properties"]["value"]
}

#[test]
fn a_module_sees_the_time_of_its_start() {
    let parameters = json!({"p": {"type": "string", "defaultValue": "[utcNow('HH:mm')]"}});
    assert_eq!(written(&after_a_minute(parameters, "[parameters('p')]")), "00:01");
}

#[test]
fn a_module_sees_its_group_as_it_is_at_its_start() {
    let outcome = after_a_minute(json!({}), "[resourceGroup().location]");
    assert_eq!(written(&outcome), "after");
}

#[test]
fn a_module_fetches_its_secrets_again_at_its_start() {
    let vault = "/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v";
    let given = json!({"p": {"reference": {"keyVault": {"id": vault}, "secretName": "s"}}});
    let declared = json!({"p": {"type": "securestring"}});
    let inner = widget("inner", json!({"properties": {"value": "[parameters('p')]"}}));
    let parts = json!({"parameters": declared, "resources": [inner]});
    let template = document(json!({"resources": [module("m", parts, given)]}));
    let mut versions = ["first", "second"].into_iter();
    let outcome = run(Operation::Deploy, &template, &[], move |request| {
        matches!(request, Request::Secret { .. })
            .then(|| Response::new(200, versions.next().into()))
    });
    assert_eq!(written(&outcome), "second");
}

#[test]
fn a_deep_module_is_evaluated_no_more_often_than_a_shallow_one() {
    let work = |depth: usize| {
        let costly =
            json!({"sum": "[reduce(range(0, 5000), 0, lambda('a', 'b', lambdaVariables('b')))]"});
        let parts = (0..depth).fold(
            json!({"variables": costly, "resources": []}),
            |parts, level| json!({"resources": [module(&format!("m{level}"), parts, json!({}))]}),
        );
        let request = request(&document(parts));
        let mut run = Run::start(world(|_| None), &request, RunOptions::default()).unwrap();
        while let Some((job, _)) = { run.pending().next() } {
            run.step(job).unwrap();
        }
        assert_eq!(run.deployments().count(), depth + 1);
        run.work()
    };
    assert!(work(6) < 2 * work(0), "{} against {}", work(6), work(0));
}
