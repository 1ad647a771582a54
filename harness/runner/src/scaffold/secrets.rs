//! Keeps the secure parameter values of a report out of the new case, unless its outcome needs them.

use armrepro_engine::{DeploymentRequest, declared_secrets};
use serde_json::Value as Json;

use super::finding::{Ending, Finding};
use super::loaded::LoadedTemplate;
use crate::error::Result;
use crate::error_pattern::leaves;
use crate::mask::Mask;

/// The finding for `loaded` with placeholders for its secrets, or with the secrets if only they give it.
pub(super) fn find_without(loaded: &mut LoadedTemplate, root: Option<&Finding>) -> Result<Finding> {
    let original = Finding::new(loaded, root)?;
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
    match Finding::new(loaded, root) {
        // The report's own text may quote the real secrets, so their mask stays.
        Ok(finding) if ends_alike(&finding, &original) => {
            Ok(Finding { mask: original.mask, ..finding })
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

fn ends_alike(one: &Finding, other: &Finding) -> bool {
    let summary = |finding: &Finding| {
        let endings = finding.ideal.iter().chain(&finding.shown).chain(&finding.others);
        let endings = endings.map(|Ending { status, defects, error, .. }| {
            let codes = error.iter().flat_map(leaves).map(|leaf| leaf.code.clone());
            (*status, defects.clone(), codes.collect::<Vec<_>>())
        });
        (finding.operation, finding.shown.len(), endings.collect::<Vec<_>>())
    };
    summary(one) == summary(other)
}
