//! A pasted message as a pattern: what differs from run to run becomes a wildcard.

use std::ops::Range;

use armrepro_mocks::wildcard_match;

use crate::regex::regex;

/// Of a longer message only the start is asserted.
const LONGEST: usize = 1000;

/// A message, cut into what is sure and what is not.
pub(crate) struct Wording(Vec<(Certainty, String)>);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Certainty {
    /// Words that must be there.
    Fixed,
    /// A name, or the space where a line was wrapped: kept unless the emulator has something else.
    Loose,
    /// Always a wildcard.
    Any,
}

impl Wording {
    pub(crate) fn new(message: &str) -> Wording {
        let message = &message[..message.floor_char_boundary(LONGEST)];
        let message = regex!(r"[ \t\r]*\n\s*").replace_all(message.trim(), "\n");
        let help = regex!(concat!(
            r"(?i)(for\s+more\s+(details|information),?\s+)?(please\s+)?",
            r"(see|visit|go\s+to|refer\s+to)\s+(for\s+more\s+information\s+)?https?:|",
            r"Graph\s+client\s+request\s+id|Diagnostic\s+information:|available\s+properties\s+are"
        ));
        let message = help.find(&message).map_or(&*message, |help| &message[..help.start()]);
        let message = message.trim_end_matches([' ', '\n', '.', ',', '\'', '"', '…', '_', '*']);

        let mut kinds = vec![Certainty::Fixed; message.len()];
        for (kind, spans) in
            [(Certainty::Loose, loose(message)), (Certainty::Any, volatile(message))]
        {
            spans.into_iter().for_each(|span| kinds[span].fill(kind));
        }
        // People quote from the middle of a message, too.
        let mut pieces = vec![(Certainty::Loose, String::new())];
        let mut start = 0;
        for run in kinds.chunk_by(|a, b| a == b) {
            pieces.push((run[0], message[start..start + run.len()].replace('\n', " ")));
            start += run.len();
        }
        pieces.push((Certainty::Any, String::new()));
        Wording(pieces)
    }

    /// The pattern that keeps every name.
    pub(super) fn pattern(&self) -> String {
        self.render(&self.wild_from(Certainty::Any))
    }

    /// The pattern that keeps no name, and so is the same for two errors of one kind.
    pub(crate) fn without_names(&self) -> String {
        self.render(&self.wild_from(Certainty::Loose))
    }

    /// The closest pattern that matches `actual`, if it has the same words.
    pub(super) fn fit(&self, actual: &str) -> Option<String> {
        let mut wild = self.wild_from(Certainty::Loose);
        if !wildcard_match(&self.render(&wild), actual) {
            // A provider may change the case of a word from one year to the next.
            let is_alike =
                wildcard_match(&self.render(&wild).to_lowercase(), &actual.to_lowercase());
            return is_alike.then(|| Wording::new(actual).pattern());
        }
        for (index, _) in self.0.iter().enumerate().filter(|(_, piece)| piece.0 == Certainty::Loose)
        {
            wild[index] = false;
            wild[index] = !wildcard_match(&self.render(&wild), actual);
        }
        Some(self.render(&wild))
    }

    fn wild_from(&self, least: Certainty) -> Vec<bool> {
        self.0.iter().map(|(kind, _)| *kind >= least).collect()
    }

    fn render(&self, wild: &[bool]) -> String {
        let mut pattern = String::new();
        let mut after_wildcard = false;
        for ((_, text), &wild) in self.0.iter().zip(wild) {
            match wild {
                true if after_wildcard => {}
                true => pattern.push('*'),
                false => pattern.push_str(&text.replace('*', r"\*")),
            }
            after_wildcard = wild;
        }
        pattern
    }
}

/// What is new in every run, and what the reporter cut or blacked out.
fn volatile(message: &str) -> Vec<Range<usize>> {
    let volatile = regex!(concat!(
        r"(?i)(?:deployment|tracking\s+id(?:\s+is)?|line|column|position|timestamp):?\s+'([^']*)(?:'|$)|",
        r"(?:line|column|position):?\s+(\d+)|/deployments/([^/'\s]+)|",
        r"([0-9a-f]{8}(?:\n?-\n?[0-9a-f]{4}){3}\n?-\n?[0-9a-f]{12})|",
        r"(\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?[\d.]+(?:Z|[+-]\d\d:\d\d)?)|",
        r"(\d+/\d+/\d{4}\s+\d+:\d\d:\d\d(?:\s+[AP]M)?)|(\w{3},\s+\d+\s+\w{3}\s+\d{4}\s+[\d:]+\s+GMT)|",
        r"(https?://[^\s']+)|(<+[^<>]{1,40}>+|\{+[a-z][\w .-]{0,40}\}+|\*{3,}|x{4,}[x-]*|\[?redacted\]?|\s*(?:…|\.{3,})\s*)"
    ));
    let found = volatile.captures_iter(message);
    found.filter_map(|captures| Some(captures.iter().skip(1).flatten().next()?.range())).collect()
}

/// Line breaks, and quoted names: the reporter's parameters and resource group are not ours.
fn loose(message: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = message.match_indices('\n').map(|(at, _)| at..at + 1).collect();
    let quoted = regex!(r"(?s)(\w*):?\s'(\[.*?\]|[^'\s]*(?:,?\n[^'\s]+|, [^'\s]+)*)(?:'|$)");
    for captures in quoted.captures_iter(message) {
        let Some(name) = captures.get(2) else { continue };
        if ["property", "function", "type", "index"].contains(&&captures[1]) {
            continue;
        }
        // A resource's type tells one failure from another, as its name does not.
        match regex!(r"Microsoft\.\w+/\w+/").find(name.as_str()) {
            Some(kind) => spans.extend([
                name.start()..name.start() + kind.start(),
                name.start() + kind.end()..name.end(),
            ]),
            None => spans.push(name.range()),
        }
    }
    spans
}
