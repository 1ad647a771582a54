//! The expression language: what parses prints to a text that parses alike, and evaluates safely.
#![no_main]

use armrepro_arm::DefectSet;
use armrepro_engine::Document;
use armrepro_engine::reprint;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Some(printed) = reprint(source) else { return };
    assert_eq!(reprint(&printed).as_ref(), Some(&printed));
    let template = serde_json::json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [],
        "outputs": {"o": {"type": "array", "value": [format!("[{source}]")]}},
    });
    armrepro_fuzz::exercise(Document::from_json("fuzz.json", &template), &DefectSet::default());
});
