//! Counts loops, and expands those of properties, variables and outputs.

use std::sync::{Arc, LazyLock};

use armrepro_arm::name::is_word;
use armrepro_arm::resource_type::is_at_least;

use super::walk::map_items;
use super::{Element, Site};
use crate::expression::{
    self, Array, Entry, Error, ErrorKind, Expr, Object, Offset, Result, Text, Value,
};
use crate::limits::STEP;
use crate::message::{Message, Problem, message, see};
use crate::refusal::tried;
use crate::template::members::stated;

const MOST_TURNS: i64 = 800;

impl Site<'_> {
    /// The number of turns of the loop that `definition` describes.
    pub(crate) fn count(&self, definition: &Value, offset: Offset) -> Result<usize> {
        let written = definition.as_object().and_then(|members| members.entry("count"));
        let count = written
            .map_or(Ok(Value::Null), |count| self.evaluate(&count.value, count.offset))?
            .unmarked();
        let allows_zero = self
            .frame
            .deployment
            .api_version
            .as_deref()
            .is_none_or(|version| is_at_least(version, "2019-05-10"));
        let shown = match &count {
            Value::Int(count) if (i64::from(!allows_zero)..=MOST_TURNS).contains(count) => {
                return Ok(*count as usize);
            }
            Value::Int(count) => count.to_string(),
            Value::Unknown(residual) => format!("[{residual}]"),
            _ => return Err(wrong_type(written, &count, "Integer")),
        };
        let text = message!(
            "has an invalid copy count of: '{shown}'. The copy count must be a {} integer value \
             and cannot exceed '{MOST_TURNS}'.",
            if allows_zero { "non-negative" } else { "positive" }
        );
        let mut error = self.refuse_loop(offset, text);
        if matches!(count, Value::Unknown(_)) {
            error.kind = ErrorKind::UnknownCount;
        }
        Err(error)
    }

    /// The name of the loop that `definition` describes. It is empty if what-if cannot tell.
    pub(crate) fn loop_name(&self, definition: &Value, offset: Offset) -> Result<Text> {
        let written = definition.as_object().and_then(|members| members.entry("name"));
        let Value::String(name) = self.evaluate_text(written)? else { return Ok(Text::new()) };
        if name.is_empty() || name.contains('/') {
            let text = message!(
                "has an invalid copy name '{name}'. The copy name must be a string value and \
                 cannot contain '/'."
            );
            return Err(self.refuse_loop(offset, text));
        }
        Ok(name)
    }

    /// The refusal of the loop defined at `offset`.
    pub(crate) fn refuse_loop(&self, offset: Offset, complaint: Message) -> Error {
        let line = self.frame.services.sources.line(offset);
        let text =
            complaint.wrap(|text| format!("The template 'copy' definition at {line} {text}"));
        Error::new(ErrorKind::Declaration, see(text, "arm-resource-loops")).at_offset(offset)
    }

    /// Evaluates a member that must be of one type. An unknown value passes.
    pub(crate) fn evaluate_as(&self, written: &Entry, wanted: &str) -> Result<Value> {
        let value = self.evaluate(&written.value, written.offset)?.unmarked();
        if value.type_name() == wanted || matches!(value, Value::Unknown(_)) {
            return Ok(value);
        }
        Err(wrong_type(Some(written), &value, wanted))
    }

    /// Evaluates a member that holds text: null if it is absent, and unknown if what-if cannot tell.
    pub(crate) fn evaluate_text(&self, written: Option<&Entry>) -> Result<Value> {
        match written {
            None => Ok(Value::Null),
            Some(entry) if entry.value.as_str().is_none() => Ok(entry.value.plain().into()),
            Some(entry) => self.evaluate_as(entry, "String"),
        }
    }

    /// Replaces each `copy` that has the shape of a loop with the arrays that it builds.
    pub(crate) fn expand_loops(&self, value: &Value) -> Result<Value> {
        Ok(self.expand(value)?.unwrap_or_else(|| value.clone()))
    }

    /// The array that a property or variable loop builds. It is yet to be evaluated again.
    pub(super) fn expand_loop(
        &self,
        name: &Text,
        definition: &Value,
        offset: Offset,
    ) -> Result<Value> {
        if definition.member("input").is_some_and(holds_loop) {
            return Err(self.refuse_loop(
                offset,
                "has nested copy arrays. The use of nested copy arrays is not supported.".into(),
            ));
        }
        self.turns(definition, offset, |index, input| {
            self.in_inner_loop(&Element { name: name.clone(), index }).input(input)
        })
    }

    /// The array that an output loop builds. It is yet to be evaluated again.
    pub(crate) fn expand_output_loop(&self, definition: &Value, offset: Offset) -> Result<Value> {
        self.turns(definition, offset, |index, input| {
            self.in_element(Some(&Element { name: "".into(), index })).input(input)
        })
    }

    /// An expression as ARM prints it anew: with the indexes filled in, and no spaces between arguments.
    pub(crate) fn reprint(&self, expression: &Expr) -> Result<String> {
        Ok(format!("[{:#}]", self.fill_indexes(expression)?))
    }

    fn turns(
        &self,
        definition: &Value,
        offset: Offset,
        turn: impl Fn(usize, &Value) -> Result<Value>,
    ) -> Result<Value> {
        let Some(input) = definition.as_object().and_then(|members| members.entry("input")) else {
            return Ok(Value::Null);
        };
        let count = self.count(definition, offset)?;
        self.frame.services.budget.spend(count * STEP)?;
        let items = (0..count).map(|index| turn(index, &input.value)).collect::<Result<_>>();
        let items = items.map_err(|error| error.at_offset(input.offset))?;
        Ok(Value::Array(Arc::new(Array::placed(items, vec![input.offset; count]))))
    }

    fn input(&self, input: &Value) -> Result<Value> {
        self.evaluate_or(input, &mut |text| {
            let Some(parsed) = tried(self.frame.services.expressions.parse(text))?.flatten() else {
                return Ok(None);
            };
            if !parsed.find_call(&mut |call| call.is("copyIndex")) {
                return Ok(None);
            }
            let printed = self.reprint(&parsed)?;
            let is_symbolic = self.frame.template.language.is_symbolic();
            Ok(Some(if is_symbolic { printed } else { without_escapes(&printed) }.into()))
        })
    }

    fn fill_indexes(&self, expression: &Expr) -> Result<Expr> {
        self.frame.services.budget.descend(|| match expression {
            Expr::Value(_) => Ok(expression.clone()),
            Expr::Access(access) => {
                Ok(Expr::access(self.fill_indexes(&access.base)?, self.fill_indexes(&access.key)?))
            }
            Expr::Call(call) if call.is("copyIndex") => {
                expression::evaluate(self, expression).map(Expr::Value).map_err(|mut error| {
                    if error.kind == ErrorKind::Invalid {
                        error.kind = ErrorKind::Unowned;
                    }
                    error
                })
            }
            Expr::Call(call) => {
                let arguments = call.arguments.iter().map(|argument| self.fill_indexes(argument));
                Ok(Expr::call(call.name.clone(), arguments.collect::<Result<_>>()?))
            }
        })
    }

    fn expand(&self, value: &Value) -> Result<Option<Value>> {
        match value {
            Value::Array(items) => map_items(items, |item, _| self.expand(item)),
            Value::Object(members) if holds_loop(value) => {
                let mut expanded = Object::with_capacity(members.len());
                for entry in members.entries() {
                    match loops_in(entry) {
                        Some(loops) => self.expand_into(&mut expanded, members, loops)?,
                        None => drop(expanded.insert_entry(Entry {
                            value: self.expand_loops(&entry.value)?,
                            ..entry.clone()
                        })),
                    }
                }
                Ok(Some(expanded.into()))
            }
            _ => Ok(None),
        }
    }

    /// ARM puts each array right where the `copy` stood, so the last comes first.
    fn expand_into(&self, object: &mut Object, written: &Object, loops: &Array) -> Result<()> {
        let mut arrays: Vec<Entry> = Vec::new();
        for (index, definition) in loops.iter().enumerate() {
            let offset = loops.offset(index);
            let key = self.loop_name(definition, offset)?;
            if written.iter().any(|(other, _)| *other == key)
                || arrays.iter().any(|other| other.key == key)
            {
                let text = message!(
                    "Can not add property {key} to Newtonsoft.Json.Linq.JObject. Property with \
                     the same name already exists on object."
                );
                return Err(Error::new(ErrorKind::Declaration, text).at_offset(offset));
            }
            arrays.push(Entry { value: self.expand_loop(&key, definition, offset)?, key, offset });
        }
        arrays.into_iter().rev().for_each(|array| drop(object.insert_entry(array)));
        Ok(())
    }
}

/// The definitions in `entry`, if it is a `copy` with the shape of a loop. Any other is plain data.
///
/// ARM reads a `copy` that is null or blank as one with no definitions, and so drops it.
fn loops_in(entry: &Entry) -> Option<&Array> {
    static NONE: LazyLock<Array> = LazyLock::new(Array::default);
    let is_loop = |definition: &Value| {
        ["name", "count", "input"].iter().all(|key| stated(definition, key).is_some())
            && !matches!(definition.member("name"), Some(Value::Array(_) | Value::Object(_)))
    };
    match &entry.value {
        _ if !is_word(&entry.key, "copy") => None,
        Value::Array(loops) if loops.iter().all(is_loop) => Some(loops),
        Value::String(text) if text.trim().is_empty() => Some(&NONE),
        Value::Null => Some(&NONE),
        _ => None,
    }
}

fn holds_loop(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_loop),
        Value::Object(members) => members
            .entries()
            .iter()
            .any(|entry| loops_in(entry).is_some() || holds_loop(&entry.value)),
        _ => false,
    }
}

/// Version 1 prints a quote inside a literal without doubling it, and so breaks the expression.
fn without_escapes(printed: &str) -> String {
    let (mut broken, mut in_literal) = (String::with_capacity(printed.len()), false);
    let mut letters = printed.chars().peekable();
    while let Some(letter) = letters.next() {
        broken.push(letter);
        if letter == '\'' && !(in_literal && letters.next_if_eq(&'\'').is_some()) {
            in_literal = !in_literal;
        }
    }
    broken
}

fn wrong_type(written: Option<&Entry>, value: &Value, wanted: &str) -> Error {
    let text = written.map(|entry| entry.value.plain()).unwrap_or_default();
    let mut error = Error::invalid(
        message!(
            "Evaluation result of language expression '{text}' is type '{}', expected type is \
         '{wanted}'.",
            value.type_name()
        )
        .with(Problem::wrong_type(wanted)),
    );
    let parsed = expression::source(&text).and_then(|source| expression::parse(source).ok());
    error.operands.extend(parsed.map(|expression| (expression, value.clone())));
    error.at_offset(written.map_or(0, |entry| entry.offset))
}
