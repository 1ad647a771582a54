//! Runs a template again and again, and makes up what each run found missing.
//!
//! What is missing the engine says exactly. Which type a value needs it does not, so a failure
//! that no mock explains is met by trying other shapes for the placeholders that it involves.

use std::collections::BTreeSet;

use armrepro_arm::{JsonPath, Scope, Segment};
use armrepro_engine::{
    Cause, JsonType, Outcome, Parameters, Part, Position, Problem, Stage, Status, Term,
};
use serde_json::{Map, Value as Json, json};

use super::report::ReportedError;
use crate::files::ParameterEntries;
use crate::missing_mocks::{add_missing, get_or_create};
use crate::placeholder;

/// How often a template is run at most.
const RUNS: usize = 400;
/// How many placeholders are tried for one failure.
const SUSPECTS: usize = 6;

/// The parameters and the mocks of a case in the making.
#[derive(Clone, Debug)]
pub(super) struct Inputs {
    /// `{"parameters": …, "mocks": …}`, so that one path can lead into either.
    both: Json,
    /// Where the made-up values are. Nothing else is ever changed.
    placeholders: Vec<JsonPath>,
}

impl Inputs {
    pub(super) fn new(
        mut given: ParameterEntries,
        made_up: ParameterEntries,
        mocks: Json,
    ) -> Inputs {
        let path = |name: &String| JsonPath::of(["parameters", name, "value"]);
        let placeholders = made_up.keys().map(path).collect();
        given.extend(made_up);
        Inputs { both: json!({"parameters": given, "mocks": mocks}), placeholders }
    }

    /// The content of the parameters file. Its `settings` are never made up, so the caller has them.
    pub(super) fn parameters(&self, settings: &Map<String, Json>) -> Parameters {
        let entries = self.both["parameters"].as_object().cloned().unwrap_or_default();
        Parameters { entries, settings: settings.clone(), file: None }
    }

    pub(super) fn mocks(&self) -> &Json {
        &self.both["mocks"]
    }

    fn with(&self, path: &[Segment], value: Json) -> Option<Inputs> {
        let mut changed = self.clone();
        *get_or_create(&mut changed.both, path)? = value;
        Some(changed)
    }

    /// Every made-up value and every value inside one, the newest and the innermost first.
    fn values(&self) -> Vec<(JsonPath, &Json)> {
        let mut values = Vec::new();
        let mut waiting: Vec<JsonPath> = self.placeholders.iter().rev().cloned().collect();
        while let Some(path) = waiting.pop() {
            waiting.extend(path.children(&self.both));
            values.extend(path.get(&self.both).map(|value| (path, value)));
        }
        values.reverse();
        values
    }
}

/// Adds to `inputs` until `run` succeeds, or fails as `reports` say, or nothing helps any more.
pub(super) fn complete(
    mut inputs: Inputs,
    scope: &Scope,
    reports: &[ReportedError],
    run: &dyn Fn(&Inputs) -> Option<Outcome>,
) -> Inputs {
    let Some(mut outcome) = run(&inputs) else { return inputs };
    let mut search = ShapeSearch { run, runs: 1, seen: BTreeSet::new() };
    // To mend the reported failure would be to hide the bug.
    let reported = |cause: &Cause| reports.iter().any(|it| it.fit(&cause.error).is_some());
    // Shapes that only trade one error for another are dropped again, so the first error stands.
    let mut settled = inputs.clone();
    while search.runs < RUNS {
        let causes: Vec<&Cause> = outcome.causes.iter().filter(|it| !reported(it)).collect();
        let before = inputs.placeholders.len();
        for cause in &causes {
            let path = add_missing(&mut inputs.both["mocks"], &outcome, cause, scope);
            inputs.placeholders.extend(path.map(|path| JsonPath::of(["mocks"]).join(&path)));
        }
        if inputs.placeholders.len() > before {
            search.runs += 1;
            settled = inputs.clone();
            let Some(next) = run(&inputs) else { break };
            outcome = next;
            continue;
        }
        let reshaped = causes.iter().find_map(|cause| search.reshape(&inputs, &outcome, cause));
        let Some((changed, next)) = reshaped else { break };
        if progress(&next) > progress(&outcome)
            || next.causes.len() < outcome.causes.len()
            || next.causes.iter().any(reported)
        {
            settled = changed.clone();
        }
        (inputs, outcome) = (changed, next);
    }
    settled
}

struct ShapeSearch<'a> {
    run: &'a dyn Fn(&Inputs) -> Option<Outcome>,
    runs: usize,
    /// The failures that were left behind, so that the search never comes back to one.
    seen: BTreeSet<Signature>,
}

/// A failure, whichever value caused it: its place, its expression, and what it found missing.
type Signature = (Vec<Option<JsonPath>>, Option<String>, Option<String>);

impl ShapeSearch<'_> {
    /// Inputs with one placeholder changed, such that `cause` goes away.
    fn reshape(
        &mut self,
        inputs: &Inputs,
        outcome: &Outcome,
        cause: &Cause,
    ) -> Option<(Inputs, Outcome)> {
        self.seen.insert(signature(cause));
        for (path, value) in suspects(inputs, cause) {
            for shape in shapes(last_name(&path), value, cause) {
                if self.runs >= RUNS {
                    return None;
                }
                self.runs += 1;
                let Some(changed) = inputs.with(&path, shape) else { continue };
                let Some(next) = (self.run)(&changed) else { continue };
                let is_back = next.causes.iter().any(|cause| {
                    self.seen.contains(&signature(cause))
                        && !outcome.causes.iter().any(|old| signature(old) == signature(cause))
                });
                let stays = next.causes.iter().any(|other| signature(other) == signature(cause));
                let breaks_a_type = next
                    .causes
                    .iter()
                    .any(|other| is_mistyped(other) && !outcome.causes.contains(other));
                if !is_back && !stays && !breaks_a_type && progress(&next) >= progress(outcome) {
                    return Some((changed, next));
                }
            }
        }
        None
    }
}

fn signature(cause: &Cause) -> Signature {
    let places = cause
        .modules
        .iter()
        .chain(&cause.place)
        .map(|place| place.position.as_ref().map(Position::path))
        .collect();
    (places, cause.expression.as_ref().map(Term::to_string), wanted_member(cause).map(String::from))
}

/// Whether the root template refused the value of one of its parameters.
fn is_mistyped(cause: &Cause) -> bool {
    cause.modules.is_empty()
        && cause.place.as_ref().is_some_and(|place| matches!(place.part, Part::Parameter(_)))
        && cause.expression.is_none()
}

/// How far a run came.
fn progress(outcome: &Outcome) -> u8 {
    let stage = |cause: &Cause| match cause.stage {
        _ if outcome.status == Status::Rejected => 0,
        Stage::Outputs => 2,
        _ => 1,
    };
    if outcome.status.is_success() {
        3
    } else {
        outcome.causes.iter().map(stage).min().unwrap_or(0)
    }
}

/// The placeholders that a failure most likely comes from.
fn suspects<'a>(inputs: &'a Inputs, cause: &Cause) -> Vec<(JsonPath, &'a Json)> {
    let parts = cause.operands.iter().map(|(text, value)| format!("{text} {value} "));
    let label = cause.place.iter().map(|place| place.part.to_string());
    let evidence: String = parts
        .chain(label)
        .chain(cause.expression.as_ref().map(Term::to_string))
        .chain([cause.error.message.clone()])
        .collect();
    let evidence = evidence.to_lowercase();
    let score = |(path, value): &(JsonPath, &Json)| {
        let is_operand = cause.operands.iter().any(|(_, part)| part == *value);
        let is_quoted = value.as_str().is_some_and(|text| evidence.contains(&text.to_lowercase()));
        let is_named = evidence.contains(&last_name(path).to_lowercase());
        4 * u8::from(is_operand) + 2 * u8::from(is_quoted) + u8::from(is_named)
    };
    let mut values = inputs.values();
    values.sort_by_cached_key(|value| std::cmp::Reverse(score(value)));
    values.truncate(SUSPECTS);
    values
}

/// The name that a value goes by: a parameter's own, and not `value`.
fn last_name(path: &JsonPath) -> &str {
    match &path[..] {
        [Segment::Key(section), Segment::Key(name), _, rest @ ..]
            if section == "parameters"
                && rest.iter().all(|step| matches!(step, Segment::Index(_))) =>
        {
            name
        }
        _ => path.last_key().unwrap_or("value"),
    }
}

/// The member that an expression or a type asked for, unless its name looks like an index.
fn wanted_member(cause: &Cause) -> Option<&str> {
    let Problem::MissingMember { name, .. } = &cause.problem else { return None };
    Some(name.as_str()).filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
}

/// What to try in place of `value`, the likeliest first.
fn shapes(name: &str, value: &Json, cause: &Cause) -> Vec<Json> {
    let text = || Json::from(placeholder::text("", name));
    // A text that picks a member, or that a module limits to some values, takes the first on offer.
    let offer = match &cause.problem {
        Problem::MissingMember { name, available } if value == name => {
            available.first().map(|key| key.as_str().into())
        }
        Problem::NotAllowed { value: given, allowed } if value == given => allowed.first().cloned(),
        _ => None,
    };
    if let Some(offer) = offer {
        return vec![offer];
    }
    if let Some(member) = wanted_member(cause) {
        let mut object = value.as_object().cloned().unwrap_or_default();
        object.entry(member).or_insert_with(|| placeholder::text("", member).into());
        return [object.into()].into_iter().filter(|shape| shape != value).collect();
    }
    let longer = value.as_array().map(|items| {
        items.iter().cloned().chain([items.last().cloned().unwrap_or_else(text)]).collect()
    });
    let mut shapes: Vec<Json> = longer.into_iter().collect();
    match value {
        Json::Bool(truth) => shapes.push((!truth).into()),
        Json::Array(_) => shapes.push(json!([])),
        _ => {}
    }
    let texts = [
        placeholder::resource_id("", name),
        placeholder::url("", name),
        placeholder::ADDRESS_RANGE.into(),
    ];
    let typed = [
        (JsonType::Boolean, json!(true)),
        (JsonType::Array, json!([text()])),
        (JsonType::Object, json!({})),
        (JsonType::Integer, json!(1)),
    ];
    let (hinted, others): (Vec<_>, Vec<_>) = typed.into_iter().partition(|(json_type, _)| {
        matches!(&cause.problem, Problem::WrongType { expected } if expected.contains(json_type))
    });
    shapes.extend(hinted.into_iter().map(|(_, shape)| shape));
    shapes.extend(texts.into_iter().chain(["1", "{}"].map(String::from)).map(Json::from));
    shapes.extend(others.into_iter().map(|(_, shape)| shape));
    shapes.retain(|shape| shape != value);
    shapes
}
