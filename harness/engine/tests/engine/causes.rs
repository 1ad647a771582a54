//! Each error is traced back to its place in the text, and to what the world lacked.

use armrepro_engine::{
    Blame, Cause, Document, Missing, Operation, Request, Response, Segment, Stage,
};
use serde_json::json;

use crate::{document, module, run, widget};

/// The token at the cause's place.
fn token<'t>(template: &'t Document, cause: &Cause) -> &'t str {
    &template.text()[template.span_at(cause.place.as_ref().unwrap().offset.unwrap())]
}

#[test]
fn a_failed_expression_is_found_inside_a_module() {
    let parts = json!({"resources": [widget("a", json!({"properties": {"share": "[add(1, div(6, sub(2, 2)))]"}}))]});
    let template = document(json!({"resources": [module("inner", parts, json!({}))]}));
    let cause = run(Operation::Deploy, &template, &[], |_| None).causes.remove(0);
    assert_eq!((cause.stage, cause.modules[0].label.as_str()), (Stage::Run, "module 'inner'"));
    assert_eq!(token(&template, &cause), r#""[add(1, div(6, sub(2, 2)))]""#);
    assert_eq!(cause.expression.as_deref(), Some("div(6, sub(2, 2))"));
    assert_eq!(cause.parts[1], ("sub(2, 2)".into(), json!(0)));
}

#[test]
fn a_refused_preflight_points_at_the_value() {
    let read = "[reference('A.B/things/one', '2024-01-01')]";
    let template = document(
        json!({"resources": [widget("a", json!({})), widget("b", json!({"properties": {"list": [1, read]}}))]}),
    );
    let blame = Blame { item: 1, path: ["properties", "list", "1"].map(String::from).into() };
    let refusal =
        Response { blame: Some(blame), ..Response::new(400, json!({"error": {"code": "No"}})) };
    let outcome = run(Operation::Validate, &template, &[], |request| {
        matches!(request, Request::Preflight { .. }).then(|| refusal.clone())
    });
    assert_eq!(token(&template, &outcome.causes[0]), format!("\"{read}\""));
}

#[test]
fn a_missing_member_is_traced_through_a_module_output() {
    let output = |value: &str| json!({"o": {"type": "object", "value": value}});
    let parts =
        json!({"resources": [], "outputs": output("[reference('A.B/things/one', '2024-01-01')]")});
    let outputs = output("[reference('inner').outputs.o.value.hosts[0]]");
    let outcome = run(
        Operation::Deploy,
        &document(json!({"resources": [module("inner", parts, json!({}))], "outputs": outputs})),
        &[],
        |_| None,
    );
    let Some(Missing::Member { call, path }) = &outcome.causes[0].missing else {
        panic!("{:?}", outcome.causes)
    };
    assert!(outcome.calls[*call].path.ends_with("A.B/things/one"));
    assert_eq!(
        *path,
        [Segment::Key("properties".into()), Segment::Key("hosts".into()), Segment::Index(0)]
    );
}
