//! `*` matching, and tables that are keyed by id patterns.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use armrepro_arm::name::fold;
use armrepro_arm::{Scope, id};
use indexmap::IndexMap;

/// Whether `text` matches `pattern`, in which `*` is any text and `\*` a star.
///
/// Letter case counts. The time taken is linear in the two lengths.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    Pattern::new(pattern).matches(text)
}

/// The literal pieces between the stars. There is at least one.
#[derive(Debug, PartialEq, Eq, Hash)]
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

/// How many patterns with a star are simply tried in turn, and for how many ids.
const SCANNED: usize = 32;

/// Values by id pattern, from several files.
#[derive(Debug)]
pub(crate) struct Table<T> {
    /// Each value, unless it was removed, with the number of its file.
    rows: Vec<(usize, Option<T>)>,
    by_pattern: HashMap<String, Vec<usize>>,
    exact: HashMap<String, Rows>,
    /// Each distinct pattern with a star.
    starred: IndexMap<Pattern, Rows>,
    /// How many ids were looked up since the last change. Most tables never repay an index.
    lookups: AtomicUsize,
    index: OnceLock<Option<PieceIndex>>,
}

/// The rows of one pattern, each after its file's number: the topmost file first, then as added.
type Rows = BTreeSet<(Reverse<usize>, usize)>;

/// Finds the few patterns that an id could match, by the rarest literal piece of each.
#[derive(Debug)]
struct PieceIndex {
    pieces: AhoCorasick,
    /// For each of `pieces`, the numbers of the patterns that it stands for.
    patterns: Vec<Vec<usize>>,
}

impl PieceIndex {
    fn new<'a>(patterns: impl Iterator<Item = &'a Pattern> + Clone) -> Option<PieceIndex> {
        let mut counts = HashMap::<&str, usize>::new();
        for piece in patterns.clone().flat_map(|pattern| &pattern.0) {
            *counts.entry(piece).or_default() += 1;
        }
        let mut by_piece = IndexMap::<&str, Vec<usize>>::new();
        for (number, Pattern(pieces)) in patterns.enumerate() {
            let rank =
                |piece: &&String| (piece.is_empty(), counts[&***piece], Reverse(piece.len()));
            by_piece.entry(pieces.iter().min_by_key(rank)?).or_default().push(number);
        }
        // This kind is the quickest to build.
        let kind = Some(AhoCorasickKind::NoncontiguousNFA);
        let pieces = AhoCorasick::builder().kind(kind).prefilter(false).build(by_piece.keys());
        Some(PieceIndex { pieces: pieces.ok()?, patterns: by_piece.into_values().collect() })
    }

    fn candidates(&self, id: &str) -> Vec<usize> {
        let found = self.pieces.find_overlapping_iter(id).map(|it| it.pattern().as_usize());
        BTreeSet::from_iter(found).into_iter().flat_map(|at| &self.patterns[at]).copied().collect()
    }
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        let (by_pattern, exact, starred, lookups, index) = Default::default();
        Table { rows: Vec::new(), by_pattern, exact, starred, lookups, index }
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
            let rows = match &pattern.0[..] {
                [id] => self.exact.entry(id.clone()).or_default(),
                _ => self.starred.entry(pattern).or_default(),
            };
            rows.insert((Reverse(layer), row));
        }
        (self.lookups, self.index) = Default::default();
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
        let mut rows = Vec::from_iter(self.matching(id).into_iter().flatten().map(|(_, row)| *row));
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().filter_map(|row| self.rows[row].1.as_ref())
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
        let is_taken = |(_, row): &&(_, usize)| self.rows[*row].1.as_ref().is_some_and(&accept);
        let firsts = self.matching(id).into_iter().filter_map(|rows| rows.iter().find(is_taken));
        firsts.min().map(|(_, row)| *row)
    }

    /// The rows of each pattern that `id` matches.
    fn matching(&self, id: &str) -> Vec<&Rows> {
        if self.rows.is_empty() {
            return Vec::new();
        }
        let id = fold(id);
        let is_busy =
            self.starred.len().min(self.lookups.fetch_add(1, Ordering::Relaxed)) > SCANNED;
        let index =
            is_busy.then(|| self.index.get_or_init(|| PieceIndex::new(self.starred.keys())));
        let candidates = match index {
            Some(Some(index)) => index.candidates(&id),
            _ => (0..self.starred.len()).collect(),
        };
        let starred = candidates.into_iter().filter_map(|number| self.starred.get_index(number));
        let starred = starred.filter(|(pattern, _)| pattern.matches(&id)).map(|(_, rows)| rows);
        self.exact.get(&id).into_iter().chain(starred).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `length` of these letters, after a slash or a star.
    fn texts(start: &str, letters: &str, length: usize) -> Vec<String> {
        let mut all = vec![start.to_owned()];
        for shorter in 0.. {
            if all[shorter].len() > length {
                break;
            }
            let longer = Vec::from_iter(letters.chars().map(|it| format!("{}{it}", all[shorter])));
            all.extend(longer);
        }
        all
    }

    #[test]
    fn the_index_finds_what_trying_each_pattern_finds() {
        let mut patterns = [texts("/", "ab*", 4), texts("*", "ab*", 3)].concat();
        patterns.reverse();
        let mut table = Table::default();
        // The second file comes after the index is built.
        for (layer, added) in [(1, 0..100), (2, 100..patterns.len())] {
            added.clone().for_each(|row| table.add(&Scope::default(), layer, &patterns[row], row));
            for id in texts("/", "ab", 6) {
                let fits = |row: &usize| wildcard_match(&patterns[*row], &id);
                let all = Vec::from_iter((0..added.end).filter(fits));
                assert_eq!(Vec::from_iter(table.all(&id).copied()), all, "{id}");
                assert_eq!(table.first(&id).copied(), added.clone().find(fits), "{id}");
            }
            assert!(table.index.get().is_some());
        }
    }
}
