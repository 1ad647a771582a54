//! The pass that removes at once all resources and outputs that hold no fault.

use armrepro_arm::JsonPath;
use armrepro_engine::TemplateView;

use super::draft;
use super::edits::{remove_all, remove_unused};
use super::search::DraftSearch;
use super::uses::Uses;

/// A chain of up to so many reads is kept whole. The later passes take it apart with more care.
const SHORT_CHAIN: usize = 4;

/// In each template that holds a fault, keeps as few resources around that as will do.
pub(super) fn bystanders(search: &mut DraftSearch) {
    let mut before = usize::MAX;
    while search.size() < before {
        before = search.size();
        for depth in 0.. {
            let mut templates = draft::templates(search.draft());
            templates.retain(|template| search.has_fault_within(&template.path));
            let Some(template) = templates.get(depth) else { break };
            isolate(search, template);
        }
        search.attempt(remove_unused);
    }
}

fn isolate(search: &mut DraftSearch, template: &TemplateView) {
    let Some(uses) = Uses::new(search.draft(), template) else { return };
    let holds_fault = |path: &JsonPath| search.has_fault_within(path);
    let outputs = template.outputs().into_iter().map(|output| output.path);
    let (faulty, outputs): (Vec<_>, Vec<_>) = outputs.partition(holds_fault);
    let [read, awaited] = [false, true].map(|waits| uses.distances(&holds_fault, &faulty, waits));

    let attempt = |search: &mut DraftSearch, distances: &[usize], reach: usize, fills: bool| {
        let is_kept = |resource: usize| distances[resource] <= reach;
        let kept = uses.texts.iter().filter(|text| text.holder.is_some_and(is_kept));
        let (waits, reads): (Vec<_>, Vec<_>) = kept.partition(|text| text.is_dependency);
        let waits = waits.into_iter().filter(|wait| !wait.named.iter().copied().any(is_kept));
        let cut =
            reads.into_iter().filter(|read| fills && !read.named.iter().copied().all(is_kept));
        let cut = cut.filter_map(|read| Some((&uses.resources[read.holder?].path, &read.path)));
        let values = search.sent(&Vec::from_iter(cut));
        let others = (0..distances.len()).filter(|&resource| !is_kept(resource));
        let others = others.map(|resource| uses.resources[resource].path.clone()).collect();
        let gone = [others, outputs.clone(), waits.map(|wait| wait.path.clone()).collect()];
        search.attempt(|draft| {
            for (path, value) in values {
                *path.get_mut(draft)? = value;
            }
            remove_all(draft, &gone.concat());
            Some(())
        })
    };
    if attempt(search, &read, 0, false) {
        return;
    }
    // A long chain is cut near the fault. Where it is cut, a read gives way to the value that it had.
    let length = read.iter().copied().filter(|&it| it < usize::MAX).max().unwrap_or(0);
    let reaches = std::iter::successors(Some(1), |reach| Some(reach * 2));
    let _ = reaches
        .take_while(|&reach| length > SHORT_CHAIN && reach < length)
        .any(|reach| attempt(search, &read, reach, true))
        || [read, awaited].iter().any(|all| attempt(search, all, usize::MAX - 1, false));
}
