//! Cases and commands that name their Bicep sources and azd's parameters files.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::common::{Project, coloured, parameters, succeeds, template, widget};
use crate::fake_bicep::{emits, emits_parameters};
use crate::{run, suites, trials};

pub(crate) fn all() -> Vec<Trial> {
    trials![
        variants_and_steps_take_the_nearest_files,
        a_case_sees_only_its_own_variables,
        a_case_reads_only_its_project,
        a_source_that_does_not_compile_fails_at_its_line,
        a_failure_points_into_the_source,
        every_command_takes_such_a_case,
        no_message_or_excerpt_shows_a_secret,
        json_that_its_source_has_outrun_is_warned_of,
        assignments_and_external_inputs_reach_a_bicepparam,
        azd_variables_are_filled_in,
    ]
}

const WIDGET: &str = "param colour string = 'red'
resource w 'Example.Things/widgets@2024-01-01' = {
  name: 'w'
  properties: {
    colour: colour
  }
}
output colour string = colour
";

/// A project whose `infra/main.bicep` has the lines of [`WIDGET`], and compiles to `compiled`.
fn project(compiled: &Json) -> Project {
    let project = Project::new();
    project
        .write("armrepro.json", "{}")
        .write("infra/main.bicep", format!("{WIDGET}{}", emits(compiled)));
    case(&project, "a", json!({}), succeeds());
    project
}

/// A case that names `infra/main.bicep`, unless `settings` say otherwise.
fn case(project: &Project, name: &str, settings: Json, expected: Json) {
    let mut all = json!({"version": 2, "title": "A", "template": "../../infra/main.bicep"});
    all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    project
        .json(&format!("cases/{name}/case.json"), all)
        .json(&format!("cases/{name}/expected.json"), expected);
}

fn bicepparam(colour: &str, statements: &str) -> String {
    format!(
        "using 'main.bicep'\n{statements}\n{}",
        emits_parameters(&widget(), &parameters(colour))
    )
}

fn failing(expression: &str) -> Json {
    let mut template = widget();
    template["resources"][0]["properties"]["colour"] = expression.into();
    template
}

fn variants_and_steps_take_the_nearest_files() {
    let project = project(&widget());
    project
        .write("infra/blue.bicepparam", bicepparam("blue", ""))
        .json("infra/green.json", parameters("green"));
    let (blue, green) = ("../../infra/blue.bicepparam", "../../infra/green.json");
    case(&project, "a", json!({"parameters": blue}), coloured("blue"));
    case(&project, "alone", json!({"template": null, "parameters": blue}), coloured("blue"));
    case(
        &project,
        "steps",
        json!({"parameters": green, "steps": [{}, {"template": blue}]}),
        coloured("blue"),
    );
    case(
        &project,
        "inherits",
        json!({"template": blue, "steps": [{"template": "../../infra/main.bicep"}]}),
        coloured("blue"),
    );
    case(&project, "own", json!({"template": "template.bicep"}), coloured("red"));
    case(&project, "skipped", json!({"template": "broken.bicep", "skip": "later"}), succeeds());
    project
        .write("cases/own/template.bicep", emits(&widget()))
        .write("cases/skipped/broken.bicep", "crash")
        .json("cases/a/same/expected.json", coloured("blue"))
        .json("cases/a/file/parameters.json", parameters("pink"))
        .json("cases/a/file/expected.json", coloured("pink"))
        .json("cases/a/named/case.json", json!({"parameters": format!("../{green}")}))
        .json("cases/a/named/expected.json", coloured("green"))
        .json("cases/a/none/case.json", json!({"parameters": null}))
        .json("cases/a/none/expected.json", coloured("red"))
        .json("cases/a/template/template.json", widget())
        .json("cases/a/template/expected.json", coloured("red"));
    project.compile("test").check(0, &["11 tests: 10 passed, 1 skipped"]);
    assert_eq!(project.starts(), 3);
}

fn a_case_sees_only_its_own_variables() {
    let project = project(&widget());
    let settings = |env: Json| json!({"parameters": "../../infra/a.bicepparam", "env": env});
    case(&project, "a", settings(json!({})), coloured("unset"));
    case(&project, "b", settings(json!({"COLOUR": "blue"})), coloured("blue"));
    project
        .json("cases/b/step/case.json", json!({"steps": [{}, {"env": {"COLOUR": "green"}}]}))
        .json("cases/b/step/expected.json", coloured("green"))
        .json("cases/b/taken-back/case.json", json!({"env": {"COLOUR": null}}))
        .json("cases/b/taken-back/expected.json", coloured("unset"));
    for name in ["'COLOUR'", "toUpper('colour')"] {
        let read = format!("param colour = readEnvironmentVariable({name})");
        project.write("infra/a.bicepparam", bicepparam("%COLOUR%", &read));
        // Where a name is computed, all other variables are hidden, so the fake compiler's own must be given.
        if name.starts_with("toUpper") {
            case(
                &project,
                "a",
                settings(json!({crate::fake_bicep::PART: "9.1.0"})),
                coloured("unset"),
            );
            run(project.compiling("test cases/a").env("COLOUR", "pink")).check(0, &["1 passed"]);
        } else {
            run(project.compiling("test").env("COLOUR", "pink")).check(0, &["4 passed"]);
        }
    }
    case(&project, "a", settings(json!({"DOTNET_STARTUP_HOOKS": "x"})), succeeds());
    project
        .compile("test cases/a")
        .check(1, &["DOTNET_STARTUP_HOOKS would change how the compiler itself runs"]);
    case(&project, "a", settings(json!({"A=B": "x"})), succeeds());
    project.compile("test cases/a").check(1, &["cases/a/case.json:7:12: a variable needs a name"]);
}

fn a_case_reads_only_its_project() {
    let project = Project::new();
    let source = emits(&widget()) + "var a = loadTextContent('../../private.txt')";
    project.write("private.txt", "").write("repository/infra/main.bicep", source);
    let settings = json!({"title": "A", "template": "../../infra/main.bicep"});
    project
        .json("repository/tests/a/case.json", settings)
        .json("repository/tests/a/expected.json", succeeds());
    project
        .compile("test repository/tests")
        .check(1, &["case.json:3:15:", "outside the suite", "armrepro.json"]);
    project.write("repository/armrepro.json", "{}");
    project
        .compile("test repository/tests")
        .check(1, &["infra/main.bicep:2:9: this leads outside"]);
    project.compile("test .").check(1, &["this leads outside"]);
    assert_eq!(project.starts(), 0);
    fs::rename(project.path("repository/armrepro.json"), project.path("armrepro.json")).unwrap();
    project.compile("test repository/tests").check(0, &["1 passed"]);
}

fn a_source_that_does_not_compile_fails_at_its_line() {
    let project = project(&widget());
    project
        .write("infra/main.bicep", format!("{WIDGET}// says (5,13) : Error BCP057: No such name."));
    let ended = run(project
        .compiling("test")
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", project.path("")));
    ended.check(
        1,
        &["infra/main.bicep:5:13: BCP057: No such name.", "::error file=infra/main.bicep,line=5,"],
    );
    let compiler = std::env::current_exe().unwrap();
    run(project.compiling("test --bicep").arg(compiler)).check(1, &["1 broken", "BCP057"]);

    let warns =
        format!("{WIDGET}// says (3,3) : Warning BCP037: Not allowed.\n{}", emits(&widget()));
    project.write("infra/main.bicep", warns);
    for line in ["deploy infra/main.bicep", "test", "explain cases/a"] {
        project.compile(line).check(0, &["infra/main.bicep:3: ", "BCP037", "Not allowed."]);
    }
}

fn a_failure_points_into_the_source() {
    let place = |project: &Project| {
        let result =
            project.compile("test --output json").check(1, &[]).json()["results"][0].take();
        format!("{}:{}", result["file"].as_str().unwrap().replace('\\', "/"), result["line"])
    };
    let failed = project(&failing("[createArray()[0]]"));
    assert_eq!(place(&failed), "infra/main.bicep:5");
    failed.compile("test").check(1, &["the error is in resource 'w', at infra/main.bicep:5:5"]);
    failed.compile("deploy infra/main.bicep").check(1, &["infra/main.bicep:5:5: resource 'w'"]);
    failed
        .compile("explain cases/a")
        .check(1, &["5 |   colour: colour\n", "|   ^^^^^^^^^^^^^^ InvalidTemplate"]);

    let unsupported = project(&failing(LIMIT));
    assert_eq!(place(&unsupported), "infra/main.bicep:5");
    unsupported
        .compile("deploy infra/main.bicep")
        .check(2, &["infra/main.bicep:5:5: "])
        .lacks("of the template");

    let asserted = project(&widget());
    let red = json!({"properties": {"colour": "red"}});
    let assertions = [
        (json!({"outputs": {"colour": "blue"}}), 8),
        (json!({"resources": {"*/widgets/*": {"$none": red}}}), 5),
        (
            json!({"resources": {"*/widgets/*": {"$every": {"name": "w", "properties": {"size": 1}}}}}),
            4,
        ),
        (json!({"resources": {"*/widgets/*": {"$count": 0}}}), 2),
    ];
    for (mut correct, line) in assertions {
        correct["status"] = "Succeeded".into();
        case(&asserted, "a", json!({}), json!({"correct": correct}));
        assert_eq!(place(&asserted), format!("infra/main.bicep:{line}"));
    }
}

/// An expression that meets a limit of armrepro.
const LIMIT: &str =
    "[reduce(range(0, 5000), createArray(), lambda('a', 'b', createArray(lambdaVariables('a'))))]";

fn every_command_takes_such_a_case() {
    let project = project(&widget());
    project.json("cases/a/values.json", parameters("blue"));
    case(&project, "a", json!({"parameters": "values.json"}), coloured("blue"));
    project.compile("lint").check(0, &["0 findings"]);
    project.compile("bless").check(0, &["1 snapshot written"]);
    let suite = |words: &[&str]| {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args(words).current_dir(project.path("")).env(suites::PART, "cases");
        run(command.env("ARMREPRO_BICEP", "no-such-bicep"))
    };
    suite(&["--list"]).check(0, &["a::current"]);
    assert!(suite(&[]).stdout.contains("no such program"));

    project.write("infra/main.bicep", emits(&failing("[createArray()[0]]")));
    project.compile("reduce cases/a --out cases/a/small").check(0, &["template.json"]);
    project.write("infra/main.bicep", "crash");
    project.compile("explain cases/a/small").lacks("did not work").lacks("broken");
}

fn no_message_or_excerpt_shows_a_secret() {
    let mut compiled = failing("[createArray()[0]]");
    compiled["parameters"] =
        json!({"colour": {"type": "securestring", "defaultValue": "it's-h\u{fc}nter2"}});
    let project = project(&compiled);
    let source = WIDGET.replace("param colour string = 'red'", "@secure()\nparam colour string");
    let source = source.replace("  name: 'w'", "  name: 'w', kind: 'it\\'s-h\\u{fc}nter2'");
    project.write("infra/main.bicep", format!("{source}{}", emits(&compiled)));
    project.compile("explain cases/a").check(1, &["kind: '***'"]).lacks("nter2");
    project.compile("explain cases/a --show-secrets").check(1, &["nter2"]);

    let values = "using 'main.bicep'\nvar a = 'hunter3'\nparam colour = '${a}${readEnvironmentVariable('KEY')}'\n";
    project.write(
        "infra/a.bicepparam",
        format!("{values}// says (3,1) : Error BCP333: \"'hunter3%KEY%'\" is short."),
    );
    let ended = run(project.compiling("deploy infra/a.bicepparam").env("KEY", "hunter4"));
    ended.check(2, &["a.bicepparam:3:1: BCP333"]).lacks("hunter");
}

fn json_that_its_source_has_outrun_is_warned_of() {
    let (project, mut compiled) = (Project::new(), widget());
    compiled["metadata"] = json!({"_generator": {"name": "bicep", "version": "8.0.0.1"}});
    project.case("a", succeeds()).json("cases/a/template.json", compiled.clone());
    project.write("cases/a/template.bicep", format!("{WIDGET}{}", emits(&compiled)));
    project.run("test").check(0, &[]).lacks("Warnings");

    let json = File::options().append(true).open(project.path("cases/a/template.json")).unwrap();
    json.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    project.run("test").check(0, &["newer-source", "was changed after"]);
    project.compile("build --force").check(0, &["1 up to date"]);
    project.run("test").check(0, &[]).lacks("Warnings");

    project.write(
        "cases/a/template.bicep",
        format!("{WIDGET}garbage\n// says (9,1) : Error BCP007: No."),
    );
    project.run("test").check(0, &["cases/a/template.bicep:9: ", "stale-json", "armrepro build"]);
    let ended = run(project.compiling("test --bicep").arg(std::env::current_exe().unwrap()));
    ended.check(1, &["1 broken", "cases/a/template.bicep:9:1: BCP007"]);
}

fn assignments_and_external_inputs_reach_a_bicepparam() {
    let mut compiled = widget();
    compiled["parameters"]["size"] = json!({"type": "int", "defaultValue": 1, "maxValue": 5});
    let project = project(&compiled);
    let source = emits_parameters(&compiled, &parameters("%BICEP_PARAMETERS_OVERRIDES%"));
    project.write("infra/a.bicepparam", format!("using 'main.bicep'\n{source}"));
    project.compile("deploy infra/a.bicepparam -p SIZE=2").check(0, &["{'size':2}"]);
    case(&project, "a", json!({"parameters": "../../infra/a.bicepparam"}), coloured("unset"));
    run(project.compiling("test").env("BICEP_PARAMETERS_OVERRIDES", "{}")).check(0, &[]);

    let values = json!({
        "parameters": {"colour": {"expression": "[externalInputs('a')]"}},
        "externalInputDefinitions": {"a": {"kind": "sys.envVar", "config": "COLOUR"}},
    });
    project.write("infra/a.bicepparam", emits_parameters(&compiled, &values));
    run(project.compiling("deploy infra/a.bicepparam").env("COLOUR", "blue")).check(0, &["blue"]);
    project.compile("deploy infra/a.bicepparam").check(2, &["needs the variable COLOUR"]);
}

fn azd_variables_are_filled_in() {
    let given = [
        ("name", "string", "rg-${STAGE}-$${x}", json!("rg-a\"b-${x}")),
        ("kept", "string", "${UNSET}", json!("default")),
        ("nested", "string", "${UNSET=${OTHER:-${STAGE^^}}}", json!("A\"B")),
        ("on", "bool", "${UNSET=true}", json!(true)),
        ("size", "int", "${UNSET=3}", json!(3)),
        ("list", "array", "${UNSET=[1]}", json!([1])),
        ("who", "string", "${AZURE_PRINCIPAL_ID}", json!("33333333-*")),
    ];
    let (mut compiled, mut values, mut outputs) =
        (template(json!({})), json!({"undeclared": {"value": 1}}), json!({}));
    for (name, kind, value, expected) in given {
        compiled["parameters"][name] = json!({"type": kind});
        compiled["outputs"][name] =
            json!({"type": kind, "value": format!("[parameters('{name}')]")});
        (values[name], outputs[name]) = (json!({"value": value}), expected);
    }
    compiled["parameters"]["kept"]["defaultValue"] = "default".into();
    let project = project(&compiled);
    project.json("infra/main.parameters.json", json!({"parameters": values}));
    let deploy = || {
        let mut command =
            project.compiling("deploy infra/main.bicep --parameters infra/main.parameters.json");
        run(command.env("STAGE", "dev"))
    };
    deploy().check(1, &["infra/main.parameters.json:6: ", "azd-variable", "stays text"]);
    project.write("azure.yaml", "name: shop");
    deploy().check(0, &["rg-dev-"]).lacks("Warnings");

    let settings =
        json!({"parameters": "../../infra/main.parameters.json", "env": {"STAGE": "a\"b"}});
    case(&project, "a", settings, json!({"correct": {"status": "Succeeded", "outputs": outputs}}));
    run(project.compiling("test").env("UNSET", "set")).check(0, &[]);
    project
        .json("infra/main.parameters.json", json!({"parameters": {"name": {"value": "${A/b/c}"}}}));
    deploy().check(2, &["main.parameters.json:3:13: parameter 'name'"]);

    // A case that names nothing means what it always has.
    project
        .case("old", coloured("${STAGE}"))
        .json("cases/old/parameters.json", parameters("${STAGE}"));
    project.run("test cases/old").check(0, &[]).lacks("Warnings");
}
