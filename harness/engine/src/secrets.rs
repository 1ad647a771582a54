//! The texts that must never be shown, and the rule by which one secret gives rise to others.
//!
//! A secret is the text in a secure parameter or output, in a Key Vault secret, or in the answer to
//! a `list*()` call; or what a template takes from one of those, or encodes from it.
//! `declared_secrets` finds the ones that stand in a request, and the runner masks them all.

use std::collections::BTreeSet;

use serde_json::Value as Json;

/// A shorter secret would be found in any text, so it counts only where it stands alone.
pub const SHORTEST_INSIDE_TEXT: usize = 4;

/// A set of secret texts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Adds one text. The empty text is no secret.
    pub fn insert(&mut self, text: &str) {
        if !text.is_empty() && !self.0.contains(text) {
            self.0.insert(text.into());
        }
    }

    /// Adds every string in `json`.
    pub fn insert_json(&mut self, json: &Json) {
        match json {
            Json::String(text) => self.insert(text),
            Json::Array(items) => items.iter().for_each(|item| self.insert_json(item)),
            Json::Object(members) => members.values().for_each(|member| self.insert_json(member)),
            _ => {}
        }
    }

    /// Adds all of `others`.
    pub fn append(&mut self, mut others: Secrets) {
        self.0.append(&mut others.0);
    }

    /// Each text, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(crate) fn contains(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    /// The secrets that `text` is, or holds.
    pub fn found_in<'a>(&'a self, text: &str) -> Vec<&'a str> {
        if let Some(whole) = self.0.get(text) {
            return vec![whole];
        }
        let is_inside =
            |secret: &&str| secret.len() >= SHORTEST_INSIDE_TEXT && text.contains(secret);
        self.iter().filter(is_inside).collect()
    }

    /// If a function that cuts or encodes text is given `arguments`: the test for its results.
    ///
    /// Nothing if no argument holds a secret.
    pub(crate) fn derivation<'a>(&'a self, arguments: &[&'a str]) -> Option<Derivation<'a>> {
        let secrets: Vec<&str> = arguments.iter().flat_map(|text| self.found_in(text)).collect();
        (!secrets.is_empty()).then(|| {
            let public = arguments.iter().flat_map(|text| between(text, &secrets)).collect();
            Derivation { secrets, public }
        })
    }
}

/// The arguments of one call, divided into what is secret and what is not.
pub(crate) struct Derivation<'a> {
    secrets: Vec<&'a str>,
    public: Vec<&'a str>,
}

impl Derivation<'_> {
    /// Whether `result` would give a secret away, even with the arguments' secrets masked in it.
    pub(crate) fn reveals(&self, result: &str) -> bool {
        let is_public = |piece: &&str| self.public.iter().any(|public| public.contains(piece));
        let keeps_all_whole = self.secrets.iter().all(|secret| result.contains(secret));
        !keeps_all_whole && !between(result, &self.secrets).iter().all(is_public)
    }

    /// About the bytes that one [`Derivation::reveals`] reads, beside the result's own.
    pub(crate) fn cost(&self) -> usize {
        self.secrets.len() + self.public.iter().map(|public| public.len()).sum::<usize>() / 16
    }
}

/// The pieces of `text` that are left when `secrets` are cut out of it.
fn between<'a>(text: &'a str, secrets: &[&str]) -> Vec<&'a str> {
    let mut pieces = secrets.iter().fold(vec![text], |pieces, secret| {
        pieces.into_iter().flat_map(|piece| piece.split(secret)).collect()
    });
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reveals(argument: &str, result: &str) -> bool {
        let mut secrets = Secrets::default();
        ["hunter2", "swordfish", "1"].into_iter().for_each(|secret| secrets.insert(secret));
        secrets.derivation(&[argument]).is_some_and(|derivation| derivation.reveals(result))
    }

    #[test]
    fn a_piece_or_an_encoding_of_a_secret_is_secret() {
        assert!(reveals("hunter2", "hunt") && reveals("user=a;key=hunter2", "key=hun"));
        assert!(reveals("key=hunter2", "KEY=HUNTER2"));
        assert!(reveals("hunter2 swordfish", "hunter2 sw0rdfish"));
    }

    #[test]
    fn what_stood_beside_a_secret_is_not() {
        assert!(!reveals("user=a;key=hunter2", "user=a"));
        assert!(!reveals("a=hunter2;b=swordfish", "b=swordfish"));
        assert!(!reveals("{name}=hunter2", "site=hunter2"));
        assert!(!reveals("site-1", "SITE-1"));
    }
}
