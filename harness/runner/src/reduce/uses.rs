//! Which of a template's resources each of its expressions and dependencies seems to name.

use std::collections::{HashMap, VecDeque};

use aho_corasick::AhoCorasick;
use armrepro_arm::JsonPath;
use armrepro_engine::{ResourceView, TemplateView};
use serde_json::Value as Json;

use super::edits::{names, top_resources};

pub(super) struct Uses {
    pub(super) resources: Vec<ResourceView>,
    pub(super) texts: Vec<UsingText>,
}

pub(super) struct UsingText {
    pub(super) path: JsonPath,
    /// The index of the resource that it stands in.
    pub(super) holder: Option<usize>,
    pub(super) named: Vec<usize>,
    pub(super) is_dependency: bool,
}

impl Uses {
    pub(super) fn new(draft: &Json, template: &TemplateView) -> Option<Uses> {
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
    pub(super) fn distances(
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
