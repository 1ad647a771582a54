//! An object of the template language, whose keys ignore letter case.

use armrepro_arm::name::{fold, is_word, same};
use rustc_hash::FxHashMap;

use super::{Offset, Summary, Text, Value};

/// Members in order. Look-ups ignore letter case, but keys that differ only in case can coexist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    entries: Vec<Entry>,
    /// From a folded key to its first entry. Small objects are searched faster without it.
    index: Option<Box<FxHashMap<String, usize>>>,
    /// The [`key_bit`] of every key. Most look-ups are for an absent member, and end here.
    key_bits: u64,
    pub(super) summary: Summary,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: Text,
    pub(crate) value: Value,
    /// Where the value starts.
    pub(crate) offset: Offset,
}

/// What an object knows of its members without walking them, gathered one member at a time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Digest {
    summary: Summary,
    key_bits: u64,
    /// Whether two keys share a bit, as any two that are the same do.
    pub(crate) may_repeat_a_key: bool,
}

impl Digest {
    #[inline(always)]
    pub(crate) fn include(&mut self, key: &str, value: &Value) {
        let bit = key_bit(key);
        self.summary.include(key, value);
        self.may_repeat_a_key |= self.key_bits & bit != 0;
        self.key_bits |= bit;
    }
}

impl Object {
    const INDEXED_FROM: usize = 128;

    pub(crate) fn with_capacity(capacity: usize) -> Object {
        Object { entries: Vec::with_capacity(capacity), ..Object::default() }
    }

    /// The object of `entries`, no two of which have exactly the same key.
    #[inline]
    pub(crate) fn of_distinct(entries: Vec<Entry>) -> Object {
        let mut digest = Digest::default();
        entries.iter().for_each(|entry| digest.include(&entry.key, &entry.value));
        Object::of_digested(entries, digest)
    }

    /// The same, where `digest` has included each of the entries.
    #[inline(always)]
    pub(crate) fn of_digested(entries: Vec<Entry>, digest: Digest) -> Object {
        let Digest { summary, key_bits, .. } = digest;
        let mut object = Object { entries, index: None, key_bits, summary };
        if object.len() >= Self::INDEXED_FROM {
            object.reindex();
        }
        object
    }

    /// Whether two of its keys are exactly the same, which [`Object::of_distinct`] must not be given.
    pub(crate) fn repeats_a_key(&self) -> bool {
        if self.index.is_some() {
            let mut seen = rustc_hash::FxHashSet::default();
            return !self.entries.iter().all(|entry| seen.insert(entry.key.as_str()));
        }
        self.has_two_keys(|one, other| one == other)
    }

    /// Whether two of its keys differ only in letter case.
    pub(crate) fn has_keys_differing_in_case(&self) -> bool {
        if let Some(index) = &self.index {
            return index.len() < self.len();
        }
        self.has_two_keys(same)
    }

    /// Whether two of its keys `are_alike`, which must be false for any that differ in more than letter case.
    fn has_two_keys(&self, are_alike: impl Fn(&str, &str) -> bool) -> bool {
        let mut seen = 0;
        self.entries.iter().enumerate().any(|(index, Entry { key, .. })| {
            let may_be_seen = seen & key_bit(key) != 0 || !key.is_ascii();
            seen |= key_bit(key);
            may_be_seen && self.entries[..index].iter().any(|it| are_alike(&it.key, key))
        })
    }

    /// The value of an object with these members.
    pub(crate) fn of<const N: usize>(members: [(&str, Value); N]) -> Value {
        members.into_iter().collect::<Object>().into()
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Text, &Value)> {
        self.entries.iter().map(|entry| (&entry.key, &entry.value))
    }

    /// The entry with exactly this key, or else the first that differs only in letter case.
    #[inline(always)]
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|index| &self.entries[index])
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Sets the member with exactly this key, and gives the value that it had.
    pub(crate) fn insert(
        &mut self,
        key: impl Into<Text>,
        value: impl Into<Value>,
    ) -> Option<Value> {
        self.insert_entry(Entry { key: key.into(), value: value.into(), offset: 0 })
    }

    pub(crate) fn insert_entry(&mut self, entry: Entry) -> Option<Value> {
        let bit = key_bit(&entry.key);
        let twin = match self.index {
            _ if self.key_bits & bit == 0 => None,
            Some(_) => self.position(&entry.key).filter(|&i| self.entries[i].key == entry.key),
            None => self.entries.iter().position(|other| other.key == entry.key),
        };
        if let Some(index) = twin {
            return Some(self.replace(index, entry));
        }
        self.summary.include(&entry.key, &entry.value);
        self.key_bits |= bit;
        if let Some(index) = &mut self.index {
            index.entry(fold(&entry.key)).or_insert(self.entries.len());
        }
        self.entries.push(entry);
        if self.entries.len() == Self::INDEXED_FROM {
            self.reindex();
        }
        None
    }

    /// Sets the member that has this key in any letter case, in place and under this spelling.
    pub(crate) fn set(&mut self, key: impl Into<Text>, value: impl Into<Value>) {
        let entry = Entry { key: key.into(), value: value.into(), offset: 0 };
        match self.position(&entry.key) {
            Some(index) => drop(self.replace(index, entry)),
            None => drop(self.insert_entry(entry)),
        }
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Value> {
        let removed = self.entries.remove(self.position(key)?);
        self.reindex();
        self.summarise();
        Some(removed.value)
    }

    fn replace(&mut self, index: usize, entry: Entry) -> Value {
        self.key_bits |= key_bit(&entry.key);
        let old = std::mem::replace(&mut self.entries[index], entry);
        let gone = old.value.summary();
        if gone.unknown || gone.marked {
            self.summarise();
        } else {
            self.summary.size = self.summary.size.saturating_sub(gone.size);
            self.summary.include("", &self.entries[index].value);
        }
        old.value
    }

    /// The index of the entry with exactly this key, or else of the first that differs only in letter case.
    #[inline(always)]
    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        // The compiler works out the bit of a fixed key.
        let is_absent = self.key_bits & key_bit(key) == 0 && key.is_ascii();
        if is_absent {
            return None;
        }
        let searched = if self.index.is_some() { &[][..] } else { &self.entries };
        let exact = searched.iter().position(|entry| entry.key.as_str() == key);
        exact.or_else(|| self.position_in_any_case(key))
    }

    #[inline(never)]
    fn position_in_any_case(&self, key: &str) -> Option<usize> {
        let first = match &self.index {
            Some(index) => *index.get(&fold(key))?,
            None if key.is_ascii() => self.entries.iter().position(|it| is_word(&it.key, key))?,
            None => self.entries.iter().position(|entry| same(&entry.key, key))?,
        };
        let exact = self.entries[first..].iter().position(|entry| &*entry.key == key);
        Some(first + exact.unwrap_or(0))
    }

    fn summarise(&mut self) {
        self.summary = Summary::default();
        for entry in &self.entries {
            self.summary.include(&entry.key, &entry.value);
        }
    }

    fn reindex(&mut self) {
        self.index = (self.entries.len() >= Self::INDEXED_FROM).then(|| {
            let keys = self.entries.iter().enumerate().rev();
            Box::new(keys.map(|(index, entry)| (fold(&entry.key), index)).collect())
        });
    }
}

/// One of 64 bits, by the length and the outer letters of `key`. ASCII keys that are the same share it.
#[inline(always)]
fn key_bit(key: &str) -> u64 {
    let (Some(first), Some(last)) = (key.bytes().next(), key.bytes().last()) else { return 1 };
    1 << ((key.len() + 5 * usize::from(first | 0x20) + 9 * usize::from(last | 0x20)) % 64)
}

impl<K: Into<Text>> FromIterator<(K, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(members: I) -> Object {
        let members = members.into_iter();
        let mut object = Object::with_capacity(members.size_hint().0);
        members.for_each(|(key, value)| drop(object.insert(key, value)));
        object
    }
}
