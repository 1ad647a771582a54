//! Makes a whole file of an excerpt: takes out its dots, and closes what it leaves open.

use std::collections::BTreeSet;

use armrepro_engine::Document;
use regex_lite::Captures;
use serde_json::{Value as Json, json};

use crate::bicep::syntax;
use crate::regex::regex;

/// Bicep without the dots and the `<blanks>` that stand for what the reporter left out.
pub(super) fn bicep(source: &str) -> String {
    let mut text = without_dots(source);
    let blank = regex!(
        r"(?m)^([ \t]*(?:\w+:|(?:var|param) [\w ]+=)) *(?:\.{3,}|…|<[^<>'\n]+>|\*{3,})[ \t]*$"
    );
    text = blank.replace_all(&text, "$1 'example'").into_owned();
    if syntax::tokens(&text).is_none() {
        let skipped = regex!(r"(?s:'''.*?''')|'(?:\\.|[^'\\\n])*'|//.*|(?s:/\*.*?\*/)");
        let closed = closed(without_broken_line(&text, '\''), skipped);
        text = syntax::tokens(&closed).map_or(text, |_| closed);
    }
    text
}

/// The template that JSON is, or is a part of: its `resources`, or one of them.
pub(super) fn json(text: &str) -> Option<Json> {
    let text = without_dots(text);
    let text = without_broken_line(&text, '"').trim().trim_end_matches(',');
    let text = if text.starts_with('"') { format!("{{{text}") } else { format!("[{text}") };
    let text = closed(&text, regex!(r#""(?:\\.|[^"\\])*"|//.*"#));
    let text = regex!(r",(\s*\n\s*[}\]])").replace_all(&text, "$1");
    let is_resource =
        |it: &Json| ["type", "apiVersion", "name"].iter().all(|key| it[key].is_string());
    let mut template = match Document::parse("", text).ok()?.to_json() {
        Json::Array(items) if !items.is_empty() && items.iter().all(is_resource) => {
            json!({"resources": items})
        }
        Json::Array(items) => items.into_iter().next()?,
        template => template,
    };
    template.get("resources").or(template.get("outputs"))?;
    if template.get("$schema").is_some() {
        return Some(template);
    }
    template["$schema"] =
        "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#".into();
    let members = template.as_object_mut()?;
    members.entry("contentVersion").or_insert("1.0.0.0".into());
    members.entry("resources").or_insert(json!([]));
    drop_absent_dependencies(&mut template);
    declare(&mut template);
    Some(template)
}

/// Takes out the dependencies on types that the excerpt does not have. A lone resource has none.
fn drop_absent_dependencies(template: &mut Json) {
    let Some(resources) = template["resources"].as_array_mut() else { return };
    let types =
        Vec::from_iter(resources.iter().filter_map(|it| Some(it["type"].as_str()?.to_lowercase())));
    let is_present = |entry: &Json| {
        let named = entry.as_str().and_then(|it| regex!(r"\w+\.\w+/\w+").find(it));
        types.len() > 1
            && named.is_none_or(|it| {
                types.iter().any(|own| own.starts_with(&it.as_str().to_lowercase()))
            })
    };
    for entries in resources.iter_mut().filter_map(|it| it.get_mut("dependsOn")?.as_array_mut()) {
        entries.retain(is_present);
    }
}

/// Declares the parameters and the variables that an excerpt uses. A variable takes a parameter's value.
fn declare(template: &mut Json) {
    let text = template.to_string();
    let uses = regex!(r"\b(parameters|variables)\('(\w+)'\)([.\[])?").captures_iter(&text);
    let uses: BTreeSet<_> = uses
        .map(|it| (it[1].to_string(), it[2].to_string(), it.get(3).map(|it| it.as_str())))
        .collect();
    let given = template.clone();
    for (section, name, access) in uses {
        let is_open = |section: &str| given[section].is_null() || given[section].is_object();
        if armrepro_arm::name::member(&given[&section], &name).is_some()
            || !is_open(&section)
            || !is_open("parameters")
        {
            continue;
        }
        let kind = match access {
            Some(".") => "object",
            Some(_) => "array",
            None if regex!(r"(?i)tags$").is_match(&name) => "object",
            None if text.contains(&format!("length({section}('{name}'))")) => "array",
            None if text.contains(&format!("\"condition\":\"[{section}('{name}')]")) => "bool",
            None => "string",
        };
        if section == "variables" {
            template["variables"][&name] = format!("[parameters('{name}')]").into();
        }
        if given["parameters"][&name].is_null() {
            template["parameters"][&name] = json!({"type": kind});
        }
    }
}

/// Whether JSON has dots for something that was left out, or stops in the middle.
pub(super) fn has_cuts(json: &str) -> bool {
    without_dots(json) != json || json.matches('{').count() > json.matches('}').count()
}

/// `text` without its last line, if that stops in the middle of a string or a member.
fn without_broken_line(text: &str, quote: char) -> &str {
    let (before, last) = text.trim_end().rsplit_once('\n').unwrap_or((text, ""));
    let ends_well = regex!(r#"(?:[\[\]{})'",]|\d|true|false|null)$|^$"#).is_match(last);
    let is_balanced = last.matches(quote).count() % 2 == 0
        && last.matches('(').count() <= last.matches(')').count();
    if ends_well && is_balanced { text } else { before }
}

fn without_dots(text: &str) -> String {
    let line = regex!(
        r"(?m)^[ \t]*(?:[\[(<]?(?:\.{2,}|…)[\])>]?|<\w[\w .]*>|(?:\.{3,}|…) [\w ]+(?:\.{3,}|…)),?[ \t]*$"
    );
    let inside = regex!(r"\{\s*(?:\.{3,}|…)\s*\}|\[\s*(?:\.{3,}|…)\s*\]");
    let empty = |found: &Captures<'_>| if found[0].starts_with('{') { "{}" } else { "[]" };
    inside.replace_all(&line.replace_all(text, ""), empty).into_owned()
}

/// `text` with a closing bracket for each that is open outside the parts that `skipped` matches.
fn closed(text: &str, skipped: &regex_lite::Regex) -> String {
    let mut open = Vec::new();
    for mark in skipped.replace_all(text, "").chars() {
        match mark {
            '{' => open.push('}'),
            '[' => open.push(']'),
            '(' => open.push(')'),
            '}' | ']' | ')' => drop(open.pop()),
            _ => {}
        }
    }
    let closers: String = open.iter().rev().map(|mark| format!("\n{mark}")).collect();
    // Bicep wants the bracket of a loop on the line of its body's.
    format!("{}{}\n", text.trim_end(), closers.replace("}\n]", "}]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bicep_loses_its_dots_and_is_closed() {
        assert_eq!(
            bicep("var a = {\n  ...\n  ...b\n  c: <my key>\n  d: { ... }\n  e: {\n    f: '{'\n"),
            "var a = {\n\n  ...b\n  c: 'example'\n  d: {}\n  e: {\n    f: '{'\n}\n}\n"
        );
    }

    #[test]
    fn a_line_that_is_cut_off_is_dropped() {
        for rest in ["c: 'ab", "c", "c: f('a',"] {
            assert_eq!(bicep(&format!("var a = {{\n  b: 1\n  {rest}")), "var a = {\n  b: 1\n}\n");
        }
        let cut = r#"{"type": "A.B/c", "apiVersion": "1", "name": "n", "dependsOn": ["x"], "tags": "[parameters('myTags')]",
            "kind": "[con"#;
        let template = json(cut).unwrap();
        assert_eq!(template["resources"][0]["dependsOn"], json!([]));
        assert_eq!(template["parameters"], json!({"myTags": {"type": "object"}}));
    }

    #[test]
    fn one_resource_becomes_a_template() {
        let resource =
            "{\"type\": \"A.B/c\", \"apiVersion\": \"1\", \"name\": \"[variables('n')]\",\n...\n},";
        let template = json(resource).unwrap();
        assert_eq!(template["resources"][0]["type"], "A.B/c");
        assert_eq!(template["variables"], json!({"n": "[parameters('n')]"}));
        assert_eq!(template["parameters"], json!({"n": {"type": "string"}}));
        assert_eq!(json("{\"apiVersion\": \"1\"}"), None);
    }
}
