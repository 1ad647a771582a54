//! What needs a Bicep CLI.

use serde_json::json;

use crate::inputs::{failed, fenced};
use crate::workspace::{Workspace, assert_holds, triage};

crate::tests![
    commands_take_bicep_and_bicepparam,
    a_compile_error_has_its_place,
    build_writes_and_checks,
    build_refuses_another_compiler,
    new_compiles_a_thread,
    new_takes_a_template_with_its_modules,
    new_gives_an_excerpt_its_scope_and_its_modules,
    new_declares_a_parent_and_finds_the_race_of_its_children,
    new_does_not_blame_a_template_for_the_parent_that_it_declared,
    new_takes_graph_under_each_spelling,
    new_copies_loaded_files_byte_for_byte,
    new_keeps_a_source_that_it_cannot_mend,
    new_drops_stray_lines_and_repeated_declarations,
    new_runs_what_is_left_of_a_source_and_says_so,
    new_completes_a_module_that_is_cut_short,
    new_takes_a_source_before_its_compiled_json_and_switches_its_feature_on,
    new_asks_for_a_stubs_module_only_if_that_could_hide_the_error,
    new_gives_a_lone_child_its_type_and_a_collection_its_elements,
    new_makes_a_collection_as_long_as_the_loop_that_indexes_it,
    new_gives_an_array_of_objects_the_members_that_are_read,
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
        "```bicep\n{main}```\n```\n{GREETING}```\n```\nusing './main.bicep'\nparam who = readEnvironmentVariable('PATH', 'Ada')\n```\n"
    );
    let issue = json!({"body": issue, "comments": [{"body": "```\noutput odd string = (]\n```"}]});
    let workspace = Workspace::new(&[("issue.json", &issue.to_string())]);
    let printed = workspace.run("new a --issue issue.json", 0);
    assert_holds(
        &printed,
        &[
            "declared as parameters: hub",
            "line 1 of comment 1 is left out",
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

fn new_gives_an_excerpt_its_scope_and_its_modules() {
    let main = "resource home 'Microsoft.Resources/resourceGroups@2022-09-01' = {\n  name: 'shop'\n  location: 'westeurope'\n}\n\
        module a './absent.bicep' = {\n  name: 'a'\n  scope: home\n  params: { size: 3, logs: workspace.id }\n}\n\
        module b 'br:registry.invalid/b:1' = {\n  name: 'b'\n  scope: home\n  params: { id: a.outputs.id }\n}";
    let blocks = fenced(&[main, &failed("TillJammed", "The till is stuck.")]);
    let (workspace, found) = triage(&format!("Bicep CLI version 0.4.613\n{blocks}"));
    assert_eq!(found["finding"], "incomplete");
    assert_holds(&found["supply"].to_string(), &["absent.bicep", "br:registry.invalid/b:1"]);
    assert_holds(&found["notes"].to_string(), &["now 'subscription'", "names Bicep 0.4.613"]);
    workspace.run("deploy a/template.json", 0);
}

const SUBNETS: &str = "resource parts 'Microsoft.Network/virtualNetworks/subnets@2023-11-01' = [for it in subnets: {\n  \
    parent: network\n  name: it.name\n  properties: { addressPrefix: it.addressPrefix }\n}]";

fn new_declares_a_parent_and_finds_the_race_of_its_children() {
    let (workspace, found) =
        triage(&fenced(&[SUBNETS, &failed("AnotherOperationInProgress", "Busy.")]));
    assert_eq!(found["finding"], "race", "{found}");
    assert_holds(&workspace.text("a/template.bicep"), &["virtualNetworks@2023-11-01' existing"]);
}

fn new_does_not_blame_a_template_for_the_parent_that_it_declared() {
    let error = "The Resource 'Microsoft.Network/virtualNetworks/hub' under resource group 'x' was not found.";
    let (_, found) = triage(&fenced(&["output a string = vnet.properties.resourceGuid", error]));
    assert_eq!(found["finding"], "incomplete");
    assert_holds(&found["supply"].to_string(), &["declaration of vnet"]);
}

fn new_takes_graph_under_each_spelling() {
    let body = "resource teams 'Microsoft.Graph/groups@v1.0' existing = [for it in ['a']: { uniqueName: it }]\noutput id string = teams[0].id";
    for line in [
        "provider 'microsoftGraph@1.0.0'",
        "extension microsoftGraphV1_0",
        "extension 'br:mcr.microsoft.com/bicep/extensions/microsoftgraph/v1.0:1.0.0'",
    ] {
        let (workspace, found) = triage(&fenced(&[&format!("{line}\n{body}")]));
        assert_holds(&found["notes"].to_string(), &["became `extension microsoftGraph`"]);
        assert_holds(&workspace.text("a/template.json"), &["MicrosoftGraph"]);
    }
}

fn new_copies_loaded_files_byte_for_byte() {
    let main = "output a string = loadFileAsBase64('a.png')\noutput b string = loadFileAsBase64('b.txt')\n";
    let workspace = Workspace::new(&[("main.bicep", main)]);
    let files: [(&str, &[u8]); 2] = [("a.png", b"\x89PNG\r\n\0"), ("b.txt", b"\xff\xfea\0")];
    files.iter().for_each(|(name, bytes)| std::fs::write(workspace.path(name), bytes).unwrap());
    workspace.run("new a --template main.bicep", 0);
    for (name, bytes) in files {
        assert_eq!(std::fs::read(workspace.path("a").join(name)).unwrap(), bytes);
    }
    assert_holds(&workspace.text("a/template.json"), &["//5hAA=="]);
    assert_eq!(workspace.json("a/bicepconfig.json"), json!({}));
}

fn new_keeps_a_source_that_it_cannot_mend() {
    let (workspace, found) =
        triage(&fenced(&["output odd string = (]", &failed("Odd", "It is odd.")]));
    assert_eq!(found["finding"], "incomplete");
    assert_holds(&workspace.text("a/template.bicep"), &["output odd"]);
}

fn new_drops_stray_lines_and_repeated_declarations() {
    let source =
        "var a = 'first'\nvar a = [\n  2\n]\nsize: 3\noutput o string = '${a}${environment}'";
    let (workspace, found) = triage(&fenced(&[source]));
    assert_holds(&found["notes"].to_string(), &["from line 2", "parameters: environment"]);
    assert_holds(&workspace.run("deploy a/template.json -p environment=X", 0), &["firstX"]);
}

fn new_runs_what_is_left_of_a_source_and_says_so() {
    let source = |name: &str| {
        format!(
            "resource store 'Microsoft.Storage/storageAccounts@2023-01-01' = {{\n  name: '{name}'\n  \
             location: 'westeurope'\n  kind: 'StorageV2'\n  sku: {{ name: 'Standard_LRS' }}\n  tags: {{\n    \
             kept: 'yes'\n    odd: 1 + 'a'\n  }}\n}}\noutput cut st"
        )
    };
    let (workspace, found) = triage(&fenced(&[&source("store")]));
    assert_eq!(found["finding"], "incomplete");
    assert_holds(&found["supply"].to_string(), &["line 8 of template.bicep", "line 11 of"]);
    assert_holds(&workspace.text("a/template.bicep"), &["\n    kept", "//     odd", "// output"]);

    let error = failed("AccountNameInvalid", "My-Store is not a valid storage account name.");
    let (_, found) = triage(&fenced(&[&source("My-Store"), &error]));
    assert_eq!(found["finding"], "rule");
    assert_holds(&found["caveats"].to_string(), &["line 8 of template.bicep"]);

    // A file of the user's own is theirs to mend.
    let workspace = Workspace::new(&[("main.bicep", &source("store"))]);
    assert_holds(&workspace.run("new a --template main.bicep", 2), &["main.bicep:8"]);
}

fn new_completes_a_module_that_is_cut_short() {
    let main = "module m 'part.bicep' = {\n  name: 'm'\n  params: { who: 'a', size: 3 }\n}\noutput id string = m.outputs.id";
    let blocks = fenced(&[main, "// part.bicep\nparam who string", &failed("Odd", "It is odd.")]);
    let (workspace, found) = triage(&blocks);
    assert_eq!(found["finding"], "incomplete");
    assert_holds(&found["supply"].to_string(), &["the real part.bicep"]);
    assert_holds(&workspace.text("a/part.bicep"), &["param who", "param size int", "output id"]);
    workspace.run("deploy a/template.json", 0);
}

fn new_gives_a_lone_child_its_type_and_a_collection_its_elements() {
    let child = "resource jobs 'fileServices' = {\n  name: 'default'\n  properties: { shareDeleteRetentionPolicy: {} }\n}";
    let lock = "resource keep 'Microsoft.Authorization/locks@2020-05-01' = {\n  name: 'keep'\n  \
        scope: vaults[1]\n  properties: { level: levels[stage] }\n}";
    let (workspace, found) = triage(&fenced(&[&format!("{child}\n{lock}")]));
    let notes = [
        "Microsoft.Storage/storageAccounts/fileServices@",
        "resources: jobsParent",
        "resources: vaults",
    ];
    assert_holds(&found["notes"].to_string(), &notes);
    assert_holds(&workspace.text("a/template.bicep"), &["param levels object"]);
}

fn new_makes_a_collection_as_long_as_the_loop_that_indexes_it() {
    let source = "var stages = ['a', 'b', 'c']\n\
        resource keep 'Microsoft.Authorization/locks@2020-05-01' = [for (stage, i) in stages: {\n  \
        name: stage\n  scope: vaults[i]\n  properties: { level: 'ReadOnly' }\n}]";
    assert_eq!(triage(&fenced(&[source])).1["finding"], "none");
}

fn new_gives_an_array_of_objects_the_members_that_are_read() {
    let source = "param tills object[]\noutput names array = [for till in tills: till.name]";
    let (workspace, _) = triage(&fenced(&[source]));
    assert_holds(&workspace.text("a/parameters.json"), &["\"name\": \"example-name\""]);
}

fn new_takes_a_source_before_its_compiled_json_and_switches_its_feature_on() {
    let source = "param who resource 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31'\nvar id = who.id";
    let compiled =
        r#"{"$schema": "deploymentTemplate.json#", "metadata": {"_generator": {"name": "bi"#;
    let (workspace, found) = triage(&fenced(&[source, compiled]));
    assert_holds(&found["notes"].to_string(), &["resourceTypedParamsAndOutputs is switched on"]);
    assert_holds(&workspace.text("a/template.json"), &["resourceType"]);
}

fn new_asks_for_a_stubs_module_only_if_that_could_hide_the_error() {
    let main = "module m 'absent.bicep' = {\n  name: 'outer'\n  scope: managementGroup('shops')\n}";
    for (name, finding) in [("outer", "unexplained"), ("inner", "incomplete")] {
        let error = format!(
            "InvalidTemplate - Deployment template validation failed: 'The template resource '{name}' at line '1' is odd.'"
        );
        assert_eq!(triage(&fenced(&[main, &error])).1["finding"], finding);
    }
}
