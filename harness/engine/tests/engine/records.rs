//! The engine builds only as much of a deployment's record as is read. Each way to read it gives the same.

use armrepro_engine::{Operation, Outcome};
use serde_json::{Value as Json, json};

use crate::{document, module, run};

/// Deploys a module with one parameter and one output, and has an output for each of `expressions`.
fn deploy(expressions: &[&str]) -> Outcome {
    let parts = json!({
        "parameters": {"Given": {"type": "string"}},
        "resources": [],
        "outputs": {"own": {"type": "string", "value": "[deployment().name]"}},
    });
    let resources = json!({"m": module("inner", parts, json!({"Given": {"value": "text"}}))});
    let output = |(index, value): (usize, _)| {
        (format!("o{index}"), json!({"type": "string", "value": value}))
    };
    let outputs: Json = expressions.iter().enumerate().map(output).collect();
    let template = document(json!({"resources": resources, "outputs": outputs}));
    run(Operation::Deploy, &template, &[], |_| None)
}

fn values(expressions: &[&str]) -> Json {
    let outcome = deploy(expressions);
    assert_eq!(outcome.error, None);
    outcome.outputs.unwrap().values().map(|output| output["value"].clone()).collect()
}

const OUTPUT: &str = "[reference('m').outputs.own.value]";
const PARAMETER: &str = "[reference('m').parameters.given.value]";

#[test]
fn a_read_of_outputs_leaves_the_rest_for_another_read() {
    assert_eq!(values(&[OUTPUT]), json!(["inner"]));
    assert_eq!(values(&[OUTPUT, PARAMETER]), json!(["inner", "text"]));
    assert_eq!(values(&[PARAMETER, OUTPUT]), json!(["text", "inner"]));
}

#[test]
fn a_record_that_no_expression_reads_still_repeats_the_request() {
    let record = deploy(&[]).deployments[1].to_json();
    let given = json!({"given": {"type": "String", "value": "text"}});
    assert_eq!(record["properties"]["parameters"], given);
    assert_eq!(record["properties"]["mode"], "Incremental");
}

#[test]
fn a_deployment_has_one_name_however_it_is_asked_for() {
    let ways = ["[deployment().name]", "[deployment().NAME]", "[tryGet(deployment(), 'name')]"];
    assert_eq!(values(&ways), json!(["main", "main", "main"]));
    assert!(deploy(&["[deployment(1).name]"]).error.is_some());
}
