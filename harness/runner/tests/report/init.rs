//! `armrepro init`.

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::common::{Project, parameters, widget};
use crate::fake_bicep::{emits, emits_parameters};
use crate::{run, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        each_parameters_file_gets_a_case,
        what_is_required_is_made_up,
        nothing_is_written_over_or_in_vain,
    ]
}

fn written(project: &Project, name: &str) -> Json {
    serde_json::from_str(&project.read(name)).unwrap()
}

fn each_parameters_file_gets_a_case() {
    let project = Project::new();
    let using = |path: &str| {
        format!("using '{path}'\n{}", emits_parameters(&widget(), &parameters("blue")))
    };
    project
        .write("tests/unit.py", "")
        .write("infra/main.bicep", emits(&widget()))
        .write("infra/other.bicep", "")
        .write("infra/main.dev.bicepparam", using("./main.bicep"))
        .json("infra/main.dev.json", parameters("built"))
        .write("stages/prod/main.bicepparam", using("../../infra/main.bicep"))
        .json("infra/main.parameters.json", parameters("green"))
        .json("infra/parameters/dev.json", parameters("pink"))
        .write("infra/other.bicepparam", using("other.bicep"))
        .write("node_modules/x/a.bicepparam", using("../../infra/main.bicep"))
        .json("infra/other.parameters.json", parameters("green"))
        .json("infra/foreign.parameters.json", json!({"parameters": {"size": {"value": 1}}}))
        .json("infra/abbreviations.json", json!({"colour": {"value": 1}}));
    project
        .compile("init infra/main.bicep")
        .check(0, &["wrote armrepro.json", "4 tests: 4 passed"]);
    let named = ["dev", "dev-2", "main", "prod"]
        .map(|it| written(&project, &format!("tests/{it}/case.json"))["parameters"].take());
    let files = [
        "infra/main.dev.bicepparam",
        "infra/parameters/dev.json",
        "infra/main.parameters.json",
        "stages/prod/main.bicepparam",
    ];
    assert_eq!(named, files.map(|file| format!("../../{file}")));
    project.compile("lint tests").check(0, &["0 findings"]).lacks("note");

    project.write("infra/main.bicep", "// says (1,1) : Error BCP007: No.");
    project.compile("test tests/main").check(1, &["infra/main.bicep:1:1: BCP007"]);
}

fn what_is_required_is_made_up() {
    let (project, mut template) = (Project::new(), widget());
    template["parameters"]["colour"] = json!({"type": "string", "allowedValues": ["blue"]});
    template["parameters"]["time"] = json!({"type": "string", "defaultValue": "[utcNow()]"});
    template["resources"][0]["tags"] = json!({"time": "[parameters('time')]"});
    project.json("main.json", template.clone());
    project
        .run("init main.json --out plain")
        .check(0, &["made up: colour", "not assert 'idempotent'", "1 passed"]);

    project.write("azure.yaml", "").json(
        "main.parameters.json",
        json!({"parameters": {"colour": {"value": "${COLOUR}"}, "time": {"value": "${TIME}"}}}),
    );
    let ended = run(project.compiling("init main.json --out azd").env("COLOUR", "hunter2"));
    ended.check(0, &["1 passed"]).lacks("wrote armrepro.json");
    assert_eq!(written(&project, "azd/main/case.json")["env"], json!({"COLOUR": "blue"}));

    let reads = "using 'a.bicep'\nparam colour = readEnvironmentVariable('COLOUR')\n\
        var a = [int(readEnvironmentVariable('SIZE')), readEnvironmentVariable('OPTIONAL', '')]\n";
    project.write("a.bicep", emits(&template));
    project.write(
        "b.bicepparam",
        format!("{reads}{}", emits_parameters(&template, &parameters("%COLOUR%"))),
    );
    project.compile("init b.bicepparam").check(0, &["1 passed"]);
    assert_eq!(
        written(&project, "tests/b/case.json")["env"],
        json!({"COLOUR": "blue", "SIZE": "1"})
    );
}

fn nothing_is_written_over_or_in_vain() {
    let project = Project::new();
    project.write("main.bicep", "// says (1,1) : Error BCP007: No.");
    project.compile("init main.bicep").check(2, &["main.bicep:1:1: BCP007"]);
    project.compile("init absent.bicep").check(2, &["absent.bicep: cannot read"]);
    project.write("main.bicep", emits(&widget())).write("tests/main/case.json", "mine");
    project.compile("init main.bicep").check(2, &["tests/main: this exists already"]);
    project.compile("init main.bicep --out tests/main/more").check(2, &["part of a case"]);
    assert!(
        !project.path("armrepro.json").exists() && project.read("tests/main/case.json") == "mine"
    );
}
