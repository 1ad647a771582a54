//! One deployment's view of its template: its parameters, its variables and its surroundings.

mod facts;
mod loops;
mod site;
mod supplied;
mod walk;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use site::{Element, Reader, Site};
pub(crate) use walk::each_expression;

use crate::expression::{self, Error, ErrorKind, Expr};
use crate::refusal::{Result, Stop, see};
use crate::session::Session;
use crate::submission::Submission;
use crate::template::types::{self, Subject};
use crate::template::{Template, Variable};
use crate::value::{Entry, Marked, Object, Text, Value, fold};

pub(crate) struct Frame<'w> {
    pub(crate) session: &'w Session<'w>,
    pub(crate) submission: Submission,
    pub(crate) template: Rc<Template>,
    /// Whether this is what-if, in which values may be unknown or marked.
    pub(crate) is_partial: bool,
    /// What `resourceInfo()` gives, by symbol, once the resources have their names.
    pub(crate) resource_info: OnceCell<FxHashMap<String, Value>>,
    supplied: Object,
    parameters: RefCell<Vec<Slot>>,
    variables: RefCell<Vec<Slot>>,
    /// The parameters and variables that are being evaluated, outermost first.
    pending: RefCell<Vec<(Text, &'static str)>>,
    facts: RefCell<FxHashMap<String, Value>>,
}

/// A parameter or variable, which is evaluated on first use.
#[derive(Clone)]
enum Slot {
    Untouched,
    /// Its place in [`Frame::pending`].
    Pending(usize),
    Known(Value),
}

impl<'w> Frame<'w> {
    /// Takes the supplied parameters, then evaluates every parameter and every variable.
    pub(crate) fn new(
        session: &'w Session<'w>,
        submission: Submission,
        is_partial: bool,
    ) -> Result<Frame<'w>> {
        let template = Template::load(session, &submission.template)?;
        let mut frame = Frame {
            session,
            submission,
            is_partial,
            resource_info: OnceCell::new(),
            supplied: Object::default(),
            parameters: RefCell::new(vec![Slot::Untouched; template.parameters.len()]),
            variables: RefCell::new(vec![Slot::Untouched; template.variables.len()]),
            pending: RefCell::default(),
            facts: RefCell::default(),
            template: template.clone(),
        };
        frame.supplied = supplied::read(&frame)?;
        for Entry { key, offset, .. } in template.parameters.entries() {
            frame.parameter(key).map_err(|error| {
                Stop::evaluation(error).at(format!("parameter '{key}'"), *offset)
            })?;
        }
        for Variable { entry: Entry { key, offset, .. }, .. } in &template.variables {
            frame.variable(key).map_err(|error| {
                Stop::evaluation(error).at(format!("variable '{key}'"), *offset)
            })?;
        }
        Ok(frame)
    }

    /// The place outside any loop, where no read may stand.
    pub(crate) fn site(&self) -> Site<'_, 'w> {
        Site::new(self)
    }

    pub(crate) fn parameter(&self, name: &str) -> expression::Result<Value> {
        let Some(index) = self.template.parameters.position(name) else {
            let text = format!("The template parameter '{name}' is not found.");
            return Err(Error::new(ErrorKind::Declaration, see(text, "arm-syntax-parameters")));
        };
        let declared = &self.template.parameters.entries()[index];
        self.remembered(&self.parameters, index, (&declared.key, "Parameter"), || {
            self.bind(declared)
        })
    }

    fn variable(&self, name: &str) -> expression::Result<Value> {
        let Some(&index) = self.template.variable_index.get(&*fold(name)) else {
            let text = format!("The template variable '{name}' is not found.");
            return Err(Error::new(ErrorKind::Declaration, see(text, "arm-syntax-variables")));
        };
        let Variable { entry: Entry { key, value, offset }, is_loop } =
            &self.template.variables[index];
        self.remembered(&self.variables, index, (key, "Variable"), || {
            let site = self.site();
            let expanded = if *is_loop {
                site.expand_loop(key, value, *offset)
            } else {
                site.expand_loops(value)
            };
            expanded.and_then(|expanded| site.evaluate(&expanded, *offset)).map_err(|error| {
                declare(error, |message| {
                    see(
                        format!("The template variable '{key}' is not valid: {message}."),
                        "arm-functions",
                    )
                })
            })
        })
    }

    /// The supplied value of a parameter, or else its default, checked against its type.
    fn bind(&self, declared: &Entry) -> expression::Result<Value> {
        let Entry { key, value: schema, offset } = declared;
        let supplied = self.supplied.entry(key).filter(|entry| !entry.value.is_null());
        let default = schema.as_object().and_then(|schema| schema.entry("defaultValue"));
        let (value, value_offset) = match (supplied, default.filter(|entry| !entry.value.is_null()))
        {
            (Some(supplied), _) => (supplied.value.clone(), supplied.offset),
            (None, Some(default)) => (self.default_of(declared, default)?, default.offset),
            (None, None) if types::is_nullable(&self.template, schema) => return Ok(Value::Null),
            (None, None) => {
                let line = self.session.line(*offset);
                let text = format!(
                    "The value for the template parameter '{key}' at {line} is not provided."
                );
                return Err(Error::new(
                    ErrorKind::Declaration,
                    see(text, "arm-create-parameter-file"),
                ));
            }
        };
        let reference = || Expr::call("parameters", vec![Expr::Value(key.clone().into())]);
        types::check(&self.site(), Subject::Parameter(key), schema, &value).map_err(
            |mut error| {
                error.offset = value_offset;
                error.parts.push((reference(), value.clone()));
                declare(error, str::to_string)
            },
        )?;
        let is_secure = types::kind(&self.template, schema).is_some_and(types::Kind::is_secure);
        if self.is_partial && is_secure && supplied.is_some() && !value.summary().unknown {
            return Ok(Value::Marked(
                Marked { value: value.unmarked(), origin: reference(), secret: true }.into(),
            ));
        }
        Ok(value)
    }

    fn default_of(&self, declared: &Entry, default: &Entry) -> expression::Result<Value> {
        self.site().in_default().evaluate(&default.value, default.offset).map_err(|error| {
            let subject =
                format!("parameter '{}' at {}", declared.key, self.session.line(declared.offset));
            declare(error, |text| {
                format!("The template expression in {subject} is not valid: {text}")
            })
        })
    }

    fn remembered(
        &self,
        slots: &RefCell<Vec<Slot>>,
        index: usize,
        (name, kind): (&Text, &'static str),
        compute: impl FnOnce() -> expression::Result<Value>,
    ) -> expression::Result<Value> {
        match &slots.borrow()[index] {
            Slot::Known(value) => return Ok(value.clone()),
            Slot::Pending(start) => {
                let cycle = &self.pending.borrow()[*start..];
                let is_mixed = cycle.iter().any(|(_, other)| *other != kind);
                let steps: Vec<String> = cycle
                    .iter()
                    .map(
                        |(name, kind)| {
                            if is_mixed { format!("{name} ({kind})") } else { name.to_string() }
                        },
                    )
                    .collect();
                return Err(Error::new(ErrorKind::Declaration, types::cycle_message(name, &steps)));
            }
            Slot::Untouched => {}
        }
        slots.borrow_mut()[index] = Slot::Pending(self.pending.borrow().len());
        self.pending.borrow_mut().push((name.clone(), kind));
        let result = self.session.budget.descend(compute);
        self.pending.borrow_mut().pop();
        slots.borrow_mut()[index] =
            result.as_ref().map_or(Slot::Untouched, |value| Slot::Known(value.clone()));
        result
    }
}

/// Makes `error` the fault of one declaration, unless another already has the blame.
fn declare(mut error: Error, frame: impl FnOnce(&str) -> String) -> Error {
    if matches!(error.kind, ErrorKind::Syntax | ErrorKind::Invalid) {
        error.message = frame(&error.message);
        error.kind = ErrorKind::Declaration;
    }
    error
}
