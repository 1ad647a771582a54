//! Changes one value of a JSON file's text, and leaves its comments and layout as they are.

use std::ops::Range;

use armrepro_arm::Segment;
use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use serde_json::{Value as Json, json};

/// The text of a JSON object. An edit of a value that is not there does nothing.
#[derive(Clone, Debug)]
pub(crate) struct JsonText(pub(crate) String);

impl Default for JsonText {
    fn default() -> JsonText {
        JsonText("{}\n".into())
    }
}

impl JsonText {
    /// Sets the value that `keys` lead to. A new member comes first, or after `$schema`.
    pub(crate) fn set(&mut self, keys: &[&str], value: &Json) {
        let nested = |keys: &[&str]| keys.iter().rfold(value.clone(), |it, key| json!({*key: it}));
        self.edit(|text, mut here| {
            for (depth, key) in keys.iter().enumerate() {
                let Value::Object(object) = here else {
                    return Some(replacement(text, here, &nested(&keys[depth..])));
                };
                match object.get(key) {
                    Some(member) => here = &member.value,
                    None => return Some(insertion(text, object, key, &nested(&keys[depth + 1..]))),
                }
            }
            Some(replacement(text, here, value))
        });
    }

    /// Makes the value at `path` the only member, named `key`, of a new object.
    pub(crate) fn wrap(&mut self, path: &[Segment], key: &str) {
        self.edit(|text, root| {
            let value = find(root, path)?;
            let range = value.start()..value.end();
            Some((range.clone(), format!("{{ {}: {} }}", json!(key), &text[range])))
        });
    }

    /// Gives the member at `path` another key.
    pub(crate) fn rename(&mut self, path: &[Segment], key: &str) {
        self.edit(|_, root| {
            let (last, way) = path.split_last()?;
            let name = &find(root, way)?.as_object()?.get(last.as_key()?)?.name;
            Some((name.start()..name.end(), json!(key).to_string()))
        });
    }

    fn edit(&mut self, change: impl FnOnce(&str, &Value<'_>) -> Option<(Range<usize>, String)>) {
        let parsed = jsonc_parser::parse_to_ast(&self.0, &Default::default(), &Default::default());
        let root = parsed.ok().and_then(|parsed| parsed.value);
        if let Some((range, text)) = root.and_then(|root| change(&self.0, &root)) {
            self.0.replace_range(range, &text);
        }
    }
}

fn find<'a>(root: &'a Value<'a>, path: &[Segment]) -> Option<&'a Value<'a>> {
    path.iter().try_fold(root, |value, segment| match segment {
        Segment::Key(key) => Some(&value.as_object()?.get(key)?.value),
        Segment::Index(index) => value.as_array()?.elements.get(*index),
    })
}

fn replacement(text: &str, old: &Value<'_>, new: &Json) -> (Range<usize>, String) {
    (old.start()..old.end(), format!("{new:#}").replace('\n', &line_break(text, old.start())))
}

fn insertion(text: &str, object: &Object<'_>, key: &str, value: &Json) -> (Range<usize>, String) {
    let member = |line_break: &str| format!("{}: {value:#}", json!(key)).replace('\n', line_break);
    let after_brace = object.start() + 1;
    let Some(first) = object.properties.first() else {
        let outer = line_break(text, after_brace);
        let inner = format!("{outer}  ");
        return (after_brace..after_brace, format!("{inner}{}{outer}", member(&inner)));
    };
    let is_one_line = !text[after_brace..first.start()].contains('\n');
    let gap = if is_one_line { " ".into() } else { line_break(text, first.start()) };
    let member = if is_one_line { format!("{}: {value}", json!(key)) } else { member(&gap) };
    match first.name.as_str() {
        "$schema" => (first.end()..first.end(), format!(",{gap}{member}")),
        // Before any comment, which belongs to the member below it.
        _ if !is_one_line => (after_brace..after_brace, format!("{gap}{member},")),
        _ => (first.start()..first.start(), format!("{member},{gap}")),
    }
}

/// The file's kind of line break, then the indentation of the line that holds `offset`.
fn line_break(text: &str, offset: usize) -> String {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    let indentation = &line[..line.len() - line.trim_start().len()];
    format!("{}{indentation}", if text.contains("\r\n") { "\r\n" } else { "\n" })
}

#[cfg(test)]
mod tests {
    use armrepro_arm::JsonPath;

    use super::*;

    #[track_caller]
    fn check(before: &str, edit: impl FnOnce(&mut JsonText), after: &str) {
        let mut text = JsonText(before.into());
        edit(&mut text);
        assert_eq!(text.0, after);
    }

    #[test]
    fn a_member_is_set_in_the_layout_of_its_file() {
        let set = |text: &mut JsonText| text.set(&["v"], &json!(2));
        check("{}\n", set, "{\n  \"v\": 2\n}\n");
        check(r#"{ "a": 1 }"#, set, r#"{ "v": 2, "a": 1 }"#);
        check(r#"{"v": /* old */ 1,}"#, set, r#"{"v": /* old */ 2,}"#);
        check(
            "{\r\n\t// é\r\n\t\"a\": 1\r\n}",
            set,
            "{\r\n\t\"v\": 2,\r\n\t// é\r\n\t\"a\": 1\r\n}",
        );
        check("{\n \"$schema\": \"s\"\n}", set, "{\n \"$schema\": \"s\",\n \"v\": 2\n}");
    }

    #[test]
    fn the_objects_on_the_way_are_made() {
        let set = |text: &mut JsonText| text.set(&["a", "b"], &json!(false));
        check(r#"{"x": 1}"#, set, r#"{"a": {"b":false}, "x": 1}"#);
        check(r#"{"a": {"c": 1}}"#, set, r#"{"a": {"b": false, "c": 1}}"#);
    }

    #[test]
    fn a_value_is_wrapped_and_a_key_renamed() {
        let path = JsonPath::of(["a"]).child(0).child("b");
        check(r#"{"a": [{"b": 1}]}"#, |it| it.wrap(&path, "c"), r#"{"a": [{"b": { "c": 1 }}]}"#);
        check(r#"{"a": [{"b": 1}]}"#, |it| it.rename(&path, "c"), r#"{"a": [{"c": 1}]}"#);
    }
}
