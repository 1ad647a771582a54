//! The rules at preflight, where one answer stands for several resources.

use std::sync::Arc;

use armrepro_arm::name::same;
use armrepro_arm::resource_type::RESOURCE_GROUPS;
use armrepro_arm::{Blame, Fault, Response, Time, id};
use serde_json::{Value as Json, json};

use super::mechanisms::Examined;
use super::ruling::Ruling;
use super::view::View;
use crate::answer::ok;
use crate::cloud::Cloud;
use crate::cloud::script::holds;
use crate::condition::{Env, RuleResource};
use crate::format::{PreflightRule, RulePhase};
use crate::rules::Check;

const PHASES: [RulePhase; 2] = [RulePhase::Preflight, RulePhase::PreflightOnly];

impl Cloud {
    /// The answer to a preflight of `items`, by the named rules and then by `entries`.
    pub(in crate::cloud) fn rule_on_preflight(
        &self,
        now: Time,
        (scope, resource_type): (&str, &str),
        items: &[Json],
        mut entries: Vec<&PreflightRule>,
    ) -> Result<Response, Fault> {
        entries.retain(|entry| holds(&self.defects, &entry.defect));
        // What would be refused anyway is no defect's doing.
        entries.sort_by_key(|entry| entry.defect.is_some());
        if entries.is_empty() && !self.has_any_rule() {
            return Ok(ok(json!({})));
        }
        let subjects = items.iter().map(|item| {
            let text = |key| item[key].as_str().unwrap_or_default();
            let resource = RuleResource::new(item_id(scope, resource_type, text("name")), item);
            Examined::new(RuleResource {
                api_version: text("apiVersion"),
                is_preview: true,
                ..resource
            })
        });
        let subjects: Vec<_> = subjects.collect();
        let (mut refused, mut warnings) = (Vec::new(), Vec::new());
        for (item, Examined { resource, .. }) in subjects.iter().enumerate() {
            let view = View { written: Some(resource), ..View::new(self, now) };
            let mut ruling = Ruling::default();
            ruling.examine(&view, Examined::new(resource.clone()), &PHASES, &resource.id)?;
            ruling.warnings.iter_mut().for_each(|warning| warning.blame.item = item);
            warnings.append(&mut ruling.warnings);
            refused.extend(ruling.refused.is_some().then_some((item, ruling)));
        }
        let view = View::new(self, now);
        if refused.is_empty() {
            let mut ruling = Ruling::default();
            for entry in entries {
                let check = Check { info: None, rule: entry.to_rule(), is_builtin: false };
                ruling.apply(&view, &Arc::new(check), "", &subjects)?;
            }
            let item = ruling.refused.as_ref().map(|(_, offence)| offence.subject);
            refused.extend(item.map(|item| (item, ruling)));
        }
        Ok(Response {
            warnings,
            ..answer(&view, &subjects, &refused).unwrap_or_else(|| ok(json!({})))
        })
    }
}

fn item_id(scope: &str, resource_type: &str, name: &str) -> String {
    match same(resource_type, RESOURCE_GROUPS) {
        true => format!("{scope}/resourceGroups/{name}"),
        false => id::compose(scope, resource_type, name),
    }
}

/// The first refusal, ARM's before any provider's, beneath its wrapper.
fn answer(
    view: &View<'_>,
    subjects: &[Examined<'_>],
    refused: &[(usize, Ruling)],
) -> Option<Response> {
    let is_front_door = |ruling: &Ruling| ruling.refused.iter().any(|it| it.0.is_front_door());
    let (item, first) = refused.iter().find(|it| is_front_door(&it.1)).or(refused.first())?;
    let (rule, mut response) = (&first.refused.as_ref()?.0.rule, first.refusal()?);
    let path = response.blame.take().map(|blame| blame.path).unwrap_or_default();
    (response.status, response.blame) = (400, Some(Blame { item: *item, path }));
    if let Some(wrapper) = &rule.wrapper {
        let details = refused.iter().filter_map(|(other, ruling)| {
            let (check, offence) = ruling.refused.as_ref()?;
            let is_alike = check.rule.wrapper.as_ref().is_some_and(|it| it.0 == wrapper.0);
            (other == item || rule.gathers == Some(true) && is_alike).then(|| offence.text.clone())
        });
        let mut error =
            view.fill(wrapper.0.clone().into(), Env::new(view, &subjects[*item].resource));
        error["details"] = details.collect();
        response.body = json!({"error": error});
    }
    Some(response)
}
