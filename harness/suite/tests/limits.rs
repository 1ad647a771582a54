//! Input that is made to exhaust the stack, the memory or the time ends in a clear refusal.
//!
//! Each runs on a 2 MiB stack. Nothing here is timed: a missing limit shows as a crash or a hang.

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Map, Value as Json, json};

/// Deploys the template file that `write` makes, and checks the exit status and the words of the refusal.
#[track_caller]
fn check_file(write: impl FnOnce(&Path), mocks: &Json, status: u8, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (template, mocks_file) =
        (folder.path().join("template.json"), folder.path().join("mocks.json"));
    write(&template);
    fs::write(&mocks_file, mocks.to_string()).unwrap();
    let deploy = move || {
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let arguments = [Path::new("deploy"), &template, Path::new("--mocks"), &mocks_file];
        let status = armrepro::run(arguments.map(Path::as_os_str), &mut out, &mut err);
        (status, String::from_utf8([out, err].concat()).unwrap())
    };
    let (actual, said) =
        std::thread::Builder::new().stack_size(2 << 20).spawn(deploy).unwrap().join().unwrap();
    assert!(said.contains(words), "{said:.600}");
    assert_eq!(actual, status, "{said:.600}");
}

#[track_caller]
fn check_with(parts: Json, mocks: &Json, status: u8, words: &str) {
    check_file(|path| fs::write(path, template(parts).to_string()).unwrap(), mocks, status, words);
}

/// Checks that one of armrepro's own limits refuses the template.
#[track_caller]
fn check(parts: Json, words: &str) {
    check_with(parts, &json!({}), 2, words);
}

fn template(mut parts: Json) -> Json {
    parts["$schema"] =
        "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#".into();
    parts["contentVersion"] = "1.0.0.0".into();
    parts.as_object_mut().unwrap().entry("resources").or_insert(json!([]));
    parts
}

fn variable(expression: String) -> Json {
    json!({"variables": {"v": format!("[{expression}]")}})
}

/// `v0` is `first`, and each of `count` more is `next` with `LAST` standing for the one before.
fn chain(count: usize, first: Json, next: &Json) -> Json {
    let later = (1..=count).map(|index| {
        let value = next.to_string().replace("LAST", &format!("variables('v{}')", index - 1));
        (format!("v{index}"), serde_json::from_str(&value).unwrap())
    });
    json!({"variables": later.rev().chain([("v0".into(), first)]).collect::<Map<_, _>>()})
}

fn module(name: &str, mut properties: Json) -> Json {
    properties["mode"] = "Incremental".into();
    properties["expressionEvaluationOptions"] = json!({"scope": "inner"});
    json!({"type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name, "properties": properties})
}

fn widget(name: &str, properties: Json) -> Json {
    json!({"type": "Microsoft.Example/widgets", "apiVersion": "2024-01-01", "name": name, "properties": properties})
}

#[test]
fn open_brackets() {
    check_file(
        |path| fs::write(path, "[".repeat(200_000)).unwrap(),
        &json!({}),
        2,
        "nested more than 120 deep",
    );
}

#[test]
fn a_huge_file() {
    check_file(
        |path| File::create(path).unwrap().set_len(300_000_000).unwrap(),
        &json!({}),
        2,
        "larger than the limit",
    );
}

#[test]
fn a_request_above_four_megabytes() {
    check_with(
        json!({"metadata": {"filler": "x".repeat(5 << 20)}}),
        &json!({}),
        1,
        "RequestContentTooLarge",
    );
}

#[test]
fn a_deep_expression() {
    check(
        variable(format!("{}true(){}", "not(".repeat(15_000), ")".repeat(15_000))),
        "nested more than 500 deep (line 1, column 19 of the template)",
    );
}

#[test]
fn a_long_chain_of_deep_expressions() {
    let deep = format!("[{}LAST{}]", "not(".repeat(400), ")".repeat(400));
    check(chain(500, true.into(), &deep.into()), "nested more than 5000 deep");
}

#[test]
fn variables_that_double_a_string() {
    check_with(
        chain(60, "x".into(), &json!("[concat(LAST, LAST)]")),
        &json!({}),
        1,
        "exceeds the maximum length limit of 131072 characters",
    );
}

#[test]
fn variables_that_double_an_array() {
    check(chain(60, json!([1]), &json!("[concat(LAST, LAST)]")), "beyond a limit");
}

#[test]
fn variables_that_double_by_sharing() {
    check(chain(60, json!([1]), &json!({"a": "[LAST]", "b": "[LAST]"})), "larger than");
}

#[test]
fn variables_that_nest() {
    check(chain(500, json!([]), &json!([[["[LAST]"]]])), "nested more than 120 deep");
}

#[test]
fn nested_maps() {
    let nested = (0..4).fold("1".to_string(), |body, level| {
        format!("map(range(0, 9999), lambda('x{level}', {body}))")
    });
    check(variable(nested), "beyond a limit");
}

#[test]
fn a_wide_format() {
    check_with(variable("format('{0,2000000000}', 1)".into()), &json!({}), 1, "InvalidTemplate");
}

#[test]
fn levels_of_module_loops() {
    let levels = (0..4).fold(json!({}), |inner, _| {
        let mut each = module(
            "[uniqueString(deployment().name, string(copyIndex()))]",
            json!({"template": template(inner)}),
        );
        each["copy"] = json!({"name": "each", "count": 800});
        json!({"resources": [each]})
    });
    check(levels, "beyond a limit");
}

#[test]
fn a_template_that_links_itself() {
    let uri = "https://templates.example/self.json";
    for (name, status, words) in [
        ("again", 1, "Duplicate parent and nested deployment ID"),
        ("[uniqueString(deployment().name)]", 2, "modules are nested more than 50 deep"),
    ] {
        let parts = json!({"resources": [module(name, json!({"templateLink": {"uri": uri}}))]});
        check_with(parts.clone(), &json!({"links": {uri: template(parts)}}), status, words);
    }
}

#[test]
fn a_large_value_sent_many_times() {
    let mut parts = chain(18, json!(["some text"]), &json!(["[LAST]", "[LAST]"]));
    let mut each = widget("[string(copyIndex())]", json!({"large": "[variables('v18')]"}));
    each["copy"] = json!({"name": "each", "count": 800});
    parts["resources"] = json!([each]);
    check(parts, "units of work");
}

#[test]
fn a_provider_that_never_recovers() {
    let reply = json!({"method": "PUT", "path": "*", "status": 503, "body": {"error": {"code": "StillDown", "message": ""}}});
    check_with(
        json!({"resources": [widget("a", json!({}))]}),
        &json!({"replies": [reply]}),
        1,
        "StillDown",
    );
}

#[test]
fn an_operation_that_never_ends() {
    let reply = json!({"path": "*/widgets/a", "status": 200, "body": {"properties": {"provisioningState": "Creating"}}});
    check_with(
        json!({"resources": [widget("a", json!({}))]}),
        &json!({"replies": [reply]}),
        1,
        "allowed timeout",
    );
}
