//! The pass that removes at once all resources and outputs that hold no fault.

use std::collections::{HashMap, VecDeque};

use aho_corasick::AhoCorasick;
use armrepro_arm::JsonPath;
use armrepro_engine::{ResourceView, TemplateView};
use serde_json::Value as Json;

use super::cuts::top_resources;
use super::draft;
use super::edits::{names, remove_all, remove_unused};
use super::search::DraftSearch;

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

/// Which of a template's resources each of its expressions and dependencies seems to name.
struct Uses {
    resources: Vec<ResourceView>,
    texts: Vec<UsingText>,
}

struct UsingText {
    path: JsonPath,
    /// The index of the resource that it stands in.
    holder: Option<usize>,
    named: Vec<usize>,
    is_dependency: bool,
}

impl Uses {
    fn new(draft: &Json, template: &TemplateView) -> Option<Uses> {
        let resources = top_resources(template);
        let all = resources.iter().enumerate();
        let (owners, needles): (Vec<usize>, Vec<String>) = all
            .clone()
            .flat_map(|(at, it)| names(it).into_iter().map(move |name| (at, name)))
            .unzip();
        let finder = AhoCorasick::new(needles).ok()?;
        let holders: HashMap<_, _> = all.map(|(index, it)| (&it.path[..], index)).collect();
        let expressions = template.expressions().into_iter();
        let reads = expressions.filter(|path| !path.ends_in(&["dependsOn", "*"]));
        let waits = resources.iter().flat_map(|it| &it.depends_on).map(|(path, _)| path.clone());
        let text = |(path, is_dependency): (JsonPath, bool)| {
            // An entry of `dependsOn` may be a bare name, so each text is quoted as an expression would.
            let text = format!("'{}'", path.get(draft).and_then(Json::as_str).unwrap_or_default());
            let named =
                finder.find_overlapping_iter(&text).map(|it| owners[it.pattern()]).collect();
            let holder =
                path[..].get(..template.path.len() + 2).and_then(|it| holders.get(it)).copied();
            UsingText { path, holder, named, is_dependency }
        };
        let texts =
            reads.map(|it| (it, false)).chain(waits.map(|it| (it, true))).map(text).collect();
        Some(Uses { resources, texts })
    }

    /// For each resource, how many reads lie between it and a fault. With `waits`, dependencies count too.
    fn distances(
        &self,
        holds_fault: &dyn Fn(&JsonPath) -> bool,
        faulty_outputs: &[JsonPath],
        waits: bool,
    ) -> Vec<usize> {
        let faulty = (0..self.resources.len()).filter(|&it| holds_fault(&self.resources[it].path));
        let mut open: VecDeque<(usize, usize)> = faulty.map(|resource| (resource, 0)).collect();
        let mut named = vec![Vec::new(); self.resources.len()];
        for text in self.texts.iter().filter(|text| waits || !text.is_dependency) {
            match text.holder {
                Some(holder) => named[holder].extend(&text.named),
                None if faulty_outputs.iter().any(|output| text.path.is_within(output)) => {
                    open.extend(text.named.iter().map(|&resource| (resource, 1)))
                }
                None => {}
            }
        }
        let mut distances = vec![usize::MAX; self.resources.len()];
        while let Some((resource, distance)) = open.pop_front() {
            if distances[resource] == usize::MAX {
                distances[resource] = distance;
                open.extend(named[resource].iter().map(|&next| (next, distance + 1)));
            }
        }
        distances
    }
}
