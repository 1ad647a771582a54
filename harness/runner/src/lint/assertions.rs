//! Finds assertions that cannot fail: by their form, or because what they forbid is misspelt.

use std::collections::BTreeSet;

use armrepro_arm::name::fold;
use armrepro_arm::{JsonPath, id};
use armrepro_engine::TemplateView;
use serde_json::{Value as Json, json};

use crate::case::upgrade::BY_ID;
use crate::case::{Case, Expected, ScenarioRun, Transport};
use crate::judge::{id_matcher, section_by_id};
use crate::pattern::syntax::{
    ABSENT, COUNT, EVERY, MIN, Mistake, NONE, NOT, ONE_OF, SOME, WHERE, has_star, is_operator,
    member_name, of_matches,
};
use crate::pattern::{elements, matches};

/// The findings for each outcome of `case`, by their paths in `expected.json`.
pub(super) fn that_cannot_fail(case: &Case) -> Vec<Mistake> {
    let defects = case.scenario.defects();
    let run = |era| case.scenario.run(&defects.active(&From::from(era)), Transport::InProcess).ok();
    let runs = std::cell::LazyCell::new(|| {
        case.default_eras().into_iter().filter_map(run).collect::<Vec<_>>()
    });
    let mut found = Vec::new();
    for entry in [None].into_iter().chain((0..case.expected.known.len()).map(Some)) {
        let outcome = json!(case.expected.entry(entry));
        for (name, section) in
            outcome.as_object().into_iter().flatten().filter(|it| !it.1.is_null())
        {
            let path = Expected::path_of(entry).child(&**name);
            let is_empty = *section == json!({}) || *section == json!([]) && name != "diagnostics";
            if is_empty && name != "error" {
                found.push((path, format!("an empty '{name}' asserts nothing")));
                continue;
            }
            by_form(section, &path, &mut found);
            if name == "noCalls" || name == "outputs" || BY_ID.contains(&name.as_str()) {
                Search { case, runs: &runs, found: &mut found }.section(name, section, &path);
            }
        }
    }
    found
}

fn by_form(pattern: &Json, path: &JsonPath, found: &mut Vec<Mistake>) {
    let choices = pattern.get(ONE_OF).and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
    let has_opposite = |choice: &Json| {
        choices.contains(&json!({NOT: choice}))
            || *choice == json!({ABSENT: true}) && choices.contains(&json!({ABSENT: false}))
    };
    if choices.iter().any(has_opposite) {
        found
            .push((path.child(ONE_OF), "this cannot fail: one of the choices always holds".into()));
    }
    let bounds = pattern.get(COUNT).and_then(Json::as_object).filter(|bounds| bounds.len() == 1);
    if bounds.and_then(|it| it.get(MIN)?.as_f64()).is_some_and(|least| least <= 0.0) {
        found.push((path.child(COUNT), "this cannot fail: no count is less than 0".into()));
    }
    for inner in JsonPath::default().children(pattern) {
        inner.get(pattern).into_iter().for_each(|it| by_form(it, &path.join(&inner), found));
    }
}

/// Looks at what the case's runs really hold.
struct Search<'a> {
    case: &'a Case,
    runs: &'a [ScenarioRun],
    found: &'a mut Vec<Mistake>,
}

impl Search<'_> {
    fn section(&mut self, name: &str, section: &Json, path: &JsonPath) {
        let (scope, runs) = (&self.case.scenario.scope, self.runs);
        if name == "outputs" {
            let values = |run: &ScenarioRun| -> Json {
                let outputs = run.outcome.outputs.iter().flatten();
                outputs.map(|(name, output)| (name.clone(), output["value"].clone())).collect()
            };
            let all: Vec<Json> = runs.iter().map(values).collect();
            return self.members(section, &all.iter().collect::<Vec<_>>(), path, false);
        }
        for (index, call) in section.as_array().into_iter().flatten().enumerate() {
            let key = call["path"].as_str().unwrap_or("*");
            let is_path = id_matcher(key, scope);
            let made =
                runs.iter().flat_map(|run| &run.outcome.calls).filter(|it| is_path(&it.path));
            let bodies: Vec<&Json> = made.clone().filter_map(|it| it.body.as_ref()).collect();
            if made.count() == 0 {
                self.matches_nothing(
                    key,
                    !call["body"].is_null(),
                    &path.child(index).child("path"),
                );
            }
            self.members(&call["body"], &bodies, &path.child(index).child("body"), true);
        }
        let actual: Vec<_> = runs.iter().filter_map(|run| section_by_id(name, run)).collect();
        for (key, pattern) in section.as_object().into_iter().flatten() {
            let (is_id, path) = (id_matcher(key, scope), path.child(&**key));
            let all = actual.iter().flat_map(|(by_id, _)| by_id);
            let found: Vec<Json> = all.filter(|(id, _)| is_id(id)).map(|it| it.1.clone()).collect();
            let (whole, nothing) = match has_star(key) {
                true => (of_matches(pattern), Some(json!([]))),
                false => (pattern.clone(), None),
            };
            if found.is_empty() && matches(&whole, nothing.as_ref(), &[]) {
                let is_absence = [json!({ABSENT: true}), json!({COUNT: 0})].contains(pattern);
                self.matches_nothing(key, !is_absence, &path);
            } else if has_star(key) {
                let each = pattern
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|it| !is_operator(it.0) || it.0 == NOT);
                let each: Json = each.map(|(key, value)| (key.clone(), value.clone())).collect();
                self.members(&each, &found.iter().collect::<Vec<_>>(), &path, false);
                self.elements(pattern, &[&found], &path, false);
            } else {
                self.members(pattern, &found.iter().collect::<Vec<_>>(), &path, false);
            }
        }
    }

    /// An id that is only forbidden may rightly match nothing, unless it is nearly a type of the template.
    fn matches_nothing(&mut self, key: &str, has_condition: bool, path: &JsonPath) {
        let views =
            self.case.scenario.steps.iter().map(|it| TemplateView::new(&it.template.document));
        let resources: Vec<_> =
            views.flat_map(|it| it.templates()).flat_map(|it| it.resources()).collect();
        let types: BTreeSet<&str> =
            resources.iter().flat_map(|it| id::segments(&it.resource_type)).collect();
        let is_name = |word: &str| resources.iter().any(|it| fold(&it.name).contains(&fold(word)));
        let unknown = id::segments(key).map(|word| word.trim_matches('*')).filter(|word| {
            !is_name(word)
                && !types
                    .iter()
                    .any(|it| fold(it).contains(&fold(word)) && key.contains(&format!("{word}*")))
                && !types.iter().any(|it| fold(it) == fold(word))
        });
        let meant = unknown.filter_map(|word| nearest(word, types.iter().copied())).next();
        let cause = "this cannot fail: it matches nothing under any of the case's profiles";
        match meant {
            Some(meant) => {
                self.found.push((path.clone(), format!("{cause}; did you mean '{meant}'?")))
            }
            None if has_condition && !self.runs.is_empty() => {
                self.found.push((path.clone(), cause.into()))
            }
            None => {}
        }
    }

    /// Finds a key that none of `actual` has, where that makes the assertion hold and they have a similar one.
    ///
    /// `is_forbidden` says that the assertion holds if `pattern` does not match.
    fn members(&mut self, pattern: &Json, actual: &[&Json], path: &JsonPath, is_forbidden: bool) {
        let arrays: Vec<&Vec<Json>> = actual.iter().filter_map(|it| it.as_array()).collect();
        self.elements(pattern, &arrays, path, is_forbidden);
        for (key, inner) in pattern.as_object().into_iter().flatten() {
            let path = path.child(&**key);
            if key == NOT {
                self.members(inner, actual, &path, !is_forbidden);
            } else if !is_operator(key) {
                let values: Vec<&Json> =
                    actual.iter().filter_map(|it| it.get(member_name(key))).collect();
                let keys = actual.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys());
                let holds_anyway = values.is_empty() && matches(inner, None, &[]) != is_forbidden;
                match nearest(member_name(key), keys.map(String::as_str)).filter(|_| holds_anyway) {
                    Some(meant) => {
                        let cause = format!(
                            "this cannot fail: nothing has a member '{key}'; did you mean '{meant}'?"
                        );
                        self.found.push((path, cause));
                    }
                    None => self.members(inner, &values, &path, is_forbidden),
                }
            }
        }
    }

    /// The same for what `pattern` says of the elements of `arrays`.
    fn elements(
        &mut self,
        pattern: &Json,
        arrays: &[&Vec<Json>],
        path: &JsonPath,
        is_forbidden: bool,
    ) {
        let kept: Vec<&Json> =
            arrays.iter().flat_map(|it| elements(pattern, it, &[])).map(|it| it.1).collect();
        for (key, is_negated) in [(EVERY, false), (SOME, false), (NONE, true)] {
            if let Some(inner) = pattern.get(key) {
                self.members(inner, &kept, &path.child(key), is_forbidden != is_negated);
            }
        }
        if let Some(filter) = pattern.get(WHERE).filter(|_| kept.is_empty()) {
            self.members(
                filter,
                &arrays.iter().copied().flatten().collect::<Vec<_>>(),
                &path.child(WHERE),
                true,
            );
        }
    }
}

/// One of `known` that `word` is probably a misspelling of. Names that differ only in digits are two names.
fn nearest<'a>(word: &str, mut known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
    known.find(|other| {
        letters(other) != letters(word)
            && strsim::damerau_levenshtein(&fold(other), &fold(word)) <= (word.len() / 6).min(2)
    })
}
