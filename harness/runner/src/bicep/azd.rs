//! The Azure Developer CLI's parameters files, in which `${NAME}` stands for a variable.

use std::collections::BTreeSet;
use std::path::Path;

use armrepro_arm::{DEPLOYER, JsonPath};
use armrepro_engine::{Document, Parameters, TemplateView, ValueType};
use serde_json::Value as Json;

use super::environment::Environment;
use super::source_file::full_path;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::regex::regex;
use crate::result::Warning;

/// Stands for `$(secretOrRandomPassword …)`, for which azd reads a vault or makes one up.
const PASSWORD: &str = "Made-up-passw0rd-of-azd";

/// The most defaults inside one another.
const DEPTH: usize = 16;

/// Whether a file lies in a project of azd.
pub(super) fn is_in_project(file: &Path) -> bool {
    let marks =
        |folder: &Path| ["azure.yaml", "azure.yml"].iter().any(|it| folder.join(it).is_file());
    full_path(file).ancestors().skip(1).any(marks)
}

/// The variables that `text` names, each with whether it has a default there.
pub(super) fn variables(text: &str) -> BTreeSet<(&str, bool)> {
    let found = regex!(r"\$\{([A-Za-z_]\w*)(\}|:?=|:-|[,^])").captures_iter(text);
    found.filter_map(|it| Some((it.get(1)?.as_str(), it[2].ends_with(['=', '-'])))).collect()
}

/// Fills in the variables of the parameters that were read from `path`, if azd would. If not, warns of each.
pub(super) fn substitute(
    path: &Path,
    parameters: &mut Parameters,
    template: &Document,
    environment: &Environment,
) -> Result<Vec<Warning>> {
    let Some(file) = parameters.file.clone() else { return Ok(Vec::new()) };
    if !file.text().contains("${") && !file.text().contains("$(secretOrRandomPassword") {
        return Ok(Vec::new());
    }
    let named = variables(file.text());
    let location = |name: &str| {
        let wrapper = file.has_key("parameters").then_some("parameters");
        Location::from(
            &file.locate(&wrapper.into_iter().chain([name]).map(Into::into).collect::<JsonPath>()),
        )
    };
    // A case that sets one of the variables means them to be filled in.
    let is_meant = matches!(environment, Environment::Only(set) if named.iter().any(|it| set.contains_key(it.0)));
    if !is_meant && !is_in_project(path) {
        let warning = |(name, entry): (&String, &Json)| {
            variables(&entry.to_string()).first()?;
            let message = format!(
                "the parameter '{name}' holds a ${{…}}, which stays text: only azd fills those in, and no azure.yaml is here or above"
            );
            Some(Warning::new("azd-variable", &message, Some(location(name))))
        };
        return Ok(parameters.entries.iter().filter_map(warning).collect());
    }

    let template = TemplateView::new(template);
    for (name, mut entry) in std::mem::take(&mut parameters.entries) {
        let mut substitution = Substitution { environment, met_unset: false };
        let wrong = |cause: &str| -> Error {
            location(&name).error(format!("parameter '{name}': {cause}"))
        };
        substitution.json(&mut entry).map_err(wrong)?;
        // azd sends only what the template declares, and leaves a parameter with no variable to its default.
        let Some(declared) = template.parameter(&name) else { continue };
        if let Some(Json::String(text)) = entry.get("value") {
            if text.is_empty() && substitution.met_unset {
                continue;
            }
            if let Some(value) = typed(text, declared.declared_type.value_type()) {
                entry["value"] = value;
            }
        }
        parameters.entries.insert(name, entry);
    }
    Ok(Vec::new())
}

/// The value of a parameter that is no string, given as text. What does not fit is for ARM to refuse.
fn typed(text: &str, value_type: Option<ValueType>) -> Option<Json> {
    match value_type? {
        ValueType::String | ValueType::SecureString => None,
        ValueType::Bool => match text.to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Some(true.into()),
            "false" | "f" | "0" => Some(false.into()),
            _ => None,
        },
        ValueType::Int => text.parse::<i64>().ok().map(Json::from),
        ValueType::Object | ValueType::SecureObject | ValueType::Array => {
            serde_json::from_str(text).ok()
        }
    }
}

struct Substitution<'a> {
    environment: &'a Environment,
    met_unset: bool,
}

impl Substitution<'_> {
    fn json(&mut self, json: &mut Json) -> Result<(), &'static str> {
        match json {
            Json::String(text) => {
                let filled = self.text(&mut text.as_str(), 0)?;
                let command = regex!(r"\$\(\s*secretOrRandomPassword\b[^)]*\)");
                *text = command.replace_all(&filled, PASSWORD).into_owned();
                Ok(())
            }
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.json(item)),
            Json::Object(members) => members.values_mut().try_for_each(|value| self.json(value)),
            _ => Ok(()),
        }
    }

    /// Takes text from `rest`: all of it, or inside a default, up to the brace that closes that.
    fn text(&mut self, rest: &mut &str, depth: usize) -> Result<String, &'static str> {
        let mut filled = String::new();
        while let Some(letter) = rest.chars().next().filter(|it| depth == 0 || *it != '}') {
            if let Some(inside) = rest.strip_prefix("${") {
                *rest = inside;
                filled += &self.variable(rest, depth + 1)?;
            } else {
                *rest = rest.strip_prefix("$$").unwrap_or(&rest[letter.len_utf8()..]);
                filled.push(letter);
            }
        }
        Ok(filled)
    }

    /// Takes what follows a `${`.
    fn variable(&mut self, rest: &mut &str, depth: usize) -> Result<String, &'static str> {
        const FORMS: &str = "armrepro fills in ${NAME}, ${NAME=default}, ${NAME:-default}, ${NAME^^} and ${NAME,,}, and this is none of them";
        let found = regex!(r"^(\w+)(:?=|:-|\^\^|,,|)")
            .captures(rest)
            .filter(|_| depth <= DEPTH)
            .ok_or(FORMS)?;
        let value = self.environment.get(&found[1]).or_else(|| match &found[1] {
            // azd takes these from whoever is signed in.
            "AZURE_PRINCIPAL_ID" => Some(DEPLOYER.into()),
            "AZURE_PRINCIPAL_TYPE" => Some("User".into()),
            _ => None,
        });
        self.met_unset |= value.is_none();
        let value = value.unwrap_or_default();
        *rest = &rest[found[0].len()..];
        let value = match &found[2] {
            "" => value,
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            _ => {
                let default = self.text(rest, depth)?;
                if value.is_empty() { default } else { value }
            }
        };
        *rest = rest.strip_prefix('}').ok_or(FORMS)?;
        Ok(value)
    }
}
