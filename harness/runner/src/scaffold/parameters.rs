//! Placeholders for the required parameters that a report leaves out.

use armrepro_arm::name::member;
use serde_json::{Map, Value as Json, json};

use super::placeholder;
use crate::files::ParameterEntries;

/// No placeholder has more values than this, however its type refers to itself.
const VALUES: usize = 500;
/// No text or array is longer, whatever its `minLength`.
const LONGEST: u64 = 4096;

/// A value for each parameter of `template` that has none: not given, no default, and not nullable.
pub(super) fn missing(template: &Json, given: &ParameterEntries) -> ParameterEntries {
    let declared = member(template, "parameters").and_then(Json::as_object);
    let mut missing = ParameterEntries::new();
    for (name, declaration) in declared.into_iter().flatten() {
        let mut types = Types { template, budget: VALUES };
        let is_given = given.keys().any(|key| key.eq_ignore_ascii_case(name));
        if !is_given && member(declaration, "defaultValue").is_none() && types.required(declaration)
        {
            missing.insert(name.clone(), json!({"value": types.value(name, declaration)}));
        }
    }
    missing
}

struct Types<'a> {
    template: &'a Json,
    budget: usize,
}

impl<'a> Types<'a> {
    /// A constraint of a type, or else of the definition that it refers to.
    fn get(&self, schema: &'a Json, key: &str) -> Option<&'a Json> {
        let referred = |schema: &&'a Json| {
            self.template.pointer(member(schema, "$ref")?.as_str()?.strip_prefix('#')?)
        };
        std::iter::successors(Some(schema), referred)
            .take(32)
            .find_map(|schema| member(schema, key))
    }

    fn required(&self, schema: &'a Json) -> bool {
        self.get(schema, "nullable") != Some(&Json::Bool(true))
    }

    fn value(&mut self, name: &str, schema: &'a Json) -> Json {
        let Some(budget) = self.budget.checked_sub(1) else { return Json::Null };
        self.budget = budget;
        let kind =
            self.get(schema, "type").and_then(Json::as_str).unwrap_or("string").to_lowercase();
        let allowed = self.get(schema, "allowedValues").and_then(|values| values.get(0));
        let bound = |key| self.get(schema, key).and_then(Json::as_i64);
        match (kind.as_str(), allowed) {
            ("array", Some(item)) if !item.is_array() => {
                vec![item.clone(); self.length(schema, 1)].into()
            }
            (_, Some(value)) => value.clone(),
            ("bool", _) => true.into(),
            ("int", _) => bound("minValue")
                .unwrap_or(1)
                .max(1)
                .min(bound("maxValue").unwrap_or(i64::MAX))
                .into(),
            ("array", _) => self.array(name, schema),
            ("object" | "secureobject", _) => self.object(schema),
            _ => self.text(name, schema).into(),
        }
    }

    /// The length nearest to `wanted` that the type allows.
    fn length(&self, schema: &'a Json, wanted: usize) -> usize {
        let bound = |key| self.get(schema, key).and_then(Json::as_u64);
        let length = (wanted as u64).max(bound("minLength").unwrap_or(0));
        length.min(bound("maxLength").unwrap_or(LONGEST)).min(LONGEST) as usize
    }

    fn text(&self, name: &str, schema: &'a Json) -> String {
        let mut text = placeholder::text("", name);
        if self.length(schema, text.len()) < text.len() {
            // Short names are mostly those that may have no hyphens either.
            text = placeholder::words(name).replace('-', "");
        }
        let length = self.length(schema, text.len().max(1));
        text.chars().chain(std::iter::repeat('x')).take(length).collect()
    }

    /// One element where the type leaves the choice, because an empty loop shows no bug.
    fn array(&mut self, name: &str, schema: &'a Json) -> Json {
        let prefix =
            self.get(schema, "prefixItems").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
        let rest = self.get(schema, "items").unwrap_or(&Json::Null);
        let wanted = if prefix.is_empty() && self.budget > VALUES - 20 { 1 } else { prefix.len() };
        let singular = name.strip_suffix("es").filter(|stem| stem.ends_with(['x', 's']));
        let singular = singular.or(name.strip_suffix('s')).unwrap_or(name);
        let items = (0..self.length(schema, wanted).min(self.budget)).map(|index| {
            let name =
                if index == 0 { singular.into() } else { format!("no{} {singular}", index + 1) };
            self.value(&name, prefix.get(index).unwrap_or(rest))
        });
        items.collect()
    }

    fn object(&mut self, schema: &'a Json) -> Json {
        let union = self.get(schema, "discriminator").and_then(|union| member(union, "mapping"));
        if let Some(first) = union.and_then(|mapping| mapping.as_object()?.values().next()) {
            return self.value("", first);
        }
        let mut members = Map::new();
        for (name, schema) in
            self.get(schema, "properties").and_then(Json::as_object).into_iter().flatten()
        {
            if self.required(schema) {
                members.insert(name.clone(), self.value(name, schema));
            }
        }
        members.into()
    }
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
        let missing = missing(&template, &ParameterEntries::new());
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
