//! The result of `armrepro diff`, for a terminal and for a pull request.

use armrepro_arm::{ArmError, Scope, id};
use armrepro_engine::{Change, ChangeType, PropertyChange, Status};
use serde::Serialize;

use super::{markdown, what_if};
use crate::diff::{Row, flat_rows};
use crate::terminal::{RED, Terminal, plain};

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;
const MOST_PER_RESOURCE: usize = 6_000;
const LONGEST_LINE: usize = 300;

/// How two deployments differ. It serialises as `diff --output json`.
#[derive(Serialize)]
pub(crate) struct Comparison {
    pub(crate) old: Ending,
    pub(crate) new: Ending,
    pub(crate) changes: Vec<Change>,
    pub(crate) outputs: Vec<PropertyChange>,
}

/// How one of the two ended.
#[derive(Serialize)]
pub(crate) struct Ending {
    pub(crate) status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<ArmError>,
}

impl Comparison {
    /// Whether both succeeded, and left the same.
    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.outputs.is_empty() && self.failures().next().is_none()
    }

    fn failures(&self) -> impl Iterator<Item = (String, &ArmError)> {
        [("old", &self.old), ("new", &self.new)].into_iter().filter_map(|(side, ending)| {
            let status = ending.status;
            let sentence = format!(
                "The {side} deployment ends as {status:?}, so its resources are not all there:"
            );
            Some((sentence, ending.error.as_ref()?))
        })
    }

    pub(crate) fn text(&self, out: &mut Terminal<'_>) {
        if self.is_empty() {
            return out.line("No difference.");
        }
        for (sentence, error) in self.failures() {
            out.paint(RED.bold(), sentence).end();
            super::error_tree(out, 2, error);
            out.end();
        }
        what_if::changes(out, &self.changes, &[]);
        if !self.outputs.is_empty() {
            out.end();
            out.line("Outputs:");
            what_if::properties(out, 2, &self.outputs);
        }
    }

    /// Each resource as a block that GitHub colours. Ids in `scope` are short.
    pub(crate) fn markdown(&self, scope: &Scope) -> String {
        let mut page = "### Changes to the deployment\n\n".to_owned();
        if self.is_empty() {
            return page + "No difference.\n";
        }
        for (sentence, error) in self.failures() {
            let tree = Terminal::capture(|out| super::error_tree(out, 0, error));
            page +=
                &format!("**{sentence}**\n\n{}\n", block("text", tree.lines().map(String::from)));
        }
        page += &format!("Resources: {}.\n\n", what_if::count(&self.changes));
        if !self.outputs.is_empty() {
            page += &format!("**Outputs**\n\n{}\n", rows_block(flat_rows(&self.outputs)));
        }
        // What disappears matters most, and what is new is the longest.
        let mut changes: Vec<&Change> = self.changes.iter().collect();
        let order = [ChangeType::Delete, ChangeType::Modify, ChangeType::Create];
        changes.sort_by_key(|change| order.iter().position(|it| *it == change.change_type));
        for (shown, change) in changes.iter().enumerate() {
            let section = resource(change, scope);
            if page.len() + section.len() > MOST_BYTES {
                let more = changes.len() - shown;
                return page
                    + &format!("{more} more do not fit here. The text form has them all.\n");
            }
            page += &section;
        }
        page
    }
}

fn resource(change: &Change, scope: &Scope) -> String {
    let whole =
        Row { path: String::new(), before: change.before.as_ref(), after: change.after.as_ref() };
    let rows = change.delta.as_deref().map_or(vec![whole], flat_rows);
    let id = markdown::text(id::shorten(&change.resource_id, scope));
    format!("**{:?}** {id}\n\n{}\n", change.change_type, rows_block(rows))
}

fn rows_block(rows: Vec<Row<'_>>) -> String {
    let sides = rows.iter().flat_map(|row| [('-', row, row.before), ('+', row, row.after)]);
    let lines = sides.filter_map(|(sign, row, value)| Some((sign, row, value?))).flat_map(
        |(sign, row, value)| {
            what_if::leaves(value).into_iter().map(move |(inner, leaf)| {
                let is_joined = row.path.is_empty() || inner.is_empty() || inner.starts_with('[');
                format!("{sign} {}{}{inner}: {leaf}", row.path, if is_joined { "" } else { "." })
            })
        },
    );
    block("diff", lines)
}

/// A code block of limited size, with a fence that nothing in it can close.
fn block(language: &str, lines: impl Iterator<Item = String>) -> String {
    let (mut content, mut left_out) = (String::new(), 0);
    for line in lines.map(|line| plain(&line)) {
        let end = line.floor_char_boundary(LONGEST_LINE);
        match content.len() < MOST_PER_RESOURCE {
            true => content.extend([&line[..end], if end < line.len() { "…\n" } else { "\n" }]),
            false => left_out += 1,
        }
    }
    if left_out > 0 {
        content += &format!("  and {left_out} more lines\n");
    }
    let longest = content.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{content}{fence}\n")
}
