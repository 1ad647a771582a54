//! The manual's examples are valid, and its lists are whole.

use super::*;

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn examples(page: &str) -> Vec<Json> {
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("json"));
    blocks.map(|block| serde_json::from_str(block).unwrap()).collect()
}

#[test]
fn the_pages_have_valid_examples_and_name_everything() {
    let pages = ["mocks", "stand-ins", "graph", "rules"].map(page).concat();
    examples(&pages).into_iter().for_each(|example| drop(parse(example)));
    let schema = schemars::schema_for!(Mocks).to_value();
    let sections = keys(&schema["properties"]).into_iter().filter(|key| *key != "version");
    let defects = builtin_defects();
    let defects = defects.iter().map(|defect| defect.name.as_str());
    for name in sections.chain(defects).chain(builtin_names()) {
        assert!(pages.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn the_worked_example_adds_a_defect() {
    let mocks = examples(&page("mocks")).into_iter().find(|it| it["defects"].is_object()).unwrap();
    let check = |mut azure: Azure| {
        azure.preflight("Microsoft.Cdn/profiles", json!({"logScrubbing": "[reference('a')]"}))
    };
    assert_eq!(check(Azure::new(mocks.clone())).fired, ["cdn-preflight-rejects-expressions"]);
    assert_eq!(check(Azure::ideal(mocks)).status, 200);
}

#[test]
fn the_page_on_rules_names_every_key_of_a_rule() {
    let (schema, page) = (schemars::schema_for!(Mocks).to_value(), page("rules"));
    let keys = keys(&schema["$defs"]["Rule"]["properties"]);
    assert!(keys.contains(&"immutable"));
    keys.iter().for_each(|key| assert!(page.contains(&format!("`{key}`")), "{key}"));
}
