//! Fills `corpus/` from the recordings on standard input and from `requests.txt`, so that fuzzing starts from valid inputs.

use std::{fs, io};

/// A template for the requests that need one.
const TEMPLATE: &str = r#"{"$schema":"https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#","contentVersion":"1.0.0.0","parameters":{"p":{"type":"string","defaultValue":"w"}},"resources":[{"type":"A.B/c","apiVersion":"2024-01-01","name":"[parameters('p')]"}]}"#;

fn main() -> io::Result<()> {
    for (index, requests) in include_str!("../requests.txt").split("\n\n").enumerate() {
        add("request", index, &requests.replace("TEMPLATE", TEMPLATE))?;
    }
    for (index, line) in io::stdin().lines().enumerate() {
        let scenario: serde_json::Value = serde_json::from_str(&line?)?;
        let (targets, input) = match scenario["expression"].as_str() {
            Some(text) => (&["expression"][..], text[1..text.len() - 1].to_owned()),
            None => (&["document", "engine"][..], scenario["template"].to_string()),
        };
        targets.iter().try_for_each(|target| add(target, index, &input))?;
    }
    Ok(())
}

fn add(target: &str, index: usize, input: &str) -> io::Result<()> {
    let folder = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
    fs::create_dir_all(&folder)?;
    fs::write(format!("{folder}/seed-{index}"), input)
}
