//! Tries other shapes for the placeholders that a failure involves.
//!
//! What is missing the engine says exactly. Which type or form a value needs it does not.

use std::collections::BTreeSet;

use armrepro_arm::{JsonPath, Segment};
use armrepro_engine::{Cause, JsonType, Outcome, Part, Position, Problem, Stage, Status, Term};
use serde_json::{Value as Json, json};

use super::inputs::DraftInputs;
use crate::placeholder;

/// How often a template is run at most.
pub(super) const RUNS: usize = 400;
/// How many placeholders are tried for one failure.
const SUSPECTS: usize = 6;

/// A role that every tenant has.
const READER_ROLE: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";

pub(super) struct ShapeSearch<'a> {
    run: &'a dyn Fn(&DraftInputs) -> Option<Outcome>,
    pub(super) runs: usize,
    /// The failures that were left behind, so that the search never comes back to one.
    seen: BTreeSet<Signature>,
}

/// A failure, whichever value caused it: its place, its expression, and what it found missing.
type Signature = (Vec<Option<JsonPath>>, Option<String>, Option<String>);

impl<'a> ShapeSearch<'a> {
    pub(super) fn new(run: &'a dyn Fn(&DraftInputs) -> Option<Outcome>) -> ShapeSearch<'a> {
        ShapeSearch { run, runs: 1, seen: BTreeSet::new() }
    }

    /// Inputs with one placeholder changed, such that `cause` goes away.
    pub(super) fn reshape(
        &mut self,
        inputs: &DraftInputs,
        outcome: &Outcome,
        cause: &Cause,
    ) -> Option<(DraftInputs, Outcome)> {
        self.seen.insert(signature(cause));
        let refused = refused_value(outcome, cause);
        for (path, value) in suspects(inputs, cause, refused) {
            let name = last_name(&path);
            let forms =
                if outcome.rule_of(cause).is_some() { forms(name, value) } else { Vec::new() };
            for shape in forms.into_iter().chain(shapes(name, value, cause)) {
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
pub(super) fn progress(outcome: &Outcome) -> u8 {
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

/// The value in a body that a provider refused.
fn refused_value<'a>(outcome: &'a Outcome, cause: &Cause) -> Option<&'a Json> {
    let call = outcome.calls.get(cause.call?)?;
    let blame = call.blame.as_ref()?;
    let item = call.resources.as_ref().and_then(|items| items.get(blame.item));
    blame.path.get(item.or(call.body.as_ref())?)
}

/// The forms of text that providers ask for.
fn forms(name: &str, value: &Json) -> Vec<Json> {
    if !value.is_string() {
        return Vec::new();
    }
    if placeholder::words(name).ends_with("location") {
        return ["global", armrepro_arm::DEFAULT_LOCATION]
            .map(Json::from)
            .into_iter()
            .filter(|it| it != value)
            .collect();
    }
    let short = placeholder::compact(name);
    let guid = placeholder::guid(name);
    let network = format!("10.0.{}.0/24", u8::from_str_radix(&guid[34..], 16).unwrap_or_default());
    let own = [
        short.clone(),
        format!("x{}", &short[short.len() - 3..]),
        guid,
        network,
        placeholder::resource_id("", name),
        format!("/providers/Microsoft.Authorization/roleDefinitions/{READER_ROLE}"),
    ];
    let fixed = [
        placeholder::PASSWORD,
        "Standard",
        "Standard_LRS",
        "Basic",
        "global",
        armrepro_arm::DEFAULT_LOCATION,
    ];
    own.into_iter()
        .map(Json::from)
        .chain(fixed.map(Json::from))
        .filter(|form| form != value)
        .collect()
}

/// The placeholders that a failure most likely comes from.
fn suspects<'a>(
    inputs: &'a DraftInputs,
    cause: &Cause,
    refused: Option<&Json>,
) -> Vec<(JsonPath, &'a Json)> {
    let parts = cause.operands.iter().map(|(text, value)| format!("{text} {value} "));
    let label = cause.place.iter().map(|place| place.part.to_string());
    let evidence: String = parts
        .chain(label)
        .chain(cause.expression.as_ref().map(Term::to_string))
        .chain(refused.map(Json::to_string))
        .chain([cause.error.message.clone()])
        .collect();
    let evidence = evidence.to_lowercase();
    let score = |(path, value): &(JsonPath, &Json)| {
        let is_operand =
            cause.operands.iter().any(|(_, part)| part == *value) || refused == Some(value);
        let is_quoted = value.as_str().is_some_and(|text| evidence.contains(&text.to_lowercase()));
        let is_named = evidence.contains(&last_name(path).to_lowercase());
        let is_read = path[1].as_key().is_some_and(|name| {
            evidence.contains(&format!("parameters('{}')", name.to_lowercase()))
        });
        4 * u8::from(is_read)
            + 4 * u8::from(is_operand)
            + 2 * u8::from(is_quoted)
            + u8::from(is_named)
    };
    let mut values = inputs.values();
    values.sort_by_cached_key(|value| std::cmp::Reverse(score(value)));
    values.truncate(SUSPECTS);
    // To spoil another value may stop the run sooner, which is no cure.
    if refused.is_some() && values.first().is_some_and(|it| score(it) > 1) {
        values.retain(|it| score(it) > 0);
    }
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
    // Each of its members was asked for.
    if value.as_object().is_some_and(|members| !members.is_empty()) {
        return Vec::new();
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
    // The name of a child has a segment for each parent.
    let is_name = value.is_string() && cause.expression.is_none();
    let children = ["parent/", "grandparent/parent/"]
        .map(|above| format!("{above}{}", placeholder::compact(name)));
    shapes.extend(children.into_iter().filter(|_| is_name).map(Json::from));
    shapes.extend(others.into_iter().map(|(_, shape)| shape));
    shapes.retain(|shape| shape != value);
    shapes
}
