//! `armrepro test --bicep`, with a compiler that emits what a test tells it to.

use std::env;

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::common::{Ended, Project, coloured, known, refusing, succeeds, template, widget};
use crate::fake_bicep::PART;
use crate::real_bicep::real_bicep;
use crate::{FILES, check_order, columns, run, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    let mut trials = trials![
        a_new_compiler_changes_verdicts,
        the_generators_metadata_is_no_change,
        a_refused_source_is_skipped_and_a_crash_is_not,
        a_diff_of_templates_shows_no_secret,
        a_lane_is_compared_with_the_one_it_replaced,
    ];
    let real = trials![the_real_compiler_is_judged].into_iter();
    trials.extend(real.map(|trial| trial.with_ignored_flag(real_bicep().is_none())));
    trials
}

fn in_lane(project: &Project, version: &str, line: &str) -> Ended {
    run(project.compiling(line).arg("--bicep").arg(env::current_exe().unwrap()).env(PART, version))
}

fn widget_in(colour: &str) -> Json {
    let mut template = widget();
    template["parameters"]["colour"]["defaultValue"] = colour.into();
    template
}

fn a_new_compiler_changes_verdicts() {
    let project = Project::new();
    let rejected = template(json!({"outputs": {"o": {"type": "int", "value": "[nothing()]"}}}));
    project
        .case("changed", known(&["open"], "open"))
        .json("cases/changed/template.bicep", rejected)
        .case("json-only", succeeds())
        .case("regressed", coloured("red"))
        .json("cases/regressed/template.bicep", widget_in("blue"))
        .json("cases/regressed/variant/expected.json", coloured("red"))
        .case("stale", known(&["open"], "open"))
        .json("cases/stale/template.bicep", template(json!({})));
    for case in ["changed", "stale"] {
        project.json(&format!("cases/{case}/mocks.json"), refusing(&[("open", None, None)]));
    }
    let committed = project.read("cases/regressed/template.json");
    let diff = ["--- cases/regressed/template.json", r#"+      "defaultValue": "blue""#, "--bicep"];
    in_lane(&project, "9.1.0", "test --profile current --report out").check(1, &diff);

    let report = stored(&project, "out");
    assert_eq!(report["lanes"], json!([{"name": "bicep-9.1.0", "bicep": "9.1.0"}]));
    let verdicts = ["changed", "passed", "regressed", "regressed", "stale"];
    assert_eq!(columns(&report["results"], &["verdict"]), verdicts);
    for file in FILES {
        check_order(&project.read(&format!("out/{file}")), &["bicep-9.1.0", "defaultValue"]);
    }
    assert_eq!(project.read("cases/regressed/template.json"), committed);
    project.run("test").check(0, &[]);
}

fn the_generators_metadata_is_no_change() {
    let made_by = |version: &str| {
        let metadata = json!({"_generator": {"name": "bicep", "version": version}});
        let module = json!({
            "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "m",
            "properties": {"mode": "Incremental", "template": template(json!({"metadata": metadata}))},
        });
        template(json!({"metadata": metadata, "resources": [module]}))
    };
    let project = Project::new();
    project
        .case("a", succeeds())
        .json("cases/a/template.json", made_by("1.0.0"))
        .json("cases/a/template.bicep", made_by("9.1.0"))
        .case("b", succeeds())
        .json("cases/b/template.bicep", widget_in("blue"));
    project.run("bless cases/a").check(0, &[]);
    let printed = in_lane(&project, "9.1.0", "test --output json").check(0, &[]).json();
    assert_eq!(printed["results"][0]["diff"], Json::Null);
    check_order(printed["results"][1]["diff"].as_str().unwrap(), &["red", "blue"]);
}

fn a_refused_source_is_skipped_and_a_crash_is_not() {
    let project = Project::new();
    project.case("a", succeeds()).write(
        "cases/a/template.bicep",
        "// says (1,11) : Error BCP407: Built-in extensions are retired.",
    );
    let diagnostics = ["skipped", "template.bicep:1:11: BCP407: Built-in extensions are retired."];
    in_lane(&project, "9.1.0", "test").check(0, &diagnostics);
    project.write("cases/a/template.bicep", "crash");
    in_lane(&project, "9.1.0", "test").check(1, &["broken", "Unhandled exception"]);
    project.run("test --bicep no-such-bicep").check(2, &["no such program"]);
}

fn a_diff_of_templates_shows_no_secret() {
    let (project, mut old, mut new) = (Project::new(), widget_in("hunter2"), widget_in("hunter3"));
    old["parameters"]["colour"]["type"] = "securestring".into();
    new["parameters"]["colour"]["type"] = "secureString".into();
    new["resources"][0]["name"] = "[nothing()]".into();
    let inner = json!({"parameters": {"key": {"type": "securestring"}}});
    new["variables"]["embedded"] = widget_in("hunter4");
    new["variables"]["embedded"]["parameters"]["colour"]["type"] = "securestring".into();
    new["resources"].as_array_mut().unwrap().push(json!({
        "type": "Microsoft.Resources/deployments",
        "properties": {"parameters": {"key": {"value": "hunter5"}}, "template": inner},
    }));
    project.case("a", succeeds()).json("cases/a/template.json", old);
    project.json("cases/a/template.bicep", new);
    in_lane(&project, "9.1.0", "test").check(1, &[r#""defaultValue": "***""#]).lacks("hunter");
}

fn a_lane_is_compared_with_the_one_it_replaced() {
    let project = Project::new();
    project.case("a", coloured("red")).run("test --report committed");
    for name in ["", " --lane latest"] {
        project.json("cases/a/template.bicep", widget());
        in_lane(&project, "9.1.0", &format!("test --report lane{name}")).check(0, &[]);
        project.run("report committed lane --out night").check(0, &["2 tests"]);

        project.json("cases/a/template.bicep", widget_in("blue"));
        in_lane(&project, "9.2.0", &format!("test --report lane{name}")).check(1, &[]);
        let ended = project.run("report committed lane --baseline night --out today");
        ended.check(1, &["1 change since the baseline: 1 now failing"]);
        check_order(&ended.stderr, &["9.2.0", "is compared with", "9.1.0"]);
    }
}

fn the_real_compiler_is_judged() {
    let project = Project::new();
    project
        .case("a", coloured("red"))
        .write("cases/a/template.bicep", "output colour string = 'blue'")
        .case("b", succeeds())
        .write("cases/b/template.bicep", "output colour string = nothing");
    let ended = run(project
        .command(&["test", "--bicep"])
        .arg(real_bicep().unwrap())
        .env("ARMREPRO_CACHE", "off"));
    ended.check(1, &["regressed: a::current", r#""value": "blue""#, "BCP057"]).lacks("_generator");
}
