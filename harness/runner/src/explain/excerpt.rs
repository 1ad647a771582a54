//! A few lines of a template, with one value underlined.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use armrepro_engine::{Position, Secrets};

use crate::case::ScenarioStep;
use crate::mask::Mask;
use crate::terminal::plain;

/// The lines shown above a value, and below it. What follows an opening bracket tells more.
const ABOVE: usize = 2;
const BELOW: usize = 1;
const BELOW_BRACKET: usize = 4;
/// The most characters of a line, and of the parts before, in and after the underlined value.
const LINE: usize = 110;
const BEFORE: usize = 50;
const VALUE: usize = 60;
const AFTER: usize = 30;

/// What stands at `position` in its surroundings, as plain text: in the Bicep source, if there is one.
pub(super) fn excerpt(
    step: &ScenarioStep,
    position: &Position,
    label: &str,
    mask: &Mask,
    secrets: &Secrets,
) -> Option<String> {
    let Some(place) = step.source_map.place(position) else {
        let (text, line) = (position.document().text(), position.line_and_column()?.0);
        return Some(underlined(text, position.span()?, line, label, &[mask]));
    };
    // Bicep spells a secret in its own way, and may build one of several strings.
    let is_hidden = |text: &str| mask.text(text) != text;
    let hides = secrets.iter().any(is_hidden);
    let spellings =
        if hides { step.source_map.spellings(position, is_hidden) } else { Default::default() };
    let line = place.location().position?.0;
    Some(underlined(place.text(), place.span.clone(), line, label, &[&Mask::new(&spellings), mask]))
}

/// The part `span` of `text`, which starts on `line`. The text may be one very long line.
fn underlined(text: &str, span: Range<usize>, line: usize, label: &str, masks: &[&Mask]) -> String {
    // Masking comes before cutting, which could leave half a secret.
    let [before, value, after] = [&text[..span.start], &text[span.clone()], &text[span.end..]]
        .map(|part| masks.iter().fold(part.to_owned(), |part, mask| mask.text(&part).into_owned()));
    let mut above: Vec<&str> = before.rsplit('\n').take(ABOVE + 1).collect();
    above.reverse();
    let first_line = line + 1 - above.len();
    let (value, after) = match value.split_once('\n') {
        Some((first, _)) => (format!("{}…", first.trim_end()), ""),
        None => (value.to_string(), &*after),
    };
    let mut below =
        after.lines().take(1 + if matches!(&*value, "{" | "[") { BELOW_BRACKET } else { BELOW });
    let rest = below.next().unwrap_or_default();
    let below: Vec<&str> = below.collect();

    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = above
        .iter()
        .chain(&below)
        .filter(|line| !line.trim_end_matches('\r').is_empty())
        .map(indent)
        .min();
    let dedent = |line: &str| {
        line.trim_end_matches('\r').get(margin.unwrap_or(0)..).unwrap_or_default().to_owned()
    };
    let lead = above.pop().map(dedent).unwrap_or_default();
    let whole = |line: &&str| plain(&clip(&dedent(line), LINE));

    let mut source: String = above.iter().map(|line| whole(line) + "\n").collect();
    source += &plain(&clip_start(&lead, BEFORE));
    let start = source.len();
    source += &plain(&clip(&value, VALUE));
    let underlined = start..source.len();
    source += &plain(&clip(rest, AFTER));
    source.extend(below.iter().map(|line| format!("\n{}", whole(line))));

    let annotation = AnnotationKind::Primary.span(underlined).label(plain(label));
    let snippet = Snippet::source(source).line_start(first_line).fold(false).annotation(annotation);
    Renderer::plain().term_width(10_000).render(&[Group::with_level(Level::ERROR).element(snippet)])
}

/// At most `most` characters from the start, and a mark if there were more.
pub(super) fn clip(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn clip_start(text: &str, most: usize) -> String {
    text.char_indices()
        .nth_back(most)
        .map_or_else(|| text.into(), |(start, _)| format!("…{}", &text[start..]))
}
