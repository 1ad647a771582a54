//! The type of a parameter, an output or a definition, read through each `$ref`.

use std::fmt;

use serde_json::Value as Json;

use crate::expression::{Object, Value};
use crate::template::types::{self, Kind};

/// What a declaration's `type` can be. It prints in lower case, as `securestring`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ValueType {
    String,
    SecureString,
    Int,
    Bool,
    Object,
    SecureObject,
    Array,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A type with its constraints. The default is a type that says nothing.
#[derive(Clone, Debug, Default)]
pub struct DeclaredType {
    template: Value,
    schema: Value,
}

impl DeclaredType {
    pub(super) fn new(template: &Value, schema: &Value) -> DeclaredType {
        DeclaredType { template: template.clone(), schema: schema.clone() }
    }

    /// Its `type`, if it has a valid one.
    pub fn value_type(&self) -> Option<ValueType> {
        Some(match types::kind(&self.template, &self.schema)? {
            Kind::String => ValueType::String,
            Kind::SecureString => ValueType::SecureString,
            Kind::Int => ValueType::Int,
            Kind::Bool => ValueType::Bool,
            Kind::Object => ValueType::Object,
            Kind::SecureObject => ValueType::SecureObject,
            Kind::Array => ValueType::Array,
        })
    }

    /// Whether it is secure, or any type inside it is.
    pub fn holds_secret(&self) -> bool {
        types::holds_secret(&self.template, &self.schema)
    }

    /// Whether it takes null, and so may be left out.
    pub fn is_nullable(&self) -> bool {
        types::is_nullable(&self.template, &self.schema)
    }

    /// Its `allowedValues`. Empty if it has none.
    pub fn allowed_values(&self) -> Vec<Json> {
        self.list("allowedValues").iter().map(Value::to_json).collect()
    }

    /// Its `minValue` and its `maxValue`.
    pub fn value_bounds(&self) -> [Option<i64>; 2] {
        ["minValue", "maxValue"].map(|name| self.keyword(name)?.as_int())
    }

    /// Its `minLength` and its `maxLength`.
    pub fn length_bounds(&self) -> [Option<usize>; 2] {
        ["minLength", "maxLength"].map(|name| self.keyword(name)?.as_int()?.try_into().ok())
    }

    /// The types of an array's first elements.
    pub fn prefix_items(&self) -> Vec<DeclaredType> {
        self.list("prefixItems").iter().map(|schema| self.inner(schema)).collect()
    }

    /// The type of an array's other elements.
    pub fn items(&self) -> DeclaredType {
        self.keyword("items").map(|schema| self.inner(schema)).unwrap_or_default()
    }

    /// The types of an object's members, by name.
    pub fn properties(&self) -> Vec<(String, DeclaredType)> {
        self.by_name(self.keyword("properties"))
    }

    /// The variants of a union, by the value of its discriminator.
    pub fn variants(&self) -> Vec<(String, DeclaredType)> {
        self.by_name(self.keyword("discriminator").and_then(|union| union.member("mapping")))
    }

    fn keyword(&self, name: &str) -> Option<&Value> {
        types::keyword(&self.template, &self.schema, name)
    }

    fn list(&self, name: &str) -> &[Value] {
        self.keyword(name).and_then(Value::as_array).unwrap_or_default()
    }

    fn by_name(&self, schemas: Option<&Value>) -> Vec<(String, DeclaredType)> {
        let members = schemas.and_then(Value::as_object).into_iter().flat_map(Object::iter);
        members.map(|(name, schema)| (name.to_string(), self.inner(schema))).collect()
    }

    fn inner(&self, schema: &Value) -> DeclaredType {
        DeclaredType::new(&self.template, schema)
    }
}
