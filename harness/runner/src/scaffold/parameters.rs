//! Placeholders for the required parameters that a report leaves out.

use armrepro_arm::name;
use armrepro_engine::{DeclaredType, ParameterView, TemplateView, ValueType};
use serde_json::{Value as Json, json};

use super::uses::{self, TypedRead};
use crate::files::{JsonFile, ParameterEntries};
use crate::missing_mocks::get_or_create;
use crate::placeholder;

/// No placeholder has more values than this, however its type refers to itself.
const VALUES: usize = 500;
/// No text or array is longer, whatever its `minLength`.
const LONGEST: usize = 4096;

/// A value for each parameter of `template` that has none: not given, no default, and not nullable.
pub(crate) fn missing(template: &TemplateView, given: &ParameterEntries) -> ParameterEntries {
    let mut parameters = template.parameters();
    parameters.retain(|it| it.is_required() && name::entry(given, &it.name).is_none());
    parameters.iter().map(|it| (it.name.clone(), json!({"value": made_up(it)}))).collect()
}

/// A value that fits the parameter's type, and looks as its name suggests.
pub(crate) fn made_up(parameter: &ParameterView) -> Json {
    ValueMaker { budget: VALUES }.value(&parameter.name, &parameter.declared_type)
}

/// The same, with the members that the template reads of an object or an array whose type does not say.
pub(super) fn missing_for(template: &JsonFile, given: &ParameterEntries) -> ParameterEntries {
    let view = TemplateView::new(&template.document);
    let mut entries = missing(&view, given);
    let has_no_shape = |declared: &DeclaredType| {
        declared.properties().is_empty()
            && declared.variants().is_empty()
            && declared.allowed_values().is_empty()
            && declared.prefix_items().is_empty()
    };
    let is_open = |declared: &DeclaredType| {
        let items = declared.items();
        has_no_shape(declared)
            && items.value_type().is_none_or(|it| it == ValueType::Object && has_no_shape(&items))
    };
    let mut open = view.parameters();
    open.retain(|it| {
        is_open(&it.declared_type)
            && entries
                .get(&it.name)
                .is_some_and(|it| it["value"].is_object() || it["value"].is_array())
    });
    let mut uses =
        if open.is_empty() { Default::default() } else { uses::of(&template.document.to_json()) };
    for parameter in open {
        let value = &mut entries[&parameter.name]["value"];
        let mut reads = uses.remove(&name::fold(&parameter.name)).unwrap_or_default();
        reads.retain(|it| it.path[0].as_key().is_some() == value.is_object());
        // A longer path makes an object of the text that a shorter one has put there.
        reads.sort_by_key(|it| (it.path.len(), it.kind.is_none()));
        for TypedRead { path, kind } in reads {
            let text = placeholder::text("", path.last_key().unwrap_or(&parameter.name));
            let is_free =
                |it: &&mut Json| it.is_null() || path.last_key().is_none() && **it == json!({});
            let Some(place) = get_or_create(value, &path).filter(is_free) else { continue };
            *place = match kind {
                Some("int") => json!(1),
                Some("bool") => json!(true),
                Some("array") => json!([text]),
                Some(_) => json!({}),
                None => text.into(),
            };
        }
    }
    entries
}

/// Makes up one value of a type.
struct ValueMaker {
    /// How many more values it may make.
    budget: usize,
}

impl ValueMaker {
    fn value(&mut self, name: &str, declared: &DeclaredType) -> Json {
        let Some(budget) = self.budget.checked_sub(1) else { return Json::Null };
        self.budget = budget;
        match (declared.value_type(), declared.allowed_values().into_iter().next()) {
            (Some(ValueType::Array), Some(item)) if !item.is_array() => {
                vec![item; length(declared, 1)].into()
            }
            (_, Some(value)) => value,
            (Some(ValueType::Bool), _) => true.into(),
            (Some(ValueType::Int), _) => {
                let [least, most] = declared.value_bounds();
                least.unwrap_or(1).max(1).min(most.unwrap_or(i64::MAX)).into()
            }
            (Some(ValueType::Array), _) => self.array(name, declared),
            (Some(ValueType::Object | ValueType::SecureObject), _) => self.object(declared),
            _ => text(name, declared).into(),
        }
    }

    /// One element where the type leaves the choice, because an empty loop shows no bug.
    fn array(&mut self, name: &str, declared: &DeclaredType) -> Json {
        let (prefix, rest) = (declared.prefix_items(), declared.items());
        let wanted = if prefix.is_empty() && self.budget > VALUES - 20 { 1 } else { prefix.len() };
        let singular = name.strip_suffix("es").filter(|stem| stem.ends_with(['x', 's']));
        let singular = singular.or(name.strip_suffix('s')).unwrap_or(name);
        let items = (0..length(declared, wanted).min(self.budget)).map(|index| {
            let name =
                if index == 0 { singular.into() } else { format!("no{} {singular}", index + 1) };
            self.value(&name, prefix.get(index).unwrap_or(&rest))
        });
        items.collect()
    }

    fn object(&mut self, declared: &DeclaredType) -> Json {
        if let Some((_, first)) = declared.variants().first() {
            return self.value("", first);
        }
        let required = declared.properties().into_iter().filter(|(_, it)| !it.is_nullable());
        required.map(|(name, member)| (name.clone(), self.value(&name, &member))).collect()
    }
}

/// The length nearest to `wanted` that the type allows.
fn length(declared: &DeclaredType, wanted: usize) -> usize {
    let [least, most] = declared.length_bounds();
    wanted.max(least.unwrap_or(0)).min(most.unwrap_or(LONGEST)).min(LONGEST)
}

fn text(name: &str, declared: &DeclaredType) -> String {
    let mut text = placeholder::text("", name);
    if length(declared, text.len()) < text.len() {
        // Short names are mostly those that may have no hyphens either.
        text = placeholder::words(name).replace('-', "");
    }
    let length = length(declared, text.len().max(1));
    text.chars().chain(std::iter::repeat('x')).take(length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(declaration: Json, expected: Option<Json>) {
        let definitions = json!({
            "maybe": {"type": "string", "nullable": true},
            "tree": {"type": "object", "properties": {"next": {"$ref": "#/definitions/tree", "nullable": true}}},
            "pet": {"type": "object", "properties": {
                "kind": {"type": "string", "allowedValues": ["cat"]}, "note": {"$ref": "#/definitions/maybe"}}},
        });
        let template =
            json!({"definitions": definitions, "parameters": {"siteNames": declaration}});
        let missing =
            missing(&TemplateView::at(&template, &Default::default()), &ParameterEntries::new());
        assert_eq!(missing.get("siteNames").map(|entry| &entry["value"]), expected.as_ref());
    }

    #[test]
    fn optional_parameters_are_left_alone() {
        check(json!({"type": "string", "defaultValue": ""}), None);
        check(json!({"$ref": "#/definitions/maybe"}), None);
    }

    #[test]
    fn constraints_hold() {
        check(json!({"type": "String", "maxLength": 4}), Some(json!("site")));
        check(
            json!({"type": "secureString", "minLength": 20}),
            Some(json!("example-site-namesxx")),
        );
        check(json!({"type": "int", "minValue": 5}), Some(json!(5)));
        check(json!({"type": "int", "maxValue": -5}), Some(json!(-5)));
        check(json!({"type": "array", "allowedValues": ["a", "b"]}), Some(json!(["a"])));
        check(
            json!({"type": "array", "minLength": 2}),
            Some(json!(["example-site-name", "example-no2-site-name"])),
        );
    }

    #[test]
    fn definitions_are_followed() {
        let union =
            json!({"propertyName": "kind", "mapping": {"cat": {"$ref": "#/definitions/pet"}}});
        check(json!({"type": "object", "discriminator": union}), Some(json!({"kind": "cat"})));
        check(json!({"type": "array", "items": {"$ref": "#/definitions/tree"}}), Some(json!([{}])));
    }
}
