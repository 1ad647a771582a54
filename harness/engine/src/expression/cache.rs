//! Parses the expressions in a template's strings, each at most once in a run.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::parser::parse_shared;
use super::{Call, Entry, Expr, Offset, Result, Text, Value, source};
use crate::freeing;
use crate::limits::{Budget, PARSED_BYTE, STEP};

pub(crate) struct Expressions {
    budget: Rc<Budget>,
    parsed: RefCell<FxHashMap<Text, Expr>>,
}

impl Expressions {
    pub(crate) fn new(budget: Rc<Budget>) -> Expressions {
        Expressions { budget, parsed: RefCell::default() }
    }

    /// The parsed form of `text`, if it is an expression.
    pub(crate) fn parse(&self, text: &Text) -> Result<Option<Expr>> {
        let Some(source) = source(text) else { return Ok(None) };
        if let Some(parsed) = self.parsed.borrow().get(text) {
            return Ok(Some(parsed.clone()));
        }
        self.budget.spend(source.len() * PARSED_BYTE)?;
        let parsed = parse_shared(&text.substr_from(source))?;
        self.parsed.borrow_mut().insert(text.clone(), parsed.clone());
        Ok(Some(parsed))
    }

    /// Parses every expression in `value`, keys too, and shows each to `visit`.
    pub(crate) fn each(
        &self,
        value: &Value,
        offset: Offset,
        visit: &mut dyn FnMut(&Expr, Offset) -> Result<()>,
    ) -> Result<()> {
        match value {
            Value::String(text) => self.visit_text(text, offset, visit),
            Value::Array(items) => {
                self.budget.spend(items.len() * STEP)?;
                let mut items_in_order = items.iter().enumerate();
                items_in_order
                    .try_for_each(|(index, item)| self.each(item, items.offset(index), visit))
            }
            Value::Object(members) => {
                self.budget.spend(members.len() * STEP)?;
                members.entries().iter().try_for_each(|Entry { key, value, offset }| {
                    self.visit_text(key, *offset, visit)?;
                    self.each(value, *offset, visit)
                })
            }
            _ => Ok(()),
        }
    }

    /// The same for each call in those expressions.
    pub(crate) fn each_call(&self, entry: &Entry, visit: &mut dyn FnMut(&Call)) -> Result<()> {
        self.each(&entry.value, entry.offset, &mut |parsed, _| {
            parsed.find_call(&mut |call| {
                visit(call);
                false
            });
            Ok(())
        })
    }

    /// Whether any call in `entry` is one that `is_wanted` takes.
    pub(crate) fn holds_call(&self, entry: &Entry, is_wanted: fn(&Call) -> bool) -> Result<bool> {
        let mut found = false;
        self.each_call(entry, &mut |call| found |= is_wanted(call))?;
        Ok(found)
    }

    #[inline]
    fn visit_text(
        &self,
        text: &Text,
        offset: Offset,
        visit: &mut dyn FnMut(&Expr, Offset) -> Result<()>,
    ) -> Result<()> {
        if !text.starts_with('[') {
            return Ok(());
        }
        let parsed = self.parse(text);
        let visited = parsed.and_then(|parsed| parsed.map_or(Ok(()), |it| visit(&it, offset)));
        visited.map_err(|error| error.at_offset(offset))
    }
}

impl Drop for Expressions {
    fn drop(&mut self) {
        if freeing::is_skipped() {
            std::mem::forget(self.parsed.take());
        }
    }
}
