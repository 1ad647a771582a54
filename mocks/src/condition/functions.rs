//! The values in a condition, and the functions that its expressions have beyond a template's.

use std::borrow::Cow;

use armrepro_arm::id;
use armrepro_arm::name::{member, same};
use armrepro_engine::{HostedError, HostedExpression};
use serde_json::{Value as Json, json};

use super::env::{Env, Undecided};
use super::field::Field;
use super::networks;

/// A value in a condition.
#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Fixed(Json),
    Expression(HostedExpression),
    /// An array that holds expressions.
    Array(Vec<Operand>),
}

type Evaluated = Result<Json, Undecided>;
type HostFunction = fn(Env<'_>, &[Json]) -> Evaluated;

const FUNCTIONS: [(&str, HostFunction); 14] = [
    ("field", |env, arguments| field(arguments)?.value(env)),
    ("current", current),
    ("parameters", parameters),
    ("policy", |env, _| Ok(env.facts["policy"].clone())),
    ("requestContext", |env, _| Ok(json!({"apiVersion": env.resource.api_version}))),
    ("resourceGroup", resource_group),
    ("subscription", subscription),
    ("addDays", add_days),
    ("ipRangeContains", ip_range_contains),
    ("networkOf", |_, arguments| Ok(networks::network_of(text(arguments, 0)?).into())),
    ("overlaps", overlaps),
    ("matches", matches),
    ("sum", |_, arguments| Ok(json!(sum(arguments)?))),
    ("upperNames", upper_names),
];

impl Operand {
    pub(crate) fn parse(json: &Json) -> Result<Operand, String> {
        Ok(match json {
            Json::String(text) => match HostedExpression::parse(text)? {
                Some(expression) => Operand::Expression(expression),
                None if text.starts_with("[[") && text.ends_with(']') => {
                    Operand::Fixed(text[1..].into())
                }
                None => Operand::Fixed(json.clone()),
            },
            Json::Array(items) if items.iter().any(super::walk::is_expression) => {
                Operand::Array(items.iter().map(Operand::parse).collect::<Result<_, _>>()?)
            }
            _ => Operand::Fixed(json.clone()),
        })
    }

    /// Checks that it calls only functions that exist.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Operand::Fixed(_) => Ok(()),
            Operand::Array(items) => items.iter().try_for_each(Operand::check),
            Operand::Expression(expression) => {
                expression.host_functions().iter().try_for_each(|name| function(name).map(drop))
            }
        }
    }

    pub(crate) fn value(&self, env: Env<'_>) -> Result<Cow<'_, Json>, Undecided> {
        let host = |name: &str, arguments: &[Json]| {
            function(name).map_err(Undecided::Unsupported)?(env, arguments)
        };
        Ok(Cow::Owned(match self {
            Operand::Fixed(json) => return Ok(Cow::Borrowed(json)),
            Operand::Array(items) => {
                let items = items.iter().map(|item| item.value(env).map(Cow::into_owned));
                items.collect::<Evaluated>()?
            }
            Operand::Expression(expression) => {
                expression.evaluate(env.around.now(), &host).map_err(|error| match error {
                    HostedError::Host(undecided) => undecided,
                    HostedError::Arm(message) => Undecided::Unsupported(message),
                })?
            }
        }))
    }
}

fn function(name: &str) -> Result<HostFunction, String> {
    let found = FUNCTIONS.into_iter().find(|(known, _)| same(known, name));
    found.map(|(_, function)| function).ok_or_else(|| format!("there is no function '{name}'"))
}

fn text(arguments: &[Json], index: usize) -> Result<&str, Undecided> {
    let wrong =
        || Undecided::Unsupported(format!("argument {} of a function is no string", index + 1));
    arguments.get(index).and_then(Json::as_str).ok_or_else(wrong)
}

fn field(arguments: &[Json]) -> Result<Field, Undecided> {
    text(arguments, 0)?.parse().map_err(Undecided::Unsupported)
}

/// The element that a `count` is looking at, or a field of it.
fn current(env: Env<'_>, arguments: &[Json]) -> Evaluated {
    let name = arguments.first().and_then(Json::as_str);
    match env.counts().find(|counted| name.is_none_or(|name| same(name, counted.name))) {
        Some(counted) => Ok(counted.element.clone()),
        None => {
            let field = field(arguments)?;
            let found = field.find(env).into_iter().next();
            found.map_or(Ok(Json::Null), |it| Ok(it.whole()?.cloned().unwrap_or_default()))
        }
    }
}

fn parameters(env: Env<'_>, arguments: &[Json]) -> Evaluated {
    let name = text(arguments, 0)?;
    let absent = || Undecided::Unsupported(format!("the parameter '{name}' has no value"));
    member(&env.facts["parameters"], name).cloned().ok_or_else(absent)
}

fn resource_group(env: Env<'_>, _: &[Json]) -> Evaluated {
    let outside = || Undecided::Unsupported("resourceGroup() is used outside a group".into());
    let id = id::resource_group_id(&env.resource.id).ok_or_else(outside)?;
    let mut group = env.around.scope(id).ok_or(Undecided::Unknown)?;
    if member(&group, "tags").is_none() {
        group["tags"] = json!({});
    }
    Ok(group)
}

fn subscription(env: Env<'_>, _: &[Json]) -> Evaluated {
    let outside = || Undecided::Unsupported("subscription() is used outside a subscription".into());
    let id = id::subscription(&env.resource.id).ok_or_else(outside)?;
    env.around.scope(&format!("/subscriptions/{id}")).ok_or(Undecided::Unknown)
}

fn add_days(_: Env<'_>, arguments: &[Json]) -> Evaluated {
    let time = text(arguments, 0)?.parse::<jiff::Timestamp>().ok();
    let days = arguments.get(1).and_then(Json::as_i64).filter(|days| days.abs() < 1 << 24);
    let later = time.zip(days).and_then(|(time, days)| {
        time.checked_add(jiff::SignedDuration::from_hours(days * 24)).ok()
    });
    let wrong = || Undecided::Unsupported("addDays() takes a time and a number of days".into());
    Ok(later.ok_or_else(wrong)?.strftime("%Y-%m-%dT%H:%M:%S%.7fZ").to_string().into())
}

fn ip_range_contains(_: Env<'_>, arguments: &[Json]) -> Evaluated {
    let range = |index| {
        let text = text(arguments, index)?;
        let wrong = || Undecided::Unsupported(format!("'{text}' is not a range of addresses"));
        networks::range(text).ok_or_else(wrong)
    };
    let (outer, inner) = (range(0)?, range(1)?);
    Ok((outer.0 <= inner.0 && inner.1 <= outer.1).into())
}

/// The prefixes of the first list that share an address with one of the second.
fn overlaps(_: Env<'_>, arguments: &[Json]) -> Evaluated {
    let list = |index: usize| arguments.get(index).and_then(Json::as_array).into_iter().flatten();
    let range = |prefix: &Json| networks::range(prefix.as_str()?);
    let others: Vec<_> = list(1).filter_map(range).collect();
    let meets = |prefix: &&Json| {
        range(prefix).is_some_and(|own| others.iter().any(|it| own.0 <= it.1 && it.0 <= own.1))
    };
    Ok(list(0).filter(meets).cloned().collect())
}

/// Every part of a text that a regular expression matches.
fn matches(_: Env<'_>, arguments: &[Json]) -> Evaluated {
    let regex = regex_lite::Regex::new(text(arguments, 1)?);
    let regex = regex.map_err(|error| Undecided::Unsupported(error.to_string()))?;
    Ok(regex.find_iter(text(arguments, 0)?).map(|found| found.as_str()).collect())
}

/// The sum of numbers and lists of them, fractions too. `0.5Gi` counts as 0.5.
fn sum(values: &[Json]) -> Result<f64, Undecided> {
    let each = values.iter().map(|value| match value {
        Json::Array(items) => sum(items),
        Json::String(text) => text.trim_end_matches("Gi").parse().map_err(|_| Undecided::Unknown),
        other => other.as_f64().ok_or(Undecided::Unknown),
    });
    // Tenths do not add up exactly in binary.
    Ok((each.sum::<Result<f64, Undecided>>()? * 1e6).round() / 1e6)
}

/// An id with its group and its name in upper case, as the network provider quotes one.
fn upper_names(_: Env<'_>, arguments: &[Json]) -> Evaluated {
    let segments = text(arguments, 0)?.split('/').enumerate();
    let spelt =
        segments.map(|(at, it)| if at == 4 || at == 8 { it.to_uppercase() } else { it.into() });
    Ok(spelt.collect::<Vec<_>>().join("/").into())
}
