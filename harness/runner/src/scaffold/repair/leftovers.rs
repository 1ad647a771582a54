//! The last resort: what still does not compile becomes a comment, so that the rest can be run.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use super::{Complaint, Workshop};
use crate::bicep::syntax::{self, Kind, Token};

/// These only follow from another error: a declaration or a module that is not valid.
const ECHOES: [&str; 2] = ["BCP062", "BCP104"];

impl Workshop<'_> {
    /// Comments out the member of a resource or a module that each error is in, or else its declaration.
    pub(super) fn drop_leftovers(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let source = self.source(file);
        let Some(tokens) = syntax::tokens(&source) else { return };
        let starts = Vec::from_iter(source.match_indices('\n').map(|(end, _)| end + 1));
        let lines = |span: Range<usize>| {
            let line = |offset: usize| starts.partition_point(|start| *start <= offset) + 1;
            line(span.start)..=line(span.end - 1)
        };
        let declarations = syntax::declarations(&tokens);
        let mut dropped = BTreeSet::new();
        for Complaint { line, code, .. } in
            complaints.iter().filter(|it| !ECHOES.contains(&it.code))
        {
            let part = declarations.iter().find_map(|declaration| {
                let own = lines(syntax::span(declaration.tokens)?);
                let first = syntax::span(declaration.decorators).map_or(own.clone(), lines);
                let whole = *first.start()..=*own.end();
                let has_members = ["resource", "module"].contains(&declaration.keyword());
                let member = innermost(declaration.tokens, *line, &lines).filter(|_| has_members);
                whole.contains(line).then(|| member.unwrap_or(whole))
            });
            if let Some(part) = part.filter(|part| !dropped.contains(part.start())) {
                self.repairs.dropped.push(format!("line {} of {file} ({code})", part.start()));
                dropped.extend(part);
            }
        }
        self.comment_out(file, &dropped);
    }
}

/// The lines of the smallest member or element in `tokens` that has `line`, and has its lines to itself.
fn innermost(
    tokens: &[Token],
    line: usize,
    lines: &impl Fn(Range<usize>) -> RangeInclusive<usize>,
) -> Option<RangeInclusive<usize>> {
    tokens.iter().find_map(|token| {
        let Kind::Group(bracket, inside) = &token.kind else { return None };
        let around = Some(lines(token.span.clone())).filter(|it| it.contains(&line))?;
        syntax::items(inside).into_iter().find_map(|item| {
            let own = Some(lines(syntax::span(item)?)).filter(|it| it.contains(&line))?;
            let is_alone = around.start() < own.start() && own.end() < around.end();
            let can_go = is_alone && *bracket != '(' && !item[0].is("for");
            innermost(item, line, lines).or(can_go.then_some(own))
        })
    })
}
