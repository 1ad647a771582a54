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
        let closed =
            closed(&text, regex!(r"(?s:'''.*?''')|'(?:\\.|[^'\\\n])*'|//.*|(?s:/\*.*?\*/)"));
        text = syntax::tokens(&closed).map_or(text, |_| closed);
    }
    text
}

/// The template that JSON is, or is a part of: its `resources`, or one of them.
pub(super) fn json(text: &str) -> Option<Json> {
    let text = without_dots(text);
    let text = text.trim().trim_end_matches(',');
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
    declare(&mut template);
    Some(template)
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
        let kind = access.map_or("string", |mark| if mark == "." { "object" } else { "array" });
        if section == "variables" {
            template["variables"][&name] = format!("[parameters('{name}')]").into();
        }
        if given["parameters"][&name].is_null() {
            template["parameters"][&name] = json!({"type": kind});
        }
    }
}

/// Whether dots stand for something that was left out.
pub(super) fn has_dots(text: &str) -> bool {
    without_dots(text) != text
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
