//! JSON as a person would type it: what fits on one line stands on one line.

use serde_json::Value as Json;

const WIDTH: usize = 120;

/// The text of a file.
pub(super) fn compact(json: &Json) -> String {
    // The top level is always spread out.
    value(json, 0, WIDTH) + "\n"
}

/// `json` for a line that is indented by `indent`, and of which `taken` columns are used.
fn value(json: &Json, indent: usize, taken: usize) -> String {
    let line = one_line(json);
    let Some((open, entries, close)) =
        parts(json).filter(|_| taken + line.chars().count() >= WIDTH)
    else {
        return line;
    };
    let inner = indent + 2;
    let mut lines: Vec<String> = Vec::new();
    let mut follows_plain = false;
    for (label, item) in entries {
        let text = format!("{label}{}", value(item, inner, inner + label.chars().count()));
        // Below the top, plain values share a line, as a resource's type, version and name do.
        let is_plain = indent > 0 && parts(item).is_none();
        let fits = |line: &&mut String| line.chars().count() + text.chars().count() + 2 < WIDTH;
        match lines.last_mut().filter(|_| is_plain && follows_plain).filter(fits) {
            Some(line) => *line += &format!(", {text}"),
            None => lines.push(format!("{:inner$}{text}", "")),
        }
        follows_plain = is_plain;
    }
    format!("{open}\n{}\n{:indent$}{close}", lines.join(",\n"), "")
}

fn one_line(json: &Json) -> String {
    let Some((open, entries, close)) = parts(json) else { return json.to_string() };
    let entries: Vec<String> =
        entries.into_iter().map(|(label, item)| label + &one_line(item)).collect();
    let space = if json.is_object() { " " } else { "" };
    format!("{open}{space}{}{space}{close}", entries.join(", "))
}

/// An opening bracket, each value with what stands before it, and a closing bracket.
type Parts<'a> = (char, Vec<(String, &'a Json)>, char);

/// Nothing unless `json` holds other values.
fn parts(json: &Json) -> Option<Parts<'_>> {
    let parts: Parts<'_> = match json {
        Json::Array(items) => ('[', items.iter().map(|item| (String::new(), item)).collect(), ']'),
        Json::Object(members) => (
            '{',
            members
                .iter()
                .map(|(name, item)| (format!("{}: ", Json::from(&**name)), item))
                .collect(),
            '}',
        ),
        _ => return None,
    };
    Some(parts).filter(|(_, entries, _)| !entries.is_empty())
}
