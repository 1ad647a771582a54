//! Holds values to the types and constraints that a template declares.

use armrepro_arm::name::same;
use armrepro_arm::{JsonPath, Segment};

use super::Site;
use crate::defects::Defect;
use crate::expression::{self, Error, Expr, Object, Value};
use crate::message::{Message, Problem, message, see};
use crate::template::members;
use crate::template::types::{is_nullable, keyword, kind};

/// Whose value is being checked.
#[derive(Clone, Copy)]
pub(crate) enum ValueOwner<'a> {
    Parameter(&'a str),
    Output(&'a str),
    /// A user function, and one of its parameters.
    Argument(&'a str, &'a str),
    /// A user function.
    Result(&'a str),
}

/// Checks `value` against `schema`, and notes its secure parts as secret. Unknown parts pass.
pub(crate) fn check_type(
    site: &Site,
    owner: ValueOwner,
    schema: &Value,
    value: &Value,
) -> expression::Result<()> {
    let checker = ValueChecker { site, template: &site.frame.template.value, owner };
    checker.check(schema, &value.unmarked(), &mut JsonPath::default())
}

/// Checks a nullable parameter that has no value, which only [`Defect::NullNotAllowed`] can refuse.
pub(super) fn check_left_out(site: &Site, name: &str, schema: &Value) -> expression::Result<()> {
    let (defects, owner) = (&site.frame.services.defects, ValueOwner::Parameter(name));
    if !defects.has(Defect::NullNotAllowed) {
        return Ok(());
    }
    let checker = ValueChecker { site, template: &site.frame.template.value, owner };
    match checker.check_allowed(schema, &Value::Null, &mut JsonPath::default()) {
        Err(error) if defects.fires(Defect::NullNotAllowed) => Err(error),
        _ => Ok(()),
    }
}

struct ValueChecker<'a> {
    site: &'a Site<'a>,
    template: &'a Value,
    owner: ValueOwner<'a>,
}

impl<'a> ValueChecker<'a> {
    fn check(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let Some(kind) = kind(self.template, schema) else { return Ok(()) };
        let services = &self.site.frame.services;
        if kind.is_secure() {
            services.keep_secret(value);
        }
        if matches!(value, Value::Unknown(_))
            || value.is_null() && is_nullable(self.template, schema)
        {
            return Ok(());
        }
        if !kind.accepts().starts_with(value.type_name()) {
            let null = if is_nullable(self.template, schema) { ", Null" } else { "" };
            let (wanted, found) = (kind.accepts(), value.type_name());
            let text = message!(
                "Expected a value of type '{wanted}{null}', but received a value of type '{found}'."
            );
            return self.refuse(
                path,
                see(text, "arm-create-parameter-file").with(Problem::wrong_type(wanted)),
            );
        }
        services.budget.descend(|| {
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

    /// Checks the member or element that `step` leads to from `path`.
    fn check_part(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &mut JsonPath,
        step: Segment,
    ) -> expression::Result<()> {
        path.push(step);
        let checked = self.check(schema, value, path);
        path.pop();
        checked
    }

    fn keyword(&self, schema: &'a Value, name: &str) -> Option<&'a Value> {
        keyword(self.template, schema, name)
    }

    fn check_allowed(
        &self,
        schema: &'a Value,
        value: &Value,
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let Some(allowed) = self
            .keyword(schema, "allowedValues")
            .and_then(Value::as_array)
            .filter(|allowed| !allowed.is_empty())
        else {
            return Ok(());
        };
        let budget = &self.site.frame.services.budget;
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
            _ => value.plain(),
        };
        let problem = Problem::NotAllowed {
            value: value.to_json(),
            allowed: allowed.iter().map(Value::to_json).collect(),
        };
        let allowed = allowed.iter().map(Value::plain).collect::<Vec<_>>().join(",");
        self.refuse(
            path,
            message!("The value '{shown}' is not part of the allowed value(s): '{allowed}'.")
                .with(problem),
        )
    }

    fn check_bounds(
        &self,
        schema: &'a Value,
        of: &str,
        what: &str,
        actual: i64,
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let (min, max) =
            if of == "Value" { ("minValue", "maxValue") } else { ("minLength", "maxLength") };
        let bound = |name| self.keyword(schema, name).and_then(members::bound);
        match (bound(min), bound(max)) {
            (Some(min), _) if actual < min => {
                self.violate(path, message!("{what} should be greater than or equal to '{min}'."))
            }
            (_, Some(max)) if actual > max => {
                self.violate(path, message!("{what} should be less than or equal to '{max}'."))
            }
            _ => Ok(()),
        }
    }

    fn check_items(
        &self,
        schema: &'a Value,
        items: &[Value],
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let prefix =
            self.keyword(schema, "prefixItems").and_then(Value::as_array).unwrap_or_default();
        let rest = self.keyword(schema, "items");
        for (index, item) in items.iter().enumerate() {
            match prefix.get(index).or(rest) {
                Some(Value::Bool(false)) => {
                    let count = prefix.len();
                    let text = message!(
                        "The array expects exactly {count} item(s), but additional items were \
                         present."
                    );
                    return self.violate(path, text);
                }
                Some(schema) => self.check_part(schema, item, path, index.into())?,
                None => break,
            }
        }
        if items.len() < prefix.len() {
            let index = items.len();
            let text = message!(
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
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let declared = self.keyword(schema, "properties").and_then(Value::as_object);
        for (name, schema) in declared.into_iter().flat_map(Object::iter) {
            match members.get(name).filter(|member| !member.is_null()) {
                Some(member) => self.check_part(schema, member, path, (&**name).into())?,
                None if is_nullable(self.template, schema) => {}
                None => {
                    let text = message!(
                        "A non-null value for the property '{name}' must be provided, but the \
                         property was null or missing."
                    );
                    let available = members.iter().map(|(key, _)| key.to_string()).collect();
                    return self.violate(
                        path,
                        text.with(Problem::MissingMember { name: name.to_string(), available }),
                    );
                }
            }
        }
        let Some(additional) = self.keyword(schema, "additionalProperties") else { return Ok(()) };
        let mut others = members.iter().filter(|(name, member)| {
            !member.is_null() && declared.is_none_or(|declared| declared.get(name).is_none())
        });
        if additional.as_bool() != Some(false) {
            return others.try_for_each(|(name, member)| {
                self.check_part(additional, member, path, (&**name).into())
            });
        }
        let unknown: Vec<String> = others.map(|(name, _)| format!("'{name}'")).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let text = message!(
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
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let Some(discriminator) = self.keyword(schema, "discriminator") else { return Ok(()) };
        let name = discriminator.member("propertyName").and_then(Value::as_str).unwrap_or_default();
        let Some(mapping) = discriminator.member("mapping").and_then(Value::as_object) else {
            return Ok(());
        };
        let text = match value.member(name) {
            None => message!("No value was provided for the discriminator property '{name}'."),
            Some(Value::Unknown(_)) => return Ok(()),
            Some(Value::String(tag)) => match mapping.iter().find(|(key, _)| same(key, tag)) {
                Some((_, variant)) => return self.check(variant, value, path),
                None => message!(
                    "The value provided for the discriminator property '{name}' did not match \
                     any known variant. Valid discriminator property values are: {}.",
                    mapping.iter().map(|(key, _)| format!("'{key}'")).collect::<Vec<_>>().join(",")
                ),
            },
            Some(other) => message!(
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
        path: &mut JsonPath,
    ) -> expression::Result<()> {
        let entries =
            self.keyword(schema, "validate").and_then(Value::as_array).unwrap_or_default();
        for (index, entry) in entries.iter().enumerate() {
            let Value::String(text) = entry else { continue };
            let Some(predicate) = self.site.frame.services.expressions.parse(text)? else {
                continue;
            };
            let alone = Expr::Value(vec![value.clone()].into());
            let kept =
                expression::evaluate(self.site, &Expr::call("filter", vec![alone, predicate]))?;
            if kept.unmarked().as_array().is_some_and(<[Value]>::is_empty) {
                let own = entries
                    .get(index + 1)
                    .and_then(Value::as_str)
                    .filter(|next| expression::source(next).is_none());
                let default = || message!("The value was rejected by the predicate '{text}'.");
                return self.refuse(path, own.map_or_else(default, |own| message!("{own}")));
            }
        }
        Ok(())
    }

    fn violate(&self, path: &JsonPath, constraint: Message) -> expression::Result<()> {
        self.refuse(path, see(constraint, "arm-syntax-parameters"))
    }

    fn refuse(&self, path: &JsonPath, reason: Message) -> expression::Result<()> {
        let within = |name: &str| JsonPath::of([name]).join(path);
        let subject = match self.owner {
            ValueOwner::Parameter(name) => format!("the template parameter '{}'", within(name)),
            ValueOwner::Output(name) => format!("the template output '{}'", within(name)),
            ValueOwner::Argument(function, name) => {
                format!(
                    "the '{}' parameter of the user-defined function '{function}'",
                    within(name)
                )
            }
            ValueOwner::Result(function) if path.is_empty() => {
                format!("the output of the user-defined function '{function}'")
            }
            ValueOwner::Result(function) => format!(
                "the '{path}' property of the output of the user-defined function '{function}'"
            ),
        };
        let around = |text: &str| format!("The provided value for {subject} is not valid. {text}");
        Err(Error::invalid(reason.wrap(around)))
    }
}
