//! Makes the public [`Cause`] of an error: finds its files, and the call whose answer fell short.

use armrepro_arm::{Absent, JsonPath, Method, Segment, id};

use crate::cause::{Cause, Missing, Part, Place};
use crate::client::{Call, CallKind, Transcript};
use crate::expression::{Offset, Value};
use crate::refusal::Origin;
use crate::sources::Sources;
use crate::term::Term;

pub(crate) fn cause(origin: Origin, sources: &Sources, transcript: &Transcript) -> Cause {
    let place = |part: Part, offset: Offset| Place { part, position: sources.position(offset) };
    let lacking = origin.lacking.as_ref();
    let missing = (origin.missing)
        .or_else(|| missing_member(&transcript.answers, lacking?))
        .or_else(|| not_found(&transcript.calls[origin.call?]));
    let has_place = origin.part.is_some() || origin.offset != 0;
    Cause {
        stage: origin.stage,
        error: origin.error,
        wording: origin.wording,
        problem: origin.problem,
        modules: origin.modules.iter().map(|(part, offset)| place(part.clone(), *offset)).collect(),
        place: has_place.then(|| place(origin.part.unwrap_or_default(), origin.offset)),
        expression: origin.expression.as_ref().map(Term::of),
        operands: origin
            .operands
            .iter()
            .map(|(it, value)| (Term::of(it), value.to_json()))
            .collect(),
        call: origin.call,
        missing,
    }
}

/// What a refused call did not find.
fn not_found(call: &Call) -> Option<Missing> {
    let path = call.path.clone();
    match (&call.absent, call.kind, call.method) {
        (Some(Absent::Resource(id)), ..) => Some(Missing::Resource(id.clone())),
        (Some(Absent::Principal(id)), ..) => Some(Missing::Principal(id.clone())),
        _ if call.status != 404 => None,
        (None, CallKind::Secret, _) => Some(Missing::Secret(path)),
        (None, CallKind::Extension, Some(Method::Get)) => Some(Missing::Object(path)),
        (None, CallKind::Provider, Some(Method::Get)) => Some(Missing::Resource(path)),
        (None, CallKind::Provider, Some(Method::Post)) => {
            Some(Missing::Resource(id::split_last(&path).0.into()))
        }
        _ => None,
    }
}

/// The answer that `holder` is a part of, and the way to the member that `keys` did not find in it.
fn missing_member(
    answers: &[(usize, Value)],
    (holder, keys): &(Value, Vec<Value>),
) -> Option<Missing> {
    let found =
        answers.iter().rev().find_map(|(call, answer)| Some((*call, path_to(answer, holder)?)));
    let (call, way_back) = found.or_else(|| {
        // `'Full'` is a new object, so it is known by the `properties` that it shares with its answer.
        let properties = holder.member("properties")?.address();
        let shares = |answer: &Value| {
            answer.member("properties").is_some_and(|own| own.address() == properties)
        };
        answers.iter().rev().find(|(_, answer)| shares(answer)).map(|(call, _)| (*call, Vec::new()))
    })?;
    let onward = keys.iter().map(|key| match key.as_int() {
        Some(index) => Segment::Index(usize::try_from(index).unwrap_or_default()),
        None => key.as_str().unwrap_or_default().into(),
    });
    let path: JsonPath = way_back.into_iter().rev().chain(onward).collect();
    Some(Missing::Member { call, path })
}

/// The way from `value` to the very allocation of `wanted`, last step first.
fn path_to(value: &Value, wanted: &Value) -> Option<Vec<Segment>> {
    if wanted.address() != 0 && value.address() == wanted.address() {
        return Some(Vec::new());
    }
    let (mut path, step) = match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some((path_to(item, wanted)?, Segment::Index(index))))?,
        Value::Object(members) => members
            .iter()
            .find_map(|(key, member)| Some((path_to(member, wanted)?, Segment::from(&**key))))?,
        _ => return None,
    };
    path.push(step);
    Some(path)
}
