//! `base.key` and `base[key]`.

use super::dotnet::{self, collation};
use super::error::invalid;
use super::partial::{self, Taint};
use super::{Context, Error, Expr, Result};
use crate::expression::{Object, Value};
use crate::message::Problem;

/// The member of `base` at `key`. Either may be unknown or marked.
pub(super) fn member(context: &dyn Context, base: &Value, key: &Value) -> Result<Value> {
    let found = match (base, key) {
        (Value::Object(object), Value::String(name)) => property(context, object, name)?,
        (Value::Array(items), Value::Int(index)) => element(items, *index)?,
        _ => return uncommon(context, base, key),
    };
    found.cloned().ok_or_else(|| lacking(base, key))
}

/// An exact match, or else one that differs in letter case or in how its accents are encoded.
pub(super) fn property<'a>(
    context: &dyn Context,
    object: &'a Object,
    name: &str,
) -> Result<Option<&'a Value>> {
    if let Some(found) = object.get(name) {
        return Ok(Some(found));
    }
    context.budget().spend(object.iter().map(|(key, _)| key.len()).sum())?;
    let mut candidates =
        object.iter().filter(|(key, _)| !key.is_ascii() || !name.is_ascii()).peekable();
    if candidates.peek().is_none() {
        return Ok(None);
    }
    let wanted = collation::Folded::new(context.budget(), name)?;
    for (key, member) in candidates {
        if collation::Folded::new(context.budget(), key)?.equals(&wanted) {
            return Ok(Some(member));
        }
    }
    Ok(None)
}

pub(super) fn element(items: &[Value], index: i64) -> Result<Option<&Value>> {
    Ok(usize::try_from(dotnet::int32(index)?).ok().and_then(|index| items.get(index)))
}

fn uncommon(context: &dyn Context, base: &Value, key: &Value) -> Result<Value> {
    let folded = || Expr::access(base.clone().into(), key.clone().into());
    match partial::taint(context, &[base.clone(), key.clone()], 1)? {
        Taint::Unknown => partial::unknown(context, folded()),
        Taint::Marked { secret } => {
            let clear = member(context, &base.unmarked(), &key.unmarked())?;
            partial::mark(context, clear, folded(), secret)
        }
        Taint::None => {
            context.budget().spend(key.summary().size as usize)?;
            let problem = match (base, key.as_str()) {
                (Value::Array(_), _) | (Value::Object(_), None) => Problem::Other,
                (_, Some(name)) => {
                    Problem::MissingMember { name: name.into(), available: Vec::new() }
                }
                (_, None) => Problem::wrong_type("Array"),
            };
            let key = dotnet::to_string(key);
            let error = match base {
                Value::Array(_) => invalid!(
                    "Unable to evaluate named property or non-integer index '{key}' on an array value."
                ),
                Value::Object(_) => invalid!(
                    "The language expression property '{key}' can't be evaluated, property name must be a string."
                ),
                _ => invalid!("The language expression property '{key}' can't be evaluated."),
            };
            Err(error.with(problem))
        }
    }
}

fn lacking(base: &Value, key: &Value) -> Error {
    let name = dotnet::to_string(key);
    let mut error = match base.as_object() {
        Some(object) => {
            let available: Vec<String> = object.iter().map(|(key, _)| key.to_string()).collect();
            let error = invalid!(
                "The language expression property '{name}' doesn't exist, available properties are '{}'.",
                available.join(", ")
            );
            error.with(Problem::MissingMember { name: name.into(), available })
        }
        None => invalid!("The language expression property array index '{name}' is out of bounds."),
    };
    error.lacking = Some((base.clone(), vec![key.clone()]));
    error
}
