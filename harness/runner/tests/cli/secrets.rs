//! No command prints or writes a secret, wherever it comes from and whatever the template makes of it.

use serde_json::{Value as Json, json};

use crate::common::{Project, WIDGET, template, widget};

const SECRET: &str = "Zq9Hidden";
const KEYS: &str = "listKeys(resourceId('A.B/things', 'k'), '2024-01-01')";

/// A template that writes the widget in the colour `expression`, and has the secure parameter `p`.
fn colouring(expression: &str) -> Json {
    let mut template = widget();
    template["parameters"] = json!({"p": {"type": "securestring", "defaultValue": ""}});
    template["resources"][0]["properties"]["colour"] = format!("[{expression}]").into();
    template["outputs"] = json!({});
    template
}

fn listing(answer: Json) -> Json {
    json!({"resources": {"A.B/things/k": {}}, "actions": {"*/k/listKeys": answer}})
}

/// Runs a failing case through every command. `text` must show with `--show-secrets`, and never else.
#[track_caller]
fn check_hidden(text: &str, template: Json, entry: Json, mocks: Json) {
    let project = Project::new();
    let expected = json!({"correct": {"status": "Succeeded", "resources": {WIDGET: {"properties": {"colour": "other"}}}}});
    project
        .case("a", expected)
        .json("cases/a/template.json", template)
        .json("cases/a/mocks.json", mocks);
    project.json("cases/a/parameters.json", json!({"parameters": {"p": entry}}));
    let files =
        "cases/a/template.json --parameters cases/a/parameters.json --mocks cases/a/mocks.json";
    let bare =
        ["deploy", "validate", "what-if"].map(|command| format!("{command} {files} --output json"));
    let in_clear =
        bare.iter().map(|command| project.run(&format!("{command} --show-secrets")).stdout);
    assert!(in_clear.collect::<String>().contains(text), "the test must show {text} on request");

    let others = ["test --report report", "explain cases/a", "reduce cases/a --out small", "bless"];
    for command in bare.iter().map(String::as_str).chain(others) {
        project.run(command).lacks(text);
    }
    let folders = ["report", "small"].map(|folder| std::fs::read_dir(project.path(folder)));
    let written = folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path());
    for path in written.chain([project.path("cases/a/snapshot.json")]) {
        assert!(!std::fs::read_to_string(&path).unwrap().contains(text), "{text} is in {path:?}");
    }
}

#[test]
fn a_value_that_lacks_its_wrapper_is_still_secret() {
    check_hidden(SECRET, colouring("parameters('p')"), json!(SECRET), json!({}));
}

#[test]
fn a_part_of_a_secret_is_secret() {
    let connection = listing(json!({"c": format!("Endpoint=x;Key={SECRET}")}));
    check_hidden(
        SECRET,
        colouring(&format!("split({KEYS}.c, 'Key=')[1]")),
        json!({"value": ""}),
        connection,
    );
    let document = json!({"value": json!({"password": SECRET}).to_string()});
    check_hidden(SECRET, colouring("json(parameters('p')).password"), document, json!({}));
    let padded = json!({"value": format!("abcd{SECRET}")});
    check_hidden(SECRET, colouring("skip(concat('x', parameters('p')), 5)"), padded, json!({}));
}

#[test]
fn an_encoding_of_a_secret_is_secret() {
    for (expression, encoded) in [
        ("base64(concat('me:', parameters('p')))", "bWU6WnE5IEhpZGRlbg=="),
        ("uriComponent(parameters('p'))", "Zq9%20Hidden"),
        ("toUpper(replace(parameters('p'), ' ', '-'))", "ZQ9-HIDDEN"),
    ] {
        check_hidden(encoded, colouring(expression), json!({"value": "Zq9 Hidden"}), json!({}));
    }
}

#[test]
fn a_secret_that_is_rebuilt_letter_by_letter_is_secret() {
    let letters =
        "map(range(0, 6), lambda('i', substring(parameters('p'), lambdaVariables('i'), 1)))";
    let append = "lambda('a', 'b', concat(lambdaVariables('a'), lambdaVariables('b')))";
    for expression in [
        format!("join({letters}, '')"),
        format!("reduce({letters}, '', {append})"),
        "format('{0}{1}', take(parameters('p'), 3), substring(parameters('p'), 3, 3))".into(),
    ] {
        check_hidden(&SECRET[..6], colouring(&expression), json!({"value": SECRET}), json!({}));
    }
}

#[test]
fn what_stands_beside_a_secret_and_its_hash_are_shown() {
    let colour = "concat(split(concat('plain;', parameters('p')), ';')[0], '-', uniqueString(parameters('p')))";
    let project = Project::new();
    let ended = project
        .json("t.json", colouring(colour))
        .run(&format!("deploy t.json -p p={SECRET} --output json"));
    ended.check(0, &["\"colour\": \"plain-"]).lacks("***");
}

#[test]
fn the_argument_of_a_module_that_never_starts_is_secret() {
    let login = json!({"type": "object", "properties": {"password": {"type": "securestring"}}});
    for (schema, entry) in [
        (json!({"type": "securestring"}), json!({"value": SECRET})),
        (
            json!({"type": "securestring"}),
            json!("[if(true(), createObject('value', variables('v').pw), null())]"),
        ),
        (json!({"type": "securestring"}), json!({"value": "[concat('Zq9', 'Hidden')]"})),
        (login, json!({"value": {"password": "[variables('v').pw]"}})),
    ] {
        let inner = template(
            json!({"languageVersion": "2.0", "resources": {}, "parameters": {"secret": schema, "late": {"type": "object"}}}),
        );
        let mut outer = colouring("concat('Zq9', 'Hidden')");
        outer["variables"] = json!({"v": {"pw": SECRET}});
        outer["resources"].as_array_mut().unwrap().push(json!({
            "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "m",
            "properties": {
                "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"}, "template": inner,
                "parameters": {"secret": entry, "late": {"value": "[reference('w')]"}},
            },
        }));
        let refusal =
            json!({"error": {"code": "Bad", "message": format!("No such colour: {SECRET}.")}});
        let mocks =
            json!({"replies": [{"method": "PUT", "path": "*/w", "status": 400, "body": refusal}]});
        check_hidden(SECRET, outer, json!({"value": ""}), mocks);
    }
}

#[test]
fn what_if_hides_the_old_value_of_a_secret() {
    let mut mocks = listing(json!({"key": "a newer one"}));
    let settings = json!([{"name": "plain", "value": "before"}, {"name": "key", "value": SECRET}]);
    mocks["resources"][WIDGET] = json!({"properties": {"settings": settings}});
    for secret in [format!("[{KEYS}.key]"), "[parameters('p')]".into()] {
        let mut template = colouring("'red'");
        template["resources"][0]["properties"] = json!({"settings": [{"name": "key", "value": secret}, {"name": "plain", "value": "after"}]});
        let project = Project::new();
        project.json("t.json", template).json("m.json", mocks.clone());
        for profile in ["current", "2024-07"] {
            let command = format!("what-if t.json --mocks m.json -p p=another --profile {profile}");
            project.run(&command).check(0, &["\"before\""]).lacks(SECRET);
            project.run(&format!("{command} --show-secrets")).check(0, &[SECRET]);
        }
    }
}

#[test]
fn a_snapshot_from_before_a_value_counted_as_secret_still_holds() {
    let project = Project::new();
    project
        .case("a", json!({"correct": {"status": "Succeeded"}}))
        .json("cases/a/template.json", colouring("base64(parameters('p'))"));
    project
        .json("cases/a/parameters.json", json!({"p": {"value": SECRET}}))
        .run("bless")
        .check(0, &[]);
    let snapshot = project.read("cases/a/snapshot.json");
    project.write("cases/a/snapshot.json", snapshot.replace("***", "WnE5SGlkZGVu"));
    assert_eq!(project.verdicts(""), ["a::current passed"]);
    project.write("cases/a/snapshot.json", snapshot.replace("***", "something else"));
    assert_eq!(project.verdicts(""), ["a::current changed"]);
}
