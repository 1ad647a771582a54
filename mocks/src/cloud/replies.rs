//! The scripted replies, sorted so that a call meets only those that fit it, however many there are.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use armrepro_arm::{Method, Phase, Response, Scope, Time};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value as Json, json};

use crate::format::Reply;
use crate::pattern::Table;

/// A call, as a reply sees it.
pub(super) struct Sent<'a> {
    pub(super) phase: Phase,
    pub(super) method: Method,
    pub(super) path: &'a str,
    pub(super) body: Option<&'a Json>,
}

#[derive(Debug, Default)]
pub(super) struct Replies {
    /// In the order of adding.
    all: Vec<Scripted>,
    groups: Vec<Group>,
    /// The index of each group.
    by_path: Table<usize>,
}

/// A reply, and what is left of it.
#[derive(Debug)]
struct Scripted {
    reply: Arc<Reply>,
    /// The number of its file.
    layer: usize,
    times: Option<u64>,
    /// The moment at which it stops holding, once that is known.
    ends: Option<Time>,
}

/// The replies of one file that have one `path`.
#[derive(Debug, Default)]
struct Group {
    /// Their distinct `bodyContains`.
    texts: IndexSet<String>,
    /// Finds those in a body, where there are many.
    finder: Option<AhoCorasick>,
    /// The indexes of the replies that ask the same of a call, in order.
    queues: IndexMap<CallKey, VecDeque<usize>>,
}

/// A method, whether the phase is preflight, and the index of a text. `None` fits any call.
type CallKey = (Option<Method>, Option<bool>, Option<usize>);

/// How many texts are simply looked for in turn.
const SCANNED: usize = 16;

impl Replies {
    pub(super) fn add<'a>(
        &mut self,
        scope: &Scope,
        layer: usize,
        replies: impl Iterator<Item = &'a Arc<Reply>>,
    ) {
        let (first, mut known) = (self.groups.len(), HashMap::new());
        for reply in replies {
            let index = *known.entry(&reply.path).or_insert_with(|| {
                self.by_path.add(scope, layer, &reply.path, self.groups.len());
                self.groups.push(Group::default());
                self.groups.len() - 1
            });
            let group = &mut self.groups[index];
            let text = reply.body_contains.clone().map(|text| group.texts.insert_full(text).0);
            let condition = (reply.method, reply.phase.map(|it| it == Phase::Preflight), text);
            group.queues.entry(condition).or_default().push_back(self.all.len());
            self.all.push(Scripted { reply: reply.clone(), layer, times: reply.times, ends: None });
        }
        for group in self.groups[first..].iter_mut().filter(|it| it.texts.len() > SCANNED) {
            // This kind is the quickest to build.
            let kind = Some(AhoCorasickKind::NoncontiguousNFA);
            group.finder = AhoCorasick::builder().kind(kind).build(&group.texts).ok();
        }
    }

    pub(super) fn reads_body(&self, path: &str) -> bool {
        self.by_path.all(path).any(|&index| !self.groups[index].texts.is_empty())
    }

    /// The answer of the first reply that fits, in the topmost file that has one.
    pub(super) fn answer(&mut self, now: Time, sent: &Sent<'_>) -> Option<Response> {
        let body = std::cell::LazyCell::new(|| sent.body.map(Json::to_string));
        let mut fitting = Vec::new();
        for &index in self.by_path.all(sent.path) {
            let group = &mut self.groups[index];
            let body = if group.texts.is_empty() { None } else { body.as_deref() };
            let texts = body.map(|body| group.texts_in(body)).unwrap_or_default();
            for condition in conditions(sent, texts) {
                let Some(queue) = group.queues.get_mut(&condition) else { continue };
                while queue.pop_front_if(|first| self.all[*first].times == Some(0)).is_some() {}
                fitting.extend(queue.iter().copied().find(|&it| self.all[it].holds(now)));
            }
        }
        let first = fitting.into_iter().min_by_key(|&it| (Reverse(self.all[it].layer), it))?;
        Some(self.all[first].answer(now))
    }
}

/// Every condition that a call meets, given the `texts` that its body holds.
fn conditions(sent: &Sent<'_>, texts: BTreeSet<usize>) -> impl Iterator<Item = CallKey> + use<> {
    let (method, phase) = (Some(sent.method), Some(sent.phase == Phase::Preflight));
    texts.into_iter().map(Some).chain([None]).flat_map(move |text| {
        [(method, phase, text), (method, None, text), (None, phase, text), (None, None, text)]
    })
}

impl Group {
    fn texts_in(&self, body: &str) -> BTreeSet<usize> {
        match &self.finder {
            Some(finder) => {
                finder.find_overlapping_iter(body).map(|it| it.pattern().as_usize()).collect()
            }
            None => (0..self.texts.len()).filter(|&it| body.contains(&self.texts[it])).collect(),
        }
    }
}

impl Scripted {
    fn holds(&self, now: Time) -> bool {
        self.times != Some(0) && self.ends.is_none_or(|ends| now < ends)
    }

    fn answer(&mut self, now: Time) -> Response {
        let reply = &self.reply;
        self.times = self.times.map(|times| times - 1);
        self.ends = self.ends.or(reply.lasts.map(|lasts| now.after(lasts.0)));
        Response {
            headers: reply.headers.iter().map(|(name, it)| (name.clone(), it.text())).collect(),
            seconds: reply.seconds.0,
            fired: reply.defect.iter().cloned().collect(),
            ..Response::new(reply.status.0, reply.body.clone().unwrap_or_else(|| json!({})))
        }
    }
}
