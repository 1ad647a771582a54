//! Templates and suites of any size.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};

/// `count` resources, written out one by one. In a chain, each reads the one before.
pub(crate) fn resources(count: usize, is_chain: bool) -> Json {
    template((0..count).map(|index| {
        let before =
            (is_chain && index > 0).then(|| format!("[reference('r{}').label]", index - 1));
        json!({
            "type": "Microsoft.Example/widgets",
            "apiVersion": "2024-01-01",
            "name": format!("[format('widget-{index}-{{0}}', uniqueString(resourceGroup().id))]"),
            "location": "[resourceGroup().location]",
            "properties": {"label": format!("widget {index}"), "before": before},
        })
    }))
}

/// `count` modules of two resources each.
pub(crate) fn modules(count: usize) -> Json {
    template((0..count).map(|index| {
        let mut inner = resources(2, true);
        inner["resources"]["r0"]["name"] = format!("first-{index}").into();
        inner["resources"]["r1"]["name"] = format!("second-{index}").into();
        json!({
            "type": "Microsoft.Resources/deployments",
            "apiVersion": "2022-09-01",
            "name": format!("module-{index}"),
            "properties": {"mode": "Incremental", "template": inner},
        })
    }))
}

/// Writes a suite of `count` small cases, and gives its folder.
pub(crate) fn suite(parent: &Path, count: usize) -> PathBuf {
    let (suite, template) = (parent.join(format!("suite-{count}")), resources(3, true));
    for index in 0..count {
        let case = suite.join(format!("case-{index}"));
        fs::create_dir_all(&case).expect("a folder");
        write(&case, "case.json", &json!({"title": format!("Case {index}")}));
        write(&case, "template.json", &template);
        write(&case, "expected.json", &json!({"correct": {"status": "Succeeded"}}));
    }
    suite
}

pub(crate) fn write(folder: &Path, name: &str, content: &Json) -> PathBuf {
    let path = folder.join(name);
    fs::write(&path, format!("{content}\n")).expect("a file");
    path
}

fn template(resources: impl Iterator<Item = Json>) -> Json {
    let resources: Map<String, Json> =
        resources.enumerate().map(|(index, resource)| (format!("r{index}"), resource)).collect();
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "languageVersion": "2.0",
        "contentVersion": "1.0.0.0",
        "resources": resources,
    })
}
