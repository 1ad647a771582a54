//! A template as declared, checked as far as that needs no evaluation. Loop copies share it.

mod declaration;
mod extensions;
mod functions;
pub(crate) mod members;
mod options;
mod schema;
pub(crate) mod types;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use declaration::{BODY, Declaration};
pub(crate) use extensions::Extension;
pub(crate) use functions::Function;
pub(crate) use options::Options;

use crate::Fault;
use crate::expression::{self, Call, source};
use crate::refusal::{Result, Stop, see};
use crate::session::Session;
use crate::value::{Entry, Object, Offset, Text, Value, fold, same};

const SCHEMA_VERSIONS: [&str; 5] =
    ["2014-04-01-preview", "2015-01-01", "2018-05-01", "2019-04-01", "2019-08-01"];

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
}

pub(crate) struct Variable {
    pub(crate) entry: Entry,
    pub(crate) is_loop: bool,
}

/// The `languageVersion`, if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Language(Option<String>);

impl Language {
    /// Whether resources have symbolic names.
    pub(crate) fn is_symbolic(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn is_experimental(&self) -> bool {
        self.0.as_ref().is_some_and(|version| version != "2.0")
    }

    /// Whether this is 2.1 or later, which lift some limits.
    pub(crate) fn is_unlimited(&self) -> bool {
        self.0.as_ref().is_some_and(|version| version.as_str() > "2.1")
    }

    /// Refuses `feature` in a template with no language version.
    pub(crate) fn require(&self, feature: &str) -> Result<()> {
        if self.is_symbolic() {
            return Ok(());
        }
        Err(Stop::invalid(format!(
            "Template language version must be specified in order to use feature '{feature}'."
        )))
    }

    /// Refuses `feature` in any but an experimental language version.
    pub(crate) fn require_experimental(&self, feature: &str) -> Result<()> {
        self.require(feature)?;
        if self.is_experimental() {
            return Ok(());
        }
        Err(Stop::invalid(format!(
            "Template language version '2.0' does not support feature '{feature}'."
        )))
    }
}

impl Template {
    /// Checks the shape of `value`, whose members [`members::check_request`] has passed.
    pub(crate) fn load(session: &Session, value: &Value) -> Result<Rc<Template>> {
        if let Some(known) = session.templates.borrow().get(&value.address()) {
            return Ok(known.clone());
        }
        let template = Rc::new(Template::read(session, value)?);
        session.templates.borrow_mut().insert(value.address(), template.clone());
        Ok(template)
    }

    fn read(session: &Session, value: &Value) -> Result<Template> {
        let mut template = Template {
            value: value.clone(),
            language: header(value)?,
            functions: FxHashMap::default(),
            extensions: Vec::new(),
            parameters: section(value, "parameters"),
            variables: Vec::new(),
            variable_index: FxHashMap::default(),
            resources: Vec::new(),
            outputs: section(value, "outputs"),
        };
        template.functions = functions::read(session, &template)?;
        template.extensions = extensions::read(&template)?;
        schema::check_definitions(&template)?;
        template.check_parameters(session)?;
        template.read_variables(session)?;
        if value.member("asserts").is_some() {
            template.language.require_experimental("Asserts")?;
            check_count("asserts", section(value, "asserts").len(), 32, None)?;
        }
        template.resources = declaration::read(session, &template)?;
        template.check_outputs(session)?;
        Ok(template)
    }

    pub(crate) fn extension(&self, alias: &str) -> Option<&Extension> {
        self.extensions.iter().find(|extension| same(&extension.alias, alias))
    }

    fn check_parameters(&self, session: &Session) -> Result<()> {
        self.check_limit("input parameters", self.parameters.len(), 256, "arm-syntax-parameters")?;
        for Entry { key, value, offset } in self.parameters.entries() {
            let refuse = |text: String| {
                Stop::invalid(see(text, "arm-syntax-parameters"))
                    .at(format!("parameter '{key}'"), *offset)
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
                let line = session.line(*offset);
                return Err(refuse(format!(
                    "The template parameter '{key}' at {line} is not valid. {complaint}"
                )));
            }
            schema::check(self, "template parameter", "parameters", key, value)
                .map_err(|stop| stop.at(format!("parameter '{key}'"), *offset))?;
            if value.member("defaultValue").is_some() && types::is_nullable(self, value) {
                return Err(refuse(format!(
                    "The provided properties for the template parameter '{key}' are not valid, \
                     as 'nullable' and 'defaultValue' cannot be used on the same parameter \
                     declaration. Parameters with defined default values will use the default \
                     value if no value is supplied at deploy time."
                )));
            }
        }
        Ok(())
    }

    fn read_variables(&mut self, session: &Session) -> Result<()> {
        let refuse = |text: String, offset| {
            Stop::invalid(see(text, "arm-syntax-variables")).at("variables", offset)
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
                    format!("The template variable '{key}' is not valid. {complaint}"),
                    *offset,
                ));
            }
            if same(key, "copy") {
                self.variables.extend(variable_loops(session, entry)?);
            } else {
                self.variables.push(Variable { entry: entry.clone(), is_loop: false });
            }
        }
        self.variables.sort_by_cached_key(|variable| match variable.is_loop {
            true => (false, fold(&variable.entry.key).into_owned()),
            false => (true, String::new()),
        });
        for (index, Variable { entry, .. }) in self.variables.iter().enumerate() {
            if self.variable_index.insert(fold(&entry.key).into_owned(), index).is_some() {
                let text = format!(
                    "Each variable declaration have a unique name, but the template defines \
                     multiple variables named '{}'.",
                    entry.key
                );
                return Err(refuse(text, entry.offset));
            }
        }
        Ok(())
    }

    fn check_outputs(&self, session: &Session) -> Result<()> {
        self.check_limit("outputs", self.outputs.len(), 64, "arm-syntax-outputs")?;
        for Entry { key, value, offset } in self.outputs.entries() {
            let label = format!("output '{key}'");
            let refuse = |text: String| {
                Err(Stop::invalid(see(text, "arm-syntax-outputs")).at(&label, *offset))
            };
            if value.is_null() {
                return refuse("One of template outputs has empty or invalid content.".into());
            }
            if let Some(complaint) = name_complaint("output", key) {
                return refuse(format!(
                    "The template {label} at {} is not valid. {complaint}",
                    session.line(*offset)
                ));
            }
            schema::check(self, "template output", "outputs", key, value)
                .map_err(|stop| stop.at(&label, *offset))?;
            let written = value.as_object().and_then(|output| output.get("value"));
            let has_value = written
                .is_some_and(|written| !written.is_null() || types::is_nullable(self, value));
            let complaint = match (value.member("copy").is_some(), has_value) {
                (true, true) => {
                    "'value' and 'copy' property must not be specified at the same time."
                }
                (false, false) => "The 'value' property must be specified if not for output copy.",
                (true, false) if types::kind(self, value) != Some(types::Kind::Array) => {
                    "Only array type output accept 'copy' property."
                }
                _ => continue,
            };
            return refuse(format!("The template {label} is not valid. {complaint}"));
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
    let text = format!(
        "The number of template {what} limit exceeded. Limit: '{limit}' and actual: '{actual}'."
    );
    Err(Stop::invalid(topic.map_or(text.clone(), |topic| see(&text, topic))))
}

/// A section whose keys ignore case: of two that are alike, the first spelling and the last value stay.
pub(crate) fn section(template: &Value, name: &str) -> Object {
    let entries = template.member(name).and_then(Value::as_object).map_or(&[][..], Object::entries);
    let mut section = Object::with_capacity(entries.len());
    for entry in entries {
        let key = section.entry(&entry.key).unwrap_or(entry).key.clone();
        section.insert_entry(Entry { key, ..entry.clone() });
    }
    section
}

/// Parses every expression in `value`, keys too, and shows each call to `visit`.
fn each_call(
    session: &Session,
    value: &Value,
    offset: Offset,
    visit: &mut dyn FnMut(&Call),
) -> expression::Result<()> {
    crate::frame::each_expression(session, value, offset, &mut |parsed, _| {
        parsed.expression.find_call(&mut |call| {
            visit(call);
            false
        });
        Ok(())
    })
}

fn header(template: &Value) -> Result<Language> {
    let text = |name| template.member(name).and_then(Value::as_str);
    let offset = |name| {
        template.as_object().and_then(|object| object.entry(name)).map_or(0, |entry| entry.offset)
    };
    let refuse = |name, text: String| Err(Stop::invalid(text).at(name, offset(name)));
    let schema = text("$schema").unwrap_or_default();
    if !schema
        .split('/')
        .any(|segment| SCHEMA_VERSIONS.iter().any(|version| same(segment, version)))
    {
        let versions = SCHEMA_VERSIONS.join(",");
        let text = format!(
            "Template schema '{schema}' is not supported. Supported versions are '{versions}'."
        );
        return refuse("$schema", see(text, "arm-syntax"));
    }
    match text("languageVersion").map(str::to_ascii_lowercase).as_deref() {
        None => Ok(Language(None)),
        Some(
            version @ ("2.0" | "1.9-experimental" | "1.10-experimental" | "2.1-experimental"
            | "2.2-experimental"),
        ) => Ok(Language(Some(version.into()))),
        Some(version) if version.ends_with("-experimental") && version > "2.2" => {
            Err(Fault::Unsupported(format!("the language version '{version}'")).into())
        }
        Some(_) => {
            let version = text("languageVersion").unwrap_or_default();
            refuse(
                "languageVersion",
                format!("The template language version '{version}' is not recognized."),
            )
        }
    }
}

fn name_complaint(what: &str, name: &str) -> Option<String> {
    if name.is_empty() {
        return Some(format!("The {what} name cannot be null or empty."));
    }
    source(name).map(|_| format!("The {what} name cannot be an expression."))
}

fn variable_loops(session: &Session, copy: &Entry) -> Result<Vec<Variable>> {
    let refuse = |text: String, topic| Stop::invalid(see(text, topic)).at("variables", copy.offset);
    let Value::Array(loops) = &copy.value else {
        let text = format!(
            "The value of the 'copy' element of a template's variables must be an array, but the \
             supplied value was of type '{}'.",
            copy.value.type_name()
        );
        return Err(refuse(text, "arm-syntax-variables"));
    };
    let variables = loops.iter().enumerate().map(|(index, definition)| {
        let offset = loops.offset(index);
        let Some(members) = definition.as_object() else {
            let text = format!(
                "Each item in the the 'copy' property of a template's variables must be an \
                 object, but the supplied value was of type '{}'.",
                definition.type_name()
            );
            return Err(refuse(text, "arm-syntax-variables"));
        };
        if let Some(lacking) =
            ["name", "count", "input"].iter().find(|name| members.get(name).is_none())
        {
            let complaint = format!("Required property '{lacking}' not found in JSON.");
            let error = members::Unreadable::new(session, &complaint, "", offset);
            return Err(Stop::unparsed(&error.message).at("variables", offset));
        }
        let key: Text =
            definition.member("name").and_then(Value::as_str).unwrap_or_default().into();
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
