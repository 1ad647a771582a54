//! Holds values to the types and constraints that a template declares.

use super::Template;
use crate::expression::{self, Error, Expr};
use crate::frame::Site;
use crate::refusal::see;
use crate::value::{Object, Value, same};

/// How many `$ref`s may follow one another.
pub(super) const REFERENCE_CHAIN: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    SecureString,
    Int,
    Bool,
    Object,
    SecureObject,
    Array,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Option<Kind> {
        use Kind::*;
        [String, Object, Bool, Array, Int, SecureString, SecureObject]
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The type that fits `value`, for a declaration that names none.
    pub(crate) fn of(value: &Value) -> Kind {
        match value.type_name() {
            "String" => Kind::String,
            "Integer" => Kind::Int,
            "Boolean" => Kind::Bool,
            "Array" => Kind::Array,
            _ => Kind::Object,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::String => "String",
            Kind::SecureString => "SecureString",
            Kind::Int => "Int",
            Kind::Bool => "Bool",
            Kind::Object => "Object",
            Kind::SecureObject => "SecureObject",
            Kind::Array => "Array",
        }
    }

    pub(crate) fn is_secure(self) -> bool {
        matches!(self, Kind::SecureString | Kind::SecureObject)
    }

    /// The kinds of value that it accepts, as ARM lists them.
    fn accepts(self) -> &'static str {
        match self {
            Kind::String | Kind::SecureString => "String, Uri",
            Kind::Int => "Integer",
            Kind::Bool => "Boolean",
            Kind::Object | Kind::SecureObject => "Object",
            Kind::Array => "Array",
        }
    }
}

/// The node that a `$ref` points to.
pub(super) fn follow<'t>(template: &'t Template, pointer: &str) -> Option<&'t Value> {
    pointer.strip_prefix("#/")?.split('/').try_fold(&template.value, |node, segment| match node {
        Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
        _ if segment.contains(['~', '%']) => {
            let key = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
            node.member(&key.replace("~1", "/").replace("~0", "~"))
        }
        _ => node.member(segment),
    })
}

/// A keyword of `schema`, or else of the definition that it refers to.
fn keyword<'t>(template: &'t Template, mut schema: &'t Value, name: &str) -> Option<&'t Value> {
    for _ in 0..=REFERENCE_CHAIN {
        if let Some(value) = schema.member(name) {
            return Some(value);
        }
        schema = follow(template, schema.member("$ref")?.as_str()?)?;
    }
    None
}

pub(crate) fn kind(template: &Template, schema: &Value) -> Option<Kind> {
    Kind::named(keyword(template, schema, "type")?.as_str()?)
}

pub(crate) fn is_nullable(template: &Template, schema: &Value) -> bool {
    keyword(template, schema, "nullable").and_then(Value::as_bool).unwrap_or(false)
}

/// Whether the type, or any type inside it, is secure.
pub(crate) fn holds_secret(template: &Template, schema: &Value) -> bool {
    let mut pending = vec![schema];
    let mut followed = rustc_hash::FxHashSet::default();
    while let Some(schema) = pending.pop() {
        if schema
            .member("type")
            .and_then(Value::as_str)
            .and_then(Kind::named)
            .is_some_and(Kind::is_secure)
        {
            return true;
        }
        let pointer = schema
            .member("$ref")
            .and_then(Value::as_str)
            .filter(|pointer| followed.insert(*pointer));
        pending.extend(pointer.and_then(|pointer| follow(template, pointer)));
        pending.extend(
            ["items", "additionalProperties"].iter().filter_map(|name| schema.member(name)),
        );
        pending.extend(schema.member("prefixItems").and_then(Value::as_array).unwrap_or_default());
        let mapping = schema
            .member("discriminator")
            .and_then(|discriminator| discriminator.member("mapping"));
        for members in [schema.member("properties"), mapping]
            .into_iter()
            .flatten()
            .filter_map(Value::as_object)
        {
            pending.extend(members.iter().map(|(_, member)| member));
        }
    }
    false
}

/// ARM's words for declarations that need each other, given in the order in which they were met.
pub(crate) fn cycle_message(name: &str, cycle: &[impl std::borrow::Borrow<str>]) -> String {
    match cycle {
        [first, _, ..] => format!(
            "The '{name}' symbol's definition cycles back to itself ({} -> {}).",
            cycle.join(" -> "),
            first.borrow()
        ),
        _ => format!(
            "The '{name}' symbol references itself in its own definition, which is not allowed."
        ),
    }
}

/// Whose value is being checked.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Parameter(&'a str),
    Output(&'a str),
    /// A user function, and one of its parameters.
    Argument(&'a str, &'a str),
    /// A user function.
    Result(&'a str),
}

/// Checks `value` against `schema`, and notes its secure parts as secret. Unknown parts pass.
pub(crate) fn check(
    site: &Site,
    subject: Subject,
    schema: &Value,
    value: &Value,
) -> expression::Result<()> {
    let checker = Checker { site, template: &site.frame.template, subject };
    checker.check(schema, &value.unmarked(), &Path::Root)
}

/// A value as .NET prints it in a message: text bare, and booleans capitalised.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.to_string(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Value::Null => String::new(),
        _ => format!("{:#}", value.to_json()),
    }
}

enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl std::fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Path::Root => Ok(()),
            Path::Key(parent, key) => write!(f, "{parent}.{key}"),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

struct Checker<'a, 'w> {
    site: &'a Site<'a, 'w>,
    template: &'a Template,
    subject: Subject<'a>,
}

impl<'a> Checker<'a, '_> {
    fn check(&self, schema: &'a Value, value: &Value, path: &Path) -> expression::Result<()> {
        let Some(kind) = kind(self.template, schema) else { return Ok(()) };
        let session = self.site.frame.session;
        if kind.is_secure() {
            session.keep_secret(value);
        }
        if matches!(value, Value::Unknown(_))
            || value.is_null() && is_nullable(self.template, schema)
        {
            return Ok(());
        }
        if !kind.accepts().starts_with(value.type_name()) {
            let null = if is_nullable(self.template, schema) { ", Null" } else { "" };
            let (wanted, found) = (kind.accepts(), value.type_name());
            let text = format!(
                "Expected a value of type '{wanted}{null}', but received a value of type '{found}'."
            );
            return self.refuse(path, see(text, "arm-create-parameter-file"));
        }
        session.budget.descend(|| {
            self.check_allowed(schema, value, path)?;
            match value {
                Value::Int(number) => self.check_bounds(schema, "Value", "Value", *number, path)?,
                Value::String(text) => {
                    self.check_bounds(
                        schema,
                        "Length",
                        "Length of the value",
                        text.encode_utf16().count() as i64,
                        path,
                    )?;
                }
                Value::Array(items) => {
                    self.check_bounds(
                        schema,
                        "Length",
                        "Length of the value",
                        items.len() as i64,
                        path,
                    )?;
                    self.check_items(schema, items, path)?;
                }
                Value::Object(members) => {
                    self.check_members(schema, members, path)?;
                    self.check_variant(schema, value, path)?;
                }
                _ => {}
            }
            self.check_predicates(schema, value, path)
        })
    }

    fn keyword(&self, schema: &'a Value, name: &str) -> Option<&'a Value> {
        keyword(self.template, schema, name)
    }

    fn check_allowed(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &Path,
    ) -> expression::Result<()> {
        let Some(allowed) = self
            .keyword(schema, "allowedValues")
            .and_then(Value::as_array)
            .filter(|allowed| !allowed.is_empty())
        else {
            return Ok(());
        };
        let budget = &self.site.frame.session.budget;
        let all_allowed = |values: &[Value]| {
            values.iter().try_fold(true, |all, value| {
                let found = |found: bool, candidate| {
                    Ok::<_, Error>(found || expression::equal(budget, candidate, value)?)
                };
                Ok::<_, Error>(all && allowed.iter().try_fold(false, found)?)
            })
        };
        if value.summary().unknown
            || all_allowed(std::slice::from_ref(value))?
            || value.as_array().map_or(Ok(false), all_allowed)?
        {
            return Ok(());
        }
        let shown = match value {
            Value::Array(_) | Value::Object(_) => format!("[{}]", Expr::Value(value.clone())),
            _ => plain(value),
        };
        let allowed = allowed.iter().map(plain).collect::<Vec<_>>().join(",");
        self.refuse(
            path,
            format!("The value '{shown}' is not part of the allowed value(s): '{allowed}'."),
        )
    }

    fn check_bounds(
        &self,
        schema: &'a Value,
        of: &str,
        what: &str,
        actual: i64,
        path: &Path,
    ) -> expression::Result<()> {
        let (min, max) =
            if of == "Value" { ("minValue", "maxValue") } else { ("minLength", "maxLength") };
        let bound = |name| {
            let bound = self.keyword(schema, name)?;
            bound.as_int().or_else(|| bound.as_str()?.parse().ok())
        };
        match (bound(min), bound(max)) {
            (Some(min), _) if actual < min => {
                self.violate(path, format!("{what} should be greater than or equal to '{min}'."))
            }
            (_, Some(max)) if actual > max => {
                self.violate(path, format!("{what} should be less than or equal to '{max}'."))
            }
            _ => Ok(()),
        }
    }

    fn check_items(
        &self,
        schema: &'a Value,
        items: &[Value],
        path: &Path,
    ) -> expression::Result<()> {
        let prefix =
            self.keyword(schema, "prefixItems").and_then(Value::as_array).unwrap_or_default();
        let rest = self.keyword(schema, "items");
        for (index, item) in items.iter().enumerate() {
            match prefix.get(index).or(rest) {
                Some(Value::Bool(false)) => {
                    let count = prefix.len();
                    let text = format!(
                        "The array expects exactly {count} item(s), but additional items were \
                         present."
                    );
                    return self.violate(path, text);
                }
                Some(schema) => self.check(schema, item, &Path::Index(path, index))?,
                None => break,
            }
        }
        if items.len() < prefix.len() {
            let index = items.len();
            let text = format!(
                "All elements of an array prefix are required, but no value was provided at \
                 index {index}."
            );
            return self.violate(path, text);
        }
        Ok(())
    }

    fn check_members(
        &self,
        schema: &'a Value,
        members: &Object,
        path: &Path,
    ) -> expression::Result<()> {
        let declared = self.keyword(schema, "properties").and_then(Value::as_object);
        for (name, schema) in declared.into_iter().flat_map(Object::iter) {
            match members.get(name).filter(|member| !member.is_null()) {
                Some(member) => self.check(schema, member, &Path::Key(path, name))?,
                None if is_nullable(self.template, schema) => {}
                None => {
                    let text = format!(
                        "A non-null value for the property '{name}' must be provided, but the \
                         property was null or missing."
                    );
                    return self.violate(path, text);
                }
            }
        }
        let Some(additional) = self.keyword(schema, "additionalProperties") else { return Ok(()) };
        let mut others = members.iter().filter(|(name, member)| {
            !member.is_null() && declared.is_none_or(|declared| declared.get(name).is_none())
        });
        if additional.as_bool() != Some(false) {
            return others.try_for_each(|(name, member)| {
                self.check(additional, member, &Path::Key(path, name))
            });
        }
        let unknown: Vec<String> = others.map(|(name, _)| format!("'{name}'")).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let text = format!(
            "The object does not allow values with properties not defined in the schema, but the \
             following unknown properties were present: [{}].",
            unknown.join(", ")
        );
        self.violate(path, text)
    }

    fn check_variant(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &Path,
    ) -> expression::Result<()> {
        let Some(discriminator) = self.keyword(schema, "discriminator") else { return Ok(()) };
        let name = discriminator.member("propertyName").and_then(Value::as_str).unwrap_or_default();
        let Some(mapping) = discriminator.member("mapping").and_then(Value::as_object) else {
            return Ok(());
        };
        let text = match value.member(name) {
            None => format!("No value was provided for the discriminator property '{name}'."),
            Some(Value::Unknown(_)) => return Ok(()),
            Some(Value::String(tag)) => match mapping.iter().find(|(key, _)| same(key, tag)) {
                Some((_, variant)) => return self.check(variant, value, path),
                None => format!(
                    "The value provided for the discriminator property '{name}' did not match \
                     any known variant. Valid discriminator property values are: {}.",
                    mapping.iter().map(|(key, _)| format!("'{key}'")).collect::<Vec<_>>().join(",")
                ),
            },
            Some(other) => format!(
                "The value provided for the discriminator property '{name}' was of type '{}', \
                 but a string was expected.",
                other.type_name()
            ),
        };
        self.violate(path, text)
    }

    /// `validate` holds lambdas, each of which may be followed by the message for its refusal.
    fn check_predicates(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &Path,
    ) -> expression::Result<()> {
        let entries =
            self.keyword(schema, "validate").and_then(Value::as_array).unwrap_or_default();
        for (index, entry) in entries.iter().enumerate() {
            let Value::String(text) = entry else { continue };
            let Some(predicate) = self.site.frame.session.parse(text)? else { continue };
            let alone = Expr::Value(vec![value.clone()].into());
            let kept = expression::evaluate(
                self.site,
                &Expr::call("filter", vec![alone, predicate.expression]),
            )?;
            if kept.unmarked().as_array().is_some_and(<[Value]>::is_empty) {
                let own = entries
                    .get(index + 1)
                    .and_then(Value::as_str)
                    .filter(|next| expression::source(next).is_none());
                let default = || format!("The value was rejected by the predicate '{text}'.");
                return self.refuse(path, own.map_or_else(default, String::from));
            }
        }
        Ok(())
    }

    fn violate(&self, path: &Path, constraint: String) -> expression::Result<()> {
        self.refuse(path, see(constraint, "arm-syntax-parameters"))
    }

    fn refuse(&self, path: &Path, reason: String) -> expression::Result<()> {
        let subject = match self.subject {
            Subject::Parameter(name) => format!("the template parameter '{name}{path}'"),
            Subject::Output(name) => format!("the template output '{name}{path}'"),
            Subject::Argument(function, name) => {
                format!("the '{name}{path}' parameter of the user-defined function '{function}'")
            }
            Subject::Result(function) if matches!(path, Path::Root) => {
                format!("the output of the user-defined function '{function}'")
            }
            Subject::Result(function) => {
                let path = path.to_string();
                let path = path.trim_start_matches('.');
                format!(
                    "the '{path}' property of the output of the user-defined function '{function}'"
                )
            }
        };
        Err(Error::invalid(format!("The provided value for {subject} is not valid. {reason}")))
    }
}
