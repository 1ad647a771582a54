//! What follows `az deployment group create` works after `armrepro deploy`.

use serde_json::{Value as Json, json};

use crate::common::{Project, parameters, template, widget};

fn project() -> Project {
    let project = Project::new();
    project.json("t.json", widget()).write("colour.txt", "from a file\r\n");
    project.json("blue.json", parameters("blue")).json("green.json", parameters("green"));
    project
}

#[test]
fn the_later_word_counts() {
    let project = project();
    for (words, colour) in [
        ("-f t.json -p blue.json green.json", "green"),
        ("--template-file t.json --parameters @green.json --parameters @blue.json", "blue"),
        ("-f t.json -p colour=pink --parameters blue.json", "blue"),
        ("-f t.json --parameters blue.json colour=pink", "pink"),
        ("t.json -p colour=pink -p blue.json", "blue"),
        (r#"-f t.json -p blue.json {"colour":{"value":"a=b"}}"#, "a=b"),
        ("-f t.json -p {'parameters':{'colour':{'value':'\"it\\'s\"'}}}", "\"it's\""),
        ("-f t.json -p colour=@colour.txt", "from a file"),
        ("-f t.json -p colour=@nobody {}", "@nobody"),
        // With the template as an argument, it may come last, and one assignment goes over one file.
        ("-p colour=pink t.json", "pink"),
        ("--parameters blue.json t.json", "blue"),
        ("t.json -p colour=pink --parameters blue.json", "pink"),
    ] {
        let result = project.run(&format!("deploy {words} -o json")).json();
        assert_eq!(result["outputs"]["colour"]["value"], colour, "{words}");
    }
}

#[test]
fn values_are_typed_as_az_types_them() {
    let declared = json!({"i": {"type": "int"}, "b": {"type": "bool"}, "a": {"type": "array"}});
    let value = "[createArray(parameters('i'), parameters('b'), parameters('a'))]";
    let outputs = json!({"all": {"type": "array", "value": value}});
    let project = Project::new();
    project.json("t.json", template(json!({"parameters": declared, "outputs": outputs})));
    let line = "deploy -f t.json -o json -p i=007 b=yes a=['True',True,None]";
    let result = project.run(line).check(0, &[]).json();
    assert_eq!(result["outputs"]["all"]["value"], json!([7, false, ["True", true, null]]));
    assert_eq!(result["warnings"][0]["code"], "not-a-boolean");
    project.run(&format!("{line} --deny-warnings")).check(1, &["Succeeded"]);
}

#[test]
fn the_scope_follows_the_template_unless_it_is_given() {
    let project = Project::new();
    let outputs = json!({"d": {"type": "object", "value": "[deployment()]"}});
    let group = json!({"g": {"type": "string", "value": "[resourceGroup().id]"}});
    let schema = "https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#";
    project.json("sub.json", template(json!({"$schema": schema, "outputs": outputs})));
    project.json("t.json", template(json!({"outputs": group})));
    let output = |line: &str, name: &str| -> Json {
        project.run(line).check(0, &[]).json()["outputs"][name]["value"].take()
    };
    let deployment = output("deploy -f sub.json -n first -l eastus -o json", "d");
    assert_eq!((&deployment["name"], &deployment["location"]), (&json!("first"), &json!("eastus")));
    let id = "aaaaaaaa-1111-1111-1111-111111111111";
    assert_eq!(
        output(&format!("deploy -f t.json -g shop --subscription {id} -o json"), "g"),
        format!("/subscriptions/{id}/resourceGroups/shop")
    );
}

#[test]
fn other_options_work_or_are_refused_by_name() {
    let project = project();
    let quiet = project.run("deploy -f t.json -o none --no-prompt --only-show-errors --no-wait");
    assert_eq!(quiet.check(0, &[]).stdout, "");
    project.run("deploy -f t.json --what-if").check(0, &["1 to create"]);
    project.run("deploy -f t.json --query a.b").check(2, &["not emulated: --query"]);
    project.run("deploy -g shop").check(2, &["no template is given"]);
    project.run("deploy -f t.json -p @none.json").check(2, &["none.json: cannot read"]);
    project.run("deploy -f t.json -p colour=a hunter2").check(2, &["quotes"]).lacks("hunter2");
    project.run("deploy -f t.json -p {hunter2}").check(2, &["not valid JSON"]).lacks("hunter2");
}

#[test]
fn what_if_shows_extension_resources_and_unknown_ids_whole() {
    let lock = |name: &str| json!({"type": "Example.Things/notes", "apiVersion": "2024-01-01", "name": name, "scope": "Example.Things/widgets/w"});
    let read = "[reference(resourceId('Example.Things/widgets', 'w'), '2024-01-01').serial]";
    let inner = template(json!({
        "parameters": {"p": {"type": "string"}},
        "resources": [lock("[guid(parameters('p'), '/providers/A.B/c/d')]"), lock("known")],
    }));
    let mut outer = widget();
    outer["resources"].as_array_mut().unwrap().push(json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "m",
        "properties": {
            "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"},
            "parameters": {"p": {"value": read}}, "template": inner,
        },
    }));
    let ended = Project::new().json("t.json", outer).run("what-if t.json");
    ended.check(0, &["  + Example.Things/widgets/w/providers/Example.Things/notes/known", "  x ["]);
    assert_eq!(ended.stdout.matches("Scope: /subscriptions").count(), 1, "{}", ended.stdout);
}
