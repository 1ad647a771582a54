//! Makes up a value for each variable that a parameters file cannot do without.
//!
//! None is taken from the real environment, which may hold secrets.

use std::collections::BTreeMap;
use std::path::Path;

use armrepro_engine::TemplateView;
use serde_json::Value as Json;

use crate::bicep::{NeededVariable, has_extension, needed_by_azd, needed_by_source};
use crate::placeholder;
use crate::scaffold::made_up_parameter;

pub(super) fn made_up(parameters: &Path, template: &TemplateView) -> BTreeMap<String, String> {
    let needed = match has_extension(parameters, "bicepparam") {
        true => needed_by_source(parameters),
        false => needed_by_azd(parameters, template),
    };
    let mut variables = BTreeMap::new();
    for variable in needed {
        variables.entry(variable.name.clone()).or_insert_with(|| value(&variable, template));
    }
    variables
}

fn value(variable: &NeededVariable, template: &TemplateView) -> String {
    let parameter = variable.parameter.as_ref().and_then(|name| template.parameter(name));
    let is_free = parameter.as_ref().is_none_or(|it| {
        it.declared_type.allowed_values().is_empty()
            && it.declared_type.length_bounds()[0] <= Some(4)
    });
    match (parameter.as_ref().map(made_up_parameter), variable.conversion.as_deref()) {
        // It goes into the names of resources, many of which must be short.
        _ if is_free && variable.name == "AZURE_ENV_NAME" => "test".into(),
        (Some(Json::String(text)), None) => text,
        (Some(value), _) => value.to_string(),
        (None, Some("int")) => "1".into(),
        (None, Some("bool")) => "true".into(),
        (None, Some(_)) => "{}".into(),
        (None, None) => placeholder::text("", &variable.name.to_lowercase()),
    }
}
