//! The call by which an extension resource is read, previewed or written.

use armrepro_arm::{Method, Phase, Request};
use serde_json::{Map, Value as Json};

use super::{Plan, Resource};
use crate::expression::Value;
use crate::refusal::{Result, Stop};
use crate::template::Declaration;

impl Plan {
    /// The call to the extension of `resource`, whose `pending` members are evaluated.
    pub(crate) fn extension_request(
        &self,
        resource: &Resource,
        phase: Phase,
        method: Method,
        pending: &Value,
    ) -> Result<Request> {
        let Declaration { resource_type, extension, value, .. } = &*resource.declaration;
        let extension = &self.frame.template.extensions[extension.unwrap_or_default()];
        let configuration = self
            .frame
            .configuration(extension)
            .map_err(|error| resource.blame(Stop::evaluation(error)))?;
        let plain = configuration.iter().map(|(key, item)| {
            (key.to_string(), item.member("value").unwrap_or(&Value::Null).to_json())
        });
        let version = value.member("apiVersion").and_then(Value::as_str);
        Ok(Request::Extension {
            phase,
            method,
            provider: extension.name.clone(),
            version: extension.version.clone(),
            config: if configuration.is_empty() { Json::Null } else { plain.collect() },
            resource_type: version.map_or_else(
                || resource_type.clone(),
                |version| format!("{resource_type}@{version}"),
            ),
            properties: pending
                .member("properties")
                .map_or(Ok(Map::new().into()), |body| self.frame.services.client.export(body))?,
        })
    }
}
