//! Holds the smallest draft so far, and tries edits on it.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use armrepro_arm::{DefectSet, Fault, JsonPath};
use armrepro_engine::{Job, Position, RunError, Term};
use serde_json::Value as Json;

use super::draft;
use super::edits::{remove_all, remove_unused};
use super::goal::Goal;
use super::required::Objections;
use super::symptom::{CauseKind, Symptom};
use crate::case::{Scenario, ScenarioRun, Transport, Version};
use crate::mask::Mask;
use crate::missing_mocks::missing_mocks;

/// The work of one search, in about the bytes that it copies and runs. A clock would make the result vary.
const WORK: usize = 1 << 30;
/// What a run costs, however small.
const RUN: usize = 10_000;
/// What each of its calls and jobs costs.
const CALL: usize = 1_000;
/// What a run costs that goes on until one of the engine's limits stops it.
const LIMIT: usize = WORK / 16;
/// How often mocks are added. Each answer may show the next thing that is missing.
const MENDING_ROUNDS: usize = 10;

/// How a draft ends with no defect on.
#[derive(PartialEq)]
enum Control {
    /// It is not run, as no defect fired; or it gives no answer.
    Absent,
    Fails(Symptom),
    /// Once this holds it must go on holding, or the result would be no test of the fix.
    Mended,
}

pub(super) struct DraftSearch {
    draft: Json,
    /// The length of the draft's text. Every edit must lower it, so the search ends.
    size: usize,
    /// The paths at which the draft's failure arises.
    faults: Vec<JsonPath>,
    pub(super) goal: Goal,
    pub(super) active: DefectSet,
    control: Control,
    /// What Azure has against the draft, once that is known.
    objections: Option<Objections>,
    /// Whether a control that fails must go on failing in the same way, unless it is mended.
    pub(super) keeps_control_error: bool,
    /// The hashes of the drafts that were tried. Each round proposes many of the last round's again.
    tried: HashSet<u64>,
    work: usize,
}

impl DraftSearch {
    /// Nothing if `draft` does not meet the goal.
    pub(super) fn new(draft: Json, goal: Goal, active: DefectSet) -> Option<DraftSearch> {
        let (draft_so_far, size, faults, tried, work) = Default::default();
        let mut search = DraftSearch {
            draft: draft_so_far,
            size,
            faults,
            goal,
            active,
            control: Control::Absent,
            objections: None,
            keeps_control_error: false,
            tried,
            work,
        };
        search.adopt(draft).then_some(search)
    }

    pub(super) fn draft(&self) -> &Json {
        &self.draft
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Whether a fault stands at or below `path`.
    pub(super) fn has_fault_within(&self, path: &JsonPath) -> bool {
        self.faults.iter().any(|fault| fault.is_within(path))
    }

    pub(super) fn runs(&self) -> usize {
        self.tried.len()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.work >= WORK
    }

    /// Keeps the result of `edit` if it is smaller and fails in the same way. An edit gives up with `None`.
    pub(super) fn attempt(&mut self, edit: impl FnOnce(&mut Json) -> Option<()>) -> bool {
        if self.is_spent() {
            return false;
        }
        self.work += self.size;
        let mut candidate = self.draft.clone();
        let Some(text) = edit(&mut candidate).map(|()| candidate.to_string()) else { return false };
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        text.len() < self.size && self.tried.insert(hasher.finish()) && self.adopt(candidate)
    }

    /// Tries `edit` with what it leaves unused removed, then without: an unused runtime value still delays a module.
    pub(super) fn attempt_tidily(&mut self, edit: impl Fn(&mut Json) -> Option<()>) -> bool {
        self.attempt(|draft| edit(draft).and_then(|()| remove_unused(draft))) || self.attempt(edit)
    }

    /// Tries `value` in the place of the one at `path`.
    pub(super) fn replace(&mut self, path: &JsonPath, value: Json) -> bool {
        path.get(&self.draft).is_some_and(|old| value.to_string().len() < old.to_string().len())
            && self.attempt(|draft| path.get_mut(draft).map(|old| *old = value))
    }

    /// Removes as many of the values that `list` gives the paths of as it can: all, then halves, down to single ones.
    pub(super) fn cut(&mut self, list: impl Fn(&Json) -> Vec<JsonPath>) {
        let mut parts = list(&self.draft);
        let mut length = parts.len();
        while length > 0 && !self.is_spent() {
            // From the end, so that a removal does not move the parts that are yet to be tried.
            let mut end = parts.len();
            while end > 0 {
                let start = end.saturating_sub(length);
                if self.remove(&parts[start..end]) {
                    parts = list(&self.draft);
                }
                end = start.min(parts.len());
            }
            length = if length == 1 { 0 } else { length.div_ceil(2).min(parts.len()) };
        }
    }

    fn remove(&mut self, parts: &[JsonPath]) -> bool {
        self.attempt(|draft| {
            remove_all(draft, parts);
            Some(())
        })
    }

    /// The value of `term` at `path` in the draft, if it is known up front.
    pub(super) fn evaluate(&mut self, path: &JsonPath, term: &Term) -> Option<Json> {
        self.work += RUN + self.size;
        let roots = draft::roots(&self.draft);
        let index = roots.iter().position(|root| path.is_within(root))?;
        let scenario = draft::scenario(&self.draft)?;
        scenario.evaluate(&scenario.steps[index], &path[roots[index].len()..].into(), term)
    }

    /// For each resource and path inside it, that path and the value that the draft sends there.
    ///
    /// A value that is never sent, or that holds a secret, is a made-up text.
    pub(super) fn sent(&mut self, places: &[(&JsonPath, &JsonPath)]) -> Vec<(JsonPath, Json)> {
        let scenario = (!places.is_empty()).then(|| draft::scenario(&self.draft)).flatten();
        let Some(scenario) = scenario else { return Vec::new() };
        let Some(run) = self.run(&scenario, &self.active.clone()) else { return Vec::new() };
        let (root, outcome) = (&draft::roots(&self.draft)[run.step - 1], &run.outcome);
        let mask = Mask::new(&outcome.secrets);
        let value = |resource: &JsonPath, path: &JsonPath| {
            let document = &scenario.steps[run.step - 1].template.document;
            let position = Some(document.locate(resource.strip_prefix(&root[..])?));
            let is_own = |job: &&Job| job.place.as_ref().is_some_and(|it| it.position == position);
            let job = outcome.jobs.iter().find(is_own)?;
            let inner = JsonPath::from(&path[resource.len()..]);
            let value = match outcome.deployments.iter().find(|it| it.id == job.resource_id) {
                Some(module) => inner.get(&module.to_json()).cloned(),
                None => job
                    .calls
                    .iter()
                    .find_map(|&it| inner.get(outcome.calls[it].body.as_ref()?))
                    .cloned(),
            }?;
            let mut masked = value.clone();
            mask.json(&mut masked);
            (masked == value).then(|| Term::Literal(value).to_template())
        };
        let sent = |&(resource, path): &(_, &JsonPath)| {
            (path.clone(), value(resource, path).unwrap_or("a".into()))
        };
        places.iter().map(sent).collect()
    }

    /// Takes `candidate`, of whatever size, if it fails in the same way.
    pub(super) fn adopt(&mut self, candidate: Json) -> bool {
        let Some(scenario) = draft::scenario(&candidate) else { return false };
        let run = self.run(&scenario, &self.active.clone());
        let Some(run) = run.filter(|run| self.goal.is_met(&scenario, run)) else { return false };
        let mut racers = Vec::new();
        if let Some(race) = &self.goal.race {
            let (runs, found) = race.find(&scenario, &run);
            self.work += runs * self.cost_of(&run);
            let Some(positions) = found else { return false };
            racers = positions;
        }
        let has_rules = scenario.version != Version::One;
        let surveyed = has_rules.then(|| self.run(&scenario, &Objections::switches())).flatten();
        let objections = surveyed.map(|run| Objections::of(&run.outcome));
        if objections
            .as_ref()
            .zip(self.objections.as_ref())
            .is_some_and(|(own, earlier)| !own.are_among(earlier))
        {
            return false;
        }
        if !self.goal.fired.is_empty() {
            let control = match self.run(&scenario, &DefectSet::new()) {
                Some(run) if self.goal.is_mended(&scenario, &run) => Control::Mended,
                Some(run) => Control::Fails(Symptom::of(&run.outcome)),
                None => Control::Absent,
            };
            let must_stay = self.control == Control::Mended || self.keeps_control_error;
            if must_stay && control != self.control && control != Control::Mended {
                return false;
            }
            self.control = control;
        }
        self.objections = objections;
        self.faults = faults(&candidate, &run, &racers);
        self.size = candidate.to_string().len();
        self.draft = candidate;
        true
    }

    /// Adds the mocks with which the draft deploys once the defect is fixed, if they are all that it lacks.
    ///
    /// A report of a template that is refused up front often comes with none.
    pub(super) fn complete_mocks(&mut self) -> Option<()> {
        matches!(self.control, Control::Fails(_)).then_some(())?;
        let mut draft = self.draft.clone();
        for _ in 0..MENDING_ROUNDS {
            let scenario = draft::scenario(&draft)?;
            let run = self.run(&scenario, &DefectSet::new())?;
            if self.goal.is_mended(&scenario, &run) {
                return self.adopt(draft).then_some(());
            }
            draft::overlay(&mut draft["mocks"], &missing_mocks(&run.outcome, &scenario.scope)?, 0);
        }
        None
    }

    fn run(&mut self, scenario: &Scenario, defects: &DefectSet) -> Option<ScenarioRun> {
        let run = scenario.run(defects, Transport::InProcess);
        self.work += match &run {
            Ok(run) => self.cost_of(run),
            Err(RunError { fault: Fault::Limit(_), .. }) => LIMIT,
            Err(_) => RUN + self.size,
        };
        run.ok()
    }

    fn cost_of(&self, run: &ScenarioRun) -> usize {
        RUN + self.size + CALL * (run.outcome.calls.len() + run.outcome.jobs.len())
    }
}

/// Where the first cause of each kind stands. One of a kind is enough to fail in the same way.
///
/// `racers` are the two jobs of the race that is kept.
fn faults(draft: &Json, run: &ScenarioRun, racers: &[Position]) -> Vec<JsonPath> {
    let root = &draft::roots(draft)[run.step - 1];
    let mut kinds = BTreeSet::new();
    let causes =
        run.outcome.causes.iter().filter(|cause| kinds.insert(CauseKind::of(&run.outcome, cause)));
    let positions = causes.filter_map(|cause| {
        let places = cause.modules.iter().chain(&cause.place).rev();
        places
            .filter_map(|place| place.position.as_ref())
            .find(|it| it.document().name() == crate::case::TEMPLATE)
    });
    let racers = racers.iter().filter(|it| it.document().name() == crate::case::TEMPLATE);
    positions.chain(racers).map(|position| root.join(&position.path())).collect()
}
