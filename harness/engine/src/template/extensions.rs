//! The extensions that a template declares, in either spelling, and the resources that belong to them.

use super::{BODY, Template, section};
use crate::cause::Part;
use crate::expression::{Entry, Text, Value, source};
use crate::message::{message, see};
use crate::refusal::{Result, Stop};

/// The extension that stands for Azure itself, whose resources are ordinary ones. Its case matters.
const AZURE: &str = "AzureResourceManager";

/// An entry of `imports` or of `extensions`.
pub(crate) struct Extension {
    pub(crate) alias: Text,
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) config: Option<Value>,
    /// Whether it is spelled as in `imports`, where the configuration holds plain values.
    pub(crate) is_import: bool,
}

pub(super) fn read(template: &Template) -> Result<Vec<Extension>> {
    let mut extensions = Vec::new();
    for (name, is_import) in [("imports", true), ("extensions", false)] {
        for Entry { key, value, offset } in section(&template.value, name).entries() {
            template
                .language
                .require("ImportStatements")
                .map_err(|stop| stop.at(Part::Section(name), *offset))?;
            let text = |member: &str| {
                value.member(member).and_then(Value::as_str).unwrap_or_default().to_string()
            };
            let is_computed = |member: &&str| is_import && source(&text(member)).is_some();
            if let Some(member) = ["provider", "version"].into_iter().find(is_computed) {
                let complaint = message!(
                    "Import statement '{key}' has an invalid value '{}' for '{member}'. The \
                     import {member} cannot be an expression.",
                    text(member)
                );
                let stop = Stop::invalid(see(complaint, "arm-syntax"));
                return Err(stop.at(Part::Section(name), *offset));
            }
            extensions.push(Extension {
                alias: key.clone(),
                name: text(if is_import { "provider" } else { "name" }),
                version: text("version"),
                config: value.member("config").cloned(),
                is_import,
            });
        }
    }
    Ok(extensions)
}

/// The index of the extension that the resource `declaration` names, if it names one other than Azure.
pub(super) fn of(template: &Template, declaration: &Value, label: &str) -> Result<Option<usize>> {
    let Some(alias) = declaration.member("import").or(declaration.member("extension")) else {
        return Ok(None);
    };
    let is_import = declaration.member("import").is_some();
    let alias = alias.as_str().unwrap_or_default();
    let Some(index) = template.extensions.iter().position(|extension| &*extension.alias == alias)
    else {
        return Err(Stop::invalid(match is_import {
            true => see(
                message!(
                    "Resource '{label}' has an invalid import alias value. Unable to find an \
                     import statement with alias '{alias}' defined in the template."
                ),
                "arm-syntax",
            ),
            false => message!(
                "The extension with the alias '{alias}' referenced by the resource {label}' \
                 cannot be found in the template."
            ),
        }));
    };
    if template.extensions[index].name == AZURE {
        return Ok(None);
    }
    let version = is_import.then_some("apiVersion");
    let mut azure_only = ["name", "scope", "subscriptionId", "resourceGroup", "id"]
        .into_iter()
        .chain(BODY)
        .chain(version);
    if let Some(member) = azure_only.find(|member| declaration.member(member).is_some()) {
        let (word, name) =
            (if is_import { "provider" } else { "extension" }, &template.extensions[index].name);
        return Err(Stop::invalid(message!(
            "Property '{member}' cannot be supplied for a resource with imported {word} '{name}'."
        )));
    }
    Ok(Some(index))
}
