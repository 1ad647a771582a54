//! A read-only view of a template, for the tools that explain, shrink or complete one.
//!
//! The view checks nothing, so it also serves for a template that ARM would refuse: a part that has
//! the wrong shape is left out. Every path that it gives is spelt as the template spells it.

mod declarations;
mod declared_type;
mod evaluation;
mod usage;

use armrepro_arm::name::same;
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{JsonPath, Scope, Segment};
pub use declarations::{OutputView, ParameterView, VariableView};
pub use declared_type::{DeclaredType, ValueType};
pub use evaluation::evaluate_at;
use serde_json::Value as Json;

use crate::document::Document;
use crate::expression::Value;

/// A root template or a nested one. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct TemplateView {
    /// Where it stands.
    pub path: JsonPath,
    /// The module that it is nested in. Absent for the template that the view started from.
    pub nesting: Option<Nesting>,
    value: Value,
}

/// How a nested template stands in the template around it.
#[derive(Clone, Debug)]
pub struct Nesting {
    /// The path of its module.
    pub module: JsonPath,
    /// The path of the template that declares the module.
    pub parent: JsonPath,
    /// Whether the parent evaluates its expressions, as with the evaluation scope `outer`.
    pub is_outer: bool,
}

/// A resource or a module as it is declared. Its texts may be expressions.
#[derive(Clone, Debug)]
pub struct ResourceView {
    /// Where it stands.
    pub path: JsonPath,
    /// Its symbolic name, if the template has those.
    pub symbol: Option<String>,
    /// Its type. A child that is declared inside its parent may give only the last part.
    pub resource_type: String,
    /// Its name. Empty if it has none.
    pub name: String,
    /// The entries of its `dependsOn`, each with its path.
    pub depends_on: Vec<(JsonPath, String)>,
    /// Whether it is a nested deployment.
    pub is_module: bool,
    /// A module's template, unless that is linked or computed.
    pub template: Option<TemplateView>,
    value: Value,
}

impl TemplateView {
    /// The view of a template file.
    pub fn new(document: &Document) -> TemplateView {
        TemplateView { path: JsonPath::default(), nesting: None, value: document.root().clone() }
    }

    /// The view of the template at `path` in a larger value. All its paths start with `path`.
    pub fn at(root: &Json, path: &JsonPath) -> TemplateView {
        let value = path.get(root).map(Value::from).unwrap_or_default();
        TemplateView { path: path.clone(), nesting: None, value }
    }

    /// The default scope of the kind that its `$schema` names.
    pub fn target_scope(&self) -> Scope {
        Scope::for_schema(text(&self.value, "$schema"))
    }

    /// Whether its expressions see its own parameters and variables, and not its parent's.
    pub fn has_own_scope(&self) -> bool {
        self.nesting.as_ref().is_none_or(|nesting| !nesting.is_outer)
    }

    /// Its resources in the order of the file, with the children that are declared inside them.
    pub fn resources(&self) -> Vec<ResourceView> {
        let mut found = Vec::new();
        let mut pending = self.section("resources");
        pending.reverse();
        while let Some((path, value)) = pending.pop() {
            pending.extend(parts_of_member(&path, value, "resources").into_iter().rev());
            found.push(self.resource(path, value));
        }
        found
    }

    /// This template and every template nested in it, each before those that it holds.
    pub fn templates(&self) -> Vec<TemplateView> {
        let nested = self.resources().into_iter().filter_map(|resource| resource.template);
        [self.clone()].into_iter().chain(nested.flat_map(|nested| nested.templates())).collect()
    }

    fn resource(&self, path: JsonPath, value: &Value) -> ResourceView {
        let is_module = same(text(value, "type"), DEPLOYMENTS);
        let template = member(&path, value, "properties")
            .and_then(|(path, properties)| member(&path, properties, "template"))
            .filter(|(_, template)| is_module && template.as_object().is_some())
            .map(|(inner, template)| {
                let is_outer = self.is_outer(value);
                let nesting = Nesting { module: path.clone(), parent: self.path.clone(), is_outer };
                TemplateView { path: inner, nesting: Some(nesting), value: template.clone() }
            });
        let entries = parts_of_member(&path, value, "dependsOn").into_iter();
        ResourceView {
            symbol: path.last().and_then(Segment::as_key).map(String::from),
            resource_type: text(value, "type").into(),
            name: text(value, "name").into(),
            depends_on: entries.filter_map(|(at, it)| Some((at, it.as_str()?.into()))).collect(),
            is_module,
            template,
            value: value.clone(),
            path,
        }
    }

    /// A module that names no evaluation scope is `outer`, unless the template has a language version.
    fn is_outer(&self, module: &Value) -> bool {
        let keys = ["properties", "expressionEvaluationOptions", "scope"];
        match keys.iter().try_fold(module, |value, key| value.member(key)) {
            Some(scope) => !scope.as_str().is_some_and(|scope| same(scope, "inner")),
            None => self.value.member("languageVersion").is_none(),
        }
    }

    /// The members or elements of a top-level section.
    fn section(&self, name: &str) -> Vec<(JsonPath, &Value)> {
        parts_of_member(&self.path, &self.value, name)
    }
}

/// A member of `value`, which stands at `path`, with its own path.
fn member<'a>(path: &JsonPath, value: &'a Value, name: &str) -> Option<(JsonPath, &'a Value)> {
    let entry = value.as_object()?.entry(name)?;
    Some((path.child(&*entry.key), &entry.value))
}

/// The members or elements of `value`, which stands at `path`, each with its own path.
fn parts<'a>(path: &JsonPath, value: &'a Value) -> Vec<(JsonPath, &'a Value)> {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (path.child(index), item)).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, it)| (path.child(&**key), it)).collect()
        }
        _ => Vec::new(),
    }
}

fn parts_of_member<'a>(
    path: &JsonPath,
    value: &'a Value,
    name: &str,
) -> Vec<(JsonPath, &'a Value)> {
    member(path, value, name).map(|(path, value)| parts(&path, value)).unwrap_or_default()
}

/// A member's text. Empty if it is absent or no string.
fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value.member(name).and_then(Value::as_str).unwrap_or_default()
}
