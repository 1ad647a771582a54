//! A template as declared, checked as far as that needs no evaluation. Loop copies share it.

mod declaration;
mod evaluation_scope;
mod extensions;
mod functions;
mod language;
pub(crate) mod members;
mod options;
mod schema;
pub(crate) mod types;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use armrepro_arm::Fault;
use armrepro_arm::name::{fold, same};
pub(crate) use declaration::Declaration;
pub(crate) use extensions::Extension;
pub(crate) use functions::Function;
use language::Language;
pub(crate) use members::BODY;
pub(crate) use options::Options;
use rustc_hash::FxHashMap;

use crate::cause::Part;
use crate::expression::{Entry, Expressions, Object, Text, Value, source};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};
use crate::sources::Sources;

pub(crate) struct Template {
    pub(crate) value: Value,
    pub(crate) language: Language,
    pub(crate) functions: FxHashMap<String, Function>,
    pub(crate) extensions: Vec<Extension>,
    pub(crate) parameters: Object,
    /// Top-level loops first, by name. The value of a loop is its definition.
    pub(crate) variables: Vec<Variable>,
    pub(crate) variable_index: FxHashMap<String, usize>,
    /// In order, each child that is declared inside its parent after that parent.
    pub(crate) resources: Vec<Rc<Declaration>>,
    pub(crate) outputs: Object,
    /// The first declaration that names no type, which ARM once refused.
    pub(crate) first_untyped: OnceCell<schema::Untyped>,
    /// What `deployment()` gives as the template.
    pub(crate) shown: OnceCell<Value>,
}

pub(crate) struct Variable {
    pub(crate) entry: Entry,
    pub(crate) is_loop: bool,
}

/// What the checks of a template need from the run.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub(crate) sources: &'a Sources,
    pub(crate) expressions: &'a Expressions,
}

/// The templates that have passed, by the address of each one's object, which it keeps alive.
#[derive(Default)]
pub(crate) struct TemplateCache(RefCell<FxHashMap<usize, Rc<Template>>>);

impl TemplateCache {
    /// Checks the template `value`, whose members have the right types, unless it has passed before.
    pub(crate) fn load(&self, loader: Loader, value: &Value) -> Result<Rc<Template>> {
        if let Some(known) = self.0.borrow().get(&value.address()) {
            return Ok(known.clone());
        }
        let template = Rc::new(Template::read(loader, value)?);
        self.0.borrow_mut().insert(value.address(), template.clone());
        Ok(template)
    }
}

impl Template {
    fn read(loader: Loader, value: &Value) -> Result<Template> {
        let mut template = Template {
            value: value.clone(),
            language: language::read(value)?,
            functions: FxHashMap::default(),
            extensions: Vec::new(),
            parameters: section(value, "parameters"),
            variables: Vec::new(),
            variable_index: FxHashMap::default(),
            resources: Vec::new(),
            outputs: section(value, "outputs"),
            first_untyped: OnceCell::new(),
            shown: OnceCell::new(),
        };
        template.functions = functions::read(loader, &template)?;
        template.extensions = extensions::read(&template)?;
        schema::check_definitions(&template)?;
        template.check_parameters(loader)?;
        template.read_variables(loader)?;
        if value.member("asserts").is_some() {
            template.language.require_experimental("Asserts")?;
            check_count("asserts", section(value, "asserts").len(), 32, None)?;
        }
        template.resources = declaration::read(loader, &template)?;
        template.check_outputs(loader)?;
        Ok(template)
    }

    pub(crate) fn extension(&self, alias: &str) -> Option<&Extension> {
        self.extensions.iter().find(|extension| same(&extension.alias, alias))
    }

    fn check_parameters(&self, loader: Loader) -> Result<()> {
        self.check_limit("input parameters", self.parameters.len(), 256, "arm-syntax-parameters")?;
        for Entry { key, value, offset } in self.parameters.entries() {
            let refuse = |text: Message| {
                Stop::invalid(see(text, "arm-syntax-parameters"))
                    .at(Part::Parameter(key.to_string()), *offset)
            };
            let complaint = if value.is_null() {
                return Err(refuse(
                    "One of template parameters has empty or invalid content.".into(),
                ));
            } else if let Some(complaint) = name_complaint("parameter", key) {
                Some(complaint)
            } else {
                value.member("value").map(|_| "The parameter value must be null.".into())
            };
            if let Some(complaint) = complaint {
                let line = loader.sources.line(*offset);
                return Err(refuse(complaint.wrap(|text| {
                    format!("The template parameter '{key}' at {line} is not valid. {text}")
                })));
            }
            let place = (Part::Parameter(key.to_string()), *offset);
            let path = format_args!("parameters.{key}");
            schema::check(self, ("template parameter", key), path, &place, value)?;
            if value.member("defaultValue").is_some() && types::is_nullable(&self.value, value) {
                return Err(refuse(message!(
                    "The provided properties for the template parameter '{key}' are not valid, \
                     as 'nullable' and 'defaultValue' cannot be used on the same parameter \
                     declaration. Parameters with defined default values will use the default \
                     value if no value is supplied at deploy time."
                )));
            }
        }
        Ok(())
    }

    fn read_variables(&mut self, loader: Loader) -> Result<()> {
        let refuse = |text: Message, offset| {
            Stop::invalid(see(text, "arm-syntax-variables")).at(Part::Section("variables"), offset)
        };
        let declared = section(&self.value, "variables");
        self.check_limit("variables", declared.len(), 512, "arm-syntax-variables")?;
        for entry in declared.entries() {
            let Entry { key, value, offset } = entry;
            if value.is_null() {
                return Err(refuse(
                    "One of template variables has empty or invalid content.".into(),
                    *offset,
                ));
            }
            if let Some(complaint) = name_complaint("variable", key) {
                return Err(refuse(
                    complaint
                        .wrap(|text| format!("The template variable '{key}' is not valid. {text}")),
                    *offset,
                ));
            }
            if same(key, "copy") {
                self.variables.extend(variable_loops(loader, entry)?);
            } else {
                self.variables.push(Variable { entry: entry.clone(), is_loop: false });
            }
        }
        self.variables.sort_by_cached_key(|variable| match variable.is_loop {
            true => (false, fold(&variable.entry.key)),
            false => (true, String::new()),
        });
        for (index, Variable { entry, .. }) in self.variables.iter().enumerate() {
            if self.variable_index.insert(fold(&entry.key), index).is_some() {
                let text = message!(
                    "Each variable declaration have a unique name, but the template defines \
                     multiple variables named '{}'.",
                    entry.key
                );
                return Err(refuse(text, entry.offset));
            }
        }
        Ok(())
    }

    fn check_outputs(&self, loader: Loader) -> Result<()> {
        self.check_limit("outputs", self.outputs.len(), 64, "arm-syntax-outputs")?;
        for Entry { key, value, offset } in self.outputs.entries() {
            let part = Part::Output(key.to_string());
            let refuse = |text: Message| {
                Err(Stop::invalid(see(text, "arm-syntax-outputs")).at(part.clone(), *offset))
            };
            if value.is_null() {
                return refuse("One of template outputs has empty or invalid content.".into());
            }
            if let Some(complaint) = name_complaint("output", key) {
                return refuse(complaint.wrap(|text| {
                    format!(
                        "The template {part} at {} is not valid. {text}",
                        loader.sources.line(*offset)
                    )
                }));
            }
            let place = (Part::Output(key.to_string()), *offset);
            let path = format_args!("outputs.{key}");
            schema::check(self, ("template output", key), path, &place, value)?;
            let written = value.as_object().and_then(|output| output.get("value"));
            let has_value = written.is_some_and(|written| {
                !written.is_null() || types::is_nullable(&self.value, value)
            });
            let complaint = match (value.member("copy").is_some(), has_value) {
                (true, true) => {
                    "'value' and 'copy' property must not be specified at the same time."
                }
                (false, false) => "The 'value' property must be specified if not for output copy.",
                (true, false) if types::kind(&self.value, value) != Some(types::Kind::Array) => {
                    "Only array type output accept 'copy' property."
                }
                _ => continue,
            };
            return refuse(
                Message::from(complaint)
                    .wrap(|text| format!("The template {part} is not valid. {text}")),
            );
        }
        Ok(())
    }

    fn check_limit(&self, what: &str, actual: usize, limit: usize, topic: &str) -> Result<()> {
        if self.language.is_unlimited() {
            Ok(())
        } else {
            check_count(what, actual, limit, Some(topic))
        }
    }
}

/// Refuses more than `limit` of `what`.
pub(crate) fn check_count(
    what: &str,
    actual: usize,
    limit: usize,
    topic: Option<&str>,
) -> Result<()> {
    if actual <= limit {
        return Ok(());
    }
    let text = message!(
        "The number of template {what} limit exceeded. Limit: '{limit}' and actual: '{actual}'."
    );
    Err(Stop::invalid(match topic {
        Some(topic) => see(text, topic),
        None => text,
    }))
}

/// A section of a template, such as `parameters`, whose keys ignore case.
pub(crate) fn section(template: &Value, name: &str) -> Object {
    template.member(name).and_then(Value::as_object).map(merge_keys).unwrap_or_default()
}

/// Merges the keys that differ only in letter case. The first spelling and the last value stay.
pub(crate) fn merge_keys(object: &Object) -> Object {
    if !object.has_keys_differing_in_case() {
        return object.clone();
    }
    let mut merged = Object::with_capacity(object.len());
    for entry in object.entries() {
        let key = merged.entry(&entry.key).unwrap_or(entry).key.clone();
        merged.insert_entry(Entry { key, ..entry.clone() });
    }
    merged
}

fn name_complaint(what: &str, name: &str) -> Option<Message> {
    if name.is_empty() {
        return Some(message!("The {what} name cannot be null or empty."));
    }
    source(name).map(|_| message!("The {what} name cannot be an expression."))
}

fn variable_loops(loader: Loader, copy: &Entry) -> Result<Vec<Variable>> {
    let refuse = |text: Message, topic| {
        Stop::invalid(see(text, topic)).at(Part::Section("variables"), copy.offset)
    };
    let Value::Array(loops) = &copy.value else {
        let text = message!(
            "The value of the 'copy' element of a template's variables must be an array, but the \
             supplied value was of type '{}'.",
            copy.value.type_name()
        );
        return Err(refuse(text, "arm-syntax-variables"));
    };
    let variables = loops.iter().enumerate().map(|(index, definition)| {
        let offset = loops.offset(index);
        let Some(members) = definition.as_object() else {
            let text = message!(
                "Each item in the the 'copy' property of a template's variables must be an \
                 object, but the supplied value was of type '{}'.",
                definition.type_name()
            );
            return Err(refuse(text, "arm-syntax-variables"));
        };
        let name = definition.member("name").unwrap_or(&Value::Null);
        let complaint = match name {
            Value::Array(_) | Value::Object(_) => Some(members::not_text(name)),
            _ => members::first_lack(members, ["name", "count", "input"]),
        };
        if let Some(complaint) = complaint {
            let error = members::Unreadable::new(loader.sources, complaint, "", offset);
            return Err(Stop::unparsed(error.message).at(Part::Section("variables"), offset));
        }
        let key: Text = name.plain().into();
        if source(&key).is_some() {
            return Err(Fault::Unsupported(
                "an expression as the name of a top-level variable loop".into(),
            )
            .into());
        }
        Ok(Variable { entry: Entry { key, value: definition.clone(), offset }, is_loop: true })
    });
    variables.collect()
}
