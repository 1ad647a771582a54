//! One deployment's view of its template: its parameters, its variables and its surroundings.

mod facts;
mod loops;
mod site;
mod supplied;
mod type_check;
mod walk;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use arcstr::literal;
use armrepro_arm::name::fold;
pub(crate) use facts::unknown_resource;
use rustc_hash::FxHashMap;
pub(crate) use site::{Element, ReadResolver, Site};
pub(crate) use supplied::unknown;
pub(crate) use type_check::{ValueOwner, check_type};

use crate::cause::Part;
use crate::deployment::Deployment;
use crate::expression::{self, Entry, Error, ErrorKind, Expr, Marked, Object, Text, Value};
use crate::message::{Message, Problem, message, see};
use crate::refusal::{Result, Stop};
use crate::services::Services;
use crate::template::types::{self, Kind};
use crate::template::{Template, Variable};

pub(crate) struct Frame {
    pub(crate) services: Rc<Services>,
    pub(crate) deployment: Deployment,
    pub(crate) template: Rc<Template>,
    /// Whether this is what-if, in which values may be unknown or marked.
    pub(crate) is_partial: bool,
    /// What `resourceInfo()` gives, by symbol, once the resources have their names.
    pub(crate) resource_info: OnceCell<FxHashMap<String, Value>>,
    /// Whether it has asked for something that may differ later: the time, a new GUID, or the cloud's state.
    pub(crate) is_of_its_moment: Cell<bool>,
    supplied: Object,
    parameters: RefCell<Vec<Slot>>,
    variables: RefCell<Vec<Slot>>,
    /// The parameters and variables that are being evaluated, outermost first.
    pending: RefCell<Vec<(Text, &'static str)>>,
    facts: RefCell<FxHashMap<String, Value>>,
    /// How often `newGuid()` has been called.
    new_guids: Cell<u32>,
}

/// A parameter or variable, which is evaluated on first use.
#[derive(Clone)]
enum Slot {
    Untouched,
    /// Its place in [`Frame::pending`].
    Pending(usize),
    Known(Value),
}

/// A parameter or an output as ARM shows it: its type, and its value unless that is null or secure.
pub(crate) struct Shown {
    kind: Option<Kind>,
    pub(crate) value: Option<Value>,
}

impl From<Shown> for Value {
    fn from(Shown { kind, value }: Shown) -> Value {
        let kind = (literal!("type"), kind.map_or("NotSpecified", Kind::name).into());
        let value = value.map(|value| (literal!("value"), value));
        [kind].into_iter().chain(value).collect::<Object>().into()
    }
}

impl Frame {
    /// Takes the supplied parameters, then evaluates every parameter and every variable.
    pub(crate) fn new(
        services: &Rc<Services>,
        deployment: Deployment,
        is_partial: bool,
    ) -> Result<Frame> {
        let template = services.templates.load(services.loader(), &deployment.template)?;
        let mut frame = Frame::unevaluated(services, deployment, &template, is_partial);
        frame.supplied = supplied::read(&frame)?;
        for (index, Entry { key, offset, .. }) in template.parameters.entries().iter().enumerate() {
            frame.parameter_at(index).map_err(|error| {
                Stop::evaluation(error).at(Part::Parameter(key.to_string()), *offset)
            })?;
        }
        for Variable { entry: Entry { key, offset, .. }, .. } in &template.variables {
            frame.variable(key).map_err(|error| {
                Stop::evaluation(error).at(Part::Variable(key.to_string()), *offset)
            })?;
        }
        Ok(frame)
    }

    /// A frame for partial evaluation that evaluates a parameter or a variable only when it is used.
    ///
    /// The template's resources and outputs are not checked. A parameter is unknown if it holds a
    /// secret, or if its entry fails.
    pub(crate) fn lazy(services: &Rc<Services>, deployment: Deployment) -> Result<Frame> {
        let mut declarations = deployment.template.as_object().cloned().unwrap_or_default();
        for section in ["resources", "outputs"] {
            declarations.remove(section);
        }
        let template = services.templates.load(services.loader(), &declarations.into())?;
        let mut frame = Frame::unevaluated(services, deployment, &template, true);
        for (slot, (_, schema)) in
            frame.parameters.get_mut().iter_mut().zip(template.parameters.iter())
        {
            if types::holds_secret(&template.value, schema) {
                *slot = Slot::Known(unknown());
            }
        }
        frame.supplied = supplied::read_leniently(&frame);
        Ok(frame)
    }

    fn unevaluated(
        services: &Rc<Services>,
        deployment: Deployment,
        template: &Rc<Template>,
        is_partial: bool,
    ) -> Frame {
        Frame {
            services: services.clone(),
            deployment,
            is_partial,
            resource_info: OnceCell::new(),
            is_of_its_moment: Cell::new(false),
            supplied: Object::default(),
            parameters: RefCell::new(vec![Slot::Untouched; template.parameters.len()]),
            variables: RefCell::new(vec![Slot::Untouched; template.variables.len()]),
            pending: RefCell::default(),
            facts: RefCell::default(),
            new_guids: Cell::new(0),
            template: template.clone(),
        }
    }

    /// The place outside any loop, where no read may stand.
    pub(crate) fn site(&self) -> Site<'_> {
        Site::new(self)
    }

    pub(crate) fn parameter(&self, name: &str) -> expression::Result<Value> {
        let Some(index) = self.template.parameters.position(name) else {
            let text = message!("The template parameter '{name}' is not found.")
                .with(Problem::Undefined { name: name.into() });
            return Err(Error::new(ErrorKind::Declaration, see(text, "arm-syntax-parameters")));
        };
        self.parameter_at(index)
    }

    /// The value of the parameter at `index` among the template's.
    pub(crate) fn parameter_at(&self, index: usize) -> expression::Result<Value> {
        let declared = &self.template.parameters.entries()[index];
        self.remembered(&self.parameters, index, (&declared.key, "Parameter"), || {
            self.bind(declared)
        })
    }

    /// What ARM shows of a parameter or an output of the type `schema`.
    pub(crate) fn show(&self, schema: &Value, value: Value) -> Shown {
        let template = &self.template.value;
        let is_shown = !value.is_null() && !types::holds_secret(template, schema);
        Shown { kind: types::kind(template, schema), value: is_shown.then_some(value) }
    }

    fn variable(&self, name: &str) -> expression::Result<Value> {
        let Some(&index) = self.template.variable_index.get(&fold(name)) else {
            let text = message!("The template variable '{name}' is not found.")
                .with(Problem::Undefined { name: name.into() });
            return Err(Error::new(ErrorKind::Declaration, see(text, "arm-syntax-variables")));
        };
        let Variable { entry: Entry { key, value, offset }, is_loop } =
            &self.template.variables[index];
        self.remembered(&self.variables, index, (key, "Variable"), || {
            let site = self.site();
            let expanded = if *is_loop {
                site.loop_name(value, *offset)
                    .and_then(|name| site.expand_loop(&name, value, *offset))
            } else {
                site.expand_loops(value)
            };
            expanded.and_then(|expanded| site.evaluate(&expanded, *offset)).map_err(|error| {
                let around =
                    |text: &str| format!("The template variable '{key}' is not valid: {text}.");
                declare(error, |message| see(message.wrap(around), "arm-functions"))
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
            // The root's values may come from anywhere, so an error in one points at its declaration.
            (Some(supplied), _) if self.deployment.modules.is_empty() => {
                (supplied.value.clone(), 0)
            }
            (Some(supplied), _) => (supplied.value.clone(), supplied.offset),
            (None, Some(default)) => (self.default_of(declared, default)?, default.offset),
            (None, None) if types::is_nullable(&self.template.value, schema) => {
                return type_check::check_left_out(&self.site(), key, schema)
                    .map(|()| Value::Null)
                    .map_err(|error| declare(error, std::convert::identity));
            }
            (None, None) => {
                let line = self.services.sources.line(*offset);
                let text = message!(
                    "The value for the template parameter '{key}' at {line} is not provided."
                )
                .with(Problem::Undefined { name: key.to_string() });
                return Err(Error::new(
                    ErrorKind::Declaration,
                    see(text, "arm-create-parameter-file"),
                ));
            }
        };
        let reference = || Expr::call("parameters", vec![Expr::Value(key.clone().into())]);
        check_type(&self.site(), ValueOwner::Parameter(key), schema, &value).map_err(
            |mut error| {
                error.offset = value_offset;
                error.operands.push((reference(), value.clone()));
                declare(error, std::convert::identity)
            },
        )?;
        let is_secure = types::kind(&self.template.value, schema).is_some_and(Kind::is_secure);
        if self.is_partial && is_secure && supplied.is_some() && !value.summary().unknown {
            return Ok(Value::Marked(
                Marked { value: value.unmarked(), origin: reference(), secret: true }.into(),
            ));
        }
        Ok(value)
    }

    fn default_of(&self, declared: &Entry, default: &Entry) -> expression::Result<Value> {
        self.site().in_default().evaluate(&default.value, default.offset).map_err(|error| {
            let subject = format!(
                "parameter '{}' at {}",
                declared.key,
                self.services.sources.line(declared.offset)
            );
            let around =
                |text: &str| format!("The template expression in {subject} is not valid: {text}");
            declare(error, |message| message.wrap(around))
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
        let result = self.services.budget.descend(compute);
        self.pending.borrow_mut().pop();
        slots.borrow_mut()[index] =
            result.as_ref().map_or(Slot::Untouched, |value| Slot::Known(value.clone()));
        result
    }
}

/// Rewords `error` to name the declaration that it came from, unless an inner one is named already.
fn declare(mut error: Error, reword: impl FnOnce(Message) -> Message) -> Error {
    if matches!(error.kind, ErrorKind::Syntax | ErrorKind::Invalid) {
        error.message = reword(std::mem::take(&mut error.message));
        error.kind = ErrorKind::Declaration;
    }
    error
}
