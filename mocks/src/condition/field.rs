//! The syntax of a field: a path into a resource, a variable of a rule, or an alias of Azure Policy.

use std::str::FromStr;

use armrepro_arm::name::{same, strip_prefix};
use schemars::JsonSchema;
use serde::Deserialize;

/// The variables that a rule's mechanism can set.
const VARIABLES: [&str; 11] = [
    "value", "item", "key", "member", "path", "old", "other", "before", "user", "removal", "found",
];

/// Keys joined by dots. `[*]` is each element, `*` each member and `**` any depth, and `->` goes
/// on in the resource whose id stands there.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub(crate) struct Field {
    text: String,
    pub(super) root: FieldRoot,
    pub(super) steps: Vec<FieldStep>,
}

#[derive(Clone, Debug)]
pub(super) enum FieldRoot {
    Resource,
    /// The body alone, with no field computed from the id.
    Body,
    Variable(&'static str),
    /// An alias of this resource type. It leaves out each `properties` on the way.
    Alias(String),
}

#[derive(Clone, Debug)]
pub(super) enum FieldStep {
    Key(String),
    Index(usize),
    EachElement,
    EachMember,
    AnyDepth,
    Follow,
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Field, String> {
        text.parse()
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Field, String> {
        let head = text.split('[').next().unwrap_or_default();
        let (root, steps) = if let Some(rest) = text.strip_prefix('$') {
            let end = rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len());
            let variable = VARIABLES.into_iter().find(|name| *name == &rest[..end]);
            let unknown = || {
                format!(
                    "'${}' is not a variable: there are ${}",
                    &rest[..end],
                    VARIABLES.join(", $")
                )
            };
            (FieldRoot::Variable(variable.ok_or_else(unknown)?), steps(&rest[end..]))
        } else if let Some(tag) = strip_prefix(text, "tags.").filter(|tag| *tag != "*") {
            // A tag's name may hold dots.
            (
                FieldRoot::Resource,
                Some(vec![FieldStep::Key("tags".into()), FieldStep::Key(tag.into())]),
            )
        } else if let Some(slash) = head.rfind('/') {
            (FieldRoot::Alias(text[..slash].into()), steps(&format!(".{}", &text[slash + 1..])))
        } else {
            (FieldRoot::Resource, steps(&format!(".{text}")))
        };
        let malformed =
            || format!("'{text}' is not a field: write it like properties.containers[*].env");
        Ok(Field { text: text.into(), root, steps: steps.ok_or_else(malformed)? })
    }
}

fn steps(mut rest: &str) -> Option<Vec<FieldStep>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(inner) = rest.strip_prefix("['") {
            let (key, after) = inner.split_once("']")?;
            steps.push(FieldStep::Key(key.replace("''", "'")));
            rest = after;
        } else if let Some(inner) = rest.strip_prefix('[') {
            let (inside, after) = inner.split_once(']').filter(|(inside, _)| !inside.is_empty())?;
            steps.push(match inside.parse() {
                _ if inside == "*" => FieldStep::EachElement,
                Ok(index) => FieldStep::Index(index),
                Err(_) => FieldStep::Key(inside.into()),
            });
            rest = after;
        } else {
            let followed = rest.strip_prefix("->").inspect(|_| steps.push(FieldStep::Follow));
            rest = followed.or(rest.strip_prefix('.'))?;
            let end = rest.find(['.', '[']).into_iter().chain(rest.find("->")).min();
            let key;
            (key, rest) = rest.split_at(end.unwrap_or(rest.len()));
            steps.push(match key {
                "*" => FieldStep::EachMember,
                "**" if !steps.iter().any(|step| matches!(step, FieldStep::AnyDepth)) => {
                    FieldStep::AnyDepth
                }
                _ if key.is_empty() || key.contains([']', '*']) => return None,
                _ => FieldStep::Key(key.into()),
            });
        }
    }
    Some(steps)
}

impl Field {
    /// A path of plain keys and elements, in which no key has a meaning of its own.
    pub(crate) fn in_body(text: &str) -> Result<Field, String> {
        let steps = steps(&format!(".{text}")).ok_or_else(|| format!("'{text}' is not a path"))?;
        Ok(Field { text: text.into(), root: FieldRoot::Body, steps })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Whether it starts at the resource, and not at a variable.
    pub(crate) fn is_own(&self) -> bool {
        !matches!(self.root, FieldRoot::Variable(_))
    }

    pub(super) fn is_location(&self) -> bool {
        matches!(self.steps.last(), Some(FieldStep::Key(key)) if same(key, "location"))
    }

    /// The steps that this field has beyond `outer`, if it leads into that.
    pub(super) fn beyond(&self, outer: &Field) -> Option<&[FieldStep]> {
        let is_within = strip_prefix(&self.text, &outer.text).is_some();
        is_within.then(|| self.steps.get(outer.steps.len()..)).flatten()
    }
}

impl FieldStep {
    pub(super) fn branches(&self) -> bool {
        matches!(self, FieldStep::EachElement | FieldStep::EachMember | FieldStep::AnyDepth)
    }
}
