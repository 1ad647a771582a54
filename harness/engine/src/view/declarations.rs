//! A template's parameters, variables, type definitions and outputs.

use armrepro_arm::JsonPath;
use armrepro_arm::name::same;
use serde_json::Value as Json;

use super::declared_type::DeclaredType;
use super::{TemplateView, parts, text};
use crate::expression::Value;

/// A parameter as it is declared.
#[derive(Clone, Debug)]
pub struct ParameterView {
    /// Its name.
    pub name: String,
    /// Where it stands.
    pub path: JsonPath,
    /// Its type and constraints.
    pub declared_type: DeclaredType,
    /// Its `defaultValue`, as it is written.
    pub default: Option<Json>,
}

impl ParameterView {
    /// Whether a request must give it a value: it has no default, and is not nullable.
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.declared_type.is_nullable()
    }
}

/// A variable as it is declared.
#[derive(Clone, Debug)]
pub struct VariableView {
    /// Its name.
    pub name: String,
    /// Where its value stands, or the definition of its loop.
    pub path: JsonPath,
    /// Whether an entry of `variables.copy` declares it.
    pub is_loop: bool,
}

/// An output as it is declared.
#[derive(Clone, Debug)]
pub struct OutputView {
    /// Its name.
    pub name: String,
    /// Where it stands.
    pub path: JsonPath,
    /// Its type and constraints.
    pub declared_type: DeclaredType,
    /// Its `value`, as it is written. An output with a loop has none.
    pub value: Option<Json>,
}

impl TemplateView {
    /// Its parameters, in the order of the file.
    pub fn parameters(&self) -> Vec<ParameterView> {
        let view = |(name, path, value): (String, JsonPath, &Value)| ParameterView {
            name,
            path,
            declared_type: DeclaredType::new(&self.value, value),
            default: value.member("defaultValue").map(Value::to_json),
        };
        self.named("parameters").map(view).collect()
    }

    /// The parameter of this name, in any letter case.
    pub fn parameter(&self, name: &str) -> Option<ParameterView> {
        self.parameters().into_iter().find(|parameter| same(&parameter.name, name))
    }

    /// Its variables, in the order of the file.
    pub fn variables(&self) -> Vec<VariableView> {
        let mut variables = Vec::new();
        for (name, path, value) in self.named("variables") {
            if same(&name, "copy") {
                variables.extend(parts(&path, value).into_iter().map(|(path, definition)| {
                    VariableView { name: text(definition, "name").into(), path, is_loop: true }
                }));
            } else {
                variables.push(VariableView { name, path, is_loop: false });
            }
        }
        variables
    }

    /// The types in its `definitions`, each with its name and its path.
    pub fn definitions(&self) -> Vec<(String, JsonPath, DeclaredType)> {
        let all = self.named("definitions");
        all.map(|(name, path, value)| (name, path, DeclaredType::new(&self.value, value))).collect()
    }

    /// Its outputs, in the order of the file.
    pub fn outputs(&self) -> Vec<OutputView> {
        let view = |(name, path, value): (String, JsonPath, &Value)| OutputView {
            name,
            path,
            declared_type: DeclaredType::new(&self.value, value),
            value: value.member("value").map(Value::to_json),
        };
        self.named("outputs").map(view).collect()
    }

    /// The members of a section that is an object.
    fn named(&self, section: &str) -> impl Iterator<Item = (String, JsonPath, &Value)> {
        let members = self.section(section).into_iter();
        members.filter_map(|(path, value)| Some((path.last()?.as_key()?.to_owned(), path, value)))
    }
}
