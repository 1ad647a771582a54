//! Provider preflight: scripted replies, then the rules of the files and of the built-ins.

use armrepro_arm::{Blame, JsonPath, Method, Phase, Response, Time, id, resource_type};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::script::{Sent, holds};
use crate::answer::ok;
use crate::format::{Expect, Placeholders, PreflightRule};

impl Cloud {
    pub(super) fn preflight(
        &mut self,
        now: Time,
        scope: &str,
        resource_type: &str,
        resources: &[Json],
    ) -> Response {
        let path = format!("/providers/{resource_type}/preflight");
        let body = self.script.reads_body(&path).then(|| json!({"resources": resources}));
        let sent = Sent {
            phase: Phase::Preflight,
            method: Method::Post,
            path: &path,
            body: body.as_ref(),
        };
        if let Some(reply) = self.script.reply(now, &self.defects, &sent) {
            return reply;
        }
        let mut rules = self.stand_ins.preflight_rules(resource_type);
        rules.retain(|rule| holds(&self.defects, &rule.defect));
        // What would be refused anyway is no defect's doing.
        rules.sort_by_key(|rule| rule.defect.is_some());
        for rule in rules {
            for (item, resource) in resources.iter().enumerate() {
                let id = id::compose(scope, resource_type, resource["name"].as_str().unwrap_or(""));
                if rule.only_on_create && self.store.get(&id).is_some() {
                    continue;
                }
                let Some((path, refused)) = offence(rule, resource) else { continue };
                let error = rule.error.fill(&Placeholders {
                    id: &id,
                    resource,
                    item: "",
                    refused,
                    tenant: &self.deployer.tenant_id,
                    now,
                });
                return Response {
                    fired: rule.defect.iter().cloned().collect(),
                    blame: Some(Blame { item, path }),
                    ..Response::new(400, json!({"error": error}))
                };
            }
        }
        ok(json!({}))
    }
}

/// The way to the first value that `rule` refuses, and that value, unless it is missing.
fn offence<'a>(rule: &PreflightRule, resource: &'a Json) -> Option<(JsonPath, Option<&'a Json>)> {
    let api_version = resource["apiVersion"].as_str().unwrap_or_default();
    if rule
        .min_api_version
        .as_ref()
        .is_some_and(|earliest| !resource_type::is_at_least(api_version, earliest))
    {
        return None;
    }
    rule.path.0.iter().find_map(|path| {
        let found = path.find(resource);
        if found.is_empty() && rule.required {
            return Some((JsonPath::default(), None));
        }
        let (way, value) = found.into_iter().find(|(_, value)| !accepts(rule.expect, value))?;
        Some((way, Some(value)))
    })
}

fn accepts(expect: Expect, value: &Json) -> bool {
    match expect {
        Expect::Object => value.is_object(),
        Expect::Array => value.is_array(),
        Expect::Literal => {
            !value.as_str().is_some_and(|text| text.starts_with('[') && text.ends_with(']'))
        }
    }
}
