//! Evaluates the strings in a piece of a template, strictly or each whole or not at all.

use std::sync::Arc;

use super::Site;
use crate::expression::{self, Array, Entry, Error, Object, Offset, Result, Text, Value};
use crate::limits::STEP;
use crate::message::{Message, message};
use crate::refusal::tried;

/// Gives the value that replaces a string, or nothing if the string stays.
pub(super) type Replace<'a> = dyn FnMut(&Text) -> Result<Option<Value>> + 'a;

impl Site<'_> {
    /// Evaluates every string in `value`. The first error stops it.
    pub(crate) fn evaluate(&self, value: &Value, offset: Offset) -> Result<Value> {
        self.replace_strings(value, offset, &mut |text| self.evaluate_string(text))
    }

    /// Evaluates each string whole or not at all; `left` gives what stands for one that fails.
    pub(crate) fn evaluate_or(&self, value: &Value, left: &mut Replace) -> Result<Value> {
        self.replace_strings(value, 0, &mut |text| {
            tried(self.evaluate_string(text))?.map_or_else(|| left(text), Ok)
        })
    }

    /// The value of a string, or nothing if it is plain text.
    pub(crate) fn evaluate_string(&self, text: &Text) -> Result<Option<Value>> {
        match self.frame.services.expressions.parse(text)? {
            Some(parsed) => expression::evaluate(self, &parsed).map(Some),
            None if text.starts_with("[[") && text.ends_with(']') => Ok(Some(text[1..].into())),
            None => Ok(None),
        }
    }

    /// Passes each string in `value` that starts with a bracket through `replace`, keys too.
    pub(crate) fn replace_strings(
        &self,
        value: &Value,
        offset: Offset,
        replace: &mut Replace,
    ) -> Result<Value> {
        let Some(replaced) = self.walk(value, offset, replace)? else { return Ok(value.clone()) };
        replaced.check_limits()?;
        Ok(replaced)
    }

    /// Nothing means no change, so that what holds no expression stays shared.
    fn walk(&self, value: &Value, offset: Offset, replace: &mut Replace) -> Result<Option<Value>> {
        let budget = &self.frame.services.budget;
        match value {
            Value::String(text) if text.starts_with('[') => {
                replace(text).map_err(|error| error.at_offset(offset))
            }
            Value::Array(items) => {
                budget.spend(items.len() * STEP)?;
                map_items(items, |item, offset| self.walk(item, offset, replace))
            }
            Value::Object(members) => {
                budget.spend(members.len() * STEP)?;
                self.walk_members(members, replace)
            }
            _ => Ok(None),
        }
    }

    fn walk_members(&self, members: &Object, replace: &mut Replace) -> Result<Option<Value>> {
        if members.iter().any(|(key, _)| key.starts_with('[')) {
            return self.walk_members_and_keys(members, replace);
        }
        let mut changed: Option<Vec<Entry>> = None;
        for (index, entry) in members.entries().iter().enumerate() {
            if let Some(value) = self.walk(&entry.value, entry.offset, replace)? {
                changed.get_or_insert_with(|| members.entries().to_vec())[index].value = value;
            }
        }
        Ok(changed.map(|entries| Object::of_distinct(entries).into()))
    }

    fn walk_members_and_keys(
        &self,
        members: &Object,
        replace: &mut Replace,
    ) -> Result<Option<Value>> {
        let (mut object, mut is_changed) = (Object::with_capacity(members.len()), false);
        for entry in members.entries() {
            let key = match entry.key.starts_with('[') {
                true => evaluate_key(&entry.key, members, &object, replace)
                    .map_err(|error| error.at_offset(entry.offset))?,
                false => None,
            };
            let value = self.walk(&entry.value, entry.offset, replace)?;
            is_changed |= key.is_some() || value.is_some();
            object.insert_entry(Entry {
                key: key.unwrap_or_else(|| entry.key.clone()),
                value: value.unwrap_or_else(|| entry.value.clone()),
                offset: entry.offset,
            });
        }
        Ok(is_changed.then(|| object.into()))
    }
}

/// The array with the items that `map` replaces, if there are any.
pub(super) fn map_items(
    items: &Array,
    mut map: impl FnMut(&Value, Offset) -> Result<Option<Value>>,
) -> Result<Option<Value>> {
    let mut changed: Option<Vec<Value>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(value) = map(item, items.offset(index))? {
            changed.get_or_insert_with(|| items.to_vec())[index] = value;
        }
    }
    let offsets = || (0..items.len()).map(|index| items.offset(index)).collect();
    Ok(changed.map(|changed| Value::Array(Arc::new(Array::placed(changed, offsets())))))
}

fn evaluate_key(
    written: &Text,
    members: &Object,
    so_far: &Object,
    replace: &mut Replace,
) -> Result<Option<Text>> {
    let refuse = |reason: Message| {
        let around = |text: &str| {
            format!(
                "Unable to evaluate language expression '{written}' as JSON property name: {text}"
            )
        };
        Err(Error::invalid(reason.wrap(around)))
    };
    let key: Text = match replace(written)? {
        None => return Ok(None),
        Some(Value::String(key)) => key,
        Some(Value::Unknown(residual)) => format!("[{residual}]").into(),
        Some(Value::Marked(marked)) => format!("[{}]", marked.origin).into(),
        Some(other) => {
            let kind = other.type_name();
            return refuse(message!(
                "the expression value of type '{kind}' could not be used as property name. "
            ));
        }
    };
    if key != *written && [members, so_far].iter().any(|object| object.get(&key).is_some()) {
        return refuse(message!("the property with name '{key}' already exists."));
    }
    Ok(Some(key))
}
