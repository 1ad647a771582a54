//! A template with its inputs, run in process through the command line.

use std::io::{BufRead, BufReader};
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::{Value as Json, json};

/// The scenarios of a file of recordings.
pub(crate) fn read(path: &Path) -> Vec<Json> {
    let lines = BufReader::new(GzDecoder::new(std::fs::File::open(path).unwrap())).lines();
    lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

/// A template with these resources and outputs.
pub(crate) fn template(resources: Json, outputs: Json) -> Json {
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": resources,
        "outputs": outputs,
    })
}

/// Runs a scenario against plain providers, and gives the result or else what stopped the command.
pub(crate) fn run(scenario: &Json, profile: &str) -> Result<Json, String> {
    let template = match scenario.get("expression") {
        Some(text) => template(json!([]), json!({"o": {"type": "object", "value": {"v": text}}})),
        None => scenario["template"].clone(),
    };
    let parameters = json!({"parameters": scenario.get("parameters").unwrap_or(&json!({}))});
    let mut mocks = scenario["mocks"].clone();
    mocks["use"] = json!([]);

    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, content: Json| {
        let path = folder.path().join(name);
        std::fs::write(&path, content.to_string()).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let command = scenario["operation"].as_str().unwrap_or("deploy").replace("whatIf", "what-if");
    let mut args = vec![command, save("template.json", template)];
    args.extend(["--parameters".into(), save("parameters.json", parameters)]);
    args.extend(["--mocks".into(), save("mocks.json", mocks)]);
    args.extend(["--profile", profile, "--output", "json", "--show-secrets"].map(String::from));
    // A scenario with no scope was recorded in the default group, whatever its `$schema`.
    args.push(
        scenario["scope"]
            .as_str()
            .map_or("--resource-group=rg".into(), |id| format!("--scope={id}")),
    );
    args.extend(scenario["mode"].as_str().map(|mode| format!("--mode={mode}")));
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    armrepro::run(args, &mut stdout, &mut stderr);
    serde_json::from_slice(&stdout).map_err(|_| String::from_utf8_lossy(&stderr).into_owned())
}
