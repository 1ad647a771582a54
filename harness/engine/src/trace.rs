//! Traces a member that an expression did not find back to the answer that should have held it.

use crate::refusal::Origin;
use crate::value::Value;
use crate::{Cause, Missing, Segment};

/// The cause, with the call that fell short if there is one. `answers` has each call's value.
pub(crate) fn cause(origin: Origin, answers: &[(usize, Value)]) -> Cause {
    let Origin { mut cause, lacking, .. } = origin;
    let Some((holder, keys)) = lacking else { return cause };
    let found =
        answers.iter().rev().find_map(|(call, answer)| Some((*call, path_to(answer, &holder)?)));
    let found = found.or_else(|| {
        // `'Full'` is a new object, so it is known by the `properties` that it shares with its answer.
        let properties = holder.member("properties")?.address();
        let shares = |answer: &Value| {
            answer.member("properties").is_some_and(|own| own.address() == properties)
        };
        answers.iter().rev().find(|(_, answer)| shares(answer)).map(|(call, _)| (*call, Vec::new()))
    });
    cause.missing = found.map(|(call, mut path)| {
        path.reverse();
        path.extend(keys.iter().map(|key| match key.as_int() {
            Some(index) => Segment::Index(usize::try_from(index).unwrap_or_default()),
            None => Segment::Key(key.as_str().unwrap_or_default().into()),
        }));
        Missing::Member { call, path }
    });
    cause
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
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            Some((path_to(member, wanted)?, Segment::Key(key.to_string())))
        })?,
        _ => return None,
    };
    path.push(step);
    Some(path)
}
