//! `*` matching, and tables that are keyed by id patterns.

use std::cmp::Reverse;
use std::collections::HashMap;

use armrepro_arm::name::fold;
use armrepro_arm::{Scope, id};

/// Whether `text` matches `pattern`, in which `*` is any text and `\*` a star.
///
/// Letter case counts. The time taken is linear in the two lengths.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    Pattern::new(pattern).matches(text)
}

/// The literal pieces between the stars. There is at least one.
#[derive(Debug)]
struct Pattern(Vec<String>);

impl Pattern {
    fn new(pattern: &str) -> Pattern {
        let mut pieces: Vec<String> = Vec::new();
        for piece in pattern.split('*') {
            match pieces.last_mut() {
                Some(last) if last.ends_with('\\') => {
                    last.pop();
                    last.push('*');
                    last.push_str(piece);
                }
                _ => pieces.push(piece.into()),
            }
        }
        Pattern(pieces)
    }

    fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = &self.0[..] else { return self.0[0] == text };
        // The leftmost place for a piece leaves the most room for the rest, so nothing backtracks.
        let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let after = |rest: &'_ str, piece: &String| rest.find(piece).map(|at| at + piece.len());
        inner.is_some_and(|inner| {
            middle.iter().try_fold(0, |at, piece| Some(at + after(&inner[at..], piece)?)).is_some()
        })
    }
}

/// Values by id pattern, from several files. Only patterns with a star are ever scanned.
#[derive(Debug)]
pub(crate) struct Table<T> {
    /// Each value, unless it was removed, with the number of its file.
    rows: Vec<(usize, Option<T>)>,
    by_pattern: HashMap<String, Vec<usize>>,
    exact: HashMap<String, Vec<usize>>,
    starred: Vec<(Pattern, usize)>,
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        let (by_pattern, exact) = Default::default();
        Table { rows: Vec::new(), by_pattern, exact, starred: Vec::new() }
    }
}

impl<T> Table<T> {
    pub(crate) fn add(&mut self, scope: &Scope, layer: usize, pattern: &str, value: T) {
        let row = self.rows.len();
        self.rows.push((layer, Some(value)));
        let (written, expanded) = (fold(pattern), fold(&id::expand(pattern, scope)));
        // An extension's id can look like a short id, so the text as written matches too.
        for text in [Some(&expanded), (written != expanded).then_some(&written)].iter().flatten() {
            let pattern = Pattern::new(text);
            match &pattern.0[..] {
                [id] => self.exact.entry(id.clone()).or_default().push(row),
                _ => self.starred.push((pattern, row)),
            }
        }
        self.by_pattern.entry(expanded).or_default().push(row);
    }

    /// Removes the values that were added under this very pattern.
    pub(crate) fn remove(&mut self, scope: &Scope, pattern: &str) {
        for row in self.by_pattern.remove(&fold(&id::expand(pattern, scope))).unwrap_or_default() {
            self.rows[row].1 = None;
        }
    }

    /// Every value for `id`, in the order of adding.
    pub(crate) fn all(&self, id: &str) -> impl Iterator<Item = &T> {
        self.matching(id).into_iter().filter_map(|row| self.rows[row].1.as_ref())
    }

    /// The first value for `id` in the topmost file that has one.
    pub(crate) fn first(&self, id: &str) -> Option<&T> {
        self.rows[self.position(id, |_| true)?].1.as_ref()
    }

    /// As [`Table::first`], among the values that `accept` takes.
    pub(crate) fn find(&mut self, id: &str, accept: impl Fn(&T) -> bool) -> Option<&mut T> {
        let row = self.position(id, accept)?;
        self.rows[row].1.as_mut()
    }

    fn position(&self, id: &str, accept: impl Fn(&T) -> bool) -> Option<usize> {
        let mut rows = self.matching(id);
        rows.sort_by_key(|&row| Reverse(self.rows[row].0));
        rows.into_iter().find(|&row| self.rows[row].1.as_ref().is_some_and(&accept))
    }

    fn matching(&self, id: &str) -> Vec<usize> {
        if self.rows.is_empty() {
            return Vec::new();
        }
        let id = fold(id);
        let mut rows = self.exact.get(&id).cloned().unwrap_or_default();
        rows.extend(
            self.starred.iter().filter(|(pattern, _)| pattern.matches(&id)).map(|row| row.1),
        );
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
