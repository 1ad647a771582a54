//! Checks that the types a template declares make sense, before any value meets them.

use std::fmt::Arguments;

use armrepro_arm::Fault;
use armrepro_arm::name::is_word;

use super::types::{self, Kind};
use super::{Template, section};
use crate::cause::Part;
use crate::expression::{Entry, Offset, Value};
use crate::message::{message, see};
use crate::refusal::{Result, Stop};

const OBJECTS: &[Kind] = &[Kind::Object, Kind::SecureObject];
const SIZED: &[Kind] = &[Kind::String, Kind::SecureString, Kind::Array];
const LENGTH: &str =
    "'String', 'SecureString' and 'Array' type parameters can specify a minLength and maxLength";
const RANGE: &str = "'Int' type parameters can specify a minValue and maxValue";

/// Each constraint, the types that take it, whether version 1 has it, and ARM's words for that.
const CONSTRAINTS: [(&str, &[Kind], bool, &str); 9] = [
    ("minLength", SIZED, true, LENGTH),
    ("maxLength", SIZED, true, LENGTH),
    ("minValue", &[Kind::Int], true, RANGE),
    ("maxValue", &[Kind::Int], true, RANGE),
    ("items", &[Kind::Array], false, "'Array' type parameters can specify an element schema"),
    (
        "prefixItems",
        &[Kind::Array],
        false,
        "'Array' type parameters can specify positional schemata",
    ),
    (
        "properties",
        OBJECTS,
        false,
        "'Object' and 'SecureObject' type parameters can specify child property schemata",
    ),
    (
        "additionalProperties",
        OBJECTS,
        false,
        "'Object' and 'SecureObject' type parameters can specify a schema to apply to additional \
         value properties",
    ),
    (
        "discriminator",
        OBJECTS,
        false,
        "'Object' and 'SecureObject' type parameters can specify schema variants",
    ),
];

pub(super) fn check_definitions(template: &Template) -> Result<()> {
    if template.value.member("definitions").is_some() {
        template.language.require("AggregateTypeValidation")?;
    }
    for Entry { key, value, offset } in section(&template.value, "definitions").entries() {
        let place = (Part::Definition(key.to_string()), *offset);
        check(
            template,
            ("type definition", key),
            format_args!("definitions.{key}"),
            &place,
            value,
        )?;
    }
    Ok(())
}

/// Checks the type of one declaration, which ARM's messages call the `what` named `name`.
///
/// `root` is its path in the template, and `place` is where an error points.
pub(super) fn check(
    template: &Template,
    (what, name): (&str, &str),
    root: Arguments,
    place: &(Part, Offset),
    schema: &Value,
) -> Result<()> {
    let mut checker = SchemaChecker { template, what, name, root, place, path: Vec::new() };
    checker.check(schema).map_err(|stop| stop.at(place.0.clone(), place.1))
}

/// A type with neither `type` nor `$ref`, which accepts any value.
pub(crate) struct Untyped {
    location: String,
    place: (Part, Offset),
}

impl Untyped {
    /// ARM's refusal from the time when every type needed a name.
    pub(crate) fn refusal(&self) -> Stop {
        let text = message!(
            "Invalid schema definition encountered at '{}'. Template schema definitions must \
             supply a 'type' property.",
            self.location
        );
        Stop::invalid(see(text, "arm-functions")).at(self.place.0.clone(), self.place.1)
    }
}

struct SchemaChecker<'a> {
    template: &'a Template,
    what: &'a str,
    name: &'a str,
    root: Arguments<'a>,
    place: &'a (Part, Offset),
    /// The keys from `root` to the type that is being checked.
    path: Vec<&'a str>,
}

impl<'a> SchemaChecker<'a> {
    fn check(&mut self, schema: &'a Value) -> Result<()> {
        let Some(members) = schema.as_object() else { return Ok(()) };
        self.check_reference(schema)?;
        let kind = types::kind(&self.template.value, schema);
        if kind.is_none() {
            let untyped = || Untyped { location: self.location(), place: self.place.clone() };
            self.template.first_untyped.get_or_init(untyped);
        }
        // Nearly every type has these two, which constrain nothing.
        let is_plain = |key: &str| matches!(key, "type" | "metadata");
        for (key, value) in members.iter().filter(|(key, it)| !is_plain(key) && !it.is_null()) {
            let is = |name: &str| is_word(key, name);
            if is("sealed") || is("required") || is("pattern") {
                return Err(Fault::Unsupported(format!("the type constraint '{key}'")).into());
            } else if is("validate") {
                self.template.language.require_experimental("UserDefinedConstraints")?;
            } else if is("nullable") {
                self.template.language.require("NullableParameters")?;
            }
            let Some((name, kinds, in_version_1, only)) = CONSTRAINTS.iter().find(|row| is(row.0))
            else {
                continue;
            };
            if !in_version_1 {
                self.template.language.require("AggregateTypeValidation")?;
            }
            if let Some(kind) = kind.filter(|kind| !kinds.contains(kind)) {
                let text = message!(
                    "The provided properties for the {} '{}' are not valid. Only {only}, but the \
                     target was of type '{}'.",
                    self.what,
                    self.name,
                    kind.name()
                );
                return Err(Stop::invalid(see(text, "arm-syntax-parameters")));
            }
            self.path.push(name);
            match *name {
                "items" | "additionalProperties" => self.check(value)?,
                "prefixItems" => value
                    .as_array()
                    .unwrap_or_default()
                    .iter()
                    .try_for_each(|item| self.check(item))?,
                "properties" => self.check_each(Some(value))?,
                "discriminator" => self.check_each(value.member("mapping"))?,
                _ => {}
            }
            self.path.pop();
        }
        Ok(())
    }

    fn check_each(&mut self, schemas: Option<&'a Value>) -> Result<()> {
        for (key, schema) in
            schemas.and_then(Value::as_object).into_iter().flat_map(|members| members.iter())
        {
            self.path.push(key);
            self.check(schema)?;
            self.path.pop();
        }
        Ok(())
    }

    fn check_reference(&self, mut schema: &'a Value) -> Result<()> {
        let mut seen: Vec<&str> = Vec::new();
        while let Some(pointer) = schema.member("$ref").and_then(Value::as_str) {
            self.template.language.require("AggregateTypeValidation")?;
            if let Some(start) = seen.iter().position(|earlier| *earlier == pointer) {
                return Err(Stop::invalid(types::cycle_message(pointer, &seen[start..])));
            }
            if seen.len() == types::REFERENCE_CHAIN {
                let limit = format!(
                    "a type is defined through more than {} references",
                    types::REFERENCE_CHAIN
                );
                return Err(Fault::Limit(limit).into());
            }
            seen.push(pointer);
            schema = types::follow(&self.template.value, pointer).ok_or_else(|| {
                let complaint = match pointer.starts_with("#/") {
                    true => message!("'{pointer}' not found in template."),
                    false => {
                        "References must have a single '$ref' property whose value is a local \
                         URI that resolves to a schema node."
                            .into()
                    }
                };
                let text = message!(
                    "Invalid reference encountered at '{}.$ref'. {complaint}",
                    self.location()
                );
                Stop::invalid(see(text, "arm-syntax-parameters"))
            })?;
        }
        Ok(())
    }

    fn location(&self) -> String {
        let root = format!("properties.template.{}", self.root);
        [&[root.as_str()][..], &self.path].concat().join(".")
    }
}
