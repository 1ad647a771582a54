//! The text of what a result holds beside its verdict, for the terminal, JUnit and the summary.

use serde_json::Value as Json;

use crate::result::TestResult;
use crate::terminal::Terminal;

/// The most lines of what-if's changes, and the most characters of a value in them.
const LINES: usize = 30;
const VALUE: usize = 80;

/// The rules that refused something, and what-if's changes.
pub(crate) fn context(out: &mut Terminal<'_>, indent: usize, result: &TestResult) {
    for rule in &result.rules {
        out.block(indent, &format!("refused by the rule {rule}; `armrepro rules {rule}` says why"));
    }
    section(out, indent, "what-if predicts:", predicted(&result.changes));
    section(out, indent, "what-if cannot rule out:", predicted(&result.potential_changes));
}

/// One line for each change that is one, and beneath it one for each property.
fn predicted(changes: &[Json]) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes.iter().filter(|change| is_change(change)) {
        lines.push(format!("{} {}", text(&change["changeType"]), text(&change["resourceId"])));
        lines.extend(change["unsupportedReason"].as_str().map(|reason| format!("  {reason}")));
        add_properties(&change["delta"], "", &mut lines);
    }
    if lines.is_empty() && !changes.is_empty() {
        lines.push("no change".into());
    }
    if lines.len() > LINES + 1 {
        let more = lines.split_off(LINES).len();
        lines.push(format!("… and {more} more lines, which --output json has"));
    }
    lines
}

fn is_change(change: &Json) -> bool {
    !matches!(text(&change["changeType"]), "NoChange" | "Ignore")
}

fn add_properties(delta: &Json, above: &str, lines: &mut Vec<String>) {
    for property in delta.as_array().into_iter().flatten() {
        let path = [above, text(&property["path"])].join(".");
        let path = path.trim_matches('.');
        if property["children"].is_array() {
            add_properties(&property["children"], path, lines);
            continue;
        }
        let values = ["before", "after"].iter().filter_map(|side| property.get(side)).map(shown);
        let kind = text(&property["propertyChangeType"]);
        lines.push(format!("  {kind} {path}: {}", Vec::from_iter(values).join(" => ")));
    }
}

fn shown(value: &Json) -> String {
    let text = value.to_string();
    text.char_indices().nth(VALUE).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn section(out: &mut Terminal<'_>, indent: usize, heading: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        out.block(indent, heading);
        lines.iter().for_each(|line| out.block(indent + 2, line));
    }
}
