//! Each error is traced back to its place in the text, and to what the world lacked.

use armrepro_arm::{Blame, JsonPath, Request, Response};
use armrepro_engine::{Cause, Document, JsonType, Missing, Operation, Part, Problem, Stage, Term};
use serde_json::json;

use crate::{document, module, run, template, widget};

/// The token at the cause's place.
fn token<'t>(template: &'t Document, cause: &Cause) -> &'t str {
    &template.text()[cause.position().unwrap().span().unwrap()]
}

#[test]
fn a_failed_expression_is_found_inside_a_module() {
    let parts = json!({"resources": [widget("a", json!({"properties": {"share": "[add(1, div(6, sub(2, 2)))]"}}))]});
    let template = document(json!({"resources": [module("inner", parts, json!({}))]}));
    let cause = run(Operation::Deploy, &template, &[], |_| None).causes.remove(0);
    assert_eq!((cause.stage, &cause.modules[0].part), (Stage::Run, &Part::Module("inner".into())));
    assert_eq!(token(&template, &cause), r#""[add(1, div(6, sub(2, 2)))]""#);
    assert_eq!(cause.expression, Term::parse("[div(6, sub(2, 2))]"));
    assert_eq!(cause.operands[1], (Term::parse("[sub(2, 2)]").unwrap(), json!(0)));
}

#[test]
fn a_refused_preflight_points_at_the_value() {
    let read = "[reference('A.B/things/one', '2024-01-01')]";
    let template = document(
        json!({"resources": [widget("a", json!({})), widget("b", json!({"properties": {"list": [1, read]}}))]}),
    );
    let blame = Blame { item: 1, path: JsonPath::of(["properties", "list"]).child(1) };
    let refusal =
        Response { blame: Some(blame), ..Response::new(400, json!({"error": {"code": "No"}})) };
    let outcome = run(Operation::Validate, &template, &[], move |request| {
        matches!(request, Request::Preflight { .. }).then(|| refusal.clone())
    });
    assert_eq!(token(&template, &outcome.causes[0]), format!("\"{read}\""));
    assert_eq!(outcome.causes[0].problem, Problem::Unevaluated);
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
    assert_eq!(*path, JsonPath::of(["properties", "hosts"]).child(0));
}

/// The cause of the failure of an output with this value.
fn cause_of(value: &str) -> Cause {
    let outputs = json!({"o": {"type": "string", "value": value}});
    run(Operation::Deploy, &document(json!({"resources": [], "outputs": outputs})), &[], |_| None)
        .causes
        .remove(0)
}

#[test]
fn a_cause_says_what_is_wrong_as_data() {
    let missing = Problem::MissingMember { name: "b".into(), available: vec!["a".into()] };
    assert_eq!(cause_of("[createObject('a', 1).b]").problem, missing);
    assert_eq!(
        cause_of("[not('yes')]").problem,
        Problem::WrongType { expected: vec![JsonType::Boolean] }
    );
    assert_eq!(cause_of("[variables('v')]").problem, Problem::Undefined { name: "v".into() });
}

#[test]
fn errors_of_one_kind_have_one_wording() {
    let wording = |value| cause_of(value).wording;
    assert_eq!(wording("[createObject('a', 1).b]"), wording("[createObject().c]"));
    assert_ne!(wording("[createObject('a', 1).b]"), wording("[createArray(1)[1]]"));
}

#[test]
fn a_position_in_a_linked_template_names_that_file() {
    let linked = template(json!({"resources": [widget("a", json!({"location": "[div(1, 0)]"}))]}));
    let mut module = module("inner", json!({}), json!({}));
    module["properties"] =
        json!({"mode": "Incremental", "templateLink": {"uri": "https://h.example/a.json"}});
    let outcome =
        run(Operation::Validate, &document(json!({"resources": [module]})), &[], move |request| {
            matches!(request, Request::Link { .. }).then(|| Response::new(200, linked.clone()))
        });
    let cause = &outcome.causes[0];
    assert_eq!(
        cause.position().unwrap().to_string(),
        "https://h.example/a.json (resources[0].location)"
    );
    assert!(cause.modules[0].position.as_ref().unwrap().to_string().starts_with("template.json:"));
}
