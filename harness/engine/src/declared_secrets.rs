//! Finds the secrets that stand in a request itself, without evaluating it.
//!
//! A run may end before it binds a secure parameter, and an error or an excerpt would still quote
//! the value. So a run starts with these, and they serve where there is no run at all.

use armrepro_arm::name::same;

use crate::expression::{self, Expr, Object, Value};
use crate::request::DeploymentRequest;
use crate::secrets::Secrets;
use crate::template::types;

/// How many values one search follows. Variables may refer to each other in a circle.
const FOLLOWED: usize = 100_000;
/// How many variables or parameters may lie between a secure parameter and its literal.
const DEPTH: usize = 16;

/// The values given to secure parameters, their defaults, and the same for every nested template.
pub fn declared_secrets(request: &DeploymentRequest) -> Secrets {
    let mut search = SecretSearch { found: Secrets::default(), followed: 0 };
    search.walk(&request.properties(), None);
    search.found
}

/// The values that the evaluated `properties` of a module give to the secure parameters of `template`.
pub(crate) fn arguments(template: &Value, properties: &Value) -> Secrets {
    let mut search = SecretSearch { found: Secrets::default(), followed: 0 };
    search.parameters(&Holder { template, given: properties.member("parameters"), outer: None });
    search.found
}

/// A template, with the entries that it is given and the template in which those are written.
struct Holder<'a> {
    template: &'a Value,
    given: Option<&'a Value>,
    outer: Option<&'a Holder<'a>>,
}

/// A value, and the template that evaluates it. Nothing evaluates what a client sends.
type Written<'a> = (Value, Option<&'a Holder<'a>>);

struct SecretSearch {
    found: Secrets,
    followed: usize,
}

impl SecretSearch {
    /// Finds templates wherever they stand: in a module, in a variable, or in a template spec.
    fn walk(&mut self, value: &Value, outer: Option<&Holder>) {
        let members = match value {
            Value::Array(items) => return items.iter().for_each(|item| self.walk(item, outer)),
            Value::Object(members) => members,
            _ => return,
        };
        for (key, member) in members.iter().filter(|(_, it)| it.summary().names_secure_type) {
            let is_nested = same(key, "template");
            if is_nested || member.member("$schema").is_some() {
                let given = value.member("parameters").filter(|_| is_nested);
                let holder = Holder { template: member, given, outer };
                self.parameters(&holder);
                self.walk(member, Some(&holder));
            } else if !same(key, "definitions") {
                self.walk(member, outer);
            }
        }
    }

    fn parameters(&mut self, holder: &Holder) {
        let declared = holder.template.member("parameters").and_then(Value::as_object);
        for (name, schema) in declared.into_iter().flat_map(Object::iter) {
            if types::holds_secret(holder.template, schema) {
                for written in self.values_of_parameter(holder, name, 0) {
                    self.secure_parts(holder.template, schema, written, 0);
                }
            }
        }
    }

    /// Notes the literal text in the parts of `written` to which `schema` gives a secure type.
    fn secure_parts(&mut self, template: &Value, schema: &Value, written: Written, depth: usize) {
        let is_secure = types::kind(template, schema).is_some_and(types::Kind::is_secure);
        for (value, holder) in self.literals(written, depth) {
            let inner: Vec<(Option<&str>, &Value)> = match &value {
                Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
                Value::Object(members) => {
                    members.iter().map(|(key, it)| (Some(&**key), it)).collect()
                }
                Value::String(text) if is_secure => {
                    self.found.insert(text);
                    continue;
                }
                _ => continue,
            };
            for (key, member) in inner {
                let schemas =
                    if is_secure { vec![schema] } else { types::of_member(template, schema, key) };
                // A variable may hold an expression that names it again, so each of those counts.
                let depth = depth + usize::from(member.as_str().is_some());
                for schema in schemas {
                    self.secure_parts(template, schema, (member.clone(), holder), depth);
                }
            }
        }
    }

    /// What a parameter is given, and its default.
    fn values_of_parameter<'a>(
        &mut self,
        holder: &'a Holder<'a>,
        name: &str,
        depth: usize,
    ) -> Vec<Written<'a>> {
        let declared = holder.template.member("parameters").and_then(|all| all.member(name));
        let default = declared.and_then(|declared| declared.member("defaultValue"));
        let mut values = Vec::from_iter(default.map(|default| (default.clone(), Some(holder))));
        let entry = holder.given.and_then(|given| given.member(name)).cloned().unwrap_or_default();
        for (entry, outer) in self.literals((entry, holder.outer), depth) {
            let is_computed =
                ["reference", "expression"].iter().any(|key| entry.member(key).is_some());
            match entry.member("value") {
                Some(value) => values.push((value.clone(), outer)),
                // ARM refuses a value that lacks its `{"value": …}`, and quotes it.
                None if !is_computed => values.push((entry, outer)),
                None => {}
            }
        }
        values
    }

    /// The value itself or, if it is an expression, the literals that it may pass on unchanged.
    fn literals<'a>(&mut self, (value, holder): Written<'a>, depth: usize) -> Vec<Written<'a>> {
        self.followed += 1;
        match (value.as_str().and_then(expression::source), holder) {
            (Some(source), Some(holder)) => expression::parse(source)
                .map_or(Vec::new(), |expression| self.follow(&expression, holder, depth + 1)),
            _ => vec![(value, holder)],
        }
    }

    fn follow<'a>(
        &mut self,
        expression: &Expr,
        holder: &'a Holder<'a>,
        depth: usize,
    ) -> Vec<Written<'a>> {
        if depth > DEPTH || self.followed > FOLLOWED {
            return Vec::new();
        }
        let written: Vec<Written> = match expression {
            Expr::Value(literal) => return vec![(literal.clone(), None)],
            Expr::Access(access) => {
                let bases = self.follow(&access.base, holder, depth + 1).into_iter();
                bases.filter_map(|(base, it)| Some((member(&base, &access.key)?, it))).collect()
            }
            Expr::Call(call) => match &call.arguments[..] {
                [Expr::Value(Value::String(name))] if call.is("variables") => {
                    let variable =
                        holder.template.member("variables").and_then(|all| all.member(name));
                    Vec::from_iter(variable.map(|value| (value.clone(), Some(holder))))
                }
                [Expr::Value(Value::String(name))] if call.is("parameters") => {
                    self.values_of_parameter(holder, name, depth)
                }
                [_, branches @ ..] if call.is("if") => {
                    return branches
                        .iter()
                        .flat_map(|it| self.follow(it, holder, depth + 1))
                        .collect();
                }
                // Bicep writes the entry of a conditional argument as `createObject('value', …)`.
                [Expr::Value(Value::String(key)), value] if call.is("createObject") => {
                    let values = self.follow(value, holder, depth + 1).into_iter();
                    values.map(|(value, holder)| (Object::of([(key, value)]), holder)).collect()
                }
                _ => Vec::new(),
            },
        };
        written.into_iter().flat_map(|written| self.literals(written, depth)).collect()
    }
}

/// The member or element of `base` at a literal `key`.
fn member(base: &Value, key: &Expr) -> Option<Value> {
    match key {
        Expr::Value(Value::String(key)) => base.member(key).cloned(),
        Expr::Value(Value::Int(index)) => {
            base.as_array()?.get(usize::try_from(*index).ok()?).cloned()
        }
        _ => None,
    }
}
