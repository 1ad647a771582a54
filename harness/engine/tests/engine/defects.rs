//! A defect fires on the templates that meet its mechanism, and on no others.

use armrepro_engine::{Operation, engine_defects};
use serde_json::{Value as Json, json};

use crate::{document, module, run, widget, with};

/// With every defect on in turn, checks that just `expected` fire, and that just those change the result.
#[track_caller]
fn check(operation: Operation, resources: Json, expected: &[&str]) {
    let template = document(json!({"resources": resources}));
    let result = |defects: &[&str]| {
        let mut outcome = run(operation, &template, defects, |_| None);
        outcome.diagnostics.clear();
        (std::mem::take(&mut outcome.fired), json!(outcome))
    };
    let (_, ideal) = result(&[]);
    for defect in engine_defects() {
        let (fired, actual) = result(&[&defect.name]);
        let should = expected.contains(&defect.name.as_str());
        assert_eq!(
            (fired.contains(&defect.name), actual != ideal),
            (should, should),
            "{}",
            defect.name
        );
    }
}

fn group(more: Json) -> Json {
    with(
        json!({"import": "graph", "type": "Microsoft.Graph/groups@v1.0", "properties": {"uniqueName": "team"}}),
        more,
    )
}

#[test]
fn none_fires_on_a_plain_template() {
    let resources = json!({"a": widget("a", json!({})), "off": widget("off", json!({"condition": false})), "team": group(json!({}))});
    check(Operation::Deploy, resources.clone(), &[]);
    check(Operation::WhatIf, resources, &[]);
}

#[test]
fn a_loop_of_extension_resources() {
    let resources = |count: u8, entry: &str| json!({"teams": group(json!({"copy": {"name": "teams", "count": count}})), "a": widget("a", json!({"dependsOn": [entry]}))});
    check(Operation::Deploy, resources(1, "teams"), &["extension-loop-dependency"]);
    check(Operation::Deploy, resources(1, "teams[0]"), &[]);
    check(Operation::Deploy, resources(0, "teams"), &[]);
}

#[test]
fn a_false_extension_resource() {
    check(
        Operation::Deploy,
        json!({"team": group(json!({"condition": false, "existing": true}))}),
        &["preflight-ignores-condition"],
    );
    check(Operation::Deploy, json!({"team": group(json!({"condition": false}))}), &[]);
}

#[test]
fn an_extension_resource_in_a_module() {
    let inner = module("inner", json!({"resources": {"team": group(json!({}))}}), json!({}));
    check(Operation::Deploy, json!([inner]), &["module-extension-preflight-early"]);
}

#[test]
fn an_extension_resource_that_reads() {
    let resources = |read: &str| json!({"a": widget("a", json!({})), "team": group(json!({"properties": {"uniqueName": "team", "seen": read}}))});
    check(
        Operation::Deploy,
        resources("[reference('a', '2024-01-01', 'full')]"),
        &["extension-full-reference"],
    );
    check(Operation::Deploy, resources("[reference('a')]"), &[]);
}

#[test]
fn a_false_resource_with_no_name() {
    let off = widget("", json!({"condition": false}));
    check(Operation::Deploy, json!({"off": off}), &["false-resource-evaluated"]);
    let named = json!({"off": off, "a": widget("a", json!({"dependsOn": ["off"]}))});
    check(Operation::Deploy, named, &["false-resource-evaluated", "false-resource-dropped"]);
}

#[test]
fn a_false_resource_that_reads() {
    let off = widget(
        "off",
        json!({"condition": false, "properties": {"keys": "[listKeys('A.B/things/one', '2024-01-01')]"}}),
    );
    check(Operation::Deploy, json!([off]), &["false-resource-reads"]);
    check(Operation::Deploy, json!({"off": off}), &[]);
}

#[test]
fn twins_that_are_not_read() {
    let twin = widget("twin", json!({"existing": true}));
    check(Operation::Deploy, json!({"one": twin, "two": twin}), &["unread-existing-duplicate"]);
}

#[test]
fn a_module_under_what_if() {
    let resources = |value: &str| {
        let parts = json!({"parameters": {"p": {"type": "string"}}, "resources": [widget("inner", json!({"location": "here"}))]});
        json!([module("inner", parts, json!({"p": {"value": value}}))])
    };
    check(
        Operation::WhatIf,
        resources("[reference('A.B/things/one', '2024-01-01').url]"),
        &["what-if-skips-module"],
    );
    check(Operation::WhatIf, resources("known"), &[]);
}

#[test]
fn a_loop_with_no_elements() {
    let empty = |name: &str| json!([widget(name, json!({"copy": {"name": "all", "count": 0}}))]);
    check(Operation::Deploy, empty("[createArray()[copyIndex()]]"), &["empty-loop-evaluated"]);
    check(Operation::Deploy, empty("[string(copyIndex())]"), &[]);
}

#[test]
fn a_batch_larger_than_its_loop() {
    let batches = |size: u8| {
        let copy = json!({"name": "all", "count": 2, "mode": "Serial", "batchSize": size});
        json!([widget("[string(copyIndex())]", json!({"copy": copy}))])
    };
    check(Operation::Deploy, batches(3), &["batch-size-limited"]);
    check(Operation::Deploy, batches(2), &[]);
}

#[test]
fn twins_under_opposite_conditions() {
    let twins =
        |first: bool| json!([first, !first].map(|it| widget("a", json!({"condition": it}))));
    check(Operation::Deploy, twins(true), &["false-twin-counted"]);
    check(Operation::Deploy, twins(false), &["false-twin-counted", "false-twin-wins"]);
}

#[test]
fn a_nullable_parameter_that_is_left_out() {
    let resources = |schema: Json| {
        let parts = json!({"parameters": {"p": schema}, "resources": {}});
        json!([module("inner", parts, json!({}))])
    };
    let nullable = json!({"type": "string", "nullable": true});
    let limited = with(nullable.clone(), json!({"allowedValues": ["red"]}));
    check(Operation::Deploy, resources(limited), &["null-not-allowed"]);
    check(Operation::Deploy, resources(nullable), &[]);
}
