//! Provider preflight: scripted replies, then the rules. ARM also asks here about a deployment's name.

use armrepro_arm::name::same;
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{Fault, Method, Phase, Response, Time};
use serde_json::{Value as Json, json};

use super::Cloud;
use super::script::Sent;

impl Cloud {
    pub(super) fn preflight(
        &mut self,
        now: Time,
        scope: &str,
        resource_type: &str,
        resources: &[Json],
    ) -> Result<Response, Fault> {
        if same(resource_type, DEPLOYMENTS) {
            let mut response =
                self.rule_on_preflight(now, (scope, resource_type), resources, Vec::new())?;
            // The engine refuses to replace a running deployment in every format, unless it is told to.
            response.body["replace"] = self.enforcement.book.is_off("deployment-active").into();
            return Ok(response);
        }
        self.enforcement.note_preview(resource_type);
        let path = format!("/providers/{resource_type}/preflight");
        let body = self.script.reads_body(&path).then(|| json!({"resources": resources}));
        let sent = Sent {
            phase: Phase::Preflight,
            method: Method::Post,
            path: &path,
            body: body.as_ref(),
        };
        if let Some(reply) = self.script.reply(now, &sent) {
            return Ok(reply);
        }
        let entries = self.stand_ins.preflight_rules(resource_type);
        self.rule_on_preflight(now, (scope, resource_type), resources, entries)
    }
}
