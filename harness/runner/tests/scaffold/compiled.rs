//! What needs a Bicep CLI.

use crate::workspace::{Workspace, assert_holds};

crate::tests![
    commands_take_bicep_and_bicepparam,
    a_compile_error_has_its_place,
    build_writes_and_checks,
    build_refuses_another_compiler,
    new_compiles_a_thread,
    new_takes_a_template_with_its_modules,
];

const GREETING: &str = "param who string\noutput greeting string = 'hello ${who}'\n";

fn commands_take_bicep_and_bicepparam() {
    let workspace = Workspace::new(&[
        ("a.bicep", GREETING),
        ("a.bicepparam", "using 'a.bicep'\nparam who = 'Ada'\n"),
    ]);
    assert_holds(&workspace.run("deploy a.bicepparam", 0), &["hello Ada"]);
    assert_holds(&workspace.run("validate a.bicep --parameters a.bicepparam", 0), &["Valid"]);
    workspace.run("what-if a.bicep -p who=Bob", 0);
}

fn a_compile_error_has_its_place() {
    let source = "output a string = nothing\nmodule m 'br:registry.invalid/m:1' = { name: 'm' }\n";
    let printed = Workspace::new(&[("a.bicep", source)]).run("deploy a.bicep", 2);
    assert_holds(&printed, &["a.bicep:1:19: BCP057", "--restore"]);
}

fn build_writes_and_checks() {
    let workspace = Workspace::new(&[("cases/a/template.bicep", GREETING)]);
    assert_holds(&workspace.run("build", 0), &["1 written"]);
    assert_holds(&workspace.run("build --check", 0), &["0 stale, 1 up to date"]);
    workspace.write("cases/a/template.bicep", &GREETING.replace("hello", "goodbye"));
    assert_holds(&workspace.run("build --check", 1), &["1 stale", "goodbye"]);
    assert_holds(&workspace.text("cases/a/template.json"), &["hello"]);
    workspace.run("build cases/a", 0);
    assert_holds(&workspace.text("cases/a/template.json"), &["goodbye"]);
}

fn build_refuses_another_compiler() {
    let old = r#"{"metadata": {"_generator": {"name": "bicep", "version": "0.4.1008.15138"}}}"#;
    let workspace = Workspace::new(&[("a/template.bicep", GREETING), ("a/template.json", old)]);
    assert_holds(&workspace.run("build a", 2), &["Bicep 0.4.1008 made this", "--force"]);
    assert_eq!(workspace.text("a/template.json"), old);
    workspace.run("build a --force", 0);
    assert_holds(&workspace.text("a/template.json"), &["hello"]);
}

fn new_compiles_a_thread() {
    let main = "param who string\nmodule m '../lib/greet.bicep' = {\n  name: 'm'\n  scope: resourceGroup(hub)\n  params: { who: who }\n}\n";
    let issue = format!(
        "```bicep\n{main}```\n```\n{GREETING}```\n```\nusing './main.bicep'\nparam who = readEnvironmentVariable('PATH', 'Ada')\n```\n\
         Or:\n```\noutput broken string = ...\n```"
    );
    let workspace = Workspace::new(&[("issue.md", &issue)]);
    let printed = workspace.run("new a --issue issue.md", 0);
    assert_holds(
        &printed,
        &[
            "declared as parameters: hub",
            "line 18 of the issue is left out",
            "passed      a::current",
        ],
    );
    assert_eq!(workspace.text("a/greet.bicep"), GREETING);
    assert_eq!(workspace.json("a/parameters.json")["parameters"]["who"]["value"], "Ada");
    workspace.run("build a --check", 0);
}

fn new_takes_a_template_with_its_modules() {
    let main = "module m '../lib/template.bicep' = {\n  name: 'm'\n  params: { who: loadTextContent('who.txt') }\n}\n";
    let workspace = Workspace::new(&[
        ("app/main.bicep", main),
        ("app/who.txt", "Ada"),
        ("lib/template.bicep", GREETING),
    ]);
    assert_holds(&workspace.run("new a --template app/main.bicep", 0), &["passed      a::current"]);
    assert_eq!(workspace.text("a/2-template.bicep"), GREETING);
    workspace.run("build a --check", 0);
}
