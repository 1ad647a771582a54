//! `reduce`.

use serde_json::{Value as Json, json};

use crate::common::{Project, coloured, known, refusing, succeeds, template, widget};
use crate::explain::{environment, module, refused_case};

/// `resources` among others that have nothing to do with the failure.
fn crowded(resources: Vec<Json>) -> Json {
    let bystander = |number: usize| {
        json!({
            "type": "Example.Things/widgets", "apiVersion": "2024-01-01",
            "name": format!("[format('{{0}}-{number}', variables('bystander'))]"),
        })
    };
    template(json!({
        "metadata": {"about": "bystander"},
        "parameters": {"logs": {"type": "string", "defaultValue": "law"}},
        "variables": {"bystander": "[toUpper(parameters('logs'))]"},
        "resources": (0..5).map(bystander).chain(resources).chain((5..9).map(bystander)).collect::<Json>(),
        "outputs": {"bystander": {"type": "string", "value": "[variables('bystander')]"}},
    }))
}

fn nested(levels: usize) -> Json {
    (0..levels).fold(environment(), |inner, level| {
        crowded(vec![module(&format!("m{level}"), inner, "[parameters('logs')]")])
    })
}

fn files(project: &Project, folder: &str) -> Vec<(String, String)> {
    let names = project
        .path(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<_> =
        names.map(|name| (name.clone(), project.read(&format!("{folder}/{name}")))).collect();
    files.sort();
    files
}

#[test]
fn lifts_a_bug_out_of_its_modules_the_same_way_each_time() {
    let project = Project::new();
    refused_case(&project, nested(3));
    let before = files(&project, "cases/apps");
    let ended = project.run("reduce cases/apps --out small");
    ended.check(0, &["wrote small", "reproduced"]);
    assert!(
        ended.stderr.contains(" runs  modules") && !ended.stdout.contains(" runs"),
        "{ended:?}"
    );

    let text = project.read("small/template.json");
    assert!(
        text.lines().count() <= 20 && text.contains(r#""logAnalyticsConfiguration": "[if("#),
        "{text}"
    );
    for gone in ["bystander", "Microsoft.Resources/deployments", "parameters", "destination"] {
        assert!(!text.contains(gone), "{gone} is in {text}");
    }
    assert!(!project.read("small/mocks.json").contains("widgets"));
    assert_eq!(project.verdicts("small"), ["small::current reproduced", "small::ideal passed"]);

    project.run("reduce cases/apps --out again").check(0, &[]);
    assert_eq!(files(&project, "small"), files(&project, "again"));
    assert_eq!(files(&project, "cases/apps"), before);
}

#[test]
fn a_module_that_fails_only_when_it_starts_stays_a_module() {
    let project = Project::new();
    let late = "[reference(resourceId('Example.Things/widgets', 'w'), '2024-01-01').logs]";
    refused_case(&project, crowded(vec![module("late", nested(2), late)]));
    project.json("cases/apps/expected.json", succeeds());
    let resources = json!({"Example.Things/widgets/w": {"properties": {"logs": "law"}}});
    project.json("cases/apps/mocks.json", json!({"resources": resources}));
    project.run("reduce cases/apps --out small").check(0, &[]);
    let text = project.read("small/template.json");
    assert_eq!(text.matches("\"Microsoft.Resources/deployments\"").count(), 1, "{text}");
    project
        .run("explain small")
        .check(0, &["reproduced", "ended as Failed", "ManagedEnvironmentInvalidSchema"]);
}

#[test]
fn a_module_that_only_gives_a_runtime_value_becomes_one_resource() {
    let project = Project::new();
    let mut source = crowded(Vec::new());
    source["outputs"]["logs"] = json!({"type": "string", "value": "[parameters('logs')]"});
    let read =
        "[reference(resourceId('Microsoft.Resources/deployments', 'source')).outputs.logs.value]";
    let mut late = module("late", nested(2), "law");
    late["properties"]["template"]["parameters"]["delay"] = json!({"type": "array"});
    late["properties"]["parameters"]["delay"] = json!({"value": [{"wrapped": read}]});
    late["dependsOn"] = json!(["source"]);
    refused_case(&project, crowded(vec![module("source", source, "law"), late]));
    project.run("reduce cases/apps --out small").check(0, &[]);
    let text = project.read("small/template.json");
    assert!(!text.contains("wrapped"), "{text}");
    assert!(text.lines().count() <= 40 && text.contains("userAssignedIdentities"), "{text}");
    assert_eq!(project.verdicts("small"), ["small::current reproduced", "small::ideal passed"]);
}

#[test]
fn mocks_that_the_report_lacked_are_added() {
    let project = Project::new();
    refused_case(&project, nested(1));
    project.json("cases/apps/mocks.json", json!({}));
    project.run("reduce cases/apps --out small").check(0, &[]);
    project.run("explain small --profile ideal").check(0, &["passed", "ended as Succeeded"]);
}

#[test]
fn keeps_the_very_mistake_and_simplifies_around_it() {
    let project = Project::new();
    let mut content = crowded(Vec::new());
    content["variables"]["settings"] = json!({"a": {"present": 1}, "b": 2});
    content["outputs"]["o"] = json!({"type": "string", "value": "[concat(toLower('X'), string(variables('settings').a.absent))]"});
    project.case("w", succeeds()).json("cases/w/template.json", content);
    project.run("reduce cases/w --out small").check(0, &[]);
    let text = project.read("small/template.json");
    assert!(
        text.contains(".absent]") && !text.contains("concat") && !text.contains("variables"),
        "{text}"
    );
    assert_eq!(project.verdicts("small"), ["small::current reproduced"]);
}

#[test]
fn what_the_failure_hides_stays_well_formed() {
    let project = Project::new();
    let read = "[reference(resourceId('Example.Things/widgets', 'absent'), '2024-01-01').logs]";
    project
        .case("w", succeeds())
        .json("cases/w/template.json", crowded(vec![module("m", crowded(Vec::new()), read)]));
    project.run("reduce cases/w --out small").check(0, &["reproduced"]);
    project.json(
        "small/mocks.json",
        json!({"resources": {"Example.Things/widgets/absent": {"properties": {"logs": "a"}}}}),
    );
    project.run("deploy small/template.json --mocks small/mocks.json").check(0, &["Succeeded"]);
}

#[test]
fn an_error_that_is_correct_stays_correct_and_a_what_if_stays_one() {
    let project = Project::new();
    let mut content = crowded(Vec::new());
    content["variables"]["v"] = json!("[div(1, 0)]");
    project
        .case("w", json!({"correct": {"status": "Rejected"}}))
        .json("cases/w/template.json", content);
    project.json("cases/w/case.json", json!({"title": "T", "operation": "whatIf"}));
    project.run("reduce cases/w --out small").check(0, &[]);
    assert!(project.read("small/case.json").contains("whatIf"));
    assert_eq!(project.verdicts("small"), ["small::current passed"]);
}

#[test]
fn a_variant_takes_along_what_it_inherits_and_uses() {
    let project = Project::new();
    project
        .case("w", succeeds())
        .json("cases/w/variant/expected.json", known(&["refusal"], "refusal"));
    project.json("cases/w/variant/mocks.json", json!({"use": ["../../provider.json"]}));
    project.json(
        "cases/provider.json",
        refusing(&[("refusal", None, Some("2020-02-02")), ("other", None, Some("2001-01-01"))]),
    );
    project.run("reduce cases/w/variant --out small").check(0, &[]);
    assert!(!project.read("small/mocks.json").contains("other"));
    project
        .run("explain small")
        .check(0, &["reproduced: small::2020-02-01", "https://example.com/refusal"]);
}

#[test]
fn a_wrong_result_keeps_the_steps_that_it_needs() {
    let project = Project::new();
    let group = template(json!({
        "languageVersion": "2.1-experimental",
        "imports": {"graph": {"provider": "MicrosoftGraph", "version": "1.0.0"}},
        "parameters": {"members": {"type": "array"}},
        "resources": {"team": {"import": "graph", "type": "Microsoft.Graph/groups@v1.0", "properties": {
            "uniqueName": "team", "displayName": "Team", "mailNickname": "team", "mailEnabled": false,
            "securityEnabled": true, "description": "bystander", "members": "[parameters('members')]",
        }}},
    }));
    let [ann, bob] = [1, 2].map(|number| format!("aaaaaaaa-0000-4000-8000-00000000000{number}"));
    let members = |ids: &[&String]| json!({"groups/team": {"members": ids}});
    let expected = json!({
        "correct": {"status": "Succeeded", "graph": members(&[&ann])},
        "known": [{"defects": ["graph-links-append-only"], "status": "Succeeded", "graph": members(&[&ann, &bob])}],
    });
    let steps = json!([{"parameters": "one.json"}, {"parameters": "two.json", "wait": 5}, {"parameters": "one.json"}]);
    project.case("g", expected).json("cases/g/template.json", group);
    project.json("cases/g/case.json", json!({"title": "T", "steps": steps}));
    project.json("cases/g/one.json", json!({"members": {"value": [ann]}}));
    project.json("cases/g/two.json", json!({"members": {"value": [ann, bob]}}));
    project.json("cases/g/mocks.json", json!({"graph": {"users": [{"id": ann}, {"id": bob}]}}));
    project.run("reduce cases/g --out small").check(0, &[]);

    let settings: Json = serde_json::from_str(&project.read("small/case.json")).unwrap();
    assert_eq!(settings["steps"].as_array().unwrap().len(), 2);
    assert!(
        files(&project, "small")
            .iter()
            .all(|(_, text)| !text.contains("bystander") && !text.contains("wait"))
    );
    assert_eq!(project.verdicts("small"), ["small::current reproduced", "small::ideal passed"]);
}

#[test]
fn a_secret_is_written_only_on_request() {
    let project = Project::new();
    let declared = |rules: Json| template(json!({"parameters": {"p": rules}}));
    project
        .case("w", succeeds())
        .json("cases/w/parameters.json", json!({"p": {"value": "hunter2"}}));
    project
        .json("cases/w/template.json", declared(json!({"type": "securestring", "maxLength": 3})));
    project.run("reduce cases/w --out small").check(0, &["reproduced"]).lacks("hunter2");
    assert!(files(&project, "small").iter().all(|(_, text)| !text.contains("hunter2")));

    let mut content = declared(json!({"type": "securestring"}));
    content["resources"] = widget()["resources"].clone();
    content["resources"][0]["name"] = json!("[parameters('p')]");
    content["resources"][0]["properties"] = json!({});
    let reply = json!({"method": "PUT", "path": "*/widgets/hu*r2", "status": 400, "body": {"error": {"code": "No", "message": "No."}}});
    project
        .json("cases/w/template.json", content)
        .json("cases/w/mocks.json", json!({"replies": [reply]}));
    project.run("reduce cases/w --out needed").check(2, &["give --show-secrets"]).lacks("hunter2");
    assert!(!project.path("needed").exists());
    project.run("reduce cases/w --out needed --show-secrets").check(0, &["reproduced"]);
    assert!(project.read("needed/parameters.json").contains("hunter2"));
}

#[test]
fn writes_nothing_for_a_case_that_does_not_fail_or_over_anything() {
    let project = Project::new();
    project
        .case("fine", coloured("red"))
        .case("wrong", coloured("blue"))
        .write("taken/notes.txt", "mine");
    project
        .run("reduce cases/fine --out small")
        .check(2, &["does not fail under the profile current"]);
    assert!(!project.path("small").exists());
    for out in ["taken", "taken/notes.txt", "cases/wrong"] {
        project.run(&format!("reduce cases/wrong --out {out}")).check(2, &["exists already"]);
    }
    assert_eq!(files(&project, "taken"), [("notes.txt".into(), "mine".into())]);

    std::fs::create_dir(project.path("empty")).unwrap();
    project.run("reduce cases/wrong --out empty").check(0, &["regressed"]);
    assert!(!project.read("empty/template.json").contains("widgets"));
}

/// `length` resources, each of which reads the label of the one before.
fn chain(length: usize) -> Json {
    let link = |index: usize| {
        let before = index.checked_sub(1).map(|before| format!("[reference('w{before}').label]"));
        json!({
            "type": "Example.Things/widgets", "apiVersion": "2024-01-01", "name": format!("w{index}"),
            "properties": {"label": before.unwrap_or("text".into())},
        })
    };
    template(json!({"resources": (0..length).map(link).collect::<Json>()}))
}

/// How many runs it takes to reduce `chain` to two resources or fewer.
fn runs_to_reduce(chain: Json, expected: Json) -> usize {
    let project = Project::new();
    project.case("chain", expected).json("cases/chain/template.json", chain);
    let ended = project.run("reduce cases/chain --out small");
    ended.check(0, &["wrote small"]).lacks("limit of work");
    let small = project.read("small/template.json");
    assert!(small.matches("\"apiVersion\"").count() <= 2, "{small}");
    let last = ended.stderr.lines().find(|line| line.ends_with("at the end")).unwrap();
    last.split_whitespace().nth(2).unwrap().parse().unwrap()
}

#[test]
fn a_long_chain_of_reads_takes_no_more_runs_than_a_short_one() {
    // The second fails only with the value that came down the whole chain.
    for failure in ["[LAST.missing]", "[substring(LAST.label, 2, 3)]"] {
        let runs = |length: usize| {
            let (mut chain, last) = (chain(length), format!("reference('w{}')", length - 2));
            chain["resources"][length - 1]["properties"]["label"] =
                failure.replace("LAST", &last).into();
            runs_to_reduce(chain, succeeds())
        };
        assert!(runs(300) <= runs(30) + 10, "{failure}");
    }
}

#[test]
fn a_chain_with_no_one_cause_takes_fewer_runs_than_it_has_links() {
    let (mut wrong, mut circle, mut respelt) = (chain(300), chain(300), chain(300));
    let last = "[reference('w299').label]";
    wrong["outputs"] = json!({"label": {"type": "string", "value": last}});
    circle["resources"][0]["properties"]["label"] = last.into();
    respelt["resources"][299]["properties"]["label"] = "[reference('w298').missing]".into();
    for (index, resource) in respelt["resources"].as_array_mut().unwrap().iter_mut().enumerate() {
        resource["name"] = format!("[concat('w', {index})]").into();
    }
    let other = json!({"correct": {"status": "Succeeded", "outputs": {"label": "other"}}});
    for (chain, expected) in [(wrong, other), (circle, succeeds()), (respelt, succeeds())] {
        let runs = runs_to_reduce(chain, expected);
        assert!(runs < 300, "{runs}");
    }
}
