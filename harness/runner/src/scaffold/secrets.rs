//! Keeps the secure parameter values of a report out of the new case, unless its outcome needs them.

use armrepro_engine::{DeploymentRequest, declared_secrets};
use serde_json::Value as Json;

use super::attempts;
use super::loaded::LoadedTemplate;
use super::survey::{Survey, SurveyedEnding};
use crate::error::Result;
use crate::error_pattern::leaves;
use crate::mask::Mask;

/// The survey for `loaded` with placeholders for its secrets, or with the secrets if only they give it.
pub(super) fn search_without(loaded: &mut LoadedTemplate, root: Option<&Survey>) -> Result<Survey> {
    let original = attempts::search_under_a_free_name(loaded, root)?;
    let given = loaded.parameters.clone();
    let request = DeploymentRequest::new(&loaded.template.document, &given.clone().into());
    let mask = Mask::new(&declared_secrets(&request));
    let mut holders = Vec::new();
    for (name, entry) in &mut loaded.parameters {
        replace(entry, &mask);
        holders.extend((*entry != given[name]).then(|| name.clone()));
    }
    if holders.is_empty() {
        return Ok(original);
    }
    match attempts::search(loaded, root) {
        // The report's own text may quote the real secrets, so their mask stays.
        Ok(survey) if ends_alike(&survey, &original) => {
            Ok(Survey { mask: original.mask, ..survey })
        }
        _ => {
            (loaded.parameters, loaded.copied_secrets) = (given, holders);
            Ok(original)
        }
    }
}

/// Overwrites each text that holds a secret. Its length and its classes of character stay, since
/// providers check those of a password.
fn replace(json: &mut Json, mask: &Mask) {
    let blank = |letter: char| match letter {
        _ if letter.is_numeric() => '0',
        _ if letter.is_uppercase() => 'X',
        _ if letter.is_alphabetic() => 'x',
        _ => '-',
    };
    match json {
        Json::String(text) if mask.text(text) != *text => *text = text.chars().map(blank).collect(),
        Json::Array(items) => items.iter_mut().for_each(|item| replace(item, mask)),
        Json::Object(members) => members.values_mut().for_each(|member| replace(member, mask)),
        _ => {}
    }
}

fn ends_alike(one: &Survey, other: &Survey) -> bool {
    let summary = |survey: &Survey| {
        let endings = survey.ideal.iter().chain(&survey.shown).chain(&survey.others);
        let endings = endings.map(|SurveyedEnding { status, defects, error, .. }| {
            let codes = error.iter().flat_map(leaves).map(|leaf| leaf.code.clone());
            (*status, defects.clone(), codes.collect::<Vec<_>>())
        });
        (survey.setup.clone(), survey.shown.len(), endings.collect::<Vec<_>>())
    };
    summary(one) == summary(other)
}
