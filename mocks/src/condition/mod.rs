//! Azure Policy's language of conditions, in which deny policies and provider rules are both written.
//!
//! A condition is true, false or [`Undecided`]. Only one that is true refuses anything.

mod env;
mod field;
mod functions;
pub(crate) mod networks;
mod operator;
mod walk;

use armrepro_arm::name::{member, same};
use env::Counted;
pub(crate) use env::{Env, RuleResource, Surroundings, Truth, Undecided, region};
pub(crate) use field::Field;
pub(crate) use functions::Operand;
use operator::OperatorTest;
pub(crate) use operator::{LazyRegex, loosely_equal, text_of};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};
pub(crate) use walk::{Found, is_expression};

/// A condition as Azure Policy writes it: `field`, `value` or `count` with one operator, or
/// `allOf`, `anyOf` or `not`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Json")]
pub(crate) struct Condition(#[schemars(with = "Json")] ConditionNode);

#[derive(Clone, Debug)]
enum ConditionNode {
    AllOf(Vec<ConditionNode>),
    AnyOf(Vec<ConditionNode>),
    Not(Box<ConditionNode>),
    Compare(Box<LeftSide>, Box<OperatorTest>),
}

#[derive(Clone, Debug)]
enum LeftSide {
    Field(Field),
    /// A field whose name an expression gives.
    NamedField(Operand),
    Value(Operand),
    FieldCount(Field, Option<ConditionNode>),
    /// The array, the name of its elements, and the condition.
    ValueCount(Operand, String, Option<ConditionNode>),
}

impl TryFrom<Json> for Condition {
    type Error = String;

    fn try_from(json: Json) -> Result<Condition, String> {
        Condition::parse(&json)
    }
}

impl Condition {
    pub(crate) fn parse(json: &Json) -> Result<Condition, String> {
        ConditionNode::parse(json).map(Condition)
    }

    pub(crate) fn holds(&self, env: Env<'_>) -> Truth {
        self.0.holds(env)
    }

    /// Checks what is left unchecked until it is needed: regular expressions and function names.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.comparisons().into_iter().try_for_each(|(compared, test)| {
            if let LeftSide::NamedField(it) | LeftSide::Value(it) | LeftSide::ValueCount(it, ..) =
                compared
            {
                it.check()?;
            }
            test.check()
        })
    }

    /// The fields that it reads by name, in the order in which they stand.
    pub(crate) fn fields(&self) -> Vec<&Field> {
        let fields = self.comparisons().into_iter().filter_map(|(compared, _)| match compared {
            LeftSide::Field(field) | LeftSide::FieldCount(field, _) => Some(field),
            _ => None,
        });
        fields.collect()
    }

    /// Its comparisons of fields, as the `evaluatedExpressions` of a policy violation list them.
    pub(crate) fn evaluated(&self, env: Env<'_>) -> Vec<Json> {
        let shown = self.comparisons().into_iter().filter_map(|(compared, test)| {
            let LeftSide::Field(field) = compared else { return None };
            let result = if compared.passes(test, env).ok()? { "True" } else { "False" };
            let found = field.find(env);
            let path = found.first().map(|found| found.path().to_string());
            let mut shown = json!({
                "result": result,
                "expressionKind": "Field",
                "expression": field.text(),
                "path": path.filter(|path| !path.is_empty()).as_deref().unwrap_or(field.text()),
            });
            if let Some(value) = field.value(env).ok().filter(|value| !value.is_null()) {
                shown["expressionValue"] = value;
            }
            shown["targetValue"] = test.operand.value(env).ok()?.into_owned();
            shown["operator"] = test.name().into();
            Some(shown)
        });
        shown.collect()
    }

    fn comparisons(&self) -> Vec<(&LeftSide, &OperatorTest)> {
        let (mut found, mut waiting) = (Vec::new(), vec![&self.0]);
        while let Some(node) = waiting.pop() {
            match node {
                ConditionNode::AllOf(nodes) | ConditionNode::AnyOf(nodes) => {
                    waiting.extend(nodes.iter().rev())
                }
                ConditionNode::Not(node) => waiting.push(node),
                ConditionNode::Compare(compared, test) => {
                    found.push((&**compared, &**test));
                    if let LeftSide::FieldCount(_, inner) | LeftSide::ValueCount(_, _, inner) =
                        &**compared
                    {
                        waiting.extend(inner);
                    }
                }
            }
        }
        found
    }
}

impl ConditionNode {
    fn parse(json: &Json) -> Result<ConditionNode, String> {
        const SHAPE: &str = "a condition has `allOf`, `anyOf` or `not` alone, or one of `field`, \
             `value` and `count` with one operator";
        let members: Vec<_> = json.as_object().ok_or(SHAPE)?.iter().collect();
        let list = |json: &Json| {
            let items = json.as_array().ok_or("`allOf` and `anyOf` take a list of conditions")?;
            items.iter().map(ConditionNode::parse).collect::<Result<Vec<_>, String>>()
        };
        let is_subject = |key: &str| ["field", "value", "count"].iter().any(|it| same(it, key));
        match members[..] {
            [(key, inner)] if same(key, "allOf") => list(inner).map(ConditionNode::AllOf),
            [(key, inner)] if same(key, "anyOf") => list(inner).map(ConditionNode::AnyOf),
            [(key, inner)] if same(key, "not") => {
                Ok(ConditionNode::Not(ConditionNode::parse(inner)?.into()))
            }
            [(key, subject), (operator, operand)] | [(operator, operand), (key, subject)]
                if is_subject(key) =>
            {
                let compared = LeftSide::parse(key, subject)?;
                Ok(ConditionNode::Compare(
                    compared.into(),
                    OperatorTest::parse(operator, operand)?.into(),
                ))
            }
            _ => Err(SHAPE.into()),
        }
    }

    fn holds(&self, env: Env<'_>) -> Truth {
        match self {
            ConditionNode::AllOf(nodes) => all(nodes.iter().map(|node| node.holds(env))),
            ConditionNode::AnyOf(nodes) => not(all(nodes.iter().map(|node| not(node.holds(env))))),
            ConditionNode::Not(node) => not(node.holds(env)),
            ConditionNode::Compare(compared, test) => compared.passes(test, env),
        }
    }
}

impl LeftSide {
    fn parse(key: &str, json: &Json) -> Result<LeftSide, String> {
        let field = |json: &Json| json.as_str().ok_or("a `field` is a string")?.parse::<Field>();
        if same(key, "value") {
            return Operand::parse(json).map(LeftSide::Value);
        }
        if same(key, "field") {
            return match is_expression(json) {
                true => Operand::parse(json).map(LeftSide::NamedField),
                false => field(json).map(LeftSide::Field),
            };
        }
        let inner = member(json, "where").map(ConditionNode::parse).transpose()?;
        match (member(json, "field"), member(json, "value")) {
            (Some(counted), None) => Ok(LeftSide::FieldCount(field(counted)?, inner)),
            (None, Some(array)) => {
                let name = member(json, "name").and_then(Json::as_str).unwrap_or("default");
                Ok(LeftSide::ValueCount(Operand::parse(array)?, name.into(), inner))
            }
            _ => Err("a `count` has either `field` or `value`".into()),
        }
    }

    fn passes(&self, test: &OperatorTest, env: Env<'_>) -> Truth {
        let counts = |inner: &Option<ConditionNode>, counted: Counted<'_>| {
            let env = Env { counted: Some(&counted), ..env };
            inner.as_ref().map_or(Ok(true), |inner| inner.holds(env)).map(usize::from)
        };
        let value = match self {
            LeftSide::Field(field) => return every_value_passes(field, test, env),
            LeftSide::NamedField(name) => {
                let field = text_of(&*name.value(env)?).parse().map_err(Undecided::Unsupported)?;
                return every_value_passes(&field, test, env);
            }
            LeftSide::Value(operand) => operand.value(env)?.into_owned(),
            LeftSide::FieldCount(field, inner) => {
                let each = field.find(env).into_iter().map(|found| {
                    let element = found.value()?.unwrap_or(&Json::Null);
                    let (field, outer) = (Some(field), env.counted);
                    counts(inner, Counted { field, name: "", element, outer })
                });
                each.sum::<Result<usize, Undecided>>()?.into()
            }
            LeftSide::ValueCount(array, name, inner) => {
                let array = array.value(env)?;
                let each = array.as_array().into_iter().flatten().map(|element| {
                    counts(inner, Counted { field: None, name, element, outer: env.counted })
                });
                each.sum::<Result<usize, Undecided>>()?.into()
            }
        };
        test.passes(Some(&value).filter(|value| !value.is_null()), &*test.operand.value(env)?)
    }
}

/// A field with `[*]` passes if every element does.
fn every_value_passes(field: &Field, test: &OperatorTest, env: Env<'_>) -> Truth {
    let operand = test.operand.value(env)?;
    all(field.find(env).iter().map(|found| {
        let value = if test.looks_inside() { found.whole()? } else { found.value()? };
        match value.filter(|_| field.is_location()) {
            Some(location) => test.passes(Some(&regions(location)), &regions(&operand)),
            None => test.passes(value, &operand),
        }
    }))
}

/// `West Europe` and `westeurope` are one location.
fn regions(json: &Json) -> Json {
    match json {
        Json::String(location) => region(location).into(),
        Json::Array(items) => items.iter().map(regions).collect(),
        other => other.clone(),
    }
}

fn not(truth: Truth) -> Truth {
    truth.map(|truth| !truth)
}

/// One false part decides, even if others are undecided. A value that is not known yet may still be false.
fn all(parts: impl Iterator<Item = Truth>) -> Truth {
    let mut whole = Ok(true);
    for part in parts {
        match part {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(_) if whole == Err(Undecided::Unknown) => {}
            undecided => whole = undecided,
        }
    }
    whole
}
