//! Takes whole stretches out of a long chain of reads, where no cause says which part matters.
//!
//! No link can go alone, since the next one reads it. So plain cuts would take a round for each link.

use std::collections::HashSet;

use armrepro_arm::JsonPath;
use armrepro_engine::{TemplateView, Term};
use serde_json::Value as Json;

use super::edits::remove_all;
use super::search::DraftSearch;
use super::uses::{Uses, UsingText};

/// Up to so many links are left to the other passes, which keep more of what the template said.
const FEW_LINKS: usize = 8;

/// Removes as many links of the template at `template` as it can: all, then halves, and so on.
pub(super) fn shorten(search: &mut DraftSearch, template: &JsonPath) -> Option<()> {
    (template.child("resources").children(search.draft()).len() > FEW_LINKS).then_some(())?;
    let mut chain = Chain::new(search.draft(), template).filter(|it| it.links.len() > FEW_LINKS)?;
    let mut length = chain.links.len();
    while length > 0 {
        let mut end = chain.links.len();
        while end > 0 && !search.is_spent() {
            let start = end.saturating_sub(length);
            if chain.remove(search, &chain.links[start..end].iter().copied().collect()) {
                chain = Chain::new(search.draft(), template)?;
            }
            end = start.min(chain.links.len());
        }
        length = if length == 1 { 0 } else { length.div_ceil(2).min(chain.links.len()) };
    }
    Some(())
}

struct Chain {
    /// Of its expressions, only those that read.
    uses: Uses,
    /// For each resource, the indexes of its texts.
    held: Vec<Vec<usize>>,
    /// The indexes of the resources that read and may be read.
    links: Vec<usize>,
}

impl Chain {
    fn new(draft: &Json, template: &JsonPath) -> Option<Chain> {
        let mut uses = Uses::new(draft, &TemplateView::at(draft, template))?;
        uses.texts.retain(|text| {
            let term = || text.path.get(draft)?.as_str().and_then(Term::parse);
            text.is_dependency || term().is_some_and(|term| !term.reads().is_empty())
        });
        let mut held = vec![Vec::new(); uses.resources.len()];
        for (index, text) in uses.texts.iter().enumerate() {
            text.holder.into_iter().for_each(|holder| held[holder].push(index));
        }
        let reads = || uses.texts.iter().filter(|text| !text.is_dependency);
        let read: HashSet<usize> = reads().flat_map(|text| &text.named).copied().collect();
        // Where names are spelt in two ways, the text does not tell who is read.
        let holders = reads().filter_map(|text| {
            text.holder.filter(|holder| read.contains(holder) || text.named.is_empty())
        });
        let mut links = Vec::from_iter(holders);
        links.sort_unstable();
        links.dedup();
        Some(Chain { uses, held, links })
    }

    /// Tries to do without the resources `gone`.
    ///
    /// A read of one of them gives way to the value that it had, or else to the read at the stretch's far end.
    fn remove(&self, search: &mut DraftSearch, gone: &HashSet<usize>) -> bool {
        let Uses { resources, texts } = &self.uses;
        let kept = texts.iter().filter_map(|text| Some((text.holder?, text)));
        let kept = kept.filter(|(holder, _)| !gone.contains(holder));
        let kept = Vec::from_iter(kept.map(|(holder, text)| (&resources[holder].path, text)));
        let is_cut = |text: &UsingText| text.named.iter().any(|named| gone.contains(named));
        let cut = Vec::from_iter(kept.iter().map(|(_, text)| *text).filter(|text| is_cut(text)));
        let paths = resources.iter().enumerate().filter(|(index, _)| gone.contains(index));
        let paths = Vec::from_iter(paths.map(|(_, resource)| resource.path.clone()));

        let reads = kept.iter().filter(|(holder, text)| {
            let may_be_cut = text.named.is_empty() && !search.has_fault_within(holder);
            !text.is_dependency && (is_cut(text) || may_be_cut)
        });
        let reads = Vec::from_iter(reads.map(|(holder, text)| (*holder, &text.path)));
        let waits = cut.iter().filter(|text| text.is_dependency).map(|text| text.path.clone());
        let values = search.sent(&reads);
        let with_waits = Vec::from_iter(paths.iter().cloned().chain(waits));
        search.attempt(|draft| {
            for (path, value) in values {
                *path.get_mut(draft)? = value;
            }
            remove_all(draft, &with_waits);
            Some(())
        }) || search.attempt(|draft| {
            for text in cut {
                *text.path.get_mut(draft)? = self.beyond(text, gone)?.path.get(draft)?.clone();
            }
            remove_all(draft, &paths);
            Some(())
        })
    }

    /// Follows `text` through the resources `gone`, to the first text of its kind that names none of them.
    fn beyond<'a>(&'a self, text: &'a UsingText, gone: &HashSet<usize>) -> Option<&'a UsingText> {
        let next = |text: &UsingText| text.named.iter().find(|named| gone.contains(named)).copied();
        let way = std::iter::successors(Some(text), |text| {
            let mut own = self.held[next(text)?].iter().map(|&index| &self.uses.texts[index]);
            own.find(|other| other.is_dependency == text.is_dependency)
        });
        way.take(gone.len() + 1).find(|text| next(text).is_none())
    }
}
