//! The secrets that a template's own text may hold. An excerpt shows text that no run has read.

use std::borrow::Cow;
use std::collections::BTreeSet;

use armrepro_engine::Term;
use serde_json::{Value as Json, json};

use crate::case::Scenario;
use crate::files::{declared_type, member};
use crate::mask::Mask;
use crate::outline::{self, argument, at};
use crate::scaffold::regex;

/// The secrets in a scenario's files, with the defaults of secure parameters and what modules are given for them.
pub(crate) fn secrets(scenario: &Scenario) -> BTreeSet<String> {
    let mut secrets = scenario.declared_secrets();
    for step in &scenario.steps {
        let mut root = json!({"template": outline::read(&step.template.document)});
        for pointer in outline::templates(&root, "/template") {
            let template = at(&root, &pointer);
            let declared = template["parameters"].as_object().into_iter().flatten();
            for (name, declaration) in
                declared.filter(|(_, it)| declared_type(template, it).starts_with("secure"))
            {
                let given = argument(&root, &pointer, name).flatten();
                literals(&mut json!([declaration["defaultValue"], given]), &mut secrets);
            }
        }
        embedded_defaults(&mut root, &mut secrets);
    }
    secrets
}

/// Finds secure defaults wherever they stand, as in a template that is the value of a variable.
fn embedded_defaults(json: &mut Json, found: &mut BTreeSet<String>) {
    let kind = member(json, "type").and_then(Json::as_str).unwrap_or_default();
    if kind.to_ascii_lowercase().starts_with("secure") {
        literals(&mut json!(member(json, "defaultValue")), found);
    }
    outline::items(json).into_iter().for_each(|item| embedded_defaults(item, found));
}

fn literals(json: &mut Json, found: &mut BTreeSet<String>) {
    match json {
        Json::String(text) if !Term::is_expression(text) => found.extend([std::mem::take(text)]),
        _ => outline::items(json).into_iter().for_each(|item| literals(item, found)),
    }
}

/// The strings of the templates, as they are typed, in which an escape such as `\u00e9` hides a secret from `mask`.
pub(super) fn spellings(scenario: &Scenario, mask: &Mask) -> Vec<String> {
    let lines = scenario.steps.iter().flat_map(|step| step.template.document.text().lines());
    let escaped = |text: &&str| text.contains("\\u") || text.contains("\\/");
    let strings =
        lines.filter(escaped).flat_map(|line| regex!(r#""(?:[^"\\]|\\.)*""#).find_iter(line));
    let hides = |typed: &&str| {
        serde_json::from_str::<String>(typed)
            .is_ok_and(|text| matches!(mask.text(&text), Cow::Owned(_)))
    };
    let typed = strings.map(|found| found.as_str()).filter(escaped).filter(hides);
    typed.map(|typed| typed[1..typed.len() - 1].into()).collect()
}
