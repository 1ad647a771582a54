//! Files as people save them.

use serde_json::json;

use crate::common::{Project, coloured, parameters, template, widget};

#[test]
fn every_file_may_be_saved_as_windows_saves_it() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let project = Project::new();
    for (name, content) in [
        ("case.json", json!({"$schema": "case.schema.json", "title": "Blé"})),
        ("template.json", widget()),
        ("parameters.json", parameters("doré")),
        ("mocks.json", json!({"resources": {}})),
        ("expected.json", coloured("doré")),
    ] {
        let text =
            format!("// Note\n/* Note */ {content:#}").replace("\n}", ",\n}").replace('\n', "\r\n");
        project
            .write(&format!("cases/a é/{name}"), format!("\u{feff}{text}"))
            .write(&format!("cases/big-endian/{name}"), utf16(&text, u16::to_be_bytes))
            .write(&format!("cases/little-endian/{name}"), utf16(&text, u16::to_le_bytes));
    }
    project.run("test").check(0, &["a é::current", "3 passed"]);
}

#[test]
fn an_expression_may_run_over_several_lines() {
    let outputs = json!({"Outputs": {"o": {"Type": "string", "Value": "[concat('a',\r\n  'b')]"}}});
    let project = Project::new();
    project.write("t.json", template(outputs).to_string().replace("\\r\\n", "\r\n"));
    project.run("deploy t.json").check(0, &[r#"o: "ab""#]);
}

#[test]
fn parameters_come_with_or_without_their_wrapper() {
    let project = Project::new();
    project.json("t.json", widget());
    for file in [
        json!({"$schema": "deploymentParameters.json#", "parameters": {"colour": {"value": "blue"}}}),
        json!({"Parameters": {"COLOUR": {"Value": "blue"}}}),
        json!({"colour": {"value": "blue"}}),
    ] {
        project.json("p.json", file).run("deploy t.json --parameters p.json").check(0, &["blue"]);
    }
    project.json("p.json", json!({"colour": "blue"}));
    project
        .run("deploy t.json --parameters p.json")
        .check(2, &[r#"p.json:2:13: give the parameter as "colour": {"value""#]);

    let declared = json!({"parameters": {"parameters": {"type": "int"}}});
    project.json("t.json", template(declared)).json("p.json", json!({"parameters": {"value": 1}}));
    project.run("deploy t.json --parameters p.json").check(0, &["Succeeded"]);
}

#[test]
fn a_mix_up_is_named() {
    let project = Project::new();
    project.json("t.json", widget()).json("p.json", parameters("blue"));
    project
        .run("deploy p.json")
        .check(2, &["p.json:1:1: this is a parameters file, not a template"]);
    project
        .run("deploy t.json --parameters t.json")
        .check(2, &["this is a template, not a parameters file"]);
    project.write("b.json", "// A name\n@secure()\nparam name string\n");
    project.run("deploy b.json").check(2, &["b.json:2:1: this is Bicep, not JSON"]);
    project.write("f.json", "```json\n{}\n```\n");
    project.run("deploy f.json").check(2, &["f.json:1:1: this is a Markdown code block"]);
}

#[test]
fn what_is_not_text_or_is_too_large_is_refused() {
    let project = Project::new();
    project
        .write("t.json", b"{\n\"a\": \"bl\xe9\"}")
        .run("deploy t.json")
        .check(2, &["t.json:2:9: this is not UTF-8"]);
    project.write("t.json", b"{\0}\0").run("deploy t.json").check(2, &["save the file as UTF-8"]);
    project.write("t.json", "").run("deploy t.json").check(2, &["found the end of the file"]);
    project
        .write("t.json", "[".repeat(200_000))
        .run("deploy t.json")
        .check(2, &["nested more than"]);
    std::fs::File::create(project.path("t.json")).unwrap().set_len(300 << 20).unwrap();
    project.run("deploy t.json").check(2, &["larger than the limit of 16 MiB"]);
}
