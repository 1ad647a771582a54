//! Comparison by the invariant culture, which is Unicode's root collation.

use std::cmp::Ordering;
use std::sync::LazyLock;

use armrepro_arm::Fault;
use armrepro_arm::name::upper;
use icu_collator::CollatorBorrowed;
use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;

use crate::expression::Result;
use crate::limits::Budget;

/// The order of a dictionary: `_` < `1` < `a` < `A` < `B` < `é` < `f`.
pub(in crate::expression) fn compare(left: &str, right: &str) -> Result<Ordering> {
    static ROOT: LazyLock<Option<CollatorBorrowed<'static>>> =
        LazyLock::new(|| CollatorBorrowed::try_new(Default::default(), Default::default()).ok());
    let root =
        ROOT.as_ref().ok_or_else(|| Fault::Harness("the collation data is missing".into()))?;
    Ok(root.compare(left, right))
}

/// A text prepared for searches that ignore letter case, invisible characters and how accents are encoded.
///
/// Each letter, with its accents, is in upper case and stands between two [`Folded::EDGE`]s. So
/// one text occurs in another only as whole letters: `e` is not the start of `é`.
pub(in crate::expression) struct Folded {
    key: String,
    /// For each letter, the UTF-16 index at which it stands in the text.
    starts: Vec<u32>,
    length: usize,
}

impl Folded {
    /// Collation ignores this character, so no letter holds it.
    const EDGE: char = '\0';

    pub(in crate::expression) fn new(budget: &Budget, text: &str) -> Result<Folded> {
        budget.spend(text.len() * if text.is_ascii() { 4 } else { 32 })?;
        let mut folded = Folded {
            key: String::with_capacity(2 * text.len() + 1),
            starts: Vec::new(),
            length: 0,
        };
        for character in text.chars() {
            folded.push(character)?;
            folded.length += character.len_utf16();
        }
        folded.key.push(Folded::EDGE);
        Ok(folded)
    }

    fn push(&mut self, character: char) -> Result<()> {
        let is_usual = matches!(character, ' '..='~');
        if !is_usual && compare(character.encode_utf8(&mut [0; 4]), "")?.is_eq() {
            return Ok(());
        }
        if is_usual
            || self.starts.is_empty()
            || CanonicalCombiningClassMapBorrowed::new().get_u8(character) == 0
        {
            self.key.push(Folded::EDGE);
            self.starts.push(self.length as u32);
        }
        if is_usual {
            self.key.push(character.to_ascii_uppercase());
        } else {
            let parts =
                DecomposingNormalizerBorrowed::new_nfd().normalize_iter(std::iter::once(character));
            self.key.extend(parts.map(upper));
        }
        Ok(())
    }

    pub(in crate::expression) fn equals(&self, other: &Folded) -> bool {
        self.key == other.key
    }

    pub(in crate::expression) fn starts_with(&self, part: &Folded) -> bool {
        self.key.starts_with(&part.key)
    }

    pub(in crate::expression) fn ends_with(&self, part: &Folded) -> bool {
        self.key.ends_with(&part.key)
    }

    /// The UTF-16 index of the first occurrence.
    pub(in crate::expression) fn find(&self, part: &Folded) -> Option<usize> {
        if part.starts.is_empty() {
            Some(0)
        } else {
            self.key.find(&part.key).map(|at| self.index(at))
        }
    }

    /// The UTF-16 index of the last occurrence. ARM finds an empty text at the last character.
    pub(in crate::expression) fn rfind(&self, part: &Folded) -> Option<usize> {
        if part.starts.is_empty() {
            return Some(self.length.saturating_sub(1));
        }
        self.key.rfind(&part.key).map(|at| self.index(at))
    }

    fn index(&self, at: usize) -> usize {
        self.starts[self.key[..at].matches(Folded::EDGE).count()] as usize
    }
}
